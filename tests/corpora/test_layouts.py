import unicodedata
from pathlib import Path

import pytest

from twinvoice.corpora.layouts import StatedPcm, find_recordings
from twinvoice.corpora.manifest import Pcm
from twinvoice.corpora.prepare import verify
from twinvoice.errors import TwinvoiceError


def touch(root, *names):
    for name in names:
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).touch()


def listed(path, *fields, **options):
    return [tuple(getattr(each, field) for field in fields) for each in find_recordings(path, **options)]


def test_speaker_folders_keep_names_and_pass_over_clutter(tmp_path):
    decomposed = unicodedata.normalize("NFD", "José Núñez")
    touch(tmp_path, "007/a.wav", "7/deep/er/a.FLAC", "NA/a b.mp3", f"{decomposed}/é.ogg")
    touch(tmp_path, ".DS_Store", "7/._a.wav", "7/notes.txt", "README.txt", "__MACOSX/7/._a.wav", ".git/x.wav")
    (tmp_path / "7" / "loop").symlink_to(tmp_path / "7")
    assert listed(tmp_path, "speaker") == [("007",), ("7",), ("José Núñez",), ("NA",)]


@pytest.mark.parametrize(("extra", "named"), [("loose.wav", "loose.wav"), ("b/notes.txt", "b: a speaker's folder")])
def test_nothing_is_dropped_silently(tmp_path, extra, named):
    touch(tmp_path, "a/1.wav", extra)
    with pytest.raises(TwinvoiceError, match=named):
        find_recordings(tmp_path)


def test_librispeech_reads_sexes_past_a_name_with_bars(tmp_path):
    touch(tmp_path, "dev/60/1/60-1-0000.flac", "dev/60/1/60-1.trans.txt", "dev/19/2/19-2-0001.flac")
    (tmp_path / "SPEAKERS.TXT").write_text(";ID |SEX| SUBSET\n19 | F | dev | 2.0 | Reader\n60 | M | dev | 2.1 | |a|b\n")
    for root in tmp_path, tmp_path / "dev":
        assert listed(root, "speaker", "sex") == [("19", "F"), ("60", "M")]


def test_pda_channels_are_one_utterance_even_in_speaker_folders(tmp_path):
    touch(tmp_path, "01/PDAs01_001_1.wav", "01/PDAs01_001_5.wav", "02/PDAs02_003_1.wav")
    assert listed(tmp_path, "speaker", "utterance") == [("01", "001"), ("01", "001"), ("02", "003")]


def test_pdas_and_pdam_are_never_merged(tmp_path, notices):
    touch(tmp_path, "PDAs/04/PDAs04_001_1.wav", "PDAm/16k/04/PDAm04_001_1.wav", "PDAm/16k/04/pdam04_002_1.WAV")
    assert listed(tmp_path, "name") == [("PDAs/04/PDAs04_001_1.wav",)]
    assert "2 PDAm files; corpus.layout=pdam" in notices.text
    assert listed(tmp_path, "path", layout="pdam") == listed(tmp_path / "PDAm", "path")


@pytest.mark.parametrize(
    ("men", "women"),
    [("AHUMADA", "GAUDI"), ("Ahumada_25", "Gaudi_25"), ("ahumada-gaudi/BD ahumada/M1", "ahumada-gaudi/Gaudí25/M1")],
)
def test_ahumada_and_gaudi_names_give_speaker_and_rate(tmp_path, notices, men, women):
    touch(tmp_path, f"{men}/003M1D00.WAV", f"{women}/003M1D00.WAV", f"{women}/003T1D00.WAV")
    expected = [("ahumada-003", "M", Pcm(16000, 20)), ("gaudi-003", "F", Pcm(16000, 20))]
    assert listed(tmp_path, "speaker", "sex", "pcm") == expected
    assert "1 8 kHz files; corpus.layout=ahumada_telephone" in notices.text
    telephone = listed(tmp_path, "pcm", layout="ahumada_telephone", pcm=StatedPcm(byte_order="big"))
    assert telephone == [(Pcm(8000, 20, "big"),)]


def test_ahumada_numbers_in_unknown_folders_are_not_merged(tmp_path):
    touch(tmp_path, "hombres/001M1A00.WAV", "mujeres/001M1A00.WAV")
    with pytest.raises(TwinvoiceError, match="may be two people"):
        find_recordings(tmp_path)


def test_speakers_may_lie_deeper(tmp_path):
    touch(tmp_path, "train/ann/1.wav", "test/ann/x/2.m4a", "test/bob/1.mov", "doc/notes/a.txt")
    assert listed(tmp_path, "speaker", speaker_depth=2) == [("ann",), ("bob",), ("ann",)]
    with pytest.raises(TwinvoiceError, match="not inside a speaker's folder"):
        find_recordings(tmp_path, speaker_depth=3)
    touch(tmp_path, "leeds/ann/1.wav")
    with pytest.raises(TwinvoiceError, match="one speaker or two"):
        find_recordings(tmp_path, speaker_depth=2)


def kaldi(root, **files):
    touch(root, "a b.wav", "c.wav")
    for name, text in ({"wav.scp": "r1 a b.wav\nr2 c.wav\n", "utt2spk": "r1 007\nr2 7\n"} | files).items():
        (root / name).write_text(text)
    return root


def test_kaldi_folder(tmp_path):
    assert listed(kaldi(tmp_path), "speaker", "end") == [("007", None), ("7", None)]
    kaldi(tmp_path, segments="u1 r1 0 2.5\nu2 r1 3 -1\n", utt2spk="u1 x\nu2 y\n", spk2gender="x f\ny m\n")
    assert listed(tmp_path, "speaker", "sex", "start", "end") == [("x", "F", 0, 2.5), ("y", "M", 3, None)]


def test_kaldi_segments_take_any_number_and_a_channel_and_skip_the_tiny(tmp_path, notices):
    segments = "u1 r1 .5 +2. 1\nu2\tr1 6.25e-05 1.2E+01\nu3 r2 3 3.05\nu4 r2 4 4\n"
    kaldi(tmp_path, segments=segments, utt2spk="u1 x\nu2 y\nu3 y\nu4 y\n")
    expected = [("a b.wav", 0.5, 2, 1), ("a b.wav", 6.25e-5, 12, None)]
    assert listed(tmp_path, "name", "start", "end", "channel") == expected
    assert "skipped 2 segment(s) of 0.1 s or less: u3, u4" in notices.text


def test_kaldi_calls_in_gsm(inputs, notices):
    recordings = verify(find_recordings(inputs / "kaldi"))
    assert [each.speaker for each in recordings] == ["121", "121", "237", "237"]
    assert [each.seconds for each in recordings] == pytest.approx([11.5, 12, 12, 11.9], abs=0.01)
    assert "skipped 1 " in notices.text


@pytest.mark.parametrize(
    ("files", "cause"),
    [
        ({"wav.scp": "r1 touch ran |\nr2 c.wav\n"}, "r1 is a piped command"),
        ({"utt2spk": "r1 x\n"}, "r2 lacks"),
        *(({"segments": f"r1 r1 {times}\nr2 r2 0 1\n"}, "r1 needs") for times in ("3 2", "nan 2", "0 inf", "0 1 A")),
    ],
)
def test_kaldi_faults_are_named(tmp_path, monkeypatch, files, cause):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(TwinvoiceError, match=cause):
        find_recordings(kaldi(tmp_path, **files))
    assert not (tmp_path / "ran").exists()


CLEAN = "path,speaker,sex,role\nd/é 1.wav,007,F,train\nd/2.wav,NA,M,test\nd/3.wav,Zoë,,train\n"


@pytest.mark.parametrize(
    "saved",
    [
        *(CLEAN.encode(encoding) for encoding in ("utf-8", "utf-8-sig", "cp1252")),
        unicodedata.normalize("NFD", CLEAN).encode(),
        CLEAN.replace("NA", "NA\N{NO-BREAK SPACE}").encode(),
        CLEAN.replace(",", "\t").encode("utf-16"),
        *(CLEAN.replace("\n", end).encode() for end in ("\r\n", "\r", ",,\n", "\n,,,\n\n")),
        ("sep=;\n" + CLEAN.replace(",", ";")).encode(),
        ("My recordings,,,\n\n" + CLEAN.replace("path,speaker", " Path , SPEAKER")).encode(),
        CLEAN.replace("d/", "d\\").replace(",F,", ", female ,").replace("007", '"007"').encode(),
    ],
)
def test_manifests_as_spreadsheets_save_them(tmp_path, saved):
    touch(tmp_path, "d/é 1.wav", "d/2.wav", "d/3.wav")
    (tmp_path / "m.csv").write_bytes(saved)
    found = [(Path(path).name, *rest) for path, *rest in listed(tmp_path / "m.csv", "path", "speaker", "sex", "role")]
    assert found == [("é 1.wav", "007", "F", "train"), ("2.wav", "NA", "M", "test"), ("3.wav", "Zoë", "", "train")]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("file,who\na.wav,x\n", "no header"),
        ("path,speaker\ngone.wav,x\n", "line 2: no such file"),
        ('path,speaker,text\na.wav,x,"Open\na.wav,y,b\n', "line 2: a quote"),
        ('path,speaker,text\na.wav,x,"Open\na.wav,y,b\na.wav,z,shut"\n', "line 2: a quote"),
        ("path,speaker\na.wav,\n", "line 2: no speaker"),
        ("path,speaker\na.wav,Doe, J\n", "line 2: more cells"),
        ("path,speaker,role\na.wav,x,dev\n", "line 2: role"),
        ("path,speaker,sex\na.wav,x,1\n", "line 2: sex"),
    ],
)
def test_manifest_faults_are_named(tmp_path, text, cause):
    touch(tmp_path, "a.wav")
    (tmp_path / "m.csv").write_text(text)
    with pytest.raises(TwinvoiceError, match=cause):
        find_recordings(tmp_path / "m.csv")


@pytest.mark.parametrize(
    "texts",
    [
        ['"He began', "plain", "plain"],
        ['"He began', "plain", 'and ended."'],
        ["plain", "plain", '"He began'],
        ['"Yes," he said', '5" disk', '"'],
        ['"Two\nlines, ""quoted"""', "plain", "plain"],
    ],
)
@pytest.mark.parametrize("row", ["{path}\t{speaker}\t{text}", "{text}\t{path}\t{speaker}"])
def test_quotes_in_a_tsv_file_lose_no_row(tmp_path, texts, row):
    touch(tmp_path, "a.wav")
    lines = [row.format(path="a.wav", speaker=name, text=text) for name, text in zip("xyz", texts, strict=True)]
    (tmp_path / "m.tsv").write_text("\n".join([row.format(path="path", speaker="speaker", text="text"), *lines]))
    assert listed(tmp_path / "m.tsv", "speaker") == [("x",), ("y",), ("z",)]


def test_a_transcript_that_opens_a_quote(inputs):
    assert len(set(listed(inputs / "open-quote.tsv", "speaker"))) == 5


@pytest.mark.parametrize("name", ["Ñuño", "Åsa", "Łukasz", "李", "Ørjan", "Çağrı", "Дима", "Ó"])  # noqa: RUF001
@pytest.mark.parametrize("encoding", ["utf-8", "utf-16", "utf-16-le"])
def test_names_survive_in_unicode(tmp_path, name, encoding):
    touch(tmp_path, f"{name}/0.wav", "Anna/0.wav")
    (tmp_path / "m.csv").write_text(f"path,speaker\n{name}/0.wav,{name}\nAnna/0.wav,Anna\n", encoding)
    assert listed(tmp_path / "m.csv", "speaker") == [(name,), ("Anna",)]


def test_an_absolute_path_is_named_from_the_manifest(tmp_path):
    touch(tmp_path, "audio/a.wav", "lists/m.csv")
    (tmp_path / "lists" / "m.csv").write_text(f"path,speaker\n{tmp_path}/audio/a.wav,x\n")
    assert listed(tmp_path / "lists" / "m.csv", "name") == [("../audio/a.wav",)]
