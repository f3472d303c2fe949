"""Densities of unit actions: rows of numbers, or one-hot choices."""

import math

import torch
from torch import Tensor

HALF_LOG_TWO_PI = 0.5 * math.log(2 * math.pi)


def gaussian_log_prob(actions: Tensor, mean: Tensor, log_std: Tensor) -> Tensor:
    deviations = (actions - mean) * (-log_std).exp()
    return -0.5 * deviations.square().sum(-1) - (log_std + HALF_LOG_TWO_PI).sum(-1)


def clipped_gaussian_log_prob(actions: Tensor, mean: Tensor, log_std: Tensor, low: Tensor, high: Tensor) -> Tensor:
    """Of a Gaussian draw after clipping: on a bound, the mass of everything beyond it."""
    deviations = (actions - mean) * (-log_std).exp()
    side = (actions <= low).float() - (actions >= high).float()
    beyond = (0.5 * torch.erfc(deviations * side * -(0.5**0.5))).clamp_min(1e-30).log()
    within = -0.5 * deviations.square() - (log_std + HALF_LOG_TWO_PI)
    return within.lerp(beyond, side.abs()).sum(-1)


def categorical_log_prob(one_hot: Tensor, logits: Tensor) -> Tensor:
    return (one_hot * logits.log_softmax(-1)).sum(-1)
