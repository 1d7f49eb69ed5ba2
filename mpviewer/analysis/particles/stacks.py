"""Stacks of arrays with a row for each of several seeds, so that one call serves them all. Short rows are padded."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from mpviewer.analysis.particles.regions import Box

SEEDS_AT_ONCE = 24  # their spectra stay in the cache
PIXELS_AT_ONCE = 32768


def _size(box: Box) -> tuple[int, int]:
    rows, columns = box
    return rows.stop - rows.start, columns.stop - columns.start


def of_like_size(boxes: dict[int, Box]) -> list[list[int]]:
    """The boxes' numbers in batches that need little padding, the largest first."""
    batches: list[list[int]] = []
    largest = 0, 0
    for number in sorted(boxes, key=lambda number: -max(_size(boxes[number]))):
        rows, columns = _size(boxes[number])
        largest = max(largest[0], rows), max(largest[1], columns)
        if not batches or len(batches[-1]) >= min(SEEDS_AT_ONCE, PIXELS_AT_ONCE // (largest[0] * largest[1])):
            batches.append([])
            largest = rows, columns
        batches[-1].append(number)
    return batches


def windows(boxes: list[Box], shape: tuple[int, ...]) -> np.ndarray:
    """(boxes, rows, columns) flat indices: for each box, a window of one size that holds it and lies within the map."""
    size = np.minimum(np.max([_size(box) for box in boxes], 0), shape)
    corner = np.minimum([(rows.start, columns.start) for rows, columns in boxes], shape - size)
    within = np.arange(size[0])[:, None] * shape[1] + np.arange(size[1])
    return (corner[:, 0] * shape[1] + corner[:, 1])[:, None, None] + within


@dataclass(frozen=True, eq=False)
class Picked:
    """Some places in each row of a stack."""

    place: np.ndarray  # (seeds, n) flat indices into the stack; the used ones come first
    used: np.ndarray  # (seeds, n) false for padding

    @classmethod
    def of(cls, flags: np.ndarray, most: int | None = None) -> "Picked":
        """Those flagged in (seeds, ...): all, or at most so many a seed, evenly spread."""
        place = np.flatnonzero(flags)
        row = place // flags[0].size
        count = np.bincount(row, minlength=len(flags))
        rank = np.arange(len(place)) - (count.cumsum() - count)[row]
        if most:
            step = 1 + count // (most + 1)
            place = place[rank % step[row] == 0]
            count = -(-count // step)
        used = np.arange(max(count.max(), 1)) < count[:, None]
        padded = np.zeros(used.shape, np.intp)
        padded[used] = place
        return cls(padded, used)

    def spread(self, values: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
        """A stack of this shape with the (seeds, n) values at their places, and 0 elsewhere."""
        stack = np.zeros(shape, values.dtype)
        stack.put(self.place[self.used], values[self.used])
        return stack


def quantiles(values: np.ndarray, used: np.ndarray, share: float) -> np.ndarray:
    """(seeds, 1) the quantile of each row's used values, interpolated; 0 where it has none."""
    if not used.any():
        return np.zeros((len(values), 1))
    ordered = np.sort(np.where(used, values, np.inf), 1)
    ordered[~used.any(1)] = 0
    rank = share * (used.sum(1, keepdims=True) - 1).clip(0)
    below = np.take_along_axis(ordered, np.floor(rank).astype(int), 1)
    above = np.take_along_axis(ordered, np.ceil(rank).astype(int), 1)
    return below + rank % 1 * (above - below)


@dataclass(frozen=True, eq=False)
class Spectra:
    """Some binned spectra for each seed."""

    values: np.ndarray  # (seeds, n, bands)
    used: np.ndarray  # (seeds, n) false for padding

    def only(self, flags: np.ndarray) -> "Spectra":
        """Those that are flagged in (seeds, n)."""
        picked = Picked.of(flags & self.used)
        return Spectra(self.values.reshape(flags.size, -1).take(picked.place, 0), picked.used)

    @cached_property
    def _weights(self) -> np.ndarray:
        return (self.used / self.used.sum(1, keepdims=True).clip(1)).astype(np.float32)

    @cached_property
    def mean(self) -> np.ndarray:
        """(seeds, 1, bands)"""
        return self._weights[:, None] @ self.values

    @cached_property
    def covariance(self) -> np.ndarray:
        """(seeds, bands, bands)"""
        spread = self.values - self.mean
        spread *= np.sqrt(self._weights)[..., None]
        return spread.mT @ spread
