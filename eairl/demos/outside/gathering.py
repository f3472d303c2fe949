"""Every episode in some files and folders, and where each came from."""

import hashlib
import os
from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from typing import Any

from gymnasium import spaces

from eairl.demos import limits
from eairl.demos.data import Demos
from eairl.demos.faults import require_sound
from eairl.demos.nested import parts
from eairl.demos.outside.folders import Log, contents_of
from eairl.demos.outside.found import End, Found, episodes_in
from eairl.demos.outside.hints import Hints
from eairl.demos.outside.keys import NoObservationsError
from eairl.demos.outside.layouts import pieces_of
from eairl.demos.outside.source import Reader
from eairl.demos.outside.table import Fields, Origin, tables_of
from eairl.demos.outside.timing import Rate
from eairl.demos.reading import is_demos, load_demos
from eairl.demos.stored_env import env_named_in, time_limit
from eairl.envs import EnvRef, describe_env
from eairl.errors import EairlError

_MAX_DEPTH = 8
_NEVER_LOGS = {".md", ".py", ".png", ".jpg", ".jpeg", ".gif", ".mp4", ".yaml", ".yml"}


class Inputs:
    """`found` holds the episodes in the order of `sources`. Files are named from the folder that holds them all."""

    def __init__(self, sources: Sequence[Path], hints: Hints) -> None:
        self._hints, self._reader = hints, Reader(hints)
        self._root = Path(os.path.commonpath([os.path.dirname(os.path.abspath(source)) for source in sources]))
        self._pieces: list[tuple[Origin, Fields]] = []
        self._skipped: list[Path] = []
        self._alone = len(sources) == 1
        self.found: list[Found] = []
        self.datasets: list[Demos] = []
        self.envs: list[EnvRef] = []
        self.files: dict[str, list[Path]] = {}
        self.notes: list[str] = []
        for source in sources:
            with limits.reading(source):
                if not self._add(source, 0):
                    raise EairlError(f"{source} holds no dataset and no file that can be read. Name the file to read.")
        with limits.reading(sources[-1]):
            self._find_episodes()
        if self._skipped:
            names = ", ".join(map(self.name, self._skipped[:10])) + ", ..." * (len(self._skipped) > 10)
            self.notes.append(
                f"Not read, as they are no logs or lie beside the logs: {names}. Name any that should be."
            )
        if not self.found:
            raise EairlError("The input holds no steps: every episode is a single observation.")

    def name(self, path: Path) -> str:
        return Path(os.path.abspath(path)).relative_to(self._root).as_posix()

    def _add(self, path: Path, depth: int) -> bool:
        """Whether there was anything to read. Subfolders count only in a folder that has no logs of its own."""
        if is_demos(path):
            self._add_dataset(path)
        elif not path.is_dir():
            self._add_log(Log(path))
        else:
            logs, others = contents_of(path, self._hints.keys)
            self._alone &= len(logs) == 1 and depth == 0
            folders = [other for other in others if other.is_dir() and depth < _MAX_DEPTH]
            if self._add_logs(logs, bool(folders)):
                self._skipped += [
                    other for other in others if other.is_dir() or other.suffix.lower() not in _NEVER_LOGS
                ]
                return True
            self._skipped += [log.path for log in logs]
            self._alone = False
            return any([self._add(folder, depth + 1) for folder in folders])
        return True

    def _add_logs(self, logs: list[Log], has_subfolders: bool) -> bool:
        """A file without observations is passed over only if it looks nothing like the logs, as a summary does."""
        read: list[set[str]] = []
        failed: dict[Path, NoObservationsError] = {}
        for log in logs:
            try:
                if log.members or not is_demos(log.path):
                    read.append(self._add_log(log))
                else:
                    self._add_dataset(log.path)
                    read.append(set())
            except NoObservationsError as error:
                failed[log.path] = error
        for failure in failed.values():
            alike = read and (
                len(failure.names) == len(read[0]) or 2 * len(read[0] & set(failure.names)) > len(read[0])
            )
            if alike or not (read or has_subfolders):
                raise failure
        self._skipped += failed if read else []
        return bool(read)

    def _add_log(self, log: Log) -> set[str]:
        name = self.name(log.path)
        with ExitStack() as stack, limits.reading(log.path):
            contents = log.open(stack)
            groups = self._reader.read(name, contents, sum(file.stat().st_size for file in log.files))
            self._pieces += [piece for group in groups for piece in pieces_of(*group, self._hints)]
            self.envs += filter(None, [env_named_in(log.path)])
        self._claim(name, log.files)
        return set(contents.arrays)

    def _claim(self, name: str, files: list[Path]) -> None:
        if name in self.files:
            raise EairlError(f"{name} is among the inputs twice. Name it once.")
        self.files[name] = files

    def _find_episodes(self) -> None:
        hints, pieces, self._pieces = self._hints, self._pieces, []
        if hints.physics is None and self.envs:
            hints = replace(hints, time_limit=time_limit(self.envs[0]))
        for table in tables_of(pieces):
            self.found += episodes_in(table, hints, self._alone, self.notes)

    def _add_dataset(self, path: Path) -> None:
        self._find_episodes()
        demos = _in_environments_units(load_demos(path))
        require_sound(demos)
        self._claim(self.name(path), sorted(p for p in path.rglob("*") if p.is_file()) if path.is_dir() else [path])
        keeps_actions = demos.actions_known and self._hints.keys.get("actions") != ""
        origin, seconds = Origin(self.name(path), "minari", {}, ""), demos.provenance.get("step_seconds")
        self.datasets.append(demos)
        self.envs += filter(None, [demos.env])
        self.found += [
            Found(
                _named(episode.observations),
                {"": episode.actions} if keeps_actions else None,
                episode.rewards,
                End.TRUE if episode.terminated else End.CUT,
                episode.final_estimated,
                origin,
                rate=Rate(seconds, measured=True) if seconds else None,
                seed=episode.seed,
            )
            for episode in demos.episodes
        ]

    def sha256(self) -> str:
        """Of all the files, one after another."""
        digest = hashlib.sha256()
        for path in (path for files in self.files.values() for path in files):
            with path.open("rb") as stream:
                hashlib.file_digest(stream, lambda: digest)
        return digest.hexdigest()


def _named(observations: Any, name: str = "obs") -> dict[str, Any]:
    inner = parts(observations)
    if inner is None:
        return {name: observations}
    return {path: array for key, part in inner.items() for path, array in _named(part, f"{name}/{key}").items()}


def _in_environments_units(demos: Demos) -> Demos:
    """Undoes `RescaleAction`, which maps the dataset's action space onto the environment's."""
    if demos.provenance.get("wrappers") != ["RescaleAction"] or demos.env is None or time_limit(demos.env) is None:
        return demos
    ours, theirs = demos.action_space, describe_env(demos.env).action_space
    if not (
        isinstance(ours, spaces.Box) and isinstance(theirs, spaces.Box) and ours.is_bounded() and theirs.is_bounded()
    ):
        return demos
    gain = (theirs.high - theirs.low) / (ours.high - ours.low)
    episodes = [
        replace(e, actions=(theirs.low + (e.actions - ours.low) * gain).astype(theirs.dtype)) for e in demos.episodes
    ]
    notes = [note for note in demos.provenance["notes"] if "RescaleAction" not in note]
    provenance = {key: value for key, value in demos.provenance.items() if key != "wrappers"}
    provenance["notes"] = [
        *notes,
        f"The actions were recorded behind RescaleAction, and are now in the units of {demos.env.id}.",
    ]
    return replace(demos, episodes=episodes, action_space=theirs, provenance=provenance)
