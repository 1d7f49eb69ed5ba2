"""Single spectra in text, as people save them."""

import contextlib
import os

import map_files as files
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from mpviewer import InputError, read_spectra
from mpviewer.formats import stored_spectra
from mpviewer.formats.text import cells, decoding
from mpviewer.formats.units import Unit, UnitNeededError, from_absorbance

AXIS = np.arange(700.5, 3800, 16)
VALUES = np.array([files.banded(AXIS, seed) for seed in range(3)])
PERCENT = from_absorbance(VALUES, Unit.TRANSMITTANCE_PERCENT)


def columns(*each, above=()):
    return files.table_text([*above, *np.column_stack(each)])


CLEAN = columns(AXIS, VALUES[0])


@pytest.fixture
def read(tmp_path):
    def written_and_read(text, unit=None, encoding="utf-8"):
        (tmp_path / "проба 1.CSV").write_bytes(text.encode(encoding))
        return read_spectra(tmp_path / "проба 1.CSV", unit)

    return written_and_read


FORMS = {
    "no header": CLEAN,
    "semicolons and decimal commas": CLEAN.replace(",", ";").replace(".", ","),
    "spaces and decimal commas": CLEAN.replace(",", "   ").replace(".", ","),
    "tabs, CRLF and a byte-order mark": "\ufeff" + CLEAN.replace(",", "\t").replace("\n", "\r\n"),
    "CR alone": CLEAN.replace("\n", "\r"),
    "a title with a stray quote": '"A 2" pipe, 2024\n"Scans,32\n\ncm-1,A\n' + CLEAN,
    "empty rows and a footer": CLEAN.replace("\n", "\n,\n", 9) + "\nScans,32\nTotal,12.5\n",
    "an empty first column": "," + CLEAN.replace("\n", "\n,"),
    "pandas' index": ",x,y\n" + "".join(f"{n},{line}\n" for n, line in enumerate(CLEAN.split())),
    "pandas' header": "0,1\n" + CLEAN,
    "a column of words": CLEAN.replace("\n", ",ok\n"),
    "grouped thousands": "".join(f'"{x:,}",{y}\n' for x, y in zip(AXIS, VALUES[0], strict=True)),
    "the wavenumbers last": columns(VALUES[0], AXIS, above=[["A", "cm-1"]]),
    "a row of units": columns(AXIS, VALUES[0], above=[["Wavenumber", "PE"], ["cm-1", "-"]]),
    "full-width digits": CLEAN.replace("700.5", "\uff17\uff10\uff10\uff0e\uff15", 1),
    "descending": columns(AXIS[::-1], VALUES[0, ::-1]),
    "micrometres": columns(1e4 / AXIS, VALUES[0]),
    "nanometres": columns(1e7 / AXIS, VALUES[0], above=[["Wavelength (nm)", "Abs"]]),
    "per cent, named above": columns(AXIS, PERCENT[0], above=[["XUNITS", "1/CM"], ["YUNITS", "%T"]]),
    "a sample that is called ABS": columns(AXIS, PERCENT[0] / 100, above=[["cm-1", "ABS"]]),
    "absorbance that was measured in transmission": columns(AXIS, VALUES[0], above=[["cm-1", "PE_transmission.spa"]]),
    "a title wrapped in its cell": '"Wavenumber\n(cm-1)",A\n' + CLEAN,
    "one row under a wrapped title": files.table_text([['"Sample\nname"', *AXIS], ["a", *VALUES[0]]]),
    "one row": files.table_text([AXIS, VALUES[0]]),
    "one row, as R writes it": files.table_text([[f'"X{x}"' for x in AXIS], ['"1"', *VALUES[0]]], " "),
}


@pytest.mark.parametrize("form", FORMS)
def test_a_file_as_people_save_it_gives_the_clean_result(read, form):
    spectra = read(FORMS[form])
    np.testing.assert_allclose(spectra.wavenumber, AXIS)
    np.testing.assert_allclose(spectra.absorbance, VALUES[:1], atol=1e-6)
    assert spectra.names == ("проба 1",)


def test_a_title_in_a_windows_code_page_does_no_harm(read):
    spectra = read(columns(1e4 / AXIS, VALUES[0], above=[["Länge (µm)", "Extinktion"]]), encoding="cp1252")
    np.testing.assert_allclose(spectra.wavenumber, AXIS)
    assert spectra.notes == ()


@settings(max_examples=60, derandomize=True, deadline=None, database=None)
@given(
    st.sampled_from(Unit), st.sampled_from(["\t.", ";,", ",.", " .", "|,"]), st.booleans(), st.booleans(), st.booleans()
)
def test_any_unit_layout_and_order_give_the_same_spectra(tmp_path_factory, unit, marks, in_rows, descending, stated):
    order = slice(None, None, -1 if descending else 1)
    named = zip("efg", from_absorbance(VALUES, unit)[:, order], strict=True)
    rows = [["name", *AXIS[order]], *([name, *values] for name, values in named)]
    rows = [["Unit:", unit]] * stated + (rows if in_rows else list(zip(*rows, strict=True)))
    path = tmp_path_factory.mktemp("text") / "a.txt"
    path.write_text(files.table_text(rows, marks[0]).replace(".", marks[1]))
    spectra = read_spectra(path)
    assert (spectra.names, spectra.unit_inferred, bool(spectra.notes)) == (("e", "f", "g"), not stated, not stated)
    np.testing.assert_array_equal(spectra.wavenumber, AXIS)
    np.testing.assert_allclose(spectra.absorbance, VALUES, atol=1e-6)


def test_each_spectrum_may_have_its_own_axis(read):
    spectra = read(columns(AXIS, VALUES[0], AXIS + 160, VALUES[1], above=[["cm-1", "PE", "cm-1", "PP"]]))
    assert spectra.names == ("PE", "PP")
    np.testing.assert_allclose(spectra.absorbance[1], [np.nan] * 10 + list(VALUES[1]), atol=1e-5)


def test_zero_padding_and_no_light_are_not_measured_and_spoil_no_other_band(read):
    values = PERCENT[0].copy()
    values[[0, 1, 50, -1]], values[90] = 0, -0.2
    assert np.flatnonzero(np.isnan(read(columns(AXIS, values)).absorbance)).tolist() == [0, 1, 50, 90, len(AXIS) - 1]
    values = VALUES[0].copy()
    values[[0, 1, 50]] = 0
    assert np.flatnonzero(np.isnan(read(columns(AXIS, values)).absorbance)).tolist() == [0, 1]


@pytest.mark.parametrize("thickness", [0.02, 1, 10, 100])
@pytest.mark.parametrize("level", [0.3, 1, 5, 100])
def test_transmittance_is_never_read_as_absorbance(read, thickness, level):
    for values in VALUES:
        light = (level * 10 ** -(thickness * values.astype(float))).clip(1e-5)
        with contextlib.suppress(UnitNeededError):
            assert read(columns(AXIS, light)).unit.is_light


@pytest.mark.parametrize(
    "text",
    [
        columns(AXIS, np.random.default_rng(0).uniform(0.2, 0.8, len(AXIS))),
        columns(AXIS, VALUES[0], PERCENT[1] / 100),
        columns(AXIS, *VALUES, PERCENT[1]),
        columns(AXIS, PERCENT[0], above=[["cm-1", "Absorbance"]]),
        columns(AXIS, PERCENT[0] / 100, above=[["cm-1", "Absorbance"]]),
        columns(AXIS, VALUES[0], above=[["cm-1", "Transmittance"]]),
    ],
    ids=[
        "noise",
        "mixed",
        "mixed with per cent",
        "mislabelled per cent",
        "mislabelled fraction",
        "mislabelled absorbance",
    ],
)
def test_doubt_about_the_unit_is_a_question(read, text):
    with pytest.raises(UnitNeededError, match="--unit"):
        read(text)
    assert read(text, "R").unit == "R"


def test_a_given_unit_does_not_overrule_a_stated_one(read):
    assert read(columns(AXIS, PERCENT[0], above=[["cm-1", "%T"]]), "absorbance").unit == "%T"


REFUSED = {
    "list of peaks": "2915,0.9\n2848,0.8\n1472,0.3\n718,0.2\n",
    "at least 20 wavenumbers": "\n".join(map(str, VALUES[0])),
    "no wavenumbers": columns(np.arange(len(AXIS)), VALUES[0]),
    "line 51 has 'oops'": CLEAN.replace(f"{AXIS[50]},", f"{AXIS[50]},oops\n#"),
    "line 51 has 'l500.5' where a wavenumber": CLEAN.replace("1500.5,", "l500.5,"),
    f"line {len(AXIS) + 1} has a wavenumber that repeats": CLEAN + CLEAN,
    "line 51 has '#REF!' where a wavenumber": CLEAN.replace("1500.5,", "#REF!,"),
    "both between cells and in numbers": CLEAN.replace(".", ","),
    "cut short": CLEAN.rpartition(",")[0],
    "mixes absorbance": columns(AXIS, VALUES[0], PERCENT[0], above=[["cm-1", "Abs", "%T"]]),
    "holds Raman": columns(AXIS, VALUES[0], above=[["Raman shift (cm-1)", "Intensity"]]),
    "looks like Raman": columns(AXIS, 9000 * VALUES[0]),
    "near-infrared": columns(AXIS + 4000, VALUES[0]),
    "no signal": columns(AXIS, 0 * AXIS),
    "is empty": "",
    "lines that are no part of its table": CLEAN + "a remark\n" * 20_001,
    "200,000 cells": "1," * 200_001 + "\n",
}


@pytest.mark.parametrize("cause", REFUSED)
def test_what_cannot_be_used_is_refused_by_name_and_cause(read, cause):
    with pytest.raises(InputError, match=f"проба 1.CSV: .*{cause}"):
        read(REFUSED[cause])


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "cp1252"])
@pytest.mark.parametrize("name", ["5 µm", "Polyéthylène", "Grün", "PE"])
def test_any_encoding_gives_the_same_names_and_values(read, encoding, name):
    axis_title = "cm-¹" if encoding == "cp1252" else "cm⁻¹"
    text = columns(AXIS, *VALUES[:2], above=[[axis_title, name, "PP"]]).replace(",", "\t")
    spectra = read(text, encoding=encoding)
    assert spectra.names == (name, "PP")
    np.testing.assert_allclose(spectra.absorbance, VALUES[:2], atol=1e-6)


@pytest.mark.parametrize(
    ("code_page", "name"),
    [("cp1251", "Проба"), ("cp1250", "żółta"), ("cp932", "ポリエチレン"), ("cp936", "聚乙烯"), ("cp949", "시료")],
)
def test_windows_text_is_read_in_this_computers_code_page(read, monkeypatch, code_page, name):
    monkeypatch.setattr(decoding, "CODE_PAGE", code_page)
    text = columns(AXIS, *VALUES[:2], above=[["cm-1", name, "PP"]])
    assert read(text, encoding=code_page).names == read(text).names == (name, "PP")


def test_a_binary_file_is_not_told_to_be_saved_as_text(tmp_path):
    (tmp_path / "a.wdf").write_bytes(np.arange(2000.0).tobytes())
    with pytest.raises(InputError, match="is not text") as refusal:
        read_spectra(tmp_path / "a.wdf")
    assert "CSV" not in str(refusal.value)


def test_text_beyond_the_limits_is_refused(read, tmp_path, monkeypatch):
    with pytest.raises(InputError, match="line 1 has over 2,097,152 characters"):
        read("1," * 2**20 + "1")
    monkeypatch.setattr(stored_spectra, "MOST_VALUES", 100)
    with pytest.raises(InputError, match="more than the 100 values"):
        read(CLEAN)
    monkeypatch.setattr(cells, "LARGEST_TEXT", 2**20)
    os.truncate(tmp_path / "проба 1.CSV", 2**20 + 1)
    with pytest.raises(InputError, match="larger than the 1 MiB"):
        read_spectra(tmp_path / "проба 1.CSV")


def test_short_rows_cannot_make_a_small_file_a_large_table(read, monkeypatch):
    monkeypatch.setattr(cells, "MOST_LEFT_OUT", 1000)
    with pytest.raises(InputError, match="cut short in line 7"):
        read(files.table_text([["name", *AXIS], *[["a", 1]] * 100]))


def test_asp_and_jcamp_give_their_spectrum(tmp_path):
    for path in (
        files.asp(tmp_path / "a.ASP", AXIS, VALUES[0]),
        files.jcamp(tmp_path / "a.jdx", AXIS, PERCENT[0], "TRANSMITTANCE"),
    ):
        spectra = read_spectra(path)
        np.testing.assert_allclose(spectra.wavenumber, AXIS)
        np.testing.assert_allclose(spectra.absorbance, VALUES[:1], atol=1e-6)
        os.truncate(path, path.stat().st_size // 2)
        with pytest.raises(InputError, match=path.name):
            read_spectra(path)


@pytest.mark.parametrize(("kind", "cause"), [("INFRARED PEAK TABLE", "list of peaks"), ("RAMAN SPECTRUM", "Raman")])
def test_jcamp_of_another_kind_is_refused(tmp_path, kind, cause):
    with pytest.raises(InputError, match=cause):
        read_spectra(files.jcamp(tmp_path / "a.jdx", AXIS, VALUES[0], data_type=kind))


def test_a_damaged_jcamp_header_is_read_or_refused(tmp_path):
    text = files.jcamp(path := tmp_path / "a.jdx", AXIS, VALUES[0]).read_text()
    path.write_text(text.replace("##TITLE=test", "##TITLE="))
    assert read_spectra(path).names == ("a",)
    path.write_text(text.replace("FIRSTX=700.5", "FIRSTX=1e999"))
    with pytest.raises(InputError, match="axis"):
        read_spectra(path)


def test_reflection_from_a_smooth_surface_is_not_read_as_absorbance(read):
    index = np.sqrt(2.2 + 1.2e5 / (1100**2 - AXIS**2 - 20j * AXIS))
    with pytest.raises(UnitNeededError):
        read(columns(AXIS, np.abs((index - 1) / (index + 1)) ** 2))


@pytest.mark.parametrize("title", ["log(1/R)", "Log Reflectance", "log_reflectance", "-log10(R)", "log 1/T"])
def test_a_logarithm_of_light_is_not_light(read, tmp_path, title):
    in_jcamp = read_spectra(files.jcamp(tmp_path / "a.jdx", AXIS, VALUES[0], title))
    for spectra in (in_jcamp, read(columns(AXIS, VALUES[0], above=[["cm-1", title]]))):
        assert not spectra.unit_inferred
        np.testing.assert_allclose(spectra.absorbance, VALUES[:1], atol=1e-6)


@pytest.mark.parametrize("prefix", ["wvn", "X", "wavenumber_", "Abs ", "V"])
def test_wavenumbers_in_a_header_may_have_any_one_prefix(read, prefix):
    rows = [[*(f'"{prefix}{x}"' for x in AXIS[::-1]), '"class"'], [*VALUES[0, ::-1], "PE"], [*VALUES[1, ::-1], "PP"]]
    spectra = read(files.table_text(rows))
    assert spectra.names == ("PE", "PP")
    np.testing.assert_allclose(spectra.wavenumber, AXIS)
    np.testing.assert_allclose(spectra.absorbance, VALUES[:2], atol=1e-6)


@pytest.mark.parametrize(("corner", "numbers"), [("cm-1", range(300, 900, 20)), ("", 1000 + np.cumsum([1, 9, 2] * 10))])
def test_numbered_samples_in_columns_are_not_taken_for_wavenumbers(read, corner, numbers):
    names = [f"S{number}" for number in numbers]
    assert read(columns(AXIS, *[VALUES[0]] * 30, above=[[corner, *names]])).names == tuple(names)


@pytest.mark.parametrize("in_rows", [False, True])
@pytest.mark.parametrize("title", ["7OO.5", "#VALUE!"])
@pytest.mark.parametrize("band", [0, -1])
def test_a_first_or_last_band_whose_wavenumber_is_no_number_is_left_out_with_a_note(read, in_rows, title, band):
    axis = AXIS.tolist()
    axis[band] = title
    rows = [["name", *axis], ["e", *VALUES[0]], ["f", *VALUES[1]]]
    spectra = read(files.table_text(rows if in_rows else zip(*rows, strict=True)))
    assert (spectra.names, len(spectra.wavenumber)) == (("e", "f"), len(AXIS) - 1)
    assert f"has '{title}' where a wavenumber belongs, and was left out" in spectra.notes[0]


def test_a_workbook_gives_the_spectra_of_all_its_sheets(tmp_path):
    sheets = {
        name: [["cm-1", "Abs"], *np.column_stack([AXIS, values])] for name, values in zip("efg", VALUES, strict=True)
    }
    spectra = read_spectra(files.workbook(tmp_path / "a.xlsx", Notes=[["Scans", 32]], **sheets))
    assert (spectra.names, spectra.notes) == (("e", "f", "g"), ())
    np.testing.assert_allclose(spectra.absorbance, VALUES, atol=1e-6)
    sheets["f"][50] = [AXIS[49], "oops"]
    with pytest.raises(InputError, match="sheet 'f' line 51 has 'oops'"):
        read_spectra(files.workbook(tmp_path / "a.xlsx", **sheets))
