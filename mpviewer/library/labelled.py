"""Labelled spectra, and the sets that the shipped model learns from: NAME.npz beside NAME.csv."""

import csv
import re
import unicodedata
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np

from mpviewer.errors import InputError
from mpviewer.materials import GRADES, Material
from mpviewer.model import optics
from mpviewer.model.preprocessing import resampled

UNSURE = "unsure"  # neither trained on nor scored
ROW_FIELDS = ("material", "specimen", "source", "mode", "suspect")
WHOLE_BAND = 0.99  # the share of a band on the simulator's axis that must have been measured


@dataclass(frozen=True)
class Library:
    """n labelled spectra on one axis. Each of ROW_FIELDS is (n,), and indexing selects rows."""

    wavenumber: np.ndarray  # (bands,) cm⁻¹
    absorbance: np.ndarray  # (n, bands); NaN where not measured
    material: np.ndarray
    specimen: np.ndarray  # rows that share it are of one physical specimen
    source: np.ndarray  # the set that each row came from
    mode: np.ndarray  # ATR, transmission or reflectance
    suspect: np.ndarray  # true where the label is in doubt
    notes: tuple[str, ...] = ()  # what the user should know about how the spectra were read
    kinds: Mapping[str, str] = field(default_factory=dict)  # "plastic", "not plastic" or "filter", by label, if stated

    def __len__(self) -> int:
        return len(self.absorbance)

    def __getitem__(self, rows: np.ndarray) -> "Library":
        return replace(self, **{name: getattr(self, name)[rows] for name in ("absorbance", *ROW_FIELDS)})

    def named(self, materials: Mapping[str, Material], grades: bool = False) -> "Library":
        """The library with each label that spells a material, short or in full, replaced by that material's name.

        With `grades`, HDPE and its like become their polymer too. Other labels take their first spelling.
        """
        names = {_key(text): name for name in materials for text in GRADES.get(name, ())} if grades else {}
        names |= {_key(text): name for name, material in materials.items() for text in (material.title, name)}
        return replace(self, material=np.array([names.setdefault(_key(text), text) for text in self.material.tolist()]))


def library_of(wavenumber: np.ndarray, absorbance: np.ndarray, label: np.ndarray, specimen: np.ndarray) -> Library:
    """A library on an ascending axis, of spectra (n, bands) from one source that does not say how it measured."""
    order = wavenumber.argsort()
    source, mode, suspect = (np.full(len(absorbance), value) for value in ("own", "unstated", False))
    return Library(wavenumber[order], absorbance[:, order], label, specimen, source, mode, suspect)


def _key(label: str) -> str:
    return re.sub(r"[\s()_,-]|\.$", "", unicodedata.normalize("NFKC", label).casefold())


def read_arrays(path: Path) -> tuple[np.ndarray, np.ndarray]:
    """A set's wavenumbers (bands,) in cm⁻¹ and absorbance (n, bands). Its labels are not opened."""
    with np.load(path) as data:
        return data["wavenumber"].astype(float), data["absorbance"].astype(np.float32)


def read_table(path: Path) -> list[dict[str, str]]:
    """The rows of a CSV file, each by the titles of its columns."""
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def _mode(row: dict[str, str]) -> str:
    if row["mode"] == "reflectance":
        return "reflectance"
    label = row["label"].lower()  # the Primpke library marks its few transmission spectra only in their names
    return "transmission" if "transm" in label or label.endswith("_tr") else "ATR"


def read_set(path: Path) -> Library:
    """One set on its own axis, without its `unsure` rows."""
    rows = read_table(path.with_suffix(".csv"))
    library = Library(
        *read_arrays(path),
        material=np.array([row["material"] for row in rows]),
        specimen=np.array([row["specimen"] for row in rows]),
        source=np.full(len(rows), path.stem),
        mode=np.array([_mode(row) for row in rows]),
        suspect=np.array([bool(row["suspect"]) for row in rows]),
    )
    return library[library.material != UNSURE]


def on_axis(wavenumber: np.ndarray, spectra: np.ndarray) -> np.ndarray:
    """Spectra (n, bands) as (n, len(optics.AXIS)) on the simulator's axis, NaN where they were not measured."""
    return resampled(wavenumber, spectra, optics.AXIS, optics.STEP, WHOLE_BAND)


def joined(sets: Sequence[Library]) -> Library:
    """One library on the simulator's axis, with the rows of all `sets` in order, and each of their notes once."""
    absorbance = np.concatenate([on_axis(part.wavenumber, part.absorbance) for part in sets])
    columns = {name: np.concatenate([getattr(part, name) for part in sets]) for name in ROW_FIELDS}
    notes = tuple(dict.fromkeys(note for part in sets for note in part.notes))
    kinds = {label: kind for part in sets for label, kind in part.kinds.items()}
    return Library(optics.AXIS, absorbance, **columns, notes=notes, kinds=kinds)


def read_folder(folder: Path) -> Library:
    """Every set in a folder as one library on the simulator's axis, without the `suspect` rows."""
    paths = sorted(folder.glob("*.npz"))
    if not paths:
        raise InputError("no labelled sets (NAME.npz with NAME.csv) in this folder", folder)
    library = joined([read_set(path) for path in paths])
    return library[~library.suspect]
