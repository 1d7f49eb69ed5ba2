"""Asks for a file or a folder to read."""

from collections.abc import Callable
from pathlib import Path

from PySide6.QtWidgets import QFileDialog, QWidget

from mpviewer.gui.dialogs import show_dialog

TABLES = "Tables (*.csv *.CSV *.txt *.TXT *.tsv *.npz);;All files (*)"


def ask_source(parent: QWidget, title: str, start: Path, kinds: str | None, chosen: Callable[[Path], object]) -> None:
    """`kinds` is a name filter, or None for a folder."""
    dialog = QFileDialog(parent, title, str(start), kinds or "")
    dialog.setFileMode(QFileDialog.FileMode.ExistingFile if kinds else QFileDialog.FileMode.Directory)
    dialog.fileSelected.connect(lambda name: chosen(Path(name)))
    show_dialog(dialog)
