"""Every table of the report, laid out from the rows of results.csv, verdicts.csv and timings.csv."""

from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from typing import Any

import pandas as pd

from twinvoice.evaluation import papers
from twinvoice.evaluation.results import Row
from twinvoice.evaluation.study import Study
from twinvoice.reporting.formats import MINUS, Name, Table

LABELS = {
    "identification": "Identified",
    "far": "FAR",
    "frr": "FRR",
    "eer": "EER",
    "min_dcf": "minDCF",
    "stranger_accepted": "Strangers accepted",
    "enrolled_missed": "Enrolled missed",
    "male": "Men",
    "female": "Women",
    "all": "All",
    "cross_chapter": "cross-chapter",
    "validation": "cross-validated",
}
NOT_RUN = "n/a"
_INTERVALS = "Percent, with 95% intervals."


def number(value: float, digits: int = 1) -> str:
    return f"{round(value, digits) + 0.0:.{digits}f}".replace("-", MINUS)


def with_interval(value: float, low: float, high: float, digits: int = 1) -> str:
    return f"{number(value, digits)} ({number(low, digits)} to {number(high, digits)})"


def figure(row: Row) -> str:
    digits = 2 if row["metric"] in ("far", "frr", "eer") else 1
    return with_interval(row["value"], row["ci_low"], row["ci_high"], digits)


def effect(row: Row) -> str:
    shown = with_interval(row["effect"], row["ci_low"], row["ci_high"], 2 if row["unit"] == "ratio" else 1)
    return shown.replace(" (", " times (" if row["unit"] == "ratio" else " points (")


def _label(*parts: str) -> str:
    return ", ".join(LABELS.get(part, part) for part in parts)


class Layout:
    def __init__(self, study: Study, results: list[Row], verdicts: list[Row], timings: list[Row]) -> None:
        self.study, self.results, self.verdicts, self.timings = study, results, verdicts, timings
        self.corpus = f"Corpus: {study.corpus['label']}, not the papers' own."

    def where(self, *tables: str, **wanted: Any) -> list[Row]:
        """Rows of these tables whose columns have the wanted value, or one of a tuple of values."""
        allowed = {key: value if isinstance(value, tuple) else (value,) for key, value in wanted.items()}
        found = [row for table in tables for row in self.results if row["table"] == table]
        return [row for row in found if all(row[key] in values for key, values in allowed.items())]

    def _pivot(
        self, name: str, title: str, note: str, rows: list[Row], down: list[str], across: list[str]
    ) -> Iterator[Table]:
        """A column for each value of `across`, followed by the paper's figure if there is one."""
        cells: dict[tuple, dict[str, str]] = {}
        for row in rows:
            line, column = (
                cells.setdefault(tuple(row[key] for key in down), {}),
                _label(*(row[key] for key in across)),
            )
            line[column] = figure(row)
            if row["published"] is not None:
                line[f"Paper: {column}"] = f"{row['published']:g}"
        if cells:
            frame = pd.DataFrame(list(cells.values())).fillna(NOT_RUN)
            header = [*(key.replace("variant", "setting").capitalize() for key in down), *frame.columns]
            body = [[*map(_label, key), *line] for key, line in zip(cells, frame.to_numpy().tolist(), strict=True)]
            yield Table(name, title, f"{_INTERVALS} {note} {self.corpus}".replace("  ", " "), header, body)

    def _verdicts(self) -> Iterator[Table]:
        first = [row for row in self.verdicts if not row["repeat"]]

        def verdict(row: Row) -> str:
            return row["verdict"] + " (depends on the implementation)" * row["timed"]

        def needs(row: Row) -> str:
            return f"above {row['margin']:g}".replace("-", MINUS)

        caption = (
            f"Each effect has its paired 95% interval; of several comparisons, the least favourable. {self.corpus}"
        )
        body = [[str(r["paper"]), r["text"], verdict(r), r["comparison"], effect(r), needs(r)] for r in first]
        yield Table(
            "verdicts",
            "Verdicts",
            caption,
            ["Paper", "Claim", "Verdict", "Comparison", "Effect", "Needs"],
            body,
        )
        if len(self.study.repeats) > 1:
            repeats = ([r for r in self.verdicts if r["claim"] == row["claim"]] for row in first if not row["timed"])
            body = [[rows[0]["text"], *(f"{r['verdict']}: {effect(r)}" for r in rows)] for rows in repeats]
            header = ["Claim", *(f"Seed + {repeat}" for repeat in self.study.repeats)]
            yield Table("verdicts_by_seed", "Verdicts under other seeds", caption, header, body)

    def _times(self, name: str, title: str, reference: str) -> Table:
        rows = [row for row in self.timings if row["table"] == name]
        body = []
        for system in dict.fromkeys(row["system"] for row in rows):
            steps = [row for row in rows if row["system"] == system]
            paper = (
                [f"{steps[-1]['published']:g}", f"{steps[-1]['published_ratio']:.2f}"] if steps[-1]["published"] else []
            )
            body.append(
                [
                    system,
                    *(f"{1000 * row['seconds']:.1f}" for row in steps),
                    f"{steps[-1]['ratio']:.2f}",
                    *paper,
                ]
            )
        header = [
            "System",
            "Extraction",
            "Training",
            "Scoring",
            "Total",
            f"Ratio to {reference}",
            "Paper: seconds",
            "Paper: ratio",
        ]
        caption = (
            "Milliseconds on one thread, medians of {repeats} repeats, for {speakers} speakers and {audio_seconds} s "
            "of decoded audio; {hardware}. "
        ).format(**rows[0])
        return Table(name, title, caption + self.corpus, header[: len(body[0])], body)

    def _papers(self) -> Iterator[Table]:
        rows = sorted(
            self.where("paper1_table1"),
            key=lambda row: (papers.PAPER1_SYSTEMS.index(row["system"]), papers.SUBSETS.index(row["subset"])),
        )
        note = "The paper's one SVM column stands beside both of our SVMs."
        yield from self._pivot("paper1_table1", "Paper 1, Table I: identification", note, rows, ["system"], ["subset"])
        for name, condition, impostors in (
            ("paper2_table1", "matched", "other enrolled speakers"),
            ("paper2_table1_strangers", "strangers", "strangers whom no model saw"),
        ):
            title, rows = (
                f"Paper 2, Table 1: verification against {impostors}",
                self.where("paper2_table1", condition=condition),
            )
            yield from self._pivot(name, title, "Thresholds come from training audio.", rows, ["system"], ["metric"])
        yield self._times("paper2_table2", "Paper 2, Table 2: time", "mfcc_gmm")
        rows = sorted(self.where("paper2_table3"), key=lambda row: papers.IDENTIFICATION_SYSTEMS.index(row["system"]))
        yield from self._pivot("paper2_table3", "Paper 2, Table 3: identification", "", rows, ["system"], ["metric"])
        yield self._times("paper1_times", "Time of paper 1's systems", "svm")

    def _conditions(self) -> Iterator[Table]:
        core, main = ("matched", "cross_chapter"), ("conditions", "improved")
        rows = self.where(*main, condition=core, metric=("identification", "eer"))
        note = "Cross-chapter speech comes from other recordings. dtcwt_rvm_plus and best are ours, not the papers'."
        title = "Every system on matched and on cross-chapter speech"
        yield from self._pivot(
            "headline",
            title,
            note,
            sorted(rows, key=lambda row: row["metric"] == "eer"),
            ["system"],
            ["metric", "condition"],
        )
        rows = self.where("improved", condition=core)
        yield from self._pivot("improved", "The improved systems", "", rows, ["system", "condition"], ["metric"])
        rows, title = self.where("improved", condition="strangers"), "The improved systems against strangers"
        yield from self._pivot("improved_strangers", title, "", rows, ["system"], ["metric"])
        for metric in ("identification", "eer"):
            rows = [row for row in self.where(*main, metric=metric) if row["condition"] not in (*core, "strangers")]
            title, note = (
                f"Harder conditions: {LABELS[metric].replace('Identified', 'identification')}",
                "Only the test audio is changed.",
            )
            yield from self._pivot(f"harder_{metric}", title, note, rows, ["system"], ["condition"])
        note = "A miss is a rejection or a wrong name, at the threshold that enrolment fixes."
        rows = self.where("open_set", condition="matched")
        yield from self._pivot("open_set", "Open-set identification", note, rows, ["system", "variant"], ["metric"])
        rows = sorted(self.where("enrolment"), key=lambda row: int(row["variant"].partition("=")[2]))
        title = "best with few and with many speakers enrolled, and the rest as strangers"
        yield from self._pivot("enrolment", title, note, rows, ["variant"], ["metric", "condition"])

    def _split(self, table: str, parts: Callable[[Row], Mapping[str, str]]) -> list[Row]:
        return [row | dict(parts(row)) for row in self.where(table)]

    def _analyses(self) -> Iterator[Table]:
        for name, title in (
            ("test_size", "Paper 1, Fig. 5: identification by the number of test segments"),
            ("speaker_count", "Identification by the number of speakers"),
            ("training_size", "Identification by the number of training segments a speaker"),
        ):
            rows = sorted(self.where(name), key=lambda row: int(row["variant"].partition("=")[2]))
            yield from self._pivot(name, title, "", rows, ["variant"], ["system"])
        title, note = "Identification by kernel width", "gamma is in units of one over the dimensions."
        yield from self._pivot(
            "kernel_width", title, note, self.where("kernel_width"), ["variant"], ["system", "condition"]
        )
        rows = self._split(
            "sweep", lambda row: dict(zip(("kernel", "penalty"), row["variant"].split(", "), strict=True))
        )
        note = "Choose by the cross-validated columns, never by the test."
        for system in papers.EQ7_SYSTEMS:
            own = [row for row in rows if row["system"] == system]
            yield from self._pivot(
                f"sweep_{system}", f"Kernel by C: {system}", note, own, ["kernel", "penalty"], ["condition"]
            )
        rows = self._split(
            "crossed", lambda row: dict(zip(("front", "back end"), row["system"].split("+", 1), strict=True))
        )
        title = "Identification for each front end with each back end"
        yield from self._pivot(
            "crossed",
            title,
            "",
            sorted(rows, key=lambda row: row["condition"] != "matched"),
            ["back end"],
            ["front", "condition"],
        )
        rows = self.where("ablation", condition="matched")
        yield from self._pivot(
            "ablation",
            "The papers' systems with one setting changed",
            "",
            rows,
            ["system", "variant"],
            ["metric"],
        )
        base = [
            row | {"variant": "as designed"}
            for row in self.where("improved", condition=("matched", "cross_chapter"), metric=("identification", "eer"))
        ]
        if changed := self._split(
            "design", lambda row: {"variant": row["variant"].partition("=")[2].replace("_", " ")}
        ):
            rows = sorted(base + changed, key=lambda row: papers.IMPROVED_SYSTEMS.index(row["system"]))
            yield from self._pivot(
                "design",
                "The improved systems with one part changed",
                "",
                rows,
                ["system", "variant"],
                ["metric", "condition"],
            )

    def _choices(self) -> Table:
        body = [
            [
                job.system,
                ", ".join(f"{key}={value}" for key, value in job.choice.items()) or "none",
                number(job.thresholds["verification"], 4),
            ]
            for job in self.study.select("main")
        ]
        caption = f"From cross-validation on training audio. {self.corpus}"
        return Table("chosen", "Chosen settings and thresholds", caption, ["System", "Chosen", "Threshold"], body)

    def _confusions(self) -> Iterator[Table]:
        names, mistakes = self.study.corpus["speakers"], Counter[tuple[int, int]]()
        for job in self.study.select("main"):
            wrong = job.trials["matched"].rows(~job.trials["matched"].correct)
            mistakes.update(
                zip(wrong.speakers.tolist(), wrong.enrolled[wrong.scores.argmax(axis=1)].tolist(), strict=True)
            )
        if body := [[Name(names[a]), Name(names[b]), str(count)] for (a, b), count in mistakes.most_common(10)]:
            caption = f"Matched test segments, summed over all systems. {self.corpus}"
            yield Table("confusions", "The commonest confusions", caption, ["Speaker", "Taken for", "Segments"], body)

    def tables(self) -> dict[str, Table]:
        """By name. A table for which the run has no rows is left out."""
        made = [
            *self._verdicts(),
            *self._papers(),
            *self._conditions(),
            *self._analyses(),
            self._choices(),
            *self._confusions(),
        ]
        return {table.name: table for table in made}
