"""The selected pixel or particle, and the pinned spectra, with no widgets."""

from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
from PySide6.QtCore import QObject, Signal

from mpviewer.analysis.particles import Particle
from mpviewer.errors import InputError
from mpviewer.export.tables import write_spectra
from mpviewer.gui.jobs import Job
from mpviewer.gui.workspace import Workspace

if TYPE_CHECKING:
    from mpviewer.analysis.inspection import Inspection

Pixel = tuple[int, int]  # row, column


class Selection(QObject):
    moved = Signal()
    changed = Signal()  # the spectrum, or what the model says of it
    pins_changed = Signal()

    def __init__(self, workspace: Workspace) -> None:
        super().__init__(workspace)
        self.workspace = workspace
        self.pixel: Pixel | None = None
        self.whole_particle = False  # then the spectrum is the median of the particle at the pixel
        self.spectrum: np.ndarray | None = None
        self.inspection: Inspection | None = None
        self.pins: dict[str, tuple[Pixel, np.ndarray]] = {}
        self._lane = workspace.lane("inspect")
        workspace.opened.connect(self._start_over)
        workspace.model_loaded.connect(self.compare_with)
        workspace.analysed.connect(self._follow_analysis)

    @property
    def particle(self) -> Particle | None:
        analysis = self.workspace.analysis
        number = analysis.particle_id[self.pixel] if analysis and self.pixel else 0
        return analysis.particles[number - 1] if analysis and number else None

    @property
    def name(self) -> str:
        if self.whole_particle and (particle := self.particle):
            return f"particle {particle.id} median"
        return "row {} column {}".format(*self.pixel) if self.pixel else ""

    def _start_over(self) -> None:
        self.clear_pins()
        self.select(None)

    def _follow_analysis(self) -> None:
        if self.whole_particle and not self.particle:
            self.select(self.pixel)

    def select(self, pixel: Pixel | None, whole_particle: bool = False) -> None:
        self._lane.cancel()
        self.pixel, self.whole_particle, self.spectrum, self.inspection = pixel, whole_particle, None, None
        if pixel and self.workspace.map and not whole_particle:
            try:
                self.spectrum = self.workspace.map.spectrum(*pixel)
            except (InputError, OSError) as error:
                self.workspace.failed.emit(error)
        self.moved.emit()
        self.changed.emit()
        if whole_particle or self.spectrum is not None:
            self.compare_with()

    def select_particle(self, particle: Particle) -> None:
        self.select((particle.row, particle.column), whole_particle=True)

    def step(self, down: int, right: int) -> None:
        if self.workspace.map:
            last = np.array(self.workspace.map.shape[:2]) - 1
            row, column = (np.add(self.pixel, (down, right)) if self.pixel else last // 2).clip(0, last).tolist()
            self.select((row, column))

    def compare_with(self, material: str | None = None) -> None:
        """Works out the likeliest classes, and the template and evidence of `material` or of the best match."""
        model, spectral_map, analysis = self.workspace.model, self.workspace.map, self.workspace.analysis
        known, particle = self.spectrum, self.particle
        if not (model and spectral_map and (known is not None or particle)):
            return

        def work(job: Job) -> None:
            from mpviewer.analysis.inspection import inspect, particle_spectrum

            spectrum = known
            if spectrum is None:
                assert analysis and particle
                spectrum = particle_spectrum(analysis, particle.id)
                job.report(partial(self._show, spectrum, None))
            job.report(partial(self._show, spectrum, inspect(model, spectral_map, spectrum, material)))

        self._lane.start(work)

    def _show(self, spectrum: np.ndarray, inspection: "Inspection | None") -> None:
        self.spectrum, self.inspection = spectrum, inspection
        self.changed.emit()

    def toggle_pin(self) -> None:
        if self.pixel and self.spectrum is not None and not self.pins.pop(self.name, None):
            self.pins[self.name] = self.pixel, self.spectrum
        self.pins_changed.emit()

    def clear_pins(self) -> None:
        self.pins = {}
        self.pins_changed.emit()

    def export_spectra(self, path: Path) -> None:
        """The pinned spectra and the selected one."""
        assert self.workspace.map
        spectra = {name: spectrum for name, (_, spectrum) in self.pins.items()}
        if self.spectrum is not None:
            spectra[self.name] = self.spectrum
        self.workspace.export(path, partial(write_spectra, path, self.workspace.map, spectra))
