"""Where the episodes of a table end.

Marks say where, and the states are asked wherever marks are missing, or can mean two things.
"""

from dataclasses import replace

import numpy as np

from eairl.demos.joins import JUMP, Starts, has_fractions
from eairl.demos.nested import columns, each, leaves
from eairl.demos.outside.hints import Hints
from eairl.demos.outside.keys import plain
from eairl.demos.outside.ordering import Clock, in_step_order, runs
from eairl.demos.outside.restarts import States
from eairl.demos.outside.table import END_FLAGS, Table, changes
from eairl.demos.outside.timeouts import Timeouts
from eairl.errors import EairlError

_PLAIN_JUMP = 4 * JUMP  # more than the extreme states at an episode's end give


class Boundaries:
    """A flag for each row: `ends` on an episode's last, `idle` on one that holds only the final observation, and
    `gaps` on one after which rows are missing.

    `alone` says that the table is all the input, so that a file of unmarked rows need not be one episode.
    """

    def __init__(self, table: Table, hints: Hints, alone: bool) -> None:
        table, self._hints = in_step_order(table), hints
        self.clock = Clock(table)
        self._run_ends = runs(table, self.clock)
        self._stated = self._run_ends | self.clock.restarts | np.roll(table.flag("starts"), -1)
        if "episode" in table:
            self._stated |= changes(table["episode"])
        self.table = table = _with_actions_before_their_results(table, self._stated)
        self._flagged, self._broken = table.flag(*END_FLAGS), _breaks(table) & ~self._run_ends
        self._states = States(table, self._stated | self._broken | self._flagged, hints.physics)
        self.idle, self.gaps = np.zeros((2, len(table)), bool)
        self._take_final_rows()
        self.ends = self._stated | self._broken | self._confirmed_flags()
        self._cut_at_gaps()
        self._take_rows_past_the_limit()
        complete = self._marks_time_outs()
        if hints.episode_length or not complete:
            needs_marks = alone and len(table.origins) == 1 and not table.origins[0].one_episode
            Timeouts(self._states, hints, self.ends, self.idle).cut(complete, needs_marks)
        self._take_empty_last_rows()

    def _take_final_rows(self) -> None:
        """A row after an end flag may hold the final observation. Its action is then empty, or was never applied."""
        rows = np.flatnonzero(self._flagged & ~self._run_ends)
        if self._ends_on_dummy_rows():
            self.idle |= self.table.flag("dones")
            return
        empty = self.table.holds_no_step(rows + 1) & ~self.table.holds_no_step(rows)
        if 2 * empty.sum() > (~self.table.holds_no_step(rows)).sum():
            rows = rows[empty]
        elif not self._are_reset_rows(rows + 1):
            return
        self.idle[rows + 1] = self._flagged[rows + 1] = True
        self._stated[rows + 1] |= self._stated[rows]
        self._flagged[rows] = self._stated[rows] = self._broken[rows] = False

    def _ends_on_dummy_rows(self) -> bool:
        """RLDS sets `is_last` on the final observation, beside an action and a reward of zero."""
        table = self.table
        if [plain(name) for name in table.origins[0].roles.get("dones", [])] != ["is_last"]:
            return False
        last = table.flag("dones")
        return not any(
            array[last].any() for array in leaves({r: table[r] for r in ("actions", "rewards") if r in table})
        )

    def _are_reset_rows(self, rows: np.ndarray) -> bool:
        """Gymnasium's vector environments spend a step on each reset: from the final observation, for no reward."""
        table, rewarded = self.table, "rewards" in self.table
        if not len(rows) or self._flagged[rows].any() or self._broken[rows - 1].any():
            return False
        if rewarded and table["rewards"][rows].any():
            return False
        if (
            rewarded
            and self._stated[rows].all()
            and not (self._stated[rows - 1] | (self._states.surprise(rows - 1) > _PLAIN_JUMP)).any()
        ):
            return True
        rows = rows[~self._run_ends[rows]]
        if not len(rows):
            return False
        before, after = self._states.surprise(rows - 1), self._states.surprise(rows)
        if np.mean(after > np.maximum(before, JUMP)) > 0.5:
            return True
        if np.mean(before > np.maximum(2 * after, JUMP)) > 0.5:
            return False
        first = self._states.at(np.array([0]))
        starts = self._states.starts or Starts(first, first)
        now, next_row = (starts.include(self._states.at(at)).mean() for at in (rows, rows + 1))
        if now != next_row:
            return bool(now < next_row and next_row > 0.9)
        return rewarded and bool(np.mean(table["rewards"] == 0) ** len(rows) < 0.1)

    def _take_rows_past_the_limit(self) -> None:
        """After a time-out that no flag marks, a reset row shows only as one unrewarded row too many."""
        length, last = self._hints.episode_length or self._hints.time_limit, np.flatnonzero(self.ends)
        if length and "rewards" in self.table:
            last = last[(np.diff(last, prepend=-1) == length + 1) & (self.table["rewards"][last] == 0)]
            self.idle[last[~self._flagged[last] & ~(self._states.surprise(last - 1) > _PLAIN_JUMP)]] = True

    def _confirmed_flags(self) -> np.ndarray:
        """The end flags that end an episode. One that contradicts the other marks or the states is refused."""
        table, ends = self.table, self._flagged.copy()
        rows = np.flatnonzero(ends & ~(self._stated | self._broken | self.idle))
        if not len(rows):
            return ends
        surprise = self._states.surprise(rows)
        jumps, smooth = surprise > np.where(ends[rows + 1], _PLAIN_JUMP, JUMP), surprise < 1
        whole = np.array([origin.one_episode for origin in table.origins])[table["origin"][rows]]
        stops = np.flatnonzero(self._stated | self._broken)
        stops = stops[np.searchsorted(stops, rows)]
        unflagged = np.cumsum(~ends)
        stays_up = unflagged[stops] == unflagged[rows]  # from the moment of success, as some collectors keep it
        marked_otherwise = whole | ("episode" in table) | (self._stated & ~self._run_ends).any()
        if self._broken.any() and has_fractions(self._states.at(rows)):
            marked_otherwise |= (self._states.at(rows) != self._states.at(rows - 1)).any(axis=1)
        passed = ~jumps & np.where(
            marked_otherwise, stays_up | (whole & ends[stops]), ends[rows + 1] & ~np.isnan(surprise)
        )
        beside = np.fmax(
            *(np.where(ends[at] | self._stated[at], 0, self._states.surprise(at)) for at in (rows - 1, rows + 1))
        )
        misplaced = ~(passed | jumps) & (marked_otherwise | (smooth & (beside > _PLAIN_JUMP)))
        if misplaced.any():
            raise EairlError(
                f"{table.where(rows[misplaced.argmax()])}: an end flag is set, but the episode goes on to the next "
                "row. Move the flag to its last step. If the flags mark first steps, give --key starts=NAME."
            )
        ends[rows[passed]] = False
        return ends

    def _cut_at_gaps(self) -> None:
        self.gaps |= self.clock.gaps & ~self.ends
        late = np.flatnonzero(self.clock.delays & ~self.ends)
        surprise = self._states.surprise(late)
        self.gaps[late[~(surprise < JUMP) if self.clock.steady else surprise > _PLAIN_JUMP]] = True
        if "next_observations" in self.table:  # the successors have shown every real gap
            self.gaps[:] = False
        self.ends |= self.gaps

    def _marks_time_outs(self) -> bool:
        table = self.table
        # On a grid an episode may time out on the very cell that the next one starts in.
        breaks = self._broken & has_fractions(self._states.at(np.arange(min(len(table), 100))))
        within = (self._stated | breaks | table.flag("dones")) & ~self._run_ends
        return (
            "episode" in table
            or table.origins[0].one_episode
            or bool((within | table.flag("timeouts", "starts")).any())
        )

    def _take_empty_last_rows(self) -> None:
        last = np.flatnonzero(self.ends)
        if not any(role in self.table for role in ("actions", "rewards", "next_observations")):
            self.idle[last] = True
            return
        # One empty action among many is a fault and not a convention, though a log may be cut off in its last episode.
        empty, counted = self.table.holds_no_step(last), ~self.gaps[last]
        if empty.any() and (counted.sum() == 1 or 2 * empty[counted][:-1].sum() > counted.sum() - 1):
            self.idle[last[empty]] = True


def _with_actions_before_their_results(table: Table, stated: np.ndarray) -> Table:
    """Some logs open an episode with the observation alone, and then put each action beside what it led to."""
    last = np.flatnonzero(stated | table.flag(*END_FLAGS))
    opens_empty = table.holds_no_step((last + 1) % len(table))
    if not opens_empty[-1] or 2 * opens_empty.sum() <= len(last) or table.holds_no_step(last).any():
        return table
    moved = {role: table[role] for role in ("actions", "rewards", *END_FLAGS) if role in table}
    return replace(table, fields=table.fields | each(lambda array: np.roll(array, -1, axis=0), moved))


def _breaks(table: Table) -> np.ndarray:
    """Where a row's successor is not the next row's observation."""
    broken = np.zeros(len(table), bool)
    for now, later in zip(
        leaves(table["observations"]), leaves(table.fields.get("next_observations", {})), strict=False
    ):
        now, later = columns(now)[1:], columns(later)[:-1]
        rows = np.flatnonzero((now != later).any(axis=1))
        # A NaN is a fault for later, and must not move the episode and step that it is named by.
        broken[rows] |= (abs(now[rows].astype(float) - later[rows]) > 1e-6 + 1e-5 * abs(now[rows])).any(axis=1)
    return broken
