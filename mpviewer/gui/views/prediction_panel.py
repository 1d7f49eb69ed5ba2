"""The line above the spectrum: what the selection is, and how sure that is."""

from PySide6.QtCore import Qt
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QSizePolicy, QWidget

from mpviewer.analysis.particles.particle import Particle
from mpviewer.analysis.pixels import PENDING
from mpviewer.analysis.review.priority import confidence
from mpviewer.figures.layers import MOUNTING, QUALITY, class_title
from mpviewer.gui.state.open_map import OpenMap
from mpviewer.gui.state.viewing.particle_list import review_words
from mpviewer.gui.state.viewing.selection import Pixel, Selection
from mpviewer.gui.state.viewing.unknown_groups import UnknownGroups
from mpviewer.gui.widgets import layouts
from mpviewer.gui.widgets.theme import plain_label, plain_tip
from mpviewer.materials import FILTER, INVALID, UNKNOWN
from mpviewer.wording import plural

REAL_CHANCE = 0.05
BETWEEN = "  ·  "


def _sureness(name: str, nearest: str, share: float) -> str:
    """An unknown has no confidence of its own, so the class that comes nearest is named, if it has a real chance."""
    if name != UNKNOWN:
        return f"confidence {share:.0%}" if name == nearest else f"{share:.0%} for {class_title(nearest)}"
    if nearest == UNKNOWN or share < REAL_CHANCE:
        return "like none of the model's classes"
    return f"nearest is {class_title(nearest)}, at {share:.0%}"


def pixel_answer(current: OpenMap, pixel: Pixel) -> tuple[str, str]:
    """The pixel's class, and what else there is to say of it. Both are empty until it is classified."""
    pixels = current.pixels
    limit = current.max_uncertainty
    if pixels is None or limit is None or pixels.best_match[pixel] == PENDING:
        return "", ""
    if pixels.mounting[pixel]:
        return MOUNTING[0], "not counted"
    name = pixels.class_names[pixels.classes(limit, pixel)]
    title = class_title(name, current.analysis.filter_materials if current.analysis else ())
    if name in (FILTER, INVALID):
        return title, "matches the bare filter" if name == FILTER else "flat, or too little of it was measured"
    flags = [text.lower() for flag, (text, _) in QUALITY.items() if flag == pixels.quality[pixel]]
    sureness = _sureness(name, pixels.class_names[pixels.best_match[pixel]], 1 - pixels.uncertainty[pixel])
    return title, ", ".join([sureness, *flags])


def _particle_details(particle: Particle, current: OpenMap, group: list[int]) -> list[str]:
    sureness = _sureness(particle.model_material, particle.best_match, confidence(particle))
    parts = [f"Model: {class_title(particle.model_material)}, {sureness}" if particle.reviewed else sureness]
    if particle.hit_name:
        after = "" if particle.hit_name == class_title(particle.material) else f"after {particle.hit_name}, "
        parts.insert(0, f"{after}hit quality {particle.hit_quality:.2f} in {particle.hit_library}")
    if particle.second_material:
        parts.append(f"with {class_title(particle.second_material)}")
    if group:
        parts.append(f"one of {len(group):,} alike")
    if particle.carbonyl_index is not None:
        parts.append(f"carbonyl index {particle.carbonyl_index:.2f}")
    if current.analysis and not current.analysis.in_region(particle):
        parts.append("Outside the region, so not counted")
    if particle.note:
        parts.insert(0, f"Note: {particle.note}")
    if particle.reviewed_at:  # a note sets it too
        done = review_words(particle).capitalize() or "Edited"
        by = f" by {particle.reviewed_by}" if particle.reviewed_by else ""
        parts.append(f"{done}{by}, {particle.reviewed_at[:16].replace('T', ' ')}")
    return parts


class PredictionPanel(QWidget):
    """Details that do not fit are in its tooltip."""

    def __init__(self, current: OpenMap, selection: Selection, groups: UnknownGroups) -> None:
        super().__init__()
        self._current = current
        self._selection = selection
        self._groups = groups
        self.words: list[str] = []
        self.answer = plain_label(bold=True, scale=1.2)
        self.details = plain_label(faint=True)
        self.details.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        self.setLayout(layouts.row(self.answer, self.details, grows=self.details, margins=(4, 2, 4, 2), spacing=12))
        for signal in (selection.changed, selection.inspected, current.analysed, current.progressed, groups.changed):
            signal.connect(self._show)

    def _likeliest(self) -> list[str]:
        chances = self._selection.inspection.probability.items() if self._selection.inspection else ()
        return [f"{class_title(name)} {chance:.0%}" for name, chance in chances if chance >= REAL_CHANCE]

    def _show(self) -> None:
        selection = self._selection
        particle = selection.particle
        if selection.whole_particle and particle:
            title = f"Particle {particle.id}: {class_title(particle.material)}"
            self.words = _particle_details(particle, self._current, self._groups.with_its_like(particle))
            if len(selection.together) > 1:
                self.words.insert(0, f"{len(selection.together):,} selected")
        elif selection.region is not None:
            title = f"Mean of {plural(selection.region.sum(), 'pixel')}"
            self.words = self._likeliest()
        elif selection.pixel:
            title, detail = pixel_answer(self._current, selection.pixel)
            self.words = [detail or "not classified yet"]
            if len(self._likeliest()) > 1:
                self.words.append(", ".join(self._likeliest()))
            if particle:
                self.words.append(f"in particle {particle.id}")
            if group := self._groups.with_its_like(particle):
                self.words.append(f"one of {len(group):,} alike")
        else:
            title = "Spectrum"
            self.words = []
        self.answer.setText(title or "No answer yet")
        self.details.setToolTip(plain_tip("\n".join(self.words)) if self.words else "")
        self._fit_words()

    def _fit_words(self) -> None:
        room = self.width() - self.answer.sizeHint().width() - 24
        self.details.setText(self.fontMetrics().elidedText(BETWEEN.join(self.words), Qt.TextElideMode.ElideRight, room))

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self._fit_words()
