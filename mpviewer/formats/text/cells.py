"""Lines, cells and numbers of delimited text, as instruments and spreadsheets in any locale save it."""

import csv
import io
import re
import unicodedata
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import chain, islice, zip_longest
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from mpviewer.errors import InputError
from mpviewer.formats.text.decoding import decoded_file
from mpviewer.formats.text.workbook import Sheet, is_workbook, opened_workbook

if TYPE_CHECKING:
    from _csv import Reader

LARGEST_TEXT = 2**30
LONGEST_LINE = 2**21
MOST_LINES = 2_000_000
MOST_NOTES, MOST_LEFT_OUT = 20_000, 2**23  # lines that are no part of the table, and cells that short rows lack
HEAD_LINES, HEAD_CHARACTERS = 1000, 2**18  # within which the table must begin
DELIMITERS = "\t;|, "
MISSING = {"", "na", "n/a", "#n/a", "nan", "-nan", "null", "none", "-", "#nv", "#num!", "#div/0!", "inf", "-inf"}
_SPREADSHEET_ERROR = re.compile(r"#(?:[A-Z/0]+[!?]|N/A|NV|###+)")
_PLAIN = re.compile(r"[+-]?(?:\d+(?:\.\d*|,\d+)?|[.,]\d+)(?:e[+-]?\d+)?", re.IGNORECASE | re.ASCII)
# 1,234.5 or 1.234,5 or 1 234: thousands whose mark cannot be taken for the decimal one
_GROUPED = re.compile(r"[+-]?\d{1,3}(?:(,)\d{3}\.\d+|(\.)\d{3},\d+|([ '’])\d{3}(?:[.,]\d+)?)", re.ASCII)


class Row(NamedTuple):
    """The cells of one row, and the number of the line that it begins on, from 1."""

    line: int
    cells: list[str]

    def cell(self, column: int) -> str:
        """The cell's text without surrounding space; empty beyond the end of the row."""
        return self.cells[column].strip() if column < len(self.cells) else ""

    @property
    def is_comment(self) -> bool:
        """Whether it begins with #, other than in one of a spreadsheet's errors."""
        return self.cell(0).startswith("#") and not _SPREADSHEET_ERROR.fullmatch(self.cell(0))


def number(cell: str) -> float | None:
    """The cell's value, with a decimal point or comma and any unambiguous thousands mark; None for no number."""
    cell = unicodedata.normalize("NFKC", cell).strip().replace("−", "-").removeprefix("'")  # Excel's mark for text
    if grouped := _GROUPED.fullmatch(cell):
        cell = cell.replace(grouped[grouped.lastindex or 0], "")
    return float(cell.replace(",", ".")) if _PLAIN.fullmatch(cell) else None


def numbers(cells: list[str], line: int) -> np.ndarray:
    """(n,) values, with NaN for any way to write that one is missing. Other words are refused, naming `line`."""
    try:
        return np.array([cell.replace(",", ".") or "nan" for cell in cells], float)
    except ValueError:
        values = [number(cell) for cell in cells]
    for cell, value in zip(cells, values, strict=True):
        if value is None and cell.strip().lower() not in MISSING:
            raise InputError(f"line {line} has '{cell.strip()[:30]}' where a number belongs")
    return np.array(values, float)


class Text:
    """The lines of a file or of a workbook's sheet, read once from the top."""

    def __init__(self, lines: Iterable[str], sheet: str = "", known_delimiter: str = "") -> None:
        self.sheet = sheet
        self.known_delimiter = known_delimiter
        self._unfinished_line = 0  # the number of the last line, if it has no line end
        self._notes = self._left_out = 0
        self._lines = self._checked(lines)
        self._head: list[str] = []
        size = 0
        for line in islice(self._lines, HEAD_LINES):
            self._head.append(line)
            size += len(line)
            if size > HEAD_CHARACTERS and len(self._head) >= 12:
                break
        if any("\0" in line for line in self._head):
            raise InputError("is damaged: it has empty bytes among its text")

    def _checked(self, lines: Iterable[str]) -> Iterator[str]:
        for count, line in enumerate(lines):
            if len(line) >= LONGEST_LINE:
                raise InputError(f"is no table of spectra: line {count + 1} has over {LONGEST_LINE:,} characters")
            if count == MOST_LINES:
                raise InputError(f"has more than the {MOST_LINES:,} lines that a text file may have")
            self._unfinished_line = 0 if line.endswith("\n") else count + 1
            yield line

    def lines(self) -> Iterator[str]:
        """Every line from the first, with its line end."""
        return chain(self._head, self._lines)

    def delimiter(self) -> str:
        """The first that splits the head into nearly as many numbers as any does. Commas may be decimal marks."""
        if self.known_delimiter:
            return self.known_delimiter
        lines = self._head[-40:] + self._head[: -40 : len(self._head) // 40 + 1]
        scores = [sum(_score(_split(line[:2000], each)) for line in lines) for each in DELIMITERS]
        return next(each for each, score in zip(DELIMITERS, scores, strict=True) if score >= 0.7 * max(scores))

    def head(self, delimiter: str) -> Iterator[Row]:
        """The first rows that are not empty, a line each, so that a stray quotation mark in a title does no harm.

        A title that was wrapped in its cell is put together again, and its row has the number of its last line.
        The mark that NumPy puts before a header is no cell.
        """
        lines = (line.removeprefix("# ") for line in _unwrapped(self._head, delimiter))
        rows = (Row(line, _split(text, delimiter)) for line, text in enumerate(lines, 1))
        return (row for row in rows if any(map(str.strip, row.cells)))

    def rows(self, delimiter: str, first_line: int) -> Iterator[Row]:
        """The rows that are not empty, from `first_line` on. A quoted cell may span lines."""
        reader = _reader(islice(self.lines(), first_line - 1, None), delimiter)
        line = first_line
        for cells in reader:
            if any(map(str.strip, cells)):
                yield Row(line, cells)
            line = first_line + reader.line_num

    def skip_note(self) -> None:
        """Counts a line that is no part of the table. Raises `InputError` after MOST_NOTES."""
        self._notes += 1
        if self._notes > MOST_NOTES:
            raise InputError(f"has more than {MOST_NOTES:,} lines that are no part of its table")

    def padded(self, row: Row, width: int) -> list[str]:
        """The row's cells, at least `width` of them. Programs leave out empty ones at the end, but finish the line."""
        if any(map(str.strip, row.cells[width:])):
            raise InputError(f"line {row.line} has more cells than the rest of the table")
        self._left_out += max(0, width - len(row.cells))
        if len(row.cells) < width and (row.line == self._unfinished_line or self._left_out > MOST_LEFT_OUT):
            raise InputError(f"is cut short in line {row.line}")
        return row.cells + [""] * (width - len(row.cells))


def _reader(lines: Iterable[str], delimiter: str) -> "Reader":
    if delimiter == " ":
        lines = (line.strip().replace("\t", " ") + "\n" for line in lines)
    return csv.reader(lines, delimiter=delimiter, skipinitialspace=True)


def _split(line: str, delimiter: str) -> list[str]:
    try:
        return next(_reader([line], delimiter))
    except csv.Error:  # with the wrong delimiter, a long line is one overlong cell
        return []


def _unwrapped(lines: list[str], delimiter: str) -> Iterator[str]:
    """As many lines. One of words that ends within quotation marks, which the next one closes, moves into that."""
    carried = ""
    for line, following in zip_longest(lines, lines[1:], fillvalue=""):
        whole = carried + line
        wrapped = whole.count('"') % 2 and following.count('"') % 2 and not _score(_split(whole, delimiter))
        carried = whole.rstrip() + " " if wrapped else ""
        yield "" if wrapped else whole


def _score(cells: list[str]) -> int:
    """Numbers count for a delimiter, and numbers that it leaves stuck together count against it."""
    found = sum(number(cell) is not None for cell in cells)
    stuck = sum(bool(re.search(r"\d[ \t;|]+[+-]?\d", cell)) and number(cell) is None for cell in cells)
    return max(0, found - stuck) if found > 1 else 0


def _as_lines(sheet: Sheet) -> Iterator[str]:
    """A line for each row, so that a line's number is the row's."""
    for cells in sheet:
        line = io.StringIO()
        csv.writer(line, delimiter="\t", lineterminator="\n").writerow(" ".join(cell.splitlines()) for cell in cells)
        yield line.getvalue()


@contextmanager
def opened_tables(path: Path, per_cent_signs: bool = False) -> Iterator[Iterator[Text]]:
    """A text file's one table, or each sheet of a workbook in turn. Faults of CSV become `InputError`.

    With `per_cent_signs`, a cell that a workbook shows as 25% is given so, and not as 0.25.
    """
    if path.stat().st_size > LARGEST_TEXT:
        raise InputError(f"is larger than the {LARGEST_TEXT // 2**20:,} MiB that a text file may have")
    try:
        if is_workbook(path):
            with opened_workbook(path, per_cent_signs) as sheets:
                yield (Text(_as_lines(sheet), name, "\t") for name, sheet in sheets.items())
        else:
            with decoded_file(path) as file:
                yield iter([Text(iter(lambda: file.readline(LONGEST_LINE), ""))])
    except csv.Error:
        raise InputError("has a quotation mark that is never closed, or an overlong cell") from None


@contextmanager
def opened_text(path: Path) -> Iterator[Text]:
    """The lines of a file that is no workbook."""
    with opened_tables(path) as tables:
        yield next(tables)
