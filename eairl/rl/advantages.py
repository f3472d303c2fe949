"""Generalised advantage estimation. Every array is (steps, count)."""

import numpy as np


def discounted_sums(values: np.ndarray, ended: np.ndarray, discount: float) -> np.ndarray:
    """Each value plus the discounted later ones of its own episode."""
    sums, carries = values.copy(), np.where(ended, 0, discount).astype(values.dtype)
    for t in range(len(values) - 2, -1, -1):
        sums[t] += carries[t] * sums[t + 1]
    return sums


def advantages(
    rewards: np.ndarray,
    values: np.ndarray,
    next_values: np.ndarray,
    terminated: np.ndarray,
    ended: np.ndarray,
    gamma: float,
    gae_lambda: float,
) -> np.ndarray:
    """`next_values` are the true successors': a time limit bootstraps through them, and a true end does not."""
    surprises = rewards + gamma * np.where(terminated, 0, next_values) - values
    return discounted_sums(surprises, ended, gamma * gae_lambda)


def centred_rewards(
    rewards: np.ndarray, terminated: np.ndarray, absorbing_reward: float | np.ndarray, gamma: float
) -> np.ndarray:
    """Rewards less their mean, with a true end paid for the absorbing steps that follow it for ever.

    Those steps are centred too, so the best policy stays the same: CartPole's +1 a step becomes a cost of falling.
    """
    mean = rewards.mean()
    return rewards - mean + terminated * np.asarray((absorbing_reward - mean) * gamma / (1 - gamma), np.float32)
