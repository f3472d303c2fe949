"""The names that a model's parts go by, and the factor that a world gives each part."""

from collections.abc import Sequence
from fnmatch import fnmatchcase

import mujoco
import numpy as np

from eairl.envs.world import World
from eairl.errors import unknown

_TRANSMISSION = mujoco.mjtTrn


def factors_of(world: World, change: str, aliases: Sequence[Sequence[str]]) -> np.ndarray:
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


def target_joint(model: mujoco.MjModel, actuator: int) -> int | None:
    """The joint that an actuator is mounted on."""
    kind, (target, reference_site) = _TRANSMISSION(model.actuator_trntype[actuator]), model.actuator_trnid[actuator]
    on_ball = kind == _TRANSMISSION.mjTRN_SO3 and reference_site < 0
    return int(target) if on_ball or kind in (_TRANSMISSION.mjTRN_JOINT, _TRANSMISSION.mjTRN_JOINTINPARENT) else None


def target_tendon(model: mujoco.MjModel, actuator: int) -> int | None:
    on_tendon = model.actuator_trntype[actuator] == _TRANSMISSION.mjTRN_TENDON.value
    return int(model.actuator_trnid[actuator, 0]) if on_tendon else None


def actuator_aliases(model: mujoco.MjModel, actuator: int) -> list[str]:
    joint, tendon = target_joint(model, actuator), target_tendon(model, actuator)
    target = model.joint(joint) if joint is not None else model.tendon(tendon) if tendon is not None else None
    return [actuator_name(model, actuator), target.name if target else ""]


def actuator_name(model: mujoco.MjModel, actuator: int) -> str:
    return mujoco.mj_id2name(model, mujoco.mjtObj.mjOBJ_ACTUATOR, actuator) or ""
