"""A fixed-size, even sample of everything that the policy has done."""

import numpy as np
import torch

from eairl.envs import Layout
from eairl.rl.rollout import Transitions

CAPACITY = 65_536


class History:
    """Every round adds an equal share, so the rows are in order of time."""

    saved = ("rows", "filled")

    def __init__(self, layout: Layout) -> None:
        shapes = [(layout.observation_size,), (layout.action_size,), (layout.observation_size,), ()]
        self.rows = Transitions(*(torch.zeros(CAPACITY, *shape) for shape in shapes))
        self.filled = 0

    def add(self, rows: Transitions, done: float, rng: np.random.Generator) -> None:
        """Fill up to the share of training that is `done` after this round."""
        end = max(self.filled, 1, round(min(done, 1) * CAPACITY))
        for stored, new in zip(self.rows, rows.sample(end - self.filled, rng), strict=True):
            stored[self.filled : end] = new
        self.filled = end

    def sample(self, count: int, rng: np.random.Generator) -> Transitions:
        return self.rows.take(rng.integers(self.filled, size=count))
