"""Sends each file that is dropped or chosen to its place: a map to the workspace, single spectra to their list."""

from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtCore import QObject
from PySide6.QtWidgets import QFileDialog, QMessageBox

from mpviewer.formats.opening import is_map, maps_in
from mpviewer.formats.spectra import SPECTRUM_SUFFIXES, has_spectrum_suffix, spectrum_files
from mpviewer.formats.units import Unit
from mpviewer.gui import dialogs
from mpviewer.gui.spectrum_list import SpectrumList
from mpviewer.gui.spectrum_panel import SpectrumPanel

if TYPE_CHECKING:
    from mpviewer.gui.window import Window

MOST_NAMED = 8  # files in one message


def _sorted_out(paths: list[Path]) -> tuple[list[Path], list[Path]]:
    """Files for the workspace, which also refuses what is foreign, and files of single spectra."""
    files: list[Path] = []
    for path in paths:
        files += (maps_in(path) or spectrum_files(path) or [path]) if path.is_dir() else [path]
    single = [path for path in files if has_spectrum_suffix(path) and not is_map(path)]
    others = sorted(set(files) - set(single))
    return sorted(others, key=lambda path: not is_map(path)), single


def _listed(lines: list[str]) -> str:
    return "\n".join(lines[:MOST_NAMED] + [f"and {len(lines) - MOST_NAMED} more"] * (len(lines) > MOST_NAMED))


class SingleSpectra(QObject):
    def __init__(self, window: "Window") -> None:
        super().__init__(window)
        self._window, self._sorting = window, window.workspace.lane("sort", queues=True)
        self.list = SpectrumList(window.workspace, window.selection)
        self.panel: SpectrumPanel | None = None
        menu = window.commands.menus["File"]
        action = window.commands.add(menu, "&Identify spectra…", self._ask_files, "Ctrl+I")
        menu.insertAction(menu.actions()[1], action)
        self.list.added.connect(self._show_panel)
        self.list.refused.connect(self._show_refusals)
        self.list.units_needed.connect(self._ask_unit)

    def open_paths(
        self, paths: list[Path], unit: str | None = None, pixel_size_um: tuple[float, float] | None = None
    ) -> None:
        def send(sorted_out: tuple[list[Path], list[Path]]) -> None:
            others, single = sorted_out
            if single:
                self.list.add(single, unit)
            if others:
                self._window.workspace.open(others[0], unit, pixel_size_um)

        if len(paths) == 1 and paths[0].suffix and not has_spectrum_suffix(paths[0]) and not paths[0].is_dir():
            send((paths, []))
        else:  # a table must be looked into, which can be slow on a network share
            self._sorting.start(lambda job: _sorted_out(paths), send)

    def _ask_files(self) -> None:
        patterns = " ".join(f"*{case}" for suffix in SPECTRUM_SUFFIXES for case in {suffix, suffix.upper()})
        folder = str(self._window.commands.folder())
        dialog = QFileDialog(self._window, "Identify spectra", folder, f"Spectra ({patterns});;All files (*)")
        dialog.setFileMode(QFileDialog.FileMode.ExistingFiles)
        dialog.setOption(QFileDialog.Option.HideNameFilterDetails)
        dialog.filesSelected.connect(lambda names: self.list.add(list(map(Path, names))))
        dialogs.show_dialog(dialog)

    def _show_panel(self) -> None:
        if self.panel is None:
            self.panel = SpectrumPanel(self._window, self.list)
            self.panel.more_wanted.connect(self._ask_files)
        self.panel.show()
        self.panel.raise_()

    def _show_refusals(self, lines: list[str]) -> None:
        dialogs.show_message(self._window, _listed(lines), QMessageBox.Icon.Warning, "\n".join(lines[MOST_NAMED:]))

    def _ask_unit(self, paths: list[Path], causes: list[str]) -> None:
        units = dialogs.choice({unit.axis_title: str(unit) for unit in Unit}, None)
        text = _listed([f"{path.name} {cause.partition(';')[0]}." for path, cause in zip(paths, causes, strict=True)])
        dialogs.ask(self._window, "Unit", text, {"&Values": units}, lambda: self.list.add(paths, units.currentData()))
