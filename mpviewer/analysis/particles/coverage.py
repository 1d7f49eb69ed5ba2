"""Unmixes each plastic from what lies just around it, which gives the share of each pixel that it covers.

Seeds of like size are unmixed together. Pictures are then stacks of (seeds, rows, columns), a window around each.
"""

import math
from dataclasses import dataclass

import numpy as np
from scipy import ndimage

from mpviewer.analysis.filter.background import shapes_of
from mpviewer.analysis.parameters import Parameters
from mpviewer.analysis.particles.mixture import Mixtures
from mpviewer.analysis.particles.regions import Box, commonest_by_region, highest_near, lowest_near, widened
from mpviewer.analysis.particles.stacks import Picked, Spectra, of_like_size, quantiles, windows
from mpviewer.analysis.survey import Survey
from mpviewer.materials import FILTER, UNKNOWN
from mpviewer.model.execution import in_parallel

GROWING_ROUNDS = 4
MOST_SPECTRA = 128  # of the particle, and of its surroundings
WHOLE_QUANTILE = 0.7  # the network is sure of many pixels that a small particle only partly covers
NOISE_SLACK = 1.5  # the pixels that made a mean lie closer to it than others do
OWN_RIM_WEIGHT = 1 / 3  # beside that of the map's median rim
FAINTEST_SHARE = 0.05  # less is no different from the surroundings


def _slope_lengths(spectra: np.ndarray) -> np.ndarray:
    slopes = np.diff(spectra)
    return np.sqrt(np.vecdot(slopes, slopes))


def _alike(spectra: np.ndarray, own: Spectra, parameters: Parameters) -> np.ndarray:
    """(seeds, n) flags of the spectra that have the shape of the particle's `own`, or differ only by their noise."""
    alike = np.vecdot(shapes_of(spectra), shapes_of(own.mean)) > parameters.same_shape_correlation
    noise = quantiles(_slope_lengths(np.diff(own.values, axis=1)) / 2**0.5, own.used[:, 1:], 0.25)
    averaging = np.full(spectra.shape[2], 1 / spectra.shape[2], np.float32)
    level = quantiles(own.values @ averaging, own.used, 0.5)
    seeds, rows = np.nonzero(np.abs(spectra @ averaging - level) < parameters.edge_step_absorbance)
    alike[seeds, rows] |= _slope_lengths(spectra[seeds, rows] - own.mean[seeds, 0]) < NOISE_SLACK * noise[seeds, 0]
    return alike


@dataclass(frozen=True, eq=False)
class Unmixed:
    """One seed after one round: the n pixels that it had, or that may be more of the particle."""

    number: int
    pixels: np.ndarray  # (n,) flat indices
    had: np.ndarray  # (n,) flags; the others need not touch these
    coverage: np.ndarray  # (2, n) if its edge is blunt, and if it tapers
    taper_evidence: float  # the logarithm of how much worse its rim fits a blunt edge; NaN if it has no rim


def _reached(seed: Unmixed, gained: np.ndarray, width: int) -> tuple[np.ndarray, bool]:
    """(n,) flags of its pixels and the `gained` ones that join them; and whether any lies over a pixel further out."""
    rows, columns = np.divmod(seed.pixels, width)
    place = rows - rows.min(), columns - columns.min()
    had, passable = np.zeros((2, place[0].max() + 1, place[1].max() + 1), bool)
    had[place] = seed.had
    passable[place] = seed.had | gained
    grown = ndimage.binary_propagation(had, mask=passable)
    return grown[place], bool((grown & ~highest_near(had)).any())


class Unmixing:
    """`coverage` and `owner` are (rows, columns): each pixel's covered share, and the seed that covers it."""

    def __init__(self, survey: Survey, seed: np.ndarray) -> None:
        pixels = survey.pixels
        self._survey = survey
        self._parameters = survey.parameters
        self._seed = seed
        self._usable = ~pixels.invalid() & ~pixels.mounting
        self._sure = survey.plastic_chance > survey.parameters.sure_chance
        self._natural = ~pixels.plastic_classes[pixels.best_match] & (pixels.best_match != pixels.index(UNKNOWN))
        self._no_plastic = self._natural & (1 - pixels.uncertainty > survey.parameters.sure_chance)
        # Pixels of a seed that are not sure to be plastic, and match something other than its polymer.
        polymer = commonest_by_region(seed, survey.polymer, self._sure)
        self._doubtful = (seed > 0) & ~self._sure & (pixels.best_match != polymer[seed])
        self._evidence: dict[int, float] = {}  # of tapering, by seed
        self.coverage = np.zeros(seed.shape, np.float32)
        self.owner = seed.astype(np.int32)

    def _spectra(self, index: np.ndarray, picked: Picked) -> Spectra:
        return Spectra(self._survey.binned[index.take(picked.place)], picked.used)

    def _surroundings(self, index: np.ndarray, apart: np.ndarray, own: Spectra) -> Spectra:
        """Spectra of some flagged pixels, but for any that look like the seed's `own` and so may be more of it."""
        picked = Picked.of(apart, MOST_SPECTRA)
        around = self._spectra(index, picked)
        foreign = ~_alike(around.values, own, self._parameters) | self._no_plastic.take(index.take(picked.place))
        return Spectra(around.values, around.used & foreign)

    def _coverage(self, index: np.ndarray, near: np.ndarray, mixtures: Mixtures) -> tuple[np.ndarray, np.ndarray]:
        """The covered share of the `near` pixels (2, seeds, rows, columns) and the evidence; see `Unmixed`."""
        picked = Picked.of(near)
        pixels = index.take(picked.place)
        score = self._survey.binned.projected(pixels, mixtures.weights)
        blunt = tapering = mixtures.shares(score, 1)
        evidence = np.full(len(score), np.nan)
        if self._survey.blur_px == 1:  # where diffraction makes the rim, light mixes as at a blunt edge
            thickness = self._parameters.edge_thickness_share
            tapering = mixtures.shares(score, thickness)
            partial = Picked.of((np.abs(blunt - 0.5) < 0.4) & picked.used, MOST_SPECTRA // 4)
            rim = self._spectra(pixels, partial)
            blunt_misfit = mixtures.misfits(rim, blunt.take(partial.place), 1)
            tapering_misfit = mixtures.misfits(rim, tapering.take(partial.place), thickness)
            fitted = (blunt_misfit > 0) & (tapering_misfit > 0)
            evidence[fitted] = np.log(blunt_misfit[fitted] / tapering_misfit[fitted])
        return np.stack([picked.spread(shares, near.shape) for shares in (blunt, tapering)]), evidence

    def _holding(self, index: np.ndarray, among: np.ndarray, mixtures: Mixtures) -> np.ndarray:
        """Flags of those flagged pixels that hold the particle's bands."""
        if not among.any():
            return among
        picked = Picked.of(among)
        likeness = mixtures.likeness(self._spectra(index, picked).values)
        return picked.spread(likeness > self._parameters.holding_correlation, among.shape)

    def _darker(self, index: np.ndarray, region: np.ndarray, mixtures: Mixtures) -> np.ndarray:
        """Flags of inner pixels with less light than a dark particle's whole ones, which no mixture could give.

        Such a core is saturated or noisy, so the discriminant may take it for anything.
        """
        dimming = mixtures.added.mean(2, keepdims=True)
        whole = mixtures.beside.mean(2, keepdims=True) + dimming
        dark = dimming > self._parameters.edge_step_absorbance
        return dark & (self._survey.level.take(index) > whole) & lowest_near(region, self._survey.blur_px)

    def _more_of_it(self, index: np.ndarray, covered: np.ndarray, holds: np.ndarray, own: Spectra) -> np.ndarray:
        """Flags of those `covered` pixels beyond the seeds that are more of the particle."""
        if not covered.any():
            return covered
        pixels = self._survey.pixels
        picked = Picked.of(covered)
        alike = picked.spread(_alike(self._spectra(index, picked).values, own, self._parameters), covered.shape)
        bare = pixels.best_match.take(index) == pixels.index(FILTER)  # then nothing else is there
        return covered & (holds | bare | (alike & ~self._natural.take(index)))

    def _unmixed(self, boxes: dict[int, Box]) -> list[Unmixed]:
        """Of these seeds as they stand. It changes nothing, so several threads may do so at once."""
        parameters = self._parameters
        numbers = np.array(list(boxes))[:, None, None]
        index = windows(list(boxes.values()), self._seed.shape)
        owner = self.owner.take(index)
        region = owner == numbers
        near = highest_near(region, parameters.surround_px) & self._usable.take(index)
        free = near & (owner == 0)
        doubtful = region & self._doubtful.take(index)
        sure = (self._seed.take(index) == numbers) & self._sure.take(index)
        own = self._spectra(index, Picked.of(sure, MOST_SPECTRA))
        around = self._surroundings(index, near & ~highest_near(region & ~doubtful), own)

        score = Mixtures.of(own, around, parameters).scores(own.values)
        inside = own.only(score >= quantiles(score, own.used, WHOLE_QUANTILE))  # the pixels that it covers whole
        mixtures = Mixtures.of(inside, around, parameters)
        coverage, evidence = self._coverage(index, near, mixtures)
        covered = free & (coverage.max(0) >= parameters.covered_share)
        holds = self._holding(index, doubtful | covered, mixtures)
        coverage[:, doubtful & ~holds] = 0  # it may be debris that is misread
        coverage[:, self._darker(index, region, mixtures)] = 1
        holding = self._more_of_it(index, covered, holds, own)

        edgeless = around.used.sum(1) < parameters.fewest_seed_px
        coverage[:, edgeless] = 1
        evidence[edgeless] = np.nan
        holding[edgeless] = free[edgeless] & self._survey.unexplained.take(index[edgeless])
        kept = region | holding
        return [
            Unmixed(number, index[row][flags], region[row][flags], coverage[:, row, flags], evidence[row])
            for row, (number, flags) in enumerate(zip(boxes, kept, strict=True))
        ]

    def _taper(self, seed: Unmixed, usual_evidence: float) -> float:
        """From 0 for a blunt edge to 1 for a tapering one.

        One rim says little. But thinning shows only where light passes through, which a map's particles have in common.
        """
        own = usual_evidence if np.isnan(seed.taper_evidence) else seed.taper_evidence
        evidence = usual_evidence + OWN_RIM_WEIGHT * (own - usual_evidence)
        return min(max(evidence / math.log1p(self._parameters.taper_misfit_share), 0), 1)

    def _grow(self, seed: Unmixed, taper: float) -> bool:
        """Gives it the pixels that it covers, unless another has them. Returns whether it reaches much further now."""
        blunt, tapering = seed.coverage
        coverage = blunt + taper * (tapering - blunt)
        coverage[coverage < FAINTEST_SHARE] = 0
        gained = (coverage >= self._parameters.covered_share) & (self.owner.take(seed.pixels) == 0)
        grown = seed.had
        further = False
        if gained.any():
            grown, further = _reached(seed, gained, self.owner.shape[1])
            self.owner.put(seed.pixels[grown], seed.number)
        self.coverage.put(seed.pixels[grown], coverage[grown])
        return further

    def round(self, boxes: dict[int, Box]) -> list[int]:
        """Unmixes the seeds in these boxes, and grows them over what the network could not name.

        Returns the numbers of those that have new surroundings.
        """
        batches = [{number: boxes[number] for number in batch} for batch in of_like_size(boxes)]
        seeds = [seed for batch in in_parallel(self._unmixed, batches) for seed in batch]
        seeds.sort(key=lambda seed: seed.number)
        self._evidence |= {seed.number: seed.taper_evidence for seed in seeds if not np.isnan(seed.taper_evidence)}
        usual = float(np.median(list(self._evidence.values()) or [0]))
        return [seed.number for seed in seeds if self._grow(seed, self._taper(seed, usual))]


def unmix(survey: Survey, seed: np.ndarray) -> Unmixing:
    """The coverage of all the numbered seeds."""
    unmixing = Unmixing(survey, seed)
    boxes = {number: box for number, box in enumerate(ndimage.find_objects(seed), 1) if box}
    growing = list(boxes)
    for _ in range(GROWING_ROUNDS):
        if not growing:
            break
        boxes = {number: widened(boxes[number], survey.parameters.surround_px) for number in growing}
        growing = unmixing.round(boxes)
    return unmixing
