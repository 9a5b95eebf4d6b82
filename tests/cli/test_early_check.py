import sys

import pytest

from twinvoice.cli.early_check import EarlyCheck


@pytest.fixture
def finished(tmp_path, monkeypatch):
    """Runs a shell script in place of the check."""
    monkeypatch.chdir(tmp_path)
    for name in "README.md", "docs/a.md", "reports/published/results.csv":
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).touch()

    def run(script):
        (program := tmp_path / "python").write_text(f"#!/bin/sh\nsleep 0.05\n{script}")
        program.chmod(0o755)
        monkeypatch.setattr(sys, "executable", str(program))
        check = EarlyCheck()
        check._process.wait()
        check.stop()
        return check.passed()

    return run


def test_a_check_that_passed_gives_what_it_printed(finished):
    assert finished("echo sound") == "sound\n"


@pytest.mark.parametrize(
    "script",
    ["exit 1", "echo edited > docs/a.md", "rm reports/published/results.csv", "rm README.md"],
)
def test_a_check_that_failed_or_whose_files_changed_counts_for_nothing(finished, script):
    assert finished(f"echo sound; {script}") is None
