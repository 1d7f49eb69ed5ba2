"""What a report says in words: the sample's details, the main figures, and remarks on the result."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from statistics import fmean

from mpviewer.analysis.counts.blanks import USUAL_SPREAD
from mpviewer.analysis.counts.census import Census
from mpviewer.analysis.counts.filter_maps import FilterMaps
from mpviewer.analysis.counts.sample import Sample
from mpviewer.analysis.result import Analysis
from mpviewer.reports.content.table import MARK, interval, number, text, under_limit
from mpviewer.wording import plural

MOST_VALUES = 6  # of one setting, across maps
SIMULATED = "This report rests on simulated data. It is not a measurement."


def _with_unit(mapped: FilterMaps, area: float) -> str:
    return f"{number(area / 1e6)} mm²" if mapped.pixel_size_um else plural(int(area), "pixel")


def area(mapped: FilterMaps) -> str:
    """What was counted of the filter, such as "1.69 mm²"."""
    if mapped.of_points:
        return plural(mapped.counted_pixels, "point")
    return _with_unit(mapped, mapped.counted_area)


def details(census: Census) -> dict[str, str]:
    """The sample's details that are known, by their headings."""
    sample = census.sample
    share = census.share
    facts = {
        "Client": sample.client,
        "Laboratory": sample.laboratory,
        "Analyst": sample.analyst,
        "Site": sample.site,
        "Replicate": sample.replicate,
        "Sampled": sample.date,
        "Amount": amount(sample),
        "Aliquot filtered": f"{number(100 * sample.aliquot)}%" if sample.aliquot else "",
        "Area counted": area(census.filter) + (f", which is {number(100 * share)}% of the filter" if share else ""),
        "Maps" if len(census.filter.maps) > 1 else "Map": "; ".join(each.map.name for each in census.filter.maps),
        "Blanks": "; ".join(blank.name for blank in census.blanks) or "none",
        "Notes": sample.notes,
    }
    return {name: fact for name, fact in facts.items() if fact}


def amount(sample: Sample) -> str:
    """Such as "2.5 L"; empty if it is not known."""
    return f"{sample.amount:.10g} {sample.amount_unit}" if sample.amount else ""


def instrument(maps: Sequence[Analysis]) -> dict[str, str]:
    """The format and the instrument's settings as the maps' files state them, with each value once."""
    stated: dict[str, dict[str, None]] = defaultdict(dict)
    for each in maps:
        for name, value in ({"File format": each.map.format} | each.map.settings).items():
            stated[name][value] = None
    return {name: "; ".join(values) if len(values) <= MOST_VALUES else "various" for name, values in stated.items()}


def headline(census: Census) -> list[tuple[str, str, str]]:
    """The main figures, each as its number, what it is, and a line more. The limit is in the result's unit."""
    plastics = census.plastics
    mark = MARK if plastics.detected is False else ""
    found = plural(sum(row.count > 0 for row in census.polymers), "polymer")
    counted = "plastic particle" if plastics.count == 1 else "plastic particles"
    figures = [(number(plastics.count) + mark, counted, found)]
    if each := plastics.concentration:
        unit = f"per {census.unit}, less blanks" if census.subtracted else f"per {census.unit}"
        figures.append((number(each.value) + mark, unit, f"{interval(each)}, counting error"))
    if plastics.blank:
        verdict = f"the result is {'above' if plastics.detected else 'not above'} it"
        if plastics.concentration_limit is None:
            figures.append((number(plastics.blank.limit), "particles: detection limit", verdict))
        else:
            figures.append((number(plastics.concentration_limit), f"per {census.unit}: detection limit", verdict))
    others = sum(row.count for row in census.non_plastics)
    figures.append((text(under_limit(census.unknown.count, census.unknown.detected)), "unknown", "not in the total"))
    figures.append((number(others), "not plastic", "not in the total"))
    return figures


def _summing(mapped: FilterMaps) -> Iterator[str]:
    twice = sum(len(each.counted_elsewhere) for each in mapped.maps)
    for earlier, later in mapped.recognised:
        yield f"{later.map.name} shows particles of {earlier.map.name} in the same arrangement, so the two overlap."
    if mapped.shared_area or twice:
        shared = "ground" if mapped.of_points else f"{_with_unit(mapped, mapped.shared_area)} of the filter"
        yield (
            f"The maps share {shared}, which is counted once. "
            f"That leaves out {plural(twice, 'particle')}, there or on a seam."
        )
    if not mapped.placed:
        yield (
            "For some of the maps, neither stage positions nor shared particles tell where they lie, so they are "
            "taken not to overlap. If they do, draw a region on one that leaves the overlap out."
        )


def _pixel_side(analysis: Analysis) -> float:
    return fmean(analysis.map.pixel_size_um or (1,))


def differences(analyses: Sequence[Analysis]) -> Iterator[str]:
    """Sentences on the analyses whose model, strictness or pixel size is not that of the first."""
    first, *others = analyses
    names = defaultdict(list)
    for other in others:
        compared = {
            "model": other.model_sha256 != first.model_sha256,
            "strictness": round(other.max_uncertainty, 2) != round(first.max_uncertainty, 2),
            "pixel size": abs(_pixel_side(other) / _pixel_side(first) - 1) > 0.02,
        }
        if differing := [what for what, differs in compared.items() if differs]:
            names[" and ".join(differing)].append(other.map.name)
    for what, differing in names.items():
        yield f"{'; '.join(differing)} {'have' if differing[1:] else 'has'} another {what} than {first.map.name}."


def _cautions(census: Census) -> Iterator[str]:
    mapped = census.filter
    sample = census.sample
    if any(each.map.simulated for each in census.analyses):
        yield SIMULATED
    if not (mapped.pixel_size_um or mapped.of_points):
        yield "The map has no pixel size, so sizes are in pixels and there is no mass."
    if mapped.of_points:
        yield "Only the points that were chosen are counted. They have no size, shape or mass."
    elif any(1 in each.map.shape[:2] for each in mapped.maps):
        yield "A map of one line shows only a chord of each particle, so they have no size, shape or mass."
    needs = {"the sample's volume or mass": sample.amount, "the share of the filter that was mapped": census.share}
    if missing := [what for what, given in needs.items() if not given]:
        yield f"There is no concentration, as that needs {' and '.join(missing)}."
    if mapped.whole_area and mapped.counted_area > 1.001 * mapped.whole_area:
        yield "The maps are larger than the filter, and are taken to cover all of it."
    if census.subtracted:
        yield "The blanks' mean has been subtracted from the concentrations. Counts and masses are as found."
    elif sample.subtract_blanks:
        yield "Nothing has been subtracted, as that needs a blank and a concentration."
    if len(census.blanks) == 1:
        yield (
            "One blank does not show how much contamination varies from filter to filter, so the detection limits "
            f"assume a relative SD of {USUAL_SPREAD:.0%}. If it varies more, they are too low. Three or more blanks "
            "give surer limits."
        )
    if len(census.blanks) == 2:
        yield "The detection limits are rough, as two blanks say little of how blanks vary."
    if max(census.blank_scales, default=0) > 1.1:
        yield "Less of the filter was counted for a blank than for the sample, which raises the detection limits."
    if sample.spiked and not census.control:
        yield "This sample was spiked, and its counts include the added particles."
    if cut := sum(particle.plastic and particle.touches_edge for particle in mapped.particles):
        yield f"The edge of a map cuts {plural(cut, 'plastic particle')}, whose size is therefore a lower bound."


def remarks(census: Census) -> list[str]:
    """Sentences on what to know before signing the report."""
    maps = census.analyses
    of_maps = [f"{each.map.name}: {note}" if len(maps) > 1 else note for each in maps for note in each.notes]
    return [*_cautions(census), *_summing(census.filter), *differences(maps), *of_maps]
