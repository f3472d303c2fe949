from collections import OrderedDict
from dataclasses import replace
from pathlib import Path

import gymnasium
import h5py
import numpy as np
import pytest
import torch
from gymnasium import spaces

import eairl
from eairl import EairlError
from eairl.demos.outside.keys import USUAL_NAMES
from eairl.envs import describe_env

D4RL = {"observations": "now", "next_observations": "next", "actions": "action", "rewards": "reward"}
FAMILIES = {
    "d4rl": D4RL | {"terminals": "terminal", "timeouts": "timeout"},
    "time-outs as terminals": D4RL | {"terminals": "last"},
    "d3rlpy": {"observations": "now", "actions": "action", "terminals": "terminal", "episode_terminals": "last"},
    "stable-baselines": {"obs": "now", "actions": "action", "rewards": "reward", "episode_starts": "first"},
    "imitation": {"obs": "all", "acts": "action", "rews": "reward", "indices": "splits", "terminal": "true"},
    "lengths": {"States": "now", "Actions": "action", "Episode Lengths": "lengths"},
}


@pytest.mark.parametrize("suffix", [".npz", ".h5", ".pt"])
@pytest.mark.parametrize("family", FAMILIES)
def test_flat_arrays(swings, falls, family, suffix, tmp_path, assert_same, flat, write):
    names = FAMILIES[family]
    for demos, env in ((swings, "Pendulum-v1"), (falls, "CartPole-v1"), (swings, None), (falls, None)):
        found = eairl.ingest(write(tmp_path / f"data{suffix}", flat(demos, **names)), env)
        unmarked = env is None and not {"last", "terminal", "true"} & set(names.values())
        assert_same(
            found,
            replace(demos, episodes=[replace(e, terminated=False) for e in demos.episodes]) if unmarked else demos,
        )
        assert found.provenance["source_steps"] == demos.steps
        known = "reward" in names.values()
        assert found.provenance["source_return_mean"] == (pytest.approx(demos.return_mean) if known else None)


def test_successors_alone_show_where_episodes_end(swings, tmp_path, assert_same, flat, write):
    assert_same(eairl.ingest(write(tmp_path / "data.npz", flat(swings, **D4RL))), swings)


def test_unmarked_time_outs_are_cut_at_the_time_limit(swings, tmp_path, assert_same, flat, write):
    arrays = flat(swings, observations="now", actions="action", terminals="terminal")
    assert_same(eairl.ingest(write(tmp_path / "data.npz", arrays), swings.env), swings)


def test_a_successor_overwritten_by_a_reset_is_recovered(swings, assert_same, tmp_path, flat, write):
    arrays = flat(swings, **D4RL, dones="last")
    arrays["next_observations"][:-1] = arrays["observations"][1:]
    path = write(tmp_path / "data.npz", arrays)
    assert [e.final_estimated for e in eairl.ingest(path).episodes] == [True] * 5 + [False]
    assert_same(eairl.ingest(path, "Pendulum-v1"), swings)


def padded(arrays, width):
    return np.array([np.pad(a, [(0, width - len(a))] + [(0, 0)] * (a.ndim - 1)) for a in arrays])


@pytest.mark.parametrize("missing", [0, 1])
def test_padded_arrays(falls, missing, tmp_path, assert_same, write):
    episodes, width = falls.episodes, max(map(len, falls.episodes)) + 2
    arrays = {
        "obs_B_T_Do": padded([e.observations[: len(e) + 1 - missing] for e in episodes], width + 1 - missing),
        "a_B_T_Da": padded([e.actions for e in episodes], width),
        "r_B_T": padded([e.rewards for e in episodes], width),
        "terminals": np.ones(len(episodes), bool),
    }
    with pytest.raises(EairlError, match=r"(?s)lengths are missing.*'obs_B_T_Do'"):
        eairl.ingest(write(tmp_path / "data.h5", arrays))
    arrays["len_B"] = [len(episode) for episode in episodes]
    assert_same(eairl.ingest(write(tmp_path / "data.h5", arrays), "CartPole-v1"), falls)


def test_robomimic_groups_in_number_order(swings, tmp_path, assert_same, write):
    demos, arrays = replace(swings, episodes=swings.episodes * 2), {"mask/train": np.array([b"demo_0"])}
    for number, episode in enumerate(demos.episodes):
        named = {"actions": episode.actions, "rewards": episode.rewards, "states": np.zeros((50, 9))}
        for group, rows in (("obs", episode.observations[:-1]), ("next_obs", episode.observations[1:])):
            named |= {f"{group}/angle": rows[:, :2], f"{group}/speed": rows[:, 2:]}
        arrays |= {f"data/demo_{number}/{name}": values for name, values in named.items()}
    path = write(tmp_path / "robomimic.hdf5", arrays)
    with h5py.File(path, "r+") as file:
        file["data"].attrs["env_args"] = '{"env_name": "Lift", "env_kwargs": {}}'
    assert_same(eairl.ingest(path, "Pendulum-v1"), demos)
    alone = eairl.ingest(path)
    assert (alone.env.id, list(alone.observation_space)) == ("Lift", ["angle", "speed"])
    turned = eairl.ingest(path, keys={"observations": "obs/speed,obs/angle"})
    assert list(turned.observation_space) == ["speed", "angle"]
    np.testing.assert_array_equal(turned.episodes[0].observations["speed"], demos.episodes[0].observations[:, 2:])
    chosen = eairl.ingest(path, keys={"observations": "obs/speed"}).episodes[0]
    np.testing.assert_array_equal(chosen.observations, demos.episodes[0].observations[:, 2:])
    assert eairl.ingest(path, keys={"observations": "states"}).observation_space.shape == (9,)


def test_numbered_arrays_and_lists_of_tensors(falls, tmp_path, assert_same, write):
    named = [{"observations": e.observations, "actions": e.actions, "terminated": True} for e in falls.episodes]
    arrays = {f"{key}_{number}": values for number, one in enumerate(named) for key, values in one.items()}
    assert_same(eairl.ingest(write(tmp_path / "d3rlpy.h5", arrays | {"num_episodes": 8})), falls)
    torch.save({key: [torch.as_tensor(one[key]) for one in named] for key in named[0]}, tmp_path / "lists.pt")
    assert_same(eairl.ingest(tmp_path / "lists.pt"), falls)


def test_parts_are_matched_to_a_dict_space_by_name(swings, tmp_path, monkeypatch, flat, write):
    class Split(gymnasium.Env):
        observation_space = spaces.Dict(OrderedDict(speed=spaces.Box(-8, 8, (1,)), angle=spaces.Box(-1, 1, (2,))))
        action_space = spaces.Box(-2, 2, (1,))

    monkeypatch.setitem(gymnasium.registry, "Split-v0", gymnasium.envs.registration.EnvSpec("Split-v0", Split))
    arrays = flat(swings, obs="now", actions="action", dones="last")
    rows = arrays.pop("obs")
    path = write(tmp_path / "data.h5", arrays | {"obs/angle": rows[:, :2], "obs/speed": rows[:, 2]})
    np.testing.assert_array_equal(eairl.ingest(path, "Split-v0").episodes[0].observations["speed"][:-1], rows[:50, 2:])
    with pytest.raises(EairlError, match=r"observe \['angle', 'speed'\]"):
        eairl.demos.fit.require_usable(eairl.ingest(path), describe_env("Split-v0"), "Split-v0")


def test_one_hot_actions(falls, tmp_path, assert_same, flat, write):
    arrays = flat(falls, **D4RL, terminals="terminal")
    arrays["actions"] = np.eye(2)[arrays["actions"]]
    assert_same(eairl.ingest(write(tmp_path / "data.npz", arrays), "CartPole-v1"), falls)


@pytest.mark.parametrize("env", [None, "Pendulum-v1"])
def test_one_short_episode_does_not_shift_the_cuts_after_it(swings, env, tmp_path, assert_same, flat, write):
    third = swings.episodes[2]
    short = replace(third, observations=third.observations[:48], actions=third.actions[:47], rewards=third.rewards[:47])
    demos = replace(swings, episodes=[*swings.episodes[:2], short, *swings.episodes[3:]])
    path = write(tmp_path / "data.npz", flat(demos, obs="now", actions="action"))
    with pytest.raises(EairlError, match=r"(?s)--episode-length.*every 50 rows.*'obs', 'actions'"):
        eairl.ingest(path, env)
    assert_same(eairl.ingest(path, env, episode_length=50), demos)


def test_unusual_keys_are_listed_and_can_be_named(swings, tmp_path, assert_same, flat, write):
    path = write(tmp_path / "data.npz", flat(swings, q="now", tau="action", over="last"))
    with pytest.raises(EairlError, match=r"(?s)no observations.*'q', 'tau', 'over'"):
        eairl.ingest(path)
    with pytest.raises(EairlError, match="Did you mean 'actions'"):
        eairl.ingest(path, keys={"actoins": "tau"})
    assert_same(eairl.ingest(path, keys={"obs": "q", "actions": "tau", "dones": "over"}), swings)


def with_nan(values):
    values[107, 1] = np.nan
    return values


@pytest.mark.parametrize(
    ("name", "change", "message"),
    [
        ("observations", with_nan, "Episode 2, step 7: the observation is NaN in column 1"),
        ("observations", lambda values: np.pad(values, [(0, 0), (0, 2)]), "5 observation columns against 3"),
        ("observations", lambda values: values[:-2], "298 rows of observations for 300 actions"),
        ("observations", np.degrees, "observations are on another scale"),
        ("actions", lambda values: values * 100, "actions are on another scale"),
        ("actions", lambda values: values[:0], "no steps"),
        ("rewards", lambda values: np.where(np.arange(300) == 51, np.nan, values), "Episode 1, step 1: the reward"),
    ],
)
def test_bad_data_is_refused(swings, name, change, message, tmp_path, flat, write):
    arrays = flat(swings, observations="now", actions="action", rewards="reward", dones="last")
    with pytest.raises(EairlError, match=message):
        eairl.ingest(write(tmp_path / "data.npz", arrays | {name: change(arrays[name])}), "Pendulum-v1")


@pytest.mark.parametrize("step", [0, 49])
def test_one_missing_action_is_not_taken_for_a_final_observation(swings, step, tmp_path, flat, write):
    arrays = flat(swings, obs="now", actions="action", dones="last")
    arrays["actions"][100 + step] = np.nan
    with pytest.raises(EairlError, match=f"Episode 2, step {step}: the action is NaN"):
        eairl.ingest(write(tmp_path / "data.npz", arrays))


@pytest.mark.parametrize("choice", [2, 0.5, -1])
def test_an_action_that_is_no_choice_is_refused(falls, choice, tmp_path, flat, write):
    arrays = flat(falls, obs="now", actions="action", dones="last")
    arrays["actions"] = np.where(np.arange(falls.steps) == 3, choice, arrays["actions"])
    with pytest.raises(EairlError, match=f"Episode 0, step 3: the action {choice} is not among"):
        eairl.ingest(write(tmp_path / "data.npz", arrays), "CartPole-v1")


def test_the_docs_list_every_usual_name():
    page = (Path(__file__).parents[3] / "docs" / "your-data.md").read_text()
    for role, names in USUAL_NAMES.items():
        assert f"| `{role}` | {', '.join(f'`{name}`' for name in names.split())} |" in page
