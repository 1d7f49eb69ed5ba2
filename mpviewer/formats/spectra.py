"""Single spectra and libraries of them, from any file that holds some."""

from dataclasses import dataclass
from itertools import islice
from pathlib import Path

import numpy as np

from mpviewer.errors import InputError, naming
from mpviewer.formats.axis import MOST_BANDS, check_axis_is_certain, even_wavenumbers, is_padding, on_one_axis
from mpviewer.formats.instruments import ptir, single_spectra
from mpviewer.formats.instruments.opus import OPUS_SUFFIXES, has_opus_suffix
from mpviewer.formats.registry import is_map, open_map, visible_entries
from mpviewer.formats.storage import check_file
from mpviewer.formats.stored_spectra import FEWEST_BANDS, StoredSpectra, too_few_bands
from mpviewer.formats.text import open_specy
from mpviewer.formats.text.cells import numbers, opened_text
from mpviewer.formats.text.table import TEXT_SUFFIXES, has_table_suffix, is_listing, read_table
from mpviewer.formats.text.workbook import WORKBOOK_SUFFIXES
from mpviewer.formats.unit_inference import no_signal, settled_unit, spread
from mpviewer.formats.units import Unit, to_absorbance, with_gaps

IS_A_MAP = "is a map, not a file of single spectra; open it in the window, or use 'mpviewer classify'"
SPECTRUM_SUFFIXES = (*TEXT_SUFFIXES, *WORKBOOK_SUFFIXES, ".asp", ptir.SUFFIX, *single_spectra.SUFFIXES, *OPUS_SUFFIXES)
ASP_HEADER = 6  # lines: the count of bands, the first and last wavenumber, and three that are not used
NAME_TITLES = ("spectrumidentity", "name", "sample", "samplename", "id", "sampleid", "spectrum", "file", "filename")


@dataclass(frozen=True, eq=False)
class Spectra:
    """The spectra of one file, converted to absorbance."""

    path: Path
    wavenumber: np.ndarray  # cm⁻¹, ascending
    absorbance: np.ndarray  # (n, bands) float32; NaN where not measured
    names: tuple[str, ...]  # from the file; a file's only spectrum is named after the file
    unit: Unit  # in which the file stores them
    unit_inferred: bool
    notes: tuple[str, ...]  # what the user should know about how the file was read


def has_spectrum_suffix(path: Path) -> bool:
    """Whether the name is that of a file of single spectra. The file is not opened."""
    return path.suffix.lower() in SPECTRUM_SUFFIXES or has_opus_suffix(path)


def spectrum_files(folder: Path) -> list[Path]:
    """The files in `folder`, by name, that are meant as single spectra, even damaged ones. Lists of words are not."""
    files = (path for path in visible_entries(folder) if path.is_file() and has_spectrum_suffix(path))
    return [path for path in files if not is_map(path) and not is_listing(path)]


def _read_asp(path: Path) -> StoredSpectra:
    with opened_text(path) as text:
        lines = ((line, cell) for line, cell in enumerate(text.lines(), 1) if cell.strip())
        values = np.array([numbers([cell], line)[0] for line, cell in islice(lines, ASP_HEADER + MOST_BANDS + 1)])
    count = len(values) - ASP_HEADER
    if count < FEWEST_BANDS:
        raise too_few_bands()
    if count != values[0]:
        raise InputError(f"has {count:,} values where its first line promises {values[0]:,.0f}")
    axis = even_wavenumbers(values[1], values[2], count)
    stored = with_gaps(values[None, ASP_HEADER:]).astype(np.float32)
    return StoredSpectra(*on_one_axis([(axis, stored)]), {}, ["spectrum 1"], None, ())


def _read_instrument_file(path: Path) -> StoredSpectra:
    if has_opus_suffix(path) and is_map(path):
        raise InputError(IS_A_MAP)
    return single_spectra.read_instrument_file(path)


def stored_spectra(path: Path) -> StoredSpectra:
    """The spectra as the file stores them. A file that is of no other kind is tried as text."""
    check_file(path)
    suffix = path.suffix.lower()
    if suffix in single_spectra.SUFFIXES or has_opus_suffix(path):
        return _read_instrument_file(path)
    if suffix == ptir.SUFFIX:
        return ptir.read_ptir_spectra(path)
    if suffix == ".zip":
        raise InputError("is a zip; unpack single spectra first, and use 'mpviewer classify' for a map")
    if suffix in open_specy.R_SUFFIXES:
        raise InputError(open_specy.R_REFUSAL)
    if not has_table_suffix(path) and is_map(path):
        open_map(path, Unit.ABSORBANCE)  # so that what 'classify' would refuse is not sent there
        raise InputError(IS_A_MAP)
    if suffix == ".asp":
        return _read_asp(path)
    return open_specy.infrared_only(open_specy.read_json(path) if suffix == ".json" else read_table(path))


def converted(path: Path, table: StoredSpectra, unit: Unit | None) -> Spectra:
    """The spectra in absorbance, with their names. `unit` is the user's; see `settled_unit`."""
    if not unit:
        check_axis_is_certain(table.notes)
    values = np.where(is_padding(table.values), np.float32(np.nan), with_gaps(table.values))
    measured = np.flatnonzero(np.isfinite(values).any(1))
    if not len(measured):
        raise no_signal()
    unit_inferred = not (table.unit or unit)
    sample = values[measured[spread(len(measured))]]
    given = table.unit if table.unit_certain else unit
    unit, unit_notes = settled_unit(table.unit, given, table.wavenumber, sample)
    notes = table.notes + unit_notes
    stated = table.field(*NAME_TITLES) or next(iter(table.worded_fields() or table.fields.values()), None)
    names = [name or place for name, place in zip(stated or table.places, table.places, strict=True)]
    names = names if len(names) > 1 else [path.stem]
    return Spectra(path, table.wavenumber, to_absorbance(values, unit), tuple(names), unit, unit_inferred, notes)


def read_spectra(path: str | Path, unit: Unit | str | None = None) -> Spectra:
    """Every spectrum in the file. `unit` is for a file that states none; without it, doubt is a `UnitNeededError`."""
    path = Path(path)
    with naming(path):
        return converted(path, stored_spectra(path), Unit(unit) if unit else None)
