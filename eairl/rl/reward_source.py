"""What PPO is paid by. An expert, imitation and a transfer differ in this alone."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from torch import Tensor

from eairl.job import Metrics
from eairl.rl.policy import Policy
from eairl.rl.rollout import Rollout


@dataclass(frozen=True)
class Payout:
    rewards: np.ndarray  # (rows,)
    absorbing_reward: float | np.ndarray = 0.0  # paid for every step after a true end: for all rows, or for each
    policy_loss: Callable[[Tensor, Tensor], Tensor] | None = None  # a further loss, of row numbers and their log π


class RewardSource(ABC):
    saved: tuple[str, ...] = ()

    @property
    def noise_memory(self) -> float:
        """The correlation of action noise from one step to the next."""
        return 0.0

    @abstractmethod
    def pay(self, rollout: Rollout, policy: Policy) -> Payout:
        """Called once a round, with the policy that acted."""

    def learn(self, rollout: Rollout, done: float) -> Metrics:
        """Called after `pay`, with the share of training that is done.

        It runs beside the policy's update and the next rollout, so it must not touch the policy.
        """
        return {}
