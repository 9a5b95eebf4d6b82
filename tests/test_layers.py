import re

from twinvoice.locations import PACKAGE

ORDER = ["corpora", "features", "models", "metrics", "systems", "evaluation", "reporting", "cli"]


def test_a_package_imports_only_from_those_before_it():
    for place, package in enumerate(ORDER):
        for path in (PACKAGE / package).glob("*.py"):
            imported = set(re.findall(r"from twinvoice\.(\w+)", path.read_text()))
            assert not imported & set(ORDER[place + 1 :]), path
