"""Using the window as a person would."""

import csv

from PySide6.QtCore import QPointF, Qt
from PySide6.QtWidgets import QDialog, QFileDialog, QLineEdit, QMessageBox

from mpviewer.analysis.review import edits

LEFT = Qt.MouseButton.LeftButton


def point_of(window, row, column):
    view = window.views.map_view
    return view.mapFromScene(view.box.mapViewToScene(QPointF(column + 0.5, row + 0.5)))


def click(qtbot, window, row, column):
    qtbot.mouseClick(window.views.map_view.viewport(), LEFT, pos=point_of(window, row, column))


def colour_at(window, row, column):
    picture = window.views.map_view.viewport().grab()
    return picture.toImage().pixelColor(point_of(window, row, column) * picture.devicePixelRatio()).name()


def dialog(window, kind=QDialog):
    return [each for each in window.findChildren(kind) if each.isVisible()][-1]


def choose_file(window, path):
    chooser = dialog(window, QFileDialog)
    chooser.findChild(QLineEdit, "fileNameEdit").setText(str(path))
    chooser.accept()


def legend(window):
    entries = window.views.legend.first.entries
    return {entries.topLevelItem(row).text(0): entries.topLevelItem(row) for row in range(entries.topLevelItemCount())}


def listed(window):
    return [(particle.id, particle.material) for particle in window.reviewer.particles.rows]


def answer(window, text):
    next(each for each in dialog(window, QMessageBox).buttons() if each.text().replace("&", "") == text).click()


def questions(window):
    return [each.text() for each in window.findChildren(QMessageBox) if each.isVisible()]


def table(path):
    return list(csv.DictReader(path.read_text("utf-8-sig").splitlines()))


def relabel(window, number=1, material="PS"):
    assert window.workspace.current.edit(edits.relabel, [number], material)
