import json
from pathlib import Path

import numpy as np
import pytest
import soundfile
import soxr

import twinvoice
from tests.helpers import write
from twinvoice import Recognizer, TwinvoiceError
from twinvoice.evaluation.scores import Scores
from twinvoice.params import load_params

pytestmark = pytest.mark.usefixtures("one_thread")

FORMATS = Path(__file__).parents[1] / "formats"


def manifest(path, files):
    path.write_text("path,speaker\n" + "".join(f"{file},{speaker}\n" for file, speaker in files))
    return path


@pytest.mark.parametrize("system", load_params()["systems"])
def test_every_system_enrols_and_survives_saving(system, voices, tmp_path):
    enrolled = [(each.path, each.speaker) for each in voices if each.role == "train" and each.speaker[-1] in "012"]
    fresh = twinvoice.enroll(manifest(tmp_path / "m.csv", enrolled), system)
    fresh.save(tmp_path / "model")
    loaded = Recognizer.load(tmp_path / "model")
    scores = [loaded.scores(path) for path, _ in enrolled]
    assert scores == [fresh.scores(path) for path, _ in enrolled]
    assert (
        np.mean([max(each, key=each.get) == speaker for each, (_, speaker) in zip(scores, enrolled, strict=True)]) > 0.5
    )


def test_too_little_speech_is_listed(four_voices, tmp_path):
    for name, seconds in {"a": 30, "b": 4, "c": 2}.items():
        speech = np.concatenate([soundfile.read(path)[0] for path in sorted((four_voices[0] / name).iterdir())])
        write(tmp_path / name / "1.wav", speech[: seconds * 16000])
    with pytest.raises(TwinvoiceError, match=r"'b' has 4.0 s, 'c' has 2.0 s"):
        twinvoice.enroll(tmp_path)


def test_files_of_format_1_still_open_and_give_the_same_scores(tmp_path):
    expected = json.loads((FORMATS / "expected.json").read_text())
    t = np.arange(32000) / 16000
    path = write(tmp_path / "a.wav", 0.3 * np.sin(2 * np.pi * 1900 * t * t) * np.sin(9 * t), subtype="PCM_U8")
    for name in "best", "twsvm", "gmm", "bands":
        assert Recognizer.load(FORMATS / f"model-1-{name}.npz").scores(path) == pytest.approx(
            expected[name], rel=0.02, abs=0.02
        )
    assert Scores.load(FORMATS / "scores-1.npz").trials["matched"].correct.sum() == expected["correct"]


def longest(files):
    return soundfile.read(max(files, key=lambda path: path.stat().st_size))[0]


@pytest.fixture(scope="module")
def six(real_speech, tmp_path_factory):
    """Six real speakers enrolled under defaults, and an utterance of each of them and of six strangers."""
    names = list(real_speech)[10:34:2]
    files = [(path, name) for name in names[:6] for path in real_speech[name]["train"]]
    model = twinvoice.enroll(manifest(tmp_path_factory.mktemp("six") / "m.csv", files))
    return model, [(longest(real_speech[name]["test"]), name if name in names[:6] else None) for name in names]


def at(rate):
    return lambda x: (soxr.resample(x, 16000, rate) * 0.9, rate)


@pytest.mark.parametrize(
    ("name", "change", "options"),
    [
        *[("a.wav", at(rate), {}) for rate in (8000, 11025, 16000, 22050, 44100, 48000)],
        *[("a.wav", at(16000), {"subtype": subtype}) for subtype in ("PCM_U8", "PCM_24", "FLOAT", "ULAW")],
        *[(f"a.{suffix}", at(rate), {}) for suffix in ("flac", "ogg", "mp3") for rate in (16000, 44100)],
        ("a.wav", at(8000), {"subtype": "ULAW"}),
        ("a.WAV", at(16000), {"format": "NIST"}),
        ("quiet.wav", lambda x: (x / 10, 16000), {}),
        ("offset.wav", lambda x: (x / 2 + 0.2, 16000), {}),
        ("stereo.wav", lambda x: (np.column_stack([x, x / 2]), 16000), {}),
        ("gaps.wav", lambda x: (np.concatenate([np.zeros(90000), x[:40000], np.zeros(200000), x[40000:]]), 16000), {}),
    ],
)
def test_real_speakers_are_known_and_strangers_are_not_in_any_format(six, tmp_path, name, change, options):
    model, trials = six
    mistakes = 0
    for samples, speaker in trials:
        path = write(tmp_path / name, *change(samples), **options)
        if speaker:
            scores = model.scores(path)
            assert max(scores, key=scores.get) == speaker
        mistakes += model.identify(path).speaker != speaker
    assert mistakes <= (2 if soundfile.info(path).samplerate == 8000 else 1)  # the narrow bands tell less


def test_short_recordings_have_a_threshold_of_their_own(six, tmp_path):
    model, trials = six
    decisions = [model.identify(write(tmp_path / "a.wav", samples[16000:56000])) for samples, _ in trials]
    assert sum(each.speaker == speaker for each, (_, speaker) in zip(decisions, trials, strict=True)) >= 10
    assert decisions[0].threshold < model.identify(write(tmp_path / "a.wav", trials[0][0][:96000])).threshold


def test_a_corpus_of_mixed_rates_learns_voices_not_rates(real_speech, tmp_path):
    rates, names = [8000, 11025, 22050, 44100, 48000], list(real_speech)[11:31:4]
    for name, rate in zip(names, rates, strict=True):
        for path in real_speech[name]["train"]:
            write(tmp_path / "corpus" / name / f"{path.stem}.wav", *at(rate)(soundfile.read(path)[0]))
    model = twinvoice.enroll(tmp_path / "corpus")
    for name, rate in zip(names, np.roll(rates, 1), strict=True):
        scores = model.scores(write(tmp_path / "a.wav", *at(int(rate))(longest(real_speech[name]["test"]))))
        assert max(scores, key=scores.get) == name


@pytest.mark.parametrize("names", [["121", "163"], ["121", "163", "226", "260"]])
def test_the_improved_rvm_knows_a_few_speakers_from_strangers(real_speech, tmp_path, names):
    files = [(path, name) for name in names for path in real_speech[name]["train"]]
    model = twinvoice.enroll(manifest(tmp_path / "m.csv", files), "dtcwt_rvm_plus")
    answers = {
        name: model.identify(max(roles["test"], key=lambda path: path.stat().st_size)).speaker
        for name, roles in real_speech.items()
    }
    assert sum(answers.pop(name) == name for name in names) >= len(names) - len(names) // 4
    assert sum(answer is not None for answer in answers.values()) <= len(answers) / 4
