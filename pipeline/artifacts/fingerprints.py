"""Hashes of whatever decides a result, so that nothing stale is served or resumed."""

import ast
import functools
import hashlib
import json
import os
from collections.abc import Iterable, Iterator
from importlib.metadata import version
from pathlib import Path

import eairl
from eairl.envs import EnvRef
from eairl.user_modules import import_user_module

_PACKAGES = Path(eairl.__file__).parent.parent
_SOURCE = ("eairl", "pipeline/commands", "pipeline/artifacts", "pipeline/study/executing.py")
_FOR_REPORTS = ("eairl/epic.py", "eairl/rendering.py")
_FOR_IMITATION = ("eairl/irl", "eairl/demos")
_UNUSED_BY = {"expert": _FOR_REPORTS + _FOR_IMITATION, "demos": (*_FOR_REPORTS, "eairl/irl")}


def hash_of(content: object) -> str:
    return hashlib.sha256(json.dumps(content).encode()).hexdigest()


def hash_path(path: Path) -> str:
    """The SHA-256 of a file, or of the names and contents of a folder's files, hidden ones aside."""
    if path.is_dir():
        children = (child for child in sorted(path.iterdir()) if not child.name.startswith((".", "__pycache__")))
        return hash_of({child.name: hash_path(child) for child in children})
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


@functools.cache
def library_versions() -> dict[str, str]:
    return {"eairl": eairl.__version__} | {name: version(name) for name in ("gymnasium", "mujoco", "numpy", "torch")}


@functools.cache
def code_hash(command: str) -> str:
    """Of our source that `command` uses, and the versions beneath it."""
    unused = [_PACKAGES / name for name in _UNUSED_BY.get(command, _FOR_REPORTS)]
    roots = [_PACKAGES / name for name in _SOURCE]
    used = [
        path
        for root in roots
        for path in sorted([root, *root.rglob("*")])
        if path.suffix in (".py", ".xml") and not any(map(path.is_relative_to, unused))
    ]
    return hash_of([library_versions(), [hash_path(path) for path in used]])


def user_files(names: Iterable[object], env: EnvRef) -> list[Path]:
    """The user's files behind `env` and any `module:name` among `names`.

    They are the modules, their neighbours that they import, the MJCF files that those mention, and the files that
    keyword arguments name.
    """
    modules = (name.rpartition(":")[0] for name in names if isinstance(name, str) and ":" in name)
    waiting = [Path(module.__file__) for module in map(import_user_module, modules) if module.__file__]
    waiting += [Path(value) for value in env.kwargs.values() if isinstance(value, str) and os.path.isfile(value)]
    found: set[Path] = set()
    while waiting:
        path = waiting.pop().absolute()
        if path not in found:
            found.add(path)
            if path.suffix == ".py" and not is_installed(path):
                waiting += filter(os.path.isfile, _mentioned_in(path))
    return sorted(found)


def is_installed(path: Path) -> bool:
    return not {"site-packages", "dist-packages"}.isdisjoint(path.parts) or path.is_relative_to(_PACKAGES / "eairl")


def _mentioned_in(module: Path) -> Iterator[Path]:
    for node in ast.walk(ast.parse(module.read_bytes())):
        if isinstance(node, ast.Constant) and isinstance(node.value, str) and node.value.endswith(".xml"):
            yield from (module.parent / node.value, Path(node.value))
        elif isinstance(node, ast.Import | ast.ImportFrom):
            level, package = getattr(node, "level", 0), getattr(node, "module", None) or ""
            for alias in node.names:
                path = module.parents[level - 1] if level else Path.cwd()
                if level or (package or alias.name).partition(".")[0] != "eairl":
                    for part in filter(None, f"{package}.{alias.name}".split(".")):
                        path /= part
                        yield from (path.with_suffix(".py"), path / "__init__.py")
