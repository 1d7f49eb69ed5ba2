"""Accuracy on other labs' spectra. The first model gets every table; the others a part of some."""

import argparse
from pathlib import Path

import numpy as np
from common import DATA, KNOWN_SETS, per_cent, table
from matplotlib.figure import Figure
from scipy import ndimage

from mpviewer.evaluation import hard_cases
from mpviewer.evaluation.hard_cases import THICK_POLYMERS
from mpviewer.evaluation.scoring import Score, score
from mpviewer.library.labelled import Library, read_set
from mpviewer.materials import OTHER, PAINT, PLASTICS, UNKNOWN
from mpviewer.model import optics
from mpviewer.model.classifier import Model, load_model
from mpviewer.model.prediction import declines
from mpviewer.simulation.specimens import Specimens
from mpviewer.training import calibration
from mpviewer.training.recipe import held_out_batch, prepare

SETS = {path.stem: read_set(path) for path in sorted((DATA / "evaluate").glob("*.npz"))}
NAMED_SETS = (*KNOWN_SETS, "muehlethaler_paints", "ecostress_leaves")
MIXTURES = [  # a material, what is mixed with it, and how many times its own peak
    ("PE", "biofilm", 2),
    ("PE", "protein", 1),
    ("PET", "cellulose", 1),
    ("PET", "cellulose", 2),
    ("protein", "paraffin", 2),
    ("protein", "paraffin", 10),
    ("protein", "fat", 1),
    ("plant", "cutin", 1),
]
CASES = 500  # simulated spectra of each kind
RANGES = {"whole": (0, 4000), "1250–3600": (1250, 3600), "975–1800": (975, 1800)}


def scored(model: Model, library: Library) -> Score:
    return score(model.predict(library.wavenumber, library.absorbance), library.material)


def named(model: Model, absorbance: np.ndarray) -> np.ndarray:
    """`material` of spectra on the simulator's axis."""
    return model.predict(optics.AXIS, absorbance).material


def by_set(models: dict[str, Model]) -> None:
    def column(model: Model) -> dict[str, str]:
        scores = {name: scored(model, library) for name, library in SETS.items()}
        said = {name: each.predicted for name, each in scores.items()}
        cells = {}
        for name in NAMED_SETS:
            right = np.mean(said[name] == SETS[name].material)
            cells[name] = f"{per_cent(right)} ({per_cent(scores[name].best_match_accuracy or 0)})"
        for name in ("brandt_microftir", "kedzierski_tara"):
            cells[f"{name}, mean recall by best match"] = per_cent(scores[name].mean_recall)
        for name in ("ecostress_leaves", "usgs_organics", "unknown_polymers"):
            cells[f"{name} named a plastic, of {len(SETS[name])}"] = str(np.isin(said[name], PLASTICS).sum())
        cells["of those unknown polymers, named `paint`"] = str((said["unknown_polymers"] == PAINT).sum())
        cells["limit of uncertainty"] = str(model.file.calibration.max_uncertainty)
        return cells

    columns = [column(model) for model in models.values()]
    rows = ([name, *(each[name] for each in columns)] for name in columns[0])
    table("Per cent right by `material` (and by `best_match`)", ["", *models], rows)


def by_class(model: Model, learned: Library) -> None:
    scores = [scored(model, SETS[name]) for name in (*NAMED_SETS, "usgs_organics")]

    def cell(each: Score, name: str) -> str:
        answers = each.predicted[each.truth == name]
        return f"{(answers == name).sum()}/{len(answers)}" if len(answers) else ""

    rows = [
        [name, len(set(learned.specimen[learned.material == name])), *(cell(each, name) for each in scores)]
        for name in model.classes[:-1]
    ]
    header = [
        "class",
        "specimens learned",
        "standards",
        "marine",
        "brandt",
        "tara",
        "flopp",
        "paints",
        "leaves",
        "usgs",
    ]
    table("Right by `material`", header, rows)


def thick(models: dict[str, Model], held_out: Specimens) -> None:
    def row(thickness_um: tuple[int, int]) -> list[list[str]]:
        pieces = {name: hard_cases.thick_pieces(held_out, name, CASES, thickness_um) for name in THICK_POLYMERS}
        return [
            ["{}–{}".format(*thickness_um), title, *(per_cent(np.mean(named(model, pieces[n]) == n)) for n in pieces)]
            for title, model in models.items()
        ]

    table("Thick pieces, simulated", ["µm", "model", *THICK_POLYMERS], [*row((150, 600)), *row((600, 2000))])


def layers(models: dict[str, Model], held_out: Specimens) -> None:
    cases = {
        f"black PE, carbonyl {carbonyl}": ("PE", hard_cases.black_pe(held_out, CASES, carbonyl))
        for carbonyl in (0, 0.05, 0.1, 0.2, 0.35)
    }
    for material, other, amount in MIXTURES:
        cases[f"{material} with {amount} × {other}"] = (
            material,
            hard_cases.mixtures(held_out, material, other, amount, CASES),
        )
    cases["PET fibres, from 1200 cm⁻¹"] = "PET", hard_cases.saturated_fibres(held_out, "PET", CASES)

    def cell(model: Model, material: str, absorbance: np.ndarray) -> str:
        said = named(model, absorbance)
        plastic = said == material if material in PLASTICS else np.isin(said, PLASTICS)
        return ", ".join(f"{100 * share.mean():.0f}" for share in (plastic, said == UNKNOWN))

    rows = ([name, *(cell(model, *case) for model in models.values())] for name, case in cases.items())
    table("Simulated: per cent named that plastic (any, for natural matter), and unknown", ["", *models], rows)


def degraded(library: Library, span: tuple[int, int], resolution: int) -> tuple[np.ndarray, np.ndarray]:
    """The sets are taken to have 4 cm⁻¹. Coarser is a Gaussian blur to that width, sampled twice a width."""
    axis = library.wavenumber
    values = library.absorbance
    step = np.median(np.diff(axis))
    if resolution > 4:
        values = ndimage.gaussian_filter1d(values, np.sqrt(resolution**2 - 16) / 2.355 / step, mode="nearest")
    kept = np.flatnonzero((axis >= span[0]) & (axis <= span[1]))[:: max(1, round(resolution / 2 / step))]
    return axis[kept], values[:, kept]


def by_range(model: Model) -> None:
    def row(name: str, resolution: int) -> list[str]:
        scores = [
            score(model.predict(*degraded(SETS[s], RANGES[name], resolution)), SETS[s].material) for s in KNOWN_SETS
        ]
        return [name, str(resolution), *(per_cent(each.known_accuracy) for each in scores)]

    table(
        "`material` by range and resolution",
        ["range", "cm⁻¹", *KNOWN_SETS],
        (row(n, r) for n in RANGES for r in (4, 8, 16)),
    )


def reliability(model: Model, plot: Path | None) -> None:
    figure = Figure((4.6, 4.2), 130, layout="constrained")
    rows = []
    axes = figure.add_subplot(xlabel="1 − uncertainty", ylabel="Share right", xlim=(0, 1), ylim=(0, 1.02))
    axes.plot([0, 1], [0, 1], ":", color="grey")
    for name in KNOWN_SETS:
        prediction = model.predict(SETS[name].wavenumber, SETS[name].absorbance)
        right = prediction.best_match == SETS[name].material
        curve = calibration.reliability(1 - prediction.uncertainty, right, np.ones(len(right)))
        rows.append(
            [
                name,
                per_cent(1 - prediction.uncertainty.mean()),
                per_cent(right.mean()),
                per_cent(calibration.calibration_error(curve)),
            ]
        )
        axes.plot(*curve[curve[:, 2] * len(right) >= 5, :2].T, "o-", label=name, markersize=4)
    table("Calibration", ["set", "mean confidence", "accuracy", "calibration error"], rows)
    axes.legend(loc="upper left", fontsize=8, title="Bins of five spectra or more", title_fontsize=8)
    if plot:
        figure.savefig(plot)


def no_material(model: Model, count: int = 20000) -> list[list[object]]:
    rng = np.random.default_rng(1)
    residues = model.file.templates.residues
    rows = []
    for name, shape in {
        "noise": 0,
        "a sloping line": optics.AXIS / 1000,
        "CO₂": residues["co2"],
        "water vapour": residues["vapour"],
    }.items():
        noise = 10 ** rng.uniform(-4, 0, (count, 1)) * rng.normal(size=(count, len(optics.AXIS)))
        predicted = named(model, rng.normal(size=(count, 1)) * shape + noise)
        rows.append([f"{name}, simulated", np.isin(predicted, PLASTICS).sum(), count])
    return rows


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("models", type=Path, nargs="*", default=[None])
    parser.add_argument("--plot", type=Path, help="where to save the reliability curve")
    args = parser.parse_args()
    models = {path.stem if path else "shipped": load_model(path) for path in args.models}
    model = next(iter(models.values()))
    simulator, held, held_simulator = prepare(DATA, [*model.classes, OTHER], model.settings, 0)
    batch = held_out_batch(held_simulator, held)
    by_set(models)
    thick(models, held_simulator.specimens)
    layers(models, held_simulator.specimens)
    by_class(model, simulator.library)
    by_range(model)
    reliability(model, args.plot)
    rows = no_material(model)
    confidence, best = model.logits(batch.spectra, batch.measured).softmax(1)[:, :-1].max(1)
    declined = declines(1 - confidence.numpy(), model.file.calibration.max_uncertainty)
    plastic = np.isin(np.array(model.classes)[best], PLASTICS) & ~declined
    for name in ("wax_fat", "protein", "plant", "cellulose"):
        own = held[held.material == name]
        simulated = batch.label.numpy() == model.classes.index(name)
        measured = np.isin(model.predict(own.wavenumber, own.absorbance).material, PLASTICS)
        rows.append([f"held-out {name}, as measured ({len(set(own.specimen))} specimens)", measured.sum(), len(own)])
        if simulated.any():
            rows.append([f"held-out {name}, in simulated optics and noise", plastic[simulated].sum(), simulated.sum()])
    table("Given a plastic's name", ["input", "named a plastic", "of"], rows)


if __name__ == "__main__":
    main()
