"""The result of analysing one map."""

from collections import Counter
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from mpviewer.analysis.particles import Particle
from mpviewer.analysis.pixels import Pixels
from mpviewer.formats.spectral_map import SpectralMap
from mpviewer.materials import Material

if TYPE_CHECKING:  # it needs scipy, which the window must not wait for
    from mpviewer.analysis.ballot import Ballot

Region = tuple[int, int, int, int]  # top row, left column, bottom row, right column; all included


@dataclass(frozen=True)
class Settings:
    max_uncertainty: float | None = None  # above it a pixel is unknown; None is the model's own limit
    bare_filter: tuple[Region, ...] = ()  # where the user knows that there is nothing but filter


@dataclass(frozen=True, eq=False)
class Analysis:
    map: SpectralMap
    model_name: str
    model_sha256: str
    max_uncertainty: float
    bare_filter: tuple[Region, ...]
    filter_materials: tuple[str, ...]
    pixels: Pixels
    particle_id: np.ndarray  # (rows, columns); 0 is none
    ballot: "Ballot" = field(repr=False)
    notes: tuple[str, ...] = ()

    @property
    def class_names(self) -> tuple[str, ...]:
        return self.pixels.class_names

    @property
    def materials(self) -> dict[str, Material]:
        return self.pixels.materials

    @property
    def uncertainty(self) -> np.ndarray:
        return self.pixels.uncertainty

    @cached_property
    def pixel_class(self) -> np.ndarray:
        """(rows, columns) index into `class_names`: each pixel's own answer, before any vote."""
        return self.pixels.classes(self.max_uncertainty)

    @cached_property
    def particles(self) -> tuple[Particle, ...]:
        """In the order of their numbers, which start at 1."""
        return self.ballot.count(self.max_uncertainty)

    def particle_counts(self) -> dict[str, int]:
        counts = Counter(particle.material for particle in self.particles)
        return {name: counts[name] for name in self.class_names if name in counts}

    def with_max_uncertainty(self, limit: float) -> "Analysis":
        """The same particles under another strictness, without running the network again."""
        return replace(self, max_uncertainty=limit)
