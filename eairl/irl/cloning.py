"""Behavioural cloning: the likelihood of the expert's actions, with no reward and no adversary."""

import math

import numpy as np
import torch

from eairl.envs import EnvRef, Layout
from eairl.episodes import run_episodes
from eairl.irl.expert_rows import ExpertRows
from eairl.irl.settings import TrainSettings
from eairl.job import Metrics
from eairl.rl.networks import as_tensor
from eairl.rl.optimisers import Adam
from eairl.rl.policy import Policy
from eairl.seeds import episode_seeds

_UPDATES_IN_A_ROUND = 64
_TRIALS, _TRIAL_EPISODES = 10, 4  # played for the curve alone


class Cloning:
    saved = ("policy", "optimiser", "rng", "steps", "trial_metrics")

    def __init__(
        self, expert: ExpertRows, env: EnvRef | None, layout: Layout, settings: TrainSettings, rng: np.random.Generator
    ) -> None:
        """With no `env`, it plays no episodes for the curve."""
        self.expert, self.env, self.settings, self.rng = expert, env, settings.bc, rng
        self.policy = Policy(layout, settings.ppo.hidden, rng, settings.ppo.initial_std)
        self.policy.standardiser.load_state_dict(expert.standardiser.state_dict())
        self.optimiser = Adam(self.policy.parameters(), 1.0)
        self.round_steps = _UPDATES_IN_A_ROUND * self.settings.batch
        self.steps, self.total_steps = 0, math.ceil(settings.steps / self.round_steps) * self.round_steps
        self.trial_metrics: Metrics = {"return_mean": None, "state_distance": None}

    def advance(self) -> Metrics:
        before, rows = self.steps, self.expert.sample(self.round_steps, self.rng)
        states = self.policy.standardiser(rows.observations)
        for some, actions in zip(
            states.chunk(_UPDATES_IN_A_ROUND), rows.actions.chunk(_UPDATES_IN_A_ROUND), strict=True
        ):
            outputs = self.policy.network(some)
            loss = -self.policy.log_prob(outputs, actions).mean()
            self.optimiser.minimise(loss, self.settings.learning_rate * (1 - before / self.total_steps))
        self.steps += self.round_steps
        if (
            self.env
            and before * _TRIALS // self.total_steps != self.steps * _TRIALS // self.total_steps
            and loss.isfinite()
        ):
            self.trial_metrics = self._try_out(self.env)
        with torch.no_grad():
            return self.trial_metrics | {
                "policy_entropy": self.policy.entropy(outputs).item(),
                "cloning_loss": loss.item(),
            }

    def _try_out(self, env: EnvRef) -> Metrics:
        episodes = list(run_episodes(self.policy.act, env, episode_seeds(self.rng, _TRIAL_EPISODES)))
        visited = as_tensor(np.concatenate([episode.observations for episode in episodes]))
        true_return = float(np.mean([episode.rewards.sum() for episode in episodes]))
        return {
            "return_mean": true_return if math.isfinite(true_return) else None,
            "state_distance": self.expert.state_distance(visited, self.rng),
        }

    def settle(self) -> None:
        pass
