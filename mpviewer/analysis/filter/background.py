"""A model of the bare filter's binned spectra, which tells the pixels that it does not explain."""

from dataclasses import dataclass, replace
from functools import cache

import numpy as np

from mpviewer.analysis.parameters import Parameters

LN_10 = np.float32(np.log(10))
FEWEST_PIXELS = 4
PIXELS_A_COMPONENT = 8
BASELINE_DEGREE = 2
TRIED_CENTRES = 64
STARTING_SHARE = 0.25
STARTING_PIXELS = 64
FITTING_ROUNDS = 5
MEDIAN_TO_DEVIATION = 1.4826  # for a normal distribution
COMPLETING_ROUNDS = 6
LEVEL_PARTS = 3
ONE_DEVIATION_BELOW = 0.16  # the quantile of a normal distribution


def light_of(absorbance: np.ndarray) -> np.ndarray:
    """Transmittance or reflectance, in which a particle and what lies beside it mix linearly."""
    return np.exp(-LN_10 * absorbance.clip(-6, 6))


def absorbance_of(light: np.ndarray) -> np.ndarray:
    """The inverse of `light_of`. Without AVX-512, `np.log10` takes seven times as long as `np.log`."""
    return np.log(light) / -LN_10


@cache
def flattening(bands: int) -> np.ndarray:
    """(bands, bands): projects out the baseline, which detector stripes and focus shift."""
    baseline = np.linalg.qr(np.vander(np.linspace(-1, 1, bands), BASELINE_DEGREE + 1))[0]
    return (np.eye(bands) - baseline @ baseline.T).astype(np.float32)


def shapes_of(binned: np.ndarray) -> np.ndarray:
    """Spectra (..., bands) as slopes of unit length, whose products are correlations of their bands."""
    slopes = binned[..., 1:] - binned[..., :-1]
    slopes -= (binned[..., -1:] - binned[..., :1]) / slopes.shape[-1]  # their mean
    slopes /= np.maximum(np.sqrt(np.vecdot(slopes, slopes)), 1e-9)[..., None]
    return slopes


def patched(binned: np.ndarray, mean: np.ndarray) -> np.ndarray:
    """(n, bands) in which bands that were not measured take the mean's value, at the pixel's own level."""
    missing = np.isnan(binned)
    if not missing.any():
        return binned
    count = (~missing).sum(1, keepdims=True).clip(1).astype(np.float32)
    level = np.nansum(binned - mean, 1, keepdims=True) / count
    return np.where(missing, mean + level, binned)


@dataclass(frozen=True, eq=False)
class Surface:
    """One kind of bare surface: paper, say, or the mirror beside it. Arrays are over the bands that all pixels have."""

    material: str
    mean: np.ndarray  # absorbance
    whitening: np.ndarray  # (bands, bands): drops the baseline, and makes the surface vary by 1 in every direction
    level_deviation: float  # absorbance
    limit: float  # on the whitened distance
    mean_light: np.ndarray
    light_whitening: np.ndarray

    def completed(self, binned: np.ndarray) -> np.ndarray:
        """A band that was not measured is no evidence of a particle: it takes the value that suits this surface."""
        missing = np.isnan(binned)
        if not missing.any():
            return binned
        binned = patched(binned, self.mean)
        precision = self.whitening @ self.whitening.T
        descent = precision / np.linalg.norm(precision, 2)
        for _ in range(COMPLETING_ROUNDS):
            binned -= missing * ((binned - self.mean) @ descent)
        return binned

    def distances(self, binned: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Each pixel's Mahalanobis distance over the limit: in all, and by its bands alone, whatever its brightness."""
        centred = binned - self.mean
        whitened = self.whitening.T @ centred.T
        bands = np.sqrt(np.einsum("bn,bn->n", whitened, whitened))
        level = centred.mean(1)
        in_all = np.hypot(bands, level / self.level_deviation)
        noise_falls_to = light_of(level)  # as a share of the pixel's own, were it as bright as the surface
        return in_all / self.limit, bands * noise_falls_to / self.limit

    def contrast(self, binned: np.ndarray) -> np.ndarray:
        """Distance in light: half the cover gives half of it."""
        return np.linalg.norm((light_of(binned) - self.mean_light) @ self.light_whitening, axis=1)


def _components(centred: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
    """The principal directions (bands, count) of the rows, and the variance along each."""
    variance, direction = np.linalg.eigh((centred.T @ centred).astype(float) / len(centred))
    return direction[:, ::-1][:, :count].astype(np.float32), variance[::-1][:count].clip(1e-14).astype(np.float32)


def _whitening(centred: np.ndarray, components: int) -> np.ndarray:
    flatten = flattening(centred.shape[1])
    flat = centred @ flatten
    direction, _ = _components(flat, min(components, len(flat) // PIXELS_A_COMPONENT))
    score = flat @ direction
    noise = max(float(np.square(flat - score @ direction.T).mean()), 1e-12)
    # A direction that only a few particles make has a large variance, but a small median deviation.
    deviation = MEDIAN_TO_DEVIATION * np.median(np.abs(score - np.median(score, 0)), 0)
    shrink = 1 - (noise**0.5 / deviation.clip(1e-9)).clip(max=1)
    return (flatten - (direction * shrink) @ direction.T) / noise**0.5


def _light_whitening(light: np.ndarray, parameters: Parameters) -> np.ndarray:
    """Damps the directions in which the surface's own light varies."""
    mean = light.mean(0)
    direction, variance = _components(light - mean, min(parameters.filter_components, len(light) - 1))
    floor = (parameters.contrast_floor_share * np.linalg.norm(mean)) ** 2
    damping = 1 - np.sqrt(floor / (floor + variance))
    return np.eye(len(mean), dtype=np.float32) - (direction * damping) @ direction.T


def _densest(binned: np.ndarray) -> np.ndarray:
    """Flags of the rows that lie closest together. Bare pixels are alike, and each particle differs in its own way."""
    centred = binned - binned.mean(0)
    centres = centred[:: 1 + len(centred) // TRIED_CENTRES]
    squared = np.square(centred).sum(1) + np.square(centres).sum(1, keepdims=True) - 2 * centres @ centred.T
    count = max(int(STARTING_SHARE * len(binned)), min(len(binned) // 2, STARTING_PIXELS))
    reach = np.partition(squared, count, 1)[:, count]
    return squared[reach.argmin()] <= reach.min()


def _fit(material: str, binned: np.ndarray, parameters: Parameters) -> Surface:
    """Robust probabilistic PCA. Rims and faint particles hide among the rows, so it starts small and widens."""
    keep = _densest(binned)
    for _ in range(FITTING_ROUNDS):
        mean = binned[keep].mean(0)
        centred = binned - mean
        whitening = _whitening(centred[keep], parameters.filter_components)
        level = centred.mean(1)
        level_deviation = max(float(level[keep].std()), parameters.level_noise_absorbance)
        distance = np.hypot(np.linalg.norm(centred @ whitening, axis=1), level / level_deviation)
        # A few rows are too few to learn how the surface varies from a part of them.
        usual = distance[keep] if len(binned) > 2 * STARTING_PIXELS else distance
        middle = max(float(np.median(usual)), 1.0)
        deviation = middle - float(np.quantile(usual, ONE_DEVIATION_BELOW))  # from below, where no particle reaches
        limit = max(parameters.filter_limit_ratio * middle, middle + 6 * deviation)
        before = keep
        keep = distance <= (middle + limit) / 2
        if np.array_equal(keep, before):
            break
    light = light_of(binned[keep])
    return Surface(
        material, mean, whitening, level_deviation, limit, light.mean(0), _light_whitening(light, parameters)
    )


def _blind_to_grey(surface: Surface, parameters: Parameters) -> Surface:
    """On a surface of any brightness, only bands tell how much of a pixel is covered."""
    grey = surface.mean_light / np.linalg.norm(surface.mean_light)
    damping = np.eye(len(grey), dtype=np.float32) - (1 - parameters.contrast_floor_share) * np.outer(grey, grey)
    return replace(surface, light_whitening=damping @ surface.light_whitening)


def parts_by_brightness(binned: np.ndarray, parameters: Parameters) -> list[np.ndarray]:
    """Flags of the (n, bands) rows in each part of a surface without bands, the brightest first.

    The wires and holes of a mesh differ in noise, so each needs a model of its own.
    """
    level = binned.mean(1)
    low, high = np.quantile(level, [0.05, 0.95])
    parts = []
    if high - low >= parameters.level_spread_absorbance:
        part = np.digitize(level, np.linspace(low, high, LEVEL_PARTS + 1)[1:-1])
        fewest = max(FEWEST_PIXELS, parameters.least_part_share * len(binned))
        parts = [part == number for number in np.flatnonzero(np.bincount(part) >= fewest)]
    return parts or [np.ones(len(binned), bool)]


def fit_surfaces(material: str, parts: list[np.ndarray], parameters: Parameters) -> list[Surface]:
    """A model of each of these sets of (n, bands) bare pixels."""
    surfaces = [_fit(material, binned, parameters) for binned in parts if len(binned) >= FEWEST_PIXELS]
    return [_blind_to_grey(surface, parameters) for surface in surfaces] if len(surfaces) > 1 else surfaces


@dataclass(frozen=True, eq=False)
class Comparison:
    """Some pixels beside the surface that each is nearest to. A distance above 1 is more than bare filter shows."""

    surface: np.ndarray
    distance: np.ndarray
    band_distance: np.ndarray  # whatever the pixel's brightness
    binned: np.ndarray  # (n, bands) without gaps


@dataclass(frozen=True, eq=False)
class BackgroundModel:
    """With no surface, particles fill the map, and every pixel stands out."""

    surfaces: tuple[Surface, ...]
    bands: np.ndarray  # flags of the bins that are used
    typical: np.ndarray  # the map's median at those bins
    mimicked: frozenset[str] = frozenset()  # the classes that the network gives bare filter

    @property
    def materials(self) -> tuple[str, ...]:
        """The surfaces' classes, the main one first."""
        return tuple(dict.fromkeys(surface.material for surface in self.surfaces))

    def compare(self, binned_absorbance: np.ndarray) -> Comparison:
        """For (n, all bins) spectra, with NaN where they were not measured."""
        binned = binned_absorbance if self.bands.all() else binned_absorbance[:, self.bands]
        if not self.surfaces:
            far = np.full(len(binned), np.inf)
            return Comparison(np.zeros(len(binned), int), far, far, patched(binned, self.typical))
        completed = [surface.completed(binned) for surface in self.surfaces]
        distances = np.array([surface.distances(rows) for surface, rows in zip(self.surfaces, completed, strict=True)])
        nearest = distances[:, 0].argmin(0)
        distance, band_distance = distances.min(0)
        if completed[0] is not binned:  # some had gaps
            binned = np.array(completed)[nearest, np.arange(len(binned))]
        return Comparison(nearest, distance, band_distance, binned)

    def contrast(self, binned: np.ndarray) -> np.ndarray:
        """(n,) against the most similar surface, for spectra without gaps; 1 where there is none."""
        if not self.surfaces:
            return np.ones(len(binned), np.float32)
        return np.min([surface.contrast(binned) for surface in self.surfaces], 0)
