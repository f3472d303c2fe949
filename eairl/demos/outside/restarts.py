"""What a table's states say about where episodes restart."""

from functools import cached_property

import numpy as np

from eairl.demos.joins import JUMP, SAMPLE_STEPS, JumpDetector, Starts, is_join
from eairl.demos.nested import columns, take
from eairl.demos.one_step import Physics
from eairl.demos.outside.table import Table


class States:
    """Ordinary steps are learned from the rows away from those `marked` as ends, and only once they are needed."""

    def __init__(self, table: Table, marked: np.ndarray, physics: Physics | None) -> None:
        self.table, self._marked, self._physics = table, marked, physics

    def at(self, rows: np.ndarray) -> np.ndarray:
        return columns(take(self.table["observations"], rows))

    def _transitions(self, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        actions = columns(take(self.table["actions"], rows)) if "actions" in self.table else np.zeros((len(rows), 0))
        return self.at(rows), np.nan_to_num(actions), self.at((rows + 1).clip(max=len(self.table) - 1))

    @cached_property
    def detector(self) -> JumpDetector | None:
        ordinary = np.flatnonzero(~(self._marked | np.roll(self._marked, 1)))
        return JumpDetector.fitted(*self._transitions(ordinary[:SAMPLE_STEPS]))

    def surprise(self, rows: np.ndarray) -> np.ndarray:
        """Of going from each of `rows` to the next. NaN, neither large nor small, if the states cannot tell."""
        if not len(rows) or self.detector is None:
            return np.full(len(rows), np.nan)
        return self.detector.surprise(*self._transitions(rows))

    @cached_property
    def starts(self) -> Starts | None:
        physics, first = self._physics, self.at(np.arange(min(len(self.table), SAMPLE_STEPS)))
        if physics is None or physics.starts.shape[1] != first.shape[1]:
            return None
        return Starts(np.vstack([physics.starts, first[:1]]), first)

    def restarts(self, first: int, stop: int) -> tuple[np.ndarray, np.ndarray]:
        """Each transition's surprise, and the rows that seem to start an episode."""
        rows = np.arange(first, stop - 1)
        surprise = self.surprise(rows)
        suspects = surprise > JUMP
        return surprise, rows[suspects][
            is_join(surprise[suspects], self.at(rows[suspects] + 1), self.starts if suspects.any() else None)
        ] + 1
