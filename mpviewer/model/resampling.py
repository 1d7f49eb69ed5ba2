"""The weights that bring a spectrum from one axis to another. Simulating a map needs them, and no torch."""

import numpy as np


def resampling(wavenumber: np.ndarray, centre: np.ndarray, width: np.ndarray) -> np.ndarray:
    """(bands, grid) weights: an average where the source is finer than the grid, an interpolation where coarser.

    `wavenumber` is strictly monotonic. A grid band that the source does not reach has a column of zeros.
    """
    step = np.abs(np.gradient(wavenumber))
    step = np.minimum(step, 3 * np.median(step))  # a hole in the axis is not bridged
    reach = np.maximum(0.75 * width, step[:, None])
    weights = (1 - np.abs(wavenumber[:, None] - centre) / reach).clip(0)
    weights[:, (centre < wavenumber.min()) | (centre > wavenumber.max())] = 0
    return (weights / weights.sum(0).clip(1e-12)).astype(np.float32)
