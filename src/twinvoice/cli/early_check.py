"""The check of the published report, begun at the start of a run on whatever time the other stages leave idle."""

import os
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

_READ = ("README.md", "docs", "reports/published")
_LOWEST_PRIORITY = 19


class EarlyCheck:
    def __init__(self) -> None:
        self._began = time.time()
        command = [sys.executable, "-m", "twinvoice", "check"]
        self._process = subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True)
        with suppress(OSError):
            os.setpriority(os.PRIO_PROCESS, self._process.pid, _LOWEST_PRIORITY)

    def _is_outdated(self) -> bool:
        paths = (path for name in _READ for path in (Path(name), *Path(name).rglob("*")))
        return any(not path.exists() or path.stat().st_ctime >= self._began for path in paths)

    def passed(self) -> str | None:
        """What it printed, if it has finished, found no difference, and nothing that it read has changed since."""
        if self._process.poll() != 0 or self._is_outdated():
            return None
        return self._process.communicate()[0]

    def stop(self) -> None:
        with self._process:
            self._process.terminate()
