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
_NARROW = 0.3  # a condition that more of aimless behaviour meets is no reason for ending
_NO_REASON = 0.5  # nor is one that the demonstrations meet for more than this share of their steps
_WORTHWHILE = 0.6  # a further condition must cut the aimless ends that are let through to this share
_LENIENCE = 0.03  # a range is widened for as long as it lets through no more than this further share of them
_CONFIRMED = 0.05  # ends for each step that goes on, in a place that is guessed to be an end
_MOST_CONDITIONS = 4


class _Endings:
    """Some behaviour's steps, and which of them are true ends."""

    def __init__(self, played: Trajectories, quantities: Quantities) -> None:
        self.readings, self.ends = Readings(quantities, played.steps), np.zeros(played.lengths.sum(), bool)
        self.ends[played.last_rows] = played.terminated
        self.rate = self.ends.mean()

    def meeting(self, conditions: Sequence[Condition]) -> tuple[float, float]:
        """The share of the steps that go on, and of the ends, that meet all of `conditions`."""
        inside = Ends(goal=0, goal_when=tuple(conditions)).at_goal(self.readings)
        going_on, ending = ((inside & rows).sum() / max(rows.sum(), 1) for rows in (~self.ends, self.ends))
        return going_on, ending


def find_goal(
    shown: Trajectories, aimless: Trajectories, gaps: Sequence[Gap], quantities: Quantities, guessed: bool
) -> Ends:
    """`goal` is None unless most demonstrations end, and in a way that aimless behaviour meets less often.

    Where it is only `guessed` that they truly ended, aimless episodes must have ended in the same place.
    """
    ours, theirs = _Endings(shown, quantities), _Endings(aimless, quantities)
    if shown.terminated.mean() < 0.5 or not gaps or _ends_as_aimless_does(gaps, ours, theirs):
        return Ends()
    chosen = _reasons_for_ending([_around(gap, ours, theirs) for gap in gaps], ours, theirs)
    going_on, alike = theirs.meeting(chosen)
    if guessed and (not chosen or alike * theirs.rate <= _CONFIRMED * going_on):
        return Ends()
    if alike == 1 or not theirs.rate or (going_on > 3 * _EXPLAINED and ours.rate > 3 * theirs.rate):
        chosen, alike = [], 1  # no sign of a second kind of end
    if ours.rate <= theirs.rate * alike or (chosen and ours.meeting(chosen)[0] > _NO_REASON):
        return Ends()
    for index, times in product(range(len(chosen)), (1.4, 1.4)):
        wider = [_widened(each, times) if number == index else each for number, each in enumerate(chosen)]
        chosen = wider if theirs.meeting(wider)[1] <= 1.2 * alike + _LENIENCE else chosen
    return Ends(goal=0.0, goal_when=tuple(chosen))


def reached_goal(ends: Ends, played: Trajectories, quantities: Quantities) -> np.ndarray:
    """For each episode."""
    return played.terminated & ends.at_goal(Readings(quantities, played.steps.take(played.last_rows)))


def _reasons_for_ending(conditions: list[Condition], ours: _Endings, theirs: _Endings) -> list[Condition]:
    """The few that best say why the demonstrations ended when they did, and not a step before."""

    def unexplained(some: list[Condition]) -> float:
        return (ours.meeting(some)[0] + theirs.meeting(some)[0]) / 2

    narrow = [each for each in conditions if theirs.meeting([each])[0] <= _NARROW]
    chosen = min(([each] for each in narrow), key=unexplained, default=[])
    while 0 < len(chosen) < _MOST_CONDITIONS and unexplained(chosen) > _EXPLAINED:
        more = min(([*chosen, each] for each in narrow), key=lambda some: unexplained(some) + theirs.meeting(some)[1])
        aimless_goes_on = theirs.meeting(chosen)[0] > _EXPLAINED
        if theirs.meeting(more)[not aimless_goes_on] >= _WORTHWHILE * theirs.meeting(chosen)[not aimless_goes_on]:
            break
        chosen = more
    return chosen


def _ends_as_aimless_does(gaps: Sequence[Gap], ours: _Endings, theirs: _Endings) -> bool:
    """Whether most of our ends lie past limits that aimless behaviour passes about as often, as a walker's falls do."""
    failed = np.zeros(ours.ends.sum(), bool)
    for gap, side in product(gaps, (1, -1)):
        shown, aimless = side * gap.difference(ours.readings), side * gap.difference(theirs.readings)
        limit = max(shown[~ours.ends].max(initial=-np.inf), aimless[~theirs.ends].max(initial=-np.inf))
        past, their_rate = shown[ours.ends] > limit, (aimless > limit).mean()
        # Where there is one kind of end, whoever ends sooner wants it. Among several, the margin must be clear.
        margin = 1 if their_rate > 0.9 * theirs.rate else 3
        failed |= past & (margin * their_rate >= past.sum() / len(shown))
    return failed.mean() > 0.5


def _around(gap: Gap, ours: _Endings, theirs: _Endings) -> Condition:
    """Where most demonstrations end: wider the fewer they are, and open where nothing goes on beyond it."""
    shown, aimless = gap.difference(ours.readings), gap.difference(theirs.readings)
    going_on, ends = np.concatenate([shown[~ours.ends], aimless[~theirs.ends]]), np.sort(shown[ours.ends])
    spread = float(np.concatenate([shown, aimless]).std())
    most = max(round(0.7 * len(ends)), min(len(ends), 2))  # of three, one may be a failure
    first = int(np.argmin(ends[most - 1 :] - ends[: len(ends) - most + 1]))
    low, high = ends[first], ends[first + most - 1]
    margin = (high - low) * (0.7 + 2 / most) + spread * (0.003 + 0.3 / len(ends) ** 2)
    low, high = low - margin, high + margin
    # Where nothing goes on beyond a bound, the other is a wall, which starts where the last step went on.
    if not (going_on > high).any():
        at_least = min(low, going_on.max(initial=low) - 0.003 * spread)
        return Condition(of=gap.of, minus=gap.minus, at_least=rounded(at_least, spread / 10))
    if not (going_on < low).any():
        at_most = max(high, going_on.min() + 0.003 * spread)
        return Condition(of=gap.of, minus=gap.minus, at_most=rounded(at_most, spread / 10))
    return Condition(of=gap.of, minus=gap.minus, at_least=rounded(low, high - low), at_most=rounded(high, high - low))


def _widened(condition: Condition, times: float) -> Condition:
    """A goal taken for a failure would be shunned, so a range is as wide as the real failures allow."""
    if condition.at_least is None or condition.at_most is None:
        return condition
    middle, half = (condition.at_most + condition.at_least) / 2, times * (condition.at_most - condition.at_least) / 2
    return condition.model_copy(
        update={"at_least": rounded(middle - half, 4 * half), "at_most": rounded(middle + half, 4 * half)}
    )
