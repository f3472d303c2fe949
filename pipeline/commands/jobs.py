"""What every command that learns does around the learning: resume, evaluate, and publish a run folder."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from eairl.checkpoint import Checkpoint
from eairl.envs import has_true_reward
from eairl.errors import DivergedError
from eairl.job import Metrics, OnProgress, Progress, Result
from eairl.threads import thread_count
from pipeline.artifacts.fingerprints import code_hash, hash_of, hash_path, library_versions
from pipeline.artifacts.loading import files_behind
from pipeline.artifacts.publishing import publishing, work_folder
from pipeline.artifacts.runs import Assessment, Description, Run, RunMetrics, read_run, write_run
from pipeline.commands.evaluating import measure

if TYPE_CHECKING:
    from eairl.rl.policy import Policy

_REWARD_FREE_METRICS = ("discriminator_accuracy", "policy_entropy", "state_distance")


@dataclass(frozen=True)
class Resuming:
    every_seconds: float = 15.0  # between checkpoints
    depends_on: str = ""  # anything else that the result depends on: when it changes, the run starts afresh
    keep: bool = False  # keep the last checkpoint after publishing, for a caller that may yet lose the output


@dataclass(frozen=True)
class RunMaker:
    description: Description
    inputs: Sequence[str | Path]
    threads: int | None
    on_progress: OnProgress | None
    resuming: Resuming = field(default_factory=Resuming)

    def publish(
        self,
        out: str | Path,
        learn: Callable[..., Result],
        assess: Callable[[Result], Assessment] | None = None,
        **known: Any,
    ) -> Run:
        """`known` are the metrics that the caller has measured. `assess` is asked only about a result with a reward."""
        description = self.description.model_copy(update={"versions": library_versions()})
        threads = thread_count(self.threads)
        with publishing(out, f"{description.command} run", self.inputs, keep_work=self.resuming.keep) as folder:
            checkpoint = Checkpoint(work_folder(Path(out)) / f"{self._key()}.checkpoint", self.resuming.every_seconds)
            try:
                result = learn(seed=description.seed, threads=threads, on_progress=self._report, checkpoint=checkpoint)
            except DivergedError:
                for of_a_phase in checkpoint.path.parent.glob(f"{checkpoint.path.name}*"):
                    of_a_phase.unlink()
                raise
            curve = list(map(self._shown, result.curve))
            for name in _REWARD_FREE_METRICS:  # each phase logs its own
                known[name] = next((row[name] for row in reversed(curve) if row.get(name) is not None), None)
            random = self.measure(None) if self._has_returns else {}
            metrics = RunMetrics(
                **self.measure(result.policy),
                **known,
                env_steps=result.env_steps,
                random_return_mean=random.get("return_mean"),
                random_return_std=random.get("return_std"),
            )
            assessment = assess(result) if assess and result.reward else None
            write_run(folder, description, metrics, curve, result.policy, result.reward, assessment)
        return read_run(out)

    def measure(self, policy: Policy | None) -> dict[str, Any]:
        return measure(policy, self.description.env, self._has_returns, threads=self.threads)

    def measure_unchanged(self, old: Policy | None) -> dict[str, Any]:
        measured = self.measure(old) if old else {}
        return {f"unchanged_{name}": measured.get(name) for name in ("return_mean", "success")}

    @property
    def _has_returns(self) -> bool:
        return self.description.true_reward and has_true_reward(self.description.env)

    def _key(self) -> str:
        own = [hash_path(path) for path in files_behind(self.description.env)]
        code = code_hash(self.description.command)
        return hash_of([self.description.model_dump(mode="json"), code, own, self.resuming.depends_on])[:20]

    def _shown(self, metrics: Metrics) -> Metrics:
        known = self._has_returns and math.isfinite(metrics.get("return_mean") or 0)
        return metrics if known else metrics | {"return_mean": None}

    def _report(self, progress: Progress) -> None:
        if self.on_progress:
            self.on_progress(replace(progress, metrics=self._shown(progress.metrics)))
