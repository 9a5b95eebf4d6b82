"""`check` and `publish`."""

from argparse import Namespace

from twinvoice.cli.output import write_out
from twinvoice.locations import PROJECT
from twinvoice.reporting import publishing
from twinvoice.reporting.agreement import compare_runs
from twinvoice.reporting.check import Check
from twinvoice.reporting.documents import PUBLISHED

_MOST_SHOWN = 50


def check(arguments: Namespace) -> int:
    folder = arguments.report or (PUBLISHED if PUBLISHED.is_dir() else PROJECT / PUBLISHED)
    if arguments.against:
        agreement = compare_runs(folder, arguments.against)
        problems, lines = agreement.problems, agreement.summary
    else:
        checked = Check(folder)
        if not (problems := checked.of_everything()):
            lines = [f"{folder}: every figure, table and verdict follows from the stored scores.", *checked.limits()]
    if problems:
        lines = [*problems[:_MOST_SHOWN], f"{len(problems)} difference(s)."]
    write_out(f"{line}\n" for line in lines)
    return 1 if problems else 0


def publish(arguments: Namespace) -> None:
    publishing.publish(arguments.run, PUBLISHED, arguments.confirming)
    print(f"Published {arguments.run} as {PUBLISHED}.")
