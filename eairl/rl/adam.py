"""Adam over one flat vector.

Making any `torch.optim` optimiser imports torch's compiler, which takes a second, and its step costs more than
these small networks' arithmetic.
"""

from collections.abc import Iterable

import torch
from torch import Tensor, nn


class Adam:
    saved = ("momentum", "second_moment", "count")

    def __init__(self, parameters: Iterable[nn.Parameter], max_gradient_norm: float | None = None) -> None:
        self.parameters, self.max_gradient_norm = list(parameters), max_gradient_norm
        self.flat = nn.utils.parameters_to_vector(self.parameters).detach()
        nn.utils.vector_to_parameters(self.flat, self.parameters)  # the parameters become views of `flat`
        self.momentum, self.second_moment = torch.zeros_like(self.flat), torch.zeros_like(self.flat)
        self.count = 0

    def minimise(self, loss: Tensor, learning_rate: float) -> None:
        """One step down the gradient of `loss`, for these parameters alone."""
        parts = torch.autograd.grad(loss, self.parameters, materialize_grads=True)
        gradient = torch.cat([part.reshape(-1) for part in parts])
        if self.max_gradient_norm and (norm := torch.linalg.vector_norm(gradient).item()) > self.max_gradient_norm:
            gradient *= self.max_gradient_norm / norm
        self.count += 1
        self.momentum.lerp_(gradient, 0.1)
        self.second_moment.lerp_(gradient.square_(), 0.001)
        correction = (1 - 0.999**self.count) ** 0.5
        step = learning_rate * correction / (1 - 0.9**self.count)
        self.flat.addcdiv_(self.momentum, self.second_moment.sqrt().add_(1e-8 * correction), value=-step)
