"""The three layouts: a group for each episode, padded episode arrays, and flat arrays."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from eairl.demos import limits
from eairl.demos.nested import columns, leaves, row_count, take
from eairl.demos.outside.boundaries import (
    END_FLAGS,
    apparent_length,
    ends_by_length,
    holds_no_action,
    is_set,
    marked_ends,
    restarts_at,
)
from eairl.demos.outside.source import Fields, Source
from eairl.errors import EairlError

_PER_STEP = ("observations", "next_observations", "actions", "rewards", *END_FLAGS)


@dataclass(frozen=True)
class SourceEpisode:
    """An episode as its file has it: the final observation may be missing, and a terminal may be a time-out."""

    observations: Any
    actions: Any
    rewards: np.ndarray | None
    terminal: bool

    def __len__(self) -> int:
        return row_count(self.actions)


@dataclass(frozen=True)
class Splitter:
    source: Source
    episode_length: int | None
    time_limit: int | None
    env_starts: Callable[[], np.ndarray | None]

    def episodes(self) -> tuple[str, list[SourceEpisode]]:
        """The layout's name, and the episodes."""
        groups = self.source.groups
        if self.source.grouped:
            layout, split = "groups", groups
        elif self._is_padded(groups[0]):
            layout, split = "padded", self._padded(groups[0])
        else:
            layout, split = "flat", self._flat(groups[0])
        blank = [row_count(fields["actions"]) > 1 and holds_no_action(fields, [-1])[0] for fields in split]
        # One empty action among many is a fault and not a convention, though a log may be cut off in its last episode.
        convention = all(blank[:-1])
        return layout, [_episode(index, fields, convention and blank[index]) for index, fields in enumerate(split)]

    def _is_padded(self, fields: Fields) -> bool:
        observed, acted = leaves(fields["observations"])[0].shape, leaves(fields["actions"])[0].shape
        if len(observed) < 2 or len(acted) < 2 or observed[0] != acted[0] or observed[1] - acted[1] not in (0, 1):
            return False
        if "lengths" in fields:
            return fields["lengths"].size == acted[0] and fields["lengths"].sum() != acted[0]
        return len(observed) > 2 and ("rewards" not in fields or fields["rewards"].size > acted[0])

    def _padded(self, fields: Fields) -> list[Fields]:
        count, width = leaves(fields["actions"])[0].shape[:2]
        limits.require_within(count, limits.MAX_EPISODES, "episodes")
        lengths = fields["lengths"].ravel() if "lengths" in fields else self._lengths_without_key(fields, count, width)
        if len(bad := np.flatnonzero(~np.isin(lengths, np.arange(1, width + 1)))):
            raise EairlError(
                f"Episode {bad[0]} has length {lengths[bad[0]]:g}, but the arrays hold 1 to {width} steps."
            )
        extra = leaves(fields["observations"])[0].shape[1] - width
        return [
            {
                role: take(values, (index, slice(length + extra * (role == "observations"))))
                if leaves(values)[0].ndim > 1
                else take(values, [index])
                for role, values in fields.items()
                if role in _PER_STEP
            }
            for index, length in enumerate(lengths.astype(int))
        ]

    def _lengths_without_key(self, fields: Fields, count: int, width: int) -> np.ndarray:
        flags = [is_set(fields[role]) for role in END_FLAGS if role in fields and fields[role].size == count * width]
        ended = np.any(flags, axis=0).reshape(count, width) if flags else np.zeros((count, width), bool)
        lengths = np.where(ended.any(axis=1), ended.argmax(axis=1) + 1, width)
        blank = ~np.nan_to_num(columns(take(fields["observations"], (slice(None), -1)))).any(axis=1)
        # Past an end there must be padding, and up to it none; otherwise the first axis may be time.
        if (flags or width in (self.episode_length, self.time_limit)) and (blank == (lengths < width)).all():
            return lengths
        raise EairlError(
            f"The arrays look like {count} padded episodes of up to {width} steps, but their lengths are missing. Name "
            f"them with --key lengths=NAME, or give --episode-length {width} if all are full.\n{self.source.listing}"
        )

    def _flat(self, fields: Fields) -> list[Fields]:
        rows = row_count(fields["actions"])
        if rows == 0:
            raise EairlError("The file holds no steps.")
        if "next_observations" in fields:
            _require_rows(fields, ("observations", "next_observations"), [rows])
        fields = _in_step_order(fields, rows)
        ends = self._ends(fields, rows)
        limits.require_within(len(ends), limits.MAX_EPISODES, "episodes")
        _require_rows(fields, ["observations"], [rows, rows + len(ends), rows + 1])
        _require_rows(fields, ["rewards"], [rows])
        _require_rows(fields, END_FLAGS, [rows, len(ends)])
        split = []
        for index, (first, stop) in enumerate(zip([0, *ends[:-1]], ends, strict=True)):
            spans = {rows + 1: slice(first, stop + (stop == rows)), len(ends): slice(index, index + 1)}
            spans |= {rows + len(ends): slice(first + index, stop + index + 1), rows: slice(first, stop)}
            split.append({r: take(v, spans[row_count(v)]) for r, v in fields.items() if r in _PER_STEP})
        return split

    def _ends(self, fields: Fields, rows: int) -> np.ndarray:
        ends, length = marked_ends(fields), self.episode_length
        if ends is None and length is None:
            usual = apparent_length(fields, self.env_starts())
            hint = f"the states seem to restart every {usual} rows" if usual else f"{rows} if it is one episode"
            raise EairlError(
                f"Nothing marks where episodes end. Give --episode-length N ({hint}), or name the marks with --key "
                f"dones=NAME or --key episode=NAME.\n{self.source.listing}"
            )
        if ends is None:
            assert length is not None
            if row_count(fields["observations"]) > rows + 1:  # each episode has its final observation
                return np.append(np.arange(length, rows, length), rows)
            return ends_by_length(fields, length, self.env_starts())
        # Older files mark true ends only, so a run of rows may span several time-outs.
        limit = length or self.time_limit
        if limit is None or not (length or fields.keys() <= {"observations", "actions", "rewards", "terminals"}):
            return ends
        spans = zip([0, *ends[:-1]], ends - holds_no_action(fields, ends - 1), strict=True)
        cuts = np.concatenate([np.arange(first + limit, stop, limit) for first, stop in spans])
        return np.union1d(ends, cuts) if length or restarts_at(fields, cuts) else ends


def _require_rows(fields: Fields, roles: Any, allowed: list[int]) -> None:
    for role in roles:
        for array in leaves(fields.get(role, {})):
            if len(array) not in allowed:
                raise EairlError(
                    f"There are {len(array):,} rows of {role} for {allowed[0]:,} actions. Mend the source."
                )


def _in_step_order(fields: Fields, rows: int) -> Fields:
    """A log of several environments at once, or a sorted spreadsheet, has its rows in another order."""
    if not all(role in fields and fields[role].size == rows for role in ("episode", "step")):
        return fields
    labels, steps = fields["episode"].ravel(), fields["step"].ravel()
    if ((steps[1:] > steps[:-1]) | (labels[1:] != labels[:-1])).all() and steps[0] == steps.min():
        runs = np.count_nonzero(labels[1:] != labels[:-1]) + 1
        if runs == len(np.unique(labels)):
            return fields
    if np.isnan(steps).any() or (labels != labels).any() or (labels == "").any():
        return fields
    episodes = np.unique(labels, return_inverse=True)[1]
    order = np.lexsort((steps, episodes))
    if len(twice := np.flatnonzero((np.diff(episodes[order]) == 0) & (np.diff(steps[order]) == 0))):
        row = order[twice[0]]
        raise EairlError(f"Episode {labels.tolist()[row]!r}, step {steps[row]:g} occurs twice. Remove or renumber one.")
    return {role: take(values, order) if row_count(values) == rows else values for role, values in fields.items()}


def _episode(index: int, fields: Fields, ends_without_action: bool) -> SourceEpisode:
    observations, actions, rewards = fields["observations"], fields["actions"], fields.get("rewards")
    rows = steps = row_count(actions)
    if ends_without_action and row_count(observations) == rows:
        steps -= 1  # the last row holds the final observation alone
    elif rows and "next_observations" in fields and row_count(observations) == rows:
        pairs = zip(observations.items(), fields["next_observations"].values(), strict=False)
        if [a.shape for a in leaves(observations)] != [a.shape for a in leaves(fields["next_observations"])]:
            raise EairlError("The observations and next_observations differ in shape. Name both with --key.")
        observations = {name: np.concatenate([now, later[-1:]]) for (name, now), later in pairs}
    counts = {len(array) for array in leaves(observations)}
    if len(counts) > 1 or not counts <= {steps, steps + 1} or {len(a) for a in leaves(actions)} != {rows}:
        raise EairlError(f"Episode {index} has {min(counts)} observations for {steps} actions. Mend the source.")
    if rewards is not None and rewards.size != rows:
        raise EairlError(f"Episode {index} has {rewards.size} rewards for {rows} actions. Mend the source.")
    flag = {role: bool(is_set(fields[role])[steps - rows - 1 :].any()) for role in END_FLAGS if role in fields}
    terminal = flag.get("terminals", flag.get("dones", False)) and not flag.get("timeouts", False)
    paid = None if rewards is None else rewards.ravel()[:steps].astype(np.float64)
    return SourceEpisode(observations, take(actions, slice(steps)), paid, terminal)
