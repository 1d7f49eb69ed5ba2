"""How alike a map's spectra are, once the filter is taken out of them: pixels like one, and groups of particles."""

from collections.abc import Callable, Sequence

import numpy as np
import torch
from scipy.cluster import hierarchy
from scipy.spatial import distance

from mpviewer.analysis.spectra.queries import Query
from mpviewer.formats.spectral_map import SpectralMap
from mpviewer.model.preprocessing import Normaliser, Preprocessing, Resampler
from mpviewer.model.search.quality import without_part

CHUNK_PIXELS = 1024
ALIKE_ABOVE = 0.8  # mean correlation; labs accept a library's hit from 0.7, and a group is named unseen
MOST_GROUPED = 2000  # particles; the linkage of more would hold the window up


class _Shapes:
    """Brings spectra on one axis to the model's grid, without baseline or filter, and to a length of 1."""

    def __init__(self, wavenumber: np.ndarray) -> None:
        settings = Preprocessing()
        self._resampler = Resampler(wavenumber, settings)
        self._normaliser = Normaliser(settings)

    def _corrected(self, absorbance: np.ndarray, like: np.ndarray) -> torch.Tensor:
        values, measured = self._resampler(torch.from_numpy(np.require(np.atleast_2d(absorbance), np.float32, "W")))
        _, wanted = self._resampler(torch.tensor(like[None], dtype=torch.float32))
        return self._normaliser.baseline_corrected(values, measured * wanted)

    def of(self, absorbance: np.ndarray, query: Query) -> np.ndarray:
        """(n, grid) for (n, bands), over the bands that the query has, and without any part that is like its filter."""
        shapes = self._corrected(absorbance, query.absorbance)
        bare = np.zeros(len(query.wavenumber)) if query.bare_filter is None else query.bare_filter
        part = torch.nn.functional.normalize(self._corrected(bare, query.absorbance))[0]
        return without_part(shapes.numpy(), part.numpy())


def likeness_image(spectral_map: SpectralMap, query: Query, check: Callable[[], object] = lambda: None) -> np.ndarray:
    """(rows, columns) each pixel's correlation with the query, apart from the filter. NaN where not measured."""
    shapes = _Shapes(query.wavenumber)
    wanted = shapes.of(query.absorbance, query)[0]
    image = np.empty(spectral_map.shape[:2], np.float32)
    for chunk in spectral_map.chunks(CHUNK_PIXELS):
        check()
        image.ravel()[chunk] = shapes.of(spectral_map.absorbance(chunk), query) @ wanted
    return np.where(spectral_map.spectrum_number >= 0, image, np.nan)


def groups_of(queries: Sequence[Query]) -> list[list[int]]:
    """The indices of the queries that are alike, by average linkage. All are on one axis.

    The largest group comes first, and in each the most typical member. A query that is like no other is in none.
    """
    if len(queries) < 2:
        return []
    maker = _Shapes(queries[0].wavenumber)
    shapes = np.concatenate([maker.of(query.absorbance, query) for query in queries[:MOST_GROUPED]])
    correlation = shapes @ shapes.T
    tree = hierarchy.linkage(distance.squareform((1 - correlation).clip(0), checks=False), "average")
    label = hierarchy.fcluster(tree, 1 - ALIKE_ABOVE, "distance")
    groups = [np.flatnonzero(label == each) for each in np.flatnonzero(np.bincount(label) > 1)]
    groups.sort(key=lambda members: (-len(members), members[0]))
    return [members[(-correlation[np.ix_(members, members)].sum(1)).argsort()].tolist() for members in groups]
