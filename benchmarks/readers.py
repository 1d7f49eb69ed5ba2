"""Times each reader on a small and a large generated file, and counts how often a missing unit is inferred.

python benchmarks/readers.py [speed] [units]
"""

import sys
import tempfile
from functools import partial
from pathlib import Path

import numpy as np
from common import DATA, per_cent, seconds, table

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "tests"))
import map_files as files

from mpviewer import open_map, read_spectra
from mpviewer.formats.unit_inference import settled_unit, spread
from mpviewer.formats.units import Unit, UnitNeededError, from_absorbance

AXIS = np.arange(712.0, 4001.0, 4)
SIZES = (16, 16), (240, 240)
MAPS = {
    "OMNIC": files.omnic,
    "OMNIC, classic layout": partial(files.omnic, classic=True),
    "ENVI, BIP": files.envi,
    "ENVI, BSQ": partial(files.envi, interleave="bsq"),
    "ENVI in a zip": files.zipped,
    "Agilent tile": files.agilent_tile,
    "Agilent mosaic, tiles of 16 × 16": partial(files.agilent_mosaic, tile=(16, 16)),
    "PerkinElmer": files.perkinelmer,
    "PTIR 4": files.ptir4,
    "PTIR 5": files.ptir5,
    "Table of pixels": files.pixel_table,
}
REAL = ["omnic_spa/sample1.spa", "omnic_spa/iN10_HPHT_IIa_diamond.SPA", "omnic_spa/wodger.spg", "opus/ftir_ps.0"]
REAL += ["perkinelmer/spectra.sp", "spc/POLYS.SPC", "jcamp/fitr_nitrocellulose.jdx", "jasco/243.jws"]
MISLABELLED = [  # what the values are, and what the file says
    (Unit.TRANSMITTANCE_PERCENT, Unit.ABSORBANCE),
    (Unit.TRANSMITTANCE, Unit.ABSORBANCE),
    (Unit.ABSORBANCE, Unit.TRANSMITTANCE_PERCENT),
]


def spectra(count: int, axis: np.ndarray = AXIS) -> np.ndarray:
    return (files.banded(axis) + np.random.default_rng(0).normal(0, 0.002, (count, len(axis)))).round(5).astype("f4")


def milliseconds(work, repeats: int = 3) -> str:
    return f"{1000 * seconds(work, repeats):,.1f}"


def map_row(name: str) -> list[str]:
    cells = [name]
    for shape in SIZES:
        with tempfile.TemporaryDirectory() as folder:
            path = MAPS[name](Path(folder), spectra(shape[0] * shape[1]).reshape(*shape, -1), AXIS)
            opened = open_map(path)
            cells.append(milliseconds(partial(open_map, path), 1 if name == "Table of pixels" else 3))
            cells.append(milliseconds(lambda each=opened: [each.read(chunk).size for chunk in each.chunks(1024)]))
    return cells


def text(path: Path, count: int, in_rows: bool) -> Path:
    rows = [["cm-1", *AXIS], *([f"s{number}", *values] for number, values in enumerate(spectra(count)))]
    path.write_text(files.table_text(rows if in_rows else zip(*rows, strict=True)))
    return path


def single_rows(folder: Path):
    fine = np.linspace(400, 4000, 100_000)
    paths = [
        *(
            text(folder / f"{count} in {how}.csv", count, how == "rows")
            for how in ("columns", "rows")
            for count in (1, 5000)
        ),
        *(
            write(folder / f"{len(axis)} bands.{suffix}", axis, files.banded(axis))
            for write, suffix in ((files.asp, "asp"), (files.jcamp, "jdx"))
            for axis in (AXIS, fine)
        ),
        *(DATA / "instruments" / name for name in REAL),
    ]
    for path in paths:
        yield path.name, f"{path.stat().st_size / 1000:,.0f}", milliseconds(partial(read_spectra, path))


def speed() -> None:
    header = [f"{rows} × {columns}: {step}, ms" for rows, columns in SIZES for step in ("open", "read all")]
    table(f"Maps of {len(AXIS)} bands, from the disk's cache", ["Format", *header], map(map_row, MAPS))
    with tempfile.TemporaryDirectory() as folder:
        table("Single spectra", ["File", "kB", "ms"], single_rows(Path(folder)))


def unit_outcome(unit: Unit, stated: Unit | None, wavenumber: np.ndarray, values: np.ndarray) -> str:
    try:
        return "right" if settled_unit(stated, None, wavenumber, values)[0].is_light == unit.is_light else "wrong"
    except UnitNeededError:
        return "asked"


def some_spectra(path: Path) -> tuple[np.ndarray, np.ndarray]:
    """A set's wavenumbers, and the absorbance of up to 200 of its spectra."""
    stored = np.load(path)
    return stored["wavenumber"], stored["absorbance"][spread(len(stored["absorbance"]), 200)]


def unit_row(path: Path) -> list[object]:
    """Each spectrum alone, as a file of its own would be."""
    wavenumber, chosen = some_spectra(path)
    cells = [path.stem, len(chosen)]
    doubted = []
    for unit in (Unit.ABSORBANCE, Unit.TRANSMITTANCE, Unit.TRANSMITTANCE_PERCENT):
        files = from_absorbance(chosen, unit)[:, None]
        doubted += [unit_outcome(unit, unit, wavenumber, values) == "asked" for values in files]
        outcomes = [unit_outcome(unit, None, wavenumber, values) for values in files]
        cells.append(" / ".join(str(outcomes.count(each)) for each in ("right", "asked", "wrong")))
    return [*cells, per_cent(np.mean(doubted))]


def mislabelled_row(path: Path) -> list[object]:
    """Each spectrum alone, under the title of the wrong unit."""
    wavenumber, chosen = some_spectra(path)
    cells = [path.stem, len(chosen)]
    for unit, stated in MISLABELLED:
        files = from_absorbance(chosen, unit)[:, None]
        cells.append(sum(unit_outcome(unit, stated, wavenumber, values) == "wrong" for values in files))
    return cells


def units() -> None:
    header = ["Set", "Spectra", "Absorbance", "T", "%T", "Rightly stated, yet asked, %"]
    paths = [*sorted(DATA.glob("evaluate/*.npz")), DATA / "train/usgs_minerals.npz", DATA / "train/pnnl_solids.npz"]
    table("A unit that is not stated: right / asked / wrong", header, map(unit_row, paths))
    header = ["Set", "Spectra", *(f"{unit} as {stated}" for unit, stated in MISLABELLED)]
    table("A unit that is wrongly stated, and believed", header, map(mislabelled_row, paths))


if __name__ == "__main__":
    for part in sys.argv[1:] or ["speed", "units"]:
        {"speed": speed, "units": units}[part]()
