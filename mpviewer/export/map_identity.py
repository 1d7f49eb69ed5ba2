"""Which map an analysis is of: recording that, finding the map again, and doing without it."""

import hashlib
import os
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np

from mpviewer.analysis.absent_spectra import AbsentSpectra
from mpviewer.errors import InputError
from mpviewer.formats.spectral_map import SpectralMap
from mpviewer.formats.storage import fingerprint
from mpviewer.formats.units import Unit

UNCHECKED_NOTE = (
    "The map's date has changed since it was analysed, and no checksum was kept to show that it is the same."
)


class MapMissingError(InputError):
    """A saved analysis has lost its map. The caller can ask the user where it is."""


def map_identity(spectral_map: SpectralMap) -> dict[str, object]:
    size, modified_ns = spectral_map.spectra.opened_as
    return spectral_map.summary() | {
        "path": str(spectral_map.path.resolve()),
        "bytes": size,
        "modified_ns": modified_ns,
    }


@lru_cache(16)
def _sha256(path: Path, opened_as: tuple[int, int]) -> str:
    with path.open("rb") as file:
        if fingerprint(os.fstat(file.fileno())) != opened_as:
            raise InputError("has changed since it was opened; open it again", path)
        return hashlib.file_digest(file, "sha256").hexdigest()


def checksum(spectral_map: SpectralMap) -> str:
    """Of the file that holds the spectra. Empty if that has gone, which must not keep anyone from saving."""
    spectra = spectral_map.spectra
    try:
        return spectra.sha256 if isinstance(spectra, AbsentSpectra) else _sha256(spectra.path, spectra.opened_as)
    except (InputError, OSError):
        return ""


def absent_map(
    identity: dict[str, Any], title: str, sha256: str, measured: np.ndarray, stage_um: np.ndarray | None
) -> SpectralMap:
    """Stands in for a map. It has no spectra, so only the ends of its axis mean anything."""
    path, size = Path(identity["path"]), identity["pixel_size_um"]
    path = path if path.name == identity["file"] else Path(identity["file"])  # saved on another operating system
    opened_as = identity["bytes"], identity["modified_ns"]
    return SpectralMap(
        path=path,
        format=identity["format"],
        wavenumber=np.linspace(identity["wavenumber_min"], identity["wavenumber_max"], identity["bands"]),
        unit=Unit(identity["unit"]),
        spectra=AbsentSpectra(path, opened_as, 0, np.dtype("f4"), 0, identity["bands"], sha256=sha256),
        spectrum_number=np.where(measured, np.int32(0), np.int32(-1)),
        pixel_size_um=(float(size[0]), float(size[1])) if size else None,
        stage_um=stage_um,
        title=title,
        notes=tuple(identity["notes"]),
    )


def check_same(analysed: SpectralMap, candidate: SpectralMap) -> tuple[str, ...]:
    """Refuses a `candidate` that is not the map that was analysed. Returns a note if that cannot be told for sure."""
    (size, date), (size_now, date_now) = analysed.spectra.opened_as, candidate.spectra.opened_as
    alike = (size, analysed.shape) == (size_now, candidate.shape) and np.allclose(
        analysed.wavenumber[[0, -1]], candidate.wavenumber[[0, -1]]
    )
    # Some disks keep dates only to seconds, so a file of another name may share one by chance.
    if alike and (date, analysed.path.name) == (date_now, candidate.path.name):
        return ()
    if alike and checksum(analysed) in ("", checksum(candidate)):
        return () if checksum(analysed) or date == date_now else (UNCHECKED_NOTE,)
    raise InputError("has changed since it was analysed, or is another map", candidate.path)
