"""Many logs mark only true ends, or nothing, so a run of rows may span several time-outs."""

import numpy as np

from eairl.demos.joins import JUMP, SAMPLE_STEPS, SURE_JUMP
from eairl.demos.outside.hints import Hints
from eairl.demos.outside.restarts import States
from eairl.demos.outside.table import END_FLAGS
from eairl.errors import EairlError

_SEARCHED_ROWS = 100_000


class Timeouts:
    """Adds them to the flags `ends` and `idle` of `Boundaries`."""

    def __init__(self, states: States, hints: Hints, ends: np.ndarray, idle: np.ndarray) -> None:
        self._states, self.table, self._hints, self.ends, self.idle = states, states.table, hints, ends, idle
        self._flagged = bool(self.table.flag(*END_FLAGS).any())

    def cut(self, complete: bool, needs_marks: bool) -> None:
        """`complete` says that the marks include time-outs. Without `needs_marks`, an unmarked run is one episode."""
        table, stated = self.table, self._hints.episode_length
        length = stated or self._hints.time_limit
        stops = (np.flatnonzero(self.ends) + 1).tolist()
        spans = list(zip([0, *stops[:-1]], stops, strict=True))
        evident = any(role in table for role in ("next_observations", "step", "time", "starts", "timeouts"))
        unmarked = needs_marks and not (stated or evident or self._flagged)
        if unmarked and not (length and "terminals" in table):
            raise self._needs_length(spans)
        period, seen = self._period(spans, length) if length else (0, False)
        if length and (stated or seen):
            for first, stop in spans:
                if stop - first - self.idle[stop - 1] > length or not (complete or self._flagged):
                    cuts = self._cuts(first, stop, period) - 1
                    self.ends[cuts] = True
                    self.idle[cuts[np.diff(cuts, prepend=first - 1) > length]] = True
        elif (unmarked and len(table) > period) or self._plainly_restarts(spans):
            raise self._needs_length(spans)

    def _period(self, spans: list[tuple[int, int]], length: int) -> tuple[int, bool]:
        """The rows of a full episode, one more if it has a row for its final observation; and whether states agree."""
        cuts = [
            np.concatenate([np.arange(first + rows, stop, rows) for first, stop in spans]) - 1
            for rows in (length, length + 1)
        ]
        without, with_final = (np.median(self._states.surprise(rows)) if len(rows) else np.nan for rows in cuts)
        if with_final > np.fmax(without, JUMP) or (len(cuts[0]) and self.table.holds_no_step(cuts[0][:1] + 1).all()):
            return length + 1, True
        if without > JUMP and not self.idle.any():
            return length, True
        only_states = not any(role in self.table for role in ("actions", "rewards", "next_observations"))
        divided = only_states and (len(self.table) % length or not len(cuts[1]))
        return length + bool(self.idle.any() or divided), self._states.detector is None and self._flagged

    def _cuts(self, first: int, stop: int, period: int) -> np.ndarray:
        """After every `period` rows, unless the states plainly restart sooner, which shifts every later end."""
        surprise, restarts = self._states.restarts(first, stop)
        ends = [first]
        while ends[-1] < stop:
            due, early = ends[-1] + period, restarts[np.searchsorted(restarts, ends[-1], "right") :][:1]
            if due == stop or (due < stop and surprise[due - 1 - first] > JUMP):
                ends.append(due)
            elif len(early) and early[0] < due:
                ends.append(int(early[0]))
            elif due > stop:
                ends.append(stop)
            else:
                return np.append(np.arange(first + period, stop, period), stop)
        return np.array(ends[1:])

    def _restarts_within(self, spans: list[tuple[int, int]]) -> tuple[np.ndarray, np.ndarray]:
        """The rows of the first restarts that the states show, and the lengths of the episodes that end at them."""
        early = [(first, min(stop, first + _SEARCHED_ROWS)) for first, stop in spans if first < _SEARCHED_ROWS]
        rows = [self._states.restarts(first, stop)[1] for first, stop in early]
        lengths = [np.diff(some, prepend=first) for some, (first, _) in zip(rows, early, strict=True)]
        return np.concatenate(rows), np.concatenate(lengths)

    def _plainly_restarts(self, spans: list[tuple[int, int]]) -> bool:
        """A collision is a jump too. But it comes at no fixed step, and does not lead back to where the runs begin."""
        rows, lengths = self._restarts_within(spans)
        if not len(rows):
            return False
        usual = int(np.bincount(lengths).argmax())
        repeats = np.count_nonzero(lengths == usual)
        if 2 * repeats > len(lengths) and usual >= 10 and (repeats > 1 or usual % 50 == 0):
            return True
        rows = rows[self._states.surprise(rows - 1) > SURE_JUMP]
        states = self._states.at(np.arange(min(len(self.table), SAMPLE_STEPS)))
        start, spread = self._states.at(np.array([first for first, _ in spans])).mean(axis=0), states.std(axis=0) + 1e-9
        landed, any_state = (
            np.linalg.norm((some - start) / spread, axis=1) for some in (self._states.at(rows), states)
        )
        return len(rows) > 1 and bool(np.median(landed) < np.median(any_state) / 2)

    def _needs_length(self, spans: list[tuple[int, int]]) -> EairlError:
        lengths, origin = self._restarts_within(spans)[1], self.table.origins[0]
        usual = int(np.bincount(lengths).argmax()) if len(lengths) else 0
        hint = f"the states seem to restart every {usual} rows" if usual else f"{len(self.table)} if it is one episode"
        return EairlError(
            f"Nothing marks where {'some ' * self._flagged}episodes end in {origin.file}. Give "
            f"--episode-length N ({hint}), or name the marks with --key dones=NAME or --key episode=NAME."
            f"\n{origin.listing}"
        )
