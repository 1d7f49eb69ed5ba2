from typing import TYPE_CHECKING

from PySide6.QtCore import QObject

if TYPE_CHECKING:
    from mpviewer.gui.window import Window


class ModelMenu(QObject):
    def __init__(self, window: "Window") -> None:
        super().__init__(window)
        self._window = window
