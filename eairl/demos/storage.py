"""Minari's two ways to store episodes: groups of one HDF5 file, or a folder of Arrow or Parquet files for each."""

import json
import re
from pathlib import Path
from typing import Any, Protocol

import h5py
import numpy as np

from eairl.demos.hdf5 import StoredArray, member, read_integer
from eairl.errors import EairlError


class Rows(Protocol):
    shape: tuple[int, ...]

    def read(self, first: int = 0, stop: int | None = None) -> np.ndarray: ...


class Hdf5Storage:
    def __init__(self, file: h5py.File) -> None:
        self._root, self.count, self.bytes = file.id, len(file), Path(file.filename).stat().st_size
        self._file = file

    def numbers(self) -> list[int]:
        return sorted(int(found[1]) for name in self._file if (found := re.fullmatch(r"episode_(\d+)", name)))

    def episode(self, number: int) -> Hdf5Episode:
        return Hdf5Episode(member(self._root, f"episode_{number}"))


class Hdf5Episode:
    def __init__(self, group: h5py.h5g.GroupID) -> None:
        self._group = group

    def array(self, name: str, shape: tuple[int, ...] | None = None) -> Rows:
        return StoredArray(self._group, name)

    def integer(self, name: str) -> int | None:
        return read_integer(self._group, name)


class ArrowStorage:
    def __init__(self, folder: Path) -> None:
        self._folders = {int(path.name): path for path in folder.iterdir() if path.name.isdecimal()}
        self.count, self.bytes = len(self._folders), sum(path.stat().st_size for path in folder.glob("*/part-*"))

    def numbers(self) -> list[int]:
        return sorted(self._folders)

    def episode(self, number: int) -> ArrowEpisode:
        return ArrowEpisode(self._folders[number])


class ArrowEpisode:
    """Its table has a row for each observation. Every other column ends in a row of padding."""

    def __init__(self, folder: Path) -> None:
        from eairl.demos.arrow import ArrowFile  # pyarrow is imported only where it is needed

        self._folder = folder
        self._files = [ArrowFile(path) for path in sorted(folder.glob("part-*"), key=lambda p: (len(p.name), p.name))]

    def array(self, name: str, shape: tuple[int, ...] | None = None) -> Rows:
        """`shape` is that of a row, which the file holds flat."""
        column = name.replace("/_index_", "/")
        if column not in self._files[0].names:
            raise EairlError(f"{self._folder} has no {column!r}, or holds encoded images. Only numbers can be read.")
        values = np.concatenate([file.column(column) for file in self._files])
        values = values if name.startswith("observations") else values[:-1]
        fits = shape is not None and values.size == len(values) * np.prod(shape)
        return _Loaded(values.reshape(len(values), *shape or ()) if fits else values)

    def integer(self, name: str) -> int | None:
        path = self._folder / "metadata.json"
        value: Any = json.loads(path.read_bytes()).get(name) if path.is_file() else None
        return value if isinstance(value, int) else None


class _Loaded:
    def __init__(self, values: np.ndarray) -> None:
        self._values, self.shape = values, values.shape

    def read(self, first: int = 0, stop: int | None = None) -> np.ndarray:
        return self._values[first:stop]


Storage = Hdf5Storage | ArrowStorage
