from dataclasses import replace

import pytest

from tests.helpers import noise, write
from twinvoice.corpora.manifest import Recording
from twinvoice.corpora.prepare import CorpusSettings, describe, verify
from twinvoice.corpora.segmentation import Segmentation, StatedSegments
from twinvoice.corpora.selection import choose
from twinvoice.errors import TwinvoiceError
from twinvoice.schema import build

SEXES = {"0003": "F", "0010": "F", "0012": "F", "121": "M", "Zoë": "M", "x": ""}


def corpus_settings(**values):
    return build(CorpusSettings, values, "corpus")


@pytest.mark.parametrize(
    ("wanted", "names"),
    [(2, "0003 121"), (5, "0003 121 x 0010 Zoë"), ([121, 3, "Zoe\N{COMBINING DIAERESIS}"], "121 0003 Zoë")],
)
def test_speakers_by_count_or_name(wanted, names):
    assert choose(SEXES, corpus_settings(speakers=wanted).speakers) == set(names.split())


@pytest.mark.parametrize(
    ("wanted", "cause"),
    [(7, "has 6 speakers"), (1, "from 2"), (["x"], "at least two"), (["x", "y"], "called 'y'"), ([3, 10], "in quotes")],
)
def test_a_choice_of_speakers_that_cannot_be_met_is_named(wanted, cause):
    with pytest.raises(TwinvoiceError, match=rf"corpus\.speakers.*{cause}"):
        choose(SEXES, corpus_settings(speakers=wanted).speakers)


def test_only_chosen_voices_are_generated(voices, tmp_path):
    names = ["synthetic-0001", "synthetic-0004"]
    recordings = verify(corpus_settings(speakers=names, builtin={"seconds": 24}).locate(tmp_path))
    assert sorted(path.name for path in tmp_path.iterdir()) == names
    assert [each.pcm_md5 for each in recordings] == [each.pcm_md5 for each in voices if each.speaker in names]


def test_only_chosen_speakers_are_decoded(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    for seed, name in enumerate("abc"):
        write(tmp_path / "set" / name / "1.wav", noise(3, seed))
    (tmp_path / "set" / "c" / "1.wav").write_text("not audio")
    recordings = verify(corpus_settings(name="mine", path="~", speakers=2, speaker_depth=2).locate(tmp_path))
    assert [each.name for each in recordings] == ["set/a/1.wav", "set/b/1.wav"]
    assert describe(recordings) == "2 speakers (a, b), 0.1 minutes of speech in 2 files"


@pytest.mark.parametrize(
    ("names", "depth"),
    [
        (["DR1/FCJF0/SA1.WAV", "DR2/MARC0/SA1.WAV"], 2),
        (["TRAIN/DR1/FCJF0/SA1.WAV", "TEST/DR2/MARC0/SA1.WAV"], 3),
        (["an4_clstk/fash/a.sph", "an4test_clstk/fcaw/a.sph"], 2),
        (["id1/video1/a.wav", "id2/video2/a.wav"], None),
        (["male/a.wav", "female/a.wav"], None),
    ],
)
def test_the_summary_hints_at_a_wrong_folder_level(names, depth):
    line = describe([Recording(name, name.split("/")[0], name=name) for name in names])
    assert line.partition("corpus.speaker_depth=")[2] == str(depth or "")


def test_a_named_corpus_has_its_own_lengths_and_credit():
    ocean, mine = corpus_settings(name="speechocean"), corpus_settings(name="mine")
    assert ocean.segmentation(StatedSegments(test_count=2)) == Segmentation(6, 6, 2, 5)
    assert mine.segmentation(StatedSegments(rate=8000)) == replace(Segmentation(), rate=8000)
    assert "Zhang" in ocean.credit and "one recording" in ocean.caveat and mine.credit == ""
    assert (ocean.label, CorpusSettings().label) == ("speechocean", "builtin (synthetic voices)")
