"""Starts Qt and the window."""

import signal
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from importlib import resources
from pathlib import Path

from pyqtgraph.util.garbage_collector import GarbageCollector
from PySide6.QtCore import QEvent, QSettings, QTimer, Signal
from PySide6.QtGui import QFileOpenEvent, QIcon
from PySide6.QtWidgets import QApplication

from mpviewer.gui.state.workspace import Workspace
from mpviewer.gui.widgets.focus_ring import mark_focus
from mpviewer.gui.widgets.theme import THEMES, apply_theme
from mpviewer.gui.window import Window
from mpviewer.runtime import (
    collect_young_garbage_often,
    import_without_pyside_hook,
    share_one_heap,
    switch_threads_often,
)


class _Application(QApplication):
    file_opened = Signal(Path)  # macOS passes files from the Finder as events, and not as arguments

    def event(self, event: QEvent) -> bool:
        if isinstance(event, QFileOpenEvent):
            self.file_opened.emit(Path(event.file()))
        return super().event(event)


def prepare(application: QApplication) -> GarbageCollector:
    """Keep the result: it collects garbage on this thread, as a Qt object freed on another would crash the program."""
    application.setOrganizationName("mpviewer")
    application.setApplicationName("mpviewer")
    application.setDesktopFileName("mpviewer")
    application.setStyle("Fusion")
    application.setWindowIcon(QIcon(str(resources.files("mpviewer.resources") / "icon.svg")))
    apply_theme(str(QSettings().value("theme", THEMES[0])))
    application.focusChanged.connect(mark_focus)
    import_without_pyside_hook()
    switch_threads_often()
    collect_young_garbage_often()
    return GarbageCollector(interval=0.15)


@contextmanager
def running_window(model_path: Path | None, device: str) -> Iterator[Window]:
    """Shows the window to the caller, which may open something in it, and then runs until it is closed."""
    share_one_heap()
    application = _Application(sys.argv[:1])
    collector = prepare(application)
    window = Window(Workspace(model_path, device))
    sys.excepthook = lambda kind, error, trace: window.workspace.messages.fail(error)
    application.file_opened.connect(lambda path: window.single_spectra.open_paths([path]))
    for stop in (signal.SIGINT, signal.SIGTERM):
        signal.signal(stop, lambda *_: QTimer.singleShot(0, window.stop))
    window.show()
    yield window
    QTimer.singleShot(0, window.saving.offer_recovery)
    QTimer.singleShot(100, window.workspace.models.preload)
    application.exec()
    collector.timer.stop()
