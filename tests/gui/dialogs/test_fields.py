"""Typing into the dialogs' boxes."""

from gui_helpers import dialog
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QDoubleSpinBox

from mpviewer.analysis.counts.sample import Sample
from mpviewer.gui.dialogs.questions import ask_pixel_size
from mpviewer.gui.dialogs.sample import SampleDialog


def test_a_typed_width_keeps_a_square_pixel_square_and_leaves_another_its_height(window, qtbot):
    chosen = []
    for size in (None, (25, 25), (25, 10)):
        ask_pixel_size(window, size, chosen.append)
        qtbot.keyClicks(dialog(window).findChild(QDoubleSpinBox), "6")
        dialog(window).accept()
    assert chosen == [(6, 6), (6, 6), (6, 10)]


def test_emptying_a_box_takes_that_polymer_out_of_the_spike(opened, qtbot):
    opened.workspace.current.set_sample(Sample(spiked=(("PE", 25), ("PP", 7))))
    opened.commands.actions["sample_details"].trigger()
    box = dialog(opened, SampleDialog).spikes["PP"]
    box.selectAll()
    qtbot.keyClick(box, Qt.Key.Key_Delete)
    qtbot.keyClick(box, Qt.Key.Key_Return)
    assert opened.workspace.current.analysis.sample.spiked == (("PE", 25),)
