"""`expert` and `train`. `settings` take the keys of `--set`, or are already resolved."""

from dataclasses import replace
from pathlib import Path

import eairl
from eairl.envs import EnvRef
from eairl.irl.methods import DEFAULT_METHOD
from eairl.irl.settings import train_settings
from eairl.job import OnProgress, Result
from eairl.rl.settings import rl_settings
from eairl.settings import Overrides, Settings
from pipeline.artifacts.fingerprints import hash_path
from pipeline.artifacts.runs import Assessment, Description, Run
from pipeline.commands.environments import split_settings
from pipeline.commands.jobs import Resuming, RunMaker
from pipeline.commands.rewards import demos_and_env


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
    maker = RunMaker(description, [], threads, on_progress, resuming or Resuming())
    return maker.publish(out, lambda **options: eairl.train_expert(ref, resolved, **options))


def train(
    demos: str | Path,
    out: str | Path,
    method: str = DEFAULT_METHOD,
    env: str | EnvRef | None = None,
    settings: Overrides | Settings | None = None,
    *,
    seed: int = 0,
    true_reward: bool = True,
    actions: bool = True,
    threads: int | None = None,
    on_progress: OnProgress | None = None,
    resuming: Resuming | None = None,
) -> Run:
    """Learn a reward and a policy from a Minari folder or our HDF5 file. Without `actions`, theirs are not read."""
    loaded, ref, overrides = demos_and_env(demos, env, settings)
    loaded = replace(loaded, actions_known=actions and loaded.actions_known)
    resolved = train_settings(ref, method, overrides)
    description = Description(
        command="train",
        env=ref,
        method=method,
        seed=seed,
        settings=resolved.model_dump(),
        true_reward=true_reward,
        actions_known=loaded.actions_known,
        inputs={"demos": hash_path(Path(demos))},
    )
    return RunMaker(description, [demos], threads, on_progress, resuming or Resuming()).publish(
        out,
        lambda **options: eairl.train(loaded, method, ref, resolved, **options),
        _assess,
        demos_return_mean=loaded.return_mean if true_reward else None,
    )


def _assess(result: Result) -> Assessment:
    assert result.yardstick is not None
    return Assessment(
        env=result.env,
        columns=result.policy.layout.observation_names,
        verdict=result.verdict,
        terms={"demonstrations": result.yardstick.shown, "aimless": result.yardstick.aimless, **result.terms},
        yardstick=result.yardstick.model_dump(mode="json"),
    )
