"""The look of every PDF: A4 pages, their text, their tables and their footer."""

import base64
import io
from collections.abc import Iterable, Mapping, Sequence
from functools import cache, lru_cache
from importlib.metadata import version
from pathlib import Path
from typing import Any

from reportlab import platypus, rl_config
from reportlab.lib.colors import HexColor
from reportlab.lib.enums import TA_LEFT, TA_RIGHT
from reportlab.lib.pagesizes import A4
from reportlab.lib.styles import ParagraphStyle
from reportlab.pdfbase.pdfmetrics import stringWidth
from reportlab.pdfgen.canvas import Canvas
from reportlab.platypus import Flowable, Paragraph
from reportlab.platypus.tables import CellStyle

from mpviewer.files import replacing
from mpviewer.reports.content.heading import Heading
from mpviewer.reports.content.table import Table
from mpviewer.reports.pdf.lettering import BOLD, REGULAR, built_in, is_plain, markup
from mpviewer.wording import printable

rl_config.useA85 = 0  # binary streams are smaller, and much quicker to write

# Lengths are in points.
MARGIN = 52.0
ACROSS = A4[0] - 2 * MARGIN
BODY = 8.5
CELL = 7.8
SMALL = 7.0
PADDING = 4.0
SWATCH = 10.0
WIDEST_CELL = 150.0
NARROWEST_NAME = 90.0  # rather than narrow the first column further, a table is set in parts
TALLEST_TITLE = 110.0
LOGO_SIZE = 150.0, 42.0
KEPT_TOGETHER = 22  # a table of up to so many lines is not split between pages
INK = "#1a1f26"
FAINT = "#5b6470"
RULE = "#c9cfd6"
TINT = "#f1f4f7"
ACCENT = "#0b4f8a"
Story = list[Flowable]


@cache
def _style(size: float, colour: str, bold: bool, **more: Any) -> ParagraphStyle:
    font = built_in(bold).fontName
    return ParagraphStyle("", fontName=font, fontSize=size, leading=1.35 * size, textColor=HexColor(colour), **more)


def text(words: str, size: float = BODY, colour: str = INK, bold: bool = False, **style: Any) -> Paragraph:
    """A paragraph of exactly these words, which are never read as markup. `style` is ReportLab's."""
    return Paragraph(markup(words, bold), _style(size, colour, bold, **style))


def keyed(entries: Iterable[tuple[str, str]], size: float = SMALL, bold: bool = False) -> Paragraph:
    """Names, each after a square of its colour."""
    parts = (
        f'<font color="{colour}">■</font>&nbsp;{markup(name.replace(" ", chr(0xA0)), bold)}' for colour, name in entries
    )
    return Paragraph(" &nbsp; ".join(parts), _style(size, INK, bold))


def note(words: str) -> Paragraph:
    """Small print beneath a table or a figure."""
    return text(words, SMALL, FAINT, spaceBefore=3)


def heading(words: str) -> Paragraph:
    """A section's title."""
    return text(words, 11, ACCENT, bold=True, spaceBefore=14, spaceAfter=4)


def shortened(words: str, width: float, size: float, bold: bool = False) -> str:
    """As much as fits on one line, with an ellipsis if that is not all."""
    words = printable(words)
    used = 0.0
    for length, letter in enumerate(words):
        used += _width(letter, size, bold)
        if used > width - size and length < len(words) - 1:
            return words[:length] + "…"
    return words


@lru_cache(2**14)
def _width(words: str, size: float, bold: bool = False) -> float:
    if is_plain(words, bold):
        return stringWidth(words, built_in(bold).fontName, size)
    return sum(_width(letter, size, bold) if is_plain(letter, bold) else size for letter in words)


def grid(rows: Sequence[Sequence[object]], widths: Sequence[float], *style: tuple, **options: Any) -> platypus.Table:
    """A ReportLab table whose cells have no padding unless `style` gives it."""
    flush = [(f"{side}PADDING", (0, 0), (-1, -1), 0) for side in ("LEFT", "RIGHT", "TOP", "BOTTOM")]
    plain = [("VALIGN", (0, 0), (-1, -1), "TOP"), ("FONT", (0, 0), (-1, -1), built_in().fontName, CELL, 1.35 * CELL)]
    return platypus.Table(rows, widths, style=[*flush, *plain, *style], hAlign="LEFT", **options)


def facts(by_heading: Mapping[str, str], indent: float = 92) -> Story:
    """A line for each fact, beside its heading."""
    rows = [[text(name, colour=FAINT), text(fact)] for name, fact in by_heading.items()]
    spaced = "BOTTOMPADDING", (0, 0), (-1, -1), 2
    return [grid(rows, [indent, ACROSS - indent], spaced, splitInRow=1)] if rows else []


def masthead(kind: str, title: str, logo: str = "") -> Story:
    """The kind of report, with the logo, which is a PNG in base64, and then the title."""
    picture = ""
    if logo:
        picture = platypus.Image(io.BytesIO(base64.b64decode(logo)), *LOGO_SIZE, kind="proportional")
    top = grid(
        [[text(kind.upper(), 9, ACCENT, bold=True), picture]],
        [ACROSS - LOGO_SIZE[0], LOGO_SIZE[0]],
        ("VALIGN", (0, 0), (-1, -1), "BOTTOM"),
        ("ALIGN", (1, 0), (1, 0), "RIGHT"),
        ("BOTTOMPADDING", (0, 0), (-1, -1), 5),
        ("LINEBELOW", (0, 0), (-1, -1), 1.2, ACCENT),
    )
    return [top, text(title, 18, bold=True, spaceBefore=10, spaceAfter=8)]


def tiles(figures: Sequence[tuple[str, str, str]]) -> Story:
    """The main figures side by side, each as its number, what it is, and a line more."""
    width = ACROSS / len(figures)
    cells = []
    for value, name, more in figures:
        size = 16 * min(1, (width - 18) / _width(value, 16, bold=True))
        cells.append([text(value, size, bold=True), text(name, 7.5), text(more, 6.3, FAINT)])
    padding = [(f"{side}PADDING", (0, 0), (-1, -1), 7) for side in ("LEFT", "TOP", "BOTTOM")]
    shading = ("BACKGROUND", (0, 0), (-1, -1), TINT), ("LINEAFTER", (0, 0), (-2, -1), 4, "#ffffff")
    return [platypus.Spacer(0, 8), grid([cells], [width] * len(cells), *padding, *shading)]


def remarks(sentences: Sequence[str]) -> Story:
    """A section of bullet points, or nothing."""
    style = _style(BODY, INK, False, leftIndent=10, spaceAfter=2, bulletFontName=REGULAR)
    points = [Paragraph(markup(sentence), style, bulletText="•") for sentence in sentences]
    return [platypus.CondPageBreak(60), heading("Remarks"), *points] if points else []


def methods_and_signatures(paragraphs: Sequence[str]) -> Story:
    """On one page if they fit, so that the lines to sign on do not stand alone."""
    analyst, approver = (note(f"{role}: name, date and signature") for role in ("Analyst", "Approved by"))
    style: list[tuple] = [("LINEABOVE", (column, 0), (column, 0), 0.5, INK) for column in (0, 2)]
    style.append(("TOPPADDING", (0, 0), (-1, -1), 3))
    signatures = grid([[analyst, "", approver]], [ACROSS / 2 - 12, 24, ACROSS / 2 - 12], *style)
    body = [text(paragraph, spaceAfter=5) for paragraph in paragraphs]
    return [platypus.KeepTogether([heading("Methods"), *body, platypus.Spacer(0, 34), signatures])]


class _Upright(Flowable):
    """A column's title that reads from the bottom up."""

    def __init__(self, title: str) -> None:
        super().__init__()
        title = shortened(title, TALLEST_TITLE, SMALL, bold=True)
        self._line = text(title, SMALL, FAINT, bold=True)
        self.width = self._line.wrap(ACROSS, ACROSS)[1]
        self.height = _width(title, SMALL, bold=True)

    def draw(self) -> None:
        self.canv.rotate(90)
        self._line.drawOn(self.canv, 0, -self.width)


def _column_widths(table: Table, texts: list[list[str]], upright: bool) -> list[float]:
    """What each column needs. Long names wrap, and so do titles unless they are `upright`."""
    widths = []
    for column, title in enumerate(table.header):
        cells = [_width(row[column], CELL, line.total) for row, line in zip(texts, table.lines, strict=True)]
        words = [_width(word, SMALL, bold=True) for word in ([title] if len(title) < 13 else title.split())]
        if upright and column:
            words = [1.35 * SMALL]
        widths.append(min(WIDEST_CELL, max(*cells, *words)) + 2 * PADDING + 1)
    if any(line.colour for line in table.lines):
        widths[0] += SWATCH
    room = ACROSS - sum(widths[1:]) - 0.01
    if room >= NARROWEST_NAME:
        widths[0] = min(widths[0], room)
    return widths


def _parts(widths: list[float]) -> list[dict[int, float]]:
    """The columns with their widths, in groups that fit across the page. Each starts with the first."""
    parts = [{0: widths[0]}]
    for column, width in enumerate(widths[1:], 1):
        if sum(parts[-1].values()) + width > ACROSS:
            parts.append({0: widths[0]})
        parts[-1][column] = width
    return parts


def _cell_style(flush_right: bool) -> CellStyle:
    style = CellStyle("")
    style.fontname = REGULAR
    style.fontsize = CELL
    style.leading = 1.35 * CELL
    style.color = INK
    style.alignment = "RIGHT" if flush_right else "LEFT"
    style.valign = "TOP"
    style.leftPadding = style.rightPadding = PADDING
    style.topPadding = style.bottomPadding = 2.2
    return style


def _part(table: Table, texts: list[list[str]], needed: dict[int, float], upright: bool) -> platypus.Table:
    spare = (ACROSS - sum(needed.values())) / len(needed)

    def cell(words: str, column: int, bold: bool) -> str | Paragraph:
        if is_plain(words, bold) and _width(words, CELL, bold) <= needed[column] + spare - 2 * PADDING:
            return words  # many times quicker than a paragraph
        return text(words, CELL, bold=bold, alignment=TA_RIGHT if column else TA_LEFT)

    def title(column: int) -> Flowable:
        if upright and column:
            return _Upright(table.header[column])
        return text(table.header[column], SMALL, FAINT, True, alignment=TA_RIGHT if column else TA_LEFT)

    rows = [list(map(title, needed))]
    style: list[tuple] = [("VALIGN", (0, 0), (-1, 0), "BOTTOM"), ("LINEBELOW", (0, 1), (-1, -1), 0.4, RULE)]
    style.append(("LINEBELOW", (0, 0), (-1, 0), 0.6, INK))
    for row, (words, line) in enumerate(zip(texts, table.lines, strict=True), 1):
        rows.append([cell(words[column], column, line.total) for column in needed])
        if line.colour:
            rows[row][0] = keyed([(line.colour, words[0])], CELL)
        if line.total:
            style += [("BACKGROUND", (0, row), (-1, row), TINT), ("FONTNAME", (0, row), (-1, row), BOLD)]
    # Styling cell by cell through commands would take longer than drawing them.
    cell_styles = [[_cell_style(column > 0) for column in needed] for _ in rows]
    widths = [width + spare for width in needed.values()]
    return platypus.Table(rows, widths, style=style, cellStyles=cell_styles, repeatRows=1, spaceAfter=3)


def set_table(table: Table) -> Story:
    """With its title and notes. One that is too wide is set in parts, and a long one repeats its header.

    The columns' titles stand upright if that makes fewer parts.
    """
    texts = table.texts()
    layouts = {upright: _parts(_column_widths(table, texts, upright)) for upright in (False, True)}
    upright = len(layouts[True]) < len(layouts[False])
    parts = [_part(table, texts, widths, upright) for widths in layouts[upright]]
    story = [heading(table.title), *parts, note(" ".join(table.footnotes))]
    if len(texts) <= KEPT_TOGETHER:
        return [platypus.KeepTogether(story)]
    return [platypus.CondPageBreak(140), *story]


class _CountingCanvas(Canvas):
    """Each footer shows the number of pages through a form, which is filled in at the end."""

    def save(self) -> None:
        pages = self.getPageNumber() - 1
        self.beginForm("pages", lowery=-SMALL)
        self.setFont(REGULAR, SMALL)
        self.setFillColor(HexColor(FAINT))
        self.drawString(0, 0, str(pages))
        self.endForm()
        super().save()


def write_pages(path: Path, story: Story, title: str, identity: Heading, author: str = "") -> None:
    """Sets the story on as many pages as it needs. A failure leaves the previous file."""
    program = f"mpviewer {version('mpviewer')}"
    about = f"{shortened(title, 170, SMALL)} · {shortened(identity.reference, 190, SMALL)} · {identity.made:%Y-%m-%d}"

    def footer(canvas: Canvas, document: platypus.BaseDocTemplate) -> None:
        canvas.saveState()
        canvas.setStrokeColor(HexColor(RULE))
        canvas.setLineWidth(0.4)
        canvas.line(MARGIN, 44, MARGIN + ACROSS, 44)
        line = text(about, SMALL, FAINT)
        line.drawOn(canvas, MARGIN, 40 - line.wrap(ACROSS - 60, 20)[1])
        canvas.setFont(REGULAR, SMALL)
        canvas.setFillColor(HexColor(FAINT))
        canvas.translate(MARGIN + ACROSS - 9, 40 - SMALL)
        canvas.drawRightString(0, 0, f"Page {document.page} of ")
        canvas.doForm("pages")
        canvas.restoreState()

    content = io.BytesIO()
    frame = platypus.Frame(MARGIN, 54, ACROSS, A4[1] - 100, 0, 0, 0, 0)
    document = platypus.BaseDocTemplate(
        content,
        pagesize=A4,
        pageTemplates=[platypus.PageTemplate(frames=[frame], onPage=footer)],
        title=printable(title),
        author=printable(author),
        subject=printable(identity.reference),
        creator=program,
        initialFontName=built_in().fontName,
    )
    document.build(story, canvasmaker=_CountingCanvas)
    with replacing(path) as temporary:
        temporary.write_bytes(content.getvalue())
