"""The fitted generative model of materials that travels in the model file."""

from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True)
class Templates:
    """Each value is float32 (count, len(optics.AXIS))."""

    prototypes: dict[str, np.ndarray]  # k(ν) of each material, and of `other` materials as negatives
    variation: dict[str, np.ndarray]  # directions in which specimens differ from them, one standard deviation long
    residues: dict[str, np.ndarray]  # shapes with a peak of 1: biofilm, marine, oxidation, water, vapour, co2; and a
    # membrane filter's reflectance

    def to_tensors(self) -> dict[str, np.ndarray]:
        return {
            f"{part}/{name}": rows.astype(np.float16)
            for part, table in vars(self).items()
            for name, rows in table.items()
        }

    @classmethod
    def from_tensors(cls, tensors: dict[str, np.ndarray]) -> "Templates":
        parts: dict[str, dict[str, np.ndarray]] = {}
        for key in sorted(tensors):
            part, name = key.split("/", 1)
            parts.setdefault(part, {})[name] = tensors[key].astype(np.float32)
        return cls(**parts)
