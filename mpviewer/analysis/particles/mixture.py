"""How a particle's spectrum and that of its surroundings mix in a pixel, for a stack of particles."""

from dataclasses import dataclass

import numpy as np
import torch

from mpviewer.analysis.filter.background import absorbance_of, light_of
from mpviewer.analysis.parameters import Parameters
from mpviewer.analysis.particles.stacks import Spectra

SHARES = np.linspace(0, 1, 9, dtype=np.float32)
DIAGONAL_MARGIN = 1e-5  # of the largest variance; it outweighs rounding, and keeps the scatter positive definite


@dataclass(frozen=True, eq=False)
class Mixtures:
    """Particles and their surroundings, as binned absorbance.

    Whatever lies above or beneath only adds to an absorbance, so Fisher's discriminant can be blind to it. A rim
    mixes in light instead, so modelled rims of known coverage calibrate the discriminant.
    """

    added: np.ndarray  # (seeds, 1, bands) by the particle to its surroundings
    beside: np.ndarray  # (seeds, 1, bands)
    scatter: torch.Tensor  # (seeds, bands, bands) Cholesky's lower factor of how both vary
    weights: np.ndarray  # (seeds, bands, 1) of the discriminant

    @classmethod
    def of(cls, inside: Spectra, around: Spectra, parameters: Parameters) -> "Mixtures":
        """From spectra of each. torch has what numpy lacks: a triangular solver for a whole stack."""
        added = inside.mean - around.mean
        scatter = (inside.covariance + around.covariance).astype(float)
        scatter += parameters.level_noise_absorbance**2
        variance = np.einsum("sbb->sb", scatter)
        variance += parameters.spectrum_error_share**2 * added.var(2) + DIAGONAL_MARGIN * variance.max(1, keepdims=True)
        factor = torch.from_numpy(np.linalg.cholesky(scatter).astype(np.float32))
        whitened = torch.linalg.solve_triangular(factor, torch.from_numpy(added).mT, upper=False)
        weights = torch.linalg.solve_triangular(factor.mT, whitened, upper=True)
        return cls(added, around.mean, factor, weights.numpy())

    def scores(self, spectra: np.ndarray) -> np.ndarray:
        """(seeds, n) the discriminant of (seeds, n, bands) spectra."""
        return (spectra @ self.weights)[..., 0]

    def rim(self, share: np.ndarray, edge_thickness: float) -> np.ndarray:
        """(seeds, n, bands) spectra of pixels with these covered shares, (n,) or (seeds, n).

        The particle thins to `edge_thickness` at its very edge.
        """
        share = share[..., None]
        thickness = 1 if edge_thickness == 1 else edge_thickness + (1 - edge_thickness) * share
        return self.beside + absorbance_of(1 - share + share * light_of(thickness * self.added))

    def shares(self, score: np.ndarray, edge_thickness: float) -> np.ndarray:
        """(seeds, n) the covered share of pixels with these values of the discriminant."""
        scales = np.maximum.accumulate(self.scores(self.rim(SHARES, edge_thickness)), 1)
        return np.array([np.interp(row, scale, SHARES) for row, scale in zip(score, scales, strict=True)], np.float32)

    def likeness(self, spectra: np.ndarray) -> np.ndarray:
        """(seeds, n) the cosine, after whitening, of what a spectrum and the particle add to the surroundings (ACE)."""
        added = spectra - self.beside
        lengths = self._squared_lengths(added) * self.scores(self.added)
        return self.scores(added) / np.sqrt(lengths).clip(1e-9)

    def _squared_lengths(self, differences: np.ndarray) -> np.ndarray:
        whitened = torch.linalg.solve_triangular(self.scatter, torch.from_numpy(differences).mT, upper=False).numpy()
        return np.einsum("sbn,sbn->sn", whitened, whitened)

    def misfits(self, rim: Spectra, shares: np.ndarray, edge_thickness: float) -> np.ndarray:
        """(seeds,) the summed, squared Mahalanobis distance of rim pixels from modelled ones with their `shares`."""
        return self._squared_lengths(rim.values - self.rim(shares, edge_thickness)).sum(1, where=rim.used)
