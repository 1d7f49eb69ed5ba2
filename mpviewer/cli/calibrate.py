"""mpviewer calibrate"""

from argparse import ArgumentParser, Namespace
from dataclasses import replace
from pathlib import Path

import numpy as np

import mpviewer
from mpviewer import workflows
from mpviewer.cli.shared import options, output
from mpviewer.errors import InputError, naming
from mpviewer.materials import FILTER, INVALID
from mpviewer.model.file import ModelFile, check_target, read_model_file, write_model_file


def arguments(parser: ArgumentParser) -> None:
    parser.add_argument("table", type=Path, metavar="LIBRARY", help=options.LIBRARY_HELP)
    parser.add_argument("--out", type=Path, metavar="MODEL", help="write a copy of the model with the fitted limit")
    options.add_force(parser)
    options.add_unit(parser)
    options.add_model(parser)


def _has_weights_of(path: Path, model: ModelFile) -> bool:
    """Then writing over it loses nothing but a limit."""
    try:
        return np.array_equal(read_model_file(path).weights["head.weight"], model.weights["head.weight"])
    except (InputError, OSError, KeyError):
        return False


def run(args: Namespace) -> int:
    from mpviewer.training.calibration import fit_limit

    model = mpviewer.load_model(args.model, args.device)
    if args.out:
        check_target(args.out, [args.table], args.force or _has_weights_of(args.out, model.file))
    library, score = workflows.evaluate.evaluate(model, args.table, args.unit)
    score = score[score.truth != FILTER]  # a map's filter is found by other means
    usable = score[score.best_match != INVALID]
    with naming(args.table):
        right = usable.best_match == usable.truth
        limit, on_known, on_unknown = fit_limit(usable.uncertainty, right, usable.is_known)
    unusable = len(score.truth) - len(usable.truth)
    print(*library.notes, f"Spectra of the model's classes: {usable.known}; unusable: {unusable}", sep="\n")
    output.print_unknowns(usable)
    print(f"Fitted --max-uncertainty {limit:.2f} (the model's own is {score.max_uncertainty:.2f})")
    print(f"On the folds left out: {on_known:.1%} of known spectra named rightly, {on_unknown:.1%} of unknown declined")
    if args.out:
        calibration = replace(model.file.calibration, max_uncertainty=limit)
        write_model_file(replace(model.file, name=args.out.stem, calibration=calibration), args.out)
    return 0
