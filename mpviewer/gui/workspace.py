"""The open map and its analysis, with no widgets. Views listen to its signals and call its methods."""

import gc
import tempfile
import threading
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtCore import QObject, Signal

import mpviewer
from mpviewer.analysis.absent_spectra import AbsentSpectra
from mpviewer.analysis.pixels import Pixels
from mpviewer.analysis.result import Analysis, Region, Settings
from mpviewer.errors import InputError, describe
from mpviewer.formats.opening import open_map
from mpviewer.formats.spectral_map import SpectralMap
from mpviewer.formats.units import UnitNeededError
from mpviewer.gui.jobs import Job, Lane
from mpviewer.gui.preload import preload_torch
from mpviewer.materials import MATERIALS, Material

if TYPE_CHECKING:
    from mpviewer.model.classifier import Model


class Workspace(QObject):
    opened = Signal()  # another map
    rescaled = Signal()  # the same map with another pixel size
    progressed = Signal()  # more pixels are classified
    analysed = Signal()  # `analysis` is new, changed or gone
    model_loaded = Signal()
    unit_needed = Signal(Path)
    worked = Signal(str, float)  # what the `working` lane is doing, and the share of it that is done
    said = Signal(str)
    failed = Signal(object)

    def __init__(self, model_path: Path | None = None, device: str = "auto") -> None:
        super().__init__()
        self.map: SpectralMap | None = None
        self.model: Model | None = None
        self.pixels: Pixels | None = None  # fills in while the model runs
        self.pixels_done = 0
        self.analysis: Analysis | None = None
        self._last_finished: Analysis | None = None
        self.refusal = ""  # why the model could not classify the map
        self.settings = Settings()
        self._model_path, self.device, self._model_lock = model_path, device, threading.Lock()
        self._scratch: tempfile.TemporaryDirectory[str] | None = None
        self._lanes: list[Lane] = []
        self.opening, self.classifying = self.lane("open"), self.lane("classify")
        self.exporting = self.lane("export", queues=True)
        self.working = self.lane("work")  # long jobs that the user can cancel, such as training
        self.classifying.failed.connect(self._refused)

    def lane(self, name: str, queues: bool = False) -> Lane:
        """A background thread that reports its errors here, and stops when the workspace closes."""
        self._lanes.append(lane := Lane(self, name, queues))
        lane.failed.connect(self.failed)
        return lane

    @property
    def busy(self) -> bool:
        return any(lane.busy for lane in self._lanes)

    @property
    def has_spectra(self) -> bool:
        """False for a saved analysis that is open without its map."""
        return self.map is not None and not isinstance(self.map.spectra, AbsentSpectra)

    @property
    def materials(self) -> dict[str, Material]:
        """Of the model, and of the analysis, which another model may have made."""
        return (self.model.materials if self.model else MATERIALS) | (self.pixels.materials if self.pixels else {})

    @property
    def max_uncertainty(self) -> float | None:
        if self.settings.max_uncertainty is None and self.model:
            return self.model.file.calibration.max_uncertainty
        return self.settings.max_uncertainty

    def load_model(self, job: Job) -> "Model":
        """On a background thread: importing torch takes seconds."""
        with self._model_lock:
            if self.model is None:
                preload_torch()
                self.model = mpviewer.load_model(self._model_path, self.device)
                gc.freeze()  # torch's objects live for ever, and scanning them would stall the window
        job.report(self.model_loaded.emit)
        return self.model

    def set_model(self, model: "Model") -> None:
        self.model = model
        self.model_loaded.emit()
        self.classify()

    def work_progress(self, job: Job, doing: str) -> Callable[[float], None]:
        """For a job in the `working` lane to call with the share that is done. It raises once the job is cancelled."""

        def progress(share: float) -> None:
            if job.due():
                job.report(partial(self.worked.emit, doing, share))

        return progress

    def preload_model(self) -> None:
        if self.model is None and not self.classifying.busy:
            self.classifying.start(self.load_model)

    def open(self, path: Path, unit: str | None = None, pixel_size_um: tuple[float, float] | None = None) -> None:
        """If the file is refused, the open map and its analysis stay as they are."""

        def work(job: Job) -> SpectralMap | None:
            try:
                return open_map(path, unit, pixel_size_um)
            except UnitNeededError:
                job.report(partial(self.unit_needed.emit, path))
                return None

        self.opening.start(work, self._show)

    def open_demo(self) -> None:
        self._scratch = self._scratch or tempfile.TemporaryDirectory(prefix="mpviewer-", ignore_cleanup_errors=True)
        path = Path(self._scratch.name, "demo.map")

        def work(job: Job) -> SpectralMap:
            from mpviewer.training.scenes import write_demo

            if not path.exists():
                write_demo(path, self._model_path, job.check)
            return open_map(path)

        self.opening.start(work, self._show)

    def is_temporary(self, path: Path) -> bool:
        return self._scratch is not None and path.is_relative_to(self._scratch.name)

    def _show(self, spectral_map: SpectralMap | None) -> None:
        if spectral_map:
            self.map, self.pixels, self.analysis, self._last_finished = spectral_map, None, None, None
            self.settings = replace(self.settings, bare_filter=())
            self.opened.emit()
            self.classify()

    def classify(self) -> None:
        if (spectral_map := self.map) is None:
            return
        settings, self.pixels, self.pixels_done, self.analysis = self.settings, None, 0, None
        self.refusal = ""

        def work(job: Job) -> Analysis:
            def progress(pixels: Pixels, done: int) -> None:
                if job.due():
                    job.report(partial(self._progress, pixels, done))

            return mpviewer.analyse(spectral_map, self.load_model(job), settings, progress)

        self.classifying.start(work, self._finish)
        self.analysed.emit()

    def _refused(self, error: BaseException) -> None:
        self.refusal = f"Not classified. {describe(error)}" if isinstance(error, InputError | OSError) else ""
        self.analysed.emit()

    def _progress(self, pixels: Pixels, done: int) -> None:
        self.pixels, self.pixels_done = pixels, done
        self.progressed.emit()

    def _finish(self, analysis: Analysis) -> None:
        self.pixels, self.analysis, self._last_finished = analysis.pixels, analysis, analysis
        self.set_max_uncertainty(self.settings.max_uncertainty)

    def cancel(self) -> None:
        """If the map had been analysed before, that analysis comes back."""
        self.opening.cancel()
        self.classifying.cancel()
        self.working.cancel()
        if (last := self._last_finished) and last.map is self.map and not self.analysis:
            self.settings = replace(self.settings, bare_filter=last.bare_filter)
            self._finish(last)

    def set_max_uncertainty(self, limit: float | None) -> None:
        """None goes back to the model's own limit."""
        self.settings = replace(self.settings, max_uncertainty=limit)
        if self.analysis and self.max_uncertainty is not None:
            self.analysis = self.analysis.with_max_uncertainty(self.max_uncertainty)
        self.analysed.emit()

    def set_bare_filter(self, regions: tuple[Region, ...]) -> None:
        self.settings = replace(self.settings, bare_filter=regions)
        self.classify()

    def set_pixel_size(self, pixel_size_um: tuple[float, float]) -> None:
        if self.map:
            self.map = replace(self.map, pixel_size_um=pixel_size_um)
            self.rescaled.emit()
            self.classify()  # what counts as filter depends on its size

    def export(self, path: Path, write: Callable[[], object]) -> None:
        if self.map and path.resolve() in (self.map.path.resolve(), self.map.spectra.path.resolve()):
            self.failed.emit(InputError("is the instrument's file, which is never written to", path))
        else:
            self.exporting.start(lambda job: write(), lambda _: self.said.emit(f"Saved {path}"))

    def close(self) -> None:
        for lane in reversed(self._lanes):
            lane.close()
        if self._scratch:
            self._scratch.cleanup()
