"""Between Gymnasium's structured observations and the flat rows that networks see."""

from typing import Any

import numpy as np
from gymnasium import spaces

from eairl.errors import EairlError


def _parts(space: spaces.Space) -> list[tuple[Any, spaces.Space]]:
    if isinstance(space, spaces.Dict):
        return list(space.spaces.items())
    if isinstance(space, spaces.Tuple):
        return list(enumerate(space.spaces))
    raise EairlError(
        f"{type(space).__name__} observations are not supported. Use Box, Discrete, MultiDiscrete, Dict or Tuple."
    )


def _choices(space: spaces.MultiDiscrete) -> spaces.Tuple:
    return spaces.Tuple(
        spaces.Discrete(n, start=start) for n, start in zip(space.nvec.flat, space.start.flat, strict=True)
    )


def flatten_rows(space: spaces.Space, rows: Any) -> np.ndarray:
    """A batch of observations as (rows, columns), in the order of `gymnasium.spaces.flatten`."""
    if isinstance(space, spaces.Box | spaces.MultiBinary):
        return np.asarray(rows).reshape(len(rows), spaces.flatdim(space))
    if isinstance(space, spaces.Discrete):
        return (np.asarray(rows).reshape(-1, 1) - space.start == np.arange(space.n)).astype(np.float32)
    if isinstance(space, spaces.MultiDiscrete):
        columns = np.asarray(rows).reshape(len(rows), space.nvec.size).T
        return flatten_rows(_choices(space), columns)
    return np.concatenate([flatten_rows(part, rows[key]) for key, part in _parts(space)], axis=1)


def unflatten_rows(space: spaces.Space, rows: np.ndarray) -> Any:
    """The inverse of `flatten_rows`."""
    if isinstance(space, spaces.Box | spaces.MultiBinary):
        return rows.reshape(len(rows), *space.shape).astype(space.dtype, copy=False)
    if isinstance(space, spaces.Discrete):
        return rows.argmax(axis=1) + space.start
    if isinstance(space, spaces.MultiDiscrete):
        columns = unflatten_rows(_choices(space), rows)
        return np.column_stack(columns).reshape(len(rows), *space.shape).astype(space.dtype)
    parts = _parts(space)
    columns = np.split(rows, np.cumsum([spaces.flatdim(part) for _, part in parts])[:-1], axis=1)
    values = {key: unflatten_rows(part, block) for (key, part), block in zip(parts, columns, strict=True)}
    return values if isinstance(space, spaces.Dict) else tuple(values.values())


def column_names(space: spaces.Space, name: str = "") -> list[str]:
    """`obs_0`, `obs_1`, ... or, in a Dict, `key_0`, `key_1`, ..."""
    if isinstance(space, spaces.Box | spaces.MultiBinary | spaces.Discrete | spaces.MultiDiscrete):
        return [f"{name or 'obs'}_{column}" for column in range(spaces.flatdim(space))]
    return [column for key, part in _parts(space) for column in column_names(part, f"{name}_{key}".lstrip("_"))]
