"""Builds the Windows application and its installer under Wine, then installs, uses and uninstalls it.

Run it on Linux with `.venv`'s Python, on a display, with Debian's nsis installed. It builds the last commit.
"""

import argparse
import shlex
import shutil
import subprocess
import sys
import time
from pathlib import Path

from package import PYINSTALLER, windows_installer
from run import ROOT
from trial import try_frozen
from window_trial import try_window

OTHER_PATH = ";".join(rf"%SystemDrive%\program {number}" for number in range(100))  # longer than NSIS can hold
UNINSTALL_SECONDS = 120


def set_up(wine: Path, clone: Path) -> None:
    """As the README says. A clone from an earlier run keeps its environment."""
    if not clone.exists():
        subprocess.check_call(["git", "clone", "--quiet", ROOT, clone])
    subprocess.check_call(["git", "fetch", "--quiet", ROOT, "HEAD"], cwd=clone)
    subprocess.check_call(["git", "checkout", "--quiet", "--detach", "FETCH_HEAD"], cwd=clone)
    subprocess.check_call([wine / "python", "packaging/run.py", "setup"], cwd=clone)


def freeze(wine: Path, clone: Path, out: Path) -> None:
    """From a plain install, as PyInstaller cannot follow an editable one."""
    python = [wine / "wine", clone / ".venv/Scripts/python.exe", "-m"]
    for stamp in clone.glob(".venv/installed-*"):
        stamp.unlink()
    shutil.rmtree(clone / "build", ignore_errors=True)
    subprocess.check_call([*python, "pip", "install", "--quiet", PYINSTALLER, "."], cwd=clone)
    places = ["--distpath", ".", "--workpath", "work", f"{clone.name}/packaging/mpviewer.spec"]
    subprocess.check_call([*python, "PyInstaller", "--noconfirm", "--log-level=WARN", *places], cwd=out)


def user_path(wine: Path) -> str:
    listing = subprocess.check_output([wine / "wine", "reg", "query", r"HKCU\Environment", "/v", "Path"], text=True)
    return listing.split("REG_EXPAND_SZ")[1].strip()


def starter(wine: Path, program: str | Path, script: Path) -> Path:
    """A Linux command that runs the Windows program."""
    script.write_text(f'#!/bin/sh\nexec {shlex.join([str(wine / "wine"), str(program)])} "$@"\n')
    script.chmod(0o755)
    return script


def try_installer(wine: Path, installer: Path, out: Path) -> None:
    setting = [r"HKCU\Environment", "/v", "Path", "/t", "REG_EXPAND_SZ", "/d", OTHER_PATH, "/f"]
    subprocess.check_call([wine / "wine", "reg", "add", *setting])
    subprocess.check_call([wine / "wine", installer, "/S"])
    users = wine / "prefix/drive_c/users"
    [folder] = users.glob("*/AppData/Local/Programs/mpviewer")
    [shortcut] = users.glob("*/AppData/Roaming/Microsoft/Windows/Start Menu/Programs/mpviewer.lnk")
    if not (user_path(wine).startswith(f"{OTHER_PATH};") and user_path(wine).endswith(r"Programs\mpviewer")):
        sys.exit(f"The installer left PATH as {user_path(wine)}")

    trial = out / "trial"
    shutil.rmtree(trial, ignore_errors=True)
    try_frozen(starter(wine, folder / "mpviewer.exe", out / "command.sh"), trial)
    try:
        window = starter(wine, folder / "mpviewer-window.exe", out / "window.sh")
        try_window(window, trial, out / "windows.png", killed=True)
    finally:
        subprocess.call([wine / "wine", "taskkill", "/f", "/im", "mpviewer-window.exe"])

    subprocess.check_call([wine / "wine", folder / "uninstall.exe", "/S"])
    deadline = time.monotonic() + UNINSTALL_SECONDS  # the uninstaller goes on from a copy of itself
    while shortcut.exists() and time.monotonic() < deadline:
        time.sleep(1)
    if folder.exists() or shortcut.exists() or user_path(wine) != OTHER_PATH:
        sys.exit("The uninstaller left the folder, the Start menu's entry or a changed PATH.")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    about = "a folder with `wine` and `python`, which start Windows programs, and their `prefix`, whose PATH is changed"
    parser.add_argument("wine", type=Path, help=about)
    parser.add_argument("--out", type=Path, required=True, help="for the clone, the installer and a screenshot")
    parser.add_argument("--test", action="store_true", help="first run the tests there")
    args = parser.parse_args()
    wine, out = args.wine.resolve(), args.out.resolve()
    out.mkdir(parents=True, exist_ok=True)
    clone = out / "clone"
    set_up(wine, clone)
    if args.test:
        subprocess.check_call([wine / "python", "packaging/run.py", "test"], cwd=clone)
    freeze(wine, clone, out)
    installer = windows_installer(out)
    try_installer(wine, installer, out)
    print(f"The installer works under Wine: {installer}")


if __name__ == "__main__":
    main()
