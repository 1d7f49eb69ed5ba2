"""The model that the user has chosen, and the adapted one that stands in for it on one map."""

import threading
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtCore import QObject, QSettings, Signal

import mpviewer
from mpviewer import workflows
from mpviewer.analysis.result import Analysis
from mpviewer.gui.state import preferences
from mpviewer.gui.state.jobs import Job, Jobs
from mpviewer.runtime import freeze_live_objects, preload_torch

if TYPE_CHECKING:
    from mpviewer.model.classifier import Model

SUFFIX = ".safetensors"
# What the first map needs is loaded while the user is still choosing it.
LOADED_WITH_MODEL = "mpviewer.workflows.classify", "mpviewer.analysis.spectra.likeness"


@dataclass
class _LazyModel:
    """Read once, by the first background thread that needs it: importing torch takes seconds."""

    read: Callable[[], "Model"]
    model: "Model | None" = None
    lock: threading.Lock = field(default_factory=threading.Lock)

    def load(self) -> "Model":
        with self.lock:
            if self.model is None:
                self.model = self.read()
            return self.model


def _loaded(model: "Model") -> _LazyModel:
    return _LazyModel(lambda: model, model)


def _kept_with(analysis: Analysis, chosen: _LazyModel) -> "Model":
    usual = chosen.load()
    return workflows.adapt.model_kept_with(analysis, usual)


def _moved(model: _LazyModel, device: str) -> "Model":
    from mpviewer.model.classifier import Model

    return Model(model.load().file, device)


class Models(QObject):
    """Without a `path`, the chosen model is the one that was chosen last time, or else the shipped one."""

    changed = Signal()  # `in_use` has been loaded, or is another
    switched = Signal(object, object)  # by the user: the model before, and an analysis that the new one has made

    def __init__(self, jobs: Jobs, path: Path | None, device: str) -> None:
        super().__init__(jobs)
        self._jobs = jobs
        self._loading = jobs.queue("model", keeps_all=True)
        # Only the CPU is remembered. `auto` takes a card anyway, and does without one that has gone.
        self.device = "cpu" if device == "auto" and QSettings().value("device") == "cpu" else device
        self.path = path  # of the chosen model; None is the shipped one
        self.missing: Path | None = None  # a remembered model whose file has gone
        if not path and (last := str(QSettings().value("model", ""))):
            if Path(last).is_file():
                self.path = Path(last)
            else:
                self.missing = Path(last)
        self._chosen = _LazyModel(partial(self._read_first, self.path))
        self._adapted: _LazyModel | None = None

    @property
    def in_use(self) -> "Model | None":
        """The adapted model if there is one, and else the chosen one. None until it is loaded."""
        return (self._adapted or self._chosen).model

    @property
    def is_adapted(self) -> bool:
        """Whether the model in use belongs to the open analysis."""
        return self._adapted is not None

    def _read(self, path: Path | None) -> "Model":
        preload_torch()
        return mpviewer.load_model(path, self.device)

    def _read_first(self, path: Path | None) -> "Model":
        model = self._read(path)
        from mpviewer.model.execution import single_threaded_numpy

        for name in LOADED_WITH_MODEL:
            import_module(name)
        with single_threaded_numpy():  # its first use searches every library that is loaded
            freeze_live_objects()
        return model

    def load(self, job: Job, adapted: bool = True) -> "Model":
        """On a background thread: the model in use. Work on other maps wants it without `adapted`."""
        model = (self._adapted if adapted and self._adapted else self._chosen).load()
        job.report(self.changed.emit)
        return model

    def ready(self, job: Job) -> "Model":
        """As `load`, but a model that is loaded already is not announced again."""
        return self.in_use or self.load(job)

    def preload(self) -> None:
        """Loads the model before anything needs it."""
        if self.in_use is None and not self._jobs.classifying.busy:
            self._jobs.classifying.start(self.load)

    def follow(self, analysis: Analysis | None) -> None:
        """Uses the adapted model that the analysis keeps. If it keeps none, the chosen one is in use again."""
        if analysis and self.in_use and self.in_use.file.sha256 == analysis.model_sha256 and self._adapted:
            return
        if analysis and analysis.adapted_model:
            self._adapted = _LazyModel(partial(_kept_with, analysis, self._chosen))
        else:
            self._adapted = None
        self.changed.emit()

    def _switch(self, chosen: _LazyModel, adapted: _LazyModel | None, known: Analysis | None = None) -> None:
        before = self.in_use
        self._chosen = chosen
        self._adapted = adapted
        self.changed.emit()
        self.switched.emit(before, known)

    def use_adapted(self, model: "Model | None", known: Analysis | None) -> None:
        """For this map only. None goes back to the chosen model. `known` is an analysis that it has already made."""
        self._switch(self._chosen, _loaded(model) if model else None, known)

    def use(self, model: "Model") -> None:
        """For every map, until the window closes."""
        self._switch(_loaded(model), None)

    def adopt(self, path: Path | None, model: "Model") -> None:
        """Uses the model that is saved in `path`, also at the next start."""
        self.path = path
        QSettings().setValue("model", str(path or ""))
        if path:
            preferences.remember(preferences.RECENT_MODELS, path)
        self.use(model)

    def choose(self, path: Path | None) -> None:
        """Reads and adopts a model. None is the shipped one. If the file is refused, the model in use stays."""
        self._loading.start(lambda job: self._read(path), partial(self.adopt, path))

    def use_device(self, device: str) -> None:
        """Moves the models to a device that `load_model` knows, also at the next start. No result changes."""
        self.device = device
        QSettings().setValue("device", device)
        self._chosen = _LazyModel(partial(_moved, self._chosen, device))
        if self._adapted:
            self._adapted = _LazyModel(partial(_moved, self._adapted, device))
        self._loading.start(self.load)

    def folder(self) -> Path:
        """Where dialogs for models start."""
        folders = [path.parent for path in preferences.recent(preferences.RECENT_MODELS)]
        return next((folder for folder in [*folders, preferences.last_folder()] if folder.is_dir()), Path.home())

    def check_target(self, then: Callable[[Path], object], path: Path) -> None:
        """Calls `then` with the path, unless a model must not be written there."""
        from mpviewer.model.file import check_target

        self._loading.start(lambda job: check_target(path, may_replace=True), lambda _: then(path))

    def save_in_use(self, path: Path) -> None:
        """Writes the model in use to a file, and adopts it."""
        from mpviewer.model.file import write_model_file

        if model := self.in_use:
            self._jobs.exporting.start(
                lambda job: write_model_file(model.file, path), lambda _: self.adopt(path, model)
            )
