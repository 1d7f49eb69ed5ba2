"""What an adaptation changed: counts, pixels, and where the two domains lie among the network's features."""

from dataclasses import dataclass

import numpy as np
import torch
from sklearn.decomposition import PCA

from mpviewer.analysis.result import Analysis
from mpviewer.materials import OTHER, UNKNOWN
from mpviewer.training.adaptation import guard
from mpviewer.training.adaptation.adapt import Adaptation
from mpviewer.training.adaptation.consensus import FEWEST_ROWS

SHOWN_ROWS = 800


@dataclass(frozen=True)
class CountChange:
    """One class's particles and pixels, before and after."""

    name: str
    particles: tuple[int, int]  # before and after
    pixels: tuple[int, int]


@dataclass(frozen=True, eq=False)
class Cloud:
    """Spectra as points in a plane, each with the name of its class."""

    points: np.ndarray  # (n, 2)
    names: np.ndarray


@dataclass(frozen=True, eq=False)
class Changes:
    """What `count_changes`, `changed_pixels` and `feature_clouds` return."""

    counts: list[CountChange]
    pixels: np.ndarray  # (rows, columns) flags
    clouds: list[tuple[Cloud, Cloud]]


def changed_pixels(before: Analysis, after: Analysis) -> np.ndarray:
    """(rows, columns) flags of the pixels whose class differs."""
    return before.pixel_class != after.pixel_class


def count_changes(before: Analysis, after: Analysis) -> list[CountChange]:
    """The counts of every class that has pixels in either analysis."""
    old, new = before.particle_counts(), after.particle_counts()
    was, now = (
        np.bincount(each.pixel_class.ravel(), minlength=len(before.class_names)).tolist() for each in (before, after)
    )
    return [
        CountChange(name, (old.get(name, 0), new.get(name, 0)), (was[number], now[number]))
        for number, name in enumerate(before.class_names)
        if was[number] or now[number]
    ]


@torch.no_grad()
def feature_clouds(adaptation: Adaptation) -> list[tuple[Cloud, Cloud]]:
    """The (source, target) clouds before and after, on the same two principal components of the features.

    The source is simulated spectra of the classes that the target holds. Target rows carry each model's own answer.
    """
    target = adaptation.target
    simulated = adaptation.simulated
    models = adaptation.original, adaptation.candidate
    outputs = np.array([*adaptation.original.classes, OTHER])
    rows = np.random.default_rng(0).permutation(len(target))[:SHOWN_ROWS]
    before, after = (guard.answers(model, target.spectra[rows], target.measured[rows]) for model in models)
    count = np.bincount(after.best)
    present = np.flatnonzero(count >= min(FEWEST_ROWS, count.max()))
    source = np.flatnonzero(np.isin(simulated.label.numpy(), present))[:SHOWN_ROWS]
    of_source = [model.network.features(simulated.spectra[source], simulated.measured[source]) for model in models]
    of_target = [model.network.features(target.spectra[rows], target.measured[rows]) for model in models]
    pca = PCA(2, svd_solver="covariance_eigh").fit(torch.cat(of_source + of_target).numpy())
    clouds = []
    for source_features, target_features, answers in zip(of_source, of_target, (before, after), strict=True):
        source_cloud = Cloud(pca.transform(source_features.numpy()), outputs[simulated.label[source].numpy()])
        names = np.where(answers.named, outputs[answers.best], UNKNOWN)
        clouds.append((source_cloud, Cloud(pca.transform(target_features.numpy()), names)))
    return clouds


def changes_of(adaptation: Adaptation) -> Changes:
    """What the adaptation changed on its first map."""
    before, after = adaptation.before[0], adaptation.after[0]
    return Changes(count_changes(before, after), changed_pixels(before, after), feature_clouds(adaptation))
