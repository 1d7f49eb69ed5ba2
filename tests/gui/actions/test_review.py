from dataclasses import replace

import openpyxl
import pytest
from gui_helpers import choose_file, click, colour_at, dialog, legend, listed, questions, relabel, table
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QApplication, QLineEdit, QPlainTextEdit
from review_helpers import box, made_up, state

from mpviewer.analysis.counts.sample import Sample
from mpviewer.analysis.review import edits
from mpviewer.analysis.review.priority import confidence
from mpviewer.materials import MATERIALS
from mpviewer.model.classifier import Model
from mpviewer.store.analysis_file import write_analysis

CONTROL, SHIFT = Qt.KeyboardModifier.ControlModifier, Qt.KeyboardModifier.ShiftModifier


@pytest.fixture
def press(window, qtbot):
    def press(key, modifier=Qt.KeyboardModifier.NoModifier):
        with qtbot.waitActive(window):
            window.activateWindow()
        qtbot.keyClick(window.views.map_view, key, modifier)

    return press


def draw(window, *points):
    for point in points:
        window.display.drawing.trace(point)
    window.display.drawing.finish()


@pytest.fixture
def open_made_up(window, settle, small_map, tmp_path):
    def open_made_up(*particles):
        write_analysis(tmp_path / "made up.h5", made_up(small_map, *particles))
        window.workspace.opener.open(tmp_path / "made up.h5")
        settle()

    return open_made_up


def test_the_numbers_hold_from_opening_to_the_report(opened, qtbot, press, settle, model, monkeypatch, tmp_path):
    workspace = opened.workspace
    click(qtbot, opened, 7, 10)
    press("l")
    menu = QApplication.activePopupWidget()
    plastics = next(action.menu() for action in menu.actions() if action.text() == "&Plastics")
    next(action for action in plastics.actions() if action.text().startswith("PS ")).trigger()
    menu.close()
    assert (
        opened.views.prediction.answer.text() == "Particle 1: PS"
        and "Model: PE" in opened.views.prediction.details.text()
    )
    opened.selection.select(None)
    assert (listed(opened), colour_at(opened, 9, 10)) == ([(1, "PS"), (2, "PP")], MATERIALS["PS"].colour)
    relabelled = state(workspace.current.analysis)

    press("s")
    draw(opened, (40.5, 12), (40.5, 29))
    assert listed(opened) == [(1, "PS"), (2, "PP"), (3, "PP")]
    split = state(workspace.current.analysis)
    press("z", CONTROL)
    assert state(workspace.current.analysis) == relabelled
    press("y", CONTROL)
    assert state(workspace.current.analysis) == split

    press("s", CONTROL)
    choose_file(opened, tmp_path / "work")
    settle()
    assert not opened.isWindowModified()
    with monkeypatch.context() as patch, qtbot.waitSignal(workspace.current.opened):
        patch.setattr(model, "predict_chunk", None)
        workspace.opener.open(tmp_path / "work.h5")
        settle()
    assert state(workspace.current.analysis) == split
    assert [legend(opened)[name].text(1) for name in ("PS", "PP")] == ["1", "2"]

    opened.report_menu.save_report(tmp_path)
    opened.exports.export_particles(tmp_path / "particles.csv")
    settle()
    wanted = [(each.id, each.material, each.model_material, each.area_um2) for each in split[0]]
    assert sum(area for *_, area in wanted) == (49 + 113) * 625
    header, *rows = openpyxl.load_workbook(tmp_path / "two report/report.xlsx")["Particles"].values
    for written in ([dict(zip(header, row, strict=True)) for row in rows], table(tmp_path / "particles.csv")):
        assert [(int(r["id"]), r["material"], r["model_material"], float(r["area_um2"])) for r in written] == wanted
    assert (tmp_path / "two report/report.pdf").read_bytes().startswith(b"%PDF")


def test_the_queue_goes_from_most_to_least_doubtful_with_one_key_each(window, open_made_up, press, qtbot, settle):
    open_made_up(("PE", box(5, 8, 9, 12), 0.1), ("PS", box(19, 36, 24, 41), 0.4), ("PA", box(25, 2, 27, 4), 0.2))
    whole = window.views.map_view.box.viewRect()
    press("r")
    settle()
    assert (window.selection.particle.id, window.views.review_bar.count.text()) == (2, "3 of 3 left to review")
    assert window.views.map_view.box.viewRect().center() != whole.center()
    assert window.selection.spread and window.selection.bare_filter is not None and window.selection.inspection
    press("l")
    qtbot.keyClick(QApplication.activePopupWidget(), "1")
    assert window.selection.particle.id == 3
    press("x")
    press("a")
    assert [(each.material, each.status) for each in window.reviewer.particles.rows] == [
        ("PP", "relabelled"),
        ("PA", "excluded"),
        ("PE", "accepted"),
    ]
    assert [confidence(each) for each in window.reviewer.particles.rows] == pytest.approx([0.6, 0.8, 0.9])
    assert window.views.review_bar.count.text() == "All reviewed"
    press("z", CONTROL)
    press("z", CONTROL)
    assert (window.selection.particle.id, window.selection.particle.status) == (3, "unreviewed")


def test_drawing_adds_merges_and_limits(opened, press, settle):
    press("d")
    draw(opened, (20, 2), (24, 2), (24, 6), (20, 6))
    settle()
    assert (opened.selection.particle.id, opened.selection.particle.pixels) == (3, 16)
    assert opened.selection.spectrum is not None
    press("m")
    draw(opened, (10, 7), (22, 4))
    assert [(each.id, each.pixels) for each in opened.workspace.current.analysis.particles] == [(1, 65), (2, 113)]
    press("d", SHIFT)
    draw(opened, (30, 10), (50, 10), (50, 30), (30, 30))
    assert (listed(opened), opened.workspace.current.analysis.counted_pixels) == ([(2, "PP")], 400)
    opened.commands.actions["count_all"].trigger()
    assert len(listed(opened)) == 2


def test_a_line_that_splits_nothing_says_so(opened, press):
    press("s")
    draw(opened, (10.5, 1), (10.5, 6))
    assert "does not cut particle 1" in opened.status.currentMessage()
    assert not opened.isWindowModified()


def test_several_rows_are_decided_at_once(opened, press):
    opened.views.table.view.selectAll()
    press("x")
    assert (opened.workspace.current.analysis.particles, len(listed(opened))) == ((), 2)
    press("z", CONTROL)
    assert len(opened.workspace.current.analysis.particles) == 2


def test_a_note_and_a_name_stay_text(opened, press, settle, tmp_path):
    opened.commands.actions["analyst"].trigger()
    dialog(opened).findChild(QLineEdit).setText("@李")
    dialog(opened).accept()
    press("j")
    press("t")
    dialog(opened).findChild(QLineEdit).setText("=<b>1")
    dialog(opened).accept()
    assert "Note: =<b>1" in opened.views.prediction.details.text() and "by @李" in opened.views.prediction.words[-1]
    opened.commands.actions["history"].trigger()
    assert dialog(opened).findChild(QPlainTextEdit).toPlainText().endswith('@李   note 1: "" → "=<b>1"')
    opened.exports.export_particles(tmp_path / "a.csv")
    settle()
    assert [table(tmp_path / "a.csv")[0][column] for column in ("note", "reviewed_by")] == ["'=<b>1", "'@李"]


def test_edits_and_their_undo_outlast_every_setting(opened, settle, model):
    workspace = opened.workspace
    relabel(opened)
    workspace.current.set_sample(Sample(name="river"))
    for change in (
        lambda: workspace.current.set_max_uncertainty(0.9),
        lambda: workspace.current.set_pixel_size((10, 10)),
        lambda: workspace.current.set_bare_filter(((0, 20, 5, 40),)),
        lambda: workspace.models.use(Model(replace(model.file, name="other"), "cpu")),
        lambda: (workspace.current.set_pixel_size((5, 5)), workspace.jobs.cancel()),
    ):
        change()
        settle()
        assert (listed(opened), workspace.current.analysis.sample.name) == ([(1, "PS"), (2, "PP")], "river")
    assert (workspace.current.analysis.model_name[:5], workspace.current.map.pixel_size_um) == ("other", (10, 10))
    workspace.current.undo()
    workspace.current.undo()
    assert listed(opened) == [(1, "PE"), (2, "PP")]


def test_the_limit_is_fitted_to_reviewed_particles(window, open_made_up, settle):
    open_made_up(*(("PE", box(2, 2 * n, 4, 2 * n + 1), 0.6 + 0.01 * n + 0.1 * (n >= 10)) for n in range(20)))
    window.workspace.current.edit(edits.relabel, range(1, 11), "PE")
    window.commands.actions["fit_limit"].trigger()
    settle()
    assert "there are 10 and 0" in questions(window)[0]
    dialog(window).accept()
    window.workspace.current.edit(edits.accept, range(11, 21))
    window.commands.actions["fit_limit"].trigger()
    settle()
    dialog(window).accept()
    assert 0.69 < window.workspace.current.analysis.max_uncertainty < 0.8


def test_reviewed_particles_are_saved_as_a_library(opened, settle, tmp_path):
    action = opened.commands.actions["save_library"]
    assert not action.isEnabled()
    relabel(opened)
    action.trigger()
    choose_file(opened, tmp_path / "ours.csv")
    settle()
    assert [row["label"] for row in table(tmp_path / "ours.csv")] == ["PS"]


def test_the_selected_particle_stays_selected_when_the_map_is_classified_again(opened, settle):
    opened.reviewer.queue.step(1)
    opened.workspace.current.classify()
    settle()
    assert opened.views.prediction.answer.text() == "Particle 1: PE"
