"""Labelled batches for the network: simulated spectra, and measured ones through a simulated instrument."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from mpviewer.library.labelled import Library
from mpviewer.materials import BLANK, OTHER, PAINT, PAPER
from mpviewer.model import optics
from mpviewer.model.optics import AXIS
from mpviewer.model.preprocessing import Preprocessing
from mpviewer.model.templates import WEAK, Templates
from mpviewer.simulation import geometry
from mpviewer.simulation.draws import Draws
from mpviewer.simulation.instrument import Instrument
from mpviewer.simulation.specimens import INVENTED_SHARE, SYNTHETIC, Specimens

# How often a class is drawn, beside 1 for the rest: those that fill real filters, and the negatives.
PRIOR = {"PE": 4.5, "PP": 4, "PS": 2, "PET": 3, "PVC": 3, "PMMA": 2, "PA": 1.5, "ABS": 1.5, PAINT: 2.5}
PRIOR |= {
    "EVA": 2.5,
    "CA": 1.5,
    PAPER: 6,
    "plant": 7,
    "protein": 1.5,
    "wax_fat": 2,
    "mineral": 1.5,
    BLANK: 5,
    OTHER: 8,
}
GEOMETRIES = {"attenuated": 0.18, "through": 0.23, "scattering": 0.15, "glossy": 0.17, "rough": 0.1, "on_paper": 0.17}
MOST_DIRT_ON_GLOSS = 0.5  # relative to the specimen's peak: a fouled surface is no mirror
FOAMS = ("EVA",)  # nor is a foam
BARE_PAPER_SHARE = 0.5  # of simulated cellulose
FILTER_PAPER_SHARE = 0.7  # of that paper; the rest may be filled, coated or soiled
LEAF_SHARE = 0.65  # of simulated plant matter
THICK_SHARE = 0.21  # of the materials whose weak bands are known
THICK_SHARE_GUESSED = 0.1  # of the other synthetic ones, so that being thick is no evidence in itself
MEMBRANES = {"PC": 6, "PA": 2, "PTFE": 1, "CA": 1, PAPER: 1}  # materials of filters, and how often each is met
IN_BACKGROUNDS = {"PP": 1, "PE": 1, "protein": 1, PAPER: 1}  # a filter's support ring, a particle, or a film
MEASURED_SHARE = 0.25
MEASUREMENTS_PER_SPECIMEN = 4
FILMS_PER_SHARE = 32
END_JITTER = 16.0  # cm⁻¹
BANK = 2048  # random shapes that are made beforehand
SMALL_BANK = 512  # enough for a short training


class Batch(NamedTuple):
    """Labelled input for the network."""

    spectra: Tensor  # (n, grid), normalised
    measured: Tensor  # (n, grid), 1 where measured
    label: Tensor  # (n,) numbers of outputs, or (n, outputs) probabilities


def row_weights(library: Library) -> np.ndarray:
    """Within a material, a set counts by the root of its size, and within a set each specimen counts once."""

    def sizes(*columns: np.ndarray) -> np.ndarray:
        _, group, count = np.unique(np.stack(columns, 1), axis=0, return_inverse=True, return_counts=True)
        return count[group]

    weights = 1 / sizes(library.material, library.source, library.specimen)
    _, group = np.unique(np.stack([library.material, library.source], 1), axis=0, return_inverse=True)
    weights *= (np.sqrt(np.bincount(group).clip(max=300)) / np.bincount(group, weights))[group]
    weights[library.mode == "reflectance"] *= 12  # what users measure
    _, material = np.unique(library.material, return_inverse=True)
    return weights / np.bincount(material, weights)[material]


class Simulator:
    """Draws batches for a network with these `outputs`, from templates and, if given, measured spectra."""

    def __init__(
        self,
        outputs: Sequence[str],
        templates: Templates,
        library: Library | None,
        settings: Preprocessing,
        seed: int,
        invented_share: float = INVENTED_SHARE,
        measured_share: float = MEASURED_SHARE,
        bank: int = BANK,
        prior: Mapping[str, float] = PRIOR,
    ) -> None:
        self._prior = prior
        self.outputs = np.array(outputs)
        self.library = library
        self.rng = np.random.default_rng(seed)
        self._measured_share = measured_share
        self.specimens = Specimens(templates, self.rng, invented_share, bank)
        self._with_weak_bands = [name for name in outputs if WEAK + name in templates.residues]
        filters = self._films(MEMBRANES, templates.residues.get("filter"))
        backgrounds = self._films(IN_BACKGROUNDS)
        self.instrument = Instrument(templates.residues["vapour"], filters, backgrounds, settings, self.rng, 2 * bank)
        self._paper = geometry.paper(self.specimens.filter_paper(bank), Draws(self.rng, bank))
        draw = Draws(self.rng, bank // 40 * len(templates.residues["membrane"]))
        membranes = draw.rows(templates.residues["membrane"]) * draw.uniform(0.05, 0.15)
        self._beneath = np.concatenate([self._paper, membranes])
        if library:
            finite = np.isfinite(library.absorbance)
            self._ends = np.array([AXIS[ok][[0, -1]] for ok in finite])
            filled = [np.interp(AXIS, AXIS[ok], row[ok]) for row, ok in zip(library.absorbance, finite, strict=True)]
            self._filled = np.array(filled, np.float32)
            self._row_weights = row_weights(library)

    def _films(self, shares: Mapping[str, int], shapes: np.ndarray | None = None) -> np.ndarray:
        """(n, bands) absorbances of films of the materials and of any `shapes`, in transmission and in reflection."""
        at_hand = [name for name in shares if name in self.specimens.templates.prototypes]
        kinds = [self.specimens.clean(name, FILMS_PER_SHARE * shares[name]) for name in at_hand]
        if shapes is not None:
            kinds.append(0.5 * Draws(self.rng, 2 * FILMS_PER_SHARE).rows(shapes))
        k = np.concatenate(kinds)
        draw = Draws(self.rng, len(k))
        transmittance = optics.transmitted(optics.optical_depth(k, draw.log_uniform(0.5, 15)))
        reflectance = optics.front_surface(optics.refractive_index(k), k) + draw.log_uniform(0.002, 0.05)
        return optics.absorbance(np.concatenate([transmittance, reflectance]))

    def _simulated(self, materials: np.ndarray) -> np.ndarray:
        """(MEASUREMENTS_PER_SPECIMEN × specimens, bands) absorbance: all specimens, several times over."""
        spectra = np.zeros((MEASUREMENTS_PER_SPECIMEN, len(materials), len(AXIS)), np.float32)
        leaf = (materials == "plant") & (self.rng.random(len(materials)) < LEAF_SHARE) & self.specimens.has_leaves
        if leaf.any():
            layers = self.specimens.leaves(leaf.sum())
            for measurement in spectra:
                measurement[leaf] = self._leaves(layers)
        particle = (materials != BLANK) & ~leaf
        spectra[:, particle] = self._particles(materials[particle])
        return spectra.reshape(-1, len(AXIS))

    def _leaves(self, layers: tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]) -> np.ndarray:
        """Absorbance in reflection of each leaf, some at a rim with the filter beside them."""
        draw = Draws(self.rng, len(layers[0]))
        reflectance = geometry.layered(*layers, draw)
        beside = draw.rows(self._beneath)
        beside *= reflectance.mean(1, keepdims=True) / beside.mean(1, keepdims=True)
        return optics.absorbance(reflectance + draw.sometimes(0.3, 0.1, 4) * beside)

    def _particles(self, materials: np.ndarray) -> np.ndarray:
        """(MEASUREMENTS_PER_SPECIMEN, specimens, bands) absorbance, each in a geometry of its own."""
        thick_share = THICK_SHARE_GUESSED * np.isin(materials, SYNTHETIC)
        thick_share[np.isin(materials, self._with_weak_bands)] = THICK_SHARE
        thick = self.rng.random(len(materials)) < thick_share
        k, dirt = self.specimens.soiled(materials, thick)
        n = optics.refractive_index(k, Draws(self.rng, len(k)).uniform(1.42, 1.6))
        specimen = np.tile(np.arange(len(k)), MEASUREMENTS_PER_SPECIMEN)
        draw = Draws(self.rng, len(specimen))
        kinds = np.array(list(GEOMETRIES))[draw.choice(GEOMETRIES.values())]
        is_matte = (dirt[specimen, 0] > MOST_DIRT_ON_GLOSS) | np.isin(materials[specimen], FOAMS)
        kinds[is_matte & (kinds == "glossy")] = "rough"
        kinds[(materials[specimen] == PAPER) & draw.chance(BARE_PAPER_SHARE)[:, 0]] = "paper"
        kinds[thick[specimen]] = "thick"
        spectra = np.empty((len(specimen), len(AXIS)), np.float32)
        for kind in np.unique(kinds):
            rows = specimen[kinds == kind]
            spectra[kinds == kind] = self._measure(kind, k[rows], n[rows], dirt[rows])
        return spectra.reshape(MEASUREMENTS_PER_SPECIMEN, len(k), len(AXIS))

    def _measure(self, kind: str, k: np.ndarray, n: np.ndarray, dirt: np.ndarray) -> np.ndarray:
        """Absorbance in one kind of geometry."""
        draw = Draws(self.rng, len(k))
        match kind:
            case "attenuated":
                return geometry.attenuated(k, n, draw)
            case "scattering":
                return geometry.scattering(k, n, draw)
            case "thick":
                return geometry.thick(k, n, draw)
            case "through":
                return geometry.through(k, n, dirt, draw)
            case "glossy":
                return geometry.glossy(k, n, dirt, draw)
            case "rough":
                return geometry.rough(k, n, dirt, draw)
            case "paper":
                is_filter = draw.chance(FILTER_PAPER_SHARE)
                return optics.absorbance(np.where(is_filter, draw.rows(self._paper), geometry.paper(k, draw)))
        beneath = draw.rows(self._beneath)
        uncovered = draw.chance(0.5) * draw.uniform(0, 0.4)
        return optics.absorbance((1 - uncovered) * geometry.on_paper(k, n, dirt, beneath, draw) + uncovered * beneath)

    def _remeasured(self, library: Library, rows: np.ndarray) -> np.ndarray:
        """Measured spectra, some with more dirt, corrected for ATR's depth, or at a rim with paper beside them."""
        draw = Draws(self.rng, len(rows))
        spectra = self._filled[rows]
        height = np.ptp(spectra, axis=1, keepdims=True)
        spectra += draw.chance(0.4) * 0.5 * height * self.specimens.dirt(library.material[rows])
        corrected = (library.mode[rows] == "ATR") & draw.chance(0.2)[:, 0]
        spectra[corrected] -= spectra[corrected].min(1, keepdims=True)
        spectra[corrected] *= AXIS / 1500
        rim = (library.mode[rows] == "reflectance") & draw.chance(0.3)[:, 0]
        draw = Draws(self.rng, rim.sum())
        reflectance = np.exp(-np.log(np.float32(10)) * spectra[rim])
        paper = draw.rows(self._paper)
        paper *= reflectance.mean(1, keepdims=True) / paper.mean(1, keepdims=True)
        spectra[rim] = optics.absorbance(reflectance + draw.uniform(0, 0.7) * paper)
        return spectra

    def batch(self, count: int, only: Sequence[str] | None = None) -> Batch:
        """About `count` spectra in random order, of all classes or `only` some. Measured ones are a share of them."""
        prior = np.array([self._prior.get(name, 1) for name in self.outputs], float)
        if only is not None:
            prior[~np.isin(self.outputs, only)] = 0
        library = self.library
        at_hand = prior[np.isin(self.outputs, library.material)].sum() / prior.sum() if library else 0
        share = min(self._measured_share, at_hand)
        labels = Draws(self.rng, round(count * (1 - share) / MEASUREMENTS_PER_SPECIMEN)).choice(prior)
        absorbance = self._simulated(self.outputs[labels])
        labels = np.tile(labels, MEASUREMENTS_PER_SPECIMEN)
        ends = np.tile(AXIS[[0, -1]], (len(labels), 1))
        if library and share:
            row_labels = (library.material[:, None] == self.outputs).argmax(1)
            # Few specimens would be learned by heart if they were drawn as often as many.
            plenty = (np.bincount(row_labels, minlength=len(prior)) / 100).clip(0.3, 1)
            rows = Draws(self.rng, count - len(labels)).choice(self._row_weights * (prior * plenty)[row_labels])
            absorbance = np.concatenate([absorbance, self._remeasured(library, rows)])
            labels = np.concatenate([labels, row_labels[rows]])
            # The exact end of a range would tell the network which set a spectrum is from.
            moved = self.rng.uniform(-END_JITTER, END_JITTER, (len(rows), 2))
            ends = np.concatenate([ends, self._ends[rows] + moved])
        spectra, measured = self.instrument.observe(absorbance, ends)
        order = torch.from_numpy(self.rng.permutation(len(labels)))
        return Batch(spectra[order], measured[order], torch.from_numpy(labels)[order])
