"""What is taken for the filter, its ring or holder, and the bands without light."""

import numpy as np
import pytest
from light_table import POLYMERS, LightTable, band, blob
from scipy import ndimage

from mpviewer import InputError
from mpviewer.analysis.filter.light import unlit_bands
from mpviewer.analysis.parameters import DEFAULTS
from mpviewer.simulation.scenes import WAVENUMBER
from mpviewer.store.analysis_file import read_analysis, write_analysis

TRANSMITTING = ["window", "silicon", "alumina", "PA", "PC", "PTFE", "CA"]
REFLECTING = [f"{name} in reflectance" for name in ("gold", "mesh", "cellulose", "mineral", "PC", "PTFE", "PA", "CA")]
DEBRIS = ("plant", "protein", "cellulose", "chitin")


def radius(table):
    y, x = np.indices(table.shape)
    return np.hypot(y - table.shape[0] / 2 + 0.3, x - table.shape[1] / 2)


@pytest.mark.parametrize("kind", TRANSMITTING + REFLECTING)
def test_plastics_and_debris_are_told_apart_on_every_usual_filter(model, tmp_path, kind):
    table = LightTable(model).on(kind).scatter(["PE", "plant", "PP", "PS", "protein", "PET"])
    analysis = table.check(table.analysed(tmp_path, pixel_um=10), area=0.25)
    assert 16 <= len(analysis.particles) <= 18  # a misread speck may break off the debris
    polymer = kind.split()[0]
    assert analysis.uncountable == ((polymer,) if polymer in ("PA", "PC", "PTFE", "CA") else ())


@pytest.mark.parametrize("kind", TRANSMITTING + REFLECTING)
def test_debris_alone_makes_no_plastic_on_any_filter(model, tmp_path, kind):
    table = LightTable(model, 36).on(kind).scatter(DEBRIS, radius=4, peak=0.3)
    table.check(table.analysed(tmp_path))


@pytest.mark.parametrize("kind", ["PA", "PC in reflectance", "alumina", "cellulose in reflectance"])
def test_a_filter_is_known_when_debris_covers_most_of_it(model, tmp_path, kind):
    table = LightTable(model, 60).on(kind)
    bare = np.ones(table.shape, bool)
    while bare.mean() > 0.22:
        cover = blob(table.shape, *table.rng.uniform(0, 60, 2), table.rng.uniform(2, 6))
        table.put(table.rng.choice(DEBRIS), cover, table.rng.uniform(0.05, 0.25))
        bare &= cover == 0
    analysis = table.check(table.scatter(["PE", "PP", "PET"]).analysed(tmp_path), area=0.25)
    bare &= ~ndimage.binary_dilation(np.any([flags for _, flags in table.truth], 0))
    assert (analysis.pixels.best_match[bare] == analysis.pixels.index("filter")).mean() > 0.9


def test_wool_under_a_film_of_protein_is_not_named_after_its_finish(model, tmp_path):
    table = LightTable(model, 60)
    table.light *= 10 ** -(0.15 * np.exp(0.4 * table.texture(6)) * table.absorption("protein"))
    wool = 0.15 * table.absorption("protein") + 0.02 * table.absorption("silicone")
    for centre in table.grid()[::2]:
        table.absorb(blob(table.shape, *centre, 3), 0.1 + wool)
    for centre in table.grid()[1::4]:
        table.put("PP", blob(table.shape, *centre, 3), 0.3)
    assert table.check(table.analysed(tmp_path)).filter_materials == ("protein",)


def test_bands_without_light_are_left_out_unless_a_range_is_chosen(model, tmp_path):
    table = LightTable(model).on("alumina").scatter(["PE", "PP", "PS"])
    analysis = table.check(table.analysed(tmp_path))
    ((low, high),) = analysis.correction.left_out
    assert (low, high) == (WAVENUMBER[0], pytest.approx(1190, abs=50))
    assert any("No light" in note for note in analysis.notes)
    chosen = table.check(table.analysed(tmp_path, range_cm1=(1300, 3600)))
    np.testing.assert_array_equal(chosen.correction.used(WAVENUMBER), (WAVENUMBER >= 1300) & (WAVENUMBER <= 3600))
    with pytest.raises(InputError, match=r"within 2000-3600 cm-1, .* too narrow"):
        table.analysed(tmp_path, range_cm1=(2000, 3600))


def test_bands_without_light_are_known_when_the_background_was_measured_through_the_filter(model, tmp_path):
    table = LightTable(model).scatter(["PE", "PP", "PS"])
    table.light[..., WAVENUMBER < 1230] = table.rng.normal(1, 0.8, (*table.shape, (WAVENUMBER < 1230).sum()))
    assert table.check(table.analysed(tmp_path)).correction.left_out[0][1] == pytest.approx(1230, abs=15)


def test_a_sharp_band_at_the_end_of_the_range_is_not_taken_for_lack_of_light():
    rng = np.random.default_rng(0)
    thickness = rng.uniform(0, 3, (800, 1))
    absorbance = thickness * (band(WAVENUMBER[2], 4) + band(2900, 40))
    absorbance += rng.normal(0, 0.01, absorbance.shape) + rng.uniform(0, 2, (800, 1))
    assert not unlit_bands(WAVENUMBER, absorbance, DEFAULTS).any()
    absorbance[:, :5] += rng.normal(0, 0.5, (800, 5))
    assert unlit_bands(WAVENUMBER, absorbance, DEFAULTS)[:4].all()


@pytest.mark.parametrize("opening", [31, 27, 20], ids=["corners", "nearly all round", "all round"])
@pytest.mark.parametrize(
    ("kind", "mounting"),
    [
        ("alumina", "PP"),
        ("window", "PP"),
        ("PA", "PP"),
        ("PA", "air"),
        ("PA", "opaque"),
        ("silicon", "opaque"),
        ("cellulose in reflectance", "steel"),
        ("PC in reflectance", "steel"),
        ("gold in reflectance", "steel"),
    ],
)
def test_a_ring_or_holder_is_neither_particle_nor_counted_area(model, tmp_path, kind, mounting, opening):
    table = LightTable(model, 54).on(kind)
    outside = (radius(table) - opening + 0.5).clip(0, 1)
    table.scatter(["PE", "PP", "PS"], where=outside == 0)
    if mounting == "PP":
        table.put("PP", outside, 2, counted=False)
    else:
        table.hide(outside, {"air": 1, "opaque": 0.002, "steel": 0.5}[mounting])
    analysis = table.check(table.analysed(tmp_path))
    assert len(analysis.particles) == len(table.truth)
    assert analysis.counted_pixels == pytest.approx((outside < 0.3).sum(), rel=0.05)
    assert any("ring or holder" in note for note in analysis.notes)


def test_a_ring_is_found_with_air_beyond_it_and_on_one_side_only(model, tmp_path):
    for centre, opening in (((30, 30), 24), ((30, -30), 75)):
        table = LightTable(model, 60).on("alumina")
        inside = blob(table.shape, *centre, opening)
        table.scatter(["PE", "PS"], where=inside == 1).put("PP", 1 - inside, 2, counted=False)
        table.hide(1 - blob(table.shape, *centre, opening + 9), 1)
        analysis = table.check(table.analysed(tmp_path))
        assert analysis.counted_pixels == pytest.approx((inside == 1).sum(), rel=0.03)


@pytest.mark.parametrize("kind", ["window", "alumina", "PA", "cellulose in reflectance", "PC in reflectance"])
@pytest.mark.parametrize("marked", [(), ((50, 50, 59, 59),)], ids=["alone", "marked"])
def test_a_piece_that_covers_most_of_a_wide_map_is_a_particle(model, tmp_path, kind, marked):
    table = LightTable(model, 60).on(kind)
    y, x = np.indices(table.shape)
    piece = x + y + 2 * np.sin(x / 5) < 66
    table.put("PET", piece).scatter(["PE", "PP"], where=~piece & ((x < 47) | (y < 47)))
    analysis = table.check(table.analysed(tmp_path, pixel_um=100, bare_filter=marked))
    assert analysis.counted_pixels == 60 * 60


def test_the_user_overrules_what_the_filter_is_and_the_choice_is_saved(model, tmp_path):
    table = LightTable(model)
    sheet = np.indices(table.shape)[1] < 36
    table.put("PA", sheet)
    table.check(table.analysed(tmp_path))
    for choice in ({"filter": "nylon"}, {"bare_filter": ((0, 0, 20, 20),)}):
        analysis = table.analysed(tmp_path, range_cm1=(800, 3500), **choice)
        assert (analysis.particles, analysis.uncountable) == ((), ("PA",))
        write_analysis(tmp_path / "analysis.h5", analysis)
        saved = read_analysis(tmp_path / "analysis.h5")
        assert (saved.settings, saved.uncountable) == (analysis.settings, ("PA",))
        np.testing.assert_array_equal(saved.correction.filter_absorbance, analysis.correction.filter_absorbance)
    with pytest.raises(InputError, match="'felt' is no filter"):
        table.analysed(tmp_path, filter="felt")


def test_a_piece_of_the_filters_own_polymer_is_not_counted_as_plastic(model, tmp_path):
    table = LightTable(model).on("PA").scatter(["PE"])
    table.put("PA", blob(table.shape, 24, 24, 3), 1.5, counted=False)
    analysis = table.check(table.analysed(tmp_path))
    assert "PA particles cannot be counted" in analysis.notes[0]


@pytest.mark.parametrize("kind", ["window", "silicon", "PA", "cellulose in reflectance"])
@pytest.mark.parametrize("fault", ["defocus", "seams", "vignetting"])
def test_uneven_light_changes_no_plastic_and_makes_no_particle(model, tmp_path, kind, fault):
    table = LightTable(model, 60).on(kind).scatter(["PE", "PP", "protein"])
    covered = np.any([blob(table.shape, *centre, 3) for centre in table.grid()], 0)
    y, x = np.indices(table.shape)
    dimming = {
        "defocus": 0.7 * np.exp(-((y - 20) ** 2 + (x - 35) ** 2) / 200),
        "seams": 0.6 * ((y % 16 == 2) | (x % 16 == 2)),
        "vignetting": 0.6 * (radius(table) / 42) ** 2,
    }
    table.light *= 10 ** -dimming[fault][..., None]
    analysis = table.check(table.analysed(tmp_path), area=0.25)
    on_bare_filter = [each for each in analysis.particles if not covered[each.row, each.column]]
    assert (on_bare_filter, analysis.counted_pixels) == ([], 60 * 60)


def test_a_dark_grain_without_bands_is_still_a_particle(model, tmp_path):
    table = LightTable(model).scatter(POLYMERS, where=np.indices((48, 48))[0] > 24)
    table.absorb(blob(table.shape, 10, 20, 4), 1.0)
    analysis = table.check(table.analysed(tmp_path))
    assert analysis.particle_counts()["unknown"] == 1
