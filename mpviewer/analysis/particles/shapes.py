"""Sizes and places of numbered particles, all measured at once."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike
from scipy import ndimage

from mpviewer.analysis.parameters import DEFAULTS, Parameters
from mpviewer.analysis.particles.fibres import made_whole, skeleton_length
from mpviewer.analysis.particles.regions import highest_near, lowest_near

DIRECTIONS = 60
REFINEMENTS = 8
COMPACT = 0.5  # of the square on Feret max, which a disc fills to 0.79; what fills more is no fibre, however it curls
STRAIGHT = 0.9  # of the rectangle with the same moments, which a bar fills to 1, a wedge to 0.87 and an arc to less
HEIGHT_TO_WIDTH = 0.67  # of a fragment, which lies on its flattest side


@dataclass(frozen=True, eq=False)
class Shapes:
    """A value for each particle, the first for number 1. Lengths are in the unit of the pixel size."""

    pixels: np.ndarray
    area: np.ndarray
    feret_max: np.ndarray
    feret_min: np.ndarray
    fibre: np.ndarray
    length: np.ndarray  # of a fibre along its skeleton, else Feret max
    width: np.ndarray  # of a fibre its area over its length, else Feret min
    row: np.ndarray  # of the pixel deepest inside it, which is on the particle even if that is curved
    column: np.ndarray
    touches_edge: np.ndarray
    volume: np.ndarray  # an estimate: a cylinder for a fibre, else an ellipsoid


def volume_estimate(fibre: ArrayLike, length: ArrayLike, width: ArrayLike) -> np.ndarray:
    """Of a cylinder where `fibre` is true, else of an ellipsoid."""
    return np.where(fibre, np.pi / 4, np.pi / 6 * HEIGHT_TO_WIDTH) * length * np.square(width)


def depth(particle_id: np.ndarray, deepest: int = 3) -> np.ndarray:
    """1 on each particle's rim, 2 just inside it, and so on up to `deepest`; 0 outside."""
    inner = lowest_near(particle_id) == highest_near(particle_id)
    inner &= particle_id > 0
    result = (particle_id > 0).astype(np.uint8)
    for _ in range(deepest - 1):
        result += inner
        inner = lowest_near(inner)
    return result


def surroundings(pixels: np.ndarray, shape: tuple[int, ...], margin: int) -> tuple[slice, slice]:
    """The rows and columns of these flat indices, and `margin` more on each side where the map has them."""
    rows, columns = np.divmod(pixels, shape[1])
    return (
        slice(max(rows.min() - margin, 0), min(rows.max() + 1 + margin, shape[0])),
        slice(max(columns.min() - margin, 0), min(columns.max() + 1 + margin, shape[1])),
    )


def _calipers(particle_id: np.ndarray, width: float, height: float) -> tuple[np.ndarray, np.ndarray]:
    """The largest and smallest width of the outline through the middles of pixel edges.

    An outline round the pixels' corners would make every disc too large.
    """
    beside = np.pad(particle_id, ((0, 0), (1, 1)))
    row, column = np.nonzero((particle_id > 0) & ((beside[:, 2:] != particle_id) | (beside[:, :-2] != particle_id)))
    order = particle_id[row, column].argsort(kind="stable")
    row = row[order]
    column = column[order]
    starts = np.flatnonzero(np.diff(particle_id[row, column], prepend=0))
    counts = np.diff(starts, append=len(row))
    row, column = (place - place[starts].repeat(counts) for place in (row, column))

    def caliper(angle: np.ndarray) -> np.ndarray:
        across, down = width * np.cos(angle), height * np.sin(angle)
        along = column * across.repeat(counts) + row * down.repeat(counts)
        span = np.maximum.reduceat(along, starts) - np.minimum.reduceat(along, starts)
        return span + np.maximum(abs(across), abs(down))

    step = np.pi / DIRECTIONS
    widths = np.array([caliper(np.full(len(starts), number * step)) for number in range(DIRECTIONS)])
    angle = widths.argmin(0) * step
    for _ in range(REFINEMENTS):  # a long, thin particle's narrowest direction must be hit closely
        step /= 2
        angle += step * (np.argmin([caliper(angle + side * step) for side in (-1, 0, 1)], 0) - 1)
    return widths.max(0), caliper(angle)


def _like_a_bar(owner: np.ndarray, across: np.ndarray, down: np.ndarray, size: tuple[float, float]) -> np.ndarray:
    """The length and width of the rectangle with each particle's second moments. Places are from its centre."""
    x, y = across * size[0], down * size[1]
    xx, yy, xy = (np.bincount(owner, product) / np.bincount(owner) for product in (x * x, y * y, x * y))
    xx += size[0] ** 2 / 12  # a pixel is no point
    yy += size[1] ** 2 / 12
    return np.sqrt(6 * (xx + yy + np.outer([1, -1], np.hypot(xx - yy, 2 * xy))))


def measure(
    particle_id: np.ndarray,
    depths: np.ndarray,
    pixel_size: tuple[float, float],
    parameters: Parameters = DEFAULTS,
    covered: np.ndarray | None = None,
) -> Shapes:
    """`particle_id` is (rows, columns), numbered from 1 without gaps; `pixel_size` is width and height.

    A fibre's length includes the gaps between its pieces that are `covered`, as by a fibre that crosses it.
    A particle's sizes are the same to the last digit wherever it lies, and whichever others are measured with it.
    """
    row, column = np.nonzero(particle_id)
    owner = particle_id[row, column] - 1
    pixels = np.bincount(owner)
    down, across = (place * pixels[owner] - np.bincount(owner, place)[owner] for place in (row, column))
    anchor = np.lexsort((np.hypot(down, across), -depths[row, column].astype(int), owner))[pixels.cumsum() - pixels]
    on_edge = np.isin(row, (0, len(particle_id) - 1)) | np.isin(column, (0, particle_id.shape[1] - 1))
    feret_max, feret_min = _calipers(particle_id, *pixel_size)
    area = pixels * float(pixel_size[0]) * pixel_size[1]
    slender = np.flatnonzero((area < COMPACT * feret_max**2) & (pixels >= parameters.fewest_fibre_px))
    boxes = ndimage.find_objects(particle_id)
    masks = {index: particle_id[boxes[index]] == index + 1 for index in slender.tolist()}
    along, thickness = skeleton_length(list(masks.values()), pixel_size)
    long, wide = _like_a_bar(owner, across / pixels[owner], down / pixels[owner], pixel_size)[:, slender]
    straight = area[slender] > STRAIGHT * long * wide
    # A short skeleton follows the steps of the pixels, and moments do not. Mean width would make a fibre of a wedge.
    # A path from horn to horn would make one of a notched lump, so its reach counts, and not its length.
    reach = np.minimum(along, feret_max[slender])
    ratio = np.where(straight, long / wide, reach / np.maximum(area[slender] / along, thickness))
    along = np.maximum(along, straight * np.sqrt(area[slender] * ratio))
    length = np.zeros(len(area))
    length[slender] = along * (ratio > parameters.fibre_ratio * (1 + 1e-9))
    fibre = length > 0
    length = np.where(fibre, length, feret_max)
    width = np.where(fibre, area / length, feret_min)
    if covered is not None and parameters.longest_crossing_ratio and fibre.any():
        hidden = {}
        for index in np.flatnonzero(fibre).tolist():
            longest_gap = parameters.longest_crossing_ratio * width[index]
            whole = made_whole(masks[index], covered[boxes[index]], width[index], longest_gap, pixel_size)
            if whole is not None:
                hidden[index] = whole
        whole_length, _ = skeleton_length(list(hidden.values()), pixel_size)
        length[list(hidden)] = np.maximum(length[list(hidden)], whole_length)
    return Shapes(
        pixels=pixels,
        area=area,
        feret_max=feret_max,
        feret_min=feret_min,
        fibre=fibre,
        length=length,
        width=width,
        row=row[anchor],
        column=column[anchor],
        touches_edge=np.bincount(owner, on_edge) > 0,
        volume=volume_estimate(fibre, length, width),
    )
