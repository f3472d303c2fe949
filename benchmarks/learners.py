"""Running a learner, ours or a peer's, in a process of its own and under one clock.

A learner takes a list of jobs, and after each round prints a line of JSON: the job's number, its steps so far, and the
checkpoint that it has just saved, if any.
"""

import json
import os
import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, NamedTuple

Job = dict[str, Any]
OURS = [sys.executable, "-P", str(Path(__file__).with_name("learn.py"))]


class Round(NamedTuple):
    seconds: float  # since the process was started, less any pauses
    job: int
    steps: int
    saved: str | None


class Learner:
    def __init__(self, process: subprocess.Popen[str], started: float, log: Path) -> None:
        self._process, self._started, self._log = process, started, log

    def rounds(self) -> Iterator[Round]:
        assert self._process.stdout
        for line in self._process.stdout:
            if line.startswith("{"):  # libraries print greetings
                yield Round(time.perf_counter() - self._started, **json.loads(line))
        if self._process.wait():
            raise RuntimeError(f"A learner failed:\n{self._log.read_text()[-3000:]}")

    @contextmanager
    def paused(self) -> Iterator[None]:
        """Stop the learner and its clock."""
        self.signal(signal.SIGSTOP)
        stopped = time.perf_counter()
        yield
        self._started += time.perf_counter() - stopped
        self.signal(signal.SIGCONT)

    def signal(self, number: int) -> None:
        """To the learner and its workers."""
        if self._process.returncode is None:
            with suppress(ProcessLookupError):
                os.killpg(self._process.pid, number)


@contextmanager
def learning(program: Sequence[str], jobs: Sequence[Job]) -> Iterator[Learner]:
    """Leaving ends the learner and deletes its checkpoints."""
    with tempfile.TemporaryDirectory() as scratch, Path(scratch, "log").open("w") as log:
        filled = json.dumps([{"seed": 0, "save_every": 0, "scratch": scratch} | job for job in jobs], default=str)
        started = time.perf_counter()
        with subprocess.Popen(
            [*program, filled], stdout=subprocess.PIPE, stderr=log, text=True, cwd=scratch, process_group=0
        ) as process:
            learner = Learner(process, started, Path(log.name))
            try:
                yield learner
            finally:
                learner.signal(signal.SIGKILL)


def steps_a_second(program: Sequence[str], jobs: Sequence[Job]) -> list[float]:
    """Each job's pace after its first round, which leaves out imports, set-up and warming."""
    with learning(program, jobs) as learner:
        rounds = list(learner.rounds())
    by_job = ([each for each in rounds if each.job == number] for number in range(len(jobs)))
    return [(last.steps - first.steps) / (last.seconds - first.seconds) for first, *_, last in by_job]
