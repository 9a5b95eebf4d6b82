from collections import Counter
from dataclasses import replace

import numpy as np
import pytest

from twinvoice.evaluation.evidence import CorpusFacts
from twinvoice.evaluation.execution import evaluate
from twinvoice.evaluation.job import Job, agrees, draw_groups
from twinvoice.evaluation.scores import GroupScores, Scores, compact
from twinvoice.evaluation.stored_run import StoredRun
from twinvoice.metrics.detection import Trials
from twinvoice.systems.settings import Settings
from twinvoice.systems.store import FeatureStore


@pytest.mark.parametrize("size", [2, 10, 11, 40])
def test_every_draw_has_everyone_and_both_sexes_alike(size):
    sexes = ["F"] * 25 + ["M"] * 25
    groups = draw_groups(sexes, size, 4)
    assert all(len(set(group)) == size and abs(2 * sum(s < 25 for s in group) - size) <= 1 for group in groups)
    counts = Counter(speaker for group in groups for speaker in group)
    assert len(counts) == 50 and min(counts.values()) >= 4
    assert len(set(groups)) > 0.9 * len(groups)


def test_a_job_serves_the_readings_that_share_its_choices():
    reading = {"c0": True, "components": 2}
    assert [agrees(labels, reading) for labels in ({"c0": True}, reading, {"c0": False}, {})] == [
        True,
        True,
        False,
        False,
    ]
    assert agrees({}, {}) and not agrees(reading, {})


def test_groups_give_the_mean_of_each_group_run_by_itself(corpus):
    store, groups = FeatureStore(corpus, 3), ((0, 2, 4), (1, 3, 5), (0, 1, 2), (3, 4, 5))
    system = Settings.load().catalogue.system("twsvm").vary({"gamma": 1, "cepstra": 2})  # so few that it errs
    job = Job(system="twsvm", description=system, speakers=tuple(range(6)), detail="decisions")
    pooled = evaluate(replace(job, conditions=(), groups=groups, strangers=False), store)
    alone = [evaluate(replace(job, speakers=group), store).trials["matched"].correct.mean() for group in groups]
    estimate = StoredRun(CorpusFacts.of(corpus, "", "", ""), [pooled]).identification(pooled)
    assert estimate.value == pytest.approx(np.mean(alone)) and estimate.n == 24 and min(alone) < 1


@pytest.mark.parametrize("seed", range(4))
def test_keeping_only_ranks_changes_no_figure_and_shrinks_the_file(seed, tmp_path):
    rng, speakers = np.random.default_rng(seed), np.arange(30).repeat(8)

    def trials(enrolled):
        scores = rng.normal(size=(len(speakers), len(enrolled))) + (3 + seed / 2) * (speakers[:, None] == enrolled)
        return compact(Trials(np.round(scores, 2 + seed), speakers, enrolled))

    groups = [np.flatnonzero(np.arange(30) % 3 != k) for k in range(3)]
    whole = Scores(
        system="a",
        recipe={},
        choice={},
        vectors=None,
        thresholds={"verification": 1.25},
        trials={"matched": trials(np.arange(30))},
        groups=tuple(
            GroupScores({"verification": rng.random(), "open_set": 2}, {"matched": trials(g)}) for g in groups
        ),
    )
    facts, found = CorpusFacts("", "", 16000, 6, list(map(str, range(30))), [""] * 30, 8), []
    for name, scores in ("whole", whole), ("ranks", whole.with_ranks_only()):
        scores.save(tmp_path / name)
        run, job = StoredRun(facts, []), Scores.load(tmp_path / name)
        figures = [run.identification(job), *run.open_set(job, "matched").values()]
        figures += [
            each for condition in ("matched", "strangers") for each in run.verification(job, condition).values()
        ]
        found.append([(each.value, each.interval) for each in figures])
    assert found[0] == found[1] and len(found[0]) == 13
    assert (tmp_path / "ranks").stat().st_size < 0.8 * (tmp_path / "whole").stat().st_size
