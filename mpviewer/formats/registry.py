"""Chooses the reader for a map, and makes the checks that every map gets."""

import re
from collections.abc import Callable, Collection, Iterable
from contextlib import suppress
from dataclasses import replace
from itertools import chain
from pathlib import Path, PurePath
from typing import TypeVar

import numpy as np

from mpviewer.errors import InputError, naming
from mpviewer.formats import archive
from mpviewer.formats.arrays.cube import CUBE_SUFFIXES, holds_cube, read_cube
from mpviewer.formats.axis import check_axis_is_certain, is_padding
from mpviewer.formats.instruments import agilent, envi, opus, ptir
from mpviewer.formats.instruments.perkinelmer import read_fsm
from mpviewer.formats.omnic.reader import read_omnic
from mpviewer.formats.spectral_map import LARGEST_CHUNK_BYTES, SpectralMap, StoredMap, check_map_number
from mpviewer.formats.storage import JoinedSpectra, check_file, fingerprint
from mpviewer.formats.text.pixel_table import has_positions, read_pixel_table
from mpviewer.formats.text.table import XYZ_SUFFIX
from mpviewer.formats.text.workbook import WORKBOOK_SUFFIXES
from mpviewer.formats.unit_inference import no_signal, settled_unit, spread
from mpviewer.formats.units import Unit, with_gaps

TABLE_SUFFIXES = (".csv", ".tsv", ".txt", XYZ_SUFFIX, *WORKBOOK_SUFFIXES)
MAIN_SUFFIXES = (".map", ".hdr", *agilent.HEADER_SUFFIXES, ".fsm", ".ptir")  # of the file that stands for a map
# To offer where each map should be chosen once.
MAP_SUFFIXES = (*MAIN_SUFFIXES, *opus.OPUS_SUFFIXES, *CUBE_SUFFIXES, ".zip", ".csv", XYZ_SUFFIX)
PART_SUFFIXES = (".hdr", ".parms", ".bsp", ".seq", ".drd", *agilent.DATA_SUFFIXES, *envi.DATA_SUFFIXES)
POINTS_NOTE = "These are separate points, shown in reading order. Each is a particle of unknown size."
SAMPLE_SPECTRA = 24
AnyPath = TypeVar("AnyPath", bound=PurePath)


def _one_for_each_map(paths: Iterable[AnyPath]) -> list[AnyPath]:
    """By their names alone. Agilent's software adds an ENVI header, which says less, and a .bsp can be one spectrum."""
    named = sorted((str(path).lower(), path) for path in paths)
    names = {name for name, _ in named}

    def has(name: str, *suffixes: str) -> bool:
        return any(name[:-4] + suffix in names for suffix in suffixes)

    return [
        path
        for name, path in named
        if name.endswith(MAIN_SUFFIXES)
        and not (name.endswith(".hdr") and has(name, *agilent.HEADER_SUFFIXES))
        and not (name.endswith(".bsp") and (has(name, ".dmt") or not has(name, ".dat")))
    ]


def is_part_of_map(path: Path, stems: Collection[str]) -> bool:
    """Whether, by its name, the file goes with a map in its folder. `stems` are those maps', in lower case."""
    stem = re.sub(r"_\d{4}_\d{4}$", "", path.stem.lower())  # a mosaic's tile
    return path.suffix.lower() in PART_SUFFIXES and any(
        each in stems for each in (stem, path.stem.lower(), path.name.lower())
    )


def _read_envi(path: Path) -> StoredMap:
    return agilent.with_own_header(envi.read_envi(path))


def _read_data_file(path: Path) -> StoredMap:
    return agilent.read_agilent(path) if agilent.header_of(path) else _read_envi(path)


def _read_zip(path: Path, map_number: int = 1) -> StoredMap:
    opened_as = fingerprint(path.stat())
    found = _one_for_each_map(archive.names_in(path))
    if len(found) != 1:
        raise InputError(f"holds {len(found)} maps; unpack it, and open them one by one" if found else "holds no map")
    folder = archive.TemporaryFolder()
    unpacked = archive.unpack(path, found[0], folder.path)
    try:
        stored = _read(unpacked, map_number)
    except InputError as error:
        raise InputError(f"{found[0].name} in it {error.cause}".replace("for map.", f"for {found[0].stem}.")) from None
    spectra = JoinedSpectra(path, opened_as, [stored.spectra], folder)
    return replace(stored, path=path, unpacked=unpacked, spectra=spectra)


_FORMATS: list[tuple[str, tuple[str, ...], Callable[[Path], StoredMap]]] = [
    ("Thermo OMNIC", (".map",), read_omnic),
    ("ENVI", (".hdr", *filter(None, envi.DATA_SUFFIXES)), _read_envi),
    ("Agilent", agilent.HEADER_SUFFIXES + agilent.DATA_SUFFIXES, agilent.read_agilent),
    ("PerkinElmer", (".fsm",), read_fsm),
    ("Photothermal", (ptir.SUFFIX,), ptir.read_ptir),
    ("Bruker OPUS", opus.OPUS_SUFFIXES, opus.read_opus_image),
    ("HDF5 or MATLAB array", CUBE_SUFFIXES, read_cube),
    ("Table of pixels", TABLE_SUFFIXES, read_pixel_table),
    ("Zipped map", (".zip",), _read_zip),
]
MAP_FORMATS = {name: suffixes for name, suffixes, _ in _FORMATS}
READERS = {suffix: read for _, suffixes, read in _FORMATS for suffix in suffixes} | {".dat": _read_data_file}


def _read(path: Path, map_number: int) -> StoredMap:
    suffix = path.suffix.lower()
    if opus.has_opus_suffix(path):
        return opus.read_opus_image(path, map_number)
    if suffix == ptir.SUFFIX:
        return ptir.read_ptir(path, map_number)
    if suffix == ".zip":
        return _read_zip(path, map_number)
    if suffix not in READERS:
        raise InputError(
            f"is not a kind of map that mpviewer reads ({', '.join(MAIN_SUFFIXES)}, .0, .h5, .mat, a table or .zip); "
            "for single spectra, use 'mpviewer identify'"
        )
    check_map_number(map_number, 1)
    return READERS[suffix](path)


def is_map(path: Path) -> bool:
    """Whether the file is meant as a map, even a damaged one. Files of some kinds are looked into to tell."""
    suffix = path.suffix.lower()
    try:
        if suffix in TABLE_SUFFIXES:
            return path.is_file() and has_positions(path)
        if opus.has_opus_suffix(path):
            return path.is_file() and opus.holds_image(path)
        if suffix in CUBE_SUFFIXES:
            return path.is_file() and holds_cube(path)
    except InputError:
        return False
    if suffix == ptir.SUFFIX:
        return not ptir.holds_only_single_spectra(path)
    if suffix == ".dat":
        return envi.has_header(path) or agilent.header_of(path) is not None
    return suffix in READERS


def _stands_for_map(path: Path, by_name: Collection[Path]) -> bool:
    """A file that cannot be looked into counts, so that it is reported and not passed over."""
    suffix = path.suffix.lower()
    try:
        if suffix == ".zip":
            return bool(_one_for_each_map(archive.names_in(path)))
        if suffix in TABLE_SUFFIXES + CUBE_SUFFIXES or opus.has_opus_suffix(path):
            return is_map(path)
    except (InputError, OSError):
        return True
    return path in by_name and is_map(path) and not agilent.is_background(path)


def visible_entries(folder: Path) -> list[Path]:
    """The folder's files and folders by name, without hidden ones, such as macOS leaves, or Excel's lock files."""
    return sorted(path for path in folder.iterdir() if not path.name.startswith((".", "~$")))


def maps_in(folder: Path, subfolders: bool = False) -> list[Path]:
    """One file for each map in `folder`, sorted by path. Class maps, backgrounds and hidden files are left out."""
    entries = visible_entries(folder)
    files = [path for path in entries if path.is_file() and not envi.is_class_map(path)]
    by_name = set(_one_for_each_map(files))
    found = [path for path in files if _stands_for_map(path, by_name)]
    for path in entries:
        if subfolders and path.is_dir() and not path.is_symlink():
            with suppress(OSError):  # such as the system's own folders on a drive
                found += maps_in(path, subfolders)
    return sorted(found)


def _sample(stored: StoredMap) -> np.ndarray:
    """(n, bands) of spectra that are not empty. Only a map that seems to have none is read through."""
    source = stored.spectra
    size = 1 + LARGEST_CHUNK_BYTES // (16 * len(stored.wavenumber))
    chunks = (np.arange(first, min(first + size, source.count)) for first in range(0, source.count, size))
    for numbers in chain([spread(source.count, SAMPLE_SPECTRA)], chunks):
        values = stored.read_numbered(numbers)
        sample = values[np.nan_to_num(with_gaps(values)).any(1)]
        if len(sample):
            return sample[spread(len(sample), SAMPLE_SPECTRA)]
    raise no_signal()


def _other_maps(stored: StoredMap) -> tuple[str, ...]:
    """A note that names the file's other maps, if it has any."""
    names = {number: f"{number} '{name}'" if name else str(number) for number, name in enumerate(stored.map_names, 1)}
    this = names.pop(stored.map_number)
    others = ", ".join(names.values())
    note = f"The file holds {len(stored.map_names)} maps. This is map {this}; map {others} can be opened in the window."
    return (note,) if names else ()


def _settled(stored: StoredMap, given: Unit | None) -> SpectralMap:
    if not given:
        check_axis_is_certain(stored.notes)
    sample = _sample(stored)
    given = given or (stored.unit if stored.unit_certain else None)
    unit, unit_notes = settled_unit(stored.unit, given, stored.wavenumber, sample, of_map=True)
    notes = stored.notes + _other_maps(stored) + ((POINTS_NOTE,) if stored.separate_points else ()) + unit_notes
    padding = (is_padding(sample) & (sample == 0)).all(0)
    return SpectralMap(**vars(replace(stored, unit=unit, notes=notes)), padding=padding if padding.any() else None)


def open_map(
    path: str | Path,
    unit: Unit | str | None = None,
    pixel_size_um: tuple[float, float] | None = None,
    map_number: int = 1,
) -> SpectralMap:
    """The map in a file of any format. Only its header and a sample are read until spectra are asked for.

    `unit` and `pixel_size_um` (width and height) overrule the file's. Raises `UnitNeededError` if the file states no
    unit and its values leave doubt, or if they plainly contradict the one that it states. `map_number` chooses, from
    1, among a file's several maps; each of them lists all in its `map_names`.
    """
    path = Path(path)
    with naming(path):
        check_file(path)
        spectral_map = _settled(_read(path.absolute(), map_number), Unit(unit) if unit else None)
    if pixel_size_um and not spectral_map.separate_points:
        return replace(spectral_map, pixel_size_um=pixel_size_um)
    return spectral_map
