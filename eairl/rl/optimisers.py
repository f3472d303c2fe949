"""Adam over one flat vector, and SOAP, which is Adam in better coordinates.

Making any `torch.optim` optimiser imports torch's compiler, which takes a second, and its step costs more than
these small networks' arithmetic.
"""

from collections.abc import Iterable

import torch
from torch import Tensor, nn

_REFRESH = 32  # gradient steps for which a matrix keeps its axes
_WIDEST = 256  # a wider matrix keeps plain Adam, since finding its axes would cost more than it saves


class Adam:
    saved: tuple[str, ...] = ("momentum", "second_moment", "count")
    memory = 0.999  # of the second moment

    def __init__(self, parameters: Iterable[nn.Parameter], max_gradient_norm: float | None = None) -> None:
        self.parameters, self.max_gradient_norm = list(parameters), max_gradient_norm
        self.flat = nn.utils.parameters_to_vector(self.parameters).detach()
        nn.utils.vector_to_parameters(self.flat, self.parameters)  # the parameters become views of `flat`
        self.gradient, self.momentum, self.second_moment = (torch.zeros_like(self.flat) for _ in range(3))
        self.count = 0

    def minimise(self, loss: Tensor, learning_rate: float) -> None:
        """One step down the gradient of `loss`, for these parameters alone."""
        parts = torch.autograd.grad(loss, self.parameters, materialize_grads=True)
        gradient = torch.cat([part.reshape(-1) for part in parts], out=self.gradient)
        if self.max_gradient_norm and (norm := torch.linalg.vector_norm(gradient).item()) > self.max_gradient_norm:
            gradient *= self.max_gradient_norm / norm
        self.count += 1
        correction = (1 - self.memory**self.count) ** 0.5
        self._find_direction(1e-8 * correction)
        self.flat.add_(gradient, alpha=-learning_rate * correction / (1 - 0.9**self.count))

    def _find_direction(self, epsilon: float) -> None:
        """Turns `gradient` into the direction of the step, in place."""
        self.momentum.lerp_(self.gradient, 0.1)
        self.second_moment.lerp_(self.gradient.square_(), 1 - self.memory)
        torch.div(self.momentum, self.second_moment.sqrt().add_(epsilon), out=self.gradient)


class _Axes:
    """The principal axes of one weight matrix's gradients, over its inputs and over its outputs."""

    saved = ("moments", "axes")

    def __init__(self, gradient: Tensor, momentum: Tensor) -> None:
        self.gradient, self.momentum = gradient, momentum
        self.moments = tuple(torch.zeros(size, size) for size in gradient.shape)
        self.axes = tuple(torch.eye(size) for size in gradient.shape)

    def watch(self, memory: float) -> None:
        for moment, rows in zip(self.moments, (self.gradient, self.gradient.T), strict=True):
            moment.addmm_(rows, rows.T, beta=memory, alpha=1 - memory)

    def refresh(self) -> None:
        self.turn_back(self.momentum)
        for moment, axes in zip(self.moments, self.axes, strict=True):
            moment.nan_to_num_(0, 0, 0).add_(1e-20)  # a dead unit's entries would decay into slow subnormal numbers
            axes.copy_(torch.linalg.eigh(moment.double()).eigenvectors)
        self.turn(self.momentum)

    def turn(self, matrix: Tensor) -> None:
        torch.mm(self.axes[0].T @ matrix, self.axes[1], out=matrix)

    def turn_back(self, matrix: Tensor) -> None:
        torch.mm(self.axes[0] @ matrix, self.axes[1].T, out=matrix)


class Soap(Adam):
    """Vyas et al. (2024). Observation columns rise and fall together, and Adam alone is slow across such valleys."""

    saved = (*Adam.saved, "matrices")
    memory = 0.99

    def __init__(self, parameters: Iterable[nn.Parameter], max_gradient_norm: float | None = None) -> None:
        super().__init__(parameters, max_gradient_norm)
        sizes = [each.numel() for each in self.parameters]
        parts = zip(self.parameters, self.gradient.split(sizes), self.momentum.split(sizes), strict=True)
        self.matrices = tuple(
            _Axes(gradient.view_as(each), momentum.view_as(each))
            for each, gradient, momentum in parts
            if each.dim() == 2 and max(each.shape) <= _WIDEST
        )

    def _find_direction(self, epsilon: float) -> None:
        for matrix in self.matrices:
            matrix.watch(self.memory)
            if self.count % _REFRESH == 1:
                matrix.refresh()
            matrix.turn(matrix.gradient)
        super()._find_direction(epsilon)
        for matrix in self.matrices:
            matrix.turn_back(matrix.gradient)
