"""The episodes of a table, each with what its flags say about how it ended."""

import enum
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import numpy as np

from eairl.demos import limits
from eairl.demos.nested import each, take
from eairl.demos.outside.boundaries import Boundaries
from eairl.demos.outside.hints import Hints
from eairl.demos.outside.keys import plain
from eairl.demos.outside.table import Origin, Table, is_blank
from eairl.demos.outside.timing import Rate, rate_of

_ONLY_TRUE_ENDS = ("terminated", "termination", "terminations")  # Gymnasium's word, which never means a time-out


class End(enum.IntEnum):
    """A simulator that can take the last step settles all but `CUT` and `TRUE`."""

    CUT = 0
    UNMARKED = 1
    AT_LIMIT = 2  # flagged as an end, but at the time limit
    LIKELY = 3  # flagged as an end of either kind, before the limit
    TRUE = 4


@dataclass(frozen=True)
class Found:
    """An episode as its source has it: named arrays, which have not met any space yet."""

    observations: dict[str, np.ndarray]  # T + 1 rows; the last repeats the one before if `final_missing`
    actions: dict[str, np.ndarray] | None
    rewards: np.ndarray
    end: End
    final_missing: bool
    origin: Origin
    where: Callable[[int], str] | None = None  # the row of a step, in words; None in a dataset
    labels: dict[str, Any] = field(default_factory=dict)
    rate: Rate | None = None
    seed: int | None = None

    def __len__(self) -> int:
        return len(self.rewards)


def episodes_in(table: Table, hints: Hints, alone: bool, notes: list[str]) -> Iterator[Found]:
    cut = Boundaries(table, hints, alone)
    table, last = cut.table, np.flatnonzero(cut.ends)
    limits.require_within(len(last), limits.MAX_EPISODES, "episodes")
    firsts, idle = np.append(0, last[:-1] + 1), cut.idle[last]
    lengths = last + 1 - firsts - idle
    ends = np.where(cut.gaps[last], End.CUT, _ends(table, last, idle, lengths, hints))
    if cut.gaps.any():
        notes.append(
            f"Gaps at which an episode was cut in two: {cut.gaps.sum():,}, "
            f"the first after {table.where(int(cut.gaps.argmax()))}."
        )
    if not lengths.all():
        notes.append(f"Lone observations, which make no step and were dropped: {np.count_nonzero(lengths == 0):,}.")
    rewards = table["rewards"].astype(np.float64) if "rewards" in table else np.full(len(table), np.nan)
    rate = rate_of(cut.clock, table.origins[0].rate, hints.physics)
    for first, steps, has_final_row, end in zip(firsts.tolist(), lengths.tolist(), idle, ends, strict=True):
        if not steps:
            continue
        rows = slice(first, first + steps)
        if has_final_row:
            observations = take(table["observations"], slice(first, rows.stop + 1))
        else:
            final = take(table.fields.get("next_observations", table["observations"]), slice(rows.stop - 1, rows.stop))
            observations = each(lambda *both: np.concatenate(both), take(table["observations"], rows), final)
        yield Found(
            observations,
            take(table["actions"], rows) if "actions" in table else None,
            rewards[rows],
            End(end),
            not (has_final_row or "next_observations" in table),
            table.origin(first),
            partial(_where, table, first),
            {
                name: _last_given(values[first : rows.stop + has_final_row])
                for name, values in table.fields.get("labels", {}).items()
            },
            rate,
        )


def _where(table: Table, first: int, step: int) -> str:
    return table.where(first + step)


def _last_given(values: np.ndarray) -> Any:
    given = values[~is_blank(values)]
    return given[-1:].tolist()[0] if len(given) else ""


def _ends(table: Table, last: np.ndarray, idle: np.ndarray, lengths: np.ndarray, hints: Hints) -> np.ndarray:
    flags = (table.flag(role) for role in ("terminals", "timeouts", "dones"))
    terminal, timeout, done = (flag[last] | (idle & flag[last - 1]) for flag in flags)
    if "terminals" not in table and "dones" not in table:
        return np.where(timeout, End.CUT, End.UNMARKED)
    names = [plain(name).rpartition("_")[2] for name in table.origins[0].roles.get("terminals", [])]
    precise = any(name in _ONLY_TRUE_ENDS for name in names)
    flagged = terminal if "terminals" in table else done
    limit = hints.episode_length or hints.time_limit
    full = lengths == limit
    if "terminals" in table and ((timeout | done | full) & ~terminal).any():
        return np.where(terminal, End.TRUE, End.CUT)  # the file tells the two kinds apart
    if timeout.any():
        return np.select([~flagged, ~timeout, precise], [End.CUT, End.TRUE, End.LIKELY], End.AT_LIMIT)
    if not (precise or hints.episode_length or (limit and "timeouts" in table)):
        full |= lengths == _piled_up(lengths, limit)
    return np.select(
        [~flagged, full, precise],
        [End.CUT, End.AT_LIMIT, End.TRUE],
        End.LIKELY if "terminals" not in table else End.TRUE,
    )


def _piled_up(lengths: np.ndarray, known: int | None) -> int | None:
    """The greatest length, if episodes pile up on it: an older version of the environment may have had that limit.

    A few short episodes of one length are more likely a solved puzzle.
    """
    longest = int(lengths.max())
    reached = np.count_nonzero(lengths == longest)
    piled_up = reached > 1 and (longest % 50 == 0 or (reached == len(lengths) and (known is None or longest >= 50)))
    return longest if piled_up else None
