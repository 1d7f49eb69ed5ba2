import h5py
import numpy as np
import pytest
from map_files import banded

from mpviewer import InputError, open_map
from mpviewer.formats.arrays.cube import is_saved_analysis
from mpviewer.formats.registry import is_map
from mpviewer.store.analysis_file import write_analysis

AXIS = np.linspace(700, 3900, 33)
CUBE = np.array([banded(AXIS, seed) for seed in range(50)]).reshape(2, 25, -1)


def written(folder, **arrays):
    with h5py.File(folder / "a.h5", "w") as file:
        file.update(arrays)
    return folder / "a.h5"


def test_the_axis_is_told_from_positions_and_the_cube_from_a_picture(tmp_path):
    path = written(tmp_path, A=CUBE, x=AXIS, y=np.linspace(500, 1100, 25), photo=np.ones((25, 40, 3), "u1"))
    opened = open_map(path)
    assert "states no unit" in opened.notes[0]  # A is any array's name
    assert (opened.shape, opened.pixel_size_um, is_saved_analysis(path)) == (CUBE.shape, None, False)
    np.testing.assert_array_equal(opened.spectrum(1, 20), CUBE[1, 20])


def test_attributes_give_the_units(tmp_path):
    path = written(tmp_path, data=10**-CUBE, wavelength=1e7 / AXIS, pixel_size=[0.005, 0.01])
    with h5py.File(path, "a") as file:
        for name, unit in {"data": "Reflectance", "wavelength": "nm", "pixel_size": "mm"}.items():
            file[name].attrs["units"] = unit
    opened = open_map(path)
    assert opened.pixel_size_um == (5, 10)
    np.testing.assert_allclose(opened.wavenumber, AXIS)
    np.testing.assert_allclose(opened.absorbance(np.arange(25)), CUBE[0], atol=1e-6)


@pytest.mark.parametrize(
    ("arrays", "cause"),
    [
        ({"data": CUBE[0], "wn": AXIS}, "no three-dimensional array"),
        ({"data": CUBE}, "no wavenumbers for its array 'data'"),
        ({"raw": CUBE, "smooth": CUBE, "wn": AXIS}, r"several arrays of spectra \('raw', 'smooth'\)"),
        ({"data": CUBE, "a": AXIS, "b": AXIS + 9}, "several arrays that could be its axis"),
        ({"data": CUBE[..., :25], "wn": AXIS[:25]}, "cannot be told apart"),
        ({"data": CUBE, "raman_shift": AXIS}, "Raman"),
    ],
)
def test_doubt_is_refused_and_not_guessed(tmp_path, arrays, cause):
    with pytest.raises(InputError, match=cause):
        open_map(written(tmp_path, **arrays), "absorbance")


def test_a_saved_analysis_is_no_map(tmp_path, analysis):
    write_analysis(tmp_path / "a.h5", analysis)
    assert (is_map(tmp_path / "a.h5"), is_saved_analysis(tmp_path / "a.h5")) == (False, True)
    with pytest.raises(InputError, match="is a saved analysis"):
        open_map(tmp_path / "a.h5")


def test_stage_positions_are_never_taken_for_the_axis(tmp_path):
    positions = {"x": 1000 + 25.0 * np.arange(25), "y": [500.0, 525.0]}
    with pytest.raises(InputError, match="has no wavenumbers"):
        open_map(written(tmp_path, absorbance=CUBE, **positions))
    np.testing.assert_array_equal(open_map(written(tmp_path, absorbance=CUBE, z=AXIS, **positions)).wavenumber, AXIS)


def test_names_in_camel_case_give_their_units(tmp_path):
    opened = open_map(written(tmp_path, absorbance=CUBE, wavelengthNm=1e7 / AXIS, pixelSizeUm=25))
    assert opened.pixel_size_um == (25, 25)
    np.testing.assert_allclose(opened.wavenumber, AXIS)


@pytest.mark.parametrize("compression", [None, "gzip"])
def test_packed_integers_are_unpacked(tmp_path, compression):
    packed = np.rint((CUBE - 0.5) / 1e-4).astype("i2")
    packed[1, 20, 5] = -32768
    with h5py.File(tmp_path / "a.h5", "w") as file:
        file["wavenumber"] = AXIS
        cube = file.create_dataset("absorbance", data=packed, compression=compression)
        cube.attrs.update(scale_factor=[1e-4], add_offset=0.5, _FillValue=-32768)
    expected = np.where(np.arange(len(AXIS)) == 5, np.nan, CUBE[1, 20])
    np.testing.assert_allclose(open_map(tmp_path / "a.h5").spectrum(1, 20), expected, atol=1e-4)
