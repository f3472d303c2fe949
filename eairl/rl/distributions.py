"""Densities of unit actions: rows of numbers, or one-hot choices."""

import math

from torch import Tensor

HALF_LOG_TWO_PI = 0.5 * math.log(2 * math.pi)


def gaussian_log_prob(actions: Tensor, mean: Tensor, log_std: Tensor) -> Tensor:
    deviations = (actions - mean) * (-log_std).exp()
    return -0.5 * deviations.square().sum(-1) - (log_std + HALF_LOG_TWO_PI).sum(-1)


def categorical_log_prob(one_hot: Tensor, logits: Tensor) -> Tensor:
    return (one_hot * logits.log_softmax(-1)).sum(-1)
