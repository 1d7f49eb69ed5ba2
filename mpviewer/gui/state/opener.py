"""Reads a map, a saved analysis or the demo in the background, and puts it in place of what is open."""

import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from PySide6.QtCore import QObject, Signal

from mpviewer import workflows
from mpviewer.analysis.result import Analysis
from mpviewer.errors import InputError, describe
from mpviewer.formats.arrays.cube import is_saved_analysis
from mpviewer.formats.registry import open_map
from mpviewer.formats.spectral_map import SpectralMap
from mpviewer.formats.units import UnitNeededError
from mpviewer.gui.state import preferences
from mpviewer.gui.state.document import SUFFIX, Document, SavedFile
from mpviewer.gui.state.jobs import Job, Jobs
from mpviewer.gui.state.open_map import OpenMap
from mpviewer.store.result_folder import analyses_near
from mpviewer.wording import plural

if TYPE_CHECKING:
    from mpviewer.store.details import Brief


class Opener(QObject):
    """If a file is refused, the open map and its analysis stay as they are."""

    unsaved_in_the_way = Signal(object)  # what to call once the open analysis may be given up
    unit_needed = Signal(Path, str)  # a map, and why its unit is in doubt
    map_needed = Signal(str)  # why a saved analysis has opened without its map
    saved_found = Signal(Path, str)  # an analysis of the map that has just been opened, and what it holds
    recent_changed = Signal()

    def __init__(self, jobs: Jobs, current: OpenMap, document: Document) -> None:
        super().__init__(current)
        self._opening = jobs.opening
        self._seeking = jobs.queue("seek")
        self._current = current
        self._document = document
        self._scratch: tempfile.TemporaryDirectory[str] | None = None
        current.opened.connect(self._remember)
        document.changed.connect(self._remember)

    def _start(self, work: Callable[[Job], Any], show: Callable[[Any], object]) -> None:
        if self._document.unsaved:
            self.unsaved_in_the_way.emit(partial(self._opening.start, work, show))
        else:
            self._opening.start(work, show)

    def _take_map(self, spectral_map: SpectralMap | None) -> None:
        if spectral_map:
            self._current.forget()
            self._document.start_over(None, None)
            self._current.take_map(spectral_map)

    def _take_analysis(self, analysis: Analysis, file: SavedFile | None, saved: bool = True) -> None:
        self._current.forget()
        self._document.start_over(file, analysis if saved else None)
        self._current.take_analysis(analysis)

    def open(
        self, path: Path, unit: str | None = None, pixel_size_um: tuple[float, float] | None = None, map_number: int = 1
    ) -> None:
        """Opens a map or a saved analysis. The unit and the pixel size overrule a map's own."""

        def work(job: Job) -> SpectralMap | None:
            try:
                return open_map(path, unit, pixel_size_um, map_number)
            except UnitNeededError as error:
                job.report(partial(self.unit_needed.emit, path, error.doubt(path)))
                return None

        def take(spectral_map: SpectralMap | None) -> None:
            is_new = spectral_map and not (self._current.map and self._current.map.path == spectral_map.path)
            self._take_map(spectral_map)
            if spectral_map and (is_new or not (unit or pixel_size_um)):
                self._seek_saved(spectral_map)

        if is_saved_analysis(path):
            self._open_saved(path, self._take_analysis)
        else:
            self._start(work, take)

    def _seek_saved(self, spectral_map: SpectralMap) -> None:
        recent = [path for path in preferences.recent(preferences.RECENT_FILES) if path.suffix.lower() == SUFFIX]

        def seek(job: Job) -> "list[Brief]":
            paths = [*recent, *analyses_near(spectral_map.path)]
            return workflows.earlier_work.saved_analyses(spectral_map, paths) if paths else []  # that needs scipy

        def offer(found: "list[Brief]") -> None:
            is_still_open = self._current.map and self._current.map.path == spectral_map.path
            if found and is_still_open and not (self._document.file or self._document.unsaved):
                edits = found[0].review.edits
                self.saved_found.emit(found[0].path, plural(edits, "edit") if edits else "its details or settings")

        self._seeking.start(seek, offer)

    def open_demo(self) -> None:
        """Simulates a filter into a temporary file, and opens that."""
        self._scratch = self._scratch or tempfile.TemporaryDirectory(prefix="mpviewer-", ignore_cleanup_errors=True)
        path = Path(self._scratch.name, "demo.map")

        def work(job: Job) -> SpectralMap:
            from mpviewer.simulation.scenes import write_demo

            if not path.exists():
                write_demo(path, None, job.check)
            return open_map(path)

        self._start(work, self._take_map)

    def _open_saved(self, path: Path, take: Callable[[Analysis, SavedFile], object]) -> None:
        def work(job: Job) -> tuple[Analysis, SavedFile, str]:
            from mpviewer.store.analysis_file import read_analysis, with_its_map

            file = SavedFile.of(path)
            analysis = read_analysis(path)
            try:
                return with_its_map(analysis, path), file, ""
            except (InputError, OSError) as error:
                return analysis, file, describe(error)

        def show(opened: tuple[Analysis, SavedFile, str]) -> None:
            analysis, file, trouble = opened
            take(analysis, file)
            if trouble:
                self.map_needed.emit(trouble)

        self._start(work, show)

    def recover(self, copy: Path, file: SavedFile | None, done: Callable[[], object]) -> None:
        """Opens the copy that a crash has left, as unsaved changes to `file`."""

        def take(analysis: Analysis, _: SavedFile) -> None:
            self._take_analysis(analysis, file, saved=False)
            done()

        self._open_saved(copy, take)

    def locate_map(self, path: Path) -> None:
        """Gives an analysis that is open without its map the spectra in `path`, if that is the same map."""
        analysis = self._current.latest
        assert analysis

        def work(job: Job) -> Analysis:
            from mpviewer.store.analysis_file import with_map

            return with_map(analysis, path)

        self._opening.start(work, self._current.take_analysis)

    def _remember(self) -> None:
        source = self._document.file or (self._current.map if self._current.has_spectra else None)
        if source and not (self._scratch and source.path.is_relative_to(self._scratch.name)):
            preferences.remember(preferences.RECENT_FILES, source.path)
            self.recent_changed.emit()

    def close(self) -> None:
        """Removes the demo's file."""
        if self._scratch:
            self._scratch.cleanup()
