"""How well the model does: against reviewed maps, or on labelled spectra."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtCore import QSize
from PySide6.QtWidgets import QWidget

from mpviewer import workflows
from mpviewer.errors import InputError
from mpviewer.formats.units import UnitNeededError
from mpviewer.gui.dialogs import questions
from mpviewer.gui.dialogs.files import TABLES, ask_source
from mpviewer.gui.state.jobs import Job
from mpviewer.gui.state.workspace import Workspace
from mpviewer.gui.widgets import layouts
from mpviewer.gui.widgets.result_tables import ResultTables
from mpviewer.gui.widgets.side_window import SideWindow
from mpviewer.gui.widgets.theme import plain_label

if TYPE_CHECKING:
    from mpviewer.reports.content.table import Table
    from mpviewer.reports.content.validation import Validation

EMPTY = (
    "Review every particle of a map, and draw those that the model missed. The model's own result is then scored "
    "against yours. Or score it on spectra whose materials you know."
)


@dataclass(frozen=True)
class Scored:
    """All that the window shows, and what writes it into a folder and says so."""

    name: str
    summary: str
    tables: Sequence["Table"]
    remarks: Sequence[str]
    write: Callable[[Path], str]


def _validated(validation: "Validation") -> Scored:
    def write(parent: Path) -> str:
        from mpviewer.reports.validation import issue_validation

        issued = issue_validation(workflows.validate.usual_folder(parent), validation)
        return f"Validation: {workflows.report.told(issued)}"

    summary = "  ·  ".join(f"{value} {what}" for value, what, _ in validation.headline)
    if any(each.unreviewed for each in validation.maps):
        summary += f"\n{validation.remarks[0]}"
    return Scored(f"Validation on {validation.title}", summary, validation.tables, validation.remarks, write)


class ScoresView(SideWindow):
    """It shows the last validation or evaluation."""

    def __init__(self, parent: QWidget, workspace: Workspace) -> None:
        super().__init__(parent, "Validation", QSize(1040, 620))
        self._workspace = workspace
        self._scored: Scored | None = None
        self.name = plain_label(bold=True, scale=1.4, wrap=True)
        self.summary = plain_label(EMPTY, wrap=True)
        self.activity = plain_label(faint=True, wrap=True)
        self.tables = ResultTables()
        ask_folder = partial(ask_source, self, "A folder of reviewed results", None, self.validate_folder)
        ask_table = partial(ask_source, self, "A table of labelled spectra", TABLES, self.evaluate)
        ask_library = partial(ask_source, self, "A folder with a subfolder for each material", None, self.evaluate)
        sources = layouts.row(
            plain_label("Score the model on"),
            self.button("open", "The &open map's review", self.validate_open),
            self.button("folder", "&Reviewed results…", ask_folder, "Every reviewed result in a campaign's folder"),
            self.button("table", "A &table of spectra…", ask_table, "With a label for each"),
            self.button("library", "A &folder of spectra…", ask_library, "With a subfolder for each material"),
            None,
        )
        save = self.button("save", "&Save report…", partial(ask_source, self, "Where to put it", None, self._save))
        bottom = layouts.row(self.activity, save, grows=self.activity)
        self.setLayout(layouts.column(sources, self.name, self.summary, self.tables, bottom, grows=self.tables))
        workspace.messages.said.connect(self.activity.setText)
        for signal in (workspace.jobs.busy_changed, workspace.current.analysed):
            signal.connect(self._refresh_buttons)
        self._refresh_buttons()

    def _refresh_buttons(self) -> None:
        is_idle = not self._workspace.jobs.working.busy
        analysis = self._workspace.current.analysis
        for button in self.buttons.values():
            button.setEnabled(is_idle)
        self.buttons["open"].setEnabled(is_idle and bool(analysis and analysis.review.edits))
        self.buttons["save"].setEnabled(self._scored is not None)

    def _show(self, scored: Scored | None) -> None:
        if scored:
            self._scored = scored
            self.name.setText(scored.name)
            self.summary.setText(scored.summary)
            self.tables.show_tables(scored.tables, scored.remarks)

    def validate_open(self) -> None:
        """Against the review of the open map, as it stands."""
        analysis = self._workspace.current.analysis
        if analysis:
            self._workspace.jobs.working.start(lambda job: _validated(workflows.validate.of_own(analysis)), self._show)

    def validate_folder(self, folder: Path) -> None:
        """Against every reviewed result in the folder."""
        work = self._workspace.jobs.working
        work.start(lambda job: _validated(workflows.validate.validate([], [folder])), self._show)

    def evaluate(self, path: Path, unit: str | None = None) -> None:
        """On labelled spectra, with the window's model and strictness."""
        limit = self._workspace.current.settings.max_uncertainty

        def work(job: Job) -> Scored | None:
            model = self._workspace.models.load(job)
            try:
                library, score = workflows.evaluate.evaluate(model, path, unit, limit)
            except UnitNeededError as error:
                job.report(partial(questions.ask_unit, self, error.doubt(path), partial(self.evaluate, path)))
                return None

            def write(parent: Path) -> str:
                folder = parent / f"{path.stem} evaluation"
                if folder.exists():
                    raise InputError("exists already, and is not written over; choose another place", folder)
                workflows.score_files.prepare_folder(folder, path)
                workflows.evaluate.write_evaluation(folder, model.name, library, score)
                return f"Saved {folder}"

            summary = "  ·  ".join(workflows.evaluate.main_figures(score))
            return Scored(
                f"{model.name} on {path.name}", summary, workflows.evaluate.tables(score), library.notes, write
            )

        self._workspace.jobs.working.start(work, self._show)

    def _save(self, parent: Path) -> None:
        scored = self._scored
        assert scored
        self._workspace.jobs.exporting.start(lambda job: scored.write(parent), self._workspace.messages.say)
