"""Each edit as the analyst asks for it: on the chosen particles, or on what is drawn."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from PySide6.QtCore import Signal

from mpviewer.analysis.result import Analysis
from mpviewer.analysis.review import edits
from mpviewer.analysis.review.priority import limit_examples
from mpviewer.analysis.review.record import CitedHit
from mpviewer.analysis.spectra.queries import particle_queries
from mpviewer.errors import InputError
from mpviewer.figures.layers import class_title
from mpviewer.gui.state.jobs import Job
from mpviewer.gui.state.viewing.drawing import Drawing, Shape
from mpviewer.gui.state.viewing.particle_list import ParticleList
from mpviewer.gui.state.viewing.review_queue import ReviewQueue
from mpviewer.gui.state.viewing.selection import Selection
from mpviewer.gui.state.viewing.unknown_groups import UnknownGroups
from mpviewer.gui.state.workspace import Feature, Workspace
from mpviewer.materials import MATERIALS, OTHER, UNKNOWN
from mpviewer.model.search.similarity import TEMPLATES, Hit

TOO_FEW = (
    "To fit the limit, first accept or relabel {0} particles as the model's materials, and {0} as unknown or others. "
    "So far there are {1} and {2}."
)
LimitFit = tuple[float, float, float]  # the limit, the share of knowns named rightly, and of unknowns declined


def _cited(hit: Hit, quality: float) -> CitedHit:
    name = class_title(hit.name) if hit.library == TEMPLATES else hit.name
    return CitedHit(name, hit.library, round(quality, 4))


class Reviewer(Feature):
    """After an edit it selects what the edit made, or during a review the next particle in the queue."""

    relabelled = Signal()  # `last_label`

    def __init__(self, workspace: Workspace, selection: Selection, drawing: Drawing) -> None:
        super().__init__(workspace)
        self._selection = selection
        self._drawing = drawing
        self.groups = UnknownGroups(workspace)
        self.particles = ParticleList(workspace, selection, self.groups)
        self._citing = self._jobs.queue("cite", keeps_all=True)
        self._current.opened.connect(self._citing.cancel)
        self.queue = ReviewQueue(workspace, selection, self.particles)
        self.last_label = ""

    def _decide(self, edit: Callable[..., Analysis], *details: Any, numbers: Sequence[int] = ()) -> None:
        chosen = numbers or self.particles.chosen
        if chosen and self._current.edit(edit, chosen, *details):
            if self.queue.walking:
                self.queue.go_on()
            else:
                self._show(tuple(chosen))

    def accept(self) -> None:
        """The chosen particles are what they are now called."""
        self._decide(edits.accept)

    def exclude(self) -> None:
        """The chosen particles are not to be counted."""
        self._decide(edits.exclude)

    def reset(self) -> None:
        """The chosen particles go back to the model's answer."""
        self._current.edit(edits.reset, self.particles.chosen)

    def relabel(self, material: str, hits: Mapping[int, CitedHit] | None = None) -> None:
        """The chosen particles are of this class. With `hits`, the particles are those whose numbers it has."""
        self._rename(edits.relabel, material, material, hits)

    def _rename(
        self, edit: Callable[..., Analysis], material: object, name: str, hits: Mapping[int, CitedHit] | None
    ) -> None:
        self.last_label = name
        self._decide(partial(edit, hits=hits), material, numbers=list(hits or ()))
        self.relabelled.emit()

    def _class_name(self, text: str) -> str:
        """The text is read as training reads a label, so nylon is PA."""
        from mpviewer.library.labelled import library_of
        from mpviewer.training.fine_tuning.user_materials import with_class_names

        label = np.array([text])
        library = library_of(np.zeros(1), np.zeros((1, 1)), label, label)
        name = str(with_class_names(library, self._current.materials, True).material[0])
        return UNKNOWN if name == OTHER else name

    def known_label(self, text: str) -> str | None:
        """The class of the analysis that this text spells, if there is one."""
        with suppress(InputError):
            name = self._class_name(text)
            if self._current.analysis and name in edits.labels(self._current.analysis):
                return name
        return None

    def name_as(self, text: str, plastic: bool, hits: Mapping[int, CitedHit] | None = None) -> None:
        """As `relabel`, for any name. One that spells no class becomes a new material, which is `plastic` or not."""
        from mpviewer.analysis.review.user_materials import relabel_as_new
        from mpviewer.training.fine_tuning.user_materials import Kind, user_materials

        if not (text and (analysis := self._current.analysis)):
            return
        try:
            name = self._class_name(text)
        except InputError as error:
            self._messages.fail(error)
            return
        if name in edits.labels(analysis):
            self.relabel(name, hits)
        else:
            earlier = [each for each in analysis.materials.values() if each.name not in MATERIALS]
            new = user_materials({name: Kind.PLASTIC if plastic else Kind.NOT_PLASTIC}, earlier)[-1]
            self._rename(relabel_as_new, analysis.materials.get(name, new), name, hits)

    def name_after(self, hit: Hit, numbers: Sequence[int], material: str, plastic: bool) -> None:
        """As `name_as`, for these particles. Each is kept with its own hit quality for the hit's name."""
        analysis = self._current.analysis
        model = self._models.in_use
        assert analysis and model
        if len(numbers) == 1 and self._selection.whole_particle:
            self.name_as(material, plastic, {numbers[0]: _cited(hit, hit.quality)})
            return
        options = replace(self._libraries.options, top=1, name=hit.name)

        def work(job: Job) -> dict[int, CitedHit]:
            from mpviewer.model.search.engine import search_all

            libraries = [each for each in self._libraries.searched(model) if each.title == hit.library]
            cited = {}
            for number, query in zip(numbers, particle_queries(analysis, numbers, job.check), strict=True):
                job.check()
                quality = max((each.quality for each in search_all(libraries, *query, options)), default=0.0)
                cited[number] = _cited(hit, quality)
            return cited

        def done(cited: dict[int, CitedHit]) -> None:
            if self._current.analysis and self._current.analysis.all_particle_id is analysis.all_particle_id:
                self.name_as(material, plastic, cited)
            else:
                self._messages.say("Nothing was named, because the particles changed meanwhile.")

        self._citing.start(work, done)

    def select_group(self) -> None:
        """Chooses the selected particle together with the unknown ones that are like it."""
        if particle := self._selection.particle:
            self._selection.select_particle(particle, self.groups.with_its_like(particle))

    def toggle_remeasure(self) -> None:
        """Marks the chosen particles for another measurement, or unmarks them if the selected one is marked."""
        if particle := self._selection.particle:
            self._decide_later(edits.set_remeasure, not particle.remeasure)

    def _decide_later(self, edit: Callable[..., Analysis], *details: Any) -> None:
        if self._current.edit(edit, self.particles.chosen, *details) and self.queue.walking:
            self.queue.step(1)

    def set_shape(self, shape: str) -> None:
        """The chosen particles are fibres, or fragments."""
        self._current.edit(edits.set_shape, self.particles.chosen, shape)

    def _show(self, numbers: tuple[int, ...]) -> None:
        """Selects one of these, so that the analyst sees what an edit did."""
        assert self._current.analysis
        wanted = set(numbers)
        selected = self._selection.particle
        candidates = (*([selected] if selected else []), *self._current.analysis.all_particles)
        if particle := next((each for each in candidates if each.id in wanted), None):
            self._selection.select_particle(particle)

    def _reshape(self, edit: Callable[..., Analysis], *details: Any) -> None:
        if self._current.edit(edit, *details) and self._current.analysis:
            self._show(self._current.analysis.review.history[-1].particles)

    def undo(self) -> None:
        """Takes the last edit back, and selects its particle."""
        assert self._current.analysis
        entry = self._current.analysis.review.history[-1]
        self._current.undo()
        self._show(entry.particles)

    def redo(self) -> None:
        """Makes the undone edit again, and selects its particle."""
        self._current.redo()
        assert self._current.analysis
        self._show(self._current.analysis.review.history[-1].particles)

    def _crossed(self, line: np.ndarray) -> list[int]:
        """The particles under a line, the one with most of it first."""
        analysis = self._current.analysis
        under = analysis.all_particle_id[line] if analysis else np.zeros(0, int)
        numbers, counts = np.unique(under[under > 0], return_counts=True)
        return numbers[(-counts).argsort(kind="stable")].tolist()

    def merge(self) -> None:
        """Merges the chosen particles if there are several, and else asks for a line through some."""
        if len(self.particles.chosen) > 1:
            self._reshape(edits.merge, self.particles.chosen)
        else:
            prompt = "Draw a line through the particles to merge."
            self._drawing.toggle(Shape.STROKE, prompt, lambda line: self._reshape(edits.merge, self._crossed(line)))

    def _cut(self, line: np.ndarray) -> None:
        crossed = self._crossed(line)
        selected = self.particles.chosen[:1]
        if numbers := [number for number in selected if number in crossed] or crossed or selected:
            self._reshape(edits.split, numbers[0], line)
        else:
            self._messages.say("The line crosses no particle.")

    def split(self) -> None:
        """Asks for a line across a particle, and cuts it there."""
        self._drawing.toggle(Shape.STROKE, "Draw a line across the particle to split.", self._cut)

    def add(self) -> None:
        """Asks for the outline of a missed particle."""
        self._drawing.toggle(Shape.REGION, "Draw round the missed particle.", partial(self._reshape, edits.add))

    def limit(self) -> None:
        """Asks for the region to count."""
        self._drawing.toggle(Shape.REGION, "Draw round the region to count.", partial(self._current.edit, edits.limit))

    def export_library(self, path: Path) -> None:
        """Writes the spectra of the particles that the analyst has named, as a table to train from."""

        def write(path: Path, analysis: Analysis) -> None:
            from mpviewer.reports.reviewed_library import write_library

            write_library(path, analysis)

        self._current.export(path, write, self._current.analysis)

    def fit_limit(self, done: Callable[[LimitFit], object]) -> None:
        """Fits the limit for unknown to the reviewed particles, in the background."""
        analysis = self._current.analysis
        model = self._models.in_use
        assert analysis

        def work(job: Job) -> LimitFit:
            from mpviewer.training.calibration import FOLDS, fit_limit

            if model is None:
                raise InputError("The limit can be fitted once the model has loaded.")
            uncertainty, right, known = limit_examples(analysis, model.classes)
            if min(known.sum(), (~known).sum()) < FOLDS:
                raise InputError(TOO_FEW.format(FOLDS, known.sum(), (~known).sum()))
            return fit_limit(uncertainty, right, known)

        self._jobs.working.start(work, done)
