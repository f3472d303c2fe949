"""Changing the world of a Gymnasium `MujocoEnv`, whose class may have edited its model after loading it."""

import mujoco
import numpy as np
from gymnasium.envs.mujoco import MujocoEnv

from eairl.envs.changes.physics import scale_physics
from eairl.envs.changes.probe import refuse_idle_changes
from eairl.envs.mujoco_model import compile_model
from eairl.envs.world import World
from eairl.errors import EairlError

_PROPORTIONAL = ("body_mass", "body_inertia")
_DERIVED = ("0", "_subtreemass", "_aabb", "_sameframe", "dof_length")  # endings of what mj_setConst works out again


def change_world(env: MujocoEnv, world: World, name: str) -> None:
    model = env.model
    if world.length != 1:
        model = compile_model(env.fullpath, [World(length=world.length)])
        _repeat_edits(compile_model(env.fullpath, []), env.model, model, name)
    refuse_idle_changes(env.model, model, world)
    scale_physics(model, world)
    if model is not env.model:
        env.model = env.mujoco_renderer.model = model
        env.data = env.mujoco_renderer.data = mujoco.MjData(model)


def _repeat_edits(filed: mujoco.MjModel, edited: mujoco.MjModel, stretched: mujoco.MjModel, name: str) -> None:
    """Whatever `edited` has that its file has not, `stretched` gains."""
    for owners in (
        (filed, edited, stretched),
        (filed.opt, edited.opt, stretched.opt),
        (filed.vis.global_, edited.vis.global_, stretched.vis.global_),
    ):
        for field in dir(owners[0]):
            old, own, new = (getattr(owner, field) for owner in owners)
            if field.startswith("_") or not isinstance(old, np.ndarray | float | int) or np.array_equal(old, own):
                continue
            if not isinstance(old, np.ndarray) and owners[0] is not filed:
                setattr(owners[2], field, own)
            elif not isinstance(old, np.ndarray) or not old.shape == own.shape == new.shape:
                raise EairlError(f"world.length does not apply to {name}, whose model is not the one in its file.")
            elif field in _PROPORTIONAL:
                new[:] = own * np.divide(new, old, out=np.ones_like(new), where=old > 0)
            elif field.endswith(_DERIVED) or not ((own != old) & (new != old)).any():
                new[own != old] = own[own != old]
            else:
                raise EairlError(
                    f"world.length would undo what {name} does to its model's {field}. Edit the MJCF file."
                )
    mujoco.mj_setConst(stretched, mujoco.MjData(stretched))
