"""Values beyond a space's bounds: a few are ordinary, and many far beyond mean other units."""

import numpy as np
from gymnasium import spaces

from eairl.demos.nested import columns

_FAR = 5  # half-ranges from the centre; an unclipped Gaussian policy reaches about 4
_FAR_SHARE = 0.05


class BoundsTally:
    """Counts, over any number of batches, the rows that leave a space's bounds."""

    def __init__(self, name: str, space: spaces.Space) -> None:
        self.name, self.rows, self.beyond = name, 0, 0
        self._low, self._high = np.zeros((2, 0))
        if isinstance(space, spaces.Box):
            self._low, self._high = space.low.ravel().astype(float), space.high.ravel().astype(float)
        self._bounded = np.flatnonzero(np.isfinite(self._low) & np.isfinite(self._high) & (self._high > self._low))
        self._far, self._largest = np.zeros((2, len(self._bounded)))

    def add(self, values: np.ndarray) -> None:
        if not len(self._bounded):
            return
        bounded = columns(values)[:, self._bounded]
        low, high = self._low[self._bounded] / 2, self._high[self._bounded] / 2
        units = abs(bounded - (high + low)) / (high - low)
        self.rows += len(units)
        outside = units > 1 + 1e-6
        if outside.any():
            self.beyond += int(outside.any(axis=1).sum())
            self._far += (units > _FAR).sum(axis=0)
            self._largest = np.fmax(self._largest, np.fmax.reduce(abs(bounded), axis=0))

    def scale_fault(self) -> str | None:
        if not (self._far > _FAR_SHARE * self.rows).any():
            return None
        worst = int(self._far.argmax())
        column = self._bounded[worst]
        return (
            f"The {self.name} are on another scale than the environment's: column {column} reaches "
            f"{self._largest[worst]:.4g}, and its bounds are {self._low[column]:.4g} to {self._high[column]:.4g}. "
            "Convert their units, or name the environment that matches."
        )
