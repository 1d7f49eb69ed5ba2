"""Reads Agilent focal-plane images: a tile (.bsp with .dat), or a mosaic (.dmt with .dms or with .dmd tiles)."""

import math
import re
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from mpviewer.errors import InputError
from mpviewer.formats import stage_grid, storage
from mpviewer.formats.axis import WAVELENGTHS_NOTE, even_wavenumbers
from mpviewer.formats.settings import Setting, stated_settings
from mpviewer.formats.spectral_map import StoredMap
from mpviewer.formats.storage import JoinedSpectra, RawSpectra, Source, fingerprint, struct
from mpviewer.formats.units import Unit, not_spectra, unit_named

HEADER_SUFFIXES, DATA_SUFFIXES = (".bsp", ".dmt"), (".dms", ".dmd")
MAKER = "Agilent"  # how the name of each of its formats begins
LARGEST_HEADER = 64 * 2**20
VALUE = np.dtype("<f4")
# The header is a Windows compound file. Its properties are found by their names, as its layout is not published.
AXIS = struct(24, step=(0, "<f8"), first=(12, "<u4"), bands=(20, "<u4"))  # `first` is in steps from 0 cm⁻¹
_AXIS = re.compile(rb"Data\0{4}.{4}\x04\0\0\x001\.00.{8}\x08\0\0\0(.{24})", re.DOTALL)
_VALUE_TITLE = re.compile(rb"Parms\0{4}.{32,48}?Wavenumber\x04\0\0\0.{8}([ -~]{1,40})", re.DOTALL)
_DETECTOR_PIXEL = re.compile(rb"FPA Pixel Size.{36}\x04\0\0\x001\.00.{8}\x08\0\0\0(.{8})", re.DOTALL)
_BINNING = re.compile(rb"PixelAggregationSize.{44}(\d{1,3})\x04", re.DOTALL)
_PROPERTY = rb"\0\0\0%s\x04\0\0\0.{40}([ -~]{1,80})"  # a name, and its value as text
SETTING_NAMES = {
    Setting.INSTRUMENT: b"MicroscopePresent",
    Setting.MODE: b"OpticsMode",
    Setting.DETECTOR: b"FPA Camera Type",
    Setting.OBJECTIVE: b"Microscope IR Objective",
    Setting.RESOLUTION: b"Resolution",
    Setting.SCANS: b"Scans",
    Setting.BACKGROUND_SCANS: b"Background Scans",
    Setting.APODISATION: b"Apodization Type",
    Setting.DATE: b"Time Stamp",
}
# The values follow, band after band, the bottom row first.
DATA_HEADER = struct(1020, magic=(0, "<u4"), bands=(9, "<u2"), columns=(24, "<u2"), rows=(26, "<u2"))
DATA_MAGIC = 0x477200
_TILE = r"_(\d{4})_(\d{4})\.dmd"  # its column, and its row from the top


@dataclass(frozen=True, eq=False)
class Header:
    """What a .bsp or .dmt file states."""

    wavenumber: np.ndarray
    value_title: str
    pixel_size_um: stage_grid.Size | None
    settings: dict[str, str]

    @property
    def is_single_beam(self) -> bool:
        """Whether the values are the detector's response, as a background's are, and no ratio."""
        return self.value_title.strip().lower() == "response"

    @property
    def unit(self) -> Unit | None:
        """Raises `InputError` for values that cannot be classified."""
        if self.is_single_beam:
            raise not_spectra("single-beam spectra, such as a background")
        return unit_named(self.value_title)


def _settings(content: bytes) -> dict[str, str]:
    found = {setting: re.search(_PROPERTY % name, content, re.DOTALL) for setting, name in SETTING_NAMES.items()}
    return stated_settings({setting: value[1].decode() for setting, value in found.items() if value})


def read_header(path: Path) -> Header:
    """The header of a tile or of a mosaic."""
    if path.stat().st_size > LARGEST_HEADER:
        raise InputError(f"is too large for an Agilent header (over {LARGEST_HEADER // 2**20} MiB)")
    content = path.read_bytes()
    axis, title, pixel, binning = (each.search(content) for each in (_AXIS, _VALUE_TITLE, _DETECTOR_PIXEL, _BINNING))
    if not axis:
        raise InputError("has no Agilent header with a wavenumber axis")
    step, first, bands = np.frombuffer(axis[1], AXIS)[0].item()
    wavenumber = even_wavenumbers(step * first, step * (first + bands - 1), bands)
    side_um = np.frombuffer(pixel[1], "<f8").item() * int(binning[1]) if pixel and binning else 0
    pixel_size_um = stage_grid.plausible_size(side_um, side_um)
    return Header(wavenumber, title[1].decode() if title else "", pixel_size_um, _settings(content))


def _image(path: Path, bands: int) -> tuple[Source, tuple[int, int]]:
    """The spectra of a data file, and its rows and columns."""
    opened_as = fingerprint(path.stat())
    count, rest = divmod(opened_as[0] - DATA_HEADER.itemsize, bands * VALUE.itemsize)
    rows = columns = math.isqrt(max(count, 0))  # a detector is square
    stated_bands = bands
    if count > 0:
        magic, *shape = np.fromfile(path, DATA_HEADER, 1)[0].item()
        if magic == DATA_MAGIC:
            stated_bands, columns, rows = shape
    if rest or count < 1 or rows * columns != count or stated_bands != bands:
        raise InputError(f"is cut short or damaged: the size of {path.name} does not fit an image of {bands} bands")
    return RawSpectra(path, opened_as, DATA_HEADER.itemsize, VALUE, count, bands, slab=count), (rows, columns)


def _tiles(header: Path) -> dict[tuple[int, int], Path]:
    """By their row and column in the mosaic, in reading order."""
    paths = storage.files_with_stem(header, header.stem)
    ends = {path: re.fullmatch(_TILE, path.name.lower()[len(header.stem) :]) for path in paths}
    return dict(sorted(((int(end[2]), int(end[1])), path) for path, end in ends.items() if end))


def _mosaic(header: Path, bands: int) -> tuple[Source, np.ndarray, tuple[str, ...]]:
    tiles = _tiles(header)
    if not tiles:
        raise InputError(f"has no data beside it (looked for {header.stem}.dms and {header.stem}_0000_0000.dmd)")
    parts, shapes = zip(*(_image(path, bands) for path in tiles.values()), strict=True)
    if len(set(shapes)) > 1:
        raise InputError("is damaged: its tiles differ in size")
    down, across = (np.max(list(tiles), 0) + 1).tolist()
    rows, columns = shapes[0]
    stage_grid.check_grid(down * rows, across * columns, len(tiles) * rows * columns)
    number = np.full((down, rows, across, columns), -1, np.int32)
    within = stage_grid.numbered(rows, columns)[::-1]
    for place, (row, column) in enumerate(tiles):
        number[row, :, column] = place * within.size + within
    note = f"Only {len(tiles):,} of the mosaic's {down * across:,} tiles were found."
    notes = (note,) if len(tiles) < down * across else ()
    return JoinedSpectra(header, fingerprint(header.stat()), parts), number.reshape(down * rows, -1), notes


def header_of(path: Path) -> Path | None:
    """The header that `path` belongs to, be it a data file or an ENVI header for the same data."""
    if path.suffix.lower() in HEADER_SUFFIXES:
        return path
    stem = re.sub(_TILE + "$", "", path.name, flags=re.IGNORECASE) if path.suffix.lower() == ".dmd" else path.stem
    return storage.sibling(path, [stem + ".dmt", stem + ".bsp"])


def is_background(path: Path) -> bool:
    """Whether the file is a header of single-beam spectra. A damaged one is not, so that it is reported."""
    try:
        return path.suffix.lower() in HEADER_SUFFIXES and read_header(path).is_single_beam
    except (InputError, OSError):
        return False


def with_own_header(stored: StoredMap) -> StoredMap:
    """A map that was read by its ENVI header, set right if Agilent's software wrote its data.

    That header does not say that the bottom row comes first, nor what the units and the pixel size are.
    """
    spectra = stored.spectra
    if not isinstance(spectra, RawSpectra) or spectra.offset != DATA_HEADER.itemsize:
        return stored
    header = header_of(spectra.path)
    if header is None and np.fromfile(spectra.path, DATA_HEADER, 1)[0]["magic"] != DATA_MAGIC:
        return stored
    stored = replace(
        stored,
        format=f"{MAKER} image as ENVI",
        spectrum_number=stored.spectrum_number[::-1].copy(),
        notes=tuple(note for note in stored.notes if note != WAVELENGTHS_NOTE),
    )
    if header is None:
        return stored
    stated = read_header(header)
    return replace(stored, unit=stated.unit, pixel_size_um=stated.pixel_size_um, settings=stated.settings)


def read_agilent(path: Path) -> StoredMap:
    """The tile or mosaic that `path` is any file of."""
    header = header_of(path)
    if header is None:
        raise InputError("has no Agilent header beside it (a .dmt file of the mosaic's name)")
    stated = read_header(header)
    wavenumber = stated.wavenumber
    is_tile = header.suffix.lower() == ".bsp"
    data = storage.sibling(header, [header.stem + (".dat" if is_tile else ".dms")])
    notes: tuple[str, ...] = ()
    if data:
        spectra, shape = _image(data, len(wavenumber))
        number = stage_grid.numbered(*shape)[::-1].copy()
    elif is_tile:
        raise InputError(f"has no data file beside it (looked for {header.stem}.dat)")
    else:
        spectra, number, notes = _mosaic(header, len(wavenumber))
    return StoredMap(
        path=path,
        format=f"{MAKER} tile" if is_tile else f"{MAKER} mosaic",
        wavenumber=wavenumber,
        unit=stated.unit,
        spectra=spectra,
        spectrum_number=number,
        pixel_size_um=stated.pixel_size_um,
        settings=stated.settings,
        notes=notes,
    )
