"""Reading a Minari dataset, ours or anyone's, or the single HDF5 file of one of ours."""

import json
import math
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import h5py
import numpy as np

from eairl.demos import limits
from eairl.demos.data import Demos, Episode
from eairl.demos.faults import refuse, shape_faults
from eairl.demos.hdf5 import open_for_text, open_hdf5
from eairl.demos.metadata import read_header
from eairl.demos.nested import each, leaves, parts
from eairl.demos.storage import ArrowEpisode, ArrowStorage, Hdf5Episode, Hdf5Storage, Storage
from eairl.demos.stored_env import time_limit
from eairl.errors import EairlError

DATA_FILE, METADATA_FILE = "main_data.hdf5", "metadata.json"


def load_demos(path: str | Path) -> Demos:
    """The demonstrations in a Minari folder, or in the HDF5 file of a dataset that eairl wrote."""
    with open_dataset(Path(path)) as dataset:
        if fault := next(dataset.total_faults(), None):
            raise EairlError(f"{fault} Fetch or make {path} again.")
        episodes = []
        for stored in dataset.episodes():
            refuse(stored.fault)
            episodes.append(stored.read())
        header = dataset.header
        both = header.observation_space, header.action_space
        return Demos(episodes, *both, header.env, dataset.provenance(), header.actions_known)


def is_demos(path: str | Path) -> bool:
    """Whether `path` is meant for `load_demos`. An HDF5 file too damaged to tell counts, so that loading says why."""
    data, metadata = _locate(Path(path))
    if metadata or Path(path).is_dir():
        return bool(metadata) or data.is_file()
    if not (data.is_file() and h5py.is_hdf5(data)):
        return False
    try:
        with open_hdf5(data) as file:
            return "total_episodes" in file.attrs and ("observation_space" in file.attrs or "env_spec" in file.attrs)
    except OSError, RuntimeError:
        return True


def written_by_us(folder: Path) -> bool:
    """Whether `folder`/data holds a dataset that eairl wrote, and nothing else."""
    try:
        names = {entry.name for entry in (folder / "data").iterdir()}
        return names <= {DATA_FILE, METADATA_FILE} and "eairl" in _read_json(folder / "data" / METADATA_FILE)
    except OSError, ValueError:
        return False


def _locate(path: Path) -> tuple[Path, Path | None]:
    """The HDF5 file, and the metadata file if there is one."""
    if path.is_dir():
        folder = path / "data" if (path / "data").is_dir() else path
    elif path.name == DATA_FILE:
        folder = path.parent
    else:
        return path, None
    data, metadata = folder / DATA_FILE, folder / METADATA_FILE
    return data, metadata if metadata.is_file() and (data.is_file() or _describes_minari(metadata)) else None


def _describes_minari(metadata: Path) -> bool:
    """A folder of logs may have a metadata.json of its own."""
    with metadata.open("rb") as stream:
        return b'"data_format"' in stream.read(limits.MAX_METADATA_BYTES)


def _read_json(path: Path) -> dict[str, Any]:
    limits.require_within(path.stat().st_size, limits.MAX_METADATA_BYTES, "bytes of metadata")
    return json.loads(path.read_bytes())


@contextmanager
def open_dataset(path: Path) -> Iterator[Dataset]:
    if not path.exists():
        raise EairlError(f"There are no demonstrations at {path}: it does not exist.")
    with limits.reading(path):
        if not is_demos(path):
            raise EairlError(
                f"{path} is not a Minari dataset or an eairl HDF5 file. "
                "Convert demonstrations in another layout with `eairl ingest`."
            )
        data, metadata_file = _locate(path)
        metadata = _read_json(metadata_file) if metadata_file else {}
        if metadata.get("data_format") in ("arrow", "parquet"):
            yield Dataset(ArrowStorage(data.parent), metadata)
            return
        if not data.is_file():
            raise EairlError(f"{data} is missing. Fetch the dataset again.")
        with open_for_text(data) as file:
            metadata = {**file.attrs, **metadata}
        with open_hdf5(data) as file:
            yield Dataset(Hdf5Storage(file), metadata)


class Dataset:
    """An open dataset, whose declared size has been checked. Episodes are read one at a time."""

    def __init__(self, storage: Storage, metadata: dict[str, Any]) -> None:
        self._storage = storage
        self.header = header = read_header(metadata)
        limits.require_within(header.total_steps or 0, limits.MAX_STEPS, "steps")
        limits.require_within(max(header.total_episodes or 0, storage.count), limits.MAX_EPISODES, "episodes")
        if parts(header.action_space) is not None:
            raise EairlError(f"{type(header.action_space).__name__} actions are not supported. Use Box or Discrete.")
        self._numbers = storage.numbers()
        self.lengths = [sum(storage.episode(n).array("actions").shape[:1]) for n in self._numbers]
        limits.require_within(sum(self.lengths), limits.MAX_STEPS, "steps")
        both = leaves((header.observation_space, header.action_space))
        row_bytes = sum(math.prod(space.shape) * space.dtype.itemsize for space in both)
        limits.require_backed(sum(self.lengths) * row_bytes, storage.bytes)
        self.time_limit = time_limit(header.env)
        self.timeouts: set[int] = set()  # the episodes read so far whose terminal was only a time-out

    def episodes(self) -> Iterator[StoredEpisode]:
        for number in self._numbers:
            yield StoredEpisode(self, number, self._storage.episode(number))

    def total_faults(self) -> Iterator[str]:
        if not self.lengths:
            yield "The dataset holds no episodes."
        for name, declared, found in (
            ("total_episodes", self.header.total_episodes, len(self.lengths)),
            ("total_steps", self.header.total_steps, sum(self.lengths)),
        ):
            if declared not in (None, found):
                yield f"The metadata gives {name} as {declared}, but the data holds {found}."

    def provenance(self) -> dict[str, Any]:
        """The stored provenance, with a note on the time-outs met so far."""
        stored = self.header.provenance
        if not self.timeouts:
            return stored
        return stored | {"notes": [*stored.get("notes", []), timeouts_note(len(self.timeouts))]}


def timeouts_note(count: int) -> str:
    return f"Episodes with a terminal at the time limit: {count:,}. They are read as time-outs, not as true ends."


def _open(group: Hdf5Episode | ArrowEpisode, name: str, space: Any) -> Any:
    inner = parts(space)
    if inner is None:
        return group.array(name, space.shape)
    opened = {key: _open(group, f"{name}/{key}", part) for key, part in inner.items()}
    return opened if hasattr(space, "keys") else tuple(opened.values())


class StoredEpisode:
    """An episode whose shapes have been checked. Its observations are read only on request."""

    def __init__(self, dataset: Dataset, index: int, group: Hdf5Episode | ArrowEpisode) -> None:
        actions = _open(group, "actions", dataset.header.action_space)
        self.index, self._dataset, self._group, self._actions = index, dataset, group, actions
        self._observations = _open(group, "observations", dataset.header.observation_space)
        per_step = [group.array(name) for name in ("rewards", "terminations", "truncations")]
        self._rewards, terminations, truncations = per_step
        self.fault = next(shape_faults(index, self._observations, actions, per_step, dataset.header), None)
        self.readable = self.fault is None
        if not self.readable:
            return
        ends = terminations.read().astype(bool, copy=False)
        self._terminated = bool(ends[-1])
        cut = truncations.read()
        ends = np.logical_or(ends, cut)
        end = int(ends.argmax())
        if ends[end] and not ends[end:].all():  # some collectors keep the flag up from the moment of success
            self.fault = f"Episode {index}, step {end}: it is marked as ended and goes on, so it joins two episodes."
        # Gymnasium sets both flags on a true end at the limit, so a termination alone there stands for any end.
        if self._terminated and len(self) == dataset.time_limit and not cut[-1]:
            dataset.timeouts.add(index)
            self._terminated = False

    def __len__(self) -> int:
        return self._actions.shape[0]

    def read(self, first: int = 0, stop: int | None = None) -> Episode:
        """The steps from `first` up to `stop`, or all."""
        stop = len(self) if stop is None else min(stop, len(self))
        return Episode(
            each(lambda array: array.read(first, stop + 1), self._observations),
            self._actions.read(first, stop),
            self._rewards.read(first, stop).astype(np.float64, copy=False),
            self._terminated and stop == len(self),
            self.seed(),
            stop == len(self) and bool(self._group.integer("final_estimated")),
        )

    def seed(self) -> int | None:
        return self._group.integer("seed")
