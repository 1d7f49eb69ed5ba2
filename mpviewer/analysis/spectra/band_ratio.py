"""The area of a band, and the carbonyl index, which is a ratio of two."""

from functools import lru_cache

import numpy as np

from mpviewer.formats.units import with_gaps

Band = tuple[float, float]  # cm⁻¹, low to high
# The specified areas under bands of Almond and colleagues 2020, doi:10.1515/epoly-2020-0041.
CARBONYL = (1650.0, 1850.0)
METHYLENE = (1420.0, 1500.0)
WITH_CARBONYL_INDEX = ("PE", "PP")
END_WIDTH = 10.0  # cm⁻¹ at each end of a band over which its baseline is averaged, as one point would add its noise


@lru_cache(4)
def _area_weights(wavenumbers: tuple[float, ...]) -> np.ndarray:
    """Kept, as every particle of a map has the same axis."""
    axis = np.array(wavenumbers)
    reach = min(END_WIDTH, (axis[-1] - axis[0]) / 8)
    left = axis <= axis[0] + reach
    right = axis >= axis[-1] - reach
    along = (axis - axis[left].mean()) / (axis[right].mean() - axis[left].mean())
    widths = np.gradient(axis)
    return widths - left / left.sum() * (widths @ (1 - along)) - right / right.sum() * (widths @ along)


def band_areas(wavenumber: np.ndarray, absorbance: np.ndarray, band: Band) -> np.ndarray:
    """(...,) the area in cm⁻¹ between spectra (..., bands) and the line through the band's ends.

    The axis ascends. The area is NaN where any part of the band was not measured.
    """
    inside = slice(*np.searchsorted(wavenumber, band))
    axis = wavenumber[inside]
    if band[0] < wavenumber[0] - END_WIDTH or band[1] > wavenumber[-1] + END_WIDTH or len(axis) < 3:
        return np.full(absorbance.shape[:-1], np.nan)
    weights = _area_weights(tuple(axis.tolist()))
    values = with_gaps(absorbance[..., inside])
    return (values - values[..., :1]) @ weights.astype(values.dtype)


def carbonyl_indices(wavenumber: np.ndarray, absorbance: np.ndarray) -> np.ndarray:
    """(...,) the area of 1850-1650 cm⁻¹ over that of 1500-1420 cm⁻¹, for spectra (..., bands) of PE or PP.

    NaN if either band was not measured, or if the second has no area. A dip in place of the first counts as 0.
    """
    carbonyl = band_areas(wavenumber, absorbance, CARBONYL)
    methylene = band_areas(wavenumber, absorbance, METHYLENE)
    return np.maximum(carbonyl, 0) / np.where(methylene > 0, methylene, np.nan)
