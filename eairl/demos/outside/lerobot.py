"""LeRobot datasets, v2 and v3: Parquet files under data/, which meta/info.json describes."""

import functools
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any

from eairl.demos.outside.containers import Array, Arrays, Contents
from eairl.errors import EairlError

_STATES = ("observation.state", "observation.environment_state")


def lerobot_files(folder: Path, info: dict[str, Any]) -> list[Path]:
    from eairl.demos.arrow import ArrowFile

    files = list((folder / "data").rglob("[!.]*.parquet"))
    frames = sum(ArrowFile(path).rows for path in files)
    if not files or frames != info.get("total_frames", frames):
        raise EairlError(
            f"{folder} holds {frames:,} frames, and its meta/info.json counts {info.get('total_frames')}. "
            f"Fetch the rest, or read what is there by naming {folder / 'data'}."
        )
    return files


def as_lerobot(contents: Contents, info: dict[str, Any]) -> Contents:
    """With the dataset's rate, and each vector whose columns have names taken apart: `action/gripper`."""
    arrays: Arrays = {}
    for key, array in contents.arrays.items():
        names = info.get("features", {}).get(key, {}).get("names") or []
        names = [name for some in names.values() for name in some] if isinstance(names, dict) else names
        named = all(isinstance(name, str) for name in names) and len(set(names)) == len(names) > 1
        if named and array().shape[1:] == (len(names),):
            whole = functools.cache(array().read)
            part = replace(array(), shape=array().shape[:1])
            arrays |= {f"{key}/{name}": _column(part, whole, index) for index, name in enumerate(names)}
        else:
            arrays[key] = array
    states = [key for key in _STATES if key in contents.arrays]
    return replace(contents, arrays=arrays, usual={"observations": states} if states else {}, rate=info.get("fps"))


def _column(part: Array, whole: Callable[[], Any], index: int) -> Callable[[], Array]:
    return lambda: replace(part, read=lambda: whole()[:, index])
