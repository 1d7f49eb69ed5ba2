"""Sets up `.venv` in a fresh clone, then opens the demo or runs the tests. It needs nothing but Python."""

import argparse
import hashlib
import os
import runpy
import shutil
import subprocess
import sys
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
ENVIRONMENT = ROOT / ".venv"
# 2.13.0 has names of 167 characters, which overrun Windows' limit on paths in all but the shortest folders.
TORCH = "torch==2.14.1" if os.name == "nt" else "torch==2.13.0"
TORCH_INDEX = "https://download.pytorch.org/whl"
NEWEST_FOR_CUDA_12 = 9.0  # compute capability. CUDA 13 is for newer cards, but drops old cards and drivers.
PYTHONS = (3, 11), (3, 14)  # the first and the last for which every dependency has wheels


def install_system_libraries() -> None:
    """As root they are installed. Anyone else is told the command, and is not asked for a password."""
    libraries = runpy.run_path(str(ROOT / "mpviewer/gui/system_libraries.py"))  # the package needs its dependencies
    missing = libraries["missing_packages"]()
    if missing and os.geteuid() == 0 and shutil.which("apt-get"):
        subprocess.check_call(["apt-get", "update", "-qq"])
        subprocess.check_call(["apt-get", "install", "-y", "-qq", *missing])
    elif missing:
        sys.exit(f"mpviewer: {libraries['advice'](missing)}")


def program(environment: Path, name: str = "python") -> Path:
    return environment / (f"Scripts/{name}.exe" if os.name == "nt" else f"bin/{name}")


def pip(environment: Path) -> list[str]:
    return [str(program(environment)), "-m", "pip", "--disable-pip-version-check"]


def is_usable(environment: Path) -> bool:
    """Not if making it was interrupted, or if the Python that it was made from has gone."""
    try:
        return subprocess.run([*pip(environment), "--version"], capture_output=True).returncode == 0
    except OSError:
        return False


def create(environment: Path) -> None:
    """With links where `python -m venv` makes them: a copy of some Pythons cannot find its own library."""
    venv.create(environment, clear=True, symlinks=os.name != "nt", with_pip=True)


def compute_capability() -> float:
    """Of the first NVIDIA card, or 0 if there is none."""
    query = ["nvidia-smi", "--query-gpu=compute_cap", "--format=csv,noheader"]
    try:
        return float(subprocess.check_output(query, timeout=20).split()[0])
    except (OSError, subprocess.SubprocessError, ValueError, IndexError):
        return 0


def cuda_advice(environment: Path, capability: float) -> str:
    """The line that replaces the CPU build of torch on Windows; empty if there is no card, or it has been run."""
    if not capability or any(environment.glob("Lib/site-packages/torch-*+cu*")):
        return ""
    build = "cu126" if capability <= NEWEST_FOR_CUDA_12 else "cu130"
    return (
        f"To use your NVIDIA card, run this once in {environment.parent} (a download of some GB):\n"
        rf"    {environment.name}\Scripts\python -m pip install {TORCH}+{build} --index-url {TORCH_INDEX}/{build}"
    )


def install(target: str) -> None:
    """Again only when pyproject.toml has changed."""
    stamp = ENVIRONMENT / (
        "installed-" + hashlib.sha256(target.encode() + (ROOT / "pyproject.toml").read_bytes()).hexdigest()
    )
    if stamp.exists() and program(ENVIRONMENT).exists():
        return
    if not is_usable(ENVIRONMENT):
        create(ENVIRONMENT)
    if subprocess.run([*pip(ENVIRONMENT), "show", "torch"], capture_output=True).returncode:
        subprocess.check_call([*pip(ENVIRONMENT), "install", TORCH])
    subprocess.check_call([*pip(ENVIRONMENT), "install", "--editable", target], cwd=ROOT)
    stamp.touch()


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("task", choices=["demo", "test", "setup"], help="setup installs what the tests need, and stops")
    args, passed_on = parser.parse_known_args()
    if not PYTHONS[0] <= sys.version_info[:2] <= PYTHONS[1]:
        sys.exit("mpviewer needs Python {}.{} to {}.{}.".format(*PYTHONS[0], *PYTHONS[1]))
    install_system_libraries()
    install("." if args.task == "demo" else ".[dev]")
    if os.name == "nt" and (advice := cuda_advice(ENVIRONMENT, compute_capability())):  # elsewhere pip's torch has CUDA
        print(advice, flush=True)
    command = {"demo": ["mpviewer", "demo"], "test": ["pytest", "--numprocesses=auto", "--maxprocesses=4"]}.get(
        args.task
    )
    return subprocess.call([program(ENVIRONMENT), "-m", *command, *passed_on], cwd=ROOT) if command else 0


if __name__ == "__main__":
    sys.exit(main())
