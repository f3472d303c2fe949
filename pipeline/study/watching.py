"""The user's own files: which of them each stage depends on, and whether they stay as they were while it runs."""

import functools
import os
from collections.abc import Iterable, Mapping
from pathlib import Path

from eairl.errors import EairlError
from eairl.files import write_atomically
from pipeline.artifacts.fingerprints import files_under, hash_path
from pipeline.study.expanding import Study
from pipeline.study.params import PARAMS
from pipeline.study.probing import Findings

INPUTS = Path("plan/inputs")


def watch(file: str) -> None:
    """Note the hash of one of `files` among the plan's inputs. DVC cannot take a list from params.yaml as `deps`."""
    stamp = Path(os.path.normpath(f"{INPUTS}/_{file}.sha256"))
    if not stamp.is_relative_to(INPUTS):
        raise EairlError(f"{PARAMS}: files: {file} is too far above the study. Give its absolute path.")
    _require_present(file)
    write_atomically(stamp, f"{hash_path(Path(file))}\n".encode())


class ListedFiles:
    """Those under `files`. One that a stage loads must be among them, or DVC would not see it change."""

    def __init__(self, study: Study, findings: Iterable[Findings]) -> None:
        self._roots = [Path(file).resolve() for file in study.params.files]
        self._names = {path.resolve(): _name(path) for file in study.params.files for path in files_under(Path(file))}
        demos = [Path(task.params.demos) for task in study.tasks.values() if task.params.demos]
        accounted_for = {path.resolve() for source in demos for path in files_under(source)}
        accounted_for.update(path for each in findings for path in each.code)
        # The user's code might load any other later on, or in C.
        self._shared = self._names.keys() - accounted_for
        self._hash = functools.cache(hash_path)

    def behind(self, findings: Findings, runs_users_code: bool) -> dict[str, str]:
        shared = self._shared if runs_users_code or findings.files else ()
        return self._hashes({*findings.files, *shared})

    def demonstrations(self, source: str) -> dict[str, str]:
        _require_present(source)
        return self._hashes([Path(source).resolve()])

    def _is_listed(self, path: Path) -> bool:
        return path in self._names or any(map(path.is_relative_to, self._roots))

    def _hashes(self, paths: Iterable[Path]) -> dict[str, str]:
        named = dict(sorted((self._names.get(path) or _name(path), path) for path in paths))
        if unlisted := [name for name, path in named.items() if not self._is_listed(path)]:
            raise EairlError(f"It uses files that DVC must watch for changes. Add to `files`: {', '.join(unlisted)}")
        return {name: self._hash(path) for name, path in named.items()}


class SteadyFiles:
    """A stage's files, which must be as its plan found them from its start to its end."""

    def __init__(self, hashes: Mapping[str, str]) -> None:
        self._names = list(hashes)
        self._marks = self._current_marks()
        for name, planned in hashes.items():
            if not os.path.exists(name) or hash_path(Path(name)) != planned:
                raise EairlError(f"{name} has changed since the study was planned. Run again.")

    def require_untouched(self) -> None:
        """Even an edit that was undone counts: the stage may have read it."""
        for path, _ in self._marks.items() ^ self._current_marks().items():
            raise EairlError(f"{_name(path)} changed while the stage ran, so its result was not kept. Run again.")

    def require_all_of(self, loaded: Iterable[Path]) -> None:
        if unplanned := sorted(map(_name, set(loaded) - {path.resolve() for path in self._marks})):
            raise EairlError(
                f"It loaded files that its plan does not watch. Add to `files`: {', '.join(unplanned)}. "
                "If one is there already, load it when the environment is made."
            )

    def _current_marks(self) -> dict[Path, tuple[int, ...]]:
        stats = {path: path.stat() for name in self._names for path in files_under(Path(name))}
        return {path: (stat.st_ino, stat.st_size, stat.st_ctime_ns) for path, stat in stats.items()}


def _name(path: Path) -> str:
    return Path(os.path.relpath(path)).as_posix()


def _require_present(name: str) -> None:
    if not os.path.exists(name):
        raise EairlError(f"There is no file at {name}. Paths start from the folder of {PARAMS}.")
