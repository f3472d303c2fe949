"""What every part shares: its rows of results, and clocks for functions and commands."""

import subprocess
import sys
import sysconfig
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

OUT = Path(__file__).parent / "out"
EAIRL = Path(sysconfig.get_path("scripts"), "eairl")

Row = dict[str, Any]


def row(measure: str, value: str, target: str = "", met: bool | None = None, **raw: Any) -> Row:
    """`met` is None where there is no target, or the run cannot tell. `raw` goes only to the JSON log."""
    return {"measure": measure, "value": value, "target": target, "met": met, **raw}


def note(text: str) -> None:
    print(text, file=sys.stderr, flush=True)


def seconds(job: Callable[[], object]) -> float:
    started = time.perf_counter()
    job()
    return time.perf_counter() - started


def command(*arguments: object, cwd: Path | None = None, through: tuple[str, ...] = ()) -> str:
    """Run `eairl`, and return what it printed."""
    words = [str(argument) for argument in arguments]
    done = subprocess.run([*through, EAIRL, *words], cwd=cwd, capture_output=True, text=True)
    if done.returncode > (words[0] == "check"):  # 1 is a verdict
        raise RuntimeError(f"eairl {' '.join(words)} failed:\n{(done.stdout + done.stderr)[-3000:]}")
    return done.stdout


def peak_megabytes(*arguments: object) -> tuple[float, str]:
    """The peak resident memory of an `eairl` command, and what it printed."""
    # A child's peak starts from its parent's, so a small process in between does the measuring.
    probe = (
        "import resource, subprocess, sys; subprocess.run(sys.argv[1:], check=True);"
        "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"
    )
    printed, _, peak = command(*arguments, through=(sys.executable, "-c", probe)).rstrip().rpartition("\n")
    return int(peak) * (1 if sys.platform == "darwin" else 1024) / 1e6, printed
