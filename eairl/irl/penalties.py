"""Penalties on how a reward depends on its inputs."""

import numpy as np
from torch import Tensor

from eairl.rl.networks import as_tensor


def between(expert: Tensor, policy: Tensor, rng: np.random.Generator) -> Tensor:
    """A random point on the line between each pair of rows."""
    return expert.lerp(policy, as_tensor(rng.random((len(expert), 1))))


def gradient_penalty(gradients: Tensor) -> Tensor:
    """E‖∂r/∂x‖², which keeps the reward smooth."""
    return gradients.square().sum(dim=1).mean()


def sparsity_penalty(gradients: Tensor) -> Tensor:
    """Σ_j RMS(∂r/∂x_j), which drives whole inputs out of the reward."""
    return (gradients.square().mean(dim=0) + 1e-8).sqrt().sum()
