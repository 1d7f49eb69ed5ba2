"""What is particular to the libraries that Open Specy exports. Its wide CSV is an ordinary table."""

import json
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np

from mpviewer.errors import InputError
from mpviewer.formats.axis import MOST_VALUES, on_one_axis, wavenumbers
from mpviewer.formats.storage import sibling
from mpviewer.formats.stored_spectra import FEWEST_BANDS, NoSpectraError, StoredSpectra, titled, too_few_bands
from mpviewer.formats.text.cells import LARGEST_TEXT, MISSING, Row, number, numbers
from mpviewer.formats.text.decoding import decoded_file
from mpviewer.formats.text.sheet import read_sheet
from mpviewer.formats.units import not_infrared, with_gaps
from mpviewer.wording import plural

LONG_TITLES = ("wavenumber", "intensity", "sample_name")  # of its older libraries, which have a row for each value
OTHER_TECHNIQUES = {"raman": "Raman", "nir": "near-infrared"}  # by `spectrum_type`
R_SUFFIXES = (".rds", ".yml", ".yaml")
R_REFUSAL = "is in one of R's formats; in Open Specy, save it with write_spec() as .csv or .json"


def _titles(header: Row) -> list[str]:
    return [cell.strip().lower() for cell in header.cells]


def is_long_header(header: Row) -> bool:
    """Whether the table has a row for each value of each spectrum."""
    return set(LONG_TITLES) <= set(_titles(header))


def _metadata(path: Path, names: list[str]) -> dict[str, list[str]]:
    """The columns of ftir_metadata.csv, which lies beside ftir_library.csv, for the spectra of these `names`."""
    beside = sibling(path, [path.name.lower().replace("library", "metadata")])
    header, *rows = read_sheet(beside) if beside and beside != path else [Row(0, [])]
    titles = _titles(header)
    if "sample_name" not in titles:
        return {"sample_name": names}
    by_name = {row.cell(titles.index("sample_name")): row for row in rows}
    described = [by_name.get(name, Row(0, [])) for name in names]
    fields = titled(titles, [[row.cell(column) for row in described] for column in range(len(titles))])
    return fields | {"sample_name": names}


def read_long_table(path: Path, rows: Iterator[Row], header: Row) -> StoredSpectra:
    """The spectra in the `rows` under a header for which `is_long_header` holds."""
    axis_column, value_column, name_column = map(_titles(header).index, LONG_TITLES)
    points: dict[str, list[np.ndarray]] = {}
    for row in rows:
        if all(number(cell) is None for cell in row.cells):
            continue  # units, or a note under the table
        point = numbers([row.cell(axis_column), row.cell(value_column)], row.line)
        if np.isnan(point[0]):
            raise InputError(f"line {row.line} has no wavenumber")
        points.setdefault(row.cell(name_column), []).append(point)
    groups = []
    for name, listed in points.items():
        axis, values = np.array(listed).T
        if len(axis) < FEWEST_BANDS:
            raise InputError(
                f"has only {plural(len(axis), 'value')} for the sample '{name[:30]}', which is no spectrum"
            )
        order = np.argsort(axis)
        groups.append((wavenumbers(axis[order], "cm-1")[0], with_gaps(values[None, order]).astype(np.float32)))
    names = list(points)
    return StoredSpectra(*on_one_axis(groups), _metadata(path, names), [f"sample {name}" for name in names], None, ())


def _values(listed: list[object]) -> np.ndarray:
    """R writes what is missing as "NA" or as null."""
    return np.array([None if isinstance(each, str) and each.lower() in MISSING else each for each in listed], float)


def _in_order_of(names: list[str], columns: list[list[str]]) -> list[list[str]]:
    """The columns with a row for each name in turn, if one of them lists the names. JSON tools may sort keys."""
    for column in columns:
        if sorted(column) == sorted(names):
            row_of = {name: row for row, name in enumerate(column)}
            return [[cells[row_of[name]] for name in names] for cells in columns]
    return columns


def read_json(path: Path) -> StoredSpectra:
    """The spectra in an object with the keys `wavenumber`, `spectra` and `metadata`, whose tables are by column."""
    if path.stat().st_size > LARGEST_TEXT:
        raise InputError(f"is larger than the {LARGEST_TEXT // 2**20:,} MiB that a text file may have")
    with decoded_file(path) as file:
        try:
            content = json.load(file)
        except (ValueError, RecursionError):
            raise InputError("is cut short or damaged, or is not JSON") from None
    if not isinstance(content, dict) or not {"wavenumber", "spectra"} <= content.keys():
        raise NoSpectraError("holds no spectra as Open Specy saves them, under 'wavenumber' and 'spectra'")
    try:
        axis = _values(content["wavenumber"])
        names = list(content["spectra"])
        values = np.array([_values(each) for each in content["spectra"].values()]).reshape(len(names), axis.size)
        columns = (content.get("metadata") or {}).items()
        metadata = {key: cells for key, cells in columns if isinstance(cells, list) and len(cells) == len(names)}
    except (ValueError, TypeError, AttributeError, OverflowError):
        raise InputError("is damaged: its spectra are not numbers, one for each wavenumber") from None
    if axis.ndim != 1 or len(axis) < FEWEST_BANDS or not 0 < values.size <= MOST_VALUES:
        raise too_few_bands()
    cells = [["" if cell is None else str(cell).strip() for cell in column] for column in metadata.values()]
    fields = titled([*metadata, "name"], [*_in_order_of(names, cells), names])
    group = wavenumbers(axis, "cm-1")[0], with_gaps(values).astype(np.float32)
    return StoredSpectra(*on_one_axis([group]), fields, [f"spectrum {name}" for name in names], None, ())


def infrared_only(table: StoredSpectra) -> StoredSpectra:
    """Without the spectra whose `spectrum_type` is another technique, and the bands that only those have."""
    techniques = [OTHER_TECHNIQUES.get(cell.lower()) for cell in table.field("spectrumtype") or ()]
    if not techniques:
        return table
    others = " or ".join(sorted(set(filter(None, techniques))))
    kept = [row for row, technique in enumerate(techniques) if technique is None]
    if not kept:
        raise not_infrared(others)
    measured = np.flatnonzero(np.isfinite(table.values[kept]).any(0))
    bands = slice(measured[0], measured[-1] + 1) if len(measured) else slice(None)
    note = f"Left out, as {others}: {len(techniques) - len(kept):,} of its spectra."
    return replace(
        table,
        wavenumber=table.wavenumber[bands],
        values=table.values[kept, bands],
        fields={title: [cells[row] for row in kept] for title, cells in table.fields.items()},
        places=[table.places[row] for row in kept],
        notes=(*table.notes, note) if others else table.notes,
    )
