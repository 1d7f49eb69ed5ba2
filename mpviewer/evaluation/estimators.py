"""The classifiers that scikit-learn lacks, in its manner: `fit(rows, label)`, then probabilities or scores.

Rows are (n, bands). Labels (n,) are numbers from 0, and each occurs. `fit` returns the estimator, and `predict_proba`
or `decision_function` returns (n, classes).
"""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from itertools import islice
from typing import Self

import numpy as np
import torch
from sklearn.cross_decomposition import PLSRegression
from sklearn.decomposition import PCA
from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import make_pipeline
from torch import Tensor, nn
from torch.nn import functional

from mpviewer.model.file import ModelFile
from mpviewer.model.network import NetworkShape, SpectralTransformer
from mpviewer.model.search.similarity import correlations
from mpviewer.simulation.simulator import Batch
from mpviewer.training import loop
from mpviewer.training.loop import Progress

PREDICTED_AT_ONCE = 256
FEWEST_STEPS = 300  # a library of a few dozen spectra has only a step or two in an epoch


@dataclass(frozen=True)
class FitSettings:
    """The settings of one fit."""

    model: ModelFile
    seed: int = 0
    effort: float = 1.0  # multiplies a network's epochs
    progress: Progress = lambda share: None  # may raise an exception to cancel
    classes: tuple[str, ...] = ()  # these two are filled in from the spectra
    spectra: int = 0

    def steps(self, epochs: int, batch: int) -> int:
        """The number of optimiser steps for `epochs` over the spectra, in batches of `batch`."""
        return math.ceil(self.effort * max(FEWEST_STEPS, epochs * self.spectra / batch))


def shuffled(count: int, size: int, seed: int) -> Iterator[np.ndarray]:
    """Row numbers for full batches without end, each row once an epoch."""
    rng = np.random.default_rng(seed)
    waiting = np.zeros(0, int)
    while True:
        while len(waiting) < size:
            waiting = np.concatenate([waiting, rng.permutation(count)])
        chosen, waiting = np.split(waiting, [size])
        yield chosen


def with_mask(rows: np.ndarray) -> tuple[Tensor, Tensor]:
    """Rows (n, bands) and their mask as tensors. Preprocessing leaves an exact zero where nothing was measured."""
    return torch.from_numpy(rows), torch.from_numpy(rows != 0).float()


def labelled_batches(rows: np.ndarray, label: np.ndarray, size: int, seed: int) -> Iterator[Batch]:
    """Shuffled batches of `size` rows with their labels, without end."""
    return (Batch(*with_mask(rows[each]), torch.from_numpy(label[each])) for each in shuffled(len(rows), size, seed))


@torch.no_grad()
def logits(network: nn.Module, rows: np.ndarray) -> np.ndarray:
    """The network's float64 logits (n, classes) for rows (n, bands), in evaluation mode."""
    network.eval()
    parts = np.split(rows, range(PREDICTED_AT_ONCE, len(rows), PREDICTED_AT_ONCE))
    return torch.cat([network(*with_mask(part)) for part in parts]).double().numpy()


def transformer_for(model: ModelFile, classes: tuple[str, ...], pretrained: bool) -> SpectralTransformer:
    """The model's network with an output for each of `classes`. Pretrained, it keeps the outputs that it has."""
    network = SpectralTransformer(replace(NetworkShape(**model.network), outputs=len(classes)))
    if pretrained:
        weights = dict(model.weights)
        for key, fresh in network.head.state_dict(prefix="head.").items():
            known = dict(zip(model.classes, weights[key], strict=False))
            weights[key] = np.array([known.get(name, row) for name, row in zip(classes, fresh.numpy(), strict=True)])
        network.load_state_dict({key: torch.tensor(value) for key, value in weights.items()})
    return network


@dataclass
class Transformer:
    """mpviewer's transformer, trained in the model's loop on the spectra as they are, with no simulation."""

    run: FitSettings
    pretrained: bool
    epochs: int
    rate: float
    batch: int = 64

    def fit(self, rows: np.ndarray, label: np.ndarray) -> Self:
        torch.manual_seed(self.run.seed)
        self.network = transformer_for(self.run.model, self.run.classes, self.pretrained)
        batches = labelled_batches(rows, label, self.batch, self.run.seed)
        steps = self.run.steps(self.epochs, self.batch)
        loop.fit(self.network, batches, steps, self.rate, report=self.run.progress, muon=False)
        return self

    def decision_function(self, rows: np.ndarray) -> np.ndarray:
        return logits(self.network, rows)


@dataclass
class PaperNetwork:
    """Trained as the papers do: Adam at a constant rate."""

    run: FitSettings
    build: Callable[[int, int], nn.Module]  # from the numbers of bands and classes
    epochs: int
    rate: float = 1e-3
    batch: int = 32

    def fit(self, rows: np.ndarray, label: np.ndarray) -> Self:
        torch.manual_seed(self.run.seed)
        self.network = self.build(rows.shape[1], len(self.run.classes))
        optimiser = torch.optim.Adam(self.network.parameters(), self.rate, fused=True)
        steps = self.run.steps(self.epochs, self.batch)
        for step, batch in enumerate(islice(labelled_batches(rows, label, self.batch, self.run.seed), steps), 1):
            optimiser.zero_grad()
            functional.cross_entropy(self.network(batch.spectra, batch.measured), batch.label).backward()
            optimiser.step()
            self.run.progress(step / steps)
        return self

    def decision_function(self, rows: np.ndarray) -> np.ndarray:
        return logits(self.network, rows)


@dataclass
class Perceptron:
    """The normalisation paper's MLP, an epoch at a time so that it can be cancelled."""

    run: FitSettings
    epochs: int = 500

    def fit(self, rows: np.ndarray, label: np.ndarray) -> Self:
        self._mlp = MLPClassifier((64, 32), batch_size=min(32, len(rows)), learning_rate_init=1e-4, alpha=0)
        self._mlp.random_state = np.random.RandomState(self.run.seed)  # a number would give every epoch the same order
        epochs = math.ceil(self.run.effort * self.epochs)
        for epoch in range(1, epochs + 1):
            self._mlp.partial_fit(rows, label, classes=np.unique(label))
            self.run.progress(epoch / epochs)
        return self

    def predict_proba(self, rows: np.ndarray) -> np.ndarray:
        return self._mlp.predict_proba(rows)


class PlsDa:
    """PLS-DA: principal components, then partial least squares onto a column for each class."""

    def fit(self, rows: np.ndarray, label: np.ndarray) -> Self:
        classes = label.max() + 1
        components = min(max(50, 3 * classes), np.linalg.matrix_rank(rows - rows.mean(0)))
        latent = PLSRegression(min(max(10, 2 * classes), components), scale=False)
        self._pipeline = make_pipeline(PCA(components, random_state=0), latent).fit(rows, np.eye(classes)[label])
        return self

    def predict_proba(self, rows: np.ndarray) -> np.ndarray:
        """The predicted memberships, which need not add up to 1."""
        return self._pipeline.predict(rows)


class LibrarySearch:
    """The nearest neighbour by correlation, as in an instrument's software."""

    def fit(self, rows: np.ndarray, label: np.ndarray) -> Self:
        self._references = [rows[label == number] for number in np.unique(label)]
        return self

    def predict_proba(self, rows: np.ndarray) -> np.ndarray:
        """(n, classes) hit quality: each class's best correlation."""
        return np.column_stack([correlations(rows, references).max(1) for references in self._references])
