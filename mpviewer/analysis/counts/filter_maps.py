"""The maps of one filter taken together, and how much of the filter they cover."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from mpviewer.analysis.counts.overlap import Overlap
from mpviewer.analysis.counts.sample import Sample
from mpviewer.analysis.particles.particle import Particle
from mpviewer.analysis.result import Analysis


def _area(analysis: Analysis, mask: np.ndarray) -> float:
    count = np.count_nonzero(mask)
    if analysis.map.separate_points:  # more points mean more particles, not more filter, so each map counts as one
        return count / max(1, int(np.count_nonzero(analysis.counted_mask(whole=True))))
    return float(count * math.prod(analysis.map.pixel_size_um or (1,)))


@dataclass(frozen=True, eq=False)
class FilterMaps:
    """The first map carries the sample's details. Areas are in µm², or in pixels without a pixel size."""

    given: tuple[Analysis, ...]

    @cached_property
    def _overlap(self) -> Overlap:
        return Overlap(self.given)

    @property
    def maps(self) -> tuple[Analysis, ...]:
        """The given maps, with a particle that lies on several of them counted on one."""
        return self._overlap.maps

    @property
    def placed(self) -> bool:
        """Whether stage positions, or the particles that they share, tell where all the maps lie."""
        return self._overlap.placed

    @property
    def recognised(self) -> list[tuple[Analysis, Analysis]]:
        """Each earlier and later map whose overlap their particles tell, and no stage positions."""
        return self._overlap.recognised

    @property
    def has_sizes(self) -> bool:
        """False for separate points, and where a line shows only a chord of each particle."""
        return not self.of_points and all(min(each.map.shape[:2]) > 1 for each in self.given)

    @property
    def of_points(self) -> bool:
        """Whether the maps hold separate points, and no area."""
        return self.given[0].map.separate_points

    @property
    def sample(self) -> Sample:
        """The sample's details."""
        return self.maps[0].sample

    @property
    def title(self) -> str:
        """The sample's name, or else the first map's."""
        return self.sample.name or self.maps[0].map.path.stem

    @property
    def name(self) -> str:
        """The title, which says so if any map is simulated."""
        return f"{self.title} (simulated)" if any(each.map.simulated for each in self.maps) else self.title

    @property
    def pixel_size_um(self) -> tuple[float, float] | None:
        """Width and height of the coarsest map's pixels."""
        return max(filter(None, (each.map.pixel_size_um for each in self.maps)), key=max, default=None)

    @cached_property
    def particles(self) -> tuple[Particle, ...]:
        """The counted particles of all the maps, each once."""
        return tuple(particle for each in self.maps for particle in each.particles)

    @cached_property
    def counted_area(self) -> float:
        """The area of the valid pixels within the analyst's regions, with overlaps counted once."""
        return self._area_of(self.given, whole=False)

    @property
    def counted_pixels(self) -> int:
        """How many pixels or points make up `counted_area`."""
        return sum(int(self._overlap.exclusive_mask(index).sum()) for index in range(len(self.given)))

    @property
    def shared_area(self) -> float:
        """What a plain sum of the maps would add to `counted_area`."""
        return sum(_area(each, each.counted_mask()) for each in self.given) - self.counted_area

    def _area_of(self, maps: tuple[Analysis, ...], whole: bool) -> float:
        return sum(_area(each, self._overlap.exclusive_mask(index, whole)) for index, each in enumerate(maps))

    @cached_property
    def whole_area(self) -> float | None:
        """The area of the whole filter, if the sample's details tell it."""
        if self.sample.mapped_share:
            if self.sample.share_of_all_maps:
                return self._area_of(self.given, whole=True) / self.sample.mapped_share
            # Each row that a sample sheet has for the sample may give the share on its own map.
            rows = [each for each in self.given[1:] if self.sample.name and each.sample.name == self.sample.name]
            stated = [each for each in (self.given[0], *rows) if each.sample.mapped_share]
            area = sum(_area(each, each.counted_mask(whole=True)) for each in stated)
            return area / sum(each.sample.mapped_share or 0 for each in stated)
        if self.sample.filter_diameter_mm and self.pixel_size_um:
            return math.pi * (1000 * self.sample.filter_diameter_mm / 2) ** 2
        return None

    def share(self, like: "FilterMaps | None" = None) -> float | None:
        """The share of the filter that was counted, from 0 to 1. One of unknown size is as large as `like`."""
        whole = self.whole_area or (like.whole_area if like else None)
        return min(1.0, self.counted_area / whole) if whole else None

    def scale_to(self, other: "FilterMaps") -> float:
        """What to multiply counts by, to have them for as much of a sample as was counted of `other`.

        Without an aliquot of its own, this filter is taken to have that of the other.
        """
        own, theirs = self.share(other), other.share(self)
        by_area = theirs / own if own and theirs else other.counted_area / self.counted_area
        if self.sample.aliquot:
            return by_area * (other.sample.aliquot or 1) / self.sample.aliquot
        return by_area
