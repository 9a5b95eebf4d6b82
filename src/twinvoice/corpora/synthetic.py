"""Seeded synthetic voices from a source-filter model, so that the pipeline runs with no download.

They are made distinct and steady enough for the papers' systems to work on them, so no figure on them says
anything about real speech.
"""

import hashlib
from collections.abc import Container
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import soundfile

from twinvoice.compiled import compiled
from twinvoice.corpora.manifest import CROSS, TEST, TRAIN, Recording
from twinvoice.parallel import each

RATE = 16000
STEP = 80  # samples between updates of the tract and the source
# Three formants in hertz for each sound, then how voiced and how noisy it is.
_SOUNDS = np.array(
    [
        [280, 2250, 2950, 1.0, 0.0],
        [400, 1950, 2550, 1.0, 0.0],
        [540, 1800, 2480, 1.0, 0.0],
        [670, 1680, 2420, 1.0, 0.0],
        [720, 1120, 2450, 1.0, 0.0],
        [570, 880, 2420, 1.0, 0.0],
        [440, 1050, 2260, 1.0, 0.0],
        [310, 900, 2250, 1.0, 0.0],
        [500, 1450, 2450, 0.8, 0.0],
        [470, 1330, 1700, 0.8, 0.0],
        [260, 1200, 2300, 0.35, 0.0],
        [1400, 2900, 4300, 0.0, 0.05],
        [1700, 2300, 3100, 0.0, 0.06],
        [350, 1700, 3300, 0.2, 0.03],
        [500, 1500, 2500, 0.0, 0.001],
    ]
)


@dataclass(frozen=True)
class _Voice:
    formants: np.ndarray  # sounds by five, in hertz
    bandwidths: np.ndarray
    pitch: float
    open_share: float  # of each glottal period
    breath: float

    @classmethod
    def draw(cls, rng: np.random.Generator, sex: str) -> "_Voice":
        tract = (1.16 if sex == "F" else 1.0) * rng.lognormal(0, 0.06)
        formants = np.hstack([_SOUNDS[:, :3], np.tile([3500.0, 4600.0], (len(_SOUNDS), 1))])
        habits = rng.lognormal(0, 0.07, 5) * rng.lognormal(0, 0.03, formants.shape)
        return cls(
            formants * tract * habits,
            np.array([80, 110, 160, 240, 320]) * rng.lognormal(0, 0.3, 5),
            (205 if sex == "F" else 118) * rng.lognormal(0, 0.11),
            rng.uniform(0.45, 0.75),
            0.02 * rng.lognormal(0, 0.4),
        )


@compiled(fastmath=True)
def _speak(
    pitch: np.ndarray,
    voicing: np.ndarray,
    hiss: np.ndarray,
    poles: np.ndarray,
    open_share: float,
    noise: np.ndarray,
) -> np.ndarray:
    """Glottal pulses and noise through five resonators; `poles` is steps by five by (gain, a1, a2)."""
    out = np.empty(len(noise), np.float32)
    past = np.zeros((5, 2))
    phase = 0.0
    for n in range(len(noise)):
        step = n // STEP
        phase += pitch[step]
        if phase >= 1.0:
            phase -= 1.0
        t = phase / open_share
        value = (voicing[step] * (2 * t - 3 * t * t) if t < 1.0 else 0.0) + hiss[step] * noise[n]
        for k in range(5):
            value = poles[step, k, 0] * value + poles[step, k, 1] * past[k, 0] + poles[step, k, 2] * past[k, 1]
            past[k, 1] = past[k, 0]
            past[k, 0] = value
        out[n] = value
    return out


def _utterance(voice: _Voice, channel: np.ndarray, steps: int, rng: np.random.Generator) -> np.ndarray:
    count = steps // 10 + 2
    # Every sound is used once before any comes again, so that two segments differ by voice more than by content.
    rounds = [rng.permutation(len(_SOUNDS)) for _ in range(count // len(_SOUNDS) + 1)]
    sounds = np.concatenate(rounds)[:count]
    ends = np.cumsum(rng.integers(12, 36, count))
    knots = np.column_stack([ends - 8, ends]).ravel()  # hold a sound, then glide to the next

    def track(targets: np.ndarray) -> np.ndarray:
        return np.interp(np.arange(steps), knots, np.repeat(targets, 2)[1:][np.r_[: 2 * count - 1, -1]])

    formants = voice.formants[sounds] * rng.lognormal(0, 0.03, (count, 5)) * rng.lognormal(0, 0.012, 5)
    angle = 2 * np.pi / RATE * np.minimum(np.column_stack([track(column) for column in formants.T]), 7500)
    radius = np.exp(-np.pi * voice.bandwidths / RATE)
    a1, a2 = 2 * radius * np.cos(angle), np.broadcast_to(-(radius**2), angle.shape)
    stress = rng.lognormal(0, 0.3, count)
    voicing = track(_SOUNDS[sounds, 3] * stress)
    speech = _speak(
        track(voice.pitch * rng.lognormal(0, 0.06) * rng.lognormal(0, 0.1, count)) / RATE,
        voicing,
        track(_SOUNDS[sounds, 4] * stress) + voice.breath * rng.lognormal(0, 0.15) * voicing,
        np.stack([1 - a1 - a2, a1, a2], axis=2),
        voice.open_share * rng.lognormal(0, 0.05),
        rng.random(steps * STEP, np.float32) * 2 - 1,
    )
    speech = np.convolve(speech, (channel + rng.normal(0, 0.02, len(channel))).astype(np.float32), "same")
    speech /= speech.std()
    # The resonators end near 5 kHz, which would pass for the cliff of a narrow recording. Real speech hisses on above.
    treble = np.diff(rng.random(len(speech) + 4, np.float32), 4)
    speech += treble * (voice.breath * (3 * voicing + track(100 * _SOUNDS[sounds, 4]))).repeat(STEP).astype(np.float32)
    speech += (rng.random(len(speech), np.float32) - 0.5) * np.float32(0.06 * rng.lognormal(0, 0.3))
    return (speech * (16000 / np.abs(speech).max())).astype(np.int16)


def sexes(speakers: int) -> dict[str, str]:
    """The sex of each voice, by name."""
    return {f"synthetic-{number:04d}": "FM"[number % 2] for number in range(speakers)}


def generate(
    folder: Path, *, speakers: int, seconds: float, seed: int, only: Container[str] | None = None
) -> list[Recording]:
    """Write at least `seconds` of speech for each role of each speaker, half of them women.

    Two speakers in five also get a second session, through another channel. A voice depends only on
    the seed and its number, so a smaller corpus is part of a larger one, and `only` may name some voices.
    """
    everyone = list(sexes(speakers).items())
    numbers = [number for number, (name, _) in enumerate(everyone) if only is None or name in only]

    def write(number: int) -> list[Recording]:
        rng = np.random.default_rng([seed, number])
        name, sex = everyone[number]
        voice = _Voice.draw(rng, sex)
        home, away = np.eye(6)[0] + rng.normal(0, 0.08, (2, 6))
        (folder / name).mkdir(parents=True, exist_ok=True)
        recordings: list[Recording] = []
        for role in (TRAIN, TEST, CROSS) if number % 10 < 4 else (TRAIN, TEST):
            spoken = 0.0
            while spoken < seconds:
                samples = _utterance(voice, away if role == CROSS else home, int(rng.integers(800, 1600)), rng)
                path = folder.resolve() / name / f"{len(recordings):03d}.wav"
                soundfile.write(path, samples, RATE)
                checksum = hashlib.md5(samples.astype("<i2").tobytes(), usedforsecurity=False).hexdigest()
                recordings.append(Recording(str(path), name, sex, role, name=f"{name}/{path.name}", pcm_md5=checksum))
                spoken += len(samples) / RATE
        return recordings

    return [recording for voice in each(write, numbers, "voices") for recording in voice]
