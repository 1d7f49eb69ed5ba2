"""The one pass over a map's spectra, and what is kept of each pixel until the particles are outlined."""

from dataclasses import dataclass, fields

import numpy as np

from mpviewer.analysis.filter.learning import Filter
from mpviewer.analysis.parameters import Parameters
from mpviewer.analysis.pixels import Pixels, quality_flags
from mpviewer.formats.spectral_map import SpectralMap
from mpviewer.materials import BLANK, FILTER, INVALID, UNKNOWN
from mpviewer.model.classifier import Model
from mpviewer.model.prediction import Prediction

USUAL_PIXEL_UM = 25.0  # stands in where the size is not known
PROJECTED_AT_ONCE = 2048  # pixels, which stay in the cache
MARGIN_POWER = 4  # of the uncertainty: only an answer that is nearly a guess needs much of the margin


class BinnedSpectra:
    """A map's binned absorbance in a byte a bin, each spectrum scaled between its own extremes."""

    def __init__(self, pixels: int, bands: int) -> None:
        self._codes = np.zeros((pixels, bands), np.uint8)
        self._low = np.zeros((pixels, 1), np.float32)
        self._step = np.zeros((pixels, 1), np.float32)

    def __setitem__(self, pixels: np.ndarray, binned: np.ndarray) -> None:
        low = self._low[pixels] = binned.min(1, keepdims=True)
        step = self._step[pixels] = (binned.max(1, keepdims=True) - low).clip(1e-9) / 255
        codes = binned - (low - step / 2)  # so that cutting off the fraction rounds
        codes *= 1 / step
        self._codes[pixels] = codes.astype(np.uint8)

    def __getitem__(self, pixels: np.ndarray) -> np.ndarray:
        binned = self._codes.take(pixels, 0).astype(np.float32)
        binned *= self._step.take(pixels, 0)
        binned += self._low.take(pixels, 0)
        return binned

    def projected(self, pixels: np.ndarray, weights: np.ndarray) -> np.ndarray:
        """(stacks, n) the products of the spectra of these (stacks, n) pixels with `weights` (stacks, bands, 1)."""
        parts = np.array_split(pixels, 1 + pixels.size // PROJECTED_AT_ONCE, axis=1)
        products = np.hstack([self._codes.take(part, 0).astype(np.float32) @ weights for part in parts])
        return products[..., 0] * self._step.take(pixels) + self._low.take(pixels) * weights.sum(1)


@dataclass(frozen=True, eq=False)
class Screened:
    """The n pixels that the first stage leaves for the network."""

    where: np.ndarray  # (n,) flat indices
    spectra: np.ndarray  # (n, bands) as the network is to be given them
    little_left: np.ndarray  # (n,) flags of those that were mostly the filter's bands
    surely_valid: np.ndarray  # (n,)
    binned_absorbance: np.ndarray  # (n, 96) with the filter's bands
    distance: np.ndarray  # (n,) from the filter
    band_distance: np.ndarray  # (n,) whatever the pixel's brightness

    @classmethod
    def joined(cls, parts: list["Screened"]) -> "Screened":
        """The pixels of all `parts`."""
        if len(parts) == 1:
            return parts[0]
        return cls(*(np.concatenate([getattr(part, field.name) for part in parts]) for field in fields(cls)))


class Survey:
    """Arrays of (rows, columns) beside the `pixels`. Several threads may `classify` different chunks at once."""

    def __init__(self, spectral_map: SpectralMap, model: Model, learned: Filter, parameters: Parameters) -> None:
        shape = spectral_map.shape[:2]
        self.map = spectral_map
        self.model = model
        self.filter = learned
        self.parameters = parameters
        self.pixel_um = min(spectral_map.pixel_size_um or [USUAL_PIXEL_UM])
        self.blur_px = max(1, round(parameters.edge_blur_um / self.pixel_um))
        self.pixels = Pixels.pending(model.classes, model.materials, shape)
        self.binned = BinnedSpectra(shape[0] * shape[1], int(learned.background.bands.sum()))
        self.level = np.zeros(shape, np.float32)  # mean absorbance
        self.surface = np.zeros(shape, np.uint8)  # the number of the nearest of the filter's surfaces
        self.unexplained = np.zeros(shape, bool)  # by the filter, if only faintly
        self.featureless = np.zeros(shape, bool)  # it differs from the filter in brightness alone
        self.plastic_chance = np.zeros(shape, np.float32)  # of any plastic that can be counted
        self.polymer = np.zeros(shape, np.uint8)  # the class of the likeliest of those
        names = [UNKNOWN if name in (BLANK, *learned.uncountable) else name for name in model.classes]
        self.class_of = np.array([self.pixels.index(name) for name in names], np.uint8)  # by the model's output
        self._polymers = np.flatnonzero(self.pixels.plastic_classes[self.class_of])
        self._wavenumber = spectral_map.wavenumber[learned.correction.used(spectral_map.wavenumber)]
        self._mimicked = np.isin(model.classes, [BLANK, *learned.background.mimicked])

    def classify(self, chunks: list[np.ndarray]) -> int:
        """Reads and records the pixels in these chunks of flat indices. Returns how many they are.

        The network is slow on small batches, so the few pixels that it gets of each chunk wait for each other.
        """
        waiting: list[Screened] = []
        for chunk in chunks:
            waiting.append(self._screen(chunk))
            count = sum(len(part.where) for part in waiting)
            if count and (2 * count > self.model.chunk_size or chunk is chunks[-1]):
                asked = Screened.joined(waiting)
                self._record_answers(asked, self.model.predict_chunk(self._wavenumber, asked.spectra))
                waiting.clear()
        return sum(len(chunk) for chunk in chunks)

    def _screen(self, chunk: np.ndarray) -> Screened:
        """A pixel that the filter explains is bare whatever the network says, so it is recorded here and leaves."""
        correction = self.filter.correction
        wavenumber, spectra = correction.cut(self.map.wavenumber, self.map.absorbance(chunk))
        screening = self.model.screen(wavenumber, spectra)
        compared = self.filter.background.compare(screening.binned_absorbance)
        self.binned[chunk] = compared.binned
        self.level.put(chunk, compared.binned.mean(1))
        self.surface.put(chunk, compared.surface)

        apart = compared.distance > 1
        leaves = screening.surely_valid & ~apart & self.model.exits_early
        self._record_bare(chunk[leaves])
        asked = np.flatnonzero(~leaves)
        spectra = spectra[asked]
        return Screened(
            where=chunk[asked],
            spectra=spectra,
            little_left=correction.remove_filter(wavenumber, spectra, apart[asked]),
            surely_valid=screening.surely_valid[asked],
            binned_absorbance=screening.binned_absorbance[asked],
            distance=compared.distance[asked],
            band_distance=compared.band_distance[asked],
        )

    def _record_bare(self, where: np.ndarray) -> None:
        self.featureless.flat[where] = True
        self.pixels.uncertainty.flat[where] = 0
        self.pixels.best_match.flat[where] = self.pixels.index(FILTER)

    def _record_answers(self, asked: Screened, answer: Prediction) -> None:
        pixels = self.pixels
        where = asked.where
        distance = asked.distance
        valid = answer.valid | asked.surely_valid  # nothing may be left of it without the filter's bands
        unexplained = valid & (distance > 1)
        # What little the filter's bands leave may be only the error of their removal, whatever it looks like.
        doubt = np.where(self._mimicked[answer.best_index] | asked.little_left, 1, answer.uncertainty)
        margin = 1 + (self.parameters.bare_margin_ratio - 1) * doubt**MARGIN_POWER
        stands_out = valid & (distance > margin)
        featureless = asked.band_distance <= margin
        if BLANK in self.filter.background.materials:
            featureless |= answer.best_index == answer.classes.index(BLANK)
        # What stands out and yet has no bands, as black plastic does, is a particle of unknown material.
        best_match = self.class_of[answer.best_index]
        uncertainty = np.where(best_match == pixels.index(UNKNOWN), 1, answer.uncertainty)
        polymers = answer.probability[:, self._polymers]

        self.unexplained.flat[where] = unexplained
        self.featureless.flat[where] = valid & featureless
        self.plastic_chance.flat[where] = np.where(stands_out, polymers.sum(1), 0)
        self.polymer.flat[where[unexplained]] = self.class_of[self._polymers[polymers.argmax(1)]][unexplained]
        binned = asked.binned_absorbance[stands_out]
        pixels.quality.flat[where[stands_out]] = quality_flags(
            answer.signal_to_noise[stands_out], binned, self.parameters
        )
        pixels.uncertainty.flat[where] = np.where(stands_out | ~valid, uncertainty, 0)
        best_match = np.where(stands_out, best_match, pixels.index(FILTER))
        pixels.best_match.flat[where] = np.where(valid, best_match, pixels.index(INVALID))

    def call_filter(self, where: np.ndarray) -> None:
        """The flagged pixels are no particles after all."""
        self.pixels.call_filter(where)
        self.unexplained[where] = False
        self.plastic_chance[where] = 0
