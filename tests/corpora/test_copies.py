import os
from dataclasses import replace
from itertools import pairwise
from pathlib import Path

import numpy as np
import pytest
import soundfile
from scipy.signal import fftconvolve, lfilter

from tests.corpora.media import by_ffmpeg, by_libsndfile
from tests.helpers import noise, write
from twinvoice.corpora import copies
from twinvoice.corpora.folds import make_folds
from twinvoice.corpora.manifest import Recording
from twinvoice.corpora.prepare import NAMED, describe, verify
from twinvoice.corpora.segmentation import Segmentation, segment
from twinvoice.corpora.takes import Take
from twinvoice.errors import TwinvoiceError


def second_microphone(samples):
    """Coloured, 37 ms later, with as much echo as direct sound, and noise 20 dB down."""
    echo = noise(0.4, 5) * np.logspace(0, -3, 6400)
    response = np.concatenate([np.zeros(590), [1.0], echo / np.linalg.norm(echo)])
    heard = lfilter([1, -0.5], [1], fftconvolve(samples, response))
    heard = 0.05 * heard / heard.std() + 0.05 * noise(len(heard) / 16000, 6)
    return by_libsndfile(heard, "WAV")


CHANGES = {
    "mp3": lambda x: by_ffmpeg(x, "mp3", "libmp3lame", 22050),
    "opus": lambda x: by_ffmpeg(x, "ogg", "libopus"),
    "gsm": lambda x: by_libsndfile(x, "WAV", "GSM610", 8000),
    "quiet and inverted": lambda x: by_libsndfile(x / -30, "FLAC", rate=44100),
    "late": lambda x: by_libsndfile(np.concatenate([np.zeros(20123, np.float32), x]), "WAV"),
    "trimmed": lambda x: by_libsndfile(x[7345:-4000], "WAV"),
    "second microphone": second_microphone,
}


def unlisted(recordings):
    """As a user's folders would give them."""
    return [Recording(each.path, each.speaker, name=each.name) for each in recordings]


def copy(recording, folder, change="mp3"):
    path = folder / f"copy-{recording.speaker}-{Path(recording.path).name}"
    path.write_bytes(CHANGES[change](soundfile.read(recording.path, dtype="float32")[0]))
    return replace(recording, path=str(path), name=path.name)


@pytest.fixture(scope="module", params=["synthetic", "real"])
def few(request):
    """Three recordings of each of two speakers."""
    if request.param == "synthetic":
        voices = request.getfixturevalue("voices")
        return unlisted(voices[:3] + voices[-3:])
    files = request.getfixturevalue("real_speech")
    return [Recording(str(path), name, name=path.name) for name in ("237", "260") for path in files[name]["train"][:3]]


@pytest.mark.parametrize("change", CHANGES)
def test_a_copy_joins_its_original_and_nothing_else(few, tmp_path, change):
    recordings = verify([*few, copy(few[1], tmp_path, change)])
    assert [each.copy_of for each in recordings] == [""] * 6 + [few[1].name]
    assert recordings[-1].utterance == recordings[1].utterance
    assert len({each.utterance for each in recordings}) == 6
    assert "1 copy" in describe(recordings)


@pytest.mark.parametrize("small_corpus", [0, 900])
def test_a_copy_under_another_speaker_is_refused(few, tmp_path, monkeypatch, small_corpus):
    monkeypatch.setattr(copies, "_SMALL_CORPUS", small_corpus)
    with pytest.raises(TwinvoiceError, match=f"copy-.* the same audio as .*{few[0].name}, under another speaker"):
        verify([*few, replace(copy(few[0], tmp_path), speaker=few[-1].speaker)])


def test_a_jingle_that_two_speakers_share_is_no_copy(voices, tmp_path):
    def episode(name, recordings):
        samples = np.concatenate([soundfile.read(each.path)[0] for each in (voices[20], *recordings)])
        return Recording(str(write(tmp_path / f"{name}.wav", samples)), name)

    assert not any(each.copy_of for each in verify([episode("a", voices[:3]), episode("b", voices[-3:])]))


def test_roles_that_part_copies_are_refused(few, tmp_path):
    listed = [*(replace(each, role="train") for each in few), replace(copy(few[0], tmp_path), role="test")]
    with pytest.raises(TwinvoiceError, match=rf"copy-.*\(test\) holds the same speech as .*{few[0].name} \(train\)"):
        segment(verify(listed), Segmentation())


def test_copies_stay_on_one_side_of_the_split_and_the_folds(voices, tmp_path):
    originals = unlisted(voices[:8] + voices[-8:])
    copied = [copy(each, tmp_path, "trimmed") for each in originals]
    source = {each.path: n for listed in (originals, copied) for n, each in enumerate(listed)}
    for speaker in segment(verify(originals + copied), Segmentation(6, 6, 4, 3)).speakers:
        train, test = speaker.takes.values()
        assert not {source[each.path] for each in train.recordings} & {source[each.path] for each in test.recordings}

        def sources(clips, take=train):
            spans = zip(take.recordings, pairwise(take.edges), strict=True)
            return {source[one.path] for one, (a, b) in spans if any(min(b, d) - max(a, c) > 1e-6 for c, d in clips)}

        folds = make_folds(train, 3, 3.0)
        assert any(fold.held_out for fold in folds)
        assert not any(sources(fold.training) & sources(fold.held_out) for fold in folds)


def test_a_lone_recording_is_divided_without_its_copies():
    twins = [Recording(name, "a", utterance="u", pcm_md5=name, rate=16000, seconds=135) for name in "xyz"]
    train, test = segment(twins, Segmentation()).speakers[0].takes.values()
    assert (train.recordings, test.recordings, test.skip) == ((twins[0],), (twins[0],), pytest.approx(55))
    folds = make_folds(Take.whole(twins, 45, 16000), 3, 6.0)
    assert [fold.training for fold in folds] == [((1, 2), (2, 3)), ((0, 1), (2, 3)), ((0, 1), (1, 2))]
    assert [fold.held_out[0][0] for fold in folds] == [0, 1, 2]


def test_the_synthetic_voices_hold_no_copies(voices):
    assert not any(each.copy_of for each in verify(unlisted(voices)))


@pytest.mark.parametrize("name", NAMED)
def test_the_named_corpora_hold_no_copies(name):
    if not os.environ.get(NAMED[name].variable):
        pytest.skip(f"{NAMED[name].variable} is not set")
    listed = NAMED[name].recordings()
    if not os.environ.get("TWINVOICE_WHOLE_CORPORA"):  # all of them take half a minute
        listed = listed[:160]
    found = verify(unlisted(listed))
    assert [each.utterance for each in found] == [each.pcm_md5 for each in listed]
