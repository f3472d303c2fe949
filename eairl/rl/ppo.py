"""The one PPO."""

import math
from concurrent.futures import Future, ThreadPoolExecutor

import numpy as np
import torch
from torch import Tensor, nn

from eairl.job import Metrics, diverged
from eairl.rl.advantages import advantages, centred_rewards, discounted_sums
from eairl.rl.networks import MLP, as_tensor
from eairl.rl.optimisers import Adam, Soap
from eairl.rl.policy import Policy
from eairl.rl.reward_source import Payout, RewardSource
from eairl.rl.rollout import Collector, Rollout
from eairl.rl.settings import PPOSettings

MAX_GRADIENT_NORM = 0.5
_CRITIC_ROUNDS = 6  # before an old policy is touched, since a new critic's advice would wreck it
_CONTINUED_RATE = 0.4  # of the learning rate, for an old policy
_PACING = 0.15  # how sharply the learning rate answers a change in the policy that is off its target


def clipped_policy_loss(log_probs: Tensor, old_log_probs: Tensor, advantage: Tensor, clip: float) -> Tensor:
    ratio = (log_probs - old_log_probs).exp()
    return -torch.minimum(ratio * advantage, ratio.clamp(1 - clip, 1 + clip) * advantage).mean()


class PPO:
    """A round collects, is paid and updates the policy.

    The critic and the reward source are not needed again until the next rollout has been collected, so with a second
    thread they learn meanwhile. The arithmetic is the same either way.
    """

    saved = (
        *("collector", "source", "policy", "critic", "policy_optimiser", "critic_optimiser"),
        *("rng", "steps", "mean_square_return", "policy_rate", "late_metrics"),
    )

    def __init__(
        self,
        collector: Collector,
        source: RewardSource,
        settings: PPOSettings,
        steps: int,
        rng: np.random.Generator,
        threads: int,
        start: Policy | None = None,
    ) -> None:
        self.collector, self.source, self.settings, self.rng = collector, source, settings, rng
        layout = collector.env.layout
        self.policy = Policy(layout, settings.hidden, rng, settings.initial_std)
        if start:
            self.policy = start.moved_to(layout, "this environment")
            self.policy.log_std.data.fill_(math.log(settings.initial_std))
        # A few falls would widen an old policy's units, and so blunt the very reflexes that prevent falls.
        self.keeps_units = bool(self.policy.standardiser.count)
        self.critic = MLP(layout.observation_size, settings.hidden, 1, rng, 0.1)
        optimiser = {"adam": Adam, "soap": Soap}[settings.optimiser]
        self.policy_optimiser = optimiser(self.policy.parameters(), MAX_GRADIENT_NORM)
        self.critic_optimiser = optimiser(self.critic.parameters(), MAX_GRADIENT_NORM)
        self.round_steps = settings.envs * settings.rollout
        self.steps, self.total_steps = 0, math.ceil(steps / self.round_steps) * self.round_steps
        self.mean_square_return = 0.0
        self.idle_steps = min(_CRITIC_ROUNDS * self.round_steps, self.total_steps // 4) if start else 0
        self.policy_rate = settings.learning_rate * (_CONTINUED_RATE if start else 1)
        self.late_metrics: Metrics = {}
        self._helper = ThreadPoolExecutor(1) if threads > 1 else None
        self._pending: Future[Metrics] | None = None

    def advance(self) -> Metrics:
        done, standardiser = self.steps / self.total_steps, self.policy.standardiser
        if final_std := min(self.settings.final_std, self.settings.initial_std):
            self.policy.log_std.data.fill_(math.log(final_std * done + self.settings.initial_std * (1 - done)))
        rollout = self.collector.collect(self.policy, self.settings.rollout, self.source.noise_memory)
        self.settle()
        with torch.no_grad():
            payout = self.source.pay(rollout, self.policy)
            if not np.isfinite(payout.rewards).all():
                raise diverged("the reward", self.steps)
            metrics = {
                "return_mean": self.collector.monitor.return_mean(),
                "reward_mean": float(payout.rewards.mean()),
                "policy_entropy": self.policy.entropy(rollout.outputs).item(),
                **self.late_metrics,
            }
            if first := not self.steps:
                (standardiser.widen if self.keeps_units else standardiser.update)(rollout.transitions.observations)
            self.steps += self.round_steps
            states = standardiser(rollout.transitions.observations)
            advantage, value_targets = self._estimate(rollout, payout, states)
        minibatches = self._minibatches()

        def learn_the_rest() -> Metrics:
            value_loss = self._update_critic(states, value_targets, minibatches, done)
            return {"value_loss": value_loss, **self.source.learn(rollout, done)}

        if self._helper:
            self._pending = self._helper.submit(learn_the_rest)
        else:
            self.late_metrics = learn_the_rest()
        # The policy must see its states as it did when it acted, or the probability ratio would not start at 1.
        if first:
            return metrics
        if self.steps > self.idle_steps:
            metrics |= self._update_policy(rollout, payout, states, advantage, minibatches, done)
        if not self.keeps_units:
            standardiser.update(rollout.transitions.observations)
        return metrics

    def settle(self) -> None:
        if self._pending:
            self.late_metrics, self._pending = self._pending.result(), None

    def _estimate(self, rollout: Rollout, payout: Payout, states: Tensor) -> tuple[Tensor, Tensor]:
        """Standardised advantages and the critic's targets, in units that keep both near 1."""
        gamma, gae_lambda, ended = self.settings.gamma, self.settings.gae_lambda, rollout.ended
        terminated = rollout.transitions.terminated.numpy().reshape(ended.shape) > 0
        rewards = payout.rewards.astype(np.float32).reshape(ended.shape)
        absorbing = np.broadcast_to(payout.absorbing_reward, ended.size).reshape(ended.shape)
        rewards = centred_rewards(rewards, terminated, absorbing, gamma)
        mean_square = float(np.square(discounted_sums(rewards, ended, gamma), dtype=np.float64).mean())
        self.mean_square_return += (mean_square - self.mean_square_return) * self.round_steps / self.steps
        rewards /= self.mean_square_return**0.5 + 1e-8

        values = self.critic(states).numpy().reshape(ended.shape)
        # A step's successor is the next step's state, except at an episode's end and the rollout's.
        next_values, elsewhere = np.roll(values, -1, axis=0), ended.copy()
        elsewhere[-1] = True
        successors = rollout.transitions.next_observations[torch.from_numpy(elsewhere.ravel())]
        next_values[elsewhere] = self.critic(self.policy.standardiser(successors)).numpy().ravel()

        advantage = advantages(rewards, values, next_values, terminated, ended, gamma, gae_lambda).ravel()
        return as_tensor((advantage - advantage.mean()) / (advantage.std() + 1e-8)), as_tensor(
            advantage + values.ravel()
        )

    def _minibatches(self) -> list[Tensor]:
        parts = math.ceil(self.round_steps / self.settings.minibatch)
        orders = (torch.from_numpy(self.rng.permutation(self.round_steps)) for _ in range(self.settings.epochs))
        return [rows for order in orders for rows in order.tensor_split(parts)]

    def _update_critic(self, states: Tensor, targets: Tensor, minibatches: list[Tensor], done: float) -> float:
        for rows in minibatches:
            values = self.critic.forward(states.index_select(0, rows)).squeeze(1)
            loss = nn.functional.mse_loss(values, targets.index_select(0, rows))
            self.critic_optimiser.minimise(loss, self.settings.learning_rate * (1 - done))
        return loss.item()

    def _update_policy(
        self,
        rollout: Rollout,
        payout: Payout,
        states: Tensor,
        advantage: Tensor,
        minibatches: list[Tensor],
        done: float,
    ) -> Metrics:
        settings = self.settings
        for rows in minibatches:
            outputs = self.policy.network.forward(states.index_select(0, rows))
            log_probs = self.policy.log_prob(outputs, rollout.samples.index_select(0, rows))
            old_log_probs = rollout.log_probs.index_select(0, rows)
            loss = clipped_policy_loss(log_probs, old_log_probs, advantage.index_select(0, rows), settings.clip)
            if settings.entropy:
                loss = loss - settings.entropy * (1 - done) * self.policy.entropy(outputs)
            if settings.bound_penalty and not self.policy.layout.discrete:
                loss = loss + settings.bound_penalty / len(rows) * nn.functional.softshrink(outputs, 1).square().sum()
            if payout.policy_loss:
                loss = loss + payout.policy_loss(rows, log_probs)
            self.policy_optimiser.minimise(loss, self.policy_rate * (1 - done))
        change = 0.5 * (log_probs.detach() - old_log_probs).square().mean().item()
        if settings.policy_change:
            factor = (settings.policy_change * (1 - done) / (change + 1e-9)) ** _PACING
            self.policy_rate = min(self.policy_rate * min(max(factor, 0.6), 1.2), settings.learning_rate)
        return {"policy_change": change}
