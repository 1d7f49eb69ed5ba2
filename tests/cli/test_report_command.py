import json
import shutil
from pathlib import Path

import pytest
from report_helpers import pdf_text, saved, squares

from mpviewer.cli.main import main
from mpviewer.reports.report import REPORT_FILES
from mpviewer.store.analysis_file import read_analysis


@pytest.fixture
def out(tmp_path, monkeypatch):
    for name, counts in {"north": {"PE": 10, "protein": 2}, "south": {"PP": 6}, "blank": {"PE": 1}}.items():
        saved(tmp_path, name, squares(**counts))
    monkeypatch.chdir(tmp_path / "out")
    return tmp_path / "out"


@pytest.fixture
def numbers(capsys):
    def run(*arguments):
        assert main(["report", *arguments, "--json", "--no-files"]) == 0
        return {each["name"]: each for each in json.loads(capsys.readouterr().out)}

    return run


def test_a_folder_gets_a_report_for_each_sample_and_a_comparison(out, capsys):
    assert main(["report", ".", "--blank", "blank", "--amount", "500 mL", "--mapped", "50%", "--gallery", "0"]) == 0
    line = "1. north 10 (4.8–18.4) 0.0400 (0.0192–0.0736) 0.0240 yes 0 2"
    assert line in " ".join(capsys.readouterr().out.split()) and line in pdf_text(out / "samples.pdf")
    assert all((out / sample / name).is_file() for sample in ("north", "south") for name in REPORT_FILES)
    assert not (out / "blank/report.pdf").exists()


def test_details_are_kept_unless_they_are_only_tried(out, numbers):
    details = "north", "--amount", "2m3", "--mapped", "25%", "--blank", "blank"
    assert numbers(*details, "--no-save")["north"]["plastics"]["concentration"]["value"] == 20
    assert numbers("north")["north"]["plastics"]["concentration"] is None
    first = numbers(*details)
    assert numbers("north") == first and list(numbers(".")) == ["north", "south"]
    assert read_analysis(out / "north/analysis.h5").sample.amount_unit == "m³"


def test_maps_are_summed_with_a_spike_and_other_size_classes(out, numbers):
    options = "--sum", "--mapped", "50%", "--spike", "PP=24", "--size-by", "feret_max", "--size-edges", "40", "80"
    [both] = numbers("north", "south", *options).values()
    assert (both["plastics"]["by_size"], both["share_counted"]) == ([0, 16, 0], 0.5)
    assert both["recoveries"][0]["recovered"]["value"] == 0.5


def test_results_that_have_moved_without_their_maps_are_still_reported(out, numbers, tmp_path, capsys, monkeypatch):
    numbers("north", "--blank", "blank", "--save")
    monkeypatch.chdir(tmp_path)
    shutil.move(out, "archive")
    Path("north.hdr").unlink()
    assert main(["report", "archive/north", "--out", "signed"]) == 0
    assert "without spectra" in capsys.readouterr().err and not Path("signed/north/spectra.csv").exists()
    printed = pdf_text("signed/north/report.pdf")
    assert "PE 10 1 1.00 6 yes" in printed and "spectra are not shown" in printed


def test_a_damaged_result_does_not_stop_the_others(out, capsys):
    (out / "north/analysis.h5").write_bytes(b"")
    assert main(["report", ".", "--no-files"]) == 1
    printed = capsys.readouterr()
    assert "north" in printed.err and "damaged" in printed.err and "south" in printed.out


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["nowhere"], "nowhere: "),  # the cause is in the system's own words
        (["../north.hdr"], "is not an mpviewer analysis"),
        ([".."], "holds no saved analysis"),
        (["blank", "--blank", "blank"], "no sample among"),
        (["north", "--mapped", "150%"], "at most 100%"),
        (["north", "--size-edges", "50", "20"], "rising numbers"),
        (["north", "--spike", "nylon=5", "--save"], "spike names nylon"),
    ],
)
def test_a_refusal_is_one_line_and_changes_nothing(out, capsys, arguments, cause):
    before = {path: path.read_bytes() for path in out.rglob("*.*")}
    assert main(["report", *arguments]) == 1
    [line] = capsys.readouterr().err.splitlines()
    assert cause in line and {path: path.read_bytes() for path in out.rglob("*.*")} == before


@pytest.mark.parametrize("option", [("--mapped", "0.5"), ("--amount", "2"), ("--amount", "5mg"), ("--spike", "PE")])
def test_a_number_whose_meaning_is_unclear_is_refused(out, capsys, option):
    with pytest.raises(SystemExit):
        main(["report", "north", *option])
    assert "such as" in capsys.readouterr().err


def test_the_python_example_in_the_manual_runs(tmp_path, monkeypatch, capsys):
    saved(tmp_path, "river", squares(PE=3), amount=2, mapped_share=0.5)
    monkeypatch.chdir(tmp_path)
    Path("out").rename("results")
    page = (Path(__file__).parents[2] / "docs/reference/python.md").read_text("utf-8")
    exec(page.split("```python")[2].split("```")[0], {})
    assert capsys.readouterr().out.startswith("3 Estimate(value=3.0,") and Path("river report/report.pdf").is_file()
