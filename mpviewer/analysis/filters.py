"""The maps of one filter taken together, and how much of the filter they cover."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from mpviewer.analysis.particles import Particle
from mpviewer.analysis.result import Analysis
from mpviewer.analysis.sample import Sample
from mpviewer.materials import INVALID


def _area(analysis: Analysis, where: np.ndarray | None) -> float:
    measured = analysis.pixels.best_match != analysis.pixels.index(INVALID)
    count = np.count_nonzero(measured if where is None else measured & where)
    return float(count * math.prod(analysis.map.pixel_size_um or (1,)))


@dataclass(frozen=True, eq=False)
class MappedFilter:
    """The first map carries the sample's details. Areas are in µm², or in pixels without a pixel size."""

    maps: tuple[Analysis, ...]

    @property
    def sample(self) -> Sample:
        return self.maps[0].sample

    @property
    def name(self) -> str:
        simulated = any(each.map.simulated for each in self.maps)
        return (self.sample.name or self.maps[0].map.path.stem) + " (simulated)" * simulated

    @property
    def pixel_size_um(self) -> tuple[float, float] | None:
        """Of the coarsest map."""
        return max((size for each in self.maps if (size := each.map.pixel_size_um)), key=max, default=None)

    @cached_property
    def particles(self) -> tuple[Particle, ...]:
        return tuple(particle for each in self.maps for particle in each.particles)

    @cached_property
    def counted_area(self) -> float:
        """Within the regions that the analyst drew."""
        return sum(_area(each, each.region) for each in self.maps)

    def whole_area(self) -> float | None:
        """Of the filter, if the sample's details tell it."""
        if self.sample.mapped_share:
            meant = self.maps if self.sample.share_of_all_maps else self.maps[:1]
            return sum(_area(each, None) for each in meant) / self.sample.mapped_share
        if self.sample.filter_diameter_mm and self.pixel_size_um:
            return math.pi * (500 * self.sample.filter_diameter_mm) ** 2
        return None

    def share(self, like: "MappedFilter | None" = None) -> float | None:
        """Of the filter that was counted. A filter whose size is not given is as large as the one it is `like`."""
        whole = self.whole_area() or (like.whole_area() if like else None)
        return min(1.0, self.counted_area / whole) if whole else None

    def scale_to(self, other: "MappedFilter") -> float:
        """What to multiply counts by, to have them for as much of a filter as was counted of `other`."""
        own, theirs = self.share(other), other.share(self)
        return theirs / own if own and theirs else other.counted_area / self.counted_area
