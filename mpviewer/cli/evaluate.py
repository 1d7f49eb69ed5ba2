"""mpviewer evaluate"""

from argparse import ArgumentParser, Namespace

import mpviewer
from mpviewer import workflows
from mpviewer.cli.shared import options, output
from mpviewer.cli.shared.output import per_cent
from mpviewer.materials import INVALID


def arguments(parser: ArgumentParser) -> None:
    options.add_scoring(parser)
    parser.add_argument("--max-uncertainty", type=options.share, metavar="U", help="instead of the model's own limit")


def run(args: Namespace) -> int:
    model = mpviewer.load_model(args.model, args.device)
    library, result = workflows.evaluate.evaluate(model, args.library, args.unit, args.max_uncertainty)
    if args.out:
        workflows.score_files.prepare_folder(args.out, args.library)
    by_class = result.by_class()
    print(f"Model {model.name}, declining above uncertainty {result.max_uncertainty:.2f}", *library.notes, sep="\n")
    output.print_unknowns(result)
    if unusable := (result.best_match == INVALID).sum():
        print(f"Spectra that are flat or too short, and count as wrong: {unusable}")
    width = max(10, *map(len, by_class)) + 2
    output.print_row("\nclass", width + 1, ["spectra", "precision", "recall", "F1"])
    for name, figures in [*by_class.items(), ("known mean", result.macro())]:
        output.print_row(name, width, [figures.spectra, *map(per_cent, figures[1:])])
    by_best_match = per_cent(result.best_match_accuracy)
    print(f"\nKnown spectra named rightly: {per_cent(result.known_accuracy)} (by best match: {by_best_match})")
    print(f"Unknown spectra declined: {per_cent(result.unknown_accuracy)}")
    print(f"Other spectra given a plastic's name: {per_cent(result.false_plastic)}")
    if args.out:
        workflows.evaluate.write_evaluation(args.out, model.name, library, result)
        print(f"Tables and plots are in {args.out}")
    return 0
