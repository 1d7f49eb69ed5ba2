"""The length of a particle that the analyst calls a fibre."""

import numpy as np
import pytest
from report_helpers import analysed, changed_map
from review_helpers import SHAPE, box

import mpviewer
from mpviewer.analysis.counts.census import Census
from mpviewer.analysis.counts.filter_maps import FilterMaps
from mpviewer.analysis.review import edits
from mpviewer.analysis.review.record import Review
from mpviewer.store.analysis_file import write_analysis

ROW, COLUMN = np.indices(SHAPE) - np.array([15, 20])[:, None, None]
# Five sixths of a ring with a radius of 9 pixels and a width of 9, which is 675 µm across.
CURL = (abs(np.hypot(ROW, COLUMN) - 9) < 4.5) & (abs(np.arctan2(ROW, COLUMN)) > np.pi / 6)
LENGTH_UM = 5 / 6 * 2 * np.pi * 9 * 25


def curl(folder):
    analysis = analysed(folder, "curl", [("PET", CURL, 0.1)])
    assert analysis.particle(1).shape == "fragment"
    return analysis


def test_a_curled_fibre_that_was_taken_for_a_fragment_is_as_long_as_its_skeleton(tmp_path):
    edited = edits.set_shape(curl(tmp_path), [1], "fibre")
    fibre = edited.particle(1)
    assert fibre.fibre_length_um == pytest.approx(LENGTH_UM, rel=0.1)
    assert fibre.fibre_width_um == pytest.approx(9 * 25, rel=0.1)
    census = Census(FilterMaps((edited,)))
    assert census.sizes.classes[census.sizes.number(fibre)].label == "1000–5000"
    assert not edits.reset(edited, [1]).review.marks


@pytest.mark.parametrize("half_width", [1.2, 4.5])
def test_without_a_pixel_size_a_curled_fibre_is_classed_by_its_length_too(tmp_path, half_width):
    thin_or_thick = CURL & (abs(np.hypot(ROW, COLUMN) - 9) < half_width)
    analysis = analysed(tmp_path, "curl", [("PET", thin_or_thick, 0.1)], pixel_um=None, size_edges_px=(30,))
    assert (analysis.particle(1).shape == "fibre") == (half_width < 2)
    edited = edits.set_shape(analysis, [1], "fibre")
    assert edited.particle(1).fibre_length_px == pytest.approx(LENGTH_UM / 25, rel=0.1)
    assert Census(FilterMaps((edited,))).plastics.by_size == (0, 1)
    assert edits.set_shape(edited, [1], "fragment").particle(1).fibre_length_px is None


def test_its_length_is_saved_and_follows_the_pixel_size(tmp_path):
    edited = edits.set_shape(curl(tmp_path), [1], "fibre")
    write_analysis(tmp_path / "analysis.h5", edited)
    assert mpviewer.read_analysis(tmp_path / "analysis.h5").particles == edited.particles
    doubled = changed_map(edited, pixel_size_um=(50, 50))
    assert doubled.particle(1).fibre_length_um == pytest.approx(2 * edited.particle(1).fibre_length_um)


def test_its_length_is_measured_again_when_its_outline_changes(tmp_path):
    edited = edits.set_shape(curl(tmp_path), [1], "fibre")
    halved = edits.split(edited, 1, box(15, 0, 16, 20))
    assert halved.particle(1).fibre_length_um == pytest.approx(LENGTH_UM / 2, rel=0.2)
    whole = edits.merge(halved, [1, 2])
    assert whole.particle(1).fibre_length_um == pytest.approx(edited.particle(1).fibre_length_um)


def test_a_review_that_was_saved_without_windings_keeps_the_length_that_it_had(tmp_path):
    analysis = curl(tmp_path)
    stored = edits.set_shape(analysis, [1], "fibre").review.to_json()
    del stored["marks"][0]["winding"]
    fibre = edits.annotate(analysis.with_review(Review.from_json(stored)), [1], "seen again").particle(1)
    assert fibre.fibre_length_um == fibre.feret_max_um
