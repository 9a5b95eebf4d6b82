"""The benchmarks are too slow to run here, but their parts that use the package's inside must keep up with it."""

import json
import runpy
import sys

from benchmarks import scale, waits


def test_the_scripts_run_on_four_voices(tmp_path, monkeypatch, capsys):
    manifest = waits.voices(tmp_path, 0, ("train", "test"), speakers=4)
    monkeypatch.setattr(sys, "argv", ["", str(manifest)])
    monkeypatch.setattr(sys, "path", list(sys.path))
    runpy.run_module("benchmarks.our_script")
    rates = json.loads(capsys.readouterr().out)
    assert len(rates) == 10 and rates["gmm all"] > 50
    exec(scale._EXTRACT, {})
    assert (tmp_path / "mfcc.npz").is_file()
