"""Learns the filter from a sample of the map, before the rest is read."""

from dataclasses import dataclass, replace

import numpy as np

from mpviewer.analysis.filter.background import BackgroundModel, fit_surfaces, parts_by_brightness, patched
from mpviewer.analysis.filter.choice import Sample, choose_filter
from mpviewer.analysis.filter.correction import Correction, mean_of_measured
from mpviewer.analysis.filter.kinds import FILMS, MEMBRANE_POLYMERS, FilterKind, filter_kind
from mpviewer.analysis.filter.light import spans_of, unlit_bands
from mpviewer.analysis.result import Region, Settings
from mpviewer.errors import InputError
from mpviewer.formats.spectral_map import SpectralMap
from mpviewer.materials import BLANK, INVALID, PAPER
from mpviewer.model.classifier import Model
from mpviewer.model.execution import in_parallel, worker_count
from mpviewer.model.prediction import Prediction

SAMPLE_PIXELS = 1536
MARKED_PIXELS = 512
SAMPLE_BYTES = 32 * 2**20
FEWEST_CENTRAL_PIXELS = 256
FEWEST_BATCHED = 256  # spectra that are worth a worker of their own
DARKER_IS_NOISE = 1.0  # absorbance; a part of the filter with a tenth of the light would only blur its spectrum
OXIDE_BAND = 1000.0  # cm⁻¹; alumina and glass pass no light here, nor anywhere below


@dataclass(frozen=True, eq=False)
class Filter:
    """All that is known of a map's filter."""

    background: BackgroundModel
    correction: Correction
    uncountable: tuple[str, ...] = ()  # the polymers that it is made of


def _marked_pixels(regions: tuple[Region, ...], shape: tuple[int, int]) -> np.ndarray:
    marked = np.zeros(shape, bool)
    for top, left, bottom, right in regions:
        if not (0 <= top <= bottom < shape[0] and 0 <= left <= right < shape[1]):
            raise InputError(f"the bare filter at rows {top}-{bottom}, columns {left}-{right} is not within the map")
        marked[top : bottom + 1, left : right + 1] = True
    return np.random.default_rng(0).permutation(np.flatnonzero(marked))[:MARKED_PIXELS]


def _left_out(
    wavenumber: np.ndarray, absorbance: np.ndarray, central: np.ndarray, model: Model, settings: Settings
) -> Correction:
    """Leaves out the bands outside the user's range, or else those without light. What remains must be enough.

    The `central` spectra judge the light, since the rest may lie beside the filter.
    """
    if settings.range_cm1:
        low, high = sorted(settings.range_cm1)
        unused = (wavenumber < low) | (wavenumber > high)
        cause = f"within {low:g}-{high:g} cm-1"
    else:
        unused = unlit_bands(wavenumber, absorbance[central], settings.parameters)
        cause = "without the bands that have no light (choose a range to use them)"
    if (~unused).sum() < 2:
        raise InputError(f"{cause}, nothing is left of its spectra")
    try:
        model.check_axis(wavenumber[~unused])
    except InputError as error:
        raise InputError(f"{cause}, {error.cause}") from None
    return Correction(spans_of(wavenumber, unused))


def _sample(
    spectral_map: SpectralMap, pixels: np.ndarray, prediction: Prediction, background: BackgroundModel
) -> Sample:
    valid = prediction.valid
    width_um, height_um = spectral_map.pixel_size_um or (0, 0)
    return Sample(
        place=np.column_stack(np.divmod(pixels[valid], spectral_map.shape[1])),
        binned=patched(prediction.binned_absorbance[valid][:, background.bands], background.typical),
        best_match=prediction.best_match[valid],
        material=prediction.material[valid],
        marked=np.zeros(valid.sum(), bool),
        drawn=np.ones(valid.sum(), bool),
        pixels=int(np.count_nonzero(spectral_map.spectrum_number >= 0)),
        pixel_area_um2=width_um * height_um,
    )


def _no_surface(prediction: Prediction) -> BackgroundModel:
    """A model with the bins that most pixels have, and no filter yet."""
    binned = prediction.binned_absorbance[prediction.valid]
    bands = np.isfinite(binned).sum(0) > len(binned) / 2
    if not bands.any():
        return BackgroundModel((), ~bands, np.zeros(len(bands), np.float32))
    median = np.nanmedian if np.isnan(binned[:, bands]).any() else np.median
    return BackgroundModel((), bands, median(binned[:, bands], 0))


def _is_blank(model: Model, wavenumber: np.ndarray, absorbance: np.ndarray) -> bool:
    """Whether (n, bands) spectra have no bands even together. Those of dark particles may only be lost in noise."""
    return model.predict_chunk(wavenumber, mean_of_measured(absorbance)[None]).best_match[0] in (BLANK, INVALID)


def _uncountable(background: BackgroundModel, kind: FilterKind | None, model: Model) -> tuple[str, ...]:
    """A filter that only looks like PE to the network, as cellulose ester can, does not stop PE being counted."""
    names = [name for name in background.materials if name in MEMBRANE_POLYMERS]
    if kind and kind.material in model.materials and model.materials[kind.material].plastic:
        names.append(kind.material)
    return tuple(dict.fromkeys(names))


def learn_filter(spectral_map: SpectralMap, model: Model, settings: Settings) -> Filter:
    """From the same random pixels each time, and from those that the user marked."""
    parameters = settings.parameters
    rows, columns, bands = spectral_map.shape
    kind = filter_kind(settings.filter, model.materials) if settings.filter else None
    measured = np.flatnonzero(spectral_map.spectrum_number >= 0)
    count = min(len(measured), SAMPLE_PIXELS, SAMPLE_BYTES // (4 * bands))
    drawn = np.random.default_rng(0).choice(measured, count, replace=False)
    marked = _marked_pixels(settings.bare_filter, (rows, columns))
    pixels = np.union1d(drawn, marked)
    absorbance = spectral_map.absorbance(pixels)
    from_centre = np.hypot(pixels // columns / rows - 0.5, pixels % columns / columns - 0.5)
    central = from_centre.argsort()[: max(len(pixels) // 2, FEWEST_CENTRAL_PIXELS)]
    correction = _left_out(spectral_map.wavenumber, absorbance, central, model, settings)
    wavenumber, absorbance = correction.cut(spectral_map.wavenumber, absorbance)
    batches = np.array_split(absorbance, min(worker_count(), 1 + len(pixels) // FEWEST_BATCHED))
    prediction = Prediction.joined(list(in_parallel(lambda batch: model.predict_chunk(wavenumber, batch), batches)))

    background = _no_surface(prediction)
    valid = prediction.valid
    sample = replace(
        _sample(spectral_map, pixels, prediction, background),
        marked=np.isin(pixels[valid], marked),
        drawn=np.isin(pixels[valid], drawn),
        opaque_oxide=not settings.range_cm1 and spectral_map.wavenumber[0] < OXIDE_BAND < wavenumber[0],
    )
    groups = choose_filter(sample, kind, model.materials, parameters)
    if spectral_map.separate_points and not kind:  # each was aimed at a particle, so the commonest class is no filter
        groups = [group for group in groups if group.rows[sample.marked].any()]
    surfaces = []
    for group in groups:
        parts = [np.flatnonzero(group.rows)]
        if group.material == BLANK and not sample.marked[group.rows].all():
            brightest, *darker = (parts[0][part] for part in parts_by_brightness(sample.binned[group.rows], parameters))
            parts = [brightest, *(part for part in darker if _is_blank(model, wavenumber, absorbance[valid][part]))]
        surfaces += fit_surfaces(group.material, [sample.binned[part] for part in parts], parameters)
    if surfaces:
        background = replace(background, surfaces=tuple(surfaces))
        compared = background.compare(prediction.binned_absorbance[valid])
        bare = compared.distance <= 1
        names, counts = np.unique(sample.best_match[bare], return_counts=True)
        mimicked = names[counts > parameters.mimicked_share * bare.sum()].tolist()
        background = replace(background, mimicked=frozenset([*mimicked, *background.materials]))
        is_central = np.isin(np.flatnonzero(valid), central)
        darkest = surfaces[0].mean.mean() + DARKER_IS_NOISE
        alike = [number for number, each in enumerate(surfaces) if each.material == surfaces[0].material]
        alike = [number for number in alike if surfaces[number].mean.mean() < darkest]
        main = bare & np.isin(compared.surface, np.intersect1d(alike, compared.surface[bare & is_central]))
        if surfaces[0].material != PAPER and main.any():  # the network is trained on particles that paper shows through
            covered = (compared.distance > parameters.bare_margin_ratio) & is_central & (sample.best_match != BLANK)
            spectra = absorbance[valid]
            is_film = surfaces[0].material in FILMS
            correction = correction.with_filter(wavenumber, spectra[main], spectra[covered], is_film, parameters)
    return Filter(background, correction, _uncountable(background, kind, model))
