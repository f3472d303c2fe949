"""Whether the demonstrations end at a goal, and how to tell that goal from the failures that also end an episode."""

from collections.abc import Sequence
from itertools import product

import numpy as np

from eairl.rewards.formula import Ends
from eairl.rewards.offers import rounded
from eairl.rewards.quantities import Quantities, Readings
from eairl.rewards.terms import Condition, Gap
from eairl.rl.trajectories import Trajectories

_EXPLAINED = 0.02  # conditions are added until no more than this share of the steps that go on would meet them
_WORTHWHILE = 0.6  # a further condition must cut what is still let through to this share
_MOST_CONDITIONS = 4


def find_goal(shown: Trajectories, aimless: Trajectories, gaps: Sequence[Gap], quantities: Quantities) -> Ends:
    """`goal` is None unless most demonstrations end, and in a way that aimless behaviour meets less often."""
    if shown.terminated.mean() < 0.5 or not gaps:
        return Ends()
    ours, theirs = (Readings(quantities, each.steps) for each in (shown, aimless))
    our_ends, their_ends = (_true_ends(each) for each in (shown, aimless))
    if _ends_as_aimless_does(gaps, ours, our_ends, theirs, their_ends):
        return Ends()
    conditions = [_around(gap, ours, our_ends, theirs, their_ends) for gap in gaps]
    holds = [np.concatenate([each.size(ours) == 0, each.size(theirs) == 0]) for each in conditions]
    going_on = np.concatenate([~ends / max((~ends).sum(), 1) / 2 for ends in (our_ends, their_ends)])
    ending = np.concatenate([np.zeros(len(our_ends)), their_ends / max(their_ends.sum(), 1)])

    # The first condition is the one that best says why the demonstrations ended when they did.
    chosen = [int(np.argmin([going_on @ each for each in holds]))]
    inside = holds[chosen[0]]
    while len(chosen) < _MOST_CONDITIONS and going_on @ inside > _EXPLAINED and ending @ inside > 0:
        left = [ending @ (inside & each) for each in holds]
        best = int(np.argmin([(going_on + ending) @ (inside & each) for each in holds]))
        if left[best] > _WORTHWHILE * (ending @ inside):
            break
        chosen, inside = [*chosen, best], inside & holds[best]
    if our_ends.mean() <= their_ends.mean() * (ending @ inside):
        return Ends()
    return Ends(goal=0.0, goal_when=tuple(conditions[index] for index in chosen))


def _ends_as_aimless_does(
    gaps: Sequence[Gap], ours: Readings, our_ends: np.ndarray, theirs: Readings, their_ends: np.ndarray
) -> bool:
    """Whether most of our ends lie past limits that aimless behaviour passes about as often, as a walker's falls do."""
    failed = np.zeros(our_ends.sum(), bool)
    for gap, side in product(gaps, (1, -1)):
        shown, aimless = side * gap.difference(ours), side * gap.difference(theirs)
        limit = max(shown[~our_ends].max(initial=-np.inf), aimless[~their_ends].max(initial=-np.inf))
        past, their_rate = shown[our_ends] > limit, (aimless > limit).mean()
        # Where there is one kind of end, whoever ends sooner wants it. Among several, the margin must be clear.
        margin = 1 if their_rate > 0.9 * their_ends.mean() else 3
        failed |= past & (margin * their_rate >= past.sum() / len(shown))
    return failed.mean() > 0.5


def _true_ends(played: Trajectories) -> np.ndarray:
    ends = np.zeros(played.lengths.sum(), bool)
    ends[played.last_rows] = played.terminated
    return ends


def _around(gap: Gap, ours: Readings, our_ends: np.ndarray, theirs: Readings, their_ends: np.ndarray) -> Condition:
    """Where most demonstrations end: wider the fewer they are, and open where nothing goes on beyond it."""
    shown, aimless = gap.difference(ours), gap.difference(theirs)
    going_on, ends = np.concatenate([shown[~our_ends], aimless[~their_ends]]), np.sort(shown[our_ends])
    spread = float(np.concatenate([shown, aimless]).std())
    most = int(np.ceil(0.7 * len(ends)))
    first = int(np.argmin(ends[most - 1 :] - ends[: len(ends) - most + 1]))
    low, high = ends[first], ends[first + most - 1]
    margin = (high - low) * (0.7 + 2 / most) + spread * (0.003 + 0.3 / len(ends) ** 2)
    low, high = rounded(low - margin, spread / 30), rounded(high + margin, spread / 30)
    has_high = (going_on > high).any()
    has_low = (going_on < low).any() or not has_high
    return Condition(of=gap.of, minus=gap.minus, at_least=low if has_low else None, at_most=high if has_high else None)


def reached_goal(ends: Ends, played: Trajectories, quantities: Quantities) -> np.ndarray:
    """For each episode."""
    return played.terminated & ends.at_goal(Readings(quantities, played.steps.take(played.last_rows)))
