"""A fixed-size, even sample of everything that the policy has done."""

import numpy as np
import torch

from eairl.envs import Layout
from eairl.rl.rollout import Rollout, Transitions

_MOST_ROWS, _MOST_NUMBERS = 65_536, 8_000_000


class History:
    """Every round adds an equal share of rows."""

    saved = ("rows", "filled")

    def __init__(self, layout: Layout) -> None:
        self.capacity = min(_MOST_ROWS, _MOST_NUMBERS // layout.observation_size)
        shapes = [(layout.observation_size,), (layout.action_size,), (layout.observation_size,), ()]
        self.rows = Transitions(*(torch.zeros(self.capacity, *shape) for shape in shapes))
        self.filled = 0

    def add(self, rollout: Rollout, done: float, rng: np.random.Generator) -> None:
        """Fill up to the share of training that is `done` after this round."""
        end = max(self.filled, 1, round(min(done, 1) * self.capacity))
        for stored, new in zip(self.rows, rollout.transitions.sample(end - self.filled, rng), strict=True):
            stored[self.filled : end] = new
        self.filled = end

    @property
    def terminated_share(self) -> float:
        return self.rows.terminated[: self.filled].mean().item()

    def sample(self, count: int, rng: np.random.Generator) -> Transitions:
        return self.rows.take(rng.integers(self.filled, size=count))
