"""Whole-or-nothing writes, and the tensor file that policies, rewards and checkpoints share."""

import json
import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import safetensors
import safetensors.numpy

from eairl.errors import EairlError

TENSOR_FILE_FORMAT = 1


def write_atomically(path: Path, content: bytes) -> None:
    """Afterwards `path` holds either all of `content` or what it held before."""
    temporary = path.with_name(f".{path.name}.{os.getpid()}.tmp")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with temporary.open("wb") as file:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        temporary.replace(path)
    except OSError as error:
        raise EairlError(f"Cannot write {path}: {error.strerror}. Mend that and run again.") from error
    finally:
        if temporary.exists():
            temporary.unlink()


def write_tensors(path: Path, kind: str, tensors: Mapping[str, np.ndarray], description: Mapping[str, Any]) -> None:
    # One metadata key: safetensors orders several at random, which would change the bytes.
    header = json.dumps({"format": TENSOR_FILE_FORMAT, "kind": kind, "description": description})
    contiguous = {name: np.array(tensor, order="C") for name, tensor in tensors.items()}
    write_atomically(path, safetensors.numpy.save(contiguous, metadata={"eairl": header}))


def read_tensors(path: Path, kind: str) -> tuple[dict[str, np.ndarray], dict[str, Any]]:
    if not path.is_file():
        raise EairlError(f"There is no {kind} file at {path}.")
    try:
        with safetensors.safe_open(path, framework="numpy") as file:
            header = json.loads(file.metadata()["eairl"])
            if header["format"] > TENSOR_FILE_FORMAT:
                raise EairlError(f"{path} was written by a newer eairl. Upgrade to read it.")
            if header["kind"] != kind:
                raise EairlError(f"{path} holds a {header['kind']!r}, not a {kind}.")
            return {name: file.get_tensor(name) for name in file.keys()}, header["description"]  # noqa: SIM118
    except (safetensors.SafetensorError, OSError, KeyError, TypeError, ValueError) as error:
        raise EairlError(f"{path} is damaged, or is not an eairl {kind}. Fetch or make it again.") from error
