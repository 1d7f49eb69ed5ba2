"""What other methods make of the open map."""

from functools import partial
from pathlib import Path

from PySide6.QtCore import Signal

from mpviewer import workflows
from mpviewer.figures.disagreement import SecondOpinion
from mpviewer.formats.units import UnitNeededError
from mpviewer.gui.state.jobs import Job
from mpviewer.gui.state.workspace import Feature, Workspace

FOUND = "found"  # simulated spectra of the materials on the map
EVERY = "every"  # simulated spectra of all that the model knows


class Comparison(Feature):
    """The transformer's side of each opinion follows the strictness and the model."""

    compared = Signal(object)  # a new opinion
    revised = Signal(object)  # an opinion, against the analysis as it now stands
    unit_needed = Signal(str, object)  # why a library's unit is in doubt, and what to call with that unit

    def __init__(self, workspace: Workspace) -> None:
        super().__init__(workspace)
        self.opinions: dict[str, SecondOpinion] = {}  # by title, the latest last
        self._current.opened.connect(self.opinions.clear)
        self._current.analysed.connect(self._follow)

    @property
    def latest(self) -> SecondOpinion:
        """The opinion that was asked for last. There must be one."""
        return [*self.opinions.values()][-1]

    def compare(self, method: str, normalisation: str, source: Path | str, unit: str | None = None) -> None:
        """Fits the method and classifies the map with it. `source` is a library, FOUND or EVERY."""
        analysis = self._current.analysis
        model = self._models.in_use
        if not analysis or not model:
            return

        def work(job: Job) -> SecondOpinion | None:
            from mpviewer.evaluation.methods import METHODS, Choice

            choice = Choice(method, normalisation)
            progress = partial(self._jobs.report, job, f"{METHODS[method].title}…")
            if isinstance(source, str):
                return workflows.compare.on_map_from_simulation(analysis, model, choice, source == EVERY, progress)
            try:
                return workflows.compare.on_map_from_library(analysis, model, choice, source, unit, progress)
            except UnitNeededError as error:
                again = partial(self.compare, method, normalisation, source)
                job.report(partial(self.unit_needed.emit, error.doubt(source), again))
                return None

        self._jobs.working.start(work, self._finish)

    def _finish(self, opinion: SecondOpinion | None) -> None:
        if opinion and self._current.map and opinion.analysis.map.spectra is self._current.map.spectra:
            self.opinions.pop(opinion.title, None)
            self.opinions[opinion.title] = opinion
            self.compared.emit(opinion)
            self._follow()
            self._messages.say(self.latest.summary)

    def _follow(self) -> None:
        if analysis := self._current.analysis:
            for title, opinion in self.opinions.items():
                before = opinion.analysis
                if before.pixels is not analysis.pixels or before.max_uncertainty != analysis.max_uncertainty:
                    self.opinions[title] = opinion.against(analysis)
                    self.revised.emit(self.opinions[title])
