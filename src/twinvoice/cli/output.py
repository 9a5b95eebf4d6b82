"""Standard output that a reader such as `head` may close early."""

import os
import sys
from collections.abc import Iterable


def write_out(pieces: Iterable[str]) -> None:
    try:
        sys.stdout.writelines(pieces)
        sys.stdout.flush()
    except BrokenPipeError:  # Python flushes again as it exits, so that must go nowhere
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
