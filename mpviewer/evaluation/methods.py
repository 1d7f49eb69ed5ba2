"""The table of methods. Settings are the normalisation paper's where it has the method, or else scikit-learn's."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from scipy.special import softmax
from sklearn.decomposition import PCA
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.svm import SVC

from mpviewer.errors import InputError
from mpviewer.evaluation import networks
from mpviewer.evaluation.estimators import FitSettings, LibrarySearch, PaperNetwork, Perceptron, PlsDa, Transformer
from mpviewer.evaluation.inputs import BASELINE, Coverage, Normalised, WithoutBaseline
from mpviewer.library.labelled import Library
from mpviewer.model.preprocessing import Preprocessing

Prepare = Callable[[np.ndarray, np.ndarray], np.ndarray]  # from wavenumbers and spectra to an estimator's rows


class UnfitError(InputError):
    """This method cannot be fitted to the spectra, though others may."""


@dataclass(frozen=True)
class Method:
    """A classifier that can be compared."""

    title: str
    make: Callable[[FitSettings], Any]  # an estimator with `fit`, and `predict_proba` or `decision_function`
    step: float | None = 8.0  # cm⁻¹ between its bands; None if it needs the model's own preprocessing


METHODS = {
    "transformer": Method("Our transformer, afresh", lambda run: Transformer(run, False, 10, 1e-3), None),
    "pretrained": Method("Our transformer, pretrained", lambda run: Transformer(run, True, 10, 3e-4), None),
    "band-transformer": Method(
        "Transformer, a token a band", lambda run: PaperNetwork(run, networks.band_transformer, 5, 3e-4), 16.0
    ),
    "open-set-cnn": Method("Open-set CNN", lambda run: PaperNetwork(run, networks.open_set_cnn, 10)),
    "cnn-1": Method("CNN_1", lambda run: PaperNetwork(run, networks.cnn_1, 20)),
    "cnn-2": Method("CNN_2", lambda run: PaperNetwork(run, networks.cnn_2, 30, batch=16)),
    "mlp": Method("MLP", Perceptron),
    "pls-da": Method("PLS-DA", lambda run: PlsDa()),
    "knn": Method("kNN", lambda run: KNeighborsClassifier(min(7, run.spectra))),
    "svm": Method("SVM", lambda run: SVC(tol=1e-4)),
    "naive-bayes": Method("Naive Bayes", lambda run: GaussianNB()),
    "random-forest": Method(
        "Random forest", lambda run: RandomForestClassifier(7, min_samples_split=5, random_state=run.seed)
    ),
    "lda": Method("LDA", lambda run: make_pipeline(PCA(0.999), LinearDiscriminantAnalysis())),
    "logistic": Method("Logistic regression", lambda run: LogisticRegression(max_iter=2000)),
    "search": Method("Library search", lambda run: LibrarySearch(), None),
}


@dataclass(frozen=True)
class Choice:
    """A method with its input."""

    method: str
    normalisation: str = "z-score"
    by_band: bool = False  # normalises each band over the training spectra, and not each spectrum by itself
    step: float | None = None  # instead of the method's own

    def __post_init__(self) -> None:
        if METHODS[self.method].step is None or self.normalisation == BASELINE:
            for name, value in {"normalisation": BASELINE, "by_band": False, "step": None}.items():
                object.__setattr__(self, name, value)

    def preparation(self, library: Library, coverage: Coverage, settings: Preprocessing) -> Prepare:
        """The function that makes the method's rows, with any statistics of bands taken from `library`."""
        step = self.step or METHODS[self.method].step
        if step is None or self.normalisation == BASELINE:
            return WithoutBaseline(settings, coverage)
        return Normalised(self.normalisation, coverage.grid(step), step, library if self.by_band else None)


@dataclass(frozen=True, eq=False)
class Fitted:
    """A trained estimator, with the names of its classes and the preparation of its input."""

    classes: np.ndarray
    prepare: Prepare
    estimator: Any

    def predict(self, wavenumber: np.ndarray, absorbance: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The likeliest class (n,) of spectra (n, bands), and its uncalibrated uncertainty (n,), from 0 to 1."""
        rows = self.prepare(wavenumber, absorbance)
        if hasattr(self.estimator, "predict_proba"):
            probability = self.estimator.predict_proba(rows)
        else:
            score = self.estimator.decision_function(rows)
            probability = softmax(score if score.ndim == 2 else np.column_stack([-score, score]), 1)
        return self.classes[probability.argmax(1)], 1 - probability.max(1).clip(0, 1)


def fit_rows(method: str, rows: np.ndarray, material: np.ndarray, prepare: Prepare, run: FitSettings) -> Fitted:
    """The method, fitted to rows (n, bands) that are already as `prepare` would make them."""
    classes, label = np.unique(material, return_inverse=True)
    if len(classes) < 2:
        raise InputError(f"a method needs two classes to learn from; there {'is one' if len(classes) else 'are none'}")
    estimator = METHODS[method].make(replace(run, classes=tuple(classes.tolist()), spectra=len(rows)))
    try:
        return Fitted(classes, prepare, estimator.fit(np.ascontiguousarray(rows), label))
    except ValueError as error:  # such as LDA with one spectrum of each class
        raise UnfitError(f"{METHODS[method].title} cannot be fitted: {str(error).splitlines()[0]}") from error


def fit_method(choice: Choice, library: Library, coverage: Coverage, run: FitSettings) -> Fitted:
    """The chosen method, fitted to every row of the library."""
    prepare = choice.preparation(library, coverage, Preprocessing(**run.model.preprocessing))
    return fit_rows(choice.method, prepare(library.wavenumber, library.absorbance), library.material, prepare, run)
