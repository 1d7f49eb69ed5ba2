"""Which parts of a spectrum speak for and against a class: Shapley values over intervals."""

from dataclasses import dataclass

import numpy as np
import torch

from mpviewer.model.classifier import Model
from mpviewer.model.preprocessing import Normaliser, Resampler

INTERVAL_BANDS = 12  # of the grid: 72 cm⁻¹ in the fingerprint region
ORDERS = 32  # in which intervals are added; each is also run backwards


@dataclass(frozen=True, eq=False)
class Evidence:
    edges: np.ndarray  # (intervals, 2) cm⁻¹
    value: np.ndarray  # (intervals,) log-odds; they sum to the class's log-odds minus those of a flat spectrum


class Intervals:
    """One spectrum, from which any intervals can be removed by flattening them to the baseline."""

    def __init__(self, model: Model, wavenumber: np.ndarray, absorbance: np.ndarray, material: str) -> None:
        values, self._measured = Resampler(wavenumber, model.settings)(
            torch.tensor(absorbance, dtype=torch.float32)[None]
        )
        self._spectrum = Normaliser(model.settings)(values, self._measured)
        self._model, self._class = model, model.classes.index(material)
        centre, width = (part.reshape(-1, INTERVAL_BANDS) for part in model.settings.grid)
        self.edges = np.stack([(centre - width / 2)[:, 0], (centre + width / 2)[:, -1]], 1)

    def log_odds(self, kept: np.ndarray) -> np.ndarray:
        """Of the class, for each row of (n, intervals) flags."""
        mask = torch.from_numpy(kept).repeat_interleave(INTERVAL_BANDS, 1)
        logits = self._model.logits(self._spectrum * mask, self._measured)
        own = logits[:, self._class].clone()
        logits[:, self._class] = -torch.inf
        return (own - logits.logsumexp(1)).numpy()


def explain(model: Model, wavenumber: np.ndarray, absorbance: np.ndarray, material: str) -> Evidence:
    """Each interval's mean gain in log-odds, over random orders of adding them. The same each time."""
    intervals = Intervals(model, wavenumber, absorbance, material)
    count = len(intervals.edges)
    rank = np.random.default_rng(0).permuted(np.tile(np.arange(count), (ORDERS, 1)), axis=1)
    rank = np.concatenate([rank, count - 1 - rank])
    kept = rank[:, None, :] < np.arange(count + 1)[:, None]
    gains = np.diff(intervals.log_odds(kept.reshape(-1, count)).reshape(len(rank), -1))
    return Evidence(intervals.edges, np.take_along_axis(gains, rank, 1).mean(0))
