"""Setting a folder up for DVC."""

import os
from pathlib import Path

from dvc.config import Config
from dvc.scm import SCM, Git, SCMError


def set_location(folder: Path, level: str, name: str, target: Path) -> None:
    """Let `remote://name` stand for `target`, in the committed ("repo") or this machine's ("local") configuration."""
    config = Config(str(folder.resolve() / ".dvc"))
    if config.load_one(level)["remote"].get(name) != {"url": str(target)}:
        with config.edit(level) as settings:
            settings["remote"][name] = {"url": os.path.relpath(target) if level == "repo" else str(target)}


def ensure_git(folder: Path) -> None:
    """Start a repository unless one covers `folder`. DVC refuses to work where an enclosing one ignores it."""
    try:
        with SCM(str(folder)) as git:
            if not git.is_ignored(str(folder.resolve() / "dvc.yaml")):
                return
    except SCMError:
        pass
    Git.init(str(folder)).close()
