"""What plain_script.py computes, through twinvoice, with no cache."""

import json
import sys
from dataclasses import replace
from pathlib import Path

from twinvoice.corpora.layouts import find_recordings
from twinvoice.corpora.prepare import verify
from twinvoice.corpora.segmentation import Segmentation, segment
from twinvoice.evaluation import jobs
from twinvoice.evaluation.plan import Plan
from twinvoice.parallel import each
from twinvoice.settings import load_settings
from twinvoice.systems.store import Store
from twinvoice.systems.system import Source

corpus = segment(verify(find_recordings(Path(sys.argv[1]))), Segmentation())
store, plan = Store(corpus, 3), Plan(load_settings(), [speaker.sex for speaker in corpus.speakers], 6)
work = {"dtcwt_rvm all": plan.job("dtcwt_rvm")}
for system in "gmm", "twsvm", "svm":
    for subset, sexes in ("male", "M"), ("female", "F"), ("all", "MF"):
        members = tuple(speaker for speaker in plan.everyone if plan.sexes[speaker] in sexes)
        work[f"{system} {subset}"] = replace(plan.job(system), speakers=members)
sources = dict.fromkeys(Source.of(job.recipe["chains"][0], corpus.rate) for job in work.values())
store.prepare(list(sources), ["train", "matched"], plan.everyone)
scored = each(lambda job: jobs.score(job, jobs.train(job, store), store), list(work.values()))
print(json.dumps({name: 100 * s.trials["matched"].correct.mean() for name, s in zip(work, scored, strict=True)}))
