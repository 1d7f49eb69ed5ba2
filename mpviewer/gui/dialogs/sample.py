"""Asks for a sample's details."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtWidgets import (
    QDialog,
    QFormLayout,
    QGridLayout,
    QHBoxLayout,
    QLineEdit,
    QListWidget,
    QListWidgetItem,
    QPlainTextEdit,
    QPushButton,
    QScrollArea,
    QSpinBox,
    QTabWidget,
    QWidget,
)

from mpviewer.analysis.counts.sample import AMOUNT_UNITS, MEASURES, Sample
from mpviewer.analysis.counts.typed import parse_edges, parse_number
from mpviewer.analysis.result import Analysis
from mpviewer.errors import InputError
from mpviewer.figures.layers import class_title
from mpviewer.formats.registry import MAP_SUFFIXES
from mpviewer.gui.dialogs.files import ask_source, ask_sources
from mpviewer.gui.dialogs.questions import choice, ok_or_cancel
from mpviewer.gui.dialogs.report_details import ReportFields
from mpviewer.gui.state.document import SUFFIX
from mpviewer.gui.widgets import layouts
from mpviewer.gui.widgets.theme import configured, plain_label, plain_tip
from mpviewer.store.result_folder import RESULTS_BESIDE_MAPS

SHARE = "% of it is on this map"
TOGETHER = "% of it is on all its maps"
DIAMETER = "mm is the deposit's diameter"
KINDS = {"Saved analyses and maps": (SUFFIX, *MAP_SUFFIXES)}
SPIKES_ACROSS = 4


def _hint(text: str) -> QWidget:
    return plain_label(text, faint=True, wrap=True)


def _pass_focus(group: QWidget, to: QWidget) -> None:
    group.setFocusPolicy(Qt.FocusPolicy.ClickFocus)  # a label's mnemonic skips a widget that takes no focus
    group.setFocusProxy(to)


def _row(*widgets: QWidget) -> QWidget:
    row = layouts.holding(layouts.row(*widgets, margins=layouts.FLUSH))
    _pass_focus(row, widgets[0])
    return row


def _written(numbers: Iterable[float | None]) -> str:
    return " ".join(f"{number:.10g}" for number in numbers if number)


class PathList(QWidget):
    """Saved analyses or maps, with buttons to add and remove them."""

    def __init__(self, title: str, paths: Sequence[str], start: Path, single: bool = False) -> None:
        super().__init__()
        self._single = single
        self.entries = configured(QListWidget(), accessibleName=title)
        self.add = QPushButton("Choose…" if single else "Add…")
        remove = QPushButton("Remove")
        if single:
            self.add.clicked.connect(lambda: ask_source(self, title, KINDS, self._put, start))
        else:
            self.add.clicked.connect(lambda: ask_sources(self, title, KINDS, self._put_all, start))
        remove.clicked.connect(lambda: self.entries.takeItem(max(0, self.entries.currentRow())))
        layout = QHBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.addWidget(self.entries, 1)
        for button in (self.add, remove):
            layout.addWidget(configured(button, autoDefault=False), alignment=Qt.AlignmentFlag.AlignTop)
        self.setFixedHeight(self.add.sizeHint().height() * (1 if single else 3))
        _pass_focus(self, self.add)
        self._put_all([Path(path) for path in paths if path])

    def _put_all(self, paths: list[Path]) -> None:
        for path in paths:
            self._put(path)

    def _put(self, path: Path) -> None:
        if self._single:
            self.entries.clear()
        if str(path := path.resolve()) not in self.paths:
            item = QListWidgetItem(path.parent.name if path.stem == "analysis" else path.name, self.entries)
            item.setData(Qt.ItemDataRole.UserRole, str(path))
            item.setToolTip(plain_tip(str(path)))

    @property
    def paths(self) -> tuple[str, ...]:
        """Absolute, in the order of the list."""
        return tuple(self.entries.item(row).data(Qt.ItemDataRole.UserRole) for row in range(self.entries.count()))


class SampleDialog(QDialog):
    """It calls `chosen` with the details. Files are chosen from the folder `start`."""

    def __init__(self, parent: QWidget, analysis: Analysis, start: Path, chosen: Callable[[Sample], object]) -> None:
        super().__init__(parent)
        self.setWindowTitle("Sample details")
        self._sample = analysis.sample
        self._chosen = chosen
        self._in_pixels = not analysis.map.pixel_size_um
        self.problem = plain_label(bold=True, wrap=True)
        tabs = QTabWidget()
        tabs.addTab(self._sample_page(analysis), "&Sample")
        tabs.addTab(self._maps_page(start), "&Maps and blanks")
        tabs.addTab(self._spike_page(analysis, start), "S&pike")
        self.report = ReportFields(self._sample)
        tabs.addTab(self.report, "&Report")
        self.setLayout(layouts.column(tabs, self.problem, ok_or_cancel(self)))
        self.setMinimumWidth(620)
        self.name.setFocus()

    def _sample_page(self, analysis: Analysis) -> QWidget:
        sample = self._sample
        form = QFormLayout(page := QWidget())
        self.name = configured(QLineEdit(sample.name), placeholderText=analysis.map.path.stem)
        self.site = configured(QLineEdit(sample.site), accessibleName="Site")
        self.replicate = configured(QLineEdit(sample.replicate), accessibleName="Replicate")
        self.date = QLineEdit(sample.date)
        self.aliquot = configured(QLineEdit(_written([sample.aliquot and 100 * sample.aliquot])), placeholderText="100")
        self.notes = configured(QPlainTextEdit(sample.notes), tabChangesFocus=True, maximumHeight=64)
        self.amount = configured(QLineEdit(_written([sample.amount])), accessibleName="Volume or mass")
        self.unit = choice({unit: unit for unit in AMOUNT_UNITS}, sample.amount_unit)
        given = _written([sample.mapped_share and 100 * sample.mapped_share, sample.filter_diameter_mm])
        self.coverage = configured(QLineEdit(given), accessibleName="Share of the filter, or its diameter")
        kinds = (SHARE, TOGETHER) if self._in_pixels else (SHARE, TOGETHER, DIAMETER)
        meant = DIAMETER if sample.filter_diameter_mm else TOGETHER if sample.share_of_all_maps else SHARE
        self.coverage_kind = choice({kind: kind for kind in kinds}, meant)
        self.measure = choice({title: name for name, title in MEASURES.items()}, sample.size_measure)
        self.edges = QLineEdit(_written(replace(sample, preset="").size_edges(self._in_pixels)))
        self.measure.activated.connect(lambda: self.edges.setText(_written(self._usual_edges())))
        form.addRow("&Name", self.name)
        form.addRow("S&ite", self.site)
        form.addRow("Rep&licate", self.replicate)
        form.addRow("&Date sampled", self.date)
        form.addRow("No&tes", self.notes)
        form.addRow("Am&ount", _row(self.amount, self.unit))
        form.addRow("&Aliquot filtered, %", self.aliquot)
        form.addRow("&Filter", _row(self.coverage, self.coverage_kind))
        form.addRow(
            "",
            _hint("A concentration needs this and the amount. Give all that was mapped, even if you count a region."),
        )
        form.addRow("Size &classes by", self.measure)
        form.addRow(f"&Edges, {'pixels' if self._in_pixels else 'µm'}", self.edges)
        return page

    def _maps_page(self, start: Path) -> QWidget:
        form = QFormLayout(page := QWidget())
        self.other_maps = PathList("Another map of this filter", self._sample.other_maps, start)
        self.blanks = PathList("A blank", self._sample.blanks, start)
        form.addRow("More of this &filter", self.other_maps)
        form.addRow("", _hint("Their counts and areas are added to this map's, and an overlap is counted once."))
        form.addRow("&Blanks", self.blanks)
        form.addRow("", _hint("They give detection limits. They are subtracted only if you ask, under Report."))
        form.addRow(_hint(f"Choose a saved analysis, or a map to classify into '{RESULTS_BESIDE_MAPS}' beside it."))
        return page

    def _spike_page(self, analysis: Analysis, start: Path) -> QWidget:
        form = QFormLayout(page := QWidget())
        grid = QGridLayout(boxes := QWidget())
        added = dict(self._sample.spiked)
        self.spikes = {}
        plastics = [name for name in analysis.class_names if analysis.materials[name].plastic]
        for place, name in enumerate(dict.fromkeys([*plastics, *added])):
            box = configured(QSpinBox(), maximum=10**6, specialValueText=" ", accessibleName=name)
            box.setCorrectionMode(QSpinBox.CorrectionMode.CorrectToNearestValue)  # so that an emptied box is 0
            box.setValue(added.get(name, 0))
            row, column = divmod(place, SPIKES_ACROSS)
            grid.addWidget(plain_label(class_title(name)), row, 2 * column, Qt.AlignmentFlag.AlignRight)
            grid.addWidget(box, row, 2 * column + 1)
            self.spikes[name] = box
        scroller = configured(QScrollArea(), widgetResizable=True)
        scroller.setWidget(boxes)
        self.control = PathList("The spiked control", [self._sample.control], start, single=True)
        form.addRow(_hint("For a recovery, give the number of particles of each polymer that were added."))
        form.addRow(scroller)
        form.addRow("Added to c&ontrol", self.control)
        form.addRow("", _hint("Without a control, they were added to this sample."))
        return page

    def _usual_edges(self) -> tuple[float, ...]:
        return Sample(size_measure=self.measure.currentData()).size_edges(self._in_pixels)

    def _entered(self) -> Sample:
        coverage = parse_number(self.coverage.text())
        kind = self.coverage_kind.currentData()
        edges = parse_edges(self.edges.text())
        edges = () if edges == self._usual_edges() else edges
        aliquot = parse_number(self.aliquot.text())
        return replace(
            self.report.applied(self._sample),
            name=self.name.text().strip(),
            site=self.site.text().strip(),
            replicate=self.replicate.text().strip(),
            date=self.date.text().strip(),
            aliquot=None if aliquot is None else aliquot / 100,
            notes=self.notes.toPlainText().strip(),
            amount=parse_number(self.amount.text()),
            amount_unit=self.unit.currentData(),
            mapped_share=coverage / 100 if kind != DIAMETER and coverage is not None else None,
            share_of_all_maps=kind == TOGETHER,
            filter_diameter_mm=coverage if kind == DIAMETER else None,
            size_measure=self.measure.currentData(),
            size_edges_um=self._sample.size_edges_um if self._in_pixels else edges,
            size_edges_px=edges if self._in_pixels else self._sample.size_edges_px,
            other_maps=self.other_maps.paths,
            blanks=self.blanks.paths,
            spiked=tuple((name, box.value()) for name, box in self.spikes.items() if box.value()),
            control="".join(self.control.paths),
        )

    def accept(self) -> None:
        """It stays open, with what was typed, until that makes sense."""
        try:
            sample = self._entered()
        except InputError as error:
            self.problem.setText(f"Not yet: {error}.")
            return
        super().accept()
        self._chosen(sample)
