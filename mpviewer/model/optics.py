"""What a material with absorption index k(ν) looks like in each way of measuring it.

Arrays are float32 (n, len(AXIS)); parameters are scalars or (n, 1).
"""

import numpy as np
from scipy import fft

STEP = 4.0
AXIS = np.arange(620.0, 3820.0, STEP, dtype=np.float32)
DIAMOND = 2.4  # its refractive index
CM_PER_UM = 1e-4
Parameter = np.ndarray | float


def refractive_index(k: np.ndarray, background: Parameter = 1.5) -> np.ndarray:
    """n(ν) by Kramers-Kronig, as a Hilbert transform: bands are narrow beside their wavenumber."""
    turned = fft.rfft(k, 1280) * np.complex64(1j)  # the padding keeps the ends of the axis apart
    return (background + fft.irfft(turned, 1280)[..., : len(AXIS)]).clip(0.2)


def front_surface(n: np.ndarray, k: np.ndarray) -> np.ndarray:
    """Fresnel reflectance at normal incidence."""
    return 1 - 4 * n / ((n + 1) ** 2 + k * k)


def small_particle_scattering(n: np.ndarray, k: np.ndarray) -> np.ndarray:
    """How strongly matter finer than the wavelength scatters: its squared polarisability, by Lorentz-Lorenz."""
    permittivity = (n + np.complex64(1j) * k) ** 2
    return np.abs((permittivity - 1) / (permittivity + 2)) ** 2


def coated_surface(coat: np.ndarray, beneath: np.ndarray, thickness_um: Parameter) -> np.ndarray:
    """Reflectance at normal incidence of a thin coat, by Airy's formula. Each medium is its complex index n + ik."""
    outer = (1 - coat) / (1 + coat)
    round_trip = np.exp(coat * (np.complex64(4j * np.pi * CM_PER_UM) * AXIS * thickness_um))
    inner = (coat - beneath) / (coat + beneath) * round_trip
    return np.abs((outer + inner) / (1 + outer * inner)) ** 2


def attenuated_total_reflection(n: np.ndarray, k: np.ndarray, crystal: Parameter = DIAMOND) -> np.ndarray:
    """Unpolarised reflectance at 45° in perfect contact, where Rp = Rs² (Abelès)."""
    along = crystal * crystal / 2
    real, imaginary = n * n - k * k - along, 2 * n * k
    modulus = np.sqrt(real * real + imaginary * imaginary)
    cross = 2 * np.sqrt(along * (modulus + real).clip(0) / 2)
    s_polarised = (along + modulus - cross) / (along + modulus + cross)
    return s_polarised * (1 + s_polarised) / 2


def optical_depth(k: np.ndarray, peak: Parameter) -> np.ndarray:
    """The absorption coefficient 4πνk, times the path at which its strongest band reaches `peak`."""
    absorption = k * AXIS
    return absorption * (peak / absorption.max(-1, keepdims=True).clip(1e-9))


def depth_along(k: np.ndarray, path_um: Parameter) -> np.ndarray:
    """The optical depth of a path: the absorption coefficient 4πνk, times its length."""
    return k * AXIS * (4 * np.pi * CM_PER_UM * path_um)


def field_behind_sphere(n: np.ndarray, k: np.ndarray, diameter_um: Parameter) -> tuple[np.ndarray, np.ndarray]:
    """Real and imaginary part of the mean field in a sphere's shadow, by van de Hulst's anomalous diffraction.

    The field is 2 (1 − (1 + w) exp(−w)) / w², where w = 2πνd (k + i (n − 1)). Without the sphere it would be 1.
    """
    waves = AXIS * (2 * np.pi * CM_PER_UM * diameter_um)
    damping = waves * k + 0.02  # keeps w from 0, where the formula loses its digits
    delay = waves * (n - 1)
    w = damping + np.complex64(1j) * delay
    through_centre = np.exp(-damping) * (np.cos(delay) - np.complex64(1j) * np.sin(delay))
    field = 2 * (1 - (1 + w) * through_centre) / (w * w)
    return field.real, field.imag


def transmitted(depth: np.ndarray, evenness: Parameter = 3.0) -> np.ndarray:
    """Transmittance over gamma-distributed paths: a wedge (`evenness` near 1) saturates more softly than a film."""
    return np.exp(-evenness * np.log(1 + depth / evenness))


def diffusely_reflected(depth: np.ndarray) -> np.ndarray:
    """Kubelka-Munk reflectance of a deep layer whose ratio of absorption to scattering is `depth`."""
    return 1 / (1 + depth + np.sqrt(depth * (depth + 2)))


def absorbance(reflectance: np.ndarray) -> np.ndarray:
    """log₁₀(1/R) of a reflectance or a transmittance."""
    return np.log(reflectance.clip(1e-5)) * np.float32(-1 / np.log(10))
