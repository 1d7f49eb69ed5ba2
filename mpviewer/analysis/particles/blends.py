"""Finds a second material in a particle's spectrum: a biofilm on a plastic, or the polyester in a cotton blend.

A least-squares fit with the model's templates proposes it. The network must then name what the first material leaves.
"""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from mpviewer.analysis.filter.background import shapes_of
from mpviewer.analysis.parameters import Parameters
from mpviewer.model import optics
from mpviewer.model.classifier import Model
from mpviewer.model.preprocessing import BANDS_PER_BIN
from mpviewer.model.resampling import resampling

PEAK_DEPTHS = (1.0, 6.0)  # optical; a thin particle, and one whose strong bands saturate
OWN_TEMPLATES = 4  # that make up the first material


@dataclass(frozen=True, eq=False)
class References:
    """A model's templates as light passing through them shows them."""

    material: np.ndarray  # (n,) names
    plastic: np.ndarray  # (n,) flags
    absorbance: np.ndarray  # (n, len(optics.AXIS))
    binned: np.ndarray  # (n, bins)


@dataclass(frozen=True, eq=False)
class Blend:
    """A proposal for one particle."""

    second: str
    first_absorbance: np.ndarray  # the first material's part of the spectrum, on optics.AXIS


@lru_cache(1)
def references_of(model: Model) -> References:
    """Those of the model's own classes."""
    prototypes = {name: k for name, k in model.file.templates.prototypes.items() if name in model.classes}
    k = np.concatenate(list(prototypes.values()))
    absorbance = np.concatenate([optics.transmitted(optics.optical_depth(k, peak)) for peak in PEAK_DEPTHS])
    absorbance = optics.absorbance(absorbance)
    material = np.tile(np.repeat(list(prototypes), [len(rows) for rows in prototypes.values()]), len(PEAK_DEPTHS))
    on_grid = absorbance @ resampling(optics.AXIS, *model.settings.grid)
    binned = on_grid.reshape(len(on_grid), -1, BANDS_PER_BIN).mean(2)
    return References(material, np.array([model.materials[name].plastic for name in material]), absorbance, binned)


class Blends:
    """Fits binned spectra of one map, by their slopes, which leave out the baseline."""

    def __init__(self, model: Model, bins: np.ndarray, beneath: list[np.ndarray], parameters: Parameters) -> None:
        """`bins` flags those that the map has. The binned spectra `beneath`, the filter's, may show in any amount."""
        self._references = references_of(model)
        self._parameters = parameters
        self._slopes = np.diff(self._references.binned[:, bins]).astype(float)
        self._squared_lengths = np.square(self._slopes).sum(1)
        self._shapes = shapes_of(self._references.binned[:, bins])
        self._beneath = np.vstack([np.ones(bins.sum() - 1), *map(np.diff, beneath)])

    def proposals(self, binned: np.ndarray, first: str) -> dict[int, Blend]:
        """By row of the (n, bins) spectra of particles of the `first` material: what explains most of the rest.

        It must be a plastic where `first` is none, or the other way round.
        """
        references = self._references
        is_first = references.material == first
        own = np.flatnonzero(is_first)
        if not len(own):
            return {}
        other_kind = references.plastic != references.plastic[own[0]]
        own = own[np.argsort(-shapes_of(binned) @ self._shapes[own].T)[:, :OWN_TEMPLATES]]
        beneath = np.broadcast_to(self._beneath, (len(binned), *self._beneath.shape))
        known = np.concatenate([self._slopes[own], beneath], 1)
        slopes = np.diff(binned)
        correlation = np.where(is_first, 0, self._partial_correlations(slopes, known))
        best = correlation.argmax(1)
        likely = other_kind[best] & (correlation.max(1) >= self._parameters.holding_correlation)

        blends = {}
        for row in np.flatnonzero(likely).tolist():
            second = self._slopes[best[row]]
            amounts = np.linalg.lstsq(np.vstack([second, known[row]]).T, slopes[row])[0]
            own_amounts = amounts[1 : 1 + len(own[row])]
            second_size = amounts[0] * np.linalg.norm(second)
            first_size = np.linalg.norm(own_amounts @ self._slopes[own[row]])
            if second_size >= self._parameters.second_material_share * (first_size + second_size):
                blends[row] = Blend(str(references.material[best[row]]), own_amounts @ references.absorbance[own[row]])
        return blends

    def _partial_correlations(self, slopes: np.ndarray, known: np.ndarray) -> np.ndarray:
        """(n, references) of each with (n, slopes), once the (n, k, slopes) `known` spectra are taken out of both."""
        basis = np.linalg.qr(known.mT)[0].mT
        left = slopes - np.einsum("nk,nks->ns", np.einsum("nks,ns->nk", basis, slopes), basis)
        shared = (basis.reshape(-1, slopes.shape[1]) @ self._slopes.T).reshape(*basis.shape[:2], -1)
        novel_lengths = np.sqrt((self._squared_lengths - np.einsum("nkr,nkr->nr", shared, shared)).clip(1e-12))
        return left @ self._slopes.T / (novel_lengths * np.linalg.norm(left, axis=1, keepdims=True)).clip(1e-12)
