"""This file is first on PYTHONPATH. Even Python 2.7 may import it, so it uses old syntax."""

import os
import sys

here = os.path.dirname(__file__)
sys.path[:] = [entry for entry in sys.path if entry != here]  # PYTHONPATH keeps it, for children
sys.path_importer_cache.pop(here, None)

if sys.version_info >= (3, 8):  # noqa: UP036
    try:
        with open(os.path.join(here, "watcher", "boot.py"), "rb") as source:
            # `warnings` does not count frames with this file name, and Dynamo skips them.
            code = compile(source.read(), "<frozen importlib._bootstrap profdoctor>", "exec")
        boot = type(sys)("profdoctor_boot")
        exec(code, vars(boot))
        boot.start(here, boot)
    except Exception:
        pass  # the program runs without the watcher, and the report says so

# Now run the sitecustomize that this file hides. If there is none, `site` ignores the ImportError.
this_module = sys.modules.pop("sitecustomize")
__import__("sitecustomize")
