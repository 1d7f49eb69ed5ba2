"""What a count of particles can and cannot show."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from statistics import fmean, stdev

from scipy.special import betaincinv, gammaincinv, stdtrit

TAIL = 0.025  # on each side of a 95% interval


@dataclass(frozen=True)
class Estimate:
    """A value with its 95% interval."""

    value: float
    low: float
    high: float

    def times(self, factor: float) -> "Estimate":
        """The value and its interval, multiplied by `factor`."""
        return Estimate(self.value * factor, self.low * factor, self.high * factor)


@lru_cache(4096)
def poisson(count: int) -> Estimate:
    """The count with its exact two-sided Poisson interval (Garwood 1936)."""
    return Estimate(count, float(gammaincinv(count, TAIL)) if count else 0.0, float(gammaincinv(count + 1, 1 - TAIL)))


def proportion(found: int, added: int) -> Estimate:
    """The share `found / added` with its exact binomial interval (Clopper and Pearson 1934).

    Where more were found than added, the interval is Poisson's.
    """
    if found > added:
        return poisson(found).times(1 / added)
    low = float(betaincinv(found, added - found + 1, TAIL)) if found else 0.0
    high = float(betaincinv(found + 1, added - found, 1 - TAIL)) if found < added else 1.0
    return Estimate(found / added, low, high)


def mean_of(values: Sequence[float]) -> Estimate:
    """The mean of two or more values, with Student's interval."""
    mean = fmean(values)
    half = float(stdtrit(len(values) - 1, 1 - TAIL)) * stdev(values) / math.sqrt(len(values))
    return Estimate(mean, mean - half, mean + half)


def difference(count: Estimate, blank: Estimate) -> Estimate:
    """`count` less `blank`, and no less than zero. The interval squares and adds their errors (MOVER)."""
    value = count.value - blank.value
    low = value - math.hypot(count.value - count.low, blank.high - blank.value)
    high = value + math.hypot(count.high - count.value, blank.value - blank.low)
    return Estimate(max(0.0, value), max(0.0, low), max(0.0, high))
