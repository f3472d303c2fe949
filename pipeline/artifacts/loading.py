"""Recording what a process really loads: its modules, the files that Python opens, and MuJoCo's models."""

import functools
import os
import sys
import tempfile
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any
from unittest.mock import patch

from eairl.envs import EnvRef, describe_env
from eairl.user_modules import import_user_module, is_installed, is_users_code
from pipeline.artifacts.fingerprints import hash_of, hash_path, library_versions

_SYSTEM = ("/dev", "/etc", "/lib", "/proc", "/run", "/sys", "/usr", "/Library", "/System", sys.prefix, sys.base_prefix)
_BOOKKEEPING = ("__pycache__", ".egg-info", ".dist-info")


class Loads:
    """What has been loaded since recording began. Paths are resolved."""

    def __init__(self) -> None:
        self.read: set[str] = set()
        self.written: set[str] = set()
        self.model_parts: set[str] = set()
        self._earlier_modules = module_files()

    def code(self) -> set[Path]:
        """The user's modules, and their MJCF files with all that those include or name."""
        modules = {path for path in self._new_modules().values() if is_users_code(path)}
        return {path.resolve() for path in modules if path.is_file()} | self._users(self.model_parts)

    def files(self) -> set[Path]:
        """`code`, and every other file of the user's that was read."""
        shown = map(str, self._earlier_modules.values())  # read again only to print a warning or a traceback
        return self.code() | self._users(self.read.difference(shown))

    def packages(self) -> dict[str, str]:
        """A hash of the imported source of each installed package, but those that every run depends on by version."""
        sources: dict[str, list[str]] = {}
        for name, path in sorted(self._new_modules().items()):
            package = name.partition(".")[0]
            if is_installed(path) and path.suffix == ".py" and path.is_file() and package not in library_versions():
                sources.setdefault(package, []).append(hash_path(path))
        return {package: hash_of(hashes) for package, hashes in sources.items()}

    def _new_modules(self) -> dict[str, Path]:
        return {name: path for name, path in module_files().items() if name not in self._earlier_modules}

    def _users(self, names: Iterable[str]) -> set[Path]:
        """What the process wrote itself, such as a generated model, is no input."""
        paths = (Path(name) for name in set(names) - self.written)
        return {path.resolve() for path in paths if _is_users_file(path)}


_RECORDING: list[Loads] = []
_READ_ON_IMPORT: set[Path] = set()


@contextmanager
def recording_loads() -> Iterator[Loads]:
    _listen_to_python()
    with _listening_to_mujoco():
        _RECORDING.append(Loads())
        try:
            yield _RECORDING[-1]
        finally:
            _RECORDING.pop()


def import_recorded(name: str) -> None:
    """Import a user's module, and remember for `files_behind` what it read meanwhile."""
    with recording_loads() as loads:
        import_user_module(name)
    _READ_ON_IMPORT.update(loads.files())


def files_behind(env: EnvRef) -> list[Path]:
    """The user's modules in this process, and the files that importing them or making `env` loads."""
    modules = {path for path in module_files().values() if is_users_code(path) and path.is_file()}
    if not modules and not env.kwargs:
        return []
    with recording_loads() as loads:
        describe_env(env)
    return sorted(modules | loads.files() | set(filter(Path.is_file, _READ_ON_IMPORT)))


def module_files() -> dict[str, Path]:
    # Through `__dict__`, since asking a lazy module for an attribute would import it.
    files = {name: getattr(module, "__dict__", {}).get("__file__") for name, module in sys.modules.copy().items()}
    return {name: Path(file) for name, file in files.items() if isinstance(file, str)}


def _is_users_file(path: Path) -> bool:
    if not is_users_code(path) or not path.is_file():
        return False
    if not path.is_relative_to(Path.cwd()) and any(map(path.is_relative_to, _SYSTEM)):
        return False
    parts = [part for part in Path(os.path.relpath(path)).parts if part != ".."]
    return not any(part.startswith(".") or part.endswith(_BOOKKEEPING) for part in parts)


@functools.cache  # an audit hook cannot be removed, so there is one
def _listen_to_python() -> None:
    def hear(event: str, arguments: tuple[Any, ...]) -> None:
        if event == "open" and _RECORDING and not isinstance(arguments[0], int):
            name, _, flags = arguments
            for loads in _RECORDING:
                creates = flags & (os.O_WRONLY | os.O_TRUNC | os.O_EXCL)
                (loads.written if creates else loads.read).add(os.path.abspath(os.fsdecode(name)))

    sys.addaudithook(hear)


@contextmanager
def _listening_to_mujoco() -> Iterator[None]:
    """MuJoCo opens files in C, where no audit hook hears it, so each of its ways in is wrapped."""
    import mujoco

    def of_file(filename: object, *_: Any, **__: Any) -> list[str]:
        with suppress(mujoco.FatalError):
            return mujoco.mju_getXMLDependencies(str(filename))
        return [str(filename)]  # it is not XML

    def of_text(xml: str, *_: Any, **__: Any) -> list[str]:
        if "file" not in xml:
            return []
        # In the working folder, where the text's paths start.
        with tempfile.NamedTemporaryFile("w", encoding="utf-8", dir=".", prefix=".", suffix=".xml") as file:
            print(xml, file=file, flush=True)
            return of_file(file.name)

    def of_spec(spec: Any, *_: Any, **__: Any) -> list[str]:
        folders = {spec.meshdir: [*spec.meshes, *spec.hfields, *spec.skins]}
        folders.setdefault(spec.texturedir, []).extend(spec.textures)
        return [os.path.join(spec.modelfiledir, at, part.file) for at, parts in folders.items() for part in parts]

    ways_in = [
        (mujoco.MjModel, "from_xml_path", of_file),
        (mujoco.MjModel, "from_binary_path", of_file),
        (mujoco.MjModel, "from_xml_string", of_text),
        (mujoco.MjSpec, "from_file", of_file),
        (mujoco.MjSpec, "from_string", of_text),
        (mujoco.MjSpec, "compile", of_spec),
    ]
    with ExitStack() as patches:
        for owner, name, files_of in () if _RECORDING else ways_in:
            heard = _noting(getattr(owner, name), files_of)
            patches.enter_context(patch.object(owner, name, heard if name == "compile" else staticmethod(heard)))
        yield


def _noting(load: Callable[..., Any], files_of: Callable[..., list[str]]) -> Callable[..., Any]:
    def noted(*arguments: Any, **options: Any) -> Any:
        loaded = load(*arguments, **options)
        files = [os.path.abspath(name) for name in files_of(*arguments, **options)]
        for loads in _RECORDING:
            loads.model_parts.update(files)
        return loaded

    return noted
