"""Everything that an analyst can do to an analysis. Each edit returns a new one, and adds to the record.

`numbers` are particle numbers. `who` is the name that the record gives; None stands for the login name.
"""

import getpass
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from datetime import datetime
from typing import Any

import numpy as np

from mpviewer.analysis.counts.sample import Sample
from mpviewer.analysis.particles.particle import FIBRE, FRAGMENT, Outline, Particle, ReviewStatus
from mpviewer.analysis.result import Analysis
from mpviewer.analysis.review.record import DESCRIBE, Attachment, CitedHit, Edit, Footprint, Mark
from mpviewer.analysis.spectra.band_ratio import WITH_CARBONYL_INDEX
from mpviewer.errors import InputError
from mpviewer.materials import FILTER, INVALID


def login_name() -> str:
    """The user's name on this computer, or an empty string."""
    try:
        return getpass.getuser()
    except (KeyError, OSError):  # an account without a name, as in some containers
        return ""


def _recorded(
    analysis: Analysis, action: str, marks: Mapping[int, Mark | None], detail: str, who: str | None, **parts: Any
) -> Analysis:
    """With these marks put in, or taken out where None, and other `parts` of the review replaced."""
    review = analysis.review
    when = datetime.now().astimezone().isoformat(timespec="seconds")
    entry = Edit(action, tuple(marks), detail, login_name() if who is None else who, when)
    kept = {number: mark for number, mark in review.marks.items() if number not in marks}
    kept |= {number: replace(mark, who=entry.who, when=when) for number, mark in marks.items() if mark}
    return analysis.with_review(replace(review, marks=kept, history=(*review.history, entry), **parts))


def _with_windings(analysis: Analysis, numbers: Iterable[int]) -> Analysis:
    """With the length along the skeleton for those of these particles that the analyst has called fibres."""
    from mpviewer.analysis.particles.fibres import skeleton_length  # these need scipy
    from mpviewer.analysis.particles.shapes import surroundings

    marks = dict(analysis.review.marks)
    pixels = analysis.measures.pixels_by_number({number for number in numbers if marks[number].shape == FIBRE})
    if not pixels:
        return analysis
    picture = analysis.all_particle_id
    masks = [picture[surroundings(where, picture.shape, 0)] == number for number, where in pixels.items()]
    lengths, _ = skeleton_length(masks, analysis.map.pixel_size_um or (1, 1))
    for number, length in zip(pixels, lengths.tolist(), strict=True):
        particle = analysis.particle(number)
        span = particle.feret_max_um or particle.feret_max_px or length
        marks[number] = replace(marks[number], winding=max(1.0, length / span))  # no fibre is shorter than its span
    return analysis.with_review(replace(analysis.review, marks=marks))


def _marks(analysis: Analysis, numbers: Iterable[int]) -> dict[int, Mark]:
    """The mark of each of these particles, empty if it has none, with the pixels that the particle has now."""
    wanted = set(numbers)
    marks = {}
    for number, pixels in analysis.measures.pixels_by_number(wanted).items():
        footprint = Footprint.of(pixels)
        marks[number] = replace(analysis.review.marks.get(number, Mark(footprint)), footprint=footprint)
    if missing := wanted - marks.keys():
        raise InputError(f"there is no particle {min(missing)}")
    return marks


def _unless_empty(analysis: Analysis, marks: Mapping[int, Mark]) -> dict[int, Mark | None]:
    """The marks, with None for each that says nothing any longer and has the same pixels as the model's particle."""
    found = analysis.measures.found.ravel()
    size = np.bincount(found)

    def is_empty(number: int, mark: Mark) -> bool:
        pixels = mark.footprint.pixels
        return mark.is_empty and bool((found[pixels] == number).all()) and size[number] == len(pixels)

    return {number: None if is_empty(number, mark) else mark for number, mark in marks.items()}


def _changes(analysis: Analysis, numbers: Iterable[int], value: Callable[[Particle], str], new: str) -> str:
    """Such as "PE, unknown → PP": the values that the particles had, and the one that they get."""
    old = dict.fromkeys(value(analysis.particle(number)) for number in numbers)
    return f"{', '.join(old)} → {new}"


def _standing(particle: Particle) -> str:
    return "excluded" if particle.status is ReviewStatus.EXCLUDED else particle.material


def _missing_carbonyl_indices(analysis: Analysis, names: Mapping[int, str]) -> dict[int, float | None]:
    """For the particles that become PE or PP and have none. A map that cannot be read must not stop the edit."""
    from mpviewer.analysis.spectra.particle_spectra import carbonyl_indices  # it needs scipy

    polyolefins = [number for number, name in names.items() if name in WITH_CARBONYL_INDEX]
    lacking = [number for number in polyolefins if analysis.particle(number).carbonyl_index is None]
    if lacking:
        with suppress(InputError, OSError):
            return carbonyl_indices(analysis, lacking)
    return {}


def _named(analysis: Analysis, names: Mapping[int, str]) -> dict[int, Mark]:
    """A cited hit stays only as long as the name that it gave."""
    marks = _marks(analysis, names)
    for number, mark in marks.items():
        name = names[number]
        agrees = name == analysis.particle(number).model_material
        status = ReviewStatus.ACCEPTED if agrees else ReviewStatus.RELABELLED
        marks[number] = replace(mark, material=name, status=status, hit=mark.hit if name == mark.material else None)
    for number, index in _missing_carbonyl_indices(analysis, names).items():
        marks[number] = replace(marks[number], carbonyl_index=index)
    return marks


def labels(analysis: Analysis) -> tuple[str, ...]:
    """The names that a particle can be given."""
    return tuple(name for name in analysis.class_names if name not in (FILTER, INVALID))


def accept(analysis: Analysis, numbers: Sequence[int], who: str | None = None) -> Analysis:
    """Fixes each particle's present name, and counts it again if it was excluded."""
    names = {number: analysis.particle(number).material for number in _marks(analysis, numbers)}
    return _recorded(analysis, "accept", _named(analysis, names), ", ".join(dict.fromkeys(names.values())), who)


def relabel(
    analysis: Analysis,
    numbers: Sequence[int],
    material: str,
    who: str | None = None,
    hits: Mapping[int, CitedHit] | None = None,
) -> Analysis:
    """Names the particles `material`, which must be one of `labels`. `hits` has the evidence, by particle number."""
    if material not in labels(analysis):
        raise InputError(f"'{material}' is no material of this analysis")
    marks = _named(analysis, dict.fromkeys(numbers, material))
    detail = _changes(analysis, marks, _standing, material)
    if hits:
        marks = {number: replace(mark, hit=hits.get(number)) for number, mark in marks.items()}
        detail += ", after " + ", ".join(dict.fromkeys(f"{hit.name} in {hit.library}" for hit in hits.values()))
    return _recorded(analysis, "relabel", marks, detail, who)


def exclude(analysis: Analysis, numbers: Sequence[int], who: str | None = None) -> Analysis:
    """Leaves the particles out of the counts. They stay in the record."""
    marks = {number: replace(mark, status=ReviewStatus.EXCLUDED) for number, mark in _marks(analysis, numbers).items()}
    return _recorded(analysis, "exclude", marks, _changes(analysis, marks, _standing, "excluded"), who)


def reset(analysis: Analysis, numbers: Sequence[int], who: str | None = None) -> Analysis:
    """Goes back to the model's answer and shape. A note, and an outline by the analyst, stay."""
    marks = {
        number: replace(
            mark, status=ReviewStatus.UNREVIEWED, material="", shape="", hit=None, carbonyl_index=None, winding=1.0
        )
        for number, mark in _marks(analysis, numbers).items()
    }
    answers = ", ".join(dict.fromkeys(analysis.particle(number).model_material for number in marks))
    detail = _changes(analysis, marks, _standing, answers)
    return _recorded(analysis, "reset", _unless_empty(analysis, marks), detail, who)


def annotate(analysis: Analysis, numbers: Sequence[int], note: str, who: str | None = None) -> Analysis:
    """Replaces each particle's note."""
    marks = {number: replace(mark, note=note) for number, mark in _marks(analysis, numbers).items()}
    detail = _changes(analysis, marks, lambda particle: f'"{particle.note}"', f'"{note}"')
    return _recorded(analysis, "note", _unless_empty(analysis, marks), detail, who)


def set_shape(analysis: Analysis, numbers: Sequence[int], shape: str, who: str | None = None) -> Analysis:
    """Calls the particles fibres or fragments. Their fibre length, volume and mass follow."""
    if shape not in (FIBRE, FRAGMENT):
        raise InputError(f"a shape is '{FIBRE}' or '{FRAGMENT}', not '{shape}'")
    marks = {number: replace(mark, shape=shape) for number, mark in _marks(analysis, numbers).items()}
    if not all(analysis.particle(number).shape for number in marks):
        raise InputError("This map shows no particle's width, so its particles have no shape.")
    detail = _changes(analysis, marks, lambda particle: particle.shape, shape)
    return _with_windings(_recorded(analysis, "shape", marks, detail, who), marks)


def set_remeasure(analysis: Analysis, numbers: Sequence[int], wanted: bool, who: str | None = None) -> Analysis:
    """Marks the particles for another measurement, or takes that mark away."""
    marks = {number: replace(mark, remeasure=wanted) for number, mark in _marks(analysis, numbers).items()}
    words = {True: "yes", False: "no"}
    detail = _changes(analysis, marks, lambda particle: words[particle.remeasure], words[wanted])
    return _recorded(analysis, "remeasure", _unless_empty(analysis, marks), detail, who)


def attach(analysis: Analysis, number: int, attachment: Attachment | None, who: str | None = None) -> Analysis:
    """Keeps another measurement with the particle, which then awaits none. None removes it."""
    mark = _marks(analysis, [number])[number]
    detail = " → ".join(each.name if each else "none" for each in (mark.attachment, attachment))
    marks = {number: replace(mark, attachment=attachment, remeasure=mark.remeasure and not attachment)}
    return _recorded(analysis, "attach", _unless_empty(analysis, marks), detail, who)


def _unused_number(analysis: Analysis) -> int:
    """A number that the record has never held, so that none in it comes to mean another particle."""
    return 1 + max([int(analysis.measures.found.max()), *analysis.review.recorded_numbers])


def merge(analysis: Analysis, numbers: Sequence[int], who: str | None = None) -> Analysis:
    """Joins particles. The largest keeps its number and its status, and gains the others' pixels and notes."""
    marks = _marks(analysis, numbers)
    if analysis.map.separate_points:
        raise InputError("Separate points are no neighbours on the filter, so they cannot be merged.")
    if len(marks) < 2:
        raise InputError("Merging needs at least two particles.")
    largest = max(marks, key=lambda number: analysis.particle(number).pixels)
    whole = replace(
        marks[largest],
        footprint=Footprint.of(analysis.measures.pixels_of(set(marks))),
        outline=Outline.MERGED,
        note="; ".join(dict.fromkeys(mark.note for mark in marks.values() if mark.note)),
    )
    merged = _recorded(analysis, "merge", dict.fromkeys(marks) | {largest: whole}, f"into {largest}", who)
    return _with_windings(merged, [largest])


def split(analysis: Analysis, number: int, cut: np.ndarray, who: str | None = None) -> Analysis:
    """Cuts a particle along the (rows, columns) mask `cut`. The largest part keeps its number and status."""
    from mpviewer.analysis.review.cutting import parts_of  # it needs scipy, which the window must not wait for

    mark = _marks(analysis, [number])[number]
    largest, *rest = map(Footprint.of, parts_of(mark.footprint.pixels, cut))
    if not rest:
        raise InputError(f"The line does not cut particle {number} in two. Draw it right across.")
    marks = {number: replace(mark, footprint=largest, outline=Outline.SPLIT)}
    marks |= {new: Mark(part, Outline.SPLIT) for new, part in enumerate(rest, _unused_number(analysis))}
    return _with_windings(_recorded(analysis, "split", marks, f"from {number}", who), [number])


def add(analysis: Analysis, drawn: np.ndarray, who: str | None = None) -> Analysis:
    """Adds a particle of the measured pixels in the (rows, columns) mask `drawn` that no other particle has."""
    free = np.flatnonzero(drawn & (analysis.all_particle_id == 0) & (analysis.map.spectrum_number >= 0))
    if not len(free):
        raise InputError("The drawing holds no measured pixel that is not in a particle already.")
    if analysis.map.separate_points and len(free) > 1:
        raise InputError("Each of these points is a particle of its own, so draw round one at a time.")
    return _recorded(analysis, "add", {_unused_number(analysis): Mark(Footprint.of(free), Outline.DRAWN)}, "", who)


def limit(analysis: Analysis, region: np.ndarray | None, who: str | None = None) -> Analysis:
    """Counts only within the (rows, columns) mask `region`, or with None everywhere again."""
    if region is None:
        return _recorded(analysis, "limit", {}, "the whole map", who, region=None)
    if not (region & (analysis.map.spectrum_number >= 0)).any():
        raise InputError("The region holds no measured pixel.")
    pixels = np.flatnonzero(region)
    return _recorded(analysis, "limit", {}, f"{len(pixels)} pixels", who, region=Footprint.of(pixels))


def describe(analysis: Analysis, sample: Sample, who: str | None = None) -> Analysis:
    """Replaces the sample's details, and records which of them changed."""
    return _recorded(analysis, DESCRIBE, {}, sample.changes_from(analysis.sample), who, sample=sample)
