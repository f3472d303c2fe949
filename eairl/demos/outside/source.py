"""The arrays of a source by role: one set for the whole file, or one for each group that is an episode."""

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from eairl.demos import limits
from eairl.demos.outside.containers import Array, Arrays
from eairl.demos.outside.keys import WIDE_ROLES, Keys, assign_roles, listing
from eairl.errors import EairlError

Fields = dict[str, Any]
"""Arrays by role. A wide role that spans several is a dict of them, in column order."""

_EPISODE_GROUP = re.compile(r"((?:[^/]+/)*?[^/]*?\d+)/(.+)")  # data/demo_3/obs/joints


@dataclass(frozen=True)
class Source:
    groups: list[Fields]
    grouped: bool
    roles: dict[str, list[str]]
    listing: str


def read_source(arrays: Arrays, keys: Keys, columns: Mapping[str, Sequence[str]], file_bytes: int) -> Source:
    groups = _episode_groups(arrays)
    grouped = bool(groups) and not _has_steps(arrays, keys, columns)
    groups = groups if grouped else {"": arrays}
    limits.require_within(len(groups), limits.MAX_EPISODES, "episodes")
    names = list(next(iter(groups.values())))
    roles = assign_roles(names, keys, columns)
    for role in ("observations", "actions"):
        if role not in roles:
            hint = " If they are in separate files, give the folder." if "0" in names or len(names) == 1 else ""
            raise EairlError(f"Found no {role}. Name them with --key {role}=NAME.{hint}\n{listing(names)}")
    opened = [_open_group(name, group, roles) for name, group in groups.items()]
    _require_within_limits(opened, file_bytes)
    return Source([_read_group(group) for group in opened], grouped, roles, listing(names))


def _has_steps(arrays: Arrays, keys: Keys, columns: Mapping[str, Sequence[str]]) -> bool:
    """Whether there are actions outside any episode's group."""
    loose = [name for name in arrays if not _EPISODE_GROUP.fullmatch(name)]
    try:
        return "num_episodes" not in arrays and "actions" in assign_roles(loose, keys, columns)
    except EairlError:
        return False


def _episode_groups(arrays: Arrays) -> dict[str, Arrays]:
    groups: dict[str, Arrays] = defaultdict(dict)
    for name, array in arrays.items():
        if "num_episodes" in arrays:  # d3rlpy writes actions_3, and observations_3_0 for a part
            name = re.sub(r"^(\D+)_(\d+)(_\d+)?$", r"episode_\2/\1\3", name)
        if found := _EPISODE_GROUP.fullmatch(name):
            groups[found[1]][found[2]] = array
    in_number_order = sorted(groups, key=lambda name: re.sub(r"\d+", lambda digits: digits[0].zfill(20), name))
    return {name: groups[name] for name in in_number_order}


def _open_group(group: str, arrays: Arrays, roles: dict[str, list[str]]) -> dict[str, dict[str, Array]]:
    for role, names in roles.items():
        if missing := [name for name in names if name not in arrays]:
            raise EairlError(f"{group!r} has no {missing[0]!r}, which the first episode has. {listing(list(arrays))}")
        if len(names) > 1 and role not in WIDE_ROLES:
            raise EairlError(f"The {role} must be one array or column, not {names}. Choose with --key {role}=NAME.")
    return {role: {name: arrays[name]() for name in names} for role, names in roles.items()}


def _require_within_limits(groups: list[dict[str, dict[str, Array]]], file_bytes: int) -> None:
    steps = 0
    for group in groups:
        shapes = [array.shape for role in ("observations", "actions") for array in group[role].values()]
        if not all(shapes):
            raise EairlError("The observations and actions must be arrays with a row for each step, not single values.")
        padded = len(shapes[0]) > 2 and shapes[0][:2] == shapes[-1][:2]
        steps += shapes[0][0] * shapes[0][1] if padded else max(shape[0] for shape in shapes)
    limits.require_within(steps, limits.MAX_STEPS, "steps")
    arrays = (array for group in groups for named in group.values() for array in named.values())
    limits.require_backed(sum(array.nbytes for array in arrays), file_bytes)


def _read_group(group: dict[str, dict[str, Array]]) -> Fields:
    fields: Fields = {}
    for role, named in group.items():
        values = {name: array.read() for name, array in named.items()}
        for name, array in values.items():
            if array.dtype == object and role != "episode":
                text = next(cell for cell in array if isinstance(cell, str) and cell)
                raise EairlError(
                    f"Column {name!r} holds text, such as {text!r}. Mend it, or choose with --key {role}=NAME."
                )
        fields[role] = values if role in WIDE_ROLES else np.atleast_1d(*values.values())
    return fields
