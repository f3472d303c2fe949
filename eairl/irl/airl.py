"""AIRL (Fu, Luo and Levine, 2018): f = g + γh(s′) − h(s), and the discriminator trains both g and h."""

import numpy as np
import torch
from torch import Tensor, nn

from eairl.irl.discriminator import Discriminator, shaping
from eairl.irl.settings import TrainSettings
from eairl.rewards.network import NetworkReward
from eairl.rl.networks import MLP
from eairl.rl.rollout import Transitions


class AIRL(Discriminator):
    def __init__(self, reward: NetworkReward, settings: TrainSettings, rng: np.random.Generator) -> None:
        super().__init__(reward, settings, rng)
        self.potential = MLP(reward.layout.observation_size, settings.discriminator.hidden, 1, rng, 0.1)

    def trained_parameters(self) -> list[nn.Parameter]:
        return [*self.reward.parameters(), *self.potential.parameters()]

    def learned_term(self, rows: Transitions) -> Tensor:
        both = self.states(torch.cat([rows.next_observations, rows.observations]))
        after, before = self.potential(both).view(2, -1)
        return shaping(after, before, rows.terminated, self.settings.ppo.gamma)

    def fixed_term(self, rows: Transitions, log_probs: Tensor) -> Tensor:
        return -self.settings.discriminator.log_policy_weight * log_probs
