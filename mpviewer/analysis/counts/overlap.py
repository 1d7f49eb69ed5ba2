"""Maps of one filter that overlap: which area and which particles they have in common."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import combinations

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components
from scipy.spatial import KDTree

from mpviewer.analysis.counts.arrangement import MOST_LANDMARKS, Landmarks, placement_of
from mpviewer.analysis.particles.particle import Particle
from mpviewer.analysis.result import Analysis
from mpviewer.errors import InputError

JITTER_PX = 0.25  # by which a stage may miss its grid
MOST_UNMATCHED = 3  # so few particles without a match say nothing of the stage: each map may miss a faint one
SAME_OUTLINE = 0.85  # of a particle's pixels on shared ground, to within a pixel, for another to be its twin
DISAGREE = (
    "overlaps {} on the stage, but shows other particles there, so the positions cannot be trusted; draw a region "
    "on one that leaves the overlap out"
)
Sighting = tuple[int, int]  # a map's index, and the number of a particle on it


@dataclass(frozen=True, eq=False)
class _StageMap:
    """A map as it lies on the stage."""

    analysis: Analysis
    stage_um: np.ndarray  # (rows, columns, 2): x and y of each pixel's centre
    pitch_um: np.ndarray  # (2,); without a pixel size, a pixel counts as 1 µm

    @classmethod
    def from_its_corner(cls, analysis: Analysis) -> "_StageMap":
        """The map on a stage of its own, with its top left corner at zero."""
        pitch_um = np.array(analysis.map.pixel_size_um or (1.0, 1.0))
        row, column = np.indices(analysis.particle_id.shape)
        return cls(analysis, (np.dstack([column, row]) + 0.5) * pitch_um, pitch_um)

    @cached_property
    def landmarks(self) -> Landmarks:
        """For a map `from_its_corner`. A particle that an edge cuts has no true centroid or size, and is left out."""
        whole = (each for each in self.particles.values() if not each.touches_edge)
        largest = sorted(whole, key=lambda each: -each.pixels)[:MOST_LANDMARKS]
        numbers = np.array([each.id for each in largest], int)
        pixels = np.array([each.pixels for each in largest])
        sums = [np.bincount(self.numbers.ravel(), self.stage_um[..., axis].ravel())[numbers] for axis in range(2)]
        return Landmarks(
            place=np.column_stack(sums) / pixels[:, None],
            diameter=np.sqrt(4 / np.pi * pixels * self.pitch_um.prod()),
            material=np.array([each.best_match for each in largest], str),
            extent=self.pitch_um * self.numbers.shape[::-1],
        )

    @cached_property
    def particles(self) -> dict[int, Particle]:
        """With the excluded: what the analyst rejected on one map must not come back through another."""
        return {each.id: each for each in self.analysis.particles + self.analysis.excluded}

    @cached_property
    def numbers(self) -> np.ndarray:
        """(rows, columns) numbers of `particles`, and 0 elsewhere."""
        numbers = self.analysis.all_particle_id
        return numbers * np.isin(numbers, list(self.particles))

    def nearest(self, own: np.ndarray, other: "_StageMap", theirs: np.ndarray, margin_px: int = 0) -> np.ndarray:
        """For each pixel of the mask `own`, the index among `theirs` of the pixel that it lies on, or else -1.

        It is a nearest-neighbour search in the maximum norm. With a margin of 1, pixels need only touch.
        """
        reach = (other.pitch_um + margin_px * self.pitch_um) / 2 + JITTER_PX * np.minimum(self.pitch_um, other.pitch_um)
        places = self.stage_um[own] / reach
        targets = other.stage_um[theirs] / reach
        near = ((places > targets.min(0, initial=np.inf) - 1) & (places < targets.max(0, initial=-np.inf) + 1)).all(1)
        found = np.full(len(places), -1)
        if near.any():
            tree = KDTree(targets, balanced_tree=False, compact_nodes=False)
            distance, index = tree.query(places[near], p=np.inf, distance_upper_bound=1)
            found[near] = np.where(distance < 1, index, -1)
        return found

    def covered_by(self, other: "_StageMap", among: np.ndarray | bool = True, whole: bool = False) -> np.ndarray:
        """(rows, columns) mask of the pixels that lie on the other map's `counted_mask`."""
        mask = np.isfinite(self.stage_um).all(2) & among
        mask[mask] = self.nearest(mask, other, other.analysis.counted_mask(whole)) >= 0
        return mask

    def particles_in(self, mask: np.ndarray) -> list[Particle]:
        """The particles whose innermost pixel is in the (rows, columns) mask."""
        return [each for each in self.particles.values() if mask[each.row, each.column]]

    def matches(self, other: "_StageMap") -> dict[int, int]:
        """For each particle that touches any of the other map's, the one that it touches with most pixels."""
        own, theirs = self.numbers > 0, other.numbers > 0
        index = self.nearest(own, other, theirs, margin_px=1)
        touching = np.stack([self.numbers[own][index >= 0], other.numbers[theirs][index[index >= 0]]])
        pairs, pixels = np.unique(touching, axis=1, return_counts=True)
        return dict(pairs.T[pixels.argsort(kind="stable")].tolist())

    def starts_like(self, other: "_StageMap") -> bool:
        """Whether both begin at zero, or have the very same corners, as when each counts from a corner of its own."""
        low, high = (abs(end(self.stage_um, (0, 1)) - end(other.stage_um, (0, 1))) for end in (np.nanmin, np.nanmax))
        at_zero = (np.nanmin(abs(self.stage_um), (0, 1)) <= self.pitch_um).all()
        same_low, same_high = ((offset < JITTER_PX * self.pitch_um).all() for offset in (low, high))
        return bool(same_low and (same_high or at_zero))

    def retraced_by(self, other: "_StageMap") -> set[int]:
        """The particles that the other map's particles cover, as far as they lie on its ground."""
        shared = self.covered_by(other, self.numbers > 0)
        numbers = self.numbers[shared]
        touching = self.nearest(shared, other, other.numbers > 0, margin_px=1) >= 0
        share = np.bincount(numbers, touching) / np.bincount(numbers).clip(1)
        return set(np.flatnonzero(share >= SAME_OUTLINE).tolist())

    def twins(self, other: "_StageMap") -> set[int]:
        """The particles whose outline and likeliest material the other map repeats.

        Touching is not enough: on a crowded filter, many particles touch one of an unrelated map by chance.
        """
        own = self.retraced_by(other)
        theirs = other.retraced_by(self)
        return {
            number
            for number, match in self.matches(other).items()
            if number in own
            and match in theirs
            and self.particles[number].best_match == other.particles[match].best_match
        }


@dataclass(frozen=True, eq=False)
class _MapPair:
    """Two maps on one stage, and what the later has in common with the earlier."""

    earlier: _StageMap
    later: _StageMap
    by_stage: bool  # or else by their particles

    @cached_property
    def covered(self) -> np.ndarray:
        """(rows, columns) mask of the later map's pixels that lie on the earlier's counted area."""
        return self.later.covered_by(self.earlier)

    @cached_property
    def matches(self) -> list[tuple[int, int]]:
        """The numbers of a particle on the earlier map and on the later."""
        back = self.later.matches(self.earlier)
        return [*self.earlier.matches(self.later).items(), *((theirs, own) for own, theirs in back.items())]

    @cached_property
    def has_twin(self) -> list[bool]:
        """For each particle of either map on the shared ground, whether the other map repeats it."""
        first, second = self.earlier, self.later
        forth, back = first.twins(second), second.twins(first)
        own = first.particles_in(first.covered_by(second, first.numbers > 0))
        return [each.id in forth for each in own] + [each.id in back for each in second.particles_in(self.covered)]

    @property
    def agrees(self) -> bool:
        """Whether the maps repeat most of the particles on their shared ground."""
        return sum(self.has_twin) > len(self.has_twin) / 2


def _by_stage(first: _StageMap, second: _StageMap) -> _MapPair | None:
    """None if either has no positions, or if they count them from their own corners, as some files do."""
    earlier, later = first.analysis.map, second.analysis.map
    if earlier.stage_um is None or later.stage_um is None or not (earlier.pixel_size_um and later.pixel_size_um):
        return None
    pair = _MapPair(replace(first, stage_um=earlier.stage_um), replace(second, stage_um=later.stage_um), by_stage=True)
    if not pair.agrees:
        if pair.earlier.starts_like(pair.later):
            return None
        if pair.has_twin.count(False) > MOST_UNMATCHED:
            raise InputError(DISAGREE.format(earlier.name), later.path)
    return pair


def _is_copy(first: Analysis, second: Analysis) -> bool:
    """Whether both are of one measurement, as no two have the same noise. This holds however few their particles."""
    pictures = [np.stack([each.pixels.contrast, each.pixels.uncertainty]) for each in (first, second)]
    return bool(first.pixels.contrast.any()) and np.array_equal(pictures[0], pictures[1], equal_nan=True)


def _by_particles(first: _StageMap, second: _StageMap) -> _MapPair | None:
    """For maps `from_its_corner`. None unless they plainly show the same particles in the same arrangement."""
    if _is_copy(first.analysis, second.analysis):
        return _MapPair(first, replace(first, analysis=second.analysis), by_stage=False)
    if first.analysis.map.separate_points or second.analysis.map.separate_points:
        return None
    placement = placement_of(second.landmarks, first.landmarks, max(*first.pitch_um, *second.pitch_um))
    if placement is None:
        return None
    pitch_um = second.pitch_um @ placement.turn**2  # a quarter turn swaps width and height
    pair = _MapPair(first, _StageMap(second.analysis, placement.moved(second.stage_um), pitch_um), by_stage=False)
    return pair if pair.agrees else None


class Overlap:
    """An area belongs to the first map that counts it. A particle is counted on the map that shows it best."""

    def __init__(self, maps: Sequence[Analysis]) -> None:
        self._maps = maps
        self._own = [_StageMap.from_its_corner(each) for each in maps] if len(maps) > 1 else []
        self._pairs: dict[tuple[int, int], _MapPair] = {}  # by the indices of the earlier and the later map
        self.placed = True  # whether it is known of every two maps how they lie
        for (earlier, first), (later, second) in combinations(enumerate(self._own), 2):
            if pair := _by_stage(first, second) or _by_particles(first, second):
                self._pairs[earlier, later] = pair
            else:
                self.placed = False

    @property
    def recognised(self) -> list[tuple[Analysis, Analysis]]:
        """Each earlier and later map whose overlap their particles tell, and no stage positions."""
        return [(pair.earlier.analysis, pair.later.analysis) for pair in self._pairs.values() if not pair.by_stage]

    def exclusive_mask(self, index: int, whole: bool = False) -> np.ndarray:
        """(rows, columns): the part of a map's `counted_mask` that no earlier map counts."""
        mask = self._maps[index].counted_mask(whole)
        for (_, later), pair in self._pairs.items():
            if later == index:
                mask = mask & ~(pair.later.covered_by(pair.earlier, whole=True) if whole else pair.covered)
        return mask

    def _groups(self) -> list[list[Sighting]]:
        """The sightings of each particle that is on several maps: the connected components of the matches."""
        pairs = [
            ((earlier, one), (later, other))
            for (earlier, later), pair in self._pairs.items()
            for one, other in pair.matches
        ]
        seen, ends = np.unique(np.array(pairs, int).reshape(-1, 2), axis=0, return_inverse=True)
        graph = sparse.coo_array((np.ones(len(pairs)), tuple(ends.reshape(-1, 2).T)), (len(seen),) * 2)
        groups = defaultdict(list)
        for (index, number), group in zip(seen.tolist(), connected_components(graph, False)[1], strict=True):
            groups[group].append((index, number))
        return list(groups.values())

    def _best(self, group: list[Sighting]) -> int:
        """The map on which the analyst judged it; else the first that has it whole, or the one with most of it."""

        def merit(index: int) -> tuple[bool, bool, float, int]:
            parts = [self._own[index].particles[number] for on, number in group if on == index]
            cut = any(part.touches_edge for part in parts)
            area_um2 = sum(part.pixels for part in parts) * self._own[index].pitch_um.prod()
            return any(part.edited for part in parts), not cut, area_um2 if cut else 0, -index

        return max({index for index, _ in group}, key=merit)

    def _left_out(self) -> Iterator[Sighting]:
        groups = self._groups() if self._pairs else []
        for group in groups:
            best = self._best(group)
            yield from ((index, number) for index, number in group if index != best)
        matched = {sighting for group in groups for sighting in group}
        # An area that was measured twice must not give twice the chance to find a faint particle.
        for (_, later), pair in self._pairs.items():
            for each in pair.later.particles_in(pair.covered):
                if not each.edited and (later, each.id) not in matched:
                    yield later, each.id

    @cached_property
    def maps(self) -> tuple[Analysis, ...]:
        """The maps, each without the particles that are counted on another."""
        maps = list(self._maps)
        left_out = list(self._left_out())
        for index, each in enumerate(maps):
            if numbers := frozenset(number for on, number in left_out if on == index):
                maps[index] = replace(each, counted_elsewhere=numbers).with_review(each.review)
        return tuple(maps)
