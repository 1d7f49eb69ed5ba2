import numpy as np
import pytest
from helpers import disc

from mpviewer.analysis.particles.shapes import depth, measure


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


def plane(pixel_size):
    """The centre of each pixel as a complex number, in µm."""
    y, x = np.indices((150, 150)) - 74.7
    return x * pixel_size[0] + 1j * y * pixel_size[1]


def bar(pixel_size, length, width, angle):
    point = plane(pixel_size) * np.exp(1j * angle)
    return measured((abs(point.real) < length / 2) & (abs(point.imag) < width / 2), pixel_size)


PIXELS = pytest.mark.parametrize("pixel_size", [(10, 10), (10, 20), (25, 10)])
ANGLES = np.linspace(0, np.pi, 12, endpoint=False)


@PIXELS
def test_a_long_bar_is_a_cylinder_of_its_length_at_any_angle(pixel_size):
    for shapes in (bar(pixel_size, 1000, 100, angle) for angle in ANGLES):
        assert shapes.fibre.all()
        assert (shapes.length, shapes.width) == (pytest.approx(1000, rel=0.08), pytest.approx(100, rel=0.1))
        assert shapes.volume == pytest.approx(np.pi * 50**2 * 1000, rel=0.15)  # at 45°, its pixels make it 106 µm wide


@PIXELS
@pytest.mark.parametrize(("length", "fibre"), [(200, False), (270, False), (330, True), (400, True)])
def test_a_fibre_is_over_three_times_as_long_as_wide(pixel_size, length, fibre):
    assert [bar(pixel_size, length, 100, angle).fibre.item() for angle in ANGLES] == [fibre] * len(ANGLES)


@PIXELS
@pytest.mark.parametrize("turn", [0.25, 0.5, 0.9, 1])
def test_an_arc_is_measured_along_its_curve_even_if_it_closes(pixel_size, turn):
    point = plane(pixel_size)
    shapes = measured((abs(abs(point) - 600) < 25) & (abs(np.angle(point)) <= np.pi * turn), pixel_size)
    assert shapes.fibre.all()
    assert shapes.length == pytest.approx(2 * np.pi * 600 * turn, rel=0.05)
    assert shapes.width == pytest.approx(50, rel=0.06)


@PIXELS
def test_a_disc_is_a_flattened_ellipsoid(pixel_size):
    shapes = measured(abs(plane(pixel_size)) < 600, pixel_size)
    assert not shapes.fibre.any()
    assert shapes.volume == pytest.approx(4 / 3 * np.pi * 600 * 600 * 0.67 * 600, rel=0.03)


def test_neither_a_wedge_nor_a_flake_with_a_hole_is_a_fibre():
    point = plane((1, 1))
    wedge = (point.real > -40) & (abs(point.imag) < (40 - point.real) / 4)
    holed = (abs(point.real) < 40) & (abs(point.imag) < 20) & (abs(point) > 6)
    assert [measured(mask).fibre.item() for mask in (wedge, holed)] == [False, False]


def test_a_line_one_pixel_wide_has_its_length_in_one_piece_or_two():
    line = np.zeros((3, 30), bool)
    line[1, 2:22] = True
    assert (measured(line).length, measured(line).width) == (20, 1)
    line[1, 10:14] = False
    assert measured(line).length == 16


def test_fibres_that_touch_are_measured_apart():
    numbers = np.zeros((12, 40), np.int32)
    numbers[3:5, 2:38], numbers[5:7, 10:30] = 1, 2
    together = measure(numbers, depth(numbers), (1, 1))
    assert together.length.tolist() == [measured(numbers == number).length.item() for number in (1, 2)]
    assert together.length == pytest.approx([36, 20], abs=1)


def test_a_notched_lump_is_a_fragment():
    rows = [
        "###............",
        "####...........",
        "#####...#####..",
        "#####.########.",
        "###########...#",
        "##########.....",
        "##########.....",
        "##########.....",
        ".#########.....",
        "....######.....",
    ]
    lump = np.pad(np.array([list(row) for row in rows]) == "#", 2)
    assert not measured(lump, (25, 25)).fibre[0]
