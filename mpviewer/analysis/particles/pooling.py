"""Uses a particle's pixels together: its mean spectrum has less noise than any of them."""

import numpy as np

from mpviewer.analysis.filter.correction import mean_of_measured, without_filter
from mpviewer.analysis.particles.blends import Blend, Blends
from mpviewer.analysis.particles.regions import contacts, highest_near, in_reading_order, joined, some
from mpviewer.analysis.particles.shapes import depth, surroundings
from mpviewer.analysis.particles.vote import Voters, vote
from mpviewer.analysis.spectra.band_ratio import WITH_CARBONYL_INDEX, carbonyl_indices
from mpviewer.analysis.survey import Survey
from mpviewer.materials import FILTER, UNKNOWN
from mpviewer.model import optics

MOST_PIXELS = 49  # for one mean, which has a seventh of a pixel's noise
MOST_BENEATH = 1.2  # times the filter beside a particle; any more of its bands are the particle's own
PARTICLES_A_READ = 128


def _batches(particles: np.ndarray) -> list[np.ndarray]:
    return [particles[start : start + PARTICLES_A_READ] for start in range(0, len(particles), PARTICLES_A_READ)]


def _mean_spectra(survey: Survey, groups: list[np.ndarray]) -> tuple[np.ndarray, np.ndarray]:
    """The axis, and (groups, bands) the mean of each group of flat indices, as the network is to be given them."""
    spectra = survey.map.absorbance(np.concatenate(groups))
    parts = np.split(spectra, np.cumsum([len(group) for group in groups[:-1]]))
    means = np.array([mean_of_measured(part) for part in parts])
    return survey.filter.correction.applied(survey.map.wavenumber, means)


def _inner_pixels(voters: Voters) -> list[np.ndarray]:
    """Some flat indices for each particle, from the pixels with at least its median weight. `voters` are in order."""
    count = np.bincount(voters.owner)
    ends = count.cumsum()
    weighty = np.bincount(voters.owner, voters.weight > 0).astype(int)
    ordered = voters.weight[np.lexsort((voters.weight, voters.owner))]
    median = ordered[ends - 1 - (weighty - 1).clip(0) // 2]
    inner = voters.weight >= median[voters.owner]
    parts = np.split(voters.where[inner], inner.cumsum()[ends[:-1] - 1])
    return [some(part, MOST_PIXELS) for part in parts]


class Pooling:
    """Fills in the pixels' pooled answers, second materials and carbonyl index. Arrays have a row for each particle."""

    def __init__(self, survey: Survey, particle_id: np.ndarray, filter_materials: tuple[str, ...]) -> None:
        self._survey = survey
        self._particle_id = particle_id
        pixels = self._pixels = survey.pixels
        parameters = self._parameters = survey.parameters
        where = np.flatnonzero(particle_id)
        where = where[particle_id.flat[where].argsort(kind="stable")]
        owner = particle_id.flat[where] - 1
        voters = self._voters = Voters.of(pixels, where, owner, depth(particle_id).flat[where], filter_materials)
        starts = np.flatnonzero(np.diff(owner)) + 1
        self._members = np.split(where, starts)
        self._inner = _inner_pixels(voters)
        self._size = np.bincount(owner, voters.weight > 0)

        self._suggested = voters.tally(pixels.best_match.flat[where])
        self._suggested[:, pixels.index(UNKNOWN)] = 0
        self._leader = self._suggested.argmax(1)
        self._led = self._suggested.max(1) > parameters.second_material_share
        plastic = pixels.plastic_classes
        led_by_plastic = plastic[self._leader] & self._led
        other_matter = np.append(False, ~led_by_plastic)[particle_id]
        on_rim = voters.depth == 1
        touching = np.bincount(owner, on_rim & highest_near(other_matter).flat[where])
        self._among_debris = touching > parameters.widest_contact_share * np.bincount(owner, on_rim)

        shares = voters.shares(survey.model.file.calibration.max_uncertainty)
        self._named = shares > parameters.second_material_share
        shares[:, pixels.index(UNKNOWN)] = 0
        unclear = (shares.max(1) < parameters.clear_vote_share) & (self._size >= parameters.fewest_seed_px)
        surely_plastic = voters.sure_plastic(parameters)[1]
        self._doubtful = self._led & ~surely_plastic & (unclear | (led_by_plastic & self._among_debris))
        # A few pixels at the rim of a natural particle are the likeliest to be misread.
        self._speck = led_by_plastic & self._among_debris & (self._size < 2 * parameters.fewest_seed_px)
        self._doubtful |= self._speck
        as_filter = np.isin(pixels.class_names, filter_materials)[self._leader]
        self._faint = (as_filter | ~self._led) & ~surely_plastic & (self._size >= parameters.fewest_seed_px)

    def _record(self, particle: int, match: int, uncertainty: float) -> None:
        self._pixels.pooled_match.flat[self._members[particle]] = match
        self._pixels.pooled_uncertainty.flat[self._members[particle]] = uncertainty

    def _chances(self, wavenumber: np.ndarray, spectra: np.ndarray, among_debris: np.ndarray) -> np.ndarray:
        """(n, the pixels' classes) probabilities. In a deposit, other matter is likelier than in training."""
        survey = self._survey
        probability = survey.model.predict_chunk(wavenumber, spectra).probability
        class_of = np.append(survey.class_of, self._pixels.index(UNKNOWN))
        chances = probability @ (class_of[:, None] == np.arange(len(self._pixels.class_names)))
        chances[np.ix_(among_debris, ~self._pixels.plastic_classes)] *= self._parameters.debris_odds_ratio
        chances /= chances.sum(1, keepdims=True)
        chances[:, self._pixels.index(UNKNOWN)] = 0
        return chances

    def _name(self, particles: np.ndarray, wavenumber: np.ndarray, means: np.ndarray) -> None:
        """So that a second try cannot invent a plastic, some pixels must agree, and a new name must be sure."""
        chances = self._chances(wavenumber, means, self._among_debris[particles])
        chances *= self._suggested[particles] > self._parameters.second_material_share
        for particle, row in zip(particles, chances, strict=True):
            match = row.argmax() if row.any() else self._leader[particle]
            is_new = self._pixels.plastic_classes[match] and not self._named[particle, match]
            sure = row.max() > self._parameters.sure_chance
            if self._speck[particle] and not sure:
                self._record(particle, match, 1)
            elif sure or not is_new:
                self._record(particle, match, 1 - row.max())

    def _bare_around(self, particle: int) -> np.ndarray:
        """Flat indices of some filter that lies near the particle without touching it."""
        box = surroundings(self._members[particle], self._particle_id.shape, self._parameters.halo_px)
        apart = ~highest_near(self._particle_id[box] == particle + 1)
        rows, columns = np.nonzero(apart & (self._pixels.best_match[box] == self._pixels.index(FILTER)))
        return some((rows + box[0].start) * self._particle_id.shape[1] + columns + box[1].start, MOST_PIXELS)

    def _against_surroundings(self, particles: np.ndarray, wavenumber: np.ndarray, means: np.ndarray) -> None:
        """Names the plastics that are so thin that their pixels show little but what lies beneath them."""
        around = [self._bare_around(particle) for particle in particles.tolist()]
        rows = [row for row, pixels in enumerate(around) if len(pixels)]
        if not rows:
            return
        _, beneath = _mean_spectra(self._survey, [around[row] for row in rows])
        remainders = np.array(
            [without_filter(wavenumber, *pair, MOST_BENEATH) for pair in zip(means[rows], beneath, strict=True)]
        )
        all_chances = self._chances(wavenumber, remainders, np.ones(len(rows), bool))
        for particle, chances in zip(particles[rows], all_chances, strict=True):
            if (chances * self._pixels.plastic_classes).max() > self._parameters.sure_chance:
                self._record(particle, chances.argmax(), 1 - chances.max())

    def _unblend(self, particles: np.ndarray, blends: list[Blend], wavenumber: np.ndarray, means: np.ndarray) -> None:
        """Keeps each proposal that the network is sure of in what the first material leaves."""
        pixels = self._pixels
        first = np.array([np.interp(wavenumber, optics.AXIS, blend.first_absorbance) for blend in blends])
        seconds = np.array([pixels.index(blend.second) for blend in blends])
        all_chances = self._chances(wavenumber, (means - first).astype(np.float32), pixels.plastic_classes[seconds])
        for particle, second, chances in zip(particles, seconds, all_chances, strict=True):
            is_plastic = pixels.plastic_classes[second]
            natural = chances * ~pixels.plastic_classes
            if is_plastic and chances[second] > self._parameters.sure_chance:
                self._record(particle, second, 1 - chances[second])
                pixels.second_match.flat[self._members[particle]] = self._leader[particle]
            elif not is_plastic and natural.sum() > self._parameters.sure_chance:
                pixels.second_match.flat[self._members[particle]] = natural.argmax()

    def _proposals(self) -> dict[int, Blend]:
        survey = self._survey
        background = survey.filter.background
        beneath = [surface.mean for surface in background.surfaces]
        blends = Blends(survey.model, background.bands, beneath, self._parameters)
        large = self._led & (self._size >= self._parameters.fewest_seed_px) & ~self._faint
        proposals: dict[int, Blend] = {}
        for leader in np.unique(self._leader[large]):
            for batch in _batches(np.flatnonzero(large & (self._leader == leader))):
                binned = np.array([survey.binned[self._inner[particle]].mean(0) for particle in batch])
                found = blends.proposals(binned, self._pixels.class_names[leader])
                proposals |= {int(batch[row]): blend for row, blend in found.items()}
        return proposals

    def _rejoined(self) -> np.ndarray:
        """The particles' numbers, after joining parts that have turned out to be of one plastic, with no neck."""
        limit = self._survey.model.file.calibration.max_uncertainty
        material = np.append(FILTER, vote(self._voters, limit, self._parameters)["model_material"])
        plastic = np.array([self._pixels.materials[name].plastic for name in material.tolist()])
        numbers = self._particle_id
        table = contacts(numbers)
        first, second = table.coords
        wide = table.data > self._parameters.neck_contact_share * np.bincount(first, table.data)[first]
        speck = (np.bincount(numbers.ravel()) < self._parameters.fewest_seed_px)[numbers]
        nearby = highest_near(np.where(plastic[numbers] & ~speck, numbers, 0), 2)
        first = np.append(first[wide], numbers[speck])
        second = np.append(second[wide], nearby[speck])
        join = (material[first] == material[second]) & plastic[first]
        return in_reading_order(joined(len(material) - 1, first[join], second[join])[numbers])

    def run(self) -> np.ndarray:
        """Reads the mean spectra of the particles that need one. Returns the particles' final numbers."""
        pixels = self._pixels
        blends = self._proposals()
        polyolefins = np.isin(pixels.class_names, WITH_CARBONYL_INDEX)
        polyolefin = self._suggested[:, polyolefins].sum(1) > self._parameters.second_material_share
        blended = np.isin(np.arange(len(self._members)), list(blends))
        for batch in _batches(np.flatnonzero(self._doubtful | self._faint | polyolefin | blended)):
            wavenumber, means = _mean_spectra(self._survey, [self._inner[particle] for particle in batch])
            if (rows := self._doubtful[batch]).any():
                self._name(batch[rows], wavenumber, means[rows])
            if (rows := self._faint[batch]).any():
                self._against_surroundings(batch[rows], wavenumber, means[rows])
            if (rows := blended[batch]).any():
                self._unblend(batch[rows], [blends[particle] for particle in batch[rows]], wavenumber, means[rows])
            rows = polyolefin[batch]
            for particle, index in zip(batch[rows], carbonyl_indices(wavenumber, means[rows]), strict=True):
                pixels.carbonyl_index.flat[self._members[particle]] = index
        return self._rejoined()
