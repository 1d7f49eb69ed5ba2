from dataclasses import replace
from functools import partial

import numpy as np
import pytest
from helpers import invented

import mpviewer
from mpviewer import InputError
from mpviewer.analysis.review import edits
from mpviewer.library.labelled import library_of, read_set
from mpviewer.library.reading import read_library
from mpviewer.materials import PLASTICS
from mpviewer.model.file import write_model_file
from mpviewer.reports.reviewed_library import write_library
from mpviewer.simulation import scenes
from mpviewer.simulation.simulator import SMALL_BANK, Simulator
from mpviewer.training.fine_tuning import tuning
from mpviewer.training.fine_tuning.user_materials import Kind, with_class_names
from mpviewer.training.replay import simulator_of

WAVENUMBER = scenes.WAVENUMBER


def library(**spectra):
    labels = np.repeat(list(spectra), [len(rows) for rows in spectra.values()])
    return library_of(WAVENUMBER, np.concatenate(list(spectra.values())), labels, np.arange(len(labels)).astype(str))


@pytest.fixture(scope="module", autouse=True)
def short_training():
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(tuning, "EXTENDING_STEPS", 150)
        patch.setattr(tuning, "AFRESH_STEPS", 150)
        patch.setattr(tuning, "CHECKED_ROWS", 2048)
        patch.setattr(tuning, "Simulator", partial(Simulator, bank=SMALL_BANK))
        yield


@pytest.fixture(scope="module")
def tuned(model):
    labelled = library(Polyfoo=invented(1, 10), **{"lab membrane": invented(2, 10)})
    return tuning.fine_tune(model, labelled, "lab", {"Polyfoo": Kind.PLASTIC, "lab membrane": Kind.FILTER})


def test_ten_spectra_teach_a_material_and_the_others_stay(model, tuned, cube, tmp_path):
    write_model_file(tuned.model.file, tmp_path / "lab")
    stored, fresh = mpviewer.load_model(tmp_path / "lab", "cpu"), invented(1, 50, seed=1)
    assert set(model.predict(WAVENUMBER, fresh).material) == {"unknown"}
    assert set(stored.predict(WAVENUMBER, fresh).material) == {"Polyfoo"}
    assert set(stored.predict(WAVENUMBER, invented(3, 20)).material) == {"unknown"}
    before, after = (each.predict(WAVENUMBER, cube.reshape(-1, len(WAVENUMBER))).material for each in (model, stored))
    assert (before == after).mean() > 0.99
    assert "Polyfoo (plastic): 10 of its 10 spectra are recognised; before, most were unknown." in tuned.report


def test_a_labs_own_filter_is_the_filter_even_on_a_small_map(tuned, tmp_path):
    cube = invented(2, 20 * 20, seed=1).reshape(20, 20, -1)
    cube[5:10, 5:10] = invented(1, 25, seed=1).reshape(5, 5, -1)
    scenes.write_scene(tmp_path / "a.map", (20, 20), iter(cube))
    analysis = mpviewer.analyse(mpviewer.open_map(tmp_path / "a.map"), tuned.model)
    assert analysis.filter_materials == ("lab membrane",)
    assert [(each.material, each.plastic, each.pixels) for each in analysis.particles] == [("Polyfoo", True, 25)]


def test_a_second_fine_tuning_keeps_the_first(tuned):
    again = tuning.fine_tune(tuned.model, library(grit=invented(3, 5)), "again", {"grit": Kind.NOT_PLASTIC}).model
    predicted = [set(again.predict(WAVENUMBER, invented(number, 20, seed=2)).material) for number in (1, 2, 3)]
    assert predicted == [{"Polyfoo"}, {"lab membrane"}, {"grit"}]
    assert not again.materials["grit"].plastic


@pytest.fixture(scope="module")
def fresh(model):
    labelled = library(a=invented(1, 6), b=invented(2, 6))
    return tuning.fine_tune(model, labelled, "fresh", {"A": Kind.PLASTIC, "b": Kind.NOT_PLASTIC}, afresh=True).model


def test_a_model_trained_afresh_declines_the_plastics_that_it_was_not_taught(fresh, data):
    flopp = read_set(data / "evaluate/flopp.npz")
    plastics = flopp.absorbance[np.isin(flopp.material, PLASTICS)]
    assert np.mean(fresh.predict(flopp.wavenumber, plastics).material == "unknown") >= 0.97


def test_a_model_trained_afresh_knows_its_library_alone(fresh, cube):
    assert fresh.classes == ("a", "b", "cellulose", "blank")
    assert (fresh.materials["a"].plastic, fresh.materials["b"].plastic) == (True, False)
    spectra = np.concatenate([invented(1, 1, seed=1), invented(2, 1, seed=1), cube[7, 10:11]])
    assert fresh.predict(WAVENUMBER, spectra).material.tolist() == ["a", "b", "unknown"]


@pytest.mark.parametrize(
    ("labelled", "kinds", "cause"),
    [
        ({"a": invented(1, 2), "b": invented(2, 1)}, {}, r"too few usable spectra .*: a \(2\), b \(1\)"),
        ({"Polysiphonia": invented(1, 5), "PEEK": invented(2, 5)}, {}, r"does not say .*'Polysiphonia', 'PEEK'"),
        ({"PE": invented(1, 5)}, {"PE": Kind.NOT_PLASTIC}, "'PE' is not among its new materials"),
        ({"invalid": invented(1, 5)}, {}, "cannot be the name"),
        ({"a": invented(1, 5)}, {"b": Kind.PLASTIC}, r"'b' is not among its new materials \(a\)"),
    ],
)
def test_a_library_that_cannot_teach_is_refused(model, labelled, kinds, cause):
    with pytest.raises(InputError, match=cause):
        tuning.fine_tune(model, library(**labelled), "a", kinds)


def test_labels_find_their_classes(model):
    labels = ["pe", "HDPE", "Polyethylene terephthalate", "Nylon-6", "Unknown", "Filter", "Epoxy", "epoxy"]
    named = with_class_names(library(**{label: invented(1, 1) for label in labels}), model.materials, grades=True)
    assert named.material.tolist() == ["PE", "PE", "PET", "PA", "other", "own filter", "Epoxy", "Epoxy"]


def test_a_kind_comes_from_the_user_or_else_the_library_and_never_from_a_name_or_a_spectrum(model, cube):
    labelled = library(Polysiphonia=cube[7, 8:12], PEEK=invented(1, 3), epoxy=invented(2, 3), HDPE=cube[7, 8:9])
    labelled = replace(labelled, kinds={"PEEK": "plastic", "epoxy": "not plastic"})
    _, kinds = tuning.training_set_of(model, labelled, {"Epoxy": Kind.PLASTIC, "hdpe": Kind.PLASTIC}, afresh=False)
    assert kinds == {"Polysiphonia": None, "PEEK": Kind.PLASTIC, "epoxy": Kind.PLASTIC}


def test_names_with_too_few_spectra_are_skipped_and_listed(model):
    rare = {f"reference {number}": invented(3, 1) for number in range(250)}
    flat = np.zeros((5, len(WAVENUMBER)), np.float32)
    labelled = library(a=invented(1, 2), b=invented(2, 3), c=flat, PE=invented(4, 1), **rare)
    named, kinds = tuning.training_set_of(model, labelled, {"a": Kind.PLASTIC}, afresh=False)
    assert (named.material.tolist(), kinds) == (["b", "b", "b", "PE"], {"b": None})
    assert named.notes[-1].startswith("Skipped, with fewer than 3 usable spectra: a (2), c (0), reference 0 (1),")


def test_clean_paper_stays_cellulose(model, cube):
    labelled = library(Whatman=cube[2, :3], Blank=cube[0, :3], filter=cube[1, :3])
    named, kinds = tuning.training_set_of(model, labelled, {"Whatman": Kind.FILTER}, afresh=False)
    assert kinds == {}
    assert set(named.material) == {"cellulose"}
    assert tuning.training_set_of(model, library(blank=invented(1, 3)), {}, False)[1] == {"own filter": Kind.FILTER}


def test_a_correction_of_a_known_class_holds_in_other_optics(model, monkeypatch):
    monkeypatch.setattr(tuning, "EXTENDING_STEPS", 250)
    corrected = tuning.fine_tune(model, library(PE=invented(1, 10)), "a").model
    templates, shipped = corrected.file.templates, len(model.file.templates.prototypes["PE"])
    templates = replace(templates, prototypes=templates.prototypes | {"PE": templates.prototypes["PE"][shipped:]})
    batch = Simulator(["PE"], templates, None, model.settings, 9, bank=256).batch(400)
    assert (
        corrected.logits(batch.spectra, batch.measured).argmax(1) == 0
    ).float().mean() > 0.6  # 0.1 if replay undoes it


def test_the_earlier_classes_keep_their_logits(model, tuned):
    batch, old = simulator_of(model, 0).batch(256), len(model.classes)
    before, after = (each.network(batch.spectra, batch.measured)[:, :old] for each in (model, tuned.model))
    assert after.numpy() == pytest.approx(before.numpy(), abs=1e-4)


def test_the_library_of_a_short_review_trains_as_it_is_and_its_notes_begin_the_report(
    model, analysis, tmp_path, monkeypatch
):
    monkeypatch.setattr(tuning, "EXTENDING_STEPS", 5)
    write_library(tmp_path / "a.csv", edits.relabel(edits.accept(analysis, [1]), [2], "unknown"))
    reviewed = read_library(tmp_path / "a.csv")
    assert reviewed.notes == ()
    note, *report = tuning.fine_tune(model, replace(reviewed, notes=("A row was left out.",)), "a").report
    assert note == "A row was left out."
    assert [line.split(":")[0] for line in report[:2]] == ["PE (plastic)", "other (none of the classes)"]
