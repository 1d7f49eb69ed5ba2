"""Which layer is shown and how, with no widgets."""

from functools import partial
from pathlib import Path

from PySide6.QtCore import QObject, Signal

from mpviewer.analysis.band_image import C_H_STRETCH, Band, band_images, default_band
from mpviewer.export import layers
from mpviewer.export.annotations import FigureOptions
from mpviewer.export.layers import Layer, Picture
from mpviewer.gui.jobs import Job
from mpviewer.gui.workspace import Workspace


class Display(QObject):
    base_changed = Signal()  # the band image
    overlay_changed = Signal()
    style_changed = Signal()  # opacity, outlines or numbers

    def __init__(self, workspace: Workspace) -> None:
        super().__init__(workspace)
        self.workspace = workspace
        self.layer, self.band = Layer.VOTES, C_H_STRETCH
        self.opacity, self.outlines, self.numbers = 1.0, True, True
        self.hidden: frozenset[str] = frozenset()
        self.base: Picture | None = None
        self.overlay: Picture | None = None
        self._lane = workspace.lane("band")
        workspace.opened.connect(self._start_over)
        workspace.progressed.connect(self._repaint)
        workspace.analysed.connect(self._repaint)

    @property
    def top(self) -> Picture | None:
        """The picture whose legend applies."""
        return self.overlay or self.base

    def _start_over(self) -> None:
        assert self.workspace.map
        self.hidden = frozenset()  # or a class would stay out of sight in the next sample
        self._set_base(None)
        self.set_band(default_band(self.workspace.map.wavenumber))

    def _set_base(self, picture: Picture | None) -> None:
        self.base = picture
        self.base_changed.emit()

    def set_band(self, band: Band) -> None:
        self.band = band
        if (spectral_map := self.workspace.map) is None:
            return

        def work(job: Job) -> Picture:
            for image in band_images(spectral_map, band):
                if job.due():
                    job.report(partial(self._set_base, layers.band_picture(image, band)))
            return layers.band_picture(image, band)

        self._lane.start(work, self._set_base)

    def _repaint(self) -> None:
        """Until there are particles, the layers that need them show the pixels' classes as those arrive."""
        analysis, pixels, limit = self.workspace.analysis, self.workspace.pixels, self.workspace.max_uncertainty
        if self.layer is Layer.BAND or pixels is None or limit is None:
            self.overlay = None
        elif analysis:
            self.overlay = layers.overlay(self.layer, analysis, self.hidden)
        elif self.layer is Layer.UNCERTAINTY:
            self.overlay = layers.uncertainty_picture(pixels)
        else:
            self.overlay = layers.class_picture(pixels, pixels.classes(limit), (), self.hidden)
        self.overlay_changed.emit()

    def set_layer(self, layer: Layer) -> None:
        self.layer = layer
        self._repaint()

    def set_hidden(self, name: str, hidden: bool) -> None:
        self.hidden = self.hidden | {name} if hidden else self.hidden - {name}
        self._repaint()

    def set_style(self, opacity: float, outlines: bool, numbers: bool) -> None:
        self.opacity, self.outlines, self.numbers = opacity, outlines, numbers
        self.style_changed.emit()

    def export_image(self, path: Path, layer: Layer, options: FigureOptions) -> None:
        """The whole map as the window would show this layer, whatever the window's size and zoom."""
        spectral_map, analysis, band, opacity = self.workspace.map, self.workspace.analysis, self.band, self.opacity
        assert spectral_map
        finished = None if self._lane.busy else self.base

        def write() -> None:
            from mpviewer.export.figure import blended, export_figure

            base = finished or layers.band_picture([*band_images(spectral_map, band)][-1], band)
            picture = layers.overlay(layer, analysis, options.hidden) if analysis and layer is not Layer.BAND else base
            export_figure(path, spectral_map, analysis, layer, picture, blended(picture, base, opacity), options)

        self.workspace.export(path, write)
