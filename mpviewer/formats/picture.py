"""The microscope's own picture or mosaic in an OMNIC `.map`, laid on the map's pixels by stage coordinates."""

import io
import math
import warnings
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from mpviewer.errors import InputError
from mpviewer.formats import omnic_layout as layout
from mpviewer.formats.spectral_map import SpectralMap

if TYPE_CHECKING:
    from PIL.Image import Image

VIDEO_IMAGE, MOSAIC_TILE = 147, 331  # directory keys; beside a tile, the first holds only its thumbnail
RECTANGLES_SET = 2  # of the lists under Key.POSITIONS
LENGTH_BYTES = 4  # before each image file
# A real tile has 0.6 million pixels in under 2 MB, and a filter of 25 mm takes 3,100 of them.
MOST_TILES, MOST_TILE_BYTES, MOST_TILE_PIXELS, MOST_PIXELS = 20_000, 128 * 2**20, 40_000_000, 10**10
MOST_KEPT_PIXELS, LONGEST_KEPT_SIDE = 25_000_000, 16_000  # a larger mosaic is reduced as it is read
NARROWEST = 0.25  # of its length: beside a map narrower than this, such as a line, the picture goes on

Edges = tuple[float, float, float, float]  # left, top, right, bottom


@dataclass(frozen=True, eq=False)
class MicroscopePicture:
    rgba: np.ndarray  # clear where no picture was taken
    extent: Edges  # in pixels of the map, each of which spans from its index to its index plus one
    tiles: int
    resolution_um: float  # of `rgba`


@dataclass(frozen=True, eq=False)
class _Tile:
    offset: int
    size: int
    rectangle: np.ndarray  # on the stage, in µm: least x, least y, greatest x, greatest y


def _damaged(cause: str, path: Path) -> InputError:
    return InputError(f"has a microscope picture that cannot be shown: {cause}", path)


def _tiles(path: Path) -> list[_Tile]:
    from mpviewer.formats.omnic import _Blocks

    with path.open("rb") as file:
        blocks = _Blocks(file)
        entries = blocks.read(304, layout.ENTRY, int(blocks.read(0, layout.FILE_HEADER)[0]["entries"]))

        def find(key: int) -> dict[int, tuple[int, int]]:
            return {number: (offset, size) for each, offset, size, number in entries.tolist() if each == key}

        images = find(VIDEO_IMAGE) | find(MOSAIC_TILE)
        if not images or RECTANGLES_SET not in find(6):
            return []
        offset, size = find(6)[RECTANGLES_SET]
        rectangles = blocks.read(offset + 6, np.dtype(("<f4", 4)), (size - 6) // 16).astype(float)
    return [_Tile(*images[number], rectangles[number - 1]) for number in sorted(images)]


def _frame(spectral_map: SpectralMap) -> np.ndarray | None:
    """(2, 3): the stage position of (x, y, 1) on the map. None unless the map is a regular grid on the stage."""
    if spectral_map.stage_um is None:
        return None
    row, column = np.nonzero(np.isfinite(spectral_map.stage_um).all(2))
    if not len(row):
        return None
    place, stage = np.column_stack([column, row]) + 0.5, spectral_map.stage_um[row, column].astype(float)
    offsets = place - place.mean(0)
    across, down = steps = np.linalg.lstsq(offsets, stage - stage.mean(0))[0]
    width, height = spectral_map.pixel_size_um or (1, 1)
    # A single row or column fixes one direction. The other is square to it, on the side that mirrors nothing.
    if not np.ptp(column):
        across[:] = np.array([-down[1], down[0]]) * width / height if np.ptp(row) else (width, 0)
    if not np.ptp(row):
        down[:] = np.array([across[1], -across[0]]) * height / width
    if abs(np.linalg.det(steps)) < 1e-6 or np.abs((stage - stage.mean(0)) @ np.linalg.inv(steps) - offsets).max() > 0.5:
        return None
    return np.column_stack([*steps, stage.mean(0) - place.mean(0) @ steps])


def has_picture(spectral_map: SpectralMap) -> bool:
    """Reads no image. A damaged picture counts, so that its fault is named only to those who ask to see it."""
    try:
        stored = spectral_map.format.startswith("OMNIC") and bool(_tiles(spectral_map.path))
    except InputError:
        stored = True
    except OSError:
        stored = False
    return stored and _frame(spectral_map) is not None


def _decoded(path: Path, tiles: list[_Tile], resolution_um: float) -> Iterator["Image"]:
    """Each tile, made smaller where it is at least twice as fine as `resolution_um`."""
    from PIL import Image

    pixels = 0
    with path.open("rb") as file:
        for tile in tiles:
            file.seek(tile.offset + LENGTH_BYTES)
            data = io.BytesIO(file.read(tile.size - LENGTH_BYTES))
            wanted = np.ceil((tile.rectangle[2:] - tile.rectangle[:2]) / resolution_um).astype(int).tolist()
            try:
                with warnings.catch_warnings(action="ignore"):
                    image = Image.open(data, formats=("JPEG", "BMP"))
                pixels += image.width * image.height
                if image.width * image.height > MOST_TILE_PIXELS or pixels > MOST_PIXELS:
                    raise Image.DecompressionBombError
                image.draft("RGB", (wanted[0], wanted[1]))
                whole = image.convert("RGBA")
            except Image.DecompressionBombError:
                limits = f"{MOST_TILE_PIXELS:,} pixels in a tile or {MOST_PIXELS:,} in all"
                raise _damaged(f"it is beyond the limit of {limits}", path) from None
            except (OSError, ValueError, SyntaxError, EOFError):  # Pillow's words for a broken file
                raise _damaged("an image in it is damaged", path) from None
            yield whole.reduce(max(1, min(whole.width // wanted[0], whole.height // wanted[1])))


def _extent(shape: tuple[int, ...], pixel_um: np.ndarray) -> np.ndarray:
    """(2, 2): the lowest and the highest x and y of the map that are shown."""
    size = np.array([shape[1], shape[0]], float)
    margin = (NARROWEST * (size * pixel_um).max() / pixel_um - size).clip(0) / 2
    return np.array([-margin, size + margin])


def _corners(box: np.ndarray) -> np.ndarray:
    """(3, 4): x, y and 1 at the corners of (least x, least y, greatest x, greatest y)."""
    return np.array([box[[0, 2, 0, 2]], box[[1, 1, 3, 3]], np.ones(4)])


def _affine(scale: np.ndarray, shift: np.ndarray) -> np.ndarray:
    return np.array([[scale[0], 0, shift[0]], [0, scale[1], shift[1]], [0, 0, 1]])


def read_picture(spectral_map: SpectralMap, check: Callable[[], object] = lambda: None) -> MicroscopePicture:
    """Turned with the map, so that a slanting line map still runs from left to right. `check` may raise to stop it."""
    from PIL import Image

    path, frame = spectral_map.path, _frame(spectral_map)
    tiles = _tiles(path) if spectral_map.format.startswith("OMNIC") else []
    if frame is None or not tiles:
        raise InputError("holds no microscope picture that can be laid on its pixels", path)
    pixel_um = np.hypot(*frame[:, :2])
    extent, map_to_stage = _extent(spectral_map.shape, pixel_um), np.vstack([frame, (0, 0, 1)])
    stage_to_map, span_um = np.linalg.inv(map_to_stage), np.ptp(extent, axis=0) * pixel_um
    boxes = {}
    for tile in tiles:
        corners = (stage_to_map @ _corners(tile.rectangle))[:2]
        box = np.array([corners.min(1), corners.max(1)]).clip(*extent)
        if (box[1] > box[0]).all():
            boxes[tile] = box
    if not boxes:
        raise _damaged("it was taken elsewhere on the stage than the map", path)
    tiles, coarsest_um = (
        list(boxes),
        max(math.sqrt(span_um.prod() / MOST_KEPT_PIXELS), span_um.max() / LONGEST_KEPT_SIDE),
    )
    first = next(_decoded(path, tiles, coarsest_um))
    resolution_um = max(coarsest_um, min(np.ptp(tiles[0].rectangle[::2]) / first.width, pixel_um.min()))
    size = np.ceil(span_um / resolution_um).astype(int)
    step, canvas = np.ptp(extent, axis=0) / size, Image.new("RGBA", (int(size[0]), int(size[1])))
    for tile, image in zip(tiles, _decoded(path, tiles, resolution_um), strict=True):
        check()
        low, high = (boxes[tile] - extent[0]) / step
        (left, top), (right, bottom) = np.floor(low).astype(int).tolist(), np.ceil(high).astype(int).tolist()
        x_min, y_min, x_max, y_max = tile.rectangle
        per_um = np.array([image.width / (x_max - x_min), image.height / (y_min - y_max)])  # its top is the greatest y
        source = (
            _affine(per_um, -per_um * (x_min, y_max)) @ map_to_stage @ _affine(step, extent[0] + step * (left, top))
        )
        part = image.transform(
            (right - left, bottom - top), Image.Transform.AFFINE, source[:2].ravel().tolist(), Image.Resampling.BILINEAR
        )
        canvas.paste(part, (left, top), part)
    return MicroscopePicture(np.asarray(canvas), tuple(extent.ravel().tolist()), len(tiles), float(resolution_um))
