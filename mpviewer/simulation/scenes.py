"""Simulated filters with known truth, drawn from a model's templates: the demo, and scenes for tests."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from scipy import ndimage

from mpviewer.errors import InputError
from mpviewer.formats.omnic.writer import write_omnic
from mpviewer.formats.registry import open_map
from mpviewer.formats.spectral_map import SIMULATED_TITLE
from mpviewer.formats.units import Unit
from mpviewer.materials import OTHER
from mpviewer.model import optics
from mpviewer.model.file import read_model_file, shipped_model_path
from mpviewer.model.resampling import resampling
from mpviewer.model.templates import Templates
from mpviewer.simulation import geometry
from mpviewer.simulation.draws import Draws
from mpviewer.simulation.specimens import pure_cellulose

WAVENUMBER = np.linspace(714.0, 3800.0, 801)
PIXEL_UM = 25.0
SUBPIXELS = 4
DEMO_SHAPE = (241, 244)
DEMO_MIX = {"PE": 9, "PP": 7, "PS": 2, "PET": 2, "PA": 1, "PVC": 1, "protein": 1, "mineral": 1, OTHER: 1}
DEMO_DEBRIS = {"plant": 5, "mineral": 3, "protein": 1, "chitin": 1}
DEMO_DEBRIS_PIECES = 300
DEMO_DEFOCUS = 0.25  # absorbance, where the paper bulges
LOOKS = 6  # spectra of each surface, between which its pixels blend


@dataclass(frozen=True, eq=False)
class Scene:
    """One layer of particles."""

    owner: np.ndarray  # (rows, columns) number of the particle that covers most of a pixel; 0 for none
    coverage: np.ndarray
    materials: Sequence[str]  # the first is that of particle 1
    beneath: "Scene | None" = None  # what these particles lie on, if not bare filter


def _silhouette(rng: np.random.Generator, fibre: bool) -> np.ndarray:
    """The share of each pixel that a fragment, or a bent fibre, covers."""
    size = rng.uniform(10, 20) if fibre else 1.5 * 8 ** rng.beta(1.3, 1.8)
    side = 2 * int(1.4 * size + 2)
    place = (np.arange(side * SUBPIXELS) + 0.5) / SUBPIXELS - side / 2
    point = (place + 1j * place[:, None]) * np.exp(2j * np.pi * rng.random())
    if fibre:
        wave = rng.uniform(1, 3) * np.sin(point.real / rng.uniform(4, 9))
        inside = (np.abs(point.real) < size) & (np.abs(point.imag - wave) < 1.2)
    else:  # broken plastic has flat faces: cut a stretched disc with random lines
        point = point.real + 1j * point.imag * rng.uniform(1, 1.7)
        faces = np.exp(2j * np.pi * (np.arange(7) + rng.uniform(-0.35, 0.35, 7)) / 7)
        inside = ((point[..., None] * faces).real < size * rng.uniform(0.65, 1.1, 7)).all(2) & (abs(point) < 1.3 * size)
    return inside.reshape(side, SUBPIXELS, side, SUBPIXELS).mean((1, 3))


def scattered(shape: tuple[int, int], materials: Sequence[str], rng: np.random.Generator) -> Scene:
    """A particle for each of the materials that finds room, a little apart from the others."""
    owner = np.zeros(shape, np.int32)
    coverage = np.zeros(shape, np.float32)
    placed = []
    for material in materials:
        cover = _silhouette(rng, rng.random() < (0.6 if material in ("PET", "PA", "protein") else 0.03))
        footprint = ndimage.maximum_filter(cover > 0, 5)
        for _ in range(20 if len(cover) < min(shape) else 0):
            top, left = (rng.integers(length - len(cover)) for length in shape)
            window = np.s_[top : top + len(cover), left : left + len(cover)]
            if not owner[window][footprint].any():
                placed.append(material)
                owner[window][cover > 0] = len(placed)
                coverage[window] += cover
                break
    return Scene(owner, coverage, placed)


def heaped(shape: tuple[int, int], materials: Sequence[str], rng: np.random.Generator) -> Scene:
    """A piece of each of the materials, anywhere. Later ones lie on top."""
    owner = np.zeros(shape, np.int32)
    coverage = np.zeros(shape, np.float32)
    for number in range(1, len(materials) + 1):
        cover = _silhouette(rng, rng.random() < 0.05)
        top, left = (rng.integers(length - len(cover)) for length in shape)
        window = np.s_[top : top + len(cover), left : left + len(cover)]
        owner[window][cover > coverage[window] / 2] = number
        coverage[window] = np.maximum(coverage[window], cover)
    return Scene(owner, coverage, materials)


def _constants(templates: Templates, material: str, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    prototypes = templates.prototypes[material]
    k = prototypes[rng.integers(len(prototypes), size=1)]
    return k.repeat(LOOKS, 0), optics.refractive_index(k).repeat(LOOKS, 0)


def _reflectances(
    materials: Sequence[str], templates: Templates, on_paper: bool, rng: np.random.Generator
) -> np.ndarray:
    """(1 + particles, LOOKS, bands); the first is the bare surface."""
    draw = Draws(rng, LOOKS)
    dirt = np.full((LOOKS, 1), 0.3, np.float32)
    bare = geometry.paper(pure_cellulose(templates, draw), draw) if on_paper else np.ones((LOOKS, len(optics.AXIS)))
    looks = [bare * (0.05 if on_paper else 1) / bare.mean(1, keepdims=True)]
    for material in materials:
        k, n = _constants(templates, material, rng)
        light = geometry.on_paper(k, n, dirt, looks[0], draw) if on_paper else 10 ** -geometry.through(k, n, dirt, draw)
        looks.append(
            light * (rng.uniform(0.03, 0.06) if on_paper else rng.uniform(0.2, 0.5)) / light.mean(1, keepdims=True)
        )
    return np.array(looks, np.float32)


def spectra(
    scene: Scene, templates: Templates, rng: np.random.Generator, on_paper: bool = True, noise: float = 0.005
) -> Iterator[np.ndarray]:
    """log(1/R) of each row, from the top. `noise` is relative to the light from the bare surface."""
    to_axis = resampling(optics.AXIS, WAVENUMBER, np.gradient(WAVENUMBER))
    layers = [scene.beneath, scene] if scene.beneath else [scene]
    looks = _reflectances([name for layer in layers for name in layer.materials], templates, on_paper, rng) @ to_axis
    co2 = templates.residues["co2"][0] @ to_axis
    texture = ndimage.gaussian_filter(rng.standard_normal((*scene.owner.shape, LOOKS), np.float32), (1.2, 1.2, 0))
    texture = np.exp(4 * texture)
    texture /= texture.sum(2, keepdims=True)
    noise_light = (noise * looks[0].mean() * (1 + 2 * np.exp((714 - WAVENUMBER) / 70))).astype(np.float32)
    for row, blend in enumerate(texture):
        light = blend @ looks[0]
        earlier = 0
        for layer in layers:
            on = layer.owner[row] > 0
            own = np.einsum("pl,plb->pb", blend[on], looks[earlier + layer.owner[row, on]])
            light[on] += layer.coverage[row, on, None] * (own - light[on])
            earlier += len(layer.materials)
        light += noise_light * rng.standard_normal(light.shape, np.float32)
        yield (
            optics.absorbance(light)
            + rng.normal(0, 0.015, (len(light), 1)).astype(np.float32)
            + 0.04 * np.cos(row / 50) * co2
        )


def write_scene(path: Path, shape: tuple[int, int], rows: Iterator[np.ndarray]) -> None:
    """As an OMNIC map whose title says that it is simulated."""
    write_omnic(path, shape, WAVENUMBER, rows, (PIXEL_UM, PIXEL_UM), Unit.LOG_INVERSE_REFLECTANCE, SIMULATED_TITLE)


def write_demo(path: Path, model: Path | None = None, between_rows: Callable[[], object] = lambda: None) -> Scene:
    """Unevenly lit filter paper with the debris and the plastics of a marine sample on it, the same each time."""
    if path.exists() and not open_map(path).simulated:
        raise InputError("is a measured map, and is not written over", path)
    templates = read_model_file(model or shipped_model_path()).templates
    rng = np.random.default_rng(3)
    materials = rng.permutation(np.repeat(list(DEMO_MIX), [4 * count for count in DEMO_MIX.values()]))
    scene = scattered(DEMO_SHAPE, [name for name in materials.tolist() if name in templates.prototypes], rng)
    shares = np.array(list(DEMO_DEBRIS.values())) / sum(DEMO_DEBRIS.values())
    debris = rng.choice(list(DEMO_DEBRIS), DEMO_DEBRIS_PIECES, p=shares).tolist()
    scene = replace(scene, beneath=heaped(DEMO_SHAPE, [name for name in debris if name in templates.prototypes], rng))
    down, across = np.indices(DEMO_SHAPE, np.float32) / DEMO_SHAPE[0]
    defocus = DEMO_DEFOCUS * np.exp(-((down - 0.7) ** 2 + (across - 0.3) ** 2) / 0.05)

    def rows() -> Iterator[np.ndarray]:
        for row, dimming in zip(spectra(scene, templates, rng), defocus, strict=True):
            between_rows()
            yield row + dimming[:, None]

    write_scene(path, DEMO_SHAPE, rows())
    return scene
