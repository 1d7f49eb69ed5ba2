"""A second method's class for every pixel of a map, like the domain-adaptation paper's PLS-DA."""

from collections.abc import Sequence
from contextlib import closing
from dataclasses import replace
from itertools import cycle

import numpy as np
from torch import Tensor

from mpviewer.analysis.result import Analysis
from mpviewer.errors import InputError
from mpviewer.evaluation.estimators import FitSettings
from mpviewer.evaluation.folds import learnable
from mpviewer.evaluation.inputs import Coverage, WithoutBaseline
from mpviewer.evaluation.methods import Choice, fit_rows
from mpviewer.library.labelled import Library, library_of
from mpviewer.materials import BLANK, FILTER, Material
from mpviewer.model.classifier import Model
from mpviewer.model.execution import in_parallel, single_threaded
from mpviewer.training.adaptation.target import surely_bare
from mpviewer.training.fine_tuning.user_materials import COLOURS
from mpviewer.training.replay import simulator_of

FILTER_ROWS = 400
WHOLE_ENOUGH = 0.9  # of the map's bands, for a simulated spectrum
MOST_FILTER = 0.8  # of a blend
CHUNK = 512
MAX_ROWS_OF_CLASS = 400
MAX_ROWS = 3000
MAX_CLASSES = 250  # a pixel's class is one byte


def _rows_of_each(classes: int) -> int:
    """Few enough in all that a fit which cannot be cancelled, as an SVM's, ends within seconds."""
    return min(MAX_ROWS_OF_CLASS, MAX_ROWS // classes)


def _sampled_spectra(analysis: Analysis, where: np.ndarray) -> Library:
    """Some of the pixels, all called filter."""
    pixels = np.sort(np.random.default_rng(0).permutation(np.flatnonzero(where))[:FILTER_ROWS])
    names = np.full(len(pixels), FILTER)
    return library_of(analysis.map.wavenumber, analysis.map.absorbance(pixels), names, names)


def _simulated_rows(
    materials: Sequence[str], held: Tensor, model: Model, run: FitSettings
) -> tuple[np.ndarray, np.ndarray]:
    """Rows as the model's preprocessing leaves them, and their materials."""
    simulator = simulator_of(model, run.seed)
    count = _rows_of_each(len(materials))
    parts = []
    for name in materials:
        run.progress(0)
        spectra, measured, _ = simulator.batch(2 * count, [name])
        parts.append((spectra * held)[measured[:, held].mean(1) >= WHOLE_ENOUGH][:count].numpy())
    return np.concatenate(parts), np.repeat(materials, [len(part) for part in parts])


def _with_filter(rows: np.ndarray, material: np.ndarray, bare: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Adds the filter as a class, and blends of each material with it.

    The filter shows through thin particles. Without the blends, any trace of it would mark a pixel as filter.
    """
    if not len(bare) or not len(rows):
        return rows, material
    rng = np.random.default_rng(0)
    classes = np.unique(material)
    count = _rows_of_each(len(classes))
    chosen = np.concatenate([rng.choice(np.flatnonzero(material == name), count) for name in classes])
    share = rng.uniform(0, MOST_FILTER, (len(chosen), 1)).astype(np.float32)
    blends = (1 - share) * rows[chosen] + share * rng.choice(bare, len(chosen))
    return np.concatenate([rows, blends, bare]), np.concatenate([material, material[chosen], [FILTER] * len(bare)])


def _filter_has_bands(analysis: Analysis) -> bool:
    """Normalised, the noise of a bare mirror takes any shape, so no method here could learn it as a class."""
    return bool(analysis.filter_materials) and BLANK not in analysis.filter_materials


def simulated_materials(analysis: Analysis, model: Model, every: bool) -> list[str]:
    """The materials to simulate: the particles', or all of the model's if asked or if that leaves no choice."""
    known = [name for name in model.classes if name != BLANK and name in model.file.templates.prototypes]
    found = [name for name in known if name in analysis.particle_counts()]
    fewest = 1 if _filter_has_bands(analysis) else 2  # the filter is a class too, if it can be learned
    return known if every or len(found) < fewest else found


def classify_map(
    choice: Choice, source: Library | Sequence[str], analysis: Analysis, model: Model, run: FitSettings
) -> tuple[dict[str, Material], np.ndarray]:
    """The classes, which begin with the analysis's new_materials, and each pixel's index into them, (rows, columns).

    The method learns from a library, or from simulated spectra of the named materials, which come with the model's
    preprocessing done. Pixels well away from any particle teach it the filter; one without bands is left as found.
    """
    pixels = analysis.pixels
    valid = analysis.counted_mask(whole=True)
    wanted = valid if _filter_has_bands(analysis) else pixels.stands_out()
    bare = _sampled_spectra(analysis, wanted & surely_bare(pixels))
    sample = _sampled_spectra(analysis, valid)
    fitting = replace(run, progress=lambda share: run.progress(share / 2))
    with single_threaded():
        if isinstance(source, Library):
            source = source[learnable(source)]
            prepare = choice.preparation(source, Coverage.of([sample, source]), model.settings)
            rows = prepare(source.wavenumber, source.absorbance)
            material = source.material
        else:
            prepare = WithoutBaseline(model.settings, Coverage.of([sample]))
            rows, material = _simulated_rows(source, prepare.held, model, fitting)
        rows, material = _with_filter(rows, material, prepare(bare.wavenumber, bare.absorbance))
        fitted = fit_rows(choice.method, rows, material, prepare, fitting)
    predicted = np.where(fitted.classes == BLANK, FILTER, fitted.classes).tolist()
    names = tuple(dict.fromkeys([*analysis.class_names, *predicted]))
    if len(names) > MAX_CLASSES:
        raise InputError(f"the library has {len(predicted)} classes, which is more than a map can show")
    lookup = np.array([names.index(name) for name in predicted], np.uint8)
    index = pixels.best_match.copy()

    def classify(chunk: np.ndarray) -> None:
        best_match, _ = fitted.predict(analysis.map.wavenumber, analysis.map.absorbance(chunk))
        index.ravel()[chunk] = lookup[np.searchsorted(fitted.classes, best_match)]

    chunks = analysis.map.chunks(CHUNK, np.flatnonzero(wanted)) if wanted.any() else []
    with closing(in_parallel(classify, chunks)) as results:
        for done, _ in enumerate(results, 1):
            run.progress((1 + done / len(chunks)) / 2)
    new = {name: Material(name, name, False, colour) for name, colour in zip(predicted, cycle(reversed(COLOURS)))}
    return {name: (new | analysis.materials)[name] for name in names}, index
