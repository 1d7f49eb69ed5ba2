"""The lab's reference libraries, which are remembered, and how they are searched."""

import json
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from PySide6.QtCore import QObject, QSettings, Signal

from mpviewer import workflows
from mpviewer.errors import InputError, describe
from mpviewer.formats.units import UnitNeededError
from mpviewer.gui.state.jobs import Job, Jobs
from mpviewer.gui.state.messages import Messages
from mpviewer.gui.state.models import Models
from mpviewer.model.search.similarity import SearchOptions
from mpviewer.wording import plural

if TYPE_CHECKING:
    from mpviewer.model.classifier import Model
    from mpviewer.model.search.engine import References
    from mpviewer.workflows.search import OpenLibrary

ALL = "all"
TEMPLATES = "templates"


def _stored(key: str) -> dict[str, Any]:
    return dict(json.loads(str(QSettings().value(key, "{}"))))


class Libraries(QObject):
    """They are read in the background once the model is loaded. One that cannot be read then stays in the list."""

    changed = Signal()
    unit_needed = Signal(str, object)  # why a file's unit is in doubt, and what to call with that unit

    def __init__(self, jobs: Jobs, messages: Messages, models: Models) -> None:
        super().__init__(jobs)
        self._messages = messages
        self._models = models
        self._reading = jobs.queue("library", keeps_all=True)
        self.listed: dict[str, str | None] = _stored("libraries")  # the unit that the user gave, by path
        self.opened: dict[str, OpenLibrary] = {}
        self.refusals: dict[str, str] = {}
        self.scope = ALL  # or TEMPLATES, or a path
        self.options = SearchOptions()
        self._unread = list(self.listed)
        models.changed.connect(self._read_remembered)

    def searched(self, model: "Model") -> "list[References]":
        """On a background thread: the libraries in `scope`, or the model's templates if there are none."""
        chosen = [each.references for path, each in list(self.opened.items()) if self.scope in (ALL, path)]
        return chosen or [model.matcher]

    def _read_remembered(self) -> None:
        while self._unread and self._models.in_use:
            path = self._unread.pop(0)
            if path in self.listed:
                self._read(path, self.listed[path], is_new=False)

    def add(self, path: Path, unit: str | None = None) -> None:
        """Reads a file or folder of references, again if it is listed already, and remembers it."""
        self._messages.say(f"Reading the library {path.name}…")
        self._read(str(path.absolute()), unit or self.listed.get(str(path.absolute())), is_new=True)

    def _read(self, path: str, unit: str | None, is_new: bool) -> None:
        def work(job: Job) -> "OpenLibrary | InputError | OSError":
            self._models.ready(job)
            try:
                return workflows.search.open_library(Path(path), unit, job.check)
            except (InputError, OSError) as error:
                return error

        def done(result: "OpenLibrary | InputError | OSError") -> None:
            if not (is_new or path in self.listed):
                return
            if is_new and isinstance(result, UnitNeededError):
                self.unit_needed.emit(result.doubt(Path(path)), partial(self.add, Path(path)))
            elif is_new and isinstance(result, Exception):
                self._messages.fail(result)
            elif isinstance(result, Exception):
                self.refusals[path] = describe(result, Path(path))
            else:
                self._take(path, unit, result, is_new)
            self.changed.emit()

        self._reading.start(work, done)

    def _take(self, path: str, unit: str | None, library: "OpenLibrary", is_new: bool) -> None:
        self.refusals.pop(path, None)
        self.opened[path] = library
        if is_new:
            self.scope = ALL
            self.listed[path] = unit
            self._remember()
            added = f"Added {library.references.title}, with {plural(len(library.references), 'reference')}."
            self._messages.say(" ".join([added, *library.notes]))

    def _remember(self) -> None:
        QSettings().setValue("libraries", json.dumps(self.listed))

    def remove(self, path: str) -> None:
        """Forgets a library. Its files stay."""
        for table in (self.listed, self.opened, self.refusals):
            table.pop(path, None)
        self.scope = ALL if self.scope == path else self.scope
        self._remember()
        self.changed.emit()

    def set_scope(self, scope: str) -> None:
        """ALL, TEMPLATES, or the path of one library."""
        self.scope = scope
        self.changed.emit()

    def set_options(self, **changes: Any) -> None:
        """Changes fields of `options`."""
        self.options = replace(self.options, **changes)
        self.changed.emit()

    def stated_kind(self, name: str) -> str | None:
        """What a library says that a name is, if it does: a plastic, not a plastic or a filter."""
        return next((each.kinds[name] for each in self.opened.values() if name in each.kinds), None)

    def meaning(self, name: str) -> tuple[str, bool] | None:
        """The material that the user last counted a reference's name as, and whether that is a plastic."""
        stored = _stored("meanings").get(name)
        return (stored[0], stored[1]) if stored else None

    def set_meaning(self, name: str, material: str, plastic: bool) -> None:
        """Remembers what `meaning` gives."""
        QSettings().setValue("meanings", json.dumps(_stored("meanings") | {name: (material, plastic)}))

    def close(self) -> None:
        """Stops reading, which may take many seconds."""
        self._reading.cancel()
