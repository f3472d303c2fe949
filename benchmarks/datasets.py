"""How quickly large datasets are ingested and loaded, and how much memory inspecting one takes."""

import json
import subprocess
import sys
import sysconfig
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import h5py
import minari
import numpy as np

import eairl

_EAIRL = Path(sysconfig.get_path("scripts"), "eairl")
_EPISODE, _OBSERVED, _ACTED = 1000, 17, 6  # as HalfCheetah
_INGEST_SECONDS, _GROWTH, _INSPECT_MB = 3.0, 12.0, 500


def measure(steps: int = 1_000_000) -> list[dict[str, Any]]:
    with tempfile.TemporaryDirectory() as scratch:
        small, large = Path(scratch, "small"), Path(scratch, "large")
        ingest, ingest_large = _ingest(small, steps), _ingest(large, 10 * steps)
        load, load_large = (_best_of_three(lambda out=out: eairl.load_demos(out)) for out in (small, large))
        peer = _best_of_three(lambda: list(minari.MinariDataset(small / "data").iterate_episodes()))
        megabytes = _inspect_megabytes(large, 10 * steps)
    rows = [
        (f"`ingest` of {steps:,} steps", f"{ingest:.1f} s", f"{_INGEST_SECONDS:.0f} s", ingest <= _INGEST_SECONDS),
        ("Loading them, against Minari", f"{load:.2f} s against {peer:.2f} s", "faster", load < peer),
        (
            "`ingest` of ten times as many",
            f"{ingest_large / ingest:.1f}×",
            "about 10×",
            ingest_large <= _GROWTH * ingest,
        ),
        ("Loading ten times as many", f"{load_large / load:.1f}×", "about 10×", load_large <= _GROWTH * load),
        (f"`inspect` of {10 * steps:,} steps", f"{megabytes:.0f} MB", f"{_INSPECT_MB} MB", megabytes < _INSPECT_MB),
    ]
    return [dict(zip(("measure", "value", "target", "met"), row, strict=True)) for row in rows]


def _ingest(out: Path, steps: int) -> float:
    """Seconds for the whole command, on a flat file in D4RL's layout."""
    source, rng = out.with_suffix(".hdf5"), np.random.default_rng(0)
    with h5py.File(source, "w") as file:
        file["observations"] = rng.standard_normal((steps, _OBSERVED), np.float32)
        file["actions"] = rng.random((steps, _ACTED), np.float32) * 2 - 1
        file["rewards"] = rng.random(steps, np.float32)
        file["terminals"] = np.zeros(steps, bool)
        file["timeouts"] = np.arange(steps) % _EPISODE == _EPISODE - 1
    start = time.perf_counter()
    subprocess.run([_EAIRL, "ingest", source, "--env", "HalfCheetah-v5", "--out", out], check=True, capture_output=True)
    seconds = time.perf_counter() - start
    source.unlink()
    return seconds


def _best_of_three(job: Callable[[], object]) -> float:
    def seconds() -> float:
        start = time.perf_counter()
        job()
        return time.perf_counter() - start

    return min(seconds() for _ in range(3))


def _inspect_megabytes(dataset: Path, steps: int) -> float:
    # A child's peak starts from its parent's, so a small process in between does the measuring.
    probe = (
        "import resource, subprocess, sys; subprocess.run(sys.argv[1:], check=True);"
        "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss, file=sys.stderr)"
    )
    command = [sys.executable, "-c", probe, _EAIRL, "inspect", dataset, "--json"]
    done = subprocess.run(command, check=True, capture_output=True, text=True)
    if json.loads(done.stdout)["source_steps"] != steps:
        raise RuntimeError(f"inspect did not see all {steps} steps:\n{done.stdout}")
    return int(done.stderr.split()[-1]) / (1e6 if sys.platform == "darwin" else 1e6 / 1024)


if __name__ == "__main__":
    for row in measure():
        print(f"{'ok  ' if row['met'] else 'MISS'} {row['measure']}: {row['value']} (target {row['target']})")
