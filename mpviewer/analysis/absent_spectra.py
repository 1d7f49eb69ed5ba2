"""What stands in for the spectra when a saved analysis is opened without its map."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from mpviewer.errors import InputError


@dataclass(frozen=True)
class AbsentSpectra:
    """All that a saved analysis knows of its map's file."""

    path: Path
    opened_as: tuple[int, int]
    sha256: str
    moved_along: Path | None  # where it is if it has moved together with the analysis
    count: int = 0
    slab: int = 1

    def read(self, numbers: np.ndarray) -> np.ndarray:
        raise InputError("has moved or changed since it was analysed, so its spectra cannot be read", self.path)
