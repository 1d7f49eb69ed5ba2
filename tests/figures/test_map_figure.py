import re
from dataclasses import replace
from xml.etree import ElementTree

import numpy as np
import pytest
from helpers import map_of
from pictures import photographed
from PIL import Image
from review_helpers import box, made_up
from scipy import ndimage

import mpviewer
from mpviewer import InputError
from mpviewer.analysis.review import edits
from mpviewer.analysis.spectra.band_image import band_images
from mpviewer.figures.annotations import (
    REGION,
    FigureOptions,
    boundary_segments,
    leader_lines,
    number_places,
    scale_bar,
)
from mpviewer.figures.layers import NO_VALUE, Layer, Picture, band_picture, overlay
from mpviewer.figures.map_figure import export_layer
from mpviewer.materials import MATERIALS


def export(path, analysis, layer=Layer.VOTES, **options):
    export_layer(path, analysis.map, analysis, layer, FigureOptions(**options))
    return path


def imread(path):
    with Image.open(path) as image:
        return np.asarray(image.convert("RGBA"))


def coloured(image, name):
    colour = MATERIALS[name].colour if name in MATERIALS else name
    return image.view("<u4")[..., 0] == int.from_bytes(bytes.fromhex(colour[1:] + "ff"), "little")


def largest_box(mask):
    patch, _ = ndimage.label(mask)
    return ndimage.find_objects(patch)[np.bincount(patch.ravel())[1:].argmax()]


@pytest.mark.parametrize("dpi", [150, 600])
def test_pixels_are_crisp_whole_and_the_right_way_up(analysis, tmp_path, dpi):
    image = imread(export(tmp_path / "a.png", analysis, dpi=dpi, outlines=False, numbers=False))
    dots, (frame, pe, pp) = round(6 * dpi / 50), (largest_box(coloured(image, name)) for name in ("filter", "PE", "PP"))
    np.testing.assert_array_equal(
        coloured(image, "PP")[pp], (analysis.particle_id[15:28, 32:45] == 2).repeat(dots, 0).repeat(dots, 1)
    )
    assert (pp[0].start - pe[0].start, pp[1].start - pe[1].start) == (12 * dots, 26 * dots)
    assert pe[0].start - frame[0].start == pytest.approx(3 * dots, abs=3)


def test_a_hidden_class_is_not_drawn(analysis, tmp_path):
    image = imread(export(tmp_path / "a.png", analysis, hidden={"PE"}))
    assert (coloured(image, "PE").any(), coloured(image, "PP").any()) == (False, True)


@pytest.mark.parametrize("layer", list(Layer)[:5])
def test_a_vector_figure_names_file_model_and_layer_as_plain_text(analysis, tmp_path, layer):
    named = replace(analysis, map=replace(analysis.map, path=tmp_path / "$^{$ <b>проба.map"))
    text = export(tmp_path / "a.svg", named, layer).read_text("utf-8")
    assert ElementTree.fromstring(text).tag.endswith("svg")
    for words in ("$^{$ &lt;b&gt;проба.map (simulated)", analysis.model_name, layer.value, "200 µm"):
        assert words in text
    assert export(tmp_path / "a.PDF", named, layer).read_bytes().startswith(b"%PDF")


@pytest.mark.parametrize("name", ["a\udcffb", "a\x01--b\n"], ids=["undecodable", "control"])
def test_a_name_that_is_not_proper_text_spoils_no_figure(analysis, tmp_path, name):
    named = replace(analysis, map=replace(analysis.map, path=tmp_path / name), notes=(name,))
    assert ElementTree.parse(export(tmp_path / "a.svg", named)).getroot().tag.endswith("svg")


def test_separate_points_have_no_scale_bar(small_map, tmp_path):
    export_layer(tmp_path / "a.svg", replace(small_map, separate_points=True, pixel_size_um=None), None, Layer.BAND)
    words = re.findall("<!-- (.*) -->", (tmp_path / "a.svg").read_text("utf-8"))
    assert [text for text in words if re.search("points|pixel|µm", text)] == ["1,500 separate points"]


def test_another_format_is_refused(analysis, tmp_path):
    with pytest.raises(InputError, match=r"\.png, \.svg or \.pdf"):
        export(tmp_path / "a.map", analysis)


def test_outlines_run_round_and_between_particles():
    segments, sides = boundary_segments(np.array([[1, 1, 2]]))
    assert np.abs(np.diff(segments, axis=1)).sum() == 9
    assert segments[(sides > 0).all(0)].tolist() == [[[2, 0], [2, 1]]]


def test_a_scale_bar_is_round_and_in_pixels_without_a_size():
    assert (scale_bar(244, 25), scale_bar(16, 25), scale_bar(3, None)) == ((40, "1 mm"), (4, "100 µm"), (1, "1 pixel"))


def test_the_band_image_shows_the_band_and_nan_spoils_no_scale(small_map, analysis):
    *_, image = band_images(small_map, (1360, 1395))
    assert image[analysis.particle_id == 2].mean() > 2 * np.abs(image[analysis.particle_id == 0]).mean()
    image[0, 0] = np.nan
    picture = band_picture(image, (1360, 1395))
    assert np.isfinite([picture.scale.low, picture.scale.high]).all()
    assert "#" + picture.rgba[0, 0, :3].tobytes().hex() == NO_VALUE


def test_a_few_values_among_many_gaps_still_set_the_scale():
    image = np.full((600, 600), np.nan, np.float32)
    image[1, 1:3] = 2, 4
    scale = band_picture(image, (1, 2)).scale
    assert (scale.low, scale.high) == pytest.approx((2, 4), abs=0.02)


@pytest.mark.parametrize("value", [np.nan, 0, 5e5])
def test_a_band_image_of_one_value_has_a_scale(value):
    picture = band_picture(np.full((2, 2), value, np.float32), (1, 2))
    assert picture.scale.low < picture.scale.high
    assert ("#" + picture.rgba[0, 0, :3].tobytes().hex() == NO_VALUE) == np.isnan(value)


@pytest.mark.parametrize("dpi", [100, 400])
def test_outlines_and_numbers_stay_on_their_particle_when_enlarged(analysis, tmp_path, dpi):
    bare, outlined, numbered = (
        imread(export(tmp_path / "a.png", analysis, dpi=dpi, outlines=lines, numbers=numbers))
        for lines, numbers in [(False, False), (True, False), (False, True)]
    )
    pp, reach = largest_box(coloured(bare, "PP")), dpi // 20
    near = tuple(slice(side.start - reach, side.stop + reach) for side in pp)
    for marked, tolerance in ((outlined, 1), (numbered, dpi / 100)):
        for changed, side in zip(np.nonzero((marked != bare).any(2)[near]), pp, strict=True):
            middle = (changed.min() + changed.max() + 1) / 2 - reach
            assert middle == pytest.approx((side.stop - side.start) / 2, abs=tolerance)


@pytest.mark.parametrize("upright", [False, True])
def test_a_single_row_or_column_is_drawn_whole_and_in_order(cube, model, tmp_path, upright):
    line = np.concatenate([cube[7], cube[21]])
    analysis = mpviewer.analyse(map_of(tmp_path / "a.map", line[:, None] if upright else line[None]), model)
    image = imread(export(tmp_path / "a.png", analysis, outlines=False, numbers=False))
    pe, pp = (largest_box(coloured(image, name)[:, : 100 if upright else 1850])[not upright] for name in ("PE", "PP"))
    first, second = (np.flatnonzero(analysis.particle_id == number) for number in (1, 2))
    assert [pe.stop - pe.start, pp.start - pe.start] == [18 * len(first), 18 * (second[0] - first[0])]
    numbered = imread(export(tmp_path / "a.png", analysis, outlines=False))
    assert (numbered != image).any()
    np.testing.assert_array_equal(coloured(numbered, "PP"), coloured(image, "PP"))  # the numbers hide nothing
    for layer in list(Layer)[:5]:
        assert export(tmp_path / "a.svg", analysis, layer).stat().st_size


@pytest.mark.parametrize("shape", [(1, 3000), (3000, 1)])
def test_a_very_long_line_is_drawn_thick_enough_to_see(small_map, tmp_path, shape):
    line = replace(small_map, spectrum_number=np.zeros(shape, int))
    made = {Layer.BAND: Picture(np.tile(np.uint8([0, 114, 178, 255]), (*shape, 1)))}
    export_layer(tmp_path / "a.png", line, None, Layer.BAND, made=made)
    thickness, length = sorted(
        side.stop - side.start for side in largest_box(coloured(imread(tmp_path / "a.png"), "PE"))
    )
    assert thickness > length / 60
    assert length == pytest.approx(3000, abs=6)


def test_the_microscope_picture_shows_where_a_class_is_hidden(analysis, tmp_path):
    colours = np.where(analysis.particle_id[..., None] == 2, [255, 0, 0], [0, 255, 0])
    seen = replace(analysis, map=mpviewer.open_map(photographed(analysis.map, tmp_path / "a.map", colours, 36)))
    style = {"outlines": False, "numbers": False}
    votes = imread(export(tmp_path / "a.png", seen, **style))
    through = imread(export(tmp_path / "a.png", seen, hidden={"PP"}, beneath=Layer.MICROSCOPE, **style))
    alone = imread(export(tmp_path / "a.png", seen, Layer.MICROSCOPE, **style))
    for image in (through, alone):
        boxes = largest_box(coloured(image, "#ff0000")), largest_box(coloured(votes, "PP"))
        np.testing.assert_allclose(*([(side.start, side.stop) for side in box] for box in boxes), atol=1)  # of 36
    assert (coloured(through, "#00ff00").any(), coloured(alone, "#00ff00").any()) == (False, True)


def test_edits_and_the_region_are_drawn(analysis, tmp_path):
    region = np.indices((30, 50))[1] > 25
    for edited in (edits.exclude(analysis, [1]), edits.limit(analysis, region)):
        edited = edits.relabel(edited, [2], "PS")
        assert {entry.name: entry.count for entry in overlay(Layer.VOTES, edited).legend} == {"PS": 1, "filter": None}
        image = imread(export(tmp_path / "a.png", edited))
        assert [coloured(image, name).any() for name in ("PE", "PS", REGION)] == [
            False,
            True,
            edited.region is not None,
        ]
        assert not coloured(image, "filter")[150 + 3 * 36 - 2 : 150 + 3 * 36 + 2, 45 + 10 * 36 : 45 + 11 * 36].all()
        assert "Not counted" in export(tmp_path / "a.svg", edited).read_text("utf-8")


def test_a_part_of_the_map_is_exported_without_title_or_footer(analysis, tmp_path):
    options = {"area": (28, 10, 50, 30), "width_mm": 85, "title": False, "footer": False}
    image = imread(export(tmp_path / "a.png", analysis, **options))
    assert image.shape[1] == round(85 / 25.4 * 300)
    frame, pp = (largest_box(coloured(image, name))[1] for name in ("filter", "PP"))
    assert (pp.stop - pp.start) / (frame.stop - frame.start) == pytest.approx(13 / 22, abs=0.02)
    text = export(tmp_path / "a.svg", analysis, **options).read_text("utf-8")
    assert analysis.map.name not in text and analysis.model_name not in text


def test_a_number_lies_on_its_own_particle_or_is_tied_to_it(small_map):
    crowd = made_up(small_map, ("PE", box(5, 5, 25, 25), 0), *(("PP", box(r, 25, r + 2, 27), 0) for r in (10, 13, 16)))
    places = number_places(crowd.particles, crowd.particle_id, (2, 3))
    under = [crowd.particle_id[int(y), int(x)] for x, y in places]
    ends = [crowd.particle_id[int(y), int(x)] for x, y in leader_lines(crowd.particles, places, (30, 50))[:, 1]]
    assert (under, ends) == ([1, 0, 0, 0], [2, 3, 4])


def test_the_ring_or_holder_has_a_colour_of_its_own(small_map):
    held = made_up(small_map, ("PE", box(5, 5, 9, 9), 0))
    held.pixels.mounting[:, 40:] = True
    for layer in (Layer.VOTES, Layer.CLASSES, Layer.QUALITY):
        picture = overlay(layer, held)
        assert picture.legend[-1].title == "Ring or holder, not counted"
        assert (coloured(picture.rgba, picture.legend[-1].colour) == held.pixels.mounting).all()
