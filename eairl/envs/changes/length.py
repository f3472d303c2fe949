"""`world.length`: each limb is stretched away from its joint, and keeps its thickness."""

from collections.abc import Iterator, Sequence
from typing import Any

import mujoco
import numpy as np

from eairl.envs.changes.motor import fix_muscle_forces
from eairl.envs.changes.parts import factors_of
from eairl.envs.world import World
from eairl.errors import EairlError

_GEOM = mujoco.mjtGeom
_TURNING = (mujoco.mjtJoint.mjJNT_HINGE, mujoco.mjtJoint.mjJNT_BALL)
# The compiler can derive these from inertias: `dampratio`, `springdamper` and a muscle's force.
_KEPT = ("actuator_gainprm", "actuator_biasprm", "jnt_stiffness", "dof_damping")


def compile_stretched(spec: mujoco.MjSpec, worlds: Sequence[World]) -> mujoco.MjModel:
    """The limbs have new lengths, and every other body, motor and spring is as it was."""
    before = spec.compile()
    if all(world.length == 1 for world in worlds):
        return before
    bodies = spec.bodies[1:]
    aliases = [[body.name, *(joint.name for joint in body.joints)] for body in bodies]
    factors = np.prod([factors_of(world, "length", aliases) for world in worlds], axis=0)
    limbs = [
        (body, factor, _long_axis(body, before)) for body, factor in zip(bodies, factors, strict=True) if factor != 1
    ]
    _refuse_loops(before, [body for body, _, _ in limbs])
    mass_scale = 1.0
    if spec.compiler.settotalmass > 0:  # it would share the limbs' new weight out among all bodies
        spec.compiler.settotalmass = -1
        mass_scale = before.body_mass.sum() / spec.compile().body_mass.sum()
    for limb in limbs:
        _stretch(*limb)
    model = spec.compile()
    for limb in limbs:
        _stretch_inertia(model, *limb)
    model.body_mass *= mass_scale
    model.body_inertia *= mass_scale
    fix_muscle_forces(before)
    for field in _KEPT:
        getattr(model, field)[:] = getattr(before, field)
    _keep_clearance(before, model)
    mujoco.mj_setConst(model, mujoco.MjData(model))
    return model


def _refuse_loops(model: mujoco.MjModel, limbs: list[mujoco.MjsBody]) -> None:
    """The compiler would close a loop at another point, wherever the stretched links happen to lie."""
    by_bodies = (model.eq_type == mujoco.mjtEq.mjEQ_CONNECT.value) & (
        model.eq_objtype == mujoco.mjtObj.mjOBJ_BODY.value
    )
    for ends in np.column_stack([model.eq_obj1id, model.eq_obj2id])[by_bodies]:
        loop = set(_lineage(model, ends[0])) ^ set(_lineage(model, ends[1])) | set(ends)
        for body in limbs:
            if body.id in loop:
                raise EairlError(
                    f"world.length cannot stretch body {body.name!r}, which is in a loop that <connect> closes.\n"
                    "Give that <connect> a site1 and a site2, or edit the MJCF file."
                )


def _lineage(model: mujoco.MjModel, body: int) -> Iterator[int]:
    while body:
        yield body
        body = model.body_parentid[body]


def _stretch(body: mujoco.MjsBody, factor: float, axis: np.ndarray) -> None:
    anchor = np.append(_pivot(body), 1)
    for part in [*body.bodies, *body.sites, *body.geoms]:
        into_frame = np.linalg.inv(_placement(part.frame))
        origin = (into_frame @ anchor)[:3]
        if isinstance(part, mujoco.MjsBody):
            # The limb ends at the child's joint, which need not be at the child's origin.
            offset = _rotation(part, part.quat, part.alt) @ _pivot(part)
            part.pos = origin + factor * (part.pos + offset - origin) - offset
        elif not np.isnan(part.fromto[0]):
            part.fromto = (origin + factor * (part.fromto.reshape(2, 3) - origin)).ravel()
        elif isinstance(part, mujoco.MjsSite):
            part.pos = origin + factor * (part.pos - origin)
        elif part.type == _GEOM.mjGEOM_MESH:
            _stretch_mesh(body, part, origin, into_frame[:3, :3] @ axis, factor)
        else:
            part.pos = origin + factor * (part.pos - origin)
            _stretch_shape(body, part, into_frame[:3, :3] @ axis, factor)


def _stretch_shape(body: mujoco.MjsBody, geom: mujoco.MjsGeom, axis: np.ndarray, factor: float) -> None:
    if geom.meshname or geom.type in (_GEOM.mjGEOM_SDF, _GEOM.mjGEOM_HFIELD):
        kind = geom.type.name.removeprefix("mjGEOM_").lower() + (" fitted to a mesh" if geom.meshname else "")
        raise EairlError(f"world.length cannot stretch the {kind} in body {body.name!r}. Edit the MJCF file.")
    along = abs(axis @ _rotation(geom, geom.quat, geom.alt)) / np.linalg.norm(axis)  # for each of the geom's axes
    # A cylinder across the limb is a motor's housing or a wheel, which a longer limb does not widen.
    if geom.type == _GEOM.mjGEOM_CAPSULE or (geom.type == _GEOM.mjGEOM_CYLINDER and along[2] > 0.5):
        geom.size[1] *= factor
    elif geom.type in (_GEOM.mjGEOM_BOX, _GEOM.mjGEOM_ELLIPSOID):
        geom.size[along.argmax()] *= factor


def _stretch_mesh(
    body: mujoco.MjsBody, geom: mujoco.MjsGeom, origin: np.ndarray, axis: np.ndarray, factor: float
) -> None:
    """Inside a frame that scales along the limb, which leaves the mesh's other users alone."""
    turn, back, shift = np.zeros(4), np.zeros(4), np.zeros(3)
    mujoco.mju_quatZ2Vec(turn, axis)
    mujoco.mju_negQuat(back, turn)
    mujoco.mju_rotVecQuat(shift, -origin, back)
    outer, inner = body.add_frame(pos=origin, quat=turn), body.add_frame(pos=shift, quat=back)
    outer.scale, outer.scaling = [1, 1, factor], mujoco.mjtScaling.mjSCALING_GEOMETRY
    outer.massscale = factor if np.isnan(geom.mass) else 1
    if geom.frame is not None:
        outer.set_frame(geom.frame)
    inner.set_frame(outer)
    geom.set_frame(inner)


def _stretch_inertia(model: mujoco.MjModel, body: mujoco.MjsBody, factor: float, axis: np.ndarray) -> None:
    """An <inertial> fixes the mass, which is spread over the new length. The spec does not tell its <frame>."""
    from_geoms = body.compiler.inertiafromgeom == mujoco.mjtInertiaFromGeom.mjINERTIAFROMGEOM_TRUE
    if from_geoms or not body.explicitinertial:
        return
    compiled = model.body(body.id)
    anchor = next((model.jnt_pos[joint.id] for joint in body.joints if joint.type in _TURNING), np.zeros(3))
    compiled.ipos = anchor + factor * (compiled.ipos - anchor)
    along = axis @ _matrix(compiled.iquat)
    stretch = np.eye(3) + (factor - 1) * np.outer(along, along)
    spread = stretch @ _spread(compiled.inertia) @ stretch
    inertia = np.trace(spread) * np.eye(3) - spread
    if abs(along).max() > 1 - 1e-9:
        compiled.inertia = inertia.diagonal()
    else:
        turn = np.zeros(4)
        mujoco.mju_eig3(compiled.inertia, np.zeros(9), turn, inertia.ravel())
        mujoco.mju_mulQuat(compiled.iquat, compiled.iquat.copy(), turn)


def _spread(inertia: np.ndarray) -> np.ndarray:
    """The second moment of mass, ∫ x xᵀ dm, along the principal axes."""
    return np.diag(inertia.sum() / 2 - inertia)


def _long_axis(body: mujoco.MjsBody, model: mujoco.MjModel) -> np.ndarray:
    """Towards the one next joint, or else the way in which the body's mass reaches furthest from its own."""
    pivot = _pivot(body)
    ends = [
        _in_body(child, child.pos + _rotation(child, child.quat, child.alt) @ _pivot(child)) for child in body.bodies
    ]
    reaches = [end - pivot for end in ends if not np.allclose(end, pivot)]
    if len(reaches) == 1:
        return reaches[0] / np.linalg.norm(reaches[0])
    compiled = model.body(body.id)
    rotation, centre = _matrix(compiled.iquat), compiled.ipos - pivot
    spread = rotation @ _spread(compiled.inertia) @ rotation.T + compiled.mass * np.outer(centre, centre)
    return np.linalg.eigh(spread).eigenvectors[:, -1]


def _pivot(body: mujoco.MjsBody) -> np.ndarray:
    """Where a body turns, in its own coordinates."""
    return next((_in_body(joint, joint.pos) for joint in body.joints if joint.type in _TURNING), np.zeros(3))


def _in_body(part: Any, point: np.ndarray) -> np.ndarray:
    return (_placement(part.frame) @ np.append(point, 1))[:3]


def _placement(frame: mujoco.MjsFrame | None) -> np.ndarray:
    """The 4 × 4 matrix from a <frame>'s coordinates to its body's."""
    matrix = np.eye(4)
    if frame is None:
        return matrix
    matrix[:3, :3], matrix[:3, 3] = _rotation(frame, frame.quat, frame.alt) * frame.scale, frame.pos
    return _placement(frame.frame) @ matrix


def _rotation(part: Any, quat: np.ndarray, alternative: mujoco.MjsOrientation) -> np.ndarray:
    if alternative.type != mujoco.mjtOrientation.mjORIENTATION_QUAT:
        quat = np.array(mujoco.MjSpec.resolve_orientation(part.compiler.degree, part.compiler.eulerseq, alternative))
    return _matrix(quat)


def _matrix(quat: np.ndarray) -> np.ndarray:
    matrix = np.zeros((3, 3))
    mujoco.mju_quat2Mat(matrix.ravel(), quat / np.linalg.norm(quat))
    return matrix


def _keep_clearance(before: mujoco.MjModel, after: mujoco.MjModel) -> None:
    """Raise or lower each keyframe's free bodies, so that longer legs do not start in the floor."""
    for key in range(after.nkey):
        for joint in np.flatnonzero(after.jnt_type == mujoco.mjtJoint.mjJNT_FREE.value):
            old, new = (_clearance(model, key, model.jnt_bodyid[joint]) for model in (before, after))
            after.key_qpos[key, after.jnt_qposadr[joint] + 2] += old - new


def _clearance(model: mujoco.MjModel, key: int, root: int) -> float:
    data = mujoco.MjData(model)
    mujoco.mj_resetDataKeyframe(model, data, key)
    mujoco.mj_kinematics(model, data)
    solid = (model.geom_contype | model.geom_conaffinity) != 0
    solid[model.pair_geom1] = solid[model.pair_geom2] = True
    floors = np.flatnonzero(solid & (model.geom_type == _GEOM.mjGEOM_PLANE.value))
    own = np.flatnonzero(solid & (model.body_rootid[model.geom_bodyid] == root))
    return min(
        (mujoco.mj_geomDistance(model, data, floor, geom, 1e3, None) for floor in floors for geom in own), default=0
    )
