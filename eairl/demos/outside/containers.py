"""Any supported file as named arrays, which are read only when asked for."""

import math
import pickle
import zipfile
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import IO, Any

import h5py
import numpy as np
from numpy.lib import format as npy

from eairl.demos import limits
from eairl.demos.hdf5 import StoredArray, array_names, open_for_text, open_hdf5
from eairl.demos.outside.text import TextTable
from eairl.errors import EairlError

_TABLES, _TENSORS = {".csv", ".tsv", ".txt", ".dat", ".log"}, {".pt", ".pth"}
_HDF5, ARROW = {".h5", ".hdf5", ".hdf"}, {".parquet", ".pq", ".arrow", ".feather", ".ipc"}
SUFFIXES = {*_TABLES, *_TENSORS, *_HDF5, *ARROW, ".npy", ".npz"}
_MAX_ARRAYS = 20 * limits.MAX_EPISODES


@dataclass(frozen=True)
class Array:
    shape: tuple[int, ...]  # for the limits; a column of lists gives only its rows and their mean size
    itemsize: int
    read: Callable[[], np.ndarray]

    @classmethod
    def of(cls, values: np.ndarray) -> Array:
        return cls(values.shape, values.itemsize, lambda: values)

    @property
    def nbytes(self) -> int:
        return math.prod(self.shape) * self.itemsize


Arrays = dict[str, Callable[[], Array]]
"""Opening an array gives its size, or raises if it must not be read. Those that are not needed are never opened."""


@dataclass(frozen=True)
class Contents:
    arrays: Arrays
    lines: np.ndarray | None = None  # of a text file's rows
    usual: dict[str, list[str]] = field(default_factory=dict)  # the names that its format gives to roles
    rate: float | None = None
    attributes: Callable[[str], Arrays] = lambda group: {}  # single values that describe a group


def open_file(path: Path, stack: ExitStack, alone: bool = True) -> Contents:
    """A file that is not `alone` holds one role, so its array needs no name."""
    suffix = path.suffix.lower()
    if suffix in _TABLES:
        table = TextTable(path)
        if not (alone or table.has_header):
            return Contents({"": lambda: Array.of(np.stack([table.column(name) for name in table.names], axis=1))})
        columns: Arrays = {name: partial(Array, (table.rows,), 8, partial(table.column, name)) for name in table.names}
        return Contents(columns, table.lines)
    if suffix in ARROW:
        return Contents(dict(_arrow_columns(path)))
    if suffix in _TENSORS:
        return Contents(dict(_tensors(_load_tensors(path))))
    if suffix == ".npy":
        array: Arrays = {path.stem if alone else "": partial(_open_npy, path.name, lambda: path.open("rb"))}
        return Contents(array, usual={"observations": [path.stem]} if "act" not in path.stem.lower() else {})
    if suffix == ".npz":
        archive = stack.enter_context(zipfile.ZipFile(path))
        names = archive.namelist()
        return Contents({n.removesuffix(".npy"): partial(_open_npy, n, partial(archive.open, n)) for n in names})
    if suffix in _HDF5 or h5py.is_hdf5(path):
        file = stack.enter_context(open_hdf5(path))
        return Contents(
            {name: partial(_open_stored, file, name) for name in array_names(file)},
            attributes=partial(_attributes, path),
        )
    if suffix in {".pkl", ".pickle"}:
        raise EairlError(f"{path} is a pickle, which can run code and is never loaded. Save its arrays as .npz.")
    raise EairlError(f"Cannot tell what {path} is. Give a folder, or an HDF5, Parquet, Arrow, .npz, .pt or .csv file.")


def _arrow_columns(path: Path) -> Iterator[tuple[str, Callable[[], Array]]]:
    from eairl.demos.arrow import ArrowFile  # pyarrow is imported only where it is needed

    file = ArrowFile(path)
    for name in file.names:
        yield (
            name,
            partial(lambda name: Array((file.rows, file.values_in_a_row(name)), 4, partial(file.column, name)), name),
        )


def _open_stored(file: h5py.File, name: str) -> Array:
    stored = StoredArray(file.id, name)
    if h5py.check_string_dtype(stored.dtype):
        return Array(stored.shape, stored.dtype.itemsize, partial(_read_text, Path(file.filename), name))
    return Array(stored.shape, stored.dtype.itemsize, lambda: StoredArray(file.id, name).read())


def _attributes(path: Path, group: str) -> Arrays:
    with open_for_text(path) as file:
        found = {name: np.asarray(value) for name, value in file[group or "/"].attrs.items() if np.isscalar(value)}
    return {
        name: partial(Array.of, v if v.dtype.kind in "biuf" else v.astype(str).astype(object))
        for name, v in found.items()
    }


def _read_text(path: Path, name: str) -> np.ndarray:
    with open_for_text(path) as file:
        return np.array(file[name].asstr("utf-8", "replace")[()], object)


def _open_npy(name: str, opener: Callable[[], IO[bytes]]) -> Array:
    with opener() as stream:
        header = npy.read_array_header_1_0 if npy.read_magic(stream) == (1, 0) else npy.read_array_header_2_0
        shape, _, dtype = header(stream)
    if dtype.hasobject:
        raise EairlError(f"{name!r} is pickled, so it is never loaded. Save it as a plain array of numbers.")
    if dtype.kind not in "biufUS":
        raise EairlError(f"{name!r} holds {dtype.name}. Only plain numbers can be read.")

    def read() -> np.ndarray:
        with opener() as stream:
            values = npy.read_array(stream, allow_pickle=False)
        return values.astype(str).astype(object) if dtype.kind in "US" else values

    return Array(shape, dtype.itemsize, read)


def _load_tensors(path: Path) -> Any:
    import torch

    if zipfile.is_zipfile(path):
        with zipfile.ZipFile(path) as archive:
            limits.require_backed(sum(entry.file_size for entry in archive.infolist()), path.stat().st_size)
    try:
        return torch.load(path, map_location="cpu", weights_only=True)
    except pickle.UnpicklingError as error:
        raise EairlError(
            f"{path} is damaged, or holds pickled objects, which are never loaded. Save a dict of tensors only."
        ) from error


def _tensors(loaded: Any) -> Iterator[tuple[str, Callable[[], Array]]]:
    """Lists stand for episodes, so `{"obs": [a, b]}` and `[{"obs": a}, {"obs": b}]` both give `0/obs` and `1/obs`."""
    pending: list[tuple[tuple[str, ...], Any]] = [((), loaded)]
    for path, value in pending:  # the list grows as it is walked
        limits.require_within(len(pending), _MAX_ARRAYS, "arrays")
        limits.require_within(len(path), 8, "levels of nesting")
        if isinstance(value, dict):
            pending += [((*path, str(key)), inner) for key, inner in value.items()]
        elif isinstance(value, list | tuple) and not all(isinstance(inner, int | float) for inner in value):
            pending += [((str(index), *path), inner) for index, inner in enumerate(value)]
        elif isinstance(value, list | tuple | int | float):
            yield "/".join(path), partial(Array.of, np.array(value))
        elif isinstance(value, str):
            yield "/".join(path), partial(Array.of, np.array(value, object))
        elif hasattr(value, "numpy"):
            yield "/".join(path), partial(Array, tuple(value.shape), value.element_size(), partial(_as_numpy, value))


def _as_numpy(tensor: Any) -> np.ndarray:
    half = tensor.is_floating_point() and tensor.element_size() < 4  # NumPy has no bfloat16
    return (tensor.float() if half else tensor).numpy(force=True)
