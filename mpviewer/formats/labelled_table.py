"""Reads labelled spectra from text: a header of wavenumbers, then a row for each spectrum with its label first."""

import csv
import re
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from mpviewer.errors import InputError
from mpviewer.formats.units import Unit, evident_unit, to_absorbance

LARGEST_TABLE = 512 * 2**20
FEWEST_BANDS = 20
MISSING = {"", "na", "n/a", "#n/a", "nan", "null", "none", "-"}
NUMBER = re.compile(r"[+-]?(\d+[.,]?\d*|[.,]\d+)(e[+-]?\d+)?", re.IGNORECASE | re.ASCII)


@dataclass(frozen=True, eq=False)
class LabelledSpectra:
    wavenumber: np.ndarray
    absorbance: np.ndarray  # (n, bands); NaN where a cell is empty
    label: np.ndarray


def _cells(line: str, delimiter: str) -> list[str]:
    cells = [
        cell.strip().replace("−", "-") for cell in next(csv.reader([line], delimiter=delimiter, skipinitialspace=True))
    ]
    while cells and not cells[-1]:
        cells.pop()
    return cells


def _find_header(lines: list[str]) -> tuple[int, str]:
    """The first line that is full of numbers, and its delimiter; a title may come before it."""
    for number, line in enumerate(lines):
        for delimiter in "\t;|,":
            if sum(bool(NUMBER.fullmatch(cell)) for cell in _cells(line, delimiter)) >= FEWEST_BANDS:
                return number, delimiter
    raise InputError(f"has no header: a first cell, then the wavenumbers of at least {FEWEST_BANDS} columns")


def _values(cells: list[str], line: int) -> np.ndarray:
    for cell in cells:
        if not NUMBER.fullmatch(cell) and cell.lower() not in MISSING:
            raise InputError(f"line {line} has '{cell[:30]}' where a number belongs")
    values = np.array(["nan" if cell.lower() in MISSING else cell.replace(",", ".") for cell in cells], float)
    return values.clip(-1e30, 1e30)


def _parse(text: str, unit: Unit | None) -> LabelledSpectra:
    lines = text.splitlines()
    header, delimiter = _find_header(lines)
    names = _cells(lines[header], delimiter)
    named = [column for column, name in enumerate(names) if name]
    label, *columns = [named[0] - 1, *named] if named[0] and NUMBER.fullmatch(names[named[0]]) else named
    wavenumber = _values([names[column] for column in columns], header + 1)
    if abs(np.sign(np.diff(wavenumber)).sum()) != len(wavenumber) - 1:
        raise InputError(f"line {header + 1} should be the header, but its wavenumbers have a gap or are out of order")
    labels, rows, unnamed = [], [], set(range(len(names))) - {label, *columns}
    for number, line in enumerate(lines[header + 1 :], header + 2):
        cells = _cells(line, delimiter)
        if sum(map(bool, cells)) > 1:  # not an empty row, or a note under the table
            cells += [""] * (len(names) - len(cells))
            if len(cells) > len(names) or any(cells[column] for column in unnamed):
                raise InputError(f"line {number} has a value in a column that has no wavenumber")
            if not cells[label]:
                raise InputError(f"line {number} has no label")
            labels.append(cells[label])
            rows.append(_values([cells[column] for column in columns], number))
    if not rows:
        raise InputError("has no spectra under its header")
    values = np.array(rows, np.float32)
    return LabelledSpectra(wavenumber, to_absorbance(values, unit or evident_unit(values)), np.array(labels))


def read_labelled_table(path: Path, unit: Unit | None = None) -> LabelledSpectra:
    if path.stat().st_size > LARGEST_TABLE:
        raise InputError(f"is larger than the {LARGEST_TABLE // 2**20} MiB that a table may have", path)
    try:
        return _parse(path.read_text("utf-8-sig"), unit)
    except (UnicodeDecodeError, csv.Error):
        raise InputError("is not a table in UTF-8 text; save it as 'CSV UTF-8'", path) from None
    except InputError as error:
        raise InputError(str(error), path) from None
