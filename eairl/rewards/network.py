"""A learned reward: a network over named inputs, and what a step is worth after a true end."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from torch import Tensor

from eairl.envs import Layout
from eairl.errors import EairlError
from eairl.rewards.inputs import column_names, derived_columns, derived_names, input_names
from eairl.rl.networks import MLP, Standardiser, as_tensor, one_torch_thread
from eairl.rl.saving import SavedModel


class Reward(SavedModel):
    KIND = "reward"
    absorbing: Tensor
    effort_cost: Tensor
    sensitivity: Tensor

    def __init__(
        self, layout: Layout, hidden: Sequence[int], inputs: Sequence[str], rng: np.random.Generator | None = None
    ) -> None:
        super().__init__()
        self.layout, self.hidden, self.inputs = layout, tuple(hidden), tuple(inputs)
        self.columns = torch.tensor([input_names(layout).index(name) for name in inputs])
        self._derives = any(name in derived_names(layout) for name in inputs)
        self.standardiser = Standardiser(len(inputs))
        self.network = MLP(len(inputs), hidden, 1, rng or np.random.default_rng(0), 0.1, smooth=True)
        self.register_buffer("absorbing", torch.zeros(()))
        self.register_buffer("effort_cost", torch.zeros(()))
        self.register_buffer("sensitivity", torch.zeros(len(inputs)))

    def options(self) -> dict[str, Any]:
        return {"inputs": self.inputs}

    def select(self, observations: Tensor, actions: Tensor) -> Tensor:
        """The raw inputs, from flat observations and unit actions."""
        derived = derived_columns(self.layout, observations) if self._derives else []
        columns = torch.cat([observations, actions, *derived], dim=1)
        return columns if self.inputs == column_names(self.layout) else columns.index_select(1, self.columns)

    def features(self, observations: Tensor, actions: Tensor) -> Tensor:
        return self.standardiser(self.select(observations, actions))

    def of_features(self, features: Tensor) -> Tensor:
        return self.network.forward(features).squeeze(1)

    def forward(self, observations: Tensor, actions: Tensor) -> Tensor:
        return self.of_features(self.features(observations, actions)) - self.effort_cost * actions.square().mean(dim=1)

    def values(self, observations: np.ndarray, actions: np.ndarray) -> np.ndarray:
        """r(s, a) for rows of flat observations and the environment's actions."""
        with torch.inference_mode(), one_torch_thread():
            return self(as_tensor(observations), as_tensor(self.layout.encode(actions))).numpy()

    def input_gradients(self, features: Tensor) -> Tensor:
        """∂r/∂x at each row, itself differentiable."""
        with torch.enable_grad():
            features = features.detach().requires_grad_()
            return torch.autograd.grad(self.of_features(features).sum(), features, create_graph=True)[0]

    def measure_sensitivity(self, features: Tensor) -> None:
        self.sensitivity.copy_(self.input_gradients(features).detach().square().mean(dim=0).sqrt())

    def ranked_inputs(self) -> list[tuple[str, float]]:
        """Each input's share of the RMS gradient over the training data, largest first."""
        shares = (self.sensitivity / self.sensitivity.sum().clamp_min(1e-30)).tolist()
        return sorted(zip(self.inputs, shares, strict=True), key=lambda pair: -pair[1])

    def moved_to(self, layout: Layout, env: str) -> "Reward":
        """This reward reading another environment's columns: by name, or by position where they have no names."""
        theirs, inputs = input_names(layout), self.inputs
        by_position = (self.layout.numbered or layout.numbered) and not self._derives
        missing = [name for name in inputs if name not in theirs]
        if by_position or missing:
            self.layout.require_fit(layout, "this reward", env)
        if by_position:
            inputs = tuple(theirs[column] for column in self.columns.tolist())
        elif missing:
            raise EairlError(f"The reward reads {missing[0]!r}, which {env} lacks. Choose its reward.inputs.")
        moved = Reward(layout, self.hidden, inputs)
        moved.load_state_dict(self.state_dict())
        return moved
