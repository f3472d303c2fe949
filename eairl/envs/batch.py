"""Many episodes stepped together, each restarting as soon as it ends."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from eairl.envs.task import Simulator
from eairl.seeds import episode_seeds


class Step(NamedTuple):
    next_observations: np.ndarray  # (count, columns): true successors, also where an episode ended
    rewards: np.ndarray  # (count,): the true reward
    terminated: np.ndarray  # (count,): a true end
    ended: np.ndarray  # (count,): a true end or a time limit


class BatchEnv:
    """`observations` is what to act on next: after an end, the first of a new episode."""

    saved = ("simulator", "rng", "elapsed", "observations")

    def __init__(self, simulator: Simulator, horizon: int, rng: np.random.Generator) -> None:
        self.simulator, self.horizon, self.rng = simulator, horizon, rng
        self.count, self.layout = simulator.count, simulator.layout
        self.limits = np.full(self.count, horizon)
        self.elapsed = np.zeros(self.count, np.int64)
        self.observations = np.zeros((self.count, self.layout.observation_size))

    def reset(self, seeds: Sequence[int] | None = None) -> np.ndarray:
        """Restart every copy. With seeds, copy i starts as Gymnasium's `reset(seed=seeds[i])` does."""
        self._restart(np.arange(self.count), episode_seeds(self.rng, self.count) if seeds is None else seeds)
        return self.observations

    def reset_staggered(self) -> None:
        """Restart with first episodes of uneven length, so that a rollout sees every phase of an episode."""
        self.reset()
        self.elapsed[:] = np.arange(self.count) * self.limits // self.count

    def shorten_most(self, steps: int) -> None:
        """Three copies in four get a time limit of `steps`, if that is shorter."""
        self.limits[np.arange(self.count) % 4 > 0] = min(steps, self.horizon)

    def step(self, actions: np.ndarray) -> Step:
        rewards, terminated, truncated = self.simulator.step(actions)
        self.observations = successors = self.simulator.observe()
        self.elapsed += 1
        ended = terminated | truncated | (self.elapsed >= self.limits)
        finished = ended.nonzero()[0]
        if len(finished):
            self._restart(finished, episode_seeds(self.rng, len(finished)))
        return Step(successors, rewards, terminated, ended)

    def _restart(self, copies: np.ndarray, seeds: Sequence[int]) -> None:
        self.simulator.reset(copies, seeds)
        self.elapsed[copies] = 0
        self.observations = self.simulator.observe()

    def after_restore(self) -> None:
        if not self.simulator.saved:
            self.reset_staggered()

    def close(self) -> None:
        self.simulator.close()
