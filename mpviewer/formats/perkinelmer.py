"""Reads PerkinElmer Spotlight images (.fsm). openreadout decodes the header, and the spectra are read in bulk."""

from pathlib import Path

import numpy as np

from mpviewer.errors import InputError
from mpviewer.formats import grid, vendor
from mpviewer.formats.spectral_map import StoredMap
from mpviewer.formats.storage import RawSpectra, fingerprint

BLOCK_PREFIX = 6  # bytes before each spectrum: the block's kind and length


def read_fsm(path: Path) -> StoredMap:
    opened_as = fingerprint(path.stat())
    with vendor.decoded(path) as file:
        blocks = [entry for entry in file.entries() if entry["kind"] == "spectra"]
        if file.format != "perkinelmer-fsm" or not (file.images and file.traces and blocks):
            raise InputError("is cut short, or is not a PerkinElmer image")
        image, trace = file.images[0], file.traces[0]
        unit, wavenumber = vendor.stated_unit(trace), vendor.axis_of(file, trace)
        shape, count, descending = (
            (image["size_y"], image["size_x"]),
            trace["sweep_count"],
            wavenumber[0] > wavenumber[-1],
        )
        start, bands = blocks[0]["offset"] or 0, len(wavenumber)
        spectra = RawSpectra(path, opened_as, start, np.dtype("<f4"), count, bands, 1, BLOCK_PREFIX, bool(descending))
        grid.check_grid(*shape, count)
        last = file.read_trace(0, count - 1)[0, :: -1 if descending else 1]
    if not np.array_equal(spectra.read(np.array([count - 1]))[0], last, equal_nan=True):
        raise InputError("is damaged: its spectra do not follow one another")
    sides = image["physical_size"]
    size, cell = grid.plausible_size(sides.get("x") or 0, sides.get("y") or 0), grid.in_scan_order(count, shape[1])
    origin = np.array(trace["extra"].get("origin_um", [None, None]), float)
    stage = origin + cell * size if size and (np.abs(origin) < 1e9).all() else None
    return StoredMap(
        path=path,
        format="PerkinElmer image",
        wavenumber=np.sort(wavenumber),
        unit=unit,
        spectra=spectra,
        notes=grid.stopped_early(count, shape[0] * shape[1]),
        **grid.placed(shape, cell, stage, size),
    )
