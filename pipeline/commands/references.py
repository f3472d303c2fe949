"""What a study scores against: a policy trained on the true reward, with every advantage that a transfer gets."""

import math
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import eairl
from eairl.envs import EnvRef, Layout, describe_env
from eairl.episodes import Actor
from eairl.errors import EairlError
from eairl.job import OnProgress
from eairl.recording import Player
from eairl.rl.policy import Policy
from eairl.rl.settings import RLSettings
from eairl.user_modules import import_user_function
from pipeline.artifacts.fingerprints import hash_path
from pipeline.artifacts.runs import POLICY, Description, Run, is_run
from pipeline.commands.jobs import Resuming, RunMaker


def reference(
    env: EnvRef,
    out: Path,
    settings: RLSettings,
    start: str,
    experts: Sequence[str],
    *,
    seed: int,
    threads: int | None,
    on_progress: OnProgress | None,
    resuming: Resuming,
) -> Run:
    """Search from the run `start`, and measure the demonstrators, `experts`, here. Each only where it fits."""
    old = Policy.load(start) if is_run(start) else None
    try:
        old = old and old.moved_to(describe_env(env).layout, env.id)
    except EairlError:
        old = None
    inputs = {POLICY: hash_path(Path(start, POLICY))} if old else {}
    description = Description(command="expert", env=env, seed=seed, settings=settings.model_dump(), inputs=inputs)
    maker, returns = RunMaker(description, [], threads, on_progress, resuming), []
    for name in experts:
        demonstrator: Any = _Function(name, env) if ":" in name else Policy.load(name)
        with suppress(EairlError):
            returns.append(maker.measure(demonstrator)["return_mean"])
    return maker.publish(
        out,
        lambda **options: eairl.train_expert(env, settings, start=old, **options),
        demonstrator_return_mean=max((value for value in returns if value is not None), default=None),
        **maker.measure_unchanged(old),
    )


def clone(
    env: EnvRef,
    out: Path,
    settings: dict[str, Any],
    *,
    seed: int,
    threads: int | None,
    on_progress: OnProgress | None,
    source: str | None = None,
    **demos_options: Any,
) -> Run | None:
    """Where references start in a task that trains no expert. None for demonstrations without actions."""
    if source is None:
        (name,) = demos_options["experts"]
        demos = eairl.record(import_user_function(name), env, demos_options["episodes"], seed=seed, threads=threads)
    else:
        demos = eairl.ingest(source, env, **demos_options)
    if not demos.actions_known:
        return None
    description = Description(command="train", env=env, method="bc", seed=seed, settings=settings)
    # A checkpoint would not know which demonstrations it came from, and cloning is quick.
    maker = RunMaker(description, [], threads, on_progress, Resuming(every_seconds=math.inf))
    return maker.publish(
        out, lambda **options: eairl.train(demos, "bc", env, settings, **options), demos_return_mean=demos.return_mean
    )


class _Function:
    """A user's `module:function`, where a policy is evaluated."""

    def __init__(self, name: str, env: EnvRef) -> None:
        self._act = Player(import_user_function(name), describe_env(env), env).act

    def actor_in(self, layout: Layout, env: str) -> Actor:
        return self._act
