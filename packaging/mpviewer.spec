# PyInstaller's recipe. It freezes the mpviewer that is installed beside PyInstaller; package.py runs it.
import shutil
import sys
from importlib import resources
from importlib.metadata import packages_distributions, version
from pathlib import Path

from PyInstaller.utils.hooks import collect_data_files, collect_submodules, copy_metadata
from PySide6.QtCore import QSize
from PySide6.QtGui import QImageReader

from mpviewer.formats.registry import READERS

HERE, WORK = Path(SPECPATH), Path(workpath)
sys.path.append(str(HERE))
from notices import dependencies, write_notices

RESOURCES = Path(str(resources.files("mpviewer.resources")))
UNUSED = (
    *("torch/include/", "torch/test/", "torch/share/", "torch/bin/"),
    *("PySide6/Qt/translations/", "PySide6/translations/"),  # the window is in English
    *("PySide6/Qt/plugins/platformthemes/libqgtk3", "libgtk-", "libgdk"),  # a copy of GTK clashes with the desktop's
)

# PyInstaller makes the .ico or the .icns from this.
icon, reader = str(WORK / "mpviewer.png"), QImageReader(str(RESOURCES / "icon.svg"))
reader.setScaledSize(QSize(1024, 1024))
if not reader.read().save(icon):
    sys.exit(f"The icon could not be drawn: {reader.errorString()}")

# Libraries import test tools and the like where they find them, and the notices would lack those.
declared = {"mpviewer", "pyinstaller", "pyinstaller-hooks-contrib", *(each.name for each in dependencies())}
undeclared = [module for module, owners in packages_distributions().items() if declared.isdisjoint(owners)]

found = Analysis(
    [str(HERE / "launcher.py")],
    # Commands and reportlab's compiled part are imported by name, and chardet's modules from compiled code.
    hiddenimports=[*collect_submodules("mpviewer", on_error="raise"), *collect_submodules("chardet"), "_rl_accel"],
    datas=collect_data_files("mpviewer") + collect_data_files("chardet") + copy_metadata("mpviewer"),
    excludes=["tkinter", "readline", *undeclared],
    hooksconfig={"matplotlib": {"backends": ["Agg", "pdf", "svg"]}},
)
binaries, datas = (
    [entry for entry in table if not Path(entry[0]).as_posix().startswith(UNUSED) or "torch_shm_manager" in entry[0]]
    for table in (found.binaries, found.datas)
)
write_notices(WORK / "THIRD_PARTY_NOTICES.txt", [Path(source) for _, source, _ in binaries])
papers = [WORK / "THIRD_PARTY_NOTICES.txt", HERE.parent / "LICENSE", RESOURCES / "MODEL_CARD.md"]
if sys.platform == "darwin":
    datas += [(path.name, str(path), "DATA") for path in papers]

# Windows and macOS need a program without a console for the window. A bundle starts the first.
archive = PYZ(found.pure)
consoles = {"mpviewer": True} if sys.platform == "linux" else {"mpviewer-window": False, "mpviewer": True}
programs = [
    EXE(
        archive,
        found.scripts,
        [("X utf8", None, "OPTION")],
        exclude_binaries=True,
        name=name,
        console=console,
        icon=None if sys.platform == "linux" else icon,
        upx=False,
    )
    for name, console in consoles.items()
]
folder = COLLECT(*programs, binaries, datas, name="mpviewer", upx=False)

for path in papers + [HERE / "mpviewer.desktop", RESOURCES / "icon.svg"] * (sys.platform == "linux"):
    shutil.copy(path, folder.name)
if sys.platform == "darwin":
    maps = {
        "CFBundleTypeName": "Infrared map",
        "CFBundleTypeRole": "Viewer",
        "CFBundleTypeExtensions": [suffix[1:] for suffix in READERS],
        "LSHandlerRank": "Alternate",
    }
    BUNDLE(
        folder,
        name="mpviewer.app",
        icon=icon,
        bundle_identifier="mpviewer.mpviewer",
        version=version("mpviewer"),
        info_plist={
            "CFBundleExecutable": "mpviewer-window",
            "CFBundleDocumentTypes": [maps],
            "LSBackgroundOnly": False,  # PyInstaller sets it where a program has a console
            "NSHighResolutionCapable": True,
        },
    )
