"""What a burst of random actions shows about each quantity."""

from collections.abc import Sequence
from contextlib import closing
from typing import NamedTuple

import numpy as np

from eairl.envs import EnvRef, make_batch
from eairl.rewards.quantities import Quantities, Readings
from eairl.rewards.terms import wrapped
from eairl.rl.trajectories import Trajectories, play
from eairl.seeds import episode_seeds

_COPIES, _STEPS = 64, 48
_SAME = 0.9  # the correlation at which one quantity is another's rate of change
_ROUGHLY = 0.7  # enough to know a position by, though impacts blur its rate


class Mechanics(NamedTuple):
    directness: dict[str, float]  # from 0 to 1: how far one action alone drives it, as a motor does its joint
    rates: set[str]  # those that are another's rate of change
    positions: set[str]  # those whose rate of change is another


def probe(
    env: EnvRef, quantities: Quantities, names: Sequence[str], rng: np.random.Generator, threads: int
) -> Mechanics:
    def shake(_: np.ndarray) -> np.ndarray:
        return rng.uniform(-0.7, 0.7, (_COPIES, quantities.layout.action_size))

    with closing(make_batch(env, _COPIES, rng, threads)) as batch:
        played = Trajectories.of(play(shake, batch, episode_seeds(rng, _COPIES), _STEPS))
    steps, goes_on = played.steps, played.times[1:] > 0
    before, after = (
        np.stack([readings[name] for name in names], axis=1)
        for readings in (
            Readings(quantities, each) for each in (steps._replace(next_observations=steps.observations), steps)
        )
    )
    change = np.where([quantities.is_angle(name) for name in names], wrapped(after - before), after - before)
    # A motor drives a velocity at once, and its position a step later.
    driven = [_correlations(change, steps.actions)]
    if goes_on.any():
        acceleration = np.diff(change, axis=0)[goes_on]
        both = [_correlations(acceleration, actions[goes_on]) for actions in (steps.actions[1:], steps.actions[:-1])]
        driven.append(np.hypot(*both))
    directness = np.square(driven).max(axis=(0, 2)).clip(0, 1)
    following = _correlations((before + after) / 2, change)
    np.fill_diagonal(following, 0)
    rates = {name for name, best in zip(names, following.max(axis=1), strict=True) if best > _SAME}
    positions = {name for name, best in zip(names, following.max(axis=0), strict=True) if best > _ROUGHLY}
    return Mechanics(dict(zip(names, directness.tolist(), strict=True)), rates, positions)


def _correlations(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """Of each column of `first` with each of `second`. Impacts are clipped, or they would be all that counts."""

    def standardised(rows: np.ndarray) -> np.ndarray:
        rows = rows - rows.mean(axis=0)
        rows = rows.clip(-3 * rows.std(axis=0), 3 * rows.std(axis=0))
        return rows / (rows.std(axis=0) + 1e-12)

    return standardised(first).T @ standardised(second) / len(first)
