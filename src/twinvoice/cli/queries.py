"""`compare` and `trials`: questions to a report that its tables do not answer."""

from argparse import Namespace

from twinvoice.cli.output import write_out
from twinvoice.evaluation.stored_run import StoredRun
from twinvoice.reporting.damage import blaming_damage
from twinvoice.reporting.trial_list import TrialList


def compare(arguments: Namespace) -> None:
    from twinvoice.reporting.paired import paired_table  # brings in pandas, which `trials` does without

    with blaming_damage(arguments.report):
        table = paired_table(StoredRun.load(arguments.report), arguments.first, arguments.second)
    write_out([table.text()])


def trials(arguments: Namespace) -> None:
    with blaming_damage(arguments.report):
        run = StoredRun.load(arguments.report)
        listed = TrialList(run, arguments.system, arguments.condition, errors_only=arguments.errors)
        write_out(listed.kaldi() if arguments.format == "kaldi" else listed.csv())
