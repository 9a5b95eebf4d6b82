import unicodedata
from pathlib import Path

import pytest

from twinvoice.corpora.layouts import find_recordings
from twinvoice.corpora.manifest import Pcm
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


def test_ahumada_and_gaudi_names_give_speaker_and_rate(tmp_path):
    touch(tmp_path, "AHUMADA/003M1D00.WAV", "GAUDI/003T1D00.WAV")
    expected = [("ahumada-003", "M", Pcm(16000, 20)), ("gaudi-003", "F", Pcm(8000, 20))]
    assert listed(tmp_path, "speaker", "sex", "pcm") == expected
    assert listed(tmp_path, "pcm", pcm={"byte_order": "big"})[1] == (Pcm(8000, 20, "big"),)


def kaldi(root, **files):
    touch(root, "a b.wav", "c.wav")
    for name, text in ({"wav.scp": "r1 a b.wav\nr2 c.wav\n", "utt2spk": "r1 007\nr2 7\n"} | files).items():
        (root / name).write_text(text)
    return root


def test_kaldi_folder(tmp_path):
    assert listed(kaldi(tmp_path), "speaker", "end") == [("007", None), ("7", None)]
    kaldi(tmp_path, segments="u1 r1 0 2.5\nu2 r1 3 -1\n", utt2spk="u1 x\nu2 y\n", spk2gender="x f\ny m\n")
    assert listed(tmp_path, "speaker", "sex", "start", "end") == [("x", "F", 0, 2.5), ("y", "M", 3, None)]


@pytest.mark.parametrize(
    ("files", "cause"),
    [
        ({"wav.scp": "r1 touch ran |\nr2 c.wav\n"}, "r1 is a piped command"),
        ({"utt2spk": "r1 x\n"}, "r2 lacks"),
        ({"segments": "r1 r1 3 2\nr2 r2 0 1\n"}, "r1 needs"),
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
