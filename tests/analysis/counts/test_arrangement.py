"""Sums of maps whose stage positions are missing, or say nothing."""

from dataclasses import replace

import numpy as np
import pytest
from report_helpers import analysed, on_stage, squares
from review_helpers import SHAPE

from mpviewer.analysis.counts.arrangement import Landmarks, placement_of
from mpviewer.analysis.counts.census import Census
from mpviewer.analysis.counts.filter_maps import FilterMaps
from mpviewer.analysis.review import edits
from mpviewer.reports.content.words import remarks

MATERIALS = np.array(["PE", "PP", "PET"])


def discs(seed):
    """Row, column, radius and material of particles that lie apart on a filter of 30 × 80 pixels."""
    rng = np.random.default_rng(seed)
    found = []
    for row, column in rng.uniform((2, 2), (28, 78), (120, 2)):
        if all(np.hypot(row - each[0], column - each[1]) > 7 for each in found):
            found.append((row, column, rng.uniform(1.2, 2.2), str(rng.choice(MATERIALS))))
    return found


def mapped(folder, name, left, seed=0, seen=np.asarray, **details):
    row, column = np.indices(SHAPE)
    masks = [(material, np.hypot(row - y, column + left - x) <= radius) for y, x, radius, material in discs(seed)]
    return analysed(folder, name, [(material, seen(mask), 0.1) for material, mask in masks if mask.any()], **details)


@pytest.mark.parametrize("seen", [np.asarray, np.flipud, np.flip])
@pytest.mark.parametrize("positions", ["none", "from zero", "on one", "no pixel size"])
def test_maps_that_show_the_same_particles_count_them_and_their_ground_once(tmp_path, positions, seen):
    size = None if positions == "no pixel size" else (25, 25)
    first = mapped(tmp_path, "a", 0, pixel_um=size)
    second = mapped(tmp_path, "b", 29.6, seen=seen, pixel_um=size)
    if positions in ("from zero", "on one"):
        first = on_stage(first, 0)
    if positions == "from zero":
        second = on_stage(second, 0)
    both = FilterMaps((first, second))
    assert sorted(each.material for each in both.particles) == sorted(material for *_, material in discs(0))
    assert both.counted_pixels == pytest.approx(30 * 80, rel=0.02)
    assert "b.hdr shows particles of a.hdr in the same arrangement, so the two overlap." in remarks(Census(both))


def test_the_analysts_decision_holds_on_a_map_that_is_given_twice(tmp_path):
    first = mapped(tmp_path, "a", 0)
    both = FilterMaps((first, edits.exclude(mapped(tmp_path, "copy", 0), [3])))
    assert (len(both.particles), both.counted_pixels) == (len(first.particles) - 1, 30 * 50)


@pytest.mark.parametrize("particles", [0, 1])
def test_a_copy_is_known_by_its_noise_however_few_its_particles(tmp_path, particles):
    def noisy(name, seed):
        analysis = analysed(tmp_path, name, squares(PE=particles))
        return replace(analysis, pixels=replace(analysis.pixels, contrast=np.random.default_rng(seed).random(SHAPE)))

    for seed, times in ((0, 1), (1, 2)):
        both = FilterMaps((noisy("a", 0), noisy(f"b{seed}", seed)))
        assert (len(both.particles), both.counted_pixels) == (times * particles, times * 30 * 50)


def test_unrelated_maps_are_summed_whole_and_the_report_says_what_is_not_known(tmp_path):
    maps = tuple(mapped(tmp_path, f"m{seed}", 0, seed) for seed in range(6))
    summed = FilterMaps(maps)
    assert (len(summed.particles), summed.shared_area) == (sum(len(each.particles) for each in maps), 0)
    assert any("taken not to overlap" in remark for remark in remarks(Census(summed)))


def test_a_regular_pattern_tells_nothing(tmp_path):
    both = FilterMaps((analysed(tmp_path, "a", squares(PE=40)), analysed(tmp_path, "b", squares(PE=36))))
    assert (len(both.particles), both.placed) == (76, False)


@pytest.mark.parametrize(("degrees", "shift"), [(0, (360, 7.3)), (2, (30, -20)), (77, (380, -60))])
def test_a_filter_that_was_moved_or_turned_is_placed_though_each_look_misses_particles(degrees, shift):
    rng = np.random.default_rng(0)
    place = rng.uniform(-400, 800, (2500, 2))
    diameter = rng.uniform(2, 6, len(place))
    material = rng.choice(MATERIALS, len(place))
    angle = np.radians(degrees)
    turn = np.array([[np.cos(angle), np.sin(angle)], [-np.sin(angle), np.cos(angle)]])

    def look(place):
        seen = ((place > 0) & (place < 400)).all(1) & (rng.random(len(place)) < 0.85)
        return Landmarks(rng.normal(place[seen], 0.2), diameter[seen], material[seen], np.array([400, 400]))

    placement = placement_of(look((place - shift) @ turn.T), look(place), 1)
    corners = np.array([[0, 0], [0, 400], [400, 0]])
    assert placement.moved(corners) == pytest.approx(corners @ turn + shift, abs=1)
