import numpy as np
import pytest

from mpviewer.analysis.spectra.band_ratio import carbonyl_indices


def weathered(axis, carbonyl):
    def band(centre, width):
        return np.exp(-0.5 * ((axis - centre) / width) ** 2) / width

    return 0.3 + axis / 5000 + carbonyl * band(1735, 18) + band(1462, 8)


@pytest.mark.parametrize("step", [0.5, 2, 7.7])
@pytest.mark.parametrize("carbonyl", [0, 0.4, 2])
def test_the_carbonyl_index_is_the_ratio_of_areas_on_any_axis_and_baseline(step, carbonyl):
    axis = np.arange(700, 3800, step)
    assert carbonyl_indices(axis, weathered(axis, carbonyl)) == pytest.approx(carbonyl, rel=0.02, abs=1e-6)


def test_there_is_no_carbonyl_index_without_both_bands():
    axis = np.arange(700.0, 3800, 4)
    spectrum = weathered(axis, 1)
    assert np.isnan(carbonyl_indices(axis[axis < 1800], spectrum[axis < 1800]))
    assert np.isnan(carbonyl_indices(axis, np.where(axis == 1732, np.nan, spectrum)))
    assert np.isnan(carbonyl_indices(axis, np.ones(len(axis))))
