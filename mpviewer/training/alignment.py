"""Losses that draw the features of two domains together."""

import math

import torch
from torch import Tensor

from mpviewer.model.network import SpectralTransformer
from mpviewer.training.loop import ExtraLoss


def coral(source: Tensor, target: Tensor) -> Tensor:
    """Deep CORAL (Sun and Saenko 2016): the squared distance between two covariances, over 4d²."""
    difference = torch.cov(source.T) - torch.cov(target.T)
    return difference.square().sum() / (4 * source.shape[1] ** 2)


def ramp(progress: float) -> float:
    """The weight λ of an alignment loss, from 0 at the start of training towards 1."""
    return 2 / (1 + math.exp(-10 * progress)) - 1


def coral_towards(
    network: SpectralTransformer, spectra: Tensor, measured: Tensor, shared_labels: Tensor, weight: float
) -> ExtraLoss:
    """Aligns with unlabelled target spectra only the source rows whose class the target is known to hold.

    Aligning every class with a target of two would ask the network to make them all look like those two.
    """

    def loss(features: Tensor, label: Tensor, progress: float) -> Tensor:
        source = features[torch.isin(label, shared_labels)]
        return weight * ramp(progress) * coral(source, network.features(spectra, measured))

    return loss
