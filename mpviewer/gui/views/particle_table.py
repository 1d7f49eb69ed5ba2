"""The list of particles as a table with its filters, selected in step with the map."""

from typing import Any

from PySide6.QtCore import (
    QAbstractTableModel,
    QItemSelection,
    QItemSelectionModel,
    QModelIndex,
    QPersistentModelIndex,
    QSignalBlocker,
    Qt,
)
from PySide6.QtGui import QFont
from PySide6.QtWidgets import QComboBox, QHeaderView, QSpinBox, QTableView, QWidget

from mpviewer.analysis.particles.particle import ReviewStatus
from mpviewer.figures.layers import class_title
from mpviewer.gui.state.open_map import OpenMap
from mpviewer.gui.state.viewing.particle_list import COLUMNS, GROUP, GROUPS, ParticleList
from mpviewer.gui.state.viewing.selection import Selection
from mpviewer.gui.widgets.layouts import column, row
from mpviewer.gui.widgets.theme import LEFT, RIGHT, configured, plain_label, plain_tip, swatch

Index = QModelIndex | QPersistentModelIndex
NAMES = tuple(COLUMNS)  # from left to right
FROZEN = 2  # of them stay in view when the others scroll
# Looked up once, since each repaint asks for every role of every cell in view.
DISPLAY = Qt.ItemDataRole.DisplayRole
DECORATION = Qt.ItemDataRole.DecorationRole
ALIGNMENT = Qt.ItemDataRole.TextAlignmentRole
FONT = Qt.ItemDataRole.FontRole
TOOLTIP = Qt.ItemDataRole.ToolTipRole
ONE_ROW = QItemSelectionModel.SelectionFlag.ClearAndSelect | QItemSelectionModel.SelectionFlag.Rows
GAP = "\N{EN SPACE}" * 2  # after a number, which would otherwise touch the text beside it


class _Cells(QAbstractTableModel):
    """The list sorts itself: a proxy model would call into Python for every comparison."""

    def __init__(self, parent: QWidget, current: OpenMap, particles: ParticleList) -> None:
        super().__init__(parent)
        self._current = current
        self._particles = particles
        self._struck_out = QFont()
        self._struck_out.setStrikeOut(True)

    def rowCount(self, parent: Index | None = None) -> int:
        return 0 if parent and parent.isValid() else len(self._particles.rows)

    def columnCount(self, parent: Index | None = None) -> int:
        return len(NAMES)

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = DISPLAY) -> Any:
        if orientation != Qt.Orientation.Horizontal:
            return None
        heading = COLUMNS[NAMES[section]]
        if role == ALIGNMENT:
            return RIGHT if heading.form else LEFT
        if role == DISPLAY:
            return heading.title + GAP if heading.form else heading.title
        return heading.tip if role == TOOLTIP else None

    def data(self, index: Index, role: int = DISPLAY) -> Any:
        if role not in (DISPLAY, DECORATION, ALIGNMENT, FONT, TOOLTIP):
            return None
        name = NAMES[index.column()]
        form = COLUMNS[name].form
        particle = self._particles.rows[index.row()]
        if role == DISPLAY:
            value = COLUMNS[name].value(particle)
            return "" if value is None else format(value, form) + (GAP if form else "")
        if role == TOOLTIP and not form and (words := COLUMNS[name].value(particle)):
            return plain_tip(words)
        if role == DECORATION and name == "material":
            return swatch(self._current.materials[particle.material].colour)
        if role == FONT and name in ("number", "material") and particle.status is ReviewStatus.EXCLUDED:
            return self._struck_out
        return RIGHT if role == ALIGNMENT and form else None

    def sort(self, column: int, order: Qt.SortOrder = Qt.SortOrder.AscendingOrder) -> None:
        self._particles.sort_by(NAMES[column], order == Qt.SortOrder.DescendingOrder)


class ParticleTable(QWidget):
    """Excluded particles are struck out."""

    def __init__(self, current: OpenMap, selection: Selection, particles: ParticleList) -> None:
        super().__init__()
        self._current = current
        self._selection = selection
        self._particles = particles
        self._following = False
        self.material = configured(QComboBox(), minimumContentsLength=18, accessibleName="Material to list")
        self.smallest = QSpinBox(prefix="≥ ", maximum=100000, singleStep=25)
        self.smallest.setAccessibleName("Smallest size to list")
        self.smallest.setToolTip("List only particles at least this long")
        self.total = plain_label(faint=True)
        self._cells = _Cells(self, current, particles)
        self.view = self._view()
        self.frozen = self._view()
        self._freeze()
        filters = row(self.material, self.smallest, None, self.total)
        beside_scroll_bar = 0, 0, 0, self.view.horizontalScrollBar().sizeHint().height()
        self.setLayout(
            column(
                filters,
                row(column(self.frozen, margins=beside_scroll_bar), self.view, spacing=0),
                margins=(0, 4, 0, 0),
                spacing=4,
            )
        )
        self.material.currentIndexChanged.connect(self._filter)
        self.smallest.valueChanged.connect(self._filter)
        self.view.selectionModel().selectionChanged.connect(self._choose)
        current.analysed.connect(self._show_filters)
        particles.groups.changed.connect(self._show_filters)
        particles.changed.connect(self._show_rows)
        selection.moved.connect(self._follow)

    def _view(self) -> QTableView:
        view = configured(QTableView(showGrid=False), wordWrap=False, accessibleName="Particles")
        view.setModel(self._cells)
        view.setFrameShape(QTableView.Shape.NoFrame)
        view.setHorizontalScrollMode(QTableView.ScrollMode.ScrollPerPixel)
        view.setTabKeyNavigation(False)
        view.setAlternatingRowColors(True)
        view.setSelectionBehavior(QTableView.SelectionBehavior.SelectRows)
        view.horizontalHeader().setSortIndicator(NAMES.index("number"), Qt.SortOrder.AscendingOrder)
        view.setSortingEnabled(True)
        view.verticalHeader().hide()
        view.verticalHeader().setSectionResizeMode(QHeaderView.ResizeMode.Fixed)
        view.verticalHeader().setDefaultSectionSize(self.fontMetrics().height() + 7)
        header = configured(view.horizontalHeader(), highlightSections=False, stretchLastSection=True)
        header.setFixedHeight(self.fontMetrics().height() + 11)  # alike in both views, whichever fonts the titles need
        width_of = self.fontMetrics().horizontalAdvance
        for place, name in enumerate(NAMES):
            title = COLUMNS[name].title + 2 * GAP
            view.setColumnWidth(place, max(COLUMNS[name].width * width_of("0"), width_of(title)))
        return view

    def _freeze(self) -> None:
        """A second view of the same rows holds the first columns."""
        frozen = self.frozen
        frozen.setSelectionModel(self.view.selectionModel())
        frozen.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        frozen.setAccessibleName("Numbers and materials")
        frozen.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        frozen.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.view.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOn)
        frozen.horizontalHeader().setSectionResizeMode(QHeaderView.ResizeMode.Fixed)
        frozen.setFixedWidth(sum(map(frozen.columnWidth, range(FROZEN))))
        for place in range(len(NAMES)):
            (self.view if place < FROZEN else frozen).hideColumn(place)
        bar = self.view.verticalScrollBar()
        frozen_bar = frozen.verticalScrollBar()
        frozen_bar.valueChanged.connect(bar.setValue)
        bar.valueChanged.connect(frozen_bar.setValue)
        frozen_bar.rangeChanged.connect(lambda: frozen_bar.setValue(bar.value()))  # it may learn of new rows later
        frozen.pressed.connect(lambda: self.view.setFocus())
        frozen.activated.connect(self.view.activated)

    def _filter(self) -> None:
        self._particles.set_filter(self.material.currentData(), self.smallest.value())

    def _show_filters(self) -> None:
        found = self._current.analysis.particle_counts() if self._current.analysis else ()
        with QSignalBlocker(self.material), QSignalBlocker(self.smallest):
            self.material.clear()
            members = self._particles.groups.members.items()
            groups = {f"{GROUP}{group}": len(numbers) for group, numbers in members if len(numbers) > 1}
            for name in dict.fromkeys([*GROUPS, *found, *groups, self._particles.group]):
                self.material.addItem(f"{name} ({groups[name]:,})" if name in groups else class_title(name), name)
            self.material.setCurrentIndex(self.material.findData(self._particles.group))
            self.smallest.setValue(self._particles.smallest)
        shown = self._particles.has_column
        self.smallest.setSuffix(" µm" if shown("max_um") else " pixels")
        self.smallest.setEnabled(shown("shape"))
        for place, name in enumerate(NAMES):
            self.view.setColumnHidden(place, place < FROZEN or not shown(name))

    def _show_rows(self) -> None:
        particles = self._particles
        self._cells.beginResetModel()
        self._cells.endResetModel()
        order = Qt.SortOrder.DescendingOrder if particles.descending else Qt.SortOrder.AscendingOrder
        for header in (self.view.horizontalHeader(), self.frozen.horizontalHeader()):
            with QSignalBlocker(header):
                header.setSortIndicator(NAMES.index(particles.order) if particles.order in NAMES else -1, order)
            header.viewport().update()
        total = f"{len(particles.rows):,} of {particles.total:,}"
        if excluded := sum(particle.status is ReviewStatus.EXCLUDED for particle in particles.rows):
            total += f", {excluded:,} excluded"
        self.total.setText(total if self._current.analysis else "")
        self._follow()

    def _follow(self) -> None:
        if self._following:
            return
        particle = self._selection.particle
        numbers = [listed.id for listed in self._particles.rows]
        self._following = True
        if particle and particle.id in numbers:
            index = self._cells.index(numbers.index(particle.id), max(FROZEN, self.view.columnAt(0)))
            across = self.view.horizontalScrollBar().value()
            self.view.selectionModel().setCurrentIndex(index, ONE_ROW)
            self.view.scrollTo(index)
            self.view.horizontalScrollBar().setValue(across)
            self._mark_together(numbers)
        else:
            self.view.clearSelection()
        self._following = False

    def _mark_together(self, numbers: list[int]) -> None:
        together = set(self._selection.together)
        rows = QItemSelection()
        for place in (place for place, number in enumerate(numbers) if number in together):
            rows.select(self._cells.index(place, 0), self._cells.index(place, len(NAMES) - 1))
        self.view.selectionModel().select(rows, QItemSelectionModel.SelectionFlag.Select)

    def _choose(self) -> None:
        spans = self.view.selectionModel().selection().toList()
        places = sorted({place for span in spans for place in range(span.top(), span.bottom() + 1)})
        if places and not self._following:
            rows = self._particles.rows
            cursor = self.view.currentIndex().row()
            self._following = True
            self._particles.choose(rows[cursor if cursor in places else places[0]], [rows[place] for place in places])
            self._following = False
