"""Makes uncertainty mean what it says, and chooses where the model declines."""

import numpy as np
from scipy.optimize import minimize_scalar
from scipy.special import log_softmax
from sklearn.model_selection import KFold

from mpviewer.errors import InputError

LIMITS = np.linspace(0.01, 0.99, 99)
FOLDS = 10


def fit_temperature(logits: np.ndarray, label: np.ndarray) -> float:
    """The divisor of the logits under which the true labels are likeliest."""

    def surprise(temperature: float) -> float:
        return -log_softmax(logits / temperature, axis=1)[np.arange(len(label)), label].mean()

    return float(minimize_scalar(surprise, bounds=(0.3, 5), method="bounded").x)


def accuracy_by_limit(
    uncertainty: np.ndarray, right: np.ndarray, known: np.ndarray, limits: np.ndarray = LIMITS
) -> tuple[np.ndarray, np.ndarray]:
    """At each limit, the share of known spectra named rightly, and of unknown ones declined."""
    accepted = uncertainty <= limits[:, None]
    return (accepted & right)[:, known].mean(1), (~accepted)[:, ~known].mean(1)


def meeting_point(uncertainty: np.ndarray, right: np.ndarray, known: np.ndarray, limits: np.ndarray = LIMITS) -> float:
    """The limit at which known and unknown accuracy are closest; the middle one if many are equally close."""
    gap = np.abs(np.subtract(*accuracy_by_limit(uncertainty, right, known, limits)))
    return float(np.median(limits[gap <= gap.min() + 1e-9]))


def fit_limit(uncertainty: np.ndarray, right: np.ndarray, known: np.ndarray) -> tuple[float, float, float]:
    """The mean meeting point over ten folds, and the known and unknown accuracy on the rows that each fold left out."""
    groups = np.flatnonzero(known), np.flatnonzero(~known)
    if min(map(len, groups)) < FOLDS:
        raise InputError(
            f"fitting the limit needs at least {FOLDS} spectra of the model's classes and {FOLDS} of other materials;"
            f" there are {len(groups[0])} and {len(groups[1])}"
        )
    limits, correct = [], np.zeros(len(known), bool)
    for fold in zip(*(KFold(FOLDS, shuffle=True, random_state=0).split(group) for group in groups), strict=True):
        fitted, left_out = (np.concatenate([g[f[side]] for g, f in zip(groups, fold, strict=True)]) for side in (0, 1))
        limits.append(meeting_point(uncertainty[fitted], right[fitted], known[fitted]))
        accepted = uncertainty[left_out] <= limits[-1]
        correct[left_out] = np.where(known[left_out], accepted & right[left_out], ~accepted)
    return round(float(np.mean(limits)), 2), float(correct[known].mean()), float(correct[~known].mean())


def reliability(confidence: np.ndarray, right: np.ndarray, weight: np.ndarray, bins: int = 10) -> np.ndarray:
    """A row for each occupied bin of confidence: its mean confidence, its accuracy and its share of the weight."""
    number = (confidence * bins).astype(int).clip(0, bins - 1)
    sums = np.stack([np.bincount(number, weight * value, bins) for value in (confidence, right, 1)], 1)
    sums = sums[sums[:, 2] > 0]
    return np.column_stack([sums[:, :2] / sums[:, 2:], sums[:, 2] / weight.sum()])


def calibration_error(curve: np.ndarray) -> float:
    return float(np.abs(curve[:, 0] - curve[:, 1]) @ curve[:, 2])
