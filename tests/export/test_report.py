import csv
import re
import subprocess
import warnings
from dataclasses import replace
from pathlib import Path

import numpy as np
import openpyxl
import pytest
import spectral
from PIL import Image
from report_helpers import AXIS, analysed, needs, pdf_text, saved, squares, with_details
from review_helpers import box

from mpviewer.analysis import edits
from mpviewer.analysis.statistics import Estimate
from mpviewer.errors import InputError
from mpviewer.export import batch
from mpviewer.export.fonts import without_font
from mpviewer.export.report import census_of, write_comparison, write_report
from mpviewer.export.reporting import across_samples, charts, words
from mpviewer.export.reporting.class_map import write_class_map
from mpviewer.export.reporting.gallery import choose
from mpviewer.export.reporting.open_specy import write_particle_spectra
from mpviewer.export.reporting.pdf import write_pdf
from mpviewer.export.reporting.sheets import ACROSS, LEFT, Sheets, width_of, wrapped
from mpviewer.export.reporting.table import text
from mpviewer.export.reporting.workbook import write_workbook
from mpviewer.formats.units import Unit
from mpviewer.materials import PLASTICS

HOSTILE = ["=1+1", "{=1+1}", "@SUM(A1)", "<r><t>bold</t></r>", "https://example.org", "$\\alpha^2$ <b>x</b>", "007"]


def sheets(path):
    return {sheet.title: list(sheet.values) for sheet in openpyxl.load_workbook(path)}


@pytest.fixture(scope="module")
def reported(tmp_path_factory):
    folder = tmp_path_factory.mktemp("report")
    details = {
        "name": "River",
        "amount": 2,
        "mapped_share": 0.25,
        "blanks": (saved(folder, "blank", squares(PP=4)),),
        "control": saved(folder, "control", squares(PE=4)),
        "spiked": (("PE", 20),),
    }
    analysis = analysed(folder, "river", squares(PE=8, PP=2, ABS=1, unknown=2, protein=4), **details)
    analysis = edits.exclude(edits.relabel(analysis, [1], "PP", who="Ada"), [11], who="Ada")
    write_report(folder / "report", analysis)
    return folder / "report", analysis


def test_the_pdf_has_the_numbers_and_the_methods(reported):
    printed = pdf_text(reported[0] / "report.pdf")
    for wanted in (
        "All plastics 10 (4.8–18.4) 40.0 (19.2–73.6) 20.0 (9.6–36.8) no",
        "PP 3 4 4.00 16.3 32.6 no",
        "PE 20 4 80.0",
        "Unknown – 0 2 0 0 0 0 2",
        *("counting error only", "Nothing has been subtracted", "cannot be resolved", "Polymer by size class"),
        *(
            "800 to 3600 cm⁻¹",
            "25 × 25 µm",
            "one pixel, which measures 28.2 µm",
            "model made up",
            "uncertainty of 0.50",
        ),
        *(
            "reviewed by Ada. In all: 1 relabelled, 1 excluded; 15 unreviewed",
            "Black particles and tyre wear",
            "Approved by",
        ),
        *("No. 1: PP", "Model: PE, uncertainty 0.10 · relabelled"),
    ):
        assert wanted in printed
    assert "No. 11:" not in printed


def test_the_workbook_has_the_same_numbers_as_numbers(reported):
    book = sheets(reported[0] / "report.xlsx")
    total = dict(zip(book["Counts"][0], next(row for row in book["Counts"] if row[0] == "All plastics"), strict=True))
    assert (total["Particles counted"], total["Particles per L"]) == (10, 20)
    assert total["Particles per L, 95% high"] == pytest.approx(36.7807, abs=1e-4)
    assert [row[:3] for row in book["Particles"][1:]] == [(p.id, p.material, p.plastic) for p in reported[1].particles]
    assert [row[0] for row in book["Not counted"][1:]] == [11]
    assert [row[2:5] for row in book["Edits"][1:]] == [("Ada", "relabel", "1"), ("Ada", "exclude", "11")]
    assert len(book["On blanks"]) == 1 + 4


def test_the_class_map_opens_as_an_envi_classification_with_the_edits(reported):
    image = spectral.open_image(str(reported[0] / "classes.hdr"))
    names, classes = image.metadata["class names"], image.read_band(0)
    assert (image.metadata["file type"], int(image.metadata["classes"])) == ("ENVI Classification", len(names))
    assert [names[classes[place]] for place in ((0, 0), (1, 1), (1, 4), (1, 31))] == [
        "filter",
        "PP",
        "PE",
        "Unclassified",
    ]
    assert image.metadata["class lookup"][3 * names.index("PE") :][:3] == ["0", "114", "178"]
    assert batch.maps_in(reported[0]) == []


def test_a_class_map_never_replaces_a_measured_map(reported):
    header = reported[1].map.path
    before = header.read_bytes()
    with pytest.raises(InputError, match="is not a class map"):
        write_class_map(header, reported[1])
    assert header.read_bytes() == before


def test_open_specy_would_take_every_particles_spectrum_as_absorbance(tmp_path):
    analysis = analysed(tmp_path, "two", [("ABS", box(1, 1, 2, 3), 0.1), ("PE", box(9, 1, 10, 3), 0.1)])
    write_particle_spectra(tmp_path / "s.csv", replace(analysis, map=replace(analysis.map, unit=Unit("%R"))))
    header, *rows = csv.reader((tmp_path / "s.csv").read_text("utf-8-sig").splitlines())
    assert [name for name in header if "wav" in name.lower()] == ["wavenumber"]
    taken = [name for name in header if re.search("transmit|reflect|abs|intens", name, re.IGNORECASE)]
    assert taken == ["1 ABS absorbance", "2 PE absorbance"]
    expected = np.column_stack([AXIS, *(2 - np.log10(row + AXIS / 1000) for row in (1, 9))])
    assert np.array(rows, float) == pytest.approx(expected, rel=1e-4)


def test_names_and_notes_stay_text(tmp_path):
    analysis = analysed(tmp_path, "river", squares(PE=len(HOSTILE)), name=HOSTILE[5], analyst=HOSTILE[0])
    for number, note in enumerate(HOSTILE, 1):
        analysis = edits.annotate(analysis, [number], note)
    write_report(tmp_path, analysis)
    cells = [cell for sheet in openpyxl.load_workbook(tmp_path / "report.xlsx") for row in sheet.rows for cell in row]
    assert not [cell for cell in cells if cell.data_type == "f" or cell.hyperlink]
    assert set(HOSTILE) <= {cell.value for cell in cells}
    printed = pdf_text(tmp_path / "report.pdf")
    assert [note for note in HOSTILE if note not in printed] == []


def test_names_in_other_scripts_print_with_their_own_letters(tmp_path):
    names = ["Река Нева", "Λίμνη Βόλβη", "東京湾のサンプル", "长江样品", "한강"]
    needs(not without_font("".join(names)), "a font for Chinese, Japanese and Korean")
    analysis = analysed(tmp_path, "長江", squares(PE=1), name=names[2], notes="\n".join(names), analyst="ليلى")
    with warnings.catch_warnings(action="error"):  # matplotlib warns of each missing letter
        write_pdf(tmp_path / "r.pdf", census_of(analysis))
    printed = pdf_text(tmp_path / "r.pdf")
    assert [name for name in (*names, "ليلى", "長江.hdr") if name not in printed] == []


def test_a_letter_that_no_font_has_is_remarked_on(tmp_path):
    analysis = analysed(tmp_path, "river", [], name="Old \U00018b00")  # Khitan small script
    needs(without_font(analysis.sample.name), "a system without every font")
    with pytest.warns(UserWarning, match="missing from font"):
        write_pdf(tmp_path / "r.pdf", census_of(analysis))
    assert "print as boxes" in pdf_text(tmp_path / "r.pdf")


@pytest.mark.parametrize("paragraph", ["word " * 90, "x" * 400, "Река" * 90 + " and more"])
def test_long_text_wraps_within_the_page_and_loses_nothing(paragraph):
    lines = wrapped(paragraph, ACROSS, 9)
    assert len(lines) > 1 and max(width_of(line, 9) for line in lines) <= ACROSS + 0.01
    assert "".join(lines).replace(" ", "") == paragraph.replace(" ", "")


def test_a_picture_is_printed_the_right_way_up(tmp_path):
    page = Sheets("")
    page.image(LEFT, 100, 100, 100, np.array([[[255, 0, 0], [0, 255, 0]], [[0, 0, 255], [0, 0, 0]]], np.uint8))
    page.save(tmp_path / "p.pdf")
    assert "Page 1 of 1" in pdf_text(tmp_path / "p.pdf")
    subprocess.run(["pdftoppm", "-r", "72", "-singlefile", "-png", tmp_path / "p.pdf", tmp_path / "p"], check=True)
    with Image.open(tmp_path / "p.png") as picture:
        assert [picture.getpixel((int(LEFT) + x, 110)) for x in (10, 90)] == [(255, 0, 0), (0, 255, 0)]


def test_a_map_without_particles_or_pixel_size_is_reported_as_such(tmp_path):
    write_report(tmp_path, analysed(tmp_path, "empty", [], pixel_um=None))
    printed = pdf_text(tmp_path / "report.pdf")
    assert "All plastics 0 (0.00–3.69)" in printed and "sizes are in pixels" in printed
    assert "µm" not in printed and "µg" not in printed


def test_the_gallery_shows_rare_polymers_before_common_ones_repeat(tmp_path):
    census = census_of(analysed(tmp_path, "many", squares(protein=9, PE=30, PTFE=1, unknown=5)))
    assert [particle.material for _, particle in choose(census, 4)] == ["PE", "PE", "PTFE", "unknown"]


def test_the_chart_stacks_plastics_with_unknowns_beside_them_and_no_non_plastics(reported):
    bars = list(charts.by_size(census_of(reported[1])).bars())
    assert [(bar.bottom, bar.height) for bar in bars] == [(0, 7), (7, 3), (0, 2)]
    assert bars[0].left == bars[1].left < bars[0].left + bars[0].width < bars[2].left


def test_a_missing_blank_stops_the_report(reported, tmp_path):
    with pytest.raises(InputError, match=r"cannot read a blank of river\.hdr: .*gone\.h5"):
        write_report(tmp_path / "new", with_details(reported[1], blanks=(str(tmp_path / "gone.h5"),)))
    assert not (tmp_path / "new").exists()


def test_unlike_maps_and_overlapping_ones_are_remarked_on(tmp_path):
    def on_stage(name, x):
        analysis = analysed(tmp_path, name, squares(PE=1))
        stage = 25.0 * np.indices((30, 50)).T.swapaxes(0, 1)[..., ::-1] + (x, 0)
        return replace(analysis, map=replace(analysis.map, stage_um=stage))

    def remarks(other):
        first = with_details(on_stage("a", 0), other_maps=("b",))
        return " ".join(words.remarks(census_of(first, lambda _: other)))

    assert "overlap" in remarks(on_stage("b", 1225)) and "overlap" not in remarks(on_stage("b", 1250))
    assert "b.hdr has another strictness" in remarks(on_stage("b", 1250).with_max_uncertainty(0.3))


def test_samples_are_compared_by_concentration_only_when_all_have_one_in_one_unit(tmp_path):
    one, two = (analysed(tmp_path, name, squares(PE=4), amount=2, mapped_share=1) for name in "ab")
    alike = across_samples.chart([census_of(one), census_of(with_details(two, amount=8))])
    unlike = across_samples.chart([census_of(one), census_of(with_details(two, amount_unit="kg"))])
    assert (alike.value_title, alike.series[0].values) == ("Particles per L", (2, 0.5))
    assert (unlike.value_title, unlike.series[0].values) == ("Particles counted", (4, 4))


def test_a_table_too_wide_or_long_for_a_page_loses_no_column_or_line(tmp_path):
    analysis = analysed(tmp_path, "all", squares(**dict.fromkeys(PLASTICS, 1)))
    write_comparison(tmp_path, [census_of(with_details(analysis, name=f"Site {n}")) for n in range(1, 51)])
    printed = pdf_text(tmp_path / "samples.pdf")
    assert all(f"{n}. Site {n} 20 (12.2–30.9)" in printed for n in range(1, 51))
    assert sum(cells.count("1") for cells in re.findall(r"50\. Site 50((?: 1\b)+)", printed)) == len(PLASTICS)
    assert len(sheets(tmp_path / "samples.xlsx")["Polymers counted"]) == 51


def test_a_failed_write_leaves_the_earlier_workbook(reported, tmp_path, monkeypatch):
    (path := tmp_path / "r.xlsx").write_text("earlier")
    monkeypatch.setattr(Path, "replace", lambda *_: (_ for _ in ()).throw(PermissionError(13, "open in Excel")))
    with pytest.raises(OSError, match=r"r\.xlsx"):
        write_workbook(path, census_of(reported[1]))
    assert [each.read_text() for each in tmp_path.iterdir()] == ["earlier"]


def test_numbers_keep_three_digits_and_all_before_the_point():
    cells = [12345, 12345.6, 9.996, 0.0012345, 0.0, None, Estimate(3, 0.6187, 8.767)]
    assert list(map(text, cells)) == ["12,345", "12,346", "10.0", "0.00123", "0", "–", "3 (0.62–8.77)"]
