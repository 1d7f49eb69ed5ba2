import numpy as np
import pytest

from mpviewer.analysis.particles.regions import some
from mpviewer.analysis.particles.stacks import PIXELS_AT_ONCE, Picked, Spectra, of_like_size, quantiles, windows


@pytest.fixture
def flags():
    return np.random.default_rng(0).permutation(40) < np.array([0, 1, 12, 33, 40])[:, None]


@pytest.mark.parametrize("most", [None, 7])
def test_each_row_has_the_picks_that_it_would_have_alone(flags, most):
    picked = Picked.of(flags, most)
    for row, (place, used) in enumerate(zip(picked.place, picked.used, strict=True)):
        assert (place[used] - 40 * row).tolist() == some(np.flatnonzero(flags[row]), most or 40).tolist()


def test_padding_changes_no_statistic(flags):
    values = np.random.default_rng(1).random((5, 40, 3), np.float32)
    spectra = Spectra(values, np.ones_like(flags)).only(flags)
    found = quantiles(values[..., 0], flags, 0.7)
    assert found[0] == 0
    for row in range(1, 5):
        own = values[row, flags[row]]
        assert found[row, 0] == pytest.approx(np.quantile(own[:, 0], 0.7))
        assert spectra.mean[row, 0] == pytest.approx(own.mean(0))
        assert spectra.covariance[row] == pytest.approx(np.cov(own.T, bias=True), abs=1e-6)


def test_a_window_holds_its_box_and_lies_within_the_map():
    index = np.arange(200).reshape(10, 20)
    boxes = [np.s_[0:3, 0:9], np.s_[8:15, 17:25], np.s_[2:4, 5:6]]
    for box, window in zip(boxes, windows(boxes, index.shape), strict=True):
        assert set(index[box].flat) <= set(window.flat) <= set(index.flat)
        assert (np.diff(window % 20) == 1).all()


def test_a_large_seed_does_not_make_small_ones_large():
    boxes = dict.fromkeys(range(1, 60), np.s_[0:15, 0:15]) | {60: np.s_[0:500, 0:500], 61: np.s_[0:12, 0:400]}
    batches = of_like_size(boxes)
    assert sorted(number for batch in batches for number in batch) == list(boxes)
    assert batches[0] == [60]
    assert all(windows([boxes[n] for n in batch], (500, 500)).size <= PIXELS_AT_ONCE for batch in batches[1:])
