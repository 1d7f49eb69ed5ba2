"""The layers that are worked out from the spectra when they are asked for."""

from functools import partial

import numpy as np
from PySide6.QtCore import Signal

from mpviewer.analysis.result import Analysis
from mpviewer.analysis.spectra.band_image import ratio_image
from mpviewer.analysis.spectra.band_ratio import CARBONYL, METHYLENE, WITH_CARBONYL_INDEX, Band
from mpviewer.analysis.spectra.queries import Query
from mpviewer.figures.layers import EXPLORED, Layer, Picture, class_title, particle_classes, usual_limits, value_picture
from mpviewer.gui.state.jobs import Job
from mpviewer.gui.state.workspace import Feature, Workspace

CARBONYL_TITLE = "Carbonyl index of PE and PP"
LEAST_CARBONYL_SCALE = 0.5  # or the noise of fresh plastic would look like weathering


def _polyolefins(analysis: Analysis) -> np.ndarray:
    wanted = [index for index, name in enumerate(analysis.class_names) if name in WITH_CARBONYL_INDEX]
    return np.isin(particle_classes(analysis), wanted)


def _probability_picture(by_class: dict[str, np.ndarray], material: str) -> Picture:
    return value_picture(by_class[material], f"Probability of {class_title(material)}", (0, 1))


class Explorer(Feature):
    """Both map views share them. They follow the analysis, and last until another map opens."""

    changed = Signal()

    def __init__(self, workspace: Workspace) -> None:
        super().__init__(workspace)
        self.pictures: dict[Layer, Picture] = {}
        self.asked: set[Layer] = set()  # made, or on their way
        self.material = ""  # whose probability is shown
        self.bands: tuple[Band, Band] | None = None  # of the ratio; None is the carbonyl index
        self._probabilities: dict[str, np.ndarray] = {}
        self._probabilities_of: tuple[object, object] = None, None  # the pixels' uncertainty, and the model
        self._queues = {layer: self._jobs.queue(layer.name.lower()) for layer in EXPLORED}
        self._current.opened.connect(self._start_over)
        self._current.analysed.connect(self._follow_analysis)

    def _start_over(self) -> None:
        for queue in self._queues.values():
            queue.cancel()
        self.pictures = {}
        self.asked = set()
        self._probabilities = {}
        self._probabilities_of = None, None
        self.changed.emit()

    def _follow_analysis(self) -> None:
        if Layer.PROBABILITY in self.asked:
            self.make_probability(self.material)
        if Layer.RATIO in self.asked and self.bands is None:
            self.make_ratio(None)

    def _set(self, layer: Layer, picture: Picture) -> None:
        self.pictures[layer] = picture
        self.changed.emit()

    def make_probability(self, material: str) -> None:
        """Of one of the model's classes. The network runs once, for all of them."""
        analysis = self._current.analysis
        model = self._models.in_use
        if not (analysis and model):
            return
        self.asked.add(Layer.PROBABILITY)
        self.material = material if material in model.classes else model.classes[0]
        if self._probabilities_of[0] is analysis.uncertainty and self._probabilities_of[1] is model:
            self._show_probability(self._probabilities, {})
            return
        self._probabilities = {}
        self._probabilities_of = analysis.uncertainty, model

        def report(job: Job, by_class: dict[str, np.ndarray]) -> None:
            material = self.material
            if material in by_class:  # else another model is in use by now
                job.report(
                    partial(self._show_probability, by_class, {material: _probability_picture(by_class, material)})
                )

        def work(job: Job) -> None:
            from mpviewer.analysis.spectra.probability_image import probability_images

            for images in probability_images(analysis, model):
                by_class = dict(zip(model.classes, images, strict=True))
                if job.due():
                    report(job, by_class)
            report(job, by_class)

        self._queues[Layer.PROBABILITY].start(work)

    def _show_probability(self, by_class: dict[str, np.ndarray], made: dict[str, Picture]) -> None:
        """A large map's picture is `made` in the background, unless another material has been chosen since."""
        self._probabilities = by_class
        if self.material in by_class:
            self._set(Layer.PROBABILITY, made.get(self.material) or _probability_picture(by_class, self.material))

    def make_ratio(self, bands: tuple[Band, Band] | None) -> None:
        """Of the first band's area to the second's. None is the carbonyl index, on the particles of PE and PP."""
        spectral_map = self._current.map
        analysis = self._current.analysis
        if not spectral_map or not (bands or analysis):
            return
        self.asked.add(Layer.RATIO)
        self.bands = bands
        title = " over ".join(f"{high:.0f}–{low:.0f}" for low, high in bands) + " cm⁻¹" if bands else CARBONYL_TITLE

        def work(job: Job) -> Picture:
            where = _polyolefins(analysis) if analysis and not bands else None
            image = ratio_image(spectral_map, bands or (CARBONYL, METHYLENE), where, job.check)
            if bands:
                return value_picture(image, title)
            return value_picture(image.clip(0), title, (0, max(usual_limits(image)[1], LEAST_CARBONYL_SCALE)))

        self._queues[Layer.RATIO].start(work, partial(self._set, Layer.RATIO))

    def make_likeness(self, query: Query, name: str) -> None:
        """Each pixel's correlation with a spectrum of the map, which the scale calls `name`."""
        spectral_map = self._current.map
        assert spectral_map
        self.asked.add(Layer.LIKENESS)

        def work(job: Job) -> Picture:
            from mpviewer.analysis.spectra.likeness import likeness_image

            return value_picture(likeness_image(spectral_map, query, job.check), f"Correlation with {name}", (0, 1))

        self._queues[Layer.LIKENESS].start(work, partial(self._set, Layer.LIKENESS))
