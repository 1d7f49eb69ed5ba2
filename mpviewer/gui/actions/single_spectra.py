"""Sends each file that is dropped or chosen to its place: a map to the workspace, single spectra to their list."""

from functools import partial
from pathlib import Path

from PySide6.QtWidgets import QMessageBox

from mpviewer.formats.registry import is_map, maps_in
from mpviewer.formats.spectra import has_spectrum_suffix, spectrum_files
from mpviewer.formats.survey import passed_over, some_of
from mpviewer.gui.actions.commands import Actions, Commands
from mpviewer.gui.dialogs import questions
from mpviewer.gui.dialogs.files import ask_spectra
from mpviewer.gui.state.tools.spectrum_list import SpectrumList
from mpviewer.gui.state.viewing.selection import Selection
from mpviewer.gui.state.viewing.spectrum_plot import SpectrumPlot
from mpviewer.gui.widgets.file_drop import FileDrop
from mpviewer.gui.windows.single_spectra import SpectrumPanel

MOST_NAMED = 8  # files in one message
ONE_AT_A_TIME = (
    "The window shows one map at a time, so it opens {} and not {}. To classify them all, use Report > Campaign."
)


def _sorted_out(paths: list[Path]) -> tuple[list[Path], list[Path], list[str]]:
    """Files for the workspace, which also refuses what is foreign; files of single spectra; and what is passed over."""
    files: list[Path] = []
    remarks: list[str] = []
    for path in paths:
        taken = (maps_in(path) or spectrum_files(path)) if path.is_dir() else []
        files += taken or [path]
        remarks += passed_over(path, taken) if taken else []
    single = [path for path in files if has_spectrum_suffix(path) and not is_map(path)]
    others = sorted(sorted(set(files) - set(single)), key=lambda path: not is_map(path))
    if len(others) > 1:
        remarks.insert(0, ONE_AT_A_TIME.format(others[0].name, some_of([path.name for path in others[1:]])))
    return others, single, remarks


def _listed(lines: list[str]) -> str:
    more = [f"and {len(lines) - MOST_NAMED} more"] if len(lines) > MOST_NAMED else []
    return "\n".join(lines[:MOST_NAMED] + more)


class SingleSpectra(Actions):
    """The window for single spectra is made when the first arrive."""

    def __init__(self, commands: Commands, selection: Selection, plot: SpectrumPlot) -> None:
        super().__init__(commands)
        self._plot = plot
        self._sorting = self._jobs.queue("sort", keeps_all=True)
        self.list = SpectrumList(commands.workspace, selection)
        self.panel: SpectrumPanel | None = None
        self.list.added.connect(self._show_panel)
        self.list.refused.connect(self._show_refusals)
        self.list.units_needed.connect(self._ask_unit)

    def open_paths(
        self, paths: list[Path], unit: str | None = None, pixel_size_um: tuple[float, float] | None = None
    ) -> None:
        """Lists the single spectra among these files and folders, and opens the first map or saved analysis."""

        def send(sorted_out: tuple[list[Path], list[Path], list[str]]) -> None:
            others, single, remarks = sorted_out
            if remarks:
                questions.show_message(self._parent, _listed(remarks))
            if single:
                self.list.add(single, unit)
            if others:
                self._opener.open(others[0], unit, pixel_size_um)

        if len(paths) == 1 and paths[0].suffix and not has_spectrum_suffix(paths[0]) and not paths[0].is_dir():
            send((paths, [], []))
        else:  # a table must be looked into, which can be slow on a network share
            self._sorting.start(lambda job: _sorted_out(paths), send)

    def ask_files(self) -> None:
        """Asks for files of single spectra, and lists them."""
        ask_spectra(self._parent, self.list.add)

    def _show_panel(self) -> None:
        if self.panel is None:
            self.panel = SpectrumPanel(self._parent, self._current, self.list)
            FileDrop(self.panel, self.open_paths)
            self.panel.traced.connect(partial(self._plot.set_traces, "files"))
            self.panel.more_wanted.connect(self.ask_files)
        self.panel.show()
        self.panel.raise_()

    def _show_refusals(self, lines: list[str]) -> None:
        questions.show_message(self._parent, _listed(lines), QMessageBox.Icon.Warning, "\n".join(lines[MOST_NAMED:]))

    def _ask_unit(self, paths: list[Path], doubts: list[str]) -> None:
        questions.ask_unit(self._parent, _listed(doubts), lambda unit: self.list.add(paths, unit))
