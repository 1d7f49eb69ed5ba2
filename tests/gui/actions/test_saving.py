import json
import shutil
import subprocess
import sys

import numpy as np
import pytest
from gui_helpers import answer, choose_file, click, dialog, listed, questions, relabel, table
from helpers import cube_of, disc, map_of, scene_of

from mpviewer.analysis.review import edits
from mpviewer.cli.main import main
from mpviewer.store.analysis_file import read_analysis, write_analysis


def test_closing_asks_about_unsaved_edits_and_can_save_them(opened, qtbot, tmp_path):
    relabel(opened)
    opened.close()
    answer(opened, "Cancel")
    assert opened.isVisible() and opened.isWindowModified()
    opened.close()
    answer(opened, "Save")
    choose_file(opened, tmp_path / "work.h5")
    qtbot.waitUntil(lambda: not opened.isVisible(), timeout=30000)
    assert read_analysis(tmp_path / "work.h5").particle_counts() == {"PP": 1, "PS": 1}


def test_a_save_that_fails_keeps_the_window_and_the_edits(opened, settle, qtbot, tmp_path):
    relabel(opened)
    (tmp_path / "gone").mkdir()
    opened.workspace.document.save(tmp_path / "gone/work.h5")
    settle()
    shutil.rmtree(tmp_path / "gone")
    relabel(opened, 2)
    opened.close()
    answer(opened, "Save")
    settle()
    qtbot.wait(20)
    assert "work.h5" in questions(opened)[0]
    assert opened.isVisible() and opened.isWindowModified()


def test_opening_another_map_asks_first_and_undone_edits_do_not(opened, settle, cube, tmp_path):
    other = map_of(tmp_path / "other.map", cube[:, :25]).path
    relabel(opened)
    opened.workspace.opener.open(other)
    answer(opened, "Cancel")
    settle()
    assert listed(opened) == [(1, "PS"), (2, "PP")]
    opened.workspace.opener.open(other)
    answer(opened, "Don't save")
    settle()
    assert (listed(opened), opened.commands.actions["undo"].isEnabled()) == ([(1, "PE")], False)
    relabel(opened)
    opened.workspace.current.undo()
    assert opened.close()


def test_neither_the_map_nor_a_colleagues_save_is_written_over(opened, settle, small_map, analysis, tmp_path):
    document, before = opened.workspace.document, small_map.path.read_bytes()
    document.save(small_map.path, chosen=True)
    document.save(tmp_path / "work.h5")
    document.save(tmp_path / "work.h5")
    settle()
    write_analysis(tmp_path / "work.h5", edits.exclude(analysis, [1]))
    relabel(opened)
    opened.commands.actions["save"].trigger()
    settle()
    assert ["not written over" in questions(opened)[0], "someone else" in questions(opened)[1]] == [True, True]
    assert (small_map.path.read_bytes(), read_analysis(tmp_path / "work.h5").particle_counts()) == (before, {"PP": 1})


def test_saving_among_the_results_of_classify_renews_their_tables(window, settle, small_map, tmp_path):
    main(["classify", str(small_map.path), "--out", str(tmp_path / "out")])
    window.workspace.opener.open(tmp_path / "out/two/analysis.h5")
    settle()
    relabel(window)
    window.commands.actions["save"].trigger()
    settle()
    assert json.loads((tmp_path / "out/two/summary.json").read_text())["particles_by_material"] == {"PP": 1, "PS": 1}
    assert [row["material"] for row in table(tmp_path / "out/all_particles.csv")] == ["PS", "PP"]


def test_a_moved_map_is_asked_for_and_another_is_refused(window, settle, qtbot, model, cube, tmp_path):
    window.workspace.opener.open(map_of(tmp_path / "a.map", cube).path)
    settle()
    window.workspace.document.save(tmp_path / "work.h5")
    settle()
    (tmp_path / "a.map").rename(tmp_path / "b.map")
    window.workspace.opener.open(tmp_path / "work.h5")
    settle()
    assert "no longer at" in questions(window)[0]
    answer(window, "Go on without it")
    click(qtbot, window, 7, 10)
    window.reviewer.queue.step(1)
    relabel(window)
    settle()
    assert (listed(window), questions(window)) == ([(1, "PS"), (2, "PP")], [])
    assert "without its map" in window.views.notes.text()
    other = map_of(tmp_path / "c.map", cube_of(scene_of((30, 50), ("PS", disc((30, 50), 9, 9, 4))), model))
    window.workspace.opener.locate_map(other.path)
    settle()
    assert "is another map" in questions(window)[0]
    dialog(window).accept()
    window.commands.actions["locate_map"].trigger()
    choose_file(window, tmp_path / "b.map")
    settle()
    window.selection.select((7, 10))
    np.testing.assert_array_equal(window.selection.spectrum, cube[7, 10])
    window.workspace.current.undo()
    assert listed(window) == [(1, "PE"), (2, "PP")]


CRASH = """
import os, pathlib, sys
from mpviewer.analysis.review import edits
from mpviewer.gui.state import autosave
from mpviewer.gui.application import running_window
from PySide6.QtCore import QSettings, QTimer
path = pathlib.Path(sys.argv[1])
autosave.recovery_folder = lambda: path.parent / "recovery"
QSettings.setDefaultFormat(QSettings.Format.IniFormat)
QSettings.setPath(QSettings.Format.IniFormat, QSettings.Scope.UserScope, str(path.parent / "settings"))
with running_window(None, "cpu") as window:
    workspace, timer = window.workspace, QTimer(interval=20)
    workspace.models.load = lambda job: None
    workspace.opener.open(path)
    def step():
        if workspace.current.analysis and not workspace.document.unsaved:
            workspace.current.edit(edits.relabel, [1], "PS")
        if list(autosave.recovery_folder().glob("[!.]*.h5")):
            os._exit(9)
    timer.timeout.connect(step)
    timer.start()
"""


def test_edits_are_recovered_after_a_crash_and_saved_where_they_belong(window, settle, analysis, tmp_path):
    write_analysis(tmp_path / "work.h5", analysis)
    assert subprocess.run([sys.executable, "-c", CRASH, tmp_path / "work.h5"], timeout=120).returncode == 9
    window.saving.offer_recovery()
    answer(window, "Recover")
    settle()
    assert (listed(window), window.isWindowModified()) == ([(1, "PS"), (2, "PP")], True)
    window.commands.actions["save"].trigger()
    settle()
    assert read_analysis(tmp_path / "work.h5").particle_counts() == {"PP": 1, "PS": 1}
    assert not list((tmp_path / "recovery").iterdir())


def test_an_unexpected_error_loses_no_edits_and_a_live_windows_copy_is_not_offered(
    opened, settle, qtbot, make_window, tmp_path
):
    relabel(opened)
    opened.workspace.jobs.working.start(lambda job: 1 / 0)
    settle()
    assert "Something went wrong" in questions(opened)[0]
    assert listed(opened) == [(1, "PS"), (2, "PP")]
    (copy,) = (tmp_path / "recovery").glob("*.h5")
    assert read_analysis(copy).particle_counts() == {"PP": 1, "PS": 1}
    (second := make_window()).saving.offer_recovery()
    assert not questions(second)
    opened.close()
    answer(opened, "Don't save")
    qtbot.waitUntil(lambda: not opened.isVisible())
    assert not copy.exists()


@pytest.mark.parametrize(
    ("setting", "value"), [("max_uncertainty", 0.25), ("bare_filter", ((0, 20, 3, 30),)), ("pixel_size", (5.0, 5.0))]
)
def test_settings_saved_in_the_window_are_kept_from_classify(window, settle, small_map, tmp_path, setting, value):
    main(classify := ["classify", str(small_map.path), "--out", str(tmp_path / "out")])
    window.workspace.opener.open(path := tmp_path / "out/two/analysis.h5")
    settle()
    getattr(window.workspace.current, f"set_{setting}")(value)
    settle()
    window.commands.actions["save"].trigger()
    settle()
    before = path.read_bytes()
    assert main(classify) == 0 and path.read_bytes() == before


def test_details_that_someone_else_saved_are_not_written_over(opened, settle, tmp_path):
    opened.workspace.document.save(path := tmp_path / "work.h5")
    settle()
    main(["report", str(path), "--amount", "2L", "--save", "--no-files"])
    relabel(opened)
    opened.commands.actions["save"].trigger()
    settle()
    assert "someone else" in questions(opened)[0] and read_analysis(path).sample.amount == 2
