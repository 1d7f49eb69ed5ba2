"""mpviewer identify"""

from argparse import ArgumentParser, Namespace
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import astuple
from pathlib import Path

import mpviewer
from mpviewer.analysis.spectra.identification import COLUMNS, Identification, identify
from mpviewer.cli.shared import options, output
from mpviewer.errors import InputError, describe
from mpviewer.files import is_among
from mpviewer.formats.spectra import read_spectra, spectrum_files
from mpviewer.formats.survey import passed_over
from mpviewer.reports.csv_tables import write_csv


def arguments(parser: ArgumentParser) -> None:
    parser.add_argument("files", type=Path, nargs="+", metavar="FILE", help="files of spectra, or folders of them")
    parser.add_argument("--out", type=Path, metavar="FILE.csv", help="write a file for Excel instead of printing")
    parser.add_argument("--max-uncertainty", type=options.share, metavar="SHARE", help="above it, say 'unknown'")
    options.add_unit(parser)
    options.add_model(parser)


@contextmanager
def _reporting(path: Path, refused: list[Path]) -> Iterator[None]:
    try:
        yield
    except (InputError, OSError) as error:
        output.complain(describe(error, path))
        refused.append(path)


def _files_in(folder: Path) -> list[Path]:
    """Its files of spectra, after naming the others. A folder without any stands for itself, to be refused."""
    files = spectrum_files(folder)
    for line in passed_over(folder, files):
        output.complain(line)
    return files or [folder]


def run(args: Namespace) -> int:
    """A file that is refused stops no other."""
    files = [file for path in args.files for file in (_files_in(path) if path.is_dir() else [path])]
    model = None
    results: list[Identification] = []
    refused: list[Path] = []
    if args.out and is_among(args.out, files):
        raise InputError("is one of the files to identify, and is never written to", args.out)
    for path in files:
        spectra = None
        with _reporting(path, refused):
            if path.is_dir():
                raise InputError("holds no files of single spectra", path)
            spectra = read_spectra(path, args.unit)
        if spectra:
            model = model or mpviewer.load_model(args.model, args.device)  # a refusal need not wait for torch
            with _reporting(path, refused):
                results += identify(spectra, model, args.max_uncertainty)
    if results and args.out:
        write_csv(args.out, COLUMNS, map(astuple, results))
    elif results:
        output.print_csv([COLUMNS, *map(astuple, results)])
    return int(bool(refused))
