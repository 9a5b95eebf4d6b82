import sys
import tempfile
import time

import pytest

from tests.helpers import one_line_error
from twinvoice.cli.hosting import HOST, host

STAGE = [sys.executable, "-m", "twinvoice", "stage"]


def test_a_stage_is_run_by_the_host_and_exits_with_its_status():
    asked, done = [], []
    status = host([*STAGE, "train", "a task"], lambda words: asked.append(words) or 7, [lambda: done.append(True)])
    assert (status, asked, done) == (7, [["train", "a task"]], [True])


def test_a_stage_fails_when_its_host_is_stopped(capfd):
    with pytest.raises(SystemExit):
        host([*STAGE, "segment"], lambda _: sys.exit(143))
    assert "the process that runs the stages was stopped" in capfd.readouterr().err


def test_a_stage_fails_when_its_host_is_gone(cli, tmp_path, monkeypatch):
    monkeypatch.setenv(HOST, str(tmp_path / "gone"))
    one_line_error(cli("stage", "segment"), "was stopped")


@pytest.mark.parametrize("sent", [b"", b'["segment"]\n'])
def test_the_host_outlives_a_stage_that_leaves_early(sent):
    leaving = f"import os, socket; s = socket.socket(socket.AF_UNIX); s.connect(os.environ[{HOST!r}]); s.send({sent})"
    assert host([sys.executable, "-c", leaving], lambda _: time.sleep(0.2) or 0) == 0


def test_the_command_runs_by_itself_where_no_socket_can_be_made(tmp_path, monkeypatch):
    (deep := tmp_path / ("long" * 40)).mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(deep))
    assert host([sys.executable, "-c", f"import os; exit(3 if {HOST!r} in os.environ else 4)"], lambda _: 0) == 4
