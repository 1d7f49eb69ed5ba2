"""Finds the spectra in a table, whether they lie in rows or in columns. Every reader of tables starts here."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import islice
from pathlib import Path
from typing import NamedTuple

import numpy as np

from mpviewer.errors import InputError
from mpviewer.formats.axis import MOST_BANDS, runs_evenly
from mpviewer.formats.stored_spectra import NoSpectraError, StoredSpectra, joined_sheets, too_few_bands
from mpviewer.formats.text import open_specy
from mpviewer.formats.text.cells import MISSING, Row, Text, number, opened_tables
from mpviewer.formats.text.columns import first_number, read_columns
from mpviewer.formats.text.rows import band_columns, read_rows
from mpviewer.formats.text.sheet import word_delimiter
from mpviewer.formats.text.workbook import WORKBOOK_SUFFIXES, is_workbook

TEXT_SUFFIXES = (".csv", ".tsv", ".txt", ".dpt", ".prn", ".asc", ".xy")
XYZ_SUFFIX = ".xyz"  # x, y and a spectrum in each row, under a header of wavenumbers alone
SURE_ROWS = 5  # of numbers, that show where a table in columns begins
AXIS_WITHIN_COLUMNS = 10
WIDEST_LISTING = 200  # cells; a wider table is more likely spectra that lack their wavenumbers


class Start(NamedTuple):
    """Where a table begins."""

    text: Text
    delimiter: str
    above: list[Row]
    first: list[Row]  # the header of spectra in rows, or the first rows of spectra in columns
    bands: dict[int, float]  # the wavenumber of each column; empty for spectra in columns


def has_table_suffix(path: Path) -> bool:
    """Whether the name is that of delimited text, or of a workbook that can be read."""
    return path.suffix.lower() in (*TEXT_SUFFIXES, XYZ_SUFFIX, *WORKBOOK_SUFFIXES)


def _only_counts(row: Row) -> bool:
    """Whether it is the header 0, 1, 2, ... that pandas writes."""
    return [cell.strip() for cell in row.cells] == list(map(str, range(len(row.cells))))


def _start(text: Text) -> Start:
    delimiter = text.delimiter()
    seen: list[Row] = []
    run = 0  # of rows whose first number is in `column`
    column = None
    for row in text.head(delimiter):
        if len(row.cells) > MOST_BANDS:
            raise InputError(f"line {row.line} has more than the {MOST_BANDS:,} cells that a line may have")
        if bands := band_columns(row):
            return Start(text, delimiter, seen, [row], bands)
        seen.append(row)
        first = None if _only_counts(row) else first_number(row)
        run = run + 1 if first == column else 1
        column = first
        if run == SURE_ROWS and column is not None:
            for before in reversed(seen[:-run]):  # rows whose values are missing
                if number(before.cell(column)) is None or len(before.cells) <= column + 1 or _only_counts(before):
                    break
                run += 1
            return Start(text, delimiter, seen[:-run], seen[-run:], {})
    raise too_few_bands()


def _xyz_start(text: Text) -> Start:
    delimiter = text.delimiter()
    above: list[Row] = []
    rows = text.head(delimiter)
    for row in rows:
        if first_number(row) is None:
            above.append(row)
            continue
        axis = [value for value in map(number, row.cells) if value is not None]
        below = next(rows, row)
        if sum(number(cell) is not None for cell in below.cells) > len(axis) + 2 or len(below.cells) < len(axis) + 2:
            break
        titles = [cell for cell in row.cells if cell.strip() and number(cell) is None]
        header = Row(row.line, [*(titles if len(titles) == 2 else "xy"), *map(str, axis)])
        return Start(text, delimiter, above, [header], dict(enumerate(axis, 2)))
    raise NoSpectraError("is no .xyz map: that has a row of wavenumbers, and then x, y and a spectrum in each row")


def _has_axis(start: Start) -> bool:
    """Whether the head of the table shows wavenumbers, so that it is meant as spectra even if it is damaged."""
    if start.bands:
        return True
    rows = [row for row in start.text.head(start.delimiter) if row.line >= start.first[0].line]
    columns = (np.array([number(row.cell(column)) for row in rows], float) for column in range(AXIS_WITHIN_COLUMNS))
    return any(runs_evenly(values[np.isfinite(values)]) for values in columns)


def _starts(path: Path, tables: Iterator[Text]) -> Iterator[Start]:
    """That of a text file, or that of each of a workbook's sheets that has spectra."""
    for text in tables:
        if not is_workbook(path):
            yield _xyz_start(text) if path.suffix.lower() == XYZ_SUFFIX else _start(text)
            continue
        try:
            start = _start(text)
        except NoSpectraError:
            continue
        if _has_axis(start):
            yield start


def holds_spectra(path: Path) -> bool:
    """Whether a table has wavenumbers, in its header or in a column. Only its head is read."""
    try:
        with opened_tables(path) as tables:
            return any(map(_has_axis, _starts(path, tables)))
    except NoSpectraError:
        return False


def _has_word(row: Row) -> bool:
    return any(number(cell) is None and cell.strip().lower() not in MISSING for cell in row.cells)


def is_listing(path: Path) -> bool:
    """Whether it is a table of words and no spectra, such as a list of samples or of results. A damaged one is not."""
    try:
        if not has_table_suffix(path) or holds_spectra(path):
            return False
        with opened_tables(path) as tables:
            rows = [row for text in tables for row in islice(text.head(word_delimiter(text)), 100)]
    except (InputError, OSError):
        return False
    return 2 * sum(_has_word(row) and len(row.cells) < WIDEST_LISTING for row in rows) > len(rows)


def header_titles(path: Path) -> list[str]:
    """The lower-case titles of a table with spectra in rows, without reading its spectra."""
    with opened_tables(path) as tables:
        for start in _starts(path, tables):
            cells = enumerate(start.first[0].cells)
            return [cell.strip().lower() for column, cell in cells if start.bands and column not in start.bands]
    raise too_few_bands()


def _read(path: Path, start: Start) -> StoredSpectra:
    text, delimiter, above, first, bands = start
    try:
        if bands:
            return read_rows(text, delimiter, first[0], bands, above)
        if header := next(filter(open_specy.is_long_header, above), None):
            return open_specy.read_long_table(path, text.rows(delimiter, header.line + 1), header)
        return read_columns(text, delimiter, above, first)
    except InputError as error:
        raise type(error)(f"sheet '{text.sheet}' {error.cause}") if text.sheet else error from None


def read_table(path: Path, first_sheet_only: bool = False) -> StoredSpectra:
    """The spectra in delimited text, or in the sheets of a workbook, in either layout."""
    with opened_tables(path) as tables:
        starts = list(_starts(path, tables))
        if not starts:
            raise too_few_bands()
        if len(starts) > 1 and not first_sheet_only:
            return joined_sheets({start.text.sheet: _read(path, start) for start in starts})
        table = _read(path, starts[0])
    others = ", ".join(f"'{start.text.sheet}'" for start in starts[1:])
    note = f"Only the sheet '{starts[0].text.sheet}' was read, and not {others}."
    return replace(table, notes=(*table.notes, note)) if others else table
