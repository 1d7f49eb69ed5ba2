import csv
import io

import map_files as files
import numpy as np
import pytest

from mpviewer.cli.main import main


@pytest.fixture
def identify(capsys, model, monkeypatch):
    monkeypatch.setattr("mpviewer.load_model", lambda *_: model, raising=False)

    def run(*arguments):
        status, said = main(["identify", *map(str, arguments)]), capsys.readouterr()
        return status, list(csv.DictReader(io.StringIO(said.out))), said.err.splitlines()

    return run


@pytest.fixture
def two(tmp_path, small_map):
    """PE and PP from the simulated map, and a flat line."""
    spectra = [small_map.spectrum(7, 10), small_map.spectrum(21, 38), np.ones(small_map.shape[2])]
    rows = [
        ["cm-1", "=1+1", "проба", "flat"],
        ["", *["Absorbance"] * 3],
        *np.column_stack([small_map.wavenumber, *spectra]),
    ]
    (tmp_path / "two.csv").write_text(files.table_text(rows), "utf-8")
    return tmp_path / "two.csv"


def test_every_export_opens_and_gives_its_material(data, identify):
    with (data / "exports/INDEX.csv").open(encoding="utf-8") as file:
        index = {str(data / "exports" / row["file"]): row["material"] for row in csv.DictReader(file)}
    status, rows, errors = identify(*index)
    assert (status, errors, {row["file"] for row in rows}) == (0, [], set(index))
    for path, material in index.items():
        expected = ["PE"] * 3 + ["PP"] * 3 if material == "PE x3, PP x3" else [material]
        assert not material or [row["material"] for row in rows if row["file"] == path] == expected, path


def test_a_row_for_each_spectrum_and_names_stay_text(identify, two):
    status, rows, _ = identify(two.parent / "*.csv")
    assert status == 0
    said = [(row["spectrum"], row["material"], row["plastic"]) for row in rows]
    assert said == [("'=1+1", "PE", "true"), ("проба", "PP", "true"), ("flat", "invalid", "")]
    assert identify(two, "--max-uncertainty", 0)[1][0].items() >= {"material": "unknown", "best_match": "PE"}.items()


def test_a_refusal_stops_no_other_file(identify, two, tmp_path):
    (tmp_path / "peaks.csv").write_text("2915,0.9\n2848,0.8\n1472,0.3\n718,0.2\n")
    many = np.sort(np.random.default_rng(0).uniform(700, 3500, 30))
    (tmp_path / "many peaks.csv").write_text(files.table_text([["cm-1", "A"], *zip(many, many / 4000, strict=True)]))
    status, rows, errors = identify(tmp_path, tmp_path / "gone.spa")
    assert (status, len(rows)) == (1, 3)
    for error, cause in zip(errors, ["many peaks.csv: its bands lie", "list of peaks", "gone.spa: "], strict=True):
        assert cause in error


def test_results_go_to_a_file_but_never_over_an_input(identify, two, tmp_path):
    content = two.read_bytes()
    assert identify(two, "--out", tmp_path / "results.csv")[:2] == (0, [])
    assert (tmp_path / "results.csv").read_text("utf-8-sig").startswith("file,material,uncertainty,")
    assert identify(two, "--out", two)[0] == 1
    assert two.read_bytes() == content


def test_a_folder_without_single_spectra_says_so(identify, tmp_path):
    status, rows, complaints = identify(tmp_path)
    assert (status, rows, complaints) == (1, [], [f"mpviewer: {tmp_path}: holds no files of single spectra"])
