import h5py
import numpy as np
import pytest

import eairl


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
    def check(found, expected, dropped=0):
        """`dropped` steps are missing from the end of each episode, which then cannot have a true end."""
        assert [len(episode) for episode in found.episodes] == [len(e) - dropped for e in expected.episodes]
        for ours, theirs in zip(found.episodes, expected.episodes, strict=True):
            steps = len(ours)
            np.testing.assert_allclose(ours.observations, theirs.observations[: steps + 1], atol=1e-6)
            np.testing.assert_allclose(ours.actions, theirs.actions[:steps], atol=1e-6)
            if found.return_mean is not None:
                np.testing.assert_allclose(ours.rewards, theirs.rewards[:steps], atol=1e-5)
            assert ours.terminated == (theirs.terminated and not dropped)

    return check
