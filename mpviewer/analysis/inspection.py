"""All that the model can say of one pixel or particle."""

from dataclasses import dataclass

import numpy as np

from mpviewer.analysis.result import Analysis
from mpviewer.analysis.shapes import depth
from mpviewer.errors import InputError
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


def particle_spectrum(analysis: Analysis, number: int) -> np.ndarray:
    """The median, as stored, of the particle's inner pixels, or of all if it has no inside."""
    pixels, columns = np.flatnonzero(analysis.particle_id == number), analysis.map.shape[1]
    pixels = pixels[analysis.pixels.stands_out().ravel()[pixels]]
    row, column = (place - place.min() + 1 for place in np.divmod(pixels, columns))
    inside = np.zeros((row.max() + 2, column.max() + 2), np.uint8)
    inside[row, column] = 1
    depths = depth(inside, 2)
    pixels = pixels[depths[row, column] == depths.max()]
    spectra = np.ma.masked_invalid(analysis.map.read(pixels[:: 1 + len(pixels) // MOST_PIXELS]))
    level = np.ma.median(spectra, 1)[:, None]  # or the median would hop between pixels at different levels
    return (np.ma.median(spectra - level, 0) + np.ma.median(level)).filled(np.nan)


def inspect(model: Model, spectral_map: SpectralMap, spectrum: np.ndarray, material: str | None) -> Inspection | None:
    """For a spectrum as stored, with the evidence for `material` or else for the best match. None if unusable."""
    wavenumber, absorbance = spectral_map.wavenumber, to_absorbance(spectrum, spectral_map.unit)
    try:
        model.check_axis(wavenumber)
    except InputError:
        return None
    prediction = model.predict_chunk(wavenumber, np.array([absorbance], np.float32))
    if not prediction.valid[0]:
        return None
    ranked = sorted(zip(model.classes, prediction.probability[0, :-1].tolist(), strict=True), key=lambda pair: -pair[1])
    material = material or ranked[0][0]
    evidence = None if material == BLANK else explain(model, wavenumber, absorbance, material)
    return Inspection(dict(ranked), model.matcher.matches(wavenumber, absorbance), material, evidence)
