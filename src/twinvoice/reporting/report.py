"""The text files of a report, all derived from its scores and evidence."""

import json
from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property
from pathlib import Path

from twinvoice.evaluation.evidence import CorpusFacts
from twinvoice.evaluation.job import Labels
from twinvoice.evaluation.results import Result, TimeTable, where
from twinvoice.evaluation.stored_run import StoredRun
from twinvoice.evaluation.timing import Times
from twinvoice.evaluation.verdicts import Verdict, in_each_reading
from twinvoice.parallel import each
from twinvoice.reporting import tables
from twinvoice.reporting.conclusions import Conclusion, conclusion
from twinvoice.reporting.formats import Table
from twinvoice.reporting.pivots import pivot_table
from twinvoice.reporting.rows import Row, percentages, result_row, rows_to_csv, timing_rows
from twinvoice.reporting.verdict_tables import verdict_tables
from twinvoice.reporting.verdicts import reading_rows, verdict_rows
from twinvoice.storage import write_text
from twinvoice.studies.design import StudyDesign
from twinvoice.studies.others import EVERY_SYSTEM
from twinvoice.studies.readings import Selection, selections
from twinvoice.studies.registry import glossary, studies

PRINTED = ("paper1_table1", "paper2_table1", "paper2_table2", "paper2_table3", "headline", "verdicts_brief")
CONFIRMING = "speechocean"
_SHOWN_FOR_BOTH = (
    "headline",
    "paper1_table1",
    "paper2_table1",
    "paper2_table3",
    "paper1_times",
    "controls",
    "best_against_gmm",
)
_METRICS = ("identification", "eer", "far", "frr")


class Report:
    def __init__(self, folder: Path) -> None:
        self.folder, self.run, self.studies = folder, StoredRun.load(folder), studies()
        self.glossary = glossary()

    @property
    def papers(self) -> list[StudyDesign]:
        return [study for study in self.studies if study.paper]

    @property
    def corpora(self) -> list[CorpusFacts]:
        """Its own, and then any that confirms it."""
        return [self.run.corpus, *(report.run.corpus for report in self.confirming)]

    @cached_property
    def confirming(self) -> list["Report"]:
        """The report on a second corpus, where one was published inside this one."""
        return [Report(self.folder / CONFIRMING)] if (self.folder / CONFIRMING / "scores").is_dir() else []

    @cached_property
    def results(self) -> list[Result]:
        """Every accuracy figure, with the papers' tables first."""
        found = [result for some in each(lambda study: list(study.results(self.run)), self.studies) for result in some]
        return sorted(found, key=lambda result: (not result.table.startswith("paper"), result.table))

    def _verdicts_of(self, study: StudyDesign) -> Iterator[Verdict]:
        runs = [self.run, *(report.run for report in self.confirming)]
        was_read = study.open_choices and any(job.reading for job in self.run.jobs)
        readings = study.open_choices.readings if study.open_choices and was_read else []
        for claim in study.claims:
            main = {run.corpus.label: finding for run in runs if (finding := claim.judge(run))}
            if self.run.corpus.label not in main:
                continue
            yield Verdict(study.paper, claim, main, in_each_reading(claim, self.run, readings))
            for repeat in self.run.repeats[1:] if claim.has_readings and not claim.timed else ():
                if finding := claim.judge(self.run.under_seed(repeat)):
                    yield Verdict(study.paper, claim, {self.run.corpus.label: finding}, repeat=repeat)

    @cached_property
    def verdicts(self) -> list[Verdict]:
        """Every claim that the run has the data to test. A repeat is the main reading under another seed."""
        found = (verdict for study in self.studies for verdict in self._verdicts_of(study))
        return sorted(found, key=lambda verdict: verdict.repeat)

    @cached_property
    def conclusions(self) -> list[Conclusion]:
        """One for each paper."""
        return [conclusion(study, self.verdicts, self.run.corpus, self.glossary) for study in self.papers]

    def notes(self, study: StudyDesign) -> list[str]:
        runs = [self.run, *(report.run for report in self.confirming)]
        return [note for run in runs for note in study.notes(run)]

    @cached_property
    def selections(self) -> list[Selection]:
        return selections(self.run)

    def literal(self, paper: int) -> Labels | None:
        """The reading nearest to the paper's bare text, if it has one."""
        return next((s.open_choices.literal for s in self.studies if s.paper == paper and s.open_choices), None)

    @cached_property
    def _times(self) -> list[tuple[TimeTable, list[Times]]]:
        """For each table, what was measured in the main reading."""
        tables = [(study.time_table, self.run.times(study.name)) for study in self.studies if study.time_table]
        return [(table, [times for times in measured if times.under({})]) for table, measured in tables if measured]

    @cached_property
    def rows(self) -> dict[str, list[Row]]:
        """By the name of their CSV file."""
        corpus = self.run.corpus
        files = {
            "results.csv": [result_row(result) for result in self.results if not result.is_difference],
            "verdicts.csv": verdict_rows(self.verdicts, corpus, self.glossary),
            "timings.csv": [
                row for table, measured in self._times for times in measured for row in timing_rows(table, times)
            ],
        }
        if readings := [row for verdict in self.verdicts for row in reading_rows(verdict, self.literal(verdict.paper))]:
            files["readings.csv"] = readings
        return {
            name: [row | {"corpus": row.get("corpus", corpus.label)} for row in rows] for name, rows in files.items()
        }

    def _tables_of(self, study: StudyDesign) -> Iterator[Table]:
        corpus = self.run.corpus
        yield from (pivot_table(pivot, corpus, self.glossary) for pivot in study.tables(self.results) if pivot.results)
        for table, measured in self._times:
            if table is study.time_table:
                yield from tables.time_tables(table, measured, corpus, self.glossary)
        yield from (tables.listing_table(listing, corpus, self.glossary) for listing in study.listings(self.run))

    def _tables_of_claims(self) -> Iterator[Table]:
        literal = {study.paper: self.literal(study.paper) for study in self.studies}
        notes = [note for study in self.studies for note in self.notes(study)]
        yield from verdict_tables(self.verdicts, self.corpora, notes, literal, self.glossary)
        yield tables.selection_table(self.selections, self.run.corpus, self.glossary)
        yield tables.chosen_table(self.run, self.glossary)

    def _repeated_on(self, other: "Report") -> Iterator[Table]:
        """The second corpus's tables are ours alone, so none takes the title of a paper's."""
        label = other.run.corpus.label
        for table in (other.tables[name] for name in _SHOWN_FOR_BOTH if name in other.tables):
            name, title = f"{CONFIRMING}_{table.name}", f"{table.title}, on {label}"
            yield replace(table, name=name, title=title, original="", topic=f"On {label}", corpus=label)

    @cached_property
    def tables(self) -> dict[str, Table]:
        """By name. A table for which the run has no rows is left out."""
        made = [replace(table, topic=study.topic) for study in self.studies for table in self._tables_of(study)]
        made.append(replace(tables.confusions_table(self.run, self.glossary), topic=self.studies[-1].topic))
        made += [replace(table, topic="Claims, readings and chosen settings") for table in self._tables_of_claims()]
        made += [table for other in self.confirming for table in self._repeated_on(other)]
        papers_first = sorted(made, key=lambda table: (not table.original, table.original))
        return {table.name: table for table in papers_first if table.rows}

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
