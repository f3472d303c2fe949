import threading
from dataclasses import replace

import gymnasium
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from eairl import EnvRef, Policy, env_ref
from eairl.envs import describe_env
from eairl.rewards import epic
from eairl.rewards.epic import EpicUndefinedError, canonical, measure_coverage, pearson_distance


@pytest.fixture(autouse=True)
def few_transitions(monkeypatch):
    monkeypatch.setattr(epic, "COPIES", 8)
    monkeypatch.setattr(epic, "MOMENTS", 6)


def pendulum_reward(observations, actions):
    cos, sin, speed = observations.T
    return -(np.arctan2(sin, cos) ** 2 + 0.1 * speed**2 + 0.001 * actions[:, 0] ** 2)


def test_pearson_distance_by_hand():
    first = np.array([1.0, 0, -1, 0])
    assert pearson_distance(first, np.array([0.0, 1, 0, -1])) == pytest.approx(0.5**0.5)
    assert pearson_distance(first, np.array([1.0, -1, 0, 0])) == pytest.approx(0.5)  # ρ = ½


@settings(derandomize=True, max_examples=25, deadline=None)
@given(st.integers(0, 2**32), st.floats(0.1, 1))
def test_the_short_form_is_the_papers_canonical_form_less_a_constant(seed, gamma):
    table = np.random.default_rng(seed).normal(size=(5, 3))
    reward = np.broadcast_to(table[:, :, None], (5, 3, 5))
    leaving = reward.mean(axis=(1, 2))
    papers = reward + gamma * leaving[None, None, :] - leaving[:, None, None] - gamma * reward.mean()
    states, actions, successors = np.indices(reward.shape).reshape(3, -1)
    ours = canonical(table[states, actions], table.mean(axis=1)[states], table.mean(axis=1)[successors], gamma)
    assert np.ptp(ours - papers.ravel()) < 1e-12


def test_scale_and_shift_cost_nothing_and_other_rewards_are_far():
    coverage = measure_coverage("Pendulum-v1")
    assert coverage.distance(lambda s, a: 3 * pendulum_reward(s, a) + 7) < 1e-3
    assert coverage.distance(lambda s, a: -pendulum_reward(s, a)) > 0.999
    assert 0.5 < coverage.distance(lambda s, a: a[:, 0]) < 0.87


def test_the_policy_shapes_the_coverage_and_the_seed_fixes_it():
    policy = Policy(describe_env("Pendulum-v1").layout, (4,))
    first, again = (measure_coverage("Pendulum-v1", policy) for _ in range(2))
    assert np.array_equal(first.true_canonical, again.true_canonical)
    followed = np.isclose(first.actions, policy.act(first.observations), atol=1e-6).mean()
    assert 0.3 < followed < 0.7


def test_the_maze_is_measured_although_its_observations_hide_the_velocity():
    coverage = measure_coverage("eairl/PointMazeRight-v0")
    assert coverage.distance(lambda s, a: -np.hypot(*(s - (0.3, 0.5)).T)) < 0.25
    assert coverage.distance(lambda s, a: -s[:, 1]) > 0.8


@pytest.mark.parametrize(("env", "same"), [("Pendulum-v1", {"g": 10.0}), ("Hopper-v5", {"frame_skip": 4})])
def test_copies_of_gymnasiums_classes_agree_with_the_batched_path(env, same, monkeypatch):
    monkeypatch.setattr(epic, "COPIES", 3)
    batched = env_ref(env, {"max_episode_steps": 5})
    expected, copied = measure_coverage(batched), measure_coverage(env_ref(batched, same))
    assert len(copied.actions) == 3 * 4  # the fifth step ends the episode
    np.testing.assert_allclose(copied.true_canonical, expected.true_canonical, atol=1e-4)


def test_a_constant_reward_has_no_distance():
    coverage = measure_coverage("Pendulum-v1")
    with pytest.raises(EpicUndefinedError, match="constant"):
        coverage.distance(lambda s, a: np.ones(len(s)))
    with pytest.raises(EpicUndefinedError, match="constant"):
        replace(coverage, true_canonical=np.zeros(len(coverage.actions))).distance(pendulum_reward)


class Unrepeatable(gymnasium.Env):
    observation_space = action_space = gymnasium.spaces.Box(-1, 1, (1,))
    outside = np.random.default_rng(0)

    def __init__(self, locked):
        self.lock = threading.Lock() if locked else None

    def reset(self, *, seed=None, options=None):
        return np.zeros(1, np.float32), {}

    def step(self, action):
        return action, self.outside.random(), False, False, {}


@pytest.mark.parametrize(("locked", "reason"), [(True, "cannot be copied"), (False, "does not pay what it pays")])
def test_an_environment_that_cannot_be_forked_gets_no_figure(locked, reason, monkeypatch):
    spec = gymnasium.envs.registration.EnvSpec("Unrepeatable-v0", Unrepeatable, max_episode_steps=5)
    monkeypatch.setitem(gymnasium.registry, spec.id, spec)
    with pytest.raises(EpicUndefinedError, match=reason):
        measure_coverage(EnvRef(id=spec.id, kwargs={"locked": locked}))
