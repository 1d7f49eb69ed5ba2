import numpy as np
import pytest
from helpers import disc

from mpviewer.analysis.shapes import depth, measure


def measured(mask, pixel_size=(1, 1)):
    return measure(mask.astype(np.int32), depth(mask.astype(np.int32)), pixel_size)


@pytest.mark.parametrize("pixel_size", [(10, 10), (10, 20)])
def test_a_disc_has_its_diameter_with_any_pixels(pixel_size):
    y, x = np.indices((90, 90)) - 44.3
    shapes = measured(np.hypot(x * pixel_size[0], y * pixel_size[1]) < 400, pixel_size)
    assert shapes.area == pytest.approx(np.pi * 400**2, rel=0.01)
    assert (shapes.feret_max, shapes.feret_min) == (
        pytest.approx(800, abs=max(pixel_size)),
        pytest.approx(800, abs=max(pixel_size)),
    )


@pytest.mark.parametrize("angle", [0, 0.5, np.pi / 4, np.pi / 2])
def test_a_bar_has_its_width_and_diagonal_at_any_angle(angle):
    y, x = np.indices((140, 140)) - 69.5
    point = (x + 1j * y) * np.exp(1j * angle)
    shapes = measured((abs(point.real) < 50) & (abs(point.imag) < 10))
    assert (shapes.feret_max, shapes.feret_min) == (pytest.approx(102, abs=1), pytest.approx(20, abs=1))


def test_an_arc_is_anchored_on_itself_and_knows_the_edge():
    arc = disc((30, 60), 29, 30, 25) & ~disc((30, 60), 29, 30, 22)
    shapes = measured(arc)
    assert arc[shapes.row[0], shapes.column[0]]
    assert shapes.touches_edge.tolist() == [True]
    assert measured(disc((9, 9), 4, 4, 3)).touches_edge.tolist() == [False]
