import json
from dataclasses import replace
from datetime import UTC, datetime

import numpy as np
import pytest
from helpers import map_of
from review_helpers import box, made_up

import mpviewer
from mpviewer import InputError, Settings
from mpviewer.analysis.review import edits
from mpviewer.analysis.review.priority import confidence, limit_examples, review_priority
from mpviewer.analysis.review.reapply import reapply_edits
from mpviewer.analysis.review.record import Attachment, CitedHit, Review
from mpviewer.analysis.review.user_materials import relabel_as_new
from mpviewer.analysis.spectra.particle_spectra import nearby_filter, particle_spectra, spectrum_spread
from mpviewer.materials import CLASSES, Material
from mpviewer.store.analysis_file import write_analysis

FIRST, SECOND, THIRD = box(2, 2, 8, 12), box(2, 20, 6, 24), box(20, 10, 22, 40)


@pytest.fixture
def three(small_map):
    return made_up(small_map, ("PE", FIRST, 0.1), ("PP", SECOND, 0.4), ("cellulose", THIRD, 0.2))


def listed(analysis):
    return [(particle.id, particle.material, particle.pixels) for particle in analysis.particles]


def test_a_relabel_keeps_the_models_answer_and_says_who_and_when(three):
    before, after = three.particle(3), edits.relabel(three, [3], "PET", who="Ана").particle(3)
    assert (after.material, after.plastic, after.model_material) == ("PET", True, "cellulose")
    assert (after.status, after.reviewed_by) == ("relabelled", "Ана")
    assert abs(datetime.now(UTC) - datetime.fromisoformat(after.reviewed_at)).total_seconds() < 60
    assert after.mass_estimate_ug == pytest.approx(before.mass_estimate_ug * 1.38 / 1.5)
    assert (before.material, before.status) == ("cellulose", "unreviewed")


def test_a_particle_has_its_shape_volume_and_mass(three):
    fragment, fibre = three.particle(2), three.particle(3)
    assert (fragment.shape, fragment.fibre_length_um, fibre.shape) == ("fragment", None, "fibre")
    assert (fibre.fibre_length_um, fibre.aspect) == (pytest.approx(750, abs=25), pytest.approx(15, abs=0.1))
    assert fibre.mass_estimate_ug == pytest.approx(np.pi * 25e-4**2 * 750e-4 * 1.5 * 1e6, rel=0.04)
    assert three.with_max_uncertainty(0).particle(3).mass_estimate_ug is None


def test_without_a_pixel_size_sizes_are_in_pixels_alone(small_map):
    (particle,) = made_up(replace(small_map, pixel_size_um=None), ("PE", THIRD, 0)).particles
    assert (particle.feret_min_px, particle.shape) == (pytest.approx(2, abs=0.01), "fibre")
    assert {particle.area_um2, particle.fibre_length_um, particle.volume_estimate_um3, particle.mass_estimate_ug} == {
        None
    }


def test_decisions_outlast_a_change_of_strictness(three):
    strict = edits.relabel(edits.accept(three, [1]), [2], "PS").with_max_uncertainty(0)
    assert [(each.material, each.model_material) for each in strict.particles] == [
        ("PE", "unknown"),
        ("PS", "unknown"),
        ("unknown", "unknown"),
    ]


def test_an_excluded_particle_is_counted_nowhere_until_it_is_accepted_or_reset(three):
    without = edits.exclude(three, [2])
    assert (without.particle_counts(), [each.id for each in without.excluded]) == ({"PE": 1, "cellulose": 1}, [2])
    assert (without.particle_id[SECOND].any(), without.all_particle_id[SECOND].all()) == (False, True)
    assert listed(edits.accept(without, [2])) == listed(three)
    assert edits.reset(without, [2]).particles == three.particles


def test_a_split_loses_no_pixel_and_renumbers_nothing_else(three):
    parts = edits.split(edits.relabel(three, [1], "PS"), 1, box(0, 5, 30, 6))
    (large, *others, small) = parts.particles
    assert [(each.id, each.material, each.outline) for each in (large, small)] == [
        (1, "PS", "split"),
        (4, "PE", "split"),
    ]
    assert (large.pixels + small.pixels, tuple(others)) == (60, three.particles[1:])
    assert listed(edits.merge(parts, [4, 1]))[0] == (1, "PS", 60)


def test_a_merge_keeps_the_largests_number_and_every_note_and_no_number_is_used_twice(three):
    noted = edits.annotate(edits.annotate(three, [2], "blue"), [1], "=torn")
    merged = edits.merge(noted, [2, 1])
    assert listed(merged) == [(1, "PE", 76), (3, "cellulose", 60)]
    assert (merged.particle(1).note, merged.particle(1).runner_up) == ("=torn; blue", "PP")
    once = edits.add(merged, box(12, 2, 14, 4))
    assert edits.add(edits.merge(once, [1, 4]), box(12, 8, 14, 10)).particles[-1].id == 5


def test_a_drawn_particle_takes_only_free_pixels_and_is_unknown_on_bare_filter(three):
    added = edits.add(three, box(6, 2, 10, 6))
    assert listed(added) == [*listed(three), (4, "unknown", 8)]
    assert (added.particle(4).outline, added.particle(4).uncertainty) == ("drawn", pytest.approx(1))
    assert np.isfinite(particle_spectra(added, [4])).all()


def test_adjoining_regions_count_each_particle_once_and_whole(three):
    left, right = (edits.limit(three, half) for half in (box(0, 0, 30, 22), box(0, 22, 30, 50)))
    assert sorted(listed(left) + listed(right)) == listed(three)
    assert (left.counted_pixels, [each.id for each in left.outside]) == (660, [3])
    assert not left.particle_id[THIRD].any()
    assert edits.limit(left, None).particles == three.particles


@pytest.mark.parametrize(
    ("edit", "details", "cause"),
    [
        (edits.relabel, ([1], "filter"), "no material"),
        (edits.accept, ([9],), "no particle 9"),
        (edits.merge, ([1],), "two particles"),
        (edits.split, (1, box(0, 5, 4, 6)), "does not cut"),
        (edits.add, (FIRST,), "no measured pixel"),
        (edits.limit, (box(0, 0, 0, 0),), "no measured pixel"),
    ],
)
def test_an_edit_that_means_nothing_is_refused(three, edit, details, cause):
    with pytest.raises(InputError, match=cause):
        edit(three, *details)


def test_another_models_rim_makes_no_new_particle_and_its_answer_stands_beside_the_analysts(three, small_map):
    other = made_up(small_map, ("PVC", box(0, 40, 1, 44), 0), ("PA", box(1, 1, 9, 14), 0), ("cellulose", THIRD, 0))
    carried = reapply_edits(edits.exclude(edits.relabel(three, [1], "PS"), [2]), other)
    assert listed(carried) == [(1, "PS", 60), (3, "cellulose", 60), (4, "PVC", 4)]
    assert (carried.particle(1).model_material, carried.particle(2).status) == ("PA", "excluded")


def test_a_neighbour_that_another_model_joins_to_a_reviewed_particle_is_not_lost(three, small_map):
    other = made_up(small_map, ("PE", FIRST | box(2, 12, 8, 18), 0))
    assert listed(reapply_edits(edits.accept(three, [1]), other)) == [(1, "PE", 60), (2, "PE", 36)]


def test_excluded_filter_does_not_hide_the_particles_later_found_on_it(three, small_map):
    mistaken = edits.exclude(made_up(small_map, ("PTFE", box(0, 0, 29, 50), 0)), [1])
    assert [each.material for each in reapply_edits(mistaken, three).particles] == ["PE", "PP", "cellulose"]


def test_a_labs_own_material_outlasts_the_model_that_knew_it(three, small_map):
    ours = made_up(small_map, ("PE", FIRST, 0), own=[Material("epoxy", "Epoxy", True, "#123456", 1.2)])
    carried = reapply_edits(edits.relabel(ours, [1], "epoxy"), three)
    assert carried.particle_counts() == {"PP": 1, "cellulose": 1, "epoxy": 1}
    assert (carried.particle(1).plastic, carried.class_names[carried.pixel_class[0, 0]]) == (True, "filter")


def test_edits_outlast_another_bare_filter_and_pixel_size(analysis, small_map, model):
    edited = edits.split(edits.relabel(analysis, [1], "PS"), 2, box(0, 40, 30, 41))
    again = mpviewer.analyse(replace(small_map, pixel_size_um=(10, 20)), model, Settings(None, ((0, 20, 9, 45),)))
    carried = reapply_edits(edited, again)
    assert listed(carried) == listed(edited)
    assert carried.particle(1).area_um2 == 49 * 200


def test_separate_points_are_never_joined(small_map):
    points = made_up(replace(small_map, separate_points=True), ("PE", box(0, 0, 1, 1), 0), ("PE", box(0, 1, 1, 2), 0))
    assert not points.particle(1).touches_edge
    with pytest.raises(InputError, match="cannot be merged"):
        edits.merge(points, [1, 2])
    with pytest.raises(InputError, match="one at a time"):
        edits.add(points, FIRST)


def test_a_close_vote_lowers_the_confidence(three):
    assert confidence(edits.merge(three, [1, 3]).particle(1)) < confidence(three.particle(2)) == pytest.approx(0.6)


def test_what_may_change_the_count_of_plastics_is_reviewed_first(small_map):
    sure, natural, strange, doubtful, likely = ("PE", 0.02), ("plant", 0.4), ("PVC", 0.99), ("PP", 0.2), ("PS", 0.6)
    kinds = sure, natural, strange, doubtful, likely
    analysis = made_up(
        small_map, *((name, box(5 * row, 2, 5 * row + 3, 9), doubt) for row, (name, doubt) in enumerate(kinds))
    )
    ranked = sorted(analysis.particles, key=lambda each: -review_priority(each, analysis.materials))
    assert [each.best_match for each in ranked] == ["PS", "PP", "PVC", "plant", "PE"]


def test_only_particles_that_the_analyst_named_teach_the_limit(three):
    uncertainty, right, known = limit_examples(
        edits.relabel(edits.accept(edits.exclude(three, [3]), [1]), [2], "unknown"), CLASSES
    )
    assert (uncertainty, right.tolist(), known.tolist()) == (pytest.approx([0.1, 0.4]), [True, False], [True, False])


def test_a_material_that_the_model_lacks_teaches_the_limit_as_an_unknown(three):
    varnish = Material("Nail varnish", "Nail varnish", True, "#123456")
    named = edits.relabel(relabel_as_new(three, [1], varnish), [2], "PS")
    assert limit_examples(named, CLASSES)[2].tolist() == [False, True]
    assert limit_examples(named, (*CLASSES, varnish.name))[2].tolist() == [True, True]


def test_a_particles_spectra_are_of_its_inside_and_of_the_filter_round_it(analysis, cube):
    median, low, high = spectrum_spread(analysis, 2)
    np.testing.assert_array_equal(particle_spectra(analysis, [2, 1])[0], median)
    assert ((low <= median) & (median <= high)).all() and (low < high).any()
    inside, paper = np.median(cube[19:24, 36:41], (0, 1)), np.median(cube[12:14, 30:46], (0, 1))
    assert np.corrcoef(median, inside)[0, 1] > 0.995 > np.corrcoef(median, paper)[0, 1]
    assert np.corrcoef(nearby_filter(analysis, 2), paper)[0, 1] > 0.995


def test_a_particle_beside_ground_that_was_not_measured_is_cut(small_map):
    stopped = replace(small_map, spectrum_number=np.where(box(0, 0, 10, 50), -1, small_map.spectrum_number))
    analysis = made_up(stopped, ("PE", box(10, 5, 12, 7), 0), ("PE", box(11, 15, 13, 17), 0))
    assert [each.touches_edge for each in analysis.particles] == [True, False]


def test_a_corrected_shape_brings_its_length_and_mass(three):
    fibre = edits.set_shape(three, [1], "fibre").particle(1)
    assert (fibre.shape, fibre.fibre_length_um) == ("fibre", fibre.feret_max_um)
    assert fibre.fibre_length_um * fibre.fibre_width_um == pytest.approx(fibre.area_um2)
    assert fibre.mass_estimate_ug == pytest.approx(0.94e-6 * np.pi / 4 * fibre.area_um2 * fibre.fibre_width_um)
    fragment = edits.set_shape(three, [3], "fragment")
    assert (fragment.particle(3).shape, fragment.particle(3).fibre_length_um) == ("fragment", None)
    assert fragment.particle(3).mass_estimate_ug != three.particle(3).mass_estimate_ug
    assert edits.reset(fragment, [3]).particle(3) == three.particle(3)


def test_a_hit_stays_with_its_particle_as_long_as_the_name_that_it_gave(three):
    named = edits.relabel(three, [1], "PET", hits={1: CitedHit("bottle", "ours", 0.9)})
    kept = edits.accept(edits.annotate(named, [1], "blue"), [1]).particle(1)
    assert (kept.hit_name, kept.hit_library, kept.hit_quality) == ("bottle", "ours", 0.9)
    assert edits.relabel(named, [1], "PS").particle(1).hit_quality is None
    assert edits.reset(named, [1]).particle(1).hit_name == ""


def test_an_attached_spectrum_ends_the_wait_for_one_and_is_stored_with_the_rest(three):
    marked = edits.set_remeasure(edits.set_shape(three, [2], "fibre"), [1, 2], True)
    edited = edits.attach(marked, 1, Attachment("again.spa", (1000.0, 1004.0), (0.1, 0.2)))
    edited = edits.relabel(edited, [3], "PET", hits={3: CitedHit("bottle", "ours", 0.9)})
    assert [each.remeasure for each in edited.particles] == [False, True, False]
    assert Review.from_json(json.loads(json.dumps(edited.review.to_json()))) == edited.review


def test_the_record_gives_old_and_new_values(three):
    edited = edits.set_shape(edits.exclude(edits.relabel(three, [1, 2], "PS"), [1]), [2], "fibre")
    edited = edits.reset(edits.annotate(edits.annotate(edited, [3], "red"), [3], "blue"), [1])
    assert [entry.detail for entry in edited.review.history] == [
        "PE, PP → PS",
        "PS → excluded",
        "fragment → fibre",
        '"" → "red"',
        '"red" → "blue"',
        "excluded → PE",
    ]


def test_a_particle_that_is_renamed_pe_gets_a_carbonyl_index_and_keeps_it_when_saved(small_map, tmp_path):
    carbonyl, methylene = (np.exp(-(((small_map.wavenumber - centre) / 12) ** 2)) for centre in (1735, 1462))
    cube = np.where(FIRST[..., None], 0.3 + 0.4 * carbonyl + methylene, 0.3).astype(np.float32)
    misnamed = made_up(map_of(tmp_path / "weathered.map", cube), ("PS", FIRST, 0.1))
    renamed = edits.relabel(misnamed, [1], "PE")
    assert renamed.particle(1).carbonyl_index == pytest.approx(0.4, rel=0.02)
    write_analysis(tmp_path / "work.h5", renamed)
    assert mpviewer.read_analysis(tmp_path / "work.h5").particles == renamed.particles
    assert edits.relabel(renamed, [1], "PET").particle(1).carbonyl_index is None
    assert edits.reset(renamed, [1]).review.marks == {}


def test_a_particle_can_be_renamed_pe_without_its_map(three, tmp_path):
    write_analysis(tmp_path / "work.h5", three)
    renamed = edits.relabel(mpviewer.read_analysis(tmp_path / "work.h5"), [3], "PE").particle(3)
    assert (renamed.material, renamed.carbonyl_index) == ("PE", None)
