"""The policy: a Gaussian with learned noise, or a categorical choice."""

import math
from collections.abc import Callable, Sequence

import numpy as np
import torch
from torch import Tensor, nn

from eairl.envs import Layout
from eairl.rl.distributions import HALF_LOG_TWO_PI, categorical_log_prob, clipped_gaussian_log_prob, gaussian_log_prob
from eairl.rl.networks import MLP, Standardiser, as_tensor, one_torch_thread
from eairl.rl.saving import SavedModel


class Policy(SavedModel):
    """Its *outputs* are the means of unit actions, or the logits of choices: (rows, action_size)."""

    KIND = "policy"

    def __init__(
        self, layout: Layout, hidden: Sequence[int], rng: np.random.Generator | None = None, initial_std: float = 1.0
    ) -> None:
        super().__init__()
        self.layout, self.hidden = layout, tuple(hidden)
        self.standardiser = Standardiser(layout.observation_size)
        self.network = MLP(layout.observation_size, hidden, layout.action_size, rng or np.random.default_rng(0), 0.01)
        self.log_std = nn.Parameter(torch.full((layout.action_size,), math.log(initial_std)))

    def forward(self, observations: Tensor) -> Tensor:
        return self.network.forward(self.standardiser.forward(observations))

    def log_prob(self, outputs: Tensor, actions: Tensor) -> Tensor:
        """log π(a | s), (rows,)."""
        if self.layout.discrete:
            return categorical_log_prob(actions, outputs)
        return gaussian_log_prob(actions, outputs, self.log_std)

    def applied_log_prob(self, outputs: Tensor, actions: Tensor) -> Tensor:
        """log π of actions as they were applied, after clipping. Noise beyond the bounds earns no entropy here."""
        if self.layout.discrete:
            return self.log_prob(outputs, actions)
        low, high = as_tensor(
            self.layout.encode(np.array([self.layout.action_low, self.layout.action_high], np.float32))
        )
        return clipped_gaussian_log_prob(actions, outputs, self.log_std, low, high)

    def entropy(self, outputs: Tensor) -> Tensor:
        """The mean over rows, in nats."""
        if self.layout.discrete:
            return -categorical_log_prob(outputs.softmax(-1), outputs).mean()
        return (self.log_std + (0.5 + HALF_LOG_TWO_PI)).sum()

    def outputs(self, observations: np.ndarray) -> np.ndarray:
        with torch.inference_mode(), one_torch_thread():
            return self.forward(as_tensor(observations)).numpy()

    def act(self, observations: np.ndarray) -> np.ndarray:
        """The environment's mean (or likeliest) action for each row of flat observations."""
        return self.layout.decode(self.outputs(observations))

    def actor_in(self, layout: Layout, env: str) -> Callable[[np.ndarray], np.ndarray]:
        """`act` for an environment with the same shapes, within that environment's bounds."""
        self.layout.require_fit(layout, "this policy", env)
        return lambda observations: layout.decode(self.outputs(observations))
