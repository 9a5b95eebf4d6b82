import json
import re
import shutil
import subprocess
import sys
from dataclasses import fields

import pytest
import yaml

from tests.helpers import TINY
from twinvoice.cli.study import STAGES
from twinvoice.evaluation.plan import GROUPS, Plan
from twinvoice.evaluation.stages import FAMILIES
from twinvoice.locations import PROJECT
from twinvoice.settings import load_settings, parse_overrides
from twinvoice.systems.vector_back_ends import Svm, TwinSvm

PIPELINE = yaml.safe_load((PROJECT / "dvc.yaml").read_text())["stages"]


def listed(stage, section):
    return {key.removeprefix(f"{section}.") for key in PIPELINE[stage]["params"] if key.startswith(f"{section}.")}


def test_dvc_has_the_stages_of_tables_and_the_check():
    assert [tuple(stage["cmd"].split()[2:]) for stage in PIPELINE.values()] == [*STAGES, ("check",)]


def test_each_stage_lists_the_settings_it_reads(settings):
    for family, kinds in FAMILIES.items():
        assert listed(f"extract_{family}", "features") == {
            n for n, e in settings["features"].items() if e["kind"] in kinds
        }
    for group in "eq7", "comparison", "improved":
        systems = {job.system for job in GROUPS[group](Plan(settings, ["F", "M"], 6))}
        assert listed(f"train_{group}", "systems") == listed(f"score_{group}", "systems") == systems
    for system, back_end in ("twsvm", TwinSvm), ("svm", Svm):
        everything = {field.name for field in fields(back_end)} | settings["systems"][system].keys()
        assert listed("sweep", f"systems.{system}") == everything - {"kernel", "C"}


@pytest.fixture
def project(tmp_path):
    """A new git repository with this project in it, set to six voices."""
    root = tmp_path / "a project"
    for name in "src", "conf", "scripts", "docs", "reports/published", "data/recordings":
        shutil.copytree(
            PROJECT / name, root / name, ignore=shutil.ignore_patterns("*") if "recordings" in name else None
        )
    (root / ".dvc").mkdir()
    for name in (
        "dvc.yaml",
        "README.md",
        ".gitignore",
        ".dvcignore",
        ".dvc/config",
        ".dvc/.gitignore",
        "data/librispeech50.csv",
    ):
        shutil.copy(PROJECT / name, root / name)
    (root / "params.yaml").write_text(yaml.safe_dump(load_settings(parse_overrides(TINY)), sort_keys=False))
    (root / ".venv").symlink_to(sys.prefix)
    for words in "init -q", "config user.name tests", "config user.email tests@localhost", "add -A", "commit -qm start":
        subprocess.run(["git", *words.split()], cwd=root, check=True)
    return root


def test_the_pipeline_under_dvc(project, tiny_report):
    def dvc(words):
        done = subprocess.run(
            [sys.executable, "-m", "dvc", *words.split()], cwd=project, capture_output=True, text=True, check=False
        )
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    def ran(words):
        return set(re.findall(r"Running stage '(\w+)'", dvc(words)))

    assert ran("repro") == set(PIPELINE)
    assert (project / "reports/builtin/results.csv").read_bytes() == (tiny_report / "results.csv").read_bytes()
    assert ran("repro") == set()
    assert "identification.twsvm" in dvc("metrics show") and "train_eq7" in dvc("dag")
    assert len(json.loads(dvc("plots show --json"))["data"]) == 2
    assert ran("exp run -S systems.twsvm.C=0.0001") == {"train_eq7", "score_eq7", "time_paper1", "tables"}
    assert "systems.twsvm.C" in dvc("params diff")
    assert (project / "reports/builtin/results.csv").read_bytes() != (tiny_report / "results.csv").read_bytes()
