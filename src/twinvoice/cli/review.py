"""`check` and `publish`."""

from argparse import Namespace
from pathlib import Path

from twinvoice.cli.output import write_out
from twinvoice.locations import PROJECT
from twinvoice.reporting import publishing
from twinvoice.reporting.agreement import compare_runs
from twinvoice.reporting.check import Check
from twinvoice.reporting.documents import PUBLISHED

_MOST_SHOWN = 50


def published_folder() -> Path:
    return PUBLISHED if PUBLISHED.is_dir() else PROJECT / PUBLISHED


def _show(problems: list[str], summary: list[str]) -> int:
    lines = [*problems[:_MOST_SHOWN], f"{len(problems)} difference(s)."] if problems else summary
    write_out(f"{line}\n" for line in lines)
    return 1 if problems else 0


def show_check(checked: Check) -> int:
    if problems := checked.of_everything():
        return _show(problems, [])
    passed = f"{checked.folder}: every figure, table and verdict follows from the stored scores."
    return _show([], [passed, *checked.limits()])


def show_agreement(reference: Check, run: Path, *, is_checked: bool = False) -> int:
    agreement = compare_runs(reference, Check(run), is_checked=is_checked)
    return _show(agreement.problems, agreement.summary)


def check(arguments: Namespace) -> int:
    checked = Check(arguments.report or published_folder())
    return show_agreement(checked, arguments.against) if arguments.against else show_check(checked)


def publish(arguments: Namespace) -> None:
    publishing.publish(arguments.run, PUBLISHED, arguments.confirming)
    print(f"Published {arguments.run} as {PUBLISHED}.")
