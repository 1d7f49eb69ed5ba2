import shutil

import numpy as np
import pytest
import torch
from scipy.special import softmax

from mpviewer import InputError
from mpviewer.evaluation import open_set
from mpviewer.evaluation.scoring import score
from mpviewer.library.labelled import read_folder, read_set
from mpviewer.model.classifier import Model
from mpviewer.training import calibration
from mpviewer.training.adaptation.alignment import coral, ramp
from mpviewer.training.recipe import TARGET, Recipe, split, train


def test_coral_equals_a_value_worked_out_by_hand():
    # Covariances [[2, 0], [0, 0]] and [[0, 0], [0, 8]]: (2² + 8²) / (4 · 2²).
    source, target = torch.tensor([[1.0, 0], [-1, 0]]), torch.tensor([[5.0, 2], [5, -2]])
    assert coral(source, target).item() == pytest.approx(4.25)
    assert (ramp(0), ramp(0.1)) == pytest.approx((0, 0.46212), abs=1e-5)


def test_the_temperature_undoes_overconfidence():
    rng = np.random.default_rng(0)
    logits = rng.normal(0, 2, (20000, 4))
    label = (softmax(logits, 1).cumsum(1) > rng.random((20000, 1))).argmax(1)
    assert calibration.fit_temperature(2.5 * logits, label) == pytest.approx(2.5, rel=0.04)


def test_the_fitted_limit_is_where_known_and_unknown_accuracy_meet():
    uncertainty, known = np.r_[np.linspace(0, 0.4, 200), np.linspace(0.2, 1, 200)], np.arange(400) < 200
    assert calibration.fit_limit(uncertainty, known, known) == pytest.approx((1 / 3, 5 / 6, 5 / 6), abs=0.02)
    with pytest.raises(InputError, match="there are 200 and 3"):
        calibration.fit_limit(uncertainty[:203], known[:203], known[:203])


def test_calibration_error_is_the_weighted_gap():
    curve = calibration.reliability(np.array([0.95, 0.95, 0.55, 0.55]), np.array([1, 0, 1, 0]), np.ones(4))
    assert calibration.calibration_error(curve) == pytest.approx(0.25)


def test_no_specimen_is_on_both_sides_of_the_split(data):
    learned, held = split(read_folder(data / "train"))
    assert "other" in held.material
    assert not set(learned.specimen) & set(held.specimen)


def test_a_short_run_learns_repeats_itself_and_needs_no_scored_label(data, tmp_path, monkeypatch):
    for name in ("train", "physics", "evaluate"):
        (tmp_path / name).mkdir()
    for path in [*data.glob("train/*"), *data.glob("physics/*"), data / TARGET]:
        if path.stem not in ("villegas_c4", "microplastix_ipf"):  # the largest sets, which add no class
            shutil.copyfile(path, tmp_path / path.relative_to(data))
    monkeypatch.setattr("mpviewer.training.recipe.LARGE_BANK", 256)
    monkeypatch.setattr("mpviewer.training.recipe.HELD_OUT_SPECTRA", 2048)
    recipe = Recipe(steps=120, batch_size=512, adaptation_steps=8, without=("POM",))
    (before, after), (_, again) = train(tmp_path, recipe), train(tmp_path, recipe)
    assert "POM" not in after.classes
    assert not np.array_equal(before.weights["head.weight"], after.weights["head.weight"])
    np.testing.assert_array_equal(after.weights["head.weight"], again.weights["head.weight"])
    library = read_set(data / "evaluate/flopp.npz")
    assert (
        score(Model(after, "cpu").predict(library.wavenumber, library.absorbance), library.material).best_match_accuracy
        > 0.6
    )


def clusters(rng, count):
    label = rng.integers(3, size=count)
    return 8 * np.eye(3)[label] + rng.normal(0, 0.5, (count, 3)), label


def test_openmax_and_feature_distance_doubt_an_outlier_that_softmax_trusts():
    rng = np.random.default_rng(0)
    (activations, label), (known, _) = clusters(rng, 900), clusters(rng, 100)
    strange = np.array([14.0, -9, 5]) + rng.normal(0, 0.5, (100, 3))
    assert open_set.softmax_uncertainty(strange).max() < 0.01
    methods = open_set.search_openmax(activations, label, np.r_[known, strange], np.arange(200) >= 100)
    assert list(methods) == ["cosine", "euclidean", "mixed", "per class"]
    for method in methods.values():
        assert np.median(method.uncertainty(known)) < 0.1 < 0.9 < method.uncertainty(strange).min()
    assert open_set.FeatureDistance(activations, label).uncertainty(strange).min() == 1


def test_the_three_distances_equal_values_worked_out_by_hand():
    values = [
        open_set.distances(np.array([[3.0, 0]]), np.array([[0, 4.0]]), name).item() for name in open_set.DISTANCES
    ]
    assert values == pytest.approx([1, 5, 1.025])
