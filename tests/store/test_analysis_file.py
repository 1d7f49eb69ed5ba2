import json
import os
import shutil
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import h5py
import numpy as np
import pytest
from helpers import map_of
from review_helpers import box, made_up, state

from mpviewer import InputError
from mpviewer.analysis.counts.sample import Sample
from mpviewer.analysis.review import edits
from mpviewer.formats.storage import JoinedSpectra, fingerprint
from mpviewer.formats.text.labelled_table import read_labelled_table
from mpviewer.formats.units import Unit
from mpviewer.materials import Material
from mpviewer.reports.reviewed_library import write_library
from mpviewer.store.analysis_file import FORMAT_VERSION, open_analysis, read_analysis, write_analysis
from mpviewer.store.map_identity import UNCHECKED_NOTE, check_same
from mpviewer.store.summary import summary

RELEASED = Path(__file__).parents[1] / "released"


@pytest.fixture
def saved(cube, tmp_path):
    """A reviewed analysis in lab/out, of a map in lab/maps."""
    for folder in ("maps", "out"):
        (tmp_path / "lab" / folder).mkdir(parents=True)
    analysis = made_up(map_of(tmp_path / "lab/maps/a.map", cube), ("PE", box(2, 2, 8, 8), 0.1))
    write_analysis(path := tmp_path / "lab/out/analysis.h5", edits.relabel(analysis, [1], "PS"))
    return path


@pytest.mark.parametrize("version", range(1, FORMAT_VERSION + 1))
def test_a_file_of_every_format_opens_whole_and_saves_in_the_newest(version, tmp_path):
    analysis = open_analysis(path := RELEASED / f"analysis-{version}.h5")
    write_analysis(tmp_path / "again.h5", analysis)
    assert state(open_analysis(tmp_path / "again.h5")) == state(analysis)
    assert analysis.map.path == RELEASED / "simulated.hdr"
    with h5py.File(path) as old, h5py.File(tmp_path / "again.h5") as new:
        assert (old.attrs["format_version"], new.attrs["format_version"]) == (version, FORMAT_VERSION)
        for name in ("class_names", "pixel_class", "best_match", "uncertainty", "particle_id", "contrast", "quality"):
            np.testing.assert_array_equal(new[name], old[name])
        then, now = json.loads(old["summary"][()]), json.loads(new["summary"][()])
    assert then["settings"].pop("parameters", {}).items() <= now["settings"]["parameters"].items()
    assert then["settings"].items() <= now["settings"].items()
    for key in ("filter", "particles", "plastic_particles", "particles_by_material", "pixels_by_class"):
        assert now[key] == then[key]
    assert now["model"].items() >= then["model"].items()


def test_format_1_has_its_particles_and_says_that_its_map_cannot_be_checked():
    analysis = open_analysis(RELEASED / "analysis-1.h5")
    assert [(each.material, each.area_um2) for each in analysis.particles] == [("PE", 13 * 625), ("PP", 21 * 625)]
    with h5py.File(RELEASED / "analysis-1.h5") as stored:
        copied = json.loads(stored["summary"][()])["map"]["modified_ns"] != analysis.map.spectra.opened_as[1]
    assert analysis.notes == (UNCHECKED_NOTE,) * copied


def test_format_2_has_its_edits():
    analysis = open_analysis(RELEASED / "analysis-2.h5")
    assert [(each.id, each.material, each.status, each.outline, each.note) for each in analysis.all_particles] == [
        (1, "PS", "relabelled", "model", "синяя"),
        (2, "PP", "accepted", "split", ""),
        (3, "PP", "excluded", "split", ""),
        (4, "unknown", "unreviewed", "drawn", ""),
    ]
    assert (analysis.sample.amount, analysis.counted_pixels, len(analysis.review.history)) == (2.5, 180, 8)


def test_opening_needs_no_torch(saved):
    code = "import sys, mpviewer; print(mpviewer.open_analysis(sys.argv[1]).particle_counts(), 'torch' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", code, saved], text=True).strip() == "{'PS': 1} False"


def test_other_programs_find_the_particles_as_columns(saved):
    with h5py.File(saved) as file:
        columns = file["particles"]
        assert (columns["material"].asstr()[0], columns["area_um2"][0]) == ("PS", 36 * 625)
        assert np.isnan(columns["fibre_length_um"][0])


def test_a_labs_material_a_given_pixel_size_and_no_particles_at_all_come_back(small_map, tmp_path):
    own, scaled = [Material("epoxy", "Epoxy", True, "#123456", 1.2)], replace(small_map, pixel_size_um=(5.0, 7.0))
    for particles in ([("epoxy", box(1, 1, 4, 4), 0)], []):
        write_analysis(tmp_path / "a.h5", analysis := made_up(scaled, *particles, own=own))
        for again in (open_analysis(tmp_path / "a.h5"), read_analysis(tmp_path / "a.h5")):
            assert (state(again), summary(again)) == (state(analysis), summary(analysis))


def test_a_map_that_was_copied_along_is_found_and_one_that_moved_alone_is_asked_for(saved, tmp_path):
    shutil.copytree(tmp_path / "lab", tmp_path / "copy", copy_function=shutil.copyfile)
    (tmp_path / "lab/maps/a.map").rename(tmp_path / "b.map")
    copied = open_analysis(tmp_path / "copy/out/analysis.h5")
    assert (copied.map.path, copied.notes) == (tmp_path / "copy/maps/a.map", ())
    with pytest.raises(InputError, match=r"a\.map"):
        open_analysis(saved)
    assert open_analysis(saved, tmp_path / "b.map").particles == copied.particles


def test_a_blank_that_went_with_the_analysis_is_followed_and_a_stranger_in_its_place_is_not(saved, tmp_path):
    blank = shutil.copy(saved, saved.with_name("blank.h5"))
    write_analysis(saved, edits.describe(read_analysis(saved), Sample(blanks=(str(blank),))))
    shutil.copytree(tmp_path / "lab", tmp_path / "copy")
    assert read_analysis(tmp_path / "copy/out/analysis.h5").sample.blanks == (str(tmp_path / "copy/out/blank.h5"),)
    shutil.copy(RELEASED / "analysis-1.h5", tmp_path / "copy/out/blank.h5")
    assert read_analysis(tmp_path / "copy/out/analysis.h5").sample.blanks == (str(blank),)
    (tmp_path / "lab").rename(tmp_path / "moved")
    assert read_analysis(tmp_path / "moved/out/analysis.h5").sample.blanks == (str(tmp_path / "moved/out/blank.h5"),)


def test_one_changed_byte_of_the_map_is_noticed_even_after_a_save_without_it(saved, tmp_path):
    write_analysis(saved, read_analysis(saved))
    content = bytearray((path := tmp_path / "lab/maps/a.map").read_bytes())
    content[len(content) // 2] ^= 1
    path.write_bytes(content)
    with pytest.raises(InputError, match=r"a\.map: has changed since it was analysed"):
        open_analysis(saved)
    alone = read_analysis(saved)
    assert (alone.particle_counts(), alone.has_spectra) == ({"PS": 1}, False)
    with pytest.raises(InputError, match="spectra cannot be read"):
        alone.map.spectrum(0, 0)


def test_a_changed_tile_of_a_mosaic_is_noticed(small_map, tmp_path):
    def mosaic(content):
        (path := tmp_path / "tile").write_bytes(content)
        tile = replace(small_map.spectra, path=path, opened_as=fingerprint(path.stat()), offset=0, count=0)
        return replace(small_map, spectra=JoinedSpectra(small_map.path, small_map.spectra.opened_as, [tile]))

    write_analysis(tmp_path / "a.h5", made_up(mosaic(b"one")))
    analysed = read_analysis(tmp_path / "a.h5").map
    assert check_same(analysed, mosaic(b"one")) == ()
    with pytest.raises(InputError, match="has changed"):
        check_same(analysed, mosaic(b"two"))


def test_a_newer_format_is_refused(saved):
    with h5py.File(saved, "r+") as file:
        file.attrs["format_version"] = FORMAT_VERSION + 1
    with pytest.raises(InputError, match="from a newer mpviewer; update"):
        read_analysis(saved)


@pytest.mark.parametrize("damage", ["empty", "cut short", "review", "found_id", "contrast"])
def test_a_damaged_file_is_one_line(saved, damage):
    if damage in ("empty", "cut short"):
        os.truncate(saved, 0 if damage == "empty" else saved.stat().st_size // 2)
    else:
        with h5py.File(saved, "r+") as file:
            del file[damage]
            file[damage] = {"review": "{}", "found_id": np.ones((30, 50), np.int32), "contrast": np.ones(3)}[damage]
    with pytest.raises(InputError, match=r"analysis\.h5: is not an mpviewer analysis, or is damaged$"):
        read_analysis(saved)


@pytest.mark.skipif(sys.platform == "win32", reason="it limits the size of files, which Windows cannot")
@pytest.mark.parametrize("handler", ["SIG_IGN", "SIG_DFL"], ids=["a write fails", "the process is killed"])
def test_a_save_that_stops_half_way_leaves_the_last_good_file(saved, handler):
    good = saved.read_bytes()
    code = f"""
import pathlib, resource, signal, sys
from mpviewer.store.analysis_file import read_analysis, write_analysis
analysis = read_analysis(sys.argv[1]).with_max_uncertainty(0.9)
signal.signal(signal.SIGXFSZ, signal.{handler})
resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
resource.setrlimit(resource.RLIMIT_FSIZE, ({len(good) // 2},) * 2)
write_analysis(pathlib.Path(sys.argv[1]), analysis)
"""
    ended = subprocess.run([sys.executable, "-B", "-c", code, saved], capture_output=True, text=True)
    assert f"File too large: '{saved}'" in ended.stderr if handler == "SIG_IGN" else ended.returncode < 0
    assert saved.read_bytes() == good


def test_reviewed_particles_make_a_library_of_the_analysts_names(analysis, model, tmp_path):
    parts = edits.split(analysis, 2, box(0, 40, 30, 41))
    write_library(tmp_path / "a.csv", edits.relabel(edits.accept(parts, [1]), [2], "unknown"))
    table = read_labelled_table(tmp_path / "a.csv", Unit.ABSORBANCE)
    assert table.label.tolist() == ["PE", "other"]
    assert model.predict(table.wavenumber, table.absorbance).material.tolist() == ["PE", "PP"]
