"""Each loss, logit and payment against numbers worked out by hand."""

import math

import numpy as np
import pytest
import torch
from gymnasium import spaces

from eairl.envs import Layout
from eairl.irl.airl import AIRL
from eairl.irl.discriminator import absorbing_logit, logistic_loss
from eairl.irl.eairl import EAIRL
from eairl.irl.empowerment import InverseModel, information_loss
from eairl.irl.gail import GAIL
from eairl.irl.penalties import between, gradient_penalty, sparsity_penalty
from eairl.irl.settings import TrainSettings
from eairl.rewards.network import NetworkReward
from eairl.rl.rollout import Rollout, Transitions
from eairl.settings import resolve

LINE = spaces.Box(-9, 9, (1,))
LAYOUT = Layout.of(LINE, LINE)
LOG_3, LOG_UNIT_NORMAL = math.log(3), -0.5 * math.log(2 * math.pi)
# Twice the step from s = 1 to s′ = 3 by a = 0.5: the second time it is a true end.
ROWS = Transitions(torch.ones(2, 1), torch.full((2, 1), 0.5), torch.full((2, 1), 3.0), torch.tensor([0.0, 1]))
LOG_PI = torch.tensor([-1.0, -2])
ROLLOUT = Rollout(ROWS, torch.zeros(2, 1), ROWS.actions, LOG_PI, np.array([[False, True]]), None)


@torch.no_grad()
def make_linear(network, weights):
    network.weights[0].copy_(torch.tensor(weights))


def discriminator(kind, overrides=None):
    """With r = s + 2a = 2, γ = 0.5 and log π at weight 0.1."""
    linear = {"discriminator.hidden": [], "empowerment.hidden": []}
    settings = resolve(TrainSettings, linear, {"ppo.gamma": 0.5, "discriminator.log_policy_weight": 0.1}, overrides)
    reward = NetworkReward(LAYOUT, [], ["obs_0", "action_0"])
    make_linear(reward.network, [[1.0], [2.0]])
    return kind(reward, settings, np.random.default_rng(0))


def test_the_logistic_loss():
    # D is 3/4 and 1/2 on the expert's rows, and 3/4 on the policy's.
    loss = logistic_loss(torch.tensor([LOG_3, 0]), torch.tensor([LOG_3]))
    assert loss.item() == pytest.approx(-(math.log(0.75) + math.log(0.5)) / 2 - math.log(0.25))


def test_the_absorbing_logit_is_the_log_ratio_of_true_ends():
    assert absorbing_logit(0.1, 0.3) == pytest.approx(-LOG_3, abs=1e-3)
    assert absorbing_logit(0, 0) == 0 and -10 < absorbing_logit(0, 1) < -5


def test_the_information_loss():
    assert information_loss(torch.tensor([1.0, 0]), LOG_PI, torch.tensor([1.0, 5])).item() == (1 + 9) / 2


def test_the_penalties():
    gradients = torch.tensor([[1.0, 0, 2], [7, 0, -2]])
    assert gradient_penalty(gradients).item() == (5 + 53) / 2
    assert sparsity_penalty(gradients).item() == pytest.approx(5 + 0 + 2, abs=1e-3)
    assert discriminator(GAIL).reward.input_gradients(torch.zeros(1, 2)).tolist() == [[1, 2]]
    points = between(torch.zeros(50, 2), torch.tensor([[1.0, 2]] * 50), np.random.default_rng(0))
    assert (points[:, 1] == 2 * points[:, 0]).all() and 0 <= points.min() < 0.1 < 1.8 < points.max() <= 2


def test_the_inverse_models_mean_learns_by_squared_error_and_its_spread_by_likelihood():
    model = InverseModel(LAYOUT, (), np.random.default_rng(0))
    make_linear(model.network, [[0.5, 0], [1, 0]])  # the mean is 0.5 s + (s′ − s) = 2.5, and the spread 1
    log_q, loss = model(ROWS)
    assert log_q.tolist() == pytest.approx([LOG_UNIT_NORMAL - 2] * 2)
    assert loss.item() == pytest.approx(4 - 0.1 * (LOG_UNIT_NORMAL - 2))
    assert torch.autograd.grad(loss, model.network.biases[0])[0].tolist() == pytest.approx([2 * 2, -0.1 * (4 - 1)])


@torch.no_grad()
def test_gail_pays_minus_log_one_minus_d():
    payout = discriminator(GAIL).pay(ROLLOUT, LOG_PI)
    assert payout.rewards == pytest.approx(math.log(1 + math.e**2))
    assert payout.absorbing_reward == pytest.approx(math.log(2))


@torch.no_grad()
def test_airl_pays_f_minus_log_pi_and_trains_g_and_h():
    airl = discriminator(AIRL)
    make_linear(airl.potential, [[4.0]])
    assert airl.pay(ROLLOUT, LOG_PI).rewards == pytest.approx([2 + 6 - 4 + 0.1, 2 - 4 + 0.2])
    assert set(airl.trained_parameters()) == {*airl.reward.parameters(), *airl.potential.parameters()}


@pytest.mark.parametrize(("shaping", "added"), [("potential", 0), ("next_state", 4)])
@torch.no_grad()
def test_eairl_shapes_with_empowerment_and_trains_r_alone(shaping, added):
    eairl = discriminator(EAIRL, {"empowerment.shaping": shaping, "empowerment.weight": 0.5})
    make_linear(eairl.empowerment.potential, [[4.0]])  # Φ(s) = 4
    make_linear(eairl.empowerment.target, [[2.0]])  # Φ′(s′) = 6
    make_linear(eairl.empowerment.inverse_model.network, [[0.5, 0], [0, 0]])  # its mean is the action
    logits = np.array([2 + 3 - 4 + 0.1, 2 - 4 + 0.2])
    assert eairl.logits(ROWS, LOG_PI).numpy() == pytest.approx(logits)
    payout = eairl.pay(ROLLOUT, LOG_PI)
    assert payout.rewards == pytest.approx(logits + added)
    assert set(eairl.trained_parameters()) == set(eairl.reward.parameters())

    with torch.enable_grad():
        log_pi = torch.tensor([LOG_UNIT_NORMAL - 1], requires_grad=True)
        loss = payout.policy_loss(torch.tensor([1]), log_pi)
        assert loss.item() == pytest.approx(0.5 * (1 - 4) ** 2)
        assert torch.autograd.grad(loss, log_pi)[0].item() == pytest.approx(3)


def test_clonings_loss_is_the_experts_negative_log_likelihood(learn):
    result = learn("bc", "tests/Clock-v0", {"bc.learning_rate": 1e-12})
    assert result.curve[-1]["cloning_loss"] == pytest.approx(math.log(2), abs=0.03)  # it starts undecided
