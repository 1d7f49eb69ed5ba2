"""Library search: the references that correlate best with a spectrum, once the filter's share is taken out of it.

Each reference is held as several ways of measuring would show it, so one taken by ATR matches a particle in
reflectance. A product of matrices shortlists them, and the shortlist is then scored closely. Each reference
is judged on the bands that it has; `quality` makes those of different ranges comparable.
"""

from collections.abc import Callable, Sequence

import numpy as np
import torch

from mpviewer.model import optics
from mpviewer.model.preprocessing import FLAT_BELOW, Normaliser, Preprocessing, Resampler
from mpviewer.model.search.quality import FEWEST_BANDS, TINY, Query, products, qualities, unit, without_part
from mpviewer.model.search.similarity import Hit, SearchOptions

Form = tuple[str, np.ndarray]  # a way of measuring, and the absorbance (n, len(optics.AXIS)) that it gives
Renderer = Callable[[np.ndarray], Sequence[Form]]  # of the references with these indices

CHUNK = 512  # references that are prepared at once
SHORTLIST = 60  # references, beside the best one of each of the leading names
SPARE_NAMES = 20
SHORTLIST_OF_SHORT = 15  # further references, by their fit on their own range
SHORT_BELOW = 0.95  # of a spectrum's sum of squares, that a reference's range holds
COLLINEAR = 1e-3  # keeps the score finite for a reference that is the filter itself
SMOOTHING = (0.25, 0.5, 0.25)  # before each difference, which would otherwise be mostly noise


def _differentiation(centre: np.ndarray, width: np.ndarray) -> np.ndarray:
    """(grid, grid): spectra times it are their smoothed slope for each cm⁻¹. It does not cross a gap in the grid."""
    adjoins = np.abs(centre[:, None] - centre) < 1.5 * np.maximum(width[:, None], width)
    whole = adjoins.sum(0) == 3
    smoothing = sum(weight * np.eye(len(centre), k=shift) for shift, weight in enumerate(SMOOTHING, -1)) * adjoins
    slope = (np.eye(len(centre), k=-1) - np.eye(len(centre), k=1)) * whole / (2 * width)
    return (smoothing @ slope).astype(np.float32)


class References:
    """A library that is ready to be searched. Any thread may use it."""

    def __init__(
        self,
        title: str,
        names: np.ndarray,
        render: Renderer,
        settings: Preprocessing,
        check: Callable[[], object] = lambda: None,
    ) -> None:
        """`names` (n,) may repeat. `check` is called now and then, and may raise an exception to cancel."""
        self.title = title
        self._render = render
        self._settings = settings
        self._normaliser = Normaliser(self._settings)
        self._order = names.argsort(kind="stable")  # rows are held in this order, so that a name's lie together
        self.names, self._starts, self._name_of = np.unique(names[self._order], return_index=True, return_inverse=True)
        step = _differentiation(*self._settings.grid)
        self._operators = [np.linalg.matrix_power(step, order) for order in range(3)]
        self._shapes, measured = self._prepared(check)
        _, first, self._range_of = np.unique(
            [each.tobytes() for each in measured], return_index=True, return_inverse=True
        )
        self._ranges = measured[first]  # each that any reference has, once
        self._lengths: dict[tuple[int, int, int], np.ndarray] = {}
        self._resampler: tuple[bytes, Resampler] | None = None

    def __len__(self) -> int:
        return len(self._order)

    def _prepared(self, check: Callable[[], object]) -> tuple[np.ndarray, np.ndarray]:
        """(n, forms, grid) spectra without their baselines, and (n, grid) flags of the measured bands."""
        resampler = Resampler(optics.AXIS, self._settings)
        bands = len(resampler.reached)
        shapes = np.empty((len(self), len(self._render(self._order[:1])), bands), np.float32)
        flags = np.empty((len(self), bands), bool)
        for start in range(0, len(self), CHUNK):
            check()
            rows = slice(start, start + CHUNK)
            for form, (_, absorbance) in enumerate(self._render(self._order[rows])):
                values, measured = resampler(torch.tensor(absorbance, dtype=torch.float32))
                corrected = self._normaliser.baseline_corrected(values, measured)
                is_flat = corrected.norm(dim=1, keepdim=True) <= FLAT_BELOW * values.norm(dim=1, keepdim=True)
                shapes[rows, form] = unit(corrected.masked_fill(is_flat, 0).numpy())
                if form == 0:
                    flags[rows] = measured.numpy() > 0
        return shapes, flags

    def _query(
        self,
        wavenumber: np.ndarray,
        absorbance: np.ndarray,
        bare_filter: np.ndarray | None,
        options: SearchOptions,
        covered: np.ndarray,
    ) -> Query | None:
        """On the bands that are flagged in `covered` (grid,). None if the spectrum is flat, or has too few of them."""
        kept = self._resampler
        if kept is None or kept[0] != wavenumber.tobytes():
            kept = wavenumber.tobytes(), Resampler(wavenumber, self._settings)
            self._resampler = kept
        pair = np.stack([absorbance, np.zeros_like(absorbance) if bare_filter is None else bare_filter])
        values, measured = kept[1](torch.tensor(pair, dtype=torch.float32))
        measured = measured.expand_as(values)
        corrected = self._normaliser.baseline_corrected(
            values, measured * measured[0] * torch.from_numpy(covered)
        ).numpy()
        centre, _ = self._settings.grid
        low, high = options.range_cm1 or (0, np.inf)
        searched = (
            self._usable((measured[0].numpy() > 0) & covered, options.derivative) & (centre >= low) & (centre <= high)
        )
        is_flat = np.linalg.norm(corrected * searched, axis=1) <= FLAT_BELOW * values.norm(dim=1).numpy()
        if searched.sum() < FEWEST_BANDS or is_flat[0]:
            return None
        corrected[is_flat] = 0
        spectrum, beneath = unit(corrected @ self._operators[options.derivative] * searched)
        return Query(without_part(spectrum, beneath), beneath, searched, options.derivative)

    def _usable(self, measured: np.ndarray, derivative: int) -> np.ndarray:
        """Flags (..., grid) of the bands whose derivative draws on measured bands alone."""
        if not derivative:
            return measured
        return (~measured).astype(np.float32) @ np.abs(self._operators[derivative]) == 0

    def _lengths_over(self, query: Query) -> np.ndarray:
        """(n, forms) each reference's length from the first searched band to the last. A map's spectra share it."""
        first, last = np.flatnonzero(query.searched)[[0, -1]].tolist()
        key = first, last, query.derivative
        if (lengths := self._lengths.get(key)) is None:
            lengths = np.empty(self._shapes.shape[:2], np.float32)
            span = slice(first, last + 1)
            for start in range(0, len(self), CHUNK):
                rows = self._shapes[start : start + CHUNK].reshape(-1, len(query.searched))
                rows = rows @ self._operators[query.derivative][:, span] if query.derivative else rows[:, span]
                lengths[start : start + CHUNK] = np.sqrt(products(rows, rows)).reshape(-1, len(lengths.T))
            self._lengths = {key: lengths.clip(TINY, out=lengths)}
        return lengths

    def _rough_scores(self, query: Query) -> np.ndarray:
        """(n,) the correlation of each reference's best form, as if the spectrum had no gaps."""
        lengths = self._lengths_over(query)

        def correlations(spectrum: np.ndarray) -> np.ndarray:
            products = self._shapes.reshape(-1, len(spectrum)) @ (self._operators[query.derivative] @ spectrum)
            return products.reshape(lengths.shape) / lengths

        scores = correlations(query.spectrum)
        if query.filter.any():
            scores /= np.sqrt(1 + COLLINEAR - correlations(query.filter).clip(-1, 1) ** 2)
        return scores.max(1)

    def _shortlist(self, query: Query, options: SearchOptions) -> np.ndarray:
        """The rows to score closely. The leaders are there even if one name is sought, as they bear on its quality."""
        scores = self._rough_scores(query)
        covered = (self._ranges @ query.spectrum**2)[self._range_of]
        on_own_range = np.where(covered < SHORT_BELOW, scores / np.sqrt(covered.clip(TINY)), -np.inf)
        best_of_name = np.maximum.reduceat(scores, self._starts)
        leading = _largest(best_of_name, options.top + SPARE_NAMES)
        ends = np.append(self._starts[1:], len(scores))
        leaders = [self._starts[name] + scores[self._starts[name] : ends[name]].argmax() for name in leading]
        rows = [*leaders, *_largest(scores, SHORTLIST), *_largest(on_own_range, SHORTLIST_OF_SHORT)]
        if options.name is not None:
            named = self.names[self._name_of] == options.name
            rows += [*_largest(np.where(named, scores, -np.inf), SHORTLIST)]
            rows += [*_largest(np.where(named, on_own_range, -np.inf), SHORTLIST_OF_SHORT)]
        return np.array([row for row in sorted(set(rows)) if scores[row] != 0], int)  # a flat reference scores 0

    def _compared(self, query: Query, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The references (rows, forms, grid) in the query's derivative, and flags (rows, grid) of the bands in both."""
        shapes = self._shapes[rows]
        if query.derivative:
            shapes = np.tensordot(shapes, self._operators[query.derivative], 1)
        return shapes, self._usable(self._ranges[self._range_of[rows]], query.derivative) & query.searched

    def _hits(self, rows: np.ndarray, quality: np.ndarray, options: SearchOptions) -> list[Hit]:
        """The best of each leading name among the `rows`, whose qualities are (rows, forms)."""
        names = self.names[self._name_of[rows]]
        ranked = (-quality.max(1)).argsort(kind="stable")
        if options.name is not None:
            ranked = ranked[names[ranked] == options.name]
        ranked = ranked[np.sort(np.unique(names[ranked], return_index=True)[1])][: options.top]
        if not len(ranked):
            return []
        forms = self._render(self._order[rows[ranked]])
        return [
            Hit(
                name=str(names[place]),
                library=self.title,
                quality=min(float(quality[place, form]), 1.0),
                form=forms[form][0],
                wavenumber=optics.AXIS,
                absorbance=forms[form][1][rank],
            )
            for rank, (place, form) in enumerate(zip(ranked, quality[ranked].argmax(1), strict=True))
        ]

    def search(
        self,
        wavenumber: np.ndarray,
        absorbance: np.ndarray,
        bare_filter: np.ndarray | None = None,
        options: SearchOptions | None = None,
    ) -> list[Hit]:
        """The best hit of each of the leading names for one spectrum (bands,), best first.

        `bare_filter` is the filter's absorbance on the same axis. A flat spectrum has no hits.
        """
        return search_all([self], wavenumber, absorbance, bare_filter, options or SearchOptions())


def _largest(values: np.ndarray, count: int) -> np.ndarray:
    """The indices of up to `count` of the largest finite values, in no order."""
    indices = np.argpartition(-values, min(count, len(values)) - 1)[:count]
    return indices[np.isfinite(values[indices])]


def search_all(
    libraries: Sequence[References],
    wavenumber: np.ndarray,
    absorbance: np.ndarray,
    bare_filter: np.ndarray | None,
    options: SearchOptions,
) -> list[Hit]:
    """The best hits of several libraries on one grid, best first. The arguments are those of `References.search`.

    They are judged together, so that no library gains by a short range.
    """
    if not libraries:
        return []
    covered = np.any([each._ranges.any(0) for each in libraries], 0)
    query = libraries[0]._query(wavenumber, absorbance, bare_filter, options, covered)
    if query is None:
        return []
    shortlists = [(each, each._shortlist(query, options)) for each in libraries]
    shapes, shared = zip(*(each._compared(query, rows) for each, rows in shortlists), strict=True)
    ends = np.cumsum([len(each) for each in shared])
    if not ends[-1]:
        return []
    parts = np.split(qualities(query, np.concatenate(shapes), np.concatenate(shared)), ends[:-1])
    hits = [
        hit for (each, rows), part in zip(shortlists, parts, strict=True) for hit in each._hits(rows, part, options)
    ]
    return sorted(hits, key=lambda hit: -hit.quality)[: options.top]
