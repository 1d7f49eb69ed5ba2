"""A unit that a file does not state is inferred rightly, or asked for."""

import numpy as np
import pytest

from mpviewer.formats.unit_inference import settled_unit, spread
from mpviewer.formats.units import Unit, UnitNeededError, from_absorbance

AXIS = np.arange(700.0, 4000, 4)
UNITS = (Unit.ABSORBANCE, Unit.TRANSMITTANCE, Unit.TRANSMITTANCE_PERCENT)
WAX = {2918: 0.006, 2850: 0.003, 1735: 0.002, 1468: 0.002}  # the oscillator strength at each wavenumber
SILICATE = {1080: 0.6, 790: 0.1}


def outcomes(wavenumber, absorbance):
    """For each spectrum saved alone in each unit."""
    found = []
    for unit in UNITS:
        for values in from_absorbance(np.atleast_2d(absorbance), unit):
            try:
                inferred, _ = settled_unit(None, None, wavenumber, values[None])
                found.append("right" if inferred.is_light == unit.is_light else "wrong")
            except UnitNeededError:
                found.append("asked")
    return found


def refractive_index(bands):
    """Of Lorentz oscillators."""
    return np.sqrt(2.2 + sum(strength * at**2 / (at**2 - AXIS**2 - 16j * AXIS) for at, strength in bands.items()))


@pytest.mark.parametrize("bands", [WAX, SILICATE], ids=["wax", "silicate"])
@pytest.mark.parametrize(("smooth", "diffuse"), [(1, 0), (0.5, 0), (0.15, 0), (1, 0.02), (1, 0.06)])
def test_a_surface_whose_bands_point_up_is_not_turned_over(bands, smooth, diffuse):
    index = refractive_index(bands)
    reflectance = smooth * np.abs((index - 1) / (index + 1)) ** 2 + diffuse
    assert "wrong" not in outcomes(AXIS, -np.log10(reflectance))


@pytest.mark.parametrize("baseline", [0, 0.005, 0.05])
def test_a_film_of_the_same_wax_needs_no_question(baseline):
    assert set(outcomes(AXIS, baseline + refractive_index(WAX).imag)) == {"right"}


def test_a_background_from_a_soiled_crystal_is_not_turned_over():
    assert "wrong" not in outcomes(AXIS, 0.001 - 0.05 * refractive_index(WAX).imag)


@pytest.mark.parametrize(
    ("name", "most_asked"),
    [
        ("evaluate/ecostress_leaves", 1),
        ("evaluate/usgs_organics", 1),
        ("train/usgs_minerals", 1),
        ("evaluate/flopp", 0.03),
        ("train/primpke_raw", 0.03),
    ],
)
def test_no_measured_spectrum_gets_the_wrong_unit(data, name, most_asked):
    with np.load(data / f"{name}.npz") as stored:
        absorbance = stored["absorbance"]
        found = outcomes(stored["wavenumber"], absorbance[spread(len(absorbance), 250)])
    assert "wrong" not in found
    assert found.count("asked") <= most_asked * len(found)
