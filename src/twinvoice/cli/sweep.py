"""`run`: one experiment or a sweep, composed and expanded by Hydra."""

import multiprocessing
import os
import sys
import tempfile
import time
from argparse import Namespace
from concurrent.futures import ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from contextlib import suppress
from pathlib import Path
from typing import Any

import hydra
from hydra._internal.core_plugins.basic_sweeper import BasicSweeper
from hydra.core.hydra_config import HydraConfig
from hydra.core.override_parser.overrides_parser import OverridesParser
from hydra.errors import HydraException
from omegaconf import DictConfig, OmegaConf
from omegaconf.errors import OmegaConfBaseException
from tqdm import tqdm

from twinvoice.cli.main import ERROR, complain
from twinvoice.cli.overrides import CONF, GROUPS, for_hydra
from twinvoice.errors import TwinvoiceError
from twinvoice.evaluation.experiment import Point
from twinvoice.parallel import core_count
from twinvoice.reporting.ranking import summarise
from twinvoice.settings import apply_overrides, load_settings
from twinvoice.storage import read_json

MAX_POINTS = 10_000
_VERSION = "1.3"


def _point(config: Any, words: list[str], folder: Path) -> Point:
    return Point(config, dict(word.lstrip("+").partition("=")[::2] for word in words), folder)


def job(config: DictConfig) -> None:
    """A point as a Hydra job, wherever a launcher puts it."""
    running = HydraConfig.get()
    _point(OmegaConf.to_container(config), running.overrides.task, Path(running.runtime.output_dir)).run()


def _launch(words: list[str], folder: Path) -> None:
    os.environ["HYDRA_FULL_ERROR"] = "1"
    sys.argv = ["twinvoice run", "--config-path", str(CONF), "--multirun", *words, f"hydra.sweep.dir='{folder}'"]
    hydra.main(config_path=None, config_name="config", version_base=_VERSION)(job)()


def _expand(words: list[str], folder: Path, multirun: bool) -> list[Point]:
    """The points that Hydra's sweeper would launch, from one composition instead of two for each."""
    fixed = [word for word in words if word.partition("=")[0] in GROUPS]
    with hydra.initialize_config_dir(str(CONF), version_base=_VERSION):
        config: Any = OmegaConf.to_container(hydra.compose("config", fixed, return_hydra_config=True))
    axes = {key: f"{key}={values}" for key, values in (config.pop("hydra")["sweeper"]["params"] or {}).items()}
    axes |= {word.partition("=")[0]: word for word in words if word not in fixed}
    parser = OverridesParser.create()
    parsed, count = parser.parse_overrides(list(axes.values())), 1
    for axis in (axis for axis in parsed if axis.is_sweep_override()):
        if not (multirun or any(word.startswith("sweep=") for word in fixed)):
            raise TwinvoiceError(f"{axis.key_or_group} has several values; add -m to sweep them")
        count *= sum(1 for _ in zip(axis.sweep_iterator(), range(MAX_POINTS + 1), strict=False))
    if count > MAX_POINTS:
        raise TwinvoiceError(f"the sweep has more points than the limit of {MAX_POINTS}")
    points = []
    for number, own in enumerate(BasicSweeper.split_arguments(parsed, None)[0]):
        values = {override.key_or_group: override.value() for override in parser.parse_overrides(own)}
        settings = apply_overrides(dict.fromkeys(key for key in values if "." not in key) | config, values)
        points.append(_point(settings, own, folder / str(number)))
    return points


def _run_here(points: list[Point]) -> None:
    """The first point loads the features. Where it is safe to fork, copies of it then share the rest."""
    for point in points:
        point.record("stopped before it finished")
    points[0].run()
    workers, rest = min(core_count(), len(points) // 2), points[1:]
    progress = {"desc": "points", "total": len(rest), "delay": 2, "mininterval": 0.2 if sys.stderr.isatty() else 15}
    if workers < 2 or sys.platform != "linux":
        list(tqdm(map(Point.run, rest), **progress))
        return
    fork = multiprocessing.get_context("fork")
    with (
        suppress(BrokenProcessPool),
        ProcessPoolExecutor(workers, fork, os.environ.update, ({"TWINVOICE_THREADS": "1"},)) as pool,
    ):
        list(tqdm(pool.map(Point.run, rest), **progress))


def _output_folder(chosen: list[str]) -> Path:
    if not chosen:
        Path("multirun").mkdir(exist_ok=True)
        return Path("multirun", Path(tempfile.mkdtemp(prefix=time.strftime("%Y-%m-%d_%H-%M-%S_"), dir="multirun")).name)
    folder = Path(chosen[-1].partition("=")[2])
    if folder.is_dir() and any(folder.iterdir()):
        raise TwinvoiceError(f"{folder}: not empty; a sweep needs a folder of its own")
    return folder


def run(arguments: Namespace) -> int:
    words = for_hydra(arguments.overrides, load_settings())
    chosen = [word for word in words if word.startswith(("hydra.sweep.dir=", "hydra.run.dir="))]
    folder, words = _output_folder(chosen), [word for word in words if word not in chosen]
    try:
        if any(word.lstrip("+").startswith(("launcher=", "hydra")) for word in words):
            _launch(words, folder)
        else:
            _run_here(_expand(words, folder, arguments.multirun))
    except (HydraException, OmegaConfBaseException) as error:
        raise TwinvoiceError(" ".join(str(error).split("\n")[:2]) + f" (in {' '.join(arguments.overrides)})") from error
    finally:
        found = sorted(folder.glob("*/point.json"), key=lambda path: (len(path.parent.name), path.parent.name))
        points = [read_json(path) for path in found]
        if any("figures" in point for point in points):
            print(summarise(points, folder).text(), end="")
    errors: dict[str, list[str]] = {}
    for point in (point for point in points if "error" in point):
        errors.setdefault(point["error"], []).append(" ".join(map("=".join, point["overrides"].items())))
    for message, where in errors.items():
        complain(message if len(points) == 1 else f"{len(where)} point(s) failed, the first at {where[0]}: {message}")
    return ERROR if errors else 0
