"""The key to the layer on show: classes with counts, which can be hidden, or a colour scale."""

from PySide6.QtCore import QRect, Qt
from PySide6.QtGui import QImage, QPainter, QPaintEvent
from PySide6.QtWidgets import QHeaderView, QStackedWidget, QTreeWidget, QTreeWidgetItem, QWidget

from mpviewer.export.layers import ColourScale, ramp
from mpviewer.gui.display import Display
from mpviewer.gui.theme import configured, swatch
from mpviewer.materials import MATERIALS


class _ScaleBar(QWidget):
    scale: ColourScale | None = None

    def paintEvent(self, event: QPaintEvent) -> None:
        if self.scale:
            line, width, align = self.fontMetrics().height() + 6, self.width() - 20, Qt.AlignmentFlag
            colours = ramp(self.scale.colours)[:255].tobytes()
            with QPainter(self) as painter:
                painter.drawText(QRect(10, 8, width, line), align.AlignLeft, self.scale.title)
                painter.drawImage(
                    QRect(10, 8 + line, width, 18), QImage(colours, 255, 1, QImage.Format.Format_RGBA8888)
                )
                painter.drawText(QRect(10, 30 + line, width, line), align.AlignLeft, f"{self.scale.low:.3g}")
                painter.drawText(QRect(10, 30 + line, width, line), align.AlignRight, f"{self.scale.high:.3g}")


class Legend(QStackedWidget):
    def __init__(self, display: Display) -> None:
        super().__init__()
        self._display, self._scale = display, _ScaleBar()
        self.entries = configured(QTreeWidget(), rootIsDecorated=False, columnCount=2, accessibleName="Legend")
        self.entries.header().setStretchLastSection(False)
        self.entries.header().setSectionResizeMode(0, QHeaderView.ResizeMode.Stretch)
        self.entries.header().setSectionResizeMode(1, QHeaderView.ResizeMode.ResizeToContents)
        self.entries.setStyleSheet("QTreeWidget::indicator:unchecked { border: 1px solid grey; }")  # lost in the dark
        self.addWidget(self._scale)
        self.addWidget(self.entries)
        self.entries.itemChanged.connect(self._toggle)
        display.base_changed.connect(self._show)
        display.overlay_changed.connect(self._show)

    def _show(self) -> None:
        picture = self._display.top
        self._scale.scale = picture.scale if picture else None
        self._scale.update()
        self.setCurrentWidget(self.entries if picture and not picture.scale else self._scale)
        legend = picture.legend if picture else ()
        self.entries.blockSignals(True)
        self.entries.setHeaderLabels(["Legend", picture.counted if picture else ""])
        while self.entries.topLevelItemCount() > len(legend):
            self.entries.takeTopLevelItem(len(legend))
        for row, entry in enumerate(legend):  # rows are reused, so that the keyboard's place in the list is kept
            item = self.entries.topLevelItem(row) or QTreeWidgetItem(self.entries)
            item.setText(0, entry.title)
            item.setText(1, "" if entry.count is None else f"{entry.count:,}")
            item.setTextAlignment(1, Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter)
            item.setIcon(0, swatch(entry.colour))
            item.setToolTip(0, MATERIALS[entry.name].title if entry.name in MATERIALS else entry.title)
            item.setData(0, Qt.ItemDataRole.UserRole, entry.name)
            item.setCheckState(
                0, Qt.CheckState.Unchecked if entry.name in self._display.hidden else Qt.CheckState.Checked
            )
        self.entries.blockSignals(False)

    def _toggle(self, item: QTreeWidgetItem) -> None:
        self._display.set_hidden(item.data(0, Qt.ItemDataRole.UserRole), item.checkState(0) == Qt.CheckState.Unchecked)
