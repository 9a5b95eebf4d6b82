"""`run`: one experiment or a sweep, through Hydra."""

import os
import sys
import tempfile
import time
from argparse import Namespace
from functools import reduce
from pathlib import Path
from typing import Any

import hydra
from hydra.core.hydra_config import HydraConfig
from hydra.errors import HydraException
from omegaconf import DictConfig, OmegaConf
from omegaconf.errors import OmegaConfBaseException

from twinvoice.cli.main import ERROR, complain
from twinvoice.errors import TwinvoiceError
from twinvoice.evaluation.experiment import run_point
from twinvoice.evaluation.stages import corpus_label
from twinvoice.locations import PROJECT
from twinvoice.reporting.ranking import summarise
from twinvoice.settings import apply_overrides, load_settings, load_yaml, unknown
from twinvoice.storage import read_json, write_json
from twinvoice.systems import recipes

CONF = PROJECT / "conf"
_SECTIONS = (
    "study",
    "seed",
    "corpus",
    "segments",
    "protocol",
    "timing",
    "features",
    "embeddings",
    "systems",
    "crossed",
    "ablations",
)


def job(config: DictConfig) -> None:
    """Runs wherever the launcher puts it. A failure is recorded, so that the other points go on."""
    running = HydraConfig.get()
    folder, settings = Path(running.runtime.output_dir), OmegaConf.to_container(config)
    assert isinstance(settings, dict)
    changes = {
        str(key): value for key, value in settings.items() if key not in _SECTIONS and value is not None
    }
    overrides = dict(word.lstrip("+").partition("=")[::2] for word in running.overrides.task)
    point: dict[str, Any] = {"overrides": overrides, "corpus": corpus_label(str(settings["corpus"]["name"]))}
    write_json(folder / "point.json", point | {"error": "stopped before it finished"})
    try:
        scores, figures = run_point(settings, changes.pop("system"), changes, os.environ["TWINVOICE_SWEEP"])  # type: ignore[arg-type]
        scores.save(folder / "scores.npz")
        point |= {"figures": figures, "choice": scores.choice, "recipe": scores.recipe}
    except Exception as error:
        point["error"] = str(error) if isinstance(error, TwinvoiceError | OSError) else repr(error)
    write_json(folder / "point.json", point)


def _for_hydra(override: str, settings: dict[str, Any]) -> str:
    """Check the key, and mark it so that a user need not know whether Hydra has seen it before."""
    key, equals, value = override.lstrip("+").partition("=")
    if not equals:
        raise TwinvoiceError(f"{override!r} is not of the form key=value")
    if key.startswith("hydra"):
        return override
    if key in ("sweep", "launcher", "experiment"):
        if value not in (known := sorted(path.stem for path in (CONF / key).glob("*.yaml"))):
            raise unknown(key, value, known)
        return f"{key}={value}"
    path = key.split(".")
    if path[0] in _SECTIONS or len(path) > 1:
        apply_overrides(settings, {key: {}})
    elif key not in settings and key not in recipes.all_keys():
        raise unknown("key", key, ["system", *recipes.all_keys()])
    one_path = key in ("corpus.path", "corpus.name") and ("," not in value or Path(value).exists())
    if one_path and not value.startswith(("'", '"')):
        value = "'" + value.replace("'", "\\'") + "'"
    is_new = path[-1] not in reduce(dict.__getitem__, path[:-1], settings)
    return f"{'+' * is_new}{key}={value}"


def run(arguments: Namespace) -> int:
    settings = load_settings() | load_yaml(CONF / "config.yaml")
    words = [_for_hydra(override, settings) for override in arguments.overrides]
    multirun = arguments.multirun or any(word.startswith("sweep=") for word in words)
    chosen = [
        word.partition("=")[2] for word in words if word.startswith(("hydra.sweep.dir=", "hydra.run.dir="))
    ]
    if chosen and Path(chosen[-1]).is_dir() and any(Path(chosen[-1]).iterdir()):
        raise TwinvoiceError(f"{chosen[-1]}: not empty; a sweep needs a folder of its own")
    if not chosen:
        Path("multirun").mkdir(exist_ok=True)
    folder = Path(
        chosen[-1]
        if chosen
        else os.path.relpath(tempfile.mkdtemp(prefix=time.strftime("%Y-%m-%d_%H-%M-%S_"), dir="multirun"))
    )
    os.environ |= {"HYDRA_FULL_ERROR": "1", "TWINVOICE_SWEEP": f"{folder.resolve()} {time.time_ns()}"}
    sys.argv = ["twinvoice run", "--config-path", str(CONF), *["--multirun"] * multirun, *words]
    sys.argv += [f"hydra.sweep.dir='{folder}'", f"hydra.run.dir='{folder}/0'"]
    try:
        hydra.main(config_path=None, config_name="config", version_base="1.3")(job)()
    except (HydraException, OmegaConfBaseException) as error:
        raise TwinvoiceError(" ".join(str(error).split("\n")[:2]).replace("++", "")) from error
    finally:
        found = sorted(
            folder.glob("*/point.json"), key=lambda path: (len(path.parent.name), path.parent.name)
        )
        points = [read_json(path) for path in found]
        if len(points) > 1 or any("figures" in point for point in points):
            print(summarise(points, folder).text(), end="")
    errors: dict[str, list[str]] = {}
    for point in points:
        if "error" in point:
            errors.setdefault(point["error"], []).append(" ".join(map("=".join, point["overrides"].items())))
    for message, where in errors.items():
        complain(
            message
            if len(points) == 1
            else f"{len(where)} point(s) failed, the first at {where[0]}: {message}"
        )
    return ERROR if errors else 0
