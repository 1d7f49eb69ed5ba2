"""The named arrays of numbers in an HDF5 or MATLAB file."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from mpviewer.errors import InputError
from mpviewer.formats.arrays import hdf5, matlab

if TYPE_CHECKING:
    from h5py import File

HDF5_SUFFIXES = (".h5", ".hdf5", ".hdf", ".nxs")
MATLAB_SUFFIX = ".mat"
ANALYSIS_FORMAT = "mpviewer analysis"  # the attribute `format` of a saved analysis
MATLAB_5 = b"MATLAB 5.0"  # how its files begin up to version 7
MATLAB_7_3 = b"MATLAB 7.3"  # how a MATLAB file begins that is HDF5 within
NOT_NUMBERS = ("char", "logical")  # MATLAB's classes that it stores as integers
PACKING = {"gain": "scale_factor", "offset": "add_offset", "no_data": "_FillValue"}  # the names of the attributes


class SavedAnalysisError(InputError):
    """The file holds mpviewer's results, and no spectra."""


@dataclass(frozen=True, eq=False)
class Variable:
    """An array of numbers, which may still lie in its file."""

    name: str  # with its groups or structs, joined by /
    stored: Any  # a numpy array, or a dataset of an open HDF5 file
    title: str = ""  # what its attributes say of its quantity and unit
    reversed_dimensions: bool = False  # MATLAB stores its arrays so in HDF5
    # As netCDF and xarray pack an array: a value is gain × number + offset, and one number means none.
    gain: float = 1.0
    offset: float = 0.0
    no_data: float | None = None

    @property
    def short_name(self) -> str:
        """The last part of the name, in lower case and with underscores between its words."""
        return re.sub("(?<=[a-z])(?=[A-Z])", "_", self.name.rpartition("/")[2]).lower()

    @property
    def is_vector(self) -> bool:
        """Whether it has one dimension, or is a single row or column."""
        return self.stored.size == max(self.stored.shape, default=1)

    def vector(self) -> np.ndarray:
        """(size,) float64."""
        values = self.stored if isinstance(self.stored, np.ndarray) else hdf5.in_memory(self.stored)
        with np.errstate(all="ignore"):
            return np.ravel(values).astype(float) * self.gain + self.offset


def _in_hdf5(file: "File", from_matlab: bool) -> list[Variable]:
    import h5py

    if hdf5.text(file, "format") == ANALYSIS_FORMAT:
        raise SavedAnalysisError("is a saved analysis, not a map; open it in the window, or use 'mpviewer report'")
    found = []

    def add(name: str, node: Any) -> None:
        is_numbers = isinstance(node, h5py.Dataset) and node.dtype.kind in "uif" and node.size
        if is_numbers and hdf5.text(node, "MATLAB_class") not in NOT_NUMBERS:
            title = " ".join(filter(None, (hdf5.text(node, key) for key in ("long_name", "units", "unit"))))
            packing = {field: hdf5.number(node, key) for field, key in PACKING.items() if key in node.attrs}
            found.append(Variable(name, node, title, from_matlab, **packing))

    file.visititems(add)
    return found


@contextmanager
def opened_variables(path: Path) -> Iterator[list[Variable]]:
    """Every array of real numbers in the file, those in groups and structs too."""
    with path.open("rb") as raw:
        head = raw.read(len(MATLAB_7_3))
    if head == MATLAB_5:
        yield [Variable(name, values) for name, values in matlab.read_arrays(path).items()]
    else:
        kind = "a MATLAB file of version 5 or later" if path.suffix.lower() == MATLAB_SUFFIX else "an HDF5 file"
        with hdf5.opened(path, kind) as file:
            yield _in_hdf5(file, from_matlab=head == MATLAB_7_3)
