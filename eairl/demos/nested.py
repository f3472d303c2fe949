"""Observations are an array, or for a Dict or Tuple space a dict or tuple of them."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np
from gymnasium import spaces


def parts(nested: Any) -> dict[str, Any] | None:
    """The parts of observations or of their space, under the names that Minari stores them by; None for an array."""
    if type(nested) is np.ndarray:  # asking the spaces' abstract classes costs ten times as much
        return None
    if isinstance(nested, dict | spaces.Dict):
        return dict(nested.items())
    if isinstance(nested, tuple | spaces.Tuple):
        return {f"_index_{index}": part for index, part in enumerate(nested)}
    return None


def leaves(nested: Any) -> list[Any]:
    inner = parts(nested)
    return [nested] if inner is None else [leaf for part in inner.values() for leaf in leaves(part)]


def each(function: Callable[..., Any], nested: Any, *others: Any) -> Any:
    """`function` of every leaf, and of the same leaf in `others`, nested as before."""
    if type(nested) is np.ndarray:
        return function(nested, *others)
    if isinstance(nested, dict | spaces.Dict):
        return {key: each(function, part, *(other[key] for other in others)) for key, part in nested.items()}
    if isinstance(nested, tuple | spaces.Tuple):
        return tuple(each(function, *together) for together in zip(nested, *others, strict=True))
    return function(nested, *others)


def take(nested: Any, rows: Any) -> Any:
    return each(lambda array: array[rows], nested)


def row_count(nested: Any) -> int:
    return len(leaves(nested)[0])


def width(space: Any) -> int:
    """The number of `columns` in a space's values."""
    return sum(math.prod(leaf.shape) for leaf in leaves(space))


def from_columns(space: Any, rows: np.ndarray) -> Any:
    """The inverse of `columns`."""
    if space.shape is not None:
        return rows.reshape(len(rows), *space.shape)
    blocks = iter(np.split(rows, np.cumsum([width(leaf) for leaf in leaves(space)])[:-1], axis=1))
    return each(lambda leaf: next(blocks).reshape(len(rows), *leaf.shape), space)


def columns(nested: Any) -> np.ndarray:
    """Every leaf side by side, as (rows, columns). Discrete values stay one column."""
    flat = [leaf.reshape(len(leaf), math.prod(leaf.shape[1:])) for leaf in leaves(nested)]
    return flat[0] if len(flat) == 1 else np.concatenate(flat, axis=1)
