"""The strip above the map while the analyst walks through the queue: how far it has come, and what to press."""

from PySide6.QtCore import Qt
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QProgressBar, QPushButton, QSizePolicy, QWidget

from mpviewer.gui.state.viewing.particle_list import ParticleList
from mpviewer.gui.state.viewing.review_queue import ReviewQueue
from mpviewer.gui.widgets.layouts import row
from mpviewer.gui.widgets.theme import configured, plain_label, show_progress


class ReviewBar(QWidget):
    """It is hidden outside a review."""

    def __init__(self, queue: ReviewQueue, particles: ParticleList) -> None:
        super().__init__()
        self._queue = queue
        self._particles = particles
        self.progress = configured(QProgressBar(), textVisible=False, maximumWidth=120, maximumHeight=10)
        self.count = plain_label(bold=True)
        self.count.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        self._row = row(self.progress, self.count, grows=self.count, margins=(2, 0, 0, 0), spacing=6)
        self.setLayout(self._row)
        queue.toggled.connect(self._show)
        particles.changed.connect(self._show)
        self._show()

    def add_button(self, text: str, action: QAction) -> None:
        """A button that names the action's key, and leaves the keyboard where it is."""
        button = QPushButton(f"{text} ({action.shortcut().toString()})")
        self._row.addWidget(configured(button, focusPolicy=Qt.FocusPolicy.NoFocus, enabled=action.isEnabled()))
        button.clicked.connect(action.trigger)
        action.enabledChanged.connect(button.setEnabled)

    def _show(self) -> None:
        self.setHidden(not self._queue.walking)
        if self._queue.walking:
            total = len(self._particles.rows)
            left = sum(not particle.reviewed for particle in self._particles.rows)
            show_progress(self.progress, total - left, max(total, 1))
            self.count.setText(f"{left:,} of {total:,} left to review" if left else "All reviewed")
