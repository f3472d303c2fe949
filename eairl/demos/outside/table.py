"""The plain table that every container and layout becomes: a row for each step, and a column for each role."""

import itertools
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from eairl.demos.nested import columns, each, leaves, take

Fields = dict[str, Any]
"""Arrays by role. A wide role is a dict of them by name, in column order, and so are the `labels` to select by."""

END_FLAGS = ("terminals", "timeouts", "dones")


@dataclass(frozen=True)
class Origin:
    """Where a run of rows comes from."""

    file: str
    layout: str
    roles: dict[str, list[str]]
    listing: str  # of the file's keys, for messages
    part: str = ""  # of the file, such as a group
    counted_in: str = "row"
    one_episode: bool = False  # by the layout
    rate: float | None = None


@dataclass(frozen=True)
class Table:
    """Besides the roles, `origin` indexes `origins`, and `row` is the number that the source knows a row by."""

    fields: Fields
    origins: list[Origin]

    def __len__(self) -> int:
        return len(self.fields["row"])

    def __contains__(self, role: str) -> bool:
        return role in self.fields

    def __getitem__(self, role: str) -> Any:
        return self.fields[role]

    def origin(self, row: int) -> Origin:
        return self.origins[self["origin"][row]]

    def where(self, row: int) -> str:
        origin = self.origin(row)
        return ", ".join(filter(None, [origin.file, origin.part, f"{origin.counted_in} {self['row'][row]}"]))

    def flag(self, *roles: str) -> np.ndarray:
        """The rows on which any of `roles` is set."""
        return np.any([np.zeros(len(self), bool), *(is_set(self[role]) for role in roles if role in self)], axis=0)

    def holds_no_step(self, rows: np.ndarray) -> np.ndarray:
        """Whether each of `rows` has an empty action or, in a log without actions, an empty reward."""
        role = next((role for role in ("actions", "rewards") if role in self), None)
        return np.isnan(columns(take(self[role], rows))).all(axis=1) if role else np.zeros(len(rows), bool)

    def in_order(self, rows: np.ndarray) -> Table:
        return replace(self, fields=take(self.fields, rows))


def is_set(flags: np.ndarray) -> np.ndarray:
    return flags if flags.dtype == bool else np.nan_to_num(flags) != 0  # an empty cell is no flag


def is_blank(values: np.ndarray) -> np.ndarray:
    return (values == "") | (values != values) if values.dtype == object else values != values


def changes(values: np.ndarray) -> np.ndarray:
    """The rows after which the value changes."""
    return np.append(values[1:] != values[:-1], False)


def carried_down(labels: np.ndarray) -> np.ndarray:
    """A spreadsheet may name an episode only on its first row."""
    blank = is_blank(labels)
    if not blank.any():
        return labels
    filled = labels[np.maximum.accumulate(np.where(blank, 0, np.arange(len(labels))))]
    return filled if filled.dtype == object else np.nan_to_num(filled, nan=-1)


def tables_of(pieces: Iterable[tuple[Origin, Fields]]) -> Iterator[Table]:
    """Successive pieces with the same columns make one table, so that its conventions are judged on all of them."""
    for _, alike in itertools.groupby(pieces, lambda piece: (piece[0].rate, each(_kind, piece[1]))):
        origins, parts = zip(*alike, strict=True)
        fields = parts[0] if len(parts) == 1 else each(lambda *arrays: np.concatenate(arrays), *parts)
        origin = np.repeat(np.arange(len(parts), dtype=np.int32), [len(leaves(part)[0]) for part in parts])
        yield Table(fields | {"origin": origin}, list(origins))


def _kind(array: np.ndarray) -> tuple[tuple[int, ...], bool]:
    return array.shape[1:], array.dtype == object
