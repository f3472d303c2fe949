"""Writing demonstrations as a Minari dataset."""

import json
import os
import shutil
from pathlib import Path
from typing import Any

import h5py
import numpy as np

from eairl.demos.data import Demos, Episode
from eairl.demos.faults import require_sound
from eairl.demos.hdf5 import Writer
from eairl.demos.metadata import metadata_of
from eairl.demos.nested import parts
from eairl.demos.reading import DATA_FILE, METADATA_FILE, written_by_us
from eairl.demos.stored_env import time_limit
from eairl.errors import EairlError
from eairl.files import write_atomically


def save_demos(demos: Demos, folder: str | Path) -> None:
    """Write `folder`/data, whole or not at all. It replaces only demonstrations that eairl wrote."""
    require_sound(demos)
    folder = Path(folder)
    data, new, old = folder / "data", folder / f".data.{os.getpid()}.new", folder / f".data.{os.getpid()}.old"
    if data.exists() and not written_by_us(folder):
        raise EairlError(f"{data} holds files that eairl did not write. Choose another folder.")
    metadata, existed = metadata_of(demos), folder.exists()
    try:
        write_atomically(new / METADATA_FILE, json.dumps(metadata, indent=1).encode() + b"\n")
        _write_hdf5(new / DATA_FILE, demos, metadata)
        if data.exists():
            data.rename(old)
        new.rename(data)
    except (OSError, RuntimeError) as error:
        reason = os.strerror(number) if (number := getattr(error, "errno", None)) else str(error).splitlines()[0]
        raise EairlError(f"Cannot write {data}: {reason}. Mend that and run again.") from error
    finally:
        if old.exists() and not data.exists():
            old.rename(data)
        for leftover in [new, old] if existed or data.exists() else [folder]:
            shutil.rmtree(leftover, ignore_errors=True)


def _write_hdf5(path: Path, demos: Demos, metadata: dict[str, Any]) -> None:
    writer, limit = Writer(), time_limit(demos.env)
    # Through a Python file, so that a full disk is an ordinary OSError and the data can be synced.
    with path.open("w+b") as stream:
        with h5py.File(stream, "w", libver=("v108", "v108")) as file:
            file.attrs.update(metadata)
            for index, episode in enumerate(demos.episodes):
                _write_episode(writer, file.id, index, episode, limit)
        stream.flush()
        os.fsync(stream.fileno())


def _write_episode(writer: Writer, root: h5py.h5g.GroupID, index: int, episode: Episode, limit: int | None) -> None:
    group = writer.group(root, f"episode_{index}")
    writer.attribute(group, "id", index)
    writer.attribute(group, "total_steps", len(episode))
    if episode.seed is not None:
        writer.attribute(group, "seed", episode.seed)
    if episode.final_estimated:
        writer.attribute(group, "final_estimated", 1)
    terminations, truncations = np.zeros((2, len(episode)), bool)
    terminations[-1], truncations[-1] = episode.terminated, not episode.terminated or len(episode) == limit
    arrays = {"observations": episode.observations, "actions": episode.actions, "rewards": episode.rewards}
    _write_nested(writer, group, arrays | {"terminations": terminations, "truncations": truncations})
    writer.group(group, "infos")  # Minari cannot print an episode without it


def _write_nested(writer: Writer, group: h5py.h5g.GroupID, named: dict[str, Any]) -> None:
    for name, values in named.items():
        if (inner := parts(values)) is None:
            writer.array(group, name, values)
        elif any("/" in key for key in inner):
            raise EairlError(f"HDF5 cannot store a name with a slash, as among {list(inner)}. Rename that part.")
        else:
            _write_nested(writer, writer.group(group, name), inner)
