"""The single spectra that the user has opened and what the model says of them."""

from collections.abc import Sequence
from dataclasses import astuple, dataclass
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
from PySide6.QtCore import Signal

from mpviewer.analysis.spectra.identification import COLUMNS, Identification, correlation, identify
from mpviewer.errors import InputError, describe
from mpviewer.files import is_among
from mpviewer.formats.spectra import Spectra, read_spectra
from mpviewer.formats.units import UnitNeededError
from mpviewer.gui.state.jobs import Job
from mpviewer.gui.state.viewing.selection import Selection, hit_to_show
from mpviewer.gui.state.workspace import Feature, Workspace
from mpviewer.model.search.similarity import Hit
from mpviewer.reports.csv_tables import write_csv

if TYPE_CHECKING:
    from mpviewer.model.classifier import Model


@dataclass(frozen=True, eq=False)
class ListedSpectrum:
    """One row of a file of spectra, with the model's answer."""

    source: Spectra
    row: int
    result: Identification

    @property
    def title(self) -> str:
        """The file's name, and the spectrum's if the file has several."""
        several = len(self.source.names) > 1
        return self.source.path.name + (f", {self.row + 1}: {self.result.spectrum}" if several else "")

    @property
    def spectrum(self) -> tuple[np.ndarray, np.ndarray]:
        """Wavenumber in cm⁻¹ and absorbance, each (points,)."""
        return self.source.wavenumber, self.source.absorbance[self.row]


class SpectrumList(Feature):
    """The answers follow the model and the strictness."""

    changed = Signal()
    added = Signal()
    examined = Signal()  # `current`, or what is known of it
    refused = Signal(list)  # a line for each file
    units_needed = Signal(list, list)  # files, and why

    def __init__(self, workspace: Workspace, selection: Selection) -> None:
        super().__init__(workspace)
        self.selection = selection
        self.entries: list[ListedSpectrum] = []
        self.current: ListedSpectrum | None = None
        self.hits: Sequence[Hit] = ()  # for the current entry
        self.hit: Hit | None = None  # the one that lies over it
        self.pixel: tuple[np.ndarray, np.ndarray] | None = None  # the selection's wavenumber and absorbance
        self.correlation: float | None = None  # of those two
        self._judge: tuple[Model | None, float | None] = None, None  # the model and limit that gave the results
        self._reading = self._jobs.queue("identify", keeps_all=True)
        self._examining = self._jobs.queue("examine")
        self._models.changed.connect(self._follow_model)
        self._current.analysed.connect(self._follow_model)
        for signal in (selection.changed, self._libraries.changed):
            signal.connect(lambda: self.current and self.examine(self.current))

    def _judged(self, job: Job, spectra: Spectra) -> list[ListedSpectrum]:
        model = self._models.ready(job)
        results = identify(spectra, model, self._current.settings.max_uncertainty)
        return [ListedSpectrum(spectra, row, result) for row, result in enumerate(results)]

    def add(self, paths: list[Path], unit: str | None = None) -> None:
        """A file that is refused stops no other. One that is in the list already is read anew."""
        entries = list[ListedSpectrum]()
        refusals = list[str]()
        doubtful = dict[Path, str]()

        def work(job: Job) -> None:
            for path in paths:
                job.check()
                try:
                    entries.extend(self._judged(job, read_spectra(path, unit)))
                except UnitNeededError as error:
                    doubtful[path] = error.doubt(path)
                except (InputError, OSError) as error:
                    refusals.append(describe(error, path))

        def done(_: None) -> None:
            if entries:
                read = {entry.source.path for entry in entries}
                self._judge = self._judge if self.entries else self._judge_now()
                self._set([entry for entry in self.entries if entry.source.path not in read] + entries, entries[0])
                self.added.emit()
            if refusals:
                self.refused.emit(list(dict.fromkeys(refusals)))
            if doubtful:
                self.units_needed.emit(list(doubtful), list(doubtful.values()))

        self._reading.start(work, done)

    def _judge_now(self) -> tuple["Model | None", float | None]:
        return self._models.in_use, self._current.settings.max_uncertainty

    def _follow_model(self) -> None:
        if not self.entries or self._judge == self._judge_now():
            return
        self._judge = self._judge_now()
        sources = dict.fromkeys(entry.source for entry in self.entries)

        def done(judged: dict[Spectra, list[ListedSpectrum]]) -> None:
            def anew(entry: ListedSpectrum) -> ListedSpectrum:
                return judged[entry.source][entry.row] if entry.source in judged else entry

            self._set(list(map(anew, self.entries)), self.current and anew(self.current))

        self._reading.start(lambda job: {source: self._judged(job, source) for source in sources}, done)

    def _set(self, entries: list[ListedSpectrum], current: ListedSpectrum | None) -> None:
        self.entries = entries
        self.current = current
        self.hits = ()
        self.hit = None
        self.changed.emit()
        self.examine(current)

    def clear(self) -> None:
        """Empties the list, and stops reading."""
        self._reading.cancel()
        self._set([], None)

    def examine(self, entry: ListedSpectrum | None) -> None:
        """Makes it the current one, and compares it with the libraries and with the selection on the map."""
        model = self._models.in_use
        spectral_map = self._current.map
        stored = self.selection.spectrum
        if entry is not self.current:
            self.hits = ()
            self.hit = None
        self.current = entry
        self.correlation = None
        self.pixel = pixel = (
            (spectral_map.wavenumber, spectral_map.absorbance_of(stored))
            if spectral_map and stored is not None
            else None
        )
        self._examining.cancel()
        self.examined.emit()
        if entry is None or model is None:
            return

        def work(job: Job) -> tuple[list[Hit], float | None]:
            from mpviewer.model.search.engine import search_all

            hits = search_all(self._libraries.searched(model), *entry.spectrum, None, self._libraries.options)
            return hits, correlation(model, entry.spectrum, pixel) if pixel else None

        def done(found: tuple[list[Hit], float | None]) -> None:
            self.hits, self.correlation = found
            self.choose_hit(hit_to_show(self.hits, entry.result.material))

        self._examining.start(work, done)

    def choose_hit(self, hit: Hit | None) -> None:
        """Lays one of the hits over the current spectrum."""
        self.hit = hit
        self.examined.emit()

    def export(self, path: Path) -> None:
        """Writes the answers as a CSV table, but never over a file of the list."""
        if is_among(path, {entry.source.path for entry in self.entries}):
            self._messages.fail(InputError("is one of the files of spectra, and is never written to", path))
        else:
            rows = [astuple(entry.result) for entry in self.entries]
            self._current.export(path, write_csv, COLUMNS, rows)
