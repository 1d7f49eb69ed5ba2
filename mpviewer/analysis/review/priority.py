"""Which particles to review first, and what the reviewed ones show of the limit for unknown."""

from collections.abc import Collection, Mapping

import numpy as np

from mpviewer.analysis.particles.particle import Particle
from mpviewer.analysis.result import Analysis
from mpviewer.materials import Material

IN_DOUBT = 0.1  # the least chance of changing the count of plastics that brings a particle to the front


def confidence(particle: Particle) -> float:
    """From 0 to 1: the model's support for the particle's best match. It is the one such figure that is shown."""
    return 1 - particle.uncertainty


def review_priority(particle: Particle, materials: Mapping[str, Material]) -> float:
    """Higher is sooner. From 1 to 2 for a particle that may well change the count of plastics, and else below 1.

    Those are the doubtful plastics, and the likely plastics among the rest. The others go by their confidence.
    """
    if materials[particle.model_material].plastic:
        stake = 1 - confidence(particle)
    elif materials[particle.best_match].plastic:
        stake = confidence(particle)
    else:
        stake = particle.runner_up_share if particle.runner_up and materials[particle.runner_up].plastic else 0
    return 1 + stake if stake >= IN_DOUBT else 1 - confidence(particle)


def named_by_analyst(analysis: Analysis) -> list[Particle]:
    """The counted particles that the analyst accepted or relabelled."""
    return [particle for particle in analysis.particles if particle.reviewed]


def limit_examples(analysis: Analysis, classes: Collection[str]) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Three (n,) arrays over the named particles: uncertainty, whether the model is right, whether known.

    Known is one of the model's `classes`. For any other material, the model's right answer is unknown.
    The limit applies to pixels, so the uncertainty is that of the median voter. A median spectrum has less noise than
    any pixel, and would give too strict a limit.
    """
    particles = named_by_analyst(analysis)
    stands_out = analysis.pixels.stands_out().ravel()
    pixels = analysis.measures.pixels_by_number({particle.id for particle in particles})
    rows = []
    for particle in particles:
        voters = pixels[particle.id][stands_out[pixels[particle.id]]]
        if len(voters):
            votes = analysis.uncertainty.ravel()[voters].repeat(analysis.measures.depths.ravel()[voters])
            rows.append((np.median(votes), particle.best_match == particle.material, particle.material in classes))
    uncertainty, right, known = np.array(rows).reshape(-1, 3).T
    return uncertainty, right > 0, known > 0
