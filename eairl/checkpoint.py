"""Saving a learner's whole state, so that a killed run carries on to the same bytes.

An object lists the attributes that hold its state in `saved`. Restoring writes into an object built the same way.
"""

import hashlib
import json
import time
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from eairl.errors import EairlError
from eairl.files import read_tensors, write_tensors


class DamagedCheckpointError(EairlError):
    pass


@dataclass
class Checkpoint:
    """`path` must be particular to the settings, inputs and code: whatever is there is taken as this run's."""

    path: Path
    every_seconds: float = 15.0
    _last_saved: float = field(default_factory=time.monotonic, init=False)

    def beside(self, name: str) -> Checkpoint:
        return Checkpoint(self.path.with_name(f"{self.path.name}.{name}"), self.every_seconds)

    def due(self) -> bool:
        return time.monotonic() - self._last_saved >= self.every_seconds

    def save(self, root: Any) -> None:
        arrays, values = {}, {}
        for name, _, _, value in _leaves(root, "run"):
            if isinstance(value, np.ndarray):
                arrays[name] = value
            else:
                values[name] = value.bit_generator.state if isinstance(value, np.random.Generator) else value
        write_tensors(self.path, "checkpoint", arrays, {"values": values, "digest": _digest(arrays, values)})
        self._last_saved = time.monotonic()

    def restore(self, root: Any) -> None:
        if not self.path.exists():
            return
        try:
            arrays, description = read_tensors(self.path, "checkpoint")
            values = description["values"]
            if description["digest"] != _digest(arrays, values):
                raise ValueError("its checksum is wrong")
            for name, owner, attribute, value in _leaves(root, "run", restoring=True):
                if isinstance(value, np.ndarray):
                    value[...] = arrays[name]
                elif isinstance(value, np.random.Generator):
                    value.bit_generator.state = values[name]
                else:
                    setattr(owner, attribute, values[name])
        except (EairlError, KeyError, ValueError, TypeError) as error:
            raise DamagedCheckpointError(
                f"The checkpoint {self.path} is damaged. Delete it to start afresh."
            ) from error


def _digest(arrays: dict[str, np.ndarray], values: dict[str, Any]) -> str:
    digest = hashlib.sha256(json.dumps(values).encode())
    for name in sorted(arrays):
        digest.update(np.ascontiguousarray(arrays[name]).data)
    return digest.hexdigest()


def _leaves(
    value: Any, name: str, owner: Any = None, attribute: str = "", *, restoring: bool = False
) -> Iterator[tuple[str, Any, str, Any]]:
    """Every array (a view, for a tensor), generator and JSON value under `value`, with the object that holds it."""
    children: Any
    if hasattr(value, "saved"):
        children = ((key, getattr(value, key)) for key in value.saved)
    elif hasattr(value, "state_dict"):
        children = value.state_dict().items()
    elif isinstance(value, tuple):
        children = enumerate(value)
    elif isinstance(value, dict) and any(isinstance(item, np.ndarray) for item in value.values()):
        children = value.items()
    else:
        yield name, owner, attribute, value.detach().numpy() if hasattr(value, "detach") else value
        return
    for key, child in children:
        yield from _leaves(child, f"{name}.{key}", value, key, restoring=restoring)
    if restoring and hasattr(value, "after_restore"):
        value.after_restore()
