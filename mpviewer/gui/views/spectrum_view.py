"""The plot under the map: its lines, their key, the sample's peaks, the evidence, and a readout under the cursor."""

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QEvent, QLineF, QPointF, QRectF, QSignalBlocker, Qt
from PySide6.QtGui import QBrush, QColor, QPainter, QPainterPath, QPen
from PySide6.QtWidgets import QGraphicsPathItem

from mpviewer.figures.layers import Layer, class_title
from mpviewer.figures.spectrum_lines import Line, Plot, Role
from mpviewer.gui.state.open_map import OpenMap
from mpviewer.gui.state.viewing.display import Display
from mpviewer.gui.state.viewing.selection import Selection
from mpviewer.gui.state.viewing.spectrum_plot import SpectrumPlot
from mpviewer.gui.widgets.axes import new_curve, style_axes
from mpviewer.gui.widgets.theme import AGAINST, FOR

LABEL_ROOM = 0.2  # of the lines' height, on the side to which bands point
MARGIN = 0.04
RIBBON = 7  # dots; the evidence lies at the foot of the plot, below every curve
FAINTEST_EVIDENCE = 0.08  # of the strongest
MOST_PEAKS = 14
STEM = 5  # dots from a peak to its label
SAMPLE_LENGTH = 20  # dots of each line in the key
DASHES = {Role.REFERENCE: (5, 2), Role.FILTER: (1, 2)}
CENTRED = Qt.AlignmentFlag.AlignCenter


def _shade(colour: str | None) -> QColor:
    shade = QColor(colour or "grey")
    shade.setAlpha(60)
    return shade


def _shading(line: Line) -> QGraphicsPathItem:
    """Between a spread's edges, with a polygon for each stretch in which both have values."""
    assert line.upper is not None
    path = QPainterPath()
    known = np.isfinite(line.y + line.upper)
    for start, stop in np.flatnonzero(np.diff(known, prepend=False, append=False)).reshape(-1, 2):
        x = np.append(line.x[start:stop], line.x[start:stop][::-1])
        y = np.append(line.y[start:stop], line.upper[start:stop][::-1])
        path.addPath(pg.arrayToQPath(x, y, finiteCheck=False))
    item = QGraphicsPathItem(path)
    item.setPen(Qt.PenStyle.NoPen)
    item.setBrush(_shade(line.colour))
    return item


def _fill_evidence(painter: QPainter, strip: QRectF, share: float) -> None:
    colour = QColor(FOR if share > 0 else AGAINST)
    colour.setAlphaF(0.2 + 0.8 * abs(share))
    painter.fillRect(strip, colour if share > 0 else QBrush(colour, Qt.BrushStyle.Dense4Pattern))  # not colour alone


class SpectrumView(pg.PlotWidget):
    """Wavenumbers fall from left to right. While the band image is on show, its band can be dragged."""

    def __init__(self, current: OpenMap, display: Display, selection: Selection, state: SpectrumPlot) -> None:
        super().__init__(enableMenu=False)
        self._current = current
        self._display = display
        self._selection = selection
        self._state = state
        self._plot: Plot = state.plot
        self._cursor: float | None = None  # cm⁻¹
        self._band_is_beside = False
        self._has_ticks = True
        self.axis_title = ""
        self._shadings: list[QGraphicsPathItem] = []
        self.pinned: list[pg.PlotCurveItem] = []
        self.traced: list[pg.PlotCurveItem] = []
        self.setAccessibleName("Spectrum")
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.setViewportUpdateMode(self.ViewportUpdateMode.FullViewportUpdate)
        self.setCacheMode(self.CacheModeFlag.CacheNone)  # the evidence is drawn in the background
        self._box = self.getViewBox()
        self._box.invertX(True)
        self._box.setMouseEnabled(y=False)
        self._box.sigXRangeChanged.connect(self._follow_span)
        self.hideButtons()
        self.getAxis("left").setWidth(72)
        self.template = new_curve(self)
        self.curve = new_curve(self)
        self.curve.setSegmentedLineMode("on")
        self.band = pg.LinearRegionItem(brush=pg.mkBrush(128, 128, 128, 45), hoverBrush=pg.mkBrush(128, 128, 128, 80))
        self.band.setToolTip("Drag this band, or its edges, to choose the band image")
        for item in (self.band, self.template, self.curve):
            self.addItem(item)
        self.band.sigRegionChanged.connect(self._band_dragged)
        self.scene().sigMouseMoved.connect(self._hover)
        current.opened.connect(self._start_over)
        current.analysed.connect(self._follow_analysis)
        state.changed.connect(self._show)
        state.labelled.connect(self._show_labels)
        display.overlay_changed.connect(self._show_band)
        display.style_changed.connect(self._show_band)
        self._restyle()

    def changeEvent(self, event: QEvent) -> None:
        if event.type() == QEvent.Type.PaletteChange and "band" in vars(self):
            self._restyle()
        super().changeEvent(event)

    def _restyle(self) -> None:
        style_axes(self, self.palette())
        self.getPlotItem().setContentsMargins(0, self.fontMetrics().height() + 6, 8, 0)  # room for the key
        for line in self.band.lines:
            line.setPen(self.palette().placeholderText().color())
        self._show()

    def _start_over(self) -> None:
        assert self._current.map
        low, high = self._current.map.wavenumber[[0, -1]]
        with QSignalBlocker(self.band):
            self.band.setBounds((low, high))
            self.band.setRegion(self._display.backdrops.band)
        self._box.setLimits(xMin=low, xMax=high)
        self.fit()
        self._show()

    def fit(self) -> None:
        """Shows every wavenumber of the map."""
        if self._current.map:
            self._box.setXRange(*self._current.map.wavenumber[[0, -1]], padding=0)

    def set_band_beside(self, shown: bool) -> None:
        """Says whether a second map is open, which may show the band image."""
        self._band_is_beside = shown
        self._show_band()

    def _show_band(self) -> None:
        self.band.setVisible(self._band_is_beside or self._display.shows_band)

    def _band_dragged(self) -> None:
        self._display.backdrops.set_band(self.band.getRegion())
        if not (self._display.shows_band or self._band_is_beside):  # or nothing would be seen to change
            self._display.set_layer(Layer.BAND)

    def _pen(self, line: Line) -> QPen:
        width = self.devicePixelRatioF() * (1.5 if line.role is Role.SAMPLE else 1)
        return pg.mkPen(line.colour or self.palette().text().color(), width=width, dash=DASHES.get(line.role))

    def _show(self) -> None:
        for item in (*self.pinned, *self.traced, *self._shadings):
            self.removeItem(item)
        self.pinned = []
        self.traced = []
        self._shadings = [_shading(line) for line in self._state.lines if line.role is Role.SPREAD]
        lasting = {Role.SAMPLE: self.curve, Role.REFERENCE: self.template}
        for curve in lasting.values():
            curve.setData([], [])
        for line in self._state.lines:
            if line.role is not Role.SPREAD:
                curve = lasting[line.role] if line.role in lasting else new_curve(self)
                curve.setData(line.x, line.y, connect="finite", pen=self._pen(line))
                if line.role not in lasting:
                    (self.pinned if line.role is Role.PIN else self.traced).append(curve)
        for item in (*self._shadings, *self.traced, *self.pinned):
            item.setZValue(-1)
            self.addItem(item)
        self._follow_span()

    def _show_labels(self) -> None:
        self._plot = self._state.plot
        self.viewport().update()

    def _follow_analysis(self) -> None:
        if self._state.plot.left_out != self._plot.left_out:
            self._follow_span()

    def _follow_span(self) -> None:
        low, high = self._box.viewRange()[0]
        self._state.span = low, high
        self._plot = plot = self._state.plot
        if plot.axis_title != self.axis_title:
            self.axis_title = plot.axis_title
            first, _, second = plot.axis_title.partition("\n")
            title = f"{first}<br><small>{second}</small>" if second else first
            self.setLabels(left=title, bottom="Wavenumber (cm⁻¹)")
            self.getAxis("left").resizeEvent()  # centres the new title
        extent = plot.extent()
        has_ticks = bool(extent) and not plot.stacked
        if has_ticks != self._has_ticks:  # an axis is slow to lay out
            self._has_ticks = has_ticks
            self.getAxis("left").setTicks(None if has_ticks else [])
        if extent:
            lowest, height = extent
            below, above = (LABEL_ROOM, MARGIN) if plot.points_down else (MARGIN, LABEL_ROOM)
            below += 2 * RIBBON / max(self._box.height(), 100)
            self._box.setYRange(lowest - below * height, lowest + (1 + above) * height, padding=0)
        self.viewport().update()

    def _hover(self, scene_point: QPointF) -> None:
        inside = self._box.sceneBoundingRect().contains(scene_point)
        self._cursor = float(self._box.mapSceneToView(scene_point).x()) if inside else None
        self.viewport().update()

    def leaveEvent(self, event: QEvent) -> None:
        self._cursor = None
        self.viewport().update()
        super().leaveEvent(event)

    @property
    def _sample(self) -> Line | None:
        return next((line for line in self._plot.lines if line.role is Role.SAMPLE), None)

    @property
    def readout(self) -> str:
        """The wavenumber and value of the sample's point nearest to the cursor; empty if that is off the plot."""
        if self._cursor is None or not (sample := self._sample):
            return ""
        nearest = np.abs(sample.x - self._cursor).argmin()
        value = f"{sample.y[nearest]:.4g}" if np.isfinite(sample.y[nearest]) else "no value"
        return f"{sample.x[nearest]:.0f} cm⁻¹" + ("" if self._plot.stacked else f":  {value}")

    def _place(self, wavenumber: float, value: float = 0) -> QPointF:
        return QPointF(self._box.mapViewToScene(pg.Point(wavenumber, value)))

    def _strip(self, low: float, high: float) -> QRectF:
        area = self._box.sceneBoundingRect()
        left = self._place(min(high, 1e5)).x()
        return QRectF(left, area.top(), self._place(max(low, 0)).x() - left, area.height()) & area

    def drawBackground(self, painter: QPainter, exposed: QRectF) -> None:
        super().drawBackground(painter, exposed)
        seen = self._selection.inspection
        if self._state.style.evidence and seen and (evidence := seen.evidence):
            shares = evidence.value / np.abs(evidence.value).max().clip(0.1)
            for (low, high), share in zip(evidence.edges, shares, strict=True):
                strip = self._strip(low, high)
                if abs(share) > FAINTEST_EVIDENCE and not strip.isEmpty():
                    _fill_evidence(painter, strip.adjusted(0, strip.height() - RIBBON, 0, 0), share)

    def drawForeground(self, painter: QPainter, exposed: QRectF) -> None:
        area = self._box.sceneBoundingRect()
        painter.save()
        painter.setPen(self.palette().placeholderText().color())
        if not self._plot.lines:
            painter.drawText(area, CENTRED, "Click a pixel to see its spectrum")
        font = painter.font()
        font.setPointSizeF(0.88 * font.pointSizeF())
        painter.setFont(font)
        self._paint_left_out(painter)
        if sample := self._sample:
            self._paint_peaks(painter, sample, area)
        self._paint_key(painter, QRectF(area.left(), 2, area.width(), area.top() - 4))
        if self.readout:
            self._paint_readout(painter, area)
        painter.restore()

    def _paint_left_out(self, painter: QPainter) -> None:
        veil = QColor(self.palette().mid().color())
        veil.setAlpha(150)
        for span in self._plot.left_out:
            strip = self._strip(*span)
            painter.fillRect(strip, veil)
            if strip.width() > painter.fontMetrics().horizontalAdvance(" not used "):
                painter.drawText(strip, Qt.AlignmentFlag.AlignHCenter, "not used")

    def _paint_peaks(self, painter: QPainter, sample: Line, area: QRectF) -> None:
        """Numbers are placed first, the most prominent first, and names then take what room is left.

        No label touches another, or the curve.
        """
        metrics = painter.fontMetrics()
        side = 1 if self._plot.points_down else -1
        placed: dict[float, tuple[str, QRectF, QRectF]] = {}  # each peak's words, their place, and their stem
        numbers = [(peak, text.split()[0]) for peak, text in self._plot.peaks]
        for peak, words in numbers + [(peak, text) for peak, text in self._plot.peaks if " " in text]:
            if peak not in placed and len(placed) >= MOST_PEAKS:
                continue
            others = [box for other, (_, *boxes) in placed.items() if other != peak for box in boxes]
            tip = self._place(peak, float(np.nan_to_num(np.interp(peak, sample.x, sample.y))))
            for reach in (STEM, STEM + metrics.ascent() + 2):
                label = QRectF(0, 0, metrics.horizontalAdvance(words) + 4, metrics.ascent() + 1)
                label.moveCenter(tip + QPointF(0, side * (reach + label.height() / 2)))
                stem = QRectF(tip + QPointF(0, 2 * side), tip + QPointF(1, reach * side)).normalized()
                touches = any(label.intersects(other) or stem.intersects(other) for other in others)
                if area.contains(label) and not touches and not self._crosses(sample, label):
                    placed[peak] = words, label, stem
                    break
        plate = QColor(self.palette().base().color())
        plate.setAlpha(210)
        for words, label, stem in placed.values():
            painter.drawLine(stem.topLeft(), stem.bottomLeft())
            painter.fillRect(label, plate)
            painter.drawText(label, CENTRED, words)

    def _crosses(self, sample: Line, label: QRectF) -> bool:
        covered = self._box.mapSceneToView(label).boundingRect()
        under = sample.y[(sample.x >= covered.left()) & (sample.x <= covered.right())]
        return bool((under < covered.bottom()).any() if self._plot.points_down else (under > covered.top()).any())

    def _paint_key(self, painter: QPainter, room: QRectF) -> None:
        """One row above the plot. If it is too long, each name is cut short."""
        seen = self._selection.inspection
        entries: list[tuple[str, Line | float]] = [(line.name, line) for line in self._plot.lines]
        if self._state.style.evidence and seen and seen.evidence:
            entries += [(f"for {class_title(seen.material)}", 0.8), ("against", -0.8)]
        metrics = painter.fontMetrics()
        spare = room.width() - len(entries) * (SAMPLE_LENGTH + 18)
        widths = np.array([metrics.horizontalAdvance(name) + 2 for name, _ in entries])
        widest = next(
            (most for most in range(int(widths.max(initial=0)), 20, -4) if widths.clip(max=most).sum() <= spare), 20
        )
        left = room.left()
        middle = room.center().y()
        for (name, shown), width in zip(entries, widths.clip(max=widest).tolist(), strict=True):
            swatch = QRectF(left, middle - RIBBON / 2, SAMPLE_LENGTH, RIBBON)
            if isinstance(shown, float):
                _fill_evidence(painter, swatch, shown)
            elif shown.role is Role.SPREAD:
                painter.fillRect(swatch, _shade(shown.colour))
            else:
                pen = self._pen(shown)
                pen.setWidthF(1.6 * self.devicePixelRatioF())
                painter.setPen(pen)
                painter.drawLine(QLineF(left, middle, left + SAMPLE_LENGTH, middle))
            painter.setPen(self.palette().text().color())
            words = QRectF(left + SAMPLE_LENGTH + 4, room.top(), width, room.height())
            painter.drawText(
                words, Qt.AlignmentFlag.AlignVCenter, metrics.elidedText(name, Qt.TextElideMode.ElideMiddle, width)
            )
            left = words.right() + 14

    def _paint_readout(self, painter: QPainter, area: QRectF) -> None:
        assert self._cursor is not None
        x = self._place(self._cursor).x()
        painter.setPen(QPen(self.palette().accent().color(), 0))
        painter.drawLine(QLineF(x, area.top(), x, area.bottom()))
        metrics = painter.fontMetrics()
        plate = QRectF(x + 1, area.top(), metrics.horizontalAdvance(self.readout) + 12, metrics.height() + 4)
        if plate.right() > area.right():
            plate.moveRight(x - 1)
        painter.fillRect(plate, self.palette().highlight())
        painter.setPen(self.palette().text().color())
        painter.drawText(plate, CENTRED, self.readout)
