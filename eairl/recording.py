"""Recording demonstrations from trained policies or the user's own experts."""

import itertools
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from gymnasium import spaces
from gymnasium.vector.utils import batch_space, iterate

from eairl.demos.data import Demos, Episode
from eairl.demos.limits import MAX_EPISODES, MAX_STEPS
from eairl.envs import EnvInfo, EnvRef, Layout, describe_env, env_ref
from eairl.envs.spaces import unflatten_rows
from eairl.episodes import Actor, run_episodes
from eairl.errors import EairlError
from eairl.rl.policy import Policy
from eairl.seeds import episode_seeds, stream
from eairl.threads import thread_count

Expert = Policy | Callable[[Any], Any]
"""A policy, which gives its mean actions, or a function from one observation to one action."""

_STEPS_AN_AIMLESS_ACTION_LASTS = 10  # on average; a new one at every step would cancel out and go nowhere


def record(
    experts: Expert | Sequence[Expert],
    env: str | EnvRef,
    episodes: int = 20,
    *,
    seed: int = 0,
    failures: int = 0,
    threads: int | None = None,
    true_reward: bool = True,
    on_episode: Callable[[Episode], None] | None = None,
) -> Demos:
    """`episodes` in all, shared evenly between the experts.

    In `failures` of them, which nothing marks, aimless actions take over in the first third of the usual length.
    """
    ref = env_ref(env)
    info = describe_env(ref)
    players = [Player(expert, info, ref) for expert in (experts if isinstance(experts, Sequence) else [experts])]
    _require_counts(episodes, len(players), failures, info.horizon)
    seeds, rng = episode_seeds(stream(seed, "record"), episodes), stream(seed, "failures")
    failing = [int(rng.choice(share)) for share in np.array_split(range(episodes), failures)] if failures else []
    recorded: list[Episode] = []
    played_by: list[Player] = []

    def finished(episode: Episode, number: int) -> Episode:
        if not (np.isfinite(episode.observations).all() and np.isfinite(episode.actions).all()):
            raise EairlError(f"Episode {number} has NaN or infinite values. Check the expert and {ref.id}.")
        rewards = episode.rewards if true_reward else np.full(len(episode), np.nan)
        observations = unflatten_rows(info.observation_space, episode.observations)
        episode = replace(episode, observations=observations, rewards=rewards)
        if on_episode:
            on_episode(episode)
        return episode

    for index, player in enumerate(players):
        for episode in player.play(seeds[index :: len(players)], thread_count(threads)):
            recorded.append(episode if len(recorded) in failing else finished(episode, len(recorded)))
            played_by.append(player)
    provenance: dict[str, Any] = {"source": "record", "seed": seed, **({"failures": failures} if failures else {})}
    if clipped := sum(player.clipped for player in players):
        steps = sum(map(len, recorded))
        provenance["notes"] = [
            f"{clipped:,} of the expert's {steps:,} actions lay beyond the bounds, and were clipped."
        ]
    first_third = max(1, int(np.median([len(episode) for episode in recorded])) // 3)
    for number in failing:
        sound = recorded[number]
        actor = _losing_aim(played_by[number].act, int(rng.integers(min(first_third, len(sound)))), info.layout, rng)
        (failed,) = run_episodes(actor, ref, [sound.seed or 0])
        recorded[number] = finished(failed, number)
    return Demos(recorded, info.observation_space, info.action_space, ref, provenance)


def _require_counts(episodes: int, experts: int, failures: int, horizon: int) -> None:
    if not 0 < experts <= episodes:
        raise EairlError(f"Cannot share {episodes} episodes between {experts} experts: each needs at least one.")
    if not 0 <= failures <= episodes:
        raise EairlError(f"Cannot make {failures} of {episodes} episodes fail. Choose from 0 to {episodes}.")
    if episodes > (most := min(MAX_EPISODES, MAX_STEPS // horizon)):
        raise EairlError(
            f"{episodes:,} episodes of up to {horizon:,} steps could pass a dataset's limit of {MAX_STEPS:,} steps or "
            f"{MAX_EPISODES:,} episodes. Record at most {most:,}."
        )


def _losing_aim(expert: Actor, at_step: int, layout: Layout, rng: np.random.Generator) -> Actor:
    """For one episode."""
    steps, held = itertools.count(), np.empty((1, layout.action_size))

    def act(observations: np.ndarray) -> np.ndarray:
        step = next(steps)
        if step < at_step:
            return expert(observations)
        if step == at_step or rng.random() < 1 / _STEPS_AN_AIMLESS_ACTION_LASTS:
            held[:] = rng.uniform(-1, 1, held.shape)
        actions = layout.decode(held)
        return actions if layout.discrete else actions.astype(np.float32)

    return act


class Player:
    """Plays an expert, and counts the recorded steps at which a function's action had to be clipped."""

    def __init__(self, expert: Expert, info: EnvInfo, env: EnvRef) -> None:
        self._expert: Any = expert
        self._info, self._env, self.clipped = info, env, 0
        self._beyond: list[np.ndarray] = []  # for each step of the batch being played, a flag for each copy
        self.act: Actor = expert.actor_in(info.layout, env.id) if isinstance(expert, Policy) else self._call_function

    def play(self, seeds: Sequence[int], threads: int) -> Iterator[Episode]:
        by_copy: Iterator[np.ndarray] = iter(())
        for episode in run_episodes(self.act, self._env, seeds, threads):
            if self._beyond:  # the first episode of a batch
                by_copy, self._beyond = iter(np.transpose(self._beyond)), []
            self.clipped += int(np.sum(next(by_copy, [])[: len(episode)]))
            yield episode

    def _call_function(self, observations: np.ndarray) -> np.ndarray:
        observed, space = self._info.observation_space, self._info.action_space
        rows = unflatten_rows(observed, observations.copy())
        try:
            chosen = [self._expert(row) for row in iterate(batch_space(observed, len(observations)), rows)]
            actions = np.array(chosen).reshape(len(observations), *(space.shape or ()))
        except Exception as error:
            raise EairlError(
                f"The expert failed: {type(error).__name__}: {error}\n"
                f"It must take one observation and return one action in {space}."
            ) from error
        if isinstance(space, spaces.Box):
            applied = actions.clip(space.low, space.high)
            self._beyond.append(~np.isclose(applied, actions).reshape(len(actions), -1).all(axis=1))
            return applied.astype(space.dtype)
        if not self._info.layout.encode(actions).any(axis=1).all():
            raise EairlError(f"The expert chose an action outside {space}.")
        return actions.astype(space.dtype)
