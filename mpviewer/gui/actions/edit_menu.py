"""The Edit menu, with the small dialogs that its commands need."""

from functools import partial

from PySide6.QtWidgets import QLineEdit, QMenu, QPlainTextEdit, QWidget

from mpviewer.analysis.particles.particle import FIBRE, FRAGMENT
from mpviewer.analysis.review import edits
from mpviewer.analysis.review.priority import named_by_analyst
from mpviewer.figures.layers import class_title
from mpviewer.formats.spectra import SPECTRUM_SUFFIXES
from mpviewer.gui.actions.commands import Actions, Commands
from mpviewer.gui.actions.relabelling import Relabelling
from mpviewer.gui.dialogs import questions
from mpviewer.gui.dialogs.files import ask_source
from mpviewer.gui.state import preferences
from mpviewer.gui.state.tools.remeasuring import Remeasuring
from mpviewer.gui.state.viewing.reviewer import LimitFit, Reviewer
from mpviewer.gui.state.viewing.selection import Selection
from mpviewer.gui.widgets.theme import configured
from mpviewer.wording import plural

FITTED = """A pixel would be unknown below {:.0%} confidence, where it is now {:.0%}.

On particles left out of the fit, it names {:.0%} of known materials rightly and declines {:.0%} of the unknown ones. \
If you reviewed only the doubtful particles, these shares are lower than the map's.

Use this limit?"""


class EditMenu(Actions):
    """Undo, Redo and the repeated label say in their captions what they would do."""

    def __init__(self, commands: Commands, selection: Selection, reviewer: Reviewer, table: QWidget) -> None:
        super().__init__(commands)
        self._selection = selection
        self._reviewer = reviewer
        queue = reviewer.queue
        stack = self._current.undo_stack
        ready = self._has_analysis
        selected = self._has_particle
        menu = commands.menu_bar.addMenu("&Edit")
        add = partial(commands.add, menu)
        add("undo", "&Undo", reviewer.undo, "Ctrl+Z", lambda: ready() and stack.before)
        add("redo", "&Redo", reviewer.redo, "Ctrl+Y Ctrl+Shift+Z", lambda: ready() and stack.undone)
        menu.addSeparator()
        review = add("review", "Re&view", queue.toggle, "R", lambda: ready() or queue.walking)
        review.setToolTip("Walk through the particles, first those that may change the count of plastics (R)")
        commands.toolbar.addAction(commands.switch(review, lambda: queue.walking))
        commands.toolbar.addSeparator()
        add("accept", "&Accept", reviewer.accept, "A", selected)
        add("relabel", "Re&label…", Relabelling(commands, selection, reviewer, table).ask, "L", selected)
        add("relabel_again", "Relabel as last time", self._relabel_again, "Shift+L", self._can_repeat)
        add("exclude", "E&xclude", reviewer.exclude, "X", selected)
        add("reset", "&Back to the model's answer", reviewer.reset, "Shift+X", selected)
        add("note", "No&te…", self._ask_note, "T", selected)
        shapes = menu.addMenu("Sha&pe")
        commands.follow(shapes.setEnabled, lambda: selection.particle and selection.particle.shape)
        for shape, text in {FIBRE: "&Fibre", FRAGMENT: "F&ragment"}.items():
            action = commands.add(shapes, f"shape_{shape}", text, partial(reviewer.set_shape, shape))
            commands.switch(action, partial(self._has_shape, shape))
        add("select_group", "Select its like among the un&knowns", reviewer.select_group, "Shift+G", self._has_group)
        self._add_remeasuring(menu.addMenu("R&emeasure"))
        menu.addSeparator()
        add("merge", "&Merge", reviewer.merge, "M", self._has_outlines)
        add("split", "&Split", reviewer.split, "S", self._has_outlines)
        add("add_particle", "&Draw a missed particle", reviewer.add, "D", ready)
        add("count_region", "Count only a re&gion", reviewer.limit, "Shift+D", ready)
        add("count_all", "Count the &whole map", partial(self._current.edit, edits.limit, None), needs=self._is_limited)
        menu.addSeparator()
        add("save_library", "Save reviewed particles as a l&ibrary…", self._ask_library, needs=self._can_train)
        add("fit_limit", "&Fit the limit for unknown…", partial(reviewer.fit_limit, self._offer), needs=self._can_fit)
        menu.addSeparator()
        add("history", "&History of edits", self._show_history, needs=ready)
        add("analyst", "Your &name…", self._ask_name)
        commands.refresh_on(selection.changed, queue.toggled, reviewer.relabelled, reviewer.groups.changed)
        self._current.analysed.connect(self._show_captions)
        reviewer.relabelled.connect(self._show_captions)

    def _add_remeasuring(self, menu: QMenu) -> None:
        self.remeasuring = Remeasuring(self._commands.workspace)
        self.remeasuring.unit_needed.connect(partial(questions.ask_unit, self._parent))
        add = partial(self._commands.add, menu)
        add("remeasure", "&Mark or unmark", self._reviewer.toggle_remeasure, "Shift+R", self._has_particle)
        ask = partial(self._ask_export, "Export stage positions", "positions.csv", self.remeasuring.export_positions)
        add("export_positions", "&Export stage positions…", ask, needs=self.remeasuring.any_marked)
        add("attach", "&Attach a spectrum…", self._ask_attachment, needs=self._has_particle)
        add("detach", "&Remove the attached spectrum", self._detach, needs=lambda: self._selection.attachment)

    def _ask_attachment(self) -> None:
        particle = self._selection.particle
        assert particle
        self._selection.select_particle(particle)
        attach = partial(self.remeasuring.attach, particle.id)
        ask_source(self._parent, f"A spectrum of particle {particle.id}", {"Spectra": SPECTRUM_SUFFIXES}, attach)

    def _detach(self) -> None:
        assert self._selection.particle
        self._current.edit(edits.attach, self._selection.particle.id, None)

    def _has_group(self) -> bool:
        return bool(self._reviewer.groups.with_its_like(self._selection.particle))

    def _has_particle(self) -> bool:
        return self._selection.particle is not None

    def _has_shape(self, shape: str) -> bool:
        return bool(self._selection.particle and self._selection.particle.shape == shape)

    def _can_repeat(self) -> bool:
        return self._has_particle() and bool(self._reviewer.last_label)

    def _relabel_again(self) -> None:
        self._reviewer.relabel(self._reviewer.last_label)

    def _has_outlines(self) -> bool:
        return bool(self._current.analysis and not self._current.analysis.map.separate_points)

    def _is_limited(self) -> bool:
        return bool(self._current.analysis and self._current.analysis.review.region)

    def _has_names(self) -> bool:
        analysis = self._current.analysis
        return bool(analysis and analysis.review.marks and any(each.reviewed for each in analysis.particles))

    def _can_train(self) -> bool:
        return self._current.has_spectra and self._has_names()

    def _can_fit(self) -> bool:
        return self._is_idle() and self._has_names()

    def _show_captions(self) -> None:
        analysis = self._current.analysis
        stack = self._current.undo_stack
        actions = self._commands.actions
        actions["undo"].setText(f"&Undo {analysis.review.history[-1].action}" if analysis and stack.before else "&Undo")
        actions["redo"].setText(f"&Redo {stack.undone[-1].history[-1].action}" if stack.undone else "&Redo")
        label = class_title(self._reviewer.last_label).replace("&", "&&")
        actions["relabel_again"].setText(f"Relabel as {label or 'last time'}")

    def _ask_note(self) -> None:
        numbers = self._reviewer.particles.chosen
        particle = self._selection.particle
        assert particle
        note = configured(QLineEdit(particle.note), minimumWidth=360)
        about = f"On {len(numbers):,} particles." if len(numbers) > 1 else f"On particle {particle.id}."
        write = partial(self._current.edit, edits.annotate, numbers)
        questions.ask(self._parent, "Note", about, {"&Note": note}, lambda: write(note.text().strip()))

    def _ask_name(self) -> None:
        name = QLineEdit(preferences.analyst())
        text = "Your edits from now on are recorded under this name."
        questions.ask(
            self._parent, "Your name", text, {"&Name": name}, lambda: preferences.set_analyst(name.text().strip())
        )

    def _ask_library(self) -> None:
        assert self._current.analysis
        particles = plural(len(named_by_analyst(self._current.analysis)), "reviewed particle")
        self._ask_export(f"Save {particles} as a library", "library.csv", self._reviewer.export_library)

    def _offer(self, fit: LimitFit) -> None:
        text = FITTED.format(1 - fit[0], 1 - (self._current.max_uncertainty or 0), *fit[1:])
        questions.ask(self._parent, "Limit for unknown", text, {}, partial(self._current.set_max_uncertainty, fit[0]))

    def _show_history(self) -> None:
        assert self._current.analysis
        lines = [f"{each.when}   {each.who}   {each.text}" for each in self._current.analysis.review.history[::-1]]
        record = configured(QPlainTextEdit("\n".join(lines)), readOnly=True, placeholderText="There are no edits yet.")
        questions.show_page(self._parent, "History of edits, the newest first", record)
