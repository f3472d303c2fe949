"""What the adversarial methods share: the logit is a reward network plus terms that the method adds."""

import math
from abc import ABC, abstractmethod

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import softplus

from eairl.irl.settings import TrainSettings
from eairl.job import Metrics
from eairl.rewards.network import NetworkReward
from eairl.rl.networks import Standardiser
from eairl.rl.policy import Policy
from eairl.rl.reward_source import Payout
from eairl.rl.rollout import Rollout, Transitions


def logistic_loss(expert_logits: Tensor, policy_logits: Tensor) -> Tensor:
    """−E_expert log D − E_policy log(1 − D), with D = sigmoid(logit)."""
    return softplus(-expert_logits).mean() + softplus(policy_logits).mean()


def absorbing_logit(expert_share: float, policy_share: float) -> float:
    """The logit that minimises the logistic loss of one absorbing row after each true end.

    The arguments are the shares of steps that are true ends. Both get one in 10,000 more, which keeps it finite.
    """
    return math.log((expert_share + 1e-4) / (policy_share + 1e-4))


def shaping(next_potential: Tensor, potential: Tensor, terminated: Tensor, gamma: float) -> Tensor:
    """γΦ(s′) − Φ(s), where the absorbing state's potential is 0."""
    return gamma * (1 - terminated) * next_potential - potential


class Discriminator(nn.Module, ABC):
    """logit = r(s, a) + `learned_term` + `fixed_term` = log D − log(1 − D)."""

    def __init__(self, reward: NetworkReward, settings: TrainSettings, rng: np.random.Generator) -> None:
        super().__init__()
        self.reward, self.settings = reward, settings
        self.states = Standardiser(reward.layout.observation_size)

    def fit_standardisers(self, rows: Transitions) -> None:
        """Once, so that an input keeps its meaning through training."""
        self.reward.standardiser.update(self.reward.select(rows.observations, rows.actions))
        self.states.update(rows.observations)

    def trained_parameters(self) -> list[nn.Parameter]:
        """Those that the logistic loss trains."""
        return list(self.reward.parameters())

    def learned_term(self, rows: Transitions) -> Tensor | float:
        return 0.0

    @abstractmethod
    def fixed_term(self, rows: Transitions, log_probs: Tensor) -> Tensor:
        """What the logistic loss does not train, given log π(a | s)."""

    def logits(self, rows: Transitions, log_probs: Tensor) -> Tensor:
        return self.reward(rows.observations, rows.actions) + self.learned_term(rows) + self.fixed_term(rows, log_probs)

    def pay(self, rollout: Rollout, log_probs: Tensor) -> Payout:
        return Payout(self.logits(rollout.transitions, log_probs).numpy(), self.reward.absorbing.item())

    def learn_own_models(self, rollout: Rollout, rng: np.random.Generator) -> Metrics:
        return {}

    @torch.no_grad()
    def log_probs(self, policy: Policy, rows: Transitions) -> Tensor:
        return policy.applied_log_prob(policy(rows.observations), rows.actions)
