"""Having MuJoCo compute the `MjData` fields that a task reads, at the state after the step and no more than needed."""

from collections.abc import Collection

import mujoco
import mujoco.batch

from eairl.errors import unknown

_STAGE = mujoco.mjtStage
_SUBTREE_VELOCITIES, _BODY_FORCES = {"subtree_linvel", "subtree_angmom"}, {"cacc", "cfrc_ext", "cfrc_int"}
_READY_AT = {
    _STAGE.mjSTAGE_NONE: "time qpos qvel act ctrl mocap_pos mocap_quat",
    _STAGE.mjSTAGE_POS: "xpos xquat xmat xipos ximat xanchor xaxis geom_xpos geom_xmat site_xpos site_xmat subtree_com "
    "ten_length actuator_length",
    _STAGE.mjSTAGE_VEL: "cvel ten_velocity actuator_velocity subtree_linvel subtree_angmom",
}
_STAGE_OF = {field: stage.value for stage, fields in _READY_AT.items() for field in fields.split()}
_READABLE = mujoco.batch.DATA_FIELDS - {"qfrc_inverse"}  # only inverse dynamics fills it
_TRIGGER = "eairl/"


def request_fields(spec: mujoco.MjSpec, fields: Collection[str]) -> None:
    """MuJoCo computes some fields only for a sensor that needs them, so such a sensor is added."""
    for field in fields:
        if field not in _READABLE:
            raise unknown("MjData array in fields", field, sorted(_READABLE))
    kinds = mujoco.mjtSensor
    for needs, kind in ((_SUBTREE_VELOCITIES, kinds.mjSENS_SUBTREELINVEL), (_BODY_FORCES, kinds.mjSENS_FRAMELINACC)):
        if not needs.isdisjoint(fields):
            spec.add_sensor(name=_TRIGGER + kind.name, type=kind, objtype=mujoco.mjtObj.mjOBJ_BODY, objname="world")
            spec.option.disableflags &= ~mujoco.mjtDisableBit.mjDSBL_SENSOR.value
    if "energy" in fields:
        spec.option.enableflags |= mujoco.mjtEnableBit.mjENBL_ENERGY.value


def own_sensor_columns(model: mujoco.MjModel) -> int:
    """The width of `sensordata` without the sensors that `request_fields` added."""
    sensors = map(model.sensor, range(model.nsensor))
    return sum(int(sensor.dim[0]) for sensor in sensors if not sensor.name.startswith(_TRIGGER))


def stage_for(model: mujoco.MjModel, fields: Collection[str]) -> int:
    stages = _STAGE_OF | {"sensordata": int(model.sensor_needstage.max(initial=0))}
    return max((stages.get(field, _STAGE.mjSTAGE_ACC.value) for field in fields), default=_STAGE.mjSTAGE_NONE.value)
