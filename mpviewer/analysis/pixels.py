"""Each pixel's own answer, before any vote."""

from dataclasses import dataclass
from enum import IntFlag
from functools import cached_property

import numpy as np

from mpviewer.analysis.parameters import Parameters
from mpviewer.materials import BLANK, FILTER, INVALID, MAP_ONLY, UNKNOWN, Material
from mpviewer.model.prediction import declines

PENDING = 255  # the class of a pixel that has not been classified yet
NO_CLASS = 255  # where a pixel has no answer of that kind


class Quality(IntFlag):
    """What is wrong with a pixel's spectrum."""

    NOISY = 1
    SATURATED = 2


def quality_flags(signal_to_noise: np.ndarray, binned_absorbance: np.ndarray, parameters: Parameters) -> np.ndarray:
    """Saturated is nearly no light, or bands cut off at one height by the light that bypasses a thick particle."""
    high = np.fmax.reduce(binned_absorbance, 1)
    height = high - np.fmin.reduce(binned_absorbance, 1)
    near_top = (binned_absorbance > (high - parameters.plateau_depth_share * height)[:, None]).sum(1)
    plateau = near_top >= parameters.plateau_share * np.isfinite(binned_absorbance).sum(1)
    plateau &= height > parameters.plateau_absorbance
    saturated = (high > parameters.saturated_absorbance) | (height > parameters.saturated_band_absorbance) | plateau
    noisy = signal_to_noise < parameters.noisy_signal_ratio
    return np.where(noisy, Quality.NOISY.value, 0) | np.where(saturated, Quality.SATURATED.value, 0)


@dataclass(frozen=True, eq=False)
class Pixels:
    """Arrays of (rows, columns). `best_match`, `uncertainty` and `quality` fill in as chunks are classified."""

    class_names: tuple[str, ...]
    materials: dict[str, Material]  # by name, for every class and more
    best_match: np.ndarray  # index into the names: the likeliest material however uncertain, where there is one
    uncertainty: np.ndarray
    contrast: np.ndarray  # against the filter nearby; 0 where the filter explains the pixel
    quality: np.ndarray  # Quality flags, where the pixel stands out from the filter
    mounting: np.ndarray  # flags of the ring or holder, whose class is filter
    pooled_match: np.ndarray  # the answer for the mean spectrum of the pixel's particle, or NO_CLASS
    pooled_uncertainty: np.ndarray
    second_match: np.ndarray  # a further material in that mean spectrum, or NO_CLASS
    carbonyl_index: np.ndarray  # of that mean spectrum, or NaN

    @classmethod
    def pending(cls, classes: tuple[str, ...], materials: dict[str, Material], shape: tuple[int, int]) -> "Pixels":
        """Pixels that a model with these classes has yet to answer for."""
        return cls(
            class_names=tuple(name for name in classes if name != BLANK) + MAP_ONLY,
            materials=materials,
            best_match=np.full(shape, PENDING, np.uint8),
            uncertainty=np.full(shape, np.nan, np.float32),
            contrast=np.zeros(shape, np.float32),
            quality=np.zeros(shape, np.uint8),
            mounting=np.zeros(shape, bool),
            pooled_match=np.full(shape, NO_CLASS, np.uint8),
            pooled_uncertainty=np.zeros(shape, np.float32),
            second_match=np.full(shape, NO_CLASS, np.uint8),
            carbonyl_index=np.full(shape, np.nan, np.float32),
        )

    def index(self, name: str) -> int:
        """The number that stands for a class in the arrays."""
        return self.class_names.index(name)

    @cached_property
    def plastic_classes(self) -> np.ndarray:
        """A flag for each of `class_names`."""
        return np.array([self.materials[name].plastic for name in self.class_names])

    def invalid(self) -> np.ndarray:
        """Where a spectrum is flat, or too little of it was measured."""
        return self.best_match == self.index(INVALID)

    def stands_out(self) -> np.ndarray:
        """Where a classified pixel is neither filter nor invalid."""
        return (self.best_match != self.index(FILTER)) & (self.best_match < self.index(INVALID))

    def call_filter(self, where: np.ndarray) -> None:
        """Takes back the answers of the flagged pixels."""
        self.best_match[where] = self.index(FILTER)
        self.uncertainty[where] = 0
        self.quality[where] = 0

    def classes(self, max_uncertainty: float, where: tuple[int, ...] = ()) -> np.ndarray:
        """`best_match`, with unknown where a material is too uncertain; for all pixels, or the one at `where`."""
        declined = (self.best_match[where] < self.index(FILTER)) & declines(self.uncertainty[where], max_uncertainty)
        return np.where(declined, np.uint8(self.index(UNKNOWN)), self.best_match[where])
