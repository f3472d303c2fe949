"""Running anything that learns: its curve, its progress reports and its checkpoints."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Protocol

import numpy as np

from eairl.checkpoint import Checkpoint
from eairl.envs import EnvRef
from eairl.errors import DivergedError
from eairl.seeds import stream
from eairl.settings import Settings

if TYPE_CHECKING:
    from eairl.rewards.checking import Yardstick
    from eairl.rewards.reward import Reward
    from eairl.rewards.verdict import Verdict
    from eairl.rl.policy import Policy

Metrics = dict[str, float | None]
_CURVE_ROWS = 200


@dataclass(frozen=True)
class Progress:
    steps: int
    total_steps: int
    metrics: Metrics  # `return_mean` is the true return of recent training episodes, or None before any has ended
    policy: Policy  # the live policy: save or copy it before returning
    phase: str = ""  # in a run of several parts, each of which counts its own steps


@dataclass(frozen=True)
class Result:
    policy: Policy
    reward: Reward | None  # None where nothing learned one
    env: EnvRef
    settings: Settings
    curve: list[Metrics]  # rows with `steps`, `return_mean` and the method's own metrics
    env_steps: int
    terms: dict[str, dict[str, float]] = field(default_factory=dict)  # from `transfer`: see `term_means`
    verdict: Verdict | None = None
    yardstick: Yardstick | None = None  # from `train`: what `check` needs in place of the demonstrations


OnProgress = Callable[[Progress], None]


@dataclass(frozen=True)
class Context:
    """What every part of a run shares."""

    seed: int
    threads: int
    on_progress: OnProgress | None = None
    checkpoint: Checkpoint | None = None
    phase: str = ""

    def stream(self, purpose: str) -> np.random.Generator:
        return stream(self.seed, self.phase + purpose)

    def in_phase(self, phase: str) -> Context:
        """With random streams and a checkpoint of its own."""
        return replace(self, phase=phase, checkpoint=self.checkpoint and self.checkpoint.beside(phase))


class Job(Protocol):
    @property
    def steps(self) -> int: ...

    @property
    def total_steps(self) -> int: ...

    @property
    def policy(self) -> Policy: ...

    def advance(self) -> Metrics:
        """One round."""

    def settle(self) -> None:
        """Wait for work in other threads, so that the state can be read."""


class _Logged:
    saved = ("job", "curve")

    def __init__(self, job: Job) -> None:
        self.job = job
        self.curve: list[Metrics] = []


def run_job(job: Job, context: Context) -> list[Metrics]:
    """Advance `job` to its end and return its curve, which has a bounded number of rows."""
    logged, checkpoint = _Logged(job), context.checkpoint
    row_steps = job.total_steps / _CURVE_ROWS
    if checkpoint:
        checkpoint.restore(logged)
    while job.steps < job.total_steps:
        before = job.steps
        metrics = job.advance()
        for name, value in metrics.items():
            # The true return is the monitor's alone: it may not even stop a run.
            if name != "return_mean" and value is not None and not math.isfinite(value):
                raise diverged(name, job.steps)
        if before // row_steps != job.steps // row_steps or job.steps >= job.total_steps:
            logged.curve.append({"steps": job.steps, **metrics})
        if context.on_progress:
            context.on_progress(Progress(job.steps, job.total_steps, metrics, job.policy, context.phase))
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
