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
_QUICK: Style = {"gamma": 0.97, "initial_std": 0.45}
_STEADY: Style = {"gamma": 0.985, "gae_lambda": 0.95, "rollout": 64, "initial_std": 0.6}
_PATIENT: Style = {
    **{"envs": 16, "rollout": 256, "epochs": 5, "learning_rate": 1.5e-3},
    **{"gamma": 0.995, "gae_lambda": 0.97, "initial_std": 0.8},
}


class Styles(NamedTuple):
    restarts: tuple[Style, ...]
    scout: Style
    continued: Style


_ENDLESS = Styles(
    (_QUICK, _STEADY, _PATIENT), {"gamma": 0.98, "initial_std": 1.0}, {**_STEADY, "gamma": 0.975, "initial_std": 0.3}
)
# An end is felt from far off or not at all. A short horizon leads at first, and then keeps falling over.
_ENDING = Styles(
    (_PATIENT, {**_PATIENT, "initial_std": 0.5}, {**_PATIENT, "gamma": 0.99}),
    {**_PATIENT, "initial_std": 1.0},
    {**_PATIENT, "initial_std": 0.3},
)


def styles_for(env: EnvRef, rng: np.random.Generator, threads: int) -> Styles:
    """By whether a few held or random actions ever end an episode."""
    with closing(make_batch(env, 16, rng, threads)) as batch:
        held = rng.uniform(-1, 1, (batch.count, batch.layout.action_size))
        played = play(lambda _: held + rng.uniform(-1, 1, held.shape), batch, episode_seeds(rng, batch.count), 256)
    return _ENDING if any(terminated for _, _, terminated in played) else _ENDLESS


def styled(style: Style, fixed: Settings, discrete: bool) -> PPOSettings:
    """What the user or the task has `fixed` holds in every style."""
    return PPOSettings(**{"entropy": _CHOICE_ENTROPY * discrete, **style, **fixed.model_dump(exclude_none=True)})
