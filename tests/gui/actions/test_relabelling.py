import numpy as np
import pytest
from gui_helpers import dialog, listed, questions, table
from PySide6.QtWidgets import QApplication, QComboBox, QDialogButtonBox, QLineEdit

from mpviewer.store.analysis_file import read_analysis


def name_another_material(window, text):
    window.commands.actions["relabel"].trigger()
    menu = QApplication.activePopupWidget()
    menu.close()
    menu.actions()[-1].trigger()
    dialog(window).findChild(QLineEdit).setText(text)
    kind = dialog(window).findChild(QComboBox)
    ok = dialog(window).findChild(QDialogButtonBox).button(QDialogButtonBox.StandardButton.Ok)
    if kind.isEnabled():
        assert not ok.isEnabled()
        kind.setCurrentText("A plastic")
    ok.click()


def test_a_material_that_the_model_lacks_is_counted_saved_and_offered_for_training(opened, settle, tmp_path):
    workspace, before = opened.workspace, opened.workspace.current.analysis
    opened.reviewer.queue.step(1)
    name_another_material(opened, " PEEK ")
    assert listed(opened) == [(1, "PEEK"), (2, "PP")]
    assert (
        workspace.current.analysis.particle(1).plastic and workspace.current.analysis.particle(1).model_material == "PE"
    )
    names = [np.array(each.class_names)[each.pixel_class] for each in (before, workspace.current.analysis)]
    assert np.array_equal(*names)
    opened.reviewer.undo()
    assert listed(opened) == [(1, "PE"), (2, "PP")]
    opened.reviewer.redo()
    workspace.current.classify()
    settle()
    workspace.document.save(tmp_path / "work.h5")
    opened.reviewer.export_library(tmp_path / "library.csv")
    opened.report_menu.save_report(tmp_path)
    settle()
    assert not questions(opened)
    assert read_analysis(tmp_path / "work.h5").particle_counts() == {"PP": 1, "PEEK": 1}
    assert [row["label"] for row in table(tmp_path / "library.csv")] == ["PEEK"]


@pytest.mark.parametrize(
    ("typed", "material"), [("nylon", "PA"), ("polystyrene", "PS"), ("other", "unknown"), ("", "PE"), ("invalid", "PE")]
)
def test_a_known_name_makes_no_new_material(opened, analysis, typed, material):
    opened.reviewer.queue.step(1)
    name_another_material(opened, typed)
    assert listed(opened)[0] == (1, material)
    assert opened.workspace.current.analysis.class_names == analysis.class_names
