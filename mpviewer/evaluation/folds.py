"""Cross-validation in which a specimen is never on both sides."""

from dataclasses import replace

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from mpviewer.evaluation.estimators import FitSettings
from mpviewer.evaluation.inputs import Coverage
from mpviewer.evaluation.methods import Choice, fit_method
from mpviewer.evaluation.scoring import Score
from mpviewer.library.labelled import Library
from mpviewer.materials import OTHER, UNKNOWN

NOT_RECORDED = ("", "unknown")
NEVER_SCORED = -1  # the fold of rows that are only learned from


def specimens(library: Library) -> np.ndarray:
    """(n,) group numbers, shared by the rows of one named specimen, and by copies of one spectrum."""
    rows = np.arange(len(library))
    _, first, name = np.unique(library.specimen, return_index=True, return_inverse=True)
    same_name = np.where(np.isin(library.specimen, NOT_RECORDED), rows, first[name])
    seen: dict[bytes, int] = {}
    same_values = [seen.setdefault(values.tobytes(), row) for row, values in enumerate(library.absorbance)]
    links = np.ones(2 * len(rows)), (np.tile(rows, 2), np.concatenate([same_name, same_values]))
    return connected_components(coo_array(links, shape=(len(rows), len(rows))), directed=False)[1]


def assign_folds(material: np.ndarray, specimen: np.ndarray, folds: int, seed: int) -> np.ndarray:
    """(n,) folds, stratified and grouped: the largest specimen goes first, to the fold with least of its classes.

    So two specimens of a class never share a fold while another has none, which StratifiedGroupKFold does not promise.
    """
    label, group = (np.unique(column, return_inverse=True)[1] for column in (material, specimen))
    counts = np.zeros((group.max() + 1, label.max() + 1))
    np.add.at(counts, (group, label), 1)
    held = np.zeros((folds, counts.shape[1]))  # rows of each class in each fold
    fold = np.zeros(len(counts), int)
    for each in np.lexsort([np.random.default_rng(seed).random(len(counts)), -counts.sum(1)]):
        fold[each] = np.lexsort([held.sum(1), held @ counts[each]])[0]
        held[fold[each]] += counts[each]
    return fold[group]


def learnable(library: Library) -> np.ndarray:
    """(n,) flags of the rows to learn from. Other materials and suspect rows are only scored."""
    return ~library.suspect & ~np.isin(library.material, (OTHER, UNKNOWN))


def scored_folds(library: Library, specimen: np.ndarray, folds: int, seed: int) -> np.ndarray:
    """(n,) folds by `assign_folds`, but NEVER_SCORED for a class's only specimen, which could not be named."""
    usable = learnable(library)
    fold = assign_folds(library.material, specimen, folds, seed)
    for name in np.unique(library.material[usable]):
        if len(np.unique(specimen[usable & (library.material == name)])) == 1:
            fold[np.isin(specimen, specimen[library.material == name])] = NEVER_SCORED
    return fold


def held_out(choice: Choice, learned: Library, scored: Library, coverage: Coverage, run: FitSettings) -> Score:
    """The answers for `scored` of a method that was fitted to `learned`."""
    fitted = fit_method(choice, learned[learnable(learned)], coverage, run)
    return Score(tuple(fitted.classes.tolist()), scored.material, *fitted.predict(scored.wavenumber, scored.absorbance))


def cross_validate(choice: Choice, library: Library, fold: np.ndarray, coverage: Coverage, run: FitSettings) -> Score:
    """The out-of-fold answers for the rows that have a `fold` (n,), in the library's order."""
    folds = np.unique(fold[fold != NEVER_SCORED]).tolist()
    best_match = np.empty_like(library.material)
    uncertainty = np.zeros(len(library))
    for done, number in enumerate(folds):

        def progress(share: float, done: int = done) -> None:
            run.progress((done + share) / len(folds))

        rows = fold == number
        fold_run = replace(run, seed=run.seed + number, progress=progress)
        answers = held_out(choice, library[~rows], library[rows], coverage, fold_run)
        best_match[rows] = answers.best_match
        uncertainty[rows] = answers.uncertainty
        progress(1)
    classes = tuple(np.unique(library.material[learnable(library)]).tolist())
    return Score(classes, library.material, best_match, uncertainty)[fold != NEVER_SCORED]
