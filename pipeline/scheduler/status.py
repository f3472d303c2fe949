"""How each stage of a run stands."""

import os
from collections.abc import Callable
from dataclasses import dataclass
from enum import StrEnum
from pathlib import Path

_TAIL_BYTES = 2048


class State(StrEnum):
    WAITING = "waiting"
    RUNNING = "running"
    UP_TO_DATE = "up to date"
    RESTORED = "restored"  # from DVC's run cache
    RAN = "ran"
    LEFT_OUT = "left out"  # by params.yaml
    FAILED = "failed"
    SKIPPED = "skipped"  # something that it needs failed


@dataclass
class StageStatus:
    name: str
    state: State = State.WAITING
    log: Path | None = None
    seconds: float = 0.0
    problem: str = ""

    def last_line(self) -> str:
        """The latest thing that the stage printed."""
        if self.log is None or not self.log.exists():
            return ""
        with self.log.open("rb") as log:
            log.seek(max(0, log.seek(0, os.SEEK_END) - _TAIL_BYTES))
            lines = log.read().decode(errors="replace").strip().splitlines()
        return lines[-1] if lines else ""


OnUpdate = Callable[[list[StageStatus]], None]
