"""A model's templates as references for a library search, and the ways of measuring in which any are rendered."""

import numpy as np

from mpviewer.materials import OTHER
from mpviewer.model import optics
from mpviewer.model.preprocessing import Preprocessing
from mpviewer.model.search.engine import Form, References
from mpviewer.model.search.similarity import TEMPLATES
from mpviewer.model.templates import WEAK, Templates

# Peak optical depths. The two paths saturate much alike, so they take turns.
TRANSMITTED_DEPTHS = (1.0, 15.0)
DIFFUSE_DEPTHS = (4.0, 60.0)
SURFACE_SHARE = 0.3  # of the light of each path that reaches the detector
TRANSMITTED_SHARE = 0.3
DIFFUSE_SHARE = 0.15


def microscope_forms(k: np.ndarray) -> list[Form]:
    """How particles with the absorption index `k` (n, len(optics.AXIS)) look in a microscope, from thin to thick."""
    surface = optics.front_surface(optics.refractive_index(k), k)
    glare = SURFACE_SHARE * surface
    depth = optics.optical_depth(k, 1.0)
    light = [("surface reflection", surface)]
    for peak in TRANSMITTED_DEPTHS:
        light.append(("transmission", glare + TRANSMITTED_SHARE * optics.transmitted(peak * depth)))
    for peak in DIFFUSE_DEPTHS:
        light.append(("diffuse reflection", glare + DIFFUSE_SHARE * optics.diffusely_reflected(peak * depth)))
    return [(name, optics.absorbance(values)) for name, values in light]


def _specimens(templates: Templates, material: str) -> np.ndarray:
    """k(ν) of its prototypes, and of one with the weak bands that only paper or a thick piece shows."""
    k = templates.prototypes[material]
    if WEAK + material not in templates.residues:
        return k
    return np.vstack([k, np.maximum(np.median(k, 0), np.median(templates.residues[WEAK + material], 0))])


class Matcher(References):
    """The references that serve where a lab has added no library."""

    def __init__(self, templates: Templates, settings: Preprocessing) -> None:
        prototypes = {name: _specimens(templates, name) for name in templates.prototypes if name != OTHER}
        k = np.concatenate(list(prototypes.values()))

        def render(rows: np.ndarray) -> list[Form]:
            attenuated = optics.attenuated_total_reflection(optics.refractive_index(k[rows]), k[rows])
            return [("ATR", optics.absorbance(attenuated)), *microscope_forms(k[rows])]

        super().__init__(TEMPLATES, np.repeat(list(prototypes), [*map(len, prototypes.values())]), render, settings)
