"""Adapts a model to unlabelled spectra or maps, and keeps the result only if it passes the guard."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import torch
from torch import Tensor

from mpviewer.analysis.pipeline import analyse
from mpviewer.analysis.result import Analysis, Settings
from mpviewer.errors import InputError
from mpviewer.formats.spectral_map import SpectralMap
from mpviewer.materials import OTHER
from mpviewer.model.classifier import Model
from mpviewer.model.execution import single_threaded
from mpviewer.model.network import SpectralTransformer
from mpviewer.simulation.simulator import PRIOR, Batch
from mpviewer.training.adaptation import guard
from mpviewer.training.adaptation.alignment import ALIGNMENTS, AlignmentLoss, Anchored
from mpviewer.training.adaptation.self_training import TARGET_ROWS, self_training_loss
from mpviewer.training.adaptation.target import Target, target_of_maps
from mpviewer.training.loop import ExtraLoss, Progress, batches, fit
from mpviewer.training.replay import seeded, simulator_of, trainable, with_soft_labels, with_weights

DEFAULT_METHOD = "consensus"
STEPS = 300
RATE = 5e-4
SOURCE_ROWS = 256  # simulated spectra in a step
ALIGNMENT_WEIGHT = 0.02  # of the papers' losses, beside 1 for replay and for the anchor
FEWEST_ROWS = 8
CHECKED_ROWS = 8192  # simulated spectra for the guard
MIN_ALIGNED_SHARE = 0.02  # of the target, for a class to be aligned


class TooFewSpectraError(InputError):
    """There is nothing to adapt to, though the map itself is sound."""


@dataclass(frozen=True, eq=False)
class Adaptation:
    """The outcome of unsupervised domain adaptation, with what is needed to show what it changed."""

    original: Model
    candidate: Model  # what training gave, even if the guard rejects it
    rejection_reason: str
    target: Target
    simulated: Batch  # source spectra that it was not trained on
    before: tuple[Analysis, ...] = ()  # of each map, by the original and by the candidate
    after: tuple[Analysis, ...] = ()

    @property
    def accepted(self) -> bool:
        """Whether the candidate passed the guard."""
        return not self.rejection_reason

    @property
    def model(self) -> Model:
        """The model to go on with: the candidate if it was accepted, else the original."""
        return self.candidate if self.accepted else self.original

    @property
    def verdict(self) -> str:
        """The outcome in a sentence or two, for the user."""
        if self.rejection_reason:
            return f"The adaptation was rejected, because {self.rejection_reason}. The model is unchanged."
        return f"Adapted from {self.original.name} to {len(self.target):,} unlabelled spectra."


def _target_batches(target: Target, weight: Tensor, rng: torch.Generator) -> Iterator[tuple[Tensor, Tensor]]:
    while True:
        rows = torch.multinomial(weight, TARGET_ROWS, replacement=True, generator=rng)
        yield target.spectra[rows], target.measured[rows]


def _loss(method: str, model: Model, network: SpectralTransformer, target: Target, seed: int) -> ExtraLoss:
    rng = torch.Generator().manual_seed(seed)
    if method == DEFAULT_METHOD:
        return self_training_loss(model, network, target, rng)
    # A map is mostly filter and may hold one polymer, so both domains are given the same classes in the same shares.
    best = model.logits(target.spectra, target.measured).argmax(1)
    prior = torch.tensor([PRIOR.get(name, 1) for name in (*model.classes, OTHER)])
    count = torch.bincount(best, minlength=len(prior))
    shared = count >= min(MIN_ALIGNED_SHARE * len(target), count.max().item())
    class_weight = torch.where(shared, prior / count.clamp(min=1), 0)
    alignment = seeded(lambda: ALIGNMENTS[method](network.shape.features), seed)
    targets = _target_batches(target, class_weight[best], rng)
    aligned = AlignmentLoss(network, alignment, targets, shared.nonzero()[:, 0], ALIGNMENT_WEIGHT)
    return Anchored(aligned, network, model.network, _target_batches(target, 1 / count[best].sqrt(), rng))


def adapt_to(
    model: Model,
    target: Target,
    method: str = DEFAULT_METHOD,
    seed: int = 0,
    progress: Progress | None = None,
    name: str = "",
) -> Adaptation:
    """The adaptation of a copy of `model` to the target spectra, with replay of what the model knows.

    `method` is DEFAULT_METHOD, which is self-training on propagated labels, or a key of ALIGNMENTS.
    """
    if len(target) < FEWEST_ROWS:
        raise TooFewSpectraError(f"adapting needs at least {FEWEST_ROWS} usable spectra, and there are {len(target)}")
    with single_threaded():
        network = trainable(model)
        simulator = simulator_of(model, seed)
        simulated = simulator.batch(CHECKED_ROWS)
        loss = _loss(method, model, network, target, seed)
        source = batches(lambda count: with_soft_labels(model.network, simulator.batch(count)), SOURCE_ROWS)
        fit(network, source, STEPS, RATE, loss, progress or (lambda share: None), muon=False, processor=model.processor)
        recipe = {"adapted_from": model.name, "method": method, "seed": seed, "spectra": len(target)}
        name = name or f"{model.file.name.removesuffix(', adapted')}, adapted"
        candidate = model.sibling(with_weights(model.file, network, name=name, recipe=recipe))
        reason = guard.rejection_reason(model, candidate, target, simulated)
    return Adaptation(model, candidate, reason, target, simulated)


def adapt(
    model: Model,
    maps: Sequence[SpectralMap],
    settings: Settings | None = None,
    progress: Progress | None = None,
    method: str = DEFAULT_METHOD,
    seed: int = 0,
    name: str = "",
) -> Adaptation:
    """The adaptation to the particles and the filter of some maps, with each map's analysis before and after.

    The guard also compares the particles of those analyses. See `adapt_to` for `method`.
    """
    report = progress or (lambda share: None)

    def analysed(by: Model, share: float) -> tuple[Analysis, ...]:
        return tuple(analyse(each, by, settings, lambda pixels, done: report(share)) for each in maps)

    before = analysed(model, 0)
    result = adapt_to(model, target_of_maps(model, before, seed), method, seed, report, name)
    after = analysed(result.candidate, 1)
    rejection_reason = result.rejection_reason or guard.rejection_reason_from_particles(before, after)
    return replace(result, rejection_reason=rejection_reason, before=before, after=after)
