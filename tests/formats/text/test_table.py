"""Titles stay with their columns, and one unit with one file, whichever program wrote the table."""

import map_files as files
import numpy as np
import pytest

from mpviewer import InputError, open_map, read_spectra
from mpviewer.formats.text.labelled_table import read_labelled_table
from mpviewer.formats.units import UnitNeededError

AXIS = np.arange(700.5, 3800, 16)
VALUES = np.array([files.banded(AXIS, seed) for seed in range(3)])
NAMES = ("PE", "PP", "PS")
COLUMNS = np.column_stack([AXIS, *VALUES]).tolist()
ROWS = [[name, *values] for name, values in zip(NAMES, VALUES, strict=True)]
CUBE = np.array([files.banded(AXIS, seed) for seed in range(12)]).reshape(3, 4, -1)
PIXELS = np.column_stack([files.stage_of(3, 4), files.in_scan_order(CUBE)]).tolist()


def numbered(rows, first=1):
    return [[number, *row] for number, row in enumerate(rows, first)]


@pytest.fixture
def written(tmp_path):
    def write(rows, delimiter=","):
        (tmp_path / "a.txt").write_text(files.table_text(rows, delimiter), "utf-8")
        return tmp_path / "a.txt"

    return write


TABLES = {
    "NumPy's header over columns": ([["#", "cm-1", *NAMES], *COLUMNS], " "),
    "NumPy's header over rows": ([["#", "name", *AXIS], *ROWS], " "),
    "a space in the title of the axis": ([["Wavenumber (cm-1)", *NAMES], *COLUMNS], " "),
    "R's numbered columns": ([["cm-1", *NAMES], *numbered(COLUMNS)], "\t"),
    "R's numbered rows": ([["name", *AXIS], *numbered(ROWS)], "\t"),
    "row numbers that begin late": ([["", "cm-1", *NAMES], *numbered(COLUMNS, 500)], ","),
    "µm beside cm-1": ([["cm-1", "µm", *NAMES], *([row[0], 1e4 / row[0], *row[1:]] for row in COLUMNS)], ","),
    "nm before cm-1": ([["nm", "cm-1", *NAMES], *([1e7 / row[0], *row] for row in COLUMNS)], ","),
}


@pytest.mark.parametrize("form", TABLES)
def test_each_spectrum_keeps_its_name_and_its_wavenumbers(written, form):
    spectra = read_spectra(written(*TABLES[form]))
    assert spectra.names == NAMES
    np.testing.assert_allclose(spectra.wavenumber, AXIS)
    np.testing.assert_allclose(spectra.absorbance, VALUES, atol=1e-6)


@pytest.mark.parametrize("header", [["cm-1", "Nylon 6", "PP", "PS"], NAMES])
def test_titles_that_do_not_match_the_columns_name_no_spectrum(written, header):
    path = written([header, *COLUMNS], " ")
    assert read_spectra(path).names == ("column 2", "column 3", "column 4")
    with pytest.raises(InputError, match="not one title for each column"):
        read_labelled_table(path)


def test_a_space_in_a_title_does_not_shift_the_wavenumbers(written):
    with pytest.raises(InputError, match="titles that have spaces"):
        read_spectra(written([["Sample name", *AXIS], *ROWS], " "))


@pytest.mark.parametrize("title", ["{} (cm-1)", "{}_cm", "cm-1_{}", "wvn-{}", "wn={}", "Abs ({})", "\u03bd{}"])
def test_wavenumbers_are_found_within_their_titles(written, title):
    spectra = read_spectra(written([["name", *map(title.format, AXIS)], *ROWS]))
    np.testing.assert_allclose(spectra.wavenumber, AXIS)


def test_titles_that_were_made_into_variable_names_keep_their_decimals(written):
    titles = [f"x{wavenumber}".replace(".", "_") for wavenumber in AXIS]
    np.testing.assert_allclose(read_spectra(written([["name", *titles], *ROWS])).wavenumber, AXIS)


@pytest.mark.parametrize(
    ("rows", "delimiter"),
    [
        ([["#", "x", "y", *AXIS], *PIXELS], " "),
        ([["# x", "y", *AXIS], *PIXELS], ","),
        ([["X", "x", "y", *AXIS], *numbered(PIXELS)], ","),
        ([["x", "y", *AXIS], *numbered(PIXELS)], " "),
        ([["coord_x", "coord_y", *AXIS], *PIXELS], ","),
    ],
)
def test_pixels_as_numpy_and_r_write_them_lie_on_their_grid(written, rows, delimiter):
    opened = open_map(written(rows, delimiter))
    assert (opened.shape, opened.pixel_size_um) == (CUBE.shape, (25, 25))
    np.testing.assert_allclose(opened.spectrum(0, 3), CUBE[0, 3], atol=1e-6)


@pytest.mark.parametrize("step_um", [12.5, 25])
def test_a_grid_that_was_saved_to_four_significant_digits_is_still_that_grid(tmp_path, step_um):
    stage = 9.7127 + (files.stage_of(40, 40, (step_um, step_um)) - files.ORIGIN) / 1000
    rounded = [[f"{each:.4g}" for each in position] for position in stage]
    cube = np.broadcast_to(VALUES[0, :20], (40, 40, 20))
    opened = open_map(files.pixel_table(tmp_path, cube, AXIS[:20], ("x (mm)", "y (mm)"), rounded))
    assert (opened.shape, opened.pixel_size_um) == (cube.shape, (step_um, step_um))


@pytest.mark.parametrize("title", ["", "Absorbance", "%T"])
@pytest.mark.parametrize("light", [[0], [0, 1]])
def test_a_table_that_mixes_units_is_not_read_in_one_of_them(written, title, light):
    values = VALUES.copy()
    values[light] = 100 * 10 ** -values[light]
    with pytest.raises(UnitNeededError, match="seems to mix"):
        read_spectra(written([["cm-1", *[title] * 3], *np.column_stack([AXIS, *values])]))


@pytest.mark.parametrize("brightest", [2, 8])
def test_dim_per_cent_under_the_title_absorbance_is_asked_about(written, tmp_path, brightest):
    with pytest.raises(UnitNeededError, match="states absorbance"):
        read_spectra(written([["cm-1", "Absorbance"], *np.column_stack([AXIS, brightest * 10 ** -VALUES[0]])]))
    with pytest.raises(UnitNeededError, match="states absorbance"):
        open_map(files.envi(tmp_path, brightest * 10**-CUBE, AXIS))


def test_wavelengths_without_a_unit_are_asked_about_if_they_look_like_nanometres(written):
    with pytest.raises(UnitNeededError, match="look like nm"):
        read_spectra(written([["Wavelength", "%R"], *np.column_stack([AXIS / 4 + 750, 40 + VALUES[0]])]))
    np.testing.assert_allclose(read_spectra(written([["Wavelength", *NAMES], *COLUMNS])).wavenumber, AXIS)
