"""Whole episodes as plain rows, for judging behaviour. They hold no reward."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from eairl.envs import BatchEnv

UnitActor = Callable[[np.ndarray], np.ndarray]
"""Flat observations (copies, columns) to a network's outputs (copies, action_size)."""

PlainEpisode = tuple[np.ndarray, np.ndarray, bool]
"""T + 1 flat observations, T unit actions, and whether it truly ended."""


class StepRows(NamedTuple):
    """What a reward may read. Actions are unit actions."""

    observations: np.ndarray
    actions: np.ndarray
    next_observations: np.ndarray
    previous_actions: np.ndarray  # at an episode's first step, that step's own

    def take(self, rows: np.ndarray | slice) -> StepRows:
        return StepRows(*(column[rows] for column in self))


@dataclass(frozen=True)
class Trajectories:
    steps: StepRows  # one episode after another
    lengths: np.ndarray  # (episodes,)
    terminated: np.ndarray  # (episodes,)

    @classmethod
    def of(cls, episodes: Sequence[PlainEpisode]) -> Trajectories:
        parts = [(seen[:-1], acted, seen[1:], np.concatenate([acted[:1], acted[:-1]])) for seen, acted, _ in episodes]
        steps = StepRows(*(np.concatenate(column, dtype=np.float32) for column in zip(*parts, strict=True)))
        return cls(steps, np.array([len(each[1]) for each in episodes]), np.array([each[2] for each in episodes], bool))

    def __len__(self) -> int:
        return len(self.lengths)

    @cached_property
    def episodes(self) -> np.ndarray:
        """The number of each row's episode."""
        return np.repeat(np.arange(len(self)), self.lengths)

    @cached_property
    def last_rows(self) -> np.ndarray:
        return self.lengths.cumsum() - 1

    @cached_property
    def first_rows(self) -> np.ndarray:
        return self.last_rows - self.lengths + 1

    @cached_property
    def times(self) -> np.ndarray:
        """Each row's step within its episode, from 0."""
        return np.arange(self.lengths.sum()) - self.first_rows[self.episodes]

    @cached_property
    def late(self) -> np.ndarray:
        """Whether each row is in the second half of its episode, where it is as chosen and not as it was put."""
        return self.times >= self.lengths[self.episodes] // 2

    def means(self, values: np.ndarray, rows: np.ndarray | slice = slice(None)) -> np.ndarray:
        """Each episode's mean of `values`, which has one for every row, over `rows`."""
        episodes = self.episodes[rows]
        return np.bincount(episodes, values[rows], len(self)) / np.bincount(episodes, minlength=len(self))

    def peaks(self, values: np.ndarray) -> np.ndarray:
        return np.maximum.reduceat(values, self.first_rows)

    def settled(self, at_goal: bool) -> np.ndarray:
        """The rows that show what an episode is for: the last if the end is the aim, or else the late ones."""
        return self.times == self.lengths[self.episodes] - 1 if at_goal else self.late

    def only(self, episodes: np.ndarray) -> Trajectories:
        """`episodes` is a mask."""
        return Trajectories(self.steps.take(episodes[self.episodes]), self.lengths[episodes], self.terminated[episodes])


def play(
    actor: UnitActor, batch: BatchEnv, seeds: Sequence[int], limit: int, restarts: bool = False
) -> list[PlainEpisode]:
    """Each copy's episode, of at most `limit` steps. With `restarts`, then also those that follow within the limit."""
    layout, finished = batch.layout, np.zeros(batch.count, bool)
    history: list[tuple[np.ndarray, ...]] = []
    batch.reset(seeds)
    while len(history) < limit and (restarts or not finished.all()):
        seen = batch.observations
        actions = layout.decode(actor(seen))
        step = batch.step(actions)
        history.append((seen.astype(np.float32), actions, step.next_observations.astype(np.float32), *step[2:4]))
        finished |= step.ended
    seen, actions, reached, terminated, ended = (np.array(column) for column in zip(*history, strict=True))
    ended[-1] = True

    def episode(copy: int, first: int, last: int) -> PlainEpisode:
        observations = np.concatenate([seen[first, copy, None], reached[first : last + 1, copy]])
        return observations, layout.encode(actions[first : last + 1, copy]), bool(terminated[last, copy])

    lasts = [np.flatnonzero(ends).tolist() for ends in ended.T]
    later = [episode(copy, one + 1, two) for copy, each in enumerate(lasts) if restarts for one, two in pairwise(each)]
    return [episode(copy, 0, each[0]) for copy, each in enumerate(lasts)] + later
