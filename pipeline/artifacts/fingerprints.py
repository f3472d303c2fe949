"""Hashes of whatever decides a result, so that nothing stale is served or resumed."""

import functools
import hashlib
import json
from collections.abc import Iterator
from importlib.metadata import version
from pathlib import Path

import eairl

PACKAGES = Path(eairl.__file__).parent.parent

# A step depends on all of its source but what is named as unused here, so a new file counts until it is named.
# tests/pipeline/test_source.py fails if a step calls into a file that it does not depend on.
_FOR_RUNS = ("eairl", "pipeline/commands", "pipeline/artifacts", "pipeline/study/executing.py")
_NEVER_IN_A_RUN = (
    "eairl/epic.py",
    "eairl/export",
    "eairl/rendering.py",
    "eairl/rewards/epic.py",
    *(
        f"pipeline/commands/{name}.py"
        for name in ("checking", "exporting", "filming", "initialising", "inspecting", "running")
    ),
)
_INGESTING = ("eairl/demos/outside", "eairl/demos/ingestion.py", "pipeline/commands/ingesting.py")
_RECORDING = ("eairl/recording.py", "pipeline/commands/recording.py")
_BUDGETS = "eairl/envs/budgets.py"  # a run's resolved settings hold all that it takes from them
_REFERENCES, _TRANSFERRING = "pipeline/commands/references.py", "pipeline/commands/transferring.py"
_REWARDS = ("eairl/irl", "eairl/rewards", "pipeline/commands/rewards.py", _TRANSFERRING)
_LEARNING = (*_REWARDS, "pipeline/commands/learning.py", "pipeline/commands/jobs.py", _REFERENCES, _BUDGETS)
_UNUSED_BY = {
    "plan": (),
    "expert": (*_REWARDS, _REFERENCES, _BUDGETS, *_INGESTING, *_RECORDING),
    "reference": (*_REWARDS, _BUDGETS, *_INGESTING),
    "clone": (_TRANSFERRING,),
    "record": (*_LEARNING, *_INGESTING),
    "ingest": (*_LEARNING, "eairl/rl"),
    "train": (_REFERENCES, _TRANSFERRING, *_INGESTING, *_RECORDING),
    "transfer": ("eairl/irl", "pipeline/commands/learning.py", _REFERENCES, _BUDGETS, *_INGESTING, *_RECORDING),
}


def hash_of(content: object) -> str:
    return hashlib.sha256(json.dumps(content).encode()).hexdigest()


def hash_path(path: Path) -> str:
    """The SHA-256 of a file, or of the names and contents of a folder's files, hidden ones aside."""
    if path.is_dir():
        return hash_of({child.name: hash_path(child) for child in _visible_in(path)})
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def files_under(path: Path) -> Iterator[Path]:
    """The files that `hash_path` reads."""
    if path.is_dir():
        for child in _visible_in(path):
            yield from files_under(child)
    elif path.exists():
        yield path


def _visible_in(folder: Path) -> list[Path]:
    return sorted(child for child in folder.iterdir() if not child.name.startswith((".", "__pycache__")))


@functools.cache
def library_versions() -> dict[str, str]:
    return {"eairl": eairl.__version__} | {name: version(name) for name in ("gymnasium", "mujoco", "numpy", "torch")}


def source_files(step: str) -> list[Path]:
    """Our source that a command, the "plan" or the "report" depends on."""
    if step == "report":
        roots, unused = [*_FOR_RUNS, "pipeline/study", "pipeline/report"], []
    else:
        roots = [*_FOR_RUNS, *["pipeline/study"] * (step == "plan")]
        unused = [*_NEVER_IN_A_RUN, *_UNUSED_BY[step]]
    prefixes = tuple(f"{PACKAGES / name}/" for name in unused)
    found = {path for root in roots for path in files_under(PACKAGES / root) if path.suffix in (".py", ".xml", ".css")}
    return sorted(path for path in found if not f"{path}/".startswith(prefixes))


def code_hash(step: str) -> str:
    """Of `source_files` as they are now, and the versions beneath them."""
    return hash_of([library_versions(), [hash_path(path) for path in source_files(step)]])
