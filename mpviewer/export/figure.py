"""An annotated image of a layer, fit for a paper: PNG, SVG or PDF, whatever the size of the window."""

import math
from collections.abc import Collection
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.collections import PathCollection
from matplotlib.colors import ListedColormap, Normalize
from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties
from matplotlib.patches import PathPatch, Rectangle
from matplotlib.path import Path as Outline
from matplotlib.textpath import TextPath
from matplotlib.transforms import Affine2D

from mpviewer.analysis.result import Analysis
from mpviewer.errors import InputError
from mpviewer.export.annotations import OUTLINE_ON_DARK, FigureOptions, number_places, outlines, scale_bar
from mpviewer.export.layers import Layer, Picture, ramp
from mpviewer.files import replacing
from mpviewer.formats.spectral_map import SpectralMap

SUFFIXES = (".png", ".svg", ".pdf")
MAP_INCHES, KEY_INCHES, MARGIN_INCHES, TITLE_INCHES, FOOT_INCHES, LINE_INCHES = 6.0, 1.9, 0.15, 0.5, 0.62, 0.19
NOTE_INCHES = 0.13
NARROWEST_INCHES = 6.4  # room for the caption
DIGIT_WIDTH = 0.62  # of the font's size
INK, FAINT_INK = "#1a1a1a", "#555555"


def blended(picture: Picture, beneath: Picture | None, opacity: float) -> np.ndarray:
    """(rows, columns, 3) bytes: the picture over another, or over white."""
    alpha = picture.rgba[..., 3:] * np.float32(opacity / 255)
    below = 255 if beneath is None else beneath.rgba[..., :3]
    return (alpha * picture.rgba[..., :3] + (1 - alpha) * below).round().astype(np.uint8)


class _Page:
    """Positions in inches from the top left. The map's pixels are a whole number of dots where that is possible."""

    def __init__(self, spectral_map: SpectralMap, legend_lines: int, notes: int, dpi: int) -> None:
        rows, columns, _ = spectral_map.shape
        across, down = spectral_map.pixel_size_um or (1, 1)
        per_um = MAP_INCHES / max(columns * across, rows * down)
        self.dpi = max(dpi, min(1200, math.ceil(1 / (per_um * min(across, down)))))
        dots: list[float] = [max(1, round(per_um * side * self.dpi)) for side in (across, down)]
        if (
            abs(dots[0] / dots[1] * down / across - 1) > 0.01
            or max(columns * dots[0], rows * dots[1]) > 1.5 * MAP_INCHES * self.dpi
        ):
            dots = [per_um * side * self.dpi for side in (across, down)]
        self.map_width, self.map_height = columns * dots[0] / self.dpi, rows * dots[1] / self.dpi
        self.left, self.top = self._whole(MARGIN_INCHES), self._whole(TITLE_INCHES)
        self.key_left = self.left + self.map_width + 0.2
        self.width = self._whole(max(self.key_left + KEY_INCHES, NARROWEST_INCHES))
        self.foot = self.top + max(self.map_height, legend_lines * LINE_INCHES) + FOOT_INCHES - 0.2
        self.height = self._whole(self.foot + 0.2 + notes * NOTE_INCHES)
        self.figure = Figure((self.width + 1e-6, self.height + 1e-6), self.dpi, facecolor="white")
        self.sheet = self.axes(0, 0, self.width, self.height)
        self.sheet.set(xlim=(0, self.width), ylim=(self.height, 0))
        self.sheet.set_axis_off()

    def _whole(self, inches: float) -> float:
        return round(inches * self.dpi) / self.dpi

    def axes(self, left: float, top: float, width: float, height: float) -> Axes:
        bottom = self.height - top - height
        return self.figure.add_axes((left / self.width, bottom / self.height, width / self.width, height / self.height))

    def text(self, x: float, y: float, text: str, size: float = 8, align: str = "left", bold: bool = False) -> None:
        """A `$` in a file's name stays a `$`."""
        style = {"color": FAINT_INK if size < 8 else INK, "weight": "bold" if bold else "normal"}
        self.sheet.text(x, y, text, style, size=size, ha=align, va="center", parse_math=False)

    def box(self, x: float, y: float, width: float, height: float, colour: str) -> None:
        self.sheet.add_patch(Rectangle((x, y - height / 2), width, height, fc=colour, ec=FAINT_INK, lw=0.3))


def _draw_key(page: _Page, picture: Picture, hidden: Collection[str]) -> None:
    left, right, y = page.key_left, page.key_left + KEY_INCHES - MARGIN_INCHES, page.top + 0.06
    if scale := picture.scale:
        colours = ScalarMappable(Normalize(scale.low, scale.high), ListedColormap(ramp(scale.colours)[:255] / 255))
        bar = page.figure.colorbar(colours, page.axes(left, page.top, 0.16, 2.0))
        bar.set_label(scale.title, size=8)
        bar.ax.tick_params(labelsize=7)
        return
    page.text(right, y, picture.counted, align="right", bold=True)
    for entry in picture.legend:
        y += LINE_INCHES
        page.box(left, y, 0.13, 0.13, "white" if entry.name in hidden else entry.colour)
        page.text(left + 0.2, y, entry.title + " (hidden)" * (entry.name in hidden))
        page.text(right, y, "" if entry.count is None else f"{entry.count:,}", align="right")


def _draw_numbers(axes: Axes, numbers: list[int], places: np.ndarray, points: float) -> None:
    """As one collection of shapes: thousands of text objects would take many seconds to draw."""
    digits = [TextPath((0, 0), str(digit), 1, FontProperties(family="DejaVu Sans")) for digit in range(10)]
    shapes = []
    for text in map(str, numbers):
        starts = [(DIGIT_WIDTH * (place - len(text) / 2), -0.36) for place in range(len(text))]
        vertices = np.concatenate([digits[int(d)].vertices + start for d, start in zip(text, starts, strict=True)])
        shapes.append(Outline(vertices, np.concatenate([digits[int(digit)].codes for digit in text])))
    to_dots = Affine2D().scale(points / 72) + axes.figure.dpi_scale_trans
    for colour, halo in (("white", points / 3.5), (INK, 0)):
        style = {"facecolors": colour, "edgecolors": colour, "linewidths": halo, "joinstyle": "round"}
        labels = PathCollection(shapes, offsets=places, offset_transform=axes.transData, transform=to_dots, **style)
        labels.set(clip_on=False, zorder=4, snap=False)
        axes.add_collection(labels, autolim=False)


def _draw_particles(
    page: _Page, axes: Axes, analysis: Analysis, options: FigureOptions, hidden: Collection[str], ink: str
) -> None:
    shown = [particle for particle in analysis.particles if particle.material not in hidden]
    numbers = [particle.id for particle in shown]
    crowding = min(1.0, (150 / max(1, len(shown))) ** 0.33)
    if options.outlines and shown:
        segments, sides = outlines(analysis.particle_id)
        segments = segments[np.isin(sides, numbers).any(0)]
        path = Outline(segments.reshape(-1, 2), np.tile([Outline.MOVETO, Outline.LINETO], len(segments)))
        axes.add_artist(PathPatch(path, fill=False, ec=ink, lw=0.35 * crowding, capstyle="projecting"))
    if options.numbers and shown:
        points, (rows, columns, _) = 6 * crowding, analysis.map.shape
        digit = DIGIT_WIDTH * points / 72 * columns / page.map_width, 0.9 * points / 72 * rows / page.map_height
        places = number_places(shown, analysis.particle_id, digit)
        _draw_numbers(axes, numbers, places, points)


def _caption(spectral_map: SpectralMap, analysis: Analysis | None) -> str:
    rows, columns, _ = spectral_map.shape
    size = spectral_map.pixel_size_um
    parts = [f"{rows} × {columns} pixels" + (f" of {size[0]:g} × {size[1]:g} µm" if size else "")]
    if analysis:
        parts += [f"model {analysis.model_name}", f"unknown above uncertainty {analysis.max_uncertainty:.2f}"]
    return " · ".join(parts)


def export_figure(
    path: Path,
    spectral_map: SpectralMap,
    analysis: Analysis | None,
    layer: Layer,
    picture: Picture,
    image: np.ndarray,
    options: FigureOptions,
) -> None:
    """`image` is the (rows, columns, 3) to draw, as `blended` makes it; `picture` gives its legend."""
    if path.suffix.lower() not in SUFFIXES:
        raise InputError("the name of an image must end in .png, .svg or .pdf", path)
    rows, columns, _ = spectral_map.shape
    notes = (analysis or spectral_map).notes
    page = _Page(spectral_map, 10 if picture.scale else len(picture.legend) + 1, len(notes), options.dpi)
    axes = page.axes(page.left, page.top, page.map_width, page.map_height)
    axes.imshow(image, extent=(0, columns, rows, 0), aspect="auto", interpolation="none", interpolation_stage="data")
    axes.set(xticks=[], yticks=[])
    for spine in axes.spines.values():
        spine.set(linewidth=0.4, color=FAINT_INK)
    if analysis:
        ink = INK if image.mean() > 150 else OUTLINE_ON_DARK
        _draw_particles(page, axes, analysis, options, picture.leaves_out(options.hidden), ink)
    _draw_key(page, picture, options.hidden)
    name = spectral_map.name
    page.text(page.left, 0.17, name if len(name) <= 70 else f"{name[:34]}…{name[-35:]}", 9.5, bold=True)
    page.text(page.left, 0.36, layer.value)
    length, label = scale_bar(columns, spectral_map.pixel_size_um[0] if spectral_map.pixel_size_um else None)
    inches, y = length / columns * page.map_width, page.top + page.map_height + 0.16
    page.box(page.left, y, inches, 0.045, INK)
    page.text(page.left + inches + 0.07, y, label)
    for line, text in enumerate([_caption(spectral_map, analysis), *notes]):
        page.text(page.left, page.foot + line * NOTE_INCHES, text, 6.5)
    lighter: dict[str, Any] = {"pil_kwargs": {"compress_level": 3}} if path.suffix.lower() == ".png" else {}
    with replacing(path) as temporary:
        page.figure.savefig(temporary, dpi=page.dpi, **lighter)
