import logging

import numpy as np
import pytest
import soundfile
import soxr
from scipy.signal import butter, sosfilt

from tests.helpers import noise, write
from twinvoice.corpora import channels
from twinvoice.corpora.audio import inspect, true_rate
from twinvoice.corpora.conditions import CONDITIONS
from twinvoice.corpora.manifest import TEST, Recording
from twinvoice.corpora.prepare import CorpusSettings, verify
from twinvoice.corpora.segmentation import Segmentation, segment
from twinvoice.features.reach import Reach

RNG = np.random.default_rng(0)


@pytest.mark.parametrize("saved_at", [16000, 22050, 44100, 48000])
@pytest.mark.parametrize("recorded_at", [8000, 11025, 16000])
def test_sound_that_was_resampled_upward_keeps_its_first_rate(tmp_path, recorded_at, saved_at):
    sound = soxr.resample(noise(3, rate=recorded_at), recorded_at, saved_at)
    recording = inspect(Recording(str(write(tmp_path / "a.wav", sound, saved_at))))
    assert min(true_rate([recording]), 16000) == recorded_at


def test_a_slope_is_no_cliff(tmp_path):
    muffled = sosfilt(butter(2, 1000, fs=16000, output="sos"), noise(3))
    assert true_rate([inspect(Recording(str(write(tmp_path / "a.wav", muffled))))]) == 16000


def test_one_speaker_on_a_telephone_sets_the_rate_of_the_corpus(four_voices, tmp_path, caplog):
    plan = Segmentation(4, 3, 2, 2)
    assert segment(verify(CorpusSettings().at(four_voices[0])), plan).rate == 16000
    for path in four_voices[0].glob("*/*"):
        samples = soundfile.read(path, dtype="float32")[0]
        heard = channels.telephone(samples, 16000, RNG) / 2 if path.parent.name == "c" else samples
        write(tmp_path / path.parent.name / path.name, heard)
    with caplog.at_level(logging.INFO, "twinvoice"):
        assert segment(verify(CorpusSettings().at(tmp_path)), plan).rate == 8000
    assert "the sound of 'c' reaches no higher" in caplog.text


def gentle_line(x):
    return sosfilt(butter(4, (300, 3400), "bandpass", fs=16000, output="sos"), x).astype(np.float32)


@pytest.mark.parametrize(
    ("change", "low", "high"),
    [
        (lambda x: x, 6500, 8000),
        (lambda x: channels.white_noise(x, 16000, RNG, snr_db=10), 6500, 8000),
        (lambda x: channels.encode(x, 16000, RNG, codec="libmp3lame", bits=24000), 5000, 6000),
        (lambda x: channels.gsm(x, 16000, RNG), 3000, 4000),
        (lambda x: channels.white_noise(channels.telephone(x, 16000, RNG), 16000, RNG, snr_db=20), 3000, 4000),
        (gentle_line, 3000, 4750),
    ],
)
def test_the_reach_of_real_speech(real_speech, change, low, high):
    files = [max(roles["train"], key=lambda path: path.stat().st_size) for roles in list(real_speech.values())[::2]]
    reaches = np.array([Reach()(change(soundfile.read(file, 96000, dtype="float32")[0]))[0, 0] for file in files])
    assert np.mean((low <= reaches) & (reaches <= high)) >= 0.85


@pytest.mark.parametrize("name", [name for name, each in CONDITIONS.items() if each.is_changed and name != "short_3s"])
def test_every_condition_changes_the_sound_alike_each_time(corpus, name):
    take, *others = (speaker.takes[TEST] for speaker in corpus.speakers)
    once, again = (next(CONDITIONS[name].segments(take, others)) for _ in range(2))
    plain = next(take.segments())
    assert once.dtype == np.float32 and np.array_equal(once, again)
    assert np.std(once) == pytest.approx(0.1, rel=0.01)
    assert len(once) != len(plain) or np.std(once - plain) > 0.003


@pytest.mark.parametrize("name", ["babble_10db", "clatter_10db", "noise_10db"])
def test_noise_lies_as_far_below_the_speech_as_its_name_says(corpus, name):
    take, *others = (speaker.takes[TEST] for speaker in corpus.speakers)
    plain, mixed = next(take.segments()), next(CONDITIONS[name].segments(take, others))
    speech = plain * (mixed @ plain) / (plain @ plain)
    assert 20 * np.log10(np.std(speech) / np.std(mixed - speech)) == pytest.approx(10, abs=0.5)
