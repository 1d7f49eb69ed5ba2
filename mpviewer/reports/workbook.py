"""Tables as an .xlsx workbook. Numbers are stored in full, and text is never a formula or a link."""

import io
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import Any

import xlsxwriter

from mpviewer.analysis.counts.census import Census
from mpviewer.analysis.counts.statistics import Estimate
from mpviewer.analysis.particles.particle import PARTICLE_COLUMNS, Particle
from mpviewer.analysis.result import Analysis
from mpviewer.files import replacing
from mpviewer.reports.content import concentrations, count_tables, words
from mpviewer.reports.content.campaign import Comparison
from mpviewer.reports.content.heading import Heading
from mpviewer.reports.content.methods import LIMITS, methods
from mpviewer.reports.content.statistics_words import statistics
from mpviewer.reports.content.table import MARK, Cell, Table, UnderLimit, decimals
from mpviewer.reports.csv_tables import particle_row

HEADER = {"bold": True, "bottom": 1, "bg_color": "#f1f4f7", "text_wrap": True, "valign": "top"}
WORDS = {"text_wrap": True, "align": "left", "valign": "top"}
WORDS_WIDTH, LINE_HEIGHT = 110, 15  # characters, and points
WIDEST_COLUMN = 60  # characters


def _bare(cell: Cell | UnderLimit) -> Cell:
    return cell.cell if isinstance(cell, UnderLimit) else cell


def _spread(cell: Cell | UnderLimit, wide: bool) -> tuple[object, ...]:
    """An estimate takes three columns, and so does every other cell of its `wide` column."""
    bare = _bare(cell)
    if isinstance(bare, Estimate):
        return UnderLimit(bare.value) if isinstance(cell, UnderLimit) else bare.value, bare.low, bare.high
    return (cell, None, None) if wide else (cell,)


def _digits(value: float) -> str:
    """Excel's number format for what the PDF shows."""
    return f"#,##0.{'0' * (0 if isinstance(value, int) else decimals(value))}".rstrip(".")


class Book:
    """Adds sheets to an XlsxWriter workbook."""

    def __init__(self, workbook: Any) -> None:
        self._workbook = workbook
        self._format = cache(lambda **style: workbook.add_format(style))

    def _put(self, sheet: Any, row: int, values: Iterable[object], **style: object) -> None:
        """With a style, fractions are shown as in the PDF. The first cell is always flush left."""
        for column, value in enumerate(values):
            form = self._format(**style | ({} if column else {"align": "left"})) if style else None
            if isinstance(value, UnderLimit) and isinstance(value.cell, int | float):
                marked = self._format(**style, num_format=f'{_digits(value.cell)}"{MARK}"', italic=True)
                sheet.write_number(row, column, value.cell, marked)
            elif isinstance(value, bool):
                sheet.write_boolean(row, column, value, form)
            elif isinstance(value, float) and style:
                sheet.write_number(row, column, value, self._format(**style, num_format=_digits(value)))
            elif isinstance(value, int | float):
                sheet.write_number(row, column, value, form)
            elif text := str(value or "").encode(errors="replace").decode():
                sheet.write_string(row, column, text, form)

    def add_words(self, title: str, lines: Iterable[tuple[str, str]]) -> None:
        """Adds a sheet with a heading and a paragraph in each row."""
        sheet = self._workbook.add_worksheet(title)
        sheet.set_column(0, 0, 18)
        sheet.set_column(1, 1, WORDS_WIDTH)
        for row, line in enumerate(lines):
            self._put(sheet, row, line, **WORDS)
            sheet.set_row(row, LINE_HEIGHT * sum(1 + len(part) // (WORDS_WIDTH - 8) for part in line[1].splitlines()))

    def add_table(self, table: Table) -> None:
        """Adds a sheet with the table and, beneath it, its notes."""
        sheet = self._workbook.add_worksheet(table.title)
        columns = zip(*(line.cells for line in table.lines), strict=True)
        wide = [any(isinstance(_bare(cell), Estimate) for cell in column) for column in columns]
        header = [
            title + end
            for title, is_wide in zip(table.header, wide, strict=True)
            for end in (("", ", 95% low", ", 95% high") if is_wide else ("",))
        ]
        self._put(sheet, 0, header, align="right", **HEADER)
        sheet.set_row(0, LINE_HEIGHT * (1 + max(map(len, header)) // 13))
        for row, line in enumerate(table.lines, 1):
            cells = (part for each in map(_spread, line.cells, wide) for part in each)
            self._put(sheet, row, cells, bold=line.total, align="right")
        for row, note in enumerate(table.footnotes, len(table.lines) + 2):
            self._put(sheet, row, [note], italic=True)
        sheet.set_column(0, 0, 32)
        sheet.set_column(1, len(header) - 1, 15)
        sheet.freeze_panes(1, 1)

    def add_list(self, title: str, header: Sequence[str], rows: Sequence[Sequence[object]]) -> None:
        """Adds a sheet of plain rows that can be sorted and filtered."""
        sheet = self._workbook.add_worksheet(title)
        self._put(sheet, 0, header, **HEADER)
        for number, row in enumerate(rows, 1):
            self._put(sheet, number, row)
        for column, name in enumerate(header):
            longest = max((len(str(row[column])) for row in rows if isinstance(row[column], str)), default=0)
            width = max(12, len(name) + 4, min(longest + 2, WIDEST_COLUMN))
            sheet.set_column(column, column, width, self._format(align="left"))
        sheet.autofilter(0, 0, len(rows), len(header) - 1)
        sheet.freeze_panes(1, 1)


@contextmanager
def new_book(path: Path) -> Iterator[Book]:
    """An empty workbook, which replaces `path` only if the block ends without an error."""
    content = io.BytesIO()
    with xlsxwriter.Workbook(content, {"in_memory": True, "nan_inf_to_errors": True}) as workbook:
        yield Book(workbook)
    with replacing(path) as temporary:
        temporary.write_bytes(content.getvalue())


def write_workbook(path: Path, census: Census, heading: Heading | None = None) -> None:
    """Writes one sample's details, methods, tables of counts, particles and edits."""
    maps = census.filter.maps
    labels = [each.label for each in census.sizes.classes]

    def listed(analysis: Analysis, particles: Iterable[Particle]) -> Iterator[list[object]]:
        for each in particles:
            size_class = labels[census.sizes.number(each)] if census.filter.has_sizes else ""
            yield [*particle_row(each), size_class, analysis.map.name]

    lists = {
        "Particles": [row for each in maps for row in listed(each, each.particles)],
        "Not counted": [row for each in maps for row in listed(each, each.uncounted)],
        "On blanks": [row for blank in census.blanks for each in blank.maps for row in listed(each, each.particles)],
    }
    edits = [
        [each.map.name, entry.when, entry.who, entry.action, " ".join(map(str, entry.particles)), entry.detail]
        for each in maps
        for entry in each.review.history
    ]
    facts = (heading or Heading()).facts | words.details(census) | words.instrument(maps)
    about = [("Sample", census.filter.name), *facts.items()]
    about += [("Model's SHA-256", digest) for digest in dict.fromkeys(each.model_sha256 for each in maps)]
    about += [("Remark", remark) for remark in words.remarks(census)]
    with new_book(path) as book:
        book.add_words("Sample", [*about, *(("Methods", paragraph) for paragraph in methods(census))])
        for table in count_tables.tables(census):
            book.add_table(table)
        book.add_list("Concentrations", concentrations.COLUMNS, list(concentrations.rows([census])))
        for title, rows in lists.items():
            if rows or title == "Particles":
                book.add_list(title, [*PARTICLE_COLUMNS, "size_class", "map"], rows)
        if edits:
            book.add_list("Edits", ["map", "when", "who", "action", "particles", "detail"], edits)


def write_samples_workbook(path: Path, comparison: Comparison, heading: Heading) -> None:
    """Writes the tables that compare several samples, their long table, and the remarks."""
    censuses = comparison.censuses
    about = [*(heading.facts | comparison.details).items(), *(("Remark", each) for each in comparison.remarks)]
    about += [("Methods", each) for each in (comparison.measurement, statistics(censuses), LIMITS)]
    with new_book(path) as book:
        for table in comparison.tables:
            book.add_table(table)
        book.add_list("Concentrations", concentrations.COLUMNS, comparison.long_table)
        book.add_words("Remarks", about)
