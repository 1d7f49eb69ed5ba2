"""Compares ways of declining, on a model that was trained with `--without` some polymers.

Each method is fitted on training spectra, and its limit set where known and unknown accuracy meet on held-out ones.
"""

import argparse
from collections.abc import Callable
from pathlib import Path

import numpy as np
import torch
from common import DATA, KNOWN_SETS, per_cent, table
from scipy.special import softmax
from sklearn.metrics import roc_auc_score

from mpviewer.evaluation import open_set
from mpviewer.library.labelled import Library, read_folder, read_set
from mpviewer.materials import OTHER, PLASTICS
from mpviewer.model.classifier import Model, load_model
from mpviewer.model.prediction import declines
from mpviewer.model.preprocessing import normalised
from mpviewer.training import calibration
from mpviewer.training.recipe import held_out_batch, prepare

Uncertainty = Callable[[np.ndarray, np.ndarray], np.ndarray]  # of logits, with `other` last, and features


def outputs(model: Model, spectra: torch.Tensor, measured: torch.Tensor) -> tuple[np.ndarray, np.ndarray]:
    features = model.network.features(spectra, measured)
    return model.network.head(features).double().numpy() / model.file.calibration.temperature, features.numpy()


def of_library(model: Model, library: Library) -> tuple[np.ndarray, np.ndarray]:
    return outputs(model, *normalised(library.wavenumber, library.absorbance, model.settings))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", type=Path)
    model = load_model(parser.parse_args().model, "cpu")
    names = np.array(model.classes)
    left_out = model.file.recipe["without"]
    simulator, held_rows, held_simulator = prepare(DATA, [*model.classes, OTHER], model.settings, 1)
    held = held_out_batch(held_simulator, held_rows)
    training = simulator.batch(40000, model.classes)
    logits, features = outputs(model, *training[:2])
    label = training.label.numpy()
    held_out = outputs(model, *held[:2])
    held_label = held.label.numpy()
    is_unknown = held_label == len(names)

    distance = open_set.FeatureDistance(features, label)
    methods: dict[str, Uncertainty] = {"SoftMax threshold": lambda z, f: open_set.softmax_uncertainty(z[:, :-1])}
    for name, fitted in open_set.search_openmax(logits[:, :-1], label, held_out[0][:, :-1], is_unknown).items():
        title = f"{fitted.measure}, a tail for each class" if name == "per class" else f"{name}, tail {fitted.tails[0]}"
        methods[f"OpenMax, {title}"] = lambda z, f, fitted=fitted: fitted.uncertainty(z[:, :-1])
    methods["Distance in feature space"] = lambda z, f: distance.uncertainty(f)
    methods["`other` output (shipped)"] = lambda z, f: 1 - softmax(z, 1)[:, :-1].max(1)

    sets = {
        name: read_set(DATA / f"evaluate/{name}.npz") for name in (*KNOWN_SETS, "unknown_polymers", "usgs_organics")
    }
    seen = {name: of_library(model, library) for name, library in sets.items()}
    unseen = [part[np.isin(part.material, left_out)] for part in (read_folder(DATA / "train"), sets["flopp"])]
    unseen = [
        part[np.isfinite(part.absorbance[:, [np.searchsorted(part.wavenumber, w) for w in (720, 3700)]]).all(1)]
        for part in unseen
    ]
    polymer = np.concatenate([part.material for part in unseen])
    of_unseen = [of_library(model, part) for part in unseen]

    def row(name: str, uncertainty: Uncertainty) -> list[str]:
        on_held = uncertainty(*held_out)
        right = held_out[0][:, :-1].argmax(1) == held_label
        limit = calibration.meeting_point(on_held, right, ~is_unknown, np.quantile(on_held, np.linspace(0, 1, 400)))
        predicted = {
            key: np.where(declines(uncertainty(*pair), limit), "", names[pair[0][:, :-1].argmax(1)])
            for key, pair in seen.items()
        }
        known = np.mean(
            [(predicted[s] == sets[s].material)[np.isin(sets[s].material, names)].mean() for s in KNOWN_SETS]
        )
        declined = np.concatenate([declines(uncertainty(*pair), limit) for pair in of_unseen])
        shares = [declined[polymer == each].mean() for each in left_out]
        spared = 1 - np.isin(predicted["usgs_organics"], PLASTICS).mean()
        figures = [known, np.mean(shares), *shares, spared]
        return [
            name,
            f"{roc_auc_score(is_unknown, on_held):.3f}",
            *map(per_cent, figures),
            str((predicted["unknown_polymers"] == "").sum()),
        ]

    header = [
        "method",
        "held-out AUC",
        "known right",
        "left out, declined",
        *(f"{p} ({(polymer == p).sum()})" for p in left_out),
    ]
    table("Open set", [*header, "usgs, no plastic", "unknown_polymers of 12"], (row(*item) for item in methods.items()))


if __name__ == "__main__":
    main()
