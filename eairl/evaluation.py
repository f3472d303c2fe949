"""True returns over fixed seeds, and scores."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np

from eairl.demos.data import Episode
from eairl.envs import EnvRef, Layout, describe_env, env_ref
from eairl.envs.registry import SUCCESS, TASKS, Success
from eairl.envs.spaces import unflatten_rows
from eairl.envs.task import Task
from eairl.episodes import Actor, run_episodes
from eairl.errors import EairlError
from eairl.seeds import FIRST_EVALUATION_SEED, stream
from eairl.threads import thread_count

if TYPE_CHECKING:
    from eairl.rl.policy import Policy


@dataclass(frozen=True)
class Evaluation:
    return_mean: float | None  # None where the task has no true reward
    return_std: float | None
    episodes: int
    length_mean: float
    success: float | None = None  # the mean of the user's own measure, if there is one


def evaluation_episodes(
    policy: Policy | None, env: str | EnvRef, episodes: int | None = None, threads: int | None = None
) -> Iterator[Episode]:
    """The policy's mean actions, or for None uniformly random ones, from starts that training never sees."""
    ref = env_ref(env)
    if episodes is None:
        episodes = TASKS.get(ref.id, Task).evaluation_episodes
    if episodes < 1:
        raise EairlError(f"episodes must be 1 or more, not {episodes}.")
    layout = describe_env(ref).layout
    actor = _random_actor(layout) if policy is None else policy.actor_in(layout, ref.id)
    seeds = range(FIRST_EVALUATION_SEED, FIRST_EVALUATION_SEED + episodes)
    return run_episodes(actor, ref, seeds, thread_count(threads))


def _random_actor(layout: Layout) -> Actor:
    rng, uncentred = stream(0, "random policy"), replace(layout, action_centre=())
    return lambda observations: uncentred.decode(rng.uniform(-1, 1, (len(observations), layout.action_size)))


def evaluate(
    policy: Policy | None,
    env: str | EnvRef,
    episodes: int | None = None,
    *,
    threads: int | None = None,
    success: Success | None = None,
) -> Evaluation:
    """The true return of `evaluation_episodes`, and their `success`, by default the one registered for `env`."""
    ref = env_ref(env)
    measure, space = success or SUCCESS.get(ref.id), describe_env(ref).observation_space
    returns, lengths, successes = [], [], []
    for episode in evaluation_episodes(policy, ref, episodes, threads):
        returns.append(episode.rewards.sum())
        lengths.append(len(episode))
        if measure:
            successes.append(
                success_of(replace(episode, observations=unflatten_rows(space, episode.observations)), measure)
            )
    known = not np.isnan(returns).all()
    return Evaluation(
        float(np.mean(returns)) if known else None,
        float(np.std(returns)) if known else None,
        len(returns),
        float(np.mean(lengths)),
        float(np.mean(successes)) if measure else None,
    )


def success_of(episode: Episode, measure: Success) -> float:
    """For an episode with raw observations, as `record` gives and datasets hold."""
    value = measure(episode)
    number = np.asarray(value)
    if number.size != 1 or number.dtype.kind not in "biuf" or not np.isfinite(number).all():
        raise EairlError(f"success must give true, false or one finite number for an episode, not {value!r:.60}.")
    return float(number.item())


def score(return_mean: float, random: float, reference: float) -> float:
    """0 for a random policy and 1 for the reference."""
    return (return_mean - random) / (reference - random)
