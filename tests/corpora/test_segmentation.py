import re
from dataclasses import replace
from itertools import pairwise

import numpy as np
import pytest

from tests.helpers import noise, write
from twinvoice.corpora.channels import telephone, white_noise
from twinvoice.corpora.folds import make_folds
from twinvoice.corpora.manifest import Recording
from twinvoice.corpora.prepare import verify
from twinvoice.corpora.segmentation import Corpus, Segmentation, segment
from twinvoice.corpora.synthetic import generate
from twinvoice.corpora.takes import Take
from twinvoice.errors import TwinvoiceError


def spoken(speaker, lengths, channels=1, **fields):
    return [
        Recording(
            f"{speaker}{n}-{c}",
            speaker,
            utterance=str(n),
            seconds=length,
            pcm_md5=f"{speaker}{n}-{c}",
            **{"rate": 16000} | fields,
        )
        for c in range(channels)
        for n, length in enumerate(lengths)
    ]


@pytest.mark.parametrize("seed", range(20))
def test_training_test_and_folds_share_no_utterance(seed):
    rng = np.random.default_rng(seed)
    recordings = spoken("a", rng.uniform(2, 12, 40), channels=1 + seed % 2)
    train, test = segment(recordings, Segmentation()).speakers[0].takes.values()
    assert not {each.utterance for each in train.recordings} & {each.utterance for each in test.recordings}

    def utterances(clips):
        spans = zip(train.recordings, pairwise(train.edges), strict=True)
        return {one.utterance for one, (a, b) in spans if any(min(b, d) - max(a, c) > 1e-6 for c, d in clips)}

    folds = make_folds(train, 3, 6.0)
    assert sum(bool(fold.held_out) for fold in folds) >= 2
    assert not any(utterances(fold.training) & utterances(fold.held_out) for fold in folds)


def test_one_long_recording_is_divided_in_time():
    train, test = segment(spoken("a", [200]), Segmentation()).speakers[0].takes.values()
    assert test.skip > train.count * train.seconds
    assert [fold.held_out[0][0] for fold in make_folds(train, 3, 6.0)] == [0, 2, 4]
    assert make_folds(Take.whole(spoken("a", [27]), 9, 16000), 3, 6.0)[1].training == ((0, 1), (2, 3))


def test_too_little_speech_leads_with_settings_that_fit():
    recordings = spoken("rich", [10] * 20) + spoken("007", [5] * 8) + spoken("NA", [4] * 6)
    with pytest.raises(
        TwinvoiceError, match=r"^too little speech: set segments.*'007' has 40.0 s in 8.*'NA' has 24.0 s in 6"
    ) as caught:
        segment(recordings, Segmentation())
    assert "rich" not in str(caught.value)
    advice = {
        key: float(v) if "seconds" in key else int(v)
        for key, v in re.findall(r"segments\.(\w+)=(\d+(?:\.\d+)?)", str(caught.value))
    }
    assert len(segment(recordings, Segmentation(**advice)).speakers) == 3


def test_speakers_with_too_little_speech_can_be_left_out(notices):
    rich = spoken("a", [10] * 20) + spoken("b", [10] * 20)
    poor = [each for n in range(200) for each in spoken(f"poor{n}", [1], rate=8000)]
    with pytest.raises(TwinvoiceError, match=r"^too little speech: .*corpus.drop_short=true. 200 of 202") as caught:
        segment(rich + poor, Segmentation())
    assert len(str(caught.value)) < 350
    assert segment(rich + poor, Segmentation(), drop_short=True) == segment(rich, Segmentation())
    assert all(each.speaker in notices.text for each in poor)
    with pytest.raises(TwinvoiceError, match="too little speech: add recordings"):
        segment(rich[:20] + poor, Segmentation(), drop_short=True)


@pytest.mark.parametrize("same", [{"pcm_md5": "a0-0"}, {"utterance": "0"}, {"path": "a0-0", "start": 30.0}])
def test_the_same_speech_in_training_and_test_is_refused(same):
    (train,) = spoken("a", [60], role="train")
    test = replace(train, **{"role": "test", "path": "b", "pcm_md5": "b", "utterance": "b"} | same)
    with pytest.raises(TwinvoiceError, match="same speech"):
        segment([train, test], Segmentation())


def test_a_copy_in_another_format_is_the_same_audio(tmp_path):
    samples = (noise(1) * 32768).astype(np.int16)
    a, b = (Recording(str(write(tmp_path / name, samples)), name) for name in ("a.wav", "b.flac"))
    with pytest.raises(TwinvoiceError, match="same audio"):
        verify([a, b])
    with pytest.raises(TwinvoiceError, match="one speaker"):
        verify([a])


def test_mixed_rates_are_analysed_at_the_lowest():
    assert segment(spoken("a", [10] * 12, rate=44100) + spoken("b", [10] * 12, rate=8000), Segmentation()).rate == 8000


def test_a_saved_corpus_is_the_same_corpus(corpus, tmp_path):
    corpus.save(tmp_path / "segments.json")
    assert Corpus.load(tmp_path / "segments.json") == corpus


def test_voices_follow_the_seed_alone(voices, tmp_path):
    def checksums(seed):
        return {each.pcm_md5 for each in verify(generate(tmp_path / str(seed), speakers=2, seconds=24, seed=seed))}

    known = {each.pcm_md5 for each in voices}
    assert checksums(0) < known and not checksums(1) & known


def test_conditions_do_what_they_say():
    x, rng = noise(4), np.random.default_rng(1)
    assert 10 * np.log10(x.var() / (white_noise(x, 16000, rng, snr_db=10) - x).var()) == pytest.approx(10, abs=0.1)
    power, hertz = np.abs(np.fft.rfft(telephone(x, 16000, rng))) ** 2, np.fft.rfftfreq(len(x), 1 / 16000)
    assert power[(hertz < 150) | (hertz > 4000)].sum() < 1e-3 * power.sum()
