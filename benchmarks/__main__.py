import argparse
import sys
import warnings

from threadpoolctl import threadpool_limits

from benchmarks import audio_parts, mixed_enrolment, parts, scale, study_parts, waits
from benchmarks.harness import Comparison
from twinvoice.evaluation.timing import hardware
from twinvoice.parallel import core_count

COMPARISONS = {
    "twin_svm": parts.twin_svm,
    "few_classes": parts.twin_svm_on_few_classes,
    "rvm": parts.rvm,
    "dual_tree": parts.transform,
    "mfcc": parts.cepstra,
    "gmm": parts.mixture,
    "decoding": audio_parts.decoding,
    "speech": audio_parts.detection,
    "copies": audio_parts.copies,
    "readings": study_parts.readings,
    "own_system": study_parts.own_system,
    "process": waits.whole_process,
}
OTHERS = {"waits": waits.main, "scale": scale.main, "mixed_enrolment": mixed_enrolment.main}

parser = argparse.ArgumentParser(prog="python -m benchmarks")
parser.add_argument("parts", nargs="*", help=f"any of {', '.join(COMPARISONS | OTHERS)}; by default all comparisons")
parser.add_argument("--seed", type=int, default=1, help="of the inputs; the code was tuned on seed 0")
parser.add_argument("--rows", nargs="+", choices=waits.ROWS, default=waits.ROWS, help="of waits; by default all")
arguments = parser.parse_args()
chosen = arguments.parts or list(COMPARISONS)
if strange := set(chosen) - (COMPARISONS | OTHERS).keys():
    parser.error(f"unknown part {min(strange)}")

warnings.simplefilter("ignore")
print(f"{hardware()}. Both sides may use {core_count()} thread(s). Synthetic inputs are from seed {arguments.seed}.\n")
agreed = True
if compared := [name for name in chosen if name in COMPARISONS]:
    print(Comparison.HEADER)
    with threadpool_limits(core_count()):
        for name in compared:
            for comparison in COMPARISONS[name](arguments.seed):
                print(comparison.row(), flush=True)
                agreed &= bool(comparison.agrees)
for name in chosen:
    if name == "waits":
        waits.main(arguments.seed, arguments.rows)
    elif name in OTHERS:
        OTHERS[name](arguments.seed)
sys.exit(0 if agreed else 1)
