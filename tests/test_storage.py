import signal
import subprocess
import sys

import numpy as np
import pytest

from twinvoice.errors import TwinvoiceError
from twinvoice.storage import FORMAT_VERSIONS, Archive, replacing, write_archive


def test_a_failed_write_leaves_the_old_file_and_no_litter(tmp_path):
    (target := tmp_path / "model").write_text("old")
    with pytest.raises(RuntimeError), replacing(target) as scratch:
        scratch.write_text("half")
        raise RuntimeError
    assert (list(tmp_path.iterdir()), target.read_text()) == ([target], "old")


def test_a_kill_during_a_write_leaves_the_old_archive(tmp_path):
    write_archive(path := tmp_path / "a.npz", "model", {}, [("x", np.ones(3))])
    script = """
import os, pathlib, signal, sys, numpy
from twinvoice.storage import write_archive
def arrays():
    yield "x", numpy.zeros(100000)
    os.kill(os.getpid(), signal.SIGKILL)
write_archive(pathlib.Path(sys.argv[1]), "model", {}, arrays())
"""
    assert subprocess.run([sys.executable, "-c", script, path], check=False).returncode == -signal.SIGKILL
    assert Archive(path, "model")["x"].tolist() == [1, 1, 1]


def test_no_flipped_byte_goes_unnoticed(tmp_path):
    write_archive(path := tmp_path / "a.npz", "model", {"k": 1}, [("x", np.arange(8.0))])
    whole, refused = path.read_bytes(), 0
    for place in range(len(whole)):
        path.write_bytes(whole[:place] + bytes([whole[place] ^ 0x41]) + whole[place + 1 :])
        try:
            archive = Archive(path, "model")
            assert (archive.header["k"], archive["x"].tolist()) == (1, list(range(8)))
        except TwinvoiceError:
            refused += 1
    assert refused > len(whole) / 2


def test_newer_and_other_formats_are_told_apart(tmp_path, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setitem(FORMAT_VERSIONS, "model", 99)
        write_archive(path := tmp_path / "a.npz", "model", {}, [])
    with pytest.raises(TwinvoiceError, match="newer twinvoice"):
        Archive(path, "model")
    with pytest.raises(TwinvoiceError, match="not a twinvoice scores file"):
        Archive(path, "scores")
