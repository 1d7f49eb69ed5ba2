"""Library search with the training spectra as the library, beside plain correlation; and its speed."""

import argparse
import time
from dataclasses import replace

import numpy as np
from common import DATA, KNOWN_SETS, per_cent, table

import mpviewer
from mpviewer.library.labelled import Library, read_folder, read_set
from mpviewer.library.references import references_of
from mpviewer.model.preprocessing import Normaliser, Preprocessing, normalised, on_grid
from mpviewer.model.search.engine import References
from mpviewer.model.search.similarity import SearchOptions, correlations

HELD_OUT = ("microplastix", "villegas", "fastex")  # ATR sets among the training spectra
LARGE = 20_000
SHORT_RANGES = (600, 1800), (1250, 3600), (1800, 4000)  # cm⁻¹


def plain(library: Library, queries: Library, roots: bool) -> float:
    """The share that the best Pearson correlation names rightly, after baseline removal and perhaps a square root."""
    settings = Preprocessing()

    def prepared(each: Library) -> np.ndarray:
        if roots:
            return normalised(each.wavenumber, each.absorbance, settings)[0].numpy()
        return Normaliser(settings).baseline_corrected(*on_grid(each.wavenumber, each.absorbance, settings)).numpy()

    best = correlations(prepared(queries), prepared(library)).argmax(1)
    return float(np.mean(library.material[best] == queries.material))


def ours(references: References, queries: Library) -> float:
    options = SearchOptions(top=1)
    hits = [references.search(queries.wavenumber, row, None, options) for row in queries.absorbance]
    return float(
        np.mean([bool(each) and each[0].name == name for each, name in zip(hits, queries.material, strict=True)])
    )


def accuracy(library: Library) -> None:
    references = references_of(library, "training")
    rows = []
    for name in KNOWN_SETS:
        queries = read_set(DATA / "evaluate" / f"{name}.npz")
        shares = [plain(library, queries, False), plain(library, queries, True), ours(references, queries)]
        rows.append([name, len(queries), *map(per_cent, shares)])
    header = ["set", "spectra", "plain", "plain, of square roots", "mpviewer"]
    table(f"First hit right, per cent, among {len(library):,} references", header, rows)


def templates(library: Library) -> None:
    references = mpviewer.load_model(device="cpu").matcher
    rows = [[name, per_cent(ours(references, read_set(DATA / "evaluate" / f"{name}.npz")))] for name in KNOWN_SETS]
    table("First hit right, per cent, among the model's templates", ["set", "mpviewer"], rows)


def held_out(library: Library) -> None:
    """For choosing the method without the sets that score it."""
    rows = []
    for name in HELD_OUT:
        own = np.char.startswith(library.source, name)
        queries = library[np.random.default_rng(0).permutation(np.flatnonzero(own))[:300]]
        rest = library[~own]
        shares = plain(rest, queries, False), plain(rest, queries, True), ours(references_of(rest, name), queries)
        rows.append([name, *map(per_cent, shares)])
    table("Each training set against the others", ["set", "plain", "plain, of square roots", "mpviewer"], rows)


def ranges(library: Library) -> None:
    """A third of the materials at a time have only short references. The training sets alone serve."""
    rng = np.random.default_rng(1)
    materials = np.unique(library.material)

    def some(spectra: Library, count: int) -> Library:
        rows = [rng.permutation(np.flatnonzero(spectra.material == name))[:count] for name in materials]
        return spectra[np.concatenate(rows)]

    own = np.char.startswith(library.source, "microplastix")
    queries = some(library[own], 10)
    rest = some(library[~own], 25)
    rows = []
    for low, high in SHORT_RANGES:
        outside = (rest.wavenumber < low) | (rest.wavenumber > high)
        right = np.zeros(2)
        for short in (materials[start::3] for start in range(3)):
            cut = np.where(np.isin(rest.material, short)[:, None] & outside, np.nan, rest.absorbance)
            references = references_of(replace(rest, absorbance=cut), "mixed")
            is_short = np.isin(queries.material, short)
            right += [each.sum() * ours(references, queries[each]) for each in (is_short, ~is_short)]
        all_short = references_of(replace(rest, absorbance=np.where(outside, np.nan, rest.absorbance)), "short")
        shares = *(right / len(queries) / (1, 2)), ours(all_short, queries)
        rows.append([f"{low}–{high}", *map(per_cent, shares)])
    header = ["short range", "the right references are short", "only wrong ones are", "all are"]
    whole = per_cent(ours(references_of(rest, "whole"), queries))
    table(f"First hit right, per cent of {len(queries)} spectra; {whole} with none short", header, rows)


def speed(library: Library) -> None:
    large = library[np.arange(LARGE) % len(library)]
    large = replace(large, material=np.char.add(large.material, np.arange(LARGE).astype(str)))
    start = time.process_time()
    references = references_of(large, "large")
    rows = [["making the library ready", f"{time.process_time() - start:.1f} s", ""]]
    spectra = read_set(DATA / "evaluate" / "curtin_standards.npz")
    for derivative in range(3):
        times = []
        for row in spectra.absorbance[:21]:
            start = time.process_time()
            references.search(spectra.wavenumber, row, spectra.absorbance[-1], SearchOptions(derivative=derivative))
            times.append(1000 * (time.process_time() - start))
        rows.append([f"ten hits, derivative {derivative}", f"{np.median(times[1:]):.0f} ms", f"{times[0]:.0f} ms"])
    table(f"Processor time for {LARGE:,} references, with a filter", ["", "median", "the first"], rows)


if __name__ == "__main__":
    parts = {"accuracy": accuracy, "templates": templates, "held_out": held_out, "ranges": ranges, "speed": speed}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=list(parts), help=", ".join(parts))
    training = read_folder(DATA / "train")
    for part in parser.parse_args().parts:
        parts[part](training)
