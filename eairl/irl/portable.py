"""The portable reward: what got better as the policy came to imitate, in as few inputs as will tell it.

A discriminator describes everything that tells the expert from the policy, most of it gait. This reward is fitted
afterwards, to rank snippets: the expert's above the policy's, later rounds above earlier ones, and all above wandering.
"""

import math
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import softplus

from eairl.envs import Layout
from eairl.irl.history import SNIPPET
from eairl.irl.penalties import bending_penalty, between, sparsity_penalty
from eairl.irl.settings import PortableSettings
from eairl.rewards.inputs import derived_columns, derived_names, heading_names, input_names
from eairl.rewards.network import Reward
from eairl.rl.adam import Adam
from eairl.rl.rollout import Transitions

_PAIRS = 64
_LEARNING_RATE = 0.02
_FLAT = 2 * math.log(2) - 0.03  # a loss this near chance means that the penalty was too strong
_DERIVED_COST = 1.3  # where a derived input tells no more than one of the environment's own, the latter wins
_HEADING_COST = 2.0  # a free body's heading drifts from where it was put, which tells late from early by accident


class Evidence(NamedTuple):
    """Whole snippets, from worst to best."""

    wandering: Transitions
    openings: Transitions  # the expert's, from the start of its episodes: where it was put, not where it chose to be
    history: Transitions  # in order of time
    expert: Transitions


def ranking_loss(better: Tensor, worse: Tensor) -> Tensor:
    """The logistic loss of each pair's order, on the scale of the discriminator's."""
    return 2 * softplus(worse - better).mean()


def directness(rows: Transitions, layout: Layout) -> Tensor:
    """For each of `input_names`, the share of its one-step change that the action explains, given the state."""
    before, after = (
        torch.cat([observations, rows.actions, *derived_columns(layout, observations)], dim=1).double()
        for observations in (rows.observations, rows.next_observations)
    )
    change = after - before - (after - before).mean(dim=0)

    def unexplained(*predictors: Tensor) -> Tensor:
        known = torch.cat(predictors, dim=1).double()
        known = (known - known.mean(dim=0)) / (known.std(dim=0) + 1e-12)
        weights = torch.linalg.pinv(known.T @ known, hermitian=True) @ (known.T @ change)
        return (change - known @ weights).square().mean(dim=0) + 1e-20

    shares = 1 - unexplained(rows.observations, rows.actions) / unexplained(rows.observations)
    shares[layout.observation_size : layout.observation_size + layout.action_size] = 1
    return shares.clamp(0, 1).float()


def input_costs(history: Transitions, layout: Layout, inputs: Sequence[str], settings: PortableSettings) -> Tensor:
    """What the motors set directly is likely a means and not an end, so it costs more. The cheapest input costs 1."""
    costs = torch.tensor([_DERIVED_COST if name in derived_names(layout) else 1.0 for name in inputs])
    costs[[name in heading_names(layout) for name in inputs]] = _HEADING_COST
    if settings.charge_for_directness:
        costs *= (directness(history, layout)[[input_names(layout).index(name) for name in inputs]] + 0.05).sqrt()
    return costs / costs.min()


def fit_portable_reward(
    evidence: Evidence, layout: Layout, inputs: Sequence[str], settings: PortableSettings, rng: np.random.Generator
) -> Reward:
    """Fit on all of `inputs` under the penalty, drop those that it hardly uses, and fit again on the rest."""
    costs = input_costs(evidence.history, layout, inputs, settings)
    # The more inputs there are, the more of them look telling by accident.
    crowding = math.log(max(len(inputs), 2))
    strength = settings.sparsity * crowding
    for _ in range(5):
        reward = Reward(layout, settings.hidden, inputs, rng)
        if _fit(reward, evidence, strength * costs, settings, rng) < _FLAT:
            break
        strength /= 2
    kept = (
        (reward.sensitivity >= min(settings.least_share * crowding, 1) * reward.sensitivity.max())
        .nonzero()
        .ravel()
        .tolist()
    )
    if 0 < len(kept) < len(inputs):
        reward = Reward(layout, settings.hidden, [inputs[index] for index in kept], rng)
        _fit(reward, evidence, strength * costs[kept], settings, rng)
    if not layout.discrete:
        with torch.no_grad():
            best, worst = (
                reward(rows.observations, rows.actions).mean() for rows in (evidence.expert, evidence.wandering)
            )
        reward.effort_cost.fill_(settings.effort * (best - worst).abs())
    return reward


def _pairs(evidence: Evidence, settings: PortableSettings, rng: np.random.Generator) -> np.ndarray:
    """Numbers of snippets in the joined evidence: `_PAIRS` better ones, then their worse partners."""
    bounds = np.cumsum([0, *(rows.rows // SNIPPET for rows in evidence)])
    wandering, openings, history, expert = (rng.integers(low, high, (2, _PAIRS)) for low, high in pairwise(bounds))
    earlier, later = np.sort(history, axis=0)
    kind = rng.random(_PAIRS)
    is_wandering, is_opening = kind < settings.wandering_share, kind >= 1 - settings.opening_share
    better = np.where((rng.random(_PAIRS) < settings.progress_share) & ~is_opening, later, expert[0])
    return np.concatenate([better, np.select([is_opening, is_wandering], [openings[0], wandering[0]], earlier)])


def _fit(
    reward: Reward, evidence: Evidence, costs: Tensor, settings: PortableSettings, rng: np.random.Generator
) -> float:
    """Returns the ranking loss at the end."""
    selected = torch.cat([reward.select(rows.observations, rows.actions) for rows in evidence])
    reward.standardiser.update(selected)
    features = reward.standardiser(selected)
    snippets = features.unflatten(0, (-1, SNIPPET))
    optimiser, losses = Adam(reward.network.parameters()), []
    for update in range(settings.updates):
        rows = snippets.index_select(0, torch.from_numpy(_pairs(evidence, settings, rng))).flatten(0, 1)
        loss = ranking_loss(*reward.of_features(rows).view(2, _PAIRS, SNIPPET).mean(dim=2))
        losses.append(loss.item())
        better, worse = rows[::4].chunk(2)
        gradients = reward.input_gradients(between(better, worse, rng)) * costs
        penalty = sparsity_penalty(gradients) + settings.bending * bending_penalty(gradients)
        optimiser.minimise(loss + penalty, _LEARNING_RATE * (1 - update / settings.updates))
    reward.measure_sensitivity(features[::13])
    return float(np.mean(losses[-50:]))
