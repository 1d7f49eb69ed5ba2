"""Adapting without labels, over several seeds: to each labelled set, and to composed maps."""

import argparse
import json
import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
from common import DATA, KNOWN_SETS, composed, per_cent, table, tool

import mpviewer
from mpviewer.analysis.result import Analysis
from mpviewer.evaluation.scoring import score
from mpviewer.library.labelled import Library, read_set
from mpviewer.materials import PLASTICS
from mpviewer.model.classifier import Model
from mpviewer.reports.result_files import write_results
from mpviewer.training import calibration
from mpviewer.training.adaptation.adapt import DEFAULT_METHOD, adapt, adapt_to
from mpviewer.training.adaptation.target import target_of_spectra

SETS = (*KNOWN_SETS, "muehlethaler_paints", "ecostress_leaves", "unknown_polymers", "usgs_organics")
SCENES = ("mirror", "pe-only", "blank")


def span(values: Sequence[float], form: str = ".1f", scale: float = 100) -> str:
    low, high = (format(scale * value, form) for value in (min(values), max(values)))
    return low if low == high else f"{low}–{high}"


def figures(model: Model, library: Library) -> tuple[dict[str, float | None], dict[str, tuple[int, int]]]:
    prediction = model.predict(library.wavenumber, library.absorbance)
    scored = score(prediction, library.material)
    right = prediction.best_match == library.material
    curve = calibration.reliability(1 - prediction.uncertainty, right, np.ones(len(right)))
    shares = {
        name: getattr(scored, name)
        for name in ("best_match_accuracy", "mean_recall", "known_accuracy", "unknown_accuracy")
    }
    return shares | {"calibration error": calibration.calibration_error(curve)}, scored.recall


def false_plastics(model: Model, library: Library) -> int:
    named = model.predict(library.wavenumber, library.absorbance).material
    return int((np.isin(named, PLASTICS) & ~np.isin(library.material, PLASTICS)).sum())


def set_rows(model: Model, names: Sequence[str], method: str, seeds: int) -> Iterator[list[object]]:
    for name in names:
        library = read_set(DATA / "evaluate" / f"{name}.npz")
        target = target_of_spectra(model, library.wavenumber, library.absorbance)
        runs = [adapt_to(model, target, method, seed) for seed in range(seeds)]
        before, recall = figures(model, library)
        after = [figures(run.model, library) for run in runs]
        cells = [
            "" if value is None else f"{per_cent(value)} → {span([each[key] for each, _ in after])}"
            for key, value in before.items()
        ]
        lost = {key: hits - min(each[key][0] for _, each in after) for key, (hits, _) in recall.items()}
        worse = ", ".join(f"{key} {rows} of {recall[key][1]}" for key, rows in lost.items() if rows > 0)
        false = [false_plastics(each, library) for each in (model, *(run.model for run in runs))]
        yield [
            name,
            *cells,
            f"{false[0]} → {span(false[1:], '.0f', 1)}",
            worse or "none",
            sum(not run.accepted for run in runs),
        ]


def map_rows(model: Model, scenes: Sequence[str], method: str, seeds: int, folder: Path) -> Iterator[list[object]]:
    def scored(analysis: Analysis, path: Path) -> dict[str, float]:
        write_results(folder / "out", analysis)
        figures = json.loads(tool("score_map.py", path.with_suffix(".truth.npz"), folder / "out"))
        present = np.load(path.with_suffix(".truth.npz"))["materials"]
        return figures | {"foreign": sum(p.plastic and p.material not in present for p in analysis.particles)}

    for scene in scenes:
        pairs = []
        rejected = 0
        for seed in range(seeds):
            path = composed(folder / f"{scene}.map", scene=scene, seed=seed)
            run = adapt(model, [mpviewer.open_map(path)], method=method, seed=seed)
            pairs.append((scored(run.before[0], path), scored((run.after if run.accepted else run.before)[0], path)))
            rejected += not run.accepted
            path.unlink()
        cells = [
            " → ".join(span([each[key] for each in side], ".3g", 1) for side in zip(*pairs, strict=True))
            if key in pairs[0][0]
            else ""
            for key in ("interior", "named", "extra", "foreign")
        ]
        each_seed = " ".join(f"{after['interior']:.3f}" for _, after in pairs if "interior" in after)
        yield [scene, each_seed, *cells, sum(after["extra"] > before["extra"] for before, after in pairs), rejected]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=10)
    parser.add_argument("--method", default=DEFAULT_METHOD)
    parser.add_argument("--sets", nargs="*", default=SETS)
    parser.add_argument("--scenes", nargs="*", default=SCENES)
    args = parser.parse_args()
    model = mpviewer.load_model(device="cpu")
    header = [
        "set",
        "best match",
        "mean recall",
        "named",
        "declined",
        "calibration error",
        "false plastics",
        "rows lost",
        "rejected",
    ]
    table(f"{args.method}, before → after", header, set_rows(model, args.sets, args.method, args.seeds))
    header = [
        "scene",
        "interior, by seed",
        "interior",
        "named",
        "extra",
        "other polymers",
        "seeds with more extras",
        "rejected",
    ]
    with tempfile.TemporaryDirectory() as name:
        table("Composed maps", header, map_rows(model, args.scenes, args.method, args.seeds, Path(name)))


if __name__ == "__main__":
    main()
