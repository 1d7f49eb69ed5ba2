"""Many maps into one output folder: where each goes, which are done already, and the tables across them."""

import csv
import glob
import hashlib
import json
import os
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path
from typing import Any

from mpviewer.analysis.result import Analysis, Settings
from mpviewer.errors import InputError
from mpviewer.export import results
from mpviewer.export.analysis_file import NewerFormatError, read_analysis, read_summary
from mpviewer.export.map_identity import checksum, map_identity, size_and_date
from mpviewer.export.reporting.class_map import is_class_map
from mpviewer.export.tables import PARTICLE_COLUMNS, write_csv
from mpviewer.formats import opening
from mpviewer.formats.spectral_map import SpectralMap
from mpviewer.materials import MATERIALS

COUNTS, ALL_PARTICLES = "counts.csv", "all_particles.csv"


@dataclass(frozen=True)
class Placement:
    source: Path
    folder: Path


def maps_in(folder: Path) -> list[Path]:
    """With subfolders, but without hidden files, such as those that macOS leaves on shared drives, or class maps."""
    found = []
    for parent, children, _ in os.walk(folder):
        children[:] = [name for name in children if not name.startswith(".")]
        found += opening.maps_in(Path(parent))
    return sorted(path for path in found if not (path.suffix.lower() == ".hdr" and is_class_map(path)))


def _stored_summary(folder: Path) -> dict[str, Any] | None:
    try:
        stored = json.loads((folder / results.SUMMARY).read_bytes())
    except (OSError, ValueError):
        return None
    return stored if isinstance(stored, dict) and "mpviewer" in stored else None


def is_reviewed(folder: Path) -> bool:
    """Whether the analyst edited its particles or chose its settings. If it is damaged, its summary has the word."""
    try:
        stored = read_summary(folder / results.ANALYSIS)
    except (FileNotFoundError, NotADirectoryError):
        return False
    except NewerFormatError:
        raise
    except InputError:
        stored = _stored_summary(folder) or {}
    return bool(stored.get("edits") or stored.get("set_by_analyst"))


def _belongs_to(folder: Path, source: Path) -> bool:
    """Whether the folder is free, or holds the results of this map, perhaps from before the map was moved."""
    stored = _stored_summary(folder)
    if stored is None and (folder / results.SUMMARY).exists():
        return False
    try:
        stored = stored or read_summary(folder / results.ANALYSIS)
    except (InputError, OSError):
        return True
    earlier = Path(stored["map"]["path"])
    if stored["map"]["file"] != source.name or earlier.exists() or not source.is_file():
        return earlier == source.resolve()
    try:
        moved = opening.open_map(source, stored["map"]["unit"])
        return size_and_date(moved) == (stored["map"]["bytes"], stored["map"]["modified_ns"]) or (
            checksum(read_analysis(folder / results.ANALYSIS).map) == checksum(moved)  # a copy has a new date
        )
    except (InputError, OSError):
        return False


def place(sources: Iterable[Path], out: Path) -> list[Placement]:
    """A folder named after each map. One that belongs to another map, now or from an earlier run, is left alone."""
    placements, taken = [], {COUNTS, ALL_PARTICLES}
    for real, source in {source.resolve(): source for source in sources}.items():
        stem = source.stem.rstrip(". ") or "map"  # Windows drops these from the end of a folder's name
        name = f"{stem}-{hashlib.sha256(bytes(real)).hexdigest()[:8]}"
        if not (out / name).exists():
            earlier = [
                folder.name for folder in out.glob(f"{glob.escape(stem)}-{'[0-9a-f]' * 8}") if _stored_summary(folder)
            ]
            free = (
                each for each in (*earlier, stem) if each.casefold() not in taken and _belongs_to(out / each, source)
            )
            name = next(free, name)
        taken.add(name.casefold())
        placements.append(Placement(source, out / name))
    return placements


def is_done(folder: Path, spectral_map: SpectralMap, model_sha256: str, settings: Settings, adapt: bool) -> bool:
    """Whether the folder holds every result for this file, model, settings and version of mpviewer."""
    stored = _stored_summary(folder)
    wanted = json.loads(json.dumps([map_identity(spectral_map), vars(settings)]))
    return (
        stored is not None
        and [stored["map"], stored["settings"]] == wanted
        and stored["model"].get("adapted_from", "") == model_sha256 * adapt
        and (adapt or stored["model"]["sha256"] == model_sha256)
        and stored["mpviewer"] == version("mpviewer")
        and "edits" in stored  # format 1's table has fewer columns
        and all((folder / name).is_file() for name in (results.ANALYSIS, results.PARTICLES, results.IMAGE))
    )


def _typed(row: dict[str, str], column: str) -> object:
    """A negative stage position is a number, and must not be quoted as text that might be a formula."""
    cell = row.get(column) or ""
    return float(cell) if cell and column.startswith("stage_") else cell


def write_overview(out: Path, failed: Collection[Path]) -> None:
    """A row for each map, and a row for each particle, over every result in `out` but the `failed` folders."""
    done = {
        folder: stored
        for folder in sorted(out.iterdir())
        if folder not in failed and (stored := _stored_summary(folder)) and (folder / results.PARTICLES).is_file()
    }
    found = {name for stored in done.values() for name in stored["particles_by_material"]}
    materials = [name for name in MATERIALS if name in found] + sorted(found - MATERIALS.keys())

    def counts() -> Iterator[list[object]]:
        for folder, stored in done.items():
            totals = [stored["particles"], stored["plastic_particles"]]
            by_material = [stored["particles_by_material"].get(name, 0) for name in materials]
            made = [stored["map"]["simulated"], stored["model"]["name"], stored["settings"]["max_uncertainty"]]
            made.append(stored.get("edits", 0))
            yield [folder.name, *totals, *by_material, " ".join(stored["notes"]), stored["map"]["path"], *made]

    def particles() -> Iterator[list[object]]:
        for folder in done:
            with (folder / results.PARTICLES).open(encoding="utf-8-sig", newline="") as file:
                for row in csv.DictReader(file):
                    yield [folder.name, *(_typed(row, column) for column in PARTICLE_COLUMNS)]

    about = ["notes", "file", "simulated", "model", "max_uncertainty", "edits"]
    write_csv(out / COUNTS, ["map", "particles", "plastic_particles", *materials, *about], counts())
    write_csv(out / ALL_PARTICLES, ["map", *PARTICLE_COLUMNS], particles())


def refresh_beside(path: Path, analysis: Analysis) -> None:
    """If an analysis was saved at `path` in a folder of results, the tables there and across folders follow it."""
    folder, out = path.parent, path.parent.parent
    if path.name == results.ANALYSIS and _stored_summary(folder):
        results.write_readable(folder, analysis)
        if (out / COUNTS).is_file() and (out / ALL_PARTICLES).is_file():
            with (out / COUNTS).open(encoding="utf-8-sig", errors="replace", newline="") as file:
                listed = {name for row in csv.reader(file) if row for name in (row[0], row[0].removeprefix("'"))}
            write_overview(out, [each for each in out.iterdir() if each.name not in listed and each != folder])
