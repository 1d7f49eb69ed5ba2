import csv
import json
from dataclasses import replace
from xml.etree import ElementTree

import h5py
import numpy as np
import pytest
from matplotlib.image import imread
from scipy import ndimage

from mpviewer import InputError
from mpviewer.analysis.band_image import band_images
from mpviewer.export.annotations import FigureOptions, outlines, scale_bar
from mpviewer.export.figure import blended, export_figure
from mpviewer.export.layers import NO_VALUE, Layer, band_picture, overlay
from mpviewer.export.results import write_results
from mpviewer.export.tables import write_csv
from mpviewer.files import replacing
from mpviewer.materials import MATERIALS


def export(path, analysis, layer=Layer.VOTES, **options):
    picture = overlay(layer, analysis, options.get("hidden", ()))
    export_figure(path, analysis.map, analysis, layer, picture, blended(picture, None, 1), FigureOptions(**options))
    return path


def coloured(image, name):
    return ((255 * image[..., :3]).round() == list(bytes.fromhex(MATERIALS[name].colour[1:]))).all(2)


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


@pytest.mark.parametrize("layer", list(Layer)[1:])
def test_a_vector_figure_names_file_model_and_layer_as_plain_text(analysis, tmp_path, layer):
    named = replace(analysis, map=replace(analysis.map, path=tmp_path / r"$\bad{$ <b>проба.map"))
    text = export(tmp_path / "a.svg", named, layer).read_text("utf-8")
    assert ElementTree.fromstring(text).tag.endswith("svg")
    for words in (r"$\bad{$ &lt;b&gt;проба.map (simulated)", analysis.model_name, layer.value, "200 µm"):
        assert words in text
    assert export(tmp_path / "a.PDF", named, layer).read_bytes().startswith(b"%PDF")


def test_another_format_is_refused(analysis, tmp_path):
    with pytest.raises(InputError, match=r"\.png, \.svg or \.pdf"):
        export(tmp_path / "a.map", analysis)


def test_outlines_run_round_and_between_particles():
    segments, sides = outlines(np.array([[1, 1, 2]]))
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


def test_the_results_folder_holds_the_analysis(analysis, tmp_path):
    write_results(tmp_path, analysis)
    with h5py.File(tmp_path / "analysis.h5") as stored:
        assert stored.attrs["format_version"] == 1
        assert stored["class_names"].asstr()[stored["pixel_class"][7, 10]] == "PE"
        for name in ("pixel_class", "uncertainty", "particle_id"):
            np.testing.assert_array_equal(stored[name], getattr(analysis, name))
    rows = list(csv.DictReader((tmp_path / "particles.csv").read_text("utf-8-sig").splitlines()))
    assert [(row["id"], row["material"], row["area_um2"]) for row in rows] == [
        ("1", "PE", "30625"),
        ("2", "PP", "70625"),
    ]
    assert json.loads((tmp_path / "summary.json").read_text())["particles_by_material"] == {"PE": 1, "PP": 1}


def test_text_is_never_a_formula_and_numbers_stay_numbers(tmp_path):
    write_csv(tmp_path / "a.csv", ["name", "x"], [["=1+1", -2.5], ["-é", float("nan")]])
    assert (tmp_path / "a.csv").read_text("utf-8-sig").splitlines() == ["name,x", "'=1+1,-2.5", "'-é,"]


def test_a_failed_write_keeps_the_old_file_and_names_it(tmp_path):
    (tmp_path / "a").write_text("old")
    with pytest.raises(OSError, match="No space") as raised, replacing(tmp_path / "a") as temporary:
        temporary.write_text("half")
        raise OSError(28, "No space left on device")
    assert raised.value.filename == str(tmp_path / "a")
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]
