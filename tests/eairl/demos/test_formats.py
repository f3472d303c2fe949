"""Other tools' datasets, folders, several inputs and selections."""

import json
from collections import OrderedDict
from dataclasses import replace

import gymnasium
import h5py
import minari
import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from gymnasium import spaces
from gymnasium.wrappers import RescaleAction
from minari.data_collector import EpisodeBuffer

import eairl
from eairl import Demos, EairlError, Episode
from eairl.demos.fit import require_usable
from eairl.envs import describe_env

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")
STEPS = {"obs": "now", "action": "action", "reward": "reward"}


def some(demos, *numbers):
    return replace(demos, episodes=[demos.episodes[number] for number in numbers])


@pytest.fixture
def through_minari(tmp_path, monkeypatch):
    monkeypatch.setenv("MINARI_DATASETS_PATH", str(tmp_path))

    def create(demos, **options):
        last = [np.arange(len(e)) == len(e) - 1 for e in demos.episodes]
        buffers = [
            EpisodeBuffer(
                None, e.seed, None, e.observations, e.actions, e.rewards, end & e.terminated, end & (not e.terminated)
            )
            for e, end in zip(demos.episodes, last, strict=True)
        ]
        minari.create_dataset_from_buffers("theirs-v0", buffers, **options)
        return tmp_path / "theirs-v0"

    return create


@pytest.mark.parametrize("storage", ["hdf5", "arrow", "parquet"])
def test_minaris_storages_and_its_flags_stand(storage, through_minari, assert_same):
    parts = OrderedDict(z=spaces.Box(0, 1, (2, 2)), a=spaces.Tuple([spaces.Discrete(3), spaces.MultiDiscrete([2, 4])]))
    space, rng = spaces.Dict(parts), np.random.default_rng(0)
    episodes = []
    for steps in (100, 93, 100, 88):
        rows = {
            "z": rng.random((steps + 1, 2, 2), "f"),
            "a": (rng.integers(3, size=steps + 1), rng.integers(2, size=(steps + 1, 2))),
        }
        episodes.append(Episode(rows, rng.integers(2, size=steps), rng.random(steps), True, seed=steps))
    demos = Demos(episodes, space, spaces.Discrete(2))
    folder = through_minari(demos, observation_space=space, action_space=demos.action_space, data_format=storage)
    for found in (eairl.load_demos(folder), eairl.ingest(folder)):
        assert_same(found, demos)
        assert (found.observation_space, found.episodes[1].seed) == (space, 93)
    assert eairl.inspect_demos(folder)["terminated"] == 4


def test_rescaled_actions_are_refused_as_they_are_and_undone_by_ingest(swings, through_minari, assert_same):
    halved = replace(swings, episodes=[replace(e, actions=e.actions / 2) for e in swings.episodes])
    folder = through_minari(halved, env=RescaleAction(gymnasium.make("Pendulum-v1"), -1.0, 1.0))
    with pytest.raises(EairlError, match="recorded behind RescaleAction"):
        require_usable(eairl.load_demos(folder), describe_env("Pendulum-v1"), "Pendulum-v1")
    assert_same(eairl.ingest(folder), swings)
    require_usable(eairl.ingest(folder), describe_env("Pendulum-v1"), "Pendulum-v1")


def test_our_spec_keeps_a_registrations_wrappers(tmp_path, monkeypatch):
    wrapper = RescaleAction.wrapper_spec(min_action=-1.0, max_action=1.0)
    spec = replace(gymnasium.spec("Pendulum-v1"), id="Unit-v0", additional_wrappers=(wrapper,))
    monkeypatch.setitem(gymnasium.registry, "Unit-v0", spec)
    eairl.save_demos(eairl.record(lambda _: [1.0], "Unit-v0", 1), tmp_path)
    assert minari.MinariDataset(tmp_path / "data").recover_environment().action_space == spaces.Box(-1, 1, (1,))


@pytest.mark.parametrize("files", [["chunk-000/file-000"], [f"chunk-000/episode_{n:06d}" for n in range(6)]])
def test_lerobot(files, swings, tmp_path, flat, write, assert_same):
    columns = {"observation.state": "now", "action": "action", "next.reward": "reward", "next.done": "last"}
    arrays = flat(swings, **columns, frame_index="step", episode_index="episode")
    arrays |= {"observation.state": arrays["observation.state"][:, ::-1], "timestamp": arrays["frame_index"] / 20}
    arrays |= {
        "observation.effort": np.ones((300, 2)),
        "observation.image": np.array([{"bytes": b"", "path": ""}] * 300),
    }
    for name, rows in zip(files, np.split(np.arange(300), len(files)), strict=True):
        last = write(tmp_path / "data" / f"{name}.parquet", {key: values[rows] for key, values in arrays.items()})
    write(tmp_path / "meta" / "tasks.parquet", {"task_index": [0]})
    features = {"observation.state": {"names": {"motors": ["speed", "sin", "cos"]}}, "action": {"names": None}}
    (tmp_path / "meta" / "info.json").write_text(json.dumps({"fps": 20, "total_frames": 300, "features": features}))
    assert_same(eairl.ingest(tmp_path, "Pendulum-v1"), swings)
    alone = eairl.ingest(tmp_path).provenance
    assert (alone["step_seconds"], alone["keys"]["observations"][0]) == (0.05, "observation.state/speed")
    last.unlink()
    with pytest.raises(EairlError, match="counts 300"):
        eairl.ingest(tmp_path)


def test_imitations_arrow_folder(swings, falls, tmp_path, assert_same):
    for demos in (swings, falls):
        columns = {"obs": "observations", "acts": "actions", "rews": "rewards"}
        lists = {name: [getattr(e, field).tolist() for e in demos.episodes] for name, field in columns.items()}
        table = pa.table(
            lists | {"terminal": [True] * len(demos.episodes), "infos": [["{}"] * len(e) for e in demos.episodes]}
        )
        for name in ("data-00000-of-00001.arrow", "cache-1.arrow"):
            with pa.ipc.new_stream(tmp_path / name, table.schema) as stream:
                stream.write_table(table)
        (tmp_path / "state.json").write_text('{"_data_files": [{"filename": "data-00000-of-00001.arrow"}]}')
        assert_same(eairl.ingest(tmp_path), demos)


def test_a_parquet_row_of_another_length_is_named(tmp_path):
    pq.write_table(pa.table({"obs": [[1.0, 2], [1, 2], [1]], "action": [0.5] * 3}), tmp_path / "log.parquet")
    with pytest.raises(EairlError, match="as in row 2"):
        eairl.ingest(tmp_path / "log.parquet", episode_length=3)


def test_an_episode_goes_on_in_the_next_shard(swings, tmp_path, flat, write, assert_same):
    arrays = flat(swings, **STEPS, episode="episode", step="step")
    for name, rows in (("part-0", slice(120)), ("part-1", slice(120, None))):
        write(tmp_path / f"{name}.parquet", {key: values[rows] for key, values in arrays.items()})
    assert_same(eairl.ingest(tmp_path, "Pendulum-v1"), swings)


def test_no_file_is_skipped_without_a_word(swings, tmp_path, flat, write, assert_same):
    for number, name in enumerate(["run_1 (copy).csv", "run_1.csv", "run_2.npz", "run_10.h5", "run_final.csv"]):
        write(tmp_path / name, flat(some(swings, number), **STEPS))
    write(tmp_path / "old" / "run_1.csv", flat(some(swings, 5), **STEPS))
    write(tmp_path / "summary.csv", {"run": np.arange(5), "score": np.ones(5)})
    found = eairl.ingest(tmp_path, "Pendulum-v1")
    assert_same(found, some(swings, *range(5)))
    assert all(name in found.provenance["notes"][0] for name in ("summary.csv", "/old"))
    (tmp_path / "run_3.csv").write_text("1,0,0,1,1\n1,0,0,1,1\n")
    with pytest.raises(EairlError, match=r"no observations in .*run_3\.csv"):
        eairl.ingest(tmp_path)


@pytest.mark.parametrize("name", ["{role}_{number}.npy", "episode_{number}/{role}.npy", "ep{number}_{role}.npy"])
def test_a_file_for_each_role_of_each_episode(name, swings, tmp_path, assert_same):
    for number, episode in enumerate(swings.episodes):
        for role in ("observations", "actions"):
            (path := tmp_path / name.format(role=role, number=number)).parent.mkdir(exist_ok=True)
            np.save(path, getattr(episode, role))
    assert_same(eairl.ingest(tmp_path, "Pendulum-v1"), swings)


def test_a_group_without_a_number_is_an_episode_too(swings, tmp_path, flat, write, assert_same):
    groups = {name: flat(some(swings, number), **STEPS) for number, name in enumerate(["run_1", "run_2", "run_last"])}
    arrays = {f"{name}/{key}": values for name, group in groups.items() for key, values in group.items()}
    assert_same(eairl.ingest(write(tmp_path / "runs.h5", arrays)), some(swings, 0, 1, 2))
    with h5py.File(tmp_path / "runs.h5", "r+") as file:
        for name in groups:
            file[name].attrs.update(success=name != "run_2", operator="ann")
    assert_same(eairl.ingest(tmp_path / "runs.h5", keep=["success=1", "operator=Ann"]), some(swings, 0, 2))


def test_several_inputs_make_one_dataset_that_says_where_each_episode_is_from(
    saved, swings, tmp_path, flat, write, assert_same
):
    log = write(tmp_path / "log.csv", flat(some(swings, 2, 1), **STEPS, episode="episode"))
    found = eairl.ingest([log, saved], drop=["0", "4-6"])
    assert_same(found, some(swings, 1, 0, 1, 5))
    assert found.env == swings.env
    assert found.provenance["sources"] == [
        {"file": "log.csv", "episodes": "0", "source_episodes": "1"},
        {"file": "demos", "episodes": "1-3", "source_episodes": "0-1,5"},
    ]
    with pytest.raises(EairlError, match="twice"):
        eairl.ingest([log, log])


@pytest.fixture(params=[".csv", ".parquet", ".npz"])
def labelled(request, swings, tmp_path, flat, write):
    arrays = flat(swings, **STEPS, episode="episode", last="last")
    arrays["Operator"] = np.array(["Ann", "Bo", "Cy"])[arrays["episode"] % 3]
    arrays["next.success"] = arrays.pop("last") & (arrays["episode"] > 1)
    arrays["obs"][-5] = np.nan
    return write(tmp_path / f"log{request.param}", arrays)


def test_episodes_are_chosen_by_number_or_column_before_they_are_checked(labelled, swings, assert_same):
    for options, numbers in [
        ({"keep": [0, "2-3"]}, [0, 2, 3]),
        ({"keep": ["operator=ann,bo", "success=true"]}, [3, 4]),
        ({"keep": "success = 0"}, [0, 1]),
        ({"drop": ["operator=cy", "episode<1"], "episodes": 2}, [1, 3]),
    ]:
        assert_same(eairl.ingest(labelled, **options), some(swings, *numbers))
    for options, message in [
        ({"keep": "3-5"}, r"Episode 5, step 45: the observation is NaN in column 0 \(log.*, (row 295|line 297)\)"),
        ({"drop": "operator=anne"}, "The values are: ann, bo, cy"),
        ({"drop": "pilot=ann"}, "no single column 'pilot'"),
        ({"drop": 6}, "from 0 to 5"),
        ({"keep": "return>0"}, "leave none"),
        ({"keep": "best"}, "Cannot read 'best'"),
    ]:
        with pytest.raises(EairlError, match=message):
            eairl.ingest(labelled, **options)


@pytest.mark.parametrize("env", [None, "Pendulum-v1"])
def test_states_alone(env, swings, tmp_path, flat, write, assert_same):
    states = np.array([episode.observations for episode in swings.episodes])
    labelled = {"obs": states.reshape(-1, 3), "episode": np.arange(6).repeat(51), "index": np.arange(306)}
    for name, arrays, options in [
        ("stacked.npz", {"observations": states}, {}),
        ("time_first.h5", {"observations": states.swapaxes(0, 1)}, {}),
        ("labelled.csv", labelled, {}),
        ("unmarked.csv", {"obs": labelled["obs"]}, {"episode_length": 50}),
        ("rewarded.csv", flat(swings, obs="now", reward="reward", done="last"), {}),
        ("discarded.npz", flat(swings, obs="now", next_obs="next", tau="action"), {"actions": False}),
    ]:
        found = eairl.ingest(write(tmp_path / name, arrays), env, **options)
        assert not found.actions_known
        assert_same(found, swings)
        require_usable(found, describe_env("Pendulum-v1"), "Pendulum-v1")
    with pytest.raises(EairlError, match=r"no actions in discarded\.npz, and 'tau' is unused"):
        eairl.ingest(tmp_path / "discarded.npz", env)
    with pytest.raises(EairlError, match=r"stacked\.npz episode 0 has no actions, and other episodes have"):
        eairl.ingest([tmp_path / "stacked.npz", write(tmp_path / "full.npz", flat(swings, **STEPS, done="last"))])
