import copy
import os
from pathlib import Path

import matplotlib
import pytest
from helpers import cube_of, disc, map_of, scene_of

import mpviewer
from mpviewer.simulation.simulator import Simulator
from mpviewer.training import replay

os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
if os.name == "nt":  # there Qt finds no font offscreen, and the boxes that it draws instead are twice as wide
    os.environ.setdefault("QT_QPA_FONTDIR", str(Path(matplotlib.get_data_path(), "fonts", "ttf")))
SHARED = Path(__file__).resolve().parents[2] / "shared"


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """A file's tests share a process, and so their fixtures. So do all windows, which would take each other's keys."""
    for item in items:
        item.add_marker(pytest.mark.xdist_group("screen" if "qapp" in item.fixturenames else item.path.stem))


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


@pytest.fixture(scope="session")
def fresh_simulators():
    return {}


@pytest.fixture(scope="module", autouse=True)
def copied_simulators(model, fresh_simulators):
    """A simulator takes a second to build. A copy of an unused one draws exactly the same spectra."""

    def simulator(outputs, templates, library, settings, seed, **options):
        if templates is not model.file.templates:
            return Simulator(outputs, templates, library, settings, seed, **options)
        key = seed, *options.items()
        if key not in fresh_simulators:
            fresh_simulators[key] = Simulator(outputs, templates, library, settings, seed, **options)
        return copy.deepcopy(fresh_simulators[key])

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(replay, "Simulator", simulator)
        yield
