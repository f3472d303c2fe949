"""A user's own module, and a user's own robot on the batched path."""

import gymnasium
import numpy as np
import pytest

import eairl
from eairl.envs import make_batch
from eairl.envs.mujoco_simulator import MujocoSimulator

MODULE = """
import gymnasium
gymnasium.register("Moon-v0", "gymnasium.envs.classic_control:PendulumEnv", max_episode_steps=7, kwargs={"g": 1.6})
"""
SLED = """
<mujoco>
  <option timestep="0.01"/>
  <worldbody><body><joint name="rail" type="slide" axis="1 0 0"/><geom size="0.1" mass="1"/></body></worldbody>
  <actuator><motor joint="rail" ctrlrange="-2 2"/></actuator>
</mujoco>"""


class Sled(eairl.MujocoTask):
    xml, horizon, position_noise, velocity_noise = "sled.xml", 20, 0, 0
    fields = ("xpos",)

    def observe(self, sim):
        return np.hstack([sim.data["xpos"][:, 1, :1], sim.qvel, sim.velocity])

    def reward(self, sim, actions):
        return sim.qvel[:, 0]  # a view of the live state

    def terminated(self, sim):
        return sim.qvel[:, 0] > 0.55


@pytest.fixture
def sled(users_folder):
    (users_folder / "sled.xml").write_text(SLED)
    eairl.register_task("Sled-v0", Sled())
    return "Sled-v0"


@pytest.mark.parametrize("module", ["moon_envs", "json"])
def test_module_and_id_imports_the_users_file_even_if_a_library_has_its_name(users_folder, module, learn):
    (users_folder / f"{module}.py").write_text(MODULE)
    result = learn("expert", eairl.env_ref(f"{module}:Moon-v0", {"g": 3.7}))
    assert result.env == eairl.EnvRef(id="Moon-v0", kwargs={"g": 3.7})
    assert eairl.make_env(result.env).unwrapped.g == 3.7
    assert eairl.evaluate(result.policy, result.env, 2).length_mean == 7
    assert hasattr(__import__("json"), "loads")


def test_an_id_that_came_from_a_file_imports_nothing(users_folder):
    (users_folder / "moon_envs.py").write_text(MODULE)
    with pytest.raises(eairl.EairlError, match="Unknown environment"):
        eairl.make_env(eairl.EnvRef(id="moon_envs:Moon-v0"))
    assert "Moon-v0" not in gymnasium.registry


@pytest.mark.parametrize(
    ("name", "kwargs", "message"),
    [
        ("pendulum-v1", {}, "Did you mean 'Pendulum-v1'"),
        ("absent_envs:Moon-v0", {}, "Cannot import 'absent_envs'"),
        ("envs/moon.py:Moon-v0", {}, "not a module name"),
        ("Pendulum-v1", {"mass": 2}, "Cannot make Pendulum-v1: .*'mass'"),
        ("Pendulum-v1", {"max_episode_steps": 0}, "whole number above 0"),
    ],
)
def test_an_environment_that_cannot_be_made_is_refused(users_folder, name, kwargs, message):
    with pytest.raises(eairl.EairlError, match=message):
        eairl.make_env(eairl.env_ref(name, kwargs))


def test_a_robot_is_paid_for_each_step_as_it_was_taken(sled):
    assert isinstance(make_batch(sled, 2).simulator, MujocoSimulator)
    (episode,) = eairl.record(lambda _: [2.0], sled, 1).episodes
    assert episode.terminated
    assert episode.rewards == pytest.approx([0.1, 0.2, 0.3, 0.4, 0.5, 0.6])


def test_a_robots_new_episode_shows_nothing_of_the_last(sled):
    batch = make_batch(sled, 1)
    batch.reset()
    steps = [batch.step(np.array([[2.0]])) for _ in range(6)]
    assert steps[-1].terminated.all() and (steps[-1].next_observations > 0).all()
    assert not batch.observations.any()


def test_a_reward_learned_on_a_robot_moves_to_its_changed_world(sled, learn):
    reward = learn("eairl", sled, demos=eairl.record(lambda _: [0.5], sled, 3)).reward
    heavy = eairl.env_ref(sled, world={"mass": 4})
    assert learn(reward, heavy).env == heavy
    assert eairl.evaluate(None, heavy, 4).length_mean == 20
    assert eairl.record(lambda _: [2.0], heavy, 1).episodes[0].rewards[0] == pytest.approx(0.025)


def test_a_reward_of_the_wrong_shape_is_named(sled, monkeypatch):
    monkeypatch.setattr(Sled, "reward", lambda self, sim, actions: sim.qvel)
    with pytest.raises(eairl.EairlError, match=r"Sled.reward must give one value for each copy.*\(2, 1\)"):
        eairl.record(lambda _: [0.0], sled, 2)


def test_a_robots_recording_replays(sled, tmp_path):
    eairl.save_demos(eairl.record(lambda _: [0.5], sled, 2), tmp_path / "demos")
    assert eairl.inspect_demos(tmp_path / "demos", replay=True)["replay"]["matches"]
