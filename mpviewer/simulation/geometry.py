"""Draws a way for light to meet each specimen, and gives the absorbance or reflectance that results.

`k` and `n` are (specimens, bands). `dirt` is (specimens, 1): the peak of each one's dirt, relative to its own.
"""

import numpy as np

from mpviewer.model import optics
from mpviewer.simulation.draws import Draws

THICKEST = 400.0  # peak optical depth of a clean particle; `thick` goes on from there
THICK_PIECES_UM = (100.0, 2000.0)
SMALL_PARTICLES_UM = (3.0, 60.0)
LEAF_SKINS_UM = (0.08, 3.0)


def attenuated(k: np.ndarray, n: np.ndarray, draw: Draws) -> np.ndarray:
    """Absorbance by ATR on diamond or germanium, at times with the software's correction for depth."""
    crystal = np.where(draw.chance(0.2), np.float32(4), draw.uniform(2.38, 2.6))
    contact = draw.log_uniform(0.1, 1)
    reflectance = 1 - contact * (1 - optics.attenuated_total_reflection(n, k, crystal))
    return optics.absorbance(reflectance) * (1 + draw.chance(0.15) * (optics.AXIS / 1500 - 1))


def _depth(k: np.ndarray, draw: Draws, thinnest: float, dirt: np.ndarray | float) -> np.ndarray:
    """Optical depth. Dirt is mixed into `k`, so a dirty particle stays thin, or nothing but dirt would be seen."""
    peak = thinnest * (THICKEST / (1 + 10 * dirt) / thinnest) ** draw.uniform(0, 1)
    return optics.optical_depth(k, peak)


def reflected(k: np.ndarray, n: np.ndarray, body: np.ndarray, draw: Draws) -> np.ndarray:
    """Reflectance of the front surface and of the `body` within, in any proportion, with some stray light."""
    surface = optics.front_surface(n, k)
    from_surface = draw.log_uniform(0.08, 1) * surface
    return from_surface + (1 - surface) ** 2 * body + draw.log_uniform(1e-4, 0.02)


def paper(k: np.ndarray, draw: Draws) -> np.ndarray:
    """Reflectance of paper, from k(ν) of cellulose."""
    k = k * draw.uniform(1, 2.4)  # crystalline fibres absorb more strongly than the templates' usual peak
    scattering = (optics.AXIS / 1100) ** draw.uniform(-0.5, 1)
    depth = optics.optical_depth(k, draw.log_uniform(8, 350)) / scattering
    body = optics.diffusely_reflected(depth + draw.log_uniform(0.01, 0.2))
    n = optics.refractive_index(k)
    fibrils = draw.sometimes(0.6, 0.05, 0.6) * optics.small_particle_scattering(n, k)
    return reflected(k, n, body * draw.log_uniform(0.07, 0.6) + fibrils, draw)


def through(k: np.ndarray, n: np.ndarray, dirt: np.ndarray, draw: Draws) -> np.ndarray:
    """Absorbance in transflection on a mirror that the particle may not cover."""
    body = optics.transmitted(_depth(k, draw, 0.3, dirt), draw.log_uniform(0.7, 10))
    reflectance = reflected(k, n, body * draw.log_uniform(0.04, 1), draw)
    return optics.absorbance(reflectance + draw.sometimes(0.5, 0.01, 1))


def scattering(k: np.ndarray, n: np.ndarray, draw: Draws) -> np.ndarray:
    """Absorbance in transmission of a fibre or a small particle, with resonant Mie scattering and stray light.

    Light that passed the particle interferes with light that went round it, as far as the optics keep them coherent.
    """
    diameter_um = draw.log_uniform(*SMALL_PARTICLES_UM)
    covered = draw.uniform(0.25, 1)
    in_phase, in_quadrature = optics.field_behind_sphere(n, k, diameter_um)
    coherent = (1 - covered + covered * in_phase) ** 2 + (covered * in_quadrature) ** 2
    passed = optics.transmitted(optics.depth_along(k, 0.7 * diameter_um), draw.log_uniform(2, 20))
    incoherent = 1 - covered + covered * passed
    coherence = draw.chance(0.75) * draw.uniform(0, 1)
    return optics.absorbance(coherence * coherent + (1 - coherence) * incoherent + draw.log_uniform(0.005, 0.3))


def glossy(k: np.ndarray, n: np.ndarray, dirt: np.ndarray, draw: Draws) -> np.ndarray:
    """Absorbance of a dark particle: the front surface, and little or nothing from behind it."""
    body = optics.transmitted(_depth(k, draw, 5, dirt), draw.log_uniform(1, 10))
    return optics.absorbance(reflected(k, n, body * draw.sometimes(0.8, 5e-4, 0.06), draw))


def rough(k: np.ndarray, n: np.ndarray, dirt: np.ndarray, draw: Draws) -> np.ndarray:
    """Absorbance of a porous, filled or powdered particle."""
    body = optics.diffusely_reflected(_depth(k, draw, 0.5, dirt) + draw.log_uniform(1e-3, 0.2))
    return optics.absorbance(reflected(k, n, body * draw.log_uniform(0.05, 1), draw))


def on_paper(k: np.ndarray, n: np.ndarray, dirt: np.ndarray, beneath: np.ndarray, draw: Draws) -> np.ndarray:
    """Reflectance of a particle with paper beneath it, which shows through unless the particle scatters."""
    depth = _depth(k, draw, 3.5, dirt)
    clear = draw.uniform(0.05, 1)
    body = clear * beneath * optics.transmitted(depth, draw.log_uniform(1, 6))
    body += (1 - clear) * draw.uniform(0.02, 0.15) * optics.diffusely_reflected(depth / 2)
    return reflected(k, n, body, draw)


def thick(k: np.ndarray, n: np.ndarray, draw: Draws, thickness_um: np.ndarray | None = None) -> np.ndarray:
    """Absorbance of a piece up to 2 mm thick, in which the main bands saturate. Light crosses it twice.

    As little as a tenth of the light may have been inside it.
    """
    if thickness_um is None:
        thickness_um = draw.log_uniform(*THICK_PIECES_UM)
    depth = optics.depth_along(k, 2 * thickness_um)
    clear = optics.transmitted(depth, draw.log_uniform(1, 10))
    body = np.where(draw.chance(0.7), clear, optics.diffusely_reflected(depth / 3))
    returned = draw.log_uniform(0.01, 0.8)
    unmodulated = returned * body.max(1, keepdims=True) * draw.sometimes(0.6, 0.1, 9)
    surface = draw.log_uniform(0.02, 1) * optics.front_surface(n, k)
    return optics.absorbance(surface + returned * body + unmodulated + 1e-4)


def layered(skin: np.ndarray, film: np.ndarray, crystals: np.ndarray, tissue: np.ndarray, draw: Draws) -> np.ndarray:
    """Reflectance of a skin on a clear film on crystals and a scattering tissue, as in a leaf. Each is given as k(ν).

    The skin is thinner than the wavelength, so what lies beneath it takes part in the reflection at the surface. Its
    bands then differ in shape from those of solid PE, and fade towards low wavenumbers.
    """
    from_tissue = draw.uniform(0, 1)
    beneath = (1 - from_tissue) * draw.log_uniform(0.1, 1.3) * film + from_tissue * draw.uniform(0.2, 1) * tissue
    beneath += draw.chance(0.6) * draw.uniform(0.2, 0.95) * (skin - beneath)  # a thick cuticle is waxy throughout
    coat, cuticle = (
        optics.refractive_index(k, draw.uniform(1.38, 1.55)) + np.complex64(1j) * k for k in (skin, beneath)
    )
    surface = optics.coated_surface(coat, cuticle, draw.log_uniform(*LEAF_SKINS_UM))
    body = optics.diffusely_reflected(optics.optical_depth(tissue, draw.log_uniform(15, 2000)))
    body *= draw.sometimes(0.65, 0.0005, 0.2)
    body += draw.sometimes(0.55, 0.001, 0.03)  # the film's back reflects too
    body += draw.sometimes(0.3, 0.01, 0.2) * optics.small_particle_scattering(
        optics.refractive_index(crystals), crystals
    )
    body *= optics.transmitted(optics.optical_depth(film, draw.log_uniform(0.3, 20)))
    return draw.log_uniform(0.15, 1) * surface + body + draw.log_uniform(1e-4, 0.02)
