import json
import re
import shutil

import numpy as np
import pytest
import soundfile

from tests.helpers import in_a_new_interpreter, noise, one_line_error, write
from twinvoice import enroll

NAMES = {"synthetic-0000": "007", "synthetic-0001": "7", "synthetic-0002": "NA", "synthetic-0003": "José Núñez"}


@pytest.fixture(scope="module")
def enrolled(voices, tmp_path_factory):
    root = tmp_path_factory.mktemp("enrolled")
    for each in voices:
        if each.speaker in NAMES and each.role != "test":
            (folder := root / "corpus" / NAMES[each.speaker]).mkdir(parents=True, exist_ok=True)
            shutil.copy(each.path, folder)
    enroll(root / "corpus").save(root / "model.npz")
    # Synthetic voices are hard to tell apart, and these tests are about the commands: use enrolled files.
    tests = {NAMES[each.speaker]: each.path for each in voices if each.speaker in NAMES and each.role == "train"}
    return root / "model.npz", tests


def test_identify_reports_bad_files_and_answers_for_the_rest(cli, enrolled, tmp_path):
    model, tests = enrolled
    hiss, short = write(tmp_path / "hiss.wav", noise(5)), write(tmp_path / "short.wav", noise(0.5))
    done = cli("identify", model, tmp_path / "gone.wav", *tests.values(), short, hiss, "--json", expect=2)
    answers = json.loads(done.stdout)
    assert [(each["file"], each["speaker"]) for each in answers] == list(zip(tests.values(), tests, strict=True))
    assert all(each["score"] >= each["threshold"] for each in answers)
    faults = ["gone.wav: no such file", "short.wav: too short", "hiss.wav: holds no speech"]
    assert all(fault in line for fault, line in zip(faults, done.stderr.splitlines(), strict=True))


def test_a_folder_stands_for_its_audio_and_a_model_lists_its_speakers(cli, enrolled, tmp_path):
    model, tests = enrolled
    for number, (name, path) in enumerate(tests.items()):
        (folder := tmp_path / "calls" / str(number)).mkdir(parents=True)
        shutil.copy(path, folder / f"{name}.wav")
    (tmp_path / "calls" / "notes.txt").touch()
    assert [line.split("\t")[1] for line in cli("identify", model, "calls", expect=0).stdout.splitlines()] == list(
        tests
    )
    (tmp_path / "empty").mkdir()
    one_line_error(cli("identify", model, "empty"), "empty: a folder with no audio")
    assert cli("speakers", model, expect=0).stdout.splitlines() == sorted(tests)


@pytest.mark.parametrize("system", ["best", "twsvm"])
def test_enrolment_reports_its_errors_and_no_system_names_a_tone(cli, four_voices, tmp_path, system):
    printed = cli("enroll", four_voices[0], "--out", "model.npz", "--system", system, expect=0).stdout
    rates = re.findall(r"At (\d+) Hz.*: ([\d.]+)% of impostors accepted, ([\d.]+)% of enrolled", printed)
    assert [rate for rate, _, _ in rates] == (["16000"] if system == "best" else ["16000", "8000"])
    assert printed.endswith(": a, b, c, d\n")
    errors = max(float(accepted) + float(missed) for _, accepted, missed in rates)
    assert errors < 20 if system == "best" else 20 < errors < 100  # four speakers are a poor cohort
    t = np.arange(80000) / 16000
    for name, pitches in ("dial", (350, 440)), ("hum", range(50, 1000, 50)):
        sound = sum(np.sin(2 * np.pi * pitch * t) for pitch in pitches) / len(pitches) / 2 + noise(5) / 100
        path = write(tmp_path / f"{name}.wav", sound)
        one_line_error(cli("verify", "model.npz", "a", path), f"{name}.wav: holds no speech")


def test_verify_has_three_exit_codes(cli, enrolled):
    model, tests = enrolled
    assert cli("verify", model, "007", tests["007"], expect=0).stdout.startswith("accepted")
    assert cli("verify", model, "7", tests["007"], expect=1).stdout.startswith("rejected")
    one_line_error(cli("verify", model, "07", tests["007"]), "unknown speaker '07'")


def test_headerless_audio(cli, enrolled, tmp_path):
    model, tests = enrolled
    (tmp_path / "a.WAV").write_bytes(bytes(20) + soundfile.read(tests["NA"], dtype="int16")[0].astype(">i2").tobytes())
    cli("verify", model, "NA", tmp_path / "a.WAV", "--pcm", "16000,20,big", expect=0)


def test_the_model_is_free_of_pickles_and_damage_is_reported(cli, enrolled, tmp_path):
    model, tests = enrolled
    with np.load(model, allow_pickle=False) as stored:
        assert all(stored[name].dtype.kind in "fi" for name in stored if name != "header.json")
    whole = model.read_bytes()
    for damaged in whole[:5000], whole[:9000] + b"xx" + whole[9002:], b"":
        (tmp_path / "bad.npz").write_bytes(damaged)
        one_line_error(cli("identify", tmp_path / "bad.npz", tests["7"]), "bad.npz", "damaged")


def test_a_failed_enrolment_keeps_the_model_and_no_other_file_is_overwritten(cli, enrolled, tmp_path):
    model = shutil.copy(enrolled[0], tmp_path / "model.npz")
    corpus = shutil.copytree(enrolled[0].with_name("corpus"), tmp_path / "corpus")
    one_line_error(cli("enroll", corpus, "--out", model, "--system", "twsvm", "C=-1"), "C must be")
    one_line_error(cli("enroll", corpus, "--out", model, "system=nope"), "nope")
    (corpus / "7" / "voice memo.m4a").write_bytes(b"\0\0\0\x20ftypM4A " + bytes(300))
    one_line_error(cli("enroll", corpus, "--out", model), "voice memo.m4a")
    assert model.read_bytes() == enrolled[0].read_bytes()
    one_line_error(cli("enroll", corpus, "--out", next(corpus.rglob("*.wav"))), "not a twinvoice model")


def test_a_name_that_the_terminal_cannot_show_is_escaped(four_voices, tmp_path):
    for name, own in ("a", "李"), ("b", "Ñuño"):
        shutil.copytree(four_voices[0] / name, tmp_path / "corpus" / own)
    terminal = {"cwd": tmp_path, "PYTHONIOENCODING": "ascii", "LC_ALL": "C", "expect": 0}
    enrolling = in_a_new_interpreter("enroll", "corpus", "--out", "model.npz", "--system", "gmm", **terminal)
    assert enrolling.stdout.startswith(r"2 speakers (\xd1u\xf1o, \u674e), ")
    file = max((tmp_path / "corpus" / "李").iterdir(), key=lambda path: path.stat().st_size)
    assert in_a_new_interpreter("identify", "model.npz", file, **terminal).stdout.split("\t")[1] == r"\u674e"


def test_files_as_people_save_them_are_identified(cli, inputs, real_speech, tmp_path):
    lines = [
        f"{path},{name}\n" for name in ("121", "237", "260", "1089", "1284") for path in real_speech[name]["train"]
    ]
    (tmp_path / "five.csv").write_text("path,speaker\n" + "".join(lines))
    cli("enroll", "five.csv", "--out", "model.npz", expect=0)
    names = "streamed.mp3 joined.mp3 piped.flac unfinished.wav memo.m4a browser.webm memo-m4a.mp3 inverted.flac"
    answers = cli("identify", "model.npz", *(inputs / name for name in names.split()), "--json", expect=0).stdout
    assert [each["speaker"] for each in json.loads(answers)] == ["237"] * 8
    one_line_error(cli("identify", "model.npz", inputs / "dial-tone.flac"), "holds no speech")


def test_lists_as_people_write_them_are_enrolled(cli, inputs):
    for corpus, count in ("open-quote.tsv", 5), ("kaldi", 2):
        done = cli("enroll", inputs / corpus, "--out", "model.npz", "--system", "gmm", expect=0)
        assert f"{count} speakers (" in done.stdout and f"Enrolled {count} speakers" in done.stdout
    assert "skipped 1" in done.stdout.lower()
