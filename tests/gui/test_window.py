import csv
import threading

import h5py
import map_files as files
import numpy as np
import pytest
from gui_helpers import LEFT, choose_file, click, colour_at, dialog, legend, listed, point_of
from helpers import map_of, write_envi
from PySide6.QtCore import QMimeData, QPointF, Qt, QUrl
from PySide6.QtGui import QColor, QDragEnterEvent, QDropEvent, QImage
from PySide6.QtWidgets import QApplication, QComboBox, QDoubleSpinBox, QMessageBox

from mpviewer.analysis import pipeline
from mpviewer.materials import MATERIALS
from mpviewer.model.execution import in_parallel
from mpviewer.simulation.scenes import WAVENUMBER


@pytest.fixture
def gate(monkeypatch):
    """Holds the classification after the map's first chunk until it is set."""
    gate = threading.Event()

    def held(work, tasks):
        def when_let_through(task):
            if task is not tasks[0]:
                gate.wait(30)
            return work(task)

        return in_parallel(when_let_through, tasks)

    monkeypatch.setattr(pipeline, "CHUNKS_A_TASK", 1)
    monkeypatch.setattr(pipeline, "in_parallel", held)
    yield gate
    gate.set()


def test_open_classify_click_and_export(window, qtbot, settle, small_map, cube, analysis, tmp_path):
    window.commands.actions["open"].trigger()
    choose_file(window, small_map.path)
    settle()
    assert window.workspace.current.analysis.particles == analysis.particles
    assert "CPU" in window.status.device.text()
    assert {name: item.text(1) for name, item in legend(window).items()} == {"PE": "1", "PP": "1", "Filter paper": ""}
    assert [colour_at(window, *pixel) for pixel in [(9, 10), (24, 38)]] == [MATERIALS[n].colour for n in ("PE", "PP")]

    click(qtbot, window, 22, 40)
    np.testing.assert_array_equal(window.views.spectrum_view.curve.getData()[1], cube[22, 40])
    settle()
    assert (window.views.prediction.answer.text(), window.views.hit_panel.hits.currentItem().text(0)) == (
        "PP",
        "PP template",
    )
    assert len(window.views.spectrum_view.template.getData()[1]) == cube.shape[2]

    window.commands.actions["export_image"].trigger()
    dialog(window).accept()
    choose_file(window, tmp_path / "figure")
    window.commands.actions["export_particles"].trigger()
    choose_file(window, tmp_path / "table.csv")
    settle()
    assert QImage(str(tmp_path / "figure.png")).width() > 2000
    assert [row[1] for row in csv.reader((tmp_path / "table.csv").read_text().splitlines())] == ["material", "PE", "PP"]


def test_the_measured_map_shows_one_particle_and_exports_it(window, settle, data, tmp_path):
    window.workspace.opener.open(data / "instruments/envi/CA small UF.hdr")
    settle()
    assert listed(window) == [(1, "CA")]
    window.commands.actions["export_image"].trigger()
    dialog(window).accept()
    choose_file(window, tmp_path / "ca.png")
    settle()
    assert QImage(str(tmp_path / "ca.png")).pixelColor(600, 600) == QColor(MATERIALS["CA"].colour)


@pytest.mark.parametrize("pixel", [(0, 0), (0, 49), (29, 0), (29, 49)])
def test_a_click_in_any_corner_shows_that_pixel(opened, qtbot, cube, pixel):
    click(qtbot, opened, *pixel)
    np.testing.assert_array_equal(opened.selection.spectrum, cube[pixel])


def test_arrow_keys_move_and_stop_at_the_edge(opened, qtbot):
    click(qtbot, opened, 1, 5)
    for key in (Qt.Key.Key_Up, Qt.Key.Key_Up, Qt.Key.Key_Right):
        qtbot.keyClick(opened.views.map_view, key)
    assert opened.selection.pixel == (0, 6)


def test_the_table_sorts_filters_and_keeps_in_step_with_the_map(opened, qtbot, settle):
    table = opened.views.table
    click(qtbot, opened, 7, 10)
    table.view.sortByColumn(4, Qt.SortOrder.DescendingOrder)
    assert listed(opened) == [(2, "PP"), (1, "PE")]
    assert [index.row() for index in table.view.selectionModel().selectedRows()] == [1]
    table.view.selectRow(0)
    settle()
    assert (opened.selection.pixel, opened.views.prediction.answer.text()) == ((21, 38), "Particle 2: PP")
    assert opened.selection.inspection.material == "PP"
    table.smallest.setValue(300)
    assert listed(opened) == [(2, "PP")]
    table.material.setCurrentIndex(table.material.findData("PE"))
    assert listed(opened) == []


def test_strictness_updates_map_and_table_without_the_network(opened, model, monkeypatch):
    monkeypatch.setattr(model, "predict_chunk", None)
    opened.workspace.current.set_max_uncertainty(0)
    assert listed(opened) == [(1, "unknown"), (2, "unknown")]
    assert colour_at(opened, 9, 10) == MATERIALS["unknown"].colour
    opened.analysis_menu.strictness.setValue(30)
    assert (opened.workspace.current.analysis.max_uncertainty, listed(opened)) == (0.7, [(1, "PE"), (2, "PP")])


def test_pinned_spectra_are_drawn_and_saved(opened, qtbot, settle, cube, tmp_path):
    for pixel in [(7, 10), (21, 38)]:
        click(qtbot, opened, *pixel)
        qtbot.keyClick(opened.views.map_view, "p")
    assert len(opened.views.spectrum_view.pinned) == 2
    opened.commands.actions["export_spectra"].trigger()
    choose_file(opened, tmp_path / "pins.csv")
    settle()
    saved = np.loadtxt(tmp_path / "pins.csv", np.float32, delimiter=",", skiprows=1, encoding="utf-8")
    np.testing.assert_array_equal(saved[:, 1:].T, [cube[7, 10], cube[21, 38]])


def test_the_readout_follows_the_cursor(opened):
    opened.views.map_view.scene().sigMouseMoved.emit(opened.views.map_view.mapToScene(point_of(opened, 7, 10)))
    assert all(
        part in opened.status.readout.text() for part in ("Row 7, column 10", "stage 250, 550", "PE", "particle 1")
    )


def test_a_dropped_file_opens_and_becomes_a_recent_one(opened, settle, cube, tmp_path, small_map):
    dropped = QMimeData()
    dropped.setUrls([QUrl.fromLocalFile(str(map_of(tmp_path / "R&D.map", cube[:, :25]).path))])
    details = Qt.DropAction.CopyAction, dropped, LEFT, Qt.KeyboardModifier.NoModifier
    point = opened.views.map_view.mapTo(opened, point_of(opened, 5, 5))
    for event in (QDragEnterEvent(QPointF(point), *details), QDropEvent(QPointF(point), *details)):
        QApplication.sendEvent(opened.windowHandle(), event)
    settle()
    assert listed(opened) == [(1, "PE")]
    assert opened.file_menu.recent.actions()[0].text().endswith("R&&D.map")
    opened.file_menu.recent.actions()[1].trigger()
    settle()
    assert opened.workspace.current.map.path == small_map.path


def test_a_bad_file_gets_a_message_and_the_open_work_stays(opened, settle, tmp_path):
    before = opened.workspace.current.analysis
    (tmp_path / "bad.map").write_text("no")
    opened.workspace.opener.open(tmp_path / "bad.map")
    settle()
    assert dialog(opened, QMessageBox).text().endswith("bad.map: is not an OMNIC map")
    assert opened.workspace.current.analysis is before


def test_a_file_that_vanishes_gets_a_message(window, settle, qtbot, cube, tmp_path):
    window.workspace.opener.open(map_of(tmp_path / "a.map", cube).path)
    settle()
    (tmp_path / "a.map").unlink()
    click(qtbot, window, 3, 3)
    assert "a.map" in dialog(window, QMessageBox).text()
    assert len(listed(window)) == 2


def test_a_missing_unit_and_pixel_size_are_asked_for(window, settle, cube, tmp_path):
    window.workspace.opener.open(write_envi(tmp_path / "a.hdr", 10**-cube, z_plot_titles=None, pixel_size=None))
    settle()
    dialog(window).findChild(QComboBox).setCurrentText("Reflectance")
    dialog(window).accept()
    settle()
    assert listed(window) == [(1, "PE"), (2, "PP")]
    assert "no pixel size" in window.views.notes.text()
    window.commands.actions["pixel_size"].trigger()
    for box, side in zip(dialog(window).findChildren(QDoubleSpinBox), (10, 20), strict=True):
        box.setValue(side)
    dialog(window).accept()
    settle()
    assert window.reviewer.particles.rows[0].area_um2 == 49 * 200
    step = point_of(window, 20, 20) - point_of(window, 0, 0)
    assert step.y() == pytest.approx(2 * step.x(), abs=3)


def test_the_map_fills_in_and_cancel_stops_it(window, qtbot, settle, small_map, gate):
    window.workspace.opener.open(small_map.path)
    qtbot.waitUntil(lambda: window.workspace.current.pixels_done > 0, timeout=30000)
    assert 0 < (window.display.overlay.rgba[..., 3] > 0).mean() < 1
    assert 0 < window.status.progress.value() < window.status.progress.maximum()
    qtbot.mouseClick(window.status.cancel, LEFT)
    gate.set()
    qtbot.wait(200)
    assert window.workspace.current.analysis is None
    assert "F5" in window.status.activity.text()
    window.commands.actions["classify"].trigger()
    settle()
    assert len(listed(window)) == 2


def test_opening_another_map_in_mid_run_shows_only_that_one(window, qtbot, settle, small_map, gate, cube, tmp_path):
    window.workspace.opener.open(small_map.path)
    qtbot.waitUntil(lambda: window.workspace.current.pixels_done > 0, timeout=30000)
    with qtbot.waitSignal(window.workspace.current.opened):
        window.workspace.opener.open(map_of(tmp_path / "other.map", cube[:, 25:]).path)
    gate.set()
    settle()
    assert listed(window) == [(1, "PP")]
    assert window.display.base.rgba.shape == window.display.overlay.rgba.shape == (30, 25, 4)


def test_closing_in_mid_run_stops_every_thread(window, qtbot, small_map, gate):
    window.workspace.opener.open(small_map.path)
    qtbot.waitUntil(lambda: window.workspace.current.pixels_done > 0, timeout=30000)
    threading.Timer(0.1, gate.set).start()
    window.close()
    assert not [thread for thread in threading.enumerate() if thread.name.startswith("mpviewer")]
    qtbot.wait(50)
    assert window.workspace.current.analysis is None


def test_the_demo_is_labelled_as_simulated_and_leaves_no_file(window, settle):
    window.commands.actions["demo"].trigger()
    settle()
    path = window.workspace.current.map.path
    assert "simulated" in window.windowTitle()
    assert "not a measurement" in window.views.notes.text()
    assert not window.file_menu.recent.actions()
    window.close()
    assert not path.exists()


def test_cancelling_a_second_run_brings_the_first_back(opened):
    before = opened.workspace.current.analysis.particles
    opened.workspace.current.set_bare_filter(((0, 20, 5, 25),))
    opened.workspace.jobs.cancel()
    assert (opened.workspace.current.analysis.particles, opened.workspace.current.settings.bare_filter) == (before, ())


def test_a_map_too_narrow_to_classify_shows_spectra_and_no_guess(window, settle, cube, tmp_path):
    window.workspace.opener.open(write_envi(tmp_path / "a.hdr", cube[..., :100], WAVENUMBER[:100]))
    settle()
    window.selection.select((7, 10))
    settle()
    assert "too narrow" in window.views.notes.text()
    assert (len(window.selection.spectrum), window.selection.inspection) == (100, None)


def test_the_table_takes_the_room_that_the_legend_does_not_need(opened, qtbot):
    opened.resize(1350, 720)
    qtbot.waitUntil(lambda: opened.views.table.height() > 2 * opened.views.legend.height())
    assert opened.views.legend.first.entries.verticalScrollBar().maximum() == 0


def test_maps_that_are_dropped_together_are_named(window, settle, small_map, cube, tmp_path):
    window.single_spectra.open_paths([map_of(tmp_path / name, cube[:4, :4]).path for name in ("a.map", "b.map")])
    settle()
    assert "opens a.map and not b.map" in dialog(window, QMessageBox).text()


def test_another_map_of_the_same_file_can_be_opened(window, settle, small_map, cube, tmp_path):
    path = files.ptir5(tmp_path, cube[:3, :4], small_map.wavenumber)
    with h5py.File(path, "a") as file:
        file.copy("MEASUREMENTS/0123", "MEASUREMENTS/0124")
    window.workspace.opener.open(path)
    settle()
    window.file_menu.other_maps.actions()[1].trigger()
    settle()
    assert window.workspace.current.map.map_number == 2
