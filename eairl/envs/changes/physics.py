"""The changes that need no new shapes, made in a compiled model."""

import mujoco
import numpy as np

from eairl.envs.changes.friction import scale_friction
from eairl.envs.changes.motor import fix_muscle_forces, scale_motors
from eairl.envs.changes.parts import factors_of, target_joint, target_tendon
from eairl.envs.world import World


def scale_physics(model: mujoco.MjModel, world: World) -> None:
    """Everything but `length` and `walls`."""
    if not world.changes():
        return
    fix_muscle_forces(model)
    joints = [model.joint(index).name for index in range(model.njnt)]
    bodies = [
        [model.body(body).name, *(joints[joint] for joint in np.flatnonzero(model.jnt_bodyid == body))]
        for body in range(model.nbody)
    ]
    masses = factors_of(world, "mass", bodies)
    model.body_mass *= masses
    model.body_inertia *= masses[:, None]
    scale_friction(model, world)
    _scale_damping(model, world, joints)
    model.opt.gravity *= world.gravity
    mujoco.mj_setConst(model, mujoco.MjData(model))
    scale_motors(model, world)  # last, since mj_setConst reads a reversed servo's damping as a damping ratio


def _scale_damping(model: mujoco.MjModel, world: World, joints: list[str]) -> None:
    """Of joints and tendons, with the share that their actuators' `damping` adds. A servo's kv is its motor's."""
    tendons = [model.tendon(index).name for index in range(model.ntendon)]
    of_joints, of_tendons = np.split(factors_of(world, "damping", [[name] for name in joints + tendons]), [model.njnt])
    of_actuators = np.ones(model.nactuator)
    for actuator in range(model.nactuator):
        if (joint := target_joint(model, actuator)) is not None:
            of_actuators[actuator] = of_joints[joint]
        elif (tendon := target_tendon(model, actuator)) is not None:
            of_actuators[actuator] = of_tendons[tendon]
    for kind, factors in (("dof", of_joints[model.dof_jntid]), ("tendon", of_tendons), ("actuator", of_actuators)):
        getattr(model, f"{kind}_damping")[:] *= factors
        getattr(model, f"{kind}_dampingpoly")[:] *= factors[:, None]
    if not isinstance(world.damping, dict):
        model.flex_damping *= world.damping
        model.flex_edgedamping *= world.damping
