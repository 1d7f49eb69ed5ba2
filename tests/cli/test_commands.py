import csv
import errno
import json
import os
import shutil
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import h5py
import numpy as np
import openpyxl
import pytest
from helpers import map_of, write_envi

import mpviewer
from mpviewer.analysis.review import edits
from mpviewer.cli.main import main
from mpviewer.model.classifier import Model
from mpviewer.model.file import as_stored, read_model_file, shipped_model_path
from mpviewer.simulation.scenes import WAVENUMBER
from mpviewer.store.analysis_file import open_analysis, read_summary, write_analysis
from mpviewer.training.adaptation.adapt import Adaptation


@pytest.fixture
def run(capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return lambda *arguments: (main(list(map(str, arguments))), *capsys.readouterr())


def table(path):
    return list(csv.DictReader(path.read_text("utf-8-sig").splitlines()))


def test_info_describes_a_map(run, small_map):
    described = json.loads(run("info", small_map.path, "--json")[1])
    wanted = {"rows": 30, "columns": 50, "bands": 801, "wavenumber_min": 714, "wavenumber_max": 3800}
    assert described | wanted | {"unit": "log(1/R)", "pixel_size_um": [25, 25]} == described
    assert "pixel_size_um   5 x 2.5" in run("info", small_map.path, "--pixel-size", "5x2.5")[1]


def test_the_program_prints_all_and_leaves_no_temporary_folder_though_it_ends_at_once(cube, tmp_path):
    for name in ("scratch", "zipped"):
        (tmp_path / name).mkdir()
    write_envi(tmp_path / "zipped/a.hdr", cube)
    archive = shutil.make_archive(tmp_path / "a", "zip", tmp_path / "zipped")
    script = "import sys, mpviewer.cli.main\nkept = mpviewer.open_map(sys.argv[2])\nmpviewer.cli.main.main()"
    settings = os.environ | {"TMPDIR": str(tmp_path / "scratch"), "PYTHONUNBUFFERED": ""}
    output = subprocess.check_output([sys.executable, "-c", script, "info", archive, "--json"], env=settings)
    assert json.loads(output)["rows"] == 30
    assert not list((tmp_path / "scratch").iterdir())


@pytest.mark.parametrize(
    ("code", "absent"),
    [
        ("main(['info', sys.argv[1]])", ["torch", "PySide6", "scipy"]),
        ("import mpviewer.gui.application", ["torch", "matplotlib", "scipy"]),
        ("main(['classify', sys.argv[1], '--out', 'out'])", ["PySide6"]),
    ],
)
def test_nothing_waits_for_a_library_that_it_does_not_need(small_map, tmp_path, code, absent):
    script = f"import sys\nfrom mpviewer.cli.main import main\n{code}\nprint([m for m in {absent} if m in sys.modules])"
    no_display = {key: value for key, value in os.environ.items() if key not in ("DISPLAY", "QT_QPA_PLATFORM")}
    output = subprocess.check_output(
        [sys.executable, "-c", script, small_map.path], cwd=tmp_path, env=no_display, text=True
    )
    assert output.splitlines()[-1] == "[]"


def test_the_measured_map_gives_one_particle_of_cellulose_acetate(run, data, tmp_path):
    assert run("classify", data / "instruments/envi/CA small UF.hdr", "--out", "out")[0] == 0
    assert [row["material"] for row in table(tmp_path / "out/CA small UF/particles.csv")] == ["CA"]
    assert (tmp_path / "out/CA small UF/map.png").read_bytes().startswith(b"\x89PNG")


def test_a_folder_goes_on_past_a_bad_file_and_ends_non_zero(run, small_map, tmp_path):
    (tmp_path / "in").mkdir()
    (tmp_path / "in/a.map").write_text("not a map")
    shutil.copy(small_map.path, tmp_path / "in/=b.map")
    shutil.copy(small_map.path, tmp_path / "in/c.map")
    status, _, errors = run("classify", "in", "gone.map", "--out", "out")
    assert status == 1
    assert errors.splitlines()[0].endswith("a.map: is not an OMNIC map")
    assert errors.splitlines()[1].startswith("mpviewer: gone.map: ")
    assert [(row["map"], row["PE"], row["PP"]) for row in table(tmp_path / "out/counts.csv")] == [
        ("'=b", "1", "1"),
        ("c", "1", "1"),
    ]
    assert table(tmp_path / "out/all_particles.csv")[2:] == [
        {"map": "c"} | row for row in table(tmp_path / "out/c/particles.csv")
    ]


def test_work_is_skipped_only_for_the_same_file_and_settings(run, cube, tmp_path):
    def skipped(*options):
        return "already done" in run("classify", "a.map", "--out", "out", *options)[1]

    map_of(tmp_path / "a.map", cube)
    assert [skipped(), skipped(), skipped("--force")] == [False, True, False]
    assert [skipped("--max-uncertainty", 0.2), skipped("--max-uncertainty", 0.2), skipped()] == [False, True, False]
    (tmp_path / "out/a/map.png").unlink()
    assert not skipped()
    map_of(tmp_path / "a.map", cube[:, :25])
    assert [skipped(), skipped("--pixel-size", 10)] == [False, False]


@pytest.mark.parametrize("runs", [[["one", "two"]], [["one"], ["two"], ["two", "one"]]], ids=["together", "apart"])
def test_two_maps_of_one_name_never_overwrite_each_other(run, cube, tmp_path, runs):
    for folder, values in (("one", cube), ("two", cube[:, :25])):
        (tmp_path / folder).mkdir()
        map_of(tmp_path / folder / "a.map", values)
    for inputs in runs:
        assert run("classify", *inputs, "--out", "out")[0] == 0
    assert [row["particles"] for row in table(tmp_path / "out/counts.csv")] == ["2", "1"]


def test_an_output_folder_that_cannot_be_made_is_one_line(run, small_map, tmp_path):
    (tmp_path / "out").write_text("a file")
    status, _, errors = run("classify", small_map.path, "--out", "out")
    assert (status, len(errors.splitlines())) == (1, 1)
    assert errors.startswith("mpviewer: out")


def test_the_demo_says_that_it_is_simulated_and_spares_other_files(run, tmp_path, model):
    assert "simulated" in run("demo", "--write", "demo.map")[1]
    demo = mpviewer.open_map("demo.map")
    assert (demo.shape[:2], demo.name) == ((241, 244), "demo.map (simulated)")
    counts = mpviewer.analyse(demo, model).particle_counts()
    assert (counts["PE"], counts["PP"]) == (pytest.approx(36, abs=3), pytest.approx(28, abs=3))
    (tmp_path / "demo.map").write_text("something else")
    assert run("demo", "--write", "demo.map")[0] == 1
    assert (tmp_path / "demo.map").read_text() == "something else"


def test_calibrate_fits_the_limit_and_stores_it(run, cube, analysis, tmp_path, model):
    known = cube[analysis.particle_id == 1][:20]
    rows = [
        ["label", *WAVENUMBER],
        *(["polyethylene", *row] for row in known),
        *(["x", *row] for row in np.roll(known, 90, 1)),
    ]
    (tmp_path / "a.csv").write_text("\n".join(",".join(map(str, row)) for row in rows))
    status, output, _ = run("calibrate", "a.csv", "--unit", "log(1/R)", "--out", "ours.safetensors")
    limit = mpviewer.load_model("ours.safetensors").file.calibration.max_uncertainty
    assert status == 0
    assert f"--max-uncertainty {limit:.2f}" in output
    assert model.predict(WAVENUMBER, known).uncertainty.max() < limit
    assert "100.0% of known spectra named rightly, 100.0% of unknown" in output


def test_a_moved_map_is_counted_once_and_a_spoiled_one_not_at_all(run, cube, tmp_path):
    (tmp_path / "in").mkdir()
    for name in "ab":
        map_of(tmp_path / f"in/{name}.map", cube)
    run("classify", "in", "--out", "out")
    (tmp_path / "in").rename(tmp_path / "moved")
    run("classify", "moved", "--out", "out")
    assert [row["map"] for row in table(tmp_path / "out/counts.csv")] == ["a", "b"]
    os.truncate(tmp_path / "moved/a.map", 5000)
    run("classify", "moved", "--out", "out")
    assert [row["map"] for row in table(tmp_path / "out/counts.csv")] == ["b"]


def test_a_folder_of_someone_elses_results_is_left_alone(run, small_map, tmp_path):
    (tmp_path / "two").mkdir()
    (tmp_path / "two/summary.json").write_text("{}")
    assert run("classify", small_map.path, "--out", ".")[0] == 0
    assert [path.read_text() for path in (tmp_path / "two").iterdir()] == ["{}"]


@pytest.fixture
def reviewed(run, cube, tmp_path):
    map_of(tmp_path / "a.map", cube)
    run("classify", "a.map", "--out", "out")
    path = tmp_path / "out/a/analysis.h5"
    write_analysis(path, edits.annotate(edits.relabel(open_analysis(path), [1], "PS"), [1], "007"))
    return path


@pytest.mark.parametrize("options", [[], ["--force"], ["--max-uncertainty", 0.01, "--adapt"]])
def test_reviewed_work_is_never_classified_again_and_is_what_the_tables_count(run, reviewed, tmp_path, options):
    before = reviewed.read_bytes()
    (tmp_path / "out/a/summary.json").unlink()
    status, output, _ = run("classify", "a.map", "--out", "out", *options)
    assert (status, reviewed.read_bytes()) == (0, before)
    assert "reviewed, so not classified again" in output
    assert [(row["PS"], row["edits"]) for row in table(tmp_path / "out/counts.csv")] == [("1", "2")]
    assert table(tmp_path / "out/all_particles.csv")[0]["note"] == "007"


@pytest.mark.parametrize("trouble", ["has changed", "newer mpviewer"])
def test_reviewed_work_is_kept_when_its_map_has_changed_or_its_format_is_newer(run, reviewed, cube, tmp_path, trouble):
    if trouble == "has changed":
        map_of(tmp_path / "a.map", cube[::-1])
    else:
        with h5py.File(reviewed, "r+") as file:
            file.attrs["format_version"] = 99
    before = reviewed.read_bytes()
    status, _, errors = run("classify", "a.map", "--out", "out", "--force")
    assert (status, len(errors.splitlines()), reviewed.read_bytes()) == (1, 1, before)
    assert trouble in errors


def test_reviewed_work_follows_a_map_that_was_copied_elsewhere(run, reviewed, tmp_path):
    (tmp_path / "elsewhere").mkdir()
    shutil.copyfile(tmp_path / "a.map", tmp_path / "elsewhere/a.map")
    (tmp_path / "a.map").unlink()
    assert "reviewed" in run("classify", "elsewhere", "--out", "out")[1]
    assert [(row["map"], row["PS"]) for row in table(tmp_path / "out/counts.csv")] == [("a", "1")]


def test_a_report_is_written_once_and_again_after_a_review(run, small_map, tmp_path):
    def output(*options):
        return run("classify", small_map.path, "--out", "out", *options)[1]

    output()
    assert "already done" in (first := output("--report")) and "Wrote the report" in first
    assert "Wrote the report" not in output("--report")
    path = tmp_path / "out/two/analysis.h5"
    write_analysis(path, edits.exclude(open_analysis(path), [1]))
    assert "Wrote the report" in output("--report")
    assert openpyxl.load_workbook(tmp_path / "out/two/report.xlsx")["Particles"].max_row == 2


@pytest.mark.parametrize("accepted", [True, False])
def test_adapt_keeps_its_model_and_verdict_and_is_part_of_being_done(run, small_map, tmp_path, monkeypatch, accepted):
    def adapt(model, maps, settings, progress):
        adapted = Model(as_stored(replace(model.file, name="adapted")), "cpu")
        before, after = (mpviewer.analyse(maps[0], each, settings) for each in (model, adapted))
        return Adaptation(model, adapted, "" if accepted else "it went wrong", range(9), None, (before,), (after,))

    def skipped(*options):
        return "already done" in run("classify", small_map.path, "--out", "out", *options)[1]

    monkeypatch.setattr("mpviewer.workflows.adapt.adapt", adapt)
    assert [skipped(), skipped("--adapt"), skipped("--adapt")] == [False, False, True]
    analysis, written = open_analysis(tmp_path / "out/two/analysis.h5"), tmp_path / "out/two/model.safetensors"
    assert analysis.notes[-1].startswith("Adapted from" if accepted else "The adaptation was rejected")
    assert (analysis.adapted, written.exists()) == (accepted, accepted)
    assert analysis.model_sha256 == read_model_file(written if accepted else shipped_model_path()).sha256
    assert not skipped() and not written.exists()


def test_a_map_with_too_little_to_adapt_to_is_classified_all_the_same(run, cube, tmp_path):
    assert run("classify", map_of(tmp_path / "a.map", cube[:2, 20:23]).path, "--out", "out", "--adapt")[0] == 0
    assert "not adapted" in open_analysis(tmp_path / "out/a/analysis.h5").notes[-1]


@pytest.mark.parametrize("number", [errno.ENOSPC, errno.EROFS])
def test_a_full_or_read_only_folder_is_one_line_and_keeps_the_last_result(
    run, small_map, tmp_path, monkeypatch, number
):
    def refuse(descriptor):
        raise OSError(number, os.strerror(number))

    run("classify", small_map.path, "--out", "out")
    monkeypatch.setattr(os, "fsync", refuse)
    status, _, errors = run("classify", small_map.path, "--out", "out", "--force")
    assert (status, errors.splitlines()) == (1, [f"mpviewer: {Path('out/two/analysis.h5')}: {os.strerror(number)}"])
    assert open_analysis(tmp_path / "out/two/analysis.h5").particle_counts() == {"PE": 1, "PP": 1}


def test_a_samples_details_pass_to_a_new_classification_of_the_same_map_only(run, cube, tmp_path):
    map_of(tmp_path / "a.map", cube)
    run("classify", "a.map", "--out", "out")
    run("report", "out", "--amount", "2L", "--save", "--no-files")
    path = tmp_path / "out/a/analysis.h5"
    assert read_summary(path) == json.loads(path.with_name("summary.json").read_text())
    assert "already done" in run("classify", "a.map", "--out", "out")[1]
    run("classify", "a.map", "--out", "out", "--max-uncertainty", 0.25)
    again = open_analysis(path)
    assert (again.max_uncertainty, again.sample.amount, len(again.review.history)) == (0.25, 2, 1)
    map_of(tmp_path / "a.map", cube[::-1])
    before = path.read_bytes()
    assert "has changed" in run("classify", "a.map", "--out", "out")[2] and path.read_bytes() == before


def test_saving_details_keeps_the_way_to_a_map_that_moved_with_its_results(run, cube, tmp_path):
    (tmp_path / "lab").mkdir()
    run("classify", map_of(tmp_path / "lab/a.map", cube).path, "--out", "lab/out")
    (tmp_path / "lab").rename(tmp_path / "archive")
    run("report", "archive/out", "--amount", "2L", "--save", "--no-files")
    assert open_analysis("archive/out/a/analysis.h5").map.path == tmp_path.resolve() / "archive/a.map"


def test_a_blank_is_classified_again_before_the_report_that_draws_on_it(run, cube, tmp_path):
    maps = [map_of(tmp_path / f"{name}.map", cube).path for name in ("a", "rinse")]
    run("classify", *maps, "--out", "out")
    run("report", "out/a", "--blank", "out/rinse", "--save", "--no-files")
    assert run("classify", *maps, "--out", "out", "--max-uncertainty", 0, "--report")[0] == 0
    on_blanks = openpyxl.load_workbook(tmp_path / "out/a/report.xlsx")["On blanks"]
    assert [row[1] for row in on_blanks.values] == ["material", "unknown", "unknown"]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "cp1252"])
def test_a_table_that_a_spreadsheet_saved_again_does_not_spoil_the_overview(small_map, tmp_path, encoding):
    arguments = ["classify", str(small_map.path), "--out", str(tmp_path)]
    assert main(arguments) == 0
    table, before = tmp_path / "two/particles.csv", (tmp_path / "all_particles.csv").read_bytes()
    table.write_text(table.read_text("utf-8-sig").replace(",", ";") + "µm", encoding)
    assert main(arguments) == 0
    assert (tmp_path / "all_particles.csv").read_bytes() == before
