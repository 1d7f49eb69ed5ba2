"""Trains the shipped model: python -m mpviewer.training.recipe DATA --out MODEL"""

import argparse
import copy
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass
from itertools import repeat
from pathlib import Path

import numpy as np
import torch
from threadpoolctl import threadpool_limits
from tqdm import tqdm

from mpviewer.library.curation import curated
from mpviewer.library.labelled import Library, read_arrays, read_folder
from mpviewer.materials import CLASSES, OTHER, PLASTICS
from mpviewer.model.execution import single_threaded
from mpviewer.model.file import ModelFile, write_model_file
from mpviewer.model.network import NetworkShape, SpectralTransformer
from mpviewer.model.preprocessing import Preprocessing, normalised
from mpviewer.model.templates import Templates
from mpviewer.runtime import keep_freed_memory
from mpviewer.simulation.simulator import Batch, Simulator
from mpviewer.training.adaptation.alignment import AlignmentLoss, Anchored, Coral
from mpviewer.training.loop import ExtraLoss, batches, echoed, fit
from mpviewer.training.replay import calibrate, with_soft_labels
from mpviewer.training.templates.fitting import BACKBONES, compacted, fit_prototypes, fit_templates

TARGET = "evaluate/curtin_standards.npz"  # read without its labels
TARGET_CLASSES = ("PE", "PP")
PROTOTYPES_IN_TRAINING = 20
PROTOTYPES_SHIPPED = 8
FEWEST_SPECIMENS_TO_SPARE = 8
SERIES_ROWS = 30  # a specimen with as many rows is a whole weathering series, or a set that names no specimens
ONE_IN = 5  # of a material's specimens is held out
ONE_UNKNOWN_IN = 3  # the limit rests on these, and they are few
HELD_OUT_SPECTRA = 16384
LARGE_BANK = 8192  # shapes of each artefact; a long run would learn fewer by heart


@dataclass(frozen=True)
class Recipe:
    """The settings of a training run. Rates are peak learning rates."""

    seed: int = 1
    steps: int = 30000
    batch_size: int = 1024
    rate: float = 3e-3
    adaptation_steps: int = 300
    adaptation_rate: float = 1e-4
    coral_weight: float = 0.02
    without: Sequence[str] = ()  # classes to leave out, so that they can be scored as unknowns


def split(library: Library) -> tuple[Library, Library]:
    """Rows to learn from, and held-out specimens of each material that can spare some. The same for any seed."""
    rng = np.random.default_rng(0)
    held = []
    for name in np.unique(library.material):
        specimens, rows = np.unique(library.specimen[library.material == name], return_counts=True)
        spare = specimens[rows < SERIES_ROWS]
        if len(spare) >= FEWEST_SPECIMENS_TO_SPARE:
            count = len(spare) // (ONE_UNKNOWN_IN if name == OTHER else ONE_IN)
            held += list(rng.permutation(spare)[:count])
    is_held = np.isin(library.specimen, held)
    return library[~is_held], library[is_held]


def held_out_templates(held: Library, learned: Templates) -> Templates:
    """The templates, with the held-out specimens' in place of the learned ones. Their `other` are true unknowns."""
    prototypes, variation = fit_prototypes(held, PROTOTYPES_IN_TRAINING)
    return Templates(learned.prototypes | prototypes, learned.variation | variation, learned.residues)


def held_out_batch(simulator: Simulator, held: Library) -> Batch:
    """Spectra of the materials that have held-out templates."""
    invertible = held.material[held.mode != "reflectance"]
    return simulator.batch(HELD_OUT_SPECTRA, np.unique(invertible).tolist())


def prepare(data: Path, outputs: list[str], settings: Preprocessing, seed: int) -> tuple[Simulator, Library, Simulator]:
    """The simulator of training spectra, the held-out rows, and the simulator of those."""
    library = curated(read_folder(data / "train"))
    learned, held = split(library[np.isin(library.material, [*outputs, *BACKBONES])])
    fitted = fit_templates(learned, data, PROTOTYPES_IN_TRAINING)
    # A backbone that is left out has served its blends, and now goes.
    prototypes = {name: k for name, k in fitted.prototypes.items() if name in outputs}
    templates = Templates(prototypes, {name: fitted.variation[name] for name in prototypes}, fitted.residues)
    learned, held = (part[np.isin(part.material, outputs)] for part in (learned, held))
    simulator = Simulator(outputs, templates, learned, settings, seed, bank=LARGE_BANK)
    held_simulator = Simulator(outputs, held_out_templates(held, templates), held, settings, seed=1, invented_share=0)
    return simulator, held, held_simulator


@single_threaded()
@threadpool_limits.wrap(1)  # k-means too, whose sums would depend on the number of threads
def train(data: Path, recipe: Recipe) -> tuple[ModelFile, ModelFile]:
    """The model before and after adaptation to the unlabelled target."""
    keep_freed_memory()
    torch.manual_seed(recipe.seed)
    settings = Preprocessing()
    classes = [name for name in CLASSES if name not in recipe.without]
    outputs = [*classes, OTHER]
    simulator, held, held_simulator = prepare(data, outputs, settings, recipe.seed)
    held_batch = held_out_batch(held_simulator, held)
    network = SpectralTransformer(NetworkShape(len(outputs)))
    shipped = compacted(simulator.specimens.templates, PROTOTYPES_SHIPPED)

    def stage(name: str, source: Iterator[Batch], steps: int, rate: float, extra: ExtraLoss | None = None) -> ModelFile:
        with tqdm(total=steps, desc=name, disable=None) as bar:
            fit(network, source, steps, rate, extra, lambda share: bar.update())
        return ModelFile(
            name=name,
            classes=classes,
            preprocessing=asdict(settings),
            network=asdict(network.shape),
            calibration=calibrate(network, held_batch),
            weights={key: value.numpy().copy() for key, value in network.state_dict().items()},
            templates=shipped,
            recipe=asdict(recipe),
        )

    simulated = echoed(batches(simulator.batch, recipe.batch_size))
    before = stage("mpviewer-unadapted", simulated, recipe.steps, recipe.rate)
    original = copy.deepcopy(network)
    replayed = (with_soft_labels(original, batch) for batch in simulated)
    shared = torch.tensor([outputs.index(name) for name in TARGET_CLASSES])
    targets = repeat(normalised(*read_arrays(data / TARGET), settings))
    align = AlignmentLoss(network, Coral(network.shape.features), targets, shared, recipe.coral_weight)
    anchored = Anchored(align, network, original, targets)
    return before, stage("mpviewer-general", replayed, recipe.adaptation_steps, recipe.adaptation_rate, anchored)


def main() -> None:
    """Trains by the command line, and writes the model file."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder with train/, physics/ and evaluate/")
    parser.add_argument("--out", type=Path, required=True)
    parser.add_argument("--unadapted", type=Path, help="also write the model as it was before Deep CORAL")
    parser.add_argument("--seed", type=int, default=Recipe.seed)
    parser.add_argument("--steps", type=int, default=Recipe.steps)
    spare = [name for name in PLASTICS if name not in TARGET_CLASSES]
    parser.add_argument("--without", nargs="+", default=(), choices=spare, help="polymers to leave out")
    args = parser.parse_args()
    before, after = train(args.data, Recipe(args.seed, args.steps, without=args.without))
    write_model_file(after, args.out)
    if args.unadapted:
        write_model_file(before, args.unadapted)


if __name__ == "__main__":
    main()
