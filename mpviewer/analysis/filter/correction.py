"""What is done to a map's spectra before the network names them: unlit bands go, and the filter's bands are removed."""

from dataclasses import dataclass, field

import numpy as np

from mpviewer.analysis.parameters import Parameters
from mpviewer.formats.units import LARGEST_VALUE, with_gaps

Span = tuple[float, float]  # cm⁻¹, from low to high, both included
BAND_HALF_WIDTH = 20.0  # cm⁻¹; curvature over this distance sees a polymer's bands, and no baseline
TELLING_SHARE = 0.25  # of the wavenumbers: those at which the filter's spectrum curves most
MOST_SPECTRA = 128  # of bare filter
OVER_NOISE = 20.0  # times the median variance, for a direction in which the filter itself varies
THIN_FILM_QUANTILE = 0.1
SLACK = 1.5  # times the variation of those; the whole map varies more than a sample of it


def mean_of_measured(spectra: np.ndarray) -> np.ndarray:
    """(bands,) the mean of (n, bands) spectra, at each band over those that have it; NaN where none has."""
    if np.abs(spectra).max(initial=0) < LARGEST_VALUE and len(spectra):
        return spectra.sum(0, np.float32) / len(spectra)
    spectra = with_gaps(spectra)
    measured = np.isfinite(spectra)
    count = measured.sum(0)
    return (spectra.sum(0, where=measured) / np.where(count, count, np.nan)).astype(np.float32)


def curvature(spectra: np.ndarray, wavenumber: np.ndarray, half_width: float, every: int = 1) -> np.ndarray:
    """Second differences along the last axis over about `half_width` cm⁻¹ to each side, at `every` n-th band."""
    step = max(1, round(half_width / np.median(np.diff(wavenumber))))
    step = min(step, (len(wavenumber) - 1) // 2)
    below = spectra[..., : -2 * step : every]
    above = spectra[..., 2 * step :: every]
    return below + above - 2 * spectra[..., step:-step:every]


def _band_curvature(spectra: np.ndarray, wavenumber: np.ndarray) -> np.ndarray:
    """At about every 10 cm⁻¹, with 0 where a band was not measured."""
    every = max(1, int(BAND_HALF_WIDTH / 2 / np.median(np.diff(wavenumber))))
    return np.nan_to_num(curvature(spectra, wavenumber, BAND_HALF_WIDTH, every), copy=False)


def amounts(seen: np.ndarray, beneath: np.ndarray) -> np.ndarray:
    """(n,) how much of one spectrum each of n others holds, from the curvatures of that one and of those.

    Absorbances add in transmission, which gives an amount near 1. In reflectance a particle hides what is beneath,
    which gives 0. The amount is the median ratio of curvatures, which the particle's own bands do not bias.
    """
    telling = np.abs(beneath) > np.quantile(np.abs(beneath), 1 - TELLING_SHARE)
    if not telling.any():
        return np.zeros(len(seen), np.float32)
    ratios = np.sort(seen[:, telling] / beneath[telling], 1)
    return ratios[:, ratios.shape[1] // 2]


def without_filter(
    wavenumber: np.ndarray, absorbance: np.ndarray, bare_filter: np.ndarray, most: float = np.inf
) -> np.ndarray:
    """One spectrum (bands,) less as much of the filter's absorbance as shows in it, up to `most` times that.

    The median ratio of curvatures is weighted by the square of the filter's, so a single band or edge is removed too.
    """
    own, seen = curvature(np.stack([bare_filter, absorbance]), wavenumber, BAND_HALF_WIDTH)
    usable = np.isfinite(own) & np.isfinite(seen) & (own != 0)
    if not usable.any():
        return absorbance
    weights = own[usable].astype(float) ** 2
    amount = np.quantile(seen[usable] / own[usable], 0.5, method="inverted_cdf", weights=weights)
    return absorbance - float(np.clip(amount, 0, most)) * bare_filter


@dataclass(frozen=True, eq=False)
class Correction:
    """The same for every pixel of a map. The default changes nothing."""

    left_out: tuple[Span, ...] = ()  # bands without light, or outside the range that the user chose
    # (spectra, used bands): the filter's mean, then the most that it varies in each direction, as when fringes drift.
    filter_absorbance: np.ndarray = field(default_factory=lambda: np.zeros((0, 0), np.float32))
    thickest_ratio: float = 1.0  # the most of its mean that is removed
    least_share: float = 1.0  # of a spectrum's bands, for the filter's to be worth removing

    def used(self, wavenumber: np.ndarray) -> np.ndarray:
        """(bands,) flags of the wavenumbers that the network is given."""
        used = np.ones(len(wavenumber), bool)
        for low, high in self.left_out:
            used &= (wavenumber < low) | (wavenumber > high)
        return used

    def cut(self, wavenumber: np.ndarray, absorbance: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The axis and (n, bands) spectra without the bands that are left out."""
        if not self.left_out:
            return wavenumber, absorbance
        used = self.used(wavenumber)
        return wavenumber[used], absorbance.compress(used, 1)

    def remove_filter(self, wavenumber: np.ndarray, absorbance: np.ndarray, among: np.ndarray) -> np.ndarray:
        """Takes the filter's bands out of those flagged rows in which they show, in place. The spectra are `cut`.

        Returns (n,) flags of the rows of which little is left.
        """
        little_left = np.zeros(len(absorbance), bool)
        if not (len(self.filter_absorbance) and among.any()):
            return little_left
        rows = np.flatnonzero(among)
        spectra = with_gaps(absorbance[rows])
        seen = _band_curvature(spectra, wavenumber)
        own = _band_curvature(self.filter_absorbance, wavenumber)
        amount = amounts(seen, own[0]).clip(0, self.thickest_ratio)[:, None]
        varied = ((seen - amount * own[0]) @ own[1:].T / np.square(own[1:]).sum(1)).clip(-SLACK, SLACK)
        held = np.hstack([amount, varied])
        least = self.least_share * np.linalg.norm(seen, axis=1)
        shows = np.linalg.norm(held @ own, axis=1) > least
        little_left[rows] = np.linalg.norm(seen - held @ own, axis=1) < least
        absorbance[rows[shows]] = spectra[shows] - held[shows] @ self.filter_absorbance
        return little_left

    def with_filter(
        self, wavenumber: np.ndarray, bare: np.ndarray, covered: np.ndarray, is_film: bool, parameters: Parameters
    ) -> "Correction":
        """With the spectra of the `bare` filter to remove, unless particles hide it in the `covered`. All are `cut`.

        Of a natural film, no more is removed than lies nearly everywhere. Debris is of the same matter, and without
        that, only its wax or its finish would be left to name.
        """
        bare = with_gaps(bare[:: 1 + len(bare) // MOST_SPECTRA])
        mean = mean_of_measured(bare)
        own = _band_curvature(mean, wavenumber)
        amount = amounts(_band_curvature(bare, wavenumber), own).clip(0)
        varying = np.nan_to_num(bare - amount[:, None] * mean)
        curved = _band_curvature(varying, wavenumber)
        variance, score = np.linalg.eigh(curved @ curved.T)
        strong = np.flatnonzero(variance > OVER_NOISE * np.median(variance).clip(1e-12))
        score = score[:, strong[-parameters.filter_components :]]
        variation = np.abs(score).max(0)[:, None] * (score.T @ varying)
        steady = np.linalg.norm(_band_curvature(variation, wavenumber)) < np.linalg.norm(own)
        showing = amounts(_band_curvature(with_gaps(covered), wavenumber), own)
        if steady and len(covered) and np.median(showing) < parameters.showing_share:
            return self
        spectra = np.vstack([mean, variation], dtype=np.float32)
        most = np.quantile(amount, THIN_FILM_QUANTILE) if is_film else amount.max()
        return Correction(self.left_out, spectra, float(most), parameters.filter_bands_share)

    def applied(self, wavenumber: np.ndarray, absorbance: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The axis and (n, bands) spectra of particles' pixels, as the network names them."""
        wavenumber, absorbance = self.cut(wavenumber, absorbance)
        absorbance = absorbance.copy()
        self.remove_filter(wavenumber, absorbance, np.ones(len(absorbance), bool))
        return wavenumber, absorbance
