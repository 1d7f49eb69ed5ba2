"""Particles that are to be measured again: marking them, their places, and attaching the new spectrum."""

from functools import partial
from pathlib import Path

from PySide6.QtCore import Signal

from mpviewer.analysis.review import edits
from mpviewer.analysis.review.record import Attachment
from mpviewer.analysis.review.remeasuring import POSITION_COLUMNS, positions, read_attachment
from mpviewer.formats.units import UnitNeededError
from mpviewer.gui.state.jobs import Job
from mpviewer.gui.state.workspace import Feature, Workspace
from mpviewer.reports.csv_tables import write_csv


class Remeasuring(Feature):
    """The new spectrum is read in the background."""

    unit_needed = Signal(str, object)  # why a file's unit is in doubt, and what to call with that unit

    def __init__(self, workspace: Workspace) -> None:
        super().__init__(workspace)
        self._reading = self._jobs.queue("attach")
        self._current.opened.connect(self._reading.cancel)

    def any_marked(self) -> bool:
        """Whether there are positions to export."""
        analysis = self._current.analysis
        return bool(analysis and any(mark.remeasure for mark in analysis.review.marks.values()))

    def export_positions(self, path: Path) -> None:
        """Writes a CSV row for each marked particle."""
        assert self._current.analysis
        self._current.export(path, write_csv, POSITION_COLUMNS, positions(self._current.analysis))

    def attach(self, number: int, path: Path, unit: str | None = None) -> None:
        """Keeps the file's spectrum with the particle."""

        def work(job: Job) -> Attachment | None:
            try:
                return read_attachment(path, unit)
            except UnitNeededError as error:
                job.report(partial(self.unit_needed.emit, error.doubt(path), partial(self.attach, number, path)))
                return None

        self._reading.start(work, lambda read: read and self._current.edit(edits.attach, number, read))
