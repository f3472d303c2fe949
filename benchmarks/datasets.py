"""How quickly large datasets are ingested and loaded, and how much memory inspecting one takes."""

import json
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path

import h5py
import minari
import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

import eairl
from benchmarks.measuring import Row, command, peak_megabytes, row, seconds

_EPISODE, _OBSERVED, _ACTED = 1000, 17, 6  # as HalfCheetah
_INGEST_SECONDS, _GROWTH, _INSPECT_MB = 3.0, 12.0, 500


def measure(steps: int = 1_000_000) -> list[Row]:
    with tempfile.TemporaryDirectory() as scratch:
        small, large = Path(scratch, "small"), Path(scratch, "large")
        ingest, ingest_large = _ingest(small, steps), _ingest(large, 10 * steps)
        parquet, parquet_large = (_ingest(Path(scratch, "parquet"), n, write_parquet) for n in (steps, 10 * steps))
        load, load_large = (_best_of_three(partial(eairl.load_demos, out)) for out in (small, large))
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
        (
            f"`ingest` of {steps:,} steps of Parquet",
            f"{parquet:.1f} s",
            f"{_INGEST_SECONDS:.0f} s",
            parquet <= _INGEST_SECONDS,
        ),
        (
            "Ten times as much Parquet",
            f"{parquet_large / parquet:.1f}×",
            "about 10×",
            parquet_large <= _GROWTH * parquet,
        ),
        ("Loading ten times as many", f"{load_large / load:.1f}×", "about 10×", load_large <= _GROWTH * load),
        (f"`inspect` of {10 * steps:,} steps", f"{megabytes:.0f} MB", f"{_INSPECT_MB} MB", megabytes < _INSPECT_MB),
    ]
    return [row(*cells) for cells in rows]


def write_flat_file(out: Path, steps: int) -> Path:
    """Random steps of HalfCheetah's shapes, in D4RL's layout."""
    source, rng = out.with_suffix(".hdf5"), np.random.default_rng(0)
    with h5py.File(source, "w") as file:
        file["observations"] = rng.standard_normal((steps, _OBSERVED), np.float32)
        file["actions"] = rng.random((steps, _ACTED), np.float32) * 2 - 1
        file["rewards"] = rng.random(steps, np.float32)
        file["terminals"] = np.zeros(steps, bool)
        file["timeouts"] = np.arange(steps) % _EPISODE == _EPISODE - 1
    return source


def write_parquet(out: Path, steps: int) -> Path:
    """Random steps of HalfCheetah's shapes, in LeRobot's columns."""
    source, rng = out.with_suffix(".parquet"), np.random.default_rng(0)
    episode, frame = np.divmod(np.arange(steps), _EPISODE)
    vectors = {
        "observation.state": (rng.standard_normal(steps * _OBSERVED, np.float32), _OBSERVED),
        "action": (rng.random(steps * _ACTED, np.float32) * 2 - 1, _ACTED),
    }
    columns = {name: pa.FixedSizeListArray.from_arrays(*values) for name, values in vectors.items()}
    columns |= {"next.reward": rng.random(steps, np.float32), "timestamp": (frame / 20).astype(np.float32)}
    pq.write_table(pa.table(columns | {"frame_index": frame, "episode_index": episode}), source)
    return source


def _ingest(out: Path, steps: int, write: Callable[[Path, int], Path] = write_flat_file) -> float:
    """Seconds for the whole command."""
    source = write(out, steps)
    taken = seconds(lambda: command("ingest", source, "--env", "HalfCheetah-v5", "--out", out))
    source.unlink()
    return taken


def _best_of_three(job: Callable[[], object]) -> float:
    return min(seconds(job) for _ in range(3))


def _inspect_megabytes(dataset: Path, steps: int) -> float:
    megabytes, printed = peak_megabytes("inspect", dataset, "--json")
    if json.loads(printed)["source_steps"] != steps:
        raise RuntimeError(f"inspect did not see all {steps} steps:\n{printed}")
    return megabytes
