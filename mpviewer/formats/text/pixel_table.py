"""Reads a map from a table of text that has a row for each pixel, with its x and y."""

import re
from collections.abc import Iterable
from pathlib import Path

import numpy as np

from mpviewer.errors import InputError
from mpviewer.formats import stage_grid
from mpviewer.formats.axis import micrometres_in
from mpviewer.formats.spectral_map import StoredMap
from mpviewer.formats.storage import HeldSpectra, fingerprint
from mpviewer.formats.stored_spectra import StoredSpectra
from mpviewer.formats.text.cells import number
from mpviewer.formats.text.rounding import unrounded
from mpviewer.formats.text.table import header_titles, read_table

FORMAT = "Table of pixels"
ROUNDED_NOTE = "The positions are rounded in the file, and were read as an even grid."
# Steps in this range can only be µm: in mm they would be no microscope's, and in nm finer than infrared resolves.
EVIDENT_STEPS_UM = (2.0, 500.0)
_INDEX = "pixel|px|ind"  # in the title of a count of pixels
_POSITION = (
    r"(?:(?:map|stage|pos|position|pixel|coord)[ _.-]?)?{}"
    r"(?:[ _.-]?(?:pos|position|[ck]oord\w*))?(?:[\s_(\[/.].{{0,16}})?"
)


def _position_titles(titles: Iterable[str]) -> tuple[str, str] | None:
    """The titles of the columns that say how far across and how far up or down each pixel lies."""
    titles = sorted(titles, key=lambda title: not micrometres_in(title))  # one with a unit says more than an index
    for pair in (("x", "y"), ("col(?:umn)?", "row")):
        x, y = ([title for title in titles if re.fullmatch(_POSITION.format(name), title)] for name in pair)
        if x and y:  # R calls its column of row numbers X, so the x that is meant lies nearest the y
            return min(x, key=lambda title: abs(titles.index(title) - titles.index(y[0]))), y[0]
    return None


def has_positions(path: Path) -> bool:
    """Whether the table's header has columns for x and y, or for column and row."""
    try:
        titles = header_titles(path)
    except InputError:
        return False
    is_library = "spectrum_identity" in titles  # Open Specy gives every spectrum an x and a y
    return _position_titles(titles) is not None and not is_library


def _coordinate(table: StoredSpectra, title: str) -> list[float]:
    values = []
    for cell, place in zip(table.fields[title], table.places, strict=True):
        if (value := number(cell)) is None:
            raise InputError(f"{place} has '{cell[:30]}' where the position '{title}' belongs")
        values.append(value)
    return values


def _geometry(table: StoredSpectra, titles: tuple[str, str]) -> tuple[stage_grid.Geometry, tuple[str, ...]]:
    position = np.array([_coordinate(table, title) for title in titles]).T
    if "row" in titles[1]:
        return stage_grid.from_positions(position * (1, -1), None), ()
    even = np.column_stack([unrounded(each) for each in position.T])
    if (even != position).any() and not re.search(_INDEX, titles[0]) and stage_grid.lattice(even):
        geometry, notes = _on_stage(even, titles)
        return geometry, (*notes, ROUNDED_NOTE)
    return _on_stage(position, titles)


def _on_stage(position: np.ndarray, titles: tuple[str, str]) -> tuple[stage_grid.Geometry, tuple[str, ...]]:
    x_unit, y_unit = map(micrometres_in, titles)
    if x_unit and y_unit:
        return stage_grid.from_positions(position.clip(-1e12, 1e12) * (x_unit, y_unit)), ()
    found = None if re.search(_INDEX, titles[0]) else stage_grid.lattice(position)
    if found and EVIDENT_STEPS_UM[0] <= min(found[1]) <= max(found[1]) <= EVIDENT_STEPS_UM[1]:
        return stage_grid.from_positions(position), ("The file states no unit for x and y, which were read as µm.",)
    return stage_grid.from_positions(position, None), ()


def read_pixel_table(path: Path) -> StoredMap:
    """The map in a table with a row for each pixel. Its spectra are held in memory."""
    opened_as = fingerprint(path.stat())
    if _position_titles(header_titles(path)) is None:
        raise InputError(
            "is not a map, as it has no columns x and y beside columns whose titles are wavenumbers; "
            "for single spectra, use 'mpviewer identify'"
        )
    table = read_table(path, first_sheet_only=True)
    if (titles := _position_titles(table.fields)) is None:
        raise InputError("has no positions in its columns x and y")
    geometry, notes = _geometry(table, titles)
    return StoredMap(
        path=path,
        format=FORMAT,
        wavenumber=table.wavenumber,
        unit=table.unit,
        spectra=HeldSpectra(path, opened_as, table.values),
        notes=table.notes + notes,
        **geometry,
    )
