"""GAIL (Ho and Ermon, 2016): a plain classifier of (s, a)."""

import torch
from torch import Tensor
from torch.nn.functional import softplus

from eairl.irl.discriminator import Discriminator
from eairl.rl.reward_source import Payout
from eairl.rl.rollout import Rollout, Transitions


class GAIL(Discriminator):
    def fixed_term(self, rows: Transitions, log_probs: Tensor) -> Tensor:
        return torch.zeros_like(log_probs)

    def log_probs(self, policy: object, rows: Transitions) -> Tensor:
        return torch.zeros(rows.rows)  # it has no use for them

    def pay(self, rollout: Rollout, log_probs: Tensor) -> Payout:
        """−log(1 − D)."""
        logits = self.logits(rollout.transitions, log_probs)
        return Payout(softplus(logits).numpy(), softplus(self.reward.absorbing).item())
