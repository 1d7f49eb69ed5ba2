"""Classes of size, and which of them a map's pixels can resolve."""

import math
from bisect import bisect_right
from dataclasses import dataclass
from enum import Enum
from functools import cached_property
from itertools import pairwise

from mpviewer.analysis.counts.sample import MEASURES, Sample
from mpviewer.analysis.particles.particle import FIBRE, Particle

RELIABLE_PIXELS = 2  # across; a smaller particle is found or missed according to where it falls


class Resolution(Enum):
    """How well the pixels resolve a size class. The value is the footnote's mark on its label."""

    FULL = ""
    PARTIAL = "†"
    NONE = "‡"


@dataclass(frozen=True)
class SizeClass:
    """A range of sizes, in µm or in pixels."""

    low: float  # included
    high: float
    resolution: Resolution

    @property
    def label(self) -> str:
        """Such as "< 20†", "20–50" or "≥ 5000"."""
        low, high = f"{self.low:g}", f"{self.high:g}"
        span = f"≥ {low}" if self.high == math.inf else f"{low}–{high}" if self.low else f"< {high}"
        return span + self.resolution.value


@dataclass(frozen=True)
class SizeClasses:
    """Every size is in one class: the first is open below, and the last above. A fibre's size is its length."""

    measure: str
    edges: tuple[float, ...]
    pixel_size_um: tuple[float, float] | None  # without it, sizes are in pixels

    @classmethod
    def of(cls, sample: Sample, pixel_size_um: tuple[float, float] | None) -> "SizeClasses":
        """The classes that the sample's details ask for, on pixels of this width and height."""
        measure = "diameter" if sample.preset else sample.size_measure
        return cls(measure, sample.size_edges(pixel_size_um is None), pixel_size_um)

    @property
    def unit(self) -> str:
        """The unit of all sizes here: "µm" or "pixels"."""
        return "µm" if self.pixel_size_um else "pixels"

    @property
    def title(self) -> str:
        """Such as "Feret max (µm)"."""
        return f"{MEASURES[self.measure]} ({self.unit})"

    @property
    def smallest(self) -> float:
        """The size of a particle of one pixel."""
        width, height = self.pixel_size_um or (1, 1)
        return math.sqrt(4 * width * height / math.pi) if self.measure == "diameter" else max(width, height)

    @property
    def reliable(self) -> float:
        """The size below which particles can be missed."""
        return RELIABLE_PIXELS * max(self.pixel_size_um or (1,))

    @cached_property
    def classes(self) -> tuple[SizeClass, ...]:
        """The classes from small to large; one more than there are edges."""

        def resolution(low: float, high: float) -> Resolution:
            if high <= round(self.smallest, 1):
                return Resolution.NONE
            return Resolution.PARTIAL if low < round(self.reliable, 1) else Resolution.FULL

        return tuple(SizeClass(*span, resolution(*span)) for span in pairwise((0, *self.edges, math.inf)))

    def size(self, particle: Particle, as_shape: str = "") -> float:
        """The particle's size, rounded as in the table, so that one printed as 50.0 is never classed below 50."""
        is_fibre = (as_shape or particle.shape) == FIBRE
        measure = "feret_max" if is_fibre else self.measure
        unit = "um" if self.pixel_size_um else "px"
        if is_fibre and getattr(particle, f"fibre_length_{unit}"):
            measure = "fibre_length"
        return round(getattr(particle, f"{measure}_{unit}"), 1 if self.pixel_size_um else 4)

    def number(self, particle: Particle) -> int:
        """The index of the particle's class in `classes`."""
        return bisect_right(self.edges, self.size(particle))

    @property
    def one_pixel(self) -> str:
        """Such as "a single pixel of 25 × 25 µm"."""
        return "a single pixel" + (" of {:g} × {:g} µm".format(*self.pixel_size_um) if self.pixel_size_um else "")

    def footnotes(self) -> list[str]:
        """A sentence for each mark that the labels carry."""
        notes = {
            Resolution.NONE: f"cannot be resolved: {self.one_pixel} falls in a larger one.",
            Resolution.PARTIAL: f"is counted in part: particles under {self.reliable:g} {self.unit} can be missed.",
        }
        used = {each.resolution for each in self.classes}
        return [f"{resolution.value} This class {note}" for resolution, note in notes.items() if resolution in used]
