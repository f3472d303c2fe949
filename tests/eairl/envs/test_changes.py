"""A change does what its name says: measured by force, period and distance, against values worked out by hand."""

import numpy as np
import pytest

from eairl import EairlError

G = 9.81
MOTOR = '<actuator><motor joint="j"/></actuator>'
WEIGHTLESS = '<option gravity="0 0 0" integrator="implicitfast"/>'


def run(sim, action, steps):
    for _ in range(steps):
        sim.step(np.array([action], float))
    return sim


def flywheel(joint=""):
    """Too heavy to move much, so that a force is measured at rest."""
    return f'<body name="arm"><joint name="j" range="-90 90" {joint}/><geom size="1" mass="1e9"/></body>'


def torque(robot, actuators, motor, action, joint="", rest=""):
    sim = robot(
        flywheel(joint),
        f"{WEIGHTLESS}{rest}<actuator>{actuators}</actuator>",
        {"motor": motor},
        fields=["qfrc_actuator"],
    )
    return run(sim, action, 100).data["qfrc_actuator"][0, -1]


TENDON = '<tendon><fixed name="t" actuatorfrcrange="-3 3"><joint joint="j" coef="2"/></fixed></tendon>'
DC = 'dcmotor joint="j" motorconst="0.5" resistance="2"'


@pytest.mark.parametrize("factor", [0, 0.5, 2])
@pytest.mark.parametrize(
    ("actuator", "action", "full", "model"),
    [
        ('<motor joint="j" gear="10"/>', [1], 10, {}),
        ('<position joint="j" kp="500" forcerange="-25 25"/>', [1], 25, {}),
        ('<position joint="j" kp="500"/>', [1], 25, {"joint": 'actuatorfrcrange="-25 25"'}),
        ('<motor tendon="t"/>', [9], 2 * 3, {"rest": TENDON}),
        ('<motor tendon="t"/>', [9], 4, {"rest": TENDON, "joint": 'actuatorfrcrange="-4 4"'}),
        ('<velocity joint="j" kv="3"/>', [2], 6, {}),
        ('<intvelocity joint="j" kp="50" actrange="-1 1"/>', [1], 50 * 0.2, {}),
        ('<cylinder joint="j" area="3" timeconst="0.01"/>', [2], 6, {}),
        ('<pid joint="j" kp="5" kv="1" ki="10"/>', [1, 2], 5 + 2 + 10 * 0.2, {}),
        (f"<{DC}/>", [12], 0.5 * 12 / 2, {}),
        (f'<{DC} inductance="0 0.01" saturation="2 0 0"/>', [12], 2, {}),
        (f'<{DC} input="pos" controller="4 0 0 0 0 0"/>', [1], 4, {}),
        (f'<{DC} input="pos" controller="400 0 0 0 0 12"/>', [1], 0.5 * 12 / 2, {}),
        ('<muscle joint="j" force="100" range="0.9 1.1" lengthrange="-1 1"/>', [1], -100, {}),
        ('<muscle joint="j" scale="1e-6" range="0.9 1.1" lengthrange="-1 1"/>', [1], -1e-6 * 0.4e9, {}),
    ],
)
def test_a_motor_gives_that_multiple_of_its_force(robot, actuator, action, full, model, factor):
    assert torque(robot, actuator, factor, action, **model) == pytest.approx(factor * full, rel=0.02, abs=1e-9)


def test_a_weaker_dc_motor_heats_as_the_whole_one_does(robot):
    hot = f'<{DC} thermal="1 0.1 0 0.004 25 25"/>'
    whole = torque(robot, hot, 1, [12])
    assert whole < 2.7 and torque(robot, hot, 0.5, [12]) == pytest.approx(whole / 2)


def test_an_orientation_servo_is_weakened_by_its_joints_name(robot):
    ball = '<body><joint name="j" type="ball"/><geom size="1" mass="1e9"/></body>'
    sim = robot(
        ball, '<actuator><orientation joint="j" kp="4"/></actuator>', {"motor": {"j": 0.5}}, fields=["qfrc_actuator"]
    )
    assert run(sim, [0.1, 0.2, 0.3], 1).data["qfrc_actuator"][0] == pytest.approx([0.2, 0.4, 0.6])


def test_a_reversed_motor_has_reversed_limits(robot):
    assert torque(robot, '<motor joint="j" forcerange="-1 5"/>', -1, [9]) == -5


def test_a_heavier_limb_does_not_gain_stronger_muscles(robot):
    muscle = f'{WEIGHTLESS}<actuator><muscle joint="j" scale="1e-6" lengthrange="-1 1"/></actuator>'
    light, heavy = (run(robot(flywheel(), muscle, {"mass": mass}, fields=["qfrc_actuator"]), [1], 9) for mass in (1, 4))
    assert heavy.data["qfrc_actuator"] == pytest.approx(light.data["qfrc_actuator"])


@pytest.mark.parametrize(
    ("actuators", "motor", "message"),
    [
        ('<pid name="p" joint="j" input="pos ff"/>', 0.5, "feedforward input of actuator 'p'"),
        ('<general name="u" joint="j" gaintype="user"/>', 0.5, "actuator 'u', whose force comes from a plugin"),
        (f"<{DC}/>", -1, "cannot reverse the dcmotor actuator 'j'"),
        ('<motor name="a" joint="j"/><motor name="b" joint="j"/>', {"a": 0.5}, "'a', 'b' share one actuatorfrcrange"),
    ],
)
def test_a_motor_that_cannot_be_scaled_is_refused_by_name(robot, actuators, motor, message):
    with pytest.raises(EairlError, match=message):
        torque(robot, actuators, motor, [], 'actuatorfrcrange="-1 1"')


def period(sim):
    sim.qpos[0, 0] = 0.01
    angles = np.array([run(sim, [0], 1).qpos[0, 0] for _ in range(400)])
    after = np.argmax(angles < 0)
    return 4 * sim.dt * (after + 0.5 + angles[after - 1] / (angles[after - 1] - angles[after]))


ROD = '<geom type="box" pos="0 0 -0.25" size="0.002 0.002 0.25"/>'
CORNERS = " ".join(f"{x} {y} {z}" for x in (0, 0.5) for y in (-0.002, 0.002) for z in (-0.002, 0.002))
MESH = f'<asset><mesh name="rod" vertex="{CORNERS}"/></asset>'
THIN = f"{0.25 / 12} {0.25 / 12} 1e-6"


@pytest.mark.parametrize("length", [0.5, 2])
@pytest.mark.parametrize(
    ("rod", "mass_follows"),
    [
        (ROD, True),
        ('<geom type="cylinder" fromto="0 0 0 0 0 -0.5" size="0.002"/>', True),
        ('<geom type="mesh" mesh="rod" euler="0 90 0"/>', True),
        ('<geom type="mesh" mesh="rod" euler="0 90 0" mass="1"/>', False),
        ('<frame pos="0 0 -0.5" euler="0 -90 0"><geom type="mesh" mesh="rod"/></frame>', True),
        ('<frame pos="0 0 -0.5"><frame euler="180 0 0" scale="1">' + ROD + "</frame></frame>", True),
        (f'<inertial pos="0 0 -0.25" mass="1" diaginertia="{THIN}"/>{ROD}', False),
        (f'<inertial pos="0 0 -0.25" mass="1" fullinertia="{THIN} 0 0 0"/>', False),
        (f'<inertial pos="0 0 -0.25" mass="1" euler="90 0 0" diaginertia="{0.25 / 12} 1e-6 {0.25 / 12}"/>', False),
        (f'<frame pos="0 0 -0.1"><inertial pos="0 0 -0.15" mass="1" diaginertia="{THIN}"/></frame>', False),
    ],
)
@pytest.mark.parametrize("scale", [1, 0.8])
def test_a_rod_swings_with_the_period_of_its_new_length(robot, rod, mass_follows, length, scale):
    body = f'<frame scale="{scale}"><body name="rod"><joint name="j" axis="0 1 0"/>{rod}</body></frame>'
    plain, sim = robot(body, MESH + MOTOR), robot(body, MESH + MOTOR, {"length": length})
    assert period(sim) == pytest.approx(2 * np.pi * np.sqrt(2 * 0.5 * length * scale / (3 * G)), rel=2e-3)
    assert sim.model.body_mass[1] / plain.model.body_mass[1] == pytest.approx(length if mass_follows else 1)


@pytest.mark.parametrize(
    "hand",
    [
        '<body pos="1 0 0">{}</body>',
        '<frame pos="1 0 0"><body>{}</body></frame>',
        '<frame pos="1 1 0" euler="0 0 90" scale="2">'
        '<frame pos="-0.25 0 0"><body pos="-0.25 0 0">{}</body></frame></frame>',
        '<body pos="1 1 0" quat="1 0 0 1"><frame pos="-1 0 0">{}</frame></body>',
    ],
)
def test_the_next_joint_moves_to_the_limbs_new_end(robot, hand):
    hand = hand.format('<joint name="k"/><geom size="0.1"/>')
    sim = robot(
        f'<body name="arm"><joint name="j"/><geom size="0.1"/>{hand}</body>',
        MOTOR,
        {"length": {"arm": 3}},
        fields=["xanchor"],
    )
    assert sim.data["xanchor"][0, 1] == pytest.approx([3, 0, 0])


def test_a_shared_mesh_and_a_damping_ratio_stay_as_they_were(robot):
    rods = "".join(
        f'<body pos="0 {y} 0"><joint name="{name}"/><geom type="mesh" mesh="rod"/></body>'
        for y, name in enumerate("jk")
    )
    rest = MESH + '<actuator><position joint="j" kp="5" dampratio="1"/></actuator>'
    plain, long = robot(rods, rest).model, robot(rods, rest, {"length": {"j": 2}}).model
    assert long.geom_rbound / plain.geom_rbound == pytest.approx([2, 1], rel=1e-3)
    assert (long.actuator_biasprm == plain.actuator_biasprm).all()


def test_longer_legs_start_on_the_floor(robot):
    leg = '<body name="leg"><joint name="j"/><geom type="capsule" fromto="0 0 0 0 0 -0.3" size="0.1"/></body>'
    bodies = f'<geom type="plane" size="1 1 1"/><body><freejoint/><geom size="0.1"/>{leg}</body>'
    sim = robot(bodies, MOTOR + '<keyframe><key qpos="0 0 0.41 1 0 0 0 0"/></keyframe>', {"length": {"leg": 2}})
    assert sim.qpos[0, 2] == pytest.approx(0.71)


def test_a_link_of_a_closed_loop_is_refused_by_name(robot):
    loop = '<equality><connect body1="rod" anchor="0 0 -0.5"/></equality>'
    with pytest.raises(EairlError, match="body 'rod', which is in a loop"):
        robot(f'<body name="rod"><joint name="j"/>{ROD}</body>', loop + MOTOR, {"length": 2})


def sled(robot, friction, foot="", rest=""):
    return robot(
        '<geom name="floor" type="plane" size="5 5 1" friction="0.4"/><body name="foot" pos="0 0 0.1">'
        '<joint name="j" type="slide" axis="1 0 0"/><joint type="slide"/>'
        f'<geom {foot} size="0.1" mass="1"/></body>',
        rest + MOTOR,
        {"friction": friction},
    )


PAIR = '<contact><pair geom1="floor" geom2="foot" friction="0.6 0.6"/></contact>'


@pytest.mark.parametrize(
    ("friction", "model", "coefficient"),
    [
        (0.5, {}, 0.5),
        ({"floor": 0.5, "foot": 0.5}, {}, 0.5),
        ({"foot": 0.5}, {"foot": 'priority="1" friction="0.6"'}, 0.3),
        ({"floor": 0.5}, {"rest": '<option fricmix="min"/>'}, 0.2),
        ({"floor": 0.1}, {"rest": '<option fricmix="geometric"/>'}, 0.2),
        ({"floor": 0.5}, {"foot": 'name="foot"', "rest": PAIR}, 0.3),
        ({"floor": 0.5, "foot": 0.5}, {"foot": 'name="foot"', "rest": PAIR}, 0.3),
        (0.5, {"rest": '<option o_friction="0.6 0.6"><flag override="enable"/></option>'}, 0.3),
    ],
)
def test_a_sled_slides_as_far_as_its_new_friction_says(robot, friction, model, coefficient):
    sim = run(sled(robot, friction, **model), [0], 50)
    sim.qvel[0, 0] = 2
    assert run(sim, [0], 600).qpos[0, 0] == pytest.approx(2**2 / (2 * coefficient * G), rel=0.05)


@pytest.mark.parametrize(
    ("model", "message"),
    [
        ({"foot": 'priority="1"'}, "'floor' and 'foot', which has the friction of the geom with the higher priority"),
        ({"foot": 'priority="1" condim="1"'}, "no contact with friction"),
        ({"rest": '<option><flag override="enable"/></option>'}, "override flag"),
    ],
)
def test_a_friction_that_no_contact_would_have_is_refused(robot, model, message):
    with pytest.raises(EairlError, match=message):
        sled(robot, {"floor": 0.5}, **model)


@pytest.mark.parametrize(
    ("joint", "motor", "tendon", "speed"),
    [
        ('damping="2"', "", "", 40 / (2 * 5)),
        ('damping="0 2"', "", "", np.sqrt(40 / (2 * 5))),
        ("", 'damping="2"', "", 40 / (2 * 5)),
        ("", "", 'damping="2"', 40 / (2 * 5)),
    ],
)
def test_damping_sets_the_terminal_speed(robot, joint, motor, tendon, speed):
    body = f'<body><joint name="j" type="slide" {joint}/><geom size="0.1" mass="0.1"/></body>'
    rest = f'<tendon><fixed {tendon}><joint joint="j" coef="1"/></fixed></tendon>'
    rest += f'<actuator><motor joint="j" {motor}/></actuator>'
    assert run(robot(body, WEIGHTLESS + rest, {"damping": 5}), [40], 100).qvel[0, 0] == pytest.approx(speed, rel=1e-3)


def test_a_lopsided_inertia_is_that_of_its_stretched_masses(robot):
    points = np.array([[0.1, 0.2, -0.1], [-0.2, 0.1, -0.4], [0.1, -0.3, -0.3], [0, 0, -0.6]])  # centred below the joint

    def inertia(points):
        centred = points - points.mean(axis=0)
        return (centred**2).sum() * np.eye(3) - centred.T @ centred

    given = " ".join(map(str, inertia(points)[[0, 1, 2, 0, 0, 1], [0, 1, 2, 1, 2, 2]]))
    body = f'<body name="arm"><joint name="j"/><inertial pos="0 0 -0.35" mass="4" fullinertia="{given}"/>'
    sim = robot(body + '<body pos="0 0 -1"/></body>', MOTOR, {"length": {"arm": 2}}, fields=["ximat"])
    axes = sim.data["ximat"][0, 1].reshape(3, 3)
    assert axes @ np.diag(sim.model.body_inertia[1]) @ axes.T == pytest.approx(inertia(points * [1, 1, 2]), abs=1e-5)


def test_a_limb_with_fused_parts_is_stretched(robot):
    body = f'<body name="rod"><joint name="j" axis="0 1 0"/><body name="cover">{ROD}</body></body>'
    sim = robot(body, '<compiler fusestatic="true"/>' + MOTOR, {"length": 2})
    assert period(sim) == pytest.approx(2 * np.pi * np.sqrt(2 / (3 * G)), rel=2e-3)
