"""mpviewer classify"""

import sys
from argparse import ArgumentParser, Namespace
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING

from tqdm import tqdm

import mpviewer
from mpviewer.analysis.result import Settings
from mpviewer.cli import options
from mpviewer.errors import InputError, describe
from mpviewer.export import batch
from mpviewer.export.results import write_results
from mpviewer.model.file import read_model_file, shipped_model_path

if TYPE_CHECKING:
    from mpviewer.model.classifier import Model


@dataclass(frozen=True)
class Job:
    """All that is needed for one map, here or on another machine."""

    placement: batch.Placement
    unit: str | None
    pixel_size_um: tuple[float, float] | None
    model: Path | None
    model_sha256: str
    device: str
    settings: Settings
    force: bool


@dataclass(frozen=True)
class Outcome:
    message: str
    failed: Path | None = None  # the folder that should have had the results


@lru_cache(1)
def _model(path: Path | None, sha256: str, device: str) -> "Model":
    model = mpviewer.load_model(path, device)
    if model.file.sha256 != sha256:
        raise InputError("the model here is not the one that the run was started with", path)
    return model


def process(job: Job) -> Outcome:
    """One map, from file to results. A bad file is an outcome, so that the others still get their turn."""
    source, folder = job.placement.source, job.placement.folder
    try:
        spectral_map = mpviewer.open_map(source, job.unit, job.pixel_size_um)
        if not job.force and batch.is_done(folder, spectral_map, job.model_sha256, job.settings):
            return Outcome(f"{source}: already done -> {folder}")
        model, (rows, columns, _) = _model(job.model, job.model_sha256, job.device), spectral_map.shape
        title = f"{source.name} on {model.device_title}"
        with tqdm(total=rows * columns, desc=title, unit=" px", unit_scale=True, leave=False, disable=None) as bar:
            analysis = mpviewer.analyse(spectral_map, model, job.settings, lambda _, done: bar.update(done - bar.n))
        write_results(folder, analysis)
    except (InputError, OSError) as error:
        return Outcome(describe(error, source), folder)
    except (MemoryError, RuntimeError) as error:  # as from a GPU's driver
        return Outcome(f"{source}: {error!r}", folder)
    counts, total = (
        ", ".join(f"{count} {name}" for name, count in analysis.particle_counts().items()),
        len(analysis.particles),
    )
    found = (
        f"{total} particle{'s' * (total != 1)}" + f" ({counts})" * bool(total) + ", simulated" * spectral_map.simulated
    )
    return Outcome("\n  ".join([f"{source}: {found} -> {folder}", *analysis.notes]))


def _on_cluster(address: str, jobs: list[Job]) -> Iterator[Outcome]:
    try:
        from distributed import Client, KilledWorker, as_completed
    except ImportError:
        raise InputError("--scheduler needs Dask: install mpviewer with its 'cluster' extra") from None
    try:
        client = Client(address, timeout=15)
    except (ValueError, OSError) as error:
        raise InputError(f"no Dask scheduler answers at {address} ({error})") from None
    with client:
        futures = {}
        for job in jobs:  # the workers' current folder is not ours
            placement = batch.Placement(job.placement.source.absolute(), job.placement.folder.absolute())
            sent = replace(job, placement=placement, model=job.model and job.model.absolute())
            futures[client.submit(process, sent, pure=False)] = job
        for future in as_completed(futures):
            try:
                yield future.result()
            except KilledWorker:
                placement = futures[future].placement
                yield Outcome(f"{placement.source}: every worker that tried it died", placement.folder)


def arguments(parser: ArgumentParser) -> None:
    parser.add_argument("inputs", type=Path, nargs="+", metavar="FILE|FOLDER")
    parser.add_argument("--out", type=Path, required=True, metavar="DIR")
    parser.add_argument(
        "--max-uncertainty", type=options.share, metavar="U", help="call pixels above it unknown (default: the model's)"
    )
    parser.add_argument(
        "--bare-filter",
        type=int,
        nargs=4,
        action="append",
        default=[],
        metavar=("TOP", "LEFT", "BOTTOM", "RIGHT"),
        help="rows and columns of a patch with nothing but filter; may be repeated",
    )
    parser.add_argument("--force", action="store_true", help="also analyse maps whose results are up to date")
    parser.add_argument("--scheduler", metavar="ADDRESS", help="run on a Dask cluster that sees the same folders")
    options.add_map_options(parser)
    options.add_model(parser)


def run(args: Namespace) -> int:
    file = read_model_file(args.model or shipped_model_path())
    limit = file.calibration.max_uncertainty if args.max_uncertainty is None else args.max_uncertainty
    settings = Settings(limit, tuple(map(tuple, args.bare_filter)))
    found = {path: batch.maps_in(path) if path.is_dir() else [path] for path in args.inputs}
    jobs = [
        Job(placement, args.unit, args.pixel_size, args.model, file.sha256, args.device, settings, args.force)
        for placement in batch.place((source for sources in found.values() for source in sources), args.out)
    ]
    empty = [Outcome(f"{path}: holds no .map or .hdr file", args.out) for path, sources in found.items() if not sources]
    failed = set()
    for outcome in chain(empty, _on_cluster(args.scheduler, jobs) if args.scheduler else map(process, jobs)):
        if outcome.failed:
            failed.add(outcome.failed.absolute())
            print(f"mpviewer: {outcome.message}", file=sys.stderr)
        else:
            print(outcome.message, flush=True)
    if any(job.placement.folder.is_dir() for job in jobs):
        batch.write_overview(args.out.absolute(), failed)
    return int(bool(failed))
