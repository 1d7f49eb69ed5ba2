"""What stands in for the spectra when a saved analysis is opened without its map."""

from dataclasses import dataclass

import numpy as np

from mpviewer.errors import InputError
from mpviewer.formats.storage import RawSpectra


@dataclass(frozen=True)
class AbsentSpectra(RawSpectra):
    """All that a saved analysis knows of its map's file."""

    sha256: str = ""

    def read(self, numbers: np.ndarray) -> np.ndarray:
        raise InputError("has moved or changed since it was analysed, so its spectra cannot be read", self.path)
