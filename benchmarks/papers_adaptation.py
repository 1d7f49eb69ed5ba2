"""The domain-adaptation paper's Table 5: from marine PE and PP to the standards, whose labels only score."""

import argparse
from pathlib import Path

import numpy as np
import torch
from common import DATA, table
from papers_common import spread, start

from mpviewer.evaluation.estimators import labelled_batches, logits, shuffled, transformer_for, with_mask
from mpviewer.evaluation.inputs import Coverage, WithoutBaseline
from mpviewer.evaluation.scoring import Score
from mpviewer.library.labelled import read_set
from mpviewer.model.file import read_model_file, shipped_model_path
from mpviewer.model.preprocessing import Preprocessing
from mpviewer.training import loop
from mpviewer.training.adaptation.alignment import ALIGNMENTS, AlignmentLoss

# Title, epochs, and the published accuracy and F1 on the marine test set and on the standards.
ADAPTATIONS = {
    None: ("none", 5, "98.7, 98.7", "92.3, 92.0"),
    "dann": ("DANN", 20, "99, 99", "92, 92"),
    "dsan": ("DSAN", 5, "95, 95", "95, 95"),
    "coral": ("Deep CORAL", 5, "99, 99", "94, 93.5"),
}
RATES = {"From random weights": 1e-3, "Pretrained": 1e-4}
CLASSES = ("PE", "PP")
BATCH = 32
SEEDS = 10
SOURCE, MARINE, STANDARDS = (
    read_set(DATA / f"{name}.npz")
    for name in ("train/curtin_marine", "evaluate/curtin_marine_test", "evaluate/curtin_standards")
)


def adapted(path: Path, pretrained: bool, alignment: str | None, epochs: int, rate: float, seed: int) -> list[Score]:
    """The last step's network on the marine test set and on the standards."""
    model = read_model_file(path)
    prepare = WithoutBaseline(Preprocessing(**model.preprocessing), Coverage.of([SOURCE]))
    source, marine, target = (prepare(each.wavenumber, each.absorbance) for each in (SOURCE, MARINE, STANDARDS))
    torch.manual_seed(seed)
    network = transformer_for(model, CLASSES, pretrained)
    targets = (with_mask(target[rows]) for rows in shuffled(len(target), BATCH, seed))
    extra = alignment and AlignmentLoss(network, ALIGNMENTS[alignment](network.head.in_features), targets)
    batches = labelled_batches(source, np.searchsorted(CLASSES, SOURCE.material), BATCH, seed)
    loop.fit(network, batches, epochs * len(source) // BATCH, rate, extra, muon=False)
    return [
        Score(CLASSES, library.material, np.array(CLASSES)[logits(network, rows).argmax(1)], np.zeros(len(rows)))
        for library, rows in ((MARINE, marine), (STANDARDS, target))
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    about = "the pretrained weights; the shipped ones have already seen the standards, without labels"
    parser.add_argument("model", type=Path, nargs="?", default=shipped_model_path(), help=about)
    args, memory = start(parser)
    run = memory.cache(adapted)

    def row(weights: str, alignment: str | None) -> list[object]:
        title, epochs, on_marine, on_standards = ADAPTATIONS[alignment]
        runs = [
            run(args.model, weights == "Pretrained", alignment, epochs, RATES[weights], seed) for seed in range(SEEDS)
        ]
        marine, standards = zip(*runs, strict=True)
        accuracy = [each.best_match_accuracy for each in standards]
        macro = np.median([each.macro()[1:] for each in standards], 0)
        return [
            *(title, on_marine, spread([each.best_match_accuracy for each in marine]), on_standards, spread(accuracy)),
            ", ".join(f"{100 * share:.1f}" for share in macro),
            sum(share < 0.6 for share in accuracy),
        ]

    header = ["adaptation", "marine, published", "marine", "standards, published", "standards", "precision, recall, F1"]
    for weights in RATES:
        table(weights, [*header, "runs under 60%"], (row(weights, alignment) for alignment in ADAPTATIONS))


if __name__ == "__main__":
    main()
