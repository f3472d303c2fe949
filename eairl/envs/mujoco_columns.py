"""The names, bounds and centre of a MuJoCo model's columns."""

from collections import Counter

import mujoco
import numpy as np

from eairl.envs.changes.parts import actuator_name, target_joint

_QUATERNION, _SPIN = ["_qw", "_qx", "_qy", "_qz"], ["_wx", "_wy", "_wz"]
_SUFFIXES = {
    mujoco.mjtJoint.mjJNT_FREE.value: (["_x", "_y", "_z", *_QUATERNION], ["_vx", "_vy", "_vz", *_SPIN]),
    mujoco.mjtJoint.mjJNT_BALL.value: (_QUATERNION, _SPIN),
}


def _joint_name(model: mujoco.MjModel, joint: int) -> str:
    return model.joint(joint).name or f"joint{joint}"


def state_names(model: mujoco.MjModel) -> tuple[list[str], list[str]]:
    """Of qpos, and of qvel."""
    positions: list[str] = []
    velocities: list[str] = []
    for joint in range(model.njnt):
        suffixes = _SUFFIXES.get(model.jnt_type[joint], (["_pos"], ["_vel"]))
        for names, endings in zip((positions, velocities), suffixes, strict=True):
            names += [_joint_name(model, joint) + ending for ending in endings]
    return positions, velocities


def control_names(model: mujoco.MjModel) -> list[str]:
    """NAME_motor, from the actuator's name or else its joint's, with the input's name where it has several."""
    names: list[str] = []
    for actuator, inputs in enumerate(model.actuator_ctrlnum):
        joint = target_joint(model, actuator)
        name = actuator_name(model, actuator) or (joint is not None and model.joint(joint).name) or str(actuator)
        labels = [mujoco.mj_actuatorInputName(model, actuator, index) or index for index in range(inputs)]
        names += [name] if inputs == 1 else [f"{name}_{label}" for label in labels]
    counts = Counter(names)
    return [f"{name}_motor" if counts[name] == 1 else f"{name}_{index}_motor" for index, name in enumerate(names)]


def control_limits(model: mujoco.MjModel) -> tuple[np.ndarray, np.ndarray]:
    low, high = np.where(model.actuator_ctrllimited[:, None], model.actuator_ctrlrange, [-np.inf, np.inf]).T
    return low, high


def holding_controls(model: mujoco.MjModel, key: int) -> np.ndarray:
    """A keyframe's controls. If it gives none, each position servo is told to stay where the keyframe puts it."""
    data = mujoco.MjData(model)
    mujoco.mj_resetDataKeyframe(model, data, key)
    if not data.ctrl.any():
        mujoco.mj_fwdPosition(model, data)
        gain, stiffness = model.actuator_gainprm[:, 0], -model.actuator_biasprm[:, 1]
        for actuator in np.flatnonzero(model.actuator_ctrlnum):
            declared = mujoco.mj_actuatorInputName(model, actuator, 0)
            if declared == "pos" or (declared is None and gain[actuator] == stiffness[actuator] > 0):
                data.ctrl[model.actuator_ctrladr[actuator]] = data.actuator_length[model.actuator_outadr[actuator]]
    return data.ctrl.clip(*control_limits(model))
