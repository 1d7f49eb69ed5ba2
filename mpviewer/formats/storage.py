"""Where a map's spectra come from. Files get positioned reads: a memory map would kill the process if one shrank."""

import os
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from io import FileIO
from pathlib import Path
from typing import Protocol

import numpy as np

from mpviewer.errors import InputError

SKIPPABLE_BYTES = 8192  # reading over a gap this small is quicker than seeking across it


def _runs(numbers: np.ndarray, largest_gap: int, period: int) -> np.ndarray:
    """Where each run of ascending `numbers` starts. A run has no larger gap, and crosses no multiple of `period`."""
    cuts = np.flatnonzero((np.diff(numbers) > largest_gap + 1) | (np.diff(numbers // period) != 0)) + 1
    return np.append(0, cuts)


def struct(size: int, /, **fields: tuple[int, object]) -> np.dtype:
    """A record of `size` bytes with name=(offset, format) fields; the bytes between them are not used."""
    offsets, formats = zip(*fields.values(), strict=True)
    return np.dtype({"names": list(fields), "formats": list(formats), "offsets": list(offsets), "itemsize": size})


def fingerprint(status: os.stat_result) -> tuple[int, int]:
    """A file's size in bytes and its time of change in ns, which tell whether it has been written to."""
    return status.st_size, status.st_mtime_ns


def check_file(path: Path) -> None:
    """Raises `InputError` unless `path` is an ordinary file with something in it."""
    size = path.stat().st_size
    if not path.is_file():
        raise InputError("is a folder, not a file" if path.is_dir() else "is not an ordinary file")
    if not size:
        raise InputError("is empty")


class Source(Protocol):
    """`count` numbered spectra from the file at `path`, which any thread may read."""

    @property
    def path(self) -> Path: ...
    @property
    def opened_as(self) -> tuple[int, int]: ...  # the fingerprint that `path` had
    @property
    def count(self) -> int: ...
    @property
    def slab(self) -> int: ...  # above 1 if the file is stored band by band
    def read(self, numbers: np.ndarray) -> np.ndarray:
        """(n, bands) float32 by ascending wavenumber, for ascending, distinct spectrum `numbers`."""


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
    prefix: int = 0  # bytes that precede each spectrum and are no part of it; only where `slab` is 1
    descending: bool = False
    no_data: float | None = None

    def __post_init__(self) -> None:
        needed = self.offset + self.count * self._record
        if needed > self.opened_as[0]:
            raise InputError(f"is cut short: {self.opened_as[0]:,} bytes of data where its header promises {needed:,}")

    @property
    def _record(self) -> int:
        return self.prefix + self.bands * self.dtype.itemsize

    def _fill(self, file: FileIO, starts: Iterable[int], lengths: Iterable[int], into: np.ndarray) -> None:
        """Reads stretches of the data, given in bytes, one after another into the array."""
        view = into.reshape(-1).view(np.uint8).data
        done = 0
        for start, length in zip(starts, lengths, strict=True):
            file.seek(self.offset + start)
            end = done + length
            while done < end:
                got = file.readinto(view[done:end])
                if not got:
                    raise InputError("has become shorter since it was opened", self.path)
                done += got

    def _records(self, file: FileIO, numbers: np.ndarray) -> np.ndarray:
        """(n, bands) from a file in which spectrum follows spectrum."""
        starts = _runs(numbers, SKIPPABLE_BYTES // self._record, self.count)
        wanted = np.diff(starts, append=len(numbers))
        firsts = numbers[starts].astype(np.int64)
        counts = numbers[starts + wanted - 1] - firsts + 1
        records = np.empty((counts.sum(), self._record), np.uint8)
        self._fill(file, (firsts * self._record).tolist(), (counts * self._record).tolist(), records)
        if len(records) > len(numbers):
            records = records[numbers + (counts.cumsum() - counts - firsts).repeat(wanted)]
        return records[:, self.prefix :].view(self.dtype)

    def _within_slab(self, file: FileIO, numbers: np.ndarray) -> np.ndarray:
        """(n, bands) for one run of numbers, which lies in one slab."""
        size = self.dtype.itemsize
        slab, within = divmod(int(numbers[0]), self.slab)
        start = slab * self.slab * self._record
        wanted = numbers - numbers[0]
        count = int(wanted[-1]) + 1
        if (self.slab - count) * size <= SKIPPABLE_BYTES:
            planes = np.empty((self.bands, self.slab), self.dtype)
            self._fill(file, [start], [planes.nbytes], planes)
            planes = planes[:, within : within + count]
        else:
            planes = np.empty((self.bands, count), self.dtype)
            starts = (start + (band * self.slab + within) * size for band in range(self.bands))
            self._fill(file, starts, [count * size] * self.bands, planes)
        return planes.T if count == len(numbers) else planes.T[wanted]

    def read(self, numbers: np.ndarray) -> np.ndarray:
        """See `Source.read`. Raises `InputError` if the file has changed since it was opened."""
        with FileIO(self.path) as file:
            if fingerprint(os.fstat(file.fileno())) != self.opened_as:
                raise InputError("has changed since it was opened; open it again", self.path)
            if self.slab == 1:
                parts = [self._records(file, numbers)]
            else:
                starts = _runs(numbers, SKIPPABLE_BYTES // self.dtype.itemsize, self.slab)
                parts = [self._within_slab(file, run) for run in np.split(numbers, starts[1:])]
        with np.errstate(over="ignore", invalid="ignore"):  # the largest double is a usual mark for no data
            values = np.require(parts[0] if len(parts) == 1 else np.concatenate(parts), np.float32, "A")
            if self.no_data is not None:
                values[values == np.float32(self.no_data)] = np.nan
        return values[:, ::-1].copy() if self.descending else values


@dataclass(frozen=True, eq=False)
class HeldSpectra:
    """In memory, for files in which a spectrum cannot be found without reading the others."""

    path: Path
    opened_as: tuple[int, int]
    values: np.ndarray  # (count, bands) float32 by ascending wavenumber
    slab: int = 1

    @property
    def count(self) -> int:
        """The number of spectra."""
        return len(self.values)

    def read(self, numbers: np.ndarray) -> np.ndarray:
        """See `Source.read`."""
        return self.values[numbers]


@dataclass(frozen=True, eq=False)
class JoinedSpectra:
    """The spectra of several parts, such as a mosaic's tiles, numbered through. `path` stands for them all."""

    path: Path
    opened_as: tuple[int, int]
    parts: Sequence[Source]
    keeps: object = None  # a temporary folder that holds the parts, and goes when they do

    @cached_property
    def _starts(self) -> np.ndarray:
        return np.cumsum([0, *(part.count for part in self.parts)])

    @property
    def count(self) -> int:
        """The number of spectra in all parts."""
        return int(self._starts[-1])

    @property
    def slab(self) -> int:
        """That of the parts, which are stored alike."""
        return self.parts[0].slab

    def read(self, numbers: np.ndarray) -> np.ndarray:
        """See `Source.read`."""
        part = np.searchsorted(self._starts, numbers, "right") - 1
        found = [self.parts[each].read(numbers[part == each] - self._starts[each]) for each in np.unique(part)]
        return found[0] if len(found) == 1 else np.concatenate(found)


def files_with_stem(path: Path, stem: str) -> list[Path]:
    """The files beside `path` whose names begin with `stem`, in any letter case: files often come from Windows."""
    return [entry for entry in path.parent.iterdir() if entry.name.lower().startswith(stem.lower()) and entry.is_file()]


def sibling(path: Path, names: list[str]) -> Path | None:
    """The first of `names` that lies beside `path`. The first name's stem begins every other."""
    beside = files_with_stem(path, Path(names[0]).stem)
    for name in names:
        if found := [entry for entry in beside if entry.name.lower() == name.lower()]:
            return min(found, key=lambda entry: entry.stem != Path(name).stem)
    return None


def needed_sibling(path: Path, names: list[str], what: str) -> Path:
    """As `sibling`, but raises `InputError`, which names `what` is missing."""
    if found := sibling(path, names):
        return found
    raise InputError(f"has no {what} beside it (looked for {names[0]})")
