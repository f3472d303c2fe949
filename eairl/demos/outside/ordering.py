"""The order of a table's rows, and what its `step` and `time` columns say about them."""

import re
import warnings
from contextlib import suppress

import numpy as np

from eairl.demos.outside.table import Table, changes
from eairl.errors import EairlError

_UNITS = {"s|secs?|seconds": 1.0, "ms|millis|milliseconds": 1e-3, "us|µs|μs|micros": 1e-6, "ns|nanos": 1e-9}


def in_step_order(table: Table) -> Table:
    """A log of several environments at once, or a sorted spreadsheet, has its rows in another order."""
    if "copy" in table and 1 < (copies := _codes(table["copy"])).max() + 1 <= len(table) / 2:
        table = table.in_order(np.lexsort((copies, table["origin"])))
    elif "copy" in table:
        table = Table({role: values for role, values in table.fields.items() if role != "copy"}, table.origins)
    if "episode" not in table:
        return table
    run_ends = _run_ends(table)
    last = np.flatnonzero(run_ends | changes(table["episode"]))
    labels = _codes(table["episode"][last])
    episodes = np.cumsum(np.append(0, run_ends[last][:-1])) * (labels.max() + 1) + labels
    _, firsts, counts = np.unique(episodes, return_index=True, return_counts=True)
    if "step" not in table or np.isnan(steps := table["step"].astype(float)).any():
        if (counts > 1).any():
            row = int(last[firsts[counts.argmax()]])
            raise EairlError(
                f"{table.where(row)}: the rows of episode {_label(table, row)!r} are not together. "
                "Sort the rows by episode and step, or name the column of their environment with --key copy=NAME."
            )
        return table
    episodes = episodes.repeat(np.diff(last, prepend=-1))
    if not np.ptp(steps) or (counts.max() == 1 and ((np.diff(steps) > 0) | (np.diff(episodes) != 0)).all()):
        return table
    order = np.lexsort((steps, episodes))
    if len(twice := np.flatnonzero((np.diff(episodes[order]) == 0) & (np.diff(steps[order]) == 0))):
        row = order[twice[0] + 1]
        raise EairlError(
            f"{table.where(row)}: episode {_label(table, row)!r}, step {steps[row]:g} occurs twice. "
            "Remove or renumber one."
        )
    return table.in_order(order)


def _label(table: Table, row: int) -> object:
    label = table["episode"][row : row + 1].tolist()[0]
    return int(label) if isinstance(label, float) and label.is_integer() else label


def _codes(labels: np.ndarray) -> np.ndarray:
    return np.unique(labels.astype(str) if labels.dtype == object else labels, return_inverse=True)[1]


def _run_ends(table: Table) -> np.ndarray:
    ends = changes(table["origin"]) | (changes(table["copy"]) if "copy" in table else False)
    ends[-1] = True
    return ends


def runs(table: Table, clock: Clock) -> np.ndarray:
    """The last row of each file, group or environment, unless its episode plainly goes on in the next file."""
    ends = _run_ends(table)
    if "episode" in table and "step" in table and not table.origins[0].part and "copy" not in table:
        ends[:-1] &= changes(table["episode"])[:-1] | ~clock.counts_on[:-1]
    return ends


class Clock:
    """Flags for each row: the count `restarts` after it, skips rows (`gaps`), or may do so (`delays`).

    `interval` is the usual time between rows, in seconds if `unit_known`, and `steady` says that it hardly varies.
    A `measured` time comes from a real clock, where others were computed from a rate.
    """

    def __init__(self, table: Table) -> None:
        self.restarts, self.gaps, self.delays, self.counts_on = np.zeros((4, len(table)), bool)
        self.interval: float | None = None
        self.unit_known = self.steady = self.measured = False
        within = ~(_run_ends(table) | (changes(table["episode"]) if "episode" in table else False))
        counted = False
        for role in ("step", "time"):
            read = _read(table, role) if role in table else None
            if read is None:
                continue
            ticks, unit = read
            if np.isinf(ticks).any():
                raise EairlError(
                    f"{table.where(int(np.isinf(ticks).argmax()))}: the {role} is infinite. Mend that row."
                )
            advances = np.append(np.diff(ticks), np.nan)
            known = within & ~np.isnan(advances)
            rising, falling = advances[known & (advances > 0)], known & (advances < 0)
            is_time = role == "time" or bool(unit) or bool((ticks[~np.isnan(ticks)] % 1).any())
            if falling.sum() > 2 * len(rising) + 1:
                raise EairlError(
                    f"{table.where(int(falling.argmax()))}: the {role} runs backwards. Sort the rows by it."
                )
            repeats = known & (advances == 0)
            if not len(rising) or (is_time and repeats.sum() > len(rising) / 10):
                continue  # a constant, or a clock too coarse to tell anything by
            usual = float(np.median(rising))
            exact = not is_time or np.mean(abs(rising / usual - np.round(rising / usual)) < 0.01) > 0.95
            if not counted:
                _require_no_repeats(table, role, repeats & (not is_time))
                self.restarts, self.counts_on = falling, abs(advances - usual) < usual / 2
                (self.gaps if exact else self.delays)[known & (advances > 1.75 * usual)] = True
                counted = True
            if is_time and (unit or usual != 1):  # otherwise it counts steps
                close = rising[abs(rising - usual) <= usual / 4]
                self.interval = (float(close.mean()) if len(close) else usual) * (unit or 1)
                self.unit_known, self.steady = bool(unit), len(close) >= 0.9 * len(rising)
                self.measured = not exact or table[role].dtype == object or bool(table[role][0] > 1e9)  # since 1970


def _require_no_repeats(table: Table, role: str, repeats: np.ndarray) -> None:
    repeats = repeats & ~table.flag("terminals", "timeouts", "dones")  # an episode of one step, or its final row
    repeats &= ~np.roll(table.flag("terminals", "timeouts", "dones"), 1)
    if repeats.any():
        raise EairlError(
            f"{table.where(int(repeats.argmax()) + 1)}: the {role} is that of the row before. Remove the repeat, or if "
            "several environments share the log, name their column with --key copy=NAME."
        )


def _read(table: Table, role: str) -> tuple[np.ndarray, float | None] | None:
    """The column as numbers, and its unit in seconds if its name or its dates tell. None for other text."""
    values = table[role]
    if values.dtype != object:
        name = table.origins[0].roles[role][0].casefold()
        stated = (unit for words, unit in _UNITS.items() if re.search(rf"(^|[\W_])({words})\W*$", name))
        # Nanoseconds since 1970 have more digits than a float.
        return (values - values.min() if values.dtype.kind in "iu" else values).astype(float), next(stated, None)
    with suppress(ValueError), warnings.catch_warnings(action="ignore"):  # about time zones
        dates = np.array(values.astype(str), "datetime64[us]")
        return (dates - dates[0]) / np.timedelta64(1, "s"), 1.0
    return None
