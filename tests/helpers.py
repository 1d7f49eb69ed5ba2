"""Small simulated maps with known truth."""

import ctypes
import os

import numpy as np

import mpviewer
from mpviewer.simulation import scenes

UNDER_WINE = os.name == "nt" and hasattr(ctypes.cdll.ntdll, "wine_get_version")


def disc(shape, row, column, radius):
    y, x = np.indices(shape)
    return np.hypot(y - row, x - column) <= radius


def scene_of(shape, *particles):
    """Each particle is a material and the share of each pixel that it covers."""
    owner, coverage = np.zeros(shape, np.int32), np.zeros(shape, np.float32)
    for number, (_, cover) in enumerate(particles, 1):
        owner[cover > 0], coverage[cover > 0] = number, cover[cover > 0]
    return scenes.Scene(owner, coverage, [material for material, _ in particles])


def cube_of(scene, model, seed=0, **options):
    return np.array(
        list(scenes.spectra(scene, model.file.templates, np.random.default_rng(seed), **options)), np.float32
    )


def map_of(path, cube):
    scenes.write_scene(path, cube.shape[:2], iter(cube))
    return mpviewer.open_map(path)


def write_envi(path, cube, wavenumber=scenes.WAVENUMBER, interleave="bip", dtype="<f4", offset=0, **fields):
    """`fields` add to the header or, with None, leave a line out; `_` in a name stands for a space."""
    header = {
        "samples": cube.shape[1],
        "lines": cube.shape[0],
        "bands": cube.shape[2],
        "header_offset": offset,
        "data_type": {"i2": 2, "f4": 4, "f8": 5, "u2": 12}[dtype[1:]],
        "byte_order": int(dtype[0] == ">"),
        "interleave": interleave,
        "z_plot_titles": "{Wavenumbers (cm-1), Absorbance}",
        "pixel_size": "{0.000025, 0.000025}",
        "wavelength": "{" + ", ".join(map(str, wavenumber)) + "}",
    } | fields
    lines = [f"{key.replace('_', ' ')} = {value}\n" for key, value in header.items() if value is not None]
    path.write_text("ENVI\n" + "".join(lines), encoding="utf-8")
    order = {"bip": (0, 1, 2), "bil": (0, 2, 1), "bsq": (2, 0, 1)}[interleave]
    path.with_suffix(".dat").write_bytes(bytes(offset) + cube.transpose(order).astype(dtype).tobytes())
    return path


def invented(material, count, seed=0):
    """Spectra of a made-up material, which is its number: a dozen bands, on a baseline and with noise."""
    own, rng = np.random.default_rng(material), np.random.default_rng([material, seed])
    centre = np.r_[own.uniform(750, 1750, 10), own.uniform(2850, 3300, 2)][:, None]
    bands = own.uniform(0.1, 0.6, (12, 1)) * np.exp(
        -0.5 * ((scenes.WAVENUMBER - centre) / own.uniform(9, 20, (12, 1))) ** 2
    )
    spectra = rng.uniform(0.9, 1.1, (count, 12)) @ bands + rng.uniform(0.2, 0.3, (count, 1))
    return (spectra + rng.normal(0, 0.003, spectra.shape)).astype(np.float32)


def write_table(path, labels, spectra):
    rows = [("label", scenes.WAVENUMBER), *zip(labels, spectra, strict=True)]
    path.write_text("".join(f"{label},{','.join(map(str, values))}\n" for label, values in rows), encoding="utf-8")
    return path
