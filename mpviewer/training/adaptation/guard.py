"""Rejects an adaptation that has gone wrong, without any label of the target."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from torch import Tensor

from mpviewer.analysis.result import Analysis
from mpviewer.materials import BLANK
from mpviewer.model.classifier import Model
from mpviewer.model.prediction import declines
from mpviewer.simulation.simulator import Batch
from mpviewer.training import calibration
from mpviewer.training.adaptation.consensus import CONFIDENT, FEWEST_ROWS, consensus_of
from mpviewer.training.adaptation.target import Target

MOST_LOST = 0.1  # of the rows that were surely one class, or surely none
MOST_GROWTH = 2.0  # of a class, over the rows for which it was the best match
MOST_BARE_NAMED = 0.01  # of the filter's rows, newly named a plastic
MOST_NET_LOSS = 0.005  # of the rows that the consensus names, beyond a single row
MOST_FORGOTTEN = 0.03  # on simulated spectra: of known ones named, of unknown ones declined, and of calibration


@dataclass(frozen=True, eq=False)
class Answers:
    """What a model says of n normalised spectra. Each array is (n,)."""

    best: np.ndarray  # the index of the likeliest class
    confidence: np.ndarray  # its probability
    named: np.ndarray  # false where the model declines
    other_probability: np.ndarray


def answers(model: Model, spectra: Tensor, measured: Tensor) -> Answers:
    """The model's answers for normalised spectra (n, grid) and their mask."""
    probability = model.logits(spectra, measured).softmax(1).numpy()
    confidence = probability[:, :-1].max(1)
    named = ~declines(1 - confidence, model.file.calibration.max_uncertainty)
    return Answers(probability[:, :-1].argmax(1), confidence, named, probability[:, -1])


def _many(flags: np.ndarray, share: float) -> bool:
    return flags.sum() >= FEWEST_ROWS and flags.mean() > share


def _lost_class(classes: tuple[str, ...], before: Answers, after: Answers) -> str:
    confident = before.confidence > CONFIDENT
    for number in np.unique(before.best[confident]):
        rows = confident & (before.best == number)
        now = np.where(after.named, after.best, len(classes))[rows]  # one past the classes where declined
        if classes[number] != BLANK and _many(now != number, MOST_LOST):
            replacement = np.bincount(now[now != number]).argmax()
            if replacement == len(classes):
                return f"it no longer names {classes[number]}"
            if _many(after.best[confident & (before.best == replacement)] == number, MOST_LOST):
                return f"it swaps {classes[number]} and {classes[replacement]}"
            return f"it collapses {classes[number]} into {classes[replacement]}"
    return ""


def _invented_class(model: Model, bare: np.ndarray, before: Answers, after: Answers) -> str:
    for number in np.unique(after.best[after.named]):
        name = model.classes[number]
        was = before.best == number
        now = after.named & (after.best == number)
        grown = now[~bare].sum() >= MOST_GROWTH * was[~bare].sum() + FEWEST_ROWS
        if model.materials[name].plastic and (grown or _many((now & ~was)[bare], MOST_BARE_NAMED)):
            return f"it invents {name}"
    return "it names unknown materials" if _many(after.named[before.other_probability > CONFIDENT], MOST_LOST) else ""


def _net_loss(model: Model, target: Target, before: Answers, after: Answers) -> str:
    """A loss spread over rows that were not sure. The consensus of the original's answers stands in for labels."""
    confidence, agreed = (part.numpy() for part in consensus_of(model, target)[:, :-1].max(1))
    named = ~declines(1 - confidence, model.file.calibration.max_uncertainty)
    rows = named & ~target.bare & (agreed != model.classes.index(BLANK))
    had, has = ((each.named & (each.best == agreed))[rows].sum() for each in (before, after))
    if had - has > max(1, MOST_NET_LOSS * rows.sum()):
        return f"{had - has} fewer spectra get the name that their neighbours support"
    return ""


def _scores_by_fault(model: Model, simulated: Batch) -> dict[str, float]:
    """Scores from 0 to 1, each under the fault that a fall in it would show."""
    predicted = answers(model, simulated.spectra, simulated.measured)
    label = simulated.label.numpy()
    right = predicted.best == label
    known = label < len(model.classes)
    error = calibration.calibration_error(calibration.reliability(predicted.confidence, right, np.ones(len(label))))
    return {
        "it forgets other materials": (right & predicted.named)[known].mean(),
        "it names unknown materials": 1 - predicted.named[~known].mean(),
        "its uncertainty is no longer calibrated": 1 - error,
    }


def rejection_reason(original: Model, adapted: Model, target: Target, simulated: Batch) -> str:
    """What is wrong with the adapted model, as a clause, or "". It was not trained on the `simulated` spectra."""
    before, after = (answers(model, target.spectra, target.measured) for model in (original, adapted))
    had, has = (_scores_by_fault(model, simulated) for model in (original, adapted))
    return (
        _lost_class(original.classes, before, after)
        or _invented_class(original, target.bare, before, after)
        or next((fault for fault in had if not has[fault] >= had[fault] - MOST_FORGOTTEN), "")
        or _net_loss(original, target, before, after)
    )


def rejection_reason_from_particles(before: Sequence[Analysis], after: Sequence[Analysis]) -> str:
    """What is wrong with the analyses by the adapted model, as a clause, or "".

    On each map, a plastic must have been some particle's best match before, and the filter must stay what it was.
    """
    for old, new in zip(before, after, strict=True):
        suspected = {name for particle in old.particles for name in (particle.material, particle.best_match)}
        plastics = {particle.material for particle in new.particles if particle.plastic}
        if invented := plastics - suspected:
            return f"it invents {min(invented)} on {new.map.name}"
        if set(old.filter_materials) != set(new.filter_materials):
            return f"it changes what the filter of {new.map.name} is taken to be"
    return ""
