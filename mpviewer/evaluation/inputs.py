"""What a method sees: spectra on a common grid, under one of the normalisations."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
import torch

from mpviewer.errors import InputError
from mpviewer.library.labelled import Library
from mpviewer.model.preprocessing import Normaliser, Preprocessing, on_grid, resampled

HELD_BY = 0.95  # the share of a library's spectra that must have a band
NARROWEST_RANGE = 600.0  # cm⁻¹ in all: the convolutional networks need some forty bands
Rows = np.ma.MaskedArray
# What to subtract and what to divide by, along an axis.
NORMALISATIONS: dict[str, Callable[[Rows, int], tuple[Rows | int, Rows]]] = {
    "min-max": lambda rows, axis: (rows.min(axis), rows.max(axis) - rows.min(axis)),
    "max-abs": lambda rows, axis: (0, abs(rows).max(axis)),
    "sum-of-squares": lambda rows, axis: (0, (rows * rows).sum(axis) ** 0.5),
    "z-score": lambda rows, axis: (rows.mean(axis), rows.std(axis)),
}
BASELINE = "baseline"  # the model's spectra preprocessing, as a fifth normalisation


@dataclass(frozen=True, eq=False)
class Coverage:
    """The wavenumbers that methods may use, so that none tells classes apart by where their spectra end."""

    wavenumber: np.ndarray
    held: np.ndarray  # true for those that may be used

    @classmethod
    def of(cls, libraries: Sequence[Library]) -> "Coverage":
        """What nearly all spectra of each library have, within the model's spans, which leave out CO₂."""
        fine = np.arange(400.0, 4001.0)
        held = np.any([(fine >= low) & (fine <= high) for low, high in Preprocessing().spans], 0)
        for library in libraries:
            share = np.isfinite(library.absorbance).mean(0)
            held &= resampled(library.wavenumber, share[None], fine, 1)[0] >= HELD_BY
        if held.sum() < NARROWEST_RANGE:
            raise InputError(
                f"the spectra have {held.sum()} cm-1 of their range in common; {NARROWEST_RANGE:.0f} are needed"
            )
        return cls(fine, held)

    def holds(self, wavenumber: np.ndarray) -> np.ndarray:
        """Flags of the wavenumbers, in cm⁻¹, that may be used."""
        return np.interp(wavenumber, self.wavenumber, self.held, 0, 0) == 1

    def grid(self, step: float) -> np.ndarray:
        """The centres in cm⁻¹ of bands `step` apart that may be used."""
        held = self.wavenumber[self.held]
        centre = np.arange(held[0], held[-1] + 0.5, step)
        return centre[self.holds(centre)]


def _scaled(rows: Rows, offset: Rows | int, scale: Rows) -> np.ndarray:
    """Zero where not measured, and where the scale is zero."""
    return np.ma.filled((rows - offset) / scale, 0).astype(np.float32)


class Normalised:
    """Called with wavenumbers and spectra, gives normalised rows (n, len(centre)), zero where not measured.

    Each spectrum is scaled by its own statistics or, with `by_band_of`, each band by its statistics in that library.
    """

    def __init__(self, name: str, centre: np.ndarray, step: float, by_band_of: Library | None = None) -> None:
        self._statistics = NORMALISATIONS[name]
        self._centre = centre
        self._step = step
        self._of_bands = by_band_of and self._statistics(self._rows(by_band_of.wavenumber, by_band_of.absorbance), 0)

    def _rows(self, wavenumber: np.ndarray, spectra: np.ndarray) -> Rows:
        return np.ma.masked_invalid(resampled(wavenumber, spectra, self._centre, self._step).astype(float))

    def __call__(self, wavenumber: np.ndarray, spectra: np.ndarray) -> np.ndarray:
        rows = self._rows(wavenumber, spectra)
        if self._of_bands:
            return _scaled(rows, *self._of_bands)
        return _scaled(rows.T, *self._statistics(rows, 1)).T


PADDED_MIN_MAX = Normalised("min-max", np.arange(400.0, 4001.0, 8), 8)  # the open-set paper's 451 values


def diversity(library: Library) -> dict[str, np.ndarray]:
    """For each class, its spectra's distances from their mean. The open-set paper calls their mean its diversity."""
    rows = PADDED_MIN_MAX(library.wavenumber, library.absorbance)
    members = {name: rows[library.material == name] for name in np.unique(library.material).tolist()}
    return {name: np.linalg.norm(spectra - spectra.mean(0), axis=1) for name, spectra in members.items()}


class WithoutBaseline:
    """Called with wavenumbers and spectra, gives the network's input (n, grid), zero outside the coverage."""

    def __init__(self, settings: Preprocessing, coverage: Coverage) -> None:
        self._settings = settings
        self._normaliser = Normaliser(settings)
        self.held = torch.from_numpy(coverage.holds(settings.grid[0]))

    def __call__(self, wavenumber: np.ndarray, spectra: np.ndarray) -> np.ndarray:
        values, measured = on_grid(wavenumber, spectra, self._settings)
        return self._normaliser(values, measured * self.held).numpy()
