import csv

import numpy as np
import pytest

from mpviewer.cli.main import main


def read(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


@pytest.fixture
def write_table(small_map, cube, tmp_path):
    """Simulated PE, PP and paper, under the given labels."""

    def write(labels, name="library.csv", bands=slice(None)):
        parts = cube[6:10, 9:12], cube[20:24, 37:40], cube[24:28, 2:5]
        with (tmp_path / name).open("w", encoding="utf-8", newline="") as file:
            rows = [
                [label, *row[bands]] for label, part in zip(labels, parts, strict=False) for row in np.concatenate(part)
            ]
            csv.writer(file).writerows([["label (absorbance)", *small_map.wavenumber[bands]], *rows])
        return str(tmp_path / name)

    return write


def test_evaluate_writes_tables_that_agree_with_the_model(write_table, tmp_path, capsys):
    table, out = write_table(["polyethylene", "PE", "=琥珀 $x^$"]), tmp_path / "out"
    assert main(["evaluate", table, "--unit", "absorbance", "--out", str(out)]) == 0
    assert "Known spectra named rightly: 50.0%" in capsys.readouterr().out
    [summary] = read(out / "summary.csv")
    assert [summary[key] for key in ("known_spectra", "unknown_spectra", "precision", "recall")] == [
        "24",
        "12",
        "1",
        "0.5",
    ]
    assert [(row["label"], row["PE"], row["PP"]) for row in read(out / "confusion.csv")] == [
        ("PE", "12", "12"),
        ("unknown", "0", "0"),
    ]
    assert [row["class"] for row in read(out / "diversity.csv")] == ["'=琥珀 $x^$", "PE"]
    assert [read(out / "thresholds.csv")[row]["known_accuracy"] for row in (0, -1)] == ["0", "0.5"]
    assert {path.stem for path in out.glob("*.png")} == {"classes", "confusion", "diversity", "thresholds"}


def test_compare_runs_each_method_under_each_normalisation_that_it_takes(write_table, tmp_path):
    table, out = write_table(["PE", "PP", "Paper"]), tmp_path / "out"
    options = "--unit absorbance --methods lda search --normalisations min-max z-score --unknown paper --folds 3"
    assert main(["compare", table, *options.split(), "--out", str(out)]) == 0
    assert [list(row.values())[:6] for row in read(out / "summary.csv")] == [
        [*entry, "24", "12", "1", "0"] for entry in (("lda", "min-max"), ("lda", "z-score"), ("search", "baseline"))
    ]
    assert read(out / "summary.csv")[2]["unknown_auc"] == "1"
    assert {row["precision"] for row in read(out / "classes.csv")} == {"1"}
    assert len(read(out / "answers.csv")) == 3 * 36
    assert {"methods", "confusion-lda-z-score"} <= {path.stem for path in out.glob("*.png")}


def test_a_test_library_is_scored_and_never_learned_from(write_table, capsys):
    learned, test = write_table(["Foil", "Cup"]), write_table(["cup", "foil"], "swapped.csv", slice(20, None, 2))
    assert main(["compare", learned, "--test", test, "--unit", "absorbance", "--methods", "knn"]) == 0
    assert capsys.readouterr().out.splitlines()[-1].split()[:3] == ["knn,", "z-score", "0.0%"]


@pytest.mark.parametrize(
    ("labels", "options", "cause"),
    [
        (["PE"], "", "two classes"),
        (["PE", "PP"], "--unknown PS", "has no class PS"),
        (["PE", "PP"], "--unknown PE PP", "two classes"),
        (["other", "other"], "", "two classes"),
    ],
)
def test_a_library_that_cannot_be_compared_is_refused_in_one_line(write_table, capsys, labels, options, cause):
    assert main(["compare", write_table(labels), "--unit", "absorbance", "--methods", "knn", *options.split()]) == 1
    [line] = capsys.readouterr().err.splitlines()
    assert "library.csv" in line
    assert cause in line


def test_results_never_replace_the_library(write_table, tmp_path, capsys):
    table = write_table(["PE", "PP"], "classes.csv")
    before = (tmp_path / "classes.csv").read_bytes()
    assert main(["evaluate", table, "--unit", "absorbance", "--out", str(tmp_path)]) == 1
    assert "choose another folder" in capsys.readouterr().err
    assert (tmp_path / "classes.csv").read_bytes() == before


def test_a_set_with_one_specimen_a_class_is_split_only_on_request(data, capsys):
    command = ["compare", str(data / "evaluate/brandt_microftir.npz"), "--methods", "search", "--folds", "2"]
    assert main(command) == 1
    assert "second specimen" in capsys.readouterr().err
    assert main([*command, "--split-specimens"]) == 0
    assert "both sides" in capsys.readouterr().out


def test_one_reference_of_each_class_serves_every_method_but_lda(write_table, tmp_path, capsys):
    test, references = write_table(["PE", "PP"]), tmp_path / "references.csv"
    lines = (tmp_path / "library.csv").read_text("utf-8").splitlines()
    references.write_text("\n".join([lines[0], lines[5], lines[17]]), "utf-8")
    assert main(["compare", str(references), "--test", test, "--unit", "absorbance", "--methods", "lda", "search"]) == 1
    said = capsys.readouterr()
    assert "references.csv: LDA cannot be fitted" in said.err
    assert said.out.splitlines()[-1].split()[:3] == ["search,", "baseline", "100.0%"]
