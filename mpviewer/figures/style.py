"""Keeps a user's matplotlib settings out of every figure, and writes figures."""

import io
import textwrap
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import matplotlib.style
import numpy as np
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.text import Text
from PIL import Image

from mpviewer.errors import InputError
from mpviewer.figures.annotations import FigureOptions, shortened
from mpviewer.figures.fonts import families
from mpviewer.files import replacing
from mpviewer.wording import printable

SUFFIXES = (".png", ".svg", ".pdf")
INK = "#1a1a1a"
FAINT_INK = "#555555"
FOOTER_LETTERS_PER_INCH = 18.4
_SETTINGS_IN_USE = threading.RLock()  # all threads share matplotlib's settings


@contextmanager
def default_style() -> Iterator[None]:
    """Matplotlib's own defaults, whatever a `matplotlibrc` says. Both making a figure and drawing it read them.

    It also serves as a decorator, and gives the caller's settings back afterwards.
    """
    with _SETTINGS_IN_USE, matplotlib.style.context(["default", {"pdf.fonttype": 42}]):  # journals refuse Type 3
        yield


def _save_png(figure: Figure, path: Path) -> None:
    """Only the drawing needs matplotlib's settings, so one thread can compress while another draws."""
    canvas = FigureCanvasAgg(figure)
    with default_style():
        canvas.draw()
    dots = Image.fromarray(np.asarray(canvas.buffer_rgba())).convert("RGB")  # the paper is opaque
    dots.save(path, dpi=(figure.dpi, figure.dpi), compress_level=2)


def save_figure(figure: Figure, path: Path) -> None:
    """Writes the figure at its own resolution as PNG, SVG or PDF, by the suffix of `path`."""
    if path.suffix.lower() not in SUFFIXES:
        raise InputError("the name of an image must end in .png, .svg or .pdf", path)
    with replacing(path) as temporary:
        if path.suffix.lower() == ".png":
            _save_png(figure, temporary)
        else:
            with default_style():
                figure.savefig(temporary, dpi=figure.dpi)


def plain_text(figure: Figure) -> None:
    """Keeps users' names as text: any script is drawn, and a `$` is no formula."""
    for text in figure.findobj(Text):
        words = "\n".join(map(printable, text.get_text().split("\n")))
        text.set(text=words, parse_math=False, family=families(words))


def plain_figure(options: FigureOptions, height_inches: float, title: str, footer: str) -> Figure:
    """An empty figure of the chosen width that lays itself out, with the title and footer if they are wanted."""
    letters = int(options.width_inches * FOOTER_LETTERS_PER_INCH)
    lines = textwrap.wrap(footer, letters) if options.footer else []
    height_inches += (0.25 if options.title else 0) + 0.12 * len(lines)
    figure = Figure((options.width_inches, height_inches), options.dpi, facecolor="white", layout="constrained")
    if options.title:
        figure.suptitle(shortened(title, letters * 6 // 10), x=0.01, ha="left", size=9.5, weight="bold", color=INK)
    if lines:
        figure.supxlabel("\n".join(lines), x=0.01, ha="left", size=6.5, color=FAINT_INK)
    return figure


@default_style()
def preview_of(figure: Figure, width_dots: float, height_dots: float) -> bytes:
    """The figure as a PNG that fits into so many dots."""
    with io.BytesIO() as file:
        dpi = min(width_dots / figure.get_figwidth(), height_dots / figure.get_figheight())
        figure.savefig(file, format="png", dpi=dpi, pil_kwargs={"compress_level": 1})
        return file.getvalue()
