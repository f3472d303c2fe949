"""How soon the light commands answer, and how much memory training takes."""

import statistics
import sys
import tempfile
from pathlib import Path

from benchmarks import experts
from benchmarks.measuring import Row, command, peak_megabytes, row, seconds

_MEGABYTES, _GROWTH = 1000, 1.1


def measure(steps: int = 65_536) -> list[Row]:
    dataset = experts.demos(experts.CHEETAH)
    return [
        _answer("`eairl --help`", 0.3, "--help"),
        _answer("`eairl inspect` of 20 HalfCheetah episodes", 1.0, "inspect", dataset),
        _memory(dataset, steps),
    ]


def _answer(name: str, target: float, *arguments: object) -> Row:
    probe = (
        "import atexit, runpy, sys; atexit.register(lambda: print('\\ntorch', 'torch' in sys.modules));"
        "del sys.argv[0]; runpy.run_path(sys.argv[0], run_name='__main__')"
    )
    torch = not command(*arguments, through=(sys.executable, "-c", probe)).endswith("torch False\n")
    times = [seconds(lambda: command(*arguments)) for _ in range(5)]
    taken = statistics.median(times)
    value = f"{taken:.2f} s, {'with' if torch else 'without'} torch"
    return row(
        f"{name}, median of 5", value, f"{target} s, without torch", taken <= target and not torch, seconds=times
    )


def _memory(dataset: Path, steps: int) -> Row:
    with tempfile.TemporaryDirectory() as scratch:
        short, long = (
            peak_megabytes("train", dataset, "--steps", count, "--out", Path(scratch, str(count)))[0]
            for count in (steps, 10 * steps)
        )
    return row(
        f"Peak memory of `eairl train` on HalfCheetah, at {steps:,} steps and at ten times as many",
        f"{short:.0f} MB and {long:.0f} MB",
        f"under {_MEGABYTES:,} MB, within {_GROWTH - 1:.0%} of each other",
        long < _MEGABYTES and long <= _GROWTH * short,
        megabytes=[short, long],
    )
