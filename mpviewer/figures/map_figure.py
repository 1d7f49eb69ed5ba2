"""An annotated image of a layer, fit for a paper: PNG, SVG or PDF, whatever the size of the window."""

import math
import textwrap
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.collections import PathCollection
from matplotlib.colors import ListedColormap, Normalize
from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties
from matplotlib.image import AxesImage
from matplotlib.patches import PathPatch, Rectangle
from matplotlib.path import Path as PlotPath
from matplotlib.textpath import TextPath
from matplotlib.transforms import Affine2D, Bbox, IdentityTransform
from PIL import Image

from mpviewer.analysis.result import Analysis
from mpviewer.analysis.spectra.band_image import default_band
from mpviewer.figures import annotations
from mpviewer.figures.annotations import (
    OUTLINE_ON_DARK,
    REGION,
    UNCOUNTED,
    FigureOptions,
    Marker,
    boundary_segments,
    shortened,
)
from mpviewer.figures.layers import BACKDROPS, EXPLORED, ColourScale, Layer, Picture, backdrop, overlay, ramp
from mpviewer.figures.spectrum_figure import draw_panel
from mpviewer.figures.spectrum_lines import Plot
from mpviewer.figures.style import FAINT_INK, FOOTER_LETTERS_PER_INCH, INK, default_style, plain_text, save_figure
from mpviewer.formats.microscope_image import Edges
from mpviewer.formats.spectral_map import SpectralMap
from mpviewer.wording import plural, printable

MAP_INCHES = 6.0  # its longer side
KEY_INCHES, MARGIN_INCHES = 1.9, 0.15  # widths
TITLE_INCHES, FOOT_INCHES = 0.5, 0.42  # heights; the foot holds the scale bar
GAP_INCHES = 0.2
KEY_GAP_INCHES = 0.4  # between its columns, or a count would seem to belong to the next colour
UPRIGHT_BAR_INCHES = 1.0
KEY_BESIDE_FROM_INCHES = 5.0  # a narrower figure has its key beneath the map
MAP_SHARE = 0.48  # of the width of a figure with spectra
LOWEST_PANEL_INCHES = 2.0
LINE_INCHES, NOTE_INCHES = 0.19, 0.13  # line spacing of the key, and of the caption
NARROWEST_INCHES = 6.4  # room for the caption
THINNEST_INCHES = 0.12  # of a map: a long line's pixels are stretched across it to this
KEY_LETTERS = 24  # to a line
HIGHEST_DPI = 1200  # that a large map raises a figure's to
LONGEST_PHOTOGRAPH = 8000  # dots; a view of a few pixels would enlarge it without end
DIGIT_WIDTH = 0.62  # of the font's size


class _Page:
    """Positions in inches from the top left. The map's pixels are a whole number of dots where that is possible."""

    def __init__(
        self, spectral_map: SpectralMap, edges: Edges, picture: Picture, options: FigureOptions, with_spectra: bool
    ) -> None:
        self._options = options
        self.key_beneath = with_spectra or options.width_inches < KEY_BESIDE_FROM_INCHES
        self._fit_map(spectral_map, edges, with_spectra)
        self.left = self._whole(MARGIN_INCHES)
        self.top = self._whole(TITLE_INCHES if options.title else MARGIN_INCHES)
        self.beside = self.left + self.map_width + (UPRIGHT_BAR_INCHES if self.upright else 0) + GAP_INCHES
        natural = max(self.beside + KEY_INCHES, NARROWEST_INCHES)
        self.width = self._whole(options.width_inches if options.width_mm or with_spectra else natural)
        self.panel_height = max(self.map_height, LOWEST_PANEL_INCHES if with_spectra else 0)
        if self.key_beneath:
            self.key_columns = max(1, int((self.width - self.left + KEY_GAP_INCHES) / (KEY_INCHES + KEY_GAP_INCHES)))
            self.key_left = self.left
            self.key_top = self.top + self.panel_height + FOOT_INCHES
            key_lines = 3 if picture.scale else 1 + math.ceil(len(picture.legend) / self.key_columns)
            self.foot = self.key_top + (key_lines + 0.5 + (2 if picture.about else 0)) * LINE_INCHES
        else:
            self.key_columns = 1
            self.key_left = self.beside
            self.key_top = self.top
            key_lines = 11 if picture.scale else len(picture.legend) + 3
            self.foot = self.top + max(self.map_height, key_lines * LINE_INCHES) + FOOT_INCHES

    def _fit_map(self, spectral_map: SpectralMap, edges: Edges, with_spectra: bool) -> None:
        options = self._options
        pixels = np.subtract(edges[2:], edges[:2])  # across and down, as are the other arrays
        pixel_um = np.array(spectral_map.pixel_size_um or (1, 1))
        size_um = pixels * pixel_um
        self.upright = size_um[0] < 0.2 * size_um[1]  # then the scale bar runs down its side
        is_fixed = bool(options.width_mm or with_spectra)
        room = np.array([MAP_INCHES, MAP_INCHES])
        if is_fixed:
            across = options.width_inches * (MAP_SHARE if with_spectra else 1) - MARGIN_INCHES
            across -= MARGIN_INCHES if self.key_beneath else GAP_INCHES + KEY_INCHES
            room = np.array([across - (UPRIGHT_BAR_INCHES if self.upright else 0), 1.3 * across]).clip(THINNEST_INCHES)
        pixel_inches = (room / size_um).min() * pixel_um
        self.dpi = max(options.dpi, min(HIGHEST_DPI, math.ceil(1 / pixel_inches.min())))
        exact = pixel_inches * self.dpi
        dots = (np.floor(exact) if is_fixed else np.rint(exact)).clip(1)
        distorted = abs(dots[0] / dots[1] * pixel_um[1] / pixel_um[0] - 1) > 0.01
        least, most = (0.93, 1) if is_fixed else (0, 1.5)
        if distorted or not least <= (dots / exact).max() <= most:
            dots = exact
        self.stretched = dots * pixels < THINNEST_INCHES * self.dpi / 2
        self.per_pixel = np.where(self.stretched, np.ceil(THINNEST_INCHES * self.dpi / pixels), dots) / self.dpi
        self.map_width, self.map_height = (pixels * self.per_pixel).tolist()

    def begin(self, footer_lines: int) -> None:
        """Makes the figure, once it is known how long the footer is."""
        self.height = self._whole(self.foot + (0.2 + footer_lines * NOTE_INCHES if footer_lines else 0))
        self.figure = Figure((self.width + 1e-6, self.height + 1e-6), self.dpi, facecolor="white")
        self.sheet = self.axes(0, 0, self.width, self.height)
        self.sheet.set(xticks=[], yticks=[], xlim=(0, self.width), ylim=(self.height, 0))
        self.sheet.set_axis_off()

    def _whole(self, inches: float) -> float:
        return round(inches * self.dpi) / self.dpi

    def axes(self, left: float, top: float, width: float, height: float) -> Axes:
        bottom = self.height - top - height
        return self.figure.add_axes((left / self.width, bottom / self.height, width / self.width, height / self.height))

    def text(self, x: float, y: float, text: str, size: float = 8, align: str = "left", bold: bool = False) -> None:
        style = {"color": FAINT_INK if size < 8 else INK, "weight": "bold" if bold else "normal"}
        self.sheet.text(x, y, printable(text), style, size=size, ha=align, va="center")

    def box(self, x: float, y: float, width: float, height: float, colour: str) -> None:
        self.sheet.add_patch(Rectangle((x, y - height / 2), width, height, fc=colour, ec=FAINT_INK, lw=0.3))


def _draw_scale(page: _Page, scale: ColourScale) -> None:
    colours = ScalarMappable(Normalize(scale.low, scale.high), ListedColormap(ramp(scale.colours)[:255] / 255))
    size = (min(2.4, page.width - 3 * MARGIN_INCHES), 0.12) if page.key_beneath else (0.16, 2.0)
    orientation = "horizontal" if page.key_beneath else "vertical"
    bar = page.figure.colorbar(colours, page.axes(page.key_left, page.key_top, *size), orientation=orientation)
    bar.set_label(textwrap.fill(scale.title, 40), size=8)
    bar.ax.tick_params(labelsize=7)


def _draw_key(page: _Page, picture: Picture, hidden: Collection[str]) -> None:
    top = page.key_top + 0.06
    for number, words in enumerate(textwrap.wrap(picture.about, KEY_LETTERS * (2 if page.key_beneath else 1))):
        page.text(page.key_left, top + number * LINE_INCHES, words)
    for number, entry in enumerate(picture.legend):
        column, line = divmod(number, math.ceil(len(picture.legend) / page.key_columns))
        left = page.key_left + column * (KEY_INCHES + KEY_GAP_INCHES)
        if line == 0:
            page.text(left + KEY_INCHES - MARGIN_INCHES, top, picture.counted, align="right", bold=True)
        y = top + (line + 1) * LINE_INCHES
        title = f"{entry.title} (hidden)" if entry.name in hidden else entry.title
        count = "" if entry.count is None else f"{entry.count:,}"
        page.box(left, y, 0.13, 0.13, "white" if entry.name in hidden else entry.colour)
        page.text(left + 0.2, y, shortened(title, KEY_LETTERS + 3 - len(count)))
        page.text(left + KEY_INCHES - MARGIN_INCHES, y, count, align="right")


def _draw_markers(axes: Axes, markers: Sequence[Marker]) -> None:
    """A ring on each pixel, tied to its letter, which lies towards the middle of the map."""
    middle = np.mean(axes.get_xlim()), np.mean(axes.get_ylim())
    for letter, row, column, colour in markers:
        place = column + 0.5, row + 0.5
        axes.plot(*place, "o", ms=3.5, mfc="white", mec=INK, mew=0.7, zorder=6, scalex=False, scaley=False)
        axes.annotate(
            letter,
            place,
            (13 if place[0] < middle[0] else -13, 13 if place[1] > middle[1] else -13),
            textcoords="offset points",
            bbox={"boxstyle": "circle,pad=0.2", "fc": "white", "ec": colour, "lw": 1.2},
            arrowprops={"arrowstyle": "-", "color": INK, "lw": 0.7, "shrinkA": 0, "shrinkB": 2},
            size=7,
            weight="bold",
            ha="center",
            va="center",
            zorder=6,
        )


def _draw_numbers(axes: Axes, numbers: list[int], places: np.ndarray, points: float) -> None:
    """As one collection of shapes: thousands of text objects would take many seconds to draw."""
    digits = [TextPath((0, 0), str(digit), 1, FontProperties(family="DejaVu Sans")) for digit in range(10)]
    shapes = []
    for text in map(str, numbers):
        starts = [(DIGIT_WIDTH * (place - len(text) / 2), -0.36) for place in range(len(text))]
        vertices = np.concatenate([digits[int(d)].vertices + start for d, start in zip(text, starts, strict=True)])
        shapes.append(PlotPath(vertices, np.concatenate([digits[int(digit)].codes for digit in text])))
    to_dots = Affine2D().scale(points / 72) + axes.figure.dpi_scale_trans
    for colour, halo in (("white", points / 3.5), (INK, 0)):
        style = {"facecolors": colour, "edgecolors": colour, "linewidths": halo, "joinstyle": "round"}
        labels = PathCollection(shapes, offsets=places, offset_transform=axes.transData, transform=to_dots, **style)
        labels.set(clip_on=False, zorder=4, snap=False)
        axes.add_collection(labels, autolim=False)


def _draw_outline(axes: Axes, segments: np.ndarray, colour: str, width: float, style: Any = "solid") -> None:
    if len(segments):
        path = PlotPath(segments.reshape(-1, 2), np.tile([PlotPath.MOVETO, PlotPath.LINETO], len(segments)))
        axes.add_artist(PathPatch(path, fill=False, ec=colour, lw=width, ls=style, capstyle="projecting"))


def _draw_particles(
    page: _Page, axes: Axes, analysis: Analysis, options: FigureOptions, hidden: Collection[str], ink: str
) -> None:
    left, top, right, bottom = options.area or (0, 0, *analysis.particle_id.shape[::-1])
    numbers = [particle.id for particle in analysis.particles if particle.material not in hidden]
    shown = [
        each for each in map(analysis.particle, numbers) if left <= each.column < right and top <= each.row < bottom
    ]
    room = min(1.0, max(page.map_width, page.map_height) / MAP_INCHES) ** 2
    crowding = min(1.0, (150 * room / max(1, len(shown))) ** 0.33)
    if options.outlines:
        segments, sides = boundary_segments(analysis.all_particle_id)
        uncounted = np.isin(sides, [particle.id for particle in analysis.excluded + analysis.outside]).any(0)
        _draw_outline(axes, segments[uncounted], UNCOUNTED, 0.35 * crowding, (0, (1, 3)))
        _draw_outline(axes, segments[np.isin(sides, numbers).any(0)], ink, 0.35 * crowding)
    if analysis.region is not None:
        _draw_outline(axes, boundary_segments(analysis.region)[0], REGION, 0.9)
    if options.numbers and shown:
        points = 6 * crowding
        digit = DIGIT_WIDTH * points / 72 / page.per_pixel[0], 0.9 * points / 72 / page.per_pixel[1]
        within = analysis.particle_id[int(top) : int(bottom), int(left) : int(right)]
        moved = [replace(each, row=each.row - int(top), column=each.column - int(left)) for each in shown]
        places = annotations.number_places(moved, within, digit) + np.array([int(left), int(top)])
        _draw_outline(axes, annotations.leader_lines(shown, places, within.shape), ink, 0.45 * crowding)
        _draw_numbers(axes, [particle.id for particle in shown], places, points)


class _Raster(AxesImage):
    """RGBA bytes, enlarged by Pillow. matplotlib would go through floats, which takes far more time and memory."""

    def make_image(self, renderer: Any, magnification: float = 1, unsampled: bool = False) -> Any:
        if unsampled:  # for SVG and PDF
            return super().make_image(renderer, magnification, unsampled)
        whole = self.get_window_extent()
        seen = Bbox.intersection(whole, self.axes.bbox)
        left, bottom, right, top = np.rint(seen.extents).astype(int).tolist() if seen else (0, 0, 0, 0)
        if not seen or left == right or bottom == top:
            return None, 0, 0, None
        image = Image.fromarray(np.asarray(self.get_array())[::-1])  # the canvas begins at the bottom
        box = ((seen.get_points() - whole.min) / whole.size).clip(0, 1) * image.size
        dots = image.resize((right - left, top - bottom), Image.Resampling.NEAREST, tuple(box.flat))
        return np.array(dots), left, bottom, IdentityTransform()


def _draw_picture(page: _Page, axes: Axes, picture: Picture, opacity: float) -> None:
    """The map's pixels are never smoothed. A photograph is first brought to the dots that it will cover."""
    left, top, right, bottom = picture.edges
    rgba = picture.rgba
    if picture.extent:
        wanted = np.multiply(page.per_pixel, (right - left, bottom - top)) * page.dpi
        dots = np.rint(wanted * min(1, LONGEST_PHOTOGRAPH / wanted.max())).clip(1).astype(int).tolist()
        rgba = np.asarray(Image.fromarray(rgba).resize((dots[0], dots[1]), Image.Resampling.BICUBIC, reducing_gap=2))
    elif opacity < 1:
        rgba = (rgba * np.array([1, 1, 1, opacity], np.float32)).round().astype(np.uint8)
    image = _Raster(axes, interpolation="none", interpolation_stage="data")
    image.set(data=rgba, extent=(left, right, bottom, top), clip_path=axes.patch)
    axes.add_image(image)


def _draw_scale_bar(page: _Page, pixel_size_um: tuple[float, float] | None) -> None:
    axis, side = (1, page.map_height) if page.upright else (0, page.map_width)
    pixels, label = annotations.scale_bar(side / page.per_pixel[axis], pixel_size_um[axis] if pixel_size_um else None)
    inches = pixels * page.per_pixel[axis]
    if page.upright:
        x, y = page.left + page.map_width + 0.35, page.top + page.map_height - inches / 2
        page.box(x, y, 0.045, inches, INK)
        page.text(x + 0.11, y, label)
    else:
        y = page.top + page.map_height + 0.16
        page.box(page.left, y, inches, 0.045, INK)
        page.text(page.left + inches + 0.07, y, label)


def _caption(spectral_map: SpectralMap, analysis: Analysis | None, options: FigureOptions, inches: float) -> list[str]:
    rows, columns, _ = spectral_map.shape
    size = spectral_map.pixel_size_um
    parts = [f"{rows} × {columns} pixels" + (f" of {size[0]:g} × {size[1]:g} µm" if size else "")]
    if spectral_map.separate_points:
        parts = [f"{np.count_nonzero(spectral_map.spectrum_number >= 0):,} separate points"]
    notes = list((analysis or spectral_map).notes)
    if options.area:
        notes.append("This is part of the map. Any counts are of all of it.")
    if analysis:
        parts += [
            f"model {analysis.model_name}",
            f"a pixel is unknown below {1 - analysis.max_uncertainty:.0%} confidence",
        ]
        if analysis.region is not None:
            notes.append("Only particles within the purple line are counted.")
        if uncounted := len(analysis.excluded + analysis.outside):
            notes.append(
                f"Not counted{' (dotted outlines)' if options.outlines else ''}: {plural(uncounted, 'particle')}."
            )
    return [
        line
        for text in (" · ".join(parts), *notes)
        for line in textwrap.wrap(text, int(FOOTER_LETTERS_PER_INCH * inches))
    ]


def layer_figure(
    spectral_map: SpectralMap,
    analysis: Analysis | None,
    layer: Layer,
    options: FigureOptions | None = None,
    made: Mapping[Layer, Picture] | None = None,
    spectra: tuple[Plot, Sequence[Marker]] | None = None,
) -> Figure:
    """The figure of one layer, with outlines, key, scale bar and caption.

    Any layer but a backdrop needs the analysis. `made` holds pictures that need not be made again, and must hold an
    explored layer's. `spectra` are drawn beside the map, with their places marked on it.
    """
    options = options or FigureOptions()
    made = made or {}
    top = None if layer in BACKDROPS else made.get(layer)
    if top is None and analysis and layer not in BACKDROPS:
        top = overlay(layer, analysis, options.hidden)
    covers = top is not None and options.opacity == 1 and top.rgba[..., 3].all()
    under = options.beneath if top else layer
    base = None
    if under and not covers:
        band = options.band or default_band(spectral_map.wavenumber)
        base = made.get(under) or backdrop(under, spectral_map, band, MAP_INCHES * options.dpi)
    return _figure_of(spectral_map, analysis, layer, options, base, top, spectra)


@default_style()
def _figure_of(
    spectral_map: SpectralMap,
    analysis: Analysis | None,
    layer: Layer,
    options: FigureOptions,
    base: Picture | None,
    top: Picture | None,
    spectra: tuple[Plot, Sequence[Marker]] | None,
) -> Figure:
    """Only one thread at a time can draw, so the pictures are read beforehand."""
    rows, columns, _ = spectral_map.shape
    picture = top or base
    assert picture
    edges = options.area or (base or picture).edges
    page = _Page(spectral_map, edges, picture, options, spectra is not None)
    caption = _caption(spectral_map, analysis, options, page.width) if options.footer else []
    page.begin(len(caption))
    axes = page.axes(page.left, page.top, page.map_width, page.map_height)
    for each, opacity in ((base, 1), (top, options.opacity)):
        if each:
            _draw_picture(page, axes, each, opacity)
    axes.set(xticks=[], yticks=[], xlim=edges[::2], ylim=edges[:0:-2])
    for spine in axes.spines.values():
        spine.set(linewidth=0.4, color=FAINT_INK)
    if (base or picture).edges != (0, 0, columns, rows):
        axes.add_patch(Rectangle((0, 0), columns, rows, fill=False, ec=OUTLINE_ON_DARK, lw=0.4))
    if analysis:
        ink = INK if top and layer not in EXPLORED and (options.opacity > 0.4 or not base) else OUTLINE_ON_DARK
        _draw_particles(page, axes, analysis, options, picture.leaves_out(options.hidden), ink)
    if picture.scale:
        _draw_scale(page, picture.scale)
    else:
        _draw_key(page, picture, options.hidden)
    if spectra:
        left = page.beside + 0.15  # room for the axis's title
        draw_panel(page.axes(left, page.top, page.width - left - MARGIN_INCHES, page.panel_height), spectra[0])
        _draw_markers(axes, spectra[1])
    scale = annotations.scale_of(spectral_map, base)
    if scale or not spectral_map.separate_points:
        _draw_scale_bar(page, scale)
    if options.title:
        page.text(page.left, 0.17, shortened(spectral_map.name, int(11 * page.width)), 9.5, bold=True)
        page.text(page.left, 0.36, f"{layer.value}, drawn thicker than it is" if page.stretched.any() else layer.value)
    for line, text in enumerate(caption):
        page.text(page.left, page.foot + line * NOTE_INCHES, text, 6.5)
    plain_text(page.figure)
    return page.figure


def export_layer(
    path: Path,
    spectral_map: SpectralMap,
    analysis: Analysis | None,
    layer: Layer,
    options: FigureOptions | None = None,
    made: Mapping[Layer, Picture] | None = None,
) -> None:
    """Writes `layer_figure` as PNG, SVG or PDF, by the suffix of `path`."""
    save_figure(layer_figure(spectral_map, analysis, layer, options, made), path)
