import contextlib

import numpy as np
import pytest

from mpviewer import InputError, open_map
from mpviewer.formats import omnic_layout as layout
from mpviewer.formats.omnic_writer import write_omnic

AXIS = np.linspace(700, 3900, 8)


@pytest.mark.parametrize(
    ("name", "pixels"),
    [  # OMNIC numbers its exports from the bottom left
        ("iN10_area_3x3", {1: (2, 0), 2: (2, 1), 4: (1, 0), 9: (0, 2)}),
        ("iN10_line_69", {1: (0, 0), 2: (0, 1), 35: (0, 34), 69: (0, 68)}),
    ],
)
def test_real_maps_equal_omnics_own_exports_the_right_way_up(data, name, pixels):
    folder = data / "instruments/omnic_map"
    opened = open_map(folder / f"{name}.map")
    for number, pixel in pixels.items():
        wavenumber, values = np.loadtxt(folder / f"vendor_exports/{name}_{number:04}.CSV", delimiter=",").T
        np.testing.assert_allclose(opened.wavenumber, wavenumber, rtol=0, atol=1e-3)
        np.testing.assert_allclose(opened.spectrum(*pixel), values, rtol=0, atol=1e-6)


def test_real_maps_have_their_step_and_stage_positions(data):
    area, line = (open_map(data / f"instruments/omnic_map/iN10_{name}.map") for name in ("area_3x3", "line_69"))
    assert (area.pixel_size_um, line.pixel_size_um, area.unit) == ((200, 200), (30, 30), "absorbance")
    np.testing.assert_allclose(area.stage_um[2, 0], [-21931.98, 1463.20], atol=0.01)
    np.testing.assert_allclose(area.stage_um[0, 2], [-21531.98, 1863.20], atol=0.01)


@pytest.mark.parametrize(("name", "kind"), [("iN10_area_3x3_Ifg", "interferograms"), ("small_Omnic", "single-beam")])
def test_what_is_not_a_spectrum_is_refused_by_name(data, name, kind):
    with pytest.raises(InputError, match=kind):
        open_map(data / f"instruments/omnic_map/{name}.map")


def written(path, shape, step=(25, 25)):
    cube = np.arange(shape[0] * shape[1], dtype=np.float32).reshape(*shape, 1).repeat(len(AXIS), 2)
    write_omnic(path, shape, AXIS, cube, step)
    return cube


def test_more_than_65535_pixels_with_an_uneven_step(tmp_path):
    cube = written(tmp_path / "a.map", (257, 300), (10 / 3, 6.25))
    opened = open_map(tmp_path / "a.map")
    assert opened.pixel_size_um == (3.3333, 6.25)
    np.testing.assert_array_equal(opened.read(np.arange(257 * 300)), cube.reshape(-1, len(AXIS)))


def test_an_interrupted_collection_shows_what_was_measured(tmp_path):
    cube = written(tmp_path / "a.map", (3, 4))
    content, lost = bytearray((tmp_path / "a.map").read_bytes()), 5 * (100 + 4 * len(AXIS))
    entries = np.frombuffer(content, layout.ENTRY, 6, layout.FILE_HEADER.itemsize)
    entries["size"][entries["key"] == layout.Key.SPECTRA] -= lost
    (tmp_path / "a.map").write_bytes(content[:-lost])
    opened = open_map(tmp_path / "a.map")
    assert "7 of 12" in opened.notes[0]
    assert np.isnan(opened.read(np.array([0, 1, 2, 3, 7]))).all()
    np.testing.assert_array_equal(opened.spectrum(1, 2), cube[1, 2])


def test_damaged_headers_are_read_or_refused_but_never_crash(tmp_path):
    written(tmp_path / "a.map", (3, 4))
    content, rng, opened = np.fromfile(tmp_path / "a.map", np.uint8), np.random.default_rng(0), 0
    for _ in range(1500):
        damaged = content.copy()
        places = rng.choice(np.flatnonzero(content), 2) + rng.integers(-1, 1, 2)
        damaged[places] = rng.choice([0, 127, 255, rng.integers(256)], 2)
        damaged.tofile(tmp_path / "b.map")
        with contextlib.suppress(InputError):
            opened += len(open_map(tmp_path / "b.map").spectrum(0, 0)) > 0
    assert 0 < opened < 1500
