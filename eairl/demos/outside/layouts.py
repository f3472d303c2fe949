"""Any layout as pieces of the plain table: flat arrays, groups, and arrays with an axis for episodes."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from eairl.demos import limits
from eairl.demos.joins import has_fractions
from eairl.demos.nested import columns, each, leaves, row_count, take, width
from eairl.demos.outside.hints import Hints
from eairl.demos.outside.table import END_FLAGS, Fields, Origin, carried_down, changes, is_set
from eairl.errors import EairlError

_COUNTS = ("lengths", "splits")
_MAY_NOT_FIT = ("episode", "step", "starts", "time", "copy")  # then the name means something else


def pieces_of(origin: Origin, fields: Fields, hints: Hints) -> Iterator[tuple[Origin, Fields]]:
    if _is_stacked(fields, hints):
        split = _unstacked(replace(origin, layout="padded", counted_in="row"), fields, hints)
    else:
        split = _flat(origin, fields, hints)
    return ((place, _as_rows(place, piece)) for place, piece in split)


def _per_step(fields: Fields) -> np.ndarray:
    """An array that has a row for each step, and none for a final observation, if there is any such."""
    roles = (role for role in ("actions", "next_observations", "rewards", "observations") if role in fields)
    return leaves(fields[next(roles)])[0]


def _as_rows(origin: Origin, fields: Fields) -> Fields:
    """Every column with a row for each step. An observation more than that becomes the steps' successors."""
    steps, where = len(_per_step(fields)), ", ".join(filter(None, [origin.file, origin.part]))
    if steps == 0:
        raise EairlError(f"{where} holds no steps.")

    def fitted(role: str, values: np.ndarray) -> np.ndarray | None:
        values = values.ravel()
        if len(values) == steps + 1 and role != "rewards":
            return values[1:] if role in END_FLAGS else values[:-1]
        if len(values) == 1 and role != "rewards":  # one value for the episode
            return is_set(values) & (np.arange(steps) == steps - 1) if role in END_FLAGS else values.repeat(steps)
        if len(values) != steps and role not in _MAY_NOT_FIT:
            raise EairlError(f"{where} has {len(values):,} {role} for {steps:,} steps. Mend the source.")
        return values if len(values) == steps else None

    rows: Fields = {role: fields[role] for role in ("observations", "next_observations", "actions") if role in fields}
    if {len(array) for array in leaves(rows["observations"])} == {steps + 1}:
        observed = rows["observations"]
        rows |= {"observations": take(observed, slice(-1)), "next_observations": take(observed, slice(1, None))}
    for role, named in rows.items():
        if wrong := [len(array) for array in leaves(named) if len(array) != steps]:
            raise EairlError(f"{where} has {wrong[0]:,} rows of {role} for {steps:,} actions. Mend the source.")
    if "next_observations" in rows:
        now, later = rows["observations"], leaves(rows["next_observations"])
        if [array.shape for array in leaves(now)] != [array.shape for array in later]:
            raise EairlError("The observations and next_observations differ in shape. Name both with --key.")
        rows["next_observations"] = dict(zip(now, later, strict=True))
    numbered: Fields = {"row": np.arange(steps)}
    for role, values in (numbered | fields).items():
        if role == "labels":
            rows[role] = {name: fitted(f"values of {name!r}", array) for name, array in values.items()}
        elif role not in (*rows, *_COUNTS) and (column := fitted(role, values)) is not None:
            rows[role] = carried_down(column) if role in ("episode", "copy") else column
    return rows


def _flat(origin: Origin, fields: Fields, hints: Hints) -> Iterator[tuple[Origin, Fields]]:
    """One piece, unless the episodes must be known to tell which rows belong together."""
    steps, observed = len(_per_step(fields)), row_count(fields["observations"])
    counted = next((role for role in _COUNTS if role in fields), None)
    per_episode = [fields[role] for role in END_FLAGS if role in fields] + leaves(fields.get("labels", {}))
    if not steps or not (counted or observed > steps + 1 or any(1 < len(array) < steps for array in per_episode)):
        yield origin, fields
        return
    ends = _counted_ends(fields[counted].ravel(), counted, steps) if counted else _marked_ends(fields, steps, hints)
    limits.require_within(len(ends), limits.MAX_EPISODES, "episodes")
    if observed not in (steps, steps + 1, steps + len(ends)):
        raise EairlError(f"There are {observed:,} rows of observations for {steps:,} actions. Mend the source.")
    fields = {"row": np.arange(steps)} | {role: values for role, values in fields.items() if role not in _COUNTS}
    for index, (first, stop) in enumerate(zip([0, *ends[:-1]], ends, strict=True)):
        spans = {steps + 1: slice(first, stop + (stop == steps)), len(ends): slice(index, index + 1)}
        spans |= {steps + len(ends): slice(first + index, stop + index + 1), steps: slice(first, stop)}
        yield replace(origin, one_episode=True), each(lambda array: array[spans.get(len(array), slice(None))], fields)  # noqa: B023


def _counted_ends(counts: np.ndarray, role: str, rows: int) -> np.ndarray:
    ends = counts.cumsum() if role == "lengths" else np.append(counts[counts != 0], [rows][: int(rows not in counts)])
    if not len(ends) or ends[-1] != rows or (np.diff(ends, prepend=0) <= 0).any() or (ends % 1).any():
        raise EairlError(f"The episodes' {role} do not divide the {rows:,} steps that are there. Mend the source.")
    return ends.astype(int)


def _marked_ends(fields: Fields, rows: int, hints: Hints) -> np.ndarray:
    marks = {role: values.ravel() for role, values in fields.items() if getattr(values, "size", None) == rows}
    ends = np.any([np.arange(rows) == rows - 1, *(is_set(marks[role]) for role in END_FLAGS if role in marks)], axis=0)
    if "episode" in marks:
        ends[:-1] = changes(carried_down(marks["episode"]))[:-1]
    elif "starts" in marks:
        ends[:-1] = is_set(marks["starts"])[1:]
    elif "step" in marks:
        ends[:-1] = np.diff(marks["step"].astype(float)) < 0
    elif length := hints.episode_length or hints.time_limit:
        stops = np.flatnonzero(ends) + 1
        for first, stop in zip([0, *stops[:-1]], stops, strict=True):
            ends[first + length - 1 : stop : length] = True
    return np.flatnonzero(ends) + 1


def _is_stacked(fields: Fields, hints: Hints) -> bool:
    """Whether the first two axes are episodes and time, in either order."""
    observed, per_step = leaves(fields["observations"])[0], _per_step(fields)
    if observed.dtype == object:
        _require_episodes_in_cells(observed, per_step)
        return True
    if observed.ndim < 2 or per_step.ndim < 2:
        return False
    if tuple(np.subtract(observed.shape[:2], per_step.shape[:2])) not in ((0, 0), (0, 1), (1, 0)):
        return False
    if "lengths" in fields:
        return fields["lengths"].size == len(per_step) and fields["lengths"].sum() != len(per_step)
    if "rewards" in fields:
        return fields["rewards"].size > len(per_step) or (fields["rewards"].ndim > 1 and len(per_step) == 1)
    if hints.physics:
        in_a_row = sum(array[0].size for array in leaves(fields["observations"]))
        if in_a_row in (width(hints.physics.info.observation_space), hints.physics.info.layout.observation_size):
            return False
        if width(hints.physics.info.observation_space) == 1 and observed is not per_step:
            return True
    marks = [fields[role] for role in ("episode", "step", "time") if role in fields]
    return observed.ndim > 2 and not (observed is per_step and any(mark.shape == observed.shape[:1] for mark in marks))


def _require_episodes_in_cells(observed: np.ndarray, per_step: np.ndarray) -> None:
    """Lists of several lengths are whole episodes, as `imitation` saves them, or else a fault."""
    lengths = np.array([np.size(cell, 0) if np.ndim(cell) else 0 for cell in observed])
    steps = np.array([np.size(cell, 0) if np.ndim(cell) else -2 for cell in per_step])
    if (
        len(steps) != len(lengths)
        or not np.isin(lengths - steps, (0, 1)).all()
        or (observed is per_step and np.ndim(observed[0]) < 2)
    ):
        row = int((lengths != np.bincount(lengths).argmax()).argmax())
        raise EairlError(f"The observations differ in length from row to row, as in row {row}. Make them alike.")


def _unstacked(origin: Origin, fields: Fields, hints: Hints) -> Iterator[tuple[Origin, Fields]]:
    in_cells = leaves(fields["observations"])[0].dtype == object
    time_first = not in_cells and _is_time_first(origin, fields, hints)
    if time_first:
        fields = each(lambda array: array.swapaxes(0, 1) if array.ndim > 1 else array, fields)
    count, lengths = len(_per_step(fields)), fields.get("lengths")
    limits.require_within(count, limits.MAX_EPISODES, "episodes")
    fields = {role: values for role, values in fields.items() if role not in (*_COUNTS, "row")}
    for index in range(count):
        piece = each(lambda array: _cell(array, index) if len(array) == count else array, fields)  # noqa: B023
        full = len(_per_step(piece))
        if lengths is not None:
            length = lengths.flat[index]
            if length % 1 or not 1 <= length <= full:
                raise EairlError(f"Episode {index} has length {length:g}, but the arrays hold 1 to {full} steps.")
        else:
            length = full if in_cells or time_first else _length_before_padding(origin, piece, count, hints)
        piece = each(lambda array: array[: len(array) - full + int(length)] if len(array) >= full else array, piece)  # noqa: B023
        part = f"environment {index}" if time_first else f"episode {index}"
        yield replace(origin, part=part, one_episode=in_cells or lengths is not None), piece


def _cell(array: np.ndarray, index: int) -> np.ndarray:
    return array[index] if isinstance(array[index], np.ndarray) else array[index : index + 1]


def _is_time_first(origin: Origin, fields: Fields, hints: Hints) -> bool:
    """Vector environments are logged that way. States change little along time, and at random along the other axis."""
    observed, shape = leaves(fields["observations"])[0], _per_step(fields).shape[:2]
    if "lengths" in fields or observed.shape[:2] != shape or 1 in shape:
        return "lengths" not in fields and (observed.shape[0] > shape[0] or observed.shape[1] == 1)
    sample = np.nan_to_num(observed[:300, :300].reshape(*np.minimum(shape, 300), -1)[..., :50].astype(float))
    first, second = (_roughness(sample, axis) for axis in (0, 1))
    if min(first, second) < min(0.5, max(first, second) / 2):
        return first < second
    for length in (hints.episode_length, hints.time_limit):
        if (
            length
            and (fitting := [size - (observed is _per_step(fields)) in (length, length - 1) for size in shape]).count(
                True
            )
            == 1
        ):
            return fitting[0]
    if any(
        fields[role].shape[:2] == shape and is_set(fields[role]).reshape(shape).any(axis=1).all()
        for role in END_FLAGS
        if role in fields
    ):
        return False
    raise EairlError(
        f"Cannot tell which axis of {origin.file} is time. Give --episode-length {shape[1]} for {shape[0]} episodes, "
        f"or --episode-length {shape[0]} for {shape[1]} episodes side by side.\n{origin.listing}"
    )


def _roughness(states: np.ndarray, axis: int) -> float:
    """Von Neumann's ratio: about 1 where the order along `axis` means nothing, and near 0 along a smooth path."""
    steps = np.square(np.diff(states, axis=axis)).mean(axis=(0, 1))
    spread = 2 * states.var(axis=axis, ddof=1).mean(axis=0)
    varying = spread > 1e-12
    return float((steps[varying] / spread[varying]).mean()) if varying.any() else 1.0


def _length_before_padding(origin: Origin, piece: Fields, count: int, hints: Hints) -> int:
    """Padding is NaN, or follows an end flag. Without either, zeros or repeats may as well be data."""
    states, per_step = columns(piece["observations"]), columns(_per_step(piece))
    full, extra = len(per_step), len(states) - len(per_step)
    empty: Any = np.isnan(states).all(axis=1)
    if empty[-1]:
        return max(1, full - int(empty[::-1].argmin()))
    zero: Any = ~states.any(axis=1)
    padding = zero | np.append(False, (states[1:] == states[:-1]).all(axis=1))
    flags = [is_set(piece[role]).ravel() for role in END_FLAGS if role in piece and piece[role].size == full]
    if flags and (ended := np.any(flags, axis=0)).any():
        length = int(ended.argmax()) + 1
        rest = padding[length + extra :]
        return length if rest[len(rest) > 1 :].all() else full
    at_the_limit = {full, len(states) - 1} & {hints.episode_length, hints.time_limit}
    smooth = has_fractions(states)
    if (smooth and zero[-1]) or not (at_the_limit or flags or (smooth and not padding[-1])):
        raise EairlError(
            f"The arrays look like {count} padded episodes of up to {full} steps, but their lengths are missing. Name "
            f"them with --key lengths=NAME, or give --episode-length {full} if all are full.\n{origin.listing}"
        )
    return full
