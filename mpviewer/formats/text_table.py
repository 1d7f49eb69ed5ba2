"""Finds the spectra in a table of text, whether they lie in rows or in columns. Every text reader starts here."""

import re
from array import array
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain, islice
from pathlib import Path

import numpy as np

from mpviewer.errors import InputError
from mpviewer.formats.axis import (
    FAR_INFRARED_TO,
    LOWEST_INFRARED,
    MOST_BANDS,
    could_be_micrometres,
    is_steady,
    names_wavenumber,
    on_one_axis,
    too_many_bands,
    wavenumbers,
)
from mpviewer.formats.text_cells import MISSING, Row, Text, number, numbers, opened_text
from mpviewer.formats.units import LARGEST_VALUE, Unit, unit_named

TEXT_SUFFIXES = (".csv", ".tsv", ".txt", ".dpt", ".prn", ".asc", ".xy")
FEWEST_BANDS = 20
MOST_VALUES, MOST_FIELD_CELLS = 2**27, 2**23
SURE_ROWS = 5  # of numbers, that show where a table in columns begins
SUMMARIES = {"total", "totals", "grand total", "subtotal", "sum", "summe", "gesamt"}
_BAND_TITLE = re.compile(r"(?:x|wn_?)?([^a-z]+?(?:e[+-]?\d+)?) ?(cm\S*|1/cm|nm|\Sm)?", re.IGNORECASE)
_UNIT_TITLE = re.compile(
    r"%\s*[tr]\b|\b[tr]\s*[(\[]?%|log\d*\s*\(?1/|absorban|(?:transmit|reflec)t?an|kubelka|single.?beam"
)
_AXIS_TITLE = re.compile(
    r"^wavel|^wellenl|raman ?shift|(?:^|[(\[/] ?)(?:[nu]m|[^\x00-\x7f]m|micro(?:n|met..)s?)[)\]]?$"
)
_UNIT_WORD = re.compile(r"(?:a|t|r|Abs\.?|abs\.?|(?i:extinktion|extinction|transmission))(?: ?[(\[].*)?|[ATR]")
_UNIT_KEY = re.compile(
    r"#*\s*(?:x?y[ -]?(?:units?|axis|label)|units?|ordinate|data ?(?:type|mode))\b\W*?[=:\t ]\s*(.+)"
)


@dataclass(frozen=True, eq=False)
class Table:
    wavenumber: np.ndarray  # cm⁻¹, ascending
    values: np.ndarray  # (n, bands) float32 as stored; NaN where a cell is empty
    fields: dict[str, list[str]]  # the other cells of each spectrum, by their lower-case title, in the file's order
    places: list[str]  # where each spectrum stands, such as "line 7"
    unit: Unit | None  # if the file states it
    notes: tuple[str, ...]

    def field(self, *titles: str) -> list[str] | None:
        """The first of `titles` that the table has. Spaces and underscores do not count."""
        found = {re.sub(r"[ _-]", "", title): cells for title, cells in reversed(self.fields.items())}
        return next((found[title] for title in titles if title in found), None)

    def worded_fields(self) -> list[list[str]]:
        return [cells for cells in self.fields.values() if any(cell and number(cell) is None for cell in cells)]


def too_few_bands() -> InputError:
    return InputError(
        f"holds no spectrum: it needs at least {FEWEST_BANDS} wavenumbers with a value for each, "
        "and a list of peaks is not enough"
    )


def _is_axis(values: np.ndarray) -> bool:
    """Steady, in a range that spectra have, and no count of the rows or columns."""
    if len(values) < FEWEST_BANDS or not is_steady(values):
        return False
    counts = values[0] in (0, 1) and values[-1] == values[0] + len(values) - 1
    return not counts and (values.max() >= FAR_INFRARED_TO or could_be_micrometres(values))


def _title_unit(title: str) -> Unit | None:
    """A title is as often a sample's name: ABS is a plastic, and "PE in transmission" may be absorbance."""
    if _UNIT_WORD.fullmatch(title):
        return unit_named(re.sub(r"[(\[]a\.?u.*", "", title))
    found = _UNIT_TITLE.search(title.lower())
    return unit_named("%" * ("%" in title or "percent" in title.lower()) + title[found.start() :]) if found else None


def _stated_unit(titles: list[list[str]], above: list[Row]) -> Unit | None:
    """From a line such as "YUNITS=%T" above the table, or from a title that each spectrum has."""
    stated = [_UNIT_KEY.match(" ".join(row.cells).strip().lower()) for row in above]
    units = {unit_named(found[1]) for found in stated if found} - {None}
    for cells in titles:
        named = {_title_unit(cell) for cell in set(cells)}
        if None not in named:
            units |= named
    if len({unit.is_light for unit in units if unit}) > 1:
        raise InputError("mixes absorbance with transmittance or reflectance; keep one unit in a file")
    return min(filter(None, units), default=None)


def _axis_title(titles: list[str], above: list[Row]) -> str:
    keyed = [" ".join(row.cells) for row in above if re.match(r"#*\s*xy?[ -]?units?\b", row.cell(0), re.IGNORECASE)]
    return " ".join(titles + keyed)


class _Values:
    """Rows of numbers, gathered without an object for each."""

    def __init__(self, width: int) -> None:
        self._width, self._values = width, array("f")

    def add(self, values: np.ndarray) -> None:
        if len(self._values) > MOST_VALUES:
            raise InputError(f"has more than the {MOST_VALUES:,} values that a table may have")
        self._values.frombytes(np.where(np.abs(values) < 1e3 * LARGEST_VALUE, values, np.nan).astype("f").tobytes())

    def array(self) -> np.ndarray:
        return np.frombuffer(self._values, np.float32).reshape(-1, self._width)


def _padded(row: Row, width: int, text: Text) -> list[str]:
    """Programs leave out empty cells at the end of a row, but they finish the line."""
    if any(map(str.strip, row.cells[width:])):
        raise InputError(f"line {row.line} has more cells than the rest of the table")
    if len(row.cells) < width and row.line == text.unfinished_line:
        raise InputError(f"is cut short in line {row.line}")
    return row.cells + [""] * (width - len(row.cells))


def _band_columns(row: Row) -> dict[int, float]:
    """The wavenumber of each column, if the row is the header of spectra in rows."""
    if len(row.cells) < FEWEST_BANDS:
        return {}
    titles = ((column, _BAND_TITLE.fullmatch(cell.strip())) for column, cell in enumerate(row.cells))
    bands = {column: value for column, title in titles if title and (value := number(title[1])) is not None}
    axis = np.array(list(bands.values()))
    if len(axis) > MOST_BANDS:
        raise too_many_bands()
    if len(axis) < FEWEST_BANDS or (np.isfinite(axis).all() and np.ptp(axis) == len(axis) - 1 < FAR_INFRARED_TO):
        return {}  # samples that are numbered in sequence
    if _is_axis(axis):
        return bands
    if abs((axis[1:] > axis[:-1]).mean() - 0.5) > 0.35 and _is_axis(np.unique(axis)) and axis.min() > LOWEST_INFRARED:
        raise InputError(f"line {row.line} should be the header, but its wavenumbers repeat or are out of order")
    return {}


def _in_rows(text: Text, rows: Iterator[Row], header: Row, bands: dict[int, float], above: list[Row]) -> Table:
    first = list(islice(rows, 1))
    if first and len(first[0].cells) == len(header.cells) + 1 and first[0].cells[-1].strip() and 0 in bands:
        header = Row(header.line, ["", *header.cells])  # R gives the column of names no cell in the header
        bands = {column + 1: value for column, value in bands.items()}
    columns, width = list(bands), max(column for column, cell in enumerate(header.cells) if cell.strip()) + 1
    others = [column for column in range(width) if column not in bands]
    gaps = [column for column in others if columns[0] < column < columns[-1] and not header.cell(column)]
    cells: list[list[str]] = []
    values, places, notes = _Values(len(columns)), [], []
    for row in chain(first, rows):
        words = [row.cell(column) for column in others]
        if row.cells == header.cells or (row.cell(0).startswith("#") and len(row.cells) < width):
            continue
        if not any(number(row.cell(column)) is not None for column in columns):
            continue  # a note under the table, or a spectrum that was not measured
        if SUMMARIES.intersection(word.lower().rstrip(":") for word in words):
            notes.append(f"Line {row.line} is a total, and was left out.")
            continue
        padded = _padded(row, width, text)
        if any(map(row.cell, gaps)):
            raise InputError(f"line {row.line} has a value in a column that has no wavenumber")
        if len(others) * len(cells) > MOST_FIELD_CELLS:
            raise InputError(f"has more than the {MOST_FIELD_CELLS:,} cells of text that a table may have")
        values.add(numbers([padded[column] for column in columns], row.line))
        cells.append(words)
        places.append(f"line {row.line}")
    if not cells:
        raise InputError("has no spectra under its header")
    fields = _fields([header.cell(column) for column in others], [list(each) for each in zip(*cells, strict=True)])
    titles = [header.cell(columns[0]), *(title for title in fields if re.search("wave|raman|shift", title))]
    axis, inferred = wavenumbers(np.array(list(bands.values())), _axis_title(titles, above))
    unit_titles = [each for title, each in fields.items() if title in ("unit", "units") or "wave" in title]
    unit = _stated_unit(unit_titles, above)
    order = slice(None, None, 1 if axis[0] < axis[-1] else -1)
    return Table(axis[order], values.array()[:, order], fields, places, unit, (*inferred, *notes[:3]))


def _fields(titles: list[str], cells: list[list[str]]) -> dict[str, list[str]]:
    fields: dict[str, list[str]] = {}
    for place, (title, each) in enumerate(zip(titles, cells, strict=True)):
        if any(each):
            fields[title.lower() if title.lower() not in fields else f"{title.lower()} {place}"] = each
    return fields


def _first_number(row: Row) -> int | None:
    """Its column, if the row has another."""
    found = (column for column, cell in enumerate(row.cells) if number(cell) is not None)
    first = next(found, None)
    return first if next(found, None) is not None else None


def _numbers_in_columns(
    text: Text, rows: Iterator[Row], columns: list[int], width: int
) -> tuple[np.ndarray, np.ndarray, list[int]]:
    """The first two columns in full precision, all columns, and the line of each row."""
    lines: list[int] = []
    leading, values, stray = array("d"), _Values(len(columns)), None
    for row in rows:
        if number(row.cell(columns[0])) is None and not (row.cell(columns[0]) == "" and _first_number(row)):
            if not row.cell(0).startswith("#") and any(number(row.cell(column)) is not None for column in columns):
                stray = stray or row  # a total or a note if the table has ended, and a fault if it goes on
            continue
        if stray:
            raise InputError(f"line {stray.line} has '{stray.cell(columns[0])[:30]}' where a wavenumber belongs")
        if len(lines) == MOST_BANDS:
            raise too_many_bands()
        padded = _padded(row, width, text)
        found = numbers([padded[column] for column in columns], row.line)
        values.add(found)
        leading.extend(found[:2].clip(-1e30, 1e30))
        lines.append(row.line)
    return np.frombuffer(leading).reshape(-1, 2), values.array(), lines


def _not_an_axis(axis: np.ndarray, lines: list[int]) -> InputError:
    if len(axis) < FEWEST_BANDS:
        return too_few_bands()
    if is_steady(axis) or not np.median(axis) > FAR_INFRARED_TO:
        return InputError("has no wavenumbers, in its first column or in its header")
    rises = axis[1:] > axis[:-1]
    wrong = np.argmin(rises if rises.mean() > 0.5 else axis[1:] < axis[:-1]) + 1
    return InputError(f"line {lines[wrong]} has a wavenumber that repeats or is out of order")


def _number_columns(first: list[Row], width: int) -> list[int]:
    """Columns that begin with words and no number are remarks."""
    worded = {column for row in first for column, cell in enumerate(row.cells) if cell.strip().lower() not in MISSING}
    worded -= {column for row in first for column, cell in enumerate(row.cells) if number(cell) is not None}
    return [column for column in range(_first_number(first[-1]) or 0, width) if column not in worded]


def _groups(leading: np.ndarray, values: np.ndarray, titles: list[str]) -> list[tuple[int, np.ndarray, list[int]]]:
    """Each axis, by its place among the columns and with its values, and the places of its spectra.

    Some programs give each spectrum a column of wavenumbers of its own.
    """
    groups: list[tuple[int, np.ndarray, list[int]]] = []
    before: list[int] = []
    for place, title in enumerate(titles):
        column = leading[:, place] if place < 2 else values[:, place].astype(float)
        listed = column[np.isfinite(column)]
        if _is_axis(listed) and (not groups or (groups[-1][2] and (title or np.ptp(listed) > FAR_INFRARED_TO))):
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
    named = [(title, cells) for title, cells in rows if not _is_one_unit(cells)]
    unit = _stated_unit([cells for _, cells in rows[:2]], above)
    return _fields([title for title, _ in named], [cells for _, cells in named]), unit


def _in_columns(text: Text, delimiter: str, above: list[Row], first: list[Row]) -> Table:
    width = max(len(row.cells) for row in above[-1:] + first)
    columns = _number_columns(first, width)
    if delimiter == "," and len(columns) == 4 and not above and not any("." in "".join(row.cells) for row in first):
        raise InputError("uses the comma both between cells and in numbers; save it with semicolons or decimal points")
    leading, values, lines = _numbers_in_columns(text, text.rows(delimiter, first[0].line), columns, width)
    titles = [" ".join(filter(_names_axis, (row.cell(column) for row in above[-2:]))) for column in columns]
    groups = _groups(leading, values, titles)
    if not groups:
        raise _not_an_axis(leading[:, 0], lines)
    kept = [columns[place] for *_, places in groups for place in places]
    if not kept:
        raise too_few_bands()
    parts, notes = [], tuple[str, ...]()
    for place, column, places in groups:
        listed = np.isfinite(column)
        axis, notes = wavenumbers(column[listed], _axis_title([titles[place] or titles[groups[0][0]]], above))
        parts.append((axis, values[:, places][listed].T))
    fields, unit = _fields_above(above, columns[groups[0][0]], kept)
    return Table(*on_one_axis(parts), fields, [f"column {column + 1}" for column in kept], unit, notes)


def _is_one_unit(cells: list[str]) -> bool:
    return len(set(cells)) == 1 and _title_unit(cells[0]) is not None


def _names_axis(title: str) -> bool:
    return names_wavenumber(title) or bool(_AXIS_TITLE.search(title.lower()))


def _only_counts(row: Row) -> bool:
    """Whether it is the header 0, 1, 2, ... that pandas writes."""
    return [cell.strip() for cell in row.cells] == list(map(str, range(len(row.cells))))


def _start(text: Text, delimiter: str) -> tuple[list[Row], list[Row], dict[int, float]]:
    """The rows above the table; then its header and wavenumbers, or for spectra in columns its first rows."""
    seen: list[Row] = []
    run, column = 0, None
    for row in text.head(delimiter):
        if bands := _band_columns(row):
            return seen, [row], bands
        seen.append(row)
        first = None if _only_counts(row) else _first_number(row)
        run, column = (run + 1 if first == column else 1), first
        if run == SURE_ROWS and column is not None:
            for before in reversed(seen[:-run]):  # rows whose values are missing
                if number(before.cell(column)) is None or len(before.cells) <= column + 1 or _only_counts(before):
                    break
                run += 1
            return seen[:-run], seen[-run:], {}
    raise too_few_bands()


def header_titles(path: Path) -> list[str]:
    """The lower-case titles of a table with spectra in rows, without reading its spectra."""
    with opened_text(path) as text:
        _, (header, *_), bands = _start(text, text.delimiter())
    return [cell.strip().lower() for column, cell in enumerate(header.cells) if bands and column not in bands]


def read_table(path: Path) -> Table:
    with opened_text(path) as text:
        delimiter = text.delimiter()
        above, first, bands = _start(text, delimiter)
        if bands:
            return _in_rows(text, text.rows(delimiter, first[0].line + 1), first[0], bands, above)
        return _in_columns(text, delimiter, above, first)
