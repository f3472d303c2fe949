"""The arrays of a log by role: one set for the whole of it, or one for each of its groups."""

import re
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace

import numpy as np

from eairl.demos import limits
from eairl.demos.nested import columns
from eairl.demos.outside.containers import Array, Arrays, Contents
from eairl.demos.outside.folders import natural_order
from eairl.demos.outside.hints import Hints
from eairl.demos.outside.keys import (
    WIDE_ROLES,
    NoObservationsError,
    assign_roles,
    label_named,
    listing,
    plain,
    role_named,
)
from eairl.demos.outside.table import END_FLAGS, Fields, Origin, changes, is_set
from eairl.errors import EairlError

_OPTIONAL = ("time", "copy")  # common words, which a file may use for something else
_MAY_BE_TEXT = ("episode", "labels", *_OPTIONAL)
_NO_ACTIONS = re.compile(r"info|discount|success|index|unnamed|return|seed|image|(^|_)id$")
_Opened = dict[str, dict[str, Array]]


class Reader:
    """Reads any number of logs, and holds them to the limits together."""

    def __init__(self, hints: Hints) -> None:
        self._hints, self._steps, self._bytes = hints, 0, 0
        self._given = {role_named(role) for role in hints.keys}
        self._roles: dict[frozenset[str], dict[str, list[str]]] = {}  # so that equal names keep one column order

    def read(self, name: str, contents: Contents, file_bytes: int) -> Iterator[tuple[Origin, Fields]]:
        groups = self._groups(contents)
        limits.require_within(len(groups), limits.MAX_EPISODES, "episodes")
        opened = {group: self._open(name, group, arrays, contents) for group, arrays in groups.items()}
        self._require_within_limits(list(opened.values()), file_bytes)
        keys = listing(list(next(iter(groups.values()))))
        whole = Origin(
            name, "flat", {}, keys, counted_in="row" if contents.lines is None else "line", rate=contents.rate
        )
        for index, (group, by_role) in enumerate(opened.items()):
            roles = {role: list(named) for role, named in by_role.items() if role != "labels"}
            fields = _read(by_role) | ({} if contents.lines is None else {"row": contents.lines})
            if index == 0 and "actions" not in roles and "actions" not in self._given:
                _require_no_unnamed_actions(name, groups[group], by_role, fields)
            layout = {"layout": "groups", "part": group, "one_episode": True} if group else {}
            yield replace(whole, roles=roles, **layout), fields  # type: ignore[arg-type]

    def _roles_of(self, arrays: Arrays, contents: Contents) -> dict[str, list[str]]:
        if (names := frozenset(arrays)) not in self._roles:
            usual = {role: chosen for role, chosen in contents.usual.items() if role not in self._given}
            self._roles[names] = assign_roles(arrays, self._hints.keys, self._hints.columns, usual)
        return self._roles[names]

    def _observes(self, arrays: Arrays, contents: Contents) -> bool:
        with suppress(EairlError):
            return "observations" in self._roles_of(arrays, contents)
        return False

    def _groups(self, contents: Contents) -> dict[str, Arrays]:
        """The groups that are episodes, such as `data/demo_3`; or all the arrays, under no name."""
        arrays = contents.arrays
        if "num_episodes" in arrays:  # d3rlpy writes actions_3, and observations_3_0 for a part
            arrays = {
                re.sub(r"^(\D+)_(\d+)(_\d+)?$", r"episode_\2/\1\3", name): array for name, array in arrays.items()
            }
        numbered: dict[str, Arrays] = {}
        if self._observes({name: array for name, array in arrays.items() if not re.search(r"\d/", name)}, contents):
            return {"": arrays}
        for depth in range(1, 5):
            groups: dict[str, Arrays] = defaultdict(dict)
            for name, array in arrays.items():
                if len(path := name.split("/", depth)) > depth:
                    groups["/".join(path[:-1])][path[-1]] = array
            observing = {name for name, group in groups.items() if self._observes(group, contents)}
            if len(observing) > 1 or any(name[-1].isdigit() for name in observing):
                kinds = {name.rstrip("0123456789") for name in observing}  # one that lacks them must be refused
                chosen = (name for name in groups if name.rstrip("0123456789") in kinds)
                return {name: groups[name] for name in sorted(chosen, key=natural_order)}
            numbered = numbered or {name: group for name, group in groups.items() if name[-1].isdigit()}
        return {"": arrays} if self._observes(arrays, contents) or not numbered else numbered

    def _open(self, file: str, group: str, arrays: Arrays, contents: Contents) -> _Opened:
        where = f"{group!r} of {file}" if group else file
        try:
            roles = self._roles_of(arrays, contents)
        except EairlError as error:
            raise NoObservationsError(f"In {where}: {error}", list(arrays)) from error
        if "observations" not in roles:
            hint = " If they are in separate files, give the folder." if "0" in arrays or len(arrays) == 1 else ""
            message = f"Found no observations in {where}. Name them with --key observations=NAME.{hint}"
            raise NoObservationsError(f"{message}\n{listing(list(arrays))}", list(arrays))
        opened = {}
        for role, names in roles.items():
            with suppress(*[EairlError] * (role in _OPTIONAL and role not in self._given)):
                if len(names) > 1 and role not in WIDE_ROLES:
                    raise EairlError(
                        f"The {role} must be one array or column, not {names}. Choose with --key {role}=NAME."
                    )
                opened[role] = {name: arrays[name]() for name in names}
        if self._hints.labels:
            arrays = contents.attributes(group) | arrays
            opened["labels"] = {
                label: arrays[label_named(label, list(arrays), where)]() for label in self._hints.labels
            }
        return opened

    def _require_within_limits(self, groups: list[_Opened], file_bytes: int) -> None:
        for group in groups:
            shapes = [array.shape for role in ("observations", "actions") for array in group.get(role, {}).values()]
            if not all(shapes):
                raise EairlError(
                    "The observations and actions must be arrays with a row for each step, not single values."
                )
            padded = "actions" in group and len(shapes[0]) > 2 and shapes[0][:2] == shapes[-1][:2]
            self._steps += shapes[0][0] * shapes[0][1] if padded else min(shape[0] for shape in shapes)
        limits.require_within(self._steps, limits.MAX_STEPS, "steps")
        declared = sum(array.nbytes for group in groups for named in group.values() for array in named.values())
        limits.require_backed(declared, file_bytes)
        self._bytes += declared
        limits.require_within(self._bytes, limits.MAX_BYTES, "bytes")


def _read(group: _Opened) -> Fields:
    fields: Fields = {}
    for role, named in group.items():
        values = {name: np.atleast_1d(array.read()) for name, array in named.items()}
        for name, array in values.items() if role not in _MAY_BE_TEXT else ():
            if array.dtype == object and (text := next((c for c in array.flat if isinstance(c, str) and c), None)):
                raise EairlError(
                    f"Column {name!r} holds text, such as {text!r}. Mend it, or choose with --key {role}=NAME."
                )
        fields[role] = values if role in (*WIDE_ROLES, "labels") else next(iter(values.values()))
    return fields


def _require_no_unnamed_actions(file: str, arrays: Arrays, used: _Opened, fields: Fields) -> None:
    """Actions under an unusual name must not be passed over as if the log had none."""
    rows = len(next(iter(fields["observations"].values())))
    episodes = 1 + sum(
        is_set(fields[role]).sum() for role in END_FLAGS if role in fields and fields[role].dtype != object
    )
    episodes += changes(fields["episode"].ravel()).sum() if "episode" in fields else 0
    taken = {plain(name) for named in used.values() for name in named}
    for name in (name for name in arrays if plain(name) not in taken and not _NO_ACTIONS.search(plain(name))):
        values = None
        with suppress(EairlError):
            array = arrays[name]()
            if array.shape and rows / 2 <= array.shape[0] <= rows and array.nbytes <= limits.MAX_METADATA_BYTES * 16:
                values = array.read()
        if values is None or (values.dtype == object and not isinstance(values.flat[0], np.ndarray)):
            continue
        steps = np.diff(np.nan_to_num(columns(values).astype(float)), axis=0) if values.dtype != object else None
        if (
            steps is None
            or values.ndim > 2
            or (steps.any(axis=1).sum() > min(2 * episodes, rows // 4) and (steps != 1).any())
        ):
            raise EairlError(
                f"Found no actions in {file}, and {name!r} is unused. Name them with --key actions=NAME, or give "
                f"--no-actions if there are none.\n{listing(list(arrays))}"
            )
