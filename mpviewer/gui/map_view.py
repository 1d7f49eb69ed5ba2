"""The map: its pictures, and the mouse and keys on it."""

from typing import Any

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QEvent, QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QKeyEvent, QPainter

from mpviewer.export.layers import Picture
from mpviewer.gui.display import Display
from mpviewer.gui.map_marks import MapMarks
from mpviewer.gui.selection import Pixel, Selection

ARROWS = {Qt.Key.Key_Up: (-1, 0), Qt.Key.Key_Down: (1, 0), Qt.Key.Key_Left: (0, -1), Qt.Key.Key_Right: (0, 1)}


class _Box(pg.ViewBox):
    """Dragging pans, or while `marking` draws a rectangle."""

    marked = Signal(QRectF)

    def __init__(self) -> None:
        super().__init__(invertY=True, enableMenu=False, lockAspect=True)
        self.marking = False

    def mouseDragEvent(self, event: Any, axis: int | None = None) -> None:
        if not self.marking:
            super().mouseDragEvent(event, axis)
            return
        event.accept()
        self.updateScaleBox(event.buttonDownPos(), event.pos())
        if event.isFinish():
            self.rbScaleBox.hide()
            self.marked.emit(QRectF(self.mapToView(event.buttonDownPos()), self.mapToView(event.pos())).normalized())


class MapView(pg.GraphicsView):
    """Pixel (row, column) spans x from column to column + 1, and y from row to row + 1, downward."""

    hovered = Signal(object)  # a pixel, or None
    marking_changed = Signal(bool)

    def __init__(self, display: Display, selection: Selection) -> None:
        super().__init__()
        self._workspace, self._display, self._selection = display.workspace, display, selection
        self._marks, self._fitted = MapMarks(display, selection), True
        self.box = _Box()
        self.setCentralItem(self.box)
        self.setAccessibleName("Map")
        self.setViewportUpdateMode(self.ViewportUpdateMode.FullViewportUpdate)
        self.base, self.overlay = (pg.ImageItem(axisOrder="row-major") for _ in range(2))
        for image in (self.base, self.overlay):
            self.box.addItem(image)
        self.box.marked.connect(self._mark)
        self.box.sigRangeChangedManually.connect(self._leave_fit)
        self.box.sigResized.connect(self._keep_fit)
        self.scene().sigMouseClicked.connect(self._click)
        self.scene().sigMouseMoved.connect(self._hover)
        self._workspace.opened.connect(self.fit)
        self._workspace.opened.connect(self.stop_marking)
        self._workspace.rescaled.connect(self.fit)
        for signal in (display.base_changed, display.overlay_changed, display.style_changed):
            signal.connect(self._show)
        selection.moved.connect(self._follow)
        selection.pins_changed.connect(self.viewport().update)
        self._shown: dict[pg.ImageItem, Picture | None] = {}
        self.setBackground(self.palette().base().color())

    def changeEvent(self, event: QEvent) -> None:
        if event.type() == QEvent.Type.PaletteChange:
            self.setBackground(self.palette().base().color())
        super().changeEvent(event)

    def _show(self) -> None:
        for image, picture in ((self.base, self._display.base), (self.overlay, self._display.overlay)):
            image.setVisible(picture is not None)
            if picture and picture is not self._shown.get(image):
                image.setImage(picture.rgba, autoLevels=False)
            self._shown[image] = picture
        self.overlay.setOpacity(self._display.opacity)
        self.viewport().update()

    def drawForeground(self, painter: QPainter, exposed: QRectF) -> None:
        self._marks.paint(painter, self.box.childGroup.sceneTransform(), self.box.sceneBoundingRect())

    def fit(self) -> None:
        if spectral_map := self._workspace.map:
            rows, columns, _ = spectral_map.shape
            width, height = spectral_map.pixel_size_um or (1, 1)
            self.box.setAspectLocked(True, width / height)
            self.box.setRange(QRectF(0, 0, columns, rows), padding=0.015)
            self._fitted = True

    def _leave_fit(self) -> None:
        self._fitted = False

    def _keep_fit(self) -> None:
        if self._fitted:
            self.fit()

    def zoom(self, factor: float) -> None:
        pixel = self._selection.pixel
        self._fitted = False
        self.box.scaleBy((1 / factor, 1 / factor), pixel and QPointF(pixel[1] + 0.5, pixel[0] + 0.5))

    def zoom_to_selection(self) -> None:
        if pixel := self._selection.pixel:
            particle = self._selection.particle
            half = max(15.0, 2.5 * particle.pixels**0.5 if particle else 0)
            self._fitted = False
            self.box.setRange(QRectF(pixel[1] + 0.5 - half, pixel[0] + 0.5 - half, 2 * half, 2 * half), padding=0)

    def _follow(self) -> None:
        if pixel := self._selection.pixel:
            centre, seen = QPointF(pixel[1] + 0.5, pixel[0] + 0.5), self.box.viewRect()
            if not seen.contains(centre):
                self.box.translateBy(centre - seen.center())
        self.viewport().update()

    def _pixel_at(self, scene_point: QPointF) -> Pixel | None:
        point, spectral_map = self.box.mapSceneToView(scene_point), self._workspace.map
        inside = spectral_map and 0 <= point.y() < spectral_map.shape[0] and 0 <= point.x() < spectral_map.shape[1]
        return (int(point.y()), int(point.x())) if inside else None

    def _click(self, event: Any) -> None:
        if event.button() == Qt.MouseButton.LeftButton and (pixel := self._pixel_at(event.scenePos())):
            self._selection.select(pixel)

    def _hover(self, scene_point: QPointF) -> None:
        self.hovered.emit(self._pixel_at(scene_point))

    def leaveEvent(self, event: QEvent) -> None:
        self.hovered.emit(None)
        super().leaveEvent(event)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if direction := ARROWS.get(Qt.Key(event.key())):
            stride = 10 if event.modifiers() & Qt.KeyboardModifier.ShiftModifier else 1
            self._selection.step(stride * direction[0], stride * direction[1])
        elif event.key() == Qt.Key.Key_Escape:
            self.stop_marking()
        else:
            event.ignore()

    def set_marking(self, marking: bool) -> None:
        self.box.marking = marking
        self.setFocus()
        self.viewport().setCursor(Qt.CursorShape.CrossCursor if marking else Qt.CursorShape.ArrowCursor)
        self.marking_changed.emit(marking)

    def stop_marking(self) -> None:
        self.set_marking(False)

    def _mark(self, area: QRectF) -> None:
        self.stop_marking()
        if spectral_map := self._workspace.map:
            rows, columns, _ = spectral_map.shape
            if area.intersects(QRectF(0, 0, columns, rows)):
                corners = np.clip(
                    [area.top(), area.left(), area.bottom(), area.right()], 0, [rows - 1, columns - 1] * 2
                )
                self._workspace.set_bare_filter(
                    (*self._workspace.settings.bare_filter, tuple(corners.astype(int).tolist()))
                )
