"""The detection limit that blanks set. benchmarks/blanks.py measures its false alarms and its power.

A filter's contamination is taken to be gamma distributed, and its count Poisson given that: a negative binomial. Its
spread is the relative standard deviation of the contamination from filter to filter.
"""

from bisect import bisect_left
from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from scipy.special import betainc, gammaln, softmax

from mpviewer.analysis.counts.statistics import Estimate, poisson

FALSE_ALARMS = 0.05  # the most that a sample of nothing but contamination may lie above the detection limit
USUAL_SPREAD = 0.3  # assumed for one blank, and the mean of the exponential prior for several
SPREADS = np.geomspace(0.02, 2, 21)  # those that several blanks choose among
# A tail that is averaged over spreads holds only on average. This one keeps to FALSE_ALARMS at each up to the usual.
AVERAGED_TAIL = 0.028
ASSUMED_TAIL = 0.04  # likewise for one blank, where whole counts overshoot the tail a little
JEFFREYS = 0.5  # added to the blanks' count, as by his prior for a Poisson mean


@dataclass(frozen=True)
class BlankLevel:
    """What the blanks hold, in particles on as much filter as was counted of the sample."""

    counts: tuple[int, ...]  # on each blank, as found
    mean: float
    limit: int  # of detection: the largest count that contamination alone explains
    exposure: float  # how many times as much was counted of all the blanks together as of the sample

    @property
    def estimate(self) -> Estimate:
        """The mean with its Poisson interval."""
        return poisson(sum(self.counts)).times(1 / self.exposure)


def _last_to_pass(is_too_many: Callable[[int], bool]) -> int:
    """The largest count that is not too many, by bisection. A count of zero never is."""
    beyond = 1
    while not is_too_many(beyond):
        beyond *= 2
    return bisect_left(range(beyond), True, lo=beyond // 2 + 1, key=is_too_many) - 1


@lru_cache(4096)
def exact_limit(pooled: int, exposure: float) -> int:
    """The largest count that the exact test of two Poisson rates (Przyborowski and Wilenski 1940) lets pass.

    If the rates are the same, the sample's part of all the particles is binomial, with its share of the areas.
    """
    share = 1 / (1 + exposure)
    return _last_to_pass(lambda count: betainc(count, pooled + 1, share) <= FALSE_ALARMS)


def _posterior(counts: np.ndarray, shares: np.ndarray) -> np.ndarray:
    """The probability of each of `SPREADS`, given the blanks' counts (n,) and their shares (n,) of the blanks' area.

    The likelihood is the negative binomial's, with its mean integrated out by Laplace's method.
    """
    shape = SPREADS[:, None] ** -2
    expected = (counts.sum() + JEFFREYS) * shares
    odds = expected / shape
    likelihood = gammaln(counts + shape) - gammaln(shape) + counts * np.log(odds) - (counts + shape) * np.log1p(odds)
    information = (expected / (1 + odds)).sum(1)  # on the logarithm of the mean
    prior = np.log(SPREADS) - SPREADS / USUAL_SPREAD  # a step of the grid is as wide as its spread is large
    return softmax(likelihood.sum(1) - np.log(information) / 2 + prior)


def _prediction_limit(counts: np.ndarray, exposures: np.ndarray) -> int:
    """The largest count that one more filter may hold, if filters differ. Both arrays are (n,), one value a blank.

    For each spread this is the F test of two Poisson rates (Cox 1953), with the spread added to the relative variance
    of either side. It tends to the exact test of gamma variables as counts grow.
    """
    shares = exposures / exposures.sum()
    if len(counts) == 1:
        spreads = np.array([USUAL_SPREAD])
        weights = np.ones(1)
        tail = ASSUMED_TAIL
    else:
        spreads = SPREADS
        weights = _posterior(counts, shares)
        tail = AVERAGED_TAIL
    # The sample is too high if its count, times the blanks' luck, exceeds their count times the sample's luck.
    pooled = counts.sum() + JEFFREYS
    blank_variance = 1 / pooled + spreads**2
    blank_scale = pooled / exposures.sum() * blank_variance
    luck_of_blanks = spreads**2 * (shares @ shares)

    def is_too_many(count: int) -> bool:
        variance = 1 / (count + 1) + luck_of_blanks  # adding 1 leaves the smallest counts to the exact test
        scale = (count + 1) * variance
        return bool(weights @ betainc(1 / variance, 1 / blank_variance, blank_scale / (blank_scale + scale)) <= tail)

    return _last_to_pass(is_too_many)


@lru_cache(4096)
def blank_level(counts: tuple[int, ...], scales: tuple[float, ...]) -> BlankLevel:
    """The blanks' pooled mean and the detection limit. `scales` bring each count to the sample's share."""
    exposure = sum(1 / scale for scale in scales)
    limit = max(exact_limit(sum(counts), exposure), _prediction_limit(np.array(counts), 1 / np.array(scales)))
    return BlankLevel(counts, sum(counts) / exposure, limit, exposure)
