import csv

import numpy as np
import pytest
from gui_helpers import choose_file, dialog, listed
from helpers import disc, invented, map_of, write_table
from PySide6.QtWidgets import QComboBox, QMessageBox
from review_helpers import SHAPE, made_up

from mpviewer.gui.dialogs.libraries import LibrariesDialog
from mpviewer.simulation.scenes import WAVENUMBER
from mpviewer.store.analysis_file import read_analysis

PLACES = [(6, 8), (6, 24), (6, 40), (22, 8), (22, 24)]
MATERIALS = [1, 2, 1, 1, 3]


def write_spectrum(path, values):
    np.savetxt(path, np.c_[WAVENUMBER, values], delimiter=",", header="wavenumber,absorbance", comments="")
    return path


@pytest.fixture
def library(tmp_path):
    (folder := tmp_path / "Our lab").mkdir()
    for number, name in enumerate(["=Hull paint", "HDPE", "Seed coat"], 1):
        write_spectrum(folder / f"{name}.csv", invented(number, 1)[0])
    return folder


@pytest.fixture
def unknowns(window, settle, cube, tmp_path):
    """Five unknown particles, through which the paper shows. Three are of one material."""
    values = np.tile(cube[29, :25], (60, 1)).reshape(cube.shape)
    masks = [disc(SHAPE, *place, 3) for place in PLACES]
    for seed, (mask, material) in enumerate(zip(masks, MATERIALS, strict=True), 1):
        values[mask] += 0.7 * invented(material, mask.sum(), seed) + 0.005 * seed * invented(9, 1)  # and some dirt
    spectral_map = map_of(tmp_path / "unknowns.map", values)
    window.workspace.current.take_analysis(made_up(spectral_map, *(("PE", mask, 0.99) for mask in masks)))
    settle()
    return window


@pytest.fixture
def select(unknowns, settle):
    def select(number):
        unknowns.selection.select_particle(unknowns.workspace.current.analysis.particle(number))
        settle()

    return select


def trigger(window, name):
    assert window.commands.actions[name].isEnabled()
    window.commands.actions[name].trigger()


def test_a_group_is_named_from_a_library_and_each_particle_keeps_its_hit(unknowns, select, settle, library, tmp_path):
    trigger(unknowns, "libraries")
    dialog(unknowns, LibrariesDialog).add_folder.click()
    choose_file(unknowns, library)
    settle()
    dialog(unknowns, LibrariesDialog).reject()
    select(3)
    assert unknowns.views.hit_panel.hits.currentItem().text(0) == "=Hull paint"
    assert "one of 3 alike" in unknowns.views.prediction.words
    trigger(unknowns, "name_group")
    dialog(unknowns).findChild(QComboBox).setCurrentText("Its own material, a plastic")
    dialog(unknowns).accept()
    settle()
    assert [name for _, name in listed(unknowns)] == ["=Hull paint", "unknown", "=Hull paint", "=Hull paint", "unknown"]
    unknowns.workspace.document.save(tmp_path / "a.h5")
    unknowns.exports.export_particles(tmp_path / "a.csv")
    settle()
    named = [each for each in read_analysis(tmp_path / "a.h5").particles if each.plastic]
    assert {(each.hit_name, each.hit_library) for each in named} == {("=Hull paint", "Our lab")}
    assert len({each.hit_quality for each in named if each.hit_quality > 0.9}) == 3
    assert next(csv.DictReader((tmp_path / "a.csv").read_text("utf-8-sig").splitlines()))["hit_name"] == "'=Hull paint"
    trigger(unknowns, "undo")
    assert {name for _, name in listed(unknowns)} == {"unknown"}
    select(1)
    trigger(unknowns, "name_as_hit")  # it is not asked again
    assert listed(unknowns)[0] == (1, "=Hull paint")


def test_one_key_names_a_particle_after_a_hit_that_spells_a_class(unknowns, select, settle, library):
    unknowns.workspace.libraries.add(library)
    settle()
    select(2)
    trigger(unknowns, "name_as_hit")
    particle = unknowns.workspace.current.analysis.particle(2)
    assert (particle.material, particle.hit_name) == ("PE", "HDPE")


def test_a_group_can_be_listed_selected_and_exported(unknowns, select, settle, tmp_path):
    select(4)
    trigger(unknowns, "select_group")
    table = unknowns.views.table
    assert sorted(index.row() for index in table.view.selectionModel().selectedRows()) == [0, 2, 3]
    table.material.setCurrentText("Unknown, group 1 (3)")
    trigger(unknowns, "export_particles")
    dialog(unknowns).accept()
    choose_file(unknowns, tmp_path / "a.csv")
    settle()
    assert [row[0] for row in csv.reader((tmp_path / "a.csv").read_text("utf-8-sig").splitlines())] == ["id", *"134"]


def test_libraries_are_remembered_and_one_that_has_gone_is_named(window, settle, make_window, qtbot, library, tmp_path):
    gone = write_table(tmp_path / "gone.csv", ["a", "b"], invented(9, 2))
    for path in (library, gone):
        window.workspace.libraries.add(path, "absorbance")
    settle()
    gone.unlink()
    later = make_window()
    qtbot.waitUntil(lambda: not later.workspace.jobs.busy, timeout=60000)
    assert [len(each.references) for each in later.workspace.libraries.opened.values()] == [3]
    assert later.views.hit_panel.remark.text() == "gone.csv could not be read"


def test_a_file_that_is_no_library_is_refused_and_not_remembered(window, settle, tmp_path):
    (tmp_path / "notes.csv").write_text("bought,sold\n")
    window.workspace.libraries.add(tmp_path / "notes.csv")
    settle()
    assert "notes.csv" in dialog(window, QMessageBox).text()
    assert not window.workspace.libraries.listed


def test_a_particle_is_marked_measured_again_and_searched_by_its_new_spectrum(
    unknowns, select, settle, library, tmp_path
):
    unknowns.workspace.libraries.add(library)
    settle()
    select(5)
    trigger(unknowns, "remeasure")
    trigger(unknowns, "export_positions")
    choose_file(unknowns, tmp_path / "go.csv")
    settle()
    [row] = csv.DictReader((tmp_path / "go.csv").read_text("utf-8-sig").splitlines())
    assert (row["id"], float(row["stage_x_um"])) == ("5", unknowns.workspace.current.map.stage_um[22, 24, 0])
    assert unknowns.selection.hit.name == "Seed coat"
    trigger(unknowns, "attach")
    choose_file(unknowns, write_spectrum(tmp_path / "again.csv", invented(2, 1, 7)[0]))
    settle()
    assert (unknowns.selection.hit.name, unknowns.selection.particle.remeasure) == ("HDPE", False)
    assert "again.csv (scaled)" in [line.name for line in unknowns.plot.lines]
    trigger(unknowns, "undo")
    settle()
    assert unknowns.selection.hit.name == "Seed coat"


def test_a_single_spectrum_is_searched_too(window, settle, library, tmp_path):
    window.workspace.libraries.add(library)
    window.single_spectra.open_paths([write_spectrum(tmp_path / "one.csv", invented(3, 1, 5)[0])])
    settle()
    assert window.single_spectra.panel.hits.currentItem().text(0) == "Seed coat"
