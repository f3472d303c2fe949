"""What a `MujocoTask` makes of a real robot's model: keyframes, columns, fields and goals."""

import numpy as np
import pytest

from eairl import EairlError

LEG = '<body name="shin"><joint name="knee" axis="0 1 0" range="-2.5 -1" damping="0.9"/><geom size="0.1"/></body>'
SERVO = '<compiler angle="radian"/><actuator><position name="servo" joint="knee" kp="20" inheritrange="1"/></actuator>'
KEYS = '<keyframe><key name="up" qpos="-2.4" ctrl="-2.3"/><key name="home" qpos="-1.05" {}/></keyframe>'
BALL = """<geom type="plane" size="5 5 1" condim="1"/><body name="ball" pos="0 0 0.1"><site name="top" pos="0 0 0.1"/>
    <joint name="x" type="slide" axis="1 0 0"/><joint name="z" type="slide"/>
    <geom size="0.1" mass="2" condim="1"/></body>"""
PUSH = '<actuator><motor joint="x"/></actuator><sensor><jointvel name="speed" joint="x"/></sensor>'


@pytest.mark.parametrize("controls", ['ctrl="-1.05"', ""])
def test_a_robot_starts_at_home_within_its_limits_and_a_unit_action_of_zero_holds_it_there(robot, controls):
    sim = robot(LEG, SERVO + KEYS.format(controls), count=50, position_noise=0.1, frame_skip=200)
    assert -1.15 <= sim.qpos.min() < -1.13 and sim.qpos.max() == -1
    sim.step(sim.layout.decode(np.zeros((50, 1))))
    assert sim.qpos == pytest.approx(-1.05, abs=1e-3)
    assert sim.layout.decode(np.array([[-1], [1]])).ravel() == pytest.approx([-2.5, -1])


def test_a_task_chooses_its_keyframe_and_how_far_actions_stray(robot):
    sim = robot(LEG, SERVO + KEYS.format(""), keyframe="up", action_range=0.5, frame_skip=200)
    assert (sim.qpos[0, 0], *sim.layout.action_low, *sim.layout.action_high) == pytest.approx((-2.4, -2.5, -1.8))
    sim.step(np.array([[-1.0]]))
    assert sim.qpos[0, 0] == pytest.approx(-1.8, abs=0.01)
    assert robot(LEG, SERVO + KEYS.format(""), keyframe=False).layout.action_centre == ()
    with pytest.raises(EairlError, match=r"keyframe 'hom'. Did you mean 'home'"):
        robot(LEG, SERVO + KEYS.format(""), keyframe="hom")


def test_a_model_made_without_a_centre_keeps_its_units(robot):
    centred, plain = (robot(LEG, SERVO + KEYS.format(""), keyframe=used).layout for used in (True, False))
    assert centred.with_units_of(plain).decode(np.zeros((1, 1))) == -1.75


@pytest.mark.parametrize(
    ("actuators", "names"),
    [
        ('<motor name="m" joint="x"/>', ["m_motor"]),
        ('<position joint="x"/><velocity joint="x"/>', ["x_0_motor", "x_1_motor"]),
        ('<pid joint="x"/><motor name="m" joint="x"/>', ["x_pos_motor", "x_vel_motor", "m_motor"]),
    ],
)
def test_each_control_has_its_own_name(robot, actuators, names):
    layout = robot(BALL, f"<actuator>{actuators}</actuator>").layout
    assert list(layout.action_names) == names


@pytest.mark.parametrize("option", ["", '<option><flag sleep="enable"/></option>'])
def test_fields_hold_the_state_after_the_step(robot, option):
    fields = ("xpos", "sensordata", "subtree_linvel", "cfrc_ext", "cacc")
    sim = robot(BALL, option + PUSH, count=2, fields=fields, sees_contact_forces=True, frame_skip=200)
    sim.step(np.array([[3.0], [-1.0]]))
    speeds = np.array([3, -1]) / 2 * 0.4
    assert sim.body("ball")[:, 0] == pytest.approx(sim.qpos[:, 0], abs=1e-12)
    assert sim.data["sensordata"] == pytest.approx(speeds[:, None])
    assert sim.data["subtree_linvel"][:, 1, 0] == pytest.approx(speeds)
    assert sim.data["cacc"][:, 1, 3] == pytest.approx([1.5, -0.5])
    assert sim.contact_forces[:, 1, 5] == pytest.approx(2 * 9.81, rel=1e-3)


NAMED = {
    "observed_sites": ["top"],
    "observed_bodies": ["ball"],
    "observed_sensors": ["speed"],
    "goal_names": ["goal"],
    "draw_goal": lambda self, rng: rng.uniform(),
}


def test_sites_bodies_sensors_and_goals_are_observed_by_name_and_restored(robot):
    sim = robot(BALL, PUSH, count=2, **NAMED)
    sim.step(np.ones((2, 1)))
    rows, goals = sim.observe(), sim.goal[:, 0].copy()
    seen = dict(zip(sim.layout.observation_names, rows.T, strict=True))
    assert list(seen)[4:] == ["top_x", "top_y", "top_z", "ball_x", "ball_y", "ball_z", "speed", "goal"]
    assert seen["top_z"] - seen["ball_z"] == pytest.approx([0.1, 0.1]) and (seen["top_x"] == seen["x_pos"]).all()
    assert (seen["speed"] == seen["x_vel"]).all() and (seen["goal"] == goals).all() and goals[0] != goals[1]
    sim.reset(np.array([1]), [7])
    assert (sim.goal[:, 0] == goals).tolist() == [True, False]
    assert sim.restore(rows)
    np.testing.assert_array_equal(sim.observe(), rows)


def test_what_is_not_observed_cannot_be_restored(robot):
    lagged = robot(BALL, '<actuator><general joint="x" dyntype="filter"/></actuator>')
    blind = robot(
        BALL,
        PUSH,
        **NAMED,
        observation_names=lambda self, sim: [*sim.position_names, *sim.velocity_names],
        observe=lambda self, sim: np.hstack([sim.qpos, sim.qvel]),
    )
    assert not lagged.restore(lagged.observe()) and not blind.restore(blind.observe())


@pytest.mark.parametrize(
    ("attributes", "message"),
    [
        ({"fields": ["xposs"]}, "Did you mean 'xpos'"),
        ({"observed_sites": ["tip"]}, "site 'tip'. Did you mean 'top'"),
        ({"observe": lambda self, sim: sim.site("top")}, "Add 'site_xpos' to its fields"),
        ({"goal_names": ["a", "b"]}, "draw_goal must give 2 values"),
    ],
)
def test_a_slip_in_a_task_is_named(robot, attributes, message):
    with pytest.raises(EairlError, match=message):
        robot(BALL, PUSH, **attributes)
