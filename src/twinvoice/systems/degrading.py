"""Random recordings of the same speech, simulated on its power spectra: frames by bands, from low to high.

They pass through a room, a crowd, a microphone, a filter, a coder and noise, in that order. Each step costs a few
products a frame, so every speaker can be trained under all of them.
"""

from dataclasses import dataclass
from functools import cache, lru_cache

import numpy as np

from twinvoice.features.framing import FrontEnd, cosine_basis

_NEPERS_PER_DB = np.log(10) / 10
_HISS_SECONDS = 30
# The shares of copies that get each step
_ROOMS, _CROWDS, _FILTERS, _CODERS, _NOISES = 0.15, 0.2, 0.25, 0.25, 0.8
_TALKER_SHIFTS = (-0.12, -0.09, -0.06, 0.06, 0.09, 0.12)
_NOISE_RANGE_DB = 30


@lru_cache(maxsize=16)
def _hiss(front_end: FrontEnd) -> tuple[np.ndarray, np.ndarray]:
    """White noise through the front end: its mean power in each band, and its frames relative to that."""
    noise = np.random.default_rng(0).standard_normal(_HISS_SECONDS * front_end.rate, np.float32)
    power = np.exp(front_end(noise))
    return power.mean(axis=0), power / power.mean(axis=0)


@cache
def _blur(bands: int, width: int) -> np.ndarray:
    weights = np.exp(-0.5 * ((np.arange(bands)[:, None] - np.arange(bands)) / width) ** 2)
    return (weights / weights.sum(axis=0)).astype(np.float32)


@cache
def warp(bands: int, shift: float) -> np.ndarray:
    """Moves a spectrum by `shift` of its width, less so in the lowest quarter, as another tract would."""
    index = np.arange(bands)
    source = np.clip(index + shift * bands * np.minimum(1, 4 * (index + 1) / bands), 0, bands - 1)
    return np.maximum(0, 1 - np.abs(index[:, None] - source)).astype(np.float32)


@dataclass(frozen=True)
class Degrader:
    front_end: FrontEnd  # it gives log spectra
    colour: float  # the size of a microphone's gains, in nepers of power
    margin_db: float  # how far below the speech the loudest noise lies
    rng: np.random.Generator

    def _flicker(self, frames: int) -> np.ndarray:
        """How the power of a steady noise varies about its mean."""
        flicker = _hiss(self.front_end)[1]
        return flicker.take(self.rng.integers(len(flicker)) + np.arange(frames), axis=0, mode="wrap")

    def _curve(self, bands: int) -> np.ndarray:
        """Smooth random log gains."""
        terms = min(8, bands - 1)
        amounts = self.rng.standard_normal(terms) / np.sqrt(np.arange(1, terms + 1))
        return cosine_basis(bands, terms) @ amounts * np.sqrt(bands / 2)

    def _room(self, power: np.ndarray) -> np.ndarray:
        """Echoes that fall by 60 dB in 0.2 to 0.8 s."""
        from scipy.signal import lfilter

        decay = 10 ** (-6 / (self.front_end.frames_per_second * self.rng.uniform(0.2, 0.8)))
        echoes = lfilter([0, 1 - decay], [1, -decay], power, axis=0) * 10 ** self.rng.uniform(-1, 0.3)
        return power + echoes.astype(np.float32) * self._flicker(len(power))

    def _crowd(self, power: np.ndarray) -> np.ndarray:
        """Others talk 5 to 20 dB below. Each is this speech from another moment, warped into another voice."""
        frames, bands = power.shape
        shifts = self.rng.choice(_TALKER_SHIFTS, self.rng.integers(3, 7), replace=False)
        talkers = [np.roll(power, self.rng.integers(frames), axis=0) @ warp(bands, shift) for shift in shifts]
        gains = np.exp(0.7 * self._curve(bands) - _NEPERS_PER_DB * self.rng.uniform(5, 20))
        return power + np.mean(talkers, axis=0) * gains.astype(np.float32) * self._flicker(frames)

    def _filter(self, bands: int) -> np.ndarray:
        """Log gains that fall away at both ends, as on a telephone line."""
        place = np.linspace(0, 1, bands)
        low = np.maximum(1 - place / self.rng.uniform(0.02, 0.15), 0) * self.rng.uniform(0, 35)
        high = np.maximum(1 - (1 - place) / self.rng.uniform(0.02, 0.3), 0) * self.rng.uniform(0, 35)
        return -_NEPERS_PER_DB * (low + high)

    def _coder(self, power: np.ndarray) -> np.ndarray:
        """Noise that follows each frame's envelope, and so fills the gaps between harmonics."""
        frames, bands = power.shape
        envelope = np.log(power) @ _blur(bands, int(self.rng.integers(2, 7)))
        gains = np.linspace(-1, 1, bands) * self.rng.uniform(0, 1.5) - _NEPERS_PER_DB * self.rng.uniform(-3, 10)
        return power + np.exp(envelope + gains.astype(np.float32)) * self._flicker(frames)

    def _noise(self, power: np.ndarray) -> np.ndarray:
        """Steady noise from rumble to hiss, whose shape owes nothing to the speech."""
        (frames, bands), white = power.shape, _hiss(self.front_end)[0]
        shape = np.exp(0.5 * self._curve(bands) - np.linspace(-1, 1, bands) * self.rng.uniform(-1, 4))
        widths = np.linspace(1, 3, bands)  # higher bands span more hertz
        as_loud = shape * ((power.mean(axis=0) / white) @ widths) / (shape @ widths)
        below_db = self.margin_db + self.rng.uniform(0, _NOISE_RANGE_DB)
        return power + (as_loud * white * 10 ** (-below_db / 10)).astype(np.float32) * self._flicker(frames)

    def __call__(self, spectra: np.ndarray) -> np.ndarray:
        """One degraded copy of log spectra."""
        power, bands = np.exp(spectra), spectra.shape[1]
        room, crowd, filtered, coded, noisy = self.rng.random(5) < (_ROOMS, _CROWDS, _FILTERS, _CODERS, _NOISES)
        if room:
            power = self._room(power)
        if crowd:
            power = self._crowd(power)
        gains = self.colour * self._curve(bands) + (self._filter(bands) if filtered else 0)
        power = power * np.exp(gains).astype(np.float32)
        if coded:
            power = self._coder(power)
        return np.log(self._noise(power) if noisy and not crowd else power)
