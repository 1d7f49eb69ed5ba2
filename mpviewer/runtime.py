"""Every adjustment that mpviewer makes to the process itself: its loader, interpreter and allocator."""

import atexit
import builtins
import ctypes
import gc
import os
import sys
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import NoReturn

OBJECTS_BETWEEN_COLLECTIONS = 50_000
YOUNG_COLLECTIONS_BETWEEN_FULL = 20
FEWEST_IMPORTED_MODULES = 20
M_ARENA_MAX = -8  # as in glibc's malloc.h


def preload_torch() -> None:
    """Loads torch's large library through a foreign call, which lets other threads run. `import` would not.

    On Windows torch loads its libraries that way itself. If this fails, the import merely takes its usual time.
    """
    if sys.platform == "linux" and "torch" not in sys.modules and (spec := find_spec("torch")) and spec.origin:
        dlopen = ctypes.CDLL(None).dlopen
        folder = Path(spec.origin).parent / "lib"
        dlopen.restype = ctypes.c_void_p
        if dlopen(bytes(folder / "libtorch_global_deps.so"), os.RTLD_NOW | os.RTLD_GLOBAL):  # torch's own order
            dlopen(bytes(folder / "libtorch_cpu.so"), os.RTLD_NOW)


def import_without_pyside_hook() -> None:
    """PySide reads the source of every module that is imported after it, to see whether that uses its `__feature__`.

    Nothing here does, and torch, scipy and matplotlib have thousands of modules.
    """
    builtins.__import__ = getattr(builtins, "__orig_import__", builtins.__import__)


def switch_threads_often() -> None:
    """Painting calls into Python hundreds of times, and each call waits one interval for a busy background thread.

    Windows waits in whole milliseconds, so a shorter interval would be none, and the waiting thread would spin.
    """
    sys.setswitchinterval(1e-3 if sys.platform == "win32" else 1e-4)


def freeze_live_objects() -> None:
    """Call it once torch and scipy are loaded. Scanning their lasting objects for garbage would stall the window."""
    gc.freeze()


def collect_young_garbage_often() -> None:
    """For the window, before its collector reads the limits. An import's objects are then scanned a few at a time."""
    gc.set_threshold(gc.get_threshold()[0], 0, YOUNG_COLLECTIONS_BETWEEN_FULL)


def collect_garbage_seldom() -> None:
    """For a command. Imports make a million lasting objects, which are scanned over and over, and again at exit."""
    gc.set_threshold(OBJECTS_BETWEEN_COLLECTIONS)
    atexit.register(gc.freeze)


def spare_imports_from_collection() -> None:
    """A collection that falls amid imports freezes their objects instead of scanning them, as nearly all will last."""
    modules = len(sys.modules)

    def freeze_after_imports(phase: str, details: object) -> None:
        nonlocal modules
        if phase == "start" and len(sys.modules) - modules > FEWEST_IMPORTED_MODULES:
            gc.freeze()
        modules = len(sys.modules)

    gc.callbacks.append(freeze_after_imports)


def exit_at_once() -> NoReturn:
    """Ends a command that has succeeded and flushed its output, without taking torch's modules apart."""
    atexit._run_exitfuncs()  # they remove temporary folders
    os._exit(0)


def _call_glibc(function: str, *arguments: int) -> None:
    if sys.platform == "linux" and (found := getattr(ctypes.CDLL(None), function, None)):
        found(*arguments)


def share_one_heap() -> None:
    """Call it before any thread starts. glibc would give each a heap of its own, and their peaks would add up."""
    _call_glibc("mallopt", M_ARENA_MAX, 1)


def release_freed_memory() -> None:
    """Gives the system back what lies unused in the middle of the heap, which glibc does not do by itself."""
    _call_glibc("malloc_trim", 0)


@cache  # a second such block would be cleared byte by byte, which holds up every thread
def keep_freed_memory() -> None:
    """Once glibc has freed a block this large, it keeps smaller ones for reuse.

    Otherwise it hands each chunk's activations back to the system, and faulting them in takes a fifth of the time.
    """
    bytes(30 * 2**20)
