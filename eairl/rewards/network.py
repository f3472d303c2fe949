"""A reward that is a network over named inputs, as the published methods learn."""

from collections.abc import Sequence
from typing import Any, Self

import numpy as np
import torch
from torch import Tensor

from eairl.envs import Layout
from eairl.errors import EairlError
from eairl.rewards.quantities import Quantities, Readings
from eairl.rewards.reward import Reward, renaming
from eairl.rl.networks import MLP, Standardiser, as_tensor, one_torch_thread
from eairl.rl.saving import SavedModel
from eairl.rl.trajectories import StepRows


class NetworkReward(SavedModel, Reward):  # type: ignore[misc]
    """It reads the state that a step began in."""

    KIND = "reward"
    absorbing: Tensor
    effort_cost: Tensor
    sensitivity: Tensor

    def __init__(
        self, layout: Layout, hidden: Sequence[int], inputs: Sequence[str], rng: np.random.Generator | None = None
    ) -> None:
        super().__init__()
        self.layout, self.hidden, self.inputs = layout, tuple(hidden), tuple(inputs)
        self.quantities = Quantities(layout)
        own = layout.observation_names + layout.action_names
        self._derived = [name for name in inputs if name in self.quantities.derived]
        self._reads_all = self.inputs == own
        self.columns = torch.tensor([[*own, *self._derived].index(name) for name in inputs])
        self.standardiser = Standardiser(len(inputs))
        self.network = MLP(len(inputs), hidden, 1, rng or np.random.default_rng(0), 0.1, smooth=True)
        self.register_buffer("absorbing", torch.zeros(()))
        self.register_buffer("effort_cost", torch.zeros(()))
        self.register_buffer("sensitivity", torch.zeros(len(inputs)))

    def options(self) -> dict[str, Any]:
        return {"inputs": self.inputs}

    def select(self, observations: Tensor, actions: Tensor) -> Tensor:
        """The raw inputs, from flat observations and unit actions."""
        parts = [observations, actions]
        if self._derived:
            readings = Readings(self.quantities, StepRows(*(part.numpy() for part in parts * 2)))
            parts += [as_tensor(readings[name][:, None]) for name in self._derived]
        columns = torch.cat(parts, dim=1)
        return columns if self._reads_all else columns.index_select(1, self.columns)

    def features(self, observations: Tensor, actions: Tensor) -> Tensor:
        return self.standardiser(self.select(observations, actions))

    def of_features(self, features: Tensor) -> Tensor:
        return self.network.forward(features).squeeze(1)

    def forward(self, observations: Tensor, actions: Tensor) -> Tensor:
        return self.of_features(self.features(observations, actions)) - self.effort_cost * actions.square().mean(dim=1)

    def pay(self, steps: StepRows) -> np.ndarray:
        with torch.inference_mode(), one_torch_thread():
            return self(as_tensor(steps.observations), as_tensor(steps.actions)).numpy()

    def after_end(self, steps: StepRows) -> float:
        return self.absorbing.item()

    def input_gradients(self, features: Tensor) -> Tensor:
        """∂r/∂x at each row, itself differentiable."""
        with torch.enable_grad():
            features = features.detach().requires_grad_()
            return torch.autograd.grad(self.of_features(features).sum(), features, create_graph=True)[0]

    def measure_sensitivity(self, features: Tensor) -> None:
        self.sensitivity.copy_(self.input_gradients(features).detach().square().mean(dim=0).sqrt())

    def ranked_inputs(self) -> list[tuple[str, float]]:
        """By the RMS gradient over the training data."""
        shares = (self.sensitivity / self.sensitivity.sum().clamp_min(1e-30)).tolist()
        return sorted(zip(self.inputs, shares, strict=True), key=lambda pair: -pair[1])

    def moved_to(self, layout: Layout, env: str) -> Self:
        names = renaming(self.layout, layout, set(self.inputs), env)
        inputs, theirs = [names.get(name, name) for name in self.inputs], set(Quantities(layout).names)
        if missing := [name for name in inputs if name not in theirs]:
            self.layout.require_fit(layout, "this reward", env)
            raise EairlError(f"The reward reads {missing[0]!r}, which {env} lacks. Choose its reward.inputs.")
        moved = type(self)(layout.with_units_of(self.layout), self.hidden, inputs)
        moved.load_state_dict(self.state_dict())
        return moved


def choose_inputs(layout: Layout, patterns: Sequence[str] | None, with_actions: bool) -> list[str]:
    """The inputs that match `patterns`, or else the environment's own columns."""
    quantities = Quantities(layout)
    columns = [*layout.observation_names, *(layout.action_names if with_actions else ())]
    velocities = [name for name in quantities.of_states if name in quantities.derived and not quantities.is_angle(name)]
    return columns if patterns is None else quantities.matching(patterns, columns + velocities)
