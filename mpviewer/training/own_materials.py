"""What a lab's labels stand for: a class that the table knows, or a material of its own."""

import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from enum import StrEnum

import numpy as np

from mpviewer.errors import InputError
from mpviewer.materials import FILTER, INVALID, OTHER, UNKNOWN, Material
from mpviewer.training.library import Library

OWN_FILTER = "own filter"  # the class of spectra that are labelled just "filter"
MOST_CLASSES, LONGEST_NAME = 200, 60
# Apart from each other and from the table's colours; they repeat after the last.
COLOURS = ("#b5002a", "#00b37a", "#ffb3f2", "#5c5c00", "#ff7a45", "#3d5afe", "#00808f", "#c9a3ff", "#b8860b", "#8b008b")
PLASTIC_NAME = re.compile(
    r"(?-i:\bP[A-Z]{1,4}\d*\b)|poly(?!sacch|chaet|pept|pod|p\b|\d)|(?<!non.)(?<!not.)(?<!non)plastic|epox|alkyd|acryl|"
    r"aramid|nylon|vinyl|styren|elast[ao]|rubber|silicon[e]|phenoxy|melamine|paint|varnish|\bt[iy]re|"
    r"\b(SAN|SBR|NBR|EPDM|EVOH|ASA|SBS|SEBS|FEP|ETFE|TPE|HDPE|LDPE|LLDPE)\b",
    re.IGNORECASE,
)
FILTER_NAME = re.compile(r"(?<!cigarette )filter|membrane|anodisc|substrate", re.IGNORECASE)


class Kind(StrEnum):
    PLASTIC = "plastic"
    NOT_PLASTIC = "not plastic"
    FILTER = "filter"


def likely_kind(name: str) -> Kind:
    """A material counts towards plastic totals only if its name, or the user, says that it is one."""
    if FILTER_NAME.search(name):
        return Kind.FILTER
    return Kind.PLASTIC if PLASTIC_NAME.search(name) else Kind.NOT_PLASTIC


def kind_of(material: Material) -> Kind:
    return Kind.FILTER if material.filter else Kind.PLASTIC if material.plastic else Kind.NOT_PLASTIC


def with_class_names(library: Library, materials: Mapping[str, Material], grades: bool) -> Library:
    """Spectra labelled "unknown" or "other" become examples of what is none of the classes."""
    library = library.named({**materials, OTHER: Material(OTHER, OTHER, False, "")}, grades)
    meant = {UNKNOWN: OTHER, FILTER: OWN_FILTER}
    names = np.array([meant.get(name, name) for name in library.material.tolist()])
    for name in np.unique(names).tolist():
        if name == INVALID or len(name) > LONGEST_NAME or not name.isprintable():
            raise InputError(f"{name[:LONGEST_NAME]!r} cannot be the name of a material")
    if len(set(names) | materials.keys()) > MOST_CLASSES:
        raise InputError(f"has {len(set(names))} different labels; a label is a material, not the name of a spectrum")
    return replace(library, material=names)


def new_names(library: Library, materials: Collection[str]) -> list[str]:
    return [name for name in dict.fromkeys(library.material.tolist()) if name not in (*materials, OTHER)]


def own_materials(names: Sequence[str], kinds: Mapping[str, Kind], earlier: Sequence[Material]) -> tuple[Material, ...]:
    """The `earlier` ones, and then the new `names`."""
    stated = {name.casefold(): kind for name, kind in kinds.items()}
    if stray := [name for name in kinds if name.casefold() not in map(str.casefold, names)]:
        raise InputError(f"'{stray[0]}' is not among its new materials ({', '.join(names) or 'there are none'})")
    added = []
    for number, name in enumerate(names, len(earlier)):
        kind = stated.get(name.casefold()) or likely_kind(name)
        added.append(
            Material(name, name, kind == Kind.PLASTIC, COLOURS[number % len(COLOURS)], None, kind == Kind.FILTER)
        )
    return (*earlier, *added)
