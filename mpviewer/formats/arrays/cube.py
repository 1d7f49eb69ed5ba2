"""Reads a map from a file that holds one three-dimensional array and its spectral axis."""

import math
import re
from pathlib import Path

import numpy as np

from mpviewer.errors import InputError
from mpviewer.formats import stage_grid
from mpviewer.formats.arrays import hdf5
from mpviewer.formats.arrays.variables import (
    HDF5_SUFFIXES,
    MATLAB_SUFFIX,
    SavedAnalysisError,
    Variable,
    opened_variables,
)
from mpviewer.formats.axis import MOST_BANDS, micrometres_in, wavenumbers
from mpviewer.formats.spectral_map import Scaling, StoredMap
from mpviewer.formats.stored_spectra import FEWEST_BANDS, is_axis
from mpviewer.formats.units import Unit, unit_named

CUBE_SUFFIXES = (*HDF5_SUFFIXES, MATLAB_SUFFIX)
_AXIS_NAME = re.compile(r"wav|^wv?n|cm|lambda|freq|energy|raman")
_POSITION_NAME = re.compile(r"(?:^|_)(?:y|rows?|col(?:umn)?s?|pos\w*|stage\w*|map\w*)(?:_|$)|^x_?[umn]m$")
SHORTEST_UNIT_NAME = 4  # letters; A, R and T are usual names for any array


def _listed(variables: list[Variable]) -> str:
    return ", ".join(f"'{variable.name[:40]}'" for variable in variables[:5])


def _cubes(variables: list[Variable]) -> list[Variable]:
    return [each for each in variables if each.stored.ndim == 3]


def _step(vector: Variable) -> float:
    first, second = vector.vector()[:2].tolist()
    return abs(second - first)


def _is_position(vector: Variable, cube: Variable, variables: list[Variable]) -> bool:
    """An x may be the axis too, but not if another side of the cube has a vector in the same steps."""
    lengths = [length for length in cube.stored.shape if 1 < length <= MOST_BANDS]
    lengths.remove(vector.stored.size)
    sides = [each for each in variables if each.is_vector and each.stored.size in lengths]
    has_twin = any(each is not vector and math.isclose(_step(each), _step(vector), rel_tol=1e-3) for each in sides)
    return has_twin or bool(_POSITION_NAME.search(vector.short_name))


def _axes(cube: Variable, variables: list[Variable]) -> list[Variable]:
    """The vectors that could be the cube's spectral axis: those that are named so, or else those that look so."""
    vectors = [each for each in variables if each.is_vector and FEWEST_BANDS <= each.stored.size <= MOST_BANDS]
    fitting = [each for each in vectors if each is not cube and each.stored.size in cube.stored.shape]
    named = [each for each in fitting if _AXIS_NAME.search(f"{each.short_name} {each.title.lower()}")]
    others = (each for each in fitting if not _is_position(each, cube, variables))
    return named or [each for each in others if is_axis(each.vector())]


def _cube_and_axis(variables: list[Variable]) -> tuple[Variable, Variable]:
    cubes = _cubes(variables)
    if not cubes:
        raise InputError("holds no three-dimensional array of rows, columns and bands")
    axes = {cube: found for cube in cubes if (found := _axes(cube, variables))}  # a picture in colour has none
    if not axes:
        raise InputError(f"has no wavenumbers for its array {_listed(cubes)}; save them beside it as 'wavenumber'")
    if len(axes) > 1:
        raise InputError(f"holds several arrays of spectra ({_listed(list(axes))}); save each in a file of its own")
    [(cube, found)] = axes.items()
    found = [each for each in found if re.match("wave_?number", each.short_name)] or found
    if len(found) > 1:
        raise InputError(f"has several arrays that could be its axis ({_listed(found)}); name one 'wavenumber'")
    return cube, found[0]


def _band_dimension(cube: Variable, axis: Variable) -> int:
    if cube.stored.shape.count(axis.stored.size) > 1:
        raise InputError("has as many bands as rows or columns, so that they cannot be told apart; leave out one band")
    return cube.stored.shape.index(axis.stored.size)


def _unit(cube: Variable) -> Unit | None:
    name = cube.short_name if len(cube.short_name) >= SHORTEST_UNIT_NAME else ""
    return unit_named(cube.title) or unit_named(name)


def _scaling(cube: Variable, bands: int) -> Scaling | None:
    if (cube.gain, cube.offset) == (1, 0):
        return None
    return Scaling(np.full(bands, cube.gain, np.float32), np.full(bands, cube.offset, np.float32))


def _pixel_size(variables: list[Variable]) -> stage_grid.Size | None:
    """From one number, or a width and a height, whose name or attributes give their unit."""
    for each in variables:
        if re.match("pixel_?size", each.short_name) and each.stored.size <= 2:
            unit_um = micrometres_in(f"{each.short_name} {each.title}") or 0
            sides = each.vector().tolist()
            return stage_grid.plausible_size(sides[0] * unit_um, sides[-1] * unit_um)
    return None


def holds_cube(path: Path) -> bool:
    """Whether the file has a three-dimensional array with spectra. Raises `InputError` if it cannot be looked into."""
    try:
        with opened_variables(path) as variables:
            return any(_axes(cube, variables) for cube in _cubes(variables))
    except SavedAnalysisError:
        return False


def holds_analysis(path: Path) -> bool:
    """Whether mpviewer saved the file. Raises `InputError` if it cannot be looked into."""
    try:
        with opened_variables(path):
            return False
    except SavedAnalysisError:
        return True


def is_saved_analysis(path: Path) -> bool:
    """Whether an .h5 file is to be opened as a saved analysis: it is one, or is too damaged to tell."""
    try:
        return path.suffix.lower() == ".h5" and holds_analysis(path)
    except (InputError, OSError):
        return True


def read_cube(path: Path) -> StoredMap:
    """The map in an HDF5 or MATLAB file. Its bands may be any dimension; of the others, the rows come first."""
    with opened_variables(path) as variables:
        cube, axis = _cube_and_axis(variables)
        wavenumber, notes = wavenumbers(axis.vector(), f"{axis.short_name} {axis.title}")
        band_dimension = _band_dimension(cube, axis)
        number = stage_grid.numbered(*np.delete(cube.stored.shape, band_dimension).tolist())
        source_of = hdf5.held_spectra if isinstance(cube.stored, np.ndarray) else hdf5.spectra_of
        return StoredMap(
            path=path,
            format="MATLAB array" if path.suffix.lower() == MATLAB_SUFFIX else "HDF5 array",
            wavenumber=np.sort(wavenumber),
            unit=_unit(cube),
            spectra=source_of(path, cube.stored, band_dimension, bool(wavenumber[0] > wavenumber[-1]), cube.no_data),
            scaling=_scaling(cube, len(wavenumber)),
            spectrum_number=number.T.copy() if cube.reversed_dimensions else number,
            pixel_size_um=_pixel_size(variables),
            notes=notes,
        )
