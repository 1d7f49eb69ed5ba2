"""A table with a column of wavenumbers, and a column for each spectrum."""

from array import array
from collections.abc import Iterator
from itertools import takewhile

import numpy as np

from mpviewer.errors import InputError
from mpviewer.formats.axis import FAR_INFRARED_TO, MOST_BANDS, is_monotonic, on_one_axis, too_many_bands, wavenumbers
from mpviewer.formats.stored_spectra import (
    FEWEST_BANDS,
    NumberRows,
    StoredSpectra,
    continues,
    is_axis,
    lost_band,
    titled,
    too_few_bands,
)
from mpviewer.formats.text.cells import MISSING, Row, Text, number, numbers
from mpviewer.formats.text.titles import axis_title, is_one_unit, names_axis, stated_unit
from mpviewer.formats.units import Unit

MOST_NOTED = 3  # rows


def first_number(row: Row) -> int | None:
    """The column of the row's first number, or None unless it holds at least two."""
    found = (column for column, cell in enumerate(row.cells) if number(cell) is not None)
    first = next(found, None)
    return first if next(found, None) is not None else None


def _numbers_in_columns(
    text: Text, rows: Iterator[Row], columns: list[int], width: int
) -> tuple[np.ndarray, np.ndarray, list[int], Row | None]:
    """The first two columns in full precision, all columns, the line of each row, and any row of numbers below."""
    lines: list[int] = []
    leading = array("d")
    values = NumberRows(len(columns))
    odd_row = None  # a total or a note if the table has ended, and a fault if it goes on
    for row in rows:
        if number(row.cell(columns[0])) is None and not (row.cell(columns[0]) == "" and first_number(row)):
            text.skip_note()
            if not row.is_comment and any(number(cell) is not None for cell in row.cells):
                odd_row = odd_row or row
            continue
        if odd_row:
            raise InputError(f"line {odd_row.line} has '{odd_row.cell(columns[0])[:30]}' where a wavenumber belongs")
        if len(lines) == MOST_BANDS:
            raise too_many_bands()
        padded = text.padded(row, width)
        found = numbers([padded[column] for column in columns], row.line)
        values.add(found)
        leading.extend(found[:2].clip(-1e30, 1e30))
        lines.append(row.line)
    return np.frombuffer(leading).reshape(-1, 2), values.array(), lines, odd_row


def _not_an_axis(axis: np.ndarray, lines: list[int]) -> InputError:
    if len(axis) < FEWEST_BANDS:
        return too_few_bands()
    if is_monotonic(axis) or not np.median(np.nan_to_num(axis)) > FAR_INFRARED_TO:
        return InputError("has no wavenumbers in a column or in its header (write them as 4000, not as 4,000)")
    rises = axis[1:] > axis[:-1]
    wrong = np.argmin(rises if rises.mean() > 0.5 else axis[1:] < axis[:-1]) + 1
    return InputError(f"line {lines[wrong]} has a wavenumber that repeats or is out of order")


def _number_columns(first: list[Row], width: int) -> list[int]:
    """Columns that begin with words and no number are remarks."""
    worded = {column for row in first for column, cell in enumerate(row.cells) if cell.strip().lower() not in MISSING}
    worded -= {column for row in first for column, cell in enumerate(row.cells) if number(cell) is not None}
    return [column for column in range(first_number(first[-1]) or 0, width) if column not in worded]


def _groups(leading: np.ndarray, values: np.ndarray, titles: list[str]) -> list[tuple[int, np.ndarray, list[int]]]:
    """Each axis, by its place among the columns and with its values, and the places of its spectra.

    Some programs give each spectrum a column of wavenumbers of its own. Of two axes side by side, such as cm⁻¹ and µm,
    or row numbers and cm⁻¹, the first that has a title counts.
    """
    groups: list[tuple[int, np.ndarray, list[int]]] = []
    before: list[int] = []
    for place, title in enumerate(titles):
        column = leading[:, place] if place < 2 else values[:, place].astype(float)
        listed = column[np.isfinite(column)]
        if is_axis(listed) and title and groups and not groups[-1][2]:
            if not titles[groups[-1][0]]:
                groups[-1] = place, column, []
        elif is_axis(listed) and (not groups or (groups[-1][2] and (title or np.ptp(listed) > FAR_INFRARED_TO))):
            groups.append((place, column, [] if groups else before))
        elif groups and len(listed):
            groups[-1][2].append(place)
        elif len(np.unique(np.diff(listed))) > 1:
            before.append(place)  # unless it only counts the rows
    return groups


def _fields_above(above: list[Row], title_column: int, columns: list[int]) -> tuple[dict[str, list[str]], Unit | None]:
    """The rows that say something of most spectra, nearest first, and the unit if they or others state it."""
    rows = [(row.cell(title_column), [row.cell(column) for column in columns]) for row in reversed(above)]
    rows = [
        (title, cells)
        for title, cells in rows
        if sum(cell.lower() not in MISSING for cell in cells) > len(cells) / 2 or title.lower() == "specimen"
    ]
    named = [(title, cells) for title, cells in rows if not is_one_unit(cells)]
    unit = stated_unit([cells for _, cells in rows[:2]], above)
    return titled([title for title, _ in named], [cells for _, cells in named]), unit


def _lost_rows(above: list[Row], below: Row | None, columns: list[int], values: np.ndarray) -> list[Row]:
    """The rows at either end of the table that go on with its spectra, but whose wavenumbers are no numbers."""

    def is_lost(row: Row, neighbour: np.ndarray) -> bool:
        return not names_axis(row.cell(columns[0])) and continues(
            [row.cell(each) for each in columns[1:]], neighbour[1:]
        )

    lost = list(takewhile(lambda row: is_lost(row, values[0]), reversed(above)))
    return [*lost, below] if below and is_lost(below, values[-1]) else lost


def _over_its_columns(row: Row, first: list[Row], delimiter: str) -> Row:
    """A row above the table, with its titles over the columns of the `first` rows of numbers.

    Where there is no telling which title is whose, it is one cell, which names no spectrum.
    """
    width = max(column for each in first for column, cell in enumerate(each.cells) if cell.strip()) + 1
    surplus = len(row.cells) - width
    if surplus == -1 and width > 2 and first[0].cell(0) in ("0", "1"):  # R gives its row numbers no title
        return Row(row.line, ["", *row.cells])
    if surplus > 0 and delimiter == " " and names_axis(row.cell(surplus)):  # as in "Wavenumber (cm-1)"
        return Row(row.line, [" ".join(row.cells[: surplus + 1]), *row.cells[surplus + 1 :]])
    if width > 2 and ((surplus > 0 and delimiter == " ") or (surplus == -1 and not names_axis(row.cell(0)))):
        return Row(row.line, [" ".join(row.cells)])
    return row


def read_columns(text: Text, delimiter: str, above: list[Row], first: list[Row]) -> StoredSpectra:
    """The spectra of a table in columns, given its `first` rows of numbers and the rows `above` them."""
    above = [_over_its_columns(row, first, delimiter) for row in above]
    width = max(len(row.cells) for row in above[-1:] + first)
    columns = _number_columns(first, width)
    if delimiter == "," and len(columns) == 4 and not above and not any("." in "".join(row.cells) for row in first):
        raise InputError("uses the comma both between cells and in numbers; save it with semicolons or decimal points")
    leading, values, lines, below = _numbers_in_columns(text, text.rows(delimiter, first[0].line), columns, width)
    lost = _lost_rows(above, below, columns, values)
    above = [row for row in above if row not in lost]
    titles = [" ".join(filter(names_axis, (row.cell(column) for row in above[-2:]))) for column in columns]
    groups = _groups(leading, values, titles)
    if not groups:
        raise _not_an_axis(leading[:, 0], lines)
    kept = [columns[place] for *_, places in groups for place in places]
    if not kept:
        raise too_few_bands()
    parts = []
    for place, column, places in groups:
        listed = np.isfinite(column)
        axis, notes = wavenumbers(column[listed], axis_title([titles[place] or titles[groups[0][0]]], above))
        parts.append((axis, values[:, places][listed].T))
        unplaced = np.flatnonzero(~listed & np.isfinite(values[:, places]).any(1))
        lost += [Row(lines[row], []) for row in unplaced[:MOST_NOTED]]
    notes += tuple(lost_band(f"Line {row.line}", row.cell(columns[0])) for row in lost[:MOST_NOTED])
    fields, unit = _fields_above(above, columns[groups[0][0]], kept)
    return StoredSpectra(*on_one_axis(parts), fields, [f"column {column + 1}" for column in kept], unit, notes)
