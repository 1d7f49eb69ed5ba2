"""From absorbance on any axis to the network's input. Training and inference share all of it."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import TypeVar

import numpy as np
import torch
from torch import Tensor, nn

from mpviewer.formats.units import LARGEST_VALUE
from mpviewer.model.resampling import resampling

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
NO_LIGHT = 6.0  # OMNIC writes this absorbance where no light was left, as at a detector's cut-off
MIN_SHARE = 0.5  # of a resampled band that must have been measured
FLAT_BELOW = 1e-5  # of a spectrum's size: what its baseline leaves is then rounding error
LINEAR_BELOW = 0.3  # times the RMS: weaker values are mostly noise, which a square root would amplify
BANDS_PER_BIN = 4  # bands of the grid in each value of a binned spectrum
FINGERPRINT_END = 1822.0  # cm⁻¹
FEWEST_BANDS = 120  # of the grid: the least that the network is trained on
FEWEST_FINGERPRINT_BANDS = 80
Array = TypeVar("Array", np.ndarray, Tensor)
Built = TypeVar("Built")


def is_measured(absorbance: Array) -> Array:
    """Flags of the same shape: false for NaN, and for the marks that instruments write in place of a value."""
    return (abs(absorbance) < LARGEST_VALUE) & (absorbance != NO_LIGHT)


def _mean_of_measured(spectra: Tensor, average: Callable[[Tensor], Tensor], min_share: float) -> tuple[Tensor, Tensor]:
    """Normalised convolution: `average` over the measured values alone, and 1 where they carry enough of its weight."""
    usable = is_measured(spectra)
    share = average(usable.float())
    measured = (share > min_share).float()
    return average(torch.where(usable, spectra, 0)) * measured / share.clamp(min=min_share), measured


def resampled(
    wavenumber: np.ndarray, spectra: np.ndarray, centre: np.ndarray, step: float, min_share: float = MIN_SHARE
) -> np.ndarray:
    """Spectra (n, bands) as float32 (n, len(centre)), on bands that are `step` cm⁻¹ wide.

    A band is NaN unless more than `min_share` of it was measured.
    """
    weights = torch.from_numpy(resampling(wavenumber, centre, np.full(len(centre), step)))
    source = torch.from_numpy(np.array(spectra, np.float32))
    values, measured = _mean_of_measured(source, lambda rows: rows @ weights, min_share)
    return values.masked_fill(measured == 0, torch.nan).numpy()


@dataclass(frozen=True)
class Preprocessing:
    """The settings, stored in the model file."""

    spans: tuple[tuple[float, float], ...] = TOKEN_SPANS
    token_bands: int = TOKEN_BANDS
    knot_spacing: float = 80.0  # cm⁻¹ between the knots of the baseline

    @property
    def grid(self) -> tuple[np.ndarray, np.ndarray]:
        """Centre and width in cm⁻¹ of each band of the network's input, token after token."""
        low, high = np.array(self.spans).T
        width = (high - low) / self.token_bands
        centre = low[:, None] + width[:, None] * (np.arange(self.token_bands) + 0.5)
        return centre.ravel(), width.repeat(self.token_bands)

    @cached_property
    def _fingerprint_bands(self) -> int:
        return int((self.grid[0] < FINGERPRINT_END).sum())

    def wide_enough(self, measured: Tensor) -> Tensor:
        """(n,) flags of the masks (n, grid) that leave the network enough to go by."""
        fingerprint = measured[:, : self._fingerprint_bands].sum(1)
        return (measured.sum(1) >= FEWEST_BANDS) & (fingerprint >= FEWEST_FINGERPRINT_BANDS)


def banded_blocks(weights: np.ndarray, count: int) -> list[tuple[slice, np.ndarray]]:
    """A banded (bands, outputs) matrix as `count` groups of columns, each with the slice of the rows it uses."""
    blocks = []
    for block in np.array_split(weights, count, axis=1):
        used = np.flatnonzero(block.any(1))
        bands = slice(used[0], used[-1] + 1) if len(used) else slice(0, 0)
        blocks.append((bands, block[bands].copy()))
    return blocks


def for_last_axis(build: Callable[[np.ndarray], Built]) -> Callable[[np.ndarray], Built]:
    """`build`, with its result kept for the last axis, as every chunk of a map has the same axis."""
    kept = lru_cache(1)(lambda axis: build(np.frombuffer(axis)))
    return lambda wavenumber: kept(np.asarray(wavenumber, float).tobytes())


def _plainly_measured(values: np.ndarray | Tensor) -> bool:
    """False if any value may be NaN or a mark for no data."""
    return 0 in values.shape or bool(values.max() < NO_LIGHT and values.min() > -NO_LIGHT)


class Resampler:
    """Brings spectra from one axis to the grid, a token at a time, so that the zeros of the matrix cost nothing."""

    def __init__(self, wavenumber: np.ndarray, settings: Preprocessing, device: torch.device | str = "cpu") -> None:
        weights = resampling(wavenumber, *settings.grid)
        self.reached = torch.from_numpy(weights.any(0)).to(device, torch.float32)
        blocks = banded_blocks(weights, len(settings.spans))
        self._blocks = [(bands, torch.from_numpy(block).to(device)) for bands, block in blocks]

    def _apply(self, spectra: Tensor) -> Tensor:
        return torch.cat([spectra[:, bands] @ weights for bands, weights in self._blocks], 1)

    def has_gaps(self, spectra: np.ndarray | Tensor) -> bool:
        """Whether any of (n, bands) spectra may lack a band that is used. Looking at all bands first is quicker."""
        if _plainly_measured(spectra):
            return False
        return not all(_plainly_measured(spectra[:, bands]) for bands, _ in self._blocks)

    def __call__(self, spectra: Tensor) -> tuple[Tensor, Tensor]:
        """Values (n, grid), and 1 where they were measured, else 0: (1, grid) if that is the same for all."""
        if self.has_gaps(spectra.numpy() if spectra.is_cpu else spectra):  # numpy finds extremes much sooner
            return _mean_of_measured(spectra, self._apply, MIN_SHARE)
        return self._apply(spectra), self.reached[None]


def binned(values: Tensor, measured: Tensor) -> Tensor:
    """(n, grid / BANDS_PER_BIN) means of neighbouring bands of the grid; NaN unless all of them were measured."""
    sums = values.unflatten(1, (-1, BANDS_PER_BIN)) @ values.new_ones(BANDS_PER_BIN)
    whole = measured.unflatten(1, (-1, BANDS_PER_BIN)).amin(2)
    return sums * torch.where(whole > 0, 1 / BANDS_PER_BIN, torch.nan)


class Normaliser(nn.Module):
    """Removes baseline and scale, which belong to the particle's shape and the instrument, not to its material."""

    basis: Tensor  # (grid, knots) linear B-splines

    def __init__(self, settings: Preprocessing) -> None:
        super().__init__()
        centre, _ = settings.grid
        spacing = settings.knot_spacing
        knots = np.arange(centre[0], centre[-1] + spacing, spacing)
        basis = (1 - np.abs(centre[:, None] - knots) / spacing).clip(0)
        self.register_buffer("basis", torch.tensor(basis, dtype=torch.float32), persistent=False)

    def baseline_corrected(self, values: Tensor, measured: Tensor) -> Tensor:
        """Absorbance (n, grid) minus a piecewise linear baseline through its local means; zero where not measured."""
        knots = (values * measured) @ self.basis / (measured @ self.basis).clamp(min=1e-6)
        return torch.addmm(values, knots, self.basis.T, alpha=-1).mul_(measured)

    @staticmethod
    def rms(baseline_corrected: Tensor, measured: Tensor) -> Tensor:
        """(n, 1) root mean square over the measured bands."""
        bands = measured.sum(1, keepdim=True).clamp(min=1)
        return torch.linalg.vector_norm(baseline_corrected, dim=1, keepdim=True) / bands.sqrt()

    @staticmethod
    def compress(baseline_corrected: Tensor, rms: Tensor) -> Tensor:
        """(n, grid) scaled to an RMS of 1, then a soft square root, so that weak bands count beside strong ones."""
        scaled = baseline_corrected / rms.clamp(min=1e-12)
        return scaled.mul_(scaled.abs().add_(LINEAR_BELOW).rsqrt_())

    def forward(self, values: Tensor, measured: Tensor) -> Tensor:
        """The network's input (n, grid), from absorbance on the grid and its mask."""
        baseline_corrected = self.baseline_corrected(values, measured)
        return self.compress(baseline_corrected, self.rms(baseline_corrected, measured))


def on_grid(wavenumber: np.ndarray, absorbance: np.ndarray, settings: Preprocessing) -> tuple[Tensor, Tensor]:
    """Absorbance (n, bands) as (n, grid), and its mask, as `Resampler` gives them."""
    return Resampler(wavenumber, settings)(torch.tensor(absorbance, dtype=torch.float32))


def normalised(wavenumber: np.ndarray, absorbance: np.ndarray, settings: Preprocessing) -> tuple[Tensor, Tensor]:
    """The network's input (n, grid) for absorbance (n, bands), and its mask (n, grid): 1 where measured, else 0."""
    values, measured = on_grid(wavenumber, absorbance, settings)
    return Normaliser(settings)(values, measured), measured.expand_as(values)
