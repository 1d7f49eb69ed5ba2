"""Particles as a group of HDF5 datasets, one for each column."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import h5py
import numpy as np

from mpviewer.analysis.particles.particle import PARTICLE_COLUMNS, Outline, Particle, ReviewStatus, mass_ug
from mpviewer.materials import Material


def _column(values: list[Any]) -> np.ndarray:
    if values and isinstance(values[0], str):
        return np.array([value.replace("\0", "").encode(errors="replace") for value in values], h5py.string_dtype())
    return np.array(values, float if None in values else None)


def write_table(group: h5py.Group, particles: Sequence[Particle]) -> None:
    """None becomes NaN."""
    for name in PARTICLE_COLUMNS:
        group.create_dataset(name, data=_column([getattr(particle, name) for particle in particles]))


def _values(column: np.ndarray) -> list[Any]:
    if column.dtype == object:
        return [value.decode() for value in column]
    return [None if math.isnan(value) else value for value in column.tolist()]


def _read_column(group: h5py.Group, name: str) -> np.ndarray:
    """Through h5py's low-level calls, as its objects cost more than the reading, and a campaign has thousands."""
    dataset = h5py.h5d.open(group.id, name.encode())
    column = np.empty(dataset.shape, dataset.dtype)
    dataset.read(h5py.h5s.ALL, h5py.h5s.ALL, column)
    return column


def read_table(group: h5py.Group) -> list[Particle]:
    """A column that an earlier format lacks takes its default."""
    stored = set(group)
    columns = {name: _values(_read_column(group, name)) for name in PARTICLE_COLUMNS if name in stored}
    columns["status"] = list(map(ReviewStatus, columns["status"]))
    columns["outline"] = list(map(Outline, columns["outline"]))
    return [Particle(**dict(zip(columns, row, strict=True))) for row in zip(*columns.values(), strict=True)]


def unreviewed(particle: Particle, materials: Mapping[str, Material]) -> Particle:
    """The particle of a table of format 2 without what the analyst said of it."""
    material = materials[particle.model_material]
    return replace(
        particle,
        material=material.name,
        plastic=material.plastic,
        mass_estimate_ug=mass_ug(particle.volume_estimate_um3, material.density_g_cm3),
        status=ReviewStatus.UNREVIEWED,
        outline=Outline.MODEL,
        note="",
        reviewed_by="",
        reviewed_at="",
    )
