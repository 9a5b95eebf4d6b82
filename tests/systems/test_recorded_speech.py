"""The recogniser on real speech that came over a line, through noise, or with pauses."""

import logging
from dataclasses import replace
from functools import cache

import numpy as np
import pytest
import soundfile

import twinvoice
from tests.helpers import noise, write
from twinvoice import Recognizer, TwinvoiceError
from twinvoice.corpora import channels
from twinvoice.corpora.audio import inspect, read_sound, resample
from twinvoice.corpora.manifest import Recording
from twinvoice.params import load_params
from twinvoice.systems import model
from twinvoice.systems.inputs import Sound
from twinvoice.systems.pauses import without_pauses

pytestmark = pytest.mark.usefixtures("one_thread")

WAYS = {
    "clean": lambda x, rate, rng: x,
    "telephone": channels.telephone,
    "gsm": channels.gsm,
    "mp3": lambda *given: channels.encode(*given, codec="libmp3lame", bits=24000),
    "babble": lambda x, rate, rng: channels.babble(x, [x[::-1]] * 6, rng, 10),
    "noise": lambda *given: channels.white_noise(*given, snr_db=10),
    "pauses": lambda *given: channels.pause(*given, seconds=12),
}
NAMES = ["121", "237", "260", "1089", "1284", "1580"]


def recorded(source, way, target, seconds=-1):
    samples = soundfile.read(source, max(seconds * 16000, -1), dtype="float32")[0]
    heard = WAYS[way](samples, 16000, np.random.default_rng(len(samples)))
    return write(target, heard / np.abs(heard).max() / 2)


def enrolled(real_speech, folder, way="clean"):
    """The first of the six is recorded in this way."""
    for name in NAMES:
        for path in real_speech[name]["train"]:
            recorded(path, way if name == NAMES[0] else "clean", folder / "voices" / name / f"{path.stem}.wav")
    return twinvoice.enroll(folder / "voices")


@pytest.fixture(scope="module")
def calls(real_speech, tmp_path_factory):
    """For a way of recording, six seconds of each speaker."""
    longest = {name: max(roles["test"], key=lambda path: path.stat().st_size) for name, roles in real_speech.items()}

    @cache
    def record(way):
        folder = tmp_path_factory.mktemp(way)
        return {name: recorded(path, way, folder / f"{name}.wav", 6) for name, path in longest.items()}

    return record


def answers(recognizer, calls):
    """How many of the six are named rightly, how many wrongly, and how many of the 44 strangers get in."""
    heard = {name: recognizer.identify(path).speaker for name, path in calls.items()}
    own = {name: heard.pop(name) for name in NAMES}
    right = sum(answer == name for name, answer in own.items())
    return right, sum(map(bool, own.values())) - right, sum(map(bool, heard.values()))


@pytest.fixture(scope="module")
def clean(real_speech, tmp_path_factory):
    return enrolled(real_speech, tmp_path_factory.mktemp("clean"))


@pytest.mark.parametrize("way", WAYS)
def test_people_enrolled_from_clean_speech_are_known_however_they_call(clean, calls, way):
    right, wrong, strangers = answers(clean, calls(way))
    assert right >= (4 if way == "gsm" else 5) and wrong == 0 and strangers <= 3


@pytest.mark.parametrize("way", ["gsm", "mp3", "noise", "pauses"])
def test_one_odd_enrolment_draws_nobody_who_is_recorded_alike(real_speech, calls, tmp_path, way):
    enrolled(real_speech, tmp_path, way).save(tmp_path / "model.npz")
    recognizer = Recognizer.load(tmp_path / "model.npz")
    right, wrong, strangers = answers(recognizer, calls(way))
    assert right >= (3 if way == "gsm" else 4) and wrong == 0 and strangers <= 3  # in one band, these six are alike
    for name in NAMES:
        scores = recognizer.scores(calls(way)[name])
        assert max(scores, key=scores.get) == name
    handicapped = [recognizer.speakers[number] for number in np.flatnonzero(recognizer.bands[0].handicaps)]
    assert handicapped == (NAMES[:1] if way in ("gsm", "mp3") else [])
    assert (len(recognizer.bands[0].system.chains) == 1) == (way == "gsm")  # a telephone has no bass for `low`


def test_the_shared_examples_are_named(clean, inputs):
    for name in "then-quiet.flac", "24kbps.mp3", "telephone-16k.flac":
        assert clean.identify(inputs / name).speaker == "237"


def test_a_pause_is_cut_out_and_the_speech_around_it_is_kept(real_speech, tmp_path):
    speech = soundfile.read(max(real_speech["237"]["train"], key=lambda path: path.stat().st_size), 80000)[0]
    sound = np.concatenate([noise(70) / 300, speech, noise(5, 1) / 300, speech])
    recording, speaks = without_pauses(inspect(Recording(str(write(tmp_path / "a.wav", sound)))))
    heard = np.concatenate(list(read_sound([recording], 16000)))
    assert speaks and 9 < recording.sound_seconds < 11.5
    assert len(heard) / 16000 == pytest.approx(recording.sound_seconds, abs=0.001)
    assert np.sum(heard**2) == pytest.approx(2 * np.sum(speech**2), rel=0.01)


def test_enrolment_leaves_out_and_names_a_file_with_no_speech(four_voices, tmp_path, caplog):
    for path in four_voices[0].glob("[ab]/*"):
        write(tmp_path / path.parent.name / path.name, soundfile.read(path)[0])
    plain = twinvoice.enroll(tmp_path, "gmm")
    write(tmp_path / "a" / "room.wav", noise(30) / 10)
    with caplog.at_level(logging.INFO, "twinvoice"):
        with_room = twinvoice.enroll(tmp_path, "gmm")
    assert "holds no speech" in caplog.text and "room.wav" in caplog.text
    assert with_room.scores(path) == plain.scores(path)
    write(tmp_path / "c" / "room.wav", noise(30, 1) / 10)
    with pytest.raises(TwinvoiceError, match=r"too little speech.*'c' has 0\.0 s"):
        twinvoice.enroll(tmp_path, "gmm")


def test_a_part_has_no_say_on_a_clip_that_lacks_its_band(clean, real_speech):
    (band,) = clean.bands
    wide = soundfile.read(real_speech["237"]["test"][0], dtype="float32")[0]
    line_alone = replace(band.system, chains=band.system.chains[:1])

    def scores(system, signal):
        return model.scorer(system, band.state)(lambda each: [each.item(each.frames(Sound(signal, 16000)))])

    narrow = channels.telephone(wide, 16000, None)
    np.testing.assert_allclose(scores(band.system, narrow), scores(line_alone, narrow), rtol=1e-6)
    assert not np.allclose(scores(band.system, wide), scores(line_alone, wide), atol=0.01)
    with_bass, two = resample(resample(wide, 16000, 8000), 8000, 16000), band.system.within(4000)
    np.testing.assert_allclose(scores(band.system, with_bass), scores(two, with_bass), rtol=1e-6)
    assert not np.allclose(scores(two, with_bass), scores(line_alone, with_bass), atol=0.01)


@pytest.mark.parametrize(("way", "share"), [("clean", "clean"), ("noise", "noisy"), ("babble", "crowded")])
def test_surroundings_are_told_apart(settings, real_speech, tmp_path, way, share):
    described = settings.catalogue.input("mel_covariance")
    longest = [max(real_speech[name]["train"], key=lambda path: path.stat().st_size) for name in NAMES]
    signals = [soundfile.read(recorded(path, way, tmp_path / "a.wav", 6), dtype="float32")[0] for path in longest]
    vectors = np.vstack([described.item(described.frames(Sound(signal, 16000))) for signal in signals])
    assert getattr(described.embedding.surroundings(vectors), share).mean() > 0.7


def test_a_fading_part_loses_that_share_of_its_say_in_noise(clean, real_speech):
    (band,), wide = clean.bands, soundfile.read(real_speech["237"]["train"][0], dtype="float32")[0]
    sound = Sound(channels.white_noise(wide, 16000, np.random.default_rng(0), snr_db=5), 16000)

    def scores(fade):
        system = replace(band.system, chains=(*band.system.chains[:-1], replace(band.system.chains[-1], fade=fade)))
        return model.scorer(system, band.state)(lambda each: [each.item(each.frames(sound))])

    say = scores(0) - scores(1)
    assert say.max() == 0 and say.min() < -0.01
    np.testing.assert_allclose(scores(0.75) - scores(1), say / 4, atol=1e-6)


def test_a_lower_rate_drops_the_parts_that_need_more(settings):
    best = settings.catalogue.system("best")
    parts = list(load_params()["systems"]["best"]["parts"])
    kept = {rate: [chain.name for chain in best.at_rate(rate).chains] for rate in (8000, 11025, 16000)}
    assert kept == {8000: parts[:2], 11025: parts[:3], 16000: parts}
    assert parts[:3] == ["line", "low", "middle"]


def test_the_rival_keeps_the_highest_score_and_lowers_the_rest():
    np.testing.assert_allclose(model.against_rival(np.array([[0.5, 0.9, 0.8]])), [[-0.3, 0.9, 0.6]])
