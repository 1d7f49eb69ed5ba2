"""The default adaptation: self-training on the target's consensus, and alignment with the source within each class."""

import torch
from torch import Tensor
from torch.nn import functional

from mpviewer.model.classifier import Model
from mpviewer.model.network import SpectralTransformer
from mpviewer.training.adaptation.alignment import local_mmd, ramp
from mpviewer.training.adaptation.consensus import consensus_of
from mpviewer.training.adaptation.target import Target
from mpviewer.training.loop import ExtraLoss, autocast_features

TARGET_ROWS = 192  # in a step
ALIGNED_ROWS = 96  # of those, and of the source's
ALIGNMENT_WEIGHT = 0.05
MIN_DRAW_WEIGHT = 0.1  # beside 1 more for a row whose pseudo-label wholly differs from the model's answer
MAX_NOISE = 0.3  # beside a normalised spectrum's 1, so that a neighbourhood is learned and not each row by heart


def self_training_loss(model: Model, network: SpectralTransformer, target: Target, rng: torch.Generator) -> ExtraLoss:
    """The extra loss for `network`: cross-entropy with pseudo-labels on noisy target rows, plus local MMD.

    The pseudo-labels are the `consensus` of the model's answers, without its temperature. Rows where the two differ
    are drawn more often: the rest it knows already.
    """
    logits = model.logits(target.spectra, target.measured)
    agreed = consensus_of(model, target)
    temperature = model.file.calibration.temperature
    pseudo_labels = (temperature * agreed.clamp(min=1e-9).log()).softmax(1)
    weight = MIN_DRAW_WEIGHT + (pseudo_labels - (temperature * logits).softmax(1)).abs().sum(1) / 2

    def loss(source_features: Tensor, label: Tensor, progress: float) -> Tensor:
        rows = torch.multinomial(weight, TARGET_ROWS, replacement=True, generator=rng)
        spectra, measured = target.spectra[rows], target.measured[rows]
        noise = MAX_NOISE * torch.rand(TARGET_ROWS, 1, generator=rng) * torch.randn(spectra.shape, generator=rng)
        features = autocast_features(network, spectra + noise * measured, measured)
        first = slice(ALIGNED_ROWS)
        mmd = local_mmd(source_features[first].detach(), label[first], features[first], pseudo_labels[rows[first]])
        cross_entropy = functional.cross_entropy(network.head(features), pseudo_labels[rows])
        return cross_entropy + ALIGNMENT_WEIGHT * ramp(progress) * mmd

    return loss
