"""Builds the packages outside the checkout, and uses each as a user would. Run it with `.venv`'s Python, on a display.

wheel        the wheel of the working tree, in a new environment that borrows its dependencies from this one
application  the last commit, installed afresh from its git URL, and the application frozen from that install
"""

import argparse
import platform
import shutil
import subprocess
import sys
import sysconfig
import tarfile
import tempfile
import venv
import zipfile
from importlib.metadata import version
from pathlib import Path

from notices import dependencies
from run import ROOT, TORCH, create, pip, program
from trial import try_commands, try_frozen
from window_trial import try_window

SOURCES = ("pyproject.toml", "README.md", "LICENSE", "mpviewer", "resources", "docs")
PYINSTALLER = "pyinstaller>=6.22"


def build_wheel(out: Path, scratch: Path) -> Path:
    """From a copy, since setuptools would add whatever an earlier build left in the checkout's `build/`."""
    source = scratch / "source"
    shutil.copytree(
        ROOT, source, ignore=lambda at, names: set(names) - set(SOURCES) if Path(at) == ROOT else {"__pycache__"}
    )
    subprocess.check_call([*pip(Path(sys.prefix)), "wheel", "--quiet", "--no-deps", "--wheel-dir", scratch, source])
    wheel = Path(shutil.copy(next(scratch.glob("*.whl")), out))
    modules = {path.relative_to(source).as_posix() for path in (source / "mpviewer").rglob("*.py")}
    with zipfile.ZipFile(wheel) as archive:
        if left_out := modules - set(archive.namelist()):
            sys.exit(f"pyproject.toml leaves these out of the wheel: {', '.join(sorted(left_out))}")
    return wheel


def lend_dependencies(environment: Path) -> None:
    """Links to the declared dependencies only, so that an import of anything else fails as it would for a user."""
    packages = Path(sysconfig.get_path("purelib", "venv", {"base": str(environment)}))
    for each in dependencies():
        for name in {file.parts[0] for file in each.files or ()} - {"..", "__pycache__"}:
            if not (packages / name).exists():
                (packages / name).symlink_to(str(each.locate_file(name)))


def check_wheel(out: Path, scratch: Path) -> None:
    wheel, environment = build_wheel(out, scratch), scratch / "wheel"
    venv.create(environment, symlinks=sys.platform != "win32")
    lend_dependencies(environment)
    subprocess.check_call([*pip(Path(sys.prefix)), "--python", program(environment), "install", "--quiet", wheel])
    try_commands(program(environment, "mpviewer"), scratch / "wheel trial")
    try_window(program(environment, "mpviewer"), scratch / "wheel trial", out / "wheel.png")
    print(f"The wheel works: {wheel}")


def check_git_install(out: Path, scratch: Path) -> Path:
    environment = scratch / "git"
    create(environment)
    subprocess.check_call([*pip(environment), "install", "--quiet", TORCH])
    subprocess.check_call([*pip(environment), "install", "--quiet", f"git+{ROOT.as_uri()}"])
    try_commands(program(environment, "mpviewer"), scratch / "git trial")
    try_window(program(environment, "mpviewer"), scratch / "git trial", out / "git.png")
    print("The install from the git URL works.")
    return environment


def check_application(out: Path, scratch: Path) -> None:
    environment = check_git_install(out, scratch)
    subprocess.check_call([*pip(environment), "install", "--quiet", PYINSTALLER])
    places = ["--distpath", out, "--workpath", scratch / "work", ROOT / "packaging/mpviewer.spec"]
    subprocess.check_call(
        [program(environment, "pyinstaller"), "--noconfirm", "--log-level=WARN", *places], cwd=scratch
    )
    shutil.rmtree(environment)  # so that the application cannot lean on it
    folder = out / ("mpviewer.app/Contents/MacOS" if sys.platform == "darwin" else "mpviewer")
    command = Path(shutil.which("mpviewer", path=folder) or sys.exit(f"PyInstaller left no program in {folder}"))
    try_frozen(command, scratch / "application trial")
    window = Path(shutil.which("mpviewer-window", path=folder) or command)
    try_window(window, scratch / "application trial", out / "application.png")
    print(f"The application works: {wrap(out)}")


def windows_installer(out: Path) -> Path:
    """Of the frozen folder in `out`. NSIS builds it on Linux too."""
    installer = out / f"mpviewer-{version('mpviewer')}-windows-amd64.exe"
    settings = [f"-DVERSION={version('mpviewer')}", f"-DBUILT={out / 'mpviewer'}", f"-DOUT={installer}"]
    subprocess.check_call(["makensis", "-V2", *settings, ROOT / "packaging/mpviewer.nsi"])
    return installer


def wrap(out: Path) -> Path:
    """The one file to hand to users."""
    name = f"mpviewer-{version('mpviewer')}-{platform.system().lower()}-{platform.machine().lower()}"
    if sys.platform == "win32":
        return windows_installer(out)
    if sys.platform == "darwin":
        subprocess.check_call(["hdiutil", "create", "-ov", "-srcfolder", out / "mpviewer.app", out / f"{name}.dmg"])
        return out / f"{name}.dmg"
    with tarfile.open(out / f"{name}.tar.gz", "w:gz", compresslevel=4) as archive:  # 9 takes minutes longer
        archive.add(out / "mpviewer", "mpviewer")
    return out / f"{name}.tar.gz"


def main() -> None:
    checks = {"wheel": check_wheel, "application": check_application}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("packages", choices=checks, nargs="+")
    parser.add_argument("--out", type=Path, required=True, help="for the packages, and a screenshot of each at work")
    args = parser.parse_args()
    args.out.mkdir(parents=True, exist_ok=True)
    for name in args.packages:
        with tempfile.TemporaryDirectory(prefix="mpviewer-") as scratch:
            checks[name](args.out.resolve(), Path(scratch))


if __name__ == "__main__":
    main()
