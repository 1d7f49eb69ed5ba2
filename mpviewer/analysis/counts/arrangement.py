"""Where one map lies on another, told from the arrangement of their particles alone.

Trial placements come from a vote on the shift, and from constellations of neighbours, which outlast a turn of the
filter. One holds only if chance is unlikely to have matched so many particles in any trial (an a contrario test).
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.linalg import orthogonal_procrustes
from scipy.spatial import KDTree
from scipy.special import pdtrc

MOST_LANDMARKS = 500  # the largest particles of a map; every pair of them is tried
FEWEST_MATCHES = 3
SIZE_TOLERANCE = 0.2  # of a particle's diameter, and a pixel more, by which two looks at it may differ
PLAIN_CHANCE = 0.01  # that unrelated maps have any placement as good; their outlines have yet to agree
RIVAL_CHANCE = 0.1  # below it, a second placement is more than luck
SHIFTS_TRIED = 4
# Programs differ in which way up they export a map. Each way is tried on the largest particles alone, to save time.
ORIENTATIONS = [np.diag([x, y])[::order] for order in (1, -1) for x in (1, -1) for y in (1, -1)][1:]
ORIENTED_LANDMARKS = 100
CONSTELLATIONS_TRIED = 20
NEIGHBOURS = 3  # of a particle, in its constellation
REFITS = 6  # each reaches further from the constellation


@dataclass(frozen=True, eq=False)
class Landmarks:
    """The whole particles of a map, largest first. It spans from (0, 0) to `extent`. All lengths have one unit."""

    place: np.ndarray  # (n, 2) x and y of the centroids
    diameter: np.ndarray  # (n,)
    material: np.ndarray  # (n,) names
    extent: np.ndarray  # (2,)

    @cached_property
    def tree(self) -> KDTree:
        """The places, for searching."""
        return KDTree(self.place)

    def constellations(self) -> tuple[np.ndarray, np.ndarray]:
        """(n, 1 + NEIGHBOURS) indices of each particle and its nearest, and (n, ...) their distances and diameters."""
        members = self.tree.query(self.place, 1 + NEIGHBOURS)[1]
        one, other = np.triu_indices(1 + NEIGHBOURS, 1)
        distances = np.linalg.norm(self.place[members[:, one]] - self.place[members[:, other]], axis=2)
        return members, np.hstack([distances, self.diameter[members]])


@dataclass(frozen=True, eq=False)
class Placement:
    """A rigid motion: a turn, which may mirror too, and then a shift."""

    shift: np.ndarray  # (2,)
    turn: np.ndarray  # (2, 2)

    def moved(self, places: np.ndarray) -> np.ndarray:
        """Places (..., 2) of the second map, on the first."""
        return places @ self.turn + self.shift


@dataclass(frozen=True)
class _Trial:
    placement: Placement
    pairs: frozenset[tuple[int, int]]  # a landmark of the first map, and its match on the second
    chance: float


class _Search:
    def __init__(self, first: Landmarks, second: Landmarks, pixel: float) -> None:
        self._first = first
        self._second = second
        self._pixel = pixel  # two looks at a particle put its centroid no further apart
        allowed = pixel + SIZE_TOLERANCE * np.minimum.outer(first.diameter, second.diameter)
        self._alike = abs(np.subtract.outer(first.diameter, second.diameter)) <= allowed
        self._alike &= first.material[:, None] == second.material
        self._hit_share = np.pi * pixel**2 / first.extent.prod()  # how often a random place is on a given centroid

    def _pairs(self, placement: Placement) -> tuple[np.ndarray, np.ndarray]:
        distance, nearest = self._first.tree.query(placement.moved(self._second.place))
        matched = np.flatnonzero((distance <= self._pixel) & self._alike[nearest, np.arange(len(nearest))])
        return nearest[matched], matched

    def _trial(self, placement: Placement, turns: float) -> _Trial:
        """`turns` is how many others its turn was chosen among."""
        own, theirs = self._pairs(placement)
        moved = placement.moved(self._second.place)
        inside = ((moved > -self._pixel) & (moved < self._first.extent + self._pixel)).all(1)
        expected = self._alike[:, inside].sum() * self._hit_share
        trials = turns * self._alike.sum()
        # One match comes free, as the placement is made to fit it.
        chance = trials * pdtrc(len(own) - 2, expected) if len(own) >= FEWEST_MATCHES else np.inf
        return _Trial(placement, frozenset(zip(own.tolist(), theirs.tolist(), strict=True)), chance)

    def _shifts(self, turn: np.ndarray, landmarks: int) -> Iterator[Placement]:
        """After one of the `ORIENTATIONS` or none, the shifts that most surprisingly many like particles agree on."""
        own, theirs = np.nonzero(self._alike[:landmarks, :landmarks])
        shifts = self._first.place[own] - self._second.place[theirs] @ turn
        diagonal = self._second.extent @ turn
        votes = KDTree(shifts).query_ball_point(shifts, self._pixel, return_length=True)
        shared = np.minimum(self._first.extent, shifts + diagonal.clip(0)) - (shifts + diagonal.clip(max=0)).clip(0)
        expected = len(shifts) * self._hit_share * shared.prod(1) / self._second.extent.prod()
        chance = np.where(votes >= FEWEST_MATCHES, pdtrc((votes - 2).clip(0), expected), np.inf)
        shifts = shifts[chance.argsort(kind="stable")[: np.isfinite(chance).sum()]]
        for _ in range(SHIFTS_TRIED):
            if len(shifts):
                near = np.linalg.norm(shifts - shifts[0], axis=1) <= 2 * self._pixel
                yield Placement(np.median(shifts[near], 0), turn)
                shifts = shifts[~near]

    def _turned(self, own: np.ndarray, theirs: np.ndarray) -> Placement:
        """The best rigid fit of these pairs, refitted to the pairs that it then gives (iterative closest points)."""
        for _ in range(REFITS):
            targets = self._first.place[own]
            places = self._second.place[theirs]
            turn, _ = orthogonal_procrustes(places - places.mean(0), targets - targets.mean(0))
            placement = Placement(targets.mean(0) - places.mean(0) @ turn, turn)
            own, theirs = self._pairs(placement)
            if len(own) < FEWEST_MATCHES:
                break
        return placement

    def _turns(self) -> Iterator[Placement]:
        """The placements that bring the constellations which are most alike on to each other."""
        if min(self._alike.shape) <= NEIGHBOURS:
            return
        own, own_shapes = self._first.constellations()
        theirs, their_shapes = self._second.constellations()
        distance, nearest = KDTree(own_shapes).query(their_shapes)
        alike = np.flatnonzero(self._alike[own[nearest, 0], theirs[:, 0]])
        for each in alike[distance[alike].argsort()[:CONSTELLATIONS_TRIED]]:
            yield self._turned(own[nearest[each]], theirs[each])

    def trials(self) -> list[_Trial]:
        """The simplest motions first."""
        if not self._alike.any():
            return []
        oriented = (each for turn in ORIENTATIONS for each in self._shifts(turn, ORIENTED_LANDMARKS))
        angles = 2 * 2 * np.pi * np.hypot(*self._second.extent) / self._pixel  # with and without a mirror
        return [
            *(self._trial(each, 1) for each in self._shifts(np.eye(2), MOST_LANDMARKS)),
            *(self._trial(each, len(ORIENTATIONS)) for each in oriented),
            *(self._trial(each, angles) for each in self._turns()),
        ]


def placement_of(second: Landmarks, first: Landmarks, pixel: float) -> Placement | None:
    """Where `second` lies on `first`, given the side of the coarser map's pixels.

    None if the particles do not plainly tell: too few agree, or they form a regular pattern that fits in several ways.
    """
    trials = _Search(first, second, pixel).trials()
    best = max((each for each in trials if each.chance < PLAIN_CHANCE), key=lambda each: len(each.pairs), default=None)
    if best is None:
        return None
    rivals = (each for each in trials if each.chance < RIVAL_CHANCE)
    return None if any(len(each.pairs - best.pairs) > len(best.pairs) / 2 for each in rivals) else best.placement
