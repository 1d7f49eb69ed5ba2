"""One suite that each layout passes."""

import os

import numpy as np
import pytest
from helpers import write_envi

from mpviewer import InputError, open_map
from mpviewer.formats import storage
from mpviewer.formats.omnic_writer import write_omnic

AXIS = np.linspace(700, 3900, 33)


def omnic(folder, cube):
    write_omnic(folder / "карта 1.MAP", cube.shape[:2], AXIS, cube, (25, 25))
    return folder / "карта 1.MAP"


def envi(**options):
    return lambda folder, cube: write_envi(folder / "карта 1.hdr", cube, AXIS, **options)


@pytest.fixture(
    params=[
        omnic,
        envi(byte_order=None, header_offset=None),
        envi(interleave="bil", dtype=">f8", offset=13),
        envi(interleave="bsq", dtype="<u2"),
        lambda folder, cube: write_envi(folder / "a.hdr", cube[..., ::-1], AXIS[::-1], "bsq"),
        lambda folder, cube: write_envi(folder / "a.hdr", cube[..., ::-1], 1e4 / AXIS[::-1], wavelength_units="um"),
    ],
    ids=["omnic", "thermo-bip", "bil", "bsq", "descending", "micrometres"],
)
def write(request, tmp_path):
    return lambda cube: request.param(tmp_path, cube)


def numbered(rows, columns):
    return np.arange(rows * columns * len(AXIS), dtype=np.float32).reshape(rows, columns, -1)


@pytest.mark.parametrize("shape", [(4, 7), (1, 5), (5, 1), (1, 1)])
def test_each_pixel_comes_back_in_its_place(write, shape):
    cube = numbered(*shape)
    opened = open_map(write(cube))
    assert opened.shape == cube.shape
    assert opened.pixel_size_um == (25, 25)
    np.testing.assert_allclose(opened.wavenumber, AXIS)
    for row, column in np.ndindex(shape):
        np.testing.assert_array_equal(opened.spectrum(row, column), cube[row, column])


@pytest.mark.parametrize("skippable", [0, 8192])
@pytest.mark.parametrize("size", [1, 5, 1000])
def test_any_chunks_and_any_order_give_the_same_values(write, size, skippable, monkeypatch):
    monkeypatch.setattr(storage, "SKIPPABLE_BYTES", skippable)
    cube = numbered(9, 11)
    opened, flat = open_map(write(cube)), cube.reshape(99, -1)
    assert sorted(np.concatenate(opened.chunks(size))) == list(range(99))
    for chunk in [*opened.chunks(size), np.random.default_rng(0).integers(99, size=30)]:
        np.testing.assert_array_equal(opened.read(chunk), flat[chunk])


def test_a_pixel_outside_the_map_is_an_error(write):
    opened = open_map(write(numbered(2, 3)))
    for pixel in [(0, 3), (2, 0), (-1, 0)]:
        with pytest.raises(IndexError):
            opened.spectrum(*pixel)


def test_a_file_that_shrinks_is_refused_when_read_and_when_opened(write):
    path = write(numbered(4, 7))
    opened = open_map(path)
    os.truncate(opened.spectra.path, opened.spectra.opened_as[0] - 1)
    with pytest.raises(InputError, match="has changed since it was opened"):
        opened.spectrum(0, 0)
    with pytest.raises(InputError, match="cut short"):
        open_map(path)


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.map", b"", "is empty"),
        ("a.map", b"a linker's map file" * 40, "not an OMNIC map"),
        ("a.map", b"Spectral Exte File", "cut short"),
        ("a.hdr", b"#?RADIANCE\n\xff\xfe", "not an ENVI header"),
        ("a.dat", b"1234", "no ENVI header"),
        ("a.docx", b"PK", "not a kind of map"),
    ],
)
def test_a_foreign_file_is_refused_by_name_and_cause(tmp_path, name, content, cause):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(InputError, match=f"{name}: .*{cause}"):
        open_map(tmp_path / name)
