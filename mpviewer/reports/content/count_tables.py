"""The numbers of a census as tables."""

from collections import defaultdict
from collections.abc import Callable, Collection
from dataclasses import dataclass

from mpviewer.analysis.counts.census import Census, MaterialCount, Tally
from mpviewer.analysis.counts.size_classes import Resolution
from mpviewer.analysis.counts.statistics import Estimate, poisson
from mpviewer.analysis.particles.particle import FIBRE, FRAGMENT
from mpviewer.figures.layers import class_title
from mpviewer.reports.content import eu_preset
from mpviewer.reports.content.table import Cell, Line, Table, UnderLimit, number, under_limit

COUNTING_ERROR = (
    "The 95% intervals are the counting error only. They leave out the errors of sampling, preparation and "
    "identification."
)
ONLY_PLASTICS = "Unknown particles and non-plastics are not in the total of plastics."
NOT_SUBTRACTED = "Nothing has been subtracted."
SUBTRACTED = (
    "The blanks' mean is subtracted from each concentration and its limit. None goes below zero, so parts may not "
    "add up to their total."
)
Cells = tuple[Cell | UnderLimit, ...]


@dataclass(frozen=True)
class ShapeGroup:
    """Particles that are classed by one measure of size."""

    name: str
    shapes: tuple[str, ...]
    measure: str
    axis_title: str


def shape_groups(census: Census) -> list[ShapeGroup]:
    """Fragments by size and fibres by length. A line of pixels and separate points show neither."""
    sizes = census.sizes
    if not census.filter.has_sizes:
        return []
    fibres = ShapeGroup("Fibres", (FIBRE,), "length", f"Length ({sizes.unit})")
    return [ShapeGroup("Fragments", (FRAGMENT, ""), "size", sizes.title), fibres]


def yes_or_no(answer: bool | None) -> str | None:
    """The answer as a table's cell; None stays None."""
    return None if answer is None else "yes" if answer else "no"


def measured(tally: Tally) -> Estimate:
    """The result: the concentration if there is one, and else the count."""
    return tally.concentration or poisson(tally.count)


def measured_limit(tally: Tally) -> float | None:
    """The detection limit in the unit of `measured`."""
    return tally.concentration_limit if tally.concentration or not tally.blank else tally.blank.limit


def result_cell(tally: Tally) -> Cell | UnderLimit:
    """The value of `measured`, marked if it is not above its limit."""
    return under_limit(measured(tally).value, tally.detected)


def count_cell(tally: Tally) -> Cell | UnderLimit:
    """The count, marked if it is not above its limit."""
    return under_limit(tally.count, tally.detected)


def size_cells(
    census: Census, materials: Collection[str], group: ShapeGroup, cell: Callable[[Tally], Cell | UnderLimit]
) -> Cells:
    """A cell for each size class, and one for all. An empty class that cannot be resolved is no count of zero."""
    cells = []
    for index, size_class in enumerate(census.sizes.classes):
        tally = census.tally(materials, group.shapes, index)
        cells.append(None if size_class.resolution is Resolution.NONE and not tally.count else cell(tally))
    return *cells, cell(census.tally(materials, group.shapes))


def subtraction_note(census: Census) -> str:
    """Whether blanks were subtracted."""
    return SUBTRACTED if census.subtracted else NOT_SUBTRACTED


def _lines(census: Census, cells: Callable[[MaterialCount], Cells], shapes: tuple[str, ...] = ()) -> list[Line]:
    """With `shapes`, materials that have no particle of those are left out."""

    def lines(*rows: MaterialCount) -> list[Line]:
        shown = (row for row in rows if not shapes or census.tally([row.name], shapes).count)
        return [Line((class_title(row.name), *cells(row)), census.materials[row.name].colour) for row in shown]

    total = Line((census.plastics.name, *cells(census.plastics)), total=True)
    return [*lines(*census.polymers), total, *lines(census.unknown, *census.non_plastics)]


def counts(census: Census) -> Table:
    """Each material's count, scaled to the filter and the sample where the details allow, with 95% intervals."""

    def cells(row: MaterialCount) -> Cells:
        values = poisson(row.count), row.on_filter if census.share != 1 else None, row.concentration
        return *(under_limit(value, row.detected) for value in values), measured_limit(row), yes_or_no(row.detected)

    limit = f"Limit per {census.unit}" if census.per_unit else "Limit, particles"
    header = "Material", "Particles counted", "On the whole filter", f"Particles per {census.unit}", limit
    titles = {row.name: census.materials[row.name].title for row in census.polymers}
    spelled = "; ".join(f"{name}: {title}" for name, title in titles.items() if title != class_title(name))
    notes = [COUNTING_ERROR, ONLY_PLASTICS]
    if census.subtracted:
        notes.append(SUBTRACTED)
    if spelled:
        notes.append(f"{spelled}.")
    return Table("Counts", (*header, "Above limit"), _lines(census, cells), notes).without_empty_columns()


def by_size(census: Census, group: ShapeGroup, per_unit: bool) -> Table:
    """Each material's count, or its concentration, in each size class."""
    sizes = census.sizes
    cell = result_cell if per_unit else count_cell
    notes = [f"{group.axis_title}. A class includes its lower edge.", *sizes.footnotes()]
    if per_unit and census.subtracted:
        notes.append(SUBTRACTED)
    header = "Material", *(each.label for each in sizes.classes), "Total"
    lines = _lines(census, lambda row: size_cells(census, census.members(row), group, cell), group.shapes)
    what = f"{group.name} per {census.unit}" if per_unit else group.name
    return Table(f"{what} by {group.measure}", header, lines, notes)


def shape_and_mass(census: Census) -> Table:
    """Each material's fragments and fibres, and its estimated mass in µg."""

    def cells(row: MaterialCount) -> Cells:
        shapes = (count_cell(census.tally(census.members(row), [shape])) for shape in (FRAGMENT, FIBRE))
        masses = row.mass_estimate_ug, row.mass_concentration_estimate
        return *shapes, *(under_limit(mass, row.detected) for mass in masses)

    header = "Material", "Fragments", "Fibres", "Estimated mass, µg", f"Estimated µg per {census.unit}"
    notes = ["A fibre is over three times as long as it is wide, unless the analyst chose its shape."]
    if census.filter.pixel_size_um:
        notes.append("Mass is estimated from outline and typical density. Height and mass were not measured.")
        if lacking := [class_title(row.name) for row in census.polymers if row.mass_estimate_ug is None]:
            notes.append(f"There is no total, as no mass can be estimated for {', '.join(lacking)}.")
    return Table("Shape and mass", header, _lines(census, cells), notes).without_empty_columns()


def blanks(census: Census) -> Table:
    """Each material's count beside that of the blanks, and its limit of detection. The census must have blanks."""

    def cells(row: MaterialCount) -> Cells:
        assert row.blank
        found = row.blank.counts[0] if len(row.blank.counts) == 1 else "; ".join(map(str, row.blank.counts))
        return count_cell(row), found, row.blank.mean, row.blank.limit, row.concentration_limit, yes_or_no(row.detected)

    limits = "Limit, particles", f"Limit per {census.unit}"
    header = "Material", "Sample", "Found on blanks", "Blank mean", *limits, "Above limit"
    notes = [subtraction_note(census)]
    if any(abs(scale - 1) > 0.001 for scale in census.blank_scales):
        factors = "; ".join(map(number, census.blank_scales))
        notes.append(
            f"The mean and the limit are for as much as was counted of the sample. Blanks' factors: {factors}."
        )
    return Table("Blanks", header, _lines(census, cells), notes).without_empty_columns()


def recovery(census: Census) -> Table:
    """How many particles of each spiked material were added and found, and their recovery in per cent."""
    lines = [
        Line(
            (class_title(each.name), each.added, each.found, each.recovered and each.recovered.times(100)),
            census.materials[each.name].colour if each.name in census.materials else "",
            total=each.name not in census.materials,
        )
        for each in census.recoveries
    ]
    control = census.control or census.filter
    notes = [f"The particles were added to {control.name}. No count is corrected for recovery."]
    if share := census.control_share:
        notes.append(f"Recovery allows for counting {number(100 * share)}% of it.")
        notes.append("The 95% intervals are the counting error only.")
    else:
        notes.append("A recovery needs the share of the filter that was mapped.")
    return Table("Spike recovery", ("Material", "Added", "Found", "Recovery, %"), lines, notes)


def library_hits(census: Census) -> Table:
    """The references that the analyst named particles after, with the range of their hit qualities."""
    named = defaultdict(list)
    for particle in census.filter.particles:
        if particle.hit_name:
            named[particle.material, particle.hit_name, particle.hit_library].append(particle.hit_quality)
    lines = []
    for (material, reference, library), qualities in named.items():
        known = sorted(quality for quality in qualities if quality is not None)
        span = "–".join(dict.fromkeys(f"{quality:.2f}" for quality in known[:1] + known[-1:]))
        cells = class_title(material), reference, library, len(qualities), span or None
        lines.append(Line(cells, census.materials[material].colour))
    header = "Material", "Reference", "Library", "Particles", "Hit quality"
    return Table("Named from libraries", header, lines, ["A hit quality of 1 is a perfect match."])


def tables(census: Census) -> list[Table]:
    """The tables that this census has something for, in the order of the report."""
    made = [counts(census), *eu_preset.tables(census)]
    if census.blanks:
        made.append(blanks(census))
    if census.spiked:
        made.append(recovery(census))
    for group in shape_groups(census):
        if FIBRE not in group.shapes or any(row.fibres for row in census.rows):
            made.append(by_size(census, group, per_unit=False))
            if census.per_unit:
                made.append(by_size(census, group, per_unit=True))
    if census.filter.has_sizes:
        made.append(shape_and_mass(census))
    if any(particle.hit_name for particle in census.filter.particles):
        made.append(library_hits(census))
    return made
