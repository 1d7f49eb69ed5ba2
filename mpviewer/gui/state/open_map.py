"""The open map, its settings and its analysis."""

import gc
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from PySide6.QtCore import QObject, Signal

from mpviewer import workflows
from mpviewer.analysis.absent_spectra import AbsentSpectra
from mpviewer.analysis.counts.sample import Sample
from mpviewer.analysis.parameters import DEFAULTS
from mpviewer.analysis.pixels import Pixels
from mpviewer.analysis.result import Analysis, Region, Settings
from mpviewer.analysis.review import edits
from mpviewer.analysis.review.undo import UndoStack
from mpviewer.errors import InputError, describe
from mpviewer.files import is_among
from mpviewer.formats.spectral_map import SpectralMap
from mpviewer.gui.state import preferences
from mpviewer.gui.state.jobs import Job, Jobs
from mpviewer.gui.state.messages import Messages
from mpviewer.gui.state.models import Models
from mpviewer.materials import MATERIALS, Material
from mpviewer.store.map_identity import sources

if TYPE_CHECKING:
    from mpviewer.model.classifier import Model

LONGEST_MESSAGE = 200


def _on_filter(settings: Settings) -> Settings:
    """The user's choices that change the pixels' answers."""
    return replace(settings, max_uncertainty=None, parameters=DEFAULTS)


class OpenMap(QObject):
    """It classifies the map again whenever a setting or the model changes, and carries the edits over."""

    opened = Signal()  # another map
    rescaled = Signal()  # the same map with another pixel size
    progressed = Signal()  # more pixels are classified
    analysed = Signal()  # `analysis` is new, changed or gone

    def __init__(self, jobs: Jobs, messages: Messages, models: Models) -> None:
        super().__init__(jobs)
        self._jobs = jobs
        self._messages = messages
        self._models = models
        self.map: SpectralMap | None = None
        self.pixels: Pixels | None = None  # fills in while the model runs
        self.pixels_done = 0
        self.analysis: Analysis | None = None
        self.latest: Analysis | None = None  # the same, but it stays, with its edits, while the map is classified again
        self.refusal = ""  # why the model could not classify the map
        self.settings = Settings()
        self.undo_stack = UndoStack()
        self._limit_is_the_files = False
        jobs.classifying.failed.connect(self._refused)
        jobs.cancelled.connect(self._fall_back)
        models.switched.connect(self._follow_model)

    @property
    def has_spectra(self) -> bool:
        """False for a saved analysis that is open without its map."""
        return self.map is not None and not isinstance(self.map.spectra, AbsentSpectra)

    @property
    def materials(self) -> dict[str, Material]:
        """Of the model, and of the analysis, which another model may have made."""
        model = self._models.in_use
        return (model.materials if model else MATERIALS) | (self.pixels.materials if self.pixels else {})

    @property
    def max_uncertainty(self) -> float | None:
        """The limit for unknown: the user's, or else the model's own. None until either is known."""
        if self.settings.max_uncertainty is None and (model := self._models.in_use):
            return model.file.calibration.max_uncertainty
        return self.settings.max_uncertainty

    def forget(self) -> None:
        """Gives up what is open. `take_map` or `take_analysis` must follow."""
        self.map = self.pixels = self.analysis = self.latest = None
        self.settings = Settings(None if self._limit_is_the_files else self.settings.max_uncertainty)
        self._limit_is_the_files = False
        self.undo_stack.clear()

    def take_map(self, spectral_map: SpectralMap) -> None:
        """Shows a map, and classifies it with the chosen model."""
        self._models.follow(None)
        self.map = spectral_map
        self.opened.emit()
        self.classify()

    def take_analysis(self, analysis: Analysis) -> None:
        """Shows a saved analysis, with its own settings and the adapted model that it may keep."""
        self.settings = replace(analysis.settings, parameters=DEFAULTS)
        self._limit_is_the_files = True
        self._models.follow(analysis)
        self._jobs.classifying.cancel()
        self._models.preload()  # it only explains spectra here
        self.map = analysis.map
        self.latest = analysis
        self.pixels = self.analysis = None
        self.refusal = ""
        self.opened.emit()
        self._set(analysis)

    def _follow_model(self, before: "Model | None", known: Analysis | None) -> None:
        if before and self.settings.max_uncertainty == before.file.calibration.max_uncertainty:
            self.settings = replace(self.settings, max_uncertainty=None)  # a saved analysis had the old model's own
        self.classify(known)

    def classify(self, known: Analysis | None = None) -> None:
        """The edits carry over. `known` saves the run if it is by this model, of the map as it now stands."""
        if (spectral_map := self.map) is None or not self.has_spectra:
            return
        earlier = self.latest
        settings = self.settings
        self.pixels = self.analysis = None
        self.pixels_done = 0
        self.refusal = ""

        def work(job: Job) -> Analysis:
            def progress(pixels: Pixels, done: int) -> None:
                if job.due():
                    job.report(partial(self._progress, pixels, done))

            model = self._models.load(job)
            fits = known and known.map is spectral_map and _on_filter(known.settings) == _on_filter(settings)
            if known and fits and known.model_sha256 == model.file.sha256:
                analysis = workflows.classify.continuing(earlier, known)
            else:
                analysis = workflows.classify.classify(spectral_map, model, settings, progress, earlier)
            analysis = replace(analysis, set_by_analyst=True)
            analysis.particle_counts()  # measures the particles, which would stall the window's own thread
            return analysis

        def done(analysis: Analysis) -> None:
            self.undo_stack.undone.clear()  # their particles' numbers may have gone to others
            self._finish(analysis)

        self._jobs.classifying.start(work, done)
        self.analysed.emit()

    def _refused(self, error: BaseException) -> None:
        self.refusal = f"Not classified. {describe(error)}" if isinstance(error, InputError | OSError) else ""
        self._fall_back()
        self.analysed.emit()

    def _progress(self, pixels: Pixels, done: int) -> None:
        self.pixels = pixels
        self.pixels_done = done
        self.progressed.emit()

    def _finish(self, analysis: Analysis) -> None:
        if (limit := self.max_uncertainty) is not None and limit != analysis.max_uncertainty:
            analysis = replace(analysis.with_max_uncertainty(limit), set_by_analyst=True)
        self._set(analysis)

    def _set(self, analysis: Analysis) -> None:
        self.pixels = analysis.pixels
        self.analysis = self.latest = analysis
        self.analysed.emit()

    def _fall_back(self) -> None:
        """If the map had been analysed before, that analysis comes back, with the settings that it was made with."""
        if (last := self.latest) and not self.analysis:
            self.settings = replace(last.settings, max_uncertainty=self.settings.max_uncertainty, parameters=DEFAULTS)
            self._models.follow(last)
            if self._models.is_adapted:
                self._models.preload()
            if last.map is not self.map:
                self.map = last.map
                self.rescaled.emit()
            self._finish(last)

    def edit(self, change: Callable[..., Analysis], *details: Any) -> bool:
        """Applies one of `analysis.review.edits`, and says whether it was done."""
        if not (analysis := self.analysis) or self._jobs.opening.busy:
            self._messages.say("Nothing was changed, because the analysis is not ready.")
            return False
        try:
            edited = change(analysis, *details, who=preferences.analyst())
        except InputError as error:
            self._messages.say(str(error))
            return False
        self.undo_stack.record(analysis)
        self._set(edited)
        self._messages.say(f"Done: {edited.review.history[-1].text}"[:LONGEST_MESSAGE])
        return True

    def set_sample(self, sample: Sample) -> None:
        """Records the sample's details as an edit, if they differ."""
        if not (self.analysis and sample == self.analysis.sample):
            self.edit(edits.describe, sample)

    def undo(self) -> None:
        """Takes the last edit back, if there is one."""
        if self.analysis and self.undo_stack.before and not self._jobs.opening.busy:
            self._messages.say(f"Undone: {self.analysis.review.history[-1].text}"[:LONGEST_MESSAGE])
            self._set(self.undo_stack.undo(self.analysis))

    def redo(self) -> None:
        """Makes the edit that was undone last again, if there is one."""
        if self.analysis and self.undo_stack.undone and not self._jobs.opening.busy:
            self._set(self.undo_stack.redo(self.analysis))

    def set_max_uncertainty(self, limit: float | None) -> None:
        """None goes back to the model's own limit. The network does not run again."""
        self.settings = replace(self.settings, max_uncertainty=limit)
        if self.analysis:
            self._finish(self.analysis)
        else:
            self.analysed.emit()

    def set_bare_filter(self, regions: tuple[Region, ...]) -> None:
        """Classifies again, knowing that these rectangles hold nothing but filter."""
        self.settings = replace(self.settings, bare_filter=regions)
        self.classify()

    def set_filter(self, kind: str, range_cm1: tuple[float, float] | None) -> None:
        """Classifies again on this kind of filter, or with "" on one that is learned, and within this range."""
        self.settings = replace(self.settings, filter=kind, range_cm1=range_cm1)
        self.classify()

    def set_pixel_size(self, pixel_size_um: tuple[float, float]) -> None:
        """Width and height. It classifies again, as what counts as filter depends on its size."""
        if self.map and self.has_spectra:
            self.map = replace(self.map, pixel_size_um=pixel_size_um)
            self.rescaled.emit()
            self.classify()

    def suggested_path(self, ending: str) -> Path:
        """For an export: the map's name and then `ending`, in the folder that was used last."""
        assert self.map
        return preferences.last_folder() / f"{self.map.path.stem} {ending}"

    def export(self, path: Path, write: Callable[..., object], *details: object) -> None:
        """Calls `write(path, *details)` in the background, unless the path is one of the map's own files."""
        if self.map and is_among(path, [self.map.path, *(source.path for source in sources(self.map))]):
            self._messages.fail(InputError("is the instrument's file, which is never written to", path))
        else:
            self._jobs.exporting.start(lambda job: write(path, *details), lambda _: self._exported(path))

    def _exported(self, path: Path) -> None:
        self._messages.say(f"Saved {path}")
        gc.collect()  # a figure's parts refer to each other, and hold its pictures
