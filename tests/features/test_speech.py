import os
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
import soundfile
import soxr
from scipy.ndimage import maximum_filter1d
from scipy.signal import butter, lfilter, sosfilt

from tests.helpers import noise
from twinvoice import TwinvoiceError
from twinvoice.corpora.audio import level
from twinvoice.corpora.synthetic import generate
from twinvoice.features.speech import speech_mask

RATE = 16000
TIME = np.arange(6 * RATE) / RATE


def read(path):
    return level(soundfile.read(path, 8 * RATE, dtype="float32")[0])


def decibels(signal):
    """The power of each 10 ms, from that of the loud ones."""
    steps = signal[: len(signal) // 160 * 160].reshape(-1, 160)
    power = 10 * np.log10(steps.var(axis=1) + 1e-12)
    return power - np.percentile(power, 95)


def sine(hertz):
    return np.sin(2 * np.pi * np.cumsum(np.broadcast_to(hertz, TIME.shape)) / RATE)


def buzz(hertz):
    return sum(sine(hertz * harmonic) / harmonic for harmonic in range(1, 25))


def keys(*hertz):
    return sine(np.resize(hertz, 30).repeat(RATE // 5))


NOT_SPEECH = {
    "hiss": lambda: noise(6),
    "rumble": lambda: lfilter([1], [1, -0.99], noise(6)),
    "swelling noise": lambda: lfilter([1], [1, -0.9], noise(6)) * (1.2 + np.sin(3 * TIME)),
    "bursts of hiss": lambda: noise(6) * (TIME % 0.5 < 0.2),
    "clicks": lambda: np.arange(len(TIME)) % 5000 == 0,
    "mains hum": lambda: buzz(50),
    "wavering hum": lambda: buzz(120 + np.sin(TIME)),
    "hum switched on and off": lambda: buzz(100) * (TIME % 2 < 1),
    "tone": lambda: sine(1000),
    "siren": lambda: sine(900 + 400 * np.sin(3 * TIME)),
    "busy tone": lambda: (sine(480) + sine(620)) * (TIME % 1 < 0.5),
    "dialling": lambda: (keys(697, 941, 770, 852) + keys(1209, 1477, 1336)) * (TIME % 0.2 < 0.1),
}


@pytest.fixture(scope="module")
def utterances(tmp_path_factory):
    recordings = generate(tmp_path_factory.mktemp("utterances"), speakers=8, seconds=1, seed=0)
    return [read(each.path) for each in recordings if each.role == "train"]


@pytest.fixture(scope="module")
def readers(real_speech):
    return [read(roles["train"][1]) for roles in list(real_speech.values())[::2]]


@pytest.fixture(scope="module")
def paused(utterances):
    """Speech from 3 to 7 s and from 8 to 12 s, in 18 s of faint noise."""
    signal = 0.01 * noise(18)
    signal[3 * RATE : 7 * RATE] += utterances[0][: 4 * RATE]
    signal[8 * RATE : 12 * RATE] += utterances[1][: 4 * RATE]
    return signal


@pytest.mark.parametrize("hiss", [0, 0.03, 0.3])
@pytest.mark.parametrize("name", NOT_SPEECH)
def test_other_sounds_hold_no_speech(name, hiss):
    assert not speech_mask(level(NOT_SPEECH[name]().astype(np.float32)) + hiss * noise(6, seed=1), RATE).any()


def test_synthetic_voices_are_speech(utterances):
    assert min(speech_mask(signal, RATE).mean() for signal in utterances) > 0.85


def test_pauses_are_dropped_and_speech_is_kept(paused):
    mask = speech_mask(paused, RATE)
    assert not np.r_[mask[:290], mask[710:790], mask[1210:]].any()
    assert np.r_[mask[300:700], mask[800:1200]].mean() > 0.9


@pytest.mark.parametrize("rate", [8000, 11025, 22050, 44100, 96000])
def test_the_rate_hardly_matters(paused, rate):
    assert np.mean(speech_mask(soxr.resample(paused, RATE, rate), rate) == speech_mask(paused, RATE)) > 0.98


def test_level_and_threads_do_not_matter(paused):
    with ThreadPoolExecutor(4) as threads:
        masks = threads.map(lambda gain: speech_mask(paused * np.float32(gain), RATE), [1e-25, 1e-4, -3, 32768, 1e25])
    assert all(np.array_equal(mask, speech_mask(paused, RATE)) for mask in masks)


def test_a_long_signal_is_judged_alike_throughout(paused):
    masks = speech_mask(np.tile(paused, 8), RATE).reshape(8, -1)
    assert masks.any()
    assert (masks == masks[0]).all()


@pytest.mark.parametrize("rate", [8000, 11025, 16000, 44100])
@pytest.mark.parametrize("samples", [0, 1, 159, 160, 441, 1000, 22049])
def test_there_is_a_value_for_each_whole_step(rate, samples):
    for signal in np.zeros(samples, np.float32), np.ones(samples, np.float32), noise(2)[:samples]:
        mask = speech_mask(signal, rate)
        assert mask.dtype == bool
        assert mask.tolist() == [False] * (samples * 100 // rate)


def test_samples_that_are_not_numbers_are_refused():
    with pytest.raises(TwinvoiceError, match="NaN"):
        speech_mask(np.full(RATE, np.nan, np.float32), RATE)


@pytest.mark.parametrize(
    ("change", "weak_share"),
    [
        (lambda signal: signal, 0.95),
        (lambda signal: sosfilt(butter(4, (300, 3400), "bandpass", fs=RATE, output="sos"), signal), 0.9),
        (lambda signal: signal + 10 ** (-10 / 20) * noise(len(signal) / RATE), 0.85),
        (lambda signal: signal + noise(len(signal) / RATE), 0.7),
    ],
    ids=["clean", "telephone", "noise at 10 dB", "noise at 0 dB"],
)
def test_real_speech_is_kept_and_its_pauses_are_not(readers, change, weak_share):
    masks = [speech_mask(change(signal), RATE) for signal in readers]
    mask, power = np.concatenate(masks), np.concatenate([decibels(x) for x in readers])
    assert mask[power > -15].mean() > 0.97
    assert mask[(power > -25) & (power < -15)].mean() > weak_share
    assert mask[maximum_filter1d(power, 21) < -35].mean() < 0.1


@pytest.mark.parametrize("speed", [0.75, 1.6])
def test_deep_and_high_voices_are_speech(readers, speed):
    for signal in readers:
        shifted = soxr.resample(signal, RATE * speed, RATE)
        assert speech_mask(shifted, RATE)[decibels(shifted) > -15].mean() > 0.95


def test_a_recorded_dial_tone_and_room_hold_no_speech():
    if not (folder := os.environ.get("TWINVOICE_INPUTS")):
        pytest.skip("TWINVOICE_INPUTS is not set")
    tone, then_quiet = (
        speech_mask(*soundfile.read(Path(folder, name), dtype="float32"))
        for name in ("dial-tone.flac", "then-quiet.flac")
    )
    assert not tone.any()
    assert not then_quiet[-1190:].any()
    assert then_quiet[:-1200].mean() > 0.7
