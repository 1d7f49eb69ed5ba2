"""Losses that draw the features of two domains together."""

import math
from collections.abc import Callable, Iterator
from functools import partial

import torch
from torch import Tensor, nn
from torch.nn import functional

from mpviewer.model.network import SpectralTransformer
from mpviewer.training.loop import autocast_features, features_of

KERNEL_WIDTHS = (0.25, 0.5, 1.0, 2.0, 4.0)  # times the mean squared distance between features


def coral(source: Tensor, target: Tensor) -> Tensor:
    """Deep CORAL (Sun and Saenko 2016): the squared distance between covariances of (n, d) features, over 4d²."""
    difference = torch.cov(source.T) - torch.cov(target.T)
    return difference.square().sum() / (4 * source.shape[1] ** 2)


def local_mmd(source: Tensor, label: Tensor, target: Tensor, probability: Tensor) -> Tensor:
    """DSAN (Zhu and colleagues 2021): the squared MMD within each class that both domains hold, averaged.

    A target row belongs to each class by its `probability`. The kernel is a sum of Gaussians.
    """
    classes = probability.shape[1]
    member = functional.one_hot(label, classes).to(source.dtype)
    shared = member.any(0) & functional.one_hot(probability.argmax(1), classes).any(0)
    member = member[:, shared]
    probability = probability[:, shared]
    weight = torch.cat([member / member.sum(0), -probability / probability.sum(0)])
    rows = torch.cat([source, target])
    squared_norm = rows.square().sum(1)
    distance = (squared_norm + squared_norm[:, None] - 2 * rows @ rows.T).clamp(min=0)
    scale = (distance.detach().sum() / (len(rows) ** 2 - len(rows))).clamp(min=1e-12)
    kernel = torch.stack([torch.exp(distance / (-width * scale)) for width in KERNEL_WIDTHS]).sum(0)
    return (weight * (kernel @ weight)).sum() / shared.sum().clamp(min=1)


def reversed_gradient(features: Tensor, strength: float) -> Tensor:
    """The same values, whose gradient goes back multiplied by minus `strength`."""
    return features.detach() - strength * (features - features.detach())


class Alignment(nn.Module):
    """A scalar loss, of the source's features (n, d) and labels, the target's features and probabilities, and λ."""

    def __init__(self, features: int) -> None:
        super().__init__()


class Coral(Alignment):
    """λ times the `coral` loss."""

    def forward(self, source: Tensor, label: Tensor, target: Tensor, probability: Tensor, strength: float) -> Tensor:
        return strength * coral(source, target)


class Dsan(Alignment):
    """λ times the `local_mmd` loss."""

    def forward(self, source: Tensor, label: Tensor, target: Tensor, probability: Tensor, strength: float) -> Tensor:
        return strength * local_mmd(source, label, target, probability)


class Dann(Alignment):
    """DANN (Ganin and colleagues 2016): a discriminator tells the domains apart, and features learn to defeat it."""

    def __init__(self, features: int, hidden: int = 64) -> None:
        super().__init__(features)
        self.discriminator = nn.Sequential(nn.Linear(features, hidden), nn.ReLU(), nn.Linear(hidden, 1))

    def forward(self, source: Tensor, label: Tensor, target: Tensor, probability: Tensor, strength: float) -> Tensor:
        of_source, of_target = (self.discriminator(reversed_gradient(rows, strength)) for rows in (source, target))
        return functional.softplus(of_source).mean() + functional.softplus(-of_target).mean()


ALIGNMENTS: dict[str, Callable[[int], Alignment]] = {"coral": Coral, "dsan": Dsan, "dann": Dann}


def ramp(progress: float) -> float:
    """The weight λ of an alignment loss, from 0 at the start of training towards 1."""
    return 2 / (1 + math.exp(-10 * progress)) - 1


class AlignmentLoss(nn.Module):
    """The `extra` loss of the training loop that aligns with unlabelled batches of (spectra, measured).

    With `shared_labels`, only source rows of those classes are aligned. Aligning every class with a target of two would
    ask the network to make them all look like those two.
    """

    def __init__(
        self,
        network: SpectralTransformer,
        alignment: Alignment,
        targets: Iterator[tuple[Tensor, Tensor]],
        shared_labels: Tensor | None = None,
        weight: float = 1.0,
    ) -> None:
        super().__init__()
        self.alignment = alignment
        # Functions, so that no weight is registered twice.
        self._features = partial(features_of, network)
        self._head = network.head.forward
        self._targets = targets
        self._shared = shared_labels
        self._weight = weight

    def forward(self, features: Tensor, label: Tensor, progress: float) -> Tensor:
        """The scalar loss for a source batch's features (n, d) and labels (n,), and the next target batch."""
        if self._shared is not None:
            rows = torch.isin(label, self._shared)
            features = features[rows]
            label = label[rows]
        target = self._features(*next(self._targets))
        if len(label) < 2:
            return features.new_zeros(())
        probability = self._head(target).detach().softmax(1)
        return self.alignment(features, label, target, probability, self._weight * ramp(progress))


class Anchored(nn.Module):
    """An alignment loss, plus distillation of the `original` network's answers for batches of the target.

    Alignment knows no labels. Left alone, it shrinks the target's features, and with them the confidence in their
    names, or carries a whole group of spectra across the border between two classes.
    """

    def __init__(
        self,
        alignment: AlignmentLoss,
        network: SpectralTransformer,
        original: SpectralTransformer,
        targets: Iterator[tuple[Tensor, Tensor]],
    ) -> None:
        super().__init__()
        self.alignment = alignment
        # Functions, so that no weight is registered twice.
        self._features = partial(autocast_features, network)
        self._head = network.head.forward
        self._original = torch.no_grad()(original.forward)
        self._targets = targets

    def forward(self, features: Tensor, label: Tensor, progress: float) -> Tensor:
        """The scalar loss, for the arguments of `AlignmentLoss`."""
        batch = next(self._targets)
        drift = functional.cross_entropy(self._head(self._features(*batch)), self._original(*batch).softmax(1))
        return self.alignment(features, label, progress) + drift
