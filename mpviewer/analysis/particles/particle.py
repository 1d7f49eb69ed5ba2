"""A particle, as tables and users see it."""

from dataclasses import dataclass, fields
from enum import StrEnum


class ReviewStatus(StrEnum):
    """What the analyst has decided of a particle."""

    UNREVIEWED = "unreviewed"
    ACCEPTED = "accepted"  # the analyst agreed with the model's answer of that time
    RELABELLED = "relabelled"
    EXCLUDED = "excluded"


class Outline(StrEnum):
    """Where a particle's outline comes from."""

    MODEL = "model"
    MERGED = "merged"
    SPLIT = "split"
    DRAWN = "drawn"


FIBRE = "fibre"
FRAGMENT = "fragment"


@dataclass(frozen=True, slots=True)
class Particle:
    """Sizes are in µm, or else in pixels where the map has no pixel size; the others are None. A point has none."""

    id: int
    material: str  # the analyst's answer where there is one, else the model's
    plastic: bool
    vote_share: float  # neighbouring pixels are correlated, so this is no probability
    runner_up: str  # empty if the vote was unanimous
    runner_up_share: float
    best_match: str  # the likeliest material, even where the vote is unknown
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
    aspect: float | None  # Feret max over Feret min
    shape: str  # FIBRE or FRAGMENT; empty where the map shows no width
    fibre_length_um: float | None
    fibre_width_um: float | None
    volume_estimate_um3: float | None
    mass_estimate_ug: float | None  # also None for a material without a density
    diameter_px: float | None
    feret_max_px: float | None
    feret_min_px: float | None
    model_material: str  # the winner of the vote, which `vote_share` belongs to
    status: ReviewStatus = ReviewStatus.UNREVIEWED
    outline: Outline = Outline.MODEL
    note: str = ""
    reviewed_by: str = ""  # who last edited it, and when
    reviewed_at: str = ""
    hit_name: str = ""  # the reference that the analyst named it after
    hit_library: str = ""
    hit_quality: float | None = None  # 1 is a perfect match
    carbonyl_index: float | None = None  # of PE and PP
    remeasure: bool = False  # the analyst wants another spectrum of it
    second_material: str = ""  # another that it plainly holds, as a biofilm or the cotton in a blend
    named_by: str = "pixels"  # or "mean spectrum", where their vote was not clear
    fibre_length_px: float | None = None

    @property
    def reviewed(self) -> bool:
        """Whether the analyst has accepted, relabelled or excluded it."""
        return self.status is not ReviewStatus.UNREVIEWED

    @property
    def edited(self) -> bool:
        """Whether the analyst has reviewed it or changed its outline."""
        return self.reviewed or self.outline is not Outline.MODEL


PARTICLE_COLUMNS = tuple(field.name for field in fields(Particle))
SIZE_COLUMNS = (
    "area_um2",
    "diameter_um",
    "feret_max_um",
    "feret_min_um",
    "aspect",
    "fibre_length_um",
    "fibre_width_um",
    "volume_estimate_um3",
    "diameter_px",
    "feret_max_px",
    "feret_min_px",
    "fibre_length_px",
)


def mass_ug(volume_um3: float | None, density_g_cm3: float | None) -> float | None:
    """The mass of that volume, or None if either is not known."""
    return volume_um3 * density_g_cm3 * 1e-6 if volume_um3 and density_g_cm3 else None
