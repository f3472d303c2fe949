"""What a Ray worker does. Like `process`, it uses the standard library only and travels by value."""

import subprocess
import sys
import threading
from dataclasses import dataclass
from pathlib import Path

from pipeline.scheduler.process import StageCommand, execute, killing_signal

# A checkout changes without a new version number, so the source is compared too.
_PRINT_VERSION = """
import hashlib, importlib.metadata, importlib.util, pathlib
version, digest = importlib.metadata.version("eairl"), hashlib.sha256()
for package in ("eairl", "pipeline", "stages"):
    for file in sorted(pathlib.Path(importlib.util.find_spec(package).origin).parent.rglob("*.py")):
        digest.update(file.read_bytes())
libraries = (f"{name} {importlib.metadata.version(name)}" for name in ("gymnasium", "mujoco", "numpy", "torch"))
print(f"eairl {version} (source {digest.hexdigest()[:8]}, {', '.join(libraries)})")
"""


def installed_version() -> str:
    """The eairl that a stage would run here. A new interpreter, because Ray changes its workers' import path."""
    answer = subprocess.run([sys.executable, "-P", "-c", _PRINT_VERSION], capture_output=True, text=True)
    return answer.stdout.strip() or "no eairl"


@dataclass(frozen=True)
class Submitter:
    """What a worker must have in common with the machine that keeps the records."""

    folder: Path
    marker: Path  # made for this run, so that a mere copy of the folder at the same path does not pass
    version: str

    def objection(self) -> str | None:
        """Why the machine that calls this may not run stages, if there is a reason."""
        if not self.marker.exists():
            return f"it cannot see the study folder {self.folder}. Share that folder, at the same path"
        if (version := installed_version()) != self.version:
            return f"it has {version}, and this machine has {self.version}. Install the same one there"
        return None


def run_stage(submitter: Submitter, command: StageCommand, threads: int) -> int:
    if objection := submitter.objection():  # the worker may have joined since the run began
        raise RuntimeError(f"The worker was refused: {objection}.")
    exit_code = execute(command, threads, threading.Event())
    if killer := killing_signal(exit_code):
        # A machine that is going down may kill the stage before the worker. Ray retries on this error.
        raise ChildProcessError(f"killed by {killer.name}")
    return exit_code
