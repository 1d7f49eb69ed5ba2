"""The selected pixel or particle, and the pinned spectra."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from PySide6.QtCore import Signal

from mpviewer.analysis.filter.correction import Correction
from mpviewer.analysis.particles.particle import Particle, ReviewStatus
from mpviewer.analysis.result import Analysis
from mpviewer.analysis.review.record import Attachment
from mpviewer.analysis.spectra.mean_spectrum import mean_spectrum
from mpviewer.analysis.spectra.queries import Query, query_of
from mpviewer.errors import InputError
from mpviewer.figures.layers import class_title
from mpviewer.gui.state.jobs import Job
from mpviewer.gui.state.workspace import Feature, Workspace
from mpviewer.materials import FILTER, INVALID
from mpviewer.model.search.similarity import TEMPLATES, Hit
from mpviewer.reports.csv_tables import write_spectra

if TYPE_CHECKING:
    from mpviewer.analysis.spectra.inspection import Inspection

Pixel = tuple[int, int]  # row, column


class Pin(NamedTuple):
    """A spectrum that stays in the plot."""

    pixel: Pixel
    spectrum: np.ndarray  # as stored
    bare_filter: np.ndarray | None
    is_region: bool  # then the pixel is only its first


def hit_title(hit: Hit) -> str:
    """What a hit is called in lists and keys."""
    return f"{class_title(hit.name)} template" if hit.library == TEMPLATES else hit.name


def hit_to_show(hits: Sequence[Hit], material: str | None) -> Hit | None:
    """The template of the model's answer if that is among the hits, and else the best of them."""
    return next((hit for hit in hits if hit.library == TEMPLATES and hit.name == material), hits[0] if hits else None)


class Selection(Feature):
    """One pixel, one particle or a region, with its spectrum as stored, its hits, and what the model says of it."""

    moved = Signal()
    changed = Signal()  # the spectrum, or its hits
    inspected = Signal()  # the model has said what it makes of the spectrum
    pins_changed = Signal()

    def __init__(self, workspace: Workspace) -> None:
        super().__init__(workspace)
        self.pixel: Pixel | None = None
        self.whole_particle = False  # then the spectrum is the median of the particle at the pixel
        self.region: np.ndarray | None = None  # (rows, columns) flags; then the spectrum is their mean
        self.spectrum: np.ndarray | None = None
        self.spread: tuple[np.ndarray, np.ndarray] | None = None  # of a whole particle's pixels
        self.together: list[int] = []  # the numbers of several particles that the next decision is for
        self.bare_filter: np.ndarray | None = None  # beside the selection, unless that is filter itself
        self.attachment: Attachment | None = None  # then the hits are for that
        self.hits: Sequence[Hit] = ()
        self.hit: Hit | None = None  # the one that lies over the spectrum
        self.inspection: Inspection | None = None
        self.pins: dict[str, Pin] = {}
        self._particle_pixels = np.zeros(0, int)  # those that the spectrum is of
        self._correction: Correction | None = None  # of the analysis that the hits were found under
        self._awaits_particle = False  # its pixel stands in for it while the map is classified again
        self._queue = self._jobs.queue("inspect")
        self._averaging = self._jobs.queue("mean")
        self._current.opened.connect(self._start_over)
        self._explaining = self._jobs.queue("explain")
        self._models.changed.connect(self._examine)
        self._libraries.changed.connect(self._examine)
        self._current.analysed.connect(self._follow_analysis)

    @property
    def particle(self) -> Particle | None:
        """The particle at the selected pixel, counted or not."""
        analysis = self._current.analysis
        number = analysis.all_particle_id[self.pixel] if analysis and self.pixel else 0
        return analysis.particle(int(number)) if analysis and number else None

    @property
    def name(self) -> str:
        """What the spectrum is called in keys and exports."""
        if self.whole_particle and (particle := self.particle):
            return f"particle {particle.id} median"
        place = "row {} column {}".format(*self._place) if self._place else ""
        return place if self.region is None else f"mean of {self.region.sum():,} pixels at {place}"

    @property
    def _place(self) -> Pixel | None:
        return self.pixel if self.region is None else divmod(int(self.region.argmax()), self.region.shape[1])

    @property
    def query(self) -> Query | None:
        """The selected spectrum of the map, as a search takes it."""
        if self._current.map is None or self.spectrum is None:
            return None
        return query_of(self._current.map, self._current.analysis, self.spectrum, self.bare_filter)

    @property
    def pinned_and_selected(self) -> dict[str, Pin]:
        """The pins by name, and the selection as one more."""
        if (place := self._place) is None or self.spectrum is None:
            return self.pins
        return self.pins | {self.name: Pin(place, self.spectrum, self.bare_filter, self.region is not None)}

    def _attached(self) -> Attachment | None:
        analysis = self._current.analysis
        particle = self.particle
        mark = analysis.review.marks.get(particle.id) if analysis and particle else None
        return mark.attachment if mark and self.whole_particle else None

    def _start_over(self) -> None:
        """Listeners hear nothing until all has gone, as no spectrum of the last map fits the new one's axis."""
        self.pins = {}
        self.select(None)
        self.pins_changed.emit()

    def _follow_analysis(self) -> None:
        analysis = self._current.analysis
        particle = self.particle
        self.together = []
        if self.whole_particle and not (
            analysis and particle and np.array_equal(analysis.pixels_of(particle.id), self._particle_pixels)
        ):
            self.select(self.pixel, whole_particle=bool(particle))
            self._awaits_particle = analysis is None
        elif self._awaits_particle and analysis:
            self.select(self.pixel, whole_particle=bool(particle))
        elif self._attached() is not self.attachment or (analysis and analysis.correction is not self._correction):
            self._examine()

    def select(self, pixel: Pixel | None, whole_particle: bool = False, together: Sequence[int] = ()) -> None:
        """Selects a pixel, the particle that it is in, or with None nothing."""
        self._queue.cancel()
        self._averaging.cancel()
        self._explaining.cancel()
        self.together = list(together)
        self.hits = ()
        self.hit = self.attachment = None
        self.pixel = pixel
        self.whole_particle = whole_particle
        self.spectrum = self.inspection = None
        self.region = self.spread = self.bare_filter = None
        self._awaits_particle = False
        if whole_particle and self._current.analysis and (particle := self.particle):
            self._particle_pixels = self._current.analysis.pixels_of(particle.id)
        elif pixel and self._current.map and self._current.has_spectra:
            try:
                self.spectrum = self._current.map.spectrum(*pixel)
            except (InputError, OSError) as error:
                self._messages.fail(error)
        self.moved.emit()
        self.changed.emit()
        if whole_particle or self.spectrum is not None:
            self._examine()

    def select_particle(self, particle: Particle, together: Sequence[int] = ()) -> None:
        """Selects the whole particle, by its innermost pixel. `together` has the numbers of it and of others."""
        self.select((particle.row, particle.column), True, together)

    def select_region(self, region: np.ndarray) -> None:
        """Selects the mean spectrum of the measured pixels among these (rows, columns) flags."""
        spectral_map = self._current.map
        assert spectral_map
        measured = region & (spectral_map.spectrum_number >= 0)
        if measured.any():
            done = partial(self._show_region, measured)
            self._averaging.start(lambda job: mean_spectrum(spectral_map, measured, job.check), done)
        else:
            self._messages.say("No pixel in that region was measured.")

    def _show_region(self, region: np.ndarray, spectrum: np.ndarray) -> None:
        self.select(None)
        self.region = region
        self.spectrum = spectrum
        self.moved.emit()
        self.changed.emit()
        self._examine()

    def step(self, down: int, right: int) -> None:
        """Moves by so many pixels, and stops at the map's edge."""
        if self._current.map:
            last = np.array(self._current.map.shape[:2]) - 1
            row, column = (np.add(self.pixel, (down, right)) if self.pixel else last // 2).clip(0, last).tolist()
            self.select((row, column))

    def _stands_out(self, analysis: Analysis) -> bool:
        """Whether the selection is more than bare filter."""
        if self.whole_particle:
            return True
        if self.region is not None:
            return bool(analysis.pixels.stands_out()[self.region].any())
        return analysis.class_names[analysis.pixels.best_match[self.pixel]] not in (FILTER, INVALID)

    def _examine(self) -> None:
        """Works out what is not known yet: a particle's spectrum, the filter beside it, the hits and the evidence."""
        model = self._models.in_use
        spectral_map = self._current.map
        analysis = self._current.analysis
        known = self.spectrum
        particle = self.particle
        if not (spectral_map and self._current.has_spectra and (known is not None or particle)):
            return
        self._explaining.cancel()
        self._correction = analysis.correction if analysis else None
        self.attachment = attached = self._attached()
        stands_out = bool(analysis and self._stands_out(analysis))
        is_named = particle and self.whole_particle and particle.status is ReviewStatus.RELABELLED
        material = particle.material if particle and is_named and model and particle.material in model.classes else None
        options = self._libraries.options

        def work(job: Job) -> None:
            spectrum = known
            spread = self.spread
            bare_filter = None
            if analysis:
                from mpviewer.analysis.spectra.particle_spectra import filter_beside, spectrum_spread

                if spectrum is None and particle:
                    spectrum, low, high = spectrum_spread(analysis, particle.id)
                    spread = low, high
                bare_filter = filter_beside(analysis, particle.id if particle else None) if stands_out else None
            assert spectrum is not None
            job.report(partial(self._show_spectrum, spectrum, spread, bare_filter))
            if model:
                from mpviewer.model.execution import single_threaded
                from mpviewer.model.search.engine import search_all

                job.check()
                query = (
                    Query.of_points(attached.wavenumber, attached.absorbance)
                    if attached
                    else query_of(spectral_map, analysis, spectrum, bare_filter)
                )
                with single_threaded():  # or the window would have no core to paint with
                    hits = search_all(self._libraries.searched(model), *query, options)
                job.report(partial(self._show_hits, hits, material))

        self._queue.start(work)

    def _show_spectrum(
        self, spectrum: np.ndarray, spread: tuple[np.ndarray, np.ndarray] | None, bare_filter: np.ndarray | None
    ) -> None:
        if spectrum is self.spectrum and bare_filter is self.bare_filter:
            return
        self.spectrum = spectrum
        self.spread = spread
        self.bare_filter = bare_filter
        self.changed.emit()

    def _show_hits(self, hits: list[Hit], material: str | None) -> None:
        particle = self.particle
        self.hits = hits
        self.hit = hit_to_show(hits, particle.material if particle and not self.attachment else None)
        self.changed.emit()
        self._explain(material)

    def _explain(self, material: str | None) -> None:
        """Works out the likeliest classes, and the evidence for `material` or else for the likeliest."""
        model = self._models.in_use
        spectral_map = self._current.map
        analysis = self._current.analysis
        spectrum = self.spectrum
        if not (model and spectral_map and spectrum is not None):
            return
        correction = analysis.correction if analysis else Correction()
        if analysis and not self._stands_out(analysis):
            correction = Correction(correction.left_out)  # the filter is not subtracted from itself

        def work(job: Job) -> "Inspection | None":
            from mpviewer.analysis.spectra.inspection import inspect
            from mpviewer.model.execution import single_threaded

            with single_threaded():
                return inspect(model, spectral_map, spectrum, material, correction)

        self._explaining.start(work, self._show_inspection)

    def _show_inspection(self, inspection: "Inspection | None") -> None:
        self.inspection = inspection
        self.inspected.emit()

    def choose_hit(self, hit: Hit) -> None:
        """Lays one of the hits over the spectrum. If it is named as a class, the evidence is then for that."""
        self.hit = hit
        self.changed.emit()
        if (model := self._models.in_use) and hit.name in model.classes:
            self._explain(hit.name)

    def step_hit(self, by: int) -> None:
        """Chooses the next hit (1) or the one before (-1)."""
        if self.hit:
            self.choose_hit(self.hits[(self.hits.index(self.hit) + by) % len(self.hits)])

    def toggle_pin(self) -> None:
        """Pins the selected spectrum, or unpins it."""
        if not self.pins.pop(self.name, None):
            self.pins = self.pinned_and_selected
        self.pins_changed.emit()

    def clear_pins(self) -> None:
        """Unpins every spectrum."""
        self.pins = {}
        self.pins_changed.emit()

    def export_spectra(self, path: Path) -> None:
        """The pinned spectra and the selected one."""
        assert self._current.map
        spectra = {name: pin.spectrum for name, pin in self.pinned_and_selected.items()}
        self._current.export(path, write_spectra, self._current.map, spectra)
