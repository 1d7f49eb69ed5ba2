import numpy as np
import pytest

from mpviewer.library.inversion import absorption_index
from mpviewer.model import optics
from mpviewer.model.optics import AXIS

OSCILLATOR = np.sqrt(1.5**2 + 35000 / (1730**2 - AXIS.astype(float) ** 2 - 20j * AXIS))[None]  # Lorentz
N, K = OSCILLATOR.real.astype(np.float32), OSCILLATOR.imag.astype(np.float32)


def test_kramers_kronig_recovers_a_lorentz_oscillator():
    np.testing.assert_allclose(optics.refractive_index(K), N, atol=0.01)


def test_glass_reflects_four_per_cent():
    assert optics.front_surface(np.array(1.5), np.array(0.0)) == pytest.approx(0.04)


def test_a_coat_of_no_thickness_leaves_the_surface_beneath_it():
    coat = np.full_like(OSCILLATOR, 1.3)
    np.testing.assert_allclose(optics.coated_surface(coat, OSCILLATOR, 0.0), optics.front_surface(N, K), atol=1e-6)


def test_a_quarter_wave_coat_cancels_the_reflection():
    coat = np.full((1, len(AXIS)), 1.5 + 0j)
    reflectance = optics.coated_surface(coat, coat**2, 1e4 / 2000 / 1.5 / 4)
    assert AXIS[reflectance.argmin()] == 2000
    assert reflectance.min() == pytest.approx(0, abs=1e-9)


def test_an_opaque_coat_hides_what_is_beneath_it():
    coat = OSCILLATOR + 0.1j
    reflectance = optics.coated_surface(coat, np.full_like(coat, 4), 200.0)
    np.testing.assert_allclose(reflectance, optics.front_surface(coat.real, coat.imag), atol=1e-6)


def test_atr_equals_the_complex_fresnel_equations():
    inner, outer = 2.4 * np.sqrt(0.5), np.sqrt(OSCILLATOR**2 - 2.4**2 / 2)
    s = (inner - outer) / (inner + outer)
    p = (OSCILLATOR**2 * inner - 2.4**2 * outer) / (OSCILLATOR**2 * inner + 2.4**2 * outer)
    np.testing.assert_allclose(optics.attenuated_total_reflection(N, K), (abs(s) ** 2 + abs(p) ** 2) / 2, atol=2e-3)


def test_a_clear_sphere_has_van_de_hulsts_extinction_and_a_black_one_a_dark_shadow():
    n = np.full((1, len(AXIS)), 1.5, np.float32)
    delay = 2 * np.pi * AXIS * 10e-4 * 0.5
    efficiency = 2 - 4 / delay * np.sin(delay) + 4 / delay**2 * (1 - np.cos(delay))
    in_phase, _ = optics.field_behind_sphere(n, 0 * n, 10)
    np.testing.assert_allclose(2 * (1 - in_phase[0]), efficiency, atol=0.03)
    assert np.abs(optics.field_behind_sphere(n, n, 100)).max() < 0.01


def test_optical_depth_follows_from_k_and_the_path():
    assert optics.depth_along(np.float32(0.1), 10)[AXIS == 1000] == pytest.approx(0.4 * np.pi)


def test_inversion_moves_a_strong_atr_band_back():
    seen = optics.absorbance(optics.attenuated_total_reflection(N, K)).clip(0)
    k = absorption_index(seen / seen.max(), np.array([True]), "PMMA")

    def centre(band):
        return (AXIS * band**3).sum() / (band**3).sum()

    assert centre(K) - centre(seen) > 4
    assert abs(centre(K) - centre(k)) < 1.5
