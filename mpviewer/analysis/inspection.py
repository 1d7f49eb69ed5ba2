"""All that the model can say of one pixel or particle."""

from dataclasses import dataclass

import numpy as np

from mpviewer.analysis.shapes import depth
from mpviewer.formats.spectral_map import SpectralMap
from mpviewer.formats.units import to_absorbance
from mpviewer.materials import BLANK
from mpviewer.model.classifier import Model
from mpviewer.model.evidence import Evidence, explain
from mpviewer.model.matching import Match

MOST_PIXELS = 100  # of a particle, for its spectrum


@dataclass(frozen=True, eq=False)
class Inspection:
    probability: dict[str, float]  # of each class, likeliest first; what is missing from 1 is any other material
    matches: dict[str, Match]  # best first
    material: str  # the class that `evidence` is for
    evidence: Evidence | None


def particle_spectrum(spectral_map: SpectralMap, particle_id: np.ndarray, number: int) -> np.ndarray:
    """The median, as stored, of the particle's inner pixels, or of all if it has no inside."""
    row, column = np.divmod(np.flatnonzero(particle_id == number), particle_id.shape[1])
    top, left = row.min(), column.min()
    depths = depth(np.pad(particle_id[top : row.max() + 1, left : column.max() + 1] == number, 1).astype(np.uint8), 2)
    inner = depths[row - top + 1, column - left + 1] == depths.max()
    pixels = (row * particle_id.shape[1] + column)[inner]
    spectra = np.ma.masked_invalid(spectral_map.read(pixels[:: 1 + len(pixels) // MOST_PIXELS]))
    level = np.ma.median(spectra, 1)[:, None]  # or the median would hop between pixels at different levels
    return (np.ma.median(spectra - level, 0) + np.ma.median(level)).filled(np.nan)


def inspect(model: Model, spectral_map: SpectralMap, spectrum: np.ndarray, material: str | None) -> Inspection | None:
    """For a spectrum as stored, with the evidence for `material` or else for the best match. None if it is invalid."""
    wavenumber, absorbance = spectral_map.wavenumber, to_absorbance(spectrum, spectral_map.unit)
    prediction = model.predict_chunk(wavenumber, np.array([absorbance], np.float32))
    if not prediction.valid[0]:
        return None
    ranked = sorted(zip(model.classes, prediction.probability[0, :-1].tolist(), strict=True), key=lambda pair: -pair[1])
    material = material or ranked[0][0]
    evidence = None if material == BLANK else explain(model, wavenumber, absorbance, material)
    return Inspection(dict(ranked), model.matcher.matches(wavenumber, absorbance), material, evidence)
