"""The inverse model q(a | s, s′), and the empowerment Φ(s) that it bounds (Mohamed and Rezende, 2015)."""

import copy

import numpy as np
import torch
from torch import Tensor, nn

from eairl.envs import Layout
from eairl.irl.settings import EmpowermentSettings
from eairl.job import Metrics
from eairl.rl.distributions import categorical_log_prob, gaussian_log_prob
from eairl.rl.networks import MLP, Standardiser
from eairl.rl.optimisers import Adam
from eairl.rl.rollout import Transitions


def information_loss(log_q: Tensor, log_pi: Tensor, empowerment: Tensor) -> Tensor:
    """l_I = (log q(a | s, s′) − log π(a | s) − Φ(s))²."""
    return (log_q - log_pi - empowerment).square().mean()


class InverseModel(nn.Module):
    """It sees s and s′ − s, each standardised: s′ itself is nearly s, which hides what the action did."""

    MIN_LOG_STD = -4.0  # deterministic physics would otherwise let log q grow without end

    def __init__(self, layout: Layout, hidden: tuple[int, ...], rng: np.random.Generator) -> None:
        super().__init__()
        self.discrete = layout.discrete
        self.standardiser = Standardiser(2 * layout.observation_size)
        self.network = MLP(2 * layout.observation_size, hidden, layout.action_size * (2 - self.discrete), rng, 0.1)

    @staticmethod
    def inputs(rows: Transitions) -> Tensor:
        return torch.cat([rows.observations, rows.next_observations - rows.observations], dim=1)

    def outputs(self, rows: Transitions) -> Tensor:
        """Logits, or means and then the logarithms of their spreads."""
        return self.network.forward(self.standardiser.forward(self.inputs(rows)))

    def forward(self, rows: Transitions) -> tuple[Tensor, Tensor]:
        """log q of each row, and the loss: squared error for the mean, and likelihood for the spread alone."""
        outputs = self.outputs(rows)
        if self.discrete:
            log_q = categorical_log_prob(rows.actions, outputs)
            return log_q, -log_q.mean()
        mean, log_std = outputs.chunk(2, dim=1)
        log_q = gaussian_log_prob(rows.actions, mean.detach(), log_std.clamp(min=self.MIN_LOG_STD))
        return log_q, nn.functional.mse_loss(mean, rows.actions) - 0.1 * log_q.mean() / mean.shape[1]


class Empowerment(nn.Module):
    saved = ("inverse_model", "states", "potential", "target", "optimiser", "rounds")

    def __init__(self, layout: Layout, settings: EmpowermentSettings, rng: np.random.Generator) -> None:
        super().__init__()
        self.settings = settings
        self.inverse_model = InverseModel(layout, settings.hidden, rng)
        self.states = Standardiser(layout.observation_size)
        self.potential = MLP(layout.observation_size, settings.hidden, 1, rng, 0.1)
        self.target = copy.deepcopy(self.potential)
        self.optimiser = Adam([*self.inverse_model.parameters(), *self.potential.parameters()])
        self.rounds = 0

    def fit_standardisers(self, rows: Transitions) -> None:
        self.inverse_model.standardiser.update(self.inverse_model.inputs(rows))
        self.states.update(rows.observations)

    def phi(self, observations: Tensor) -> Tensor:
        return self.potential.forward(self.states.forward(observations)).squeeze(1)

    def phi_target(self, observations: Tensor) -> Tensor:
        """Φ′, the copy that is refreshed every few rounds."""
        return self.target.forward(self.states.forward(observations)).squeeze(1)

    def learn(self, rows: Transitions, log_pi: Tensor, rng: np.random.Generator) -> Metrics:
        """One round on the policy's own transitions."""
        for chosen in rng.integers(rows.rows, size=(self.settings.updates, self.settings.batch)):
            batch = rows.take(chosen)
            log_q, inverse_loss = self.inverse_model(batch)
            phi = self.phi(batch.observations)
            l_i = information_loss(log_q.detach(), log_pi.index_select(0, torch.from_numpy(chosen)), phi)
            self.optimiser.minimise(inverse_loss + l_i, self.settings.learning_rate)
        self.rounds += 1
        if self.rounds % self.settings.refresh == 0:
            self.target.load_state_dict(self.potential.state_dict())
        return {"inverse_loss": inverse_loss.item(), "information_loss": l_i.item(), "empowerment": phi.mean().item()}
