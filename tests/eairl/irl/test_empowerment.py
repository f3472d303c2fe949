import math

import numpy as np
import pytest
import torch
from gymnasium import spaces

from eairl.envs import Layout
from eairl.irl.empowerment import Empowerment
from eairl.irl.settings import EmpowermentSettings
from eairl.rl.networks import as_tensor, one_torch_thread
from eairl.rl.rollout import Transitions

LINE = spaces.Box(-np.inf, np.inf, (1,))
ACTION_STD, NOISE_STD = 0.5, 0.2


def toy_system(rng, **settings):
    """s′ = s + g(s)·a + noise, where actions work only above 0, under a fixed Gaussian policy."""
    states = as_tensor(rng.choice([-1, 1], (20_000, 1)) * rng.uniform(0.5, 1.5, (20_000, 1)))
    actions, noise = (as_tensor(rng.normal(0, std, (20_000, 1))) for std in (ACTION_STD, NOISE_STD))
    rows = Transitions(states, actions, states + (states > 0) * actions + noise, torch.zeros(20_000))
    empowerment = Empowerment(Layout.of(LINE, LINE), EmpowermentSettings(hidden=(32, 32), **settings), rng)
    empowerment.fit_standardisers(rows)
    return empowerment, rows, torch.distributions.Normal(0, ACTION_STD).log_prob(actions[:, 0])


def test_phis_gap_between_the_regions_is_the_information_that_an_action_carries():
    rng = np.random.default_rng(0)
    empowerment, rows, log_pi = toy_system(rng, learning_rate=2e-3, updates=700, batch=512)
    with one_torch_thread():
        empowerment.learn(rows, log_pi, rng)
    phi, in_control = empowerment.phi(rows.observations).detach(), rows.observations[:, 0] > 0
    gap = phi[in_control].mean() - phi[~in_control].mean()
    assert gap.item() == pytest.approx(0.5 * math.log(1 + ACTION_STD**2 / NOISE_STD**2), abs=0.06)
    assert phi[~in_control].mean().item() == pytest.approx(0, abs=0.06)


@one_torch_thread()
def test_the_copy_of_phi_is_refreshed_every_few_rounds():
    rng = np.random.default_rng(0)
    empowerment, rows, log_pi = toy_system(rng, updates=1, refresh=3)
    states, alike = rows.observations[:8], []
    for _ in range(6):
        empowerment.learn(rows, log_pi, rng)
        alike.append(torch.equal(empowerment.phi(states), empowerment.phi_target(states)))
    assert alike == [False, False, True] * 2
