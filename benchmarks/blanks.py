"""The detection limit's false alarms and its power: python benchmarks/blanks.py

The blanks' counts are simulated. The sample's chance of exceeding their limit is then worked out exactly.
"""

from itertools import product

import numpy as np
from common import per_cent, table
from scipy.stats import nbinom, poisson, qmc
from scipy.stats.distributions import rv_frozen

from mpviewer.analysis.counts.blanks import blank_level, exact_limit

AREA_RATIOS = 0.1, 0.25, 1, 4, 10  # of a blank to the sample
BLANKS = 1, 2, 3, 5, 10
MEANS = 0.5, 2, 5, 10, 20, 50, 100  # particles on the sample's area
SPREADS = 0, 0.3, 0.5, 1  # the relative SD of the contamination from filter to filter
RISES = (1, 10), (5, 20), (20, 60), (100, 200)  # particles expected on a blank and on the sample
DRAWS = 512


def law(mean: float, spread: float) -> rv_frozen:
    """The distribution of a filter's count."""
    return nbinom(spread**-2, 1 / (1 + mean * spread**2)) if spread else poisson(mean)


def drawn(mean: float, spread: float, blanks: int) -> list[tuple[int, ...]]:
    """`DRAWS` sets of blanks. Sobol points cover the cases more evenly than random ones."""
    points = qmc.Sobol(blanks, rng=0).random(DRAWS)
    cumulative = law(mean, spread).cdf(np.arange(law(mean, spread).ppf(points.max()) + 1))
    return list(map(tuple, np.sort(cumulative.searchsorted(points)).tolist()))


def false_alarms(ratio: float, mean: float, spread: float, blanks: int) -> float:
    """The share of samples of nothing but contamination that are above the limit."""
    limits = [blank_level(counts, (1 / ratio,) * blanks).limit for counts in drawn(mean * ratio, spread, blanks)]
    return float(law(mean, spread).sf(limits).mean())


def power(on_blank: float, on_sample: float, blanks: int) -> str:
    """The per cent of samples above the limit where counts are Poisson, and in brackets by the exact test alone."""
    sets = drawn(on_blank, 0, blanks)
    ours = poisson.sf([blank_level(counts, (1,) * blanks).limit for counts in sets], on_sample).mean()
    exact = poisson.sf([exact_limit(sum(counts), blanks) for counts in sets], on_sample).mean()
    return f"{100 * ours:.0f} ({100 * exact:.0f})"


def main() -> None:
    def worst(spread: float, blanks: int) -> str:
        return per_cent(max(false_alarms(ratio, mean, spread, blanks) for ratio, mean in product(AREA_RATIOS, MEANS)))

    header = list(map(str, BLANKS))
    rows = ([f"{spread:.0%}", *(worst(spread, blanks) for blanks in BLANKS)] for spread in SPREADS)
    table("False alarms in the worst case, %, by the number of blanks", ["spread", *header], rows)
    rows = ([f"{low} and {high}", *(power(low, high, blanks) for blanks in BLANKS)] for low, high in RISES)
    table("Samples above the limit, %, by the number of blanks", ["expected on blank and sample", *header], rows)


if __name__ == "__main__":
    main()
