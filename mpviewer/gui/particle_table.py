"""The particles as a table that sorts and filters, selected in step with the map."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from PySide6.QtCore import QAbstractTableModel, QModelIndex, QPersistentModelIndex, Qt, Signal
from PySide6.QtWidgets import QComboBox, QHBoxLayout, QHeaderView, QSpinBox, QTableView, QVBoxLayout, QWidget

from mpviewer.analysis.particles import Particle
from mpviewer.export.layers import class_title
from mpviewer.gui.selection import Selection
from mpviewer.gui.theme import configured, plain_label, swatch
from mpviewer.materials import MATERIALS

Index = QModelIndex | QPersistentModelIndex
ALL, PLASTICS_ONLY = "All particles", "Plastics"


@dataclass(frozen=True)
class Column:
    title: str
    tip: str
    value: Callable[[Particle], Any]
    form: str = ""  # of a number; text has none
    width: int = 7  # in digits


def _flags(particle: Particle) -> str:
    flags = {
        "noisy": particle.noisy_share > 0.5,
        "saturated": particle.saturated_share > 0.5,
        "edge": particle.touches_edge,
    }
    return ", ".join(name for name, raised in flags.items() if raised)


COLUMNS = (
    Column("No.", "The particle's number", lambda p: p.id, "d", 6),
    Column("Material", "The majority vote of its pixels", lambda p: class_title(p.material), width=13),
    Column("Vote", "The winner's share of the vote; not a probability", lambda p: p.vote_share, ".0%"),
    Column("Uncert.", "Uncertainty, from 0 to 1", lambda p: p.uncertainty, ".2f", 9),
    Column("Max µm", "Feret maximum: its longest extent", lambda p: p.feret_max_um, ",.0f", 9),
    Column("Min µm", "Feret minimum: its narrowest extent", lambda p: p.feret_min_um, ",.0f", 9),
    Column("Area µm²", "Area", lambda p: p.area_um2, ",.0f", 11),
    Column("Flags", "Mostly noisy or saturated, or cut by the map's edge", _flags, width=11),
    Column("Pixels", "Area in pixels", lambda p: p.pixels, ",d", 8),
    Column("Runner-up", "Second in the vote", lambda p: p.runner_up and class_title(p.runner_up), width=12),
)


class ParticleModel(QAbstractTableModel):
    """Sorts a plain list itself: a proxy model would call into Python for every comparison."""

    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent)
        self.rows: list[Particle] = []
        self.materials = MATERIALS
        self._order = 0, Qt.SortOrder.AscendingOrder

    def rowCount(self, parent: Index | None = None) -> int:
        return 0 if parent and parent.isValid() else len(self.rows)

    def columnCount(self, parent: Index | None = None) -> int:
        return len(COLUMNS)

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = Qt.ItemDataRole.DisplayRole) -> Any:
        if orientation == Qt.Orientation.Horizontal and role in (
            Qt.ItemDataRole.DisplayRole,
            Qt.ItemDataRole.ToolTipRole,
        ):
            return COLUMNS[section].tip if role == Qt.ItemDataRole.ToolTipRole else COLUMNS[section].title
        return None

    def data(self, index: Index, role: int = Qt.ItemDataRole.DisplayRole) -> Any:
        if role == Qt.ItemDataRole.DisplayRole:
            column = COLUMNS[index.column()]
            value = column.value(self.rows[index.row()])
            return "" if value is None else format(value, column.form)
        if role == Qt.ItemDataRole.DecorationRole and index.column() == 1:
            return swatch(self.materials[self.rows[index.row()].material].colour)
        if role == Qt.ItemDataRole.TextAlignmentRole and COLUMNS[index.column()].form:
            return Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter
        return None

    def set_rows(self, rows: list[Particle]) -> None:
        column, descending = COLUMNS[self._order[0]], self._order[1] == Qt.SortOrder.DescendingOrder
        self.beginResetModel()
        self.rows = sorted(
            rows, key=lambda particle: column.value(particle) or (0 if column.form else ""), reverse=descending
        )
        self.endResetModel()

    def sort(self, column: int, order: Qt.SortOrder = Qt.SortOrder.AscendingOrder) -> None:
        self._order = column, order
        self.set_rows(self.rows)


class ParticleTable(QWidget):
    activated = Signal()

    def __init__(self, selection: Selection) -> None:
        super().__init__()
        self._selection, self._workspace, self._following = selection, selection.workspace, False
        self.material = configured(QComboBox(), accessibleName="Material to list")
        self.material.setMinimumContentsLength(11)
        self.smallest = configured(
            QSpinBox(), prefix="≥ ", maximum=100000, singleStep=25, accessibleName="Smallest size to list"
        )
        self.smallest.setToolTip("List only particles at least this long")
        self.total, self.model, self.view = plain_label(faint=True), ParticleModel(self), QTableView(showGrid=False)
        self._set_up_view()
        filters = QHBoxLayout()
        for widget in (self.material, self.smallest):
            filters.addWidget(widget)
        filters.addWidget(self.total, 1, Qt.AlignmentFlag.AlignRight)
        layout = configured(QVBoxLayout(self), spacing=4)
        layout.setContentsMargins(0, 4, 0, 0)
        layout.addLayout(filters)
        layout.addWidget(self.view)
        self.material.currentIndexChanged.connect(self._fill)
        self.smallest.valueChanged.connect(self._fill)
        self.model.modelReset.connect(self._follow)
        self.view.selectionModel().selectionChanged.connect(self._choose)
        self.view.activated.connect(self.activated)
        self._workspace.opened.connect(self._start_over)
        self._workspace.analysed.connect(self._refresh)
        selection.moved.connect(self._follow)

    def _set_up_view(self) -> None:
        view, metrics = self.view, self.fontMetrics()
        view.setModel(self.model)
        view.setAccessibleName("Particles")
        view.setTabKeyNavigation(False)
        view.setAlternatingRowColors(True)
        view.setSelectionBehavior(QTableView.SelectionBehavior.SelectRows)
        view.setSelectionMode(QTableView.SelectionMode.SingleSelection)
        view.setSortingEnabled(True)
        view.sortByColumn(0, Qt.SortOrder.AscendingOrder)
        view.verticalHeader().hide()
        view.verticalHeader().setSectionResizeMode(QHeaderView.ResizeMode.Fixed)
        view.verticalHeader().setDefaultSectionSize(metrics.height() + 7)
        view.horizontalHeader().setHighlightSections(False)
        view.horizontalHeader().setStretchLastSection(True)
        for number, column in enumerate(COLUMNS):
            view.setColumnWidth(number, column.width * metrics.horizontalAdvance("0"))

    def _start_over(self) -> None:
        self.material.setCurrentIndex(0)
        self.smallest.setValue(0)

    def _refresh(self) -> None:
        analysis, chosen, spectral_map = (
            self._workspace.analysis,
            self.material.currentData() or ALL,
            self._workspace.map,
        )
        self.material.blockSignals(True)
        self.material.clear()
        for name in dict.fromkeys([ALL, PLASTICS_ONLY, *(analysis.particle_counts() if analysis else ()), chosen]):
            self.material.addItem(class_title(name), name)
        self.material.setCurrentIndex(self.material.findData(chosen))
        self.material.blockSignals(False)
        sized = bool(spectral_map and spectral_map.pixel_size_um)
        self.smallest.setSuffix(" µm" if sized else " pixels")
        for number, column in enumerate(COLUMNS):
            self.view.setColumnHidden(number, "µm" in column.title and not sized)
        self._fill()

    def _fill(self) -> None:
        particles = self._workspace.analysis.particles if self._workspace.analysis else ()
        wanted, smallest = self.material.currentData(), self.smallest.value()
        rows = [
            particle
            for particle in particles
            if (wanted in (ALL, particle.material) or (wanted == PLASTICS_ONLY and particle.plastic))
            and (particle.feret_max_um or particle.pixels) >= smallest
        ]
        self.model.materials = self._workspace.materials
        self.model.set_rows(rows)
        self.total.setText(f"{len(rows):,} of {len(particles):,}" if self._workspace.analysis else "")

    def _follow(self) -> None:
        particle = self._selection.particle
        row = next((row for row, listed in enumerate(self.model.rows) if particle and listed.id == particle.id), None)
        self._following = True
        if row is None:
            self.view.clearSelection()
        else:
            self.view.setCurrentIndex(self.model.index(row, max(0, self.view.currentIndex().column())))
        self._following = False

    def _choose(self) -> None:
        rows = self.view.selectionModel().selectedRows()
        if rows and not self._following:
            self._selection.select_particle(self.model.rows[rows[0].row()])

    def step(self, by: int) -> None:
        """Selects the next or the previous particle in the table's order."""
        if self.model.rows:
            rows = self.view.selectionModel().selectedRows()
            row = rows[0].row() + by if rows else min(by, 0)
            self._selection.select_particle(self.model.rows[row % len(self.model.rows)])
