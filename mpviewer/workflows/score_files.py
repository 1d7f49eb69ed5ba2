"""The tables and plots that evaluating and comparing write."""

from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

import numpy as np

from mpviewer.errors import InputError
from mpviewer.evaluation.inputs import diversity
from mpviewer.evaluation.scoring import Score
from mpviewer.figures import score_plots
from mpviewer.library.labelled import Library
from mpviewer.reports.csv_tables import write_csv

LIMITS = np.linspace(0, 1, 101).round(2)
TABLES = ("summary", "classes", "confusion", "thresholds", "diversity", "answers")


def prepare_folder(folder: Path, *libraries: Path | None) -> None:
    """Call it before the work, so that a folder that cannot be used costs no waiting."""
    written = [(folder / f"{name}.csv").resolve() for name in TABLES]
    if any(path.is_relative_to(each.resolve()) for path in written for each in libraries if each):
        raise InputError("would put the results among the labelled spectra; choose another folder", folder)
    folder.mkdir(parents=True, exist_ok=True)


def _class_rows(score: Score) -> list[list[object]]:
    """A method that never declines is judged on the known spectra alone."""
    judged = score if score.max_uncertainty < 1 else score[score.is_known]
    return [[name, *figures] for name, figures in judged.by_class().items()]


def _answer_rows(score: Score, specimen: np.ndarray) -> Iterable[Iterable[object]]:
    uncertainty = score.uncertainty.astype(float).round(4)
    return zip(specimen, score.truth, score.predicted, score.best_match, uncertainty, strict=True)


def _confusion_rows(truth: list[str], predicted: list[str], counts: np.ndarray, columns: list[str]) -> list[list]:
    rows = (dict(zip(predicted, row, strict=True)) for row in counts)
    return [[name, *(row.get(column, 0) for column in columns)] for name, row in zip(truth, rows, strict=True)]


def write_scores(
    folder: Path,
    library: Library,
    scored: Library,
    scores: Mapping[tuple[str, str], Score],
    summaries: Sequence[Mapping[str, object]],
) -> None:
    """Scores go by method and normalisation. Each is of the rows of `scored`; `library` gives the diversity."""

    def write(name: str, header: Sequence[str], rows_by_score: Iterable[Iterable[Iterable[object]]]) -> None:
        lines = ([*method, *row] for method, rows in zip(scores, rows_by_score, strict=True) for row in rows)
        write_csv(folder / f"{name}.csv", ["method", "normalisation", *header], lines)

    write("summary", list(summaries[0]), ([summary.values()] for summary in summaries))
    write("classes", ["class", "spectra", "precision", "recall", "f1"], map(_class_rows, scores.values()))
    answers = (_answer_rows(score, scored.specimen) for score in scores.values())
    write("answers", ["specimen", "label", "material", "best_match", "uncertainty"], answers)

    titles = {method: ", ".join(filter(None, method)) for method in scores}
    curves = {titles[method]: score.by_limit(LIMITS) for method, score in scores.items()}
    points = (zip(LIMITS, *pair, strict=True) for pair in curves.values())
    write("thresholds", ["max_uncertainty", "known_accuracy", "unknown_accuracy"], points)
    score_plots.plot_thresholds(folder / "thresholds.png", LIMITS, curves)

    matrices = [score.confusion() for score in scores.values()]
    columns = list(dict.fromkeys(name for _, predicted, _ in matrices for name in predicted))
    write("confusion", ["label", *columns], (_confusion_rows(*matrix, columns) for matrix in matrices))
    for method, matrix in zip(scores, matrices, strict=True):
        name = "confusion" if len(scores) == 1 else "-".join(["confusion", *method])
        score_plots.plot_confusion(folder / f"{name}.png", titles[method], *matrix)

    distances = diversity(library)
    rows = ([name, len(values), values.mean(), values.std()] for name, values in distances.items())
    write_csv(folder / "diversity.csv", ["class", "spectra", "mean_distance", "standard_deviation"], rows)
    score_plots.plot_diversity(folder / "diversity.png", distances)
