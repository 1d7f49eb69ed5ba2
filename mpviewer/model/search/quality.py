"""Hit quality: how well references fit a spectrum, made comparable between references that differ in range."""

from dataclasses import dataclass

import numpy as np
import torch

from mpviewer.model.preprocessing import Normaliser

FEWEST_BANDS = 12  # of the grid
# A hit's quality is multiplied by this power of the share of the spectrum that its reference covers, so that a near tie
# goes to the longer reference. It was chosen with training sets that were cut short; 0.5 gives no credit for the rest.
RANGE_EXPONENT = 0.02
TINY = 1e-12


def unit(rows: np.ndarray) -> np.ndarray:
    """The rows (..., grid) at a length of 1, or of 0 if they are all zero."""
    return rows / np.linalg.norm(rows, axis=-1, keepdims=True).clip(TINY)


def products(one: np.ndarray, other: np.ndarray) -> np.ndarray:
    """(...) dot products along the last axis."""
    return np.einsum("...b,...b->...", one, other)


def without_part(spectra: np.ndarray, part: np.ndarray) -> np.ndarray:
    """Spectra (..., grid) less their projection on `part` (..., grid), whose length is 1 or 0, at a length of 1.

    The product of two such spectra is their partial correlation.
    """
    return unit(spectra - products(spectra, part)[..., None] * part)


@dataclass(frozen=True, eq=False)
class Query:
    """On the grid, without baseline, in the chosen derivative, and zero outside the searched bands."""

    spectrum: np.ndarray  # without the filter's part
    filter: np.ndarray  # all zero if there is none
    searched: np.ndarray  # flags
    derivative: int


def _views(spectra: np.ndarray, bands: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Spectra (..., grid) of length 1 on the flagged `bands`, and their soft square roots.

    A correlation of the first goes by the strong bands, and one of the second lets the weak ones count too.
    """
    rms = torch.tensor(bands.sum(-1, keepdims=True).clip(1) ** -0.5, dtype=torch.float32)
    return spectra, unit(Normaliser.compress(torch.from_numpy(spectra), rms).numpy())


def _correlations_on(ranges: np.ndarray, spectra: np.ndarray, references: np.ndarray) -> np.ndarray:
    """(n, m) of each pair of `spectra` and `references` (n, grid), on each of the `ranges` (m, grid) alone."""
    weights = ranges.T.astype(np.float32)
    return (spectra * references) @ weights / np.sqrt((spectra**2 @ weights) * (references**2 @ weights)).clip(TINY)


def qualities(query: Query, shapes: np.ndarray, shared: np.ndarray) -> np.ndarray:
    """(n, forms) hit qualities of references (n, forms, grid), which have the searched bands in `shared` (n, grid).

    Each is the mean of two correlations on the reference's own bands. Fewer bands are easier to fit, so a short
    reference loses as much as the longer ones would gain there, and a little for the share that it leaves unexplained.
    """
    bands = shared[:, None]
    beneath = unit(query.filter * bands)
    spectra = _views(without_part(query.spectrum * bands, beneath), bands)
    references = _views(without_part(shapes * bands, beneath), bands)
    own = np.mean([products(*pair) for pair in zip(spectra, references, strict=True)], 0)
    covered = np.mean([bands @ each**2 for each in _views(query.spectrum, query.searched)], 0)
    result = own * np.sqrt(covered)  # the correlation on all the bands, with zeros for those that it lacks

    _, first, range_of = np.unique([each.tobytes() for each in shared], return_index=True, return_inverse=True)
    ranges = shared[first]
    best_form = np.arange(len(own)), own.argmax(1)
    pairs = zip(spectra, references, strict=True)
    on_ranges = np.mean([_correlations_on(ranges, one[:, 0], other[best_form]) for one, other in pairs], 0)
    for index in (-ranges.sum(1)).argsort():  # the longer references' qualities must be final first
        rows = range_of == index
        longer = shared[:, ranges[index]].all(1) & ~rows
        if ranges[index].sum() >= FEWEST_BANDS:
            ease = max(0, on_ranges[longer, index].max() - result[longer].max()) if longer.any() else 0
            result[rows] = np.maximum(result[rows], (own[rows] - ease) * covered[rows] ** RANGE_EXPONENT)
    return result
