"""Random parameters as float32 columns, ready to broadcast over a batch of spectra."""

from collections.abc import Collection

import numpy as np
from scipy import ndimage


class Draws:
    """Each method returns one value for each of `count` spectra, as (count, 1) unless it says otherwise."""

    def __init__(self, rng: np.random.Generator, count: int) -> None:
        self.rng = rng
        self.count = count

    def uniform(self, low: float, high: float) -> np.ndarray:
        """Values spread evenly from `low` to `high`."""
        return self.rng.uniform(low, high, (self.count, 1)).astype(np.float32)

    def log_uniform(self, low: float, high: float) -> np.ndarray:
        """Values whose logarithms are spread evenly; both ends are positive."""
        return np.exp(self.uniform(np.log(low), np.log(high)))

    def normal(self, deviation: float = 1) -> np.ndarray:
        """Gaussian values about 0."""
        return deviation * self.rng.standard_normal((self.count, 1), np.float32)

    def chance(self, probability: np.ndarray | float) -> np.ndarray:
        """Flags, each true with that probability."""
        return self.uniform(0, 1) < probability

    def sometimes(self, probability: np.ndarray | float, low: float, high: float) -> np.ndarray:
        """A log-uniform amount with that probability, and otherwise 0."""
        return self.chance(probability) * self.log_uniform(low, high)

    def rows(self, bank: np.ndarray) -> np.ndarray:
        """(count, bands) rows of the bank."""
        return bank[self.rng.integers(len(bank), size=self.count)]

    def choice(self, weights: Collection[float] | np.ndarray) -> np.ndarray:
        """(count,) indices into the weights, each as likely as its weight."""
        chances = np.fromiter(weights, float)
        return self.rng.choice(len(chances), self.count, p=chances / chances.sum())


def wiggles(rng: np.random.Generator, count: int, length: int, smoothing: float) -> np.ndarray:
    """(count, length) random curves of unit deviation that vary over `smoothing` samples."""
    curves = ndimage.gaussian_filter1d(rng.standard_normal((count, length), np.float32), smoothing)
    return curves / curves.std()
