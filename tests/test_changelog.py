import re

from twinvoice.evaluation.scores import Scores
from twinvoice.locations import PROJECT
from twinvoice.studies.ours import SYSTEMS as OURS
from twinvoice.systems.recipes import from_recipe
from twinvoice.systems.settings import Settings


def test_the_settings_in_the_changelog_bring_back_the_first_releases_twin_svm(tmp_path):
    text = (PROJECT / "CHANGELOG.md").read_text(encoding="utf-8")
    (file := tmp_path / "old.yaml").write_text(re.search(r"```yaml\n(.*?)```", text, re.S)[1])
    catalogue, stored = Settings.load(file=file).catalogue, Scores.load(PROJECT / "tests" / "formats" / "scores-1.npz")
    systems = {name: catalogue.system(name) for name in catalogue.systems}
    assert systems["twsvm"].at(stored.choice).chains == from_recipe(stored.recipe).chains
    assert all(each.front_end.silence == "kept" for name in systems.keys() - set(OURS) for each in systems[name].inputs)
