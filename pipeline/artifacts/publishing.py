"""Output folders that appear whole or not at all, have one writer, and never replace anyone else's files."""

import json
import os
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout

from eairl.errors import EairlError
from eairl.files import write_atomically

MANIFEST = ".eairl.json"  # what a published folder is, and which of its files are ours
MANIFEST_FORMAT = 1
_DESKTOP_LITTER = {".DS_Store", "Thumbs.db"}


def work_folder(out: Path) -> Path:
    """Where the unfinished work for `out` is kept: beside it, because DVC deletes an output before making it."""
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
                _remove_if_empty(work)
    except OSError as error:
        reason = os.strerror(error.errno) if error.errno else error
        raise EairlError(f"Cannot write {shown}: {reason}. Mend that and run again.") from error
    finally:
        _remove_if_empty(*new_parents)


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


def _require_replaceable(out: Path, kind: str, shown: str | Path) -> None:
    mend = "Choose another output folder, or move it away."
    if not out.exists():
        return
    if not out.is_dir():
        raise EairlError(f"{shown} is a file. {mend}")
    if not any(out.iterdir()):
        return
    try:
        manifest = json.loads((out / MANIFEST).read_bytes())
        its_kind, ours = manifest["kind"], {MANIFEST, *manifest["files"]}
    except (OSError, ValueError, KeyError, TypeError):
        raise EairlError(f"{shown} holds files that no eairl command wrote. {mend}") from None
    if its_kind != kind:
        raise EairlError(f"{shown} holds another kind of output ({its_kind}, not {kind}). {mend}")
    for name in _files_in(out):
        if name not in ours and Path(name).name not in _DESKTOP_LITTER:
            raise EairlError(f"{shown} holds {name}, which this command did not write. {mend}")


def _seal(folder: Path, kind: str) -> None:
    names = _files_in(folder)
    for name in names:
        with (folder / name).open("rb+") as file:
            os.fsync(file.fileno())
    write_atomically(folder / MANIFEST, json.dumps({"format": MANIFEST_FORMAT, "kind": kind, "files": names}).encode())


def _files_in(folder: Path) -> list[str]:
    paths = (path for path in folder.rglob("*") if path.is_symlink() or not path.is_dir())
    return sorted(path.relative_to(folder).as_posix() for path in paths)


def _remove(*folders: Path) -> None:
    for folder in folders:
        shutil.rmtree(folder, ignore_errors=True)


def _remove_if_empty(*folders: Path) -> None:
    for folder in folders:
        with suppress(OSError):
            folder.rmdir()
