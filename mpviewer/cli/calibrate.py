"""mpviewer calibrate"""

from argparse import Namespace
from dataclasses import replace

import numpy as np

from mpviewer.errors import InputError
from mpviewer.formats.labelled_table import read_labelled_table
from mpviewer.formats.units import Unit
from mpviewer.materials import MATERIALS
from mpviewer.model.classifier import load_model
from mpviewer.model.file import shipped_model_path, write_model_file
from mpviewer.training.calibration import fit_limit


def run(args: Namespace) -> int:
    if args.out and args.out.resolve() in (shipped_model_path().resolve(), args.table.resolve()):
        raise InputError("is not written over; choose another name", args.out)
    table = read_labelled_table(args.table, Unit(args.unit) if args.unit else None)
    model = load_model(args.model, args.device)
    names = {text.casefold(): name for name in model.classes for text in (name, MATERIALS[name].title)}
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
