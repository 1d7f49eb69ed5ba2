"""Learns the filter from a sample of the map, and tells which pixels it does not explain."""

from collections import Counter
from dataclasses import dataclass

import numpy as np

from mpviewer.formats.spectral_map import SpectralMap
from mpviewer.materials import BLANK, UNKNOWN
from mpviewer.model.prediction import Prediction

SAMPLE_PIXELS = 1536
FEWEST_PIXELS = 4
COMPONENTS = 6
BASELINE_DEGREE = 2
PATCH_ROUNDS = 6
PAPER = "cellulose"
BORDER_SHARES = {BLANK: 0.05, PAPER: 0.25}  # with less, it is a particle, such as a cotton fibre on a mirror
# A membrane of another material is told from one large particle only by its extent.
MEMBRANE_BORDER_SHARE, MEMBRANE_SPAN_UM, MEMBRANE_SPAN_PIXELS = 0.5, 2000.0, 80
LEAST_LIKENESS = 0.9
BARE_MARGIN = 4.0  # a pixel that the network cannot tell from the filter must be this much further out
LEVEL_SPREAD = 0.3  # absorbance; a surface whose brightness varies more, as a mesh does, is fitted in three parts
LEAST_LEVEL_DEVIATION = 0.03
# Differences in reflectance below this share of the filter's own count in full towards contrast.
CONTRAST_FLOOR = 0.05


def sample_pixels(shape: tuple[int, int]) -> tuple[np.ndarray, np.ndarray]:
    """Pixels from all over the map and from its border, and which of them are on the border. The same each time."""
    rng, (rows, columns) = np.random.default_rng(0), shape
    count = rows * columns
    ring = [
        np.arange(columns),
        np.arange(count - columns, count),
        *(np.arange(c, count, columns) for c in (0, columns - 1)),
    ]
    border = np.unique(np.concatenate(ring))
    inside = rng.choice(count, min(count, SAMPLE_PIXELS), replace=False)
    pixels = np.union1d(inside, rng.permutation(border)[: SAMPLE_PIXELS // 8])
    return pixels, np.isin(pixels, border)


def _light(outline: np.ndarray) -> np.ndarray:
    return np.exp(np.float32(-np.log(10)) * outline.clip(-6, 6))


def _components(rows: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
    """The main directions (bands, count) of centred rows, and the variance along each."""
    variance, direction = np.linalg.eigh((rows.T @ rows).astype(float) / len(rows))
    return direction[:, ::-1][:, :count].astype(np.float32), variance[::-1][:count].clip(1e-14).astype(np.float32)


@dataclass(frozen=True, eq=False)
class Substrate:
    """One kind of bare surface: paper, say, or the mirror beside it. Arrays are over the bands that all pixels have."""

    material: str
    mean: np.ndarray  # absorbance
    whitening: np.ndarray  # (bands, bands + 1): makes the surface's own variation about 1 in every direction
    limit: float  # on the whitened distance
    mean_light: np.ndarray
    light_whitening: np.ndarray

    def completed(self, outline: np.ndarray) -> np.ndarray:
        """A band that was not measured is no evidence of a particle: it takes the value that suits this surface."""
        missing = np.isnan(outline)
        if not missing.any():
            return outline
        outline, precision = _patched(outline, self.mean), self.whitening @ self.whitening.T
        descent = precision / np.linalg.norm(precision, 2)
        for _ in range(PATCH_ROUNDS):
            outline -= missing * ((outline - self.mean) @ descent)
        return outline

    def unexplained(self, outline: np.ndarray) -> np.ndarray:
        """Above 1 where a pixel is further from this surface than its own pixels are."""
        return np.linalg.norm((outline - self.mean) @ self.whitening, axis=1) / self.limit

    def contrast(self, outline: np.ndarray) -> np.ndarray:
        """Distance in reflectance, in which particle and filter mix linearly: half the cover gives half of it."""
        return np.linalg.norm((_light(outline) - self.mean_light) @ self.light_whitening, axis=1)


def _flattening(bands: int) -> np.ndarray:
    """Projects out the baseline, which detector stripes and focus shift."""
    baseline = np.linalg.qr(np.vander(np.linspace(-1, 1, bands), BASELINE_DEGREE + 1))[0]
    return (np.eye(bands) - baseline @ baseline.T).astype(np.float32)


def _whitening(centred: np.ndarray, flatten: np.ndarray) -> np.ndarray:
    flat = centred @ flatten
    direction, variance = _components(flat, min(COMPONENTS, len(flat) // 8))
    noise = max(float(np.square(flat - flat @ direction @ direction.T).mean()), 1e-12)
    shrink = 1 - np.sqrt(noise / variance).clip(max=1)
    shape = (flatten - (direction * shrink) @ direction.T) / np.float32(np.sqrt(noise))
    level = np.full((len(flatten), 1), 1 / len(flatten) / max(float(centred.mean(1).std()), LEAST_LEVEL_DEVIATION))
    return np.hstack([shape, level], dtype=np.float32)


def fit_substrate(material: str, outline: np.ndarray) -> Substrate:
    """Rims and faint particles hide among these rows, so the fit starts from the closest half and widens."""
    flatten = _flattening(outline.shape[1])
    flat = outline @ flatten
    distance = np.linalg.norm(flat - np.median(flat, 0), axis=1)
    keep = distance <= np.median(distance)
    for _ in range(4):
        mean = outline[keep].mean(0)
        whitening = _whitening(outline[keep] - mean, flatten)
        distance = np.linalg.norm((outline - mean) @ whitening, axis=1)
        middle = max(float(np.median(distance)), 1.0)
        spread = (middle - float(np.quantile(distance, 0.16))) / middle  # from below, where no particle reaches
        keep = distance <= middle * (1 + max(0.4, 3 * spread))
    light = _light(outline[keep])
    mean_light = light.mean(0)
    direction, variance = _components(light - mean_light, min(COMPONENTS, len(light) - 1))
    floor = (CONTRAST_FLOOR * np.linalg.norm(mean_light)) ** 2
    damping = (
        np.eye(len(mean), dtype=np.float32) - (direction * (1 - np.sqrt(floor / (floor + variance)))) @ direction.T
    )
    return Substrate(material, mean, whitening, middle * (1 + max(1.0, 6 * spread)), mean_light, damping)


@dataclass(frozen=True, eq=False)
class Filter:
    """With no substrate, a particle fills the map, and every pixel stands out equally."""

    substrates: tuple[Substrate, ...]
    bands: np.ndarray  # which values of an outline are used

    @property
    def materials(self) -> tuple[str, ...]:
        return tuple(
            dict.fromkeys(substrate.material for substrate in self.substrates if substrate.material != UNKNOWN)
        )

    def contrast(self, outline: np.ndarray, looks_bare: np.ndarray) -> np.ndarray:
        """How far each pixel stands out from the nearest substrate; 0 where one of them explains it."""
        if not self.substrates:
            return (~looks_bare).astype(np.float32)
        outline = outline[:, self.bands]
        seen = [substrate.completed(outline) for substrate in self.substrates]
        pairs = list(zip(self.substrates, seen, strict=True))
        stands_out = np.min([substrate.unexplained(rows) for substrate, rows in pairs], 0) > np.where(
            looks_bare, BARE_MARGIN, 1
        )
        contrast = np.zeros(len(outline), np.float32)
        contrast[stands_out] = np.min([substrate.contrast(rows[stands_out]) for substrate, rows in pairs], 0)
        return contrast


def _patched(outline: np.ndarray, mean: np.ndarray) -> np.ndarray:
    """Bands that were not measured take the mean's value, at the pixel's own level."""
    missing = np.isnan(outline)
    if not missing.any():
        return outline
    level = np.nansum(outline - mean, 1, keepdims=True) / (~missing).sum(1, keepdims=True).clip(1).astype(np.float32)
    return np.where(missing, mean + level, outline)


def _could_be_a_membrane(spectral_map: SpectralMap) -> bool:
    rows, columns, _ = spectral_map.shape
    if size := spectral_map.pixel_size_um:
        return min(columns * size[0], rows * size[1]) >= MEMBRANE_SPAN_UM
    return min(rows, columns) >= MEMBRANE_SPAN_PIXELS


def _by_brightness(outline: np.ndarray) -> list[np.ndarray]:
    """Noise grows as the light falls, so bright and dark parts of a surface need limits of their own."""
    level = outline.mean(1)
    low, high = np.quantile(level, [0.05, 0.95])
    if high - low < LEVEL_SPREAD:
        return [outline]
    part = np.digitize(level, np.linspace(low, high, 4)[1:-1])
    return [outline[part == number] for number in range(3) if (part == number).sum() >= FEWEST_PIXELS] or [outline]


def _like_the_border(outline: np.ndarray, on_border: np.ndarray) -> np.ndarray:
    """Rows with the shape of the border's median, whatever the network makes of them."""
    shape = (outline @ _flattening(outline.shape[1])) + 1e-9
    shape /= np.linalg.norm(shape, axis=1, keepdims=True)
    typical = np.median(shape[on_border], 0)
    return shape @ typical > LEAST_LIKENESS * np.linalg.norm(typical)


def learn_filter(
    sample: Prediction, on_border: np.ndarray, pointed_at: np.ndarray, spectral_map: SpectralMap
) -> Filter:
    """Bare surface is what the user `pointed_at`, and whatever runs along enough of the map's border."""
    usable = sample.valid
    bands = np.isfinite(sample.outline[usable]).sum(0) > 0.5 * usable.sum()
    if usable.sum() < FEWEST_PIXELS or not bands.any():
        return Filter((), bands)
    outline = sample.outline[usable][:, bands]
    outline = _patched(outline, np.nanmedian(outline, 0) if np.isnan(outline).any() else outline[0])
    best, said, on_border, pointed_at = (
        each[usable] for each in (sample.best_match, sample.material, on_border, pointed_at)
    )

    def name(rows: np.ndarray) -> str:
        return Counter(said[rows].tolist()).most_common(1)[0][0]

    def border_share(rows: np.ndarray) -> float:
        return (rows & on_border).sum() / max(1, on_border.sum())

    surfaces = [
        (material, best == material)
        for material, least in BORDER_SHARES.items()
        if border_share(best == material) >= least
    ]
    if pointed_at.any():
        surfaces.append((name(pointed_at), pointed_at))
    elif _could_be_a_membrane(spectral_map) and on_border.any():
        rows = _like_the_border(outline, on_border)
        known = np.any([chosen for _, chosen in surfaces], 0)
        if border_share(rows) >= MEMBRANE_BORDER_SHARE and border_share(rows & ~known) > 0.5 * border_share(rows):
            surfaces.append((name(rows), rows))
    fitted = [
        fit_substrate(material, part)
        for material, rows in surfaces
        if rows.sum() >= FEWEST_PIXELS
        for part in _by_brightness(outline[rows])
    ]
    return Filter(tuple(fitted), bands)
