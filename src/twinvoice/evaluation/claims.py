"""The papers' claims, each as a paired comparison with a rule fixed in advance."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from math import log

import numpy as np

from twinvoice.evaluation import papers
from twinvoice.evaluation.study import Study
from twinvoice.metrics.intervals import Estimate, log_ratio, mean_of

ALMOST_AS_GOOD = 0.062  # the gap between GMM and Twin SVM in the paper's own table
FALLS_SLOWLY = 0.05
FAR_FEWER = 2.0
HOLDS, INCONCLUSIVE, FAILS = "holds", "inconclusive", "fails"


@dataclass(frozen=True)
class Claim:
    """Holds if the interval of every effect is above `margin`, and fails if that of any is below."""

    name: str
    paper: int
    text: str
    effects: Mapping[str, Estimate]  # by what each one compares
    margin: float = 0.0
    unit: str = "points"  # or "ratio", when effects and margin are logarithms
    timed: bool = False  # depends on the implementation and the machine
    ties_hold: bool = False

    def _verdict(self, effect: Estimate) -> str:
        low, high = (round(end - self.margin, 12) for end in effect.interval)
        return FAILS if high < 0 else HOLDS if low > 0 or (self.ties_hold and low == 0) else INCONCLUSIVE

    def decide(self) -> tuple[str, str]:
        """The verdict, and the comparison that is least favourable to the claim."""
        rank = {name: (FAILS, INCONCLUSIVE, HOLDS).index(self._verdict(each)) for name, each in self.effects.items()}
        deciding = min(self.effects, key=lambda name: (rank[name], self.effects[name].value))
        return self._verdict(self.effects[deciding]), deciding


def _times(study: Study, group: str, slower: str, faster: str, step: str) -> dict[str, Estimate]:
    ratio = log_ratio(study.seconds(group, slower, step), study.seconds(group, faster, step))
    return {f"{step} time for {study.timings[group]['speakers']} speakers, {slower} / {faster}": ratio}


def _ratio_of_means(study: Study, larger: list, smaller: list) -> Estimate:
    """From one value for each speaker on either side."""
    means = [study.bootstrap.average(np.array(v, float), np.arange(len(v))) for v in (larger, smaller)]
    logs = [Estimate(log(max(m.value, 1e-12)), np.log(np.maximum(m.replicates, 1e-12)), m.n) for m in means]
    return logs[0] - logs[1]


def _paper1(study: Study, repeat: int) -> Iterator[Claim]:
    rate = {name: study.identification(study.main(name, repeat)) for name in papers.PAPER1_SYSTEMS}
    twin = rate["twsvm"]

    def side(purpose: str, system: str = "twsvm") -> list[tuple[dict, Estimate]]:
        return [(job.variant, study.identification(job)) for job in study.select(purpose, system, repeat)]

    yield Claim("twsvm_beats_svm", 1, "Twin SVM beats the SVM on embeddings", {"twsvm minus svm": twin - rate["svm"]})
    effect = {"twsvm minus svm_frames": twin - rate["svm_frames"]}
    yield Claim("twsvm_beats_svm_frames", 1, "Twin SVM beats the SVM on frames", effect)
    effect = {"twsvm minus gmm": twin - rate["gmm"]}
    yield Claim("twsvm_near_gmm", 1, "Twin SVM is almost as good as the GMM", effect, -ALMOST_AS_GOOD)
    if side("training_size"):
        loss = {name: rate[name] - side("training_size", name)[0][1] for name in ("gmm", "twsvm")}
        effect = {"loss with one training segment, gmm minus twsvm": loss["gmm"] - loss["twsvm"]}
        yield Claim("gmm_degrades_faster", 1, "The GMM degrades faster with less training speech", effect)
    if len(sizes := study.by_test_size(study.main("twsvm", repeat))) > 1:
        effect = {f"{max(sizes)} minus {min(sizes)} test segments": sizes[max(sizes)] - sizes[min(sizes)]}
        yield Claim("slow_fall_segments", 1, "The rate falls slowly with more test segments", effect, -FALLS_SLOWLY)
    for variant, few in side("speaker_count")[:1]:
        effect = {f"{len(study.sexes)} minus {variant['speakers']} speakers": twin - few}
        yield Claim("slow_fall_speakers", 1, "The rate falls slowly with more speakers", effect, -FALLS_SLOWLY)
    effect = _times(study, "paper1", "svm", "twsvm", "training")
    yield Claim("twsvm_trains_faster", 1, "Twin SVM trains faster than the SVM", effect, unit="ratio", timed=True)
    effect = _times(study, "paper1", "svm_osqp", "twsvm_osqp", "training")
    text = "Twin SVM trains faster than the SVM when both use OSQP"
    yield Claim("twsvm_trains_faster_osqp", 1, text, effect, unit="ratio", timed=True)
    by_penalty = {variant["C"]: each for variant, each in side("sweep") if variant["kernel"] == "rbf"}
    if (ten := by_penalty.pop(10, None)) and by_penalty:
        effect = {f"C = 10 minus C = {C:g}": ten - other for C, other in by_penalty.items()}
        yield Claim("c10_is_best", 1, "C = 10 is best for Twin SVM", effect, ties_hold=True)
    for variant, plain in side("ablation"):
        if variant == {"components": 1}:
            effect = {"twsvm minus twsvm with one component": twin - plain}
            yield Claim("gmm_step_helps", 1, "The GMM step improves the embedding", effect)


def _paper2(study: Study, repeat: int) -> Iterator[Claim]:
    ours = study.main("dtcwt_rvm", repeat)

    def rivals(systems: tuple[str, ...]) -> list:
        return [study.main(name, repeat) for name in systems if name != ours.system]

    for metric in ("far", "frr"):
        effects = {
            f"{metric.upper()}, {job.system} minus dtcwt_rvm": study.verification(job)[metric]
            - study.verification(ours)[metric]
            for job in rivals(papers.VERIFICATION_SYSTEMS)
        }
        yield Claim(f"lowest_{metric}", 2, f"DT-CWT + RVM has the lowest {metric.upper()}", effects)
    effects = _times(study, "paper2", "mfcc_gmm", "dtcwt_rvm", "total")
    effects |= _times(study, "paper2", "am_wavelet", "dtcwt_rvm", "total")
    yield Claim("fastest", 2, "DT-CWT + RVM is the fastest", effects, unit="ratio", timed=True)
    effects = {
        f"dtcwt_rvm minus {job.system}": study.identification(ours) - study.identification(job)
        for job in rivals(papers.IDENTIFICATION_SYSTEMS)
    }
    yield Claim("best_identification", 2, "DT-CWT + RVM identifies best", effects)
    crossed = {tuple(job.system.split("+")): job for job in study.select("crossed", repeat=repeat)}
    svm, rvm = crossed.get(("dtcwt", "svm")), crossed.get(("dtcwt", "rvm"))
    if svm and rvm and svm.vectors and rvm.vectors:
        effects = {"vectors a speaker, SVM / RVM": _ratio_of_means(study, svm.vectors, rvm.vectors)}
        yield Claim(
            "rvm_is_sparse",
            2,
            "The RVM keeps far fewer vectors than an SVM",
            effects,
            log(FAR_FEWER),
            "ratio",
        )
    effects = {
        "energy variation under shifts, DWT / DT-CWT": _ratio_of_means(study, study.shift["dwt"], study.shift["dtcwt"])
    }
    yield Claim("shift_invariant", 2, "DT-CWT is more shift-invariant than the DWT", effects, unit="ratio")
    gains = [
        study.identification(job) - study.identification(crossed["dwt", back])
        for (front, back), job in crossed.items()
        if front == "dtcwt" and ("dwt", back) in crossed
    ]
    if gains:
        effects = {"DT-CWT minus DWT, mean over back ends": mean_of(gains)}
        yield Claim("dtcwt_beats_dwt", 2, "DT-CWT is a better feature than the DWT", effects)


def claims(study: Study, repeat: int = 0) -> list[Claim]:
    """Every claim that the run has the data to test."""
    return [*_paper1(study, repeat), *_paper2(study, repeat)]
