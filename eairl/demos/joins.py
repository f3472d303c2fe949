"""Finding the transitions that no physics made: from the end of one episode to the start of the next."""

import numpy as np

from eairl.demos.one_step import Physics

SAMPLE_STEPS = 20_000
ENOUGH_STARTS = 5
JUMP = 2.5  # enough for a transition that also lands where episodes start
SURE_JUMP = 60.0  # enough alone; collisions come close to it

_MAX_COLUMNS = 300
_ORDINARY_SHARE = 0.93
_ROWS_AT_ONCE = 50_000


def transitions(states: np.ndarray, actions: np.ndarray, successors: np.ndarray) -> np.ndarray:
    """Rows of (s, a, s′ − s)."""
    return np.concatenate([states, actions, successors - states.astype(float)], axis=1, dtype=float)


def has_fractions(states: np.ndarray) -> bool:
    """Otherwise they are cells of a grid, which may recur by chance and say little about a jump."""
    return states.dtype.kind == "f" and bool((np.nan_to_num(states) % 1).any())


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
    def fitted(cls, states: np.ndarray, actions: np.ndarray, successors: np.ndarray) -> JumpDetector | None:
        """None where the transitions are too few, too wide or too coarse to tell."""
        if states.shape[1] > _MAX_COLUMNS or not has_fractions(states[:SAMPLE_STEPS]):
            return None
        sample = transitions(states[:SAMPLE_STEPS], actions[:SAMPLE_STEPS], successors[:SAMPLE_STEPS])
        sample = sample[(abs(sample) < 1e100).all(axis=1)]
        return cls(sample) if len(sample) >= max(50, 2 * sample.shape[1]) else None

    def _distances(self, rows: np.ndarray) -> np.ndarray:
        return np.linalg.norm((rows - self._mean) @ self._whiten, axis=1)

    def surprise(self, states: np.ndarray, actions: np.ndarray, successors: np.ndarray) -> np.ndarray:
        """For each transition, how far it lies from the ordinary ones, nearly all of which stay under 1."""
        blocks = (
            transitions(*(part[first : first + _ROWS_AT_ONCE] for part in (states, actions, successors)))
            for first in range(0, max(len(actions), 1), _ROWS_AT_ONCE)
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


def is_join(surprise: np.ndarray, successors: np.ndarray, starts: Starts | None) -> np.ndarray:
    if starts is None:
        return surprise > SURE_JUMP
    joins = surprise > JUMP
    joins[joins] = starts.include(successors[joins])
    return joins


def ends_on_next_start(last_states: np.ndarray, next_first_state: np.ndarray) -> bool:
    """Whether an automatic reset has overwritten an episode's final observation. `last_states` are its last two."""
    moved = not np.array_equal(last_states[0], last_states[-1])
    return np.array_equal(last_states[-1], next_first_state) and moved and has_fractions(last_states)


def beyond_physics(
    physics: Physics, states: np.ndarray, actions: np.ndarray, successors: np.ndarray, spread: np.ndarray
) -> np.ndarray | None:
    """For each transition, whether the simulator misses it by much of a column's `spread`. None if it cannot tell."""
    outcome = physics.step(states.astype(float), actions)
    if outcome is None or not physics.trusted.any():
        return None
    return (abs(outcome.successors - successors) > 0.1 * spread + 1e-6)[:, physics.trusted].any(axis=1)
