"""Scores a model on a lab's labelled spectra."""

from dataclasses import replace
from pathlib import Path

from mpviewer.errors import naming
from mpviewer.evaluation.scoring import Score, score
from mpviewer.figures.layers import class_title
from mpviewer.figures.score_plots import plot_bars
from mpviewer.library.labelled import Library
from mpviewer.library.reading import read_library
from mpviewer.model.classifier import Model
from mpviewer.reports.content.table import Line, Table
from mpviewer.workflows.score_files import write_scores


def evaluate(
    model: Model, path: Path, unit: str | None = None, max_uncertainty: float | None = None
) -> tuple[Library, Score]:
    """The spectra in `path`, with grades counted as their polymers, and the model's answer for each."""
    library = read_library(path, unit).named(model.materials, grades=True)
    with naming(path):
        prediction = model.predict(library.wavenumber, library.absorbance)
    if max_uncertainty is not None:
        prediction = replace(prediction, max_uncertainty=max_uncertainty)
    plastics = [name for name, material in model.materials.items() if material.plastic]
    return library, score(prediction, library.material, plastics)


def main_figures(result: Score) -> list[str]:
    """Such as "92.0% of known spectra named rightly", for each kind of spectrum that there is."""
    shares = {
        "known spectra named rightly": result.known_accuracy,
        "unknown spectra declined": result.unknown_accuracy,
        "other spectra given a plastic's name": result.false_plastic,
    }
    return [f"{share:.1%} of {what}" for what, share in shares.items() if share is not None]


def tables(result: Score) -> list[Table]:
    """The scores of each class, and the confusion matrix."""
    scores = result.by_class() | ({"Mean of the known": result.macro()} if result.known else {})
    lines = [
        Line((class_title(name), each.spectra, *(100 * share for share in each[1:])), total=name not in result.expected)
        for name, each in scores.items()
    ]
    notes = [f"The model declines above an uncertainty of {result.max_uncertainty:.2f}."]
    labels, answers, counts = result.confusion()
    matrix = [Line((class_title(label), *row)) for label, row in zip(labels, counts.tolist(), strict=True)]
    about = ["Rows are the labels, and columns the model's answer."]
    return [
        Table("By material", ("Material", "Spectra", "Precision, %", "Recall, %", "F1, %"), lines, notes),
        Table("Confusion matrix", ("Label", *map(class_title, answers)), matrix, about),
    ]


def write_evaluation(folder: Path, model_name: str, library: Library, result: Score) -> None:
    """The tables and plots of what `evaluate` returned."""
    macro = result.macro()
    summary = {
        "known_spectra": result.known,
        "unknown_spectra": result.unknown,
        "max_uncertainty": result.max_uncertainty,
        "accuracy": result.known_accuracy,
        "best_match_accuracy": result.best_match_accuracy,
        "precision": macro.precision,
        "recall": macro.recall,
        "f1": macro.f1,
        "unknown_accuracy": result.unknown_accuracy,
        "unknown_auc": result.unknown_auc,
        "false_plastic": result.false_plastic,
    }
    bars = {name: {"precision": s.precision, "recall": s.recall, "F1": s.f1} for name, s in result.by_class().items()}
    plot_bars(folder / "classes.png", model_name, bars)
    write_scores(folder, library, library, {(model_name, ""): result}, [summary])
