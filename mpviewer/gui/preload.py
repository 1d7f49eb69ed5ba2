"""Keeps the window alive while torch is imported."""

import ctypes
import os
import sys
from importlib.util import find_spec
from pathlib import Path


def preload_torch() -> None:
    """Loads torch's large library through a foreign call, which lets other threads run. `import` would not.

    On Windows torch loads its libraries that way itself. If this fails, the import merely takes its usual time.
    """
    if sys.platform == "linux" and "torch" not in sys.modules and (spec := find_spec("torch")) and spec.origin:
        dlopen, folder = ctypes.CDLL(None).dlopen, Path(spec.origin).parent / "lib"
        dlopen.restype = ctypes.c_void_p
        if dlopen(bytes(folder / "libtorch_global_deps.so"), os.RTLD_NOW | os.RTLD_GLOBAL):  # torch's own order
            dlopen(bytes(folder / "libtorch_cpu.so"), os.RTLD_NOW)
