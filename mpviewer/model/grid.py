"""The wavenumbers that the network sees, and resampling onto them."""

from collections.abc import Sequence

import numpy as np

# Each token covers one span in cm⁻¹ with the same number of bands, so the fingerprint and C-H regions are sampled
# most finely. The CO₂ band lies in the gap: it follows the room's air, and cannot leak if it is never read.
TOKEN_SPANS = (
    (670.0, 958.0),
    (958.0, 1246.0),
    (1246.0, 1534.0),
    (1534.0, 1822.0),
    (1822.0, 2278.0),
    (2410.0, 2794.0),
    (2794.0, 3130.0),
    (3130.0, 3754.0),
)
TOKEN_BANDS = 48


def grid_of(spans: Sequence[Sequence[float]], token_bands: int) -> tuple[np.ndarray, np.ndarray]:
    """Centre and width in cm⁻¹ of each band, token after token."""
    low, high = np.array(spans).T
    width = (high - low) / token_bands
    centre = low[:, None] + width[:, None] * (np.arange(token_bands) + 0.5)
    return centre.ravel(), width.repeat(token_bands)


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
