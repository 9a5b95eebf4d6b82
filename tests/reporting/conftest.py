import shutil
from copy import copy

import pytest

from tests.reporting.spoiling import inputs_of
from twinvoice.reporting.report import Report


def _inputs(folder):
    return {path.relative_to(folder): path.read_bytes() for path in inputs_of(folder)}


@pytest.fixture(scope="session")
def computed(tiny_report):
    report = Report(tiny_report)
    assert report.rows and report.tables
    return report, _inputs(tiny_report)


@pytest.fixture
def computed_once(computed, monkeypatch):
    """Copies with the tiny report's very scores and evidence share its intervals, which take most of a check's time."""
    original, inputs = computed

    def report_at(folder):
        if _inputs(folder) != inputs:
            return Report(folder)
        report = copy(original)
        report.run = copy(original.run)
        report.folder = report.run.folder = folder
        return report

    monkeypatch.setattr("twinvoice.reporting.check.Report", report_at)


@pytest.fixture
def report(tiny_report, tmp_path, computed_once):
    """A copy to spoil."""
    return shutil.copytree(tiny_report, tmp_path / "report")
