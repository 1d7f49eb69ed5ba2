"""Zips, mosaics, tables of pixels and folders: maps whose shape is found, and not stated."""

import gc
import struct
import zipfile
from itertools import islice

import fuzz
import map_files as files
import numpy as np
import pytest

from mpviewer import InputError, analyse, open_map
from mpviewer.formats import archive
from mpviewer.formats.registry import maps_in
from mpviewer.formats.spectra import read_spectra
from mpviewer.formats.units import Unit, UnitNeededError, from_absorbance

AXIS = np.linspace(700, 3900, 33)
CUBE = 200 + np.arange(4 * 6 * len(AXIS), dtype=np.float32).reshape(4, 6, -1)


def repacked(folder, names, method=zipfile.ZIP_DEFLATED):
    header = files.envi(folder, CUBE, AXIS)
    with zipfile.ZipFile(folder / "a.zip", "w", method) as packed:
        for name in names:
            for suffix in (".hdr", ".dat"):
                packed.writestr(name + suffix, header.with_suffix(suffix).read_bytes())
    return folder / "a.zip"


@pytest.mark.parametrize("name", ["../../escaped", "..\\..\\escaped", "{folder}/escaped"])
def test_a_zip_writes_only_in_its_own_folder_which_goes_with_the_map(tmp_path, monkeypatch, name):
    (temporary := tmp_path / "a" / "b").mkdir(parents=True)
    monkeypatch.setattr("tempfile.tempdir", str(temporary))
    path, before = repacked(tmp_path, [name.format(folder=tmp_path)]), set(tmp_path.rglob("*"))
    opened = open_map(path)
    own = opened.unpacked_path.parent
    assert set(tmp_path.rglob("*")) - before == {own, own / "map.hdr", own / "map.dat"}
    assert (opened.path, opened.spectra.path) == (path, path)
    del opened
    gc.collect()
    assert set(tmp_path.rglob("*")) == before


@pytest.mark.parametrize(
    ("names", "method", "cause"),
    [([], 0, "holds no map"), (["a", "b/a"], 0, "holds 2 maps"), (["a"], zipfile.ZIP_LZMA, "unpack it first")],
)
def test_a_zip_that_cannot_be_used_says_why(tmp_path, names, method, cause):
    with pytest.raises(InputError, match=f"a.zip: .*{cause}"):
        open_map(repacked(tmp_path, names, method))


@pytest.mark.parametrize(("size", "cause"), [(2**31, "over 100 times its size"), (2**36, "32 GiB")])
def test_a_zip_that_would_swell_is_refused_before_it_is_unpacked(tmp_path, size, cause):
    with zipfile.ZipFile(tmp_path / "a.zip", "w") as packed:
        packed.writestr("a.map", b"Spectral Exte File")
        packed.filelist[0].file_size = size
    with pytest.raises(InputError, match=cause):
        open_map(tmp_path / "a.zip")


def test_a_zip_needs_room(tmp_path, monkeypatch):
    usage = archive.shutil.disk_usage(tmp_path)._replace(free=100)
    monkeypatch.setattr(archive.shutil, "disk_usage", lambda folder: usage)
    with pytest.raises(InputError, match="has less room"):
        open_map(repacked(tmp_path, ["a"]))


def test_a_mosaic_that_lacks_a_tile_says_so(tmp_path):
    files.agilent_mosaic(tmp_path, CUBE, AXIS, (2, 2))
    next(tmp_path.glob("*_0001_0000.dmd")).unlink()
    opened, expected = open_map(next(tmp_path.glob("*.dmd"))), CUBE.copy()
    expected[:2, 2:4] = np.nan
    assert opened.notes == ("Only 5 of the mosaic's 6 tiles were found.",)
    np.testing.assert_array_equal(opened.read(np.arange(24)), expected.reshape(24, -1))


def test_a_stated_unit_is_kept_and_overruling_it_is_noted(tmp_path):
    cube = np.full((2, 2, len(AXIS)), 80, np.float32)
    assert open_map(files.agilent_tile(tmp_path, cube, AXIS, b"%Transmittance")).unit == "%T"
    assert "states %T" in open_map(files.perkinelmer(tmp_path, cube, AXIS, b"%T"), "absorbance").notes[0]


@pytest.mark.parametrize(("stated", "true"), [("Absorbance", "%T"), ("Absorbance", "T"), ("%T", "absorbance")])
def test_a_map_and_a_spectrum_whose_values_contradict_their_unit_ask_alike(tmp_path, stated, true):
    axis = np.arange(700.0, 3900, 4)
    bands = sum(np.exp(-(((axis - centre) / 15) ** 2)) for centre in (1465, 2850, 2920))
    values = from_absorbance(0.01 + bands, Unit(true)).astype(np.float32)
    spectrum = tmp_path / "spectrum.csv"
    spectrum.write_text(files.table_text([["cm-1", stated], *zip(axis, values, strict=True)], ","))
    mapped = files.perkinelmer(tmp_path, np.tile(values, (2, 2, 1)), axis, stated.encode())
    for read, path in ((open_map, mapped), (read_spectra, spectrum)):
        with pytest.raises(UnitNeededError, match="do not look like that"):
            read(path)
        opened = read(path, true)
        assert opened.unit == true
        assert f"was read as {true}, as asked" in opened.notes[-1]


@pytest.mark.parametrize(
    ("titles", "step", "size", "noted"),
    [
        (("X_mm", "Y_mm"), (0.025, 0.0125), (25, 12.5), False),
        (("map_x", "map_y"), (10 / 3, 10 / 3), (10 / 3, 10 / 3), True),
        (("x\xa0[um]", "y [um]"), (6.25, 100), (6.25, 100), False),
        (("x", "y"), (1, 1), None, False),
        (("x", "y"), (0.025, 0.025), None, False),
    ],
)
def test_a_table_of_pixels_keeps_every_column_and_assumes_no_size(tmp_path, titles, step, size, noted):
    stage = files.stage_of(4, 6, step) + np.random.default_rng(0).uniform(-0.01, 0.01, (24, 2)) * min(step)
    opened = open_map(files.pixel_table(tmp_path, CUBE, AXIS, titles, stage))
    np.testing.assert_array_equal(opened.read(np.arange(24)), CUBE.reshape(24, -1))
    assert opened.pixel_size_um == (size and pytest.approx(size, rel=0.01))
    assert ("read as µm" in "".join(opened.notes)) == noted


def test_rows_count_from_the_top_and_missing_pixels_stay_missing(tmp_path):
    rows = [[row, column, *CUBE[row, column]] for row, column in np.ndindex(4, 6) if (row, column) != (1, 2)]
    (tmp_path / "a.tsv").write_text(files.table_text([["Row", "Column", *AXIS], *rows[::-1]], "\t"))
    opened = open_map(tmp_path / "a.tsv", "absorbance")
    assert np.isnan(opened.spectrum(1, 2)).all()
    np.testing.assert_array_equal(opened.spectrum(0, 5), CUBE[0, 5])


@pytest.mark.parametrize("seed", range(20))
def test_scattered_positions_are_separate_points(tmp_path, seed):
    rng = np.random.default_rng(seed)
    count = rng.integers(3, 25)
    stage = rng.uniform(0, 3000, (count, 2)).round()
    opened = open_map(files.pixel_table(tmp_path, CUBE.reshape(1, 24, -1)[:, :count], AXIS, stage=stage))
    assert opened.separate_points


def test_a_folder_counts_each_map_once_and_no_results(tmp_path):
    for write in (files.agilent_mosaic, files.envi, files.zipped, files.pixel_table):
        write(tmp_path, CUBE, AXIS)
    (tmp_path / "particles.csv").write_text("id,x,y,material\n" + "1,2.5,3.5,PE\n" * 30)
    (tmp_path / "._карта 1.map").write_text("what macOS leaves on a stick")
    zipfile.ZipFile(tmp_path / "photos.zip", "w").close()
    assert sorted(path.suffix for path in maps_in(tmp_path)) == [".CSV", ".ZIP", ".dmt"]


def test_subfolders_are_searched_on_request_but_not_hidden_ones(tmp_path):
    for name in ("day 1", ".trash"):
        (tmp_path / name).mkdir()
        files.envi(tmp_path / name, CUBE, AXIS)
    assert maps_in(tmp_path) == []
    assert [path.parent.name for path in maps_in(tmp_path, subfolders=True)] == ["day 1"]


@pytest.mark.parametrize("target", fuzz.TARGETS)
def test_damaged_files_are_read_or_refused_but_never_crash(tmp_path, target):
    taken = [fuzz.read(path) for path in islice(fuzz.cases(target, tmp_path, 0), 150)]
    assert set(taken) == {True, False}


def test_a_perkinelmer_header_that_promises_too_much_is_refused(tmp_path):
    path = files.perkinelmer(tmp_path, CUBE, AXIS)
    path.write_bytes(path.read_bytes().replace(struct.pack("<3i", 6, 4, 33), struct.pack("<3i", 2**31 - 1, 4, 33)))
    with pytest.raises(InputError, match="more than the 67,108,864"):
        open_map(path)


@pytest.mark.parametrize("write", [files.perkinelmer, files.ptir4, files.ptir5, files.zipped, files.pixel_table])
def test_the_format_does_not_change_the_particles(tmp_path, write, cube, small_map, model):
    found = analyse(open_map(write(tmp_path, cube[:15, :20], small_map.wavenumber)), model)
    plain = analyse(open_map(files.omnic(tmp_path, cube[:15, :20], small_map.wavenumber)), model)
    assert [particle.material for particle in found.particles] == ["PE"]
    np.testing.assert_array_equal(found.particle_id, plain.particle_id)


def test_neighbouring_points_are_never_joined_or_taken_for_the_filter(tmp_path, cube, small_map, model):
    values = np.tile(cube[[7, 7, 21], [10, 9, 38]], (12, 1))
    blocks = files.omnic_blocks(values, small_map.wavenumber, files.stage_of(6, 6), kind="points")
    found = analyse(open_map(files.write_blocks(tmp_path / "a.map", blocks)), model)
    assert [particle.material for particle in found.particles] == ["PE", "PE", "PP"] * 12


@pytest.mark.parametrize("level", [12, 45, 99])
def test_a_featureless_map_in_per_cent_is_not_taken_for_the_absorbance_that_it_states(tmp_path, level):
    cube = np.random.default_rng(0).normal(level, 0.2, CUBE.shape)
    cube[..., 0] = 400  # where the detector sees next to nothing
    with pytest.raises(UnitNeededError, match="do not look like that"):
        open_map(files.envi(tmp_path, cube, AXIS))


def test_absorbance_in_scaled_integers_is_believed(tmp_path):
    axis = np.arange(700.0, 3900, 8)
    assert open_map(files.envi(tmp_path, np.tile(1000 * files.banded(axis), (2, 2, 1)), axis)).unit == "absorbance"


@pytest.mark.parametrize("origin", [0, 12.3456, -7.005])
@pytest.mark.parametrize(("step_um", "decimals"), [(25, 2), (12.5, 2), (15, 2), (33, 2), (6.25, 3), (5.5, 3)])
def test_a_grid_whose_positions_were_rounded_is_still_that_grid(tmp_path, origin, step_um, decimals):
    cube = 200 + np.arange(40 * 40, dtype=np.float32).reshape(40, 40, 1).repeat(20, 2)
    stage = (origin + (files.stage_of(40, 40, (step_um, step_um)) - files.ORIGIN) / 1000).round(decimals)
    opened = open_map(files.pixel_table(tmp_path, cube, AXIS[:20], ("x (mm)", "y (mm)"), stage))
    assert (opened.shape, opened.pixel_size_um) == (cube.shape, (step_um, step_um))
    np.testing.assert_array_equal(opened.read(np.arange(1600)), cube.reshape(1600, -1))


def test_a_missing_column_is_not_taken_for_rounding(tmp_path):
    stage = files.stage_of(4, 7, (10, 10)) - files.ORIGIN
    opened = open_map(files.pixel_table(tmp_path, CUBE, AXIS, stage=stage[stage[:, 0] != 30]))
    assert (opened.shape[:2], opened.pixel_size_um) == ((4, 7), (10, 10))


def test_xyz_text_is_a_map_however_few_its_bands(data):
    opened = open_map(data / "more_files/map_test.xyz", "absorbance")
    assert (opened.shape, opened.pixel_size_um, opened.wavenumber[-1]) == ((4, 4, 9), (2, 3), 1641.69)
    np.testing.assert_allclose(opened.spectrum(3, 0)[-2:], [0.1242, 0.1245])
