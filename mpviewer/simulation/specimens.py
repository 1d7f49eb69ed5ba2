"""Draws the absorption index k(ν) of simulated specimens: a material, its variation, and what lies on or in it.

Every k(ν) is (specimens, bands).
"""

from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np
from scipy import ndimage

from mpviewer.materials import OTHER, PAINT, PAPER, PLASTICS
from mpviewer.model.optics import AXIS, STEP
from mpviewer.model.templates import WEAK, Templates
from mpviewer.simulation import band_tables
from mpviewer.simulation.draws import Draws, wiggles

CARBONYL_OVERTONE = (AXIS > 3340) & (AXIS < 3600)
CARBONYL_BELOW = np.searchsorted(AXIS, (AXIS[CARBONYL_OVERTONE] + 16) / 2)
# 1 where polymers have their fundamentals. Elsewhere an ATR spectrum shows mostly its crystal, damp and noise.
FUNDAMENTALS = np.interp(AXIS, [1780, 1830, 2740, 2830, 3090, 3140], [1, 0, 0, 1, 1, 0]).astype(np.float32)
PRISTINE_SHARE = 0.5  # of the ordinary specimens of a material whose weak bands are known
PAPER_LIKE_SHARE = 0.5  # of cellulose
INVENTED_SHARE = 0.75  # of the materials outside the classes
NEAR_MISS_SHARE = 0.6  # of those
SYNTHETIC = (*PLASTICS, OTHER)


@dataclass(frozen=True)
class Soil:
    """Something that lies on or in specimens. Amounts are its peak, relative to the specimen's own."""

    shape: str  # the name of a residue or a material
    chance: float
    most: float  # on a synthetic material
    most_on_natural: float  # less, because natural materials resemble dirt
    most_on: Mapping[str, float] = field(default_factory=dict)  # exceptions
    span: float = 40  # from the most to the least


# These have sharp bands that natural matter lacks, and can be named under several times as much of it.
DISTINCT = {"PE": 6.0, "PP": 4.0, "PET": 3.5, "PS": 3.0, "PVC": 2.0, "PAN": 2.0, "CA": 2.0, "PA": 1.5, "PMMA": 1.5}
UNDER_SUGARS = DISTINCT | {PAINT: 0.25}  # more cellulose on a vinyl paint would make it cellulose acetate
HYDROPHILIC = dict.fromkeys(("CA", "PA", "PVOH", PAPER, "plant", "protein", "chitin"), 0.8)
BLENDED_IN = ("PE", "PP", "EVA", "PET")
SOILS = (
    Soil("biofilm", 0.35, 2.0, 0.6, {PAINT: 0.7}),
    Soil("marine", 0.12, 0.3, 0.09),
    Soil("oxidation", 0.25, 0.35, 0.1),
    Soil("oxidation", 0.18, 0, 0, {"PE": 0.4, "PP": 0.3}, span=6),  # long in the sun
    Soil("water", 0.1, 0.5, 0.5),
    Soil("water", 0.15, 0, 0, HYDROPHILIC, span=5),
    Soil("mineral", 0.2, 1.0, 0.3, {PAPER: 2.0}),
    Soil("protein", 0.1, 1.0, 0.4, {"PA": 0.4, "PE": 2.0, "PP": 2.0, "wax_fat": 2.0}),
    Soil("chitin", 0.04, 0.5, 0.3, UNDER_SUGARS, span=8),
    Soil("second polymer", 0.08, 0.4, 0, {OTHER: 0}, span=8),  # of a blend, a laminate or an adhesive
    Soil("silicone", 0.04, 0.15, 0.05),
    Soil("silicone", 0.12, 0, 0, {"protein": 0.4, PAPER: 0.2}, span=8),  # the finish of a textile
    Soil("additive", 0.3, 0.12, 0.04, {PAPER: 0.12}),
    Soil("cellulose", 0.09, 0.8, 0.3, UNDER_SUGARS, span=8),
    Soil("plant", 0.09, 0.8, 0.3, UNDER_SUGARS, span=8),
    Soil("fat", 0.25, 0.05, 0.6, {"mineral": 0.2, "cellulose": 0.35}, span=12),
    Soil("cutin", 0.3, 0, 0, {"plant": 2.5}, span=12),
    Soil("paraffin", 0.2, 0, 0, {"protein": 1.5}, span=8),
    Soil("protein", 0.3, 0, 0, {"wax_fat": 1.5}, span=8),
)


def _peak(k: np.ndarray) -> np.ndarray:
    return k.max(1, keepdims=True).clip(1e-6)


def pure_cellulose(templates: Templates, draw: Draws) -> np.ndarray:
    """k(ν) of cellulose with its weak bands. It is the median of the prototypes, as some hold a filler or a size."""
    k = np.tile(np.median(templates.prototypes[PAPER], 0), (draw.count, 1))
    if WEAK + PAPER not in templates.residues:
        return k
    return np.maximum(k, draw.rows(templates.residues[WEAK + PAPER]))


class Specimens:
    """Draws specimens from a model's templates."""

    def __init__(
        self, templates: Templates, rng: np.random.Generator, invented_share: float = INVENTED_SHARE, bank: int = 2048
    ) -> None:
        """`invented_share` of the `other` materials are made up, and the rest come from the templates."""
        self.templates = templates
        self.rng = rng
        self._invented_share = invented_share
        self._broad = wiggles(rng, bank, len(AXIS), 60)
        self._narrow = wiggles(rng, bank, len(AXIS), 10)
        self._overtones = np.array([band_tables.random_overtones(rng) for _ in range(bank)])
        self._organics = np.array([band_tables.random_organic(rng) for _ in range(3 * bank)])
        organic = [k for name, k in templates.prototypes.items() if name not in ("mineral", PAINT)]
        self._any = np.concatenate([Draws(rng, 32).rows(k) for k in organic])
        sources = templates.residues | templates.prototypes | {"additive": self._organics}
        if common := [templates.prototypes[name] for name in BLENDED_IN if name in templates.prototypes]:
            sources["second polymer"] = np.concatenate([Draws(rng, 16).rows(k) for k in common])
        self._soils = [soil for soil in SOILS if soil.shape in sources]
        # A material must look the same as dirt and alone, or the difference would be evidence of a plastic beneath it.
        shapes = dict.fromkeys(soil.shape for soil in self._soils)
        sources |= {name: self.clean(name, bank // 4) for name in shapes if name in templates.prototypes}
        self._shapes = {name: sources[name] / _peak(sources[name]) for name in shapes}

    @property
    def has_leaves(self) -> bool:
        """Whether the templates hold the layers of a leaf; those of older models do not."""
        return "cutin" in self.templates.residues

    def _known(self, name: str, draw: Draws) -> np.ndarray:
        """A prototype, often blended with another, and moved along the directions in which specimens differ."""
        prototypes = self.templates.prototypes[name]
        variation = self.templates.variation[name]
        k = draw.rows(prototypes)
        if name != OTHER:
            k += draw.chance(0.5) * draw.uniform(0, 0.5) * (draw.rows(prototypes) - k)
            k += 0.5 * self.rng.standard_normal((draw.count, len(variation)), np.float32) @ variation
        return k.clip(0)

    def _near_misses(self, draw: Draws) -> np.ndarray:
        """Hard negatives: the C-H region and carbonyl of a real material, with a fingerprint that is not its own."""
        k = draw.rows(self._any)
        shift = draw.uniform(5, 22) * np.where(draw.chance(0.5), 1, -1) + 7 * draw.rows(self._broad)
        shifted = np.take_along_axis(k, (np.arange(len(AXIS)) + shift).astype(int).clip(0, len(AXIS) - 1), 1)
        invented = draw.rows(self._organics) * _peak(k) * draw.log_uniform(0.4, 1.5)
        foreign = np.where(draw.chance(0.4), shifted + 0.3 * draw.uniform(0, 1) * invented, invented)
        own = ((AXIS - draw.uniform(1350, 1700)) / 40).clip(0, 1)
        return own * k + (1 - own) * foreign

    def _other(self, draw: Draws) -> np.ndarray:
        """Real materials outside the classes, invented ones, and near misses."""
        kind = draw.uniform(0, 1)
        is_real = kind < 1 - self._invented_share
        is_near_miss = kind >= 1 - NEAR_MISS_SHARE * self._invented_share
        compounds = draw.rows(self._organics) * draw.uniform(0.1, 0.6)
        invented = np.where(is_near_miss, self._near_misses(draw), compounds)
        k = np.where(is_real, self._known(OTHER, draw), invented)
        bare = kind[:, 0] > 0.97  # the marine residue alone, so that it is no evidence for the PE and PP it lay on
        k[bare] = 0.2 * draw.rows(self._shapes["marine"])[bare]
        return k

    def _varied(self, k: np.ndarray, unknown: np.ndarray | float = 1.0) -> np.ndarray:
        """Orientation, crystallinity and processing change the height, width and place of bands a little.

        `unknown` scales the weak bands that are guessed.
        """
        draw = Draws(self.rng, len(k))
        slope = np.gradient(k, axis=1)
        shift = draw.rows(self._broad) * (draw.uniform(0.5, 3) / STEP)
        moved = k + slope * shift + np.gradient(slope, axis=1) * draw.uniform(-0.4, 0.9)
        gain = draw.uniform(0, 0.3) * draw.rows(self._broad) + draw.uniform(0, 0.25) * draw.rows(self._narrow)
        k = np.maximum(moved, 0.4 * k) * np.exp(gain + draw.normal(0.3) * np.log(AXIS / 1500) + draw.normal(0.25))
        # What baseline removal and ATR's short path hide: the wings of bands, and overtones, the carbonyl's above all.
        weak = ndimage.uniform_filter1d(k, 60, mode="nearest") * draw.log_uniform(0.01, 0.3)
        weak[:, CARBONYL_OVERTONE] += k[:, CARBONYL_BELOW] * draw.uniform(0, 0.015)
        weak += draw.rows(self._overtones) * (_peak(k) * draw.log_uniform(3e-4, 0.02))
        return k + unknown * weak

    def clean(self, name: str, count: int, thick: np.ndarray | bool = False) -> np.ndarray:
        """k(ν) of unsoiled specimens. Those flagged `thick`, (count, 1), lose the faint dirt of the templates too."""
        draw = Draws(self.rng, count)
        k = self._other(draw) if name == OTHER and self._invented_share else self._known(name, draw)
        k = (k - thick * _peak(k) * draw.log_uniform(0.003, 0.04)).clip(0)
        k = np.maximum(k, 0.05 * ndimage.uniform_filter1d(k, 20))  # no solid is clear right beside a strong band
        if WEAK + name not in self.templates.residues:
            return self._varied(k)
        pristine = thick | draw.chance(PRISTINE_SHARE)
        weak = draw.rows(self.templates.residues[WEAK + name])
        if name == PAPER:  # its O-H band is a fundamental too, and its table is of filter paper, not of every fibre
            return self._varied(np.maximum(k, weak * draw.chance(PAPER_LIKE_SHARE)))
        k = np.maximum(np.where(pristine, k * FUNDAMENTALS, k), weak)
        return self._varied(k, np.where(thick, np.float32(0.06), np.where(pristine, np.float32(0.25), np.float32(1))))

    def filter_paper(self, count: int) -> np.ndarray:
        """k(ν) of filter papers, half of them with a little of the dirt that a sample leaves."""
        draw = Draws(self.rng, count)
        k = self._varied(pure_cellulose(self.templates, draw), 0.1)
        return k + self.dirt(np.full(count, PAPER)) * _peak(k) * draw.sometimes(0.5, 0.1, 0.6)

    def dirt(self, materials: np.ndarray) -> np.ndarray:
        """(specimens, bands) what soils each specimen, relative to its own peak."""
        names, material = np.unique(materials, return_inverse=True)
        total = np.zeros((len(materials), len(AXIS)), np.float32)
        for soil in self._soils:
            usual = [soil.most if name in SYNTHETIC else soil.most_on_natural for name in names]
            most = np.array(list(map(soil.most_on.get, names, usual)), np.float32)[material]
            rows = np.flatnonzero((self.rng.random(len(materials)) < soil.chance) & (most > 0))
            draw = Draws(self.rng, len(rows))
            shape = draw.rows(self._shapes[soil.shape]) * (1 + 0.2 * draw.rows(self._broad)).clip(0)
            total[rows] += shape * (most[rows, None] * draw.log_uniform(1 / soil.span, 1))
        return total

    def soiled(self, materials: np.ndarray, thick: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """k(ν) for each name, and (n, 1) the peak of its dirt relative to its own. `thick` is (n,) flags.

        Dirt lies on the surface, so it is a small part of a thick piece.
        """
        k = np.empty((len(materials), len(AXIS)), np.float32)
        for name in np.unique(materials):
            rows = materials == name
            k[rows] = self.clean(name, rows.sum(), thick[rows, None])
        dirt = self.dirt(materials)
        dirt[thick] *= Draws(self.rng, thick.sum()).log_uniform(5e-4, 0.02)
        return k + dirt * _peak(k), _peak(dirt)

    def leaves(self, count: int) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
        """k(ν) of a leaf's skin (from nearly pure wax to mostly cutin), cutin, crystals, and fresh or dry tissue."""
        draw = Draws(self.rng, count)
        residues = self.templates.residues
        cutin = draw.rows(residues["cutin"])
        skin = draw.rows(residues["leaf wax"]) + cutin * draw.log_uniform(0.012, 1.2)
        skin += draw.rows(residues["oxidation"]) * draw.sometimes(0.5, 0.01, 0.16)  # the wax's ketones and acids
        # Sugars of the cell wall reach into the cuticle, and microbes and dust lie on it, as they do on a plastic.
        sugars = self.clean("plant", count)
        skin += sugars / _peak(sugars) * draw.sometimes(0.35, 0.05, 0.5)
        skin += draw.rows(self._shapes["biofilm"]) * draw.sometimes(0.25, 0.05, 0.4)
        skin += draw.rows(residues["phytolith"]) * draw.sometimes(0.35, 0.05, 1.2)
        skin *= draw.log_uniform(0.12, 0.5) / _peak(skin)
        wet = draw.chance(0.8) * draw.uniform(0.2, 0.9)
        tissue = (1 - wet) * self.clean("plant", count) + wet * 0.4 * draw.rows(residues["water"])
        crystals = draw.rows(residues["phytolith"]) * draw.uniform(0.3, 1)
        return self._varied(skin), self._varied(0.2 * cutin), crystals, tissue
