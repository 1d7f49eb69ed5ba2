"""The colours of every plot's axes."""

import pyqtgraph as pg
from PySide6.QtGui import QPalette


def style_axes(plot: pg.PlotWidget, palette: QPalette) -> None:
    plot.setBackground(palette.base().color())
    plot.getPlotItem().setContentsMargins(0, plot.fontMetrics().height() // 2, 0, 0)  # room for the top tick's label
    for axis in map(plot.getAxis, ("left", "bottom")):
        axis.autoSIPrefix, axis.autoSIPrefixScale = False, 1.0  # enableAutoSIPrefix would rescale once more
        axis.setPen(palette.mid().color())
        axis.setTextPen(palette.placeholderText().color())
