"""Parses the command line. Each command is imported when it is run, so that none waits for another's libraries."""

import argparse
import io
import sys
from collections.abc import Sequence
from importlib import import_module
from pathlib import Path

from mpviewer.errors import InputError, describe
from mpviewer.runtime import collect_garbage_seldom, exit_at_once, spare_imports_from_collection

COMMANDS = {  # each is a module with `arguments`, which adds its options, and `run`, which returns its status
    "view": "open the window",
    "demo": "open the window on a simulated filter",
    "info": "describe a map",
    "classify": "analyse maps without the window",
    "report": "count and report saved analyses",
    "validate": "score the model against a reviewed result",
    "identify": "name the material of single spectra",
    "search": "search your reference libraries",
    "adapt": "adapt a model to your maps, without labels",
    "train": "teach a model your own labelled spectra",
    "calibrate": "fit the unknown limit to labelled spectra",
    "evaluate": "score a model on labelled spectra",
    "compare": "compare methods on labelled spectra",
}
WINDOWED = "view", "demo"


def _parser(chosen: str) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        "mpviewer",
        usage="mpviewer [FILE]\n       mpviewer COMMAND ...",
        description="Find, name and measure microplastics in micro-FTIR maps. Without a command, opens the window.",
    )
    commands = parser.add_subparsers(dest="command", metavar="COMMAND", prog="mpviewer")
    for name, about in COMMANDS.items():
        command = commands.add_parser(name, help=about, description=about)
        if name == chosen:
            import_module(f"mpviewer.cli.{name}").arguments(command)
    return parser


def _matching(path: Path) -> list[Path]:
    """Windows' shells leave patterns such as *.map to the program."""
    is_pattern = not path.exists() and any(mark in path.name for mark in "*?")
    return (is_pattern and sorted(path.parent.glob(path.name.replace("[", "[[]")))) or [path]


def _run(args: argparse.Namespace) -> int:
    try:
        status = int(import_module(f"mpviewer.cli.{args.command}").run(args))
        print(end="", flush=True)
    except (InputError, OSError) as error:
        print(f"mpviewer: {describe(error)}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return 130
    return status


def main(arguments: Sequence[str] | None = None) -> int:
    """Runs a command, and returns its exit status. Without `arguments` it is the program, and may end the process."""
    is_program = arguments is None
    arguments = list(sys.argv[1:] if arguments is None else arguments)
    if not arguments or not (arguments[0].isalpha() or arguments[0] in ("-h", "--help")):  # a map's name has a suffix
        arguments.insert(0, "view")
    if arguments[0] not in WINDOWED:  # a long collection would stall the window
        collect_garbage_seldom()
        if is_program:
            spare_imports_from_collection()
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # a file's name may not fit the console's code page
    args = _parser(arguments[0]).parse_args(arguments)
    for name, value in vars(args).items():
        if isinstance(value, list) and all(isinstance(each, Path) for each in value):
            setattr(args, name, [found for path in value for found in _matching(path)])
    status = _run(args)
    if is_program and status == 0 and args.command not in WINDOWED:
        exit_at_once()
    return status
