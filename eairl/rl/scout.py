"""Exploration that gets past a reward's local peaks."""

import numpy as np

from eairl.rl.networks import Standardiser
from eairl.rl.policy import Policy
from eairl.rl.reward_source import Payout, RewardSource
from eairl.rl.rollout import Rollout

_CELLS, _CELL_WIDTH = 1 << 16, 0.5  # in standard deviations of the first round's states
_PEAK = 0.15  # only this top share of the span from the mean reward to the best seen is paid
_NOVELTY = 0.3  # what a first visit pays, where the peak pays 1
_ENDING = 0.3  # what each step after an end gains or loses, as the reward itself finds the end good or bad
_NOISE_MEMORY = 0.9


class Scout(RewardSource):
    """For its first steps, pays for rarely seen states and for coming near the best reward yet; then as `source` does.

    A lesser peak stops paying as soon as a higher one has been glimpsed, so it cannot hold the policy. Shifting or
    scaling the reward changes nothing.
    """

    saved = ("source", "steps_left", "best", "states", "visits")

    def __init__(self, source: RewardSource, steps: int, observation_size: int, rng: np.random.Generator) -> None:
        self.source, self.steps_left = source, steps
        self.best: float | None = None
        self.states = Standardiser(observation_size)
        self.directions = np.linalg.qr(rng.standard_normal((observation_size, min(observation_size, 3))))[0]
        self.visits = np.zeros(_CELLS, np.int64)

    @property
    def noise_memory(self) -> float:
        return _NOISE_MEMORY if self.steps_left > 0 else 0.0

    def pay(self, rollout: Rollout, policy: Policy) -> Payout:
        payout = self.source.pay(rollout, policy)
        if self.steps_left <= 0:
            return payout
        rewards = payout.rewards
        self.steps_left -= len(rewards)
        self.best = float(rewards.max() if self.best is None else max(self.best, rewards.max()))
        band = _PEAK * (self.best - rewards.mean()) + 1e-8
        paid = np.maximum(1 + (rewards - self.best) / band, 0) + _NOVELTY * self._novelty(rollout)
        ending = payout.absorbing_reward - rewards.mean()
        scale = rewards.std() or float(np.abs(ending).max())  # a constant reward speaks only through its ends
        return Payout(paid * scale, (paid.mean() + _ENDING * np.sign(ending)) * scale)

    def _novelty(self, rollout: Rollout) -> np.ndarray:
        """1 / √visits of each step's cell, in a grid over a few random directions."""
        reached = rollout.transitions.next_observations
        if not self.states.count:
            self.states.update(reached)
        grid = np.floor(self.states(reached).numpy() @ self.directions / _CELL_WIDTH).astype(np.int64)
        cells = grid @ 41 ** np.arange(grid.shape[1]) % _CELLS
        self.visits += np.bincount(cells, minlength=_CELLS)
        return self.visits[cells] ** -0.5
