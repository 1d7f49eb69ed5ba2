"""An analysis in brief, as summary.json and analysis.h5 hold it."""

from dataclasses import asdict

import numpy as np

from mpviewer.analysis.result import Analysis
from mpviewer.store.map_identity import map_identity


def summary(analysis: Analysis) -> dict[str, object]:
    """The map, model, settings, counts and notes, for JSON."""
    pixels = np.bincount(analysis.pixel_class.ravel(), minlength=len(analysis.class_names)).tolist()
    return {
        "mpviewer": analysis.made_by_version,
        "map": map_identity(analysis.map),
        "model": {"name": analysis.model_name, "sha256": analysis.model_sha256, "adapted_from": analysis.adapted_from},
        "settings": asdict(analysis.settings),
        "filter": analysis.filter_materials,
        "uncountable": analysis.uncountable,
        "left_out_cm1": analysis.correction.left_out,
        "mounting_pixels": int(analysis.pixels.mounting.sum()),
        "particles": len(analysis.particles),
        "plastic_particles": sum(particle.plastic for particle in analysis.particles),
        "particles_by_material": analysis.particle_counts(),
        "pixels_by_class": {name: count for name, count in zip(analysis.class_names, pixels, strict=True) if count},
        "counted_pixels": analysis.counted_pixels,
        "edits": analysis.review.edits,
        "set_by_analyst": analysis.set_by_analyst,
        "review": analysis.review_counts(),
        "notes": analysis.notes,
    }
