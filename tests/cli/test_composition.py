import shlex
import shutil
from argparse import Namespace
from pathlib import Path

import pytest
from dvc.utils.cli_parse import to_path_overrides
from dvc.utils.hydra import apply_overrides
from hydra._internal.core_plugins.basic_sweeper import BasicSweeper

from twinvoice import params
from twinvoice.cli.adoption import adopting_command
from twinvoice.cli.composition import Request
from twinvoice.cli.overrides import grid, parse
from twinvoice.cli.sweep import run
from twinvoice.errors import TwinvoiceError
from twinvoice.systems.settings import Settings

OWN = """
corpus: {name: no, path: here}
systems:
  logreg:
    kind: estimator
    input: eq7
    estimator: {_target_: sklearn.linear_model.LogisticRegression, C: [0.1, 10]}
  svm: {kind: cosine}
  pair:
    kind: fusion
    parts:
      a: {kind: cosine, input: eq7}
      b: {kind: cosine, input: eq7, projection: {kind: wccn}}
"""


@pytest.fixture
def own(tmp_path):
    (tmp_path / "own.yaml").write_text(OWN)
    return tmp_path / "own.yaml"


def points(*words, file=None):
    composed = Request(words, file).compose()
    return [composed.point(each, number, Path()) for number, each in enumerate(grid(composed.axes))]


@pytest.mark.parametrize("name", ["kernel_c", "rvm_width", "gmm_components", "dtcwt_levels"])
def test_every_point_of_a_named_sweep_is_another_system(name):
    found = points(f"sweep={name}")
    assert len({point.description for point in found}) == len(found) >= 10


def test_named_experiments_set_their_keys():
    assert points("experiment=tiny")[0].settings.corpus.builtin.speakers == 6
    assert points("experiment=osqp")[0].description.chains[0].back_end.solver == "osqp"


def test_a_grid_is_that_of_hydras_own_sweeper():
    axes = parse(["a=range(1,4)", "b=x", "c=[1,2],[3]", "d=1e-4,'q,r'"])
    assert [[each.input_line for each in point] for point in grid(axes)] == BasicSweeper.split_arguments(axes, None)[0]


@pytest.mark.parametrize(
    ("word", "key", "values"),
    [
        ("corpus.speakers=12", "speakers", [12]),
        ("corpus.speakers=[a,1e3,007,no,李]", "speakers", [("a", "1e3", "007", "no", "李")]),
        ("corpus.speakers=[a,b],[c,d]", "speakers", [("a", "b"), ("c", "d")]),
        ("corpus.drop_short=true", "drop_short", [True]),
        ("corpus.path=~/it's (x)", "path", ["~/it's (x)"]),
        ("corpus.name=1e3,true", "name", ["1e3", "true"]),
        ("seed=1", "name", ["no"]),
    ],
)
def test_names_mean_what_was_typed(own, word, key, values):
    assert [getattr(point.settings.corpus, key) for point in points(word, file=own)] == values


def test_the_key_of_one_part_outranks_the_general_one():
    (point,) = points("system=best", "mel.shrinkage=0.125", "shrinkage=0.25")
    shrinkage = {chain.name: chain.projection.shrinkage for chain in point.description.chains if chain.projection}
    assert shrinkage.pop("mel") == 0.125 and set(shrinkage.values()) == {0.25}


@pytest.mark.parametrize(
    ("words", "expected"),
    [
        ("system=twsvm C=1e-5 gamma=[0.5,1] components=3 filters=30", "embeddings.eq7.components=3"),
        ("system=best mel.shrinkage=0.1 copies=1", "systems.best.parts.mel.projection.shrinkage=0.1"),
        ("system=logreg C=0.5 max_iter=7 corpus.speakers=[007,b]", "+systems.logreg.estimator.C=0.5"),
        ("system=pair a.components=3 a.filters=30 'corpus.path=~/a b,$c'", "+systems.pair.parts.a.kind=cosine"),
        ("experiment=osqp seed=3", "systems.twsvm.solver=osqp"),
    ],
)
def test_dvc_applies_the_adopting_command(own, tmp_path, monkeypatch, words, expected):
    point = points(*shlex.split(words), file=own)[0]
    command = shlex.split(adopting_command(point))
    assert command[:3] == ["dvc", "exp", "run"] and set(command[3::2]) == {"-S"} and expected in command
    adopted = Path(shutil.copy(params.DEFAULTS, tmp_path))
    apply_overrides(adopted, to_path_overrides(command[4::2])["params.yaml"])
    monkeypatch.setattr(params, "DEFAULTS", adopted)
    settings = Settings.load()
    system = settings.catalogue.system(point.system)
    if point.system == "logreg":  # a value for the constructor is described otherwise than one that is set later
        model = system.chains[0].back_end._unfitted()
        assert (model.C, model.max_iter, system.choices()) == (0.5, 7, [{}])
    else:
        assert system == point.description
    assert (settings.corpus, settings.systems["svm"]) == (point.settings.corpus, point.settings.systems["svm"])


@pytest.mark.parametrize(
    ("words", "named"),
    [
        ("system=twsvn", "did you mean 'twsvm'"),
        ("kernel=cubic", "kernel must be"),
        ("kernal=rbf", "kernal"),
        ("corpus.nmae=x", "corpus.nmae"),
        ("system=gmm kernel=rbf", "kernel"),
        ("C=1,2", "-m"),
        ("C=((", "C=(("),
        ("C", "key=value"),
        ("C=${nope}", "nope"),
        ("sweep=nope", "nope"),
        ("hydra.nope=1", "hydra.nope"),
        ("hydra/launcher=nope", "nope"),
        ("sweep=kernel_c C=range(1,999999)", "limit"),
        ("sweep=kernel_c C=range(1,1)", "no values"),
        ("sweep=kernel_c C=interval(1,2)", "optuna"),
        ("hydra.mode=MULTIRUN C=1,2 hydra.sweep.subdir=same", "same folder"),
    ],
)
def test_a_mistake_takes_one_line_and_leaves_nothing(tmp_path, monkeypatch, words, named):
    monkeypatch.chdir(tmp_path)
    flags = dict.fromkeys(["params", "config_dir", "multirun", "cfg", "info", "package", "resolve", "hydra_help"])
    with pytest.raises(TwinvoiceError) as caught:
        run(Namespace(overrides=words.split(), **flags))
    assert named in str(caught.value) and "\n" not in str(caught.value)
    assert not list(tmp_path.glob("*/*"))
