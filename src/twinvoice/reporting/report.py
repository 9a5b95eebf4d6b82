"""The text files of a report, all derived from its scores and evidence."""

import json
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path

from twinvoice.evaluation.results import Result, TimeTable, where
from twinvoice.evaluation.stored_run import StoredRun
from twinvoice.evaluation.timing import Times
from twinvoice.parallel import each
from twinvoice.reporting import tables
from twinvoice.reporting.formats import Table, csv_text
from twinvoice.reporting.rows import Row, Verdict, percentages, result_row, timing_rows, verdict_row
from twinvoice.storage import write_text
from twinvoice.studies.others import EVERY_SYSTEM
from twinvoice.studies.registry import studies

PRINTED = ("paper1_table1", "paper2_table1", "paper2_table2", "paper2_table3", "headline", "verdicts")
_METRICS = ("identification", "eer", "far", "frr")


def rows_to_csv(rows: list[Row]) -> str:
    return csv_text([rows[0].keys() if rows else ["corpus"], *(row.values() for row in rows)])


class Report:
    def __init__(self, folder: Path) -> None:
        self.folder, self.run, self.studies = folder, StoredRun(folder), studies()
        self.source = f"Corpus: {self.run.corpus.label}, not the papers' own."

    @cached_property
    def results(self) -> list[Result]:
        """Every accuracy figure, with the papers' tables first."""
        found = [result for some in each(lambda study: list(study.results(self.run)), self.studies) for result in some]
        return sorted(found, key=lambda result: (not result.table.startswith("paper"), result.table))

    @cached_property
    def verdicts(self) -> list[Verdict]:
        """Every claim that the run has the data to test. A repeat has the same claims under another seed."""
        return [
            Verdict(study.paper, claim, repeat, finding)
            for repeat in self.run.repeats
            for study in self.studies
            for claim in study.claims
            if not (repeat and claim.timed) and (finding := claim.judge(self.run.under_seed(repeat)))
        ]

    def _times(self) -> Iterator[tuple[TimeTable, Times]]:
        for study in self.studies:
            if study.time_table:
                yield from ((study.time_table, times) for times in self.run.times(study.name))

    @cached_property
    def rows(self) -> dict[str, list[Row]]:
        """By the name of their CSV file."""
        files = {
            "results.csv": [result_row(result) for result in self.results],
            "verdicts.csv": [verdict_row(verdict) for verdict in self.verdicts],
            "timings.csv": [row for table, times in self._times() for row in timing_rows(table, times)],
        }
        return {name: [row | {"corpus": self.run.corpus.label} for row in rows] for name, rows in files.items()}

    @cached_property
    def tables(self) -> dict[str, Table]:
        """By name. A table for which the run has no rows is left out."""
        pivots = [pivot for study in self.studies for pivot in study.tables(self.results) if pivot.results]
        made = [
            *tables.verdict_tables(self.verdicts, self.source),
            *(tables.pivot_table(pivot, self.source) for pivot in pivots),
            *(tables.time_table(table, times, self.source) for table, times in self._times()),
            tables.chosen_table(self.run, self.source),
            tables.confusions_table(self.run, self.source),
        ]
        return {table.name: table for table in made if table.rows}

    def _metrics(self) -> str:
        """What `dvc metrics show` reads."""
        metrics: dict[str, object] = {"corpus": self.run.corpus.label}
        for metric in _METRICS:
            matched = where(self.results, *EVERY_SYSTEM, condition="matched", metric=metric)
            metrics[metric] = {result.system: percentages(result)[0] for result in matched}
        return json.dumps(metrics, indent=1) + "\n"

    def _plot(self, table: str) -> str:
        """What `dvc plots show` reads: a column for each system."""
        lines: dict[float, Row] = {}
        for result in sorted(where(self.results, table), key=lambda result: result.size):
            lines.setdefault(result.size, {"segments": result.size})[result.system] = percentages(result)[0]
        return rows_to_csv([line | {"corpus": self.run.corpus.label} for line in lines.values()])

    def derived_files(self) -> dict[str, str]:
        """The content of every text file but those of `rows` and the page, by its path in the report."""
        files = {f"plots/{table}.csv": self._plot(table) for table in ("test_size", "training_size")}
        files["metrics.json"] = self._metrics()
        files["tables.md"] = "\n".join(table.markdown() for table in self.tables.values())
        for name, table in self.tables.items():
            forms = {"md": table.markdown(), "csv": table.csv(self.run.corpus.label), "tex": table.latex()}
            files |= {f"tables/{name}.{suffix}": text for suffix, text in forms.items()}
        return files

    def write(self) -> list[str]:
        """Returns the paths, within the report, of what it wrote."""
        files = {name: rows_to_csv(rows) for name, rows in self.rows.items()} | self.derived_files()
        for name, text in files.items():
            write_text(self.folder / name, text)
        return list(files)
