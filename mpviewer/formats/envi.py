"""Reads ENVI maps: a text header beside a raw data file."""

import re
import tempfile
from pathlib import Path
from typing import Any

import numpy as np
from spectral.io import envi

from mpviewer.errors import InputError
from mpviewer.formats.spectral_map import SpectralMap
from mpviewer.formats.storage import RawSpectra, fingerprint
from mpviewer.formats.units import Unit, evident_unit, unit_named

DATA_SUFFIXES = (".dat", ".img", ".bip", ".bil", ".bsq", ".raw", ".bin", "")
LARGEST_HEADER = 16 * 2**20
MICROMETRES = {"m": 1e6, "meters": 1e6, "mm": 1e3, "millimeters": 1e3, "nm": 1e-3, "nanometers": 1e-3}
MICROMETRES |= dict.fromkeys(["um", "micrometers", "microns"], 1.0)
Header = dict[str, Any]


def _sibling(path: Path, names: list[str], what: str) -> Path:
    """The first of `names` beside `path`, in any letter case: files often come from Windows."""
    beside = [entry for entry in path.parent.iterdir() if entry.stem.lower().startswith(path.stem.lower())]
    for name in names:
        found = [entry for entry in beside if entry.name.lower() == name.lower() and entry.is_file()]
        if found:
            return min(found, key=lambda entry: entry.stem != Path(name).stem)
    raise InputError(f"has no {what} beside it (looked for {names[0]})")


def _header(path: Path) -> Header:
    if path.stat().st_size > LARGEST_HEADER:
        raise InputError(f"is too large for an ENVI header (over {LARGEST_HEADER // 2**20} MiB)")
    # `spectral` would decode in the locale's encoding. Every field that is used here is ASCII.
    text = path.read_text("ascii", errors="ignore").lower().strip()
    with tempfile.TemporaryDirectory() as folder:
        plain = Path(folder, "header")
        plain.write_text(re.sub(r"\Aenvi", "ENVI", text) + "\n")
        try:
            fields = envi.read_envi_header(plain)
        except envi.FileNotAnEnviHeader:
            raise InputError("is not an ENVI header: its first line is not 'ENVI'") from None
        except envi.EnviHeaderParsingError:
            raise InputError("has a list that opens with { and does not end with }") from None
    return {key: value for key, value in fields.items() if value not in ("", [""])}


def _items(header: Header, key: str) -> list[str]:
    value = header.get(key, [])
    return [item for item in value if item] if isinstance(value, list) else [value]


def _numbers(key: str, items: list[str]) -> np.ndarray:
    try:
        return np.array(items, float)
    except ValueError:
        raise InputError(f"has something other than numbers in '{key}'") from None


def _whole(header: Header, key: str, least: int, default: str = "") -> int:
    text = str(header.get(key, default))
    if not re.fullmatch(r"\d{1,15}", text) or int(text) < least:
        raise InputError(f"needs a whole number of at least {least} for '{key}'" + (f", not '{text}'" if text else ""))
    return int(text)


def _wavenumber(header: Header, bands: int) -> np.ndarray:
    """In the file's own order."""
    axis = _numbers("wavelength", _items(header, "wavelength"))
    if len(axis) != bands:
        raise InputError(f"lists {len(axis)} wavelengths for {bands} bands" if len(axis) else "has no wavelength axis")
    if not (np.isfinite(axis).all() and (axis > 0).all() and abs(np.sign(np.diff(axis)).sum()) == bands - 1):
        raise InputError("has wavelengths that do not rise or fall steadily")
    name = str(header.get("wavelength units", "unknown"))
    if name in MICROMETRES:
        return 1e4 / (axis * MICROMETRES[name])
    if name != "unknown" and "wavenumber" not in name and "cm" not in name:
        raise InputError(f"has an axis in '{name}', which is neither wavenumber nor wavelength")
    return axis


def _pixel_size(header: Header) -> tuple[float, float] | None:
    """Without a unit ENVI means metres, but some exports mean millimetres. A size no microscope has is not used."""
    items = _items(header, "pixel size")
    scale = MICROMETRES.get(items.pop().partition("=")[2].strip(), 0) if items and "=" in items[-1] else 1e6
    size = np.round(_numbers("pixel size", items) * scale, 4)
    return (float(size[0]), float(size[1])) if len(size) == 2 and ((size > 0.05) & (size < 1000)).all() else None


def _spectra(header: Header, data: Path, shape: tuple[int, int, int], descending: bool) -> RawSpectra:
    rows, columns, bands = shape
    kind = np.dtype(envi.envi_to_dtype.get(str(header.get("data type")), "V1"))
    slab = {"bip": 1, "bil": columns, "bsq": rows * columns}.get(str(header.get("interleave")))
    if kind.kind not in "uif":
        raise InputError("needs a 'data type' of integers or real numbers")
    if slab is None:
        raise InputError("needs an 'interleave' of bip, bil or bsq")
    no_data = _numbers("data ignore value", _items(header, "data ignore value"))
    return RawSpectra(
        data,
        fingerprint(data.stat()),
        offset=_whole(header, "header offset", 0, "0"),
        dtype=kind.newbyteorder(">" if _whole(header, "byte order", 0, "0") else "<"),  # Thermo's export gives none
        count=rows * columns,
        bands=bands,
        slab=slab,
        descending=descending,
        no_data=float(no_data[0]) if len(no_data) else None,
    )


def _unit(header: Header, spectra: RawSpectra) -> tuple[Unit, tuple[str, ...]]:
    titles = _items(header, "z plot titles")
    if titles:
        unit_named(titles[0])  # refuses a Raman shift
    unit = unit_named(titles[-1]) if len(titles) > 1 else None
    if unit not in (None, Unit.TRANSMITTANCE, Unit.REFLECTANCE):
        return unit, ()
    sample = spectra.read(np.unique(np.linspace(0, spectra.count - 1, 32).astype(int)))
    if unit is None:
        unit = evident_unit(sample)
    elif (sample > 2).mean() > 0.5:  # "Transmittance" is written for per cent as well
        unit = Unit(f"%{unit}")
    else:
        return unit, ()
    return unit, (f"The file does not state its unit in full; its values were read as {unit}.",)


def read_envi(path: Path, unit: Unit | None = None) -> SpectralMap:
    """`path` is the header or the data file."""
    if path.suffix.lower() == ".hdr":
        header = _header(path)
        data = _sibling(path, [path.stem + suffix for suffix in DATA_SUFFIXES], "data file")
    else:
        header, data = _header(_sibling(path, [path.stem + ".hdr", path.name + ".hdr"], "ENVI header")), path
    rows, columns, bands = _whole(header, "lines", 1), _whole(header, "samples", 1), _whole(header, "bands", 2)
    wavenumber = _wavenumber(header, bands)
    spectra = _spectra(header, data, (rows, columns, bands), bool(wavenumber[0] > wavenumber[-1]))
    if wavenumber.min() > 3800:
        raise InputError(f"holds near-infrared spectra (from {wavenumber.min():.0f} cm-1), not mid-infrared ones")
    unit, notes = (unit, ()) if unit else _unit(header, spectra)
    number = np.arange(rows * columns, dtype=np.int32).reshape(rows, columns)
    return SpectralMap(path, "ENVI", np.sort(wavenumber), unit, spectra, number, _pixel_size(header), notes=notes)
