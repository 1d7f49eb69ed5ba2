import os
from pathlib import Path

import pytest
from helpers import cube_of, disc, map_of, scene_of

import mpviewer

os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
SHARED = Path(__file__).resolve().parents[2] / "shared"


@pytest.fixture(scope="session")
def data():
    if not (SHARED / "data").is_dir():
        (pytest.fail if os.environ.get("CI") else pytest.skip)("the real data, ../shared/data, is absent")
    return SHARED / "data"


@pytest.fixture(scope="session")
def model():
    return mpviewer.load_model(device="cpu")


@pytest.fixture(scope="session")
def cube(model):
    """30 × 50 pixels of paper, with PE near the top left and PP near the bottom right."""
    shape = (30, 50)
    values = cube_of(scene_of(shape, ("PE", disc(shape, 7, 10, 4)), ("PP", disc(shape, 21, 38, 6))), model)
    values.flags.writeable = False
    return values


@pytest.fixture(scope="session")
def small_map(cube, tmp_path_factory):
    return map_of(tmp_path_factory.mktemp("maps") / "two.map", cube)


@pytest.fixture(scope="session")
def analysis(small_map, model):
    return mpviewer.analyse(small_map, model)
