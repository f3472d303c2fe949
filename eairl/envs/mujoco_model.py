"""Compiling an MJCF file with a changed world."""

from collections.abc import Callable, Sequence
from fnmatch import fnmatchcase
from pathlib import Path

import mujoco
import numpy as np

from eairl.envs.quiet import quiet_loading
from eairl.envs.world import World
from eairl.errors import EairlError, unknown


def compile_model(
    xml: str | Path, worlds: Sequence[World], edit: Callable[[mujoco.MjSpec], None] | None = None
) -> mujoco.MjModel:
    try:
        with quiet_loading():
            spec = mujoco.MjSpec.from_file(str(xml))
            if edit:
                edit(spec)
            for world in worlds:
                _scale_lengths(spec, world)
            model = spec.compile()
    except ValueError as error:
        raise EairlError(f"Cannot build the model {xml}: {' '.join(str(error).split())}") from error
    for world in worlds:
        if world.changes():
            _scale_physics(model, world)
    return model


def actuator_names(model: mujoco.MjModel) -> list[str]:
    """Each actuator's own name, or else its joint's."""
    return [next(filter(None, names), str(index)) for index, names in enumerate(_actuator_aliases(model))]


def _actuator_aliases(model: mujoco.MjModel) -> list[list[str]]:
    on_joint = model.actuator_trntype == mujoco.mjtTrn.mjTRN_JOINT
    return [
        [model.actuator(index).name, model.joint(model.actuator_trnid[index, 0]).name if on_joint[index] else ""]
        for index in range(model.nu)
    ]


def _factors(world: World, change: str, aliases: Sequence[Sequence[str]]) -> np.ndarray:
    """A factor for each part, given the names that each part goes by."""
    scale = getattr(world, change)
    if not isinstance(scale, dict):
        return np.full(len(aliases), scale)
    factors = np.ones(len(aliases))
    for pattern, factor in scale.items():
        matches = [any(name and fnmatchcase(name, pattern) for name in names) for names in aliases]
        if not any(matches):
            raise unknown(f"part in world.{change}", pattern, (name for names in aliases for name in names if name))
        factors[matches] *= factor
    return factors


def _pivot(body: mujoco.MjsBody) -> np.ndarray:
    """Where a body turns, in its own frame."""
    turning = (mujoco.mjtJoint.mjJNT_HINGE, mujoco.mjtJoint.mjJNT_BALL)
    return next((joint.pos.copy() for joint in body.joints if joint.type in turning), np.zeros(3))


def _scale_lengths(spec: mujoco.MjSpec, world: World) -> None:
    """Stretch each limb away from its joint. Its thickness stays, so its mass follows its length."""
    bodies = spec.bodies[1:]
    aliases = [[body.name, *(joint.name for joint in body.joints)] for body in bodies]
    for body, factor in zip(bodies, _factors(world, "length", aliases), strict=True):
        if factor == 1:
            continue
        anchor = _pivot(body)
        for child in body.bodies:
            # The limb ends at the child's joint, which need not be at the child's origin.
            offset, quat = np.zeros(3), child.quat
            if child.alt.type != mujoco.mjtOrientation.mjORIENTATION_QUAT:
                quat = np.array(spec.resolve_orientation(spec.compiler.degree, spec.compiler.eulerseq, child.alt))
            mujoco.mju_rotVecQuat(offset, _pivot(child), quat / np.linalg.norm(quat))
            child.pos = anchor + factor * (child.pos + offset - anchor) - offset
        for part in [*body.sites, *body.geoms]:
            part.pos = anchor + factor * (part.pos - anchor)
        for geom in body.geoms:
            if not np.isnan(geom.fromto[0]):
                geom.pos = np.zeros(3)
                geom.fromto = (anchor + factor * (geom.fromto.reshape(2, 3) - anchor)).ravel()
            elif geom.type in (mujoco.mjtGeom.mjGEOM_CAPSULE, mujoco.mjtGeom.mjGEOM_CYLINDER):
                geom.size[1] *= factor
            elif geom.type in (mujoco.mjtGeom.mjGEOM_BOX, mujoco.mjtGeom.mjGEOM_ELLIPSOID):
                geom.size[np.argmax(geom.size)] *= factor
            elif geom.type == mujoco.mjtGeom.mjGEOM_MESH:
                raise EairlError(f"world.length cannot stretch the mesh in body {body.name!r}. Edit the MJCF file.")


def _scale_friction(model: mujoco.MjModel, world: World) -> None:
    factors = _factors(world, "friction", [[model.geom(index).name] for index in range(model.ngeom)])
    before = model.geom_friction[:, 0].copy()
    model.geom_friction *= factors[:, None]
    if not isinstance(world.friction, dict):
        model.pair_friction *= world.friction
    elif (factors != 1).any() and not model.geom_priority.any():
        can_touch = ((model.geom_contype[:, None] & model.geom_conaffinity) > 0) & ~np.eye(model.ngeom, dtype=bool)
        if (np.maximum.outer(before, before) == np.maximum.outer(before * factors, before * factors))[can_touch].all():
            raise EairlError(
                "This world.friction changes no contact, since a contact has the larger of its two geoms' frictions.\n"
                "Name the geoms on both sides, or give one number for all."
            )


def _scale_physics(model: mujoco.MjModel, world: World) -> None:
    joints = [model.joint(index).name for index in range(model.njnt)]
    bodies = [
        [model.body(body).name, *(joints[joint] for joint in np.flatnonzero(model.jnt_bodyid == body))]
        for body in range(model.nbody)
    ]
    masses = _factors(world, "mass", bodies)
    model.body_mass *= masses
    model.body_inertia *= masses[:, None]
    _scale_friction(model, world)
    model.dof_damping *= _factors(world, "damping", [[name] for name in joints])[model.dof_jntid]
    motors = _factors(world, "motor", _actuator_aliases(model))[:, None]
    # Scaling the force and not the gear leaves a position servo's target where it was.
    model.actuator_gainprm[:, :3] *= motors
    model.actuator_biasprm[:, :3] *= motors
    model.actuator_forcerange *= abs(motors)
    model.opt.gravity *= world.gravity
    mujoco.mj_setConst(model, mujoco.MjData(model))
