"""Running one stage's commands, so that they never outlive whoever started them.

Standard library only: Ray sends this module by value, to workers whose own copy of eairl has yet to be checked.
"""

import os
import signal
import subprocess
import sysconfig
import threading
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

# Only the starter holds the other end of stdin. However it dies, `read` returns and the process group is killed.
_TIED_TO_STDIN = 'exec 3<&0 </dev/null; (read _ <&3; kill -KILL 0) & exec "$@" 3<&-'
_POLL_SECONDS = 0.05


@dataclass(frozen=True)
class StageCommand:
    lines: list[list[str]]  # each with the shell that reads it
    folder: Path
    variables: dict[str, str]
    log: Path


def execute(command: StageCommand, threads: int, stop: threading.Event) -> int:
    """Run the lines in turn, appending to the log, and return the first exit code that is not 0."""
    path = sysconfig.get_path("scripts") + os.pathsep + os.environ.get("PATH", os.defpath)
    variables = {**os.environ, **command.variables, "PATH": path, "EAIRL_THREADS": str(threads)}
    with command.log.open("ab") as log:
        for line in command.lines:
            with subprocess.Popen(
                ["/bin/sh", "-c", _TIED_TO_STDIN, "stage", *line],
                cwd=command.folder,
                env=variables,
                stdin=subprocess.PIPE,
                stdout=log,
                stderr=log,
                start_new_session=True,
            ) as process:
                try:
                    while process.poll() is None and not stop.wait(_POLL_SECONDS):
                        pass
                finally:
                    with suppress(ProcessLookupError, PermissionError):
                        os.killpg(process.pid, signal.SIGKILL)
            if process.returncode:
                return process.returncode
    return 0


def killing_signal(exit_code: int) -> signal.Signals | None:
    """The signal behind an exit code, whether the shell died of it or only reports it."""
    number = -exit_code if exit_code < 0 else exit_code - 128
    return signal.Signals(number) if number in list(signal.Signals) else None
