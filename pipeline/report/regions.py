"""A learned term as flat pictures, for the terminal and the report."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from eairl.rewards.formula import Formula
from eairl.rewards.terms import Region, nearest_distance

_MARGIN = 0.5  # around the region, in units of its scale


@dataclass(frozen=True)
class RegionView:
    """Over two of a term's inputs, with any others at their best."""

    title: str
    names: tuple[str, str]  # across and up; a term with one input has "" for the second
    points: np.ndarray  # (points, 2)
    scale: np.ndarray
    within: float

    @property
    def limits(self) -> np.ndarray:
        """The lowest and the highest of both inputs."""
        margin = (self.within + _MARGIN) * self.scale
        return np.array([self.points.min(axis=0) - margin, self.points.max(axis=0) + margin])

    def stray(self, columns: int, rows: int) -> np.ndarray:
        """The term's size at each cell's centre: (rows, columns), from the bottom."""
        low, high = self.limits
        across, up = (
            low[n] + (np.arange(cells) + 0.5) * (high[n] - low[n]) / cells for n, cells in enumerate((columns, rows))
        )
        centres = np.stack(np.meshgrid(across, up if self.names[1] else 0 * up), axis=-1).reshape(-1, 2)
        distances = nearest_distance(centres / self.scale, self.points / self.scale)
        return np.maximum(distances - self.within, 0).reshape(rows, columns)


def region_views(formula: Formula) -> Iterator[RegionView]:
    """Enough of them to show every input of every learned term."""
    for term in formula.terms:
        if isinstance(term, Region):
            # A blank column pairs up with a lone input.
            names, scale = (*term.region, ""), np.array([*term.scale, 1])
            points = np.pad(np.array(term.points), ((0, 0), (0, 1)))
            for first in range(0, len(term.region), 2):
                left = max(min(first, len(term.region) - 2), 0)
                pair = slice(left, left + 2)
                yield RegionView(term.label, (names[left], names[left + 1]), points[:, pair], scale[pair], term.within)
