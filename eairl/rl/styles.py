"""Ways of running PPO. No one horizon or amount of noise suits every task, so a search tries several."""

from collections.abc import Mapping
from contextlib import closing
from typing import Any, NamedTuple

import numpy as np

from eairl.envs import EnvRef, make_batch
from eairl.rl.settings import PPOSettings
from eairl.rl.trajectories import play
from eairl.seeds import episode_seeds
from eairl.settings import Settings

Style = Mapping[str, Any]

_CHOICE_ENTROPY = 0.01  # without it, a policy over discrete actions settles before it has found anything
_EVERY: Style = {"optimiser": "soap", "learning_rate": 3e-3, "policy_change": 0.03, "bound_penalty": 0.05}
_QUICK: Style = {"gamma": 0.97, "initial_std": 0.45}
# Learned noise dies away as soon as one gait works. Noise that is kept up shakes a policy on to a better one.
_BOLD: Style = {"gamma": 0.985, "initial_std": 0.8, "final_std": 0.1}
# A habit learned from demonstrations outlasts less noise than this: the ant goes on limping forwards, and never turns.
_SHAKEN: Style = {**_BOLD, "initial_std": 1.6}
_FAR: Style = {"envs": 16, "rollout": 128, "gamma": 0.995, "gae_lambda": 0.95, "initial_std": 0.8}
_PATIENT: Style = {**_FAR, "rollout": 256, "epochs": 5, "learning_rate": 2e-3, "gae_lambda": 0.97}


class Styles(NamedTuple):
    restarts: tuple[Style, ...]
    scout: Style
    shaken: Style  # for an old policy that must find a new way
    continued: Style  # for one that is nearly right
    for_ends: bool = False


_ENDLESS = Styles(
    (_QUICK, _BOLD, _PATIENT), {"gamma": 0.98, "initial_std": 1.0}, _SHAKEN, {"gamma": 0.985, "initial_std": 0.25}
)
# An end is felt from far off or not at all. A short horizon leads at first, and then keeps falling over.
_ENDING = Styles(
    ({**_FAR, "final_std": 0.2}, _PATIENT, {**_PATIENT, "gamma": 0.99, "initial_std": 0.5}),
    {**_PATIENT, "initial_std": 1.0},
    {**_FAR, "initial_std": 0.7, "final_std": 0.1},
    {**_FAR, "initial_std": 0.2},
    for_ends=True,
)


def styles_for(env: EnvRef, rng: np.random.Generator, threads: int) -> Styles:
    """By whether a few held or random actions ever end an episode."""
    with closing(make_batch(env, 16, rng, threads)) as batch:
        held = rng.uniform(-1, 1, (batch.count, batch.layout.action_size))
        played = play(lambda _: held + rng.uniform(-1, 1, held.shape), batch, episode_seeds(rng, batch.count), 256)
    return _ENDING if any(terminated for _, _, terminated in played) else _ENDLESS


def styled(style: Style, fixed: Settings, discrete: bool) -> PPOSettings:
    """What the user or the task has `fixed` holds in every style."""
    usual = {**_EVERY, "entropy": _CHOICE_ENTROPY * discrete}
    return PPOSettings(**{**usual, **style, **fixed.model_dump(exclude_none=True)})
