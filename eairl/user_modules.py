"""Importing a module that the user named. Names read from a dataset or a run must never come here."""

import functools
import importlib
import importlib.machinery
import importlib.util
import os
import sys
import sysconfig
from collections.abc import Callable
from pathlib import Path
from types import ModuleType
from typing import Any

from eairl.errors import EairlError, unknown

_NOT_USERS = (
    *(sysconfig.get_path(name) + os.sep for name in ("stdlib", "platstdlib", "scripts")),
    *(str(Path(__file__).parents[1] / package) + os.sep for package in ("eairl", "pipeline", "stages")),
)


def import_user_module(name: str) -> ModuleType:
    """Import `name` from the working folder, or else from the installed packages."""
    if not all(part.isidentifier() for part in name.split(".")):
        raise EairlError(f"{name!r} is not a module name. Write it as for `import`, without .py or slashes.")
    folder = os.getcwd()
    if folder not in sys.path:
        sys.path.append(folder)  # last, so that the user's files cannot shadow a library's
    importlib.invalidate_caches()
    top, dot, rest = name.partition(".")
    try:
        return importlib.import_module(_importable_name(top, folder) + dot + rest)
    except Exception as error:
        raise EairlError(f"Cannot import {name!r}: {type(error).__name__}: {error}") from error


@functools.cache
def _importable_name(name: str, folder: str) -> str:
    """`name`, or an alias for the folder's module where an installed one (our `pipeline`, say) has its name."""
    local = importlib.machinery.PathFinder.find_spec(name, [folder])
    found = importlib.util.find_spec(name)
    if local is None or local.origin is None or found is None or Path(found.origin or "") == Path(local.origin):
        return name
    alias = f"_user_{name}"
    spec = importlib.util.spec_from_file_location(alias, local.origin)
    assert spec is not None and spec.loader is not None
    sys.modules[alias] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(sys.modules[alias])
    return alias


def import_user_function(name: str) -> Callable[..., Any]:
    """The callable that `module:function` names."""
    module_name, _, function_name = name.partition(":")
    members = vars(import_user_module(module_name))
    if not callable(members.get(function_name)):
        raise unknown(f"function in {module_name}", function_name, (key for key in members if callable(members[key])))
    return members[function_name]


def is_users_code(path: Path) -> bool:
    """As opposed to Python's own, an installed package's or ours."""
    return path.is_absolute() and not str(path).startswith(_NOT_USERS) and not is_installed(path)


def is_installed(path: Path) -> bool:
    named = not {"site-packages", "dist-packages"}.isdisjoint(path.parts)
    return named or str(path).startswith(_pip_targets(os.getcwd(), *map(str, sys.path)))


@functools.cache
def _pip_targets(working_folder: str, *import_path: str) -> tuple[str, ...]:
    """Wherever else packages were installed, as by `pip install --target`."""
    folders = {os.path.abspath(folder) for folder in import_path} - {working_folder}
    return tuple(folder + os.sep for folder in folders if any(Path(folder).glob("*.dist-info")))
