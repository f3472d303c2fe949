"""The portable reward: what got better as the policy came to imitate, in as few inputs as will tell it.

A discriminator describes everything that tells the expert from the policy, most of it gait. This reward is fitted
afterwards to rank the expert above the policy's history, and later rounds above earlier ones.
"""

import math
from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import softplus

from eairl.envs import Layout
from eairl.irl.penalties import between, sparsity_penalty
from eairl.irl.reward import Reward, column_names
from eairl.irl.settings import PortableSettings
from eairl.rl.adam import Adam
from eairl.rl.rollout import Transitions

_BATCH = 256
_LEARNING_RATE = 0.02
_CHANCE = 2 * math.log(2)
_LEAST_GAIN = 0.03  # a fit that ranks no better than this is flat: its penalty was too strong
_LEAST_SHARE = 0.05


def ranking_loss(better: Tensor, worse: Tensor) -> Tensor:
    """The logistic loss of each pair's order, on the scale of the discriminator's."""
    return 2 * softplus(worse - better).mean()


def directness(history: Transitions) -> Tensor:
    """For each observation column, the share of its one-step change that the action explains, given the state."""
    states, change = history.observations.double(), (history.next_observations - history.observations).double()

    def unexplained(predictors: Tensor) -> Tensor:
        predictors, targets = predictors - predictors.mean(dim=0), change - change.mean(dim=0)
        weights = torch.linalg.pinv(predictors.T @ predictors, hermitian=True) @ (predictors.T @ targets)
        return (targets - predictors @ weights).square().mean(dim=0) + 1e-20

    return (1 - unexplained(torch.cat([states, history.actions], dim=1)) / unexplained(states)).clamp(0, 1).float()


def input_costs(history: Transitions, layout: Layout, inputs: Sequence[str]) -> Tensor:
    """What the motors set directly is likely a means and not an end, so it costs more. The cheapest input costs 1."""
    direct = torch.cat([directness(history), torch.ones(layout.action_size)])
    costs = (direct[[column_names(layout).index(name) for name in inputs]] + 0.05).sqrt()
    return costs / costs.min()


def fit_portable_reward(
    expert: Transitions,
    history: Transitions,
    layout: Layout,
    inputs: Sequence[str],
    settings: PortableSettings,
    rng: np.random.Generator,
) -> Reward:
    """`history` is in order of time. The strength of the penalty follows from these rows alone."""
    costs = input_costs(history, layout, inputs) if settings.charge_for_directness else torch.ones(len(inputs))
    # The more inputs there are, the more of them look telling by accident.
    strength = settings.sparsity * math.log(max(len(inputs), 2))
    for _ in range(5):
        reward = Reward(layout, settings.hidden, inputs, rng)
        if _fit(reward, expert, history, strength * costs, settings, rng) < _CHANCE - _LEAST_GAIN:
            break
        strength /= 2
    if not settings.sparsity:
        return reward
    kept = (reward.sensitivity >= _LEAST_SHARE * reward.sensitivity.max()).nonzero().ravel().tolist()
    reward = Reward(layout, settings.hidden, [inputs[index] for index in kept], rng)
    _fit(reward, expert, history, strength * costs[kept], settings, rng)
    return reward


def _fit(
    reward: Reward,
    expert: Transitions,
    history: Transitions,
    costs: Tensor,
    settings: PortableSettings,
    rng: np.random.Generator,
) -> float:
    """Returns the ranking loss at the end."""
    both = expert.then(history.sample(expert.rows, rng))
    reward.standardiser.update(reward.select(both.observations, both.actions))
    features = torch.cat([reward.features(rows.observations, rows.actions) for rows in (history, expert)])
    optimiser, losses = Adam(reward.network.parameters()), []
    from_expert = round(_BATCH * (1 - settings.progress_share))
    for update in range(settings.updates):
        earlier, later = (np.sort(rng.random((2, _BATCH)), axis=0) ** settings.pw * history.rows).astype(np.int64)
        later[:from_expert] = history.rows + rng.integers(expert.rows, size=from_expert)
        pairs = features.index_select(0, torch.from_numpy(np.concatenate([later, earlier])))
        loss = ranking_loss(*reward.of_features(pairs).chunk(2))
        losses.append(loss.item())
        better, worse = pairs.chunk(2)
        penalty = sparsity_penalty(reward.input_gradients(between(better, worse, rng)) * costs)
        optimiser.minimise(loss + penalty, _LEARNING_RATE * (1 - update / settings.updates))
    reward.measure_sensitivity(reward.features(both.observations, both.actions))
    return float(np.mean(losses[-50:]))
