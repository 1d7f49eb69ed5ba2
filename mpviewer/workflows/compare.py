"""Compares the methods of the literature, on labelled spectra or beside the model on a map."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from mpviewer.analysis.result import Analysis
from mpviewer.errors import InputError, naming
from mpviewer.evaluation import folds
from mpviewer.evaluation.estimators import FitSettings
from mpviewer.evaluation.inputs import Coverage
from mpviewer.evaluation.maps import classify_map, simulated_materials
from mpviewer.evaluation.methods import METHODS, Choice
from mpviewer.evaluation.scoring import Score
from mpviewer.figures.disagreement import SecondOpinion
from mpviewer.figures.score_plots import plot_bars
from mpviewer.library.labelled import Library
from mpviewer.library.reading import read_library
from mpviewer.materials import Material
from mpviewer.model.classifier import Model
from mpviewer.model.execution import single_threaded
from mpviewer.training.loop import Progress
from mpviewer.workflows.score_files import write_scores


@dataclass(frozen=True)
class Split:
    """Which spectra every method learns from, and which it is scored on."""

    library: Library
    test: Library | None  # without one, the library is cross-validated
    fold: np.ndarray  # of each row that is scored, or of each row of the library
    coverage: Coverage
    remarks: tuple[str, ...]

    def score(self, choice: Choice, run: FitSettings) -> Score:
        """The method's answers for spectra that it did not learn from."""
        with single_threaded():
            if self.test:
                return folds.held_out(choice, self.library, self.test, self.coverage, run)
            return folds.cross_validate(choice, self.library, self.fold, self.coverage, run)

    def summary(self, score: Score) -> dict[str, float | None]:
        """No method declines here, so all but the last figure are of the known spectra alone."""
        known = score[score.is_known]
        fold = self.fold[self.fold != folds.NEVER_SCORED][score.is_known]
        by_fold = np.array([known[fold == number].best_match_accuracy for number in np.unique(fold)])
        macro = known.macro()
        return {
            "known_spectra": score.known,
            "unknown_spectra": score.unknown,
            "accuracy": known.best_match_accuracy,
            "accuracy_sd": by_fold.std(ddof=1) if len(by_fold) > 1 else None,
            "precision": macro.precision,
            "recall": macro.recall,
            "f1": macro.f1,
            "unknown_auc": score.unknown_auc,
        }

    def write(self, folder: Path, scores: Mapping[tuple[str, str], Score]) -> None:
        """The tables and plots of some scores, by method and normalisation."""
        bars: dict[str, dict[str, float]] = {}
        for (method, normalisation), score in scores.items():
            bars.setdefault(METHODS[method].title, {})[normalisation] = score.best_match_accuracy or 0
        plot_bars(folder / "methods.png", "Accuracy on spectra that were not learned from", bars)
        scored = self.test or self.library[self.fold != folds.NEVER_SCORED]
        write_scores(folder, self.library, scored, scores, [self.summary(score) for score in scores.values()])


def _spellings(library: Library, model: Model) -> dict[str, Material]:
    return {name: Material(name, name, False, "") for name in library.material.tolist()} | model.materials


def learning_set(path: Path, unit: str | None, model: Model, unknown: Sequence[str]) -> Library:
    """The spectra in `path`, with those of the `unknown` classes marked as not to be learned."""
    library = read_library(path, unit).named(model.materials)
    left_out = replace(library, material=np.array(unknown, str)).named(_spellings(library, model)).material
    if absent := set(left_out.tolist()) - set(library.material.tolist()):
        raise InputError(f"has no class {min(absent)}; it has {', '.join(np.unique(library.material))}", path)
    return replace(library, suspect=library.suspect | np.isin(library.material, left_out))


def held_out(library: Library, path: Path, unit: str | None, model: Model) -> Split:
    """Scores on the spectra in `path`."""
    test = read_library(path, unit).named(_spellings(library, model))
    coverage = Coverage.of([library, test])
    if not np.isin(test.material, library.material[folds.learnable(library)]).any():
        raise InputError("has no class in common with the spectra to learn from", path)
    return Split(library, test, np.zeros(len(test), int), coverage, (*library.notes, *test.notes))


def in_folds(library: Library, count: int, seed: int, split_specimens: bool) -> Split:
    """Cross-validates, with each specimen in one fold unless `split_specimens`."""
    coverage = Coverage.of([library])
    specimen = folds.specimens(replace(library, specimen=np.full(len(library), "")) if split_specimens else library)
    fold = folds.scored_folds(library, specimen, count, seed)
    scored = fold != folds.NEVER_SCORED
    if folds.learnable(library).any() and not folds.learnable(library)[scored].any():
        raise InputError("no class has a second specimen to be scored on; give --test, or --split-specimens")
    remarks = [f"{len(library)} spectra of {specimen.max() + 1} specimens, in {len(np.unique(fold[scored]))} folds"]
    unnamed = np.isin(library.specimen, folds.NOT_RECORDED).any() or len(set(library.specimen)) == len(library)
    if split_specimens or unnamed:
        remarks.append(
            "If a specimen was measured more than once, it may lie on both sides, which flatters every method."
        )
    if lone := sorted(set(library.material.tolist()) - set(library.material[scored].tolist())):
        remarks.append(f"Learned but not scored, for lack of a second specimen: {', '.join(lone)}")
    return Split(library, None, fold, coverage, (*library.notes, *remarks))


def on_map_from_simulation(
    analysis: Analysis, model: Model, choice: Choice, every_material: bool, progress: Progress
) -> SecondOpinion:
    """Another method's class for each pixel, learned from simulated spectra of the materials found, or of all."""
    materials = simulated_materials(analysis, model, every_material)
    answer = classify_map(choice, materials, analysis, model, FitSettings(model.file, progress=progress))
    learned_from = f"simulated spectra of {'every material' if every_material else 'the materials found'}"
    return SecondOpinion(METHODS[choice.method].title, learned_from, analysis, *answer)


def on_map_from_library(
    analysis: Analysis, model: Model, choice: Choice, path: Path, unit: str | None, progress: Progress
) -> SecondOpinion:
    """Another method's class for each pixel, learned from the labelled spectra in `path`."""
    library = read_library(path, unit).named(model.materials, grades=True)
    with naming(path):
        answer = classify_map(choice, library, analysis, model, FitSettings(model.file, progress=progress))
    return SecondOpinion(
        METHODS[choice.method].title, f"{path.name} ({choice.normalisation})", analysis, *answer, library.notes
    )
