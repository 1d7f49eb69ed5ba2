"""Draws an instrument for each spectrum: resolution, calibration, baseline, fringes, air, grease, noise and range."""

import numpy as np
import torch
from scipy import fft, ndimage
from torch import Tensor

from mpviewer.model.optics import AXIS, STEP
from mpviewer.model.preprocessing import Normaliser, Preprocessing
from mpviewer.model.resampling import resampling
from mpviewer.simulation.band_tables import FINGER_GREASE, SILICONE_GREASE, bands, random_bands
from mpviewer.simulation.draws import Draws, wiggles

BLURS = (0.1, 0.1, 0.1, 2.0, 3.0, 4.5, 6.5)  # σ in cm⁻¹, beyond the 4 cm⁻¹ of the library: up to 16 cm⁻¹ in all
CALIBRATION_ERROR = 1.2  # cm⁻¹
ROWS_PER_VIEW = 96
# Chance, then the spans from which the two ends of the measured range are drawn.
RANGES = (
    (0.37, (600, 690), (3700, 4000)),
    (0.30, (690, 760), (3550, 4000)),
    (0.07, (650, 900), (3050, 3700)),
    (0.06, (800, 1250), (3050, 4200)),  # an array detector
    (0.13, (1180, 1320), (3500, 4000)),  # on an alumina filter
    (0.07, (880, 1000), (1780, 1900)),  # a quantum cascade laser
)
FEWEST_BANDS = 120  # of the grid
LN_10 = np.float32(np.log(10))
SPIKY_SHARE = 0.6  # of spectra; the rest are means of several, which evens the spikes out
HUM_LINES = 2  # in a spectrum that has any
NONLINEAR_SHARE = 0.12  # of detectors


class Instrument:
    """Turns true absorbance into the network's input, as any of many spectrometers would measure it."""

    def __init__(
        self,
        vapour: np.ndarray,
        filters: np.ndarray,
        backgrounds: np.ndarray,
        settings: Preprocessing,
        rng: np.random.Generator,
        bank: int,
    ) -> None:
        """The arrays are absorbances (n, bands); `backgrounds` are what else a background may be taken on.

        `bank` shapes of each artefact are made beforehand.
        """
        self._bank = bank
        self.rng = rng
        self.normaliser = Normaliser(settings)
        centre, width = settings.grid
        self._centre = centre.astype(np.float32)
        shifted = (resampling(AXIS + rng.normal(0, CALIBRATION_ERROR), centre, width) for _ in BLURS * 6)
        blurred = [
            ndimage.gaussian_filter1d(view, blur / STEP, axis=0) for view, blur in zip(shifted, BLURS * 6, strict=True)
        ]
        # A token's bands draw on a short stretch of the axis, so each token has its own small matrices.
        self._tokens = []
        for views in np.split(np.array(blurred), len(settings.spans), axis=2):
            used = np.flatnonzero(views.any((0, 2)))
            stretch = slice(used[0], used[-1] + 1)
            self._tokens.append((stretch, views[:, stretch].copy()))
        self._noise = self._unit(self._noise_bank())
        self._air = self._unit(self._air_bank(vapour))
        self._ghosts = self._unit(self._ghost_bank())
        self._fringes = self._unit(self._fringe_bank())
        self._ripples = self._unit(self._ripple_bank())
        self._filters = self._unit(filters)
        self._backgrounds = np.concatenate([self._filters, self._unit(backgrounds)])
        self._baselines = self._view(self._baseline_bank())

    def _view(self, spectra: np.ndarray) -> np.ndarray:
        """On the grid, a few rows at each resolution and calibration."""
        seen = np.empty((len(spectra), len(self._centre)), np.float32)
        for rows in np.array_split(self.rng.permutation(len(spectra)), max(1, len(spectra) // ROWS_PER_VIEW)):
            view = self.rng.integers(len(self._tokens[0][1]))
            part = spectra[rows]
            seen[rows] = np.concatenate([part[:, stretch] @ views[view] for stretch, views in self._tokens], 1)
        return seen

    def _strength(self, values: np.ndarray, measured: np.ndarray) -> np.ndarray:
        """(n, 1) root mean square of the bands, without the baseline."""
        mask = torch.from_numpy(measured)
        return self.normaliser.rms(self.normaliser.baseline_corrected(torch.from_numpy(values), mask), mask).numpy()

    def _unit(self, bank: np.ndarray) -> np.ndarray:
        """On the grid, with a strength of 1."""
        seen = self._view(bank)
        return seen / self._strength(seen, np.ones_like(seen)).clip(1e-9)

    def _ringing(self, count: int) -> np.ndarray:
        """(count, bands) noise of unit deviation from a short interferogram that was zero-filled and not apodised."""
        interferogram = fft.rfft(self.rng.standard_normal((count, len(AXIS)), np.float32))
        resolution = Draws(self.rng, count).log_uniform(12, 36)  # cm⁻¹
        noise = fft.irfft(interferogram * (fft.rfftfreq(len(AXIS), STEP) * resolution < 1))
        return noise / noise.std(1, keepdims=True)

    def _noise_bank(self) -> np.ndarray:
        """Noise is greatest near the detector's cut-off, where the source is weak, and under ice on the detector."""
        draw = Draws(self.rng, self._bank)
        smooth = [wiggles(self.rng, self._bank // 4, len(AXIS), smoothing) for smoothing in (0.1, 0.7, 1.5)]
        white = np.concatenate([*smooth, self._ringing(self._bank // 4)])
        cut_off = draw.log_uniform(0.3, 8) * np.exp((680 - AXIS) / draw.uniform(30, 150))
        weak_source = draw.log_uniform(0.1, 3) * (AXIS / 3800) ** 4
        ice = draw.sometimes(0.15, 1, 20) * np.exp(-(((AXIS - 3260) / 140) ** 2))
        ice *= np.abs(white)  # so little light is left there that the logarithm makes spikes of the noise
        # Mains hum or vibration is a sine in the interferogram, and so a line in the spectrum.
        lines = self.rng.random(white.shape, np.float32) < HUM_LINES / len(AXIS)
        return white * (1 + cut_off + weak_source + ice + lines * draw.sometimes(0.15, 8, 40))

    def _air_bank(self, vapour: np.ndarray) -> np.ndarray:
        """Water vapour, and the bands of a diamond crystal or of ice on the detector that a background leaves over."""
        draw = Draws(self.rng, self._bank)
        lines = draw.rows(vapour) * (1 + 0.3 * wiggles(self.rng, self._bank, len(AXIS), 60))
        lines += draw.normal(0.3) * np.gradient(lines, axis=1)
        diamond = wiggles(self.rng, self._bank, len(AXIS), 2) * np.exp(-(((AXIS - 2100) / 190) ** 4))
        ice = np.exp(-(((AXIS - 3250) / 120) ** 2))
        return lines * draw.normal() + draw.chance(0.25) * 0.15 * diamond + draw.chance(0.15) * draw.normal() * ice

    def _ghost_bank(self) -> np.ndarray:
        """Whatever soiled the background's mirror or the optics comes out as bands, mostly pointing down."""
        draw = Draws(self.rng, self._bank)
        stray = np.array(
            [bands(random_bands(self.rng, self.rng.integers(1, 4), (670, 1800), 16)) for _ in range(self._bank)]
        )
        grease = np.array([bands(table) for table in (SILICONE_GREASE, FINGER_GREASE)])
        grease = draw.rows(grease) * np.exp(0.8 * wiggles(self.rng, self._bank, len(AXIS), 25))
        return np.where(draw.chance(0.5), -grease, stray * np.where(draw.chance(0.7), -1, 1))

    def _fringe_bank(self) -> np.ndarray:
        """Interference in a film, whose fringes fade and drift, or in a silicon filter, whose fringes are even."""
        draw = Draws(self.rng, self._bank)
        even = draw.chance(0.35)
        phase = 2 * np.pi * AXIS / draw.log_uniform(20, 600) + draw.uniform(0, 2 * np.pi)
        phase += np.where(even, 0, 0.5) * wiggles(self.rng, self._bank, len(AXIS), 50)
        return np.sin(phase) * np.where(even, 1, np.exp(-AXIS / draw.log_uniform(700, 9000)))

    def _ripple_bank(self) -> np.ndarray:
        """What no simulation foresees: features as wide as bands, mostly among the fingerprint's."""
        ripples = np.concatenate([wiggles(self.rng, self._bank // 2, len(AXIS), smoothing) for smoothing in (3, 7)])
        return ripples * np.interp(AXIS, [1750, 1950], [1, 0.3]).astype(np.float32)

    def _baseline_bank(self) -> np.ndarray:
        slow = np.concatenate([wiggles(self.rng, self._bank // 3, len(AXIS), smoothing) for smoothing in (35, 70, 140)])
        return slow + Draws(self.rng, len(slow)).normal() * (AXIS / 1000)

    def _measured(self, ends: np.ndarray, draw: Draws) -> np.ndarray:
        """(n, grid) flags of the bands that are measured, within the `ends` of what each row holds."""
        chances, lows, highs = (np.array(column) for column in zip(*RANGES, strict=True))
        kind = draw.choice(chances)
        low, high = (self.rng.uniform(*span[kind].T)[:, None].astype(np.float32) for span in (lows, highs))
        held = (self._centre >= ends[:, :1]) & (self._centre <= ends[:, 1:])
        measured = held & (self._centre >= low) & (self._centre <= high)
        narrow = measured.sum(1) < FEWEST_BANDS
        measured[narrow] = held[narrow]
        # Bands are also lost here and there, where no light arrived.
        lost = draw.chance(0.06) & (np.abs(self._centre - draw.uniform(670, 3400)) < draw.log_uniform(4, 80))
        return measured & ~lost

    def _saturate(self, values: np.ndarray) -> None:
        """A detector that is not linear flattens the strongest bands, or even folds them back."""
        rows = self.rng.random(len(values)) < NONLINEAR_SHARE
        draw = Draws(self.rng, rows.sum())
        part = values[rows]
        height = np.ptp(part, axis=1, keepdims=True)
        excess = part - part.max(1, keepdims=True) + draw.uniform(0.1, 0.55) * height
        beyond = (excess + np.sqrt(excess**2 + (0.06 * height) ** 2)) / 2
        values[rows] = part - draw.uniform(0.6, 2.2) * beyond

    def _add(self, total: np.ndarray, bank: np.ndarray, amount: np.ndarray) -> None:
        """Adds a row of the bank to each spectrum that has an `amount`, (n, 1)."""
        rows = np.flatnonzero(amount)
        total[rows] += Draws(self.rng, len(rows)).rows(bank) * amount[rows]

    def _noise_in_light(self, values: np.ndarray, deviation: np.ndarray, draw: Draws) -> np.ndarray:
        """(n, grid) what noise adds to the absorbance `values`. `deviation` (n, 1) is its size at their mean.

        The detector's noise is in the light. So it grows where the specimen is dark, and where it nearly cancels the
        light, the logarithm makes a spike of it.
        """
        excess = (values - values.mean(1, keepdims=True)).clip(-0.8, 0.8)
        from_detector = draw.uniform(0, 1.3).clip(max=1)  # the rest comes with the light, and falls with it
        darkness = np.exp(excess * from_detector * LN_10)
        noise = draw.rows(self._noise) * darkness * deviation
        spiky = draw.chance(SPIKY_SHARE)[:, 0]
        noise[spiky] = -np.log10(np.abs(1 - LN_10 * noise[spiky]).clip(0.01))
        return noise

    def observe(self, absorbance: np.ndarray, ends: np.ndarray) -> tuple[Tensor, Tensor]:
        """The network's input and its mask. `ends` (n, 2) is the range that each row holds; a row of zeros is blank."""
        draw = Draws(self.rng, len(absorbance))
        mask = self._measured(ends, draw).astype(np.float32)
        values = self._view(absorbance)
        self._saturate(values)
        signal = self._strength(values, mask)
        blank = signal == 0
        signal[blank] = 1
        # Artefacts are drawn relative to the signal.
        noise = np.where(draw.chance(0.6), draw.log_uniform(0.08, 1.3), draw.log_uniform(0.003, 0.08))
        added = self._noise_in_light(values, noise * signal, draw) / signal
        boost = np.where(blank, noise * draw.log_uniform(0.2, 40), 1)
        self._add(added, self._air, draw.sometimes(0.4, 0.02, 1.5) * boost)
        self._add(added, self._fringes, draw.sometimes(0.27, 0.02, 1.5) * boost)
        self._add(added, self._ghosts, draw.sometimes(0.25, 0.08, 0.8) * boost.clip(max=1))
        self._add(added, self._ripples, draw.sometimes(0.35, 0.08, 0.45) * ~blank)
        # A background that was taken on the filter leaves its bands upside down. Where they point up, they are
        # kept faint, because they are then a material's own.
        self._add(added, self._backgrounds, -draw.sometimes(np.where(blank, 0.3, 0.22), 0.15, 1.4) * boost)
        self._add(added, self._filters, draw.sometimes(0.08, 0.05, 0.4) * ~blank)
        added += draw.rows(self._baselines) * (draw.log_uniform(0.1, 6) * boost)
        values += added * signal
        return self.normaliser(torch.from_numpy(values), torch.from_numpy(mask)), torch.from_numpy(mask)
