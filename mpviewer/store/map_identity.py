"""Which map an analysis is of: recording that, finding the map again, and doing without it."""

import hashlib
import os
import threading
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np

from mpviewer.analysis.absent_spectra import AbsentSpectra
from mpviewer.errors import InputError
from mpviewer.formats.spectral_map import SpectralMap
from mpviewer.formats.storage import JoinedSpectra, Source, fingerprint
from mpviewer.formats.units import Unit

UNCHECKED_NOTE = (
    "The map's date has changed since it was analysed, and no checksum was kept to show that it is the same."
)
HASHED_BYTES = 16 * 2**20  # at a time: after each block, the thread waits its turn for the interpreter
_HASHING = threading.Lock()  # whoever comes second waits for the first one's checksum


def sources(spectral_map: SpectralMap) -> list[Source]:
    """What stands for each of the instrument's files that hold the spectra: for a mosaic, its header and its tiles."""
    spectra = spectral_map.spectra
    return [spectra, *(spectra.parts if isinstance(spectra, JoinedSpectra) and not spectral_map.unpacked else ())]


def size_and_date(spectral_map: SpectralMap) -> tuple[int, int]:
    """The bytes of the map's files, and their latest change in ns, as they were when it was opened."""
    sizes, dates = zip(*(source.opened_as for source in sources(spectral_map)), strict=True)
    return sum(sizes), max(dates)


def map_identity(spectral_map: SpectralMap) -> dict[str, object]:
    """The map's description, path, size and date, for JSON."""
    size, modified_ns = size_and_date(spectral_map)
    return spectral_map.summary() | {
        "path": str(spectral_map.path.resolve()),
        "bytes": size,
        "modified_ns": modified_ns,
    }


@lru_cache(4096)
def _sha256(*files: tuple[Path, tuple[int, int]]) -> str:
    digest = hashlib.sha256()
    block = np.empty(HASHED_BYTES, np.uint8).data
    for path, opened_as in files:
        with path.open("rb") as file:
            if fingerprint(os.fstat(file.fileno())) != opened_as:
                return ""
            while size := file.readinto(block):
                digest.update(block[:size])
    return digest.hexdigest()


def checksum(spectral_map: SpectralMap) -> str:
    """Of the files that hold the spectra. Empty if they have gone or changed, which must keep no one from saving."""
    if isinstance(spectral_map.spectra, AbsentSpectra):
        return spectral_map.spectra.sha256
    try:
        with _HASHING:
            return _sha256(*((source.path, source.opened_as) for source in sources(spectral_map)))
    except OSError:
        return ""


def is_map_of(spectral_map: SpectralMap, identity: dict[str, Any], sha256: str) -> bool:
    """Whether it has the content of the map with this `map_identity` and checksum. It is read only if need be."""
    size, modified_ns = size_and_date(spectral_map)
    if (size, spectral_map.map_number) != (identity["bytes"], identity.get("map_number", 1)):
        return False
    has_name = spectral_map.path.name == identity["file"]
    if modified_ns == identity["modified_ns"] and (has_name or not sha256):
        return True
    return checksum(spectral_map) == sha256 if sha256 else has_name  # format 1 kept no checksum


def start_checksum(spectral_map: SpectralMap) -> None:
    """Works out the `checksum` beside whatever comes next, so that saving finds it ready."""
    threading.Thread(target=checksum, args=(spectral_map,), name="mpviewer-checksum", daemon=True).start()


def nearest_place(spectral_map: SpectralMap) -> Path:
    """Where to look for the map from its analysis. Saving without the map must not lose the way to it."""
    spectra = spectral_map.spectra
    return (spectra.moved_along if isinstance(spectra, AbsentSpectra) else None) or spectral_map.path


def absent_map(
    identity: dict[str, Any], source: dict[str, Any], folder: Path, measured: np.ndarray, stage_um: np.ndarray | None
) -> SpectralMap:
    """Stands in for the map of an analysis in `folder`. Only the ends of its axis mean anything."""
    path = Path(identity["path"])
    size = identity["pixel_size_um"]
    path = path if path.name == identity["file"] else Path(identity["file"])  # saved on another operating system
    opened_as = identity["bytes"], identity["modified_ns"]
    moved_along = folder.resolve() / source["relative"] if source["relative"] else None
    return SpectralMap(
        path=path,
        format=identity["format"],
        wavenumber=np.linspace(identity["wavenumber_min"], identity["wavenumber_max"], identity["bands"]),
        unit=Unit(identity["unit"]),
        spectra=AbsentSpectra(path, opened_as, source["sha256"], moved_along),
        spectrum_number=np.where(measured, np.int32(0), np.int32(-1)),
        pixel_size_um=(float(size[0]), float(size[1])) if size else None,
        stage_um=stage_um,
        separate_points=identity["separate_points"],
        title=source["title"],
        notes=tuple(identity["notes"]),
        map_number=identity.get("map_number", 1),
        settings=identity.get("settings", {}),  # formats 1 and 2 have none
    )


def check_same(analysed: SpectralMap, candidate: SpectralMap) -> tuple[str, ...]:
    """Refuses a `candidate` that is not the map that was analysed. Returns a note if that cannot be told for sure."""
    size, date = size_and_date(analysed)
    size_now, date_now = size_and_date(candidate)
    alike = (size, analysed.shape, analysed.map_number) == (size_now, candidate.shape, candidate.map_number)
    alike = alike and np.allclose(analysed.wavenumber[[0, -1]], candidate.wavenumber[[0, -1]])
    # Some disks keep dates only to seconds, so a file of another name may share one by chance.
    if alike and (date, analysed.path.name) == (date_now, candidate.path.name):
        return ()
    if alike and checksum(analysed) in ("", checksum(candidate)):
        return () if checksum(analysed) or date == date_now else (UNCHECKED_NOTE,)
    raise InputError("has changed since it was analysed, or is another map", candidate.path)
