"""Adds a lab's spectra to a model's templates, so that they can be simulated now and replayed later."""

from collections.abc import Collection
from dataclasses import replace

import numpy as np

from mpviewer.library.labelled import Library, library_of
from mpviewer.materials import BLANK, OTHER
from mpviewer.model.optics import AXIS
from mpviewer.model.search.similarity import correlations
from mpviewer.model.templates import Templates
from mpviewer.training.templates.fitting import cluster_means, fit_prototypes, peak_one

PROTOTYPES = 8  # of k(ν), for each material
MEANS = 6  # of its spectra as measured
MEASURED = "measured:"  # starts the name of a residue that holds a class's mean absorbances, 0 where not measured
FILTER_ROWS = 32  # among the membranes, so that about as many particles are simulated on it as on paper
LOWEST_ABSORBANCE = 0.05  # of a stored spectrum, so that 0 can stand for a gap
SAME_MATERIAL = 0.9  # correlation of k(ν)


def stored_user_spectra(templates: Templates) -> Library | None:
    """The mean spectra that `extended` stored, as a library on the simulator's axis; None if there are none."""
    kept = {name.removeprefix(MEASURED): rows for name, rows in templates.residues.items() if name.startswith(MEASURED)}
    if not kept:
        return None
    rows = np.concatenate(list(kept.values()))
    names = np.repeat(list(kept), [len(spectra) for spectra in kept.values()])
    return library_of(AXIS, np.where(rows > 0, rows, np.nan), names, np.arange(len(rows)).astype(str))


def _cluster_spectra(absorbance: np.ndarray) -> np.ndarray:
    """Up to MEANS k-means centres of spectra (n, bands): above 0 where most rows were measured, and 0 elsewhere."""
    lifted = absorbance - np.nanmin(absorbance, 1, keepdims=True) + LOWEST_ABSORBANCE
    measured = np.isfinite(absorbance)
    whole = np.array([np.interp(AXIS, AXIS[ok], row[ok]) for row, ok in zip(lifted, measured, strict=True)])
    means = cluster_means(whole, min(MEANS, (len(whole) + 1) // 2))[0]
    return np.where(measured.mean(0) >= 0.5, means, 0).astype(np.float32)


def _prototypes(library: Library) -> tuple[dict[str, np.ndarray], dict[str, np.ndarray]]:
    """How the spectra were measured is not known, so they are inverted both as ATR and as transmission."""
    library = library[library.material != BLANK]
    twice = library[np.tile(np.arange(len(library)), 2)]
    modes = np.repeat(["ATR", "transmission"], len(library))
    return fit_prototypes(replace(twice, mode=modes), PROTOTYPES)


def without_duplicate_negatives(templates: Templates, source: Templates, names: Collection[str]) -> Templates:
    """`templates` without the examples of `other` that are in fact one of the named materials of `source`.

    The least similar example always stays.
    """
    positives = [source.prototypes[name] for name in names if name not in (OTHER, BLANK)]
    if not positives:
        return templates
    negatives = templates.prototypes[OTHER]
    correlation = correlations(negatives, np.concatenate(positives)).max(1)
    kept = negatives[(correlation < SAME_MATERIAL) | (correlation == correlation.min())]
    return replace(templates, prototypes=templates.prototypes | {OTHER: kept})


def extended(templates: Templates, library: Library, filters: Collection[str]) -> Templates:
    """`templates` with prototypes and mean spectra of the library's materials, which is on the simulator's axis.

    Those among `filters` also join the membranes on which particles are simulated.
    """
    user_prototypes, user_variation = _prototypes(library)
    prototypes = dict(templates.prototypes)
    residues = dict(templates.residues)

    def add(table: dict[str, np.ndarray], name: str, rows: np.ndarray) -> None:
        table[name] = np.concatenate([table.get(name, rows[:0]), rows]).astype(np.float32)

    for name, k in user_prototypes.items():
        add(prototypes, name, k)
    for name in np.unique(library.material).tolist():
        means = _cluster_spectra(library.absorbance[library.material == name])
        add(residues, MEASURED + name, means)
        if name in filters:
            measured = means[0] > 0
            reflectance = np.array([np.interp(AXIS, AXIS[measured], 10 ** -row[measured]) for row in means])
            add(residues, "membrane", np.resize(peak_one(reflectance), (FILTER_ROWS, len(AXIS))))
    grown = Templates(prototypes, user_variation | templates.variation, residues)
    return without_duplicate_negatives(grown, grown, user_prototypes)


def restricted_to(templates: Templates, classes: Collection[str]) -> Templates:
    """The templates of `classes` alone. Every other material becomes one more example of `other`."""
    kept = {name: k for name, k in templates.prototypes.items() if name in classes}
    kept[OTHER] = np.concatenate([k for name, k in templates.prototypes.items() if name not in kept])
    residues = {name: rows for name, rows in templates.residues.items() if not name.startswith(MEASURED)}
    return Templates(kept, {name: templates.variation[name] for name in kept}, residues)
