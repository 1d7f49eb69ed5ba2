"""Particles with their spectra, as pages of a PDF."""

from collections import defaultdict
from functools import partial
from itertools import chain, islice, zip_longest

import numpy as np
from reportlab.lib.colors import HexColor
from reportlab.pdfgen.canvas import Canvas
from reportlab.platypus import PageBreak

from mpviewer.analysis.counts.census import Census
from mpviewer.analysis.particles.particle import Particle
from mpviewer.analysis.particles.shapes import surroundings
from mpviewer.analysis.result import Analysis
from mpviewer.analysis.spectra.particle_spectra import particle_spectra
from mpviewer.figures.annotations import boundary_segments
from mpviewer.figures.layers import class_title
from mpviewer.materials import UNKNOWN
from mpviewer.reports.content.table import number
from mpviewer.reports.pdf import pages
from mpviewer.reports.pdf.drawings import Sketch, box, picture, put, stroke
from mpviewer.reports.pdf.lettering import BOLD, REGULAR, is_plain
from mpviewer.reports.pdf.pages import ACROSS, FAINT, INK, RULE, SMALL, Story

MOST_PARTICLES = 70  # five pages
# Lengths are in points, from the lower left of a card.
GUTTER = 16.0
CARD_WIDTH = (ACROSS - GUTTER) / 2
CARD_HEIGHT = 96.0
PICTURE = 50.0
FOOT = 15.0
TINY = 6.0
Shown = tuple[Analysis, Particle]


def choose(census: Census, most: int = MOST_PARTICLES) -> list[Shown]:
    """Library hits, then the largest of each material in turn, so that rare ones appear; non-plastics last."""
    by_material: dict[str, list[Shown]] = defaultdict(list)
    everything = [(analysis, particle) for analysis in census.filter.maps for particle in analysis.particles]
    everything.sort(key=lambda shown: -(shown[1].area_um2 or shown[1].pixels))
    hits = [shown for shown in everything if shown[1].hit_name][: (most + 1) // 2]
    for shown in everything:
        if shown not in hits:
            by_material[shown[1].material].append(shown)
    turns = (
        shown
        for rows in ((*census.polymers, census.unknown), census.non_plastics)
        for turn in zip_longest(*(by_material[row.name] for row in rows))
        for shown in turn
        if shown
    )
    order = [row.name for row in census.rows]
    return sorted(islice(chain(hits, turns), most), key=lambda shown: order.index(shown[1].material))


def _paint_picture(canvas: Canvas, analysis: Analysis, particle: Particle) -> None:
    """How far each pixel stands out from the filter, with the particle's outline."""
    window = surroundings(analysis.pixels_of(particle.id), analysis.particle_id.shape, 2)
    inside = analysis.particle_id[window] == particle.id
    contrast = analysis.pixels.contrast[window]
    pitch = np.array(analysis.map.pixel_size_um or (1, 1), float)
    pitch *= PICTURE / (pitch * inside.shape[::-1]).max()
    width, height = pitch * inside.shape[::-1]
    left = (PICTURE - width) / 2
    top = FOOT + (PICTURE + height) / 2
    grey = (244 - 150 * np.nan_to_num(contrast / max(contrast[inside].max(), 1e-9)).clip(0, 1)).astype(np.uint8)
    box(canvas, 0, FOOT, PICTURE, PICTURE, "#f4f4f4")
    picture(canvas, grey, left, top - height, width, height)
    outline = boundary_segments(inside.astype(np.int32))[0] * pitch * (1, -1) + (left, top)
    stroke(canvas, outline, analysis.materials[particle.material].colour, 1.1)


def _paint_spectrum(canvas: Canvas, wavenumber: np.ndarray, absorbance: np.ndarray) -> None:
    low, high = wavenumber[[0, -1]]
    per_wavenumber = (CARD_WIDTH - PICTURE - 8) / (high - low)
    step = next((step for step in (1000, 500, 200, 100) if high - low > 2.5 * step), 50)
    ticks = {
        tick: CARD_WIDTH - per_wavenumber * (tick - low) for tick in np.arange(np.ceil(low / step) * step, high, step)
    }
    marks = [[[x, FOOT], [x, FOOT - 2]] for x in ticks.values()]
    stroke(canvas, np.array([[[PICTURE + 8, FOOT], [CARD_WIDTH, FOOT]], *marks]), RULE, 0.5)
    canvas.setFont(REGULAR, TINY)
    canvas.setFillColor(HexColor(FAINT))
    for tick, x in ticks.items():
        canvas.drawCentredString(x, FOOT - 8.5, f"{tick:.0f}")
    if np.isfinite(absorbance).any():
        lowest = np.nanmin(absorbance)
        height = (absorbance - lowest) / max(np.nanmax(absorbance) - lowest, 1e-9)
        curve = np.column_stack([CARD_WIDTH - per_wavenumber * (wavenumber - low), FOOT + 2 + (PICTURE - 2) * height])
        stroke(canvas, curve[None], INK, 0.45)


def _size(particle: Particle, unit: str) -> str:
    length = particle.fibre_length_um or particle.fibre_length_px or particle.feret_max_um or particle.feret_max_px
    width = particle.fibre_width_um or particle.feret_min_um or particle.feret_min_px
    if particle.fibre_length_px:
        width = particle.pixels / particle.fibre_length_px
    if length and width:
        return f"{particle.shape}, {number(length)} × {number(width)} {unit}"
    return f"along the line, {number(length)} {unit}" if length else ""


def _evidence(particle: Particle) -> list[str]:
    """Up to two lines: the model's answer with the review, and the library's hit."""
    answer = f"{class_title(particle.model_material)}, confidence {1 - particle.uncertainty:.0%}"
    if particle.model_material == UNKNOWN:
        answer = class_title(UNKNOWN)
        if particle.best_match != UNKNOWN:
            answer += f", nearest {class_title(particle.best_match)} at {1 - particle.uncertainty:.0%}"
    said = [f"Model: {answer}", particle.status if particle.reviewed else "", particle.note]
    lines = [" · ".join(filter(None, said))]
    if particle.hit_name:
        quality = "" if particle.hit_quality is None else f" {particle.hit_quality:.2f}"
        lines.append(f"Library hit{quality}: {particle.hit_name} ({particle.hit_library})")
    return lines


def _write(canvas: Canvas, words: str, x: float, y: float, width: float, size: float, is_title: bool = False) -> None:
    words = pages.shortened(words, width, size, is_title)
    colour = INK if is_title else FAINT
    if is_plain(words, is_title):
        canvas.setFont(BOLD if is_title else REGULAR, size)
        canvas.setFillColor(HexColor(colour))
        canvas.drawString(x, y, words)
    else:
        put(canvas, pages.text(words, size, colour, is_title), x, y + size, ACROSS)


def _paint_cards(census: Census, cards: list[tuple[Shown, np.ndarray | None]], canvas: Canvas) -> None:
    maps = census.filter.maps
    for (analysis, particle), spectrum in cards:
        name = f"Map {maps.index(analysis) + 1}, no." if len(maps) > 1 else "No."
        top = CARD_HEIGHT - 10
        box(canvas, 0, top, 6.5, 6.5, analysis.materials[particle.material].colour)
        _write(canvas, f"{name} {particle.id}: {class_title(particle.material)}", 10, top, CARD_WIDTH - 112, 8, True)
        canvas.setFont(REGULAR, SMALL)
        canvas.setFillColor(HexColor(FAINT))
        canvas.drawRightString(CARD_WIDTH, top, _size(particle, census.sizes.unit))
        for line, words in enumerate(_evidence(particle), 1):
            _write(canvas, words, 0, top - 1 - 8 * line, CARD_WIDTH, TINY)
        _paint_picture(canvas, analysis, particle)
        if spectrum is not None:
            _paint_spectrum(canvas, analysis.map.wavenumber, spectrum)
        canvas.translate(CARD_WIDTH + GUTTER, 0)


def set_gallery(census: Census, most: int) -> Story:
    """New pages with up to `most` particles, two abreast."""
    chosen = choose(census, most)
    if not chosen:
        return []
    about = (
        "Pictures show contrast with the filter, each at its own scale. Spectra are medians of the inner pixels, as "
        "absorbance or log(1/R) against cm⁻¹, each scaled to its own height."
    )
    if len(chosen) < len(census.filter.particles):
        shown = f"{number(len(chosen))} of {number(len(census.filter.particles))} particles"
        about = f"{shown}: library hits, then the largest of each material in turn, non-plastics last. {about}"
    spectra: dict[tuple[Analysis, int], np.ndarray] = {}
    for analysis in census.filter.maps:
        numbers = [particle.id for owner, particle in chosen if owner is analysis]
        if analysis.has_spectra and numbers:
            medians = analysis.map.absorbance_of(particle_spectra(analysis, numbers))
            spectra |= {(analysis, each): median for each, median in zip(numbers, medians, strict=True)}
    cards = [(shown, spectra.get((shown[0], shown[1].id))) for shown in chosen]
    rows = (partial(_paint_cards, census, cards[start : start + 2]) for start in range(0, len(cards), 2))
    sketches = [Sketch(ACROSS, CARD_HEIGHT, paint) for paint in rows]
    return [PageBreak(), pages.heading("Particles and their spectra"), pages.note(about), *sketches]
