"""EAIRL (Qureshi, Boots and Yip, 2019): f = r(s, a) + γΦ′(s′) − Φ(s), and the discriminator trains r alone."""

import numpy as np
from torch import Tensor

from eairl.irl.discriminator import Discriminator, shaping
from eairl.irl.empowerment import Empowerment, information_loss
from eairl.irl.settings import TrainSettings
from eairl.job import Metrics
from eairl.rewards.network import NetworkReward
from eairl.rl.reward_source import Payout
from eairl.rl.rollout import Rollout, Transitions


class EAIRL(Discriminator):
    saved = ("reward", "states", "empowerment")

    def __init__(self, reward: NetworkReward, settings: TrainSettings, rng: np.random.Generator) -> None:
        super().__init__(reward, settings, rng)
        self.empowerment = Empowerment(reward.layout, settings.empowerment, rng)

    def fit_standardisers(self, rows: Transitions) -> None:
        super().fit_standardisers(rows)
        self.empowerment.fit_standardisers(rows)

    def fixed_term(self, rows: Transitions, log_probs: Tensor) -> Tensor:
        return self._fixed_term(rows, log_probs, self.empowerment.phi(rows.observations))

    def _fixed_term(self, rows: Transitions, log_probs: Tensor, phi: Tensor) -> Tensor:
        shaped = shaping(
            self.empowerment.phi_target(rows.next_observations), phi, rows.terminated, self.settings.ppo.gamma
        )
        return shaped - self.settings.discriminator.log_policy_weight * log_probs

    def pay(self, rollout: Rollout, log_probs: Tensor) -> Payout:
        """The reward f − log π, and the loss term λ_I · l_I."""
        rows, settings = rollout.transitions, self.settings.empowerment
        phi = self.empowerment.phi(rows.observations)
        rewards = self.reward(rows.observations, rows.actions) + self._fixed_term(rows, log_probs, phi)
        if settings.shaping == "next_state":
            rewards += phi
        if not settings.weight:
            return Payout(rewards.numpy(), self.reward.absorbing.item())
        log_q, _ = self.empowerment.inverse_model(rows._replace(actions=rollout.samples))

        def policy_loss(chosen: Tensor, log_pi: Tensor) -> Tensor:
            return settings.weight * information_loss(
                log_q.index_select(0, chosen), log_pi, phi.index_select(0, chosen)
            )

        return Payout(rewards.numpy(), self.reward.absorbing.item(), policy_loss)

    def learn_own_models(self, rollout: Rollout, rng: np.random.Generator) -> Metrics:
        # q and π must be densities of the same thing, so both take the action as drawn.
        return self.empowerment.learn(rollout.transitions._replace(actions=rollout.samples), rollout.log_probs, rng)
