"""A report's paragraphs on how its numbers were made."""

from collections import Counter
from collections.abc import Iterable

import numpy as np

from mpviewer.analysis.counts.census import Census
from mpviewer.analysis.counts.sample import MEASURES
from mpviewer.analysis.filter.kinds import filter_kind, filter_title
from mpviewer.analysis.particles.shapes import HEIGHT_TO_WIDTH
from mpviewer.analysis.result import Analysis
from mpviewer.materials import BLANK
from mpviewer.reports.content.statistics_words import statistics
from mpviewer.wording import plural

LIMITS = (
    "Black particles and tyre wear reflect little infrared light, and can be missed or counted as unknown. Touching "
    "particles of one material count as one unless they meet at a neck or the analyst split them. Particles of the "
    "filter's own material can be missed."
)


def _filter(analysis: Analysis) -> list[str]:
    """Sentences on what the filter was taken to be, and on what follows from that."""
    sentences = []
    if analysis.filter_materials:
        source = "the map"
        if analysis.bare_filter:
            source += f" and from {plural(len(analysis.bare_filter), 'region')} marked as bare"
        sentences.append(f"The filter's spectrum was learned from {source}.")
    if analysis.chosen_filter:
        sentences.append(
            f"The analyst gave the filter as {filter_kind(analysis.chosen_filter, analysis.materials).title}."
        )
    elif analysis.filter_materials:
        sentences.append(f"It was taken to be {filter_title(analysis.filter_materials)}.")
    elif not analysis.map.separate_points:
        sentences.append("No bare filter was found.")
    if len(analysis.correction.filter_absorbance) and BLANK not in analysis.filter_materials[:1]:
        sentences.append("Its bands were subtracted from the spectra in which they showed.")
    if analysis.uncountable:
        sentences.append(f"Particles of {' or '.join(analysis.uncountable)} cannot be counted on it.")
    if (mounting := analysis.pixels.mounting).any():
        sentences.append(f"A ring or holder covers {mounting.mean():.0%} of the map, and is not counted.")
    return sentences


def _range(analysis: Analysis) -> list[str]:
    if analysis.chosen_range_cm1:
        low, high = analysis.chosen_range_cm1
        return [f"Only {low:g}–{high:g} cm⁻¹ was used."]
    spans = " and ".join(f"{low:.0f}–{high:.0f}" for low, high in analysis.correction.left_out)
    return [f"The bands at {spans} cm⁻¹ had no light, and were left out."] if spans else []


def strictness(analysis: Analysis) -> str:
    """The limit for unknown as the window shows it, and as the tables and the command line give it."""
    return f"{1 - analysis.max_uncertainty:.0%} confidence (an uncertainty of {analysis.max_uncertainty:.2f})"


def _measurement(analysis: Analysis) -> str:
    spectral_map = analysis.map
    size = analysis.map.pixel_size_um
    rows, columns, bands = spectral_map.shape
    low, high = spectral_map.wavenumber[[0, -1]]
    grid = f"{rows} × {columns} pixels " + (f"of {size[0]:g} × {size[1]:g} µm" if size else "of unknown size")
    if spectral_map.separate_points:
        grid = plural(int(np.count_nonzero(spectral_map.spectrum_number >= 0)), "separate point")
    adapted = ", adapted to this map without labels" if analysis.adapted else ""
    classified = (
        f"{spectral_map.name} has {grid}, with {bands:,} wavenumbers from {low:.0f} to {high:.0f} cm⁻¹, stored as "
        f"{spectral_map.unit}. Each spectrum was classified by the model {analysis.model_name}{adapted}, and called "
        f"unknown below {strictness(analysis)}."
    )
    return " ".join([classified, *_range(analysis), *_filter(analysis)])


def _edits(maps: tuple[Analysis, ...]) -> str:
    done: Counter[str] = Counter()
    for each in maps:
        done.update(each.review_counts())
    wording = {
        "accepted": "accepted",
        "relabelled": "relabelled",
        "excluded": "excluded",
        "merged": "formed by merging",
        "split": "formed by splitting",
        "drawn": "drawn by hand",
    }
    editors = dict.fromkeys(entry.who for each in maps for entry in each.review.history if entry.particles)
    changes = ", ".join(f"{done[kind]:,} {words}" for kind, words in wording.items() if done[kind])
    text = "No particle was reviewed or edited."
    if changes:
        left = done["unreviewed"]
        text = f"Particles were reviewed by {', '.join(editors)}. In all: {changes}; {left:,} unreviewed."
    if any(each.region is not None for each in maps):
        outside = sum(len(each.outside) for each in maps)
        text += f" Counting was limited to a drawn region, which leaves out {plural(outside, 'particle')}."
    return text


def program(maps: Iterable[Analysis]) -> str:
    """Such as "mpviewer 0.2.0 and 0.3.0": the versions that classified these maps."""
    return "mpviewer " + " and ".join(sorted({each.made_by_version for each in maps}))


def methods(census: Census) -> list[str]:
    """Paragraphs."""
    sizes = census.sizes
    maps = census.filter.maps
    particles = (
        "Plastics were found from the pixels' classes, and other matter where it stands out from the filter. Each "
        "particle was outlined where it covers half of a pixel, and named by the vote of its pixels or, where that "
        "was not clear, by its mean spectrum. They "
        f"are classed by {MEASURES[sizes.measure].replace('Equivalent', 'equivalent')}, and fibres by length. The "
        f"smallest that is counted is {sizes.one_pixel}; below {sizes.reliable:g} {sizes.unit}, particles can be "
        "missed."
    )
    if census.filter.of_points:
        particles = "Each point that is not bare filter is counted as one particle."
    elif not census.filter.has_sizes:
        particles = "Each run of pixels that a particle covers is counted once, and named by their vote."
    elif sizes.pixel_size_um:
        particles += (
            f" Mass is estimated from an ellipsoid {HEIGHT_TO_WIDTH} times as high as it is wide, or a cylinder for "
            "a fibre, and the material's typical density."
        )
    summed = f" The counts of {len(maps)} maps of one filter were summed." if len(maps) > 1 else ""
    opening = f"Micro-FTIR maps were analysed with {program(maps)}.{summed}"
    return [" ".join([opening, *map(_measurement, maps)]), f"{particles} {_edits(maps)}", statistics([census]), LIMITS]
