"""Work on all cores, with results that do not depend on how many there are."""

import os
import sys
import threading
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from functools import lru_cache
from typing import TypeVar

from threadpoolctl import ThreadpoolController

from twinvoice.errors import TwinvoiceError

T = TypeVar("T")
R = TypeVar("R")


class _Thread(threading.local):
    is_worker = False
    pool: ThreadPoolExecutor | None = None  # that it works in


_thread = _Thread()


def core_count() -> int:
    """TWINVOICE_THREADS if set, otherwise the cores this process may use."""
    if chosen := os.environ.get("TWINVOICE_THREADS"):
        if not chosen.isdigit() or int(chosen) < 1:
            raise TwinvoiceError(f"TWINVOICE_THREADS must be a positive whole number, not {chosen!r}")
        return int(chosen)
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


@lru_cache(maxsize=1)
def _controller(_loaded: tuple[bool, ...]) -> ThreadpoolController:
    return ThreadpoolController()


@contextmanager
def one_blas_thread() -> Iterator[None]:
    """Keep BLAS serial: our threads already fill the cores, and sums then always run in one order."""
    if _thread.is_worker:
        yield
        return
    # Finding the libraries takes milliseconds, so look again only once SciPy has brought its own.
    with _controller(("scipy.linalg" in sys.modules,)).limit(limits=1, user_api="blas"):
        yield


@contextmanager
def single_threaded() -> Iterator[None]:
    """Run everything in this thread, as a fair timing needs."""
    with one_blas_thread():
        before = _thread.is_worker, _thread.pool
        _thread.is_worker, _thread.pool = True, None
        try:
            yield
        finally:
            _thread.is_worker, _thread.pool = before


def _in_threads(function: Callable[[T], R], items: Sequence[T], workers: int) -> Iterator[R]:
    pending: deque[Future[R]] = deque()

    def mark_worker() -> None:
        _thread.is_worker, _thread.pool = True, pool

    with one_blas_thread(), ThreadPoolExecutor(workers, initializer=mark_worker) as pool:
        try:
            for item in items:
                pending.append(pool.submit(function, item))
                if len(pending) > 8 * workers:
                    yield pending.popleft().result()
            while pending:
                yield pending.popleft().result()
        finally:
            pool.shutdown(cancel_futures=True)


def _in_turn(function: Callable[[T], R], items: Sequence[T]) -> Iterator[R]:
    with one_blas_thread():
        yield from map(function, items)


def _with_help(function: Callable[[T], R], items: Sequence[T], pool: ThreadPoolExecutor) -> list[R]:
    """An offer of work may wait in the pool long after it is void, so it refers only to what is emptied here."""
    waiting = deque((number, function, item) for number, item in enumerate(items))
    results: dict[int, R] = {}

    def work() -> None:
        while True:
            try:
                number, task, item = waiting.popleft()
            except IndexError:
                return
            results[number] = task(item)

    offers = [pool.submit(work) for _ in range(min(core_count(), len(items)) - 1)]
    try:
        work()
    finally:
        waiting.clear()
        taken = [offer for offer in offers if not offer.cancel()]
    for offer in taken:
        offer.result()
    return [results.pop(number) for number in range(len(items))]


def with_progress(results: Iterator[R], label: str, total: int) -> Iterator[R]:
    """A progress bar appears on standard error once the work has lasted two seconds."""
    from tqdm import tqdm

    live = sys.stderr.isatty()
    return iter(tqdm(results, label, total, leave=not live, delay=2, mininterval=0.2 if live else 15))


def stream(function: Callable[[T], R], items: Sequence[T], label: str | None = None) -> Iterator[R]:
    """Results in order, a bounded number at a time. A call from a worker runs in that worker."""
    nested = _thread.is_worker
    workers = 1 if nested else min(core_count(), len(items))
    results = _in_threads(function, items, workers) if workers > 1 else _in_turn(function, items)
    return results if label is None or nested else with_progress(results, label, len(items))


def each(function: Callable[[T], R], items: Sequence[T], label: str | None = None) -> list[R]:
    """`stream`, collected. In a worker, others of its pool help once they have nothing else to do."""
    if _thread.pool and len(items) > 1:
        return _with_help(function, items, _thread.pool)
    return list(stream(function, items, label))


@contextmanager
def team(work: Callable[[int, int], None], most: int) -> Iterator[Callable[[], None]]:
    """A function that runs `work(member, members)` once on each member, for many short rounds.

    Bare locks wake a thread several times sooner than a pool does. `work` must not raise.
    """
    members = 1 if most == 1 or _thread.is_worker else min(most, core_count())
    gates = [(threading.Lock(), threading.Lock()) for _ in range(1, members)]
    finished = False

    def serve(member: int, start: threading.Lock, done: threading.Lock) -> None:
        while start.acquire() and not finished:
            try:
                work(member, members)
            finally:
                done.release()

    def run() -> None:
        for start, _ in gates:
            start.release()
        work(0, members)
        for _, done in gates:
            done.acquire()

    for member, (start, done) in enumerate(gates, 1):
        start.acquire(), done.acquire()
        threading.Thread(target=serve, args=(member, start, done), daemon=True).start()
    try:
        yield run
    finally:
        finished = True
        for start, _ in gates:
            if start.locked():
                start.release()
