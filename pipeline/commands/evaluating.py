"""`evaluate` and `inspect`: what a run achieves, and what it holds."""

import math
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Any

import eairl
from eairl.envs import EnvRef
from eairl.errors import EairlError
from eairl.files import read_tensors
from eairl.settings import Overrides
from pipeline.artifacts.runs import POLICY, REWARD, read_run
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
    policy: "Policy | None",
    env: EnvRef,
    true_reward: bool = True,
    episodes: int | None = None,
    threads: int | None = None,
) -> dict[str, Any]:
    """`eairl.evaluate` as JSON, with null returns where there is no true reward."""
    metrics = asdict(eairl.evaluate(policy, env, episodes, threads=threads))
    known = true_reward and metrics["return_mean"] is not None and math.isfinite(metrics["return_mean"])
    return metrics if known else metrics | {"return_mean": None, "return_std": None}


def inspect_run(run: str | Path) -> dict[str, Any]:
    """Check that every file of `run` can be read, and describe it. This needs no torch."""
    saved = read_run(run)
    saved.curve()
    for kind, name in {"policy": POLICY, **({"reward": REWARD} if saved.has_reward else {})}.items():
        tensors, _ = read_tensors(saved.folder / name, kind)
        if not all(math.isfinite(tensor.sum()) for tensor in tensors.values()):
            raise EairlError(f"{saved.folder / name} holds NaN or infinite weights. Make the run again.")
    env = saved.description.env
    changes = {"env": env.id, "kwargs": env.kwargs, "world": env.world.model_dump(mode="json", exclude_defaults=True)}
    return saved.description.model_dump(mode="json") | changes | saved.metrics.model_dump()
