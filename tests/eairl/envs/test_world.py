"""Changed worlds, on the batched path and off it."""

import gymnasium
import mujoco
import numpy as np
import pytest
from gymnasium.envs.mujoco.hopper_v5 import HopperEnv

import eairl
from eairl.envs import make_batch
from eairl.envs.making import batched_task

OFF_THE_PATH = {"ctrl_cost_weight": 1e-3}  # Hopper's default: any keyword argument selects Gymnasium's own class


def hopper_model(world, kwargs=None):
    return make_batch(eairl.env_ref("Hopper-v5", kwargs, world), 1).simulator.model


def play(name, world=None, kwargs=None, steps=8):
    batch = make_batch(eairl.env_ref(name, kwargs, world), 1)
    batch.reset([0])
    return np.concatenate([batch.step(np.full((1, batch.layout.action_size), 0.125))[0] for _ in range(steps)])


@pytest.mark.parametrize(
    ("world", "read", "factors"),
    [
        ({"mass": 2}, lambda m: m.body_mass[1:], [2, 2, 2, 2]),
        ({"mass": {"leg": 2, "foot_joint": 3}}, lambda m: m.body_inertia[1:, 0], [1, 1, 2, 3]),
        ({"length": {"thigh": 0.5}}, lambda m: m.geom_size[1:, 1], [1, 0.5, 1, 1]),
        ({"friction": 0.01}, lambda m: m.geom_friction[:, 0], [0.01] * 5),
        ({"friction": {"floor": 0.01, "foot*": 0.02}}, lambda m: m.geom_friction[:, 0], [0.01, 1, 1, 1, 0.02]),
        ({"damping": 3}, lambda m: m.dof_damping[3:], [3, 3, 3]),
        ({"damping": {"*_joint": 2, "leg_joint": 2}}, lambda m: m.dof_damping[3:], [2, 4, 2]),
        ({"motor": -1}, lambda m: m.actuator_gainprm[:, 0], [-1, -1, -1]),
        ({"motor": {"leg_joint": 0}}, lambda m: m.actuator_gainprm[:, 0], [1, 0, 1]),
        ({"gravity": 0.5}, lambda m: m.opt.gravity[2:], [0.5]),
    ],
)
def test_a_change_scales_its_parts_and_moves_the_robot_alike_on_both_paths(world, read, factors):
    changed, plain = hopper_model(world), hopper_model({})
    assert read(changed) / read(plain) == pytest.approx(factors)
    assert batched_task(eairl.env_ref("Hopper-v5", OFF_THE_PATH)) is None
    on, off = play("Hopper-v5", world, steps=20), play("Hopper-v5", world, OFF_THE_PATH, steps=20)
    np.testing.assert_allclose(on, off, atol=1e-9)
    assert abs(on - play("Hopper-v5", steps=20)).max() > 1e-3


def joint_distances(model):
    data = mujoco.MjData(model)
    mujoco.mj_kinematics(model, data)
    return np.linalg.norm(np.diff(data.xanchor[-3:], axis=0), axis=1)


@pytest.mark.parametrize(("length", "factors"), [({"thigh": 0.5}, [0.5, 1]), ({"leg": 2}, [1, 2]), (0.5, [0.5, 0.5])])
def test_a_limb_of_another_length_brings_the_next_joint_with_it(length, factors):
    assert joint_distances(hopper_model({"length": length})) / joint_distances(hopper_model({})) == pytest.approx(
        factors
    )


def test_a_task_that_has_no_batched_path_can_be_changed():
    assert abs(play("Reacher-v5", {"motor": 0})[:, 6:8]).max() < 0.01 < abs(play("Reacher-v5")[:, 6:8]).max()


@pytest.mark.parametrize(
    ("name", "world", "attributes"),
    [
        ("eairl/HeavyPendulum-v0", {}, {"m": 2}),
        ("eairl/HeavyPendulum-v0", {"mass": 2}, {"m": 4}),
        ("Pendulum-v1", {"length": 2, "gravity": 0.5}, {"l": 2, "g": 5}),
        ("Pendulum-v1", {"motor": 4}, {"m": 0.25}),
    ],
)
def test_a_changed_pendulum_is_gymnasiums_with_those_constants(name, world, attributes):
    theirs = gymnasium.make("Pendulum-v1").unwrapped
    vars(theirs).update(attributes)
    theirs.reset(seed=0)
    np.testing.assert_allclose(play(name, world), [theirs.step(np.array([0.125]))[0] for _ in range(8)], atol=1e-5)


@pytest.mark.parametrize("kwargs", [None, {"width": 64}])
def test_walls_replace_the_mazes_own(kwargs):
    def height(walls):
        env = eairl.env_ref("eairl/PointMazeRight-v0", kwargs, {"walls": walls})
        return eairl.record(lambda _: [0, 0.3], env, 1, threads=1).episodes[0].observations[-1, 1]

    assert [height(walls) for walls in (None, [], [[0, 0.2, 0.6, 0.2]])] == pytest.approx([0.25, 0.55, 0.15], abs=0.005)


@pytest.mark.parametrize(
    ("name", "world", "message"),
    [
        ("Hopper-v5", {"mass": {"thig": 2}}, "part in world.mass 'thig'. Did you mean 'thigh'"),
        ("Hopper-v5", {"mass": 0}, "world.mass=0: .*greater than 0"),
        ("Hopper-v5", {"mass": {"thigh": -1}}, "world.mass.thigh=-1: .*greater than 0"),
        ("Hopper-v5", {"gravty": 2}, "Did you mean 'world.gravity'"),
        ("Hopper-v5", {"walls": []}, "only to the mazes"),
        ("HalfCheetah-v5", {"friction": {"floor": 0.1}}, "changes no contact.*larger"),
        ("Hopper-v5", {"friction": {"floor": 0.5}}, "between geoms 'floor' and 'foot_geom'"),
        ("Swimmer-v5", {"friction": 0.3}, "no contact with friction"),
        ("Swimmer-v5", {"damping": 3, "mass": 2}, "world.damping leaves every motion as it was"),
        ("Reacher-v5", {"gravity": 2}, "world.gravity leaves every motion as it was"),
        ("eairl/Arm-v0", {"gravity": 2}, "world.gravity leaves every motion as it was"),
        ("eairl/Ring-v0", {"length": 2}, "world.length leaves every motion as it was"),
        ("Reacher-v5", {"walls": []}, "world.walls does not apply to Reacher-v5"),
        ("CartPole-v1", {"mass": 2}, "world.mass does not apply to CartPole-v1"),
        ("Pendulum-v1", {"friction": 2}, "world.friction does not apply to the pendulum"),
        ("Pendulum-v1", {"mass": {"rod": 2}}, "has one part"),
        ("eairl/PointMazeLeft-v0", {"walls": [[0, 0, 0, 0]]}, "Cannot build the model"),
    ],
)
def test_a_change_that_cannot_be_made_is_refused(name, world, message):
    with pytest.raises(eairl.EairlError, match=message):
        play(name, world)


def test_longer_thighs_leave_the_cheetahs_other_bodies_as_heavy_as_they_were():
    plain, long = (
        make_batch(eairl.env_ref("HalfCheetah-v5", world=w), 1).simulator.model for w in ({}, {"length": {"?thigh": 2}})
    )
    thighs = [plain.body("bthigh").id, plain.body("fthigh").id]
    assert (long.body_mass[thighs] > 1.7 * plain.body_mass[thighs]).all()
    assert np.delete(long.body_mass, thighs) == pytest.approx(np.delete(plain.body_mass, thighs))


class Laden(HopperEnv):
    def __init__(self, moves_foot=False):
        super().__init__()
        self.model.body_mass[1:3] *= 3
        self.model.opt.timestep = 0.001
        self.model.geom("foot_geom").pos[0] += 0.1 * moves_foot
        mujoco.mj_setConst(self.model, self.data)


@pytest.mark.parametrize("world", [{"gravity": 1.0001}, {"length": {"thigh": 2}, "mass": 2}])
def test_a_subclass_keeps_its_own_edits(users_folder, world):
    gymnasium.register("Laden-v0", Laden)
    env = eairl.make_env(eairl.env_ref("Laden-v0", world=world)).unwrapped
    assert env.dt == 0.004
    assert env.model.body_mass == pytest.approx(hopper_model(world).body_mass * [1, 3, 3, 1, 1])


def test_a_length_that_would_undo_a_subclasss_edit_is_refused(users_folder):
    gymnasium.register("Laden-v0", Laden)
    with pytest.raises(eairl.EairlError, match=r"would undo .* geom_pos"):
        eairl.make_env(eairl.env_ref("Laden-v0", {"moves_foot": True}, {"length": {"foot": 2}}))
