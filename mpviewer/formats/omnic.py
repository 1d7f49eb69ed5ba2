"""Reads Thermo OMNIC area and line maps through the file's block directory."""

import os
from pathlib import Path
from typing import BinaryIO

import numpy as np

from mpviewer.errors import InputError
from mpviewer.formats import omnic_layout as layout
from mpviewer.formats.omnic_layout import Key
from mpviewer.formats.spectral_map import SpectralMap
from mpviewer.formats.storage import RawSpectra, fingerprint
from mpviewer.formats.units import Unit, UnitNeededError, not_spectra

SPARSEST = 1000  # pixels of the planned grid to each measured spectrum; more means a damaged count


class _Blocks:
    def __init__(self, file: BinaryIO) -> None:
        self._file, self.fingerprint = file, fingerprint(os.fstat(file.fileno()))
        magic = file.read(len(layout.EXTENDED_MAGIC))
        if magic == layout.CLASSIC_MAGIC:
            raise InputError("is an OMNIC file in the classic layout (single spectra or separate points), not a map")
        if magic != layout.EXTENDED_MAGIC:
            raise InputError("is not an OMNIC map")
        header = self.read(0, layout.FILE_HEADER)[0]
        entries = self.read(layout.FILE_HEADER.itemsize, layout.ENTRY, int(header["entries"]))
        self.places = {
            int(entry["key"]): (int(entry["offset"]), int(entry["size"]))
            for entry in entries
            if entry["set"] == layout.MAP_SET or entry["key"] == Key.SETUP
        }

    def read(self, offset: int, dtype: np.dtype, count: int = 1) -> np.ndarray:
        if offset + count * dtype.itemsize > self.fingerprint[0]:
            raise InputError("is cut short: its directory points past the end of the file")
        self._file.seek(offset)
        return np.frombuffer(self._file.read(count * dtype.itemsize), dtype)

    def head(self, key: Key, dtype: np.dtype) -> np.void:
        offset, size = self.places.get(key, (0, 0))
        if size < dtype.itemsize:
            raise InputError(f"is not a map of spectra: it has no {key.name.lower()} block")
        return self.read(offset, dtype)[0]

    def positions(self) -> np.ndarray:
        """(n, 2) stage x and y in µm."""
        self.head(Key.POSITIONS, layout.POSITIONS_HEADER)
        offset, size = self.places[Key.POSITIONS]
        skip, pair = layout.POSITIONS_HEADER.itemsize, np.dtype(("<f4", 2))
        return self.read(offset + skip, pair, (size - skip) // pair.itemsize)


def _axis_and_unit(header: np.void, unit: Unit | None) -> tuple[tuple[float, float], Unit]:
    code, low, high = int(header["y_unit"]), float(header["low"]), float(header["high"])
    if code in layout.NOT_SPECTRA:
        raise not_spectra(layout.NOT_SPECTRA[code])
    if header["x_unit"] != layout.WAVENUMBER_CODE:
        raise InputError("has no wavenumber axis: it may hold Raman or near-infrared spectra")
    if not (0 <= low < high < 1e5 and header["bands"] > 1):
        raise InputError("is damaged: its wavenumber axis makes no sense")
    unit = unit or layout.UNITS.get(code)
    if unit is None:
        raise UnitNeededError(f"holds values of a kind that is not known (OMNIC code {code}); give it with --unit")
    return (low, high), unit


def _spectrum_count(block_size: int, bands: int, planned: int) -> int:
    record = layout.RECORD_PREFIX.itemsize + 4 * bands
    if (layout.SPECTRA_HEADER.itemsize + planned * record) % 2**32 == block_size:  # the size wraps past 4 GiB
        return planned
    count, rest = divmod(block_size - layout.SPECTRA_HEADER.itemsize, record)
    if rest or count > planned:
        raise InputError(f"is damaged: its block of spectra does not fit its grid of {planned:,} pixels")
    return count


def _place(stage: np.ndarray, shape: tuple[int, int], ranges: np.void, step: np.ndarray) -> np.ndarray:
    """The pixel of each spectrum of an area map. OMNIC's y rises upward, so the first spectrum is bottom left."""
    origin = [min(ranges[axis]["first"], ranges[axis]["last"]) for axis in "xy"]
    exact = (stage - np.array(origin, float)) / step
    cell = np.rint(exact)
    on_grid = (np.abs(exact - cell) < 0.45) & (cell >= 0) & (cell < shape[::-1])
    if on_grid.all():
        pixel = ((shape[0] - 1 - cell[:, 1]) * shape[1] + cell[:, 0]).astype(np.intp)
        if np.bincount(pixel).max() == 1:
            return pixel
    raise InputError("has stage positions that do not lie on its own grid")


def _geometry(
    shape: tuple[int, int], stage: np.ndarray, ranges: np.void
) -> tuple[np.ndarray, tuple[float, float] | None]:
    """The pixel of each spectrum, and the pixel's size."""
    step = np.abs([float(ranges["x"]["step"]), float(ranges["y"]["step"])])
    if ranges["kind"] == layout.AREA and (step > 0).all() and np.isfinite([*step, *stage.ravel()[:2]]).all():
        return _place(stage, shape, ranges, step), (round(float(step[0]), 4), round(float(step[1]), 4))
    if ranges["kind"] == layout.LINE and shape[0] == 1:
        along = round(float(step[1]), 4)
        return np.arange(len(stage)), (along, along) if 0 < along < np.inf else None
    raise InputError("is neither an area map with a step nor a line map")


def read_omnic(path: Path, unit: Unit | None = None) -> SpectralMap:
    with path.open("rb") as file:
        blocks = _Blocks(file)
        header = blocks.head(Key.SPECTRA, layout.SPECTRA_HEADER)
        ends, unit = _axis_and_unit(header, unit)
        if Key.SETUP in blocks.places and blocks.head(Key.SETUP, layout.SETUP)["kind"] == layout.SETUP_POINTS:
            raise InputError("is a list of separate points, not an area or line map")
        axes, ranges, stage = (
            blocks.head(Key.AXES, layout.AXES),
            blocks.head(Key.RANGES, layout.RANGES),
            blocks.positions(),
        )
    shape, bands = (int(axes["y"]["count"]), int(axes["x"]["count"])), int(header["bands"])
    offset, size = blocks.places[Key.SPECTRA]
    planned = shape[0] * shape[1]
    count = _spectrum_count(size, bands, planned)
    start, prefix = offset + layout.SPECTRA_HEADER.itemsize, layout.RECORD_PREFIX.itemsize // 4
    spectra = RawSpectra(path, blocks.fingerprint, start, np.dtype("<f4"), count, bands, prefix=prefix)
    if not count or len(stage) < count or planned > SPARSEST * count:
        raise InputError(f"is damaged: {count:,} spectra and {len(stage):,} positions for a grid of {planned:,} pixels")
    with np.errstate(invalid="ignore"):  # positions that are not numbers are refused as off the grid
        pixel, pixel_size = _geometry(shape, stage[:count], ranges)
    number, stage_um = np.full(planned, -1, np.int32), np.full((planned, 2), np.nan, np.float32)
    number[pixel], stage_um[pixel] = np.arange(count), stage[:count]
    return SpectralMap(
        path=path,
        format="OMNIC line map" if ranges["kind"] == layout.LINE else "OMNIC area map",
        wavenumber=np.linspace(*ends, bands),
        unit=unit,
        spectra=spectra,
        spectrum_number=number.reshape(shape),
        pixel_size_um=pixel_size,
        stage_um=stage_um.reshape(*shape, 2),
        title=ranges["title"].partition(b"\0")[0].decode("ascii", "replace"),  # the file does not name its code page
        notes=(f"Collection stopped early: {count:,} of {planned:,} pixels were measured.",) * (count < planned),
    )
