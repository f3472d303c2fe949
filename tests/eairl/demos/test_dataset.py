import json
import shutil
import subprocess
import sys
from collections import OrderedDict
from dataclasses import replace

import minari
import numpy as np
import pytest
from gymnasium import spaces
from hypothesis import given, settings
from hypothesis import strategies as st
from minari.data_collector import EpisodeBuffer

import eairl
from eairl import Demos, EairlError, Episode
from eairl.demos import is_demos, writing
from eairl.demos.fit import require_usable
from eairl.envs import describe_env
from eairl.envs.spaces import flatten_rows, unflatten_rows

BOX = spaces.Box(-1, 1, (2,))
SPACES = [
    BOX,
    spaces.Box(0, 255, (2, 3), np.uint8),
    spaces.Discrete(3, start=1),
    spaces.Dict(OrderedDict(z=BOX, a=spaces.Tuple([spaces.Discrete(2), spaces.MultiBinary(2)]))),
]


def contents(folder):
    return {path.relative_to(folder): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@settings(derandomize=True, deadline=None, max_examples=20)
@given(st.sampled_from(SPACES), st.lists(st.tuples(st.integers(1, 5), st.booleans()), min_size=1, max_size=12))
def test_what_is_saved_is_what_is_loaded(tmp_path_factory, space, ends):
    space.seed(0)
    episodes = []
    for seed, (steps, terminated) in enumerate(ends):
        rows = np.array([spaces.flatten(space, space.sample()) for _ in range(steps + 1)])
        episodes.append(Episode(unflatten_rows(space, rows), np.arange(steps) % 2, np.ones(steps), terminated, seed))
    folder = tmp_path_factory.mktemp("round_trip")
    eairl.save_demos(Demos(episodes, space, spaces.Discrete(2)), folder)
    loaded = eairl.load_demos(folder)
    assert loaded.observation_space == space
    for ours, theirs in zip(loaded.episodes, episodes, strict=True):
        flat = flatten_rows(loaded.observation_space, ours.observations)
        np.testing.assert_array_equal(flat, flatten_rows(space, theirs.observations))
        assert (ours.actions.tolist(), ours.terminated, ours.seed) == (
            theirs.actions.tolist(),
            theirs.terminated,
            theirs.seed,
        )
    assert minari.MinariDataset(folder / "data")[0].actions.tolist() == episodes[0].actions.tolist()


def test_bytes_do_not_depend_on_the_folder(saved, swings, tmp_path):
    eairl.save_demos(swings, tmp_path / "other name")
    assert contents(tmp_path / "other name") == contents(saved)


def test_minari_loads_it_and_recovers_the_environment(saved, swings):
    dataset = minari.MinariDataset(saved / "data")
    assert (dataset.total_episodes, dataset.total_steps) == (6, 300)
    np.testing.assert_array_equal(dataset[5].observations, swings.episodes[5].observations)
    assert "total_steps=50" in repr(dataset[5])
    assert dataset.recover_environment().spec.max_episode_steps == 50


@pytest.mark.filterwarnings("ignore::UserWarning")
def test_a_dataset_written_by_minari_loads(falls, tmp_path, monkeypatch, assert_same):
    monkeypatch.setenv("MINARI_DATASETS_PATH", str(tmp_path))
    buffers = [
        EpisodeBuffer(
            observations=e.observations,
            actions=e.actions,
            rewards=list(e.rewards),
            terminations=[False] * (len(e) - 1) + [True],
            truncations=[False] * len(e),
        )
        for e in falls.episodes
    ]
    minari.create_dataset_from_buffers("falls-v0", buffers, env="CartPole-v1", author="A lab")
    for read in (eairl.load_demos, eairl.ingest):
        found = read(tmp_path / "falls-v0")
        assert_same(found, falls)
        assert (found.env, found.provenance["dataset_id"]) == (falls.env, "falls-v0")


def test_the_single_file_is_enough_and_has_several_readers(saved, swings, tmp_path, assert_same):
    sent = shutil.copy(saved / "data" / "main_data.hdf5", tmp_path / "sent.h5")
    sent.chmod(0o444)
    with eairl.demos.reading.open_dataset(sent):
        code = "import eairl, sys; print(eairl.inspect_demos(sys.argv[1])['steps'], 'torch' in sys.modules)"
        assert subprocess.check_output([sys.executable, "-c", code, sent], text=True) == "300 False\n"
        found = eairl.load_demos(sent)
    assert_same(found, swings)
    assert found.env == swings.env
    assert [is_demos(path) for path in (sent, saved, saved / "data", tmp_path)] == [True, True, True, False]


def test_a_changed_world_and_unknown_rewards_are_kept(tmp_path):
    env = eairl.env_ref("Pendulum-v1", world={"mass": 2})
    eairl.save_demos(eairl.record(lambda _: [1], env, 1, true_reward=False), tmp_path)
    loaded, metadata = eairl.load_demos(tmp_path), json.loads((tmp_path / "data" / "metadata.json").read_text())
    assert (loaded.env, loaded.return_mean) == (env, None)
    assert json.loads(metadata["eairl"])["has_rewards"] is False
    assert json.loads(metadata["env_spec"])["entry_point"] is None


def test_unknown_actions_stay_marked_and_suit_any_robot(swings, tmp_path):
    blank = [replace(episode, actions=np.zeros_like(episode.actions)) for episode in swings.episodes]
    eairl.save_demos(replace(swings, episodes=blank, actions_known=False), tmp_path)
    loaded = eairl.load_demos(tmp_path)
    assert not loaded.actions_known
    assert minari.MinariDataset(tmp_path / "data")[0].actions.shape == (50, 1)
    require_usable(loaded, describe_env("Pendulum-v1"), "Pendulum-v1")


def test_only_our_own_data_is_replaced(saved, swings):
    eairl.save_demos(replace(swings, episodes=swings.episodes[:2]), saved)
    assert len(eairl.load_demos(saved).episodes) == 2
    (saved / "data" / "notes.txt").write_text("mine")
    before = contents(saved)
    with pytest.raises(EairlError, match="did not write"):
        eairl.save_demos(swings, saved)
    assert contents(saved) == before


def test_a_full_disk_leaves_everything_as_it_was(saved, swings, tmp_path, monkeypatch):
    def fill_disk(*_):
        raise OSError(28, "full")

    before = contents(tmp_path)
    monkeypatch.setattr(writing, "_write_episode", fill_disk)
    for folder in (saved, tmp_path / "new"):
        with pytest.raises(EairlError, match="No space left"):
            eairl.save_demos(swings, folder)
    assert contents(tmp_path) == before
    assert not (tmp_path / "new").exists()


@pytest.mark.parametrize("name", ["main_data.hdf5", "metadata.json"])
def test_a_file_cut_short_is_named(saved, name):
    path = saved / "data" / name
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])
    with pytest.raises(EairlError, match="damaged, cut short"):
        eairl.load_demos(saved)


def test_other_files_are_sent_to_ingest(tmp_path):
    np.savez(tmp_path / "flat.npz", obs=np.zeros(3))
    with pytest.raises(EairlError, match="eairl ingest"):
        eairl.load_demos(tmp_path / "flat.npz")
    with pytest.raises(EairlError, match="does not exist"):
        eairl.load_demos(tmp_path / "missing")
