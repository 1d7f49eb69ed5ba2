"""Parses the command line. Each command is imported when it is run, so that none waits for another's libraries."""

import argparse
import io
import math
import sys
from collections.abc import Sequence
from importlib import import_module
from pathlib import Path

from mpviewer.errors import InputError, describe
from mpviewer.formats.units import Unit


def _pixel_size(text: str) -> tuple[float, float]:
    try:
        sides = [float(side) for side in text.lower().split("x")]
    except ValueError:
        sides = []
    if len(sides) not in (1, 2) or not all(0 < side < math.inf for side in sides):
        raise argparse.ArgumentTypeError("give a size in micrometres, such as 25 or 25x12.5")
    return sides[0], sides[-1]


def _share(text: str) -> float:
    if not 0 <= float(text) <= 1:
        raise argparse.ArgumentTypeError("give a number from 0 to 1")
    return float(text)


def _parser() -> argparse.ArgumentParser:
    unit, size, model = (argparse.ArgumentParser(add_help=False) for _ in range(3))
    names = ", ".join(Unit).replace("%", "%%")
    unit.add_argument(
        "--unit",
        choices=list(map(str, Unit)),
        metavar="UNIT",
        help=f"what the values are, if the file does not say: {names}",
    )
    size.add_argument("--pixel-size", type=_pixel_size, metavar="UM[xUM]", help="pixel width and height in micrometres")
    model.add_argument("--model", type=Path, help="a model file instead of the shipped one")
    model.add_argument("--device", choices=["auto", "cpu", "cuda", "mps"], default="auto")

    parser = argparse.ArgumentParser(
        "mpviewer",
        usage="mpviewer [FILE]\n       mpviewer COMMAND ...",
        description="Find, name and measure microplastics in micro-FTIR maps. Without a command, opens the window.",
    )
    commands = parser.add_subparsers(dest="command", metavar="COMMAND", prog="mpviewer")
    view = commands.add_parser("view", parents=[unit, size, model], help="open the window")
    view.add_argument("file", type=Path, nargs="?")

    demo = commands.add_parser("demo", parents=[model], help="open the window on a simulated filter")
    demo.add_argument("--write", type=Path, metavar="FILE.map", help="write the simulated map instead of opening it")

    info = commands.add_parser("info", parents=[unit, size], help="describe a map")
    info.add_argument("file", type=Path)
    info.add_argument("--json", action="store_true")

    classify = commands.add_parser("classify", parents=[unit, size, model], help="analyse maps without the window")
    classify.add_argument("inputs", type=Path, nargs="+", metavar="FILE|FOLDER")
    classify.add_argument("--out", type=Path, required=True, metavar="DIR")
    classify.add_argument(
        "--max-uncertainty", type=_share, metavar="U", help="call pixels above it unknown (default: the model's)"
    )
    classify.add_argument(
        "--bare-filter",
        type=int,
        nargs=4,
        action="append",
        default=[],
        metavar=("TOP", "LEFT", "BOTTOM", "RIGHT"),
        help="rows and columns of a patch with nothing but filter; may be repeated",
    )
    classify.add_argument("--force", action="store_true", help="also analyse maps whose results are up to date")
    classify.add_argument("--scheduler", metavar="ADDRESS", help="run on a Dask cluster that sees the same folders")

    calibrate = commands.add_parser(
        "calibrate", parents=[unit, model], help="fit the unknown limit to labelled spectra"
    )
    calibrate.add_argument(
        "table", type=Path, help="CSV: wavenumbers in the header, then a label and a spectrum in each row"
    )
    calibrate.add_argument("--out", type=Path, metavar="MODEL", help="write a copy of the model with the fitted limit")
    return parser


def main(arguments: Sequence[str] | None = None) -> int:
    arguments = list(sys.argv[1:] if arguments is None else arguments)
    if not arguments or not (arguments[0].isalpha() or arguments[0] in ("-h", "--help")):  # a map's name has a suffix
        arguments.insert(0, "view")
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # a file's name may not fit the console's code page
    args = _parser().parse_args(arguments)
    try:
        return int(import_module(f"mpviewer.cli.{args.command}").run(args))
    except (InputError, OSError) as error:
        print(f"mpviewer: {describe(error)}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return 130
