import numpy as np
import pytest
from helpers import write_envi
from map_files import banded

from mpviewer import InputError, open_map
from mpviewer.formats.units import UnitNeededError

AXIS = np.linspace(700, 3900, 9)
CUBE = np.random.default_rng(0).uniform(0.1, 0.9, (2, 3, 9)).astype(np.float32)


@pytest.mark.parametrize("suffix", ["hdr", "dat"])
def test_thermos_export_opens_by_either_file(data, suffix):
    opened = open_map(data / f"instruments/envi/CA small UF.{suffix}")
    assert (opened.shape, opened.pixel_size_um, opened.unit) == ((13, 16, 427), (25, 25), "absorbance")
    assert opened.spectrum(12, 15)[426] == pytest.approx(-0.74073964)


@pytest.mark.parametrize(("name", "cause"), [("example2", "all zero"), ("nir_polymer_grid", "near-infrared")])
def test_real_files_that_cannot_be_used_say_why(data, name, cause):
    with pytest.raises(InputError, match=cause):
        open_map(data / f"instruments/envi/{name}.hdr")


@pytest.mark.parametrize(
    ("title", "scale", "unit"),
    [("%T", 100, "%T"), ("% Reflectance", 100, "%R"), ("Reflectance", 1, "R"), ("Transmittance", 100, "%T")],
)
def test_light_is_shown_as_stored_and_converted_for_the_model(tmp_path, title, scale, unit):
    opened = open_map(write_envi(tmp_path / "a.hdr", scale * CUBE, AXIS, z_plot_titles=f"{{cm-1, {title}}}"))
    assert opened.unit == unit
    np.testing.assert_array_equal(opened.spectrum(0, 1), scale * CUBE[0, 1])
    np.testing.assert_allclose(opened.absorbance(np.array([1]))[0], -np.log10(CUBE[0, 1]), rtol=1e-5)


def test_no_light_is_not_measured_and_spoils_no_other_band(tmp_path):
    cube = CUBE.copy()
    cube[0, 0, :2] = 0, -0.1
    values = open_map(write_envi(tmp_path / "a.hdr", cube, AXIS), unit="R").absorbance(np.array([0]))[0]
    assert np.isnan(values).tolist() == [True] * 2 + [False] * 7


def test_a_doubtful_unit_is_asked_for_and_an_evident_one_is_shown(tmp_path):
    with pytest.raises(InputError, match="--unit"):
        open_map(write_envi(tmp_path / "a.hdr", CUBE, AXIS, z_plot_titles=None))
    assert open_map(tmp_path / "a.hdr", unit="T").unit == "T"
    assert "%R" in open_map(write_envi(tmp_path / "b.hdr", 100 * CUBE, AXIS, z_plot_titles=None)).notes[0]


@pytest.mark.parametrize(
    ("stated", "size"),
    [(None, None), ("{0.005, 0.005}", None), ("{25, 25}", None), ("{6.25, 12.5, units=Micrometers}", (6.25, 12.5))],
)
def test_a_pixel_size_is_never_assumed(tmp_path, stated, size):
    assert open_map(write_envi(tmp_path / "a.hdr", CUBE, AXIS, pixel_size=stated)).pixel_size_um == size


def test_a_header_as_windows_saves_it(tmp_path):
    path = write_envi(tmp_path / "a.hdr", CUBE, AXIS, description="{проба}", sensor_type="")
    text = path.read_text("utf-8").replace("samples", "; a comment\nSamples").replace("\n", "\r\n")
    path.write_bytes(b"\xef\xbb\xbf" + text.encode("cp1251"))
    path.with_suffix(".dat").rename(tmp_path / "A.DAT")
    np.testing.assert_array_equal(open_map(path).spectrum(1, 2), CUBE[1, 2])


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({"wavelength": None}, "no wavelength axis"),
        ({"wavelength": "{1, 2, 3}"}, "3 wavelengths for 9 bands"),
        ({"wavelength": "{1, 2, 3, 4, 5, 6, 7, 8, 9}"}, "no wavelength axis"),
        ({"wavelength": "{" + ", ".join(f"{each:.0f},5" for each in AXIS) + "}"}, "with decimal points"),
        ({"lines": 10**9}, "cut short"),
        ({"samples": "three"}, "whole number"),
        ({"data_type": 6}, "data type"),
        ({"z_plot_titles": "{cm-1, Single Beam}"}, "single-beam"),
        ({"z_plot_titles": "{Raman shift, Int}"}, "Raman"),
    ],
)
def test_a_bad_header_names_its_fault(tmp_path, fields, cause):
    with pytest.raises(InputError, match=cause):
        open_map(write_envi(tmp_path / "a.hdr", CUBE, AXIS, **fields))


@pytest.mark.parametrize(
    "options", [{"samples": 2}, {"lines": 1}, {"dtype": "<f8", "data_type": 4}, {"offset": 8, "header_offset": 0}]
)
def test_data_that_the_header_does_not_account_for_are_refused(tmp_path, options):
    with pytest.raises(InputError, match=r"bytes of data where its header describes .*check samples"):
        open_map(write_envi(tmp_path / "a.hdr", CUBE, AXIS, **options))


def test_a_few_zeros_after_the_data_do_no_harm(tmp_path):
    path = write_envi(tmp_path / "a.hdr", CUBE, AXIS)
    with path.with_suffix(".dat").open("ab") as file:
        file.write(bytes(8))
    np.testing.assert_array_equal(open_map(path).spectrum(1, 2), CUBE[1, 2])


def test_a_wrong_byte_order_is_refused(tmp_path):
    with pytest.raises(InputError, match="byte order"):
        open_map(write_envi(tmp_path / "a.hdr", CUBE, AXIS, dtype=">f4", byte_order=None))


def listed(values):
    return "{" + ", ".join(map(str, values)) + "}"


@pytest.mark.parametrize("order", [slice(None), slice(None, None, -1)])
def test_gains_offsets_and_bad_bands_are_applied(tmp_path, order):
    gain, offset, good = np.linspace(1e-4, 3e-4, 9), np.linspace(-0.2, 0, 9), np.arange(9) != 2
    fields = {"data_gain_values": gain, "data_offset_values": offset, "bbl": good.astype(int)}
    fields = {key: listed(values[order]) for key, values in fields.items()}
    stored = ((CUBE - offset) / gain).round()[..., order]
    opened = open_map(write_envi(tmp_path / "a.hdr", stored, AXIS[order], dtype="<u2", **fields))
    np.testing.assert_allclose(opened.absorbance(np.arange(3)), np.where(good, CUBE[0], np.nan), atol=2e-4)
    assert "marks 1 band as bad" in opened.notes[0]


@pytest.mark.parametrize("titles", [None, "{cm-1, Reflectance}", "{cm-1, %R}"])
def test_a_reflectance_scale_factor_gives_reflectance(tmp_path, titles):
    path = write_envi(tmp_path / "a.hdr", 1e4 * CUBE, AXIS, z_plot_titles=titles, reflectance_scale_factor=10000)
    np.testing.assert_allclose(open_map(path).absorbance(np.arange(3)), -np.log10(CUBE[0]), atol=1e-6)


@pytest.mark.parametrize(
    ("stated", "size"),
    [
        ("{Arbitrary, 1, 1, 0, 0, 2.5e-5, 1.25e-5, 0, units=Meters}", (25, 12.5)),
        ("{Arbitrary, 1, 1, 0, 0, 6.25, 6.25, 0, North, units=Micrometers, rotation=0}", (6.25, 6.25)),
        ("{Arbitrary, 1, 1, 0, 0, 1, 1, 0}", None),
    ],
)
def test_map_info_gives_the_pixel_size(tmp_path, stated, size):
    assert open_map(write_envi(tmp_path / "a.hdr", CUBE, AXIS, pixel_size=None, map_info=stated)).pixel_size_um == size


def test_the_axis_may_be_in_the_parms_file_that_opus_exports(tmp_path):
    path = write_envi(tmp_path / "a.hdr", CUBE[..., ::-1], wavelength=None)
    path.with_suffix(".PARMS").write_text("DPF=1\r\nNPT=9\r\nFXV=3900.0\r\nLXV=700,0\r\nRES=8\r\n")
    opened = open_map(path)
    np.testing.assert_allclose(opened.wavenumber, AXIS)
    np.testing.assert_array_equal(opened.spectrum(1, 2), CUBE[1, 2])
    assert opened.settings == {"Resolution": "8 cm⁻¹"}
    path.with_suffix(".PARMS").write_text("NPT=10\nFXV=3900\nLXV=700\n")
    with pytest.raises(InputError, match=r"has 9 bands, but its \.parms file has 10"):
        open_map(path)


@pytest.mark.parametrize("dtype", ["<i2", ">i2", "<u2", ">u2"])
def test_integers_open_in_their_own_byte_order_and_in_no_other(tmp_path, dtype):
    axis = np.arange(700.0, 3900, 8)
    cube = np.array([[10_000 * banded(axis, seed) for seed in range(4)]]).round()
    opened = open_map(write_envi(tmp_path / "a.hdr", cube, axis, dtype=dtype))
    np.testing.assert_array_equal(opened.spectrum(0, 2), cube[0, 2])
    with pytest.raises(InputError, match="byte order"):
        open_map(write_envi(tmp_path / "b.hdr", cube, axis, dtype=dtype, byte_order=int(dtype[0] == "<")))


def test_integers_that_are_declared_as_real_numbers_are_refused(tmp_path):
    path = write_envi(tmp_path / "a.hdr", CUBE, AXIS)
    (1000 * CUBE).astype("<i4").tofile(tmp_path / "a.dat")
    with pytest.raises(InputError, match="data type"):
        open_map(path)


@pytest.mark.parametrize("axis", [np.linspace(950, 1700, 9), np.linspace(1000, 2500, 9), 1e7 / AXIS])
def test_wavelengths_that_look_like_nanometres_are_not_taken_for_wavenumbers_unasked(tmp_path, axis):
    path = write_envi(tmp_path / "a.hdr", CUBE, axis, z_plot_titles="{Wavelength, Reflectance}")
    with pytest.raises(UnitNeededError, match="look like nm"):
        open_map(path)
    np.testing.assert_allclose(open_map(path, "R").wavenumber, np.sort(axis))


def test_a_lasers_narrow_range_needs_no_question_if_it_is_said_to_be_wavenumbers(tmp_path):
    axis = np.linspace(950, 1800, 9)
    np.testing.assert_allclose(open_map(write_envi(tmp_path / "a.hdr", CUBE, axis)).wavenumber, axis)


def test_decimal_commas_in_the_map_info_give_no_wrong_pixel_size(tmp_path):
    info = "{Arbitrary, 1,5, 1,5, 100,25, 200,5, 25,0, 25,0, units=Microns}"
    assert open_map(write_envi(tmp_path / "a.hdr", CUBE, AXIS, pixel_size=None, map_info=info)).pixel_size_um is None


@pytest.mark.parametrize("between", ["=", "\t", " "])
def test_the_parameters_give_the_axis_where_the_header_only_counts_the_bands(tmp_path, between):
    path = write_envi(tmp_path / "a.hdr", CUBE, range(1, 10))
    (tmp_path / "a.parms").write_text("FXV=700\nLXV=3900\nNPT=9\n".replace("=", between))
    np.testing.assert_allclose(open_map(path).wavenumber, AXIS)
