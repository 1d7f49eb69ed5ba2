import csv
import re
import subprocess
import warnings
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
import openpyxl
import pytest
import spectral
from helpers import map_of, write_envi
from PIL import Image
from report_helpers import AXIS, analysed, changed_map, needs, on_stage, pdf_text, saved, squares, with_details
from review_helpers import box, made_up

import mpviewer
from mpviewer.analysis.counts.statistics import Estimate
from mpviewer.analysis.review import edits
from mpviewer.analysis.review.record import CitedHit
from mpviewer.errors import InputError
from mpviewer.figures.fonts import without_font
from mpviewer.figures.layers import Layer
from mpviewer.formats.registry import maps_in
from mpviewer.formats.text.labelled_table import read_labelled_table
from mpviewer.formats.units import Unit
from mpviewer.materials import PLASTICS, Material
from mpviewer.reports import overview, report, result_files
from mpviewer.reports.class_map import write_class_map
from mpviewer.reports.content import charts, count_tables
from mpviewer.reports.content.campaign import Comparison
from mpviewer.reports.content.heading import Heading
from mpviewer.reports.content.table import text
from mpviewer.reports.kept_results import KeptResults
from mpviewer.reports.logo import read_logo
from mpviewer.reports.open_specy import write_particle_spectra
from mpviewer.reports.pdf import drawings, pages
from mpviewer.reports.pdf.document import write_pdf
from mpviewer.reports.pdf.gallery import choose
from mpviewer.reports.report import WRITERS, census_of, write_report
from mpviewer.reports.reviewed_library import write_library
from mpviewer.reports.workbook import write_workbook
from mpviewer.store import result_folder
from mpviewer.store.analysis_file import open_analysis, read_analysis, write_analysis
from mpviewer.store.saved_analyses import samples_among

HOSTILE = ["=1+1", "{=1+1}", "@SUM(A1)", "<r><t>bold</t></r>", "https://example.org", "$\\alpha^2$ <b>x</b>", "007"]


def sheets(path):
    return {sheet.title: list(sheet.values) for sheet in openpyxl.load_workbook(path)}


def write_comparison(folder, censuses):
    report.issue_comparison(folder, Comparison(censuses), {}, KeptResults())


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
        "All plastics 10 (4.8–18.4)* 40.0 (19.2–73.6)* 20.0 (9.6–36.8)* 26.0 no",
        "PP 3* 4 4.00 13 26.0 no",
        "PE 20 4 80.0",
        "Unknown – 0 2* 0 0 0 0 2*",
        "PE – 0 14.0 0 0 0 0 14.0",
        "per L: detection limit",
        "revision 1",
        *("counting error only", "Nothing has been subtracted", "cannot be resolved", "Fragments by polymer and size"),
        *(
            "800 to 3600 cm⁻¹",
            "25 × 25 µm",
            "a single pixel of 25 × 25 µm",
            "model made up",
            "uncertainty of 0.50",
        ),
        *(
            "reviewed by Ada. In all: 1 relabelled, 1 excluded; 15 unreviewed",
            "Black particles and tyre wear",
            "Approved by",
        ),
        *("No. 1: PP", "Model: PE, confidence 90% · relabelled"),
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
    assert maps_in(reported[0], subfolders=True) == []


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
    write_pdf(tmp_path / "r.pdf", census_of(analysis))
    assert "print as boxes" in pdf_text(tmp_path / "r.pdf")


@pytest.mark.parametrize("notes", ["word " * 2500, "x" * 400, "Река" * 90 + " and more"])
def test_long_text_wraps_within_the_page_and_loses_nothing(tmp_path, notes):
    write_pdf(tmp_path / "r.pdf", census_of(analysed(tmp_path, "long", [], notes=notes)))
    printed = re.sub(r"long · Draft.*?of \d+", "", pdf_text(tmp_path / "r.pdf"))
    assert notes.replace(" ", "") in printed.replace(" ", "")


def test_the_map_is_printed_the_right_way_up(tmp_path):
    halves = [("PE", box(0, 0, 15, 25), 0.1), ("PP", box(15, 25, 30, 50), 0.1)]
    story = drawings.set_map("Map", analysed(tmp_path, "halves", halves, pixel_um=(5, 5)), Layer.VOTES)
    pages.write_pages(tmp_path / "p.pdf", story, "", Heading())
    assert re.search("Page 1 of ?1", pdf_text(tmp_path / "p.pdf"))
    subprocess.run(["pdftoppm", "-r", "72", "-singlefile", "-png", tmp_path / "p.pdf", tmp_path / "p"], check=True)
    with Image.open(tmp_path / "p.png") as picture:
        assert [picture.getpixel(place) for place in ((100, 130), (500, 330))] == [(0, 114, 178), (230, 159, 0)]


def test_a_pixel_size_in_whole_numbers_is_printed(tmp_path):
    analysis = changed_map(analysed(tmp_path, "fine", squares(PE=1)), pixel_size_um=(5, 5))
    write_pdf(tmp_path / "r.pdf", census_of(analysis))
    assert "No. 1: PE" in pdf_text(tmp_path / "r.pdf")


def test_the_report_has_its_client_logo_instrument_and_library_hits(tmp_path):
    Image.new("RGBA", (2000, 500), (200, 0, 0, 255)).save(tmp_path / "logo.png")
    details = {"client": "Water & Co", "report_number": "27-014", "logo": read_logo(tmp_path / "logo.png")}
    analysis = changed_map(analysed(tmp_path, "river", squares(PE=1), **details), settings={"Resolution": "8 cm⁻¹"})
    analysis = edits.relabel(analysis, [1], "PP", hits={1: CitedHit("Rope <3>", "ours", 0.97)})
    write_report(tmp_path / "out", analysis)
    [kept] = (tmp_path / "out/revisions/1/results").glob("*/analysis.h5")
    assert read_analysis(kept).map.settings == {"Resolution": "8 cm⁻¹"}
    printed = pdf_text(tmp_path / "out/report.pdf")
    for wanted in ("No. 27-014, revision 1", "Client Water & Co", "Resolution 8 cm⁻¹", "hit 0.97: Rope <3> (ours)"):
        assert wanted in printed
    assert "Rope <3>" in sheets(tmp_path / "out/report.xlsx")["Particles"][1]
    subprocess.run(["pdftoppm", "-r", "72", "-singlefile", "-png", tmp_path / "out/report.pdf", tmp_path / "p"])
    with Image.open(tmp_path / "p.png") as picture:
        assert picture.getpixel((480, 60)) == (200, 0, 0)


def test_the_eu_preset_keeps_to_its_sizes_groups_other_polymers_and_claims_no_compliance(tmp_path):
    particles = [*squares(PE=2, ABS=1), ("PE", box(20, 1, 21, 2), 0.1), ("PET", box(25, 1, 26, 41), 0.1)]
    details = {"amount": 500, "mapped_share": 1, "preset": "eu-2024-1441", "pixel_um": (15, 15)}
    table = count_tables.tables(census_of(analysed(tmp_path, "tap", particles, **details)))[1]
    found = {line.cells[0]: [cell.value for cell in line.cells[1:]] for line in table.lines}
    assert [found[name] for name in ("PE", "PET", "Other plastics")] == [[4, 0, 4], [0, 2, 2], [2, 0, 2]]
    assert found["All plastics"] == [6, 2, 8] and "no claim of compliance" in table.notes[1]


def test_a_polymer_that_the_filter_hides_has_no_concentration_of_zero(tmp_path):
    details = {"amount": 1, "mapped_share": 1, "preset": "eu-2024-1441"}
    hidden = replace(analysed(tmp_path, "a", squares(PE=1), **details), uncountable=("PTFE",))
    both = Comparison([census_of(hidden), census_of(analysed(tmp_path, "b", squares(PTFE=1), **details))])
    assert {row[9] for row in both.long_table if row[1] == "a" and row[4] == "PTFE"} == {None}
    assert next(table for table in both.tables if table.title == "Polymers per m³").texts()[0][2] == "–"
    assert ["PTFE", "–", "–", "not countable on this filter"] in count_tables.tables(both.censuses[0])[1].texts()


def test_a_map_without_particles_or_pixel_size_is_reported_as_such(tmp_path):
    write_report(tmp_path, analysed(tmp_path, "empty", [], pixel_um=None))
    printed = pdf_text(tmp_path / "report.pdf")
    assert "All plastics 0 (0.00–3.69)" in printed and "sizes are in pixels" in printed
    assert "µm" not in printed and "µg" not in printed


def test_the_gallery_shows_rare_polymers_before_common_ones_repeat(tmp_path):
    census = census_of(analysed(tmp_path, "many", squares(protein=9, PE=30, PTFE=1, unknown=5)))
    assert [particle.material for _, particle in choose(census, 4)] == ["PE", "PE", "PTFE", "unknown"]


def test_a_library_hit_is_shown_even_for_a_non_plastic_on_a_crowded_filter(tmp_path):
    analysis = analysed(tmp_path, "many", squares(unknown=2, PE=30))
    hits = {1: CitedHit("Wool", "ours", 0.91), 2: CitedHit("Wool", "ours", 0.95)}
    census = census_of(edits.relabel(analysis, [1, 2], "protein", hits=hits))
    assert [particle.material for _, particle in choose(census, 4)] == ["PE", "PE", "protein", "protein"]
    assert count_tables.tables(census)[-1].texts() == [["Protein", "Wool", "ours", "2", "0.91–0.95"]]


def test_the_chart_stacks_plastics_with_unknowns_beside_them_and_no_non_plastics(reported):
    bars = list(charts.by_size(census_of(reported[1]))[0].bars())
    assert [(bar.bottom, bar.height) for bar in bars] == [(0, 14), (14, 6), (0, 4)]
    assert bars[0].left == bars[1].left < bars[0].left + bars[0].width < bars[2].left


def test_a_missing_blank_stops_the_report(reported, tmp_path):
    with pytest.raises(InputError, match=r"cannot read a blank of river\.hdr: .*gone\.h5"):
        write_report(tmp_path / "new", with_details(reported[1], blanks=(str(tmp_path / "gone.h5"),)))
    assert not (tmp_path / "new").exists()


def test_every_file_covers_every_map_of_a_sum_and_counts_the_overlap_once(tmp_path, monkeypatch):
    second = analysed(tmp_path, "b", [("PE", box(1, 1, 3, 3), 0.1), ("PS", box(9, 30, 11, 32), 0.1)])
    second = on_stage(second, 1000).with_max_uncertainty(0.3)
    monkeypatch.setattr(report, "census_of", partial(census_of, read=lambda _: second))
    first = on_stage(analysed(tmp_path, "a", [("PE", box(1, 41, 3, 43), 0.1)]), 0)
    write_report(out := tmp_path / "out", with_details(first, other_maps=("b.h5",)))
    printed, book = pdf_text(out / "report.pdf"), sheets(out / "report.xlsx")
    for wanted in ("All plastics 2 (", "1.69 mm²", "share 0.188 mm²", "leaves out 1 particle", "another strictness"):
        assert wanted in printed
    assert [(row[1], row[-1]) for row in book["Particles"][1:]] == [("PE", "a.hdr"), ("PS", "b.hdr")]
    assert [(row[1], row[-1]) for row in book["Not counted"][1:]] == [("PE", "b.hdr")]
    assert (out / "spectra-2.csv").read_text("utf-8-sig").splitlines()[0] == "wavenumber,2 PS absorbance"
    image = spectral.open_image(str(out / "classes-2.hdr"))
    assert [image.metadata["class names"][image[row, column, 0]] for row, column in ((1, 1), (9, 30))] == [
        "Unclassified",
        "PS",
    ]
    del image
    write_report(out, first)
    assert not list(out.glob("*-2.*")) and (out / "revisions/1/spectra-2.csv").is_file()


@pytest.mark.parametrize("order", [1, -1])
def test_a_further_maps_own_further_maps_are_counted_in_the_sum(tmp_path, order):
    c = saved(tmp_path, "c", squares(PE=4))
    b = saved(tmp_path, "b", squares(PE=2), other_maps=(c,))
    a = saved(tmp_path, "a", squares(PE=1), other_maps=(b,))
    samples = samples_among({Path(path): read_analysis(path) for path in (a, b, c)[::order]})
    assert [census_of(each).plastics.count for each in samples.values()] == [7]


def test_separate_points_are_counted_without_sizes_and_their_blank_is_not_scaled_by_its_points(tmp_path):
    def points(name, count):
        found = analysed(tmp_path, name, [("PE", box(0, n, 1, n + 1), 0.1) for n in range(count)], pixel_um=None)
        measured = box(0, 0, 1, count)
        found.pixels.best_match[~measured] = found.pixels.index("invalid")
        return changed_map(found, separate_points=True, spectrum_number=np.where(measured, 0, -1))

    write_analysis(tmp_path / "blank.h5", points("blank", 2))
    (tmp_path / "blank.hdr").unlink()  # the file is of an area
    census = write_report(tmp_path, with_details(points("aimed", 40), blanks=(str(tmp_path / "blank.h5"),)))
    write_comparison(tmp_path / "all", [census, replace(census)])
    assert (census.plastics.count, census.plastics.blank.mean) == (40, 2)
    assert {(each.shape, each.aspect, each.feret_max_px) for each in census.filter.particles} == {("", None, None)}
    printed = pdf_text(tmp_path / "report.pdf") + pdf_text(tmp_path / "all/samples.pdf")
    assert "40 separate points" in printed
    assert [word for word in ("fragment", "by size", "in pixels", "one pixel") if word in printed.lower()] == []
    with pytest.raises(InputError, match="holds separate points"):
        census_of(analysed(tmp_path, "area", [], pixel_um=None, blanks=(str(tmp_path / "blank.h5"),)))


def test_a_map_of_one_line_gives_no_size_shape_or_mass(cube, model, tmp_path):
    analysis = mpviewer.analyse(map_of(tmp_path / "line.map", cube[7:8]), model)
    [particle] = analysis.particles
    assert (particle.pixels, particle.area_um2, particle.feret_max_um) == (9, None, None)
    assert (particle.shape, particle.mass_estimate_ug) == ("", None)
    write_report(tmp_path, analysis)
    printed = pdf_text(tmp_path / "report.pdf")
    assert "shows only a chord" in printed and "Shape and mass" not in printed


def test_zeros_that_pad_the_axis_are_gaps_in_the_spectra(tmp_path):
    analysis = analysed(tmp_path, "padded", squares(PE=20))
    cube = np.random.default_rng(0).random((30, 50, len(AXIS))) * (AXIS > 1100)
    padded = mpviewer.open_map(write_envi(tmp_path / "p.hdr", cube, AXIS))
    write_particle_spectra(tmp_path / "s.csv", replace(analysis, map=replace(padded, padding=AXIS < 1100)))
    _, *rows = csv.reader((tmp_path / "s.csv").read_text("utf-8-sig").splitlines())
    assert [row.count("") for row in rows[:3]] == [20, 20, 0]


def test_a_labs_own_material_stays_text_through_a_save_and_in_every_file(small_map, tmp_path):
    name = "=1+1 <b>$x$ 树脂"
    needs(not without_font(name), "a font for Chinese")
    analysis = made_up(small_map, *squares(PE=2), own=[Material(name, name, True, "#123456")])
    analysis = with_details(analysis, spiked=((name, 2),))
    result_files.write_results(out := tmp_path / "out/own", edits.relabel(analysis, [1], name))
    overview.write_overview(out.parent, [])
    write_comparison(out.parent, [write_report(out, reopened := open_analysis(out / result_folder.ANALYSIS))])
    write_library(out / "library.csv", reopened)
    assert reopened.particle_counts() == {"PE": 1, name: 1}
    assert pdf_text(out / "report.pdf").count(name) > 5 and name in pdf_text(out.parent / "samples.pdf")
    for path in out.parent.rglob("*.xlsx"):
        cells = [cell for sheet in openpyxl.load_workbook(path) for row in sheet.rows for cell in row]
        assert {cell.data_type for cell in cells if cell.value == name} == {"s"}
    for path in out.parent.rglob("*.csv"):
        cells = [cell for row in csv.reader(path.read_text("utf-8-sig").splitlines()) for cell in row if name in cell]
        assert cells and not any(cell.startswith("=") for cell in cells)
    assert name in (out / "classes.hdr").read_text("utf-8")
    assert read_labelled_table(out / "library.csv", Unit("absorbance")).label.tolist() == [name]


def test_samples_are_compared_in_a_common_unit_and_volumes_never_with_masses(tmp_path):
    one, two = (analysed(tmp_path, name, squares(PE=4), amount=2, mapped_share=1) for name in "ab")

    def compared(**details):
        found = Comparison([census_of(one), census_of(with_details(two, **details))]).sample_charts
        return {chart.value_title: chart.series[0].values for chart in found}

    assert compared(amount=500, amount_unit="mL") == {"Particles per L": (2, 8)}
    assert compared(amount_unit="kg") == {"Particles per L": (2,), "Particles per kg": (2,)}
    assert compared(amount=None) == {"Particles per L": (2,), "Particles counted": (4,)}


def test_a_table_too_wide_or_long_for_a_page_loses_no_column_or_line(tmp_path):
    analysis = analysed(tmp_path, "all", squares(**dict.fromkeys(PLASTICS, 1)))
    write_comparison(tmp_path, [census_of(with_details(analysis, name=f"Site {n}")) for n in range(1, 51)])
    printed = pdf_text(tmp_path / "samples.pdf")
    assert all(f"{n}. Site {n} 21 (13.0–32.1)" in printed for n in range(1, 51))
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
    assert list(map(text, cells)) == ["12\xa0345", "12\xa0346", "10.0", "0.00123", "0", "–", "3 (0.62–8.77)"]


def test_the_workbook_shows_its_edits_whole_and_says_why_a_total_has_no_mass(small_map, tmp_path):
    analysis = made_up(small_map, *squares(PE=2), own=[Material("Nail varnish", "Nail varnish", True, "#123456")])
    WRITERS[".xlsx"](tmp_path / "a.xlsx", edits.relabel(analysis, [1], "Nail varnish"))
    book = openpyxl.load_workbook(tmp_path / "a.xlsx")
    assert book["Edits"].column_dimensions["B"].width > len(book["Edits"]["B2"].value) > 20
    assert "no mass can be estimated for Nail varnish" in str([*book["Shape and mass"].values])
