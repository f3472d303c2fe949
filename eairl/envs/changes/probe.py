"""Refusing a change that changes nothing, since a transfer to the same world would pass for a success."""

import copy
from collections.abc import Iterator

import mujoco
import numpy as np

from eairl.envs.changes.physics import scale_physics
from eairl.envs.world import World
from eairl.errors import EairlError

_STARTS, _STEPS = 3, 30
_WHY = {
    "mass": "those bodies cannot move",
    "length": "those bodies have no extent to stretch",
    "damping": "those joints have no damping",
    "motor": "no such actuator gives any force",
    "gravity": "gravity does no work on this model",
}


def refuse_idle_changes(plain: mujoco.MjModel, stretched: mujoco.MjModel, world: World) -> None:
    """Each change is tried alone. Friction has its own check, since a short rollout may never make a contact."""
    for change, why in _WHY.items():
        scale = getattr(world, change)
        if set(scale.values() if isinstance(scale, dict) else [scale]) <= {1}:
            continue
        changed = stretched if change == "length" else copy.copy(plain)
        if change != "length":
            scale_physics(changed, World(**{change: scale}))
        pairs = zip(_rollout(plain, plain), _rollout(changed, plain), strict=True)
        if all(np.allclose(old, new, rtol=1e-9, atol=1e-10) for old, new in pairs):
            raise EairlError(f"world.{change} leaves every motion as it was: {why}. Leave it out.")


def _rollout(model: mujoco.MjModel, plain: mujoco.MjModel) -> Iterator[np.ndarray]:
    """Every joint moves and is pushed, so that parts which a policy reaches only late show their changes too."""
    rng, data = np.random.default_rng(0), mujoco.MjData(model)
    low, high = np.where(model.actuator_ctrllimited[:, None], model.actuator_ctrlrange, [-1, 1]).T
    for _ in range(_STARTS):
        mujoco.mj_resetData(model, data)
        data.qpos = plain.key_qpos[0] if plain.nkey else plain.qpos0
        mujoco.mj_integratePos(model, data.qpos, rng.uniform(-0.1, 0.1, model.nv), 1)
        data.qvel, data.ctrl = rng.uniform(-1, 1, model.nv), rng.uniform(low, high)
        data.qfrc_applied = rng.uniform(-1, 1, model.nv) * plain.dof_M0
        for _ in range(_STEPS):
            mujoco.mj_step(model, data)
            yield np.concatenate([data.qvel, data.actuator_force, data.xpos, data.geom_xpos, data.site_xpos], axis=None)
