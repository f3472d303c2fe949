"""A study folder outside the checkout, whose stages depend on the installed eairl in place of its source."""

import json
import os
import shutil
import tempfile
from pathlib import Path

import yaml

from eairl import version
from eairl.errors import EairlError
from eairl.files import write_atomically
from pipeline.artifacts.fingerprints import library_versions
from pipeline.scheduler.dvc_setup import ensure_git, set_location
from pipeline.scheduler.remote import installed_version

# The wheel takes these from the root of the checkout: see force-include in pyproject.toml.
CODE = "plan/inputs/code.yaml"
STUDY_FILES = ("dvc.yaml", "params.yaml", CODE, ".dvcignore", ".gitignore", ".dvc/config", ".dvc/.gitignore")
_IN_WHEEL = Path(__file__).parents[1] / "study_files"
_TEMPLATE = _IN_WHEEL if _IN_WHEEL.is_dir() else Path(__file__).parents[2]

_STAMPS = "plan/installed"
_VERSION_FILE = Path(version.__file__)
_LOCATION = "installed-eairl"


def write_template(folder: Path) -> None:
    """Write the default study into `folder`, which may hold other files but none of the study's own."""
    if folder.exists() and not folder.is_dir():
        raise EairlError(f"{folder} is a file. Choose a new folder for the study.")
    with tempfile.TemporaryDirectory() as scratch:
        files = _study_files(Path(scratch))
    taken = sorted({top for top in (Path(name).parts[0] for name in files) if os.path.lexists(folder / top)})
    if ".gitignore" in taken:
        taken.remove(".gitignore")
        files[".gitignore"] = (folder / ".gitignore").read_bytes() + b"\n" + files[".gitignore"]
    if taken:
        raise EairlError(f"{folder} already has {', '.join(taken)}. Choose a new folder for the study.")
    for name, content in files.items():
        write_atomically(folder / name, content)
    ensure_git(folder)
    note_installed_version(folder)


def _study_files(scratch: Path) -> dict[str, bytes]:
    """Built in `scratch`, where DVC can edit its own configuration."""
    for name in STUDY_FILES:
        (scratch / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(_TEMPLATE / name, scratch / name)
    code = dict.fromkeys(yaml.safe_load((scratch / CODE).read_bytes())["code"], f"{_STAMPS}/stamp.json")
    code["library"] = f"remote://{_LOCATION}/{_VERSION_FILE.name}"
    heading = "# The stages depend on the installed eairl, through these version stamps.\n"
    (scratch / CODE).write_text(heading + yaml.safe_dump({"code": code}))
    set_location(scratch, "repo", _LOCATION, scratch / _STAMPS)
    return {name: (scratch / name).read_bytes() for name in STUDY_FILES}


def note_installed_version(folder: Path) -> None:
    """In a folder from `eairl init`, let DVC see which eairl is installed now.

    DVC knows the package's folder as a named location. On this machine that is the package itself, so a plain
    `dvc repro` notices an upgrade. In a fresh clone it is the committed copy, so `dvc status` is clean after a pull.
    """
    if not (folder / CODE).is_file() or _LOCATION.encode() not in (folder / CODE).read_bytes():
        return
    stamp = json.dumps({**library_versions(), "eairl": installed_version()}, indent=2) + "\n"
    write_atomically(folder / _STAMPS / "stamp.json", stamp.encode())
    write_atomically(folder / _STAMPS / _VERSION_FILE.name, _VERSION_FILE.read_bytes())
    set_location(folder, "local", _LOCATION, _VERSION_FILE.parent)
