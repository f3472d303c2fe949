"""The one adversarial loop: a reward source whose discriminator learns from each rollout that it pays for."""

import copy

import numpy as np
import torch

from eairl.irl.discriminator import Discriminator, absorbing_logit, logistic_loss
from eairl.irl.expert_rows import ExpertRows
from eairl.irl.history import History
from eairl.irl.penalties import between, gradient_penalty, sparsity_penalty
from eairl.job import Metrics
from eairl.rl.optimisers import Adam
from eairl.rl.policy import Policy
from eairl.rl.reward_source import Payout, RewardSource
from eairl.rl.rollout import Rollout, Transitions


class Adversary(RewardSource):
    saved = ("discriminator", "optimiser", "history", "rng")

    def __init__(self, discriminator: Discriminator, expert: ExpertRows, rng: np.random.Generator) -> None:
        self.discriminator, self.expert, self.rng = discriminator, expert, rng
        self.settings = discriminator.settings.discriminator
        self.absorbing = discriminator.settings.reward.absorbing
        self.optimiser = Adam(discriminator.trained_parameters())
        self.history = History(discriminator.reward.layout)
        self._acting_policy: Policy | None = None

    def pay(self, rollout: Rollout, policy: Policy) -> Payout:
        rows = rollout.transitions
        if not self.history.filled:
            self.discriminator.fit_standardisers(self.expert.sample(rows.rows, self.rng).then(rows))
        # `learn` needs π as it was, while the policy itself moves on.
        self._acting_policy = self._acting_policy or copy.deepcopy(policy)
        self._acting_policy.load_state_dict(policy.state_dict())
        payout = self.discriminator.pay(rollout, policy.applied_log_prob(rollout.outputs, rows.actions))
        return payout if self.absorbing else Payout(payout.rewards, 0.0, payout.policy_loss)

    def learn(self, rollout: Rollout, done: float) -> Metrics:
        rows = rollout.transitions
        self.history.add(rollout, done + rows.rows / self.discriminator.settings.steps, self.rng)
        return {
            **self.discriminator.learn_own_models(rollout, self.rng),
            **self._train_discriminator(rows),
            "state_distance": self.expert.state_distance(rows.observations, self.rng),
        }

    def _batches(self, recent: Transitions) -> Transitions:
        """The rows of all the round's updates, each with the expert's first and then the policy's."""
        updates, size = self.settings.updates, self.settings.batch
        replayed = round(size * self.settings.replay)
        parts = [
            self.expert.sample(updates * size, self.rng),
            self.history.sample(updates * replayed, self.rng),
            recent.sample(updates * (size - replayed), self.rng),
        ]
        by_update = (
            torch.cat([column.unflatten(0, (updates, len(column) // updates)) for column in columns], dim=1)
            for columns in zip(*parts, strict=True)
        )
        return Transitions(*(column.flatten(0, 1) for column in by_update))

    def _train_discriminator(self, recent: Transitions) -> Metrics:
        discriminator, reward, settings = self.discriminator, self.discriminator.reward, self.settings
        rows = self._batches(recent)
        assert self._acting_policy is not None
        with torch.no_grad():
            all_fixed = discriminator.fixed_term(rows, discriminator.log_probs(self._acting_policy, rows))
            all_features = reward.features(rows.observations, rows.actions)
        if self.absorbing:
            ends = (
                settings.replay * self.history.terminated_share
                + (1 - settings.replay) * recent.terminated.mean().item()
            )
            reward.absorbing.fill_(absorbing_logit(self.expert.terminated_share, ends))
        for features, fixed, *columns in zip(
            *(column.chunk(settings.updates) for column in (all_features, all_fixed, *rows)), strict=True
        ):
            logits = reward.of_features(features) + (fixed + discriminator.learned_term(Transitions(*columns)))
            expert_logits, policy_logits = logits.chunk(2)
            loss = classifier_loss = logistic_loss(expert_logits, policy_logits)
            if settings.gradient_penalty or settings.sparsity:
                expert_features, policy_features = features.chunk(2)
                gradients = reward.input_gradients(between(expert_features, policy_features, self.rng))
                if settings.gradient_penalty:
                    loss = loss + settings.gradient_penalty * gradient_penalty(gradients)
                if settings.sparsity:
                    loss = loss + settings.sparsity * sparsity_penalty(gradients)
            self.optimiser.minimise(loss, settings.learning_rate)
        accuracy = ((expert_logits > 0).sum() + (policy_logits < 0).sum()).item() / len(logits)
        return {"discriminator_loss": classifier_loss.item(), "discriminator_accuracy": accuracy}
