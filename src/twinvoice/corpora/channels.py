"""What lines, codecs, noise and rooms do to a signal. Each function takes it, its rate and a random generator."""

from collections.abc import Sequence
from functools import cache
from io import BytesIO

import numpy as np

from twinvoice.corpora.audio import level, resample

LINE_RATE = 8000


@cache
def _line_filter() -> np.ndarray:
    from scipy.signal import butter

    return butter(4, (300, 3400), "bandpass", fs=LINE_RATE, output="sos")


def _line(signal: np.ndarray, rate: int) -> np.ndarray:
    """300 to 3,400 Hz at 8 kHz, with a peak of 1."""
    from scipy.signal import sosfilt

    line = sosfilt(_line_filter(), resample(signal, rate, LINE_RATE))
    return line / np.abs(line).max()


def telephone(signal: np.ndarray, rate: int, _rng: np.random.Generator) -> np.ndarray:
    """A telephone line in 8-bit mu-law, brought back to `rate`."""
    import librosa

    coded = librosa.mu_compress(_line(signal, rate), mu=255, quantize=False)
    line = librosa.mu_expand(np.round(coded * 127) / 127, mu=255, quantize=False)
    return resample(line.astype(np.float32), LINE_RATE, rate)


def gsm(signal: np.ndarray, rate: int, _rng: np.random.Generator) -> np.ndarray:
    """A telephone line through the GSM 06.10 codec, brought back to `rate`."""
    import soundfile

    line, file = _line(signal, rate) / 2, BytesIO()
    soundfile.write(file, line, LINE_RATE, "GSM610", format="WAV")
    file.seek(0)
    return resample(soundfile.read(file, len(line), dtype="float32")[0], LINE_RATE, rate)


def encode(signal: np.ndarray, rate: int, _rng: np.random.Generator, *, codec: str, bits: int) -> np.ndarray:
    """Through one of FFmpeg's codecs at 16 kHz, at `bits` a second."""
    import av

    samples, file = resample(signal / (2 * np.abs(signal).max()), rate, 16000), BytesIO()
    with av.open(file, "w", "matroska") as container:
        stream = container.add_stream(codec, 16000, layout="mono", bit_rate=bits)
        assert isinstance(stream, av.AudioStream)
        frame = av.AudioFrame.from_ndarray(samples[None], "flt", "mono")
        frame.sample_rate = 16000
        container.mux([*stream.encode(frame), *stream.encode(None)])
    file.seek(0)
    with av.open(file, "r") as container:
        frames = list(container.decode(audio=0))
    return resample(np.concatenate([each.to_ndarray()[0] for each in frames]), frames[0].rate, rate)[: len(signal)]


def _mixed(signal: np.ndarray, noise: np.ndarray, snr_db: float) -> np.ndarray:
    """With `noise`, of unit power, `snr_db` below the mean power of the signal."""
    return signal + np.float32(np.sqrt(np.mean(signal**2)) * 10 ** (-snr_db / 20)) * noise


def white_noise(signal: np.ndarray, _rate: int, rng: np.random.Generator, *, snr_db: float) -> np.ndarray:
    return _mixed(signal, rng.standard_normal(len(signal), np.float32), snr_db)


def clatter(signal: np.ndarray, rate: int, rng: np.random.Generator, *, snr_db: float) -> np.ndarray:
    """Three knocks a second at random times, each ringing briefly at pitches of its own, as dishes do."""
    time, knocks = np.arange(round(0.2 * rate)) / rate, np.zeros(len(signal) + rate, np.float32)
    for start in rng.integers(len(signal), size=max(1, 3 * len(signal) // rate)):
        tones = np.sin(2 * np.pi * np.outer(rng.uniform(200, 0.4 * rate, 4), time)).sum(axis=0)
        ring = (tones + rng.standard_normal(len(time))) * np.exp(-time / rng.uniform(0.005, 0.04))
        knocks[start : start + len(time)] += rng.uniform(0.3, 1) * ring
    return _mixed(signal, 10 * level(knocks[: len(signal)]), snr_db)


def babble(signal: np.ndarray, talkers: Sequence[np.ndarray], rng: np.random.Generator, snr_db: float) -> np.ndarray:
    """Under all the talkers at once, each from a random point."""
    voices = [np.resize(np.roll(talker, rng.integers(len(talker))), len(signal)) for talker in talkers]
    return _mixed(signal, 10 * level(np.sum(voices, axis=0)), snr_db)


def reverberate(signal: np.ndarray, rate: int, rng: np.random.Generator, *, seconds: float) -> np.ndarray:
    """A room whose echoes fall by 60 dB in `seconds`, and together are as strong as the direct sound."""
    from scipy.signal import fftconvolve

    length = round(seconds * rate)
    response = rng.standard_normal(length, np.float32) * np.logspace(0, -3, length, dtype=np.float32)
    response /= np.linalg.norm(response)
    response[0] = 1
    return fftconvolve(signal, response)[: len(signal)]


def pause(signal: np.ndarray, rate: int, rng: np.random.Generator, *, seconds: float) -> np.ndarray:
    """Followed by faint hiss, 40 dB below it."""
    hiss = rng.standard_normal(round(seconds * rate), np.float32) * np.sqrt(np.mean(signal**2)) / 100
    return np.concatenate([signal, hiss])


def shorten(signal: np.ndarray, rate: int, _rng: np.random.Generator, *, seconds: float) -> np.ndarray:
    """The middle of the segment."""
    start = max(0, (len(signal) - round(seconds * rate)) // 2)
    return signal[start : start + round(seconds * rate)]
