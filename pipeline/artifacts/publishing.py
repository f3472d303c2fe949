"""Output folders that appear whole or not at all, have one writer, and never replace anyone else's files."""

import json
import os
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from eairl.errors import EairlError
from eairl.files import write_atomically
from pipeline.artifacts.fingerprints import hash_path

MANIFEST = ".eairl.json"  # what a published folder is, and which of its files are ours
MANIFEST_FORMAT = 1
_DESKTOP_LITTER = {".DS_Store", "Thumbs.db"}
_MOVE_IT, _CHOOSE_ANOTHER = "Move that away, and run again.", "Choose another output folder, or move it away."
_EDITABLE = (".md", ".py", ".yaml")  # once edited, such a file is the user's work


def work_folder(out: Path) -> Path:
    """Where the unfinished work for `out` is kept: beside it, because an output is cleared before it is made."""
    out = out.resolve()
    return out.with_name(f".{out.name}.partial")


@contextmanager
def publishing(
    out: str | Path, kind: str, inputs: Iterable[str | Path] = (), *, keep_work: bool = False
) -> Iterator[Path]:
    """An empty folder to fill, which becomes `out` if the block ends without an error.

    `kind` names the content, such as "demonstrations". Only an earlier output of the same kind is replaced, and none
    that holds one of `inputs`. What the block leaves in `work_folder(out)` survives a failure, and with
    `keep_work` a success too.
    """
    shown, out = out, Path(out).resolve()
    if Path.cwd().is_relative_to(out):
        raise EairlError(f"{shown} is, or holds, the working folder. Choose a new folder for the output.")
    for source in inputs:
        if Path(source).resolve().is_relative_to(out):
            raise EairlError(f"Writing {shown} would replace the input {source}. Choose another output folder.")
    work = work_folder(out)
    new, old = work / "new", work / "old"
    new_parents = [parent for parent in out.parents if not parent.exists()]
    try:
        with _only_writer(out, shown):
            if old.exists() and not out.exists():
                old.rename(out)  # a kill fell between the two renames below
            _require_replaceable(out, kind, shown)
            _remove(old, new)
            new.mkdir(parents=True)
            try:
                yield new
                _seal(new, kind)
                _require_replaceable(out, kind, shown)
                if out.exists():
                    out.rename(old)
                new.rename(out)
                _remove(old if keep_work else work)
            finally:
                _remove(new)
                remove_if_empty(work)
    except OSError as error:
        reason = os.strerror(error.errno) if error.errno else error
        raise EairlError(f"Cannot write {shown}: {reason}. Mend that and run again.") from error
    finally:
        remove_if_empty(*new_parents)


def clear_output(out: Path) -> None:
    """Remove a published folder of any kind, unless it holds something of the user's."""
    shown, out = os.path.relpath(out), out.resolve()
    if out.exists():
        with _only_writer(out, shown):
            _require_replaceable(out, None, shown, _MOVE_IT)
            cleared = work_folder(out) / "cleared"
            _remove(cleared)
            cleared.parent.mkdir(exist_ok=True)
            out.rename(cleared)  # so that a kill leaves it whole or gone
            _remove(cleared)
            remove_if_empty(cleared.parent)


def move_output(folder: Path, out: Path, **notes: Any) -> None:
    """Move a published folder to `out`, which must not hold anything, with `notes` added to its manifest."""
    write_atomically(folder / MANIFEST, json.dumps(read_manifest(folder) | notes).encode())
    folder.rename(out.resolve())
    remove_if_empty(folder.parent)


def read_manifest(folder: Path) -> dict[str, Any]:
    """Empty where there is none that can be read."""
    try:
        manifest = json.loads((folder / MANIFEST).read_bytes())
        return manifest if isinstance(manifest["kind"], str) and isinstance(manifest["files"], list) else {}
    except OSError, ValueError, KeyError, TypeError:
        return {}


def not_ours(folder: str | Path, name: str, mend: str = _MOVE_IT) -> EairlError:
    return EairlError(f"{folder} holds {name}, which eairl did not write. {mend}")


def is_litter(name: str) -> bool:
    path = Path(name)
    return path.name in _DESKTOP_LITTER or (path.parent.name, path.suffix) == ("__pycache__", ".pyc")


@contextmanager
def _only_writer(out: Path, shown: str | Path) -> Iterator[None]:
    lock = FileLock(out.with_name(f".{out.name}.lock"))
    try:
        lock.acquire(blocking=False)
    except Timeout:
        raise EairlError(f"Another command is writing {shown}. Wait for it, or choose another folder.") from None
    try:
        yield
    finally:
        with suppress(OSError):
            os.unlink(lock.lock_file)  # safe while held: filelock does not count a lock on an unlinked file
        lock.release()


def _require_replaceable(out: Path, kind: str | None, shown: str | Path, mend: str = _CHOOSE_ANOTHER) -> None:
    if not out.exists():
        return
    if not out.is_dir():
        raise EairlError(f"{shown} is a file. {mend}")
    names, manifest = [name for name in files_in(out) if not is_litter(name)], read_manifest(out)
    if names and not manifest:
        raise EairlError(f"{shown} holds files that no eairl command wrote, such as {names[0]}. {mend}")
    if manifest and kind not in (None, manifest["kind"]):
        raise EairlError(f"{shown} holds another kind of output ({manifest['kind']}, not {kind}). {mend}")
    ours, hashes = {MANIFEST, *manifest.get("files", ())}, manifest.get("hashes", {})
    for name in names:
        if name not in ours:
            raise not_ours(shown, name, mend)
        if name in hashes and hash_path(out / name) != hashes[name]:
            raise EairlError(f"{shown} holds {name}, which has been edited since eairl wrote it. {mend}")


def _seal(folder: Path, kind: str) -> None:
    names = files_in(folder)
    for name in names:
        with (folder / name).open("rb+") as file:
            os.fsync(file.fileno())
    hashes = {name: hash_path(folder / name) for name in names if name.endswith(_EDITABLE)}
    manifest = {"format": MANIFEST_FORMAT, "kind": kind, "files": names, "hashes": hashes}
    write_atomically(folder / MANIFEST, json.dumps(manifest).encode())


def files_in(folder: Path) -> list[str]:
    paths = (path for path in folder.rglob("*") if path.is_symlink() or not path.is_dir())
    return sorted(path.relative_to(folder).as_posix() for path in paths)


def _remove(*folders: Path) -> None:
    for folder in folders:
        shutil.rmtree(folder, ignore_errors=True)


def remove_if_empty(*folders: Path) -> None:
    for folder in folders:
        with suppress(OSError):
            folder.rmdir()
