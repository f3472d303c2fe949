"""Aimless experience, which shows a reward the places that imitation never goes."""

from contextlib import closing

import numpy as np

from eairl.envs import EnvRef, make_batch
from eairl.irl.history import SNIPPET
from eairl.rl.policy import Policy
from eairl.rl.rollout import Collector, Transitions

_COPIES, _STEPS = 128, 8 * SNIPPET
_NOISE_MEMORY = 0.9


def wander(env: EnvRef, rng: np.random.Generator, threads: int) -> Transitions:
    """Whole snippets from an untrained policy whose pushes last."""
    with closing(make_batch(env, _COPIES, rng, threads)) as batch:
        rollout = Collector(batch, rng).collect(Policy(batch.layout, (), rng), _STEPS, _NOISE_MEMORY)
    return rollout.transitions.take(np.arange(_STEPS * _COPIES).reshape(_STEPS, _COPIES).T.ravel())
