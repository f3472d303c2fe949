"""A study folder outside the checkout, whose stages depend on the installed eairl in place of its source."""

import os
import shutil
import tempfile
from pathlib import Path

import yaml

from eairl.errors import EairlError
from eairl.files import write_atomically
from pipeline.artifacts.fingerprints import hash_path
from pipeline.scheduler.dvc_setup import ensure_git, set_location
from pipeline.study.stamps import (
    CODE,
    INSTALLED,
    LOCATION,
    STAMPS,
    VERSION_FILE,
    follows_installed_copy,
    note_installed_packages,
    write_stamps,
)

# The wheel takes these from the root of the checkout: see force-include in pyproject.toml.
STUDY_FILES = ("dvc.yaml", "params.yaml", CODE, ".dvcignore", ".gitignore", ".dvc/config", ".dvc/.gitignore")
_IN_WHEEL = Path(__file__).parents[1] / "study_files"
_TEMPLATE = _IN_WHEEL if _IN_WHEEL.is_dir() else Path(__file__).parents[2]

_OUTPUTS = ("dvc.lock", "report", "results", "runs")
# Its outputs were not marked `persist`, so `dvc repro` would delete whatever lay in them.
_FIRST_DVC_YAML = "20c938de22e54238170d43b8b26c6a018ae6d60ba3b6b6c8184392090b4da36b"


def write_template(folder: Path) -> None:
    """Write the default study into `folder`, which may hold other files but none where the study keeps its own."""
    if folder.exists() and not folder.is_dir():
        raise EairlError(f"{folder} is a file. Choose a new folder for the study.")
    with tempfile.TemporaryDirectory() as scratch:
        files = _study_files(Path(scratch))
    tops = {*_OUTPUTS, *(Path(name).parts[0] for name in files)}
    taken = sorted(top for top in tops if os.path.lexists(folder / top))
    if ".gitignore" in taken:
        taken.remove(".gitignore")
        files[".gitignore"] = (folder / ".gitignore").read_bytes() + b"\n" + files[".gitignore"]
    if taken:
        raise EairlError(f"{folder} already has {', '.join(taken)}, which a study writes. Choose a new folder for it.")
    for name, content in files.items():
        write_atomically(folder / name, content)
    ensure_git(folder)
    refresh_template(folder)


def refresh_template(folder: Path) -> None:
    """Let DVC see which eairl and which libraries are installed now.

    DVC knows the package's folder as a named location. On this machine that is the package itself, so a plain
    `dvc repro` notices an upgrade. In a fresh clone it is the committed copy, so `dvc status` is clean after a pull.
    """
    write_stamps(folder)
    note_installed_packages(folder)
    if follows_installed_copy(folder):
        set_location(folder, "local", LOCATION, VERSION_FILE.parent)
        if (folder / "dvc.yaml").is_file() and hash_path(folder / "dvc.yaml") == _FIRST_DVC_YAML:
            write_atomically(folder / "dvc.yaml", (_TEMPLATE / "dvc.yaml").read_bytes())


def _study_files(scratch: Path) -> dict[str, bytes]:
    """Built in `scratch`, where DVC can edit its own configuration."""
    for name in STUDY_FILES:
        (scratch / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(_TEMPLATE / name, scratch / name)
    code = dict.fromkeys(yaml.safe_load((scratch / CODE).read_bytes())["code"], STAMPS["plan"])
    code |= {"library": f"remote://{LOCATION}/{VERSION_FILE.name}", "report": STAMPS["report"]}
    heading = "# The stages depend on the installed eairl, through these version stamps.\n"
    (scratch / CODE).write_text(heading + yaml.safe_dump({"code": code}))
    set_location(scratch, "repo", LOCATION, scratch / INSTALLED)
    return {name: (scratch / name).read_bytes() for name in STUDY_FILES}
