"""What the stored values of a spectrum mean."""

import math
import re
from enum import StrEnum
from pathlib import Path

import numpy as np

from mpviewer.errors import InputError

LARGEST_VALUE = 1e6  # anything beyond it is an instrument's mark for no data
LEAST_LIGHT = 1e-30


class Unit(StrEnum):
    """What a spectrum's values measure. The value is its name on the command line and in stored files."""

    ABSORBANCE = "absorbance"
    LOG_INVERSE_REFLECTANCE = "log(1/R)"
    TRANSMITTANCE = "T"
    TRANSMITTANCE_PERCENT = "%T"
    REFLECTANCE = "R"
    REFLECTANCE_PERCENT = "%R"

    @property
    def axis_title(self) -> str:
        """Such as "Transmittance (%)"."""
        return _TITLES[self]

    @property
    def is_light(self) -> bool:
        """Whether the values are a share of the light, so that bands point down."""
        return self in _FULL_SCALE


_TITLES = {
    Unit.ABSORBANCE: "Absorbance",
    Unit.LOG_INVERSE_REFLECTANCE: "log(1/R)",
    Unit.TRANSMITTANCE: "Transmittance",
    Unit.TRANSMITTANCE_PERCENT: "Transmittance (%)",
    Unit.REFLECTANCE: "Reflectance",
    Unit.REFLECTANCE_PERCENT: "Reflectance (%)",
}
_FULL_SCALE = {
    Unit.TRANSMITTANCE: 1,
    Unit.REFLECTANCE: 1,
    Unit.TRANSMITTANCE_PERCENT: 100,
    Unit.REFLECTANCE_PERCENT: 100,
}
_NOT_SPECTRA = {
    "interferogram": "interferograms",
    "singlebeam": "single-beam spectra",
    "singlechannel": "single-beam spectra",
    "kubelka": "Kubelka-Munk spectra",
    "photoacoustic": "photoacoustic spectra",
}


class UnitNeededError(InputError):
    """The file does not say what its values are. The caller can ask the user, and open it again."""

    def doubt(self, path: Path) -> str:
        """The cause as a sentence, without the command line's remedy. `path` is the file or folder that was read."""
        return f"{(self.path or path).name} {self.cause.partition(';')[0]}."


def not_spectra(kind: str) -> InputError:
    """The refusal of values that have a name, but that no model can classify."""
    return InputError(f"holds {kind}; save it as absorbance, transmittance or reflectance in the instrument's software")


def not_infrared(kind: str) -> InputError:
    """The refusal of spectra of another `kind`, such as "Raman"."""
    return InputError(f"holds {kind} spectra, and the model knows only mid-infrared ones")


def with_gaps(values: np.ndarray) -> np.ndarray:
    """The values, with NaN wherever one marks missing data."""
    return np.where(np.abs(values) < LARGEST_VALUE, values, np.nan)


def to_absorbance(values: np.ndarray, unit: Unit) -> np.ndarray:
    """log10(1/light). Where there is no light, or less than none, the value is NaN: not measured."""
    if not unit.is_light:
        return values
    if not (values.min(initial=1) > LEAST_LIGHT and values.max(initial=1) < LARGEST_VALUE):
        values = np.where((values > LEAST_LIGHT) & (values < LARGEST_VALUE), values, np.float32(np.nan))
    absorbance = _FULL_SCALE[unit] / values
    np.log(absorbance, out=absorbance)  # without AVX-512, np.log10 takes seven times as long
    absorbance *= math.log10(math.e)
    return absorbance


def from_absorbance(absorbance: np.ndarray, unit: Unit) -> np.ndarray:
    """The inverse of `to_absorbance`."""
    return _FULL_SCALE[unit] * 10**-absorbance if unit.is_light else absorbance


def unit_named(title: str) -> Unit | None:
    """The unit that an axis title names, if any. A name of something that is no ratioed spectrum is refused."""
    text = "".join(title.lower().split()).replace("-", "").replace("_", "")
    for word, kind in _NOT_SPECTRA.items():
        if word in text:
            raise not_spectra(kind)
    if "raman" in text:
        raise not_infrared("Raman")
    percent = "%" in text or "percent" in text
    if "uv/vis" in text:
        raise not_infrared("ultraviolet or visible")
    if "1/r" in text or re.search(r"log\d*\(?(inverse)?r", text):
        return Unit.LOG_INVERSE_REFLECTANCE
    if text.startswith(("abs", "extin")) or "absorban" in text or re.search(r"1/t|log\d*\(?t|^a(tr)?$", text):
        return Unit.ABSORBANCE
    if "transmi" in text or text.strip("%()") == "t":
        return Unit.TRANSMITTANCE_PERCENT if percent else Unit.TRANSMITTANCE
    if "reflect" in text or "reflexion" in text or text.strip("%()") == "r":
        return Unit.REFLECTANCE_PERCENT if percent else Unit.REFLECTANCE
    return None
