"""`world.friction`, which is refused where MuJoCo's rules for a contact's friction would hide it."""

from collections.abc import Callable

import mujoco
import numpy as np

from eairl.envs.changes.parts import factors_of
from eairl.envs.world import World
from eairl.errors import EairlError

_RULES: dict[mujoco.mjtFricMix, tuple[Callable, str]] = {
    mujoco.mjtFricMix.mjFRICMIX_MAX: (np.maximum, "the larger"),
    mujoco.mjtFricMix.mjFRICMIX_MIN: (np.minimum, "the smaller"),
    mujoco.mjtFricMix.mjFRICMIX_GEOMETRIC: (lambda first, second: np.sqrt(first * second), "the geometric mean"),
}


def scale_friction(model: mujoco.MjModel, world: World) -> None:
    factors = factors_of(world, "friction", [[_name(model, index)] for index in range(model.ngeom)])
    if (factors == 1).all():
        return
    if isinstance(world.friction, dict):
        _refuse_hidden(model, factors)
    else:
        if not (len(_mixed_contacts(model)[0]) or _rubbing_pairs(model).any() or model.nflex):
            raise EairlError("world.friction changes nothing: this model has no contact with friction. Leave it out.")
        model.flex_friction *= world.friction
        model.opt.o_friction *= world.friction
    model.geom_friction *= factors[:, None]
    model.pair_friction *= _pair_factors(model, factors)[:, None]


def _name(model: mujoco.MjModel, geom: int) -> str:
    """A geom without a name goes by its body's."""
    return model.geom(geom).name or model.body(model.geom_bodyid[geom]).name


def _pair_factors(model: mujoco.MjModel, factors: np.ndarray) -> np.ndarray:
    """A <pair> has a friction of its own. It takes its changed geom's factor, or the two factors mixed."""
    mix, _ = _RULES[mujoco.mjtFricMix(model.opt.fricmix)]
    first, second = factors[model.pair_geom1], factors[model.pair_geom2]
    return np.where((first == 1) | (second == 1), first * second, mix(first, second))


def _rubbing_pairs(model: mujoco.MjModel) -> np.ndarray:
    return (model.pair_dim > 1) & (not _disabled(model, "CONTACT"))


def _disabled(model: mujoco.MjModel, feature: str) -> bool:
    return bool(model.opt.disableflags & getattr(mujoco.mjtDisableBit, f"mjDSBL_{feature}").value)


def _mixed_contacts(model: mujoco.MjModel) -> tuple[np.ndarray, np.ndarray]:
    """The two geoms of every contact that can arise, with friction, and that no <pair> describes."""
    allowed = (model.geom_contype[:, None] & model.geom_conaffinity) != 0
    allowed |= allowed.T
    allowed[model.pair_geom1, model.pair_geom2] = allowed[model.pair_geom2, model.pair_geom1] = False
    first, second = geoms = np.array(np.triu(allowed).nonzero())
    bodies = np.sort(model.geom_bodyid[geoms], axis=0)
    welds = model.body_weldid[bodies]
    possible = (welds[0] != welds[1]) & ~np.isin((bodies[0] << 16) + bodies[1], model.exclude_signature)
    if not _disabled(model, "FILTERPARENT"):
        possible &= ~((model.body_weldid[model.body_parentid[welds]] == welds[::-1]).any(axis=0) & welds.all(axis=0))
    possible &= (_mixed(model, model.geom_condim, first, second, np.maximum) > 1) & (not _disabled(model, "CONTACT"))
    return first[possible], second[possible]


def _mixed(
    model: mujoco.MjModel, values: np.ndarray, first: np.ndarray, second: np.ndarray, mix: Callable
) -> np.ndarray:
    lead = model.geom_priority[first] - model.geom_priority[second]
    return np.select([lead > 0, lead < 0], [values[first], values[second]], mix(values[first], values[second]))


def _refuse_hidden(model: mujoco.MjModel, factors: np.ndarray) -> None:
    if model.opt.enableflags & mujoco.mjtEnableBit.mjENBL_OVERRIDE.value:
        raise EairlError("This model's override flag gives every contact one friction. Give world.friction one number.")
    mix, rule = _RULES[mujoco.mjtFricMix(model.opt.fricmix)]
    first, second = _mixed_contacts(model)
    sliding, named = model.geom_friction[:, 0], factors != 1
    same = _mixed(model, sliding, first, second, mix) == _mixed(model, sliding * factors, first, second, mix)
    hidden = same & (named[first] | named[second])
    if not same.all() or (_pair_factors(model, factors)[_rubbing_pairs(model)] != 1).any():
        # Some contact changes. Whoever names only the ground, or only the robot, means every contact between the two.
        ground = model.body_weldid[model.geom_bodyid] == 0
        hidden &= (ground[first] != ground[second]) & (len(set(ground[named])) == 1)
    elif not hidden.any():
        raise EairlError("world.friction changes nothing: these geoms have no contact with friction. Name others.")
    if hidden.any():
        geoms = first[hidden][0], second[hidden][0]
        one, other = (repr(_name(model, geom) or int(geom)) for geom in geoms)
        ranked = model.geom_priority[geoms[0]] != model.geom_priority[geoms[1]]
        cause = "the friction of the geom with the higher priority" if ranked else f"{rule} of their two frictions"
        raise EairlError(
            f"This world.friction changes no contact between geoms {one} and {other}, which has {cause}.\n"
            "Name the geoms on both sides, or give one number for all."
        )
