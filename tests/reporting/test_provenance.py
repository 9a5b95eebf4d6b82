import subprocess

import pytest

from twinvoice.reporting.checkout import Checkout, checkout_at
from twinvoice.reporting.provenance import Provenance
from twinvoice.systems.settings import Settings


def git(folder, *words):
    identity = ["-c", "user.name=t", "-c", "user.email=t@localhost", "-c", "commit.gpgsign=false"]
    return subprocess.run(["git", *identity, *words], cwd=folder, check=True, capture_output=True, text=True).stdout


def touch(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)


def repository(folder, *names):
    for name in names:
        touch(folder / name, "committed")
    for words in ["init"], ["add", "."], ["commit", "-m", "First"]:
        git(folder, *words)
    return git(folder, "rev-parse", "HEAD").strip()


@pytest.mark.parametrize(
    ("changed", "clean"),
    [
        (["params.yaml", "dvc.lock", "voices/a.wav"], True),
        (["src/twinvoice/a.py"], False),
        (["src/twinvoice/new.py"], False),
        (["constraints.txt"], False),
    ],
)
def test_only_changes_to_the_code_make_a_checkout_dirty(tmp_path, changed, clean):
    commit = repository(tmp_path, "src/twinvoice/a.py", "params.yaml", "dvc.lock", "constraints.txt")
    for name in changed:
        touch(tmp_path / name, "changed")
    assert checkout_at(tmp_path) == Checkout(commit, clean)


def test_a_users_own_repository_is_never_taken_for_ours(tmp_path, monkeypatch):
    theirs, ours = tmp_path / "theirs", tmp_path / "ours"
    repository(theirs, "venv/twinvoice/bundled/params.yaml", "vendored/src/twinvoice/a.py")
    commit = repository(ours, "src/twinvoice/a.py")
    monkeypatch.chdir(theirs)
    monkeypatch.setenv("GIT_DIR", str(theirs / ".git"))
    assert [checkout_at(theirs / name) for name in ("venv/twinvoice/bundled", "vendored", ".")] == [None] * 3
    assert checkout_at(ours) == Checkout(commit, True)


def test_provenance_holds_no_path_and_reads_back(tmp_path):
    entry = {"kind": "estimator", "estimator": {"memory": str(tmp_path), "class_weight": {0: 2}}}
    settings = Settings.load({"corpus.name": "mine", "corpus.path": "private/voices", "systems.mine": entry})
    (provenance := Provenance.of(settings, "abc")).save(tmp_path)
    text = (tmp_path / "provenance.json").read_text()
    assert "private" not in text and tmp_path.name not in text
    assert Provenance.load(tmp_path) == provenance
