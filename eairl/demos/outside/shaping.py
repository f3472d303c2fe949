"""Named arrays and columns as the observations and actions of a space."""

import posixpath
from collections import OrderedDict
from typing import Any

import numpy as np
from gymnasium import spaces

from eairl.demos.nested import columns, each, from_columns, leaves, row_count, width
from eairl.demos.outside.keys import plain
from eairl.envs import Layout
from eairl.envs.spaces import flatten_rows, unflatten_rows
from eairl.errors import EairlError


def guess_observation_space(named: dict[str, np.ndarray]) -> spaces.Space:
    """Columns make one Box, and several wider arrays a Dict."""
    if len(named) > 1 and any(array.ndim > 1 for array in named.values()):
        return spaces.Dict(OrderedDict((key, _unbounded(array)) for key, array in _by_part(named).items()))
    return _unbounded(leaves(named)[0] if len(named) == 1 else columns(named))


def guess_action_space(episodes: list[dict[str, np.ndarray]]) -> spaces.Space:
    """One column of small whole numbers from 0 up is a choice."""
    if not episodes:
        return spaces.Box(-1, 1, (1,))
    first = columns(episodes[0])
    if first.shape[1] == 1:
        values = np.concatenate([columns(named) for named in episodes])
        values = values[np.isfinite(values)]
        if len(values) and 0 <= values.min() <= values.max() < 1000 and not (values % 1).any():
            return spaces.Discrete(int(values.max()) + 1)
    return _unbounded(first)


def _unbounded(array: np.ndarray) -> spaces.Box:
    if array.dtype == np.uint8 and array.ndim > 2:
        return spaces.Box(0, 255, array.shape[1:], np.uint8)
    return spaces.Box(-np.inf, np.inf, array.shape[1:] or (1,), np.float32 if array.dtype == np.float32 else np.float64)


def _by_part(named: dict[str, np.ndarray]) -> dict[str, np.ndarray]:
    """Without the group that all share: `obs/goal` is `goal`."""
    shared = posixpath.commonpath(list(named))
    return {name.removeprefix(f"{shared}/").replace("/", "_"): array for name, array in named.items()}


def fitted(
    observed: dict[str, np.ndarray],
    acted: dict[str, np.ndarray] | None,
    observation_space: spaces.Space,
    action_space: spaces.Space,
    subject: str,
    against: str,
) -> tuple[Any, np.ndarray]:
    """An episode's observations and actions in the shapes and types of the spaces, with placeholders for no actions."""
    observations = shaped(observed, observation_space)
    actions = _placeholders(row_count(observed) - 1, action_space) if acted is None else shaped(acted, action_space)
    if observations is None or actions is None:
        ours = (
            observation_space if observations is not None else guess_observation_space(observed),
            action_space if actions is not None else guess_action_space([acted or {}]),
        )
        Layout.of(*ours).require_fit(Layout.of(observation_space, action_space), subject, against)
        raise EairlError(f"{observation_space} and {action_space} do not fit {subject}. Check --key.")
    return typed(observations, observation_space), typed(actions, action_space)


def _placeholders(steps: int, space: Any) -> np.ndarray:
    nothing = np.clip(0, space.low, space.high) if isinstance(space, spaces.Box) else space.start
    return np.full((steps, *space.shape), nothing, space.dtype)


def shaped(named: dict[str, np.ndarray], space: spaces.Space) -> Any:
    """The values in the shapes of `space`, or None if they do not fit it. Their type is not changed yet."""
    if isinstance(space, spaces.Dict) and (by_key := _by_key(named, space)):
        inner = {key: shaped(by_key[key], part) for key, part in space.items()}
        return None if any(part is None for part in inner.values()) else inner
    flat = columns(named)
    if flat.shape[1] == width(space):
        return from_columns(space, flat)
    if flat.shape[1] == spaces.flatdim(space):  # choices are one-hot
        values = unflatten_rows(space, flat)
        return values if np.allclose(flatten_rows(space, values), flat, equal_nan=True) else None
    return None


def _by_key(named: dict[str, np.ndarray], space: spaces.Dict) -> dict[str, dict[str, np.ndarray]] | None:
    """The arrays or columns whose names hold each key of `space`, if every key has some."""
    found: dict[str, dict[str, np.ndarray]] = {key: {} for key in space}
    for name, array in named.items():
        keys = [key for key in space if f"_{plain(key)}_" in f"_{plain(name)}_"]
        if keys:
            found[max(keys, key=lambda key: (plain(name).endswith(plain(key)), len(key)))][name] = array
    return found if all(found.values()) else None


def typed(values: Any, space: spaces.Space) -> Any:
    """In the space's types. A value that an integer type would change keeps its own, for the checks to find."""

    def cast(part: spaces.Space, array: np.ndarray) -> np.ndarray:
        with np.errstate(invalid="ignore", over="ignore"):
            converted = array.astype(part.dtype, copy=False)
        return converted if converted.dtype.kind == "f" or np.array_equal(converted, array) else array

    return each(cast, space, values)
