"""What plain_script.py computes, through twinvoice, with no cache."""

import json
import sys
from dataclasses import replace
from pathlib import Path

from twinvoice.corpora.layouts import find_recordings
from twinvoice.corpora.prepare import verify
from twinvoice.corpora.segmentation import Segmentation, segment
from twinvoice.evaluation.execution import evaluate
from twinvoice.parallel import each
from twinvoice.studies.factory import JobFactory
from twinvoice.systems.settings import Settings
from twinvoice.systems.store import FeatureStore

# The plain script's systems, stated here so that a change of defaults cannot make the two sides differ.
SETTINGS = Path(__file__).with_name("plain_systems.yaml")

corpus = segment(verify(find_recordings(Path(sys.argv[1]))), Segmentation())
store = FeatureStore(corpus, 3)
factory = JobFactory(Settings.load(file=SETTINGS), [speaker.sex for speaker in corpus.speakers], 6)
jobs = {"dtcwt_rvm all": factory.plain("plain_dtcwt_rvm")}
for system in "gmm", "twsvm", "svm":
    for subset, sexes in ("male", "M"), ("female", "F"), ("all", "MF"):
        members = tuple(speaker for speaker in factory.everyone if factory.sexes[speaker] in sexes)
        jobs[f"{system} {subset}"] = replace(factory.plain(f"plain_{system}"), speakers=members)
inputs = dict.fromkeys(job.description.inputs[0].at_rate(corpus.rate) for job in jobs.values())
store.prepare(list(inputs), ["train", "matched"], factory.everyone)
scored = each(lambda job: evaluate(job, store), list(jobs.values()))
print(json.dumps({name: 100 * s.trials["matched"].correct.mean() for name, s in zip(jobs, scored, strict=True)}))
