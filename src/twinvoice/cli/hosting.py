"""Let the stages that DVC starts all run in one process, which loads the libraries and kernels only once.

The host starts DVC. Each stage's own process hands its words to the host through a socket in a private folder,
and exits with the status that comes back.
"""

import json
import os
import select
import socket
import subprocess
import tempfile
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from pathlib import Path

from twinvoice.errors import TwinvoiceError

HOST = "TWINVOICE_STAGE_HOST"  # the variable that names the socket
_POLL_SECONDS = 0.02
Handler = Callable[[list[str]], int]


def hand_over(address: str, words: Sequence[str]) -> int:
    try:
        with socket.socket(socket.AF_UNIX) as host:
            host.connect(address)
            host.sendall(json.dumps(words).encode() + b"\n")
            return host.recv(1)[0]
    except (OSError, IndexError) as error:
        raise TwinvoiceError("the process that runs the stages was stopped, or ran out of memory") from error


def _answer(listener: socket.socket, handle: Handler) -> None:
    """Ctrl-C may end the stage's own process at any moment, and DVC then reports that."""
    with listener.accept()[0] as guest, guest.makefile() as request, suppress(ConnectionError):
        if line := request.readline():
            guest.sendall(bytes([handle(json.loads(line))]))


def _serve(
    listener: socket.socket, child: subprocess.Popen, handle: Handler, chores: Iterable[Callable[[], object]]
) -> None:
    waiting = list(chores)
    while child.poll() is None:
        if select.select([listener], [], [], 0 if waiting else _POLL_SECONDS)[0]:
            _answer(listener, handle)
        elif waiting:
            waiting.pop(0)()


def host(command: Sequence[str], handle: Handler, chores: Iterable[Callable[[], object]] = ()) -> int:
    """Run `command`, and return its exit status. `chores` are done while no stage is asked for, if there is time."""
    with tempfile.TemporaryDirectory() as folder, socket.socket(socket.AF_UNIX) as listener:
        address = str(Path(folder, "host"))
        try:
            listener.bind(address)
        except OSError:  # the path is too long for a socket, so each stage runs by itself
            return subprocess.call(command)
        listener.listen()
        child = subprocess.Popen(command, env=os.environ | {HOST: address})
        try:
            _serve(listener, child, handle, chores)
        finally:
            listener.close()  # the next stage fails, and DVC ends in good order
            child.wait()
        return child.returncode
