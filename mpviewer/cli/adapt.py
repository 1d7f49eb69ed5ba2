"""mpviewer adapt"""

from argparse import ArgumentParser, Namespace
from pathlib import Path

import mpviewer
from mpviewer import workflows
from mpviewer.cli.shared import options, output
from mpviewer.errors import InputError
from mpviewer.formats.registry import maps_in
from mpviewer.model.file import check_target
from mpviewer.wording import plural


def arguments(parser: ArgumentParser) -> None:
    parser.add_argument("inputs", type=Path, nargs="+", metavar="MAP|FOLDER")
    parser.add_argument("--out", type=Path, required=True, metavar="MODEL")
    about = "mpviewer's own (the default), Deep CORAL, DSAN or DANN"
    parser.add_argument("--method", choices=["consensus", "coral", "dsan", "dann"], default="consensus", help=about)
    options.add_force(parser)
    options.add_seed(parser)
    options.add_map_options(parser)
    options.add_model(parser)


def run(args: Namespace) -> int:
    from mpviewer.training.adaptation.changes import changed_pixels, count_changes

    paths = [each for path in args.inputs for each in (maps_in(path, subfolders=True) if path.is_dir() else [path])]
    if not paths:
        raise InputError("holds no map", args.inputs[0])
    check_target(args.out, paths, args.force)
    maps = [mpviewer.open_map(path, args.unit, args.pixel_size) for path in paths]
    model = mpviewer.load_model(args.model, args.device)
    with output.progress_bar("Adapting") as progress:
        adaptation = workflows.adapt.to_file(model, maps, args.out, args.method, args.seed, progress)
    for path, before, after in zip(paths, adaptation.before, adaptation.after, strict=True):
        counts = ", ".join(
            f"{row.name} {row.particles[0]} -> {row.particles[1]}"
            for row in count_changes(before, after)
            if any(row.particles)
        )
        changed = plural(int(changed_pixels(before, after).sum()), "pixel")
        print(f"{path}: {changed} changed; particles: {counts or 'none'}")
    print(f"{adaptation.verdict}\n{adaptation.model.name} -> {args.out}")
    return 0
