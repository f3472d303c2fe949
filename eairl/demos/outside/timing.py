"""The rate of a log, and bringing it to the environment's."""

import math
from dataclasses import dataclass, replace

import numpy as np

from eairl.demos.data import Episode
from eairl.demos.fit import RATE_TOLERANCE
from eairl.demos.nested import each, take
from eairl.demos.one_step import Physics
from eairl.demos.outside.ordering import Clock
from eairl.errors import EairlError

_HELD = 0.25  # of an action's spread, by which it may vary within one step of the environment


@dataclass(frozen=True)
class Rate:
    seconds: float  # between rows
    steady: bool = True
    measured: bool = False  # by a real clock, which says nothing of a simulation's time


def rate_of(clock: Clock, stated: float | None, physics: Physics | None) -> Rate | None:
    if clock.interval is None:
        return Rate(1 / stated) if stated else None
    seconds = clock.interval
    if not clock.unit_known:  # seconds, unless another unit brings it close to the environment's step
        step = (physics and physics.step_seconds) or 0.05
        seconds = next((seconds * unit for unit in (1e-3, 1e-6, 1e-9) if 1 / 8 < seconds * unit / step < 8), seconds)
    return Rate(seconds, clock.steady, clock.measured)


def require_one_step_a_row(rate: Rate | None, physics: Physics) -> None:
    """For a log in which the simulator has found just that."""
    step = physics.step_seconds
    if rate and step and not rate.measured and not math.isclose(rate.seconds, step, rel_tol=RATE_TOLERANCE):
        raise EairlError(
            f"The log states a rate of {1 / rate.seconds:.4g} Hz, but each row is one step of {physics.env.id}, "
            f"at {1 / step:.4g} Hz. If the stated rate is wrong, give --rate {1 / step:.4g}."
        )


def resampled(episodes: list[Episode], rate: Rate, physics: Physics, actions_known: bool) -> list[Episode]:
    """At the environment's rate. No state is made up between two rows that are more than a step apart."""
    assert physics.step_seconds
    ratio = physics.step_seconds / rate.seconds
    whole = math.isclose(ratio, round(ratio), rel_tol=RATE_TOLERANCE / 2)
    if ratio < 1:
        why = "the steps between its rows are missing"
    elif not rate.steady:
        why = "its rows are unevenly spaced"
    elif not actions_known:
        return [_resampled(episode, round(ratio) if whole else ratio) for episode in episodes]
    elif not whole:
        why = "its actions do not line up with the steps (--no-actions keeps the states alone)"
    elif not _actions_are_held(episodes, round(ratio), physics.info.layout.discrete):
        why = "its actions change within a step (--no-actions keeps the states alone)"
    else:
        return [_resampled(episode, round(ratio)) for episode in episodes]
    raise EairlError(
        f"The log has a rate of {1 / rate.seconds:.4g} Hz, and {physics.env.id} steps at "
        f"{1 / physics.step_seconds:.4g} Hz. It cannot be resampled, because {why}.\n"
        "Use an environment with that step, or if the log's time is wrong, give the real rate with --rate."
    )


def _actions_are_held(episodes: list[Episode], rows: int, discrete: bool) -> bool:
    windows = np.concatenate([e.actions[: len(e) // rows * rows] for e in episodes]).astype(float)
    if not len(windows):
        return False
    windows = windows.reshape(len(windows) // rows, rows, -1)
    within = np.sqrt(windows.var(axis=1).mean(axis=0))
    return bool((within <= (0 if discrete else _HELD) * windows.std(axis=(0, 1)) + 1e-9).all())


def _resampled(episode: Episode, ratio: float) -> Episode:
    """Each step has the mean of its rows' actions and the sum of their rewards. A last part of a step counts as one."""
    times = np.arange(math.ceil(len(episode) / ratio - 1e-9) + 1) * ratio
    firsts, overhang = times[:-1].round().astype(int).clip(max=len(episode) - 1), times[-1] > len(episode) + 1e-6
    counts = np.diff(firsts, append=len(episode)).reshape(-1, *[1] * (episode.actions.ndim - 1))
    actions = (np.add.reduceat(episode.actions.astype(float), firsts) / counts).astype(episode.actions.dtype)
    times = times.clip(max=len(episode))
    whole = take(episode.observations, times.round().astype(int))
    observations = each(lambda rows, nearest: _between(rows, nearest, times), episode.observations, whole)
    estimated = episode.final_estimated or (overhang and not episode.terminated)
    return replace(
        episode,
        observations=observations,
        actions=actions,
        rewards=np.add.reduceat(episode.rewards, firsts),
        final_estimated=bool(estimated),
        seed=None,
    )


def _between(rows: np.ndarray, nearest: np.ndarray, times: np.ndarray) -> np.ndarray:
    """Linear, except across a jump, as where an angle wraps."""
    if rows.dtype.kind != "f":
        return nearest
    before, after = rows[np.floor(times).astype(int)], rows[np.ceil(times).astype(int)]
    share = (times % 1).reshape(-1, *[1] * (rows.ndim - 1))
    smooth = abs(after - before) <= np.ptp(rows, axis=0) / 2
    return np.where(smooth, before + share * (after - before), nearest).astype(rows.dtype)
