"""The Analysis menu, and the toolbar's strictness."""

from functools import partial

import numpy as np
from PySide6.QtCore import QSignalBlocker, Qt
from PySide6.QtWidgets import QSizePolicy, QSlider, QWidget

from mpviewer.analysis.filter.kinds import FILTER_KINDS, filter_title
from mpviewer.gui.actions.commands import Actions, Commands
from mpviewer.gui.dialogs import questions
from mpviewer.gui.state.viewing.drawing import Drawing, Shape, bounds
from mpviewer.gui.state.viewing.particle_list import COLUMNS
from mpviewer.gui.state.viewing.reviewer import Reviewer
from mpviewer.gui.widgets.theme import configured, plain_label

MARK = "Drag a rectangle over a patch that has nothing but filter."
STRICTER = "Stricter calls more pixels unknown, and fewer by a wrong name."
LIMIT = "A pixel is unknown below {:.0%} confidence."
CHOOSING = (
    "What you choose here is kept with the analysis. A range of your own is used as it is. "
    "With the map's whole range, bands without light are found and left out."
)


class AnalysisMenu(Actions):
    """Classifying, its settings, and stepping through the particles."""

    def __init__(self, commands: Commands, drawing: Drawing, reviewer: Reviewer) -> None:
        super().__init__(commands)
        current = self._current
        ready = self._has_analysis
        menu = commands.menu_bar.addMenu("&Analysis")
        add = partial(commands.add, menu)
        add("classify", "&Classify again", current.classify, "F5", self._has_spectra)
        add("cancel", "C&ancel", self._jobs.cancel, "Esc", lambda: self._jobs.cancellable)
        menu.addSeparator()
        add("next", "&Next particle", partial(reviewer.queue.step, 1), "J", ready)
        add("previous", "&Previous particle", partial(reviewer.queue.step, -1), "K", ready)
        orders = menu.addMenu("S&ort particles by")  # the keyboard cannot reach the table's header
        commands.follow(orders.setEnabled, ready)
        for name, column in COLUMNS.items():
            action = commands.add(orders, f"sort_{name}", column.title, partial(reviewer.particles.sort_by, name))
            commands.follow(action.setVisible, partial(reviewer.particles.has_column, name))
        menu.addSeparator()
        add("stricter", "&Stricter", partial(self._tighten, 5), ".", ready)
        add("less_strict", "&Less strict", partial(self._tighten, -5), ",", ready)
        add("default_strictness", "&Default strictness", partial(current.set_max_uncertainty, None), needs=ready)
        menu.addSeparator()
        mark = partial(drawing.toggle, Shape.RECTANGLE, MARK, self._mark)
        add("mark_filter", "Mark &bare filter", mark, "B", self._has_spectra)
        add("forget_filter", "&Forget marked filter", partial(current.set_bare_filter, ()), needs=self._is_marked)
        add("filter_and_range", "Filter and &range…", self._ask_filter, needs=self._has_spectra)
        add("pixel_size", "Pi&xel size…", self._ask_pixel_size, needs=self._has_pixel_size)
        self._add_strictness()

    def _add_strictness(self) -> None:
        self.strictness = QSlider(Qt.Orientation.Horizontal)
        configured(self.strictness, minimum=1, maximum=99, enabled=False, accessibleName="Strictness")
        self.strictness.setFixedWidth(110)
        self.strictness.valueChanged.connect(self._choose_limit)
        gap = QWidget()
        gap.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Preferred)
        for widget in (gap, plain_label("   Strictness "), self.strictness):
            self._commands.toolbar.addWidget(widget)
        self._commands.toolbar.addSeparator()
        self._current.analysed.connect(self._show_limit)
        self._models.changed.connect(self._show_limit)

    def _show_limit(self) -> None:
        limit = self._current.max_uncertainty
        self.strictness.setEnabled(limit is not None)
        if limit is not None:
            with QSignalBlocker(self.strictness):
                self.strictness.setValue(round(100 * (1 - limit)))
            self.strictness.setToolTip(f"{STRICTER} {LIMIT.format(1 - limit)}")

    def _choose_limit(self, per_cent: int) -> None:
        self._current.set_max_uncertainty((100 - per_cent) / 100)
        self._messages.say(LIMIT.format(per_cent / 100))

    def _ask_filter(self) -> None:
        assert self._current.map
        analysis = self._current.analysis
        settings = self._current.settings
        found = filter_title(analysis.filter_materials) if analysis else ""
        text = f"The filter is taken to be {found}. " if found else ""
        if analysis and analysis.uncountable:
            text += f"{' and '.join(analysis.uncountable)} cannot be counted on it. "
        kinds = {"Learn it from the map": ""} | {
            kind.title[0].upper() + kind.title[1:]: kind.name for kind in FILTER_KINDS
        }
        if settings.filter not in kinds.values():
            kinds[settings.filter] = settings.filter
        kind = questions.choice(kinds, settings.filter)
        axis = self._current.map.wavenumber
        used = axis[analysis.correction.used(axis)] if analysis else axis
        span = questions.SpanField(settings.range_cm1 or (used[0], used[-1]), (axis[0], axis[-1]))
        offered = span.value

        def accepted() -> None:
            is_learned = span.is_whole or (span.value == offered and not settings.range_cm1)
            self._current.set_filter(kind.currentData(), None if is_learned else span.value)

        questions.ask(self._parent, "Filter and range", text + CHOOSING, {"&Filter": kind, "&Range": span}, accepted)

    def _tighten(self, by: int) -> None:
        self.strictness.setValue(self.strictness.value() + by)

    def _is_marked(self) -> bool:
        return self._has_spectra() and bool(self._current.settings.bare_filter)

    def _mark(self, mask: np.ndarray) -> None:
        self._current.set_bare_filter((*self._current.settings.bare_filter, bounds(mask)))

    def _has_pixel_size(self) -> bool:
        return bool(self._current.map and self._has_spectra() and not self._current.map.separate_points)

    def _ask_pixel_size(self) -> None:
        assert self._current.map
        questions.ask_pixel_size(self._parent, self._current.map.pixel_size_um, self._current.set_pixel_size)
