import math
from itertools import pairwise

import numpy as np
import pytest
import torch
from gymnasium import spaces
from torch.distributions import Categorical, Normal

from eairl import Policy
from eairl.envs import Layout
from eairl.rl.networks import Standardiser, as_tensor

SEEN = spaces.Box(-1, 1, (1,))


def test_a_gaussian_policys_density_and_entropy():
    policy = Policy(Layout.of(SEEN, spaces.Box(-2, 2, (2,))), [], initial_std=0.5)
    means, actions = torch.tensor([[0.5, 0.0], [0.0, -0.5]]), torch.tensor([[1.0, 0.25], [-1.0, -0.5]])
    normal = Normal(means, 0.5)
    torch.testing.assert_close(policy.log_prob(means, actions), normal.log_prob(actions).sum(1))
    torch.testing.assert_close(policy.entropy(means), normal.entropy().sum(1).mean())
    # The first column is on a bound, one and two deviations out, so it has the mass of that tail.
    applied = torch.tensor([0.158655, 0.0227501]).log() + normal.log_prob(actions)[:, 1]
    torch.testing.assert_close(policy.applied_log_prob(means, actions), applied)


def test_a_categorical_policys_density_and_entropy():
    policy, logits = Policy(Layout.of(SEEN, spaces.Discrete(2)), []), torch.tensor([[0, math.log(3)], [5.0, 5]])
    assert policy.applied_log_prob(logits, torch.eye(2)).exp().tolist() == pytest.approx([0.25, 0.5])
    torch.testing.assert_close(policy.entropy(logits), Categorical(logits=logits).entropy().mean())


def test_a_standardiser_fed_in_parts_has_the_statistics_of_the_whole():
    rows = as_tensor(np.random.default_rng(0).normal([3, -1, 7], [2, 0.1, 0], (100, 3)).cumsum(0) * [1, 1, 0])
    standardiser = Standardiser(3)
    for start, end in pairwise([0, 1, 30, 100]):
        standardiser.update(rows[start:end])
    assert standardiser(rows).mean(0).tolist() == pytest.approx([0, 0, 0], abs=1e-5)
    assert standardiser(rows).std(0, correction=0).tolist() == pytest.approx([1, 1, 0], abs=1e-5)
