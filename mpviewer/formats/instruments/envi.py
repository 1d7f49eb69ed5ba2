"""Reads ENVI maps: a text header beside a raw data file."""

import re
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import numpy as np

from mpviewer.errors import InputError
from mpviewer.formats.axis import (
    MOST_BANDS,
    even_wavenumbers,
    micrometres_in,
    names_wavenumber,
    too_many_bands,
    wavenumbers,
)
from mpviewer.formats.instruments.envi_header import (
    Header,
    as_numbers,
    header_text,
    integer,
    items,
    numbers,
    read_header,
)
from mpviewer.formats.instruments.opus import AXIS_UNITS, opus_settings
from mpviewer.formats.settings import Setting, stated_settings
from mpviewer.formats.spectral_map import Scaling, StoredMap
from mpviewer.formats.stage_grid import Size, numbered, plausible_size
from mpviewer.formats.storage import RawSpectra, fingerprint, needed_sibling, sibling
from mpviewer.formats.stored_spectra import FEWEST_BANDS
from mpviewer.formats.text.cells import number
from mpviewer.formats.unit_inference import spread
from mpviewer.formats.units import Unit, unit_named
from mpviewer.wording import plural

FORMAT = "ENVI"
SCALED_FORMAT = "ENVI with gains or bad bands"
DATA_SUFFIXES = (".dat", ".img", ".bip", ".bil", ".bsq", ".raw", ".bin", "")
CLASSIFICATION = "file type = ENVI Classification"
MAP_INFO_SIZE = slice(5, 7)  # after the projection's name, a reference pixel and that pixel's position
MOST_MAP_INFO_NUMBERS = 7  # the last is a zone; there are more where decimal commas have split them
LARGEST_PADDING = 4096  # bytes of zeros, with which some programs fill a file's last block
WILD = 1e12  # no measured value is this large, nor as small as its inverse
MOST_WILD = 0.05  # the share of each; bytes in the wrong order give about a third
MUCH_SMOOTHER = 0.5  # in the correlation of each band with the next
FRACTIONS = {Unit.REFLECTANCE_PERCENT: Unit.REFLECTANCE, Unit.TRANSMITTANCE_PERCENT: Unit.TRANSMITTANCE}


def _opus_parameters(header_path: Path) -> dict[str, str]:
    """The lines KEY=value of the .parms file that OPUS exports beside the header, if there is one."""
    path = sibling(header_path, [header_path.stem + ".parms", Path(header_path.stem).stem + ".parms"])
    lines = re.findall(r"^[ \t]*(\w{3})[ \t]*[=:\t ](.*)$", header_text(path), re.MULTILINE) if path else []
    return {key.upper(): value.strip() for key, value in reversed(lines)}  # the spectra's own come first


def _opus_axis(parameters: dict[str, str], bands: int) -> np.ndarray:
    first, last, count = (number(parameters.get(key, "")) for key in ("FXV", "LXV", "NPT"))
    if first is None or last is None or count is None:
        raise InputError("has no wavelength axis, and its .parms file lacks a number for FXV, LXV or NPT")
    if count != bands:
        raise InputError(f"has {bands} bands, but its .parms file has {count:g} (NPT)")
    return even_wavenumbers(first, last, bands, AXIS_UNITS.get(parameters.get("DXU", ""), "cm-1"))


def _wavenumber(header: Header, parameters: dict[str, str], bands: int) -> tuple[np.ndarray, tuple[str, ...]]:
    """In the file's own order. A list that only counts the bands is no axis."""
    axis = numbers(header, "wavelength")
    has_no_axis = not len(axis) or (len(axis) == bands and axis[0] in (0, 1) and (np.diff(axis) == 1).all())
    if has_no_axis and parameters:
        return _opus_axis(parameters, bands), ()
    if has_no_axis:
        raise InputError("has no wavelength axis, neither in its header nor in a .parms file of its name")
    if len(axis) != bands:
        advice = "; write them with decimal points" if len(axis) == 2 * bands else ""
        raise InputError(f"lists {len(axis)} wavelengths for {bands} bands{advice}")
    if bands > MOST_BANDS:
        raise too_many_bands()
    name = " ".join(items(header, "wavelength units")).removeprefix("unknown")
    if name and not (names_wavenumber(name) or micrometres_in(name)):
        raise InputError(f"has an axis in '{name[:30]}', which is neither wavenumber nor wavelength")
    return wavenumbers(axis, name or " ".join(["wavelength", *items(header, "z plot titles")[:1]]))


def _size_in(header: Header, key: str, places: slice) -> Size | None:
    """Without a unit ENVI means metres, but some exports mean millimetres."""
    units = [item for item in items(header, key) if re.match(r"units?\s*=", item)]
    unit_um = (micrometres_in(units[0]) or 0) if units else 1e6
    sides = as_numbers(key, [item for item in items(header, key) if "=" not in item][places]).tolist()
    return plausible_size(abs(sides[0]) * unit_um, abs(sides[1]) * unit_um) if len(sides) == 2 else None


def _pixel_size(header: Header) -> Size | None:
    size = _size_in(header, "pixel size", slice(None))
    if size or sum(number(item) is not None for item in items(header, "map info")) > MOST_MAP_INFO_NUMBERS:
        return size
    return _size_in(header, "map info", MAP_INFO_SIZE)


def _check_size(spectra: RawSpectra, shape: tuple[int, int, int]) -> None:
    """Data that are left over show that a count or the type is wrong, which would scramble every spectrum."""
    spectrum_bytes = spectra.bands * spectra.dtype.itemsize
    promised = spectra.offset + spectra.count * spectrum_bytes
    extra = spectra.opened_as[0] - promised
    if extra < min(LARGEST_PADDING, spectrum_bytes) and not np.fromfile(spectra.path, "u1", offset=promised).any():
        return
    lines, samples, bands = shape
    raise InputError(
        f"has {spectra.opened_as[0]:,} bytes of data where its header describes {promised:,}; check samples "
        f"({samples}), lines ({lines}), bands ({bands}), data type ({spectra.dtype.name}) and header offset"
    )


def _smoothness(sample: np.ndarray) -> float:
    """The median correlation of each band with the next in (n, bands) values: near 1 for spectra, and 0 for noise."""
    values = sample[np.isfinite(sample).all(1) & (np.ptp(sample, 1) > 0)].astype(float)
    return float(np.median(1 - np.diff(values).var(1) / (2 * values.var(1)))) if len(values) else 0.0


def _is_scrambled(spectra: RawSpectra) -> bool:
    """Whether the values show a wrong byte order, or a wrong data type of the right size."""
    some = spread(spectra.count, 8)
    sample = spectra.read(some)
    if spectra.dtype.kind == "f":
        huge = (np.abs(sample) > WILD).mean()
        tiny = ((sample != 0) & (np.abs(sample) < 1 / WILD)).mean()
        return bool(min(huge, tiny) > MOST_WILD or tiny > 0.5)
    swapped = replace(spectra, dtype=spectra.dtype.newbyteorder()).read(some)
    return spectra.bands >= FEWEST_BANDS and _smoothness(swapped) > _smoothness(sample) + MUCH_SMOOTHER


def _spectra(header: Header, data: Path, shape: tuple[int, int, int], descending: bool) -> RawSpectra:
    from spectral.io import envi

    rows, columns, bands = shape
    kind = np.dtype(envi.envi_to_dtype.get(str(header.get("data type")), "V1"))
    slab = {"bip": 1, "bil": columns, "bsq": rows * columns}.get(str(header.get("interleave")))
    if kind.kind not in "uif":
        raise InputError("needs a 'data type' of integers or real numbers")
    if slab is None:
        raise InputError("needs an 'interleave' of bip, bil or bsq")
    no_data = numbers(header, "data ignore value")
    spectra = RawSpectra(
        data,
        fingerprint(data.stat()),
        offset=integer(header, "header offset", 0, "0"),
        dtype=kind.newbyteorder(">" if integer(header, "byte order", 0, "0") else "<"),  # Thermo's export gives none
        count=rows * columns,
        bands=bands,
        slab=slab,
        descending=descending,
        no_data=float(no_data[0]) if len(no_data) else None,
    )
    _check_size(spectra, shape)
    if _is_scrambled(spectra):
        raise InputError("has values that make no sense; check the header's byte order and data type")
    return spectra


def _for_each_band(header: Header, key: str, bands: int, default: float) -> np.ndarray:
    """(bands,) from a list, or from one number for all."""
    values = numbers(header, key) if key in header else np.array([default])
    if len(values) not in (1, bands):
        raise InputError(f"lists {len(values)} values in '{key}' for {bands} bands")
    if not (np.abs(values) < WILD).all():
        raise InputError(f"has something other than numbers in '{key}'")
    return np.broadcast_to(values, bands)


def _full_scale(header: Header) -> float:
    """The stored value that stands for a reflectance of 1."""
    full_scale = float(_for_each_band(header, "reflectance scale factor", 1, 1)[0])
    if full_scale < 1 / WILD:
        raise InputError("needs a 'reflectance scale factor' above zero")
    return full_scale


def _has_reflectance_gains(header: Header) -> bool:
    return "data reflectance gain values" in header


def _scaling(header: Header, order: np.ndarray) -> Scaling | None:
    """None if the stored values stand as they are. `order` sorts the bands by wavenumber."""
    bands = len(order)
    prefix = "data reflectance" if _has_reflectance_gains(header) else "data"
    gain = _for_each_band(header, f"{prefix} gain values", bands, 1) / _full_scale(header)
    offset = _for_each_band(header, f"{prefix} offset values", bands, 0) / _full_scale(header)
    is_good = _for_each_band(header, "bbl", bands, 1) != 0
    if not is_good.any():
        raise InputError("marks every band as bad in 'bbl'")
    if is_good.all() and (gain == 1).all() and not offset.any():
        return None
    return Scaling(np.where(is_good, gain, np.nan)[order].astype(np.float32), offset[order].astype(np.float32))


def _unit(header: Header) -> Unit | None:
    units = [unit_named(title) for title in items(header, "z plot titles")]  # refuses a Raman shift as well
    unit = units[-1] if len(units) > 1 else None
    if _full_scale(header) != 1 or _has_reflectance_gains(header):
        return FRACTIONS.get(unit, unit) if unit else Unit.REFLECTANCE
    return unit


def _header_names(data: Path) -> list[str]:
    return [data.stem + ".hdr", data.name + ".hdr"]


def has_header(data: Path) -> bool:
    """Whether an ENVI header lies beside the data file."""
    return sibling(data, _header_names(data)) is not None


def is_class_map(path: Path) -> bool:
    """Whether the file is the header of an ENVI classification, as mpviewer writes them, and so of no spectra."""
    if path.suffix.lower() == ".hdr":
        with suppress(OSError), path.open("rb") as file:
            return CLASSIFICATION.encode() in file.read(200)
    return False


def read_envi(path: Path) -> StoredMap:
    """The map that `path` is the header or the data file of."""
    is_header = path.suffix.lower() == ".hdr"
    header_path = path if is_header else needed_sibling(path, _header_names(path), "ENVI header")
    header = read_header(header_path)
    data = needed_sibling(path, [path.stem + suffix for suffix in DATA_SUFFIXES], "data file") if is_header else path
    rows = integer(header, "lines", 1)
    columns = integer(header, "samples", 1)
    parameters = _opus_parameters(header_path)
    wavenumber, notes = _wavenumber(header, parameters, integer(header, "bands", 2))
    scaling = _scaling(header, np.argsort(wavenumber))
    if scaling and (bad := int(np.isnan(scaling.gain).sum())):
        notes += (f"The header marks {plural(bad, 'band')} as bad; such bands count as not measured.",)
    date = " ".join(items(header, "acquisition time")).upper()
    return StoredMap(
        path=path,
        format=SCALED_FORMAT if scaling else FORMAT,
        wavenumber=np.sort(wavenumber),
        unit=_unit(header),
        spectra=_spectra(header, data, (rows, columns, len(wavenumber)), bool(wavenumber[0] > wavenumber[-1])),
        scaling=scaling,
        spectrum_number=numbered(rows, columns),
        pixel_size_um=_pixel_size(header),
        notes=notes,
        settings=opus_settings(parameters) | stated_settings({Setting.DATE: date}),
    )
