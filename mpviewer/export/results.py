"""The folder that `classify` writes for a map."""

import json
from pathlib import Path

from mpviewer.analysis.result import Analysis
from mpviewer.export.analysis_file import write_analysis
from mpviewer.export.annotations import FigureOptions
from mpviewer.export.layers import Layer, overlay
from mpviewer.export.summary import summary
from mpviewer.export.tables import write_particles
from mpviewer.files import replacing

SUMMARY, PARTICLES, ANALYSIS, IMAGE = "summary.json", "particles.csv", "analysis.h5", "map.png"
MODEL = "model.safetensors"


def write_readable(folder: Path, analysis: Analysis) -> None:
    """The files that follow from analysis.h5. The summary is written last, so a folder that has one is complete."""
    from mpviewer.export.figure import blended, export_figure  # matplotlib is slow to import

    write_particles(folder / PARTICLES, analysis.particles)
    votes = overlay(Layer.VOTES, analysis)
    export_figure(folder / IMAGE, analysis.map, analysis, Layer.VOTES, votes, blended(votes, None, 1), FigureOptions())
    with replacing(folder / SUMMARY) as temporary:
        temporary.write_text(json.dumps(summary(analysis), indent=2) + "\n")


def write_results(folder: Path, analysis: Analysis) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    (folder / SUMMARY).unlink(missing_ok=True)
    write_analysis(folder / ANALYSIS, analysis)
    write_readable(folder, analysis)
