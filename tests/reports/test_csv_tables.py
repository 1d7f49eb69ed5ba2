import csv
import json
from pathlib import Path

import h5py
import numpy as np
import pytest

from mpviewer.files import replacing
from mpviewer.reports.csv_tables import write_csv
from mpviewer.reports.result_files import write_results


def test_the_results_folder_holds_the_analysis(analysis, tmp_path):
    write_results(tmp_path, analysis)
    with h5py.File(tmp_path / "analysis.h5") as stored:
        assert stored.attrs["format_version"] == 4
        assert stored["class_names"].asstr()[stored["pixel_class"][7, 10]] == "PE"
        for name in ("pixel_class", "uncertainty", "particle_id"):
            np.testing.assert_array_equal(stored[name], getattr(analysis, name))
    rows = list(csv.DictReader((tmp_path / "particles.csv").read_text("utf-8-sig").splitlines()))
    assert [(row["id"], row["material"], row["area_um2"]) for row in rows] == [
        ("1", "PE", "30625"),
        ("2", "PP", "70625"),
    ]
    assert json.loads((tmp_path / "summary.json").read_text())["particles_by_material"] == {"PE": 1, "PP": 1}


def test_text_is_never_a_formula_and_numbers_stay_numbers(tmp_path):
    write_csv(tmp_path / "a.csv", ["name", "x"], [["=1+1", -2.5], ["-é", float("nan")]])
    assert (tmp_path / "a.csv").read_text("utf-8-sig").splitlines() == ["name,x", "'=1+1,-2.5", "'-é,"]


def test_a_failed_write_keeps_the_old_file_and_names_it(tmp_path):
    (tmp_path / "a").write_text("old")
    with pytest.raises(OSError, match="No space") as raised, replacing(tmp_path / "a") as temporary:
        temporary.write_text("half")
        raise OSError(28, "No space left on device")
    assert raised.value.filename == str(tmp_path / "a")
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]


def test_a_file_that_is_open_elsewhere_is_waited_for_and_then_named_as_such(tmp_path, monkeypatch):
    refusals, replace = [PermissionError(13, "Access is denied")] * 3, Path.replace

    def when_closed(temporary, path):
        if refusals:
            raise refusals.pop()
        replace(temporary, path)

    monkeypatch.setattr(Path, "replace", when_closed)
    monkeypatch.setattr("mpviewer.files.TRIES", 2)
    with pytest.raises(PermissionError, match="is open in another program"):
        write_csv(tmp_path / "a.csv", ["name"], [])
    write_csv(tmp_path / "a.csv", ["name"], [])
    assert [path.name for path in tmp_path.iterdir()] == ["a.csv"]
