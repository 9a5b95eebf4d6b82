"""Timing, and the row that a comparison prints."""

import statistics
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import TypeVar

T = TypeVar("T")


def race(*runs: Callable[[], T], seconds: float = 1.5) -> tuple[list[float], list[T]]:
    """The median time and the answer of each, taking them in turn. Ours comes first, and is warmed up."""
    runs[0]()
    times: list[list[float]] = [[] for _ in runs]
    answers: dict[int, T] = {}
    while not times[0] or (sum(map(sum, times)) < seconds and len(times[0]) < 200):
        for number, run in enumerate(runs):
            start = time.perf_counter()
            answers[number] = run()
            times[number].append(time.perf_counter() - start)
    return [statistics.median(each) for each in times], list(answers.values())


def race_the_fastest(
    ours: Callable[[], T], peers: Mapping[str, Callable[[], T]], seconds: float = 1.5
) -> tuple[str, list[float], list[T]]:
    """The name of the fastest peer, and what `race` gives for ours and that one."""
    times, answers = race(ours, *peers.values(), seconds=seconds)
    best = times.index(min(times[1:]), 1)
    name = list(peers)[best - 1] + (f" (fastest of {len(peers)})" if len(peers) > 1 else "")
    return name, [times[0], times[best]], [answers[0], answers[best]]


def shown(seconds: float) -> str:
    return f"{seconds:.1f} s" if seconds >= 1 else f"{1000 * seconds:.3g} ms"


@dataclass
class Comparison:
    part: str
    data: str
    peer: str
    ours: float
    theirs: float
    target: float | None
    agreement: str
    agrees: bool

    HEADER = "| Part | Input | Peer | Ours | Peer's | Ratio | Target | Answers |\n" + "| --- " * 8 + "|"

    def row(self) -> str:
        ratio = self.theirs / self.ours
        target = "none" if self.target is None else f"{self.target:g}x"
        if self.target is not None and ratio < self.target:
            target += ", **missed**"
        answers = self.agreement + ("" if self.agrees else " **DISAGREE**")
        cells = (
            self.part,
            self.data,
            self.peer,
            shown(self.ours),
            shown(self.theirs),
            f"{ratio:.1f}x" if ratio >= 1 else f"{ratio:.2f}x",
            target,
            answers,
        )
        return f"| {' | '.join(cells)} |"
