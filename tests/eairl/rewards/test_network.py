"""A reward's named inputs, and its use in other environments and under other trainers."""

import gymnasium
import numpy as np
import pytest
import torch

import eairl
from eairl.envs import Layout, describe_env
from eairl.envs.spaces import flatten_rows
from eairl.rewards.network import NetworkReward
from eairl.rl.networks import one_torch_thread

CORRIDOR = "tests/Corridor-v0"
CLUTTERED = eairl.EnvRef(id=CORRIDOR, kwargs={"clutter": 2})


def linear_reward(env, weights):
    reward = NetworkReward(describe_env(env).layout, [], list(weights))
    with torch.no_grad():
        reward.network.weights[0][:, 0] = torch.tensor(list(weights.values()))
    return reward


def test_inputs_are_ranked_by_their_share_of_the_gradient():
    reward = linear_reward("Pendulum-v1", {"cos": 1.0, "sin": 0.0, "torque": -3.0})
    reward.measure_sensitivity(torch.zeros(4, 3))
    assert reward.ranked_inputs() == [("torque", 0.75), ("cos", 0.25), ("sin", 0)]


@pytest.mark.parametrize("method", ["eairl_plus", "airl_sa"])
def test_named_inputs_let_a_reward_move_to_another_layout(learn, method):
    demos = eairl.record(lambda seen: -1 if seen["side"] else 1, CLUTTERED, 4)
    reward = learn(method, CLUTTERED, {"reward.inputs": ["place_*"]}, demos).reward
    moved = learn(reward, CORRIDOR).reward
    rows, actions = flatten_rows(demos.observation_space, demos.episodes[0].observations)[:-1], np.zeros(10, int)
    assert moved.inputs == ("place_0",) and reward.values(rows, actions).std() > 0
    np.testing.assert_array_equal(moved.values(rows[:, 2:], actions), reward.values(rows, actions))


def test_a_hoppers_reward_reads_a_walkers_columns_of_the_same_name():
    layout = describe_env("Walker2d-v5").layout
    moved = linear_reward("Hopper-v5", {"rootx_vel": 1.0}).moved_to(layout, "Walker2d-v5")
    assert moved.values(np.arange(17.0)[None], np.zeros((1, 6))).tolist() == [8]


def test_a_free_bodys_velocity_in_its_own_frame():
    names = describe_env("eairl/Ant-v0").layout.observation_names
    seen = {"root_qw": 0.5**0.5, "root_qz": 0.5**0.5, "root_vx": 1, "root_vy": 2}  # it faces +y
    row = np.array([[seen.get(name, 0) for name in names]])
    found = [
        linear_reward("eairl/Ant-v0", {name: 1.0}).values(row, np.zeros((1, 8)))[0]
        for name in ("root_forward", "root_sideways")
    ]
    assert found == pytest.approx([2, -1])


def test_numbered_columns_match_by_position():
    numbered = Layout.of(gymnasium.spaces.Box(-1, 1, (3,)), gymnasium.spaces.Box(-2, 2, (1,)))
    assert linear_reward("Pendulum-v1", {"speed": 1.0}).moved_to(numbered, "it").inputs == ("obs_2",)


@pytest.mark.parametrize(
    ("source", "column", "target", "message"),
    [
        ("Pendulum-v1", "cos", "CartPole-v1", "3 observation columns against 4"),
        ("tests/Clock-v0", "obs_0", "CartPole-v1", "2 observation columns against 4"),
        ("HalfCheetah-v5", "bthigh_pos", "Walker2d-v5", "reads 'bthigh_pos', which Walker2d-v5 lacks"),
    ],
)
def test_a_reward_that_does_not_fit_is_refused(learn, source, column, target, message):
    with pytest.raises(eairl.EairlError, match=message):
        learn(linear_reward(source, {column: 1.0}), target)


def test_the_wrapper_pays_for_the_state_acted_in_and_for_the_steps_after_a_true_end(tmp_path):
    reward = linear_reward("tests/Clock-v0", {"obs_1": 1.0, "action_1": 0.5})
    reward.absorbing.fill_(-2)
    reward.save(tmp_path / "reward.safetensors")
    env = eairl.LearnedReward(gymnasium.make("tests/Clock-v0", can_end=True, disable_env_checker=True), tmp_path, 0.75)
    env.reset(seed=0)
    assert [env.step(0)[1] for _ in range(5)] == [0, 1, 2, 3, 4]
    env.reset()
    assert env.step(1)[1:] == (0.5 - 2 * 3, True, False, {"true_reward": 1})


@one_torch_thread()
def test_stable_baselines3_learns_what_the_wrapper_pays_for_and_not_the_true_reward():
    from stable_baselines3 import PPO

    env = eairl.LearnedReward(eairl.make_env(CORRIDOR, max_episode_steps=5), linear_reward(CORRIDOR, {"action_2": 1.0}))
    flat = gymnasium.wrappers.TransformAction(env, lambda choice: choice - 1, gymnasium.spaces.Discrete(3))
    model = PPO("MultiInputPolicy", flat, 0.01, n_steps=128, n_epochs=4, gamma=0.5, seed=0, device="cpu").learn(384)
    assert {int(model.predict(flat.reset(seed=seed)[0], deterministic=True)[0]) for seed in range(8)} == {2}
