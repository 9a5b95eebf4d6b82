"""A researcher's own functions and estimators, by way of the example in docs/own-methods.md."""

import json
import os
import subprocess
import sys

import pytest
import yaml

from tests.helpers import example, one_line_error, rows, stopped
from twinvoice.evaluation.scores import Scores
from twinvoice.locations import PROJECT
from twinvoice.systems.recipes import from_recipe, to_recipe
from twinvoice.systems.settings import Settings


def test_the_example_runs_from_a_wheel_in_an_empty_folder(tmp_path):
    pytest.importorskip("hatchling")
    site, folder = tmp_path / "site", tmp_path / "empty"
    build = [sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", tmp_path]
    subprocess.run(build, cwd=PROJECT, check=True, capture_output=True)
    install = [sys.executable, "-m", "pip", "install", "--no-deps", "--no-index", "--target", site]
    subprocess.run([*install, *tmp_path.glob("*.whl")], check=True, capture_output=True)
    folder.mkdir()
    (folder / "my_parts.py").write_text(example("python"))
    (folder / "mine.yaml").write_text(example("yaml"))
    variables = os.environ | {"PYTHONPATH": str(site), "PATH": f"{site / 'bin'}{os.pathsep}{os.environ['PATH']}"}
    done = subprocess.run(["sh", "-c", example("sh")], cwd=folder, env=variables, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    assert not list(site.glob("*/bundled/reports")) and (site / "twinvoice/bundled/params.yaml").is_file()

    report, systems = folder / "reports/builtin", set(yaml.safe_load(example("yaml"))["systems"])
    metrics = json.loads((report / "metrics.json").read_text())
    assert all(metrics[name].keys() == systems for name in ("identification", "eer", "far", "frr"))
    assert min(metrics["identification"].values()) > 50  # chance is 25
    for name in "results.csv", "tables/others.csv", "tables/chosen.csv":
        assert {row.get("system") or row["System"] for row in rows(report / name)} == systems
    logreg = Scores.load(report / "scores/others/logreg.main.npz")
    assert logreg.choice["C"] in (0.1, 10) and "verification" in logreg.thresholds and logreg.groups


def function(section, name="parts.f"):
    back_end = "gmm" if section == "features" else "cosine"
    return {
        section: {"own": {"kind": "function", "function": name}},
        "systems": {"mine": {"kind": back_end, "input": "own"}},
    }


def estimator(target, **arguments):
    return {
        "systems": {
            "mine": {"kind": "estimator", "input": "mfcc_pooled", "estimator": {"_target_": target, **arguments}}
        }
    }


LOGREG = "sklearn.linear_model.LogisticRegression"


@pytest.mark.parametrize(
    ("settings", "body", "named"),
    [
        (function("features", "gone.f"), "pass", ["features.own", "No module named 'gone'"]),
        (function("features", "parts.g"), "pass", ["features.own", "'g'"]),
        (function("features"), "return (", ["features.own", "SyntaxError", "parts.py"]),
        (function("features"), "return 1 / 0", ["features.own", "ZeroDivisionError", "parts.py, line 3"]),
        (function("features"), "return x", ["features.own", "frames by values"]),
        (function("features"), "return x.reshape(-1, 100).T", ["features.own", "transpose"]),
        (function("features"), "return np.ones((1, 3))", ["features.own", "more frames"]),
        (function("features"), "pass", ["features.own", "frames by values"]),
        (function("embeddings"), "return x[:4] * np.nan", ["embeddings.own", "NaN"]),
        (function("embeddings"), "return x[None, :4]", ["embeddings.own", "one vector"]),
        (function("embeddings"), "return x[::1000]", ["embeddings.own", "same length"]),
        (function("embeddings"), "raise SystemExit(0)", ["embeddings.own", "SystemExit"]),
        (estimator(LOGREG, see=1), "pass", ["systems.mine", "see"]),
        (estimator(LOGREG, C=[1, -1]), "pass", ["systems.mine", "'C'"]),
        (estimator("sklearn.linear_model.Ridge"), "pass", ["systems.mine", "gives no scores"]),
        (estimator("sklearn.svm.OneClassSVM"), "pass", ["systems.mine", "rows by speakers"]),
    ],
)
def test_a_mistake_takes_one_line_that_names_the_part(cli, four_voices, tmp_path, settings, body, named):
    (tmp_path / "parts.py").write_text(f"import numpy as np\ndef f(x, rate):\n    {body}\n")
    (tmp_path / "mine.yaml").write_text(yaml.safe_dump(settings))
    stopped(cli("tables", "--params", "mine.yaml", *four_voices[1], "include=mine", "corpus.speakers=3"), *named)
    assert not (tmp_path / "reports/mine").exists()


def test_a_pipeline_has_a_grid_and_probabilities_serve_as_scores(cli, four_voices, tmp_path):
    steps = [
        {"_target_": "sklearn.decomposition.PCA", "n_components": 5},
        {"_target_": "sklearn.naive_bayes.GaussianNB"},
    ]
    settings = estimator("sklearn.pipeline.make_pipeline", _args_=steps)
    settings["systems"]["mine"]["pca__n_components"] = [3, 4]
    (tmp_path / "mine.yaml").write_text(yaml.safe_dump(settings))
    cli("tables", "--params", "mine.yaml", *four_voices[1], "include=[mine]", "corpus.speakers=[a,c]", expect=0)
    scores = Scores.load(tmp_path / "reports/mine/scores/others/mine.main.npz")
    assert scores.choice["pca__n_components"] in (3, 4) and scores.trials["matched"].correct.mean() > 0.6


@pytest.mark.parametrize("system", ["lfcc_gmm", "encoder_cosine", "logreg"])
def test_enroll_refuses_a_users_code(cli, four_voices, tmp_path, system):
    (tmp_path / "my_parts.py").write_text(example("python"))
    (tmp_path / "mine.yaml").write_text(example("yaml"))
    done = cli("enroll", four_voices[0], "--out", "model.npz", "--system", system, "--params", "mine.yaml")
    one_line_error(done, f"systems.{system}", "never name code")
    assert not (tmp_path / "model.npz").exists()


@pytest.mark.parametrize(
    ("entry", "key", "tried"),
    [
        (estimator("sklearn.neighbors.KNeighborsClassifier", _args_=[3], p=[1, 2]), "n_neighbors", [3, 3]),
        (
            estimator("sklearn.neural_network.MLPClassifier", hidden_layer_sizes=[[4, 4]]),
            "hidden_layer_sizes",
            [[4, 4]],
        ),
        (
            estimator("sklearn.ensemble.BaggingClassifier", estimator={"_target_": LOGREG, "C": [1, 5]}),
            "estimator__C",
            [1, 5],
        ),
        (estimator("sklearn.ensemble.RandomForestClassifier"), "random_state", [7]),
    ],
)
def test_an_estimator_gets_its_arguments_through_a_task_file(entry, key, tried):
    stated = Settings.load({"seed": 7}).catalogue.parse(entry["systems"]["mine"], "mine")
    system = from_recipe(json.loads(json.dumps(to_recipe(stated))), trusted=True)
    back_ends = [system.at(choice).chains[0].back_end for choice in system.choices()]
    assert [back_end._unfitted().get_params()[key] for back_end in back_ends] == tried
