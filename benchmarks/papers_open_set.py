"""The open-set paper's Figure 2 and Table 3, with its CNN on our spectra: OpenMax, and range augmentation."""

import argparse
from dataclasses import replace
from pathlib import Path

import numpy as np
from common import DATA, per_cent, table
from matplotlib.figure import Figure
from papers_common import spread, start
from scipy.special import softmax

from mpviewer.evaluation.estimators import FitSettings
from mpviewer.evaluation.folds import assign_folds, specimens
from mpviewer.evaluation.inputs import PADDED_MIN_MAX
from mpviewer.evaluation.methods import Fitted, fit_rows
from mpviewer.evaluation.open_set import DISTANCES, OpenMax, softmax_uncertainty
from mpviewer.evaluation.scoring import Score
from mpviewer.library.labelled import Library, joined, read_set
from mpviewer.materials import PLASTICS, UNKNOWN
from mpviewer.model.file import read_model_file, shipped_model_path
from mpviewer.training.calibration import meeting_point

# Every set that names its specimens, with Primpke's library in only one of its three forms.
SETS = (
    *("train/villegas_c4", "train/microplastix_ipf", "train/microplastix_udc", "train/primpke_raw"),
    *("train/fastex_fibres", "train/hodgkins_plant_paper", "train/usgs_minerals", "train/pnnl_solids"),
    *("evaluate/flopp", "evaluate/kedzierski_tara", "evaluate/unknown_polymers", "evaluate/usgs_organics"),
)
FOLDS = 5
FEWEST_SPECIMENS = 10
ROWS_OF_A_SPECIMEN = 10
ROWS_OF_A_CLASS = 500
SIX = ("PA", "PE", "PET", "PP", "PS", "PVC")
RANGES = ((620, 3800), (680, 3100), (900, 3600), (1250, 3600), (769, 1801), (975, 1800))
LONG = (720, 3700)  # a spectrum that reaches both can be cropped
TAILS = range(15, 41, 5)
LIMITS = np.linspace(0, 1, 1001)


def pooled() -> tuple[Library, np.ndarray]:
    """The spectra, and each one's fold."""
    library = joined([read_set(DATA / f"{name}.npz") for name in SETS])
    library = library[np.random.default_rng(0).permutation(len(library))]
    specimen = specimens(library)
    kept = np.concatenate([np.flatnonzero(specimen == each)[:ROWS_OF_A_SPECIMEN] for each in np.unique(specimen)])
    return library[kept], assign_folds(library.material[kept], specimen[kept], FOLDS, seed=0)


POOL, FOLD = pooled()
KNOWN = tuple(sorted(name for name in PLASTICS if len(set(POOL.specimen[POOL.material == name])) >= FEWEST_SPECIMENS))


def cropped(library: Library, span: tuple[int, int]) -> Library:
    inside = (library.wavenumber >= span[0]) & (library.wavenumber <= span[1])
    return replace(library, absorbance=np.where(inside, library.absorbance, np.nan))


def long_ones(library: Library) -> Library:
    return library[np.isfinite(library.absorbance[:, np.searchsorted(library.wavenumber, LONG)]).all(1)]


def perturbed(spectra: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """The paper's Type II: noise, gain, and a tilt of up to half the spectrum's height over its length."""
    deviation = np.nanstd(spectra, 1, keepdims=True)
    height = (np.nanmax(spectra, 1) - np.nanmin(spectra, 1))[:, None]
    gain = rng.uniform(0.9, 1.1, height.shape)
    tilt = rng.uniform(-0.5, 0.5, height.shape)
    noise = 0.1 * deviation * rng.normal(size=spectra.shape)
    return gain * (spectra + noise) + tilt * height * np.linspace(0, 1, spectra.shape[1])


def trained(library: Library, classes: tuple[str, ...], ranges: bool, seed: int) -> tuple[Fitted, np.ndarray]:
    """The network, and its activations for its training rows, which lie class after class."""
    rng = np.random.default_rng(seed)
    parts = []
    for name in classes:
        own = library[(library.material == name) & ~library.suspect]
        crops = [cropped(long_ones(own), span).absorbance for span in RANGES[1:] if ranges]
        spectra = rng.permutation(np.concatenate([own.absorbance, *crops]))[:ROWS_OF_A_CLASS]
        parts += [spectra, perturbed(rng.choice(spectra, ROWS_OF_A_CLASS - len(spectra)), rng)]
    rows = PADDED_MIN_MAX(library.wavenumber, np.concatenate(parts))
    run = FitSettings(read_model_file(shipped_model_path()), seed=seed)
    fitted = fit_rows("open-set-cnn", rows, np.repeat(classes, ROWS_OF_A_CLASS), PADDED_MIN_MAX, run)
    return fitted, fitted.estimator.decision_function(rows)


def activations(fold: int) -> list[np.ndarray]:
    """Of the training rows, of the next fold, which is for validation, and of this fold."""
    parts = [POOL[number == FOLD] for number in ((fold + 1) % FOLDS, fold)]
    fitted, learned = trained(POOL[~np.isin(FOLD, (fold, (fold + 1) % FOLDS))], KNOWN, True, fold)
    return [learned, *(fitted.estimator.decision_function(PADDED_MIN_MAX(p.wavenumber, p.absorbance)) for p in parts)]


def right_by_range(fold: int, ranges: bool) -> np.ndarray:
    """(ranges, rows): whether each long spectrum of this fold is named rightly when cropped."""
    fitted, _ = trained(POOL[fold != FOLD], SIX, ranges, fold)
    scored = long_ones(POOL[(fold == FOLD) & np.isin(POOL.material, SIX)])
    answers = [fitted.predict(scored.wavenumber, cropped(scored, span).absorbance)[0] for span in RANGES]
    return np.array(answers) == scored.material


def scored_by(openmax: OpenMax | None, logits: np.ndarray, truth: np.ndarray) -> Score:
    """Where OpenMax's own unknown class wins, a row is declined at every threshold."""
    if openmax is None:
        return Score(KNOWN, truth, np.array(KNOWN)[logits.argmax(1)], softmax_uncertainty(logits))
    chance = softmax(openmax.revised(logits), 1)
    uncertainty = np.where(chance.argmax(1) == len(KNOWN), 2, 1 - chance.max(1))
    return Score(KNOWN, truth, np.array(KNOWN)[chance[:, :-1].argmax(1)], uncertainty)


def balanced(score: Score) -> Score:
    limit = meeting_point(score.uncertainty, score.best_match == score.truth, score.is_known, LIMITS)
    return replace(score, max_uncertainty=limit)


def contenders(fold: int, learned: np.ndarray, validation: np.ndarray, test: np.ndarray) -> dict[str, Score]:
    """On the test fold, each with the threshold at which known and unknown accuracy meet on the validation fold."""
    label = np.arange(len(KNOWN)).repeat(ROWS_OF_A_CLASS)
    truth = POOL.material[fold == FOLD]
    checked = POOL.material[(fold + 1) % FOLDS == FOLD]
    grid = {
        (measure, tail): OpenMax.fit(learned, label, measure, [tail] * len(KNOWN))
        for measure in DISTANCES
        for tail in TAILS
    }
    tried = {method: balanced(scored_by(method, validation, checked)) for method in (None, *grid.values())}
    best = max(grid.values(), key=lambda method: tried[method].known_accuracy + tried[method].unknown_accuracy)
    print(f"Fold {fold}: the grid search chose the {best.measure} distance and a tail of {best.tails[0]}")
    methods = {"SoftMax": None, "OpenMax, cosine, tail 35": grid["cosine", 35], "OpenMax, by grid search": best}
    return {
        name: replace(scored_by(method, test, truth), max_uncertainty=tried[method].max_uncertainty)
        for name, method in methods.items()
    }


def figure_2(folds: list[dict[str, Score]], plot: Path | None) -> None:
    figure = Figure((6.4, 4), 130, layout="constrained")
    rows = []
    axes = figure.add_subplot(xlabel="Threshold on the highest probability", ylabel="Accuracy (%)", xlim=(0, 1))
    for name, colour in zip(folds[0], ("#0072b2", "#e69f00", "#009e73"), strict=True):
        scores = [each[name] for each in folds]
        known, unknown = np.mean([each.by_limit(LIMITS) for each in scores], 0)
        axes.plot(1 - LIMITS, 100 * known, color=colour, label=f"{name}: known")
        axes.plot(1 - LIMITS, 100 * unknown, "--", color=colour, label=f"{name}: unknown")
        thresholds = [1 - each.max_uncertainty for each in scores]
        polymers = [
            each[np.isin(each.truth, PLASTICS) | (POOL.source[n == FOLD] == "unknown_polymers")]
            for n, each in enumerate(scores)
        ]
        declined = np.concatenate([(each.predicted == UNKNOWN)[~each.is_known] for each in polymers])
        rows.append(
            [
                *(
                    name,
                    per_cent(known[-1]),
                    per_cent(unknown[-1]),
                    f"{np.mean(thresholds):.3f} ± {np.std(thresholds, ddof=1):.3f}",
                ),
                *(spread([each.known_accuracy for each in scores]), spread([each.unknown_accuracy for each in scores])),
                f"{declined.sum()} of {len(declined)}",
            ]
        )
    header = ["method", "known, no threshold", "unknown, no threshold", "threshold", "known", "unknown"]
    table("Figure 2", [*header, "unknown polymers declined"], rows)
    axes.legend(fontsize=8)
    if plot:
        figure.savefig(plot)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--plot", type=Path, help="where to save the curves")
    args, memory = start(parser)
    known = np.isin(POOL.material, KNOWN)
    print(f"{known.sum()} spectra of {', '.join(KNOWN)}, and {(~known).sum()} of other materials")
    figure_2([contenders(fold, *memory.cache(activations)(fold)) for fold in range(FOLDS)], args.plot)
    off, on = ([memory.cache(right_by_range)(fold, ranges) for fold in range(FOLDS)] for ranges in (False, True))
    rows = [
        [f"{low}–{high}", *(spread([right[number].mean() for right in folds]) for folds in (off, on))]
        for number, (low, high) in enumerate(RANGES)
    ]
    table(f"Table 3, on {np.hstack(on).shape[1]} spectra", ["range", "without Type I", "with Type I"], rows)


if __name__ == "__main__":
    main()
