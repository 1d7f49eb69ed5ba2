"""The analyst's work on a map. It is tied to pixels, not to the model's particles, so it outlasts any model."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from mpviewer.analysis.counts.sample import Sample
from mpviewer.analysis.particles.particle import FIBRE, Outline, Particle, ReviewStatus, mass_ug
from mpviewer.analysis.spectra.band_ratio import WITH_CARBONYL_INDEX
from mpviewer.materials import Material

DESCRIBE = "describe"  # the action that changes the sample's details


@dataclass(frozen=True)
class Footprint:
    """Some pixels of a map, as a run-length encoding of their flat indices."""

    runs: tuple[int, ...]  # the first pixel of a run and the one after its last, run after run

    @classmethod
    def of(cls, pixels: np.ndarray) -> "Footprint":
        """The footprint of ascending flat indices, of which there is at least one."""
        first = np.diff(pixels, prepend=-2) > 1
        last = np.diff(pixels, append=pixels[-1] + 2) > 1
        return cls(tuple(np.column_stack([pixels[first], pixels[last] + 1]).ravel().tolist()))

    @cached_property
    def pixels(self) -> np.ndarray:
        """(n,) ascending flat indices."""
        return np.concatenate([*map(np.arange, self.runs[::2], self.runs[1::2])])


class CitedHit(NamedTuple):
    """The library's reference that a particle was named after."""

    name: str
    library: str
    quality: float


class Attachment(NamedTuple):
    """Another measurement of a particle."""

    name: str  # of its file
    wavenumber: tuple[float, ...]  # cm⁻¹, ascending, of the points that were measured
    absorbance: tuple[float, ...]


def _with_shape(particle: Particle, shape: str, winding: float) -> Particle:
    """A fibre that the model did not trace is `winding` times its Feret maximum long, and its area over that wide."""
    from mpviewer.analysis.particles.shapes import volume_estimate  # it needs scipy, which the window must not wait for

    if not (shape and particle.shape) or shape == particle.shape:
        return particle
    if particle.feret_max_px:
        length_px = particle.feret_max_px * winding if shape == FIBRE else None
        return replace(particle, shape=shape, fibre_length_px=length_px)
    length = particle.feret_max_um
    if not (length and particle.area_um2 and particle.feret_min_um):
        return replace(particle, shape=shape)
    if shape == FIBRE:
        length *= winding
        width = particle.area_um2 / length
        volume = float(volume_estimate(True, length, width))
        return replace(particle, shape=shape, fibre_length_um=length, fibre_width_um=width, volume_estimate_um3=volume)
    volume = float(volume_estimate(False, length, particle.feret_min_um))
    return replace(particle, shape=shape, fibre_length_um=None, fibre_width_um=None, volume_estimate_um3=volume)


@dataclass(frozen=True)
class Mark:
    """What the analyst has said of one particle. It keeps the pixels that it had then."""

    footprint: Footprint
    outline: Outline = Outline.MODEL
    status: ReviewStatus = ReviewStatus.UNREVIEWED
    material: str = ""  # empty leaves it to the model
    note: str = ""
    who: str = ""
    when: str = ""
    shape: str = ""  # empty leaves it to the outline
    hit: CitedHit | None = None
    remeasure: bool = False
    attachment: Attachment | None = None
    carbonyl_index: float | None = None  # worked out when it was named PE or PP, if the model had given it none
    winding: float = 1.0  # a fibre's length along its skeleton over its Feret maximum, which no pixel size changes

    @property
    def is_empty(self) -> bool:
        """Whether it says nothing of its pixels."""
        return self == Mark(self.footprint, who=self.who, when=self.when)

    @classmethod
    def from_json(cls, stored: Mapping[str, Any]) -> "Mark":
        """A mark as `Review.to_json` stores it. A field that is not stored takes its default."""
        given = {name: value for name, value in stored.items() if name != "id"}
        given["footprint"] = Footprint(tuple(stored["footprint"]))
        given["outline"] = Outline(stored["outline"])
        given["status"] = ReviewStatus(stored["status"])
        if stored.get("hit"):
            given["hit"] = CitedHit(*stored["hit"])
        if stored.get("attachment"):
            name, wavenumber, absorbance = stored["attachment"]
            given["attachment"] = Attachment(name, tuple(wavenumber), tuple(absorbance))
        return cls(**given)

    def applied(self, particle: Particle, materials: Mapping[str, Material]) -> Particle:
        """The particle with the analyst's material, shape, status and note, and the mass that follows from them."""
        particle = _with_shape(particle, self.shape, self.winding)
        material = materials[self.material or particle.model_material]
        carbonyl_index = self.carbonyl_index if particle.carbonyl_index is None else particle.carbonyl_index
        return replace(
            particle,
            material=material.name,
            hit_name=self.hit.name if self.hit else "",
            hit_library=self.hit.library if self.hit else "",
            hit_quality=self.hit.quality if self.hit else None,
            remeasure=self.remeasure,
            carbonyl_index=carbonyl_index if material.name in WITH_CARBONYL_INDEX else None,
            plastic=material.plastic,
            mass_estimate_ug=mass_ug(particle.volume_estimate_um3, material.density_g_cm3),
            status=self.status,
            outline=self.outline,
            note=self.note,
            reviewed_by=self.who,
            reviewed_at=self.when,
        )


class Edit(NamedTuple):
    """One edit, as the record shows it."""

    action: str
    particles: tuple[int, ...]
    detail: str
    who: str
    when: str  # ISO 8601, with the time zone

    @property
    def text(self) -> str:
        """Such as "relabel 12, 14: PP"."""
        what = f"{self.action} {', '.join(map(str, self.particles))}".strip()
        return f"{what}: {self.detail}" if self.detail else what


@dataclass(frozen=True)
class Review:
    """All of the analyst's work on a map. An edit makes a new one, so to undo is to go back to the one before."""

    marks: Mapping[int, Mark] = field(default_factory=dict)  # by particle number, in the order of their last edits
    region: Footprint | None = None  # only particles in it count
    sample: Sample = field(default_factory=Sample)
    history: tuple[Edit, ...] = ()

    @property
    def edits(self) -> int:
        """How often particles or the region were edited. The sample's details do not bear on the classes."""
        return sum(entry.action != DESCRIBE for entry in self.history)

    @property
    def recorded_numbers(self) -> list[int]:
        """The particle numbers that the history mentions."""
        return [number for entry in self.history for number in entry.particles]

    def to_json(self) -> dict[str, Any]:
        """The review as an analysis file stores it."""
        return {
            "marks": [
                {"id": number} | vars(mark) | {"footprint": mark.footprint.runs} for number, mark in self.marks.items()
            ],
            "region": self.region and self.region.runs,
            "sample": self.sample.to_json(),
            "history": [entry._asdict() for entry in self.history],
        }

    @classmethod
    def from_json(cls, stored: dict[str, Any]) -> "Review":
        """The inverse of `to_json`."""
        return cls(
            {each["id"]: Mark.from_json(each) for each in stored["marks"]},
            Footprint(tuple(stored["region"])) if stored["region"] else None,
            Sample.from_json(stored["sample"]),
            tuple(Edit(**each | {"particles": tuple(each["particles"])}) for each in stored["history"]),
        )
