"""The text files of a report, all derived from its scores and evidence."""

import json
import platform
from functools import cached_property
from importlib.metadata import version
from pathlib import Path

from twinvoice.evaluation.results import Row, result_rows, timing_rows, verdict_rows
from twinvoice.evaluation.study import Study
from twinvoice.reporting.formats import Table, csv_text
from twinvoice.reporting.tables import Layout
from twinvoice.settings import Settings
from twinvoice.storage import write_json, write_text

PRINTED = ("paper1_table1", "paper2_table1", "paper2_table2", "paper2_table3", "headline", "verdicts")
_PACKAGES = (
    *("twinvoice", "numpy", "scipy", "numba", "scikit-learn", "librosa", "soundfile", "soxr", "dtcwt"),
    *("pywavelets", "qpsolvers", "osqp", "pandas", "matplotlib", "hydra-core", "dvc"),
)


def rows_to_csv(rows: list[Row]) -> str:
    return csv_text([rows[0].keys(), *(row.values() for row in rows)])


class Report:
    def __init__(self, folder: Path) -> None:
        self.folder, self.study = folder, Study(folder)
        self.rows = {
            "results.csv": result_rows(self.study),
            "verdicts.csv": verdict_rows(self.study),
            "timings.csv": timing_rows(self.study),
        }
        self._layout = Layout(self.study, *self.rows.values())

    @cached_property
    def tables(self) -> dict[str, Table]:
        return self._layout.tables()

    def _for_dvc(self) -> dict[str, str]:
        """What `dvc metrics show` and `dvc plots show` read."""
        label, where = self.study.corpus["label"], self._layout.where
        rates = where("conditions", "improved", condition="matched", metric="identification")
        metrics = {"corpus": label, "identification": {row["system"]: row["value"] for row in rates}}
        files = {"metrics.json": json.dumps(metrics, indent=1) + "\n"}
        for table in ("test_size", "training_size"):
            points = [
                {
                    "segments": int(row["variant"].partition("=")[2]),
                    "system": row["system"],
                    "identified": row["value"],
                }
                for row in where(table)
            ]
            wide = [
                {"segments": size}
                | {p["system"]: p["identified"] for p in points if p["segments"] == size}
                | {"corpus": label}
                for size in sorted({point["segments"] for point in points})
            ]
            files[f"plots/{table}.csv"] = rows_to_csv(wide)
        return files

    def derived_files(self) -> dict[str, str]:
        """The content of every text file but the three of `rows`, by its path in the report."""
        files = self._for_dvc() | {"tables.md": "\n".join(table.markdown() for table in self.tables.values())}
        for name, table in self.tables.items():
            forms = {
                "md": table.markdown(),
                "csv": table.csv(self.study.corpus["label"]),
                "tex": table.latex(),
            }
            files |= {f"tables/{name}.{suffix}": text for suffix, text in forms.items()}
        return files

    def write(self, settings: Settings) -> None:
        files = {name: rows_to_csv(rows) for name, rows in self.rows.items()} | self.derived_files()
        for name, text in files.items():
            write_text(self.folder / name, text)
        shared = settings | {"corpus": {key: value for key, value in settings["corpus"].items() if key != "path"}}
        packages = {"python": platform.python_version()} | {name: version(name) for name in _PACKAGES}
        provenance = {
            "corpus_checksum": self.study.corpus["checksum"],
            "packages": packages,
            "parameters": shared,
        }
        write_json(self.folder / "provenance.json", provenance)
