"""From particles to the numbers that a lab reports. Blanks are subtracted only if the sample's details say so."""

from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property

from mpviewer.analysis.counts.blanks import BlankLevel, blank_level
from mpviewer.analysis.counts.filter_maps import FilterMaps
from mpviewer.analysis.counts.sample import AMOUNT_UNITS, Sample
from mpviewer.analysis.counts.size_classes import SizeClasses
from mpviewer.analysis.counts.statistics import Estimate, difference, poisson, proportion
from mpviewer.analysis.particles.particle import FIBRE, FRAGMENT
from mpviewer.analysis.result import Analysis
from mpviewer.errors import InputError
from mpviewer.materials import UNKNOWN, Material

ALL_PLASTICS = "All plastics"


Kind = tuple[str, str, int]  # a material, a shape, and the index of a size class


@dataclass(frozen=True)
class Tally:
    """Some of a sample's particles. What the sample's details do not allow is None."""

    count: int
    concentration: Estimate | None  # particles in a `Census.unit`, less the blanks' mean if that is subtracted
    blank: BlankLevel | None
    concentration_limit: float | None  # the detection limit, in the terms of `concentration`

    @property
    def detected(self) -> bool | None:
        """Whether the count exceeds the blanks' limit of detection; None without a blank."""
        return self.count > self.blank.limit if self.blank else None


@dataclass(frozen=True)
class MaterialCount(Tally):
    """One material, or all plastics."""

    name: str
    by_size: tuple[int, ...]  # with fibres by their length; empty for separate points, which have no size
    fragments: int
    fibres: int
    mass_estimate_ug: float | None  # of the particles counted; None if that of any is not known
    on_filter: Estimate | None
    mass_concentration_estimate: float | None  # µg in a unit


@dataclass(frozen=True)
class SpikeRecovery:
    """How many particles of one material, or of all together, were added and found again."""

    name: str
    added: int
    found: int
    recovered: Estimate | None  # a share; None unless it is known how much of the control's filter was counted


@dataclass(frozen=True, eq=False)
class Census:
    """The counts of one sample, with its blanks and its spiked control. Maps that cannot be summed are refused."""

    filter: FilterMaps
    blanks: tuple[FilterMaps, ...] = ()
    control: FilterMaps | None = None  # what the spike was added to, if not the sample itself
    common_unit: str = ""  # of a campaign's results, in place of the sample's own

    def __post_init__(self) -> None:
        first = self.analyses[0]
        seen = set()
        for each in self.analyses:
            if (each.map.path, each.map.map_number) in seen:
                raise InputError("is listed twice among the sample's maps, blanks and control", each.map.path)
            seen.add((each.map.path, each.map.map_number))
            if each.map.separate_points != self.filter.of_points:
                points = each if each.map.separate_points else first
                raise InputError("holds separate points, so it cannot be counted with maps of an area", points.map.path)
            if bool(each.map.pixel_size_um) != bool(first.map.pixel_size_um):
                without = first if each.map.pixel_size_um else each
                raise InputError("has no pixel size, so it cannot be counted with maps that do", without.map.path)
        for mapped in self.filters:
            if not mapped.counted_area:
                raise InputError("has no measured pixel in the region that is counted", mapped.maps[0].map.path)
        if missing := self.spiked.keys() - self.materials.keys():
            raise InputError(f"the spike names {min(missing)}, which is not a material of the model")

    @property
    def sample(self) -> Sample:
        """The sample's details."""
        return self.filter.sample

    @property
    def filters(self) -> tuple[FilterMaps, ...]:
        """The sample's filter, then those of its blanks and its control."""
        return self.filter, *self.blanks, *([self.control] if self.control else [])

    @property
    def analyses(self) -> tuple[Analysis, ...]:
        """Every map of the sample, its blanks and its control."""
        return tuple(analysis for each in self.filters for analysis in each.given)

    @cached_property
    def materials(self) -> dict[str, Material]:
        """The materials of all the analyses, by name."""
        return {name: material for each in self.analyses for name, material in each.materials.items()}

    @cached_property
    def uncountable(self) -> set[str]:
        """The materials that cannot be told from the sample's filter, so that to find none means nothing."""
        return {name for each in self.filter.given for name in each.uncountable}

    @cached_property
    def sizes(self) -> SizeClasses:
        """The size classes that the sample's details ask for."""
        return SizeClasses.of(self.sample, self.filter.pixel_size_um)

    @cached_property
    def share(self) -> float | None:
        """The share of the sample's filter that was counted, from 0 to 1, if it is known."""
        return self.filter.share()

    @cached_property
    def unit(self) -> str:
        """The volume or mass that concentrations are per."""
        own = self.sample.amount_unit
        if self.sample.preset and AMOUNT_UNITS[own][0] == "L":
            own = "m³"
        return self.common_unit or own

    @cached_property
    def per_unit(self) -> float | None:
        """What one counted particle stands for, in particles for each `unit` of the sample."""
        sample = self.sample
        if not (self.share and sample.amount):
            return None
        amount = sample.amount * (AMOUNT_UNITS[sample.amount_unit][1] / AMOUNT_UNITS[self.unit][1])
        return 1 / (self.share * (sample.aliquot or 1) * amount)

    @property
    def subtracted(self) -> bool:
        """Whether the blanks' mean is taken off the concentrations."""
        return bool(self.sample.subtract_blanks and self.blanks and self.per_unit)

    @cached_property
    def blank_scales(self) -> tuple[float, ...]:
        """For each blank, the factor that brings its counts to the sample's share of a filter."""
        return tuple(blank.scale_to(self.filter) for blank in self.blanks)

    @cached_property
    def kinds(self) -> dict[Kind, tuple[int, ...]]:
        """For each kind of particle that was found, its count on the sample and then on each blank."""
        sized = self.filter.has_sizes
        counts = [
            Counter((each.material, each.shape, self.sizes.number(each) if sized else 0) for each in mapped.particles)
            for mapped in (self.filter, *self.blanks)
        ]
        return {kind: tuple(each[kind] for each in counts) for kind in set().union(*counts)}

    @cached_property
    def _tallies(self) -> dict[tuple[int, ...], Tally]:
        return {}

    def tally_of(self, kinds: Iterable[Kind]) -> Tally:
        """The particles of these kinds together, beside the same on the blanks."""
        nothing = (0,) * (1 + len(self.blanks))
        found = (self.kinds[kind] for kind in kinds if kind in self.kinds)
        counts = tuple(map(sum, zip(nothing, *found, strict=True)))
        if counts not in self._tallies:
            self._tallies[counts] = self._tally(counts[0], counts[1:])
        return self._tallies[counts]

    def _tally(self, count: int, on_blanks: tuple[int, ...]) -> Tally:
        blank = blank_level(on_blanks, self.blank_scales) if on_blanks else None
        if not self.per_unit:
            return Tally(count, None, blank, None)
        if not blank:
            return Tally(count, poisson(count).times(self.per_unit), None, None)
        if self.subtracted:
            net = difference(poisson(count), blank.estimate)
            return Tally(count, net.times(self.per_unit), blank, (blank.limit - blank.mean) * self.per_unit)
        return Tally(count, poisson(count).times(self.per_unit), blank, blank.limit * self.per_unit)

    def tally(
        self, materials: Collection[str], shapes: Collection[str] | None = None, size_class: int | None = None
    ) -> Tally:
        """The particles of these materials; of any shape and size, unless those are given."""
        return self.tally_of(
            (material, shape, number)
            for material, shape, number in self.kinds
            if material in materials and (shapes is None or shape in shapes) and size_class in (None, number)
        )

    def members(self, row: MaterialCount) -> list[str]:
        """The names of the materials that the row is of."""
        return [each.name for each in self.polymers] if row is self.plastics else [row.name]

    def _row(self, name: str, materials: Collection[str]) -> MaterialCount:
        """For the particles of any of `materials`."""
        particles = [particle for particle in self.filter.particles if particle.material in materials]
        masses = [particle.mass_estimate_ug for particle in particles if particle.mass_estimate_ug is not None]
        mass = sum(masses) if len(masses) == len(particles) and self.filter.pixel_size_um and name != UNKNOWN else None
        by_size = [0] * len(self.sizes.classes) if self.filter.has_sizes else []
        for (material, _, number), counts in self.kinds.items():
            if by_size and material in materials:
                by_size[number] += counts[0]
        return MaterialCount(
            **vars(self.tally(materials)),
            name=name,
            by_size=tuple(by_size),
            fragments=sum(particle.shape == FRAGMENT for particle in particles),
            fibres=sum(particle.shape == FIBRE for particle in particles),
            mass_estimate_ug=mass,
            on_filter=poisson(len(particles)).times(1 / self.share) if self.share else None,
            mass_concentration_estimate=mass * self.per_unit if self.per_unit and mass is not None else None,
        )

    def _rows(self, plastic: bool) -> tuple[MaterialCount, ...]:
        """Of the materials on the sample or on any blank, commonest first."""
        found = {material for material, _, _ in self.kinds} - {UNKNOWN}
        names = (name for name, material in self.materials.items() if name in found and material.plastic == plastic)
        return tuple(sorted((self._row(name, {name}) for name in names), key=lambda row: -row.count))

    @cached_property
    def polymers(self) -> tuple[MaterialCount, ...]:
        """A row for each plastic that was found, commonest first."""
        return self._rows(plastic=True)

    @cached_property
    def plastics(self) -> MaterialCount:
        """All plastics together."""
        return self._row(ALL_PLASTICS, {row.name for row in self.polymers})

    @cached_property
    def unknown(self) -> MaterialCount:
        """The particles of unknown material."""
        return self._row(UNKNOWN, {UNKNOWN})

    @cached_property
    def non_plastics(self) -> tuple[MaterialCount, ...]:
        """A row for each other material that was found, commonest first."""
        return self._rows(plastic=False)

    @property
    def rows(self) -> tuple[MaterialCount, ...]:
        """Polymers, unknown and non-plastics. Every particle is in one row."""
        return *self.polymers, self.unknown, *self.non_plastics

    @property
    def spiked(self) -> dict[str, int]:
        """How many particles of each material were added, as the control's details say, or else the sample's."""
        return dict((self.control and self.control.sample.spiked) or self.sample.spiked)

    @property
    def control_share(self) -> float | None:
        """The share of what was spiked that was counted, from 0 to 1, if it is known."""
        control = self.control or self.filter
        share = control.share(self.filter)
        return share and share * (control.sample.aliquot or 1)

    @cached_property
    def recoveries(self) -> tuple[SpikeRecovery, ...]:
        """The recovery of each material in the spike and, if there are several, last of all together."""
        control = self.control or self.filter
        spiked = self.spiked
        share = self.control_share

        def recovery(name: str, materials: Sequence[str]) -> SpikeRecovery:
            added = sum(spiked[material] for material in materials)
            found = sum(particle.material in materials for particle in control.particles)
            return SpikeRecovery(name, added, found, proportion(found, added).times(1 / share) if share else None)

        together = [recovery("All added", list(spiked))] if len(spiked) > 1 else []
        return *(recovery(name, [name]) for name in spiked), *together
