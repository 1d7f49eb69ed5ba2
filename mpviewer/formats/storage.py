"""Positioned reads of spectra from a raw file. A memory map would kill the process if the file shrank."""

import os
from collections.abc import Iterator
from dataclasses import dataclass
from io import FileIO
from pathlib import Path

import numpy as np

from mpviewer.errors import InputError

SKIPPABLE_BYTES = 8192  # reading over a gap this small is quicker than seeking across it


def _runs(numbers: np.ndarray, largest_gap: int, period: int) -> Iterator[slice]:
    """Slices of ascending `numbers` with no larger gap, none of which crosses a multiple of `period`."""
    cuts = np.flatnonzero((np.diff(numbers) > largest_gap + 1) | (np.diff(numbers // period) != 0)) + 1
    return map(slice, [0, *cuts], [*cuts, len(numbers)])


def fingerprint(status: os.stat_result) -> tuple[int, int]:
    return status.st_size, status.st_mtime_ns


@dataclass(frozen=True)
class RawSpectra:
    """`count` spectra in slabs of `slab` each. Within a slab, one band of every spectrum comes before the next band.

    So `slab` is 1 for spectrum after spectrum (BIP), a row's length for BIL, and `count` for BSQ.
    """

    path: Path
    opened_as: tuple[int, int]  # the file's fingerprint when its header was read
    offset: int
    dtype: np.dtype
    count: int
    bands: int
    slab: int = 1
    prefix: int = 0  # values that precede each spectrum and are no part of it; only where `slab` is 1
    descending: bool = False
    no_data: float | None = None

    def __post_init__(self) -> None:
        needed = self.offset + self.count * (self.prefix + self.bands) * self.dtype.itemsize
        if needed > self.opened_as[0]:
            raise InputError(f"is cut short: {self.opened_as[0]:,} bytes of data where its header promises {needed:,}")

    def _fill(self, file: FileIO, value_number: int, into: np.ndarray) -> None:
        file.seek(self.offset + value_number * self.dtype.itemsize)
        view = into.reshape(-1).view(np.uint8).data
        while len(view):
            got = file.readinto(view)
            if not got:
                raise InputError("has become shorter since it was opened", self.path)
            view = view[got:]

    def _span(self, file: FileIO, first: int, count: int) -> np.ndarray:
        """Consecutive spectra, which lie in one slab unless slabs are single spectra."""
        if self.slab == 1:
            records = np.empty((count, self.prefix + self.bands), self.dtype)
            self._fill(file, first * records.shape[1], records)
            return records[:, self.prefix :]
        number, within = divmod(first, self.slab)
        start = number * self.slab * self.bands
        if (self.slab - count) * self.dtype.itemsize <= SKIPPABLE_BYTES:
            planes = np.empty((self.bands, self.slab), self.dtype)
            self._fill(file, start, planes)
            return planes[:, within : within + count].T
        planes = np.empty((self.bands, count), self.dtype)
        for band, plane in enumerate(planes):
            self._fill(file, start + band * self.slab + within, plane)
        return planes.T

    def read(self, numbers: np.ndarray) -> np.ndarray:
        """(n, bands) float32 by ascending wavenumber, for ascending, distinct spectrum `numbers`."""
        stride = self.dtype.itemsize * (self.prefix + self.bands if self.slab == 1 else 1)
        parts = []
        with FileIO(self.path) as file:
            if fingerprint(os.fstat(file.fileno())) != self.opened_as:
                raise InputError("has changed since it was opened; open it again", self.path)
            for run in _runs(numbers, SKIPPABLE_BYTES // stride, self.count if self.slab == 1 else self.slab):
                wanted = numbers[run] - numbers[run.start]
                span = self._span(file, int(numbers[run.start]), int(wanted[-1]) + 1)
                parts.append(span if len(span) == len(wanted) else span[wanted])
        values = (parts[0] if len(parts) == 1 else np.concatenate(parts)).astype(np.float32, copy=False)
        if self.no_data is not None:
            values[values == np.float32(self.no_data)] = np.nan
        return values[:, ::-1].copy() if self.descending else values
