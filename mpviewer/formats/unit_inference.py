"""Settles what a file's values are, from what it states and from what the values can be."""

from collections.abc import Iterator

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from mpviewer.errors import InputError
from mpviewer.formats.axis import LOWEST_INFRARED, is_padding
from mpviewer.formats.units import LEAST_LIGHT, Unit, UnitNeededError, from_absorbance, with_gaps

SAMPLE_SPECTRA = 64
GRID = np.setdiff1d(np.arange(720.0, 3700.0, 8.0), np.arange(2280.0, 2400.0, 8.0))  # without CO₂
QUIET = (GRID > 1850) & (GRID < 2700)  # where few materials absorb
C_H = (GRID > 2820) & (GRID < 2980)
BUSY = C_H | (GRID < 1750)
DULLEST_SURFACE = 0.015  # reflectance away from bands, for a refractive index of 1.28
# On the high side of the strongest bands of minerals, of C=O and of C-H.
ABOVE_BANDS = ((GRID > 1250) & (GRID < 1800)) | ((GRID > 2920) & (GRID < 3020))
LEAST_DIP = 0.04  # as a share of the level away from bands
LEAST_DIP_OF_CRYSTAL = 0.2
LEAST_DIP_OF_POWDER = 0.5
BRIGHTEST_C_H = 3.5  # times that level, by Fresnel's equation for n from 1.5 to 2 and k = 0.5
LEAST_BAND = 0.005  # of that level: less is no band
HIGHEST_BASELINE = 3.0  # absorbance: so little light shows no bands, and this is rather per cent
FAINT_BAND = 0.2  # of full light
BASELINE_BANDS = 41
MOST_LIGHT = 1.3  # as a fraction: a background can be a little darker than its sample
HIGHEST_ABSORBANCE, HIGHEST_PERCENT = 10.0, 150.0
LEAST_LIGHT_WITH_NOISE = -0.05  # only absorbance lies lower
Settled = tuple[Unit, tuple[str, ...]]  # the unit, and notes for the user


def spread(count: int, most: int = SAMPLE_SPECTRA) -> np.ndarray:
    """Up to `most` evenly spread indices below `count`, with the first and the last."""
    return np.unique(np.linspace(0, count - 1, most).round().astype(np.intp))


def no_signal() -> InputError:
    """The error for a file whose values are all zero or missing."""
    return InputError("holds no signal: its values are all zero or missing")


def _signed_power(values: np.ndarray) -> float:
    """The power above zero less that below, as a share of all: from -1 to 1."""
    return float(values @ np.abs(values) / (values @ values + 1e-30))


def _dip(reflectance: np.ndarray) -> float:
    """How far values on `GRID` fall just above the strong bands, as a share of their lowest level away from bands.

    There the refractive index falls towards that of air, and a surface reflects least (the Christiansen effect).
    """
    floor = np.nanquantile(reflectance[QUIET], 0.1)
    return 1 - np.nanmin(reflectance[ABOVE_BANDS], initial=floor) / max(floor, LEAST_LIGHT)


def _could_be_surface(values: np.ndarray, quiet: float, corrected: np.ndarray) -> bool:
    """Whether bands that point up may be those of a surface, which reflects most where it absorbs most."""
    if np.nanmin(values) < 0:
        return False
    if quiet > HIGHEST_BASELINE and np.nanmax(values) < BRIGHTEST_C_H * quiet:
        return True
    if quiet > DULLEST_SURFACE and np.nanmax(corrected[C_H], initial=0) <= 0.2 * np.nanmax(corrected):
        return True  # the C-H bands of most materials are too weak to show so
    # Those of ordered chains, as in wax, do show. And a powder is duller than any smooth surface.
    least_dip = LEAST_DIP if quiet > DULLEST_SURFACE else LEAST_DIP_OF_POWDER
    return np.nanmax(values[C_H], initial=0) < BRIGHTEST_C_H * quiet and _dip(values) > least_dip


def _could_be_absorbance(values: np.ndarray, quiet: float, depth: float) -> bool:
    """Whether bands that point down by `depth` may be the logarithm of light whose bands point up."""
    if quiet < DULLEST_SURFACE or depth < LEAST_BAND * quiet:  # a soiled background, or a bare mirror
        return True
    if depth < FAINT_BAND and 0.7 < quiet < 0.9:  # a sample that absorbs so little would let more light through
        return True
    least_dip = LEAST_DIP if depth < FAINT_BAND else LEAST_DIP_OF_CRYSTAL
    return quiet < MOST_LIGHT and _dip(from_absorbance(values.clip(0), Unit.REFLECTANCE)) > least_dip


def _direction(wavenumber: np.ndarray, spectrum: np.ndarray) -> int:
    """1 if the bands plainly are those of absorbance, -1 if plainly those of light, and 0 if there is doubt.

    Two signs must agree. Either alone misleads: the windows of a thick film look like peaks, and a baseline can slope.
    """
    measured = np.isfinite(spectrum)
    values = np.interp(GRID, wavenumber[measured], spectrum[measured], np.nan, np.nan)
    known = np.isfinite(values)
    if min((known & QUIET).sum(), (known & BUSY).sum()) < BASELINE_BANDS:
        return 0
    quiet = float(np.median(values[known & QUIET]))
    bands = values[known & BUSY] - quiet
    level = _signed_power(bands)
    if abs(level) <= 0.8:
        return 0
    padded = np.pad(values[known], BASELINE_BANDS // 2, "reflect")
    corrected = values.copy()
    corrected[known] -= np.median(sliding_window_view(padded, BASELINE_BANDS), 1)
    peaks = _signed_power(corrected[known])
    near_full_light = 0.75 < quiet < 1.05
    no_fraction = np.quantile(values[known], 0.95) > MOST_LIGHT
    if level > 0 and peaks > (0.1 if no_fraction else 0.5):
        # A background that was taken on a soiled crystal gives transmittance with faint bands that point up.
        soiled_background = near_full_light and not no_fraction and bands.max() < FAINT_BAND
        return int(not soiled_background and not _could_be_surface(values, quiet, corrected))
    thick_film = near_full_light and bands.min() < -FAINT_BAND
    if level < 0 and peaks < (0.3 if thick_film else -0.3):
        return -int(not _could_be_absorbance(values, quiet, depth=-bands.min()))
    return 0


def _directions(wavenumber: np.ndarray, sample: np.ndarray) -> Iterator[int]:
    return (_direction(wavenumber, spectrum) for spectrum in sample)


def _evident_unit(wavenumber: np.ndarray, sample: np.ndarray) -> Unit | None:
    """The unit of values that leave no doubt. Transmittance and reflectance cannot be told apart, and need not be."""
    low, middle, high = np.nanquantile(sample, [0.2, 0.5, 0.99])
    directions = np.fromiter(_directions(wavenumber, sample), int)
    up, down = (directions > 0).mean(), (directions < 0).mean()
    like_per_cent = (np.nanmedian(sample, 1) > HIGHEST_ABSORBANCE).any()
    if middle > HIGHEST_ABSORBANCE:
        return Unit.REFLECTANCE_PERCENT if high < HIGHEST_PERCENT and up <= down else None
    if (low < LEAST_LIGHT_WITH_NOISE or up > 0.25) and high < HIGHEST_ABSORBANCE and not down and not like_per_cent:
        return Unit.ABSORBANCE
    if down > 0.25 and not up and low > LEAST_LIGHT_WITH_NOISE and high < MOST_LIGHT:
        return Unit.TRANSMITTANCE
    return None


def _inferred(wavenumber: np.ndarray, sample: np.ndarray) -> Settled:
    if np.nanquantile(sample, 0.99) > HIGHEST_PERCENT or wavenumber[0] < LOWEST_INFRARED:
        raise UnitNeededError(
            "states no unit, and looks like Raman or single-beam data, which the model does not know; "
            "if it is not, give the unit with --unit"
        )
    if (evident := _evident_unit(wavenumber, sample)) is None:
        raise UnitNeededError(
            "does not say whether it holds absorbance, transmittance or reflectance; give it with --unit"
        )
    read_as = {Unit.TRANSMITTANCE: "T or R", Unit.REFLECTANCE_PERCENT: "%T or %R"}.get(evident, evident)
    return evident, (f"The file states no unit; its values were read as {read_as}.",)


def _is_contradicted(stated: Unit, wavenumber: np.ndarray, sample: np.ndarray, of_map: bool) -> bool:
    """Labels outlive conversions. Reflectance is always believed, since its bands can point either way."""
    if stated.is_light:
        is_transmittance = stated in (Unit.TRANSMITTANCE, Unit.TRANSMITTANCE_PERCENT)
        return is_transmittance and _evident_unit(wavenumber, sample) is Unit.ABSORBANCE
    middle = np.median(sample[np.isfinite(sample)])
    if middle > HIGHEST_BASELINE and not of_map:
        return True
    if middle > HIGHEST_ABSORBANCE:
        # A map may hold absorbance as scaled integers, whose bands point up or whose values pass any percentage.
        return bool(middle < HIGHEST_PERCENT and sum(_directions(wavenumber, sample)) <= 0)
    if 1 in _directions(wavenumber, sample):  # the usual case, which the first spectra settle
        return False
    return bool(np.mean([each < 0 for each in _directions(wavenumber, sample)]) > 0.25)


def _check_one_unit(wavenumber: np.ndarray, sample: np.ndarray) -> None:
    """A table is often pasted together from several instruments' files."""
    units = (_evident_unit(wavenumber, spectrum[None]) for spectrum in sample)
    if len({unit.is_light for unit in units if unit}) > 1:
        raise UnitNeededError(
            "seems to mix absorbance with transmittance or reflectance; keep one unit in a file, "
            "or, if it has only one, give that with --unit"
        )


def settled_unit(
    stated: Unit | None, given: Unit | None, wavenumber: np.ndarray, sample: np.ndarray, of_map: bool = False
) -> Settled:
    """The unit to read a file in, and notes for the user. Raises `UnitNeededError` where there is doubt.

    `sample` is (n, bands) of its values on the ascending `wavenumber`. The unit that the file has `stated` holds unless
    the values contradict it. A unit `given` by the user always overrules a map. For single spectra it serves only
    where there would be doubt or no statement, so that one option cannot spoil a mixed folder.
    """
    sample = np.where(is_padding(sample), np.nan, with_gaps(sample)).astype(float)
    sample = sample[np.nan_to_num(sample).any(1)]
    if not len(sample):
        raise no_signal()
    if not given and not of_map and len(sample) > 1:
        _check_one_unit(wavenumber, sample)
    if stated is None:
        return (given, ()) if given else _inferred(wavenumber, sample)
    contradicted = _is_contradicted(stated, wavenumber, sample, of_map)
    if given and (of_map or contradicted):
        note = f"The file states {stated}, but was read as {given}, as asked."
        return given, (note,) if stated.is_light != given.is_light else ()
    if contradicted:
        raise UnitNeededError(
            f"states {stated.axis_title.lower()}, but its values do not look like that, and may be in "
            "another unit or Raman data; give the unit with --unit"
        )
    if stated in (Unit.TRANSMITTANCE, Unit.REFLECTANCE) and np.nanmedian(sample) > 2:
        unit = Unit(f"%{stated}")  # "Transmittance" is written for per cent as well
        return unit, (f"The file does not state its unit in full; its values were read as {unit}.",)
    return stated, ()
