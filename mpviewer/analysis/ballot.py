"""Gathers each particle's pixels, measures it, and counts its vote."""

import numpy as np

from mpviewer.analysis.particles import Particle
from mpviewer.analysis.pixels import Pixels, Quality
from mpviewer.analysis.shapes import depth, measure
from mpviewer.formats.spectral_map import SpectralMap
from mpviewer.materials import FILTER, INVALID, UNKNOWN


class Ballot:
    """The pixels of every particle, gathered once, so that a change of strictness only counts them again."""

    def __init__(
        self, pixels: Pixels, particle_id: np.ndarray, spectral_map: SpectralMap, filter_materials: tuple[str, ...]
    ) -> None:
        depths, covered = depth(particle_id), particle_id > 0
        shapes = measure(particle_id, depths, spectral_map.pixel_size_um or (1, 1))
        self._names, self._count = np.array(pixels.class_names), len(shapes.pixels)
        self._unknown, self._materials = pixels.index(UNKNOWN), pixels.materials
        # The rim is mixed with the filter, so the interior counts more, and filter that shows through counts little.
        self._best, self._uncertainty = pixels.best_match[covered], pixels.uncertainty[covered]
        say = np.where(np.isin(self._names, filter_materials), 0.2, ~np.isin(self._names, (FILTER, INVALID)))
        self._owner, self._weight = particle_id[covered] - 1, depths[covered] * say[self._best]
        support = self._tally(self._best, 1 - self._uncertainty)
        support[:, self._unknown] = 1e-9  # the best match of a particle whose pixels have no bands at all

        def in_um(values: np.ndarray) -> np.ndarray:
            return values if spectral_map.pixel_size_um else np.full(self._count, None)

        def share(flag: Quality) -> np.ndarray:
            return np.bincount(self._owner, pixels.quality[covered] & flag.value > 0) / shapes.pixels

        stage = spectral_map.stage_um
        stage = np.full((self._count, 2), None) if stage is None else stage[shapes.row, shapes.column]
        fixed = {
            "best_match": self._names[support.argmax(1)],
            "uncertainty": (1 - support.max(1)).clip(0),
            "pixels": shapes.pixels,
            "area_um2": in_um(shapes.area),
            "diameter_um": in_um(np.sqrt(4 * shapes.area / np.pi)),
            "feret_max_um": in_um(shapes.feret_max),
            "feret_min_um": in_um(shapes.feret_min),
            "row": shapes.row,
            "column": shapes.column,
            "stage_x_um": stage[:, 0],
            "stage_y_um": stage[:, 1],
            "touches_edge": shapes.touches_edge,
            "noisy_share": share(Quality.NOISY),
            "saturated_share": share(Quality.SATURATED),
        }
        self._fixed = [
            dict(zip(fixed, row, strict=True)) for row in zip(*(v.tolist() for v in fixed.values()), strict=True)
        ]

    def _tally(self, choice: np.ndarray, strength: np.ndarray | float = 1) -> np.ndarray:
        """(particles, classes) shares of each particle's weight."""
        cells = self._owner * len(self._names) + choice
        votes = np.bincount(cells, self._weight * strength, self._count * len(self._names)).reshape(
            -1, len(self._names)
        )
        return votes / np.bincount(self._owner, self._weight, self._count)[:, None]

    def count(self, max_uncertainty: float) -> tuple[Particle, ...]:
        """A pixel that is too uncertain votes for unknown."""
        shares = self._tally(np.where(self._uncertainty > max_uncertainty, self._unknown, self._best))
        leaders = (-shares).argsort(1, kind="stable")[:, :2]
        names, shares = self._names[leaders], np.take_along_axis(shares, leaders, 1)
        return tuple(
            Particle(number, first, self._materials[first].plastic, most, second if fewer else "", fewer, **fixed)
            for number, ((first, second), (most, fewer), fixed) in enumerate(
                zip(names.tolist(), shares.tolist(), self._fixed, strict=True), 1
            )
        )
