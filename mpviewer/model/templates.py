"""The fitted generative model of materials that travels in the model file."""

from dataclasses import dataclass

import numpy as np

WEAK = "weak:"


@dataclass(frozen=True)
class Templates:
    """Each value is float32 (count, len(optics.AXIS))."""

    prototypes: dict[str, np.ndarray]  # k(ν) of each material, and of `other` materials as negatives
    variation: dict[str, np.ndarray]  # directions in which specimens differ from them, one standard deviation long
    # Shapes with a peak of 1 of what lies on or around a specimen, such as biofilm, fat, water vapour and a membrane
    # filter's reflectance; and under WEAK + material, k(ν) of its weak bands. Older models lack some.
    residues: dict[str, np.ndarray]

    def to_tensors(self) -> dict[str, np.ndarray]:
        """Every table as float16 rows, under "part/name", as the model file stores them."""
        return {
            f"{part}/{name}": rows.astype(np.float16)
            for part, table in vars(self).items()
            for name, rows in table.items()
        }

    @classmethod
    def from_tensors(cls, tensors: dict[str, np.ndarray]) -> "Templates":
        """The templates that `to_tensors` stored."""
        parts: dict[str, dict[str, np.ndarray]] = {}
        for key in sorted(tensors):
            part, name = key.split("/", 1)
            parts.setdefault(part, {})[name] = tensors[key].astype(np.float32)
        return cls(**parts)
