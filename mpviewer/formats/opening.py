"""Chooses the reader for a file."""

from dataclasses import replace
from pathlib import Path

from mpviewer.errors import InputError
from mpviewer.formats.envi import DATA_SUFFIXES, read_envi
from mpviewer.formats.omnic import read_omnic
from mpviewer.formats.spectral_map import SpectralMap
from mpviewer.formats.units import Unit

MAP_SUFFIXES = (".map", ".hdr")  # one file of each map in a folder
READERS = {".map": read_omnic} | dict.fromkeys([".hdr", *filter(None, DATA_SUFFIXES)], read_envi)


def open_map(
    path: str | Path, unit: Unit | str | None = None, pixel_size_um: tuple[float, float] | None = None
) -> SpectralMap:
    """Reads the file's header; spectra are read when asked for. `unit` and `pixel_size_um` overrule the file's."""
    path = Path(path)
    size = path.stat().st_size
    try:
        if path.is_dir():
            raise InputError("is a folder, not a map")
        if path.suffix.lower() not in READERS:
            raise InputError("is not a kind of map that mpviewer reads (OMNIC .map, or ENVI .hdr with its data)")
        if not size:
            raise InputError("is empty")
        spectral_map = READERS[path.suffix.lower()](path.absolute(), Unit(unit) if unit else None)
    except InputError as error:
        raise error if error.path else type(error)(str(error), path) from None
    return replace(spectral_map, pixel_size_um=pixel_size_um) if pixel_size_um else spectral_map


def is_map(path: Path) -> bool:
    return path.suffix.lower() in READERS


def check_file(path: Path) -> None:
    if not path.stat().st_size:
        raise InputError("is empty")
