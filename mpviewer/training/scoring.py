"""Scores a model on labelled spectra."""

from dataclasses import dataclass

import numpy as np

from mpviewer.materials import PLASTICS, UNKNOWN
from mpviewer.model.prediction import Prediction


@dataclass(frozen=True)
class Score:
    """Shares from 0 to 1, or None where the set has no row of that kind."""

    known: int  # rows of the model's classes
    unknown: int  # rows of any other material
    best_match: float | None
    mean_recall: float | None
    material: float | None  # right, and not declined
    declined: float | None  # of the unknown rows
    false_plastic: float | None  # rows that are none of the model's plastics and get a plastic's name
    recall: dict[str, tuple[int, int]]  # right and all rows of each class, by `best_match`


def _share(flags: np.ndarray) -> float | None:
    return float(flags.mean()) if len(flags) else None


def score(prediction: Prediction, truth: np.ndarray) -> Score:
    known, right, said = np.isin(truth, prediction.classes), prediction.best_match == truth, prediction.material
    recall = {
        name: (int(right[truth == name].sum()), int((truth == name).sum()))
        for name in prediction.classes
        if name in truth
    }
    return Score(
        known=int(known.sum()),
        unknown=int((~known).sum()),
        best_match=_share(right[known]),
        mean_recall=_share(np.array([hits / rows for hits, rows in recall.values()])),
        material=_share((said == truth)[known]),
        declined=_share(said[~known] == UNKNOWN),
        false_plastic=_share(np.isin(said[~(known & np.isin(truth, PLASTICS))], PLASTICS)),
        recall=recall,
    )
