"""Gymnasium spaces in Minari's JSON."""

from collections import OrderedDict
from typing import Any

import numpy as np
from gymnasium import spaces

from eairl.demos.limits import MAX_COLUMNS, require_within
from eairl.errors import EairlError


def space_to_json(space: spaces.Space) -> dict[str, Any]:
    match space:
        case spaces.Box():
            bounds = {"low": space.low.tolist(), "high": space.high.tolist()}
            return {"type": "Box", "dtype": str(space.dtype), "shape": list(space.shape), **bounds}
        case spaces.Discrete():
            return {"type": "Discrete", "dtype": str(space.dtype), "start": int(space.start), "n": int(space.n)}
        case spaces.MultiDiscrete():
            choices = {"nvec": space.nvec.tolist(), "start": space.start.tolist()}
            return {"type": "MultiDiscrete", "dtype": str(space.dtype), **choices}
        case spaces.MultiBinary():
            return {"type": "MultiBinary", "n": space.n}
        case spaces.Dict():
            return {"type": "Dict", "subspaces": {key: space_to_json(part) for key, part in space.items()}}
        case spaces.Tuple():
            return {"type": "Tuple", "subspaces": [space_to_json(part) for part in space]}
    raise _unsupported(type(space).__name__)


def space_from_json(stored: dict[str, Any]) -> spaces.Space:
    space = _build(stored)
    require_within(spaces.flatdim(space), MAX_COLUMNS, "columns")
    return space


def _build(stored: dict[str, Any]) -> spaces.Space:
    match stored["type"]:
        case "Box":
            dtype = np.dtype(stored["dtype"]).type
            if not issubclass(dtype, np.number | np.bool_):
                raise _unsupported(f"Box of {stored['dtype']}")
            low, high = (np.array(stored[bound], dtype).reshape(stored["shape"]) for bound in ("low", "high"))
            return spaces.Box(low, high, dtype=dtype)  # type: ignore[arg-type]
        case "Discrete":
            return spaces.Discrete(stored["n"], start=stored["start"], dtype=stored.get("dtype", "int64"))
        case "MultiDiscrete":
            return spaces.MultiDiscrete(stored["nvec"], stored.get("dtype", "int64"), start=stored.get("start"))
        case "MultiBinary":
            return spaces.MultiBinary(stored["n"])
        case "Dict":  # Gymnasium would sort a plain dict, which changes the order of the columns
            return spaces.Dict(OrderedDict((key, _build(part)) for key, part in stored["subspaces"].items()))
        case "Tuple":
            return spaces.Tuple(map(_build, stored["subspaces"]))
    raise _unsupported(stored["type"])


def _unsupported(kind: str) -> EairlError:
    return EairlError(
        f"{kind!r} spaces are not supported. Use Box, Discrete, MultiDiscrete, MultiBinary, Dict or Tuple."
    )
