"""HDF5 access that stays inside one file.

It uses h5py's low-level calls, which cost a third as much: a dataset has five small arrays for every episode.
"""

import functools
import io
import math
import os
import struct
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import h5py
import numpy as np
from h5py import h5a, h5d, h5g, h5l, h5o, h5p, h5s, h5t

from eairl.demos.limits import MAX_BYTES, require_within
from eairl.errors import EairlError


def open_hdf5(path: Path) -> h5py.File:
    return h5py.File(path, "r", locking=False)  # a lock fails on read-only and some shared file systems


@contextmanager
def open_for_text(path: Path) -> Iterator[h5py.File]:
    """For attributes and strings. It is slower than `open_hdf5`, but damaged text cannot make it hang."""
    with _HeapChecking(path) as stream, h5py.File(stream, "r") as file:
        yield file


class _HeapChecking(io.FileIO):
    """HDF5 keeps strings in heaps. It loops for ever, deaf to Ctrl-C, on a heap object whose size has been zeroed."""

    def readinto(self, buffer: Any) -> int:
        start, count = self.tell(), super().readinto(buffer) or 0
        if bytes(buffer[:5]) == b"GCOL\x01":
            (size,), position = struct.unpack("<8xQ", os.pread(self.fileno(), 16, start)), 16
            while position + 16 <= size:
                index, length = struct.unpack("<H6xQ", os.pread(self.fileno(), 16, start + position))
                if not 0 < (taken := 16 + -(-length // 8) * 8 if index else length) <= size:  # 0 is the free space
                    raise OSError("a heap of strings is corrupt")
                position += taken
        return count


def member(group: h5g.GroupID, name: str) -> h5g.GroupID | h5d.DatasetID:
    """What `name` holds, going through no link that could lead to another file."""
    found = group
    for part in name.encode().split(b"/"):
        if not found.links.exists(part):
            raise KeyError(name)
        if found.links.get_info(part).type != h5l.TYPE_HARD:
            raise _elsewhere(name, "is a link")
        found = h5o.open(found, part)
    return found


def _elsewhere(name: str, how: str) -> EairlError:
    return EairlError(f"{name!r} {how}, which is never followed. Ask for a file that holds the data itself.")


@functools.cache
def _hdf5_type(dtype: np.dtype) -> h5t.TypeID:
    return h5t.py_create(dtype, logical=True)


_USUAL_TYPES = [(dtype, _hdf5_type(dtype)) for dtype in map(np.dtype, ("f4", "f8", "?", "i8"))]


def _types_of(stored: h5d.DatasetID) -> tuple[np.dtype, h5t.TypeID | None]:
    """Comparing with the usual types is much quicker than h5py's translation, which it would do twice."""
    kind = stored.get_type()
    return next((pair for pair in _USUAL_TYPES if kind.equal(pair[1])), None) or (stored.dtype, None)


class StoredArray:
    """A dataset whose size can be checked before it is read."""

    def __init__(self, group: h5g.GroupID, name: str) -> None:
        self.name, self._id = name, member(group, name)
        storage = self._id.get_create_plist()
        layout = storage.get_layout()
        # Before the shape is asked for, because that alone opens a virtual dataset's sources.
        if layout == h5d.VIRTUAL or storage.get_external_count():
            raise _elsewhere(name, "points to external storage")
        self.shape: tuple[int, ...] = self._id.shape or ()
        self.dtype, self._type = _types_of(self._id)
        if layout == h5d.CHUNKED:  # a chunk is unpacked whole, however little of it is data
            require_within(math.prod(storage.get_chunk()) * self.dtype.itemsize, MAX_BYTES // 32, "bytes in a chunk")

    def read(self, first: int = 0, stop: int | None = None) -> np.ndarray:
        """The rows from `first` up to `stop`."""
        if self.dtype.kind not in "biuf":
            raise EairlError(f"{self.name!r} holds text or encoded images. Only numbers can be read.")
        if not self.shape or (first == 0 and (stop is None or stop >= self.shape[0])):
            values, into, selected = np.empty(self.shape, self.dtype), h5s.ALL, h5s.ALL
        else:
            values = np.empty((len(range(self.shape[0])[first:stop]), *self.shape[1:]), self.dtype)
            into, selected = h5s.create_simple(values.shape), self._id.get_space()
            selected.select_hyperslab((first,) + (0,) * (values.ndim - 1), values.shape)
        self._id.read(into, selected, values, self._type)
        return values


def read_integer(group: h5g.GroupID, attribute: str) -> int | None:
    """None if it is missing, or is anything but one integer."""
    if not h5a.exists(group, attribute.encode()):
        return None
    stored = h5a.open(group, attribute.encode())
    kind = stored.get_type()
    if not isinstance(kind, h5t.TypeIntegerID) or stored.get_storage_size() != kind.get_size():
        return None
    signed = kind.get_sign() != h5t.SGN_NONE
    value = np.empty((), np.int64 if signed else np.uint64)
    stored.read(value, h5t.NATIVE_INT64 if signed else h5t.NATIVE_UINT64)
    return int(value)


def array_names(file: h5py.File) -> list[str]:
    """The path of every dataset and every link. Links are listed, not followed."""
    links: list[tuple[bytes, bool]] = []
    file.id.links.visit(lambda name, link: links.append((name, link.type == h5l.TYPE_HARD)), info=True)
    return [name.decode() for name, hard in links if not hard or h5o.get_info(file.id, name).type == h5o.TYPE_DATASET]


class Writer:
    """Writes groups and arrays with no time stamps, so that equal data gives equal bytes."""

    def __init__(self) -> None:
        self._arrays, self._groups = h5p.create(h5p.DATASET_CREATE), h5p.create(h5p.GROUP_CREATE)
        self._arrays.set_obj_track_times(False)
        self._groups.set_obj_track_times(False)
        self._scalar = h5s.create(h5s.SCALAR)

    def group(self, parent: h5g.GroupID, name: str) -> h5g.GroupID:
        return h5g.create(parent, name.encode(), gcpl=self._groups)

    def array(self, parent: h5g.GroupID, name: str, values: np.ndarray) -> None:
        values = np.ascontiguousarray(values)
        kind = _hdf5_type(values.dtype)
        stored = h5d.create(parent, name.encode(), kind, h5s.create_simple(values.shape), self._arrays)
        stored.write(h5s.ALL, h5s.ALL, values, kind)

    def attribute(self, parent: h5g.GroupID, name: str, number: int) -> None:
        value = np.array(number)
        kind = _hdf5_type(value.dtype)
        h5a.create(parent, name.encode(), kind, self._scalar).write(value, kind)
