"""Label propagation: better answers for unlabelled spectra, because spectra that belong together agree."""

import numpy as np
import torch
from scipy import ndimage, sparse
from torch import Tensor
from torch.nn import functional

from mpviewer.materials import BLANK
from mpviewer.model.classifier import Model
from mpviewer.training.adaptation.target import NO_PARTICLE, Target

CONFIDENT = 0.9  # the probability above which an answer is taken to be right
FEWEST_ROWS = 3  # fewer than this are no pattern
NEIGHBOURS = 10
ROUNDS = 20
UNRELATED, ALIKE = 0.5, 0.9  # correlations, once noise is allowed for, at which a neighbour weighs nothing and in full
MIN_AUTOCORRELATION = 0.4  # limits the allowance for noise
PARTICLE_WEIGHT = 1.0  # beside 1 for all of a row's neighbours together
# The probability, of a material or of `other`, at which a row weighs as much as all its neighbours.
EVEN_FOR_MATERIAL, EVEN_FOR_OTHER = 0.6, 0.85
SELF_WEIGHT_RANGE = (0.05, 20.0)


def _neighbour_graph(spectra: Tensor) -> sparse.csr_array:
    """(n, n) k-nearest-neighbour weights; a row sums to at most 1. A spectrum that resembles no other has none."""
    smooth = functional.normalize(torch.from_numpy(ndimage.gaussian_filter1d(spectra.numpy(), 1.0)))
    count = min(NEIGHBOURS, len(smooth) - 1)
    nearest = [(part @ smooth.T).topk(count + 1) for part in smooth.split(1024)]  # the first is the row itself
    correlation, index = (torch.cat(parts)[:, 1:].numpy() for parts in zip(*nearest, strict=True))
    # Noise lowers a spectrum's correlation with everything. What is left between neighbouring bands shows by how much.
    autocorrelation = functional.cosine_similarity(spectra[:, 1:], spectra[:, :-1]).clamp(MIN_AUTOCORRELATION, 1)
    without_noise = correlation / autocorrelation.sqrt().numpy()[:, None]
    weight = ((without_noise - UNRELATED) / (ALIKE - UNRELATED)).clip(0, 1) ** 2 / NEIGHBOURS
    rows = np.arange(len(smooth)).repeat(count)
    return sparse.csr_array((weight.ravel(), (rows, index.ravel())), shape=(len(smooth), len(smooth)))


def _squared_odds_ratio(probability: np.ndarray, even: float) -> np.ndarray:
    """About 1 at `even`, rising steeply, and finite at a probability of 1."""
    return (probability / (1.001 - probability) * (1 - even) / even) ** 2


def consensus(target: Target, probability: Tensor, material_outputs: np.ndarray) -> Tensor:
    """Probabilities (n, outputs) after label propagation over each row's nearest spectra and its particle.

    `material_outputs` numbers the outputs that are materials. The more confident a row is, the more its own answer
    weighs, so a rare material, or one that is surely none of the classes, is not outvoted by a common one.
    """
    initial = probability.numpy()
    neighbours = _neighbour_graph(target.spectra)
    confidence = initial[:, material_outputs].max(1)
    odds = _squared_odds_ratio(confidence, EVEN_FOR_MATERIAL) + _squared_odds_ratio(initial[:, -1], EVEN_FOR_OTHER)
    self_weight = odds.clip(*SELF_WEIGHT_RANGE)[:, None]
    rows = np.flatnonzero(target.particle != NO_PARTICLE)
    _, particle, size = np.unique(target.particle[rows], return_inverse=True, return_counts=True)
    member = sparse.csr_array((np.ones(len(rows)), (particle, rows)), shape=(len(size), len(initial)))
    agreed = initial
    for _ in range(ROUNDS):
        particle_mean = member.T @ (member @ agreed / size[:, None])
        agreed = self_weight * initial + neighbours @ agreed + PARTICLE_WEIGHT * particle_mean
        agreed /= agreed.sum(1, keepdims=True)
    # Doubtful rows that agree only with each other must not add up to a material that nothing here surely is.
    unproven = [number for number in material_outputs if (initial[:, number] > CONFIDENT).sum() < FEWEST_ROWS]
    gained = (agreed - initial)[:, unproven].clip(0)
    agreed[:, unproven] -= gained
    agreed[:, -1] += gained.sum(1)
    # Neighbours that neither confirm nor overturn a name are no evidence against it.
    kept = (confidence > 0.5) & (agreed.argmax(1) == initial.argmax(1)) & (agreed.max(1) < confidence)
    agreed[kept] = initial[kept]
    return torch.tensor(agreed, dtype=torch.float32)


def consensus_of(model: Model, target: Target) -> Tensor:
    """The `consensus` (n, outputs) of the model's calibrated answers for the target."""
    probability = model.logits(target.spectra, target.measured).softmax(1)
    return consensus(target, probability, np.flatnonzero(np.array(model.classes) != BLANK))
