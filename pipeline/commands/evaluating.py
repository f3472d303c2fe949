"""`evaluate`: what a run's policy achieves."""

import math
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Any

import eairl
from eairl.envs import EnvRef
from eairl.settings import Overrides
from pipeline.artifacts.runs import read_run
from pipeline.commands.environments import choose_env

if TYPE_CHECKING:
    from eairl.rl.policy import Policy


def evaluate(
    run: str | Path,
    env: str | EnvRef | None = None,
    settings: Overrides | None = None,
    *,
    episodes: int | None = None,
    threads: int | None = None,
) -> dict[str, Any]:
    """The true return of `run`'s policy, in its own environment or in `env`."""
    saved = read_run(run)
    ref = choose_env(env, saved.description.env, settings)
    return measure(saved.policy(), ref, saved.description.true_reward, episodes, threads) | {"env": ref.id}


def measure(
    policy: Policy | None,
    env: EnvRef,
    true_reward: bool = True,
    episodes: int | None = None,
    threads: int | None = None,
) -> dict[str, Any]:
    """`eairl.evaluate` as JSON, with null returns where there is no true reward."""
    metrics = asdict(eairl.evaluate(policy, env, episodes, threads=threads))
    known = true_reward and metrics["return_mean"] is not None and math.isfinite(metrics["return_mean"])
    return metrics if known else metrics | {"return_mean": None, "return_std": None}
