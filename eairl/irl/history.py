"""A fixed-size, even sample of everything that the policy has done."""

import numpy as np
import torch

from eairl.envs import Layout
from eairl.rl.rollout import Rollout, Transitions

CAPACITY = 65_536
SNIPPET = 16  # consecutive steps that are kept together


class History:
    """Every round adds an equal share of snippets, so the rows are in order of time."""

    saved = ("rows", "filled")

    def __init__(self, layout: Layout) -> None:
        shapes = [(layout.observation_size,), (layout.action_size,), (layout.observation_size,), ()]
        self.rows = Transitions(*(torch.zeros(CAPACITY, *shape) for shape in shapes))
        self.filled = 0

    def add(self, rollout: Rollout, done: float, rng: np.random.Generator) -> None:
        """Fill up to the share of training that is `done` after this round."""
        end = max(self.filled, SNIPPET, round(min(done, 1) * CAPACITY / SNIPPET) * SNIPPET)
        steps, copies = rollout.ended.shape
        shape = ((end - self.filled) // SNIPPET, 1)
        times = (rng.integers(max(steps - SNIPPET, 0) + 1, size=shape) + np.arange(SNIPPET)) % steps
        snippets = rollout.transitions.take((times * copies + rng.integers(copies, size=shape)).ravel())
        for stored, new in zip(self.rows, snippets, strict=True):
            stored[self.filled : end] = new
        self.filled = end

    @property
    def terminated_share(self) -> float:
        return self.rows.terminated[: self.filled].mean().item()

    def sample(self, count: int, rng: np.random.Generator) -> Transitions:
        return self.rows.take(rng.integers(self.filled, size=count))
