"""Models that users made with earlier releases. Those of 0.2.0 have no class `paint`, and lack the later templates."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from helpers import invented

import mpviewer
from mpviewer.library.labelled import library_of
from mpviewer.materials import Material
from mpviewer.model.file import write_model_file
from mpviewer.simulation.scenes import WAVENUMBER
from mpviewer.training.adaptation import adapt
from mpviewer.training.fine_tuning import tuning
from mpviewer.training.fine_tuning.user_materials import Kind

RELEASED = Path(__file__).parents[1] / "released"


def taught(model, name, number, kind=Kind.PLASTIC):
    library = library_of(WAVENUMBER, invented(number, 10), np.full(10, name), np.arange(10).astype(str))
    return tuning.fine_tune(model, library, "lab", {name: kind}).model


def names(model, number):
    return set(model.predict(WAVENUMBER, invented(number, 20, seed=1)).material)


@pytest.fixture(scope="module", autouse=True)
def short_training():
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(tuning, "EXTENDING_STEPS", 150)
        patch.setattr(tuning, "CHECKED_ROWS", 2048)
        patch.setattr(adapt, "STEPS", 40)
        patch.setattr(adapt, "CHECKED_ROWS", 2048)
        yield


@pytest.fixture(scope="module")
def released():
    return mpviewer.load_model(RELEASED / "model-2.safetensors", "cpu")


@pytest.fixture(scope="module")
def with_paint(released):
    return taught(released, "paint", 1)


def test_it_can_be_taught_paint(released, with_paint):
    assert "paint" not in released.classes
    assert names(with_paint, 1) == {"paint"}
    assert with_paint.materials["paint"].plastic


def test_a_labs_own_paint_stays_its_own_when_loaded_and_trained_further(with_paint, tmp_path):
    own = Material("paint", "paint", False, "#b5002a")
    write_model_file(replace(with_paint.file, user_materials=(own,)), tmp_path / "lab")
    further = taught(mpviewer.load_model(tmp_path / "lab", "cpu"), "grit", 3, Kind.NOT_PLASTIC)
    assert further.materials["paint"] == own
    assert (names(further, 1), names(further, 3)) == ({"paint"}, {"grit"})


def test_it_adapts_to_a_map(released):
    run = adapt.adapt(released, [mpviewer.open_map(RELEASED / "simulated.hdr")])
    assert run.accepted
    assert run.model.file.sha256 != released.file.sha256
    assert {"PE", "PP"} <= {particle.material for particle in run.after[0].particles}


def test_a_model_that_was_taught_with_0_3_0_still_names_learns_and_adapts():
    lab = mpviewer.load_model(RELEASED / "model-2-taught.safetensors", "cpu")
    assert names(lab, 1) == {"resin"}
    further = taught(lab, "grit", 3, Kind.NOT_PLASTIC)
    assert (names(further, 1), names(further, 3)) == ({"resin"}, {"grit"})
    run = adapt.adapt(lab, [mpviewer.open_map(RELEASED / "simulated.hdr")])
    assert run.accepted
    assert {"PE", "PP"} <= {particle.material for particle in run.after[0].particles}
