import csv

import numpy as np
import pytest
from gui_helpers import choose_file, dialog
from PySide6.QtWidgets import QComboBox, QLabel, QMessageBox

from mpviewer.gui.state.tools.comparison import FOUND


@pytest.fixture
def ask(opened, settle):
    """Fills in the dialog, and accepts it."""

    def ask(method, source):
        opened.commands.actions["compare"].trigger()
        settle()
        for box, value in zip(dialog(opened).findChildren(QComboBox), (method, source), strict=False):
            box.setCurrentIndex(box.findData(value))
        dialog(opened).accept()

    return ask


@pytest.fixture
def table(small_map, cube, tmp_path):
    """The PP particle under a wrong label, and the PE one under a grade's name."""
    rows = [
        [label, *spectrum]
        for label, part in (("HDPE", cube[6:9, 9:12]), ("PS", cube[20:23, 37:40]))
        for spectrum in np.concatenate(part)
    ]
    with (tmp_path / "mine.csv").open("w", newline="") as file:
        csv.writer(file).writerows([["material", *small_map.wavenumber], *rows])
    return tmp_path / "mine.csv"


def marks(window):
    return {entry.title: entry.count for entry in window.views.second_pane.display.top.legend}


def test_pls_da_is_shown_beside_the_map_follows_the_strictness_and_is_exported(opened, ask, settle, tmp_path):
    pane, export = opened.views.second_pane, opened.commands.actions["export_comparison"]
    assert not export.isEnabled()
    ask("pls-da", FOUND)
    settle()
    assert (pane.isVisible(), pane.layers.currentText()) == (True, "PLS-DA: disagreements")
    before = marks(opened)
    assert before["Another material"] < 5
    opened.workspace.current.set_max_uncertainty(0.001)
    assert marks(opened)["Transformer declines"] > before["Transformer declines"] + 100
    export.trigger()
    choose_file(opened, tmp_path / "both.png")
    settle()
    assert (tmp_path / "both.png").read_bytes().startswith(b"\x89PNG")
    opened.workspace.opener.open(opened.workspace.current.map.path)
    settle()
    assert not export.isEnabled()


def test_a_wrong_label_in_the_library_is_marked_on_the_map(opened, ask, settle, table):
    ask("svm", "table")
    choose_file(opened, table)
    settle()
    other_material, _, _ = opened.model_menu.comparing.state.latest.differences
    assert (other_material[7, 10], other_material[21, 38]) == (False, True)
    assert marks(opened)["Another material"] == other_material.sum() > 80


def test_a_library_of_too_narrow_a_range_is_asked_its_unit_then_refused_by_name(opened, ask, settle, table):
    table.write_text("\n".join(",".join(line.split(",")[:50]) for line in table.read_text().splitlines()))
    ask("svm", "table")
    choose_file(opened, table)
    settle()
    assert dialog(opened).windowTitle() == "Unit"
    assert any(
        "does not say whether it holds absorbance" in each.text() for each in dialog(opened).findChildren(QLabel)
    )
    dialog(opened).accept()
    settle()
    assert "mine.csv: the spectra have" in dialog(opened, QMessageBox).text()
    assert not opened.views.second_pane.isVisible()
