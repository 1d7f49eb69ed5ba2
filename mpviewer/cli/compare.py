"""mpviewer compare"""

from argparse import ArgumentParser, ArgumentTypeError, Namespace
from collections.abc import Callable
from pathlib import Path

from mpviewer.cli.shared import options, output
from mpviewer.cli.shared.output import per_cent
from mpviewer.errors import describe, naming
from mpviewer.evaluation.estimators import FitSettings
from mpviewer.evaluation.inputs import BASELINE, NORMALISATIONS
from mpviewer.evaluation.methods import METHODS, Choice, UnfitError
from mpviewer.evaluation.scoring import Score
from mpviewer.model.classifier import Model, load_model
from mpviewer.workflows import compare, score_files

COLUMNS = {"accuracy": "accuracy", "accuracy_sd": "fold SD", "precision": "precision", "recall": "recall", "f1": "F1"}


def _within(kind: Callable[[str], float], low: float, high: float) -> Callable[[str], float]:
    def number(text: str) -> float:
        if not low <= kind(text) <= high:
            raise ArgumentTypeError(f"give a number from {low} to {high}")
        return kind(text)

    return number


def arguments(parser: ArgumentParser) -> None:
    options.add_scoring(parser)
    names = [*NORMALISATIONS, BASELINE]
    add = parser.add_argument
    add("--methods", nargs="+", choices=METHODS, default=METHODS, metavar="M", help=f"of {', '.join(METHODS)} (all)")
    add(
        "--normalisations",
        nargs="+",
        choices=names,
        default=["z-score"],
        metavar="N",
        help=f"of {', '.join(names)} (z-score)",
    )
    add("--by-band", action="store_true", help="normalise each band over the training spectra, not each spectrum")
    add("--unknown", nargs="+", default=(), metavar="CLASS", help="leave these out of training, to score as unknowns")
    add("--test", type=Path, metavar="LIBRARY", help="score on these spectra, instead of in folds")
    add("--folds", type=_within(int, 2, 1000), default=5, metavar="N", help="of the cross-validation (5)")
    add("--split-specimens", action="store_true", help="let a specimen be on both sides, which flatters every method")
    add("--step", type=_within(float, 1, 16), metavar="CM-1", help="the spacing of the bands (8; band-transformer 16)")
    add("--effort", type=_within(float, 0.01, 100), default=1.0, metavar="X", help="multiplies the networks' epochs")
    options.add_seed(parser)


def _split(args: Namespace, model: Model) -> compare.Split:
    library = compare.learning_set(args.library, args.unit, model, args.unknown)
    if args.test:
        return compare.held_out(library, args.test, args.unit, model)
    return compare.in_folds(library, args.folds, args.seed, args.split_specimens)


def _compare(args: Namespace, model: Model, split: compare.Split) -> int:
    """Returns the exit status, which is 1 if a method could not be fitted."""
    low, high = split.coverage.wavenumber[split.coverage.held][[0, -1]]
    print(*split.remarks, f"Range in common: {low:.0f}-{high:.0f} cm-1", sep="\n")
    choices = dict.fromkeys(
        Choice(method, name, args.by_band, args.step) for method in args.methods for name in args.normalisations
    )
    scores: dict[tuple[str, str], Score] = {}
    for choice in choices:
        title = f"{choice.method}, {choice.normalisation}"
        try:
            with output.progress_bar(title) as progress:
                score = split.score(choice, FitSettings(model.file, args.seed, args.effort, progress))
        except UnfitError as error:
            output.complain(describe(error, args.library))
            continue
        if not scores:
            output.print_unknowns(score)
            output.print_row("\nmethod", 34, [*COLUMNS.values(), "AUC"])
        scores[choice.method, choice.normalisation] = score
        summary = split.summary(score)
        output.print_row(title, 33, [per_cent(summary[key]) for key in (*COLUMNS, "unknown_auc")])
    if args.out and scores:
        split.write(args.out, scores)
        print(f"Tables and plots are in {args.out}")
    return int(len(scores) < len(choices))


def run(args: Namespace) -> int:
    model = load_model(args.model, args.device)
    with naming(args.library):
        split = _split(args, model)
        if args.out:
            score_files.prepare_folder(args.out, args.library, args.test)
        return _compare(args, model, split)
