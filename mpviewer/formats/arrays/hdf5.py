"""What the readers of HDF5 files share."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from mpviewer.errors import InputError
from mpviewer.formats.axis import MOST_VALUES
from mpviewer.formats.storage import HeldSpectra, RawSpectra, Source, fingerprint

if TYPE_CHECKING:
    from h5py import Dataset, File, Group

HIGHEST_COMPRESSION = 1000


@contextmanager
def opened(path: Path, kind: str) -> Iterator["File"]:
    """The file, for reading. Whatever goes wrong within is put down to a damaged file, or to one not of this `kind`."""
    import h5py

    path.open("rb").close()  # so that a file that may not be read is refused as such, and not as damaged
    try:
        with h5py.File(path, locking=False) as file, np.errstate(all="ignore"):
            yield file
    except InputError:
        raise
    except (OSError, LookupError, ValueError, TypeError, RuntimeError, AttributeError, OverflowError):
        raise InputError(f"is cut short or damaged, or is not {kind}") from None


def text(node: "Group | Dataset", name: str) -> str:
    """The attribute as text; empty if there is none."""
    value = node.attrs.get(name, "")
    return value.decode(errors="replace") if isinstance(value, bytes) else str(value)


def number(node: "Dataset", name: str) -> float:
    """The attribute as a number, which may be stored as a list of one."""
    return float(np.ravel(node.attrs[name])[0])


def members(parent: "Group") -> list["Group"]:
    """The group's groups and datasets. Links to elsewhere are not followed."""
    import h5py

    return [parent[name] for name in parent if parent.get(name, getclass=True, getlink=True) is h5py.HardLink]


def in_memory(dataset: "Dataset") -> np.ndarray:
    """All of the dataset's values. Raises `InputError` if they are too many, or lie in other files."""
    if dataset.size > MOST_VALUES:
        raise InputError(
            f"is compressed or chunked, and has more than the {MOST_VALUES:,} values that such a file may have"
        )
    if dataset.external or dataset.is_virtual or dataset.size > HIGHEST_COMPRESSION * dataset.id.get_storage_size():
        raise InputError("is damaged: it does not hold the values that it promises")
    return dataset[()]


def held_spectra(
    path: Path, values: np.ndarray, band_dimension: int, descending: bool, no_data: float | None = None
) -> HeldSpectra:
    """The spectra of an array, numbered through its other dimensions in their order. `no_data` becomes NaN."""
    spectra = np.moveaxis(values, band_dimension, -1)[..., :: -1 if descending else 1]
    with np.errstate(over="ignore", invalid="ignore"):  # the largest double is a usual mark for no data
        held = spectra.astype(np.float32, order="C").reshape(-1, spectra.shape[-1])
        if no_data is not None:
            held[held == np.float32(no_data)] = np.nan
    return HeldSpectra(path, fingerprint(path.stat()), held)


def spectra_of(
    path: Path, dataset: "Dataset", band_dimension: int, descending: bool, no_data: float | None = None
) -> Source:
    """As `held_spectra`, but left in the file if the dataset lies there in one piece."""
    if dataset.dtype.kind not in "uif" or not dataset.size:
        raise InputError("is damaged: its spectra are not numbers")
    offset = dataset.id.get_offset()
    if offset is None or not dataset.id.get_storage_size():
        return held_spectra(path, in_memory(dataset), band_dimension, descending, no_data)
    bands = dataset.shape[band_dimension]
    slab = int(np.prod(dataset.shape[band_dimension + 1 :]))
    opened_as = fingerprint(path.stat())
    count = dataset.size // bands
    return RawSpectra(
        path, opened_as, offset, dataset.dtype, count, bands, slab, descending=descending, no_data=no_data
    )
