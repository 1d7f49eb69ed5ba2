"""The filters that labs use, and the class that the network gives each."""

from collections.abc import Iterable
from dataclasses import dataclass

from mpviewer.errors import InputError
from mpviewer.materials import BLANK, GRADES, MAP_ONLY, PAPER, UNKNOWN, Material

NO_FILTER = "none"  # the map lies wholly on particles
MINERAL = "mineral"


@dataclass(frozen=True)
class FilterKind:
    """What a user can say that the filter is."""

    name: str
    title: str
    material: str  # the class that its bare surface counts as
    recognised: bool = True  # false if the network has no class for it, and may call it anything


FILTER_KINDS = (
    FilterKind("paper", "paper", PAPER),
    FilterKind("mirror", "a mirror or metal-coated membrane", BLANK),
    FilterKind("window", "an infrared window", BLANK),
    FilterKind("silicon", "silicon", BLANK),
    FilterKind("steel", "steel mesh", BLANK),
    FilterKind("alumina", "alumina", MINERAL, recognised=False),
    FilterKind("glass", "glass fibre", MINERAL, recognised=False),
    FilterKind("PC", "PC", "PC"),
    FilterKind("PTFE", "PTFE", "PTFE"),
    FilterKind("nylon", "nylon (PA)", "PA"),
    FilterKind("cellulose-ester", "cellulose ester", "CA", recognised=False),
    FilterKind(NO_FILTER, "absent", ""),
)
OTHER_NAMES = {
    "mirror": ("gold", "silver", "aluminium"),
    "steel": ("mesh", "steel-mesh"),
    "alumina": ("anodisc",),
    "glass": ("glass-fibre", "glass-fiber", "quartz"),
    "PC": ("polycarbonate",),
    "cellulose-ester": ("MCE", "nitrocellulose"),
}
FILMS = ("protein", "wax_fat", "plant", "chitin")  # what a sample leaves all over a filter
MEMBRANE_POLYMERS = ("PC", "PTFE", "PA", "CA", "PSU")


def _folded(name: str) -> str:
    return name.casefold().replace(" ", "-")


def filter_kind(name: str, materials: dict[str, Material]) -> FilterKind:
    """The kind that `name` stands for: one of `FILTER_KINDS`, or any of the materials, in any case of letters."""
    for kind in FILTER_KINDS:
        if _folded(name) in map(_folded, (kind.name, *OTHER_NAMES.get(kind.name, ()))):
            return kind
    for material in materials.keys() - set(MAP_ONLY):
        if _folded(name) in map(_folded, (material, *GRADES.get(material, ()))):
            return FilterKind(material, material, material)
    kinds = ", ".join(kind.name for kind in FILTER_KINDS)
    raise InputError(f"'{name}' is no filter; name one of {kinds}, or a material of the model")


def filter_title(filter_materials: Iterable[str]) -> str:
    """Words for what a filter of these classes is, to follow "The filter is taken to be"."""
    titles = {
        BLANK: "a surface without bands of its own, such as a mirror, mesh, window, silicon or alumina",
        PAPER: "paper",
        MINERAL: "a mineral, such as glass fibre or alumina",
        UNKNOWN: "a material that the model does not know",
    }
    return ", and in part ".join(titles.get(name, name) for name in filter_materials)
