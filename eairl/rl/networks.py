"""The building blocks of every model."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from itertools import pairwise

import numpy as np
import torch
from torch import Tensor, nn


class MLP(nn.Module):
    """ReLU between layers, as the quickest; or if `smooth`, SiLU, which gradient penalties need. Tanh is far slower."""

    def __init__(
        self,
        inputs: int,
        hidden: Sequence[int],
        outputs: int,
        rng: np.random.Generator,
        gain: float = 1.0,
        smooth: bool = False,
    ) -> None:
        super().__init__()
        self.activation: Callable[[Tensor], Tensor] = nn.functional.silu if smooth else torch.relu_
        shapes = list(pairwise([inputs, *hidden, outputs]))
        gains = [2**0.5] * len(hidden) + [gain]
        generator = torch.Generator().manual_seed(int(rng.integers(2**62)))
        weights = [nn.init.orthogonal_(torch.empty(s), g, generator) for s, g in zip(shapes, gains, strict=True)]
        self.weights = nn.ParameterList(weights)
        self.biases = nn.ParameterList(torch.zeros(width) for _, width in shapes)
        # Indexing a ParameterList costs more than a small layer's arithmetic.
        self._layers = list(zip(self.weights, self.biases, strict=True))

    def forward(self, rows: Tensor) -> Tensor:
        for weight, bias in self._layers[:-1]:
            rows = self.activation(torch.addmm(bias, rows, weight))
        weight, bias = self._layers[-1]
        return torch.addmm(bias, rows, weight)


class Standardiser(nn.Module):
    """Each column less its mean, over its standard deviation, from all rows that `update` has seen."""

    LIMIT = 10.0
    count: Tensor
    mean: Tensor
    variance: Tensor
    scale: Tensor

    def __init__(self, columns: int) -> None:
        super().__init__()
        self.register_buffer("count", torch.zeros((), dtype=torch.float64))
        self.register_buffer("mean", torch.zeros(columns))
        self.register_buffer("variance", torch.ones(columns))
        self.register_buffer("scale", torch.ones(columns))

    def update(self, rows: Tensor) -> None:
        self.count += len(rows)
        share = len(rows) / self.count.item()
        mean = rows.mean(dim=0)
        variance, shift = (rows - mean).square().mean(dim=0), mean - self.mean
        self.variance.lerp_(variance, share).add_(shift.square(), alpha=share * (1 - share))
        self.mean.add_(shift, alpha=share)
        self.scale.copy_((self.variance + 1e-8).rsqrt())

    def widen(self, rows: Tensor) -> None:
        """Make room in those columns alone in which most of `rows` lie far out."""
        astray = self.forward(rows).abs().median(dim=0).values > self.LIMIT / 3
        self.variance[astray] = (rows - self.mean).square().mean(dim=0)[astray]
        self.scale.copy_((self.variance + 1e-8).rsqrt())

    def forward(self, rows: Tensor) -> Tensor:
        return (rows - self.mean).mul_(self.scale).clamp_(-self.LIMIT, self.LIMIT)


def as_tensor(array: np.ndarray) -> Tensor:
    return torch.from_numpy(np.array(array, np.float32, order="C", copy=None if array.flags.writeable else True))


@contextmanager
def one_torch_thread() -> Iterator[None]:
    """Torch's sums change with its thread count, so results are repeatable only if it keeps one."""
    before = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        yield
    finally:
        torch.set_num_threads(before)
