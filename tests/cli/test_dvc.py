"""dvc.yaml, in a copy of the project with four voices and few systems."""

import json
import os
import re
import shutil
import subprocess
import sys

import pytest
import yaml

from tests.helpers import copy_project, example, importable, rows
from twinvoice.locations import PROJECT
from twinvoice.params import load_params, overlay, parse_overrides
from twinvoice.studies.planning import plan

pytestmark = pytest.mark.usefixtures("one_thread")

PIPELINE = yaml.safe_load((PROJECT / "dvc.yaml").read_text())["stages"]
# Each stage still has a process of its own, but one that has the slow imports behind it.
FORKING_HOST = """
import multiprocessing, sys, tests.warm_start
from twinvoice.cli.hosting import host
from twinvoice.cli.main import main

def in_a_copy(words):
    process = multiprocessing.get_context("fork").Process(target=lambda: sys.exit(main(["stage", *words])))
    process.start()
    process.join()
    return abs(process.exitcode)

sys.exit(host(sys.argv[1:], in_a_copy))
"""


def test_every_task_has_a_stage_that_depends_on_it(settings):
    watched = {dep for stage in PIPELINE.values() for dep in stage.get("deps", ()) if "/tasks/" in dep}
    assert watched == {f"data/work/${{corpus.name}}/tasks/{name}.json" for name in plan(settings, ["F", "M"])}


def stages_run(shown):
    return re.findall(r"Running stage '(\w+)'", shown)


class Project:
    """Its audio is the untracked folder `voices`, and it has the example's own systems."""

    def __init__(self, root, four_voices):
        self.root = copy_project(
            root, "scripts", "dvc.yaml", ".gitignore", ".dvcignore", ".dvc/config", ".dvc/.gitignore"
        )
        (root / ".venv").symlink_to(sys.prefix)
        (root / "my_parts.py").write_text("import my_helper\n" + example("python"))
        (root / "my_helper.py").write_text("SCALE = 1\n")
        params = overlay(load_params(parse_overrides(four_voices[1])), yaml.safe_load(example("yaml")))
        params = overlay(params, {"include": ["twsvm", "logreg"], "corpus": {"path": "elsewhere"}})
        (root / "params.yaml").write_text(yaml.safe_dump(params, sort_keys=False))
        for words in "init -q", "config user.name tests", "config user.email tests@localhost", "add -A", "commit -qm a":
            self.run("git", *words.split())
        shutil.copytree(four_voices[0], root / "voices")

    def run(self, *command, **variables):
        environment = os.environ | {"DVC_SITE_CACHE_DIR": str(self.root.parent / "site")} | variables
        done = subprocess.run(command, cwd=self.root, env=environment, capture_output=True, text=True, check=False)
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    def dvc(self, *words, **variables):
        return self.run(sys.executable, "-m", "dvc", *words, **variables)

    def stale(self):
        """The stages whose own inputs have changed, once the first stage has looked."""
        self.run("scripts/twinvoice", "stage", "corpus")
        return set(json.loads(self.dvc("status", "--json"))) - {"corpus", "check"}


@pytest.fixture(scope="module")
def project(tmp_path_factory, four_voices):
    made = Project(tmp_path_factory.mktemp("dvc") / "a project", four_voices)
    (made.root / "reports/no/figures").mkdir(parents=True)
    (made.root / "reports/no/figures/mine.png").write_text("kept")
    command = [sys.executable, "-m", "dvc", "exp", "run", "tables", "-S", "corpus.path=voices", "-S", "corpus.name=no"]
    shown = made.run(sys.executable, "-c", FORKING_HOST, *command, PYTHONPATH=importable(made.root))
    assert set(stages_run(shown)) == set(PIPELINE) - {"check"}
    return made


def test_the_report_is_that_of_tables_and_keeps_a_users_file(project, cli, tmp_path):
    report = project.root / "reports/no"
    assert (report / "figures/mine.png").read_text() == "kept"
    assert {row["system"] for row in rows(report / "results.csv")} == {"twsvm", "logreg"}
    cli("tables", "--params", project.root / "params.yaml", f"corpus.path={project.root / 'voices'}", expect=0)
    assert rows(tmp_path / "reports/no/results.csv") == rows(report / "results.csv")
    assert "identification.logreg" in project.dvc("metrics", "show")


def test_no_git_object_holds_audio(project):
    assert "refs/exps/" in project.run("git", "for-each-ref")
    stored = project.run("git", "cat-file", "--batch-all-objects", "--batch-check").split()
    audio = project.run("git", "hash-object", *(project.root / "voices").rglob("*.wav")).split()
    assert len(audio) > 20 and not set(audio) & set(stored)


def test_an_unchanged_run_retrains_nothing(project):
    assert stages_run(project.dvc("repro", "tables")) == ["corpus"]


def test_a_lost_archive_is_made_again_the_same_by_stages_in_one_process(project):
    (archive := project.root / "data/work/no/trained/eq7.npz").unlink()
    host = "import sys, twinvoice.cli.pipeline as p\nwith p.Runner() as runner: exit(p.host(sys.argv[1:], runner))"
    command = [sys.executable, "-m", "dvc", "repro", "score_eq7"]
    shown = project.run(sys.executable, "-c", host, *command, PYTHONPATH=str(project.root / "src"))
    assert stages_run(shown) == ["corpus", "train_eq7"] and archive.is_file()


ALL = set(PIPELINE) - {"corpus", "check"}


@pytest.mark.parametrize(
    ("name", "pattern", "new", "stale"),
    [
        ("src/twinvoice/studies/paper1.py", r"93\.6", "39.6", {"tables"}),
        ("src/twinvoice/params.py", r"\Z", "EDITED = True\n", ALL),
        ("constraints.txt", r"\Z", "another==1\n", ALL),
        (
            "params.yaml",
            r"(  twsvm:\n(?:    .*\n)*?    epsilon:) .*",
            r"\1 0.5",
            {"train_eq7", "score_eq7", "sweep", "time_paper1", "tables"},
        ),
        ("my_parts.py", "1e-10", "1e-9", {"others", "tables"}),
        ("my_helper.py", "1", "20", {"others", "tables"}),
    ],
    ids=["published figure", "code", "pins", "setting", "own function", "its import"],
)
def test_an_edit_reruns_the_stages_that_it_can_change(project, name, pattern, new, stale):
    before = (path := project.root / name).read_text()
    path.write_text(re.sub(pattern, new, before, count=1))
    try:
        assert project.stale() == stale
    finally:
        path.write_text(before)


def test_a_tilde_is_the_home_folder(project):
    before = (project.root / "params.yaml").read_text()
    try:
        shown = project.dvc("exp", "run", "corpus", "-S", "corpus.path='~/voices'", HOME=str(project.root))
        assert "4 speakers (a, b, c, d)" in shown and "~/voices" in (project.root / "params.yaml").read_text()
    finally:
        (project.root / "params.yaml").write_text(before)


@pytest.mark.parametrize("behind", ["manifest", "symlink"])
def test_changed_audio_changes_what_the_stages_depend_on(cli, four_voices, tmp_path, monkeypatch, behind):
    audio = shutil.copytree(four_voices[0], tmp_path / "audio")
    if behind == "manifest":
        lines = [f"{path},{path.parent.name}\n" for path in sorted(audio.rglob("*.wav"))]
        (corpus := tmp_path / "list.csv").write_text("path,speaker\n" + "".join(lines))
    else:
        (corpus := tmp_path / "links").mkdir()
        for folder in audio.iterdir():
            (corpus / folder.name).symlink_to(folder)
    params = load_params(parse_overrides([*four_voices[1], f"corpus.path={corpus}", "corpus.speakers=2"]))
    monkeypatch.setattr("twinvoice.systems.settings.load_params", lambda *_: params)

    def inputs():
        for step in "corpus", "segment":
            cli("stage", step, expect=0)
        return [
            (tmp_path / "data/work/mine" / name).read_bytes()
            for name in ("corpus/manifest.json", "speech/segments.json")
        ]

    before = inputs()
    assert inputs() == before
    status = (changed := min((audio / "a").iterdir())).stat()
    whole = changed.read_bytes()
    changed.write_bytes(whole[:9000] + bytes([whole[9000] ^ 1]) + whole[9001:])
    os.utime(changed, ns=(status.st_atime_ns, status.st_mtime_ns))  # the same size and time, as after `cp -p`
    assert all(old != new for old, new in zip(before, inputs(), strict=True))
