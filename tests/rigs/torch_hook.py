"""Copied into a rig's environment, to lay a stand-in over torch once it is imported."""

import importlib
import importlib.machinery
import sys


def after_torch(layer):
    class Finder:
        @staticmethod
        def find_spec(name, path=None, target=None):
            spec = importlib.machinery.PathFinder.find_spec(name) if name == "torch" else None
            if spec and spec.loader:
                execute = spec.loader.exec_module

                def execute_and_apply(torch):
                    execute(torch)
                    importlib.import_module(layer).apply(torch)

                spec.loader.exec_module = execute_and_apply
            return spec

    sys.meta_path.insert(0, Finder)


def run_on_cpu(torch, device_type, on_first_use, on_kernel):
    """Tensors for this device are made on the CPU, and each operator on them counts as a kernel."""

    class Redirect(torch.overrides.TorchFunctionMode):
        def __torch_function__(self, function, types, args=(), kwargs=None):
            kwargs = dict(kwargs or {})
            is_new = str(kwargs.get("device")).startswith(device_type)
            if is_new:
                on_first_use()
                kwargs["device"] = "cpu"
            result = function(*args, **kwargs)
            is_ours = is_new or any(getattr(arg, "on_stand_in", False) for arg in args)
            if is_ours and isinstance(result, torch.Tensor):
                result.on_stand_in = True
                on_kernel()
            return result

    Redirect().__enter__()
