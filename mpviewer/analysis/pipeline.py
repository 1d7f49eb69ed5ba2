"""From a map to particles. The window, the command line and the Python API all call `analyse`."""

from collections.abc import Callable
from contextlib import closing
from dataclasses import replace

import numpy as np

from mpviewer.analysis.filter.learning import learn_filter
from mpviewer.analysis.filter.mounting import find_mounting
from mpviewer.analysis.filter.unevenness import even_out, record_contrast
from mpviewer.analysis.notes import notes_on
from mpviewer.analysis.particles.measure import ParticleMeasures
from mpviewer.analysis.particles.pooling import Pooling
from mpviewer.analysis.particles.segmentation import find_particles
from mpviewer.analysis.pixels import Pixels
from mpviewer.analysis.result import Analysis, Settings
from mpviewer.analysis.survey import Survey
from mpviewer.errors import InputError, naming
from mpviewer.formats.spectral_map import SpectralMap
from mpviewer.materials import FILTER
from mpviewer.model.classifier import Model
from mpviewer.model.execution import in_parallel, in_tasks, single_threaded, single_threaded_numpy

CHUNKS_A_TASK = 6  # on a sparse filter, so many leave a good batch for the network
Progress = Callable[[Pixels, int], object]  # the pixels so far, and how many are done


def surveyed(spectral_map: SpectralMap, model: Model, settings: Settings, progress: Progress | None = None) -> Survey:
    """Learns the filter, and classifies every pixel."""
    with naming(spectral_map.path), single_threaded_numpy():
        model.check_axis(spectral_map.wavenumber)
        survey = Survey(spectral_map, model, learn_filter(spectral_map, model, settings), settings.parameters)
    done = 0
    tasks = in_tasks(spectral_map.chunks(model.chunk_size), CHUNKS_A_TASK if model.exits_early else 1)
    with closing(in_parallel(survey.classify, tasks)) as counts:
        for count in counts:
            done += count
            if progress:
                progress(survey.pixels, done)
    if survey.pixels.invalid().all():
        raise InputError("holds no signal: every spectrum is flat or missing", spectral_map.path)
    return survey


def _filter_materials(survey: Survey) -> tuple[str, ...]:
    """Without a surface that turned out to be the holder."""
    pixels = survey.pixels
    surfaces = survey.filter.background.surfaces
    bare = pixels.best_match == pixels.index(FILTER)
    within = np.bincount(survey.surface[bare & ~pixels.mounting], minlength=len(surfaces))
    outside = np.bincount(survey.surface[pixels.mounting], minlength=len(surfaces))
    holder = (outside > 0) & (within < survey.parameters.least_filter_share * within.max(initial=0))
    return tuple(dict.fromkeys(surface.material for surface, out in zip(surfaces, holder, strict=True) if not out))


def concluded(survey: Survey, settings: Settings) -> Analysis:
    """Finds the mounting and the particles among the surveyed pixels, which it changes."""
    pixels = survey.pixels
    model = survey.model
    dimming = even_out(survey)
    pixels.mounting[:] = find_mounting(survey)
    survey.call_filter(pixels.mounting)
    record_contrast(survey, dimming)
    particle_id = find_particles(survey)
    filter_materials = _filter_materials(survey)
    if particle_id.any():
        particle_id = Pooling(survey, particle_id, filter_materials).run()
    limit = settings.max_uncertainty
    return Analysis(
        map=survey.map,
        model_name=model.name,
        model_sha256=model.file.sha256,
        max_uncertainty=model.file.calibration.max_uncertainty if limit is None else limit,
        bare_filter=settings.bare_filter,
        filter_materials=filter_materials,
        pixels=pixels,
        particle_id=particle_id,
        measures=ParticleMeasures(pixels, particle_id, survey.map, filter_materials, settings.parameters),
        notes=(*survey.map.notes, *notes_on(survey, particle_id, filter_materials, settings)),
        chosen_filter=settings.filter,
        chosen_range_cm1=settings.range_cm1,
        correction=survey.filter.correction,
        uncountable=survey.filter.uncountable,
    )


def analyse(
    spectral_map: SpectralMap, model: Model, settings: Settings | None = None, progress: Progress | None = None
) -> Analysis:
    """Classifies every pixel, then finds the particles. To cancel, raise an exception in `progress`."""
    settings = settings or Settings()
    earlier_notes = len(model.notes)
    survey = surveyed(spectral_map, model, settings, progress)
    with single_threaded():
        analysis = concluded(survey, settings)
    return replace(analysis, notes=(*analysis.notes, *model.notes[earlier_notes:]))
