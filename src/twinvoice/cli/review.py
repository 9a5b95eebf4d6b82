"""`check` and `publish`."""

from argparse import Namespace

from twinvoice.locations import PROJECT
from twinvoice.reporting import documents
from twinvoice.reporting.check import compare_runs, differences

_MOST_SHOWN = 50


def check(arguments: Namespace) -> int:
    folder = arguments.report or (
        documents.PUBLISHED if documents.PUBLISHED.is_dir() else PROJECT / documents.PUBLISHED
    )
    if arguments.against:
        problems, summary = compare_runs(folder, arguments.against)
        success = f"{arguments.against} agrees with {folder}: {summary}."
    else:
        problems = list(differences(folder))
        success = f"{folder}: every figure, table and verdict follows from the stored scores."
    print(*problems[:_MOST_SHOWN], f"{len(problems)} difference(s)." if problems else success, sep="\n")
    return 1 if problems else 0


def publish(arguments: Namespace) -> None:
    documents.publish(arguments.run, documents.PUBLISHED)
    print(f"Published {arguments.run} as {documents.PUBLISHED}.")
