"""The tasks with several aims pay what the docs say."""

import numpy as np
import pytest

import eairl
from eairl.envs import make_batch
from eairl.envs.suite import pilots


@pytest.mark.parametrize(
    ("name", "state", "expected"),
    [
        # The arm points along x, and its tip is 0.21 from the origin.
        ("Reach", {"joint0_cos": 1, "joint1_cos": 1, "goal_x": 0.18, "goal_y": 0.04}, -0.05 - 0.3 * 0.5),
        ("Arm", {"goal_x": 0.3, "goal_y": 0.4, "goal_z": 0.3}, -0.5),
        ("Push", {"hand_x_pos": -0.2, "goal_x": 0.3, "goal_y": 0.4}, -0.5 - 0.3 * 0.2 - 0.01 * 0.5),
        ("CrouchingCheetah", {"rootz_pos": -0.15}, -0.5 - 6 * 0.1 - 0.05 * 1.5),
        ("CommandedCheetah", {"command": -1}, -2.5 - 0.05 * 1.5),
    ],
)
def test_the_reward_of_a_restored_state(name, state, expected):
    sim = make_batch(f"eairl/{name}-v0", 1).simulator
    assert state.keys() <= set(sim.layout.observation_names)
    assert sim.restore(np.array([[state.get(column, 0.0) for column in sim.layout.observation_names]]))
    sim.velocity[:, 0] = 1.5
    assert sim.task.reward(sim, np.full((1, sim.layout.action_size), 0.5)) == pytest.approx([expected])


@pytest.mark.parametrize(
    ("name", "place", "velocity", "expected"),
    [
        ("Course", [1, 0.5], [0, 0], -0.5),
        ("Course", [0, 0], [0, 0], -1 - 15 * (1 - 0.1 / 0.45)),
        ("Ring", [0, 0.6], [-1, 0], 0),
        ("Ring", [1, 0], [5, -1], -2 - 3 * 0.4),
    ],
)
def test_the_points_reward(name, place, velocity, expected):
    sim = make_batch(f"eairl/{name}-v0", 1).simulator
    sim.qpos[:], sim.qvel[:] = place, velocity
    assert sim.task.reward(sim, np.full((1, 2), 0.5)) == pytest.approx([expected - 0.02 * 0.5], abs=1e-5)


def test_the_arms_pilot_reaches_each_goal():
    for episode in eairl.record(pilots.arm, "eairl/Arm-v0", 5, threads=1).episodes:
        assert episode.rewards[-10:].mean() > -0.02


def test_the_cars_pilot_fails_where_the_motor_is_reversed():
    names = ("MountainCarContinuous-v0", "eairl/ReversedCar-v0")
    assert [eairl.record(pilots.car, name, 1, threads=1).episodes[0].terminated for name in names] == [True, False]
