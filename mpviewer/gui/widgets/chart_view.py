"""One of the report's charts, in the window's colours."""

import html
import math
import textwrap
from collections import defaultdict
from itertools import pairwise
from typing import TYPE_CHECKING

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QEvent, Qt
from PySide6.QtWidgets import QWidget

from mpviewer.gui.widgets.axes import style_axes
from mpviewer.gui.widgets.layouts import FLUSH, column
from mpviewer.gui.widgets.theme import configured, plain_label

if TYPE_CHECKING:
    from mpviewer.reports.content.charts import Chart

MOST_LABELS = 16
FEWEST_LETTERS = 9  # to a line of a label
LABEL_OVERHANG = 15  # pixels by which the last label may be wider than its place


def _fitted(label: str, room: int) -> str:
    """On up to two lines of `room` letters, and with its mark if it has one."""
    name = label.removesuffix("*")
    lines = textwrap.wrap(name, max(room, FEWEST_LETTERS), break_on_hyphens=False)
    return "\n".join(lines[:2]) + ("…" if lines[2:] else "") + label.removeprefix(name)


class ChartView(QWidget):
    """Bars and strokes under a title and a key."""

    def __init__(self) -> None:
        super().__init__()
        self.chart: Chart | None = None
        self._title = plain_label(bold=True)
        self._key = plain_label(wrap=True)
        self._note = plain_label(faint=True, scale=0.9, wrap=True)
        self._key.setTextFormat(Qt.TextFormat.RichText)
        self.plot = configured(pg.PlotWidget(enableMenu=False), minimumHeight=90, focusPolicy=Qt.FocusPolicy.NoFocus)
        self.plot.setMouseEnabled(False, False)
        self.plot.hideButtons()
        self.plot.getAxis("bottom").setStyle(tickLength=0, hideOverlappingLabels=False)
        self.plot.getPlotItem().layout.setContentsMargins(1, 1, LABEL_OVERHANG, 1)
        self.setLayout(column(self._title, self._key, self.plot, self._note, grows=self.plot, margins=FLUSH, spacing=2))
        self.plot.getViewBox().sigResized.connect(self._label_categories)
        self.show_chart(None)

    def changeEvent(self, event: QEvent) -> None:
        if event.type() == QEvent.Type.PaletteChange and "plot" in vars(self):
            self.show_chart(self.chart)
        super().changeEvent(event)

    def show_chart(self, chart: "Chart | None") -> None:
        """In place of the last. None leaves it empty."""
        self.chart = chart
        plot = self.plot
        plot.clear()
        style_axes(plot, self.palette())
        for side in ("left", "bottom"):
            plot.showAxis(side, chart is not None)
        key = [
            f'<nobr><font color="{each.colour}">■</font> {html.escape(each.title)}</nobr>'
            for each in (chart.series if chart else ())
            if each.title
        ]
        self._key.setText(" &nbsp; ".join(key))
        self._key.setVisible(bool(key))
        self._title.setText(chart.title if chart else "")
        self._note.setText(chart.footnote if chart else "")
        if chart:
            self._draw(chart)

    def _axis_height(self, chart: "Chart", labels: list[str]) -> int:
        lines = 1 + max(label.count("\n") for label in labels) + bool(chart.category_title)
        return lines * self.fontMetrics().height() + 8

    def _label_categories(self) -> None:
        """As many as there is room for."""
        if chart := self.chart:
            letters_across = self.plot.getViewBox().width() / self.fontMetrics().horizontalAdvance("n")
            letters_each = max(letters_across, FEWEST_LETTERS) / (chart.span[1] - chart.span[0])
            lengths = [min(FEWEST_LETTERS, len(label)) for label in chart.labels]
            apart = max(((one + other) / 2 for one, other in pairwise(lengths)), default=0)  # as each is centred
            every = max(1 + (len(chart.labels) - 1) // MOST_LABELS, math.ceil(apart / letters_each))
            room = int(every * letters_each)
            labels = [(at, _fitted(label, room)) for at, label in enumerate(chart.labels) if at % every == 0]
            self.plot.getAxis("bottom").setTicks([labels])
            self.plot.getAxis("bottom").setHeight(self._axis_height(chart, [label for _, label in labels]))

    def _draw(self, chart: "Chart") -> None:
        plot = self.plot
        ink = self.palette().text().color()
        top = chart.top
        bare = pg.mkPen(None)
        if chart.shades:
            greys = [pg.mkBrush(128, 128, 128, round(255 * shade)) for shade in chart.shades]
            plot.addItem(pg.BarGraphItem(x=list(range(len(greys))), width=1, height=top, brushes=greys, pen=bare))
        by_colour = defaultdict(list)
        for *rectangle, colour in chart.bars():
            by_colour[colour].append(rectangle)
        for colour, rectangles in by_colour.items():
            left, bottom, width, height = np.array(rectangles).T
            plot.addItem(pg.BarGraphItem(x0=left, y0=bottom, width=width, height=height, brush=colour, pen=bare))
        for is_dashed, style in ((False, Qt.PenStyle.SolidLine), (True, Qt.PenStyle.DashLine)):
            # One curve with gaps, as an item for each of 200 samples would stall the window.
            lines = [([*xs, math.nan], [*ys, math.nan]) for xs, ys, dashed in chart.strokes() if dashed == is_dashed]
            if lines:
                x, y = np.hstack(lines)
                pen = pg.mkPen(ink, style=style, width=self.devicePixelRatioF())
                plot.addItem(pg.PlotCurveItem(x, y, pen=pen, connect="finite"))
        if dots := list(chart.dots()):
            plot.addItem(pg.ScatterPlotItem(pos=dots, size=6, pen=pg.mkPen(ink), brush=self.palette().base()))
        self._label_categories()
        plot.getAxis("left").setTicks([[(tick, f"{tick:.10g}") for tick in chart.ticks]])
        plot.setLabels(left=chart.value_title, bottom=chart.category_title)
        plot.showLabel("bottom", bool(chart.category_title))
        plot.setRange(xRange=chart.span, yRange=(0, top), padding=0)
        plot.setAccessibleName(chart.title)
