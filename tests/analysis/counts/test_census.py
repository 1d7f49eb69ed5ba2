import json
import math

import pytest
from report_helpers import analysed, squares, with_details
from review_helpers import box

from mpviewer.analysis.counts.census import Census
from mpviewer.analysis.counts.filter_maps import FilterMaps
from mpviewer.analysis.counts.sample import EU_PRESET, Sample
from mpviewer.analysis.counts.typed import parse_edges, parse_number
from mpviewer.analysis.review import edits
from mpviewer.errors import InputError
from mpviewer.materials import Material


def census(*maps, blanks=(), control=None):
    return Census(FilterMaps(maps), tuple(FilterMaps((b,)) for b in blanks), control and FilterMaps((control,)))


@pytest.fixture
def river(tmp_path):
    return analysed(tmp_path, "river", squares(PE=7, PP=3, unknown=2, protein=4))


def test_unknowns_and_non_plastics_are_shown_and_stay_out_of_the_total(river):
    counted = census(river)
    assert [(row.name, row.count) for row in counted.rows] == [("PE", 7), ("PP", 3), ("unknown", 2), ("protein", 4)]
    assert counted.plastics.count == sum(counted.plastics.by_size) == 10
    assert counted.plastics.mass_estimate_ug == pytest.approx(sum(p.mass_estimate_ug for p in river.particles[:10]))
    assert counted.unknown.mass_estimate_ug is None


def test_edits_change_the_counts(river):
    edited = edits.exclude(edits.relabel(edits.relabel(river, [1], "mineral"), [11], "PS"), [8])
    assert [(row.name, row.count) for row in census(edited).polymers] == [("PE", 6), ("PP", 2), ("PS", 1)]


def test_a_labs_own_plastic_counts_and_without_a_density_leaves_the_total_mass_unknown(tmp_path):
    own = [Material("PEEK", "PEEK", True, "#123456")]
    plastics = census(analysed(tmp_path, "own", squares(PE=1, PEEK=2), own=own)).plastics
    assert (plastics.count, plastics.mass_estimate_ug) == (3, None)


def test_a_concentration_is_the_count_over_share_and_amount(river):
    plastics = census(with_details(river, amount=2, mapped_share=0.25)).plastics
    assert tuple(vars(plastics.concentration).values()) == pytest.approx((20, 9.59, 36.78), abs=0.01)
    assert plastics.on_filter.value == 40
    assert plastics.mass_concentration_estimate == pytest.approx(2 * plastics.mass_estimate_ug)


@pytest.mark.parametrize("details", [{"amount": 2}, {"mapped_share": 0.5}])
def test_neither_amount_nor_share_is_assumed(river, details):
    assert census(with_details(river, **details)).plastics.concentration is None


def test_the_share_follows_from_the_filters_diameter_and_never_exceeds_the_whole(river):
    assert census(with_details(river, filter_diameter_mm=2)).share == pytest.approx(0.75 * 1.25 / math.pi)
    assert census(with_details(river, filter_diameter_mm=1)).share == 1


def test_a_drawn_region_lowers_the_share_with_the_count(river):
    counted = census(edits.limit(with_details(river, mapped_share=0.5), box(0, 0, 30, 10)))
    assert (counted.plastics.count, counted.share) == (3, pytest.approx(0.1))


@pytest.mark.parametrize(("together", "share"), [(False, 0.5), (True, 0.25)])
def test_maps_of_one_filter_are_summed(river, tmp_path, together, share):
    first = with_details(river, mapped_share=0.25, share_of_all_maps=together)
    counted = census(first, analysed(tmp_path, "rest", squares(PE=1, PET=5)))
    assert [(row.name, row.count) for row in counted.polymers] == [("PE", 8), ("PET", 5), ("PP", 3)]
    assert counted.plastics.on_filter.value == pytest.approx(16 / share)


def test_blanks_stand_beside_the_counts_and_nothing_is_subtracted(river, tmp_path):
    counted = census(river, blanks=[analysed(tmp_path, "blank", squares(PP=4, PET=1))])
    rows = {row.name: (row.count, row.blank.counts, row.blank.limit, row.detected) for row in counted.polymers}
    assert rows == {
        "PE": (7, (0,), 4, True),
        "PP": (3, (4,), 13, False),
        "PET": (0, (1,), 6, False),
    }


@pytest.mark.parametrize(
    ("sample", "blank", "scale"),
    [
        ({"mapped_share": 0.25}, {"mapped_share": 1}, 0.25),
        ({"mapped_share": 0.25}, {}, 1),
        ({}, {"pixel_um": (25, 50)}, 0.5),
        ({"mapped_share": 0.8}, {"pixel_um": (50, 50)}, 0.8),  # no more than the whole filter
    ],
)
def test_a_blank_is_scaled_to_the_samples_share_of_the_filter(river, tmp_path, sample, blank, scale):
    counted = census(with_details(river, **sample), blanks=[analysed(tmp_path, "blank", squares(PE=8), **blank)])
    assert counted.plastics.blank.mean == pytest.approx(8 * scale)


def test_an_aliquot_raises_the_concentration_and_scales_a_blank_that_has_its_own(river, tmp_path):
    sample = with_details(river, amount=2, mapped_share=0.25, aliquot=0.5)
    blanks = [analysed(tmp_path, name, squares(PE=8), aliquot=own) for name, own in (("a", 1), ("b", None))]
    counted = census(sample, blanks=blanks)
    assert (counted.plastics.concentration.value, counted.blank_scales) == (40, (0.5, 1))


def test_blanks_are_subtracted_from_concentrations_and_limits_only_on_request(river, tmp_path):
    blanks = [analysed(tmp_path, "blank", squares(PP=4))]
    sample = with_details(river, amount=2, mapped_share=0.25)
    plain, net = (census(with_details(sample, subtract_blanks=on), blanks=blanks) for on in (False, True))
    assert (plain.plastics.concentration.value, plain.plastics.concentration_limit) == (20, 26)
    assert (net.plastics.count, net.plastics.concentration.value, net.plastics.concentration_limit) == (10, 12, 18)
    assert [row.concentration.value for row in net.polymers] == [14, 0]


@pytest.mark.parametrize("measure", ["diameter", "feret_max"])
def test_a_fibre_is_classed_by_its_length_apart_from_fragments(tmp_path, measure):
    particles = [("PET", box(2, 2, 3, 33), 0.1), ("PET", box(10, 10, 15, 15), 0.1)]
    counted = census(analysed(tmp_path, "both", particles, size_measure=measure, size_edges_um=(100, 300, 1000)))
    assert counted.filter.particles[0].diameter_um < 300
    assert {kind: counts[0] for kind, counts in counted.kinds.items()} == {
        ("PET", "fibre", 2): 1,
        ("PET", "fragment", 1): 1,
    }


def test_the_analysts_shape_decides_the_measure(tmp_path):
    analysis = edits.set_shape(analysed(tmp_path, "one", [("PET", box(2, 2, 3, 33), 0.1)]), [1], "fragment")
    counted = census(analysis)
    [(_, shape, index)] = counted.kinds
    assert (shape, counted.sizes.classes[index].label) == ("fragment", "100–300")


def test_the_eu_preset_gives_results_per_cubic_metre_whatever_classes_were_chosen(river):
    counted = census(with_details(river, amount=500, mapped_share=1, preset=EU_PRESET, size_edges_um=(7,)))
    assert (counted.unit, counted.plastics.concentration.value) == ("m³", 20)
    assert counted.sizes.edges == (20, 50, 100, 300, 1000, 5000, 15000)


def test_the_log_has_the_old_and_the_new_details(river):
    first = edits.describe(river, Sample(amount=2.5))
    second = edits.describe(first, Sample(amount=3, blanks=("/lab/rinse/analysis.h5",), logo="AAAA"))
    assert second.review.history[-1].detail == "amount: 2.5 → 3; blanks: none → rinse; logo: none → a picture"


def test_a_spiked_control_gives_a_recovery_and_corrects_nothing(river, tmp_path):
    control = analysed(tmp_path, "control", squares(PE=9, PS=2, PP=5), mapped_share=0.5)
    counted = census(with_details(river, spiked=(("PE", 20), ("PS", 10))), control=control)
    assert [(each.found, each.recovered.value) for each in counted.recoveries] == [
        (9, pytest.approx(0.9)),
        (2, pytest.approx(0.4)),
        (11, pytest.approx(22 / 30)),
    ]
    assert counted.plastics.count == 10


def test_classes_that_the_pixels_cannot_resolve_are_marked(river):
    sizes = census(with_details(river, size_edges_um=(10, 25, 50, 100))).sizes
    assert [each.label for each in sizes.classes] == ["< 10‡", "10–25‡", "25–50†", "50–100", "≥ 100"]
    assert sizes.smallest == pytest.approx(28.2, abs=0.05)


def test_a_size_on_an_edge_is_in_the_class_above(tmp_path):
    bars = [("PE", box(2 * length, 1, 2 * length + 1, 1 + length), 0.1) for length in (1, 2, 4, 5)]
    analysis = analysed(tmp_path, "bars", bars, size_measure="feret_max", size_edges_um=(50, 100))
    assert census(analysis).plastics.by_size == (1, 1, 2)


@pytest.mark.parametrize("measure", ["diameter", "feret_max"])
def test_without_a_pixel_size_sizes_are_in_pixels(tmp_path, measure):
    analysis = analysed(tmp_path, "bare", squares(PE=2), pixel_um=None, size_measure=measure, size_edges_um=(1, 50))
    counted = census(with_details(analysis, filter_diameter_mm=13))
    assert (counted.sizes.unit, counted.plastics.by_size) == ("pixels", (0, 2, 0, 0, 0, 0))
    assert (counted.plastics.mass_estimate_ug, counted.share) == (None, None)


def test_what_cannot_be_counted_together_is_refused(river, tmp_path):
    with pytest.raises(InputError, match=r"river\.hdr: is listed twice"):
        census(river, blanks=[river])
    with pytest.raises(InputError, match=r"bare\.hdr: has no pixel size"):
        census(river, analysed(tmp_path, "bare", [], pixel_um=None))
    with pytest.raises(InputError, match="spike names HDPE"):
        census(with_details(river, spiked=(("HDPE", 5),)))


@pytest.mark.parametrize(
    "details",
    [
        *({"amount": value} for value in (0, -1, math.nan, math.inf)),
        *({"mapped_share": value} for value in (0, 1.01, math.nan)),
        *({"size_edges_um": edges} for edges in ((50, 20), (20, 20), (0, 5), (math.nan,), tuple(range(1, 12)))),
        {"mapped_share": 0.5, "filter_diameter_mm": 13},
        {"spiked": (("PE", 0),)},
        {"amount_unit": "gallon"},
    ],
)
def test_impossible_details_are_refused(details):
    with pytest.raises(InputError):
        Sample(**details)


def test_details_survive_json():
    sample = Sample("試料", amount=1.5, size_edges_um=(1, 2.5), blanks=("a", "b"), spiked=(("PE", 5),))
    assert Sample.from_json(json.loads(json.dumps(sample.to_json()))) == sample


def test_typed_numbers_may_have_a_decimal_comma_unless_that_is_ambiguous():
    assert [parse_number(text) for text in ("2,5", " 0,125", "1e3", "")] == [2.5, 0.125, 1000, None]
    assert parse_edges("20, 50;100 312.5") == (20, 50, 100, 312.5)
    for parse, text in ((parse_number, "1,000"), (parse_number, "two"), (parse_edges, "20,50")):
        with pytest.raises(InputError):
            parse(text)
