"""Undoes the rounding of a grid's positions, as when steps of 25 µm are saved in mm with two decimals."""

import numpy as np

COARSEST_EXPONENT = 1  # positions in µm may have been rounded to tens
FINEST_EXPONENT = -6
FURTHER_DIGITS = 4  # beyond those that were saved, within which the true step is looked for
TOLERANCE = 1e-4  # of the last digit that was saved


def _last_digit(gaps: np.ndarray) -> int | None:
    """The exponent of the largest power of ten of which all the gaps are multiples."""
    for exponent in range(COARSEST_EXPONENT, FINEST_EXPONENT - 1, -1):
        multiples = gaps / 10.0**exponent
        if multiples.min() > 0.5 and np.abs(multiples - multiples.round()).max() < TOLERANCE:
            return exponent
    return None


def _evenly_spaced(distinct: np.ndarray, exponent: int) -> np.ndarray | None:
    """The even steps that round to the ascending positions, if any do, with the fewest digits to a step."""
    digit = 10.0**exponent
    multiples = (np.diff(distinct) / digit).round()
    is_short = multiples == multiples.min()
    lacks_one_line = multiples.min() == 1 and min(is_short.sum(), (~is_short).sum()) < 2
    if is_short.all() or lacks_one_line:
        return None
    count = np.arange(len(distinct))
    slope = float(np.polyfit(count, distinct - distinct[0], 1)[0])
    for further in range(1, FURTHER_DIGITS + 1):
        step = round(slope, further - exponent)
        error = distinct - step * count
        if np.ptp(error) <= digit * (1 + TOLERANCE):
            return (error.max() + error.min()) / 2 + step * count
    return None


def unrounded(position: np.ndarray) -> np.ndarray:
    """(n,) positions along x or y, evenly spaced if rounding alone explains why they are not; otherwise as they are."""
    distinct, index = np.unique(position, return_inverse=True)
    if len(distinct) < 3 or not np.abs(distinct).max() < 1e9:
        return position
    largest = distinct[np.abs(distinct) >= 10 ** np.floor(np.log10(np.abs(distinct).max()))]
    for telling in (distinct, largest):  # saved to significant digits, the largest values are rounded most
        exponent = _last_digit(np.diff(telling)) if len(telling) > 1 else None
        if exponent is not None and (even := _evenly_spaced(distinct, exponent)) is not None:
            return even[index]
    return position
