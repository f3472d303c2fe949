"""Where episodes end in flat arrays that hold them one after another."""

import numpy as np

from eairl.demos.joins import JUMP, JumpDetector, Starts, is_join
from eairl.demos.nested import columns, leaves, row_count, take
from eairl.demos.outside.source import Fields
from eairl.errors import EairlError

END_FLAGS = ("terminals", "timeouts", "dones")


def is_set(flags: np.ndarray) -> np.ndarray:
    return np.nan_to_num(flags.ravel()) != 0  # an empty cell is no flag


def marked_ends(fields: Fields) -> np.ndarray | None:
    """The row after each episode's last, by the most explicit marks that the file has; None if it has none."""
    rows = row_count(fields["actions"])
    if "lengths" in fields or "splits" in fields:
        return _counted_ends(fields, rows)
    ends = np.zeros(rows, bool)
    per_row = {role: values.ravel() for role, values in fields.items() if getattr(values, "size", None) == rows}
    if "episode" in per_row:
        labels = _carried_down(per_row["episode"])
        ends[:-1] = labels[1:] != labels[:-1]
        _require_unbroken(labels[np.append(ends[:-1], True)])
    else:
        ends = _flagged_ends(fields, per_row)
    if "next_observations" in fields:
        ends[:-1] |= _breaks(fields)
    elif not (ends.any() or per_row.keys() & {"episode", "starts"} or per_row.keys() >= {"terminals", "timeouts"}):
        return None  # terminals that are never set say nothing about time-outs
    return np.union1d(np.flatnonzero(ends) + 1, [rows])


def _flagged_ends(fields: Fields, per_row: dict[str, np.ndarray]) -> np.ndarray:
    ends = np.zeros(row_count(fields["actions"]), bool)
    for role in per_row.keys() & END_FLAGS:
        ends |= is_set(per_row[role])
    flagged = np.flatnonzero(ends[:-1])
    if holds_no_action(fields, flagged + 1).all():
        ends[flagged], ends[flagged + 1] = False, True
    if "starts" in per_row:
        ends[:-1] |= is_set(per_row["starts"])[1:]
    if "step" in per_row:
        ends[:-1] |= per_row["step"][1:] < per_row["step"][:-1]
    return ends


def holds_no_action(fields: Fields, rows: np.ndarray | list[int]) -> np.ndarray:
    """Whether each of `rows` has empty actions, as a row does that holds only an episode's final observation."""
    return np.isnan(columns(take(fields["actions"], rows))).all(axis=1)


def _counted_ends(fields: Fields, rows: int) -> np.ndarray:
    role = "lengths" if "lengths" in fields else "splits"
    counts = fields[role].ravel()
    ends = counts.cumsum() if role == "lengths" else np.append(counts[counts != 0], [rows][: int(rows not in counts)])
    if not len(ends) or ends[-1] != rows or (np.diff(ends, prepend=0) <= 0).any() or (ends % 1).any():
        raise EairlError(f"The episodes' {role} do not divide the {rows:,} steps that are there. Mend the source.")
    return ends.astype(int)


def _carried_down(labels: np.ndarray) -> np.ndarray:
    """A spreadsheet may name an episode only on its first row."""
    given = labels != "" if labels.dtype == object else ~np.isnan(labels)
    return labels[np.maximum.accumulate(np.where(given, np.arange(len(labels)), 0))]


def _require_unbroken(label_of_each_run: np.ndarray) -> None:
    seen = set()
    for label in label_of_each_run.tolist():
        if label in seen:
            raise EairlError(f"The rows of episode {label!r} are not together. Sort the rows by episode and step.")
        seen.add(label)


def _breaks(fields: Fields) -> np.ndarray:
    """Where a row's successor is not the next row's observation."""
    broken = np.zeros(row_count(fields["actions"]) - 1, bool)
    for now, later in zip(leaves(fields["observations"]), leaves(fields["next_observations"]), strict=True):
        now, later = columns(now)[1:], columns(later)[:-1]
        rows = np.flatnonzero((now != later).any(axis=1))
        # A NaN is a fault for later, and must not move the episode and step that it is named by.
        broken[rows] |= (abs(now[rows].astype(float) - later[rows]) > 1e-6 + 1e-5 * abs(now[rows])).any(axis=1)
    return broken


def ends_by_length(fields: Fields, length: int, known_starts: np.ndarray | None) -> np.ndarray:
    """An end every `length` rows, unless the states plainly restart sooner, which shifts every later end."""
    rows = row_count(fields["actions"])
    regular = np.append(np.arange(length, rows, length), rows)
    surprise, joins = _restarts(fields, known_starts)
    ends = [0]
    while ends[-1] < rows:
        due = ends[-1] + length
        early = joins[np.searchsorted(joins, ends[-1], "right") :][:1]
        if due == rows or (due < rows and surprise[due - 1] > JUMP):
            ends.append(due)
        elif len(early) and early[0] < due:
            ends.append(int(early[0]))
        elif due > rows:
            ends.append(rows)
        else:
            return regular
    return np.array(ends[1:])


def restarts_at(fields: Fields, rows: np.ndarray) -> bool:
    """Whether the states jump at most of `rows`."""
    return len(rows) > 0 and bool(np.median(_restarts(fields, None)[0][rows - 1]) > JUMP)


def apparent_length(fields: Fields, known_starts: np.ndarray | None) -> int | None:
    """The usual number of rows between restarts of the states, if they show any."""
    _, joins = _restarts(fields, known_starts)
    return int(np.bincount(np.diff(joins, prepend=0)).argmax()) if len(joins) else None


def _restarts(fields: Fields, known_starts: np.ndarray | None) -> tuple[np.ndarray, np.ndarray]:
    """Each transition's surprise, and the rows that seem to start an episode."""
    states, actions = columns(fields["observations"]), columns(fields["actions"])
    actions = actions[: len(states) - 1]
    detector = JumpDetector.fitted([(states[: len(actions) + 1], actions)])
    if detector is None:
        return np.zeros(len(states)), np.zeros(0, int)
    surprise = detector.surprise(states[: len(actions) + 1], actions)
    fits = known_starts is not None and known_starts.shape[1] == states.shape[1]
    starts = Starts(np.vstack([known_starts, states[:1]]), states[:20_000]) if fits else None  # type: ignore[list-item]
    return surprise, np.flatnonzero(is_join(surprise, states[1 : len(actions) + 1], starts)) + 1
