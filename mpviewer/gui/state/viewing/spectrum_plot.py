"""Which spectra the plot under the map shows, and how."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from importlib import import_module
from itertools import chain, cycle
from string import ascii_uppercase
from typing import Any

import numpy as np
from PySide6.QtCore import Signal

from mpviewer.analysis.filter.correction import Correction, Span
from mpviewer.figures.annotations import Marker
from mpviewer.figures.layers import class_title
from mpviewer.figures.spectrum_lines import (
    FILTER_COLOUR,
    PIN_COLOURS,
    REFERENCE_COLOUR,
    SPREAD_COLOUR,
    Line,
    Plot,
    PlotStyle,
    Role,
    Trace,
    laid_over,
    lines_of,
    on_white,
    peak_labels,
)
from mpviewer.formats.units import Unit
from mpviewer.gui.state.jobs import Job
from mpviewer.gui.state.viewing.selection import Pin, Selection, hit_title
from mpviewer.gui.state.workspace import Feature, Workspace


class SpectrumPlot(Feature):
    """The selected spectrum with its hit, its surroundings and the pins. Its peaks are found in the background."""

    changed = Signal()
    labelled = Signal()  # the peaks or the evidence, on the same lines
    restyled = Signal()

    def __init__(self, workspace: Workspace, selection: Selection) -> None:
        super().__init__(workspace)
        self._selection = selection
        self.style = PlotStyle()
        self.lines: list[Line] = []
        self.span = 0.0, 1.0  # cm⁻¹ in view
        self._further: dict[str, list[Trace]] = {}
        self._peaks = np.zeros(0)
        self._peaks_of = np.zeros(0)  # the values that they were found in
        self._finding = self._jobs.queue("peaks")
        self._loading = self._jobs.queue("baseline")
        selection.changed.connect(self._rebuild)
        selection.pins_changed.connect(self._rebuild)
        selection.inspected.connect(self.labelled)

    @property
    def _unit(self) -> Unit:
        return self._current.map.unit if self._current.map else Unit.ABSORBANCE

    @property
    def _left_out(self) -> tuple[Span, ...]:
        return self._current.analysis.correction.left_out if self._current.analysis else ()

    @property
    def plot(self) -> Plot:
        """All that is on show. Peaks are named only after a class that the model gives a real chance."""
        seen = self._selection.inspection
        return Plot(
            self.lines,
            self.style.axis_title(self._unit),
            self.span,
            peak_labels(self._peaks, seen.material if seen and seen.evidence else None),
            self._left_out,
            self.style.points_down(self._unit),
            self.style.stacked,
        )

    @property
    def has_map_spectra(self) -> bool:
        """Whether any spectrum of the map is selected or pinned."""
        return bool(self._selection.pinned_and_selected)

    def beside_the_map(self) -> tuple[Plot, list[Marker]]:
        """The pinned spectra and the selected one, lettered and stacked, and their places on the map."""
        spectral_map = self._current.map
        assert spectral_map
        traces = []
        markers = []
        pins = self._selection.pinned_and_selected.items()
        for (name, pin), letter in zip(pins, ascii_uppercase, strict=False):
            title, colour = self._answer(pin) or (name, SPREAD_COLOUR)
            traces.append(self._trace(f"{letter}  {title}", pin.spectrum, Role.PIN, on_white(colour), pin.bare_filter))
            markers.append(Marker(letter, *pin.pixel, on_white(colour)))
        style = replace(self.style, stacked=True, normalised=True)
        lines = lines_of(traces, style, self._unit, self._left_out)
        title = style.axis_title(self._unit).replace("\n", ", ")
        return replace(self.plot, lines=lines, axis_title=title, peaks=(), stacked=True), markers

    def _answer(self, pin: Pin) -> tuple[str, str] | None:
        """What the analysis now calls a pinned pixel or particle, and that class's colour."""
        analysis = self._current.analysis
        if analysis is None or pin.is_region:
            return None
        if number := int(analysis.all_particle_id[pin.pixel]):
            name = analysis.particle(number).material
            return f"{class_title(name)}, particle {number}", analysis.materials[name].colour
        name = analysis.class_names[analysis.pixel_class[pin.pixel]]
        return class_title(name, analysis.filter_materials), analysis.materials[name].colour

    def restyle(self, **changes: Any) -> None:
        """Changes fields of `style`. Baseline correction waits until its library is loaded, in the background."""
        if changes.get("without_baseline"):
            self._loading.start(lambda job: import_module("pybaselines"), lambda _: self._restyle(changes))
        else:
            self._restyle(changes)

    def _restyle(self, changes: dict[str, Any]) -> None:
        self.style = replace(self.style, **changes)
        self._rebuild()
        self.restyled.emit()

    def set_traces(self, group: str, traces: list[Trace]) -> None:
        """Further spectra, in place of the group's earlier ones."""
        self._further[group] = traces
        self._rebuild()

    def _trace(
        self, name: str, values: np.ndarray, role: Role, colour: str | None, bare_filter: np.ndarray | None = None
    ) -> Trace:
        assert self._current.map
        return Trace(name, self._current.map.wavenumber, values, self._unit, colour, role=role, bare_filter=bare_filter)

    def _selected(self) -> Iterator[Trace]:
        selection = self._selection
        spectral_map = self._current.map
        if spectral_map is None or selection.spectrum is None:
            return
        axis = spectral_map.wavenumber
        yield self._trace(selection.name, selection.spectrum, Role.SAMPLE, None, selection.bare_filter)
        if selection.spread is not None:
            low, high = selection.spread
            yield replace(self._trace("middle half of its pixels", low, Role.SPREAD, SPREAD_COLOUR), upper=high)
        if (hit := selection.hit) and (query := selection.query):
            values = laid_over(hit, query)
            name = f"{hit_title(hit)} ({hit.form})"
            fitted = self.style.is_corrected
            yield Trace(name, axis, values, Unit.ABSORBANCE, REFERENCE_COLOUR, fitted=fitted, role=Role.REFERENCE)
        if selection.whole_particle and selection.bare_filter is not None:
            yield self._trace("filter", selection.bare_filter, Role.FILTER, FILTER_COLOUR)
        if attached := selection.attachment:
            yield Trace(
                attached.name,
                np.array(attached.wavenumber),
                np.array(attached.absorbance),
                Unit.ABSORBANCE,
                fitted=True,
            )

    def _pinned(self) -> Iterator[Trace]:
        for (name, pin), colour in zip(self._selection.pins.items(), cycle(PIN_COLOURS)):
            yield self._trace(name, pin.spectrum, Role.PIN, colour, pin.bare_filter)

    def _rebuild(self) -> None:
        traces = list(chain(self._selected(), self._pinned(), *self._further.values()))
        self.lines = lines_of(traces, self.style, self._unit, self._left_out)
        self._find_peaks()
        self.changed.emit()

    def _find_peaks(self) -> None:
        has_sample = bool(self.lines) and self.lines[0].role is Role.SAMPLE
        values = self.lines[0].y if has_sample and self.style.peaks and self.style.shows_bands else np.zeros(0)
        values = -values if self.style.points_down(self._unit) else values
        if np.array_equal(values, self._peaks_of, equal_nan=True):
            return
        self._finding.cancel()
        self._peaks = np.zeros(0)
        self._peaks_of = values
        if len(values):
            self._finding.start(partial(_peaks_in, self.lines[0].x, values, self._left_out), self._show_peaks)

    def _show_peaks(self, peaks: np.ndarray) -> None:
        self._peaks = peaks
        self.labelled.emit()


def _peaks_in(wavenumber: np.ndarray, values: np.ndarray, left_out: Sequence[Span], job: Job) -> np.ndarray:
    from mpviewer.analysis.spectra.peaks import peaks_of  # it needs scipy

    return peaks_of(wavenumber, np.where(Correction(tuple(left_out)).used(wavenumber), values, np.nan))
