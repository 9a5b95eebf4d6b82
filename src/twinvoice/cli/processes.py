"""Do work in other processes, so that its death is not ours and ours is the end of it."""

import multiprocessing
import os
import signal
import sys
import time
from collections.abc import Callable
from contextlib import suppress
from multiprocessing.connection import Connection, wait

from twinvoice.errors import TwinvoiceError

CAN_FORK = sys.platform == "linux"  # elsewhere the system's own libraries do not survive it
_CONTEXT = multiprocessing.get_context("fork") if CAN_FORK else multiprocessing.get_context("spawn")
_GRACE_SECONDS = 1.0


def _work(work: Callable[[], None], complaints: Connection) -> None:
    os.setpgid(0, 0)
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    # joblib's tracker removes what ended workers leave behind, and need not say so.
    os.environ["PYTHONWARNINGS"] = ",".join(filter(None, [os.getenv("PYTHONWARNINGS"), "ignore:resource_tracker"]))
    try:
        work()
    except Exception as error:
        complaints.send(" ".join(str(error).split())[:500] or repr(error))
    sys.stdout.flush()
    os._exit(0)  # without waiting for a launcher's idle workers, which the keeper ends


def _end_group(group: int) -> None:
    with suppress(ProcessLookupError, PermissionError):  # nobody is left in it
        os.killpg(group, signal.SIGTERM)
        deadline = time.monotonic() + _GRACE_SECONDS
        while time.monotonic() < deadline:
            time.sleep(0.02)
            multiprocessing.active_children()  # collects the worker, which until then counts as a member
            os.killpg(group, 0)
        os.killpg(group, signal.SIGKILL)


def _keep(work: Callable[[], None], complaints: Connection, stop: Connection) -> None:
    """Start the work as a process group, and end that group when the work, or our parent, is over.

    The keeper leaves its parent's group and computes nothing, so it is there to act whatever befalls the parent.
    """
    os.setpgid(0, 0)
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(0))
    worker, parent = _CONTEXT.Process(target=_work, args=(work, complaints)), multiprocessing.parent_process()
    worker.start()
    assert parent and worker.pid
    try:
        with suppress(OSError):  # the worker was first
            os.setpgid(worker.pid, worker.pid)
        wait([worker.sentinel, parent.sentinel, stop])
    finally:
        signal.signal(signal.SIGTERM, signal.SIG_IGN)
        _end_group(worker.pid)


def apart(work: Callable[[], None], meanwhile: Callable[[], None]) -> None:
    """Return once `work` and every process that it started have ended, however they did. Its error becomes ours."""
    heard, complaints = _CONTEXT.Pipe(duplex=False)
    stop, stopper = _CONTEXT.Pipe(duplex=False)
    keeper = _CONTEXT.Process(target=_keep, args=(work, complaints, stop))
    keeper.start()
    try:
        while keeper.is_alive():
            keeper.join(0.5)
            meanwhile()
    finally:
        stopper.send(None)
        keeper.join()
    if heard.poll():
        raise TwinvoiceError(heard.recv())


def in_copies(work: Callable[[], None], count: int) -> None:
    """Run `work` in each of `count` forked copies of this process. One that dies does not disturb the others."""
    copies = [_CONTEXT.Process(target=work) for _ in range(count)]
    for copy in copies:
        copy.start()
    for copy in copies:
        copy.join()
