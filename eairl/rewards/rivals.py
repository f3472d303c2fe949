"""Behaviour that the demonstrations must outrank.

It is varied on purpose. Any joint angle is easy to hold, so some rival holds it; the aim of a task is not.
"""

from contextlib import closing
from typing import NamedTuple

import numpy as np

from eairl.envs import EnvRef, make_batch
from eairl.rl.trajectories import PlainEpisode, Trajectories, UnitActor, play
from eairl.seeds import episode_seeds

_COPIES = 64
_STEPS, _MOST_NUMBERS = 40_000, 8_000_000  # of aimless behaviour; the second bounds memory where columns are many
_MOST_ROUNDS = 10


class Aimless(NamedTuple):
    played: Trajectories
    influenced: np.ndarray  # for each observation column, whether actions ever changed it


def _wanderer(actions: int, rng: np.random.Generator) -> UnitActor:
    """Each copy has its own offset, rhythm and lasting noise. A fifth of them just hold one action."""
    shape = (_COPIES, actions)

    def draw() -> np.ndarray:
        return rng.random((_COPIES, 1))

    moves = np.arange(_COPIES)[:, None] % 5 > 0
    size = np.where(moves, draw() ** 0.5, draw())
    offset, swing, noise = 0.7 * draw() * rng.normal(size=shape), draw() * rng.normal(size=shape), 0.7 * draw()
    rate, phase, push = 0.05 * 24 ** draw(), rng.uniform(0, 2 * np.pi, shape), np.zeros(shape)

    def act(_: np.ndarray) -> np.ndarray:
        push[:] = 0.9 * push + (1 - 0.9**2) ** 0.5 * rng.normal(size=shape)
        phase[:] += rate
        return size * (offset + moves * (swing * np.sin(phase) + noise * push))

    return act


def aimless(env: EnvRef, limit: int, steps: int, rng: np.random.Generator, threads: int) -> Aimless:
    """Episodes come in pairs from the same start, which shows the columns that no action can move, such as a goal."""
    episodes: list[PlainEpisode] = []
    with closing(make_batch(env, _COPIES, rng, threads)) as batch:
        influenced = np.zeros(batch.layout.observation_size, bool)
        wanted = min(steps, _STEPS, _MOST_NUMBERS // len(influenced))
        for _ in range(np.clip(wanted // (_COPIES * limit), 1, _MOST_ROUNDS)):
            seeds = np.repeat(episode_seeds(rng, _COPIES // 2), 2).tolist()
            played = play(_wanderer(batch.layout.action_size, rng), batch, seeds, limit, restarts=True)
            for (one, _, _), (other, _, _) in zip(played[:_COPIES:2], played[1:_COPIES:2], strict=True):
                influenced |= (one[: len(other)] != other[: len(one)]).any(axis=0)
            episodes += played
    return Aimless(Trajectories.of(episodes), influenced)
