"""The folder that `classify` writes for a map."""

import json
from importlib.metadata import version
from pathlib import Path

import h5py
import numpy as np

from mpviewer.analysis.result import Analysis
from mpviewer.export.annotations import FigureOptions
from mpviewer.export.figure import blended, export_figure
from mpviewer.export.layers import Layer, overlay
from mpviewer.export.tables import write_particles
from mpviewer.files import replacing
from mpviewer.formats.spectral_map import SpectralMap

FORMAT_VERSION = 1
SUMMARY, PARTICLES, ANALYSIS, IMAGE = "summary.json", "particles.csv", "analysis.h5", "map.png"


def map_identity(spectral_map: SpectralMap) -> dict[str, object]:
    size, modified_ns = spectral_map.spectra.opened_as
    return spectral_map.summary() | {
        "path": str(spectral_map.path.resolve()),
        "bytes": size,
        "modified_ns": modified_ns,
    }


def summary(analysis: Analysis) -> dict[str, object]:
    pixels = np.bincount(analysis.pixel_class.ravel(), minlength=len(analysis.class_names)).tolist()
    return {
        "mpviewer": version("mpviewer"),
        "map": map_identity(analysis.map),
        "model": {"name": analysis.model_name, "sha256": analysis.model_sha256},
        "settings": {"max_uncertainty": analysis.max_uncertainty, "bare_filter": analysis.bare_filter},
        "filter": analysis.filter_materials,
        "particles": len(analysis.particles),
        "plastic_particles": sum(particle.plastic for particle in analysis.particles),
        "particles_by_material": analysis.particle_counts(),
        "pixels_by_class": {name: count for name, count in zip(analysis.class_names, pixels, strict=True) if count},
        "notes": analysis.notes,
    }


def write_analysis(path: Path, analysis: Analysis) -> None:
    images = {
        "pixel_class": analysis.pixel_class,
        "uncertainty": analysis.uncertainty,
        "particle_id": analysis.particle_id,
        "best_match": analysis.pixels.best_match,
        "contrast": analysis.pixels.contrast,
        "quality": analysis.pixels.quality,
    }
    with replacing(path) as temporary, temporary.open("w+b") as raw, h5py.File(raw, "w") as file:
        file.attrs.update(format="mpviewer analysis", format_version=FORMAT_VERSION)
        file.create_dataset("summary", data=json.dumps(summary(analysis)))
        file.create_dataset("class_names", data=analysis.class_names, dtype=h5py.string_dtype())
        for name, image in images.items():
            file.create_dataset(name, data=image, compression="gzip", compression_opts=1)


def write_results(folder: Path, analysis: Analysis) -> None:
    """The summary is written last, so a folder that has one is complete."""
    folder.mkdir(parents=True, exist_ok=True)
    (folder / SUMMARY).unlink(missing_ok=True)
    write_analysis(folder / ANALYSIS, analysis)
    write_particles(folder / PARTICLES, analysis.particles)
    votes = overlay(Layer.VOTES, analysis)
    export_figure(folder / IMAGE, analysis.map, analysis, Layer.VOTES, votes, blended(votes, None, 1), FigureOptions())
    with replacing(folder / SUMMARY) as temporary:
        temporary.write_text(json.dumps(summary(analysis), indent=2) + "\n")
