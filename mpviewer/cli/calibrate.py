"""mpviewer calibrate"""

from argparse import ArgumentParser, Namespace
from dataclasses import replace
from pathlib import Path

import numpy as np

from mpviewer.cli import options
from mpviewer.errors import InputError
from mpviewer.formats.labelled_table import read_labelled_table
from mpviewer.formats.units import Unit
from mpviewer.model.classifier import load_model
from mpviewer.model.file import shipped_model_path, write_model_file
from mpviewer.training.calibration import fit_limit


def arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "table", type=Path, help="CSV: wavenumbers in the header, then a label and a spectrum in each row"
    )
    parser.add_argument("--out", type=Path, metavar="MODEL", help="write a copy of the model with the fitted limit")
    options.add_unit(parser)
    options.add_model(parser)


def run(args: Namespace) -> int:
    if args.out and args.out.resolve() in (shipped_model_path().resolve(), args.table.resolve()):
        raise InputError("is not written over; choose another name", args.out)
    table = read_labelled_table(args.table, Unit(args.unit) if args.unit else None)
    model = load_model(args.model, args.device)
    names = {text.casefold(): name for name in model.classes for text in (name, model.materials[name].title)}
    label = np.array([names.get(text.casefold(), text) for text in table.label])
    try:
        prediction = model.predict(table.wavenumber, table.absorbance)
        valid, known = prediction.valid, np.isin(label, model.classes)
        limit, on_known, on_unknown = fit_limit(
            prediction.uncertainty[valid], (prediction.best_match == label)[valid], known[valid]
        )
    except InputError as error:
        raise InputError(str(error), args.table) from None
    print(f"Spectra of the model's classes: {(known & valid).sum()}; unusable: {(~valid).sum()}")
    print(f"Spectra taken as unknown materials: {(~known & valid).sum()} ({', '.join(np.unique(label[~known]))})")
    print(f"Fitted --max-uncertainty {limit:.2f} (the model's own is {prediction.max_uncertainty:.2f})")
    print(f"On the folds left out: {on_known:.1%} of known spectra named rightly, {on_unknown:.1%} of unknown declined")
    if args.out:
        calibration = replace(model.file.calibration, max_uncertainty=limit)
        write_model_file(replace(model.file, name=args.out.stem, calibration=calibration), args.out)
    return 0
