"""Other ways to notice a material that is none of the classes, to compare with the model's own `other` output.

Each gives an uncalibrated uncertainty from 0 to 1. `activations` (n, classes) are the logits of the known classes.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import product

import numpy as np
from scipy.spatial.distance import cdist
from scipy.special import softmax
from scipy.stats import weibull_min
from sklearn.covariance import LedoitWolf
from sklearn.metrics import roc_auc_score

DISTANCES = ("cosine", "euclidean", "mixed")
TAILS = (15, 20, 25, 30, 35, 40, 100, 200)
REVISED_CLASSES = 3
EUCLIDEAN_SCALE = 200  # in Bendale and Boult's mixed distance


def softmax_uncertainty(activations: np.ndarray) -> np.ndarray:
    """(n,) one minus the maximum softmax probability."""
    return 1 - softmax(activations, 1).max(1)


def distances(rows: np.ndarray, means: np.ndarray, measure: str) -> np.ndarray:
    """(rows, means) distances. `mixed` is Bendale and Boult's: a scaled Euclidean distance plus the cosine one."""
    euclidean = cdist(rows, means)
    cosine = cdist(rows, means, "cosine")
    return {"cosine": cosine, "euclidean": euclidean, "mixed": euclidean / EUCLIDEAN_SCALE + cosine}[measure]


@dataclass(frozen=True, eq=False)
class OpenMax:
    """Bendale and Boult 2016: a Weibull tail on each class's distances from its mean activation vector."""

    measure: str
    tails: tuple[int, ...]  # of each class
    means: np.ndarray
    weibull: np.ndarray  # (3, classes): shape, location and scale

    @classmethod
    def fit(cls, activations: np.ndarray, label: np.ndarray, measure: str, tails: Sequence[int]) -> "OpenMax":
        """OpenMax fitted to the rightly classified rows, of which every class needs several."""
        right = activations.argmax(1) == label
        members = [activations[right & (label == number)] for number in range(activations.shape[1])]
        means = np.array([rows.mean(0) for rows in members])
        fits = []
        for rows, mean, tail in zip(members, means, tails, strict=True):
            largest = np.sort(distances(rows, mean[None], measure)[:, 0])[-tail:]
            fits.append(weibull_min.fit(largest, floc=0))
        return cls(measure, tuple(tails), means, np.array(fits).T)

    def revised(self, activations: np.ndarray) -> np.ndarray:
        """(n, classes + 1): the top classes yield activation, by how far out a row lies, to a last, unknown one."""
        outlying = weibull_min.cdf(distances(activations, self.means, self.measure), *self.weibull)
        rank = (-activations).argsort(1).argsort(1)
        given_up = activations * outlying * (1 - rank / REVISED_CLASSES).clip(0)
        return np.column_stack([activations - given_up, given_up.sum(1)])

    def uncertainty(self, activations: np.ndarray) -> np.ndarray:
        """(n,) one minus the highest probability of a known class, after revision."""
        return 1 - softmax(self.revised(activations), 1)[:, :-1].max(1)


def search_openmax(
    activations: np.ndarray, label: np.ndarray, held_out: np.ndarray, unknown: np.ndarray
) -> dict[str, OpenMax]:
    """The best tail for each distance on held-out rows, and the best of those with a tail tuned for each class."""
    classes = activations.shape[1]
    grid = {key: OpenMax.fit(activations, label, key[0], [key[1]] * classes) for key in product(DISTANCES, TAILS)}

    def auc(method: OpenMax) -> float:
        return float(roc_auc_score(unknown, method.uncertainty(held_out)))

    found = {measure: max((grid[measure, tail] for tail in TAILS), key=auc) for measure in DISTANCES}
    tuned = max(found.values(), key=auc)
    for number in range(classes):
        is_class = np.arange(classes) == number
        tried = []
        for tail in TAILS:
            tails = tuple(np.where(is_class, tail, tuned.tails).tolist())
            weibull = np.where(is_class, grid[tuned.measure, tail].weibull, tuned.weibull)
            tried.append(replace(tuned, tails=tails, weibull=weibull))
        tuned = max([tuned, *tried], key=auc)
    return found | {"per class": tuned}


class FeatureDistance:
    """Mahalanobis distance to the nearest class in the network's features, as a rank among training rows."""

    def __init__(self, features: np.ndarray, label: np.ndarray) -> None:
        classes, member = np.unique(label, return_inverse=True)
        means = np.array([features[label == number].mean(0) for number in classes])
        self._whitening = np.linalg.cholesky(LedoitWolf().fit(features - means[member]).precision_)
        self._means = means @ self._whitening
        self._training_distances = np.sort(self._nearest(features))

    def _nearest(self, features: np.ndarray) -> np.ndarray:
        return cdist(features @ self._whitening, self._means).min(1)

    def uncertainty(self, features: np.ndarray) -> np.ndarray:
        """(n,) the share of training rows that lie nearer to a class than each of `features` (n, d) does."""
        return np.searchsorted(self._training_distances, self._nearest(features)) / len(self._training_distances)
