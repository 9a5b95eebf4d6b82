"""The `twinvoice` command. Each sub-command is imported only when it runs."""

import argparse
import atexit
import gc
import io
import logging
import os
import signal
import sys
from collections.abc import Sequence
from importlib import import_module
from pathlib import Path
from typing import NoReturn

from twinvoice.cli.status import exit_status
from twinvoice.errors import TwinvoiceError

_OBJECTS_BETWEEN_COLLECTIONS = 20_000  # importing and compiling make millions, of which few are garbage


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise TwinvoiceError(f"{message} (see {self.prog} --help)")


class _Version(argparse.Action):
    def __call__(self, parser: argparse.ArgumentParser, *_: object, **__: object) -> NoReturn:
        from importlib.metadata import version  # slow to import, so not for every command

        print("twinvoice", version("twinvoice"))
        parser.exit()


def _add_hydra_flags(run: argparse.ArgumentParser) -> None:
    run.add_argument("--config-dir", "-cd", type=Path, metavar="DIR", help="your own sweep/, experiment/ and launcher/")
    show = run.add_mutually_exclusive_group()
    show.add_argument("--cfg", "-c", choices=["job", "hydra", "all"], help="show the configuration, and run nothing")
    topics = ["all", "config", "defaults", "defaults-tree", "plugins", "searchpath"]
    show.add_argument("--info", "-i", nargs="?", const="all", choices=topics, help="show how Hydra composes it")
    show.add_argument("--hydra-help", action="store_true", help="show Hydra's own help")
    run.add_argument("--package", "-p", metavar="KEY", help="with --cfg: show only this section")
    run.add_argument("--resolve", action="store_true", help="with --cfg: fill in interpolations")


def _parser() -> argparse.ArgumentParser:
    parser = _Parser(prog="twinvoice", description="A reproducible study of classical speaker recognition.")
    parser.add_argument("--version", action=_Version, nargs=0, help="show the version and exit")
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")

    def command(name: str, module: str, text: str, overrides: str = "") -> argparse.ArgumentParser:
        sub = commands.add_parser(name, help=text, description=text[0].upper() + text[1:] + ".")
        sub.set_defaults(module=module)
        if overrides:
            sub.set_defaults(overrides=[])
            sub.add_argument("--params", type=Path, metavar="FILE", help="YAML to lay over the default settings")
            sub.usage = f"%(prog)s {overrides} [key=value ...]"
        return sub

    sub = command(
        "tables", "study", "run the whole study, into reports/<corpus.name>/", "[-h] [--params FILE] [--resume]"
    )
    sub.add_argument("--resume", action="store_true", help="keep finished jobs in the cache, and reuse them")
    sub.epilog = "Keys are those of params.yaml, such as corpus.name=librispeech50 or systems.twsvm.C=1."
    sub = command(
        "run",
        "sweep",
        "run one system or, with -m, a Hydra sweep",
        "[-h] [-m] [--params FILE] [--config-dir DIR] [--cfg job] system=NAME",
    )
    _add_hydra_flags(sub)
    sub.add_argument("-m", "--multirun", action="store_true", help="run every combination of comma-separated values")
    sub.epilog = "For example: -m system=twsvm kernel=linear,rbf C=0.01,1; or -m sweep=kernel_c launcher=joblib."
    sub = command("check", "review", "recompute a report from its stored scores")
    sub.add_argument("report", nargs="?", type=Path, metavar="REPORT_DIR", help="by default the published one")
    sub.add_argument("--against", type=Path, metavar="RUN_DIR", help="compare this run with the report instead")
    sub = command("compare", "queries", "the paired difference of two systems in a report")
    sub.add_argument("report", type=Path, metavar="REPORT_DIR")
    sub.add_argument("first", metavar="A")
    sub.add_argument("second", metavar="B")
    sub = command("trials", "queries", "list a system's test segments as CSV, with the files and seconds behind each")
    sub.add_argument("report", type=Path, metavar="REPORT_DIR")
    sub.add_argument("system", metavar="SYSTEM")
    sub.add_argument("--errors", action="store_true", help="only the segments that were not identified")
    sub.add_argument("--format", choices=["csv", "kaldi"], default="csv", help="kaldi lists every trial")
    sub.add_argument("--condition", default="matched", metavar="NAME", help="by default matched")
    sub = command(
        "enroll",
        "recognition",
        "train a system on a folder or manifest",
        "[-h] CORPUS --out MODEL [--system NAME] [--params FILE]",
    )
    sub.add_argument("corpus", type=Path, metavar="CORPUS")
    sub.add_argument("--out", type=Path, required=True, metavar="MODEL")
    sub.add_argument("--system", metavar="NAME", default="best", help="by default best")
    sub = command("speakers", "recognition", "list who is enrolled in a model")
    sub.add_argument("model", type=Path, metavar="MODEL")
    identify = command("identify", "recognition", "name the speaker of each file, or call them a stranger")
    identify.add_argument("model", type=Path, metavar="MODEL")
    identify.add_argument("files", nargs="+", metavar="FILE", help="or a folder, for all the audio in it")
    identify.add_argument("--json", action="store_true", help="print a list of {file, speaker, score, threshold}")
    verify = command("verify", "recognition", "test a claim: exit 0 if accepted, 1 if rejected, 2 on an error")
    verify.add_argument("model", type=Path, metavar="MODEL")
    verify.add_argument("speaker", metavar="SPEAKER")
    verify.add_argument("file", metavar="FILE")
    for sub in identify, verify:
        sub.add_argument("--pcm", metavar="RATE[,OFFSET[,big]]", help="read the audio as headerless 16-bit samples")
    sub = command("publish", "review", "copy a librispeech50 run to reports/published (for make publish)")
    sub.add_argument("run", type=Path, metavar="RUN_DIR")
    sub.add_argument("confirming", nargs="?", type=Path, metavar="SECOND_RUN_DIR", help="a run on speechocean")
    sub = command("repro", "pipeline", "run the pipeline under DVC, with all stages in one process (for make repro)")
    sub.add_argument("corpus", metavar="CORPUS")
    sub.add_argument("study", metavar="STUDY")
    sub = command("stage", "pipeline", "run one stage of the pipeline (for dvc.yaml)")
    sub.add_argument("step", metavar="STEP")
    sub.add_argument("task", nargs="?", metavar="TASK")
    return parser


class _Notices(logging.Handler):
    """What the library has to say about a corpus, each thing once, on standard output."""

    def __init__(self) -> None:
        super().__init__()
        self._said: set[str] = set()

    def emit(self, record: logging.LogRecord) -> None:
        if (text := record.getMessage()) not in self._said:
            self._said.add(text)
            print(text, flush=True)


def _set_up_output() -> None:
    for stream in sys.stdout, sys.stderr:
        if isinstance(stream, io.TextIOWrapper):  # a name that the terminal cannot show is escaped
            stream.reconfigure(errors="backslashreplace")
    log = logging.getLogger("twinvoice")
    log.handlers, log.propagate = [_Notices()], False
    log.setLevel(logging.INFO)


def _run(argv: Sequence[str] | None) -> int | None:
    parser = _parser()
    arguments, rest = parser.parse_known_args(argv)
    if stray := [word for word in rest if word.startswith("-") or "overrides" not in arguments]:
        parser.error(f"unrecognised argument {stray[0]}")
    arguments.overrides = rest
    return getattr(import_module(f"twinvoice.cli.{arguments.module}"), arguments.command)(arguments)


def main(argv: Sequence[str] | None = None) -> int:
    # Our own threads fill the cores. This must be said before NumPy or SciPy loads.
    os.environ["OPENBLAS_NUM_THREADS"] = "1"
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(143))  # unwinds, so that scratch files are removed
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    atexit.register(gc.freeze)  # or Python would search them all for garbage as it exits
    _set_up_output()
    return exit_status(lambda: _run(argv))
