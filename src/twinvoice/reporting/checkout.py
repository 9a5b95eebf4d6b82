"""The git checkout that holds the running code, if there is one."""

import os
import subprocess
from dataclasses import dataclass
from pathlib import Path

# A run rewrites these itself, and its parameters are recorded anyway.
_REWRITTEN = ("params.yaml", "dvc.lock", "reports")
_CODE = ("src", "conf")  # a new file anywhere else, such as a user's audio, changes no code


@dataclass(frozen=True)
class Checkout:
    commit: str
    clean: bool


def _git(project: Path, *words: str) -> str:
    # Inside a hook, GIT_DIR and its like would point git at another repository.
    environment = {key: value for key, value in os.environ.items() if not key.startswith("GIT_")}
    command = ["git", "--no-optional-locks", *words]
    done = subprocess.run(command, cwd=project, env=environment, capture_output=True, check=True)
    return os.fsdecode(done.stdout).strip()


def checkout_at(project: Path) -> Checkout | None:
    """None unless `project` is itself the top of a repository: one that merely lies around it is a user's own."""
    if not (project / ".git").exists():
        return None
    try:
        if not _git(project, "ls-tree", "HEAD", "src/twinvoice"):
            return None
        others = (f":(exclude){name}" for name in _REWRITTEN)
        changed = _git(project, "status", "--porcelain", "--untracked-files=no", "--", ".", *others)
        added = _git(project, "ls-files", "--others", "--exclude-standard", "--", *_CODE)
        return Checkout(_git(project, "rev-parse", "HEAD"), clean=not changed and not added)
    except (OSError, subprocess.CalledProcessError):  # no git, or no commit yet
        return None


def committed_text(project: Path, name: str) -> str | None:
    """A file of the checkout as its last commit has it."""
    try:
        return _git(project, "show", f"HEAD:{name}")
    except (OSError, subprocess.CalledProcessError):
        return None
