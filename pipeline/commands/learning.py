"""`expert`, `train` and `transfer`: learn, resuming if need be, then evaluate and publish a run folder.

`settings` take the keys of `--set`, or are already resolved.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import eairl
from eairl.checkpoint import Checkpoint
from eairl.envs import EnvRef, describe_env
from eairl.errors import DivergedError, EairlError
from eairl.irl.methods import DEFAULT_METHOD
from eairl.irl.settings import train_settings
from eairl.job import Metrics, OnProgress, Progress, Result
from eairl.rl.settings import rl_settings
from eairl.settings import Overrides, Settings, merge
from eairl.threads import thread_count
from pipeline.artifacts.fingerprints import code_hash, hash_of, hash_path, library_versions
from pipeline.artifacts.loading import files_behind
from pipeline.artifacts.publishing import publishing, work_folder
from pipeline.artifacts.runs import POLICY, REWARD, Description, Run, RunMetrics, read_run, write_run
from pipeline.commands.environments import split_settings
from pipeline.commands.evaluating import measure

if TYPE_CHECKING:
    from eairl.rl.policy import Policy

_REWARD_FREE_METRICS = ("discriminator_accuracy", "policy_entropy", "state_distance")


@dataclass(frozen=True)
class Resuming:
    every_seconds: float = 15.0  # between checkpoints
    depends_on: str = ""  # anything else that the result depends on: when it changes, the run starts afresh
    keep: bool = False  # keep the last checkpoint after publishing, for a caller that may yet lose the output


def expert(
    env: str | EnvRef,
    out: str | Path,
    settings: Overrides | Settings | None = None,
    *,
    seed: int = 0,
    threads: int | None = None,
    on_progress: OnProgress | None = None,
    resuming: Resuming | None = None,
) -> Run:
    """Train a policy on the true reward."""
    ref, overrides = split_settings(env, None, settings)
    resolved = rl_settings(ref, overrides)
    description = Description(command="expert", env=ref, seed=seed, settings=resolved.model_dump())
    job = _Job(description, [], threads, on_progress, resuming or Resuming())
    return job.publish(out, lambda **options: eairl.train_expert(ref, resolved, **options))


def train(
    demos: str | Path,
    out: str | Path,
    method: str = DEFAULT_METHOD,
    env: str | EnvRef | None = None,
    settings: Overrides | Settings | None = None,
    *,
    seed: int = 0,
    true_reward: bool = True,
    threads: int | None = None,
    on_progress: OnProgress | None = None,
    resuming: Resuming | None = None,
) -> Run:
    """Learn a reward and a policy from a Minari folder or our HDF5 file."""
    loaded = eairl.load_demos(demos)
    # module:EnvId alone stands for the stored environment, whose arguments would otherwise be lost unnoticed.
    gives_kwargs = isinstance(settings, Mapping) and "env" in merge(settings)
    wants_stored = env is None or (isinstance(env, str) and ":" in env and not gives_kwargs)
    if wants_stored and "withheld_env" in loaded.provenance:
        raise EairlError(loaded.provenance["withheld_env"])
    ref, overrides = split_settings(env, loaded.env, settings)
    resolved = train_settings(ref, method, overrides)
    description = Description(
        command="train",
        env=ref,
        method=method,
        seed=seed,
        settings=resolved.model_dump(),
        true_reward=true_reward,
        inputs={"demos": hash_path(Path(demos))},
    )
    return _Job(description, [demos], threads, on_progress, resuming or Resuming()).publish(
        out,
        lambda **options: eairl.train(loaded, method, ref, resolved, **options),
        demos_return_mean=loaded.return_mean if true_reward else None,
    )


def transfer(
    run: str | Path,
    out: str | Path,
    env: str | EnvRef | None = None,
    settings: Overrides | Settings | None = None,
    *,
    seed: int = 0,
    true_reward: bool = True,
    threads: int | None = None,
    on_progress: OnProgress | None = None,
    resuming: Resuming | None = None,
) -> Run:
    """Train a new policy on `run`'s frozen reward. Where its method learns none, move its policy over unchanged."""
    source = read_run(run)
    if source.description.command == "expert":
        raise EairlError(f"{run} is an expert, and holds no learned reward. Give a run of `eairl train`.")
    ref, overrides = split_settings(env, source.description.env, settings)
    resolved, layout = rl_settings(ref, overrides), describe_env(ref).layout
    policy, reward = source.policy(), source.reward().moved_to(layout, ref.id) if source.has_reward else None
    description = Description(
        command="transfer",
        env=ref,
        method=source.description.method,
        seed=seed,
        settings=resolved.model_dump() if reward else {},
        true_reward=true_reward and source.description.true_reward,
        inputs={name: hash_path(source.folder / name) for name in ([POLICY, REWARD] if reward else [POLICY])},
    )
    job = _Job(description, [run], threads, on_progress, resuming or Resuming())
    try:
        policy.layout.require_fit(layout, "this policy", ref.id)
        unchanged = job.true_return(policy)
    except EairlError:
        if reward is None:
            raise
        unchanged = None  # named inputs let a reward go where its policy cannot

    def learn(**options: Any) -> Result:
        if reward is None:
            return Result(policy, None, ref, resolved, [], 0)
        return eairl.transfer(reward, ref, resolved, **options)

    return job.publish(out, learn, unchanged_return_mean=unchanged)


@dataclass(frozen=True)
class _Job:
    description: Description
    inputs: Sequence[str | Path]
    threads: int | None
    on_progress: OnProgress | None
    resuming: Resuming

    def publish(self, out: str | Path, learn: Callable[..., Result], **known: Any) -> Run:
        description = self.description.model_copy(update={"versions": library_versions()})
        threads = thread_count(self.threads)
        with publishing(out, f"{description.command} run", self.inputs, keep_work=self.resuming.keep) as folder:
            checkpoint = Checkpoint(work_folder(Path(out)) / f"{self._key()}.checkpoint", self.resuming.every_seconds)
            try:
                result = learn(seed=description.seed, threads=threads, on_progress=self._report, checkpoint=checkpoint)
            except DivergedError:
                checkpoint.path.unlink(missing_ok=True)
                raise
            curve = list(map(self._shown, result.curve))
            last = curve[-1] if curve else {}
            known |= {name: last.get(name) for name in _REWARD_FREE_METRICS}
            random = measure(None, description.env, threads=threads) if description.true_reward else {}
            metrics = RunMetrics(
                **measure(result.policy, description.env, description.true_reward, threads=threads),
                **known,
                env_steps=result.env_steps,
                random_return_mean=random.get("return_mean"),
                random_return_std=random.get("return_std"),
            )
            write_run(folder, description, metrics, curve, result.policy, result.reward)
        return read_run(out)

    def true_return(self, policy: "Policy") -> float | None:
        if not self.description.true_reward:
            return None
        return measure(policy, self.description.env, threads=self.threads)["return_mean"]

    def _key(self) -> str:
        own = [hash_path(path) for path in files_behind(self.description.env)]
        code = code_hash(self.description.command)
        return hash_of([self.description.model_dump(mode="json"), code, own, self.resuming.depends_on])[:20]

    def _shown(self, metrics: Metrics) -> Metrics:
        return metrics if self.description.true_reward else metrics | {"return_mean": None}

    def _report(self, progress: Progress) -> None:
        if self.on_progress:
            self.on_progress(replace(progress, metrics=self._shown(progress.metrics)))
