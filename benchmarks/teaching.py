"""Teaches ten measured spectra of each polymer to a model that was trained `--without` it.

python benchmarks/teaching.py MODEL
"""

import sys
import time
from collections.abc import Iterator

import numpy as np
from common import DATA, KNOWN_SETS, per_cent, table

import mpviewer
from mpviewer.model.classifier import Model
from mpviewer.training.library import Library, joined, read_folder, read_set
from mpviewer.training.teaching import teach

TAUGHT, FEWEST_TESTED = 10, 3


def right(model: Model, library: Library) -> np.ndarray:
    return model.predict(library.wavenumber, library.absorbance).material == library.material


def rows(base: Model) -> Iterator[list[object]]:
    sets = [read_set(DATA / "evaluate" / f"{name}.npz") for name in KNOWN_SETS]
    others = [each[np.isin(each.material, base.classes)] for each in sets]
    everything = joined([read_folder(DATA / "train"), *sets])
    for name in base.file.recipe["without"]:
        measured = everything[everything.material == name]
        order = np.random.default_rng(0).permutation(np.unique(measured.specimen))
        taught = np.concatenate([np.flatnonzero(measured.specimen == specimen) for specimen in order])[:TAUGHT]
        tested = measured[~np.isin(measured.specimen, measured.specimen[taught])]
        if len(tested) >= FEWEST_TESTED:
            start = time.perf_counter()
            model = teach(base, measured[taught], name).model
            took = time.perf_counter() - start
            changes = [100 * (right(model, each).mean() - right(base, each).mean()) for each in others]
            found = right(model, tested)
            yield [name, f"{took:.0f}", f"{per_cent(found.mean())} of {len(found)}", *(f"{c:+.1f}" for c in changes)]


if __name__ == "__main__":
    header = ["polymer", "seconds", "other specimens named", *KNOWN_SETS]
    table(
        "Ten spectra; the change in points for the other classes", header, rows(mpviewer.load_model(sys.argv[1], "cpu"))
    )
