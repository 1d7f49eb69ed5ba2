"""The normalisation paper's Tables 3 to 6: normalisation by model on villegas_c4, six classes, ten folds, on %T."""

import argparse
from dataclasses import replace

import numpy as np
from common import DATA, per_cent, table
from papers_common import start

from mpviewer.evaluation.estimators import FitSettings
from mpviewer.evaluation.folds import assign_folds, cross_validate, specimens
from mpviewer.evaluation.inputs import NORMALISATIONS, Coverage
from mpviewer.evaluation.methods import METHODS, Choice
from mpviewer.evaluation.scoring import Score
from mpviewer.library.labelled import read_set, read_table
from mpviewer.model.file import read_model_file, shipped_model_path

PUBLISHED = {  # accuracy and F1 under min-max, max-abs, sum of squares and z-score
    "cnn-1": ((98, 99), (97, 97), (97, 97), (100, 100)),
    "cnn-2": ((97, 97), (81, 80), (71, 69), (99, 99)),
    "mlp": ((99, 99), (96, 96), (85, 85), (100, 100)),
    "knn": ((98, 98), (99, 99), (99, 99), (98, 98)),
    "random-forest": ((99, 99), (100, 100), (100, 100), (100, 100)),
    "svm": ((99, 99), (98, 98), (98, 98), (98, 98)),
    "naive-bayes": ((69, 69), (62, 61), (62, 61), (62, 62)),
}
FOLDS = 10
FAILED_BELOW = 40  # per cent; the number of such folds is given in brackets
PATH = DATA / "train/villegas_c4.npz"
ROWS = read_table(PATH.with_suffix(".csv"))
MEASURED = read_set(PATH)
MISLABELLED = np.array([row["suspect"] == "looks like PP" for row in ROWS])
LIBRARY = replace(
    MEASURED,
    absorbance=100 * 10**-MEASURED.absorbance,
    material=np.array([row["label"] for row in ROWS]),
    suspect=np.zeros(len(ROWS), bool),  # the paper learns from every row
)


def validated(method: str, name: str, by_band: bool, grouped: bool, cleaned: bool) -> tuple[Score, np.ndarray]:
    """The answers, and each row's fold."""
    fold = assign_folds(LIBRARY.material, specimens(LIBRARY) if grouped else np.arange(len(LIBRARY)), FOLDS, seed=0)
    kept = ~(MISLABELLED & cleaned)
    whole = Coverage(LIBRARY.wavenumber, np.ones(len(LIBRARY.wavenumber), bool))
    run = FitSettings(read_model_file(shipped_model_path()))
    return cross_validate(Choice(method, name, by_band), LIBRARY[kept], fold[kept], whole, run), fold[kept]


def accuracy(score: Score, fold: np.ndarray) -> str:
    shares = 100 * np.array([score[fold == number].best_match_accuracy for number in range(FOLDS)])
    failed = (shares < FAILED_BELOW).sum()
    text = f"{shares.mean():.1f} ± {shares.std(ddof=1):.1f}"
    return f"{text} [{failed}]" if failed else text


def main() -> None:
    run = start(argparse.ArgumentParser(description=__doc__))[1].cache(validated)

    def as_published(method: str) -> list[list[object]]:
        rows = []
        for name, (published, published_f1) in zip(NORMALISATIONS, PUBLISHED[method], strict=True):
            score, fold = run(method, name, True, False, False)
            figures = map(per_cent, score.macro()[1:])
            rows.append([METHODS[method].title, name, published, accuracy(score, fold), published_f1, *figures])
        return rows

    header = ["model", "normalisation", "published accuracy", "accuracy", "published F1", "precision", "recall", "F1"]
    table("Random folds, every row", header, (row for method in PUBLISHED for row in as_published(method)))

    def stricter(method: str) -> list[object]:
        settings = (True, False, False), (True, True, False), (True, True, True), (False, True, True)
        runs = [run(method, "z-score", *each) for each in settings]
        obeyed = [(score.best_match[MISLABELLED] == "PS").sum() for score, _ in runs[:2]]
        return [METHODS[method].title, *(accuracy(*each) for each in runs), "{}, {}".format(*obeyed)]

    header = [
        "model",
        "random folds",
        "specimens together",
        "and without the mislabelled",
        "and each spectrum by itself",
    ]
    table("Z-score", [*header, f"of {MISLABELLED.sum()} mislabelled, called PS"], map(stricter, PUBLISHED))
    sizes = np.bincount(specimens(LIBRARY))
    print(f"\n{len(LIBRARY)} rows of {len(sizes)} specimens; {sizes[sizes > 1].sum()} rows have a near-duplicate.")


if __name__ == "__main__":
    main()
