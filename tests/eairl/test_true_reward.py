"""The true reward reaches experts and curves, and nothing else."""

from dataclasses import replace

import numpy as np
import pytest

import eairl
from eairl.envs import BatchEnv
from eairl.irl.methods import METHODS


@pytest.fixture
def with_noise(monkeypatch):
    """From the call on, every environment pays noise. Returns the demonstrations, if any, with noise too."""
    step = BatchEnv.step

    def switch_on(demos=None, sign=1):
        rng = np.random.default_rng(0)
        monkeypatch.setattr(
            BatchEnv, "step", lambda env, a: step(env, a)._replace(rewards=sign * rng.normal(0, 99, len(a)))
        )
        return demos and replace(
            demos, episodes=[replace(e, rewards=rng.normal(0, 99, len(e))) for e in demos.episodes]
        )

    return switch_on


def returns(result):
    return [row["return_mean"] for row in result.curve]


@pytest.mark.parametrize("method", METHODS)
def test_noise_changes_no_weight_in_train(learn, demos_of, saved_bytes, with_noise, method):
    plain = learn(method, "CartPole-v1")
    noisy = learn(method, "CartPole-v1", demos=with_noise(demos_of("CartPole-v1")))
    assert saved_bytes(noisy) == saved_bytes(plain)
    assert returns(noisy) != returns(plain)


def test_noise_changes_no_weight_in_a_transfer_with_restarts(learn, pendulum_reward, saved_bytes, with_noise):
    env = eairl.env_ref("eairl/HeavyPendulum-v0", {"max_episode_steps": 10})
    arguments = (pendulum_reward, env, {"search.restarts": 2, "search.scouts": 2})
    plain = learn(*arguments)
    for sign in (1, -1):  # whichever candidate one noise favours, its opposite favours another
        with_noise(sign=sign)
        noisy = learn(*arguments)
        assert saved_bytes(noisy) == saved_bytes(plain)
        assert returns(noisy) != returns(plain)


def test_noise_does_change_an_expert(learn, saved_bytes, with_noise):
    plain = saved_bytes(learn("expert"))
    with_noise()
    assert saved_bytes(learn("expert")) != plain


def test_a_true_reward_of_nan_does_not_stop_training(learn, demos_of, monkeypatch):
    demos, step = demos_of("CartPole-v1"), BatchEnv.step
    monkeypatch.setattr(BatchEnv, "step", lambda env, a: step(env, a)._replace(rewards=np.full(len(a), np.nan)))
    assert [set(returns(learn(method, demos.env))) for method in ("eairl", "bc")] == [{None}, {None}]
