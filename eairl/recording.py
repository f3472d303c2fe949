"""Recording demonstrations from trained policies or the user's own experts."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from gymnasium import spaces
from gymnasium.vector.utils import batch_space, iterate

from eairl.demos.data import Demos, Episode
from eairl.envs import EnvInfo, EnvRef, describe_env, env_ref
from eairl.envs.spaces import unflatten_rows
from eairl.episodes import Actor, run_episodes
from eairl.errors import EairlError
from eairl.rl.policy import Policy
from eairl.seeds import episode_seeds, stream
from eairl.threads import thread_count

Expert = Policy | Callable[[Any], Any]
"""A policy, which gives its mean actions, or a function from one observation to one action."""


def record(
    experts: Expert | Sequence[Expert],
    env: str | EnvRef,
    episodes: int = 20,
    *,
    seed: int = 0,
    threads: int | None = None,
    true_reward: bool = True,
    on_episode: Callable[[Episode], None] | None = None,
) -> Demos:
    """`episodes` in all, shared evenly between the experts."""
    ref = env_ref(env)
    info = describe_env(ref)
    actors = [_actor(expert, info, ref) for expert in (experts if isinstance(experts, Sequence) else [experts])]
    if not 0 < len(actors) <= episodes:
        raise EairlError(f"Cannot share {episodes} episodes between {len(actors)} experts: each needs at least one.")
    seeds = episode_seeds(stream(seed, "record"), episodes)
    recorded: list[Episode] = []
    for index, actor in enumerate(actors):
        for episode in run_episodes(actor, ref, seeds[index :: len(actors)], thread_count(threads)):
            if not (np.isfinite(episode.observations).all() and np.isfinite(episode.actions).all()):
                raise EairlError(f"Episode {len(recorded)} has NaN or infinite values. Check the expert and {ref.id}.")
            recorded.append(
                replace(
                    episode,
                    observations=unflatten_rows(info.observation_space, episode.observations),
                    rewards=episode.rewards if true_reward else np.full(len(episode), np.nan),
                )
            )
            if on_episode:
                on_episode(recorded[-1])
    return Demos(recorded, info.observation_space, info.action_space, ref, {"source": "record", "seed": seed})


def _actor(expert: Expert, info: EnvInfo, env: EnvRef) -> Actor:
    if isinstance(expert, Policy):
        return expert.actor_in(info.layout, env.id)
    space = info.action_space

    def act(observations: np.ndarray) -> np.ndarray:
        rows = unflatten_rows(info.observation_space, observations.copy())
        try:
            chosen = [expert(row) for row in iterate(batch_space(info.observation_space, len(observations)), rows)]
            actions = np.array(chosen).reshape(len(observations), *(space.shape or ()))
        except Exception as error:
            raise EairlError(
                f"The expert failed: {type(error).__name__}: {error}\n"
                f"It must take one observation and return one action in {space}."
            ) from error
        if isinstance(space, spaces.Box):
            return actions.clip(space.low, space.high).astype(space.dtype)
        if not info.layout.encode(actions).any(axis=1).all():
            raise EairlError(f"The expert chose an action outside {space}.")
        return actions.astype(space.dtype)

    return act
