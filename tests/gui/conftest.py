import gc
import threading

import pytest
from PySide6.QtCore import QSettings

from mpviewer.gui.application import prepare
from mpviewer.gui.window import Window
from mpviewer.gui.workspace import Workspace


@pytest.fixture
def window(qapp, qtbot, model, tmp_path):
    QSettings.setDefaultFormat(QSettings.Format.IniFormat)
    QSettings.setPath(QSettings.Format.IniFormat, QSettings.Scope.UserScope, str(tmp_path / "settings"))
    collector = prepare(qapp)
    window = Window(Workspace(device="cpu"))
    window.workspace.model = model
    with qtbot.waitActive(window):
        window.show()
        window.activateWindow()
    yield window
    window.close()
    window.deleteLater()
    qtbot.wait(1)
    collector.timer.stop()
    gc.collect()
    gc.enable()
    assert not [thread.name for thread in threading.enumerate() if thread.name.startswith("mpviewer")]


@pytest.fixture
def settle(window, qtbot):
    return lambda: qtbot.waitUntil(lambda: not window.workspace.busy, timeout=60000)


@pytest.fixture
def opened(window, small_map, settle):
    window.workspace.open(small_map.path)
    settle()
    return window
