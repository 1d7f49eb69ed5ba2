"""Where the network runs, and in what precision."""

import threading
from contextlib import AbstractContextManager, nullcontext

import torch

from mpviewer.errors import InputError

_MPS = threading.Lock()


def choose_device(name: str = "auto") -> torch.device:
    """`auto` is CUDA or MPS when present, else the CPU."""
    present = {"cuda": torch.cuda.is_available(), "mps": torch.backends.mps.is_available(), "cpu": True}
    if name == "auto":
        name = next(kind for kind, found in present.items() if found)
    if not present.get(name):
        raise InputError(f"the device '{name}' is not available: no such processor, or torch was built without it")
    return torch.device(name)


def device_title(device: torch.device) -> str:
    if device.type == "cuda":
        return f"CUDA ({torch.cuda.get_device_name(device)})"
    return device.type.upper()


def has_fast_bfloat16(device: torch.device) -> bool:
    """True on a CPU with bfloat16 instructions. Without them it is emulated, and slower than float32."""
    return device.type == "cpu" and bool(torch.cpu.get_capabilities().get("avx512_bf16"))


def turn_on(device: torch.device) -> AbstractContextManager[object]:
    """Hold this while using the device. Two threads on MPS at once can abort the process."""
    return _MPS if device.type == "mps" else nullcontext()
