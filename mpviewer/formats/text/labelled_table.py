"""Reads a table of spectra in which each has a label."""

import re
import unicodedata
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from mpviewer.errors import InputError, naming
from mpviewer.formats.spectra import converted, stored_spectra
from mpviewer.formats.stored_spectra import StoredSpectra
from mpviewer.formats.text.cells import MISSING
from mpviewer.formats.text.rows import TOTALS
from mpviewer.formats.text.titles import names_axis
from mpviewer.formats.units import Unit

STATISTICS = TOTALS | {"mean", "average", "median", "std", "sd", "stdev"}
LABEL_TITLES = ("material", "polymer", "class", "label", "polymertype", "polymerid", "materialtype", "type")
OPEN_SPECY_TITLES = ("spectrumidentity", "materialclass", "samplename")  # the first that a spectrum has
NAME_TITLES = ("name", "substance", "compound", "polymergroup", "group")  # if several columns have words
KIND_TITLES = ("kind", "plastic", "isplastic")
KIND_WORDS = {
    "plastic": ("plastic", "yes", "y", "true", "1", "ja", "wahr"),
    "not plastic": ("not plastic", "non plastic", "nonplastic", "no", "n", "false", "0", "nein", "falsch"),
    "filter": ("filter",),
}
_KINDS = {word: kind for kind, words in KIND_WORDS.items() for word in words} | dict.fromkeys(MISSING, "")


@dataclass(frozen=True, eq=False)
class LabelledSpectra:
    """Spectra in absorbance, with (n,) arrays of the label and the specimen of each."""

    wavenumber: np.ndarray  # cm⁻¹, ascending
    absorbance: np.ndarray  # (n, bands); NaN where not measured
    label: np.ndarray
    specimen: np.ndarray  # spectra that share it are of one specimen
    notes: tuple[str, ...]
    kinds: dict[str, str]  # a key of KIND_WORDS for each label for which the table states one


def _kind(cell: str) -> str | None:
    return _KINDS.get(cell.lower(), _KINDS.get(re.sub("[_-]", " ", cell.lower())))


def _kind_cells(table: StoredSpectra) -> list[str] | None:
    """A column of such a title that holds other words, as PE and PP under "plastic", states no kinds."""
    fields = filter(None, map(table.field, KIND_TITLES))
    return next((cells for cells in fields if None not in map(_kind, cells)), None)


def _kinds(table: StoredSpectra, labels: list[str]) -> dict[str, str]:
    kinds: dict[str, str] = {}
    for label, cell, place in zip(labels, _kind_cells(table) or (), table.places, strict=False):
        kind = _kind(cell)
        if kind and kinds.setdefault(label, kind) != kind:
            raise InputError(f"{place} calls '{label}' {kind}, but an earlier one calls it {kinds[label]}")
    return kinds


def _open_specy_labels(table: StoredSpectra) -> list[str] | None:
    if not table.field(*OPEN_SPECY_TITLES[:2]):
        return None
    rows = zip(*filter(None, map(table.field, OPEN_SPECY_TITLES)), table.places, strict=True)
    return [next(cell for cell in cells if cell.lower() not in MISSING) for cells in rows]


def _labels(table: StoredSpectra, only_label: str) -> list[str]:
    other_fields = table.field("specimen"), table.field("unit", "units"), _kind_cells(table)
    fields = table.worded_fields() or table.fields.values()
    candidates = [cells for cells in fields if not any(cells is other for other in other_fields)]
    beside_axis = next((cells for title, cells in table.fields.items() if names_axis(title)), None)
    labels = (
        table.field(*LABEL_TITLES)
        or _open_specy_labels(table)
        or ([only_label] if only_label and len(table.places) == 1 else None)
        or (candidates[0] if len(candidates) == 1 else None)
        or table.field(*NAME_TITLES)
        or (beside_axis if beside_axis in candidates else None)
    )
    if labels is None:
        several = "has several columns or rows that could hold the labels"
        cause = several if candidates else "has no labels, or not one title for each column"
        raise InputError(f"{cause}; give the labels the title 'material'")
    if all(label.lower() in STATISTICS for label in labels):
        raise InputError("has no labels; give the labels the title 'material'")
    for label, place in zip(labels, table.places, strict=True):
        if not label:
            raise InputError(f"{place} has no label")
        if "\ufffd" in label:
            raise InputError(f"{place} has a label in another encoding than the rest; save the table as 'CSV UTF-8'")
    return [unicodedata.normalize("NFC", label) for label in labels]  # macOS writes é as two characters


def read_labelled_table(path: Path, unit: Unit | None = None, only_label: str = "") -> LabelledSpectra:
    """The spectra and their labels, without rows of statistics such as a mean.

    A spectrum without a `specimen` is its own, named after its place in the file. `only_label` is for a file that
    holds a single spectrum, with no field that is titled as a label.
    """
    with naming(path):
        table = stored_spectra(path)
        labels = _labels(table, only_label)
        kinds = _kinds(table, labels)
        spectra = converted(path, table, unit)
    stated = table.field("specimen") or table.places
    specimens = [specimen or place for specimen, place in zip(stated, table.places, strict=True)]
    kept = np.array([label.lower() not in STATISTICS for label in labels])
    notes = [
        f"The {labels[row]} in {table.places[row]} is no material, and was left out." for row in np.flatnonzero(~kept)
    ]
    return LabelledSpectra(
        spectra.wavenumber,
        spectra.absorbance[kept],
        np.array(labels)[kept],
        np.array(specimens)[kept],
        (*spectra.notes, *notes[:3]),
        kinds,
    )
