"""The cheap first stage: enough of each spectrum to tell bare filter from what the network must name."""

from dataclasses import dataclass

import numpy as np
import torch

from mpviewer.model.preprocessing import (
    BANDS_PER_BIN,
    FLAT_BELOW,
    Preprocessing,
    Resampler,
    banded_blocks,
    binned,
)
from mpviewer.model.resampling import resampling

BINS_A_BLOCK = 8
# Only a constant is its own baseline. Bins that curve by this many times FLAT_BELOW are far from one.
CURVATURE_MARGIN = 50


@dataclass(frozen=True, eq=False)
class Screening:
    """What is known of n spectra without the network."""

    binned_absorbance: np.ndarray  # (n, 96), as a `Prediction` has it
    surely_valid: np.ndarray  # (n,) a `Prediction` would be valid; where false, it may be or not


def _curves(bins: np.ndarray) -> np.ndarray:
    """(n,) flags of the spectra that plainly curve at one of a few places."""
    below, middle, above = (bins[:, start : start + bins.shape[1] - 2 : BINS_A_BLOCK] for start in range(3))
    return (np.abs(below + above - 2 * middle) > CURVATURE_MARGIN * FLAT_BELOW * np.abs(middle)).any(1)


class Screener:
    """Resamples and bins spectra of one axis in one product, with a fortieth of the network's arithmetic."""

    def __init__(self, wavenumber: np.ndarray, settings: Preprocessing) -> None:
        weights = resampling(wavenumber, *settings.grid).reshape(len(wavenumber), -1, BANDS_PER_BIN)
        self._settings = settings
        self._resampler = Resampler(wavenumber, settings)
        self._wide_enough = bool(settings.wide_enough(self._resampler.reached[None]))
        self._reached = (weights.sum(0) > 0).all(1)
        self._blocks = banded_blocks(weights.mean(2), max(1, len(self._reached) // BINS_A_BLOCK))

    def __call__(self, absorbance: np.ndarray) -> Screening:
        """For (n, bands) float32 spectra."""
        if self._resampler.has_gaps(absorbance):
            values, measured = self._resampler(torch.from_numpy(absorbance))
            bins = binned(values, measured).numpy()
            return Screening(bins, _curves(bins) & self._settings.wide_enough(measured).numpy())
        # Stored bin by bin, so that whatever is summed over the bins is vectorised across the spectra.
        bins = np.empty((len(self._reached), len(absorbance)), np.float32).T
        start = 0
        for bands, weights in self._blocks:
            np.matmul(weights.T, absorbance[:, bands].T, out=bins.T[start : start + weights.shape[1]])
            start += weights.shape[1]
        bins[:, ~self._reached] = np.nan
        return Screening(bins, _curves(bins) & self._wide_enough)
