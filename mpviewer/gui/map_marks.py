"""What is drawn over the map at the screen's own scale: outlines, numbers, markers and the scale bar."""

from itertools import cycle

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QPainter, QPen, QTransform

from mpviewer.analysis.result import Analysis
from mpviewer.export.annotations import OUTLINE_ON_DARK, number_places, outlines, scale_bar
from mpviewer.gui.display import Display
from mpviewer.gui.selection import Pixel, Selection
from mpviewer.gui.theme import PIN_COLOURS

MOST_SEGMENTS, MOST_NUMBERS = 25000, 160  # in view; more would be a blur
INK, PLATE = QColor("#101418"), QColor(255, 255, 255, 215)


class MapMarks:
    def __init__(self, display: Display, selection: Selection) -> None:
        self._workspace, self._display, self._selection = display.workspace, display, selection
        self._outlined: np.ndarray | None = None
        self._segments, self._sides = np.zeros((0, 2, 2)), np.zeros((2, 0), int)
        self._places = np.zeros((0, 2))

    def _prepare(self, analysis: Analysis) -> None:
        if analysis.particle_id is not self._outlined:
            self._outlined = analysis.particle_id
            self._segments, self._sides = outlines(analysis.particle_id)
            self._places = np.array([(p.column + 0.5, p.row + 0.5) for p in analysis.particles]).reshape(-1, 2)

    def paint(self, painter: QPainter, to_screen: QTransform, screen: QRectF) -> None:
        if not self._workspace.map:
            return
        painter.save()
        if analysis := self._workspace.analysis:
            self._paint_particles(painter, analysis, to_screen, screen)
        painter.setBrush(Qt.BrushStyle.NoBrush)
        for top, left, bottom, right in self._workspace.settings.bare_filter:
            painter.setPen(QPen(QColor("#0b69c7"), 2, Qt.PenStyle.DashLine))
            painter.drawRect(to_screen.mapRect(QRectF(left, top, right + 1 - left, bottom + 1 - top)))
        for (pixel, _), colour in zip(self._selection.pins.values(), cycle(PIN_COLOURS)):
            self._paint_marker(painter, to_screen, pixel, QColor(colour))
        if self._selection.pixel and not self._selection.whole_particle:
            self._paint_marker(painter, to_screen, self._selection.pixel, INK)
        self._paint_scale_bar(painter, to_screen, screen)
        painter.restore()

    def _paint_particles(self, painter: QPainter, analysis: Analysis, to_screen: QTransform, screen: QRectF) -> None:
        self._prepare(analysis)
        scale, shift = np.array([to_screen.m11(), to_screen.m22()]), np.array([to_screen.dx(), to_screen.dy()])
        seen = to_screen.inverted()[0].mapRect(screen)
        low, high = (seen.left(), seen.top()), (seen.right(), seen.bottom())
        hidden = self._display.top.leaves_out(self._display.hidden) if self._display.top else ()
        shown = np.array([False, *(particle.material not in hidden for particle in analysis.particles)])

        def draw(segments: np.ndarray, *pens: QPen) -> None:
            points = segments.reshape(-1, 2) * scale + shift
            path = pg.arrayToQPath(*points.clip(-1e4, 1e4).T, connect="pairs", finiteCheck=False)
            for pen in pens:
                painter.strokePath(path, pen)

        if self._display.outlines and scale.min() >= 1:
            visible = ((self._segments[:, 1] >= low) & (self._segments[:, 0] <= high)).all(1) & shown[self._sides].any(
                0
            )
            if 0 < visible.sum() <= MOST_SEGMENTS:
                draw(
                    self._segments[visible],
                    QPen(INK if self._display.overlay and self._display.opacity > 0.4 else QColor(OUTLINE_ON_DARK), 0),
                )
        if particle := self._selection.particle:
            draw(self._segments[(self._sides == particle.id).any(0)], QPen(PLATE, 5), QPen(INK, 2))
        numbered = np.flatnonzero(((self._places > low) & (self._places < high)).all(1) & shown[1:])
        if self._display.numbers and len(numbered) <= min(MOST_NUMBERS, screen.width() * screen.height() / 2500):
            font = painter.font()
            font.setPointSizeF(0.8 * font.pointSizeF())
            painter.setFont(font)
            metrics = painter.fontMetrics()
            digit = (metrics.horizontalAdvance("0") + 1) / to_screen.m11(), metrics.ascent() / to_screen.m22()
            particles = [analysis.particles[index] for index in numbered]
            for particle, place in zip(particles, number_places(particles, analysis.particle_id, digit), strict=True):
                self._paint_tag(painter, str(particle.id), to_screen.map(QPointF(*place)))

    @staticmethod
    def _paint_tag(painter: QPainter, text: str, centre: QPointF) -> None:
        metrics = painter.fontMetrics()
        plate = QRectF(0, 0, metrics.horizontalAdvance(text) + 4, metrics.ascent() + 1)
        plate.moveCenter(centre)
        painter.fillRect(plate, PLATE)
        painter.setPen(INK)
        painter.drawText(plate, Qt.AlignmentFlag.AlignCenter, text)

    @staticmethod
    def _paint_marker(painter: QPainter, to_screen: QTransform, pixel: Pixel, colour: QColor) -> None:
        square = to_screen.mapRect(QRectF(pixel[1], pixel[0], 1, 1))
        margin = max(1.0, (10 - square.width()) / 2)
        for pen in (QPen(QColor("white"), 4), QPen(colour, 2)):
            painter.setPen(pen)
            painter.drawRect(square.adjusted(-margin, -margin, margin, margin))

    def _paint_scale_bar(self, painter: QPainter, to_screen: QTransform, screen: QRectF) -> None:
        assert self._workspace.map
        size = self._workspace.map.pixel_size_um
        pixels, text = scale_bar(min(screen.width(), 700) / max(to_screen.m11(), 1e-9), size[0] if size else None)
        length, metrics = pixels * to_screen.m11(), painter.fontMetrics()
        plate = QRectF(0, 0, max(length, metrics.horizontalAdvance(text)) + 16, metrics.height() + 14)
        plate.moveBottomLeft(screen.bottomLeft() + QPointF(10, -10))
        painter.fillRect(plate, PLATE)
        painter.fillRect(QRectF(plate.center().x() - length / 2, plate.bottom() - 9, length, 4), INK)
        painter.setPen(INK)
        painter.drawText(plate.adjusted(0, 2, 0, -10), Qt.AlignmentFlag.AlignCenter, text)
