"""The built-in tasks are what the docs say."""

import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env

import eairl
from eairl.envs import make_batch
from eairl.envs.registry import TASKS

ANTS = ["eairl/Ant-v0", "eairl/DisabledAnt-v0", "eairl/CirclingAnt-v1", "eairl/DisabledCirclingAnt-v1"]
RIGHT, LEFT = "eairl/PointMazeRight-v0", "eairl/PointMazeLeft-v0"
OURS = [*ANTS, RIGHT, LEFT, "eairl/HeavyPendulum-v0", "eairl/DisabledHalfCheetah-v0"]


def started(name, count=1):
    batch = make_batch(name, count)
    batch.reset(range(count))
    return batch


@pytest.mark.filterwarnings("ignore:.*(infinity|symmetric and normalized)")  # true of Gymnasium's own tasks too
@pytest.mark.parametrize("name", list(TASKS))
def test_passes_gymnasiums_checker(name):
    env = gymnasium.make(name) if name in OURS else eairl.make_env(name)
    check_env(env.unwrapped, skip_render_check=True)


@pytest.mark.parametrize("name", OURS)
def test_gymnasium_make_plays_the_batched_episode_and_only_time_ends_it(name):
    env = gymnasium.make(name)
    push = 0.7 * env.action_space.high
    (episode,) = eairl.record(lambda _: push, name, 1, threads=1).episodes
    first, _ = env.reset(seed=episode.seed)
    observations, rewards, terminated, truncated, _ = zip(*(env.step(a) for a in episode.actions), strict=True)
    np.testing.assert_array_equal([first, *observations], episode.observations)
    np.testing.assert_array_equal(rewards, episode.rewards)
    assert not any(terminated) and not episode.terminated
    assert truncated.index(True) == len(episode) - 1


@pytest.mark.parametrize("name", ANTS)
def test_the_ants_body_clock_and_starts(name):
    batch = started(name, 100)
    sim, model = batch.simulator, batch.simulator.model
    assert (batch.horizon, model.opt.timestep, sim.dt) == (300 if "Circling" in name else 500, 0.01, 0.05)
    assert (model.geom_friction == [1.5, 0.5, 0.5]).all()
    assert batch.observations.shape == (100, 27)
    np.testing.assert_array_equal(batch.observations, np.hstack([sim.qpos[:, 2:], sim.qvel]))
    assert 0.099 < abs(sim.qpos - model.qpos0).max() <= 0.1
    assert sim.qvel.std() == pytest.approx(0.1, rel=0.1) and abs(sim.qvel).max() > 0.2


@pytest.mark.parametrize(("healthy", "disabled", "short", "weak"), [(*ANTS[:2], 0.5, 1), (*ANTS[2:], 0.7, 9)])
def test_the_disabled_ant_has_two_short_weak_legs_on_the_minus_y_side(healthy, disabled, short, weak):
    before, after = (make_batch(name, 1).simulator.model for name in (healthy, disabled))
    for leg, length, gear in [(1, 1, 30), (2, 1, 30), (3, short, weak), (4, short, weak)]:
        assert (after.body(f"aux_{leg}").pos[1] < 0) == (leg > 2)
        for joint in (after.joint(f"hip_{leg}"), after.joint(f"ankle_{leg}")):
            geom, motor = after.body_geomadr[joint.bodyid[0]], after.actuator_trnid[:, 0].tolist().index(joint.id)
            assert after.geom_size[geom, :2] == pytest.approx(before.geom_size[geom, :2] * [1, length])
            assert before.actuator_gear[motor, 0] * before.actuator_gainprm[motor, 0] == 30
            assert after.actuator_gear[motor, 0] * after.actuator_gainprm[motor, 0] == pytest.approx(gear)
        shin = after.joint(f"ankle_{leg}").bodyid[0]
        assert after.body_pos[shin] == pytest.approx(length * before.body_pos[shin])


@pytest.mark.parametrize("name", ANTS)
def test_the_ants_reward(name):
    sim, actions = started(name, 2).simulator, np.full((2, 8), 0.5)
    before = sim.qpos[:, :2].copy()
    sim.step(actions)
    assert sim.velocity == pytest.approx((sim.qpos[:, :2] - before) / 0.05)

    sim.qpos[:, 2:7] = [[0.21, 0.5**0.5, 0, 0, 0.5**0.5], [0.19, 1, 0, 0, 0]]  # facing +y; too low, and facing +x
    sim.velocity[:], sim.qvel[:, 5] = [1, 2], [1.2, 0.1]
    progress = np.array([2, 1 - 1.1] if "Circling" in name else [1, 1])
    assert sim.task.reward(sim, actions) == pytest.approx(progress - 0.02 - [0, 1])
    assert not sim.task.terminated(sim).any()


@pytest.mark.parametrize("name", [RIGHT, LEFT])
def test_the_mazes_ball_starts_and_reward(name):
    batch = started(name, 50)
    sim, model = batch.simulator, batch.simulator.model
    assert (batch.horizon, model.opt.timestep, sim.dt) == (100, 0.01, 0.05)
    assert model.body("ball").mass[0] == pytest.approx(1000 * 4 / 3 * np.pi * 0.03**3)
    assert (model.dof_damping == 1).all() and not model.opt.gravity.any() and (model.geom_condim == 1).all()
    assert sim.action_space == gymnasium.spaces.Box(-1, 1, (2,))
    assert (batch.observations == [0.3, 0]).all() and 0.009 < abs(sim.qvel).max() <= 0.01
    step = batch.step(np.tile([0.6, 0.8], (50, 1)))
    assert step.rewards == pytest.approx(-np.linalg.norm(step.next_observations - [0.3, 0.5], axis=1) - 0.001)


@pytest.mark.parametrize(("name", "reached"), [(RIGHT, [0.55, 0.25, 0.25]), (LEFT, [0.25, 0.25, 0.55])])
def test_the_mazes_walls_stop_the_ball(name, reached):
    batch = started(name, 6)
    batch.simulator.qpos[:3, 0] = [0.14, 0.3, 0.46]
    for _ in range(50):
        batch.step(0.3 * np.array([[0, 1], [0, 1], [0, 1], [0, -1], [-1, 0], [1, 0]]))
    assert batch.observations[:3, 1] == pytest.approx(reached, abs=0.005)
    assert batch.observations[[3, 4, 5], [1, 0, 0]] == pytest.approx([-0.05, -0.05, 0.55], abs=0.005)


def test_the_disabled_cheetah_is_the_stock_one_without_its_back_thigh_and_shin():
    disabled, stock = started("eairl/DisabledHalfCheetah-v0"), started("HalfCheetah-v5")
    for actions in np.random.default_rng(0).uniform(-1, 1, (20, 1, 6)):
        disabled.step(actions)
        stock.step(actions * [0, 0, 1, 1, 1, 1])
    np.testing.assert_allclose(disabled.observations, stock.observations, atol=1e-9)


@pytest.mark.parametrize("name", ["Pendulum-v1", "HalfCheetah-v5", "eairl/Ant-v0"])
def test_a_state_restored_from_its_observation_has_the_same_successor(name):
    played, restored = started(name, 2), make_batch(name, 2)
    actions = np.full((2, played.layout.action_size), 0.5)
    played.step(actions)
    assert restored.simulator.restore(played.observations)
    for found, expected in zip(restored.step(actions)[:2], played.step(actions)[:2], strict=True):
        np.testing.assert_allclose(found, expected, atol=1e-4)


def test_the_maze_hides_its_velocity_and_so_cannot_be_restored():
    batch = started(RIGHT)
    assert not batch.simulator.restore(batch.observations)
