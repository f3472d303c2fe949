"""The names of a Gymnasium environment's columns."""

import gymnasium
import numpy as np
import pytest
from gymnasium.envs.classic_control import CartPoleEnv

import eairl
from eairl.envs import describe_env
from eairl.envs.stock_columns import STOCK_COLUMNS


@pytest.mark.filterwarnings("ignore::DeprecationWarning")
@pytest.mark.parametrize("name", STOCK_COLUMNS)
def test_every_stock_column_has_a_name(name):
    if "Lander" in name:
        pytest.importorskip("Box2D")
    layout = describe_env(name).layout
    assert not layout.numbered and "action_0" not in layout.action_names


@pytest.mark.parametrize(
    ("name", "read"),
    [
        ("Acrobot-v1", lambda env: {"shoulder_sin": np.sin(env.state[0]), "elbow_vel": env.state[3]}),
        ("Reacher-v5", lambda env: {"joint1_sin": np.sin(env.data.qpos[1]), "goal_y": env.goal[1]}),
        ("Pusher-v5", lambda env: {"elbow_flex_vel": env.data.joint("r_elbow_flex_joint").qvel[0]}),
        ("InvertedDoublePendulum-v5", lambda env: {"pole2_sin": np.sin(env.data.joint("hinge2").qpos[0])}),
    ],
)
def test_a_name_says_what_its_column_holds(name, read):
    env = eairl.make_env(name)
    seen = dict(zip(describe_env(name).layout.observation_names, env.reset(seed=0)[0], strict=True))
    expected = read(env.unwrapped)
    assert {key: seen[key] for key in expected} == pytest.approx(expected)


def test_keyword_arguments_keep_the_names_unless_they_change_the_columns():
    assert describe_env(eairl.env_ref("Pendulum-v1", {"g": 5.0})).layout == describe_env("Pendulum-v1").layout
    assert describe_env(
        eairl.env_ref("Hopper-v5", {"exclude_current_positions_from_observation": False})
    ).layout.numbered


class Cart(CartPoleEnv):
    observation_names = ("x", "vx", "tilt", "spin")


def test_an_environment_names_its_own_columns_or_is_given_names(users_folder):
    gymnasium.register("Cart-v0", Cart)
    layout = describe_env("Cart-v0").layout
    assert (layout.observation_names, layout.action_names) == (Cart.observation_names, ("action_0", "action_1"))
    eairl.register_task("Cart-v0", action_names=["back", "forth"])
    layout = describe_env("Cart-v0").layout
    assert (layout.observation_names, layout.action_names) == (Cart.observation_names, ("back", "forth"))


@pytest.mark.parametrize(
    ("names", "message"),
    [(["a", "b"], "2 names for 4 columns"), (list("abca"), "2 columns are named 'a'"), ("abcd", "a list of names")],
)
def test_names_that_do_not_fit_are_refused(users_folder, names, message):
    eairl.register_task("CartPole-v1", observation_names=names)
    with pytest.raises(eairl.EairlError, match=message):
        describe_env("CartPole-v1")
