"""The folder that `classify` writes for a map."""

import json
from contextlib import suppress
from pathlib import Path
from typing import Any

from mpviewer.analysis.result import Analysis
from mpviewer.errors import InputError
from mpviewer.export.analysis_file import write_analysis
from mpviewer.export.layers import Layer
from mpviewer.export.summary import summary
from mpviewer.export.tables import write_particles
from mpviewer.files import replacing
from mpviewer.formats.picture import has_picture

SUMMARY, PARTICLES, ANALYSIS, IMAGE = "summary.json", "particles.csv", "analysis.h5", "map.png"
MODEL, PHOTOGRAPH = "model.safetensors", "microscope.png"


def summary_in(folder: Path) -> dict[str, Any] | None:
    try:
        stored = json.loads((folder / SUMMARY).read_bytes())
    except (OSError, ValueError):
        return None
    return stored if isinstance(stored, dict) and "mpviewer" in stored else None


def write_readable(folder: Path, analysis: Analysis) -> None:
    """The files that follow from analysis.h5. The summary is written last, so a folder that has one is complete."""
    from mpviewer.export.figure import export_layer  # matplotlib is slow to import

    write_particles(folder / PARTICLES, analysis.particles)
    export_layer(folder / IMAGE, analysis.map, analysis, Layer.VOTES)
    if analysis.has_spectra and has_picture(analysis.map):
        with suppress(InputError):  # a damaged photograph changes no result
            export_layer(folder / PHOTOGRAPH, analysis.map, analysis, Layer.MICROSCOPE)
    with replacing(folder / SUMMARY) as temporary:
        temporary.write_text(json.dumps(summary(analysis), indent=2) + "\n")


def write_results(folder: Path, analysis: Analysis) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    (folder / SUMMARY).unlink(missing_ok=True)
    write_analysis(folder / ANALYSIS, analysis)
    write_readable(folder, analysis)
