"""Scores a model, or any other method, on labelled spectra."""

import warnings
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
from sklearn.metrics import confusion_matrix, precision_recall_fscore_support, roc_auc_score

from mpviewer.materials import INVALID, PLASTICS, UNKNOWN
from mpviewer.model.prediction import Prediction, declines
from mpviewer.training.calibration import accuracy_by_limit


class ClassScore(NamedTuple):
    """A class's number of spectra, and its precision, recall and F1, from 0 to 1."""

    spectra: int
    precision: float
    recall: float
    f1: float


def _share(flags: np.ndarray) -> float | None:
    return float(flags.mean()) if len(flags) else None


@dataclass(frozen=True, eq=False)
class Score:
    """The answer for each row. Shares run from 0 to 1, and are None where there is no row of that kind."""

    classes: tuple[str, ...]  # those that the method knows
    truth: np.ndarray
    best_match: np.ndarray
    uncertainty: np.ndarray
    max_uncertainty: float = 1.0  # above it the method declines
    plastics: Sequence[str] = PLASTICS

    def __getitem__(self, rows: np.ndarray) -> "Score":
        return replace(
            self, truth=self.truth[rows], best_match=self.best_match[rows], uncertainty=self.uncertainty[rows]
        )

    @cached_property
    def is_known(self) -> np.ndarray:
        """(n,) flags of the rows whose true class the method knows."""
        return np.isin(self.truth, self.classes)

    @cached_property
    def predicted(self) -> np.ndarray:
        """(n,) the likeliest class, or "unknown" where the method declines."""
        declined = declines(self.uncertainty, self.max_uncertainty) & (self.best_match != INVALID)
        return np.where(declined, UNKNOWN, self.best_match)

    @property
    def expected(self) -> np.ndarray:
        """(n,) the right answer: the true class, or "unknown" if the method does not know it."""
        return np.where(self.is_known, self.truth, UNKNOWN)

    @property
    def known(self) -> int:
        """The number of rows of the method's classes."""
        return int(self.is_known.sum())

    @property
    def unknown(self) -> int:
        """The number of rows of any other material."""
        return len(self.truth) - self.known

    @property
    def best_match_accuracy(self) -> float | None:
        """Closed-set accuracy: the share of known rows whose likeliest class is right."""
        return _share((self.best_match == self.truth)[self.is_known])

    @property
    def known_accuracy(self) -> float | None:
        """The share of known rows that are right and not declined."""
        return _share((self.predicted == self.truth)[self.is_known])

    @property
    def unknown_accuracy(self) -> float | None:
        """The share of unknown rows that are declined."""
        return _share(self.predicted[~self.is_known] == UNKNOWN)

    @property
    def false_plastic(self) -> float | None:
        """Of the rows that are none of the method's plastics, those that get a plastic's name."""
        return _share(np.isin(self.predicted[~np.isin(self.expected, self.plastics)], self.plastics))

    @property
    def recall(self) -> dict[str, tuple[int, int]]:
        """Right and all rows of each class, by the likeliest class."""
        answers = {name: self.best_match[self.truth == name] for name in self.classes if name in self.truth}
        return {name: (int((rows == name).sum()), len(rows)) for name, rows in answers.items()}

    @property
    def mean_recall(self) -> float | None:
        """Balanced accuracy: the mean of the classes' recalls, by the likeliest class."""
        return _share(np.array([hits / rows for hits, rows in self.recall.values()]))

    @property
    def unknown_auc(self) -> float | None:
        """The chance that an unknown row is more uncertain than a known one: the area under the ROC curve."""
        return float(roc_auc_score(~self.is_known, self.uncertainty)) if self.known and self.unknown else None

    def _in_order(self, *columns: np.ndarray) -> list[str]:
        occurring = set(np.concatenate(columns).tolist())
        return [name for name in (*self.classes, UNKNOWN, INVALID) if name in occurring]

    def by_class(self) -> dict[str, ClassScore]:
        """The scores of `predicted`, for each class that has rows; other materials count as one, `unknown`."""
        names = self._in_order(self.expected)
        columns = precision_recall_fscore_support(self.expected, self.predicted, labels=names, zero_division=0)
        rows = zip(names, np.column_stack(columns).tolist(), strict=True)
        return {name: ClassScore(int(count), precision, recall, f1) for name, (precision, recall, f1, count) in rows}

    def macro(self) -> ClassScore:
        """The macro average: unweighted means over the known classes; NaN if there is none."""
        if not self.known:
            return ClassScore(0, np.nan, np.nan, np.nan)
        shares = [each[1:] for name, each in self.by_class().items() if name != UNKNOWN]
        return ClassScore(self.known, *np.mean(shares, 0).tolist())

    def confusion(self) -> tuple[list[str], list[str], np.ndarray]:
        """The names of the rows (the truth) and of the columns (what is said), and the counts."""
        rows = self._in_order(self.expected)
        columns = self._in_order(self.expected, self.predicted)
        labels = [*columns, ""]  # one label alone draws a warning
        counts = confusion_matrix(self.expected, self.predicted, labels=labels)
        return rows, columns, counts[[columns.index(name) for name in rows], :-1]

    def by_limit(self, limits: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """At each limit of uncertainty, known and unknown accuracy; NaN where there is no row of that kind."""
        with warnings.catch_warnings(action="ignore", category=RuntimeWarning):  # the mean of no rows
            return accuracy_by_limit(self.uncertainty, self.best_match == self.truth, self.is_known, limits)


def score(prediction: Prediction, truth: np.ndarray, plastics: Sequence[str] = PLASTICS) -> Score:
    """The score of a model's prediction against the true class names (n,)."""
    limit = prediction.max_uncertainty
    return Score(prediction.classes, truth, prediction.best_match, prediction.uncertainty, limit, plastics)
