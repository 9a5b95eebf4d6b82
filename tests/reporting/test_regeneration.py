"""The command on the page gives the settings of the run."""

import html
import re
import shlex

from tests.helpers import TINY
from tests.reporting.test_provenance import git, repository
from twinvoice.params import DEFAULTS, parse_overrides
from twinvoice.reporting.provenance import Provenance
from twinvoice.systems.settings import Settings

OWN = """
corpus: {name: "007", path: private, speakers: ["no", "1", "a b"]}
include: [my svm, twsvm]
systems:
  my svm: {kind: estimator, input: eq7, estimator: {_target_: sklearn.svm.SVC, C: [1e-5, 1]}}
  twsvm: {gamma: 0.5, max_basis: 10}
  gmm: {kind: vq}
  svm_frames: {scaled: false}
ablations:
  best: {mel_only: {parts.gmm.weight: 1}, lighter: {parts.mel.weight: 1}}
"""


def parameters_from(command):
    program, step, *words = shlex.split(command)
    assert (program, step) == ("twinvoice", "tables")
    return Provenance.of(Settings.load(parse_overrides(words)), "").parameters


def test_the_command_on_a_page_is_that_of_its_run(tiny_report):
    commands = re.search(r'(?s)<pre id="commands">(.*?)</pre>', (tiny_report / "index.html").read_text("utf-8"))[1]
    command = html.unescape(commands).splitlines()[-1]
    assert set(TINY) <= set(command.split()) and parameters_from(command) == Provenance.load(tiny_report).parameters


def test_a_users_file_becomes_overrides_with_no_path(tmp_path):
    (file := tmp_path / "mine.yaml").write_text(OWN)
    provenance = Provenance.of(Settings.load(file=file), "")
    assert parameters_from(provenance.command) == provenance.parameters
    assert "corpus.path=FOLDER" in provenance.command and "private" not in provenance.command


def test_an_edit_to_params_yaml_is_in_the_command(tmp_path, monkeypatch):
    repository(tmp_path, "src/twinvoice/a.py")
    (tmp_path / "params.yaml").write_text(DEFAULTS.read_text().replace("\nseed: 0", "\nseed: 5"))
    git(tmp_path, "add", ".")
    git(tmp_path, "commit", "-m", "With other defaults than the file that is read")
    monkeypatch.setattr("twinvoice.reporting.provenance.PROJECT", tmp_path)
    assert "seed=0" in Provenance.of(Settings.load(), "").command.split()
