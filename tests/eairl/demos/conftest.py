import csv

import gymnasium
import h5py
import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from gymnasium import spaces

import eairl
from eairl.demos.nested import columns


@pytest.fixture(scope="session")
def swings():
    """Six Pendulum episodes of 50 steps."""
    env = eairl.env_ref("Pendulum-v1", {"max_episode_steps": 50})
    return eairl.record(lambda observation: [np.sin(3 * observation[2])], env, 6, threads=1)


@pytest.fixture(scope="session")
def falls():
    """Eight CartPole episodes of several lengths, each with a true end."""
    return eairl.record(lambda observation: int(observation[2] > 0), "CartPole-v1", 8, threads=1)


@pytest.fixture
def saved(swings, tmp_path):
    eairl.save_demos(swings, tmp_path / "demos")
    return tmp_path / "demos"


@pytest.fixture
def edit(saved):
    """Opens the HDF5 file of `saved` for writing."""
    return lambda: h5py.File(saved / "data" / "main_data.hdf5", "r+")


@pytest.fixture(scope="session")
def assert_same():
    def check(found, expected):
        """A final observation may differ only if it is marked as an estimate."""
        assert [(len(e), e.terminated) for e in found.episodes] == [(len(e), e.terminated) for e in expected.episodes]
        for ours, theirs in zip(found.episodes, expected.episodes, strict=True):
            known = len(ours) + 1 - ours.final_estimated
            np.testing.assert_allclose(
                columns(ours.observations)[:known], columns(theirs.observations)[:known], atol=1e-5
            )
            if found.actions_known:
                np.testing.assert_allclose(columns(ours.actions), columns(theirs.actions), atol=1e-6)
            if found.return_mean is not None:
                np.testing.assert_allclose(ours.rewards, theirs.rewards, atol=1e-5)

    return check


class Corridor(gymnasium.Env):
    """Reaching the right end pays 1. With `hidden`, no attribute equals the observation, so it cannot be restored."""

    observation_space, action_space = spaces.Box(-3, 3, (1,)), spaces.Box(-1, 1, (1,))

    def __init__(self, hidden=False):
        self.unit = 10 if hidden else 1

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.place = self.np_random.uniform(-1, 0) * self.unit
        return np.float32([self.place / self.unit]), {}

    def step(self, action):
        self.place += 0.1 * float(action[0]) * self.unit
        arrived = self.place >= self.unit
        return np.float32([self.place / self.unit]), float(arrived), arrived, False, {}


gymnasium.register("tests/Passage-v0", Corridor, max_episode_steps=25)
gymnasium.register("tests/DarkPassage-v0", Corridor, max_episode_steps=25, kwargs={"hidden": True})


def _write_csv(path, arrays):
    named = {}
    for name, values in arrays.items():
        named |= {name: values} if values.ndim == 1 else {f"{name}_{i}": part for i, part in enumerate(values.T)}
    rows = (
        [("" if cell != cell else cell) for cell in row]
        for row in zip(*(v.tolist() for v in named.values()), strict=True)
    )
    with path.open("w", newline="") as file:
        csv.writer(file).writerows([list(named), *rows])


@pytest.fixture(scope="session")
def write():
    def write_arrays(path, arrays):
        """In the container that the suffix names."""
        path.parent.mkdir(parents=True, exist_ok=True)
        if path.suffix == ".npz":
            np.savez(path, **arrays)
        elif path.suffix == ".pt":
            import torch

            torch.save({name: torch.as_tensor(values) for name, values in arrays.items()}, path)
        elif path.suffix == ".csv":
            _write_csv(path, arrays)
        elif path.suffix == ".parquet":
            pq.write_table(pa.table({name: np.asarray(values).tolist() for name, values in arrays.items()}), path)
        else:
            with h5py.File(path, "w") as file:
                file.update(arrays)
        return path

    return write_arrays


@pytest.fixture(scope="session")
def flat():
    def flat_arrays(demos, **names):
        """The flat arrays that `names` ask for, as in `flat(demos, obs="now")`."""
        episodes = demos.episodes
        lengths = np.array([len(episode) for episode in episodes])
        step = np.concatenate([np.arange(length) for length in lengths])
        last = np.append(step[1:] == 0, True)
        terminal = last & np.repeat([episode.terminated for episode in episodes], lengths)
        arrays = {
            "all": np.concatenate([episode.observations for episode in episodes]),
            "now": np.concatenate([episode.observations[:-1] for episode in episodes]),
            "next": np.concatenate([episode.observations[1:] for episode in episodes]),
            "action": np.concatenate([episode.actions for episode in episodes]),
            "reward": np.concatenate([episode.rewards for episode in episodes]),
            "step": step,
            "episode": np.repeat(np.arange(len(episodes)), lengths),
            "last": last,
            "first": step == 0,
            "terminal": terminal,
            "timeout": last & ~terminal,
            "lengths": lengths,
            "splits": lengths.cumsum()[:-1],
            "true": np.ones(len(episodes), bool),
        }
        return {name: arrays[kind] for name, kind in names.items()}

    return flat_arrays
