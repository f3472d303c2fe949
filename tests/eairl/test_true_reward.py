"""The true reward reaches experts and curves, and nothing else."""

from dataclasses import replace

import numpy as np
import pytest

from eairl.envs import BatchEnv
from eairl.irl.methods import METHODS


@pytest.fixture
def with_noise(monkeypatch):
    """From the call on, every environment pays noise. Returns the demonstrations, if any, with noise too."""
    rng, step = np.random.default_rng(0), BatchEnv.step

    def switch_on(demos=None):
        monkeypatch.setattr(BatchEnv, "step", lambda env, a: step(env, a)._replace(rewards=rng.normal(0, 99, len(a))))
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


@pytest.mark.parametrize("seed", [0, 1])
def test_noise_changes_no_weight_in_a_transfer_with_restarts(learn, pendulum_reward, saved_bytes, with_noise, seed):
    arguments = (pendulum_reward, "eairl/HeavyPendulum-v0", {"search.restarts": 4, "ppo.envs": 1, "ppo.rollout": 128})
    plain = learn(*arguments, seed=seed)
    with_noise()
    noisy = learn(*arguments, seed=seed)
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
