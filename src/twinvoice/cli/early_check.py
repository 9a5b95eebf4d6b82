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
        self._printed: str | None = None
        command = [sys.executable, "-m", "twinvoice", "check"]
        self._process = subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True)
        with suppress(OSError):
            os.setpriority(os.PRIO_PROCESS, self._process.pid, _LOWEST_PRIORITY)

    def _is_outdated(self) -> bool:
        paths = (path for name in _READ for path in (Path(name), *Path(name).rglob("*")))
        return any(not path.exists() or path.stat().st_ctime >= self._began for path in paths)

    def stop(self) -> None:
        if self._printed is None:
            self._process.terminate()
            self._printed = self._process.communicate()[0]

    def passed(self) -> str | None:
        """What it printed, if it had finished, found no difference, and nothing that it read has changed since."""
        self.stop()
        return self._printed if self._process.returncode == 0 and not self._is_outdated() else None
