"""The peers, `imitation` and Stable-Baselines3: their environment, their inputs and their saved policies."""

import subprocess
import sys
import sysconfig
from collections.abc import Callable
from pathlib import Path

import numpy as np

from benchmarks.learners import Job
from benchmarks.measuring import OUT, note
from eairl import load_demos
from eairl.envs import Layout
from eairl.threads import thread_count

_HERE = Path(__file__).parent
_ENVIRONMENT = OUT / "peers-env"
_REQUIREMENTS = _HERE / "requirements.txt"
_MOST_PROCESSES = 64


def program() -> list[str]:
    """The peers' learner, installed on first use. It borrows our torch, NumPy and MuJoCo."""
    python = _ENVIRONMENT / "bin" / "python"
    if not any(_ENVIRONMENT.glob("lib/*/site-packages/imitation-*.dist-info")):
        note(f"Installing the peers in {_ENVIRONMENT}")
        subprocess.run([sys.executable, "-m", "venv", _ENVIRONMENT], check=True)
        (next(_ENVIRONMENT.glob("lib/*/site-packages")) / "borrowed.pth").write_text(sysconfig.get_path("purelib"))
        subprocess.run([python, "-m", "pip", "install", "--quiet", "--no-deps", "-r", _REQUIREMENTS], check=True)
    return [str(python), "-P", str(_HERE / "learn.py")]


def _env_id(ours: str) -> str:
    """`imitation` needs Gymnasium 0.29, whose MuJoCo tasks are the -v4s."""
    return ours.replace("-v5", "-v4")


def uses_of_the_cores(env_counts: list[int]) -> list[Job]:
    """The ways in which Stable-Baselines3 can spread its work, to be tried in turn."""
    ways = [(False, 1), (False, thread_count()), (True, 1)]
    return [
        {"envs": envs, "subprocesses": subprocesses, "torch_threads": threads}
        for envs in env_counts
        for subprocesses, threads in dict.fromkeys(ways)
        if not subprocesses or envs <= _MOST_PROCESSES
    ]


def in_words(job: Job) -> str:
    kind = "SubprocVecEnv" if job["subprocesses"] else "DummyVecEnv"
    return f"{kind} of {job['envs']}, torch on {job['torch_threads']}"


def inputs(env: str, dataset: Path, path: Path, columns: int | None = None) -> Job:
    """Writes `dataset` to `path` as `imitation`'s transitions, with the first `columns` of each observation."""
    episodes = load_demos(dataset).episodes
    np.savez(
        path,
        obs=np.concatenate([episode.observations[:-1, :columns] for episode in episodes], dtype=np.float32),
        next_obs=np.concatenate([episode.observations[1:, :columns] for episode in episodes], dtype=np.float32),
        acts=np.concatenate([episode.actions for episode in episodes]),
        dones=np.concatenate([np.arange(len(episode)) == len(episode) - 1 for episode in episodes]),
    )
    return {"env": _env_id(env), "demos": path}


class PeerPolicy:
    """A peer's checkpoint, with as much of a `Policy` as `eairl.evaluate` needs."""

    def __init__(self, path: str) -> None:
        with np.load(path) as file:
            self._arrays = dict(file)

    def actor_in(self, layout: Layout, env: str) -> Callable[[np.ndarray], np.ndarray]:
        arrays = self._arrays
        depth = sum(name.startswith("weight") for name in arrays)

        def act(observations: np.ndarray) -> np.ndarray:
            rows = (observations.astype(np.float32) - arrays["mean"]) / arrays["std"]
            for layer in range(depth):
                rows = (np.maximum(rows, 0) if layer else rows) @ arrays[f"weight{layer}"].T + arrays[f"bias{layer}"]
            return rows.clip(layout.action_low, layout.action_high)

        np.testing.assert_allclose(act(arrays["observations"]), arrays["actions"], atol=1e-3)
        return act
