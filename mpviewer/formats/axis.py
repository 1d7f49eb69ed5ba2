"""The spectral axis: from what a file lists to wavenumbers."""

import re
from collections.abc import Sequence

import numpy as np

from mpviewer.errors import InputError
from mpviewer.formats.units import UnitNeededError, not_infrared

# A µ that was saved in another encoding than UTF-8 arrives as some other character outside ASCII.
_LENGTHS = {
    r"(?:u|[^\x00-\x7f])m|micro(?:n|met(?:er|re))s?": 1.0,
    r"nm|nanomet(?:er|re)s?": 1e-3,
    r"mm|millimet(?:er|re)s?": 1e3,
    r"m|met(?:er|re)s?": 1e6,
}
_WAVENUMBER = re.compile(r"(?<![a-z])cm(?![a-z])|wave.?n|wellenzahl", re.IGNORECASE)
_WAVELENGTH = re.compile(r"wave.?l|wellenl|lambda|λ", re.IGNORECASE)
NEAR_INFRARED_FROM, FAR_INFRARED_TO = 3800.0, 400.0  # cm⁻¹
LOWEST_INFRARED = 190.0  # cm⁻¹; an axis that starts lower is more often a Raman shift
MOST_BANDS, MOST_VALUES = 200_000, 2**27  # the second for what is held in memory
NEAR_INFRARED_TO_NM = 2600.0  # where its cameras and spectrometers end
MID_INFRARED_SPANS_NM = 2400.0, 5000.0  # from no lower than the first to beyond the second
WAVELENGTHS_NOTE = "The file gives its wavelengths no unit; they were read as cm-1."


def too_many_bands() -> InputError:
    """The error for an axis of more than MOST_BANDS."""
    return InputError(f"has more than the {MOST_BANDS:,} bands that a spectrum may have")


def micrometres_in(title: str) -> float | None:
    """The unit of length that a title such as "x (mm)" names, in µm."""
    for pattern, size in _LENGTHS.items():
        if re.search(rf"(?<![a-z])(?:{pattern})(?![a-z])", title.lower()):
            return size
    return None


def names_wavenumber(title: str) -> bool:
    """Whether an axis title, such as "cm-1", says that the axis is in wavenumbers."""
    return bool(_WAVENUMBER.search(title))


def is_monotonic(axis: np.ndarray) -> bool:
    """Whether the axis is finite, and only rises or only falls."""
    rises, falls = axis[1:] > axis[:-1], axis[1:] < axis[:-1]
    return len(axis) > 1 and bool(np.isfinite(axis).all() and (rises.all() or falls.all()))


def runs_evenly(values: np.ndarray) -> bool:
    """Whether most steps between ten or more values are like the one before, as on an axis, but are no count."""
    if len(values) < 10 or (values[0] <= 1 and values[1] == values[0] + 1):
        return False
    steps = np.diff(values.clip(-1e9, 1e9))
    is_like = (steps[1:] * steps[:-1] > 0) & (
        np.abs(np.diff(steps)) <= 0.5 * np.maximum(abs(steps[1:]), abs(steps[:-1]))
    )
    return bool(is_like.mean() > 0.8)


def could_be_micrometres(axis: np.ndarray) -> bool:
    """Whether the axis looks like µm. Whole numbers are more likely a count of the bands."""
    return bool(axis.min() > 1.2 and 5 < axis.max() < 30 and (axis != axis.round()).any())


def _could_be_nanometres(axis: np.ndarray) -> bool:
    start, end = MID_INFRARED_SPANS_NM
    return bool(axis.max() < NEAR_INFRARED_TO_NM or (axis.min() > start and axis.max() > end))


def check_axis_is_certain(notes: tuple[str, ...]) -> None:
    """Raises `UnitNeededError` if the notes from `wavenumbers` say that the axis could as well be in nm."""
    if any(note.endswith(WAVELENGTHS_NOTE) for note in notes):
        raise UnitNeededError(
            "gives its wavelengths no unit, and they look like nm; name their unit in the file (nm or cm-1), "
            "or, if they are cm-1, give the values' unit with --unit"
        )


def wavenumbers(axis: np.ndarray, title: str) -> tuple[np.ndarray, tuple[str, ...]]:
    """(bands,) in cm⁻¹ and in the file's order, with notes for the user. `title` may name the unit of `axis`."""
    if "raman" in title.lower():
        raise not_infrared("Raman")
    if not is_monotonic(axis) or not 0 <= axis.min() < axis.max() < 1e9:
        raise InputError("has wavelengths or wavenumbers that do not rise or fall steadily")
    notes: tuple[str, ...] = ()
    unit_um = None if names_wavenumber(title) else micrometres_in(title)
    has_no_unit = not unit_um and not names_wavenumber(title)
    if has_no_unit and could_be_micrometres(axis):
        unit_um = 1.0
        notes = ("The file states no unit for its axis, which was read as µm.",)
    elif has_no_unit and _WAVELENGTH.search(title) and _could_be_nanometres(axis):
        notes = (WAVELENGTHS_NOTE,)
    if unit_um:
        axis = 1e4 / (axis * unit_um).clip(1e-3)
    if axis.min() > NEAR_INFRARED_FROM:
        raise not_infrared(f"near-infrared (from {axis.min():.0f} cm-1)")
    if axis.max() < FAR_INFRARED_TO or not is_monotonic(axis):
        raise InputError(f"has an axis from {axis.min():g} to {axis.max():g} cm-1, which is not in the mid-infrared")
    return axis, notes


def even_wavenumbers(first: float, last: float, bands: int, title: str = "cm-1") -> np.ndarray:
    """(bands,) in cm⁻¹, evenly spaced, for a file that gives only the ends of its axis."""
    if bands > MOST_BANDS:
        raise too_many_bands()
    if not (bands > 1 and 0 <= first < 1e9 and 0 <= last < 1e9):
        raise InputError("is damaged: its wavenumber axis makes no sense")
    return wavenumbers(np.linspace(first, last, bands), title)[0]


def on_one_axis(groups: Sequence[tuple[np.ndarray, np.ndarray]]) -> tuple[np.ndarray, np.ndarray]:
    """Groups of an axis and its (n, bands) values, as one such group on an ascending axis.

    Where the axes differ, the new one has the finest step of any, and a spectrum is NaN outside its own range.
    """
    groups = [(axis, values) if axis[0] < axis[-1] else (axis[::-1], values[:, ::-1]) for axis, values in groups]
    if all(np.array_equal(axis, groups[0][0]) for axis, _ in groups):
        return groups[0][0], np.concatenate([values for _, values in groups])
    low, high = min(axis[0] for axis, _ in groups), max(axis[-1] for axis, _ in groups)
    bands = 1 + round((high - low) / min(np.ptp(axis) / (len(axis) - 1) for axis, _ in groups))
    if bands > min(20 * max(len(axis) for axis, _ in groups), MOST_VALUES / sum(len(rows) for _, rows in groups)):
        raise InputError("holds spectra whose axes have too little in common; save them as separate files")
    common = np.linspace(low, high, bands)
    rows = [np.interp(common, axis, row, np.nan, np.nan) for axis, values in groups for row in values]
    return common, np.array(rows, np.float32)


def is_padding(values: np.ndarray) -> np.ndarray:
    """True for the zeros at either end of each spectrum, which instruments write where they measured nothing."""
    empty = (values == 0) | np.isnan(values)
    return np.logical_and.accumulate(empty, -1) | np.logical_and.accumulate(empty[..., ::-1], -1)[..., ::-1]
