"""The result of analysing one map."""

from collections import Counter
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from importlib.metadata import version
from typing import TYPE_CHECKING

import numpy as np

from mpviewer.analysis.absent_spectra import AbsentSpectra
from mpviewer.analysis.counts.sample import Sample
from mpviewer.analysis.filter.correction import Correction
from mpviewer.analysis.parameters import DEFAULTS, Parameters
from mpviewer.analysis.particles.particle import Outline, Particle, ReviewStatus
from mpviewer.analysis.pixels import Pixels
from mpviewer.analysis.review.marks import apply_marks
from mpviewer.analysis.review.record import Mark, Review
from mpviewer.formats.spectral_map import SpectralMap
from mpviewer.materials import Material

if TYPE_CHECKING:  # it needs scipy, which the window must not wait for
    from mpviewer.analysis.particles.measure import ParticleMeasures

Region = tuple[int, int, int, int]  # top row, left column, bottom row, right column; all included


@dataclass(frozen=True)
class Settings:
    """With the defaults, the filter and the range are learned from the map."""

    max_uncertainty: float | None = None  # above it a pixel is unknown; None is the model's own limit
    bare_filter: tuple[Region, ...] = ()  # where the user knows that there is nothing but filter
    filter: str = ""  # what the filter is: the name of a `FilterKind`, or of a material
    range_cm1: tuple[float, float] | None = None  # the wavenumbers to use, from low to high
    parameters: Parameters = DEFAULTS


@dataclass(frozen=True, eq=False)
class Analysis:
    """`particles` and `particle_id` are what is counted: after the edits, without the excluded, within the region."""

    map: SpectralMap
    model_name: str
    model_sha256: str
    max_uncertainty: float
    bare_filter: tuple[Region, ...]
    filter_materials: tuple[str, ...]
    pixels: Pixels
    particle_id: np.ndarray  # (rows, columns); 0 is none
    measures: "ParticleMeasures" = field(repr=False)
    notes: tuple[str, ...] = ()
    chosen_filter: str = ""  # what the user said that the filter is
    chosen_range_cm1: tuple[float, float] | None = None
    correction: Correction = field(default_factory=Correction, repr=False)  # of the spectra, before they were named
    uncountable: tuple[str, ...] = ()  # the polymers that the filter is made of
    adapted_from: str = ""  # the SHA-256 of the model that adapting to this map began with, even if it was rejected
    adapted_model: bytes = field(default=b"", repr=False)  # the file of the model that it gave
    set_by_analyst: bool = False  # its settings were chosen in the window, so `classify` cannot make it again
    made_by_version: str = field(default_factory=partial(version, "mpviewer"))  # it stays when another one saves
    review: Review = field(default_factory=Review, repr=False)  # set it through `with_review`
    counted_elsewhere: frozenset[int] = frozenset()  # in a sum of maps, the particles that another map answers for
    # Each marked particle with what it was made from. Copies share it, so an edit builds only what it changes.
    _built: dict[int, tuple[Particle, Mark, Particle]] = field(default_factory=dict, repr=False)

    @property
    def settings(self) -> Settings:
        """Those that would make it again."""
        parameters = self.measures.parameters
        return Settings(self.max_uncertainty, self.bare_filter, self.chosen_filter, self.chosen_range_cm1, parameters)

    @property
    def adapted(self) -> bool:
        """Whether the model was adapted to this very map."""
        return self.adapted_from not in ("", self.model_sha256)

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

    @property
    def has_spectra(self) -> bool:
        """False for a saved analysis that was opened without its map."""
        return not isinstance(self.map.spectra, AbsentSpectra)

    @property
    def sample(self) -> Sample:
        return self.review.sample

    @cached_property
    def region(self) -> np.ndarray | None:
        """(rows, columns) flags, if the analysis is limited to a region."""
        if self.review.region is None:
            return None
        inside = np.zeros(self.particle_id.shape, bool)
        inside.ravel()[self.review.region.pixels] = True
        return inside

    @property
    def counted_pixels(self) -> int:
        return int(np.count_nonzero(self.counted_mask()))

    def counted_mask(self, whole: bool = False) -> np.ndarray:
        """(rows, columns) flags of the area that the counts are of: valid filter, within the region unless `whole`."""
        valid = ~self.pixels.invalid() & ~self.pixels.mounting
        return valid if whole or self.region is None else valid & self.region

    @cached_property
    def _by_number(self) -> dict[int, Particle]:
        particles = dict(self.measures.count(self.max_uncertainty))
        for number, mark in self.review.marks.items():
            if voted := particles.get(number):
                built = self._built.get(number)
                if not built or built[0] is not voted or built[1] is not mark:
                    built = self._built[number] = voted, mark, mark.applied(voted, self.materials)
                particles[number] = built[2]
        return particles

    def particle(self, number: int) -> Particle:
        """Counted or not. Numbers outlast edits, so they have gaps."""
        return self._by_number[number]

    @property
    def largest_id(self) -> int:
        return max(self._by_number, default=0)

    @property
    def all_particle_id(self) -> np.ndarray:
        """With the particles that are not counted."""
        return self.measures.particle_id

    def pixels_of(self, number: int) -> np.ndarray:
        """Rising flat indices."""
        return np.flatnonzero(self.all_particle_id == number)

    @cached_property
    def all_particles(self) -> tuple[Particle, ...]:
        """Counted or not, in the order of their numbers."""
        return tuple(self._by_number.values())

    def in_region(self, particle: Particle) -> bool:
        """By its innermost pixel, so that regions which adjoin count each particle once."""
        return self.region is None or bool(self.region[particle.row, particle.column])

    @cached_property
    def _own_particles(self) -> list[Particle]:
        return [each for each in self.all_particles if self.in_region(each) and each.id not in self.counted_elsewhere]

    @cached_property
    def particles(self) -> tuple[Particle, ...]:
        """Those that are counted, in the order of their numbers."""
        return tuple(each for each in self._own_particles if each.status is not ReviewStatus.EXCLUDED)

    @property
    def excluded(self) -> tuple[Particle, ...]:
        return tuple(each for each in self._own_particles if each.status is ReviewStatus.EXCLUDED)

    @property
    def uncounted(self) -> tuple[Particle, ...]:
        return *self.excluded, *self.outside, *map(self.particle, sorted(self.counted_elsewhere))

    @property
    def outside(self) -> tuple[Particle, ...]:
        return tuple(each for each in self.all_particles if not self.in_region(each))

    def review_counts(self) -> dict[str, int]:
        """The particles in the region by their status, and by who outlined them if the analyst did."""
        counts = Counter(word for each in self.particles + self.excluded for word in (each.status, each.outline))
        return {str(word): counts[word] for word in (*ReviewStatus, *Outline) if word is not Outline.MODEL}

    def particle_counts(self) -> dict[str, int]:
        counts = Counter(particle.material for particle in self.particles)
        return {name: counts[name] for name in self.class_names if name in counts}

    def with_max_uncertainty(self, limit: float) -> "Analysis":
        """The same particles under another strictness, without running the network again."""
        return replace(self, max_uncertainty=limit)

    def with_review(self, review: Review) -> "Analysis":
        """The same classification under other edits."""
        measures = self.measures.redrawn(apply_marks(self.measures.found, review.marks))
        reviewed = replace(self, review=review, measures=measures)
        numbers = [particle.id for particle in reviewed.particles]
        counted = np.zeros(reviewed.largest_id + 1, np.int32)
        counted[numbers] = numbers
        particle_id = counted.take(measures.particle_id)
        # Views keep their outlines for as long as they are given the same array.
        same = np.array_equal(particle_id, self.particle_id)
        return replace(reviewed, particle_id=self.particle_id if same else particle_id)
