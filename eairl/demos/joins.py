"""Finding the transitions that no physics made: from the end of one episode to the start of the next."""

from contextlib import closing

import numpy as np

from eairl.envs import EnvRef, make_batch

SAMPLE_STEPS = 20_000
ENOUGH_STARTS = 5
JUMP = 2.5  # enough for a transition that also lands where episodes start
SURE_JUMP = 60.0  # enough alone; collisions come close to it

_MAX_COLUMNS = 300
_ORDINARY_SHARE = 0.93
_ROWS_AT_ONCE = 50_000


def transitions(states: np.ndarray, actions: np.ndarray) -> np.ndarray:
    """(s, a, s′ − s) for T + 1 rows of states and T rows of actions."""
    return np.concatenate([states[:-1], actions, states[1:] - states[:-1].astype(float)], axis=1, dtype=float)


class JumpDetector:
    """A Gaussian over (s, a, s′ − s), fitted to the ordinary transitions of a sample.

    Within an episode some combinations of these hardly vary, such as a position's change less its velocity. A restart
    breaks them by far more than it moves any one column.
    """

    def __init__(self, sample: np.ndarray) -> None:
        spread = sample.std(axis=0)
        scale = np.divide(1, spread, out=np.zeros_like(spread), where=spread > 1e-9)
        ordinary = sample
        for _ in range(4):
            self._mean = ordinary.mean(axis=0)
            variances, axes = np.linalg.eigh(np.cov((ordinary - self._mean) * scale, rowvar=False))
            self._whiten = scale[:, None] * axes / np.sqrt(variances.clip(1e-5))
            distances = self._distances(sample)
            usual = np.quantile(distances, _ORDINARY_SHARE)
            ordinary = sample[distances <= usual]
        self._whiten /= max(usual, 1.0)

    @classmethod
    def fitted(cls, runs: list[tuple[np.ndarray, np.ndarray]]) -> "JumpDetector | None":
        """From (states, actions) pairs; None where they are too few, too wide or too coarse to tell."""
        if not runs or runs[0][0].shape[1] > _MAX_COLUMNS or runs[0][0].dtype.kind != "f":
            return None
        sample = np.concatenate([transitions(s[: SAMPLE_STEPS + 1], a[:SAMPLE_STEPS]) for s, a in runs])
        sample = sample[(abs(sample) < 1e100).all(axis=1)]
        return cls(sample) if len(sample) >= max(50, 2 * sample.shape[1]) else None

    def _distances(self, rows: np.ndarray) -> np.ndarray:
        return np.linalg.norm((rows - self._mean) @ self._whiten, axis=1)

    def surprise(self, states: np.ndarray, actions: np.ndarray) -> np.ndarray:
        """For each transition, how far it lies from the ordinary ones, nearly all of which stay under 1."""
        blocks = (
            transitions(states[first : first + _ROWS_AT_ONCE + 1], actions[first : first + _ROWS_AT_ONCE])
            for first in range(0, len(actions), _ROWS_AT_ONCE)
        )
        return np.concatenate([self._distances(block) for block in blocks])


class Starts:
    """The box in which episodes start, from some known starts; wider the fewer they are."""

    def __init__(self, starts: np.ndarray, states: np.ndarray) -> None:
        starts = np.nan_to_num(starts.astype(float))
        margin = np.maximum(np.ptp(starts, axis=0) * (0.1 + 3 / len(starts)), 0.05 * np.nan_to_num(states).std(axis=0))
        self._low, self._high = starts.min(axis=0) - margin - 1e-9, starts.max(axis=0) + margin + 1e-9

    def include(self, states: np.ndarray) -> np.ndarray:
        return ((states >= self._low) & (states <= self._high)).all(axis=1)


def env_starts(env: EnvRef, count: int = 16) -> np.ndarray:
    with closing(make_batch(env, count)) as batch:
        return batch.reset(range(count))


def is_join(surprise: np.ndarray, successors: np.ndarray, starts: Starts | None) -> np.ndarray:
    if starts is None:
        return surprise > SURE_JUMP
    joins = surprise > JUMP
    joins[joins] = starts.include(successors[joins])
    return joins


def ends_on_next_start(last_states: np.ndarray, next_first_state: np.ndarray) -> bool:
    """Whether an automatic reset has overwritten an episode's final observation. `last_states` are its last two."""
    if last_states.dtype.kind != "f" or np.array_equal(last_states[0], last_states[-1]):
        return False
    whole = np.array_equal(next_first_state, np.round(next_first_state))  # cells of a grid may recur by chance
    return np.array_equal(last_states[-1], next_first_state) and not (whole and not (last_states[0] % 1).any())
