"""The File menu."""

from functools import partial
from pathlib import Path

from mpviewer.gui.actions.commands import Actions, Commands
from mpviewer.gui.actions.exports import Exports
from mpviewer.gui.actions.saving import Saving
from mpviewer.gui.actions.single_spectra import SingleSpectra
from mpviewer.gui.dialogs import questions
from mpviewer.gui.dialogs.files import ask_map
from mpviewer.gui.state import preferences


class FileMenu(Actions):
    """Opening and saving."""

    def __init__(self, commands: Commands, saving: Saving, spectra: SingleSpectra, exports: Exports) -> None:
        super().__init__(commands)
        current = self._current
        self._other: dict[Path, int] = {}  # the map that was asked for in a file, in case its unit is needed
        menu = commands.menu_bar.addMenu("&File")
        add = partial(commands.add, menu)
        add("open", "&Open…", lambda: ask_map(self._parent, lambda path: spectra.open_paths([path])), "Ctrl+O")
        add("identify", "&Identify spectra…", spectra.ask_files, "Ctrl+I")
        add("open_saved", "Open a saved a&nalysis…", saving.open_saved, "Ctrl+Shift+O")
        self.recent = menu.addMenu("Open &recent")
        self.other_maps = menu.addMenu("Other &maps in this file")
        add("demo", "&Try a simulated filter", self._opener.open_demo)
        menu.addSeparator()
        add("save", "&Save", saving.save, "Ctrl+S", lambda: current.latest)
        add("save_as", "Save &as…", saving.save_as, "Ctrl+Shift+S", lambda: current.latest)
        add("locate_map", "&Locate the map…", saving.locate_map, needs=lambda: current.map and not current.has_spectra)
        menu.addSeparator()
        exports.add_to(menu)
        menu.addSeparator()
        add("quit", "&Quit", self._parent.close, "Ctrl+Q")
        commands.toolbar.addActions([commands.actions["open"], commands.actions["save"]])
        commands.toolbar.addSeparator()
        self._opener.unit_needed.connect(self._ask_unit)
        self._opener.recent_changed.connect(self._list_recent)
        current.opened.connect(self._list_maps)
        self._list_recent()
        self._list_maps()

    def _ask_unit(self, path: Path, doubt: str) -> None:
        questions.ask_unit(self._parent, doubt, partial(self._opener.open, path, map_number=self._other.pop(path, 1)))

    def _list_maps(self) -> None:
        spectral_map = self._current.map
        names = spectral_map.map_names if spectral_map else ()
        self._other = {}
        self.other_maps.clear()
        self.other_maps.menuAction().setVisible(len(names) > 1)
        for number, name in enumerate(names, 1):
            assert spectral_map
            action = self.other_maps.addAction(f"{number}  {name}".replace("&", "&&"))
            action.setEnabled(number != spectral_map.map_number)
            action.triggered.connect(lambda *_, number=number: self._open_other(number))

    def _open_other(self, number: int) -> None:
        assert self._current.map
        self._other = {self._current.map.path: number}
        self._opener.open(self._current.map.path, map_number=number)

    def _list_recent(self) -> None:
        self.recent.clear()
        for path in preferences.recent(preferences.RECENT_FILES):
            action = self.recent.addAction(str(path).replace("&", "&&"))
            action.triggered.connect(lambda *_, path=path: self._opener.open(path))
        self.recent.setEnabled(not self.recent.isEmpty())
