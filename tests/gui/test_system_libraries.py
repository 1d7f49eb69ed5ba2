import re
import subprocess
import sys
from pathlib import Path

import pytest
from PySide6.QtCore import QLibraryInfo

from mpviewer.cli.main import main
from mpviewer.gui import system_libraries
from mpviewer.gui.system_libraries import ALWAYS, X11

ON_EVERY_LINUX = {"libstdc++.so.6", "libgcc_s.so.1", "libdl.so.2", "libpthread.so.0"}
pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="Qt brings all that it needs elsewhere")


def loaded_by(*libraries):
    listing = subprocess.run(["ldd", *libraries], capture_output=True, text=True, check=True).stdout
    return dict(re.findall(r"(\S+) => (/\S+|not found)", listing))


def test_the_list_covers_all_that_qt_loads_on_x11():
    plugin = Path(QLibraryInfo.path(QLibraryInfo.LibraryPath.PluginsPath), "platforms/libqxcb.so")
    needed = {name: place for name, place in loaded_by(plugin).items() if "PySide6" not in place}
    if "not found" in needed.values():
        pytest.skip("the libraries for X11 are not installed")
    listed = {name: needed[name] for name in ALWAYS | X11}
    assert set(needed) - set(listed) - set(loaded_by(*listed.values())) <= ON_EVERY_LINUX


def test_the_window_names_the_missing_package(monkeypatch, capsys):
    monkeypatch.setattr(system_libraries, "ALWAYS", ALWAYS | {"libabsent.so.1": "libabsent1"})
    monkeypatch.setitem(sys.modules, "mpviewer.gui.application", None)
    assert main(["demo"]) == 1
    assert capsys.readouterr().err.endswith("sudo apt-get install libabsent1\n")
