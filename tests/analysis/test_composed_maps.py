"""Maps composed from measured spectra by ../shared/tools, scored by its scorer, through `classify`."""

import json
import subprocess
import sys

import numpy as np
import pytest

import mpviewer
from mpviewer.cli.main import main

STANDARDS = {"named": 0.95, "interior": 0.95, "ground": 0.99}, {"extra": 2, "area_error": 0.1}
TARGETS = [("standards", seed, *STANDARDS) for seed in range(5)] + [
    ("pe-only", 0, *STANDARDS),
    ("blank", 0, {"ground": 0.99}, {"extra": 0}),
    ("mirror", 0, {"named": 0.92, "ground": 0.99}, {"extra": 2, "area_error": 0.1}),
    ("dirty", 0, {"named": 0.9}, {"extra": 5}),
]


@pytest.mark.parametrize(("scene", "seed", "least", "most"), TARGETS)
def test_a_full_size_composed_map_meets_its_targets(data, tmp_path, scene, seed, least, most):
    def tool(name, *arguments):
        return subprocess.check_output([sys.executable, "-B", data.parent / "tools" / name, *arguments], cwd=tmp_path)

    tool("compose_map.py", "a.map", "--scene", scene, "--seed", str(seed))
    assert main(["classify", str(tmp_path / "a.map"), "--out", str(tmp_path)]) == 0
    (tmp_path / "a.map").unlink()
    scores = json.loads(tool("score_map.py", "a.truth.npz", "a"))
    assert all(scores[name] >= value for name, value in least.items()), scores
    assert all(scores[name] <= value for name, value in most.items()), scores


@pytest.mark.parametrize(("scene", "seed"), [("pe-only", 3), ("mirror", 0)])
def test_no_small_particle_swells_and_no_dark_one_is_hollowed_out(data, tmp_path, model, scene, seed):
    compose = [sys.executable, "-B", data.parent / "tools/compose_map.py", "a.map", "--scene", scene]
    subprocess.run([*compose, "--seed", str(seed)], cwd=tmp_path, check=True)
    found = mpviewer.analyse(mpviewer.open_map(tmp_path / "a.map"), model).particle_id
    (tmp_path / "a.map").unlink()
    with np.load(tmp_path / "a.truth.npz") as truth:
        true = truth["particle"]
    ratios = []
    for number in np.unique(true[true > 0]):
        partner = np.bincount(found[true == number]).argmax()
        ratios.append((found == partner).sum() / (true == number).sum())
    assert min(ratios) > 0.6
    assert max(ratios) < 1.8
