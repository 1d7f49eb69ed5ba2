"""Shows what an adaptation changed: counts, pixels and features."""

from typing import TYPE_CHECKING

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QRectF, QSize, Qt, Signal
from PySide6.QtGui import QColor
from PySide6.QtWidgets import QDialog, QDialogButtonBox, QGridLayout, QHeaderView, QTreeWidget, QTreeWidgetItem, QWidget

from mpviewer.figures.layers import class_picture, class_title
from mpviewer.gui.widgets.theme import RIGHT, configured, plain_label, swatch
from mpviewer.materials import Material
from mpviewer.wording import plural

if TYPE_CHECKING:
    from mpviewer.training.adaptation.adapt import Adaptation
    from mpviewer.training.adaptation.changes import Changes, Cloud

UNCHANGED_OPACITY = 40
FEATURES = "The network's features. Rings are simulated spectra, and dots this map's; they should lie together."


def _before_and_after(old: int, new: int) -> str:
    if old != new:
        return f"{old:,} → {new:,}"
    return f"{new:,}" if new else ""


class AdaptationView(QDialog):
    """While the adapted model is `in_use`, it offers to revert or to save that."""

    revert_asked = Signal()
    save_asked = Signal()

    def __init__(self, parent: QWidget, adaptation: "Adaptation", changes: "Changes", in_use: bool) -> None:
        super().__init__(parent)
        self.setWindowTitle("What adapting changed" if adaptation.accepted else "The adaptation was rejected")
        self.resize(QSize(980, 660).boundedTo(parent.size()))
        materials = adaptation.original.materials
        after = adaptation.after[0]
        self.verdict = plain_label(adaptation.verdict, bold=True, wrap=True)
        self.counts = self._counts(changes, materials, after.filter_materials)
        rgba = class_picture(after.pixels, after.pixel_class, after.filter_materials, ()).rgba.copy()
        rgba[~changes.pixels, 3] = UNCHANGED_OPACITY
        pixels = self._plot("")
        pixels.setAspectLocked()
        pixels.invertY()
        width, height = after.map.pixel_size_um or (1, 1)
        area = QRectF(0, 0, rgba.shape[1] * width, len(rgba) * height)
        pixels.addItem(pg.ImageItem(rgba, axisOrder="row-major", rect=area))
        plots = [self._plot(title) for title in ("Before", "After")]
        plots[1].setXLink(plots[0])
        plots[1].setYLink(plots[0])
        for plot, (source, target) in zip(plots, changes.clouds, strict=True):
            self._scatter(plot, source, materials, filled=False)
            self._scatter(plot, target, materials, filled=True)
        changed = f"{plural(int(np.count_nonzero(changes.pixels)), 'pixel')} changed class. The others are faded."
        grid = QGridLayout(self)
        grid.addWidget(self.verdict, 0, 0, 1, 2)
        grid.addWidget(plain_label("Before → after, without your edits", faint=True), 1, 0)
        grid.addWidget(plain_label(changed, faint=True), 1, 1)
        grid.addWidget(plain_label(FEATURES, faint=True), 3, 0, 1, 2)
        for column, (above, below) in enumerate(zip((self.counts, pixels), plots, strict=True)):
            grid.addWidget(above, 2, column)
            grid.addWidget(below, 4, column)
            grid.setColumnStretch(column, 1)
        grid.setRowStretch(2, 4)
        grid.setRowStretch(4, 3)
        grid.addWidget(self._buttons(in_use), 5, 0, 1, 2)

    def _counts(self, changes: "Changes", materials: dict[str, Material], filters: tuple[str, ...]) -> QTreeWidget:
        table = configured(QTreeWidget(), rootIsDecorated=False, accessibleName="Counts before and after")
        table.setHeaderLabels(["Class", "Particles", "Pixels"])
        table.header().setSectionResizeMode(QHeaderView.ResizeMode.Stretch)
        for row in changes.counts:
            pairs = [_before_and_after(*pair) for pair in (row.particles, row.pixels)]
            item = QTreeWidgetItem(table, [class_title(row.name, filters), *pairs])
            item.setIcon(0, swatch(materials[row.name].colour))
            for each in (item, table.headerItem()):
                for column in (1, 2):
                    each.setTextAlignment(column, RIGHT)
        return table

    def _plot(self, title: str) -> pg.PlotWidget:
        plot = pg.PlotWidget(background=self.palette().base().color(), enableMenu=False)
        plot.setTitle(title or None, color=self.palette().text().color())
        plot.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        plot.hideButtons()
        for side in ("left", "bottom"):
            plot.hideAxis(side)
        return plot

    def _scatter(self, plot: pg.PlotWidget, cloud: "Cloud", materials: dict[str, Material], filled: bool) -> None:
        for name in np.unique(cloud.names).tolist():
            colour = QColor(materials[name].colour)
            colour.setAlpha(220 if filled else 110)
            pen, brush = (None, colour) if filled else (colour, None)
            points = cloud.points[cloud.names == name]
            plot.addItem(pg.ScatterPlotItem(pos=points, size=4 if filled else 7, pen=pen, brush=brush))

    def _buttons(self, in_use: bool) -> QDialogButtonBox:
        buttons = QDialogButtonBox()
        buttons.addButton("&Keep" if in_use else "&Close", QDialogButtonBox.ButtonRole.AcceptRole).setDefault(True)
        buttons.accepted.connect(self.accept)
        requests = {"&Revert": self.revert_asked, "&Save for other maps…": self.save_asked} if in_use else {}
        for text, signal in requests.items():
            button = buttons.addButton(text, QDialogButtonBox.ButtonRole.ActionRole)
            button.clicked.connect(self.accept)
            button.clicked.connect(signal)
        return buttons
