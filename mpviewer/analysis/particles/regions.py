"""Tools for pictures of numbered regions, in which 0 is none."""

import numpy as np
from scipy import ndimage, sparse
from scipy.sparse import csgraph

Box = tuple[slice, slice]
EIGHT_NEIGHBOURS = np.ones((3, 3), bool)
FOUR_NEIGHBOURS = ndimage.generate_binary_structure(2, 1)


def widened(box: Box, margin: int) -> Box:
    """With `margin` more rows and columns on each side, as far as a picture has them."""
    rows, columns = (slice(max(side.start - margin, 0), side.stop + margin) for side in box)
    return rows, columns


def some(pixels: np.ndarray, most: int) -> np.ndarray:
    """At most so many, evenly spread."""
    return pixels[:: 1 + len(pixels) // (most + 1)]


def _extreme_near(picture: np.ndarray, reach_px: int, extreme: np.ufunc) -> np.ndarray:
    """In the last two axes, by shifts that double: `ndimage`'s filters work in floating point, and are far slower."""
    result = picture.copy()
    for view in (result.swapaxes(0, -2), result.swapaxes(0, -1)):
        reached = 0
        while reached < reach_px:
            shift = min(reached + 1, reach_px - reached)
            before = view.copy(order="K")
            extreme(view[shift:], before[:-shift], out=view[shift:])
            extreme(view[:-shift], before[shift:], out=view[:-shift])
            reached += shift
    return result


def highest_near(picture: np.ndarray, reach_px: int = 1) -> np.ndarray:
    """The highest value within a square that reaches so far from each pixel. Flags are dilated."""
    return _extreme_near(picture, reach_px, np.maximum)


def lowest_near(picture: np.ndarray, reach_px: int = 1) -> np.ndarray:
    """The lowest value within a square that reaches so far from each pixel. Flags are eroded, but not at the border."""
    return _extreme_near(picture, reach_px, np.minimum)


def shifted(picture: np.ndarray) -> list[np.ndarray]:
    """Nine pictures that give each pixel the values of itself and its eight neighbours, with 0 beyond the border."""
    rows, columns = picture.shape
    padded = np.zeros((rows + 2, columns + 2), picture.dtype)
    padded[1:-1, 1:-1] = picture
    return [padded[down : down + rows, across : across + columns] for down in range(3) for across in range(3)]


def closed(flags: np.ndarray) -> np.ndarray:
    """With gaps of up to two pixels filled."""
    return lowest_near(highest_near(flags))


def radii(numbers: np.ndarray) -> np.ndarray:
    """Each pixel's distance to the outside of its region, which is 1 on the rim and 0 where there is no region."""
    lowest = ndimage.minimum_filter(numbers, footprint=FOUR_NEIGHBOURS)
    inner = (lowest > 0) & (lowest == ndimage.maximum_filter(numbers, footprint=FOUR_NEIGHBOURS))
    radius = (numbers > 0).astype(np.float32)
    return radius if inner.all() else radius + ndimage.distance_transform_edt(inner).astype(np.float32)


def stacked(below: np.ndarray, above: np.ndarray) -> np.ndarray:
    """The regions of both pictures in one, with numbers that do not clash."""
    return np.where(above > 0, above + below.max(), below)


def holding(numbers: np.ndarray, flags: np.ndarray, fewest: int = 1) -> np.ndarray:
    """Only the regions that hold so many flagged pixels."""
    enough = np.bincount(numbers[flags], minlength=numbers.max() + 1) >= fewest
    return np.where(enough[numbers], numbers, 0)


def nearest_number(numbers: np.ndarray) -> np.ndarray:
    """Every pixel with the number of the region that is nearest to it."""
    return numbers[tuple(ndimage.distance_transform_edt(numbers == 0, return_distances=False, return_indices=True))]


def contacts(numbers: np.ndarray) -> sparse.coo_array:
    """The number of pixel edges between each two regions, both ways round. Region 0 is all else, and the outside."""
    padded = np.pad(numbers, 1)
    neighbours = (padded[1:], padded[:-1]), (padded[:, 1:], padded[:, :-1])
    first, second = np.concatenate([np.stack([a[a != b], b[a != b]]) for a, b in neighbours], 1)
    size = int(numbers.max()) + 1
    table = sparse.csr_array((np.ones(len(first)), (first, second)), (size, size))
    return (table + table.T).tocoo()


def joined(count: int, first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """For each number from 0 to `count`, a new one that it shares with all that these pairs join it to."""
    graph = sparse.csr_array((np.ones(len(first)), (first, second)), (count + 1, count + 1))
    return csgraph.connected_components(graph, directed=False)[1].astype(np.int32)


def commonest_by_region(numbers: np.ndarray, values: np.ndarray, weight: np.ndarray) -> np.ndarray:
    """For each number from 0 up, the one of its pixels' `values` (small integers) with the most weight."""
    inside = numbers > 0
    shape = int(numbers.max()) + 1, int(values.max()) + 1
    tally = sparse.csr_array((weight[inside].astype(float), (numbers[inside], values[inside])), shape)
    return tally.astype(np.float32).toarray().argmax(1)


def strongest_by_region(numbers: np.ndarray, values: np.ndarray) -> np.ndarray:
    """The flat index of the pixel with the highest value in each region."""
    where = np.flatnonzero(numbers)
    where = where[np.lexsort((-values.flat[where], numbers.flat[where]))]
    return where[np.diff(numbers.flat[where], prepend=0) > 0]


def in_reading_order(numbers: np.ndarray) -> np.ndarray:
    """The same regions, numbered from 1 without gaps by their first pixels."""
    present, first = np.unique(numbers[numbers > 0], return_index=True)
    renumbered = np.zeros(int(numbers.max()) + 1, np.int32)
    renumbered[present[first.argsort()]] = np.arange(1, len(present) + 1)
    return renumbered[numbers]
