"""Length along the skeleton, for many particles at once."""

from itertools import combinations

import numpy as np
from scipy import ndimage, sparse
from scipy.sparse import csgraph
from scipy.spatial import KDTree
from skimage.draw import line
from skimage.measure import label
from skimage.morphology import skeletonize

CHORD = 5  # pixels; following each step of a digital line would make it up to 8% too long
SHELF_WIDTH = 512
# A skeleton forks into the corners of a blunt end, where the radius falls by 0.7 a step. With this weight on the
# radius, a path gains nothing by going on where it falls by more than 0.4.
RADIUS_WEIGHT = 2.5


def _laid_apart(masks: list[np.ndarray]) -> np.ndarray:
    """A picture in which these particles, numbered from 1, touch nothing."""
    widths = [mask.shape[1] + 2 for mask in masks]
    width = max(min(SHELF_WIDTH, sum(widths)), *widths)
    places = {}
    top = left = bottom = 1
    for index in sorted(range(len(masks)), key=lambda index: len(masks[index])):
        rows, columns = masks[index].shape
        if left + columns >= width:
            top, left = bottom + 1, 1
        places[index] = np.s_[top : top + rows, left : left + columns]
        left, bottom = left + columns + 1, top + rows
    picture = np.zeros((bottom + 1, width), np.int32)
    for index, place in places.items():
        picture[place] = masks[index] * (index + 1)
    return picture


def _filled(picture: np.ndarray) -> np.ndarray:
    """Without the holes that are smaller than their particle: the skeleton would run round them. A loop stays open."""
    hole, count = ndimage.label(picture == 0)
    where = np.flatnonzero(hole > 1)  # the first is the space between the particles
    numbers, first, size = np.unique(hole.ravel()[where], return_index=True, return_counts=True)
    owner = picture.ravel()[where[first] - 1]
    fill = np.zeros(count + 1, np.int32)
    fill[numbers] = owner * (size < np.bincount(picture.ravel())[owner])
    return picture + fill[hole]


def _tree(where: np.ndarray, width: int, step: np.ndarray) -> sparse.csr_array:
    """Joins neighbouring pixels, given as flat indices, but cuts every loop once."""
    starts, ends, lengths = [], [], []
    for down, across in ((0, 1), (1, -1), (1, 0), (1, 1)):
        other = where.searchsorted(where + down * width + across).clip(max=len(where) - 1)
        joined = np.flatnonzero(where[other] == where + down * width + across)
        starts.append(joined)
        ends.append(other[joined])
        lengths.append(np.full(len(joined), np.hypot(*step * (down, across))))
    pairs = np.concatenate(starts), np.concatenate(ends)
    return csgraph.minimum_spanning_tree(sparse.csr_array((np.concatenate(lengths), pairs), (len(where),) * 2))


def _longest_paths(where: np.ndarray, radius: np.ndarray, width: int, step: np.ndarray) -> tuple[np.ndarray, ...]:
    """For each piece of the skeleton at `where`, one of its pixels and the length of its longest path."""
    tree = _tree(where, width, step)
    piece = csgraph.connected_components(tree, directed=False)[1]
    _, end, size = np.unique(piece, return_index=True, return_counts=True)
    for _ in range(2):  # in a tree, the pixel furthest from any other is an end of the longest path
        distance, before, _ = csgraph.dijkstra(tree, False, end, return_predecessors=True, min_only=True)
        end = np.lexsort((distance + RADIUS_WEIGHT * radius, piece))[size.cumsum() - 1]
    leap = before = np.where(before < 0, np.arange(len(where)), before)
    for _ in range(CHORD - 1):
        leap = before[leap]
    place = np.column_stack(np.divmod(where, width))
    length = np.zeros(len(end))
    at = end
    while (leap[at] != at).any():
        length += np.hypot(*((place[leap[at]] - place[at]) * step).T)
        at = leap[at]
    return where[end], length


def _bridged(piece: np.ndarray, covered: np.ndarray, step: np.ndarray, width: float, longest: float) -> np.ndarray:
    """Flags of the pieces, which are numbered from 1, and of the shortest covered gaps that join them."""
    points = [np.column_stack(each) for each in ndimage.value_indices(piece, ignore_value=0).values()]
    trees = [KDTree(each * step) for each in points]
    gaps = np.zeros((len(points), len(points)))
    lines = {}
    for first, second in combinations(range(len(points)), 2):
        distance, nearest = trees[first].query(points[second] * step, distance_upper_bound=longest)
        closest = distance.argmin()
        if np.isfinite(distance[closest]):
            lines[first, second] = line(*points[first][nearest[closest]].tolist(), *points[second][closest].tolist())
            if covered[lines[first, second]][1:-1].mean() > 0.5:
                gaps[first, second] = distance[closest]
    if np.count_nonzero(gaps) > 2:  # fewer make no loop
        gaps = csgraph.minimum_spanning_tree(gaps)
    bridge = np.zeros(piece.shape, bool)
    for pair in zip(*gaps.nonzero(), strict=True):
        bridge[lines[min(pair), max(pair)]] = True
    if bridge.any():
        bridge |= covered & (ndimage.distance_transform_edt(~bridge, step) <= width / 2)
    return bridge | (piece > 0)


def made_whole(
    inside: np.ndarray, covered: np.ndarray, width: float, longest_gap: float, pixel_size: tuple[float, float]
) -> np.ndarray | None:
    """Flags of one fibre with the gaps in which `covered` pixels hide it; None if it has no such gap."""
    piece = label(inside, connectivity=2)
    if piece.max() < 2:
        return None
    whole = _bridged(piece, covered, np.array(pixel_size[::-1], float), width, longest_gap)
    return whole if whole.sum() > inside.sum() else None


def skeleton_length(masks: list[np.ndarray], pixel_size: tuple[float, float]) -> tuple[np.ndarray, np.ndarray]:
    """The length from tip to tip, and the greatest thickness, of the particle that each picture flags.

    The pieces of a broken particle add up.
    """
    if not masks:
        return np.zeros(0), np.zeros(0)
    area = np.array([np.count_nonzero(mask) for mask in masks]) * float(pixel_size[0]) * pixel_size[1]
    step = np.array(pixel_size[::-1], float)
    repeat = (step / step.min()).round().astype(int).clip(max=4)  # thinning needs pixels that are about square
    picture = _filled(_laid_apart([mask.repeat(repeat[0], 0).repeat(repeat[1], 1) for mask in masks]))
    step = step / repeat
    inside = picture > 0
    width = picture.shape[1]
    where = np.flatnonzero(skeletonize(inside))
    shore = np.argwhere(ndimage.binary_dilation(inside) & ~inside)
    place = np.column_stack(np.divmod(where, width))
    # Rounded, so that no tie depends on where in the picture a particle lies.
    radius = KDTree(shore * step, balanced_tree=False).query(place * step)[0].round(6)
    ends, lengths = _longest_paths(where, radius, width, step)
    owner = picture.ravel()[ends] - 1
    thickness = np.zeros(len(masks))
    np.maximum.at(thickness, picture.ravel()[where] - 1, 2 * radius - step.max())
    path = np.bincount(owner, lengths, len(masks))
    pieces = np.bincount(owner, minlength=len(masks))
    # A skeleton stops half a width short of each tip, so length = path + pieces × width, and width = area / length.
    return (path + np.sqrt(path**2 + 4 * pieces * area)) / 2, thickness
