"""Running anything that learns: its curve, its progress reports and its checkpoints."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Protocol

from eairl.checkpoint import Checkpoint
from eairl.envs import EnvRef
from eairl.errors import DivergedError
from eairl.settings import Settings

if TYPE_CHECKING:
    from eairl.rewards.network import Reward
    from eairl.rl.policy import Policy

Metrics = dict[str, float | None]
_CURVE_ROWS = 200


@dataclass(frozen=True)
class Progress:
    steps: int
    total_steps: int
    metrics: Metrics  # `return_mean` is the true return of recent training episodes, or None before any has ended
    policy: "Policy"  # the live policy: save or copy it before returning


@dataclass(frozen=True)
class Result:
    policy: "Policy"
    reward: "Reward | None"  # None where nothing learned one
    env: EnvRef
    settings: Settings
    curve: list[Metrics]  # rows with `steps`, `return_mean` and the method's own metrics
    env_steps: int


OnProgress = Callable[[Progress], None]


class Job(Protocol):
    @property
    def steps(self) -> int: ...

    @property
    def total_steps(self) -> int: ...

    @property
    def policy(self) -> "Policy": ...

    def advance(self) -> Metrics:
        """One round."""

    def settle(self) -> None:
        """Wait for work in other threads, so that the state can be read."""


class _Logged:
    saved = ("job", "curve")

    def __init__(self, job: Job) -> None:
        self.job = job
        self.curve: list[Metrics] = []


def run_job(job: Job, on_progress: OnProgress | None, checkpoint: Checkpoint | None) -> list[Metrics]:
    """Advance `job` to its end and return its curve, which has a bounded number of rows."""
    logged = _Logged(job)
    if checkpoint:
        checkpoint.restore(logged)
    while job.steps < job.total_steps:
        before = job.steps
        metrics = job.advance()
        for name, value in metrics.items():
            # The true return is the monitor's alone: it may not even stop a run.
            if name != "return_mean" and value is not None and not math.isfinite(value):
                raise diverged(name, job.steps)
        if before * _CURVE_ROWS // job.total_steps != job.steps * _CURVE_ROWS // job.total_steps:
            logged.curve.append({"steps": job.steps, **metrics})
        if on_progress:
            on_progress(Progress(job.steps, job.total_steps, metrics, job.policy))
        if checkpoint and checkpoint.due():
            job.settle()
            checkpoint.save(logged)
    job.settle()
    if not job.policy.is_finite():
        raise diverged("the policy", job.steps)
    return logged.curve


def diverged(what: str, steps: int) -> DivergedError:
    return DivergedError(
        f"Training diverged at step {steps:,}: {what} is not finite. "
        "Lower the learning rate, and check the environment for NaN."
    )
