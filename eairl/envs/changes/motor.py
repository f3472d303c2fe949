"""`world.motor`: every actuator gives that multiple of its force, in any state and for any control."""

import mujoco
import numpy as np

from eairl.envs.changes.parts import actuator_aliases, factors_of, target_tendon
from eairl.envs.world import World
from eairl.errors import EairlError

_GAIN, _BIAS = mujoco.mjtGain, mujoco.mjtBias
_MUSCLE_FORCE, _MUSCLE_SCALE = 2, 3
_DC_RESISTANCE, _DC_CONTROLLER_GAINS = 0, slice(4, 7)  # in gainprm
_DC_CURRENT_RATE, _DC_THERMAL_RESISTANCE, _DC_HEAT_CAPACITY = 1, 2, 3  # in dynprm


def fix_muscle_forces(model: mujoco.MjModel) -> None:
    """By default a muscle's force follows the inertia that it pulls, so a heavier limb would gain stronger muscles."""
    for parameters, is_muscle in (
        (model.actuator_gainprm, model.actuator_gaintype == _GAIN.mjGAIN_MUSCLE.value),
        (model.actuator_biasprm, model.actuator_biastype == _BIAS.mjBIAS_MUSCLE.value),
    ):
        automatic = is_muscle & (parameters[:, _MUSCLE_FORCE] < 0)
        acceleration = model.actuator_acc0[model.actuator_outadr[automatic]].clip(mujoco.mjMINVAL)
        parameters[automatic, _MUSCLE_FORCE] = parameters[automatic, _MUSCLE_SCALE] / acceleration


def scale_motors(model: mujoco.MjModel, world: World) -> None:
    aliases = [actuator_aliases(model, actuator) for actuator in range(model.nactuator)]
    factors = factors_of(world, "motor", aliases)
    if (factors == 1).all():
        return
    names = [repr(own or target or actuator) for actuator, (own, target) in enumerate(aliases)]
    for actuator in np.flatnonzero(factors != 1).tolist():
        _scale_actuator(model, actuator, factors[actuator], names[actuator])
    tendons = np.array([target_tendon(model, actuator) for actuator in range(model.nactuator)])
    for limited, ranges, acts_on in (
        (model.jnt_actfrclimited, model.jnt_actfrcrange, _joints_moved(model)),
        (model.tendon_actfrclimited, model.tendon_actfrcrange, tendons[:, None] == np.arange(model.ntendon)),
    ):
        for part in np.flatnonzero(limited & acts_on.any(axis=0)):
            sharing = np.flatnonzero(acts_on[:, part])
            if np.ptp(factors[sharing]):
                listed = ", ".join(names[actuator] for actuator in sharing)
                raise EairlError(f"The actuators {listed} share one actuatorfrcrange. Give them the same world.motor.")
            ranges[part] = np.sort(ranges[part] * factors[sharing[0]])


def _joints_moved(model: mujoco.MjModel) -> np.ndarray:
    """(actuators, joints): whether the one's force can reach the other, through any transmission."""
    data, moved = mujoco.MjData(model), np.zeros((model.nactuator, model.njnt), bool)
    mujoco.mj_fwdPosition(model, data)
    for actuator, (first, count) in enumerate(zip(model.actuator_outadr, model.actuator_outnum, strict=True)):
        for output in range(first, first + count):
            dofs = data.moment_colind[data.moment_rowadr[output] :][: data.moment_rownnz[output]]
            moved[actuator, model.dof_jntid[dofs]] = True
    return moved


def _scale_actuator(model: mujoco.MjModel, actuator: int, factor: float, name: str) -> None:
    """The force is scaled and not the gear, which leaves a position servo's target where it was."""
    gain, bias = _GAIN(model.actuator_gaintype[actuator]), _BIAS(model.actuator_biastype[actuator])
    gains, biases = model.actuator_gainprm[actuator], model.actuator_biasprm[actuator]
    if model.actuator_plugin[actuator] >= 0 or gain == _GAIN.mjGAIN_USER or bias == _BIAS.mjBIAS_USER:
        raise EairlError(f"world.motor cannot scale actuator {name}, whose force comes from a plugin or a callback.")
    if factor < 0 and gain not in (_GAIN.mjGAIN_FIXED, _GAIN.mjGAIN_AFFINE):
        kind = gain.name.removeprefix("mjGAIN_").lower()
        raise EairlError(f"world.motor cannot reverse the {kind} actuator {name}. Give it a factor of 0 or more.")
    has_feedforward = gain in (_GAIN.mjGAIN_PID, _GAIN.mjGAIN_DCMOTOR) and bool(
        model.actuator_ctrlspec[actuator] & mujoco.mjtCtrlInput.mjINPUT_FF.value
    )
    if factor == 0 and (has_feedforward or gain == _GAIN.mjGAIN_DCMOTOR):
        model.actuator_forcelimited[actuator] = True
    elif has_feedforward:
        raise EairlError(f"world.motor cannot scale the feedforward input of actuator {name}. Edit the MJCF file.")
    elif gain == _GAIN.mjGAIN_DCMOTOR:
        # As `factor` such motors side by side: the same voltages and temperature, and that multiple of the current.
        gains[_DC_RESISTANCE] /= factor
        gains[_DC_CONTROLLER_GAINS] *= factor
        model.actuator_dynprm[actuator, [_DC_CURRENT_RATE, _DC_HEAT_CAPACITY]] *= factor
        model.actuator_dynprm[actuator, _DC_THERMAL_RESISTANCE] /= factor
    else:
        gains[_MUSCLE_FORCE if gain == _GAIN.mjGAIN_MUSCLE else slice(3)] *= factor
        biases[_MUSCLE_FORCE if bias == _BIAS.mjBIAS_MUSCLE else slice(3)] *= factor
    model.actuator_forcerange[actuator] = np.sort(model.actuator_forcerange[actuator] * factor)
