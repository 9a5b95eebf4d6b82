"""Whether a point is waiting, running or over. A file in its folder says so, to every process on every machine."""

from pathlib import Path

from twinvoice.studies.experiment import UNFINISHED, Outcome, Point

_WAITING, _RUNNING = ".waiting", ".running"


def enqueue(point: Point) -> None:
    point.record(Outcome(UNFINISHED))
    release(point)
    (point.folder / _WAITING).touch()


def claim(point: Point) -> bool:
    """True for just one of the processes that ask."""
    try:
        (point.folder / _WAITING).rename(point.folder / _RUNNING)
    except FileNotFoundError:
        return False
    return True


def release(point: Point) -> None:
    for name in _WAITING, _RUNNING:
        (point.folder / name).unlink(missing_ok=True)


def is_waiting(point: Point) -> bool:
    return (point.folder / _WAITING).exists()


def is_running(point: Point) -> bool:
    return (point.folder / _RUNNING).exists()


def is_over(point: Point) -> bool:
    return not is_waiting(point) and not is_running(point)


def give_up(point: Point) -> None:
    point.record(Outcome("its job died before it finished: it was killed or cancelled, or ran out of memory or time"))
    release(point)


def run_from(folder: Path) -> Outcome:
    """Run the point that a launcher has sent this process to."""
    point = Point.load(folder)
    claim(point)  # it is already marked as running if Slurm has requeued it
    outcome = point.run()
    release(point)
    return outcome
