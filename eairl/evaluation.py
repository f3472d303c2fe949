"""True returns over fixed seeds, and scores."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from eairl.demos.data import Episode
from eairl.envs import EnvRef, describe_env, env_ref
from eairl.envs.registry import TASKS
from eairl.envs.task import Task
from eairl.episodes import Actor, run_episodes
from eairl.errors import EairlError
from eairl.seeds import FIRST_EVALUATION_SEED, stream
from eairl.threads import thread_count

if TYPE_CHECKING:
    from eairl.rl.policy import Policy


@dataclass(frozen=True)
class Evaluation:
    return_mean: float
    return_std: float
    episodes: int
    length_mean: float


def evaluation_episodes(
    policy: "Policy | None", env: str | EnvRef, episodes: int | None = None, threads: int | None = None
) -> Iterator[Episode]:
    """The policy's mean actions, or for None uniformly random ones, from starts that training never sees."""
    ref = env_ref(env)
    if episodes is None:
        episodes = TASKS.get(ref.id, Task).evaluation_episodes
    if episodes < 1:
        raise EairlError(f"episodes must be 1 or more, not {episodes}.")
    layout, rng = describe_env(ref).layout, stream(0, "random policy")
    actor: Actor = (
        policy.actor_in(layout, ref.id)
        if policy is not None
        else lambda observations: layout.decode(rng.uniform(-1, 1, (len(observations), layout.action_size)))
    )
    seeds = range(FIRST_EVALUATION_SEED, FIRST_EVALUATION_SEED + episodes)
    return run_episodes(actor, ref, seeds, thread_count(threads))


def evaluate(
    policy: "Policy | None", env: str | EnvRef, episodes: int | None = None, *, threads: int | None = None
) -> Evaluation:
    """The true return of `evaluation_episodes`."""
    played = evaluation_episodes(policy, env, episodes, threads)
    returns, lengths = np.array([(episode.rewards.sum(), len(episode)) for episode in played]).T
    return Evaluation(float(returns.mean()), float(returns.std()), len(returns), float(lengths.mean()))


def score(return_mean: float, random: float, reference: float) -> float:
    """0 for a random policy and 1 for the reference."""
    return (return_mean - random) / (reference - random)
