"""A particle, as tables and users see it."""

from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class Particle:
    """Sizes are None where the map has no pixel size, and the stage position where it has none."""

    id: int
    material: str
    plastic: bool
    vote_share: float  # neighbouring pixels are correlated, so this is no probability
    runner_up: str  # empty if the vote was unanimous
    runner_up_share: float
    best_match: str  # the likeliest material, even where `material` is unknown
    uncertainty: float  # one minus the mean support of its pixels for `best_match`
    pixels: int
    area_um2: float | None
    diameter_um: float | None  # of the disc with the same area
    feret_max_um: float | None
    feret_min_um: float | None
    row: int
    column: int
    stage_x_um: float | None
    stage_y_um: float | None
    touches_edge: bool
    noisy_share: float
    saturated_share: float
