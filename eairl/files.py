"""Whole-or-nothing writes, safe YAML, and the tensor file that policies, rewards and checkpoints share."""

import json
import os
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import safetensors
import safetensors.numpy

from eairl.errors import EairlError

TENSOR_FILE_FORMAT = 1
_YAML_LENGTH, _YAML_VALUES, _YAML_DEPTH = 2**20, 100_000, 40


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


def parse_yaml(text: str | bytes) -> Any:
    """Plain data, as DVC reads it: YAML 1.2, in which 1e-3 is a number and a repeated key is an error.

    An error reads "line 3: ...", for the caller to put the file's name before.
    """
    from ruamel.yaml import YAML, YAMLError

    if len(text) > _YAML_LENGTH:
        raise EairlError("it is longer than 1 MiB, the limit for YAML.")
    try:
        yaml = YAML(typ="safe", pure=True)
        root = yaml.compose(text)
        if root is None:
            return None
        _check_nodes(root)
        return yaml.constructor.construct_document(root)
    except RecursionError:
        raise EairlError(f"it is nested more than {_YAML_DEPTH} deep.") from None
    except (YAMLError, ValueError, TypeError, KeyError) as error:
        mark = getattr(error, "problem_mark", None)
        problem = getattr(error, "problem", None) or str(error).partition("\n")[0]
        if ("\xa0" if isinstance(text, str) else "\xa0".encode()) in text:  # type: ignore[operator]
            problem += ". It has a non-breaking space, which YAML takes for a letter; type a plain one"
        raise EairlError(f"{f'line {mark.line + 1}: ' if mark else ''}{problem}.") from None


def _check_nodes(root: Any) -> None:
    """Walk the document as its aliases spell it out, which can be endless, before anything copies it."""
    waiting, values = [(root, 0)], 1
    while waiting:
        node, depth = waiting.pop()
        line = f"line {node.start_mark.line + 1}"
        if node.id == "scalar":
            if not node.style and re.fullmatch(r"[-+]?\d+(,\d+)+", node.value):
                raise EairlError(
                    f"{line}: {node.value} is not a number. Write it as 9.81 or 10000, a list as [9, 81], or quote it."
                )
            continue
        children = node.value if node.id == "sequence" else [part for pair in node.value for part in pair]
        values += len(children)
        if depth > _YAML_DEPTH:
            raise EairlError(f"{line}: an alias holds itself, or it is nested more than {_YAML_DEPTH} deep.")
        if values > _YAML_VALUES:
            raise EairlError(f"{line}: with its aliases written out, it has more than {_YAML_VALUES:,} values.")
        waiting += ((child, depth + 1) for child in children)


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
