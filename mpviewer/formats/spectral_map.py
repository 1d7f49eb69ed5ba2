"""A map of spectra, read from its file only when they are asked for."""

from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from mpviewer.errors import InputError
from mpviewer.formats.storage import Source
from mpviewer.formats.units import Unit, to_absorbance
from mpviewer.wording import plural

LARGEST_CHUNK_BYTES = 48 * 2**20
SIMULATED_TITLE = "Simulated by mpviewer"


def check_map_number(map_number: int, count: int) -> None:
    """Raises `InputError` unless a file of `count` maps has one of this number, from 1."""
    if not 1 <= map_number <= count:
        raise InputError(f"has no map {map_number}: it holds {plural(count, 'map')}")


@dataclass(frozen=True, eq=False)
class Scaling:
    """What turns a file's numbers into its unit: gain × number + offset, each (bands,) by ascending wavenumber."""

    gain: np.ndarray  # NaN for a band that the file marks as bad
    offset: np.ndarray


@dataclass(frozen=True, eq=False, kw_only=True)
class StoredMap:
    """What a reader finds in a file. Pixels are numbered row by row from the top left."""

    path: Path
    format: str
    wavenumber: np.ndarray  # cm⁻¹, ascending
    unit: Unit | None  # if the file states it
    unit_certain: bool = False  # the format allows no other, so the values are not checked against it
    spectra: Source
    scaling: Scaling | None = None
    spectrum_number: np.ndarray  # (rows, columns): where each pixel lies in the file, or -1 if it was not measured
    pixel_size_um: tuple[float, float] | None  # width and height
    stage_um: np.ndarray | None = None  # (rows, columns, 2): stage x and y of each pixel's centre
    separate_points: bool = False  # then the pixels are in reading order, and are no neighbours on the sample
    title: str = ""
    notes: tuple[str, ...] = ()  # what the user should know about how the file was read
    settings: dict[str, str] = field(default_factory=dict)  # the instrument's, such as "Resolution": "8 cm⁻¹"
    unpacked: Path | None = None  # the temporary copy of a map that came in a zip
    map_names: tuple[str, ...] = ("",)  # of all the maps in its file
    map_number: int = 1  # which of them this is, from 1

    def read_numbered(self, numbers: np.ndarray) -> np.ndarray:
        """(n, bands) float32 in the file's unit, for ascending, distinct spectrum `numbers`."""
        values = self.spectra.read(numbers)
        if self.scaling is None:
            return values
        with np.errstate(over="ignore", invalid="ignore"):  # marks for no data stay out of range
            return values * self.scaling.gain + self.scaling.offset


@dataclass(frozen=True, eq=False, kw_only=True)
class SpectralMap(StoredMap):
    """A map whose unit is settled. Any thread may read its spectra; no file is held open."""

    unit: Unit
    padding: np.ndarray | None = None  # (bands,) true where the file fills the ends of its axis with zeros

    @property
    def unpacked_path(self) -> Path:
        """The file that holds the map itself: `path`, or its copy if that is a zip."""
        return self.unpacked or self.path

    @property
    def shape(self) -> tuple[int, int, int]:
        """Rows, columns and bands."""
        rows, columns = self.spectrum_number.shape
        return rows, columns, len(self.wavenumber)

    @property
    def simulated(self) -> bool:
        """Whether mpviewer simulated the map."""
        return self.title.startswith(SIMULATED_TITLE)

    @property
    def name(self) -> str:
        """The file's name, which says so if the map is simulated, or is not the file's first."""
        number = f" (map {self.map_number})" if self.map_number > 1 else ""
        return self.path.name + number + (" (simulated)" if self.simulated else "")

    def spectrum(self, row: int, column: int) -> np.ndarray:
        """(bands,) as stored. Row 0 is the top of the picture."""
        rows, columns, _ = self.shape
        if not (0 <= row < rows and 0 <= column < columns):
            raise IndexError(f"row {row}, column {column} is outside this map of {rows} × {columns} pixels")
        return self.read(np.array([row * columns + column]))[0]

    def read(self, pixels: np.ndarray) -> np.ndarray:
        """(n, bands) as stored, NaN where a pixel was not measured. Quickest in the order that `chunks` gives."""
        numbers = self.spectrum_number.ravel()[pixels]
        if len(numbers) and numbers[0] >= 0 and (np.diff(numbers) > 0).all():
            return self.read_numbered(numbers)
        measured = numbers >= 0
        distinct, where = np.unique(numbers[measured], return_inverse=True)
        if len(numbers) and measured.all():
            return self.read_numbered(distinct)[where]
        values = np.full((len(numbers), len(self.wavenumber)), np.nan, np.float32)
        if len(distinct):
            values[measured] = self.read_numbered(distinct)[where]
        return values

    def absorbance_of(self, values: np.ndarray) -> np.ndarray:
        """(..., bands) absorbance for `values` as this map stores them; NaN where not measured."""
        if self.padding is not None:
            values = np.where(self.padding & (values == 0), np.float32(np.nan), values)
        return to_absorbance(values, self.unit)

    def absorbance(self, pixels: np.ndarray) -> np.ndarray:
        """(n, bands) absorbance at the flat indices `pixels`; NaN where not measured."""
        return self.absorbance_of(self.read(pixels))

    def chunks(self, size: int, pixels: np.ndarray | None = None) -> list[np.ndarray]:
        """All pixels, or those given, in groups that lie together, in the file's order, which disks read fastest."""
        numbers = self.spectrum_number.ravel()
        order = np.argsort(numbers, kind="stable") if pixels is None else pixels[np.argsort(numbers[pixels])]
        if self.spectra.slab > 1:  # such files cost a read for each band, however few the pixels
            size *= 4
        size = min(size, 1 + LARGEST_CHUNK_BYTES // (4 * len(self.wavenumber)))
        return np.split(order, range(size, len(order), size))

    def summary(self) -> dict[str, object]:
        """What `mpviewer info` shows, as values that JSON can hold."""
        rows, columns, bands = self.shape
        return {
            "file": self.path.name,
            "format": self.format,
            "rows": rows,
            "columns": columns,
            "bands": bands,
            "wavenumber_min": float(self.wavenumber[0]),
            "wavenumber_max": float(self.wavenumber[-1]),
            "unit": str(self.unit),
            "pixel_size_um": self.pixel_size_um,
            "separate_points": self.separate_points,
            "simulated": self.simulated,
            "notes": self.notes,
            "settings": self.settings,
        } | ({"map_number": self.map_number} if self.map_number > 1 else {})
