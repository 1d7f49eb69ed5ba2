from dataclasses import replace

import numpy as np
import pytest
import torch
from helpers import map_of

import mpviewer
from mpviewer.errors import CancelledError, InputError
from mpviewer.evaluation import folds
from mpviewer.evaluation.estimators import FitSettings, transformer_for
from mpviewer.evaluation.inputs import Coverage, Normalised, diversity
from mpviewer.evaluation.maps import classify_map, simulated_materials
from mpviewer.evaluation.methods import METHODS, Choice, fit_method
from mpviewer.figures.disagreement import SecondOpinion
from mpviewer.library.labelled import Library
from mpviewer.model.execution import single_threaded

AXIS = np.arange(1000.0, 1801, 4)
PEAKS = {"A": 1150, "B": 1400, "C": 1650}


def library_of(wavenumber, spectra, material, specimen=None):
    material, count = np.array(material), len(material)
    specimen = np.array(range(count) if specimen is None else specimen).astype(str)
    return Library(
        wavenumber, np.array(spectra, np.float32), material, specimen, material, material, np.zeros(count, bool)
    )


def banded(names, seed=0, specimen=None):
    """Made-up spectra: one band for each class, at any strength, on any offset."""
    rng = np.random.default_rng(seed)
    bands = np.exp(-(((AXIS - np.array([[PEAKS[name]] for name in names])) / 40) ** 2))
    scale, offset = rng.uniform(0.2, 2, (2, len(names), 1))
    return library_of(AXIS, offset + scale * (bands + rng.normal(0, 0.02, bands.shape)), list(names), specimen)


@pytest.fixture(autouse=True)
def one_thread():
    with single_threaded():
        yield


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("classes", ["CA", "CAB"])
def test_every_method_learns_plain_classes_and_reads_another_axis(model, method, classes):
    learned, scored = banded(classes * 12), banded(classes * 4, seed=1)
    run = FitSettings(model.file, effort=0.6 if method.startswith("cnn") else 0.15)
    fitted = fit_method(Choice(method), learned, Coverage.of([learned]), run)
    predicted, uncertainty = fitted.predict(AXIS[::2], scored.absorbance[:, ::2])
    assert predicted.tolist() == scored.material.tolist()
    assert ((uncertainty >= 0) & (uncertainty <= 1)).all()


@pytest.mark.parametrize("method", ["transformer", "cnn-1", "mlp"])
def test_a_long_fit_can_be_cancelled(model, method):
    def progress(share):
        assert share < 0.1
        raise CancelledError

    library = banded("AB" * 8)
    with pytest.raises(CancelledError):
        fit_method(Choice(method), library, Coverage.of([library]), FitSettings(model.file, progress=progress))


def test_the_pretrained_transformer_keeps_the_outputs_that_the_model_has(model):
    network = transformer_for(model.file, ("PP", "amber", "PE"), pretrained=True)
    assert torch.equal(network.head.weight[[2, 0]], model.network.head.weight[:2])
    assert torch.equal(network.pool.weight, model.network.pool.weight)


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("min-max", [0, 5 / 8, 0, 1]),
        ("max-abs", [-1, 1 / 4, 0, 1]),
        ("sum-of-squares", np.array([-4, 1, 0, 4]) / 33**0.5),
        ("z-score", np.array([-13, 2, 0, 11]) / 98**0.5),
    ],
)
def test_normalisations_follow_their_formulas_and_leave_gaps_at_zero(name, expected):
    axis, values = np.arange(4.0), np.array([-4, 1, np.nan, 4])
    assert Normalised(name, axis, 1)(axis, np.array([values, 3 * values])) == pytest.approx(np.array([expected] * 2))
    assert not Normalised(name, axis, 1)(axis, np.array([[0.0] * 4, [np.nan] * 4])).any()
    learned = library_of(axis, np.tile(values[:, None], 4), ["A"] * 4)
    by_band = Normalised(name, axis, 1, learned)(axis, learned.absorbance[1:2])
    assert by_band == pytest.approx(np.full((1, 4), expected[1]))


@pytest.mark.parametrize("mark", [6.0, 1e30, -np.inf])
def test_an_instruments_mark_is_a_gap_and_no_band(mark):
    axis = np.arange(4.0)
    assert Normalised("min-max", axis, 1)(axis, np.array([[0, 0.1, mark, 0.2]])).tolist() == [[0, 0.5, 0, 1]]


def test_no_method_can_tell_classes_by_where_their_spectra_end(model):
    library = replace(banded("A" * 60), material=np.array(["short", "long"] * 30))
    library.absorbance[::2, AXIS > 1700] = np.nan
    fold = folds.assign_folds(library.material, np.arange(60), 3, 0)
    score = folds.cross_validate(Choice("logistic"), library, fold, Coverage.of([library]), FitSettings(model.file))
    assert score.best_match_accuracy < 0.7
    library.absorbance[1::2, AXIS < 1300] = np.nan
    with pytest.raises(InputError, match="range in common"):
        Coverage.of([library])


def test_diversity_is_the_distance_from_the_mean_of_scaled_spectra():
    axis, spectra = np.arange(400.0, 4001, 8), np.zeros((4, 451))
    spectra[[0, 1, 2, 3], [10, 20, 30, 30]] = 1, 5, 1, 7
    distances = diversity(library_of(axis, spectra, list("AABB")))
    assert [*distances["A"], *distances["B"]] == pytest.approx([0.5**0.5] * 2 + [0] * 2)


def test_a_specimen_is_a_name_or_copies_of_one_spectrum():
    library = banded("AAAAAA", specimen=["x", "x", "y", "unknown", "unknown", ""])
    library.absorbance[2] = library.absorbance[1]
    assert folds.specimens(library).tolist() == [0, 0, 0, 1, 2, 3]


@pytest.mark.parametrize("seed", range(5))
def test_folds_keep_a_specimen_together_and_spread_each_class(seed):
    specimen = np.repeat(np.arange(9), [30, 2, 1, 1, 4, 4, 4, 4, 3])
    library = banded(np.array(list("AABBBBBBC"))[specimen], specimen=specimen)
    fold = folds.scored_folds(library, specimen, 3, seed)
    assert len({*zip(specimen, fold, strict=True)}) == 9
    assert [len(set(fold[library.material == name])) for name in "AB"] == [2, 3]
    assert set(fold[library.material == "C"]) == {folds.NEVER_SCORED}


def test_labels_that_only_a_specimen_explains_are_learned_only_when_it_is_split(model):
    specimen = np.arange(40).repeat(4)
    rng = np.random.default_rng(0)
    spectra = rng.normal(size=(40, len(AXIS)))[specimen] + rng.normal(0, 0.01, (160, len(AXIS)))
    library = library_of(AXIS, spectra, np.array(["A", "B"])[specimen % 2], specimen)
    together, split = (
        folds.cross_validate(
            Choice("search"),
            library,
            folds.assign_folds(library.material, each, 4, 0),
            Coverage.of([library]),
            FitSettings(model.file),
        )
        for each in (folds.specimens(library), np.arange(160))
    )
    assert split.truth.tolist() == library.material.tolist()
    assert together.best_match_accuracy < 0.7 < 0.95 < split.best_match_accuracy


def test_suspect_rows_and_other_materials_are_scored_but_not_learned(model):
    library = banded("AB" * 8 + "CCCC")
    library = replace(library, material=np.array([*"AB" * 8, "other", "other", "A", "A"]), suspect=np.arange(20) > 17)
    library.absorbance[18:] += 0.5 * banded("BB").absorbance
    score = folds.held_out(Choice("search"), library, library, Coverage.of([library]), FitSettings(model.file))
    assert (score.classes, score.unknown, score.best_match[18:].tolist()) == (("A", "B"), 2, ["B", "B"])


def test_pls_da_classifies_a_map_without_a_library(analysis, model):
    materials = simulated_materials(analysis, model, every=False)
    names, index = classify_map(Choice("pls-da", "baseline"), materials, analysis, model, FitSettings(model.file))
    assert materials == ["PE", "PP"]
    assert [list(names)[index[at]] for at in ((7, 10), (21, 38), (25, 5))] == ["PE", "PP", "filter"]
    assert (index == analysis.pixel_class).mean() > 0.97


def test_a_library_brings_its_own_classes_to_the_map_and_each_is_a_disagreement(analysis, model, cube, tmp_path):
    spectra = np.concatenate([cube[6:9, 9:12], cube[20:23, 37:40]]).reshape(18, -1)
    library = library_of(analysis.map.wavenumber, spectra, ["PE"] * 9 + ["My $x^$ blend"] * 9)
    opinion = SecondOpinion(
        "SVM", "mine", analysis, *classify_map(Choice("svm"), library, analysis, model, FitSettings(model.file))
    )
    material, _, _ = opinion.differences
    assert list(opinion.materials)[opinion.pixel_class[21, 38]] == "My $x^$ blend"
    assert (material[21, 38], material[7, 10]) == (True, False)
    marked = opinion.disagreements()
    assert bytes(marked.rgba[21, 38, :3]).hex() == marked.legend[0].colour[1:]
    assert sum(entry.count for entry in marked.legend) == (opinion.pixel_class != analysis.pixel_class).sum()
    opinion.export(tmp_path / "both.png")
    assert (tmp_path / "both.png").read_bytes().startswith(b"\x89PNG")


@pytest.mark.parametrize("particle", [True, False])
def test_the_noise_of_a_bare_mirror_gets_no_name(model, cube, tmp_path, particle):
    values = np.random.default_rng(0).normal(0.05, 0.002, cube.shape).astype(np.float32)
    values[6:9, 9:12] += particle * cube[6:9, 9:12]
    analysis = mpviewer.analyse(map_of(tmp_path / "mirror.map", values), model)
    names, index = classify_map(Choice("pls-da", "baseline"), ["PE", "PP"], analysis, model, FitSettings(model.file))
    predicted = np.array(list(names))[index]
    assert predicted[predicted != "filter"].tolist() == ["PE"] * 9 * particle
