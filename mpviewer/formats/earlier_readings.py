"""Maps that earlier releases read differently. An analysis that they saved must lie over the spectra it saw."""

from dataclasses import replace

import numpy as np

from mpviewer.errors import InputError
from mpviewer.formats.instruments import agilent, envi
from mpviewer.formats.spectral_map import SpectralMap
from mpviewer.formats.text import pixel_table

AGAIN = "open the map itself and classify it again"
UPSIDE_DOWN_NOTE = f"An earlier mpviewer read this map upside down, and so it is shown. To mend that, {AGAIN}."
UNSCALED_NOTE = (
    f"An earlier mpviewer ignored this map's gains and bad bands, so these results may be wrong. To mend that, {AGAIN}."
)
POINTS_NOTE = f"An earlier mpviewer took this grid for separate points, so its counts are wrong. To mend that, {AGAIN}."


def _as_points(analysed: SpectralMap, candidate: SpectralMap) -> SpectralMap:
    """Separate points were shown in the order of the table's rows."""
    measured = analysed.spectrum_number >= 0
    number = np.where(measured, measured.cumsum().reshape(measured.shape) - 1, -1).astype(np.int32)
    return replace(candidate, spectrum_number=number, stage_um=analysed.stage_um, separate_points=True)


def as_analysed(analysed: SpectralMap, candidate: SpectralMap) -> tuple[SpectralMap, tuple[str, ...]]:
    """`candidate` as it was read when it was analysed, with a note for the user if that reading was wrong.

    `analysed` is the map as its analysis recorded it. Whether the two are the same file is not checked here.
    """
    as_then = replace(candidate, format=analysed.format, notes=analysed.notes, settings=analysed.settings)
    if analysed.format == envi.FORMAT and candidate.format.startswith(agilent.MAKER):
        return replace(as_then, spectrum_number=candidate.spectrum_number[::-1].copy()), (UPSIDE_DOWN_NOTE,)
    if analysed.format == envi.FORMAT and candidate.scaling:
        return replace(as_then, scaling=None), (UNSCALED_NOTE,)
    if analysed.format == candidate.format == pixel_table.FORMAT:
        has_same_count = (analysed.spectrum_number >= 0).sum() == candidate.spectra.count
        if has_same_count and analysed.separate_points and not candidate.separate_points:
            return _as_points(analysed, as_then), (POINTS_NOTE,)
        if analysed.spectra.opened_as == candidate.spectra.opened_as and analysed.shape != candidate.shape:
            raise InputError(
                f"was read with other rows, columns or bands by an earlier mpviewer; {AGAIN}", candidate.path
            )
    return candidate, ()
