"""Sets up `.venv` in a fresh clone, then opens the demo or runs the tests. It needs nothing but Python."""

import argparse
import ctypes
import hashlib
import os
import shutil
import subprocess
import sys
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
ENVIRONMENT = ROOT / ".venv"
PYTHON = ENVIRONMENT / ("Scripts/python.exe" if os.name == "nt" else "bin/python")
TORCH = "torch==2.13.0"
# What Qt loads on Linux, and the Debian or Ubuntu package that holds it.
QT_LIBRARIES = {
    "libEGL.so.1": "libegl1",
    "libGL.so.1": "libgl1",
    "libdbus-1.so.3": "libdbus-1-3",
    "libfontconfig.so.1": "libfontconfig1",
    "libglib-2.0.so.0": "libglib2.0-0",
    "libxkbcommon.so.0": "libxkbcommon0",
}
X11_LIBRARIES = {
    "libxcb-cursor.so.0": "libxcb-cursor0",
    "libxcb-icccm.so.4": "libxcb-icccm4",
    "libxcb-keysyms.so.1": "libxcb-keysyms1",
    "libxcb-shape.so.0": "libxcb-shape0",
    "libxkbcommon-x11.so.0": "libxkbcommon-x11-0",
}


def is_present(library: str) -> bool:
    try:
        ctypes.CDLL(library)
    except OSError:
        return False
    return True


def install_system_libraries() -> None:
    """As root they are installed. Anyone else is told the command, and is not asked for a password."""
    needed = QT_LIBRARIES | (X11_LIBRARIES if os.environ.get("DISPLAY") else {})
    missing = {library: package for library, package in needed.items() if not is_present(library)}
    if missing and os.geteuid() == 0 and shutil.which("apt-get"):
        subprocess.check_call(["apt-get", "update", "-qq"])
        subprocess.check_call(["apt-get", "install", "-y", "-qq", *missing.values()])
    elif missing:
        sys.exit(
            f"Qt needs {', '.join(missing)}.\nOn Debian or Ubuntu: sudo apt-get install {' '.join(missing.values())}"
        )


def install(target: str) -> None:
    """Again only when pyproject.toml has changed."""
    stamp = ENVIRONMENT / (
        "installed-" + hashlib.sha256(target.encode() + (ROOT / "pyproject.toml").read_bytes()).hexdigest()
    )
    if stamp.exists():
        return
    if not PYTHON.exists():
        venv.create(ENVIRONMENT, with_pip=True)
    pip = [str(PYTHON), "-m", "pip", "--disable-pip-version-check"]
    if subprocess.run([*pip, "show", "torch"], capture_output=True).returncode:
        subprocess.check_call([*pip, "install", TORCH])
    subprocess.check_call([*pip, "install", "--editable", target], cwd=ROOT)
    stamp.touch()


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("task", choices=["demo", "test", "setup"], help="setup installs what the tests need, and stops")
    args, passed_on = parser.parse_known_args()
    if sys.version_info < (3, 11):  # noqa: UP036 (this file is what an older Python is given)
        sys.exit("mpviewer needs Python 3.11 or newer.")
    if sys.platform == "linux":
        install_system_libraries()
    install("." if args.task == "demo" else ".[dev]")
    command = {"demo": ["mpviewer", "demo"], "test": ["pytest"]}.get(args.task)
    return subprocess.call([str(PYTHON), "-m", *command, *passed_on], cwd=ROOT) if command else 0


if __name__ == "__main__":
    sys.exit(main())
