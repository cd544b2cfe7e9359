"""The real CUDA wheel of torch and its Kineto, over a mock CUPTI."""

from pathlib import Path

from ..tools import compile_library, install_layer, make_environment, pip_install, site_of

HERE = Path(__file__).parent


def build_cuda(folder):
    prefix = folder / "env"
    make_environment(prefix, borrow=False)
    pip_install(prefix, "torch==2.14.1", "numpy", "nvidia-cuda-crt==13.0.*")
    compile_library(
        folder / "libmock.so", f"-I{site_of(prefix)}/nvidia/cu13/include", HERE / "mock.c"
    )
    install_layer(prefix, HERE / "layer.py")
