"""A table with a row for each spectrum, under a header of wavenumbers."""

import re
from collections import defaultdict
from itertools import chain, islice

import numpy as np

from mpviewer.errors import InputError
from mpviewer.formats.axis import FAR_INFRARED_TO, LOWEST_INFRARED, could_be_micrometres, runs_evenly, wavenumbers
from mpviewer.formats.stored_spectra import (
    FEWEST_BANDS,
    NumberRows,
    StoredSpectra,
    continues,
    is_axis,
    lost_band,
    titled,
)
from mpviewer.formats.text.cells import Row, Text, number, numbers
from mpviewer.formats.text.titles import LONGEST_TITLE, axis_title, names_axis, stated_unit

MOST_FIELD_CELLS = 2**23
TOTALS = {"total", "totals", "grand total", "subtotal", "sum", "summe", "gesamt"}
_BAND_TITLE = re.compile(  # a prefix, the number, and a unit
    r"(cm-1\D|[^\W\d]\D*|)([^a-z]+?(?:e[+-]?\d+)?)[ _(\[]*(?:cm\S*|1/cm|\Sm)?[)\]]?", re.IGNORECASE
)
PLAIN_PREFIXES = ("", "x", "wn", "wn_")  # which no one gives to the names of samples


def _titled_numbers(row: Row) -> tuple[str, dict[int, float]]:
    """The commonest prefix before a number, as "wvn" in "wvn3992.6", and the number of each column that has it.

    Programs that make variable names of the titles write "x3992_6".
    """
    by_prefix: dict[str, dict[int, float]] = defaultdict(dict)
    for column, cell in enumerate(row.cells):
        title = _BAND_TITLE.fullmatch(cell.strip()[:LONGEST_TITLE])
        if title and (value := number(title[2].replace("_", ".") if title[1] else title[2])) is not None:
            by_prefix["" if title[1].lower() in PLAIN_PREFIXES else title[1].lower()][column] = value
    return max(by_prefix.items(), key=lambda item: len(item[1]), default=("", {}))


def _names_samples(row: Row, bands: dict[int, float]) -> bool:
    """Whether prefixed titles, such as S1001 or t300, are the names of spectra in columns."""
    axis = np.array(list(bands.values()))
    has_axis_column = any(names_axis(cell) for column, cell in enumerate(row.cells[:2]) if column not in bands)
    return has_axis_column or not runs_evenly(axis) or not (axis.min() > LOWEST_INFRARED or could_be_micrometres(axis))


def band_columns(row: Row) -> dict[int, float]:
    """The wavenumber of each column, if the row is the header of spectra in rows."""
    if len(row.cells) < FEWEST_BANDS:
        return {}
    prefix, bands = _titled_numbers(row)
    if prefix and _names_samples(row, bands):
        return {}
    axis = np.array(list(bands.values()))
    if len(axis) < FEWEST_BANDS or np.ptp(axis.clip(-1e9, 1e9)) == len(axis) - 1 < FAR_INFRARED_TO:
        return {}  # samples that are numbered in sequence
    if is_axis(axis):
        return bands
    if abs((axis[1:] > axis[:-1]).mean() - 0.5) > 0.35 and is_axis(np.unique(axis)) and axis.min() > LOWEST_INFRARED:
        raise InputError(f"line {row.line} should be the header, but its wavenumbers repeat or are out of order")
    return {}


def _lost_columns(header: Row, cells: dict[int, list[str]], columns: list[int], values: np.ndarray) -> list[int]:
    """The columns beside or among the bands that go on with the spectra, but whose titles are no wavenumbers."""
    lost = []
    for column, each in cells.items():
        nearest = min(int(np.searchsorted(columns, column)), len(columns) - 1)
        is_beside = columns[0] - 1 <= column <= columns[-1] + 1
        is_position = re.match(r"(?:map.?)?[xy](?![a-z0-9])", header.cell(column), re.IGNORECASE)
        if is_beside and not is_position and continues(each, values[:, nearest]):
            lost.append(column)
    return lost


def _lacks_title_of_row_names(header: Row, first: Row, bands: dict[int, float]) -> bool:
    """R gives the column of names, which are 1, 2, ... unless the user set others, no cell in the header."""
    has_one_more = len(first.cells) == len(header.cells) + 1 and bool(first.cells[-1].strip())
    return has_one_more and (0 in bands or first.cell(0) in ("0", "1"))


def read_rows(text: Text, delimiter: str, header: Row, bands: dict[int, float], above: list[Row]) -> StoredSpectra:
    """The spectra in the rows under `header`. `bands` is from `band_columns`; `above` may state the unit."""
    rows = text.rows(delimiter, header.line + 1)
    first = list(islice(rows, 1))
    if first and _lacks_title_of_row_names(header, first[0], bands):
        header = Row(header.line, ["", *header.cells])
        bands = {column + 1: value for column, value in bands.items()}
    columns = list(bands)
    width = max(column for column, cell in enumerate(header.cells) if cell.strip()) + 1
    others = [column for column in range(width) if column not in bands]
    gaps = [column for column in others if columns[0] < column < columns[-1] and not header.cell(column)]
    cells: list[list[str]] = []
    values = NumberRows(len(columns))
    places = []
    notes = []
    for row in chain(first, rows):
        if row.cells == header.cells or (row.is_comment and len(row.cells) < width):
            continue
        has_values = any(number(cell) is not None for column, cell in enumerate(row.cells) if column in bands)
        if not has_values and (row is first[0] or sum(map(bool, row.cells)) < len(columns) / 2):
            text.skip_note()  # units, or a note under the table
            continue
        if delimiter == " " and not cells and len(row.cells) < width:
            raise InputError(
                f"has {width} titles in line {header.line} but {len(row.cells)} cells in line {row.line}; "
                "put titles that have spaces in quotation marks, or save it with tabs or commas"
            )
        words = [row.cell(column) for column in others]
        padded = text.padded(row, width)
        if TOTALS.intersection(word.lower().rstrip(":") for word in words):
            notes.append(f"Line {row.line} is a total, and was left out.")
            continue
        if any(map(row.cell, gaps)):
            raise InputError(f"line {row.line} has a value in a column that has no wavenumber")
        if len(others) * len(cells) > MOST_FIELD_CELLS:
            raise InputError(f"has more than the {MOST_FIELD_CELLS:,} cells of text that a table may have")
        values.add(numbers([padded[column] for column in columns], row.line))
        cells.append(words)
        places.append(f"line {row.line}")
    if not cells:
        raise InputError("has no spectra under its header")
    by_column = dict(zip(others, map(list, zip(*cells, strict=True)), strict=True))
    for column in _lost_columns(header, by_column, columns, values.array()):
        notes.append(lost_band(f"Column {column + 1}", header.cell(column)))
        del by_column[column]
    fields = titled([header.cell(column) for column in by_column], list(by_column.values()))
    before = [header.cell(column).lower() for column in range(columns[0])]
    titles = [header.cell(columns[0]), *(title for title in before if re.search("wave|raman|shift", title))]
    axis, inferred = wavenumbers(np.array(list(bands.values())), axis_title(titles, above))
    unit_titles = [each for title, each in fields.items() if title in ("unit", "units") or "wave" in title]
    unit = stated_unit(unit_titles, above)
    order = slice(None, None, 1 if axis[0] < axis[-1] else -1)
    return StoredSpectra(axis[order], values.array()[:, order], fields, places, unit, (*inferred, *notes[:3]))
