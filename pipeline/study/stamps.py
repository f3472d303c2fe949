"""Files that stand for the installed eairl and its libraries, so that DVC sees when those change."""

import sys
from pathlib import Path

from eairl import version
from eairl.files import write_atomically
from pipeline.artifacts.fingerprints import code_hash, hash_of, hash_path, library_versions
from pipeline.artifacts.runs import write_json

CODE, LIBRARIES, PACKAGES = "plan/inputs/code.yaml", "plan/inputs/libraries.json", "plan/inputs/packages.sha256"
INSTALLED = "plan/installed"
STAMPS = {"plan": f"{INSTALLED}/planning.json", "report": f"{INSTALLED}/stamp.json"}
VERSION_FILE = Path(version.__file__)
LOCATION = "installed-eairl"


def follows_installed_copy(root: Path) -> bool:
    """Otherwise it is the checkout's own study, whose stages depend on the source beside them."""
    return (root / CODE).is_file() and LOCATION.encode() in (root / CODE).read_bytes()


def write_stamps(root: Path) -> None:
    write_json(root / LIBRARIES, library_versions())
    if follows_installed_copy(root):
        for step, name in STAMPS.items():
            write_json(root / name, {**library_versions(), "source": code_hash(step)})
        write_atomically(root / INSTALLED / VERSION_FILE.name, VERSION_FILE.read_bytes())


def note_installed_packages(root: Path) -> None:
    """One hash of them all. The plan then finds out whether an environment uses one that has changed."""
    records = {record for folder in sys.path for record in Path(folder).glob("*.dist-info/RECORD")}
    hashes = sorted(hash_path(record) for record in records if not record.parent.name.startswith("eairl-"))
    write_atomically(root / PACKAGES, f"{hash_of(hashes)}\n".encode())
