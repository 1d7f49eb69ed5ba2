"""Writes a map's folder of results."""

import json
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

from mpviewer.analysis.result import Analysis
from mpviewer.errors import InputError
from mpviewer.figures.layers import Layer
from mpviewer.files import replacing
from mpviewer.formats.microscope_image import has_picture
from mpviewer.reports.csv_tables import write_particles
from mpviewer.store.analysis_file import write_analysis
from mpviewer.store.result_folder import ANALYSIS, IMAGE, MODEL, PARTICLES, PHOTOGRAPH, SUMMARY
from mpviewer.store.summary import summary


def write_readable(folder: Path, analysis: Analysis) -> None:
    """The files that follow from analysis.h5. The summary is written last, so a folder that has one is complete."""
    from mpviewer.figures.map_figure import export_layer  # matplotlib is slow to import

    write_particles(folder / PARTICLES, analysis.particles)
    with ThreadPoolExecutor(1, "mpviewer-figure") as beside:
        image = beside.submit(export_layer, folder / IMAGE, analysis.map, analysis, Layer.VOTES)
        if analysis.has_spectra and has_picture(analysis.map):
            with suppress(InputError):  # a damaged photograph changes no result
                export_layer(folder / PHOTOGRAPH, analysis.map, analysis, Layer.MICROSCOPE)
    image.result()
    with replacing(folder / SUMMARY) as temporary:
        temporary.write_text(json.dumps(summary(analysis), indent=2) + "\n")


def write_results(folder: Path, analysis: Analysis) -> None:
    """All the files of the map's folder."""
    folder.mkdir(parents=True, exist_ok=True)
    (folder / SUMMARY).unlink(missing_ok=True)
    if analysis.adapted_model:
        with replacing(folder / MODEL) as temporary:
            temporary.write_bytes(analysis.adapted_model)
    write_analysis(folder / ANALYSIS, analysis)
    write_readable(folder, analysis)
