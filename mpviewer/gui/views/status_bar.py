"""The status bar: what is going on, what is under the cursor, and where the model runs."""

from functools import partial

from PySide6.QtWidgets import QProgressBar, QPushButton, QSizePolicy, QStatusBar

from mpviewer.gui.state.jobs import JobQueue
from mpviewer.gui.state.viewing.selection import Pixel
from mpviewer.gui.state.workspace import Workspace
from mpviewer.gui.views.prediction_panel import pixel_answer
from mpviewer.gui.widgets.theme import configured, plain_label, show_progress
from mpviewer.wording import plural

MESSAGE_MS = 8000


class StatusBar(QStatusBar):
    """A passing message covers the activity and the readout."""

    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self._current = workspace.current
        self._jobs = workspace.jobs
        self._models = workspace.models
        self.activity = plain_label()
        self.readout = plain_label()
        self.device = plain_label(faint=True)
        self.progress = configured(QProgressBar(), maximumWidth=160, maximumHeight=16)
        self.cancel = QPushButton("Cancel")
        self.readout.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        self.setMinimumHeight(self.cancel.sizeHint().height() + 6)  # or the map would jump when the button goes
        self.setContentsMargins(4, 0, 0, 0)
        self.addWidget(self.activity)
        self.addWidget(self.readout, 1)
        for widget in (self.progress, self.cancel, self.device):
            self.addPermanentWidget(widget)
        self.cancel.clicked.connect(self._jobs.cancel)
        workspace.messages.said.connect(lambda text: self.showMessage(text, MESSAGE_MS))
        self._jobs.progressed.connect(self._show_work)
        self._work = "", 0.0
        for signal in (self._current.progressed, self._current.analysed, self._models.changed, self._jobs.busy_changed):
            signal.connect(self._refresh)
        for queue in (self._jobs.opening, self._jobs.working):
            queue.busy_changed.connect(partial(self._make_way, queue))
        self._refresh()

    def _make_way(self, queue: JobQueue) -> None:
        """A message would hide what has begun."""
        if queue.busy:
            self.clearMessage()

    def _show_work(self, doing: str, share: float) -> None:
        self._work = doing, share
        self._refresh()

    def _activity(self) -> str:
        if self._jobs.working.busy:
            return self._work[0] or "Working…"
        if self._jobs.opening.busy or self._jobs.exporting.busy:
            return "Opening…" if self._jobs.opening.busy else "Exporting…"
        if self._jobs.classifying.busy:
            return "Classifying…" if self._models.in_use else "Loading the model…"
        if analysis := self._current.analysis:
            total = len(analysis.particles)
            plastic = sum(particle.plastic for particle in analysis.particles)
            return f"{plural(total, 'particle')}, {plastic:,} of plastic"
        return "Not classified. Press F5 to classify." if self._current.map and not self._current.refusal else ""

    def _refresh(self) -> None:
        spectral_map = self._current.map
        working = self._jobs.working.busy
        cancellable = working or self._jobs.opening.busy or (self._jobs.classifying.busy and spectral_map is not None)
        if not working:
            self._work = "", 0.0
        share = self._work[1]
        if not working and spectral_map and self._jobs.classifying.busy and self._current.pixels:
            share = self._current.pixels_done / spectral_map.spectrum_number.size
        self.progress.setVisible(cancellable or self._jobs.exporting.busy)
        show_progress(self.progress, round(1000 * share), 1000 if share else 0)
        self.cancel.setVisible(cancellable)
        self.activity.setText(self._activity())
        model = self._models.in_use
        self.device.setText(f"{model.name} on {model.device_title}" if model else "")

    def show_pixel(self, pixel: Pixel | None) -> None:
        """Says where the pixel under the cursor is, and what it is. None clears the readout."""
        spectral_map = self._current.map
        analysis = self._current.analysis
        parts = []
        if pixel and spectral_map:
            parts.append("Row {}, column {}".format(*pixel))
            if spectral_map.stage_um is not None and spectral_map.spectrum_number[pixel] >= 0:
                parts.append("stage {:.0f}, {:.0f} µm".format(*spectral_map.stage_um[pixel]))
            parts.append(", ".join(filter(None, pixel_answer(self._current, pixel))))
            if analysis and analysis.particle_id[pixel]:
                parts.append(f"particle {analysis.particle_id[pixel]}")
        self.readout.setText("".join(f"  ·  {part}" for part in parts if part))
