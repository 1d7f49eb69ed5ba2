"""Training from the window: choose a library, say what its new materials are, and name the model."""

from collections import Counter
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtWidgets import QComboBox, QHeaderView, QMenu, QTreeWidget, QTreeWidgetItem

from mpviewer import workflows
from mpviewer.errors import InputError, naming
from mpviewer.formats.units import UnitNeededError
from mpviewer.gui.actions.commands import Actions, Commands
from mpviewer.gui.dialogs import questions
from mpviewer.gui.dialogs.files import TABLES, ask_model_target, ask_source
from mpviewer.gui.state.jobs import Job
from mpviewer.gui.widgets.theme import configured
from mpviewer.materials import OTHER

if TYPE_CHECKING:
    from mpviewer.library.labelled import Library
    from mpviewer.model.classifier import Model
    from mpviewer.training.fine_tuning.tuning import FineTuned, TrainingSet

ABOUT = (
    "Say what each new material is: only plastics enter plastic totals, and a filter is looked for beneath the "
    "particles. Training takes about a minute."
)


class TrainingActions(Actions):
    """The new model is saved, and is then the chosen one."""

    def __init__(self, commands: Commands, menu: QMenu) -> None:
        super().__init__(commands)
        menu.addSeparator()
        ask = partial(ask_source, self._parent, "A table of labelled spectra", TABLES, self.read)
        commands.add(menu, "train_table", "&Train from a table…", ask, "Ctrl+T", self._is_idle)
        ask = partial(
            ask_source, self._parent, "A folder with a subfolder of spectra for each material", None, self.read
        )
        commands.add(menu, "train_folder", "Train from a &folder…", ask, needs=self._is_idle)

    def read(self, path: Path, unit: str | None = None) -> None:
        """Reads labelled spectra, and then asks how to train on them. The question gives the reader's notes."""

        def work(job: Job) -> None:
            base = self._models.load(job)
            from mpviewer.library.reading import read_library
            from mpviewer.training.fine_tuning.tuning import training_set_of

            try:
                library = read_library(path, unit)
            except UnitNeededError as error:
                job.report(partial(questions.ask_unit, self._parent, error.doubt(path), partial(self.read, path)))
                return
            with naming(path):
                training_sets = [training_set_of(base, library, {}, afresh=False)]
            with suppress(InputError):  # grades that count together may be too few apart
                training_sets.append(training_set_of(base, library, {}, afresh=True))
            job.report(partial(self._ask_how, path, base, library, training_sets))

        self._jobs.working.start(work)

    def _ask_how(self, path: Path, base: "Model", library: "Library", training_sets: "list[TrainingSet]") -> None:
        from mpviewer.training.fine_tuning.user_materials import Kind, kind_of

        table = configured(QTreeWidget(), rootIsDecorated=False, minimumWidth=460, accessibleName="Materials")
        table.setHeaderLabels(["Material", "Spectra", "Is"])
        table.header().setSectionResizeMode(QHeaderView.ResizeMode.Stretch)
        start = questions.choice({f"Extend {base.file.name}": False, "Afresh, with these materials alone": True}, False)
        start.setEnabled(len(training_sets) > 1)
        boxes: dict[str, QComboBox] = {}

        def fill() -> None:
            named, kinds = training_sets[start.currentIndex()]
            chosen = {name: kind_of(each).value for name, each in self._current.materials.items()}  # as in a review
            chosen |= {name: box.currentData() for name, box in boxes.items()}
            boxes.clear()
            table.clear()
            for name, count in Counter(named.material.tolist()).items():
                item = QTreeWidgetItem(table, [name, f"{count:,}", "none of the classes" if name == OTHER else "known"])
                if name in kinds:
                    item.setText(2, "")
                    options = {kind.value: kind.value for kind in Kind}
                    stated = kinds[name]
                    boxes[name] = questions.open_choice(options, chosen.get(name) or (stated and stated.value))
                    boxes[name].currentIndexChanged.connect(allow)
                    table.setItemWidget(item, 2, boxes[name])
            allow()

        def allow() -> None:
            ok.setEnabled(all(box.currentData() for box in boxes.values()))

        def accepted() -> None:
            kinds = {name: Kind(box.currentData()) for name, box in boxes.items()}
            train = partial(self._train, path, base, library, kinds, start.currentData())
            ask_model_target(self._parent, self._models, path.stem, train)

        text = "\n\n".join([*training_sets[0][0].notes, ABOUT])
        ok = questions.ask(self._parent, "Train", text, {"&Start": start, "&Materials": table}, accepted)
        fill()
        start.currentIndexChanged.connect(fill)

    def _train(self, path: Path, base: "Model", library: "Library", kinds: dict, afresh: bool, out: Path) -> None:
        def work(job: Job) -> "FineTuned":
            progress = partial(self._jobs.report, job, "Training…")
            return workflows.train.to_file(base, library, path, out, kinds, afresh, progress)

        def done(trained: "FineTuned") -> None:
            self._models.adopt(out, trained.model)
            questions.show_message(self._parent, "\n\n".join([f"{trained.model.name} is now in use.", *trained.report]))

        self._jobs.working.start(work, done)
