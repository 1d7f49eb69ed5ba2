"""What a report says in words: the sample's details, remarks on the result, and the methods."""

from collections import Counter
from collections.abc import Iterator, Sequence
from importlib.metadata import version
from itertools import combinations

import numpy as np

from mpviewer.analysis.counting import Census
from mpviewer.analysis.filters import MappedFilter
from mpviewer.analysis.result import Analysis
from mpviewer.analysis.sample import MEASURES
from mpviewer.analysis.shapes import HEIGHT_TO_WIDTH
from mpviewer.export.layers import class_title
from mpviewer.export.reporting.table import interval, number, plural
from mpviewer.materials import FILTER

SIMULATED = "This report rests on simulated data. It is not a measurement."
LIMITS = (
    "Black particles and tyre wear reflect little infrared light, and can be missed or counted as unknown. Touching "
    "particles of one material count as one unless the analyst split them. Particles of the filter's own material "
    "can be missed."
)


def _area(mapped: MappedFilter) -> str:
    area = mapped.counted_area
    return f"{number(area / 1e6)} mm²" if mapped.pixel_size_um else plural(int(area), "pixel")


def details(census: Census) -> dict[str, str]:
    """Those that are known."""
    sample, share = census.sample, census.share
    facts = {
        "Laboratory": sample.laboratory,
        "Analyst": sample.analyst,
        "Amount filtered": f"{sample.amount:g} {sample.amount_unit}" if sample.amount else "",
        "Area counted": _area(census.filter) + (f", which is {number(100 * share)}% of the filter" if share else ""),
        "Maps" if len(census.filter.maps) > 1 else "Map": "; ".join(each.map.name for each in census.filter.maps),
        "Blanks": "; ".join(blank.name for blank in census.blanks) or "none",
        "Notes": sample.notes,
    }
    return {name: fact for name, fact in facts.items() if fact}


def headline(census: Census) -> list[tuple[str, str, str]]:
    """The main figures, each with what it is and a line more."""
    plastics, unit = census.plastics, census.sample.amount_unit
    found = plural(sum(row.count > 0 for row in census.polymers), "polymer")
    figures = [(number(plastics.count), "plastic particle" + "s" * (plastics.count != 1), found)]
    if each := plastics.concentration:
        figures.append((number(each.value), f"per {unit}", f"{interval(each)}, counting error"))
    if plastics.blank:
        verdict = f"the count is {'above' if plastics.detected else 'not above'} it"
        figures.append((number(plastics.blank.limit), "detection limit", verdict))
    others = sum(row.count for row in census.non_plastics)
    return [
        *figures,
        (number(census.unknown.count), "unknown", "not in the total"),
        (number(others), "not plastic", "not in the total"),
    ]


def _overlap(first: Analysis, second: Analysis) -> bool:
    """Whether the pixel centres that count in each span rectangles of the stage that meet."""
    boxes = []
    for each in (first, second):
        if each.map.stage_um is None:
            return False
        places = each.map.stage_um[(each.map.spectrum_number >= 0) & (True if each.region is None else each.region)]
        boxes.append((places.min(0, initial=np.inf), places.max(0, initial=-np.inf)))
    return bool((np.maximum(boxes[0][0], boxes[1][0]) <= np.minimum(boxes[0][1], boxes[1][1])).all())


def differences(analyses: Sequence[Analysis]) -> Iterator[str]:
    """What makes counts unfit to be compared with the first."""
    first, *others = analyses
    for other in others:
        compared = {
            "model": other.model_sha256 != first.model_sha256,
            "strictness": round(other.max_uncertainty, 2) != round(first.max_uncertainty, 2),
            "pixel size": not np.allclose(other.map.pixel_size_um or 1, first.map.pixel_size_um or 1, 0.02),
        }
        if differing := [what for what, differs in compared.items() if differs]:
            yield f"{other.map.name} has another {' and '.join(differing)} than {first.map.name}."


def remarks(census: Census) -> list[str]:
    """What to know before signing."""
    sample, mapped = census.sample, census.filter
    wanted = {"the sample's volume or mass": sample.amount, "the share of the filter that was mapped": census.share}
    missing = " and ".join(what for what, given in wanted.items() if not given)
    cut = sum(particle.plastic and particle.touches_edge for particle in mapped.particles)
    notes = {
        SIMULATED: any(each.map.simulated for each in census.analyses),
        "The map has no pixel size, so sizes are in pixels and there is no mass.": not mapped.pixel_size_um,
        f"There is no concentration, as that needs {missing}.": missing,
        "The maps are larger than the filter, and are taken to cover all of it.": (
            mapped.counted_area > 1.001 * (mapped.whole_area() or np.inf)
        ),
        "The detection limits are rough, as two blanks say little of how blanks vary.": len(census.blanks) == 2,
        "Less of the filter was counted for a blank than for the sample, so low contamination may go unseen.": (
            max(census.blank_scales, default=0) > 1.1
        ),
        "This sample was spiked, and its counts include the added particles.": sample.spiked and not census.control,
        f"The edge of a map cuts {plural(cut, 'plastic particle')}, whose size is therefore a lower bound.": cut,
    }
    of_maps = [
        f"{each.map.name}: " * (len(census.analyses) > 1) + note for each in census.analyses for note in each.notes
    ]
    overlaps = [
        f"{one.map.name} and {other.map.name} overlap on the stage, so particles may be counted twice."
        for one, other in combinations(mapped.maps, 2)
        if _overlap(one, other)
    ]
    return [*(note for note, holds in notes.items() if holds), *overlaps, *differences(census.analyses), *of_maps]


def _measurement(analysis: Analysis) -> str:
    spectral_map, size = analysis.map, analysis.map.pixel_size_um
    rows, columns, bands = spectral_map.shape
    low, high = spectral_map.wavenumber[[0, -1]]
    surface = class_title(FILTER, analysis.filter_materials)
    return (
        f"{spectral_map.name} has {rows} × {columns} pixels "
        + (f"of {size[0]:g} × {size[1]:g} µm" if size else "of unknown size")
        + f", with {bands:,} points from {low:.0f} to {high:.0f} cm⁻¹, stored as {spectral_map.unit}. "
        f"Each pixel was classified by the model {analysis.model_name}"
        + ", adapted to this map without labels" * bool(analysis.adapted_from)
        + f", and called unknown above an uncertainty of {analysis.max_uncertainty:.2f}. "
        + "The filter's spectrum was learned from the map"
        + f" and from {plural(len(analysis.bare_filter), 'region')} marked as bare" * bool(analysis.bare_filter)
        + f" ({surface.removeprefix('Filter ').strip('()')})" * (surface != class_title(FILTER))
        + "."
    )


def _edits(maps: tuple[Analysis, ...]) -> str:
    done: Counter[str] = Counter()
    for each in maps:
        done.update(each.review_counts())
    said = {
        "accepted": "accepted",
        "relabelled": "relabelled",
        "excluded": "excluded",
        "merged": "formed by merging",
        "split": "formed by splitting",
        "drawn": "drawn by hand",
    }
    editors = dict.fromkeys(entry.who for each in maps for entry in each.review.history if entry.particles)
    changes = ", ".join(f"{done[kind]:,} {words}" for kind, words in said.items() if done[kind])
    text = "No particle was reviewed or edited."
    if changes:
        left = done["unreviewed"]
        text = f"Particles were reviewed by {', '.join(editors)}. In all: {changes}; {left:,} unreviewed."
    if any(each.region is not None for each in maps):
        outside = sum(len(each.outside) for each in maps)
        text += f" Counting was limited to a drawn region, which leaves out {plural(outside, 'particle')}."
    return text


def _statistics(census: Census) -> str:
    text = "Intervals are exact 95% Poisson intervals, for counting error only."
    if census.plastics.concentration:
        text += (
            " A concentration is the count divided by the share of the filter that was counted and by the amount "
            "filtered, which assumes that particles lie evenly on the filter."
        )
    if len(census.blanks) > 1:
        text += f" The detection limit is mean + 3 + 3.29·SD·√(1 + 1/n) over n = {len(census.blanks)} blanks."
    elif census.blanks and np.isclose(census.blank_scales[0], 1):
        text += " The detection limit is N + 3 + 4.65·√N, for a blank with N particles."
    elif census.blanks:
        text += " The detection limit is kN + 3 + 4.65·√(kN(1 + k)/2), for a blank with N particles scaled by k."
    return text + (" Blanks were not subtracted." if census.blanks else " No blank was evaluated.")


def methods(census: Census) -> list[str]:
    """Paragraphs."""
    sizes, maps = census.sizes, census.filter.maps
    particles = (
        "Particles are connected pixels that stand out from the filter, each named by the vote of its pixels. They "
        f"are classed by {MEASURES[sizes.measure].replace('Equivalent', 'equivalent')}. The smallest size counted is "
        f"one pixel, which measures {sizes.smallest:.3g} {sizes.unit}; below {sizes.reliable:g} {sizes.unit}, "
        "particles can be missed."
    )
    if sizes.pixel_size_um:
        particles += (
            f" Mass is estimated from an ellipsoid {HEIGHT_TO_WIDTH} times as high as it is wide, or a cylinder for "
            "a fibre, and the material's typical density."
        )
    summed = f" The counts of {len(maps)} maps of one filter were summed." * (len(maps) > 1)
    opening = f"Micro-FTIR maps were analysed with mpviewer {version('mpviewer')}.{summed}"
    return [" ".join([opening, *map(_measurement, maps)]), f"{particles} {_edits(maps)}", _statistics(census), LIMITS]
