"""Decoding, speech detection and copy detection against their peers."""

import tempfile
from collections.abc import Iterator
from functools import partial
from itertools import combinations
from pathlib import Path

import av
import numpy as np
import soundfile
import soxr
import webrtcvad
from scipy import fft

from benchmarks.harness import Comparison, race, race_the_fastest
from benchmarks.inputs import RATE, sources, speech
from twinvoice.corpora.decoding import decode
from twinvoice.corpora.fingerprints import Listener
from twinvoice.corpora.matching import THOROUGH, find_matches
from twinvoice.corpora.spans import Block
from twinvoice.features.speech import STEPS_PER_SECOND, speech_mask
from twinvoice.parallel import core_count

Pairs = set[tuple[int, int]]
_STEP = RATE // STEPS_PER_SECOND


def _decoded(path: str) -> np.ndarray:
    return np.concatenate([chunk.samples[0] for chunk in decode(path)])


def _by_soundfile(path: str) -> np.ndarray:
    return soundfile.read(path, dtype="float32")[0]


def _by_pyav(path: str) -> np.ndarray:
    with av.open(path) as container:
        samples = np.concatenate([frame.to_ndarray()[0] for frame in container.decode(audio=0)])
    return samples / np.float32(32768) if samples.dtype == np.int16 else samples


def decoding(seed: int) -> Iterator[Comparison]:
    for source in sources():
        signal = np.concatenate(speech(source, seed)[0])
        for suffix in "wav", "flac", "mp3":
            with tempfile.TemporaryDirectory() as folder:
                path = str(Path(folder) / f"speech.{suffix}")
                soundfile.write(path, signal / (2 * np.abs(signal).max()), RATE)
                peers = {"soundfile": partial(_by_soundfile, path), "PyAV": partial(_by_pyav, path)}
                peer, times, (ours, theirs) = race_the_fastest(partial(_decoded, path), peers, seconds=0.5)
            gap = np.abs(ours - theirs).max() if len(ours) == len(theirs) else np.inf
            data = f"108 s of {suffix.upper()}, {source}"
            yield Comparison("decode", data, peer, *times, None, f"within {gap:.0e}", gap < 1e-4)


def _by_webrtc(signal: np.ndarray) -> np.ndarray:
    """In its longest frames, which is its fastest way, and at its strictest."""
    detector, length = webrtcvad.Vad(3), 3 * _STEP
    frames = (signal / np.abs(signal).max() * 16384).astype(np.int16).reshape(-1, length)
    return np.repeat([detector.is_speech(frame.tobytes(), RATE) for frame in frames], 3)


def detection(seed: int) -> Iterator[Comparison]:
    """Each segment is followed by 3 s without speech, and all lies in noise 15 dB below the speech."""
    for source in sources():
        segments = np.array(speech(source, seed)[0])
        clean = np.pad(segments, ((0, 0), (0, 3 * RATE))).ravel()
        noise = np.random.default_rng(seed).normal(0, segments.std() * 10 ** (-15 / 20), len(clean))
        signal = (clean + noise).astype(np.float32)
        levels = clean.reshape(-1, _STEP).std(axis=1)
        spoken, pause = levels > segments.std() / 2, levels == 0
        times, masks = race(partial(speech_mask, signal, RATE), partial(_by_webrtc, signal))
        kept, dropped = [mask[spoken].mean() for mask in masks], [1 - mask[pause].mean() for mask in masks]
        answers = f"{kept[0]:.0%} and {kept[1]:.0%} of loud speech kept, "
        answers += f"{dropped[0]:.0%} and {dropped[1]:.0%} of pauses dropped"
        data, peer = f"144 s in noise, {source}", "WebRTC's detector"
        yield Comparison("speech_mask", data, peer, *times, None, answers, min(kept[0], dropped[0]) > 0.8)


def _by_fingerprint(signals: list[np.ndarray]) -> Pairs:
    prints = []
    for signal in signals:
        listener = Listener()
        listener.hear(Block(signal, RATE))
        prints.append(listener.fingerprint())
    matches = find_matches(prints, range(len(prints)), THOROUGH)
    return {(min(each.first, each.second), max(each.first, each.second)) for each in matches}


def _by_correlation(signals: list[np.ndarray]) -> Pairs:
    """The peak of every pair's normalised cross-correlation, at 4 kHz."""
    low = [soxr.resample(signal, RATE, 4000, "LQ") for signal in signals]
    size = fft.next_fast_len(2 * max(map(len, low)), real=True)
    spectra = np.array([fft.rfft(x / np.linalg.norm(x), size) for x in low])
    peaks = [
        np.abs(fft.irfft(spectra[first + 1 :] * spectra[first].conj(), size, workers=core_count())).max(axis=1)
        for first in range(len(low) - 1)
    ]
    pairs = combinations(range(len(low)), 2)
    return {pair for pair, peak in zip(pairs, np.concatenate(peaks), strict=True) if peak > 0.5}


def copies(seed: int) -> Iterator[Comparison]:
    """Every sixth recording has a copy that is trimmed, quieter and in noise."""
    for source in sources():
        rng = np.random.default_rng(seed)
        signals, planted = [x for voice in speech(source, seed)[:5] for x in voice], set()
        for original in range(0, len(signals), 6):
            trimmed = signals[original][rng.integers(RATE) :]
            planted.add((original, len(signals)))
            signals.append((0.3 * trimmed + rng.normal(0, 0.03 * trimmed.std(), len(trimmed))).astype(np.float32))
        times, found = race(partial(_by_fingerprint, signals), partial(_by_correlation, signals))
        right, wrong = [len(each & planted) for each in found], [len(each - planted) for each in found]
        answers = f"{right[0]} and {right[1]} of {len(planted)} copies found, {wrong[0]} and {wrong[1]} false"
        data, peer = f"{len(signals)} recordings of 9 s, {source}", "cross-correlation of every pair, by SciPy"
        yield Comparison("find_matches", data, peer, *times, None, answers, found[0] == planted)
