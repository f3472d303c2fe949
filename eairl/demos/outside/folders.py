"""The logs and datasets that a path stands for."""

import json
import re
from collections import defaultdict
from collections.abc import Iterator
from contextlib import ExitStack, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from eairl.demos import limits
from eairl.demos.outside.containers import ARROW, SUFFIXES, Contents, open_file
from eairl.demos.outside.keys import Keys, assign_roles
from eairl.demos.outside.lerobot import as_lerobot, lerobot_files
from eairl.errors import EairlError

_PROSE = {".txt", ".log", ".dat"}


@dataclass(frozen=True)
class Log:
    """A file, or several files that each hold one role, by the names that they give their arrays."""

    path: Path
    members: dict[str, Path] = field(default_factory=dict)
    lerobot: dict[str, Any] | None = None  # the info.json of the dataset that it belongs to

    @property
    def files(self) -> list[Path]:
        return list(self.members.values()) or [self.path]

    def open(self, stack: ExitStack) -> Contents:
        if not self.members:
            contents = open_file(self.path, stack)
            return contents if self.lerobot is None else as_lerobot(contents, self.lerobot)
        opened = ((stem, open_file(path, stack, alone=False).arrays) for stem, path in self.members.items())
        return Contents(
            {f"{stem}/{name}".rstrip("/"): array for stem, arrays in opened for name, array in arrays.items()}
        )


def natural_order(name: object) -> str:
    """A key by which run_9 comes before run_10."""
    return re.sub(r"\d+", lambda digits: digits[0].zfill(20), str(name))


def contents_of(folder: Path, keys: Keys) -> tuple[list[Log], list[Path]]:
    """A folder's own logs, and its other entries."""
    entries = sorted((path for path in folder.iterdir() if not path.name.startswith((".", "~$"))), key=natural_order)
    if (info := folder / "meta" / "info.json").is_file():
        described = _read_json(info)
        return [
            Log(path, lerobot=described) for path in sorted(lerobot_files(folder, described), key=natural_order)
        ], []
    if (state := folder / "state.json").is_file() and (shards := _read_json(state).get("_data_files")):
        # Hugging Face's folders may also hold caches of the same rows.
        return [Log(folder / Path(shard["filename"]).name) for shard in shards], []
    files = [path for path in entries if path.suffix.lower() in SUFFIXES and path.is_file()]
    files = [path for path in files if path.suffix.lower() not in _PROSE] or files
    read = set(files)
    return list(_logs_among(folder, files, keys)), [path for path in entries if path not in read]


def _read_json(path: Path) -> dict[str, Any]:
    limits.require_within(path.stat().st_size, limits.MAX_METADATA_BYTES, "bytes of metadata")
    return json.loads(path.read_bytes())


def _logs_among(folder: Path, files: list[Path], keys: Keys) -> Iterator[Log]:
    """`obs.npy` with `actions.npy` is one log, as is `obs_3.npy` with `actions_3.npy`. Other files are one each."""
    by_number: dict[str, dict[str, Path]] = defaultdict(dict)
    for path in files:
        number = re.fullmatch(r"(?:\D*?(\d+)[\W_]+(\D+)|(\D*?)[\W_]*(\d+))", path.stem)
        by_number[number[1] or number[4] if number else ""][number[2] or number[3] if number else path.stem] = path
    sets = list(by_number.values())
    if "" in by_number or sum(map(len, sets)) < len(files):
        sets = [{path.stem: path for path in files}]
    if files and all(_named_for_roles(members, keys) for members in sets):
        yield from (Log(folder if len(sets) == 1 else next(iter(members.values())), members) for members in sets)
    else:
        yield from map(Log, files)


def _named_for_roles(members: dict[str, Path], keys: Keys) -> bool:
    if any(path.suffix.lower() in ARROW for path in members.values()):
        return False
    stems = {
        role: re.sub(r"/[^,]*", "", names if isinstance(names, str) else ",".join(names))
        for role, names in keys.items()
    }
    stems = {role: names for role, names in stems.items() if names and _selects(names, members)}
    with suppress(EairlError):
        roles = assign_roles(members, stems, {})
        return "observations" in roles and (len(roles) > 1 or bool(stems))
    return False


def _selects(names: str, members: dict[str, Path]) -> bool:
    with suppress(EairlError):
        return bool(assign_roles(members, {"observations": names}, {}))
    return False
