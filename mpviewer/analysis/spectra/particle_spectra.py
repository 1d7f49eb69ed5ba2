"""The spectra of particles, and of the filter round them, as stored."""

from collections.abc import Callable, Sequence

import numpy as np
from scipy import ndimage

from mpviewer.analysis.filter.correction import mean_of_measured
from mpviewer.analysis.particles.shapes import surroundings
from mpviewer.analysis.result import Analysis
from mpviewer.analysis.spectra import band_ratio
from mpviewer.formats.units import with_gaps
from mpviewer.materials import FILTER

MOST_PIXELS = 100  # for one spectrum
PARTICLES_A_READ = 128
QUARTILES = 0.25, 0.75
HALO = 2  # pixels round a particle into which it scatters light
FILTER_REACH = 20  # pixels from a particle within which the filter counts as nearby


def _thinned(pixels: np.ndarray) -> np.ndarray:
    return pixels[:: 1 + len(pixels) // MOST_PIXELS]


def _quantiles(values: np.ndarray, shares: Sequence[float]) -> np.ndarray:
    """Down each column, without its NaNs. `np.nanquantile` takes the columns one by one, which is far slower."""
    ordered = np.sort(values, 0)
    if np.isfinite(ordered[-1]).all():  # NaN sorts last; without any, whole rows can be taken
        place = np.outer(shares, len(values) - 1)
        below, above = (ordered[end(place[:, 0]).astype(int)] for end in (np.floor, np.ceil))
    else:
        place = np.outer(shares, (np.isfinite(values).sum(0) - 1).clip(0))
        below, above = (np.take_along_axis(ordered, end(place).astype(int), 0) for end in (np.floor, np.ceil))
    return below + (above - below) * (place % 1).astype(values.dtype)


def _levelled_quantiles(spectra: np.ndarray, shares: Sequence[float] = (0.5,)) -> np.ndarray:
    """Quantiles of spectra that are brought to one level first, or the median would hop from pixel to pixel."""
    spectra = with_gaps(spectra)
    if len(spectra) == 1:
        return spectra.repeat(len(shares), 0)
    level = _quantiles(spectra.T, [0.5]).T
    typical = _quantiles(spectra - level, shares) + _quantiles(level, [0.5])
    return np.where(spectra.any(0), typical, 0)  # zeros that pad the axis must stay zeros, to be known as gaps


def _preferring(flags: np.ndarray, pixels: np.ndarray) -> np.ndarray:
    return pixels[flags[pixels]] if flags[pixels].any() else pixels


def _inner_pixels(analysis: Analysis, numbers: Sequence[int]) -> list[np.ndarray]:
    """For each particle, its inner pixels that stand out from the filter; failing those, the next best."""
    pixels_by_number = analysis.measures.pixels_by_number(set(numbers))
    stands_out = analysis.pixels.stands_out().ravel()
    is_inner = analysis.measures.depths.ravel() > 1
    return [_thinned(_preferring(is_inner, _preferring(stands_out, pixels_by_number[number]))) for number in numbers]


def particle_spectra(
    analysis: Analysis, numbers: Sequence[int], progress: Callable[[float], object] | None = None
) -> np.ndarray:
    """(particles, bands): the median of each one's inner pixels, or of all if it has no inside."""
    inner = _inner_pixels(analysis, numbers)
    medians = np.empty((len(numbers), analysis.map.shape[2]), np.float32)
    for start in range(0, len(inner), PARTICLES_A_READ):
        if progress:
            progress(start / len(inner))
        groups = inner[start : start + PARTICLES_A_READ]
        spectra = np.split(analysis.map.read(np.concatenate(groups)), np.cumsum([*map(len, groups)])[:-1])
        medians[start : start + len(groups)] = [_levelled_quantiles(each)[0] for each in spectra]
    return medians


def carbonyl_indices(analysis: Analysis, numbers: Sequence[int]) -> dict[int, float | None]:
    """By number, from the mean of each particle's inner pixels, after the filter's bands have been removed."""
    means = [mean_of_measured(analysis.map.absorbance(pixels)) for pixels in _inner_pixels(analysis, numbers)]
    wavenumber, corrected = analysis.correction.applied(analysis.map.wavenumber, np.array(means))
    indices = band_ratio.carbonyl_indices(wavenumber, corrected).tolist()
    return {number: None if np.isnan(index) else index for number, index in zip(numbers, indices, strict=True)}


def spectrum_spread(analysis: Analysis, number: int) -> np.ndarray:
    """(3, bands): the particle's median, and the quartiles of the same pixels."""
    return _levelled_quantiles(analysis.map.read(_inner_pixels(analysis, [number])[0]), (0.5, *QUARTILES))


def nearby_filter(analysis: Analysis, number: int) -> np.ndarray | None:
    """(bands,): the median of the bare filter closest to the particle, or None if there is none nearby."""
    numbers = analysis.all_particle_id
    if analysis.map.separate_points:
        return None
    box = surroundings(analysis.pixels_of(number), numbers.shape, FILTER_REACH)
    bare = (analysis.pixels.best_match[box] == analysis.pixels.index(FILTER)) & ~analysis.pixels.mounting[box]
    row, column = np.nonzero(bare & (ndimage.maximum_filter(numbers[box], 2 * HALO + 1) == 0))
    if not len(row):
        return None
    nearest = ndimage.distance_transform_edt(numbers[box] != number)[row, column].argsort(kind="stable")[:MOST_PIXELS]
    pixels = np.ravel_multi_index((row[nearest] + box[0].start, column[nearest] + box[1].start), numbers.shape)
    return _levelled_quantiles(analysis.map.read(pixels))[0]


def filter_beside(analysis: Analysis, number: int | None) -> np.ndarray | None:
    """(bands,): the filter near a particle, or failing that the median of all the bare filter. None if it has none."""
    if number and (nearby := nearby_filter(analysis, number)) is not None:
        return nearby
    bare = np.flatnonzero((analysis.pixels.best_match == analysis.pixels.index(FILTER)) & analysis.counted_mask(True))
    return _levelled_quantiles(analysis.map.read(_thinned(bare)))[0] if len(bare) else None
