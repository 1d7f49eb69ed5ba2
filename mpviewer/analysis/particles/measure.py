"""Every particle's sizes and name, kept up to date as its outline or the strictness changes."""

from collections.abc import Iterable, Iterator
from copy import copy
from dataclasses import replace
from typing import Any

import numpy as np

from mpviewer.analysis.parameters import DEFAULTS, Parameters
from mpviewer.analysis.particles.particle import FIBRE, FRAGMENT, SIZE_COLUMNS, Particle, mass_ug
from mpviewer.analysis.particles.regions import highest_near
from mpviewer.analysis.particles.shapes import depth, measure, surroundings
from mpviewer.analysis.particles.vote import Voters, vote
from mpviewer.analysis.pixels import Pixels, Quality
from mpviewer.formats.spectral_map import SpectralMap

Columns = dict[str, np.ndarray]  # a value for each particle
Row = dict[str, Any]


def _rows(columns: Columns) -> Iterator[Row]:
    for values in zip(*(column.tolist() for column in columns.values()), strict=True):
        yield dict(zip(columns, values, strict=True))


class ParticleMeasures:
    """The model's word on every particle, whoever outlined it.

    A change of strictness only counts the votes again, and a change of outlines measures only what has changed.
    Particles that were saved stay as they were, for as long as they have the same pixels and strictness.
    """

    def __init__(
        self,
        pixels: Pixels,
        particle_id: np.ndarray,
        spectral_map: SpectralMap,
        filter_materials: tuple[str, ...],
        parameters: Parameters = DEFAULTS,
    ) -> None:
        self.found = particle_id  # as the segmentation left it; `redrawn` keeps it
        self.particle_id = particle_id
        self.parameters = parameters
        self.depths = depth(particle_id)
        self._pixels = pixels
        self._map = spectral_map
        self._filter_materials = filter_materials
        self._numbers = set(np.flatnonzero(np.bincount(particle_id.ravel())).tolist()) - {0}
        self._sizes: dict[int, Row] = {}
        self._counted: tuple[float | None, dict[int, Particle]] = None, {}
        self._saved: tuple[float | None, np.ndarray, dict[int, Particle]] = None, particle_id, {}

    def with_saved(self, particles: Iterable[Particle], max_uncertainty: float) -> "ParticleMeasures":
        """With the model's word on these particles as it was saved, for the present outlines and this strictness."""
        new = copy(self)
        new._saved = max_uncertainty, self.particle_id, {particle.id: particle for particle in particles}
        new._sizes = {}
        new._counted = None, {}
        return new

    def with_classes(self, pixels: Pixels) -> "ParticleMeasures":
        """For the same answers, in `pixels` that know further classes."""
        new = copy(self)
        new._pixels = pixels
        return new

    def redrawn(self, particle_id: np.ndarray) -> "ParticleMeasures":
        """For other outlines on the same pixels."""
        numbers = _changed(self.particle_id, particle_id)
        if not numbers:
            return self
        new = copy(self)
        new.particle_id = particle_id
        new.depths = self.depths.copy()
        new.depths[particle_id == 0] = 0
        where = new.pixels_of(numbers)
        new._numbers = (self._numbers - numbers) | set(np.unique(particle_id.flat[where]).tolist())
        if len(where):
            box = surroundings(where, particle_id.shape, 1)
            changed = np.isin(particle_id[box], list(numbers))
            new.depths[box][changed] = depth(particle_id[box])[changed]
        new._sizes = {number: each for number, each in self._sizes.items() if number not in numbers}
        limit, counted = self._counted
        new._counted = limit, {number: each for number, each in counted.items() if number not in numbers}
        return new

    def pixels_of(self, numbers: set[int]) -> np.ndarray:
        """Rising flat indices."""
        covered = np.flatnonzero(self.particle_id > 0)
        return covered[np.isin(self.particle_id.ravel()[covered], list(numbers))]

    def pixels_by_number(self, numbers: set[int]) -> dict[int, np.ndarray]:
        """The rising flat indices of each of these particles that exists."""
        where = self.pixels_of(numbers)
        where = where[self.particle_id.ravel()[where].argsort(kind="stable")]
        present, starts = np.unique(self.particle_id.ravel()[where], return_index=True)
        return dict(zip(present.tolist(), np.split(where, starts)[1:], strict=True))

    def _measured(self, where: np.ndarray) -> Columns:
        """All that strictness does not change, of the particles with these pixels."""
        numbers, owner = np.unique(self.particle_id.ravel()[where], return_inverse=True)
        box = surroundings(where, self.particle_id.shape, 1)
        alone = np.zeros(self.particle_id.shape, np.int32)
        alone.ravel()[where] = owner + 1
        pixel_size = self._map.pixel_size_um
        covered = (self.found[box] > 0) | (self._pixels.contrast[box] > 0)
        shapes = measure(alone[box], self.depths[box], pixel_size or (1, 1), self.parameters, covered)
        row = shapes.row + box[0].start
        column = shapes.column + box[1].start
        diameter = np.sqrt(4 * shapes.area / np.pi)
        nothing = np.full(len(numbers), None)
        stage = self._map.stage_um
        unseen = (self._map.spectrum_number[box] < 0) | self._pixels.mounting[box]
        cut = shapes.touches_edge | (np.bincount(owner, highest_near(unseen)[alone[box] > 0]) > 0)

        def share(flag: Quality) -> np.ndarray:
            return np.bincount(owner, self._pixels.quality.ravel()[where] & flag.value > 0) / shapes.pixels

        columns = dict.fromkeys(SIZE_COLUMNS, nothing) | {
            "id": numbers,
            "pixels": shapes.pixels,
            "row": row,
            "column": column,
            "stage_x_um": nothing if stage is None else stage[row, column, 0],
            "stage_y_um": nothing if stage is None else stage[row, column, 1],
            "touches_edge": cut & (not self._map.separate_points),
            "noisy_share": share(Quality.NOISY),
            "saturated_share": share(Quality.SATURATED),
            "shape": np.full(len(numbers), ""),
        }
        if self._map.separate_points or min(self.particle_id.shape) < self.parameters.narrowest_map_px:
            return columns
        unit = "um" if pixel_size else "px"
        columns |= {f"diameter_{unit}": diameter, f"feret_max_{unit}": shapes.feret_max}
        if pixel_size:
            columns["area_um2"] = shapes.area
        if 1 in self.particle_id.shape:
            return columns
        columns |= {
            f"feret_min_{unit}": shapes.feret_min,
            "aspect": shapes.feret_max / shapes.feret_min,
            "shape": np.where(shapes.fibre, FIBRE, FRAGMENT),
            f"fibre_length_{unit}": np.where(shapes.fibre, shapes.length, nothing),
        }
        if pixel_size:
            columns |= {
                "fibre_width_um": np.where(shapes.fibre, shapes.width, nothing),
                "volume_estimate_um3": shapes.volume,
            }
        return columns

    def _particles(self, numbers: set[int], max_uncertainty: float) -> dict[int, Particle]:
        saved_limit, saved_id, saved = self._saved
        kept = (numbers & saved.keys()) - _changed(saved_id, self.particle_id) if saved else set()
        particles = {number: saved[number] for number in kept} if max_uncertainty == saved_limit else {}
        if unmeasured := numbers - kept - self._sizes.keys():
            self._sizes = self._sizes | {row["id"]: row for row in _rows(self._measured(self.pixels_of(unmeasured)))}
        if unnamed := numbers - particles.keys():
            where = self.pixels_of(unnamed)
            owners, owner = np.unique(self.particle_id.ravel()[where], return_inverse=True)
            voters = Voters.of(self._pixels, where, owner, self.depths.ravel()[where], self._filter_materials)
            for number, row in zip(owners.tolist(), _rows(vote(voters, max_uncertainty, self.parameters)), strict=True):
                material = self._pixels.materials[row["model_material"]]
                volume = (
                    saved[number].volume_estimate_um3 if number in kept else self._sizes[number]["volume_estimate_um3"]
                )
                row["material"] = material.name
                row["plastic"] = material.plastic
                row["mass_estimate_ug"] = mass_ug(volume, material.density_g_cm3)
                particles[number] = (
                    replace(saved[number], **row) if number in kept else Particle(**row, **self._sizes[number])
                )
        return particles

    def count(self, max_uncertainty: float) -> dict[int, Particle]:
        """By number, in rising order. A pixel that is too uncertain votes for unknown."""
        limit, counted = self._counted
        if limit != max_uncertainty:
            counted = {}
        if missing := self._numbers - counted.keys():
            counted = dict(sorted((counted | self._particles(missing, max_uncertainty)).items()))
        self._counted = max_uncertainty, counted
        return counted


def _changed(before: np.ndarray, after: np.ndarray) -> set[int]:
    """The numbers of the particles whose pixels differ between two pictures."""
    differs = before != after
    return set(np.union1d(before[differs], after[differs]).tolist()) - {0}
