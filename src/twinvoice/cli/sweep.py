"""`run`: one experiment or a sweep, composed by Hydra."""

import logging
from argparse import Namespace
from collections.abc import Sequence
from contextlib import suppress
from copy import deepcopy
from dataclasses import dataclass, field
from pathlib import Path

from hydra.core.override_parser.types import Override
from hydra.core.plugins import Plugins
from hydra.types import RunMode
from omegaconf import OmegaConf

from twinvoice.cache import DiskCache
from twinvoice.cli import turns
from twinvoice.cli.adoption import adopting_command
from twinvoice.cli.composition import Composed, Request, in_one_line
from twinvoice.cli.launching import launch
from twinvoice.cli.overrides import MAX_POINTS, grid, parse
from twinvoice.cli.status import ERROR, complain
from twinvoice.cli.sweep_folder import sweep_folder
from twinvoice.corpora.prepare import CorpusSettings
from twinvoice.corpora.segmentation import Segmentation
from twinvoice.errors import TwinvoiceError
from twinvoice.reporting.ranking import Ended, ranked, summarise
from twinvoice.reporting.swept_readings import summarise_readings
from twinvoice.studies.experiment import Outcome, Point


def _faults(points: Sequence[Point]) -> list[Outcome | None]:
    """What is wrong with each point's settings or its corpus, if anything. A bad corpus is read only once."""
    refused: dict[tuple[CorpusSettings, Segmentation], Outcome] = {}

    def fault(point: Point) -> Outcome | None:
        audio = None
        try:
            _ = point.description, point.study
            audio = point.settings.corpus, point.settings.segmentation
            if audio in refused:
                return refused[audio]
            _ = point.corpus
        except (TwinvoiceError, OSError) as error:
            if audio:
                refused[audio] = Outcome.of_error(error)
            return Outcome.of_error(error)
        return None

    return list(map(fault, points))


def _ended(point: Point) -> Ended:
    label = ""
    with suppress(TwinvoiceError):
        label = point.settings.corpus.label
    return Ended(point, label, point.outcome())


@dataclass
class _Sweep:
    composed: Composed
    folder: Path
    points: list[Point] = field(default_factory=list)

    def _new_points(self, batch: Sequence[Sequence[Override]]) -> list[Point]:
        if len(self.points) + len(batch) > MAX_POINTS:
            raise TwinvoiceError(f"the sweep has more points than the limit of {MAX_POINTS}")
        points = [self.composed.point(own, number, self.folder) for number, own in enumerate(batch, len(self.points))]
        if len({point.folder for point in self.points + points}) < len(self.points + points):
            raise TwinvoiceError("hydra.sweep.subdir gives two points the same folder")
        return points

    def run(self, batch: Sequence[Sequence[Override]], *, is_all: bool) -> list[Point]:
        """Launch those points of the batch that are neither wrong nor finished."""
        points = self._new_points(batch)
        faults = _faults(points)
        if is_all and all(faults) and faults[0]:
            raise TwinvoiceError(faults[0].error)
        unfinished = []
        for point, fault in zip(points, faults, strict=True):
            turns.release(point)
            if fault:
                point.record(fault)
            elif point.is_finished():
                point.record(point.outcome())
            elif point.cache_entry.is_file():
                point.run()
            else:
                turns.enqueue(point)
                unfinished.append(point)
        self.points += points
        if unfinished:
            launch(self.composed, self.folder, unfinished)
        return points

    def _scores(self, batch: Sequence[Sequence[str]]) -> list[float]:
        return [point.outcome().score for point in self.run([parse(words) for words in batch], is_all=False)]

    def optimise(self) -> None:
        """Let a sweeper plugin propose the points."""
        config = deepcopy(self.composed.config)
        stated = [word.lstrip("+").partition("=")[0] for word in self.composed.request.words]
        config.hydra.launcher = {"_target_": "hydra_plugins.twinvoice_relay.Relay"}
        sweeper = config.hydra.sweeper
        if "params" in sweeper:
            sweeper.params = None  # they are among the axes
        if "direction" in sweeper and "hydra.sweeper.direction" not in stated:
            sweeper.direction = "maximize"
        if OmegaConf.select(sweeper, "sampler.seed", default=0) is None:  # the same command proposes the same points
            sweeper.sampler.seed = config.seed
        plugin = Plugins.instance().instantiate_sweeper(
            hydra_context=self.composed.context, task_function=self._scores, config=config
        )
        logging.getLogger("optuna").setLevel(logging.WARNING)
        try:
            plugin.sweep([str(axis.input_line) for axis in self.composed.axes])
        except ValueError as error:  # how a sweeper refuses a search space
            raise TwinvoiceError(str(error)) from error


def _conclude(results: Sequence[Ended], folder: Path) -> Point | None:
    """Write and print all that sums up a sweep, and return its winner."""
    if not results:
        raise TwinvoiceError("the sweeper proposed no point")
    table, best = summarise(results, folder), ranked(results)[0]
    if not best.outcome.figures:
        return None
    print(table.text(), end="")
    if readings := summarise_readings(results, folder):
        print(readings.text(), end="")
    return best.point


def _complain_of_failures(results: Sequence[Ended]) -> int:
    failures: dict[str, list[Point]] = {}
    for result in results:
        if result.outcome.error:
            failures.setdefault(result.outcome.error, []).append(result.point)
    for message, points in failures.items():
        first = " ".join(f"{key}={value}" for key, value in points[0].overrides.items())
        complain(message if len(results) == 1 else f"{len(points)} point(s) failed, the first at {first}: {message}")
    return ERROR if failures else 0


def _sweep(composed: Composed, multirun: bool) -> int:
    hydra, cache = composed.config.hydra, DiskCache()
    is_grid = hydra.runtime.choices["hydra/sweeper"] == "basic"
    multirun = multirun or not is_grid or bool(hydra.sweeper.params) or hydra.mode == RunMode.MULTIRUN
    for axis in composed.axes:
        if axis.is_sweep_override() and not multirun:
            raise TwinvoiceError(f"{axis.key_or_group} has several values; add -m to sweep them")
    batch = grid(composed.axes) if is_grid else []
    with sweep_folder(composed.folder(), composed.request.words) as folder:
        hydra.sweep.dir = str(folder)
        sweep, callbacks = _Sweep(composed, folder), composed.context.callbacks
        callbacks.on_multirun_start(config=composed.config, config_name="config")
        try:
            if is_grid:
                sweep.run(batch, is_all=True)
            else:
                sweep.optimise()
            results = [_ended(point) for point in sweep.points]
            winner = _conclude(results, folder)
        except (KeyboardInterrupt, SystemExit):
            complain("stopped; the same command goes on from the points that have finished")
            raise
        finally:
            cache.trim()
        callbacks.on_multirun_end(config=composed.config, config_name="config")
    if winner and multirun:
        print(f"To adopt the winner:\n{adopting_command(winner)}")
    return _complain_of_failures(results)


def _inspection_flags(arguments: Namespace) -> list[str]:
    if (arguments.package or arguments.resolve) and not arguments.cfg:
        raise TwinvoiceError("--package and --resolve go with --cfg")
    flags = [f"--{name}={value}" for name in ("cfg", "info", "package") if (value := getattr(arguments, name))]
    if arguments.resolve:
        flags.append("--resolve")
    if arguments.hydra_help:
        flags.append("--hydra-help")
    return flags


def run(arguments: Namespace) -> int:
    params_file, config_dir = (
        path and path.expanduser().absolute() for path in (arguments.params, arguments.config_dir)
    )
    request = Request(tuple(arguments.overrides), params_file, config_dir and config_dir.resolve())
    with in_one_line():
        if flags := _inspection_flags(arguments):
            request.inspect(flags)
            return 0
        return _sweep(request.compose(), arguments.multirun)
