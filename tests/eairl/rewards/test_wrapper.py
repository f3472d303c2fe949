"""`LearnedReward` around one environment, and around many."""

import copy
from contextlib import closing

import gymnasium
import numpy as np
import pytest
from gymnasium.envs.classic_control import CartPoleEnv
from gymnasium.vector import AutoresetMode

import eairl
from eairl.envs import describe_env
from eairl.rewards.formula import Ends, Formula
from eairl.rewards.network import NetworkReward
from eairl.rewards.terms import Term

CART, CLOCK = "CartPole-v1", "tests/Clock-v0"
TERMS = (Term(weight=-3, of="pole_pos", at=0), Term(weight=-1, of="action_change"))
REWARDS = {
    "formula": Formula(TERMS, ends=Ends(failure=-2)),
    "network": NetworkReward(describe_env(CART).layout, (4,), ["pole_pos", "push_left"]),
}


@pytest.mark.parametrize(("gamma", "later_steps"), [(0.75, 3), (1, 5 - 3)])
def test_a_formula_is_paid_for_the_state_reached_and_for_the_steps_after_a_true_end(gamma, later_steps):
    reward = Formula((Term(weight=1, of="obs_1"), Term(weight=-10, of="action_change")), ends=Ends(failure=-2))
    env = eairl.LearnedReward(gymnasium.make(CLOCK, can_end=True, disable_env_checker=True), reward, gamma)
    for _ in range(2):
        env.reset(seed=0)
        assert [env.step(action)[1] for action in (0, 0, 1)] == [1, 2, 3 - 10 - 2 * later_steps]
    assert type(copy.deepcopy(env)) is eairl.LearnedReward


@pytest.mark.parametrize(("gamma", "message"), [(1, "no time limit"), (1.5, "from 0 to 1")])
def test_a_gamma_that_gives_no_finite_return_is_refused(gamma, message):
    with pytest.raises(eairl.EairlError, match=message):
        eairl.LearnedReward(CartPoleEnv(), Formula(()), gamma)


@pytest.mark.parametrize("kind", REWARDS)
@pytest.mark.parametrize(
    ("how", "mode"), [*(("sync", mode) for mode in AutoresetMode), ("async", AutoresetMode.NEXT_STEP)]
)
def test_a_vector_environment_is_paid_as_its_copies_would_be(kind, how, mode):
    def wrap(env):
        return eairl.LearnedReward(env, REWARDS[kind], gamma=0.5)

    options = {"vector_kwargs": {"autoreset_mode": mode}, "max_episode_steps": 20}
    outside, inside = (
        wrap(gymnasium.make_vec(CART, 3, how, **options)),
        gymnasium.make_vec(CART, 3, "sync", wrappers=[wrap], **options),
    )
    ends = np.zeros(2)
    with closing(outside):
        for env in (outside, inside):
            env.reset(seed=0)
        for actions in np.random.default_rng(0).integers(2, size=(80, 3)):
            (_, paid, terminated, truncated, info), expected = outside.step(actions), inside.step(actions)[1]
            np.testing.assert_allclose(paid, expected, atol=1e-6)
            assert set(info["true_reward"]) <= {0, 1}
            ends += terminated.sum(), truncated.sum()
            if mode == AutoresetMode.DISABLED and (terminated | truncated).any():
                for env in (outside, inside):
                    env.reset(options={"reset_mask": terminated | truncated})
    assert ends.all()


def test_an_environments_own_vector_class_is_wrapped():
    env = eairl.LearnedReward(gymnasium.make_vec(CART, 2), REWARDS["formula"])
    env.reset(seed=0)
    seen, paid, *_ = env.step(np.array([0, 1]))
    assert paid == pytest.approx(-3 * abs(seen[:, 2]))
