"""The policy: a Gaussian with learned noise, or a categorical choice."""

import math
from collections.abc import Callable, Sequence

import numpy as np
import torch
from torch import Tensor, nn

from eairl.envs import Layout
from eairl.errors import EairlError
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
        """The environment's mean (or likeliest) action for one flat observation, or for each row of them."""
        rows = np.asarray(observations)
        if rows.ndim not in (1, 2) or rows.shape[-1] != self.layout.observation_size:
            raise EairlError(
                f"This policy takes {self.layout.observation_size} observation columns, alone or in rows, "
                f"not an array of shape {rows.shape}."
            )
        actions = self.layout.decode(self.outputs(np.atleast_2d(rows)))
        return actions if rows.ndim == 2 else actions[0]

    def moved_to(self, layout: Layout, env: str) -> Policy:
        """A copy for an environment with the same shapes."""
        self.layout.require_fit(layout, "this policy", env)
        moved = Policy(layout, self.hidden)
        moved.load_state_dict(self.state_dict())
        if (own := layout.with_units_of(self.layout)) != layout:  # its outputs go on meaning the same actions
            (*_, centre, unit), (*_, new_centre, new_unit) = own.action_scaling, layout.action_scaling
            moved.network.weights[-1].data *= as_tensor(unit / new_unit)
            moved.network.biases[-1].data.mul_(as_tensor(unit / new_unit)).add_(
                as_tensor((centre - new_centre) / new_unit)
            )
        return moved

    def actor_in(self, layout: Layout, env: str) -> Callable[[np.ndarray], np.ndarray]:
        """`act` for an environment with the same shapes, within that environment's bounds."""
        return self.moved_to(layout, env).act
