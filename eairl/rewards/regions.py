"""Learned terms, for what no sum of simple terms can say: a way round something, and a pattern of motion."""

from collections.abc import Sequence
from itertools import combinations

import numpy as np

from eairl.rewards.offers import rounded
from eairl.rewards.quantities import Quantities, Readings
from eairl.rewards.terms import Region, nearest_distance
from eairl.rl.trajectories import Trajectories

_POINTS, _ROWS, _MOST_INPUTS = 96, 2048, 4
_CLEAR = 3.0  # how many times further than another demonstration something must be, to be off their way
_ALIKE_AXES = 20.0
_LEAST_STRAY = 0.25  # in standard deviations


def _spread_out(rows: np.ndarray) -> np.ndarray:
    """Points that cover `rows` evenly: each is the row furthest from those before."""
    rows = rows[:: len(rows) // _ROWS + 1]
    chosen, distances = [0], np.linalg.norm(rows - rows[0], axis=1)
    while len(chosen) < _POINTS and distances.max() > 0.02:
        chosen.append(int(distances.argmax()))
        distances = np.minimum(distances, np.linalg.norm(rows - rows[chosen[-1]], axis=1))
    return rows[chosen]


class _Space:
    """The demonstrations and aimless behaviour over a few inputs, in units of their spread."""

    def __init__(
        self,
        names: Sequence[str],
        shown: Trajectories,
        aimless: Trajectories,
        quantities: Quantities,
        one_unit: bool = False,
    ) -> None:
        """With `one_unit`, inputs of a like spread are the axes of one space, which must not be stretched."""
        self.names, self.shown = tuple(names), shown
        ours, theirs = (
            np.stack([readings[name] for name in names], axis=1, dtype=np.float64)
            for readings in (Readings(quantities, each.steps) for each in (shown, aimless))
        )
        self.scale = np.where(ours.std(axis=0) > 0.1 * theirs.std(axis=0), ours.std(axis=0), theirs.std(axis=0)) + 1e-9
        if one_unit and self.scale.max() < _ALIKE_AXES * self.scale.min():
            self.scale[:] = np.sqrt(np.square(self.scale).mean())
        self.ours, self.theirs = ours / self.scale, theirs[:: len(theirs) // _ROWS + 1] / self.scale

    def held_out(self, rows: np.ndarray) -> np.ndarray:
        """How far each of our `rows` is from the other half of the episodes, or of the only one."""
        half = (self.shown.episodes % 2 == 0) if len(self.shown) > 1 else self.shown.times % 2 == 0
        distances = np.zeros(len(half))
        for part in (half, ~half):
            if len(others := self.ours[rows & ~part]):
                distances[rows & part] = nearest_distance(self.ours[rows & part], _spread_out(others))
        return distances

    def region(self, rows: np.ndarray) -> Region:
        points = _spread_out(self.ours[rows])
        within = np.quantile(nearest_distance(self.ours[rows], points), 0.9)
        return Region(
            weight=-1,
            region=self.names,
            scale=tuple(rounded(scale, scale) for scale in self.scale),
            within=rounded(within, 1),
            points=tuple(tuple(map(rounded, point * self.scale, self.scale, strict=True)) for point in points),
        )


def bends(region: Region, played: Trajectories, readings: Readings) -> np.ndarray:
    """How far each episode ever is from the straight line between its start and its finish, in the region's inputs."""
    rows = np.stack([readings[name] for name in region.region], axis=1) / region.scale
    firsts = rows[played.first_rows]
    lines, offsets = (rows[played.last_rows] - firsts)[played.episodes], rows - firsts[played.episodes]
    along = ((offsets * lines).sum(axis=1) / (np.square(lines).sum(axis=1) + 1e-12)).clip(0, 1)
    return played.peaks(np.linalg.norm(offsets - along[:, None] * lines, axis=1))


def find_detour(
    names: Sequence[str], shown: Trajectories, aimless: Trajectories, quantities: Quantities
) -> tuple[Region, float] | None:
    """The demonstrations' way through the places `names`, if they go round something; and how far off it a straight
    line from start to finish would stray."""
    if len(names) < 2:
        return None
    space, every_row = _Space(names[:3], shown, aimless, quantities, one_unit=True), np.ones(shown.lengths.sum(), bool)
    firsts, lasts = space.ours[shown.first_rows], space.ours[shown.last_rows]
    points, shares = _spread_out(space.ours), np.linspace(0, 1, 32)[:, None]
    lines = (first + shares * (last - first) for first, last in zip(firsts, lasts, strict=True))
    straight = float(np.quantile([nearest_distance(line, points).max() for line in lines], 0.75))
    usual = np.median(shown.peaks(space.held_out(every_row)))
    if straight < max(_CLEAR * usual, _LEAST_STRAY):
        return None
    region = space.region(every_row)
    return region, straight - region.within


def find_pattern(
    names: Sequence[str], shown: Trajectories, aimless: Trajectories, quantities: Quantities, drop_failures: bool
) -> tuple[Region, np.ndarray] | None:
    """Where the demonstrations keep to, in the few of `names` that best set them apart; and which of them do."""

    def strays(some: Sequence[str]) -> tuple[np.ndarray, float]:
        """Each demonstration's, and that of aimless behaviour at its nearest."""
        space = _Space(some, shown, aimless, quantities)
        ours = shown.means(space.held_out(shown.late), shown.late)
        usual = shown.late & (ours <= np.median(ours))[shown.episodes]
        return ours + 0.03, float(np.quantile(nearest_distance(space.theirs, _spread_out(space.ours[usual])), 0.1))

    def nearness(some: Sequence[str]) -> float:
        ours, theirs = strays(some)
        return float(np.median(ours)) / (theirs + 1e-9)

    if len(names) < 2:
        return None
    best = list(min(combinations(names, 2), key=nearness))
    while len(best) < min(_MOST_INPUTS, len(names)):
        wider = min(([*best, name] for name in names if name not in best), key=nearness)
        if nearness(wider) > nearness(best):
            break
        best = wider
    if nearness(best) > 1 / _CLEAR:
        return None
    # A failure lies near no other episode, or only near other failures, which pull the first estimate about.
    ours, _ = strays(best)
    follows = (ours <= _CLEAR * np.median(ours)) | (not drop_failures)
    space = _Space(sorted(best, key=list(names).index), shown.only(follows), aimless, quantities)
    return space.region(space.shown.late), follows
