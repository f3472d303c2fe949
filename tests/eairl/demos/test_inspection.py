import json
from dataclasses import replace

import numpy as np
import pytest

import eairl
from eairl import EairlError
from eairl.demos import inspection


def inspected(demos, folder, **options):
    eairl.save_demos(demos, folder)
    return eairl.inspect_demos(folder, **options)


def changed(demos, **changes):
    episodes = [replace(e, **{key: change(getattr(e, key)) for key, change in changes.items()}) for e in demos.episodes]
    return replace(demos, episodes=episodes, provenance={})


def test_a_sound_recording(saved, swings):
    found = eairl.inspect_demos(saved, replay=True)
    assert (found["env"], found["episodes"], found["steps"], found["warnings"]) == ("Pendulum-v1", 6, 300, [])
    assert found["return_mean"] == pytest.approx(swings.return_mean)
    assert found["replay"] == {"mode": "exact", "matches": True, "first_difference": None}


def test_reading_in_pieces_changes_nothing(saved, edit, monkeypatch):
    with edit() as file:
        file["episode_4/actions"][33] = np.inf
    whole = eairl.inspect_demos(saved)
    monkeypatch.setattr(inspection, "_VALUES_IN_A_PIECE", 21)
    pieces = eairl.inspect_demos(saved)
    assert pieces["faults"] == whole["faults"] == ["Episode 4, step 33: the action is infinite."]
    assert pieces["return_mean"] == pytest.approx(whole["return_mean"])


def put_nan(file):
    file["episode_3/observations"][17, 2] = np.nan


def lose_an_observation(file):
    file["episode_3/observations"] = file.pop("episode_3/observations")[:-1]


def flag_an_end(file):
    file["episode_3/truncations"][20] = True


def lose_an_episode(file):
    del file["episode_5"]


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (put_nan, "Episode 3, step 17: the observation is NaN in column 2"),
        (lose_an_observation, "Episode 3, step 49: 50 observations for 50 actions, 1 too few"),
        (flag_an_end, "Episode 3, step 20: it is marked as ended and goes on"),
        (lose_an_episode, "total_episodes as 6, but the data holds 5"),
    ],
)
def test_a_fault_is_named_and_stops_training(saved, edit, damage, message):
    with edit() as file:
        damage(file)
    found = eairl.inspect_demos(saved)
    assert message in found["faults"][0]
    assert found["faults"][0] in json.loads(json.dumps(found, allow_nan=False))["warnings"]
    with pytest.raises(EairlError, match=message):
        eairl.train(eairl.load_demos(saved))


def test_a_successor_from_the_next_episode(saved, edit):
    with edit() as file:
        file["episode_1/observations"][50] = file["episode_2/observations"][0]
    (warning,) = eairl.inspect_demos(saved)["warnings"]
    assert warning.startswith("Episode 1, step 49: its successor is the first observation of episode 2")


@pytest.mark.parametrize("others", [0, 4])
def test_two_episodes_joined_without_a_mark(swings, others, tmp_path):
    first, second = swings.episodes[:2]
    joined = eairl.Episode(
        np.concatenate([first.observations[:-1], second.observations]),
        np.concatenate([first.actions, second.actions]),
        np.zeros(100),
        terminated=False,
    )
    (warning,) = inspected(replace(swings, episodes=[*swings.episodes[2 : 2 + others], joined]), tmp_path)["warnings"]
    assert warning.startswith(f"Episode {others}, step 49: the state jumps")


def test_terminals_at_the_time_limit_are_time_outs(saved, edit):
    with edit() as file:
        file["episode_0/terminations"][49], file["episode_0/truncations"][49] = True, False
    assert "time-outs" in eairl.inspect_demos(saved)["warnings"][0]
    assert not eairl.load_demos(saved).episodes[0].terminated


def test_actions_beyond_the_bounds_are_counted_and_another_scale_is_a_fault(swings, tmp_path):
    bold = changed(swings, actions=lambda actions: actions * 5)
    found = inspected(bold, tmp_path)
    assert found["actions_out_of_bounds"] == sum((abs(e.actions) > 2).sum() for e in bold.episodes) > 0
    assert not found["faults"]
    assert "another scale" in inspected(changed(swings, actions=np.degrees), tmp_path)["faults"][0]


def test_constant_columns(swings, tmp_path):
    assert inspected(changed(swings, observations=lambda rows: rows * [1, 0, 1]), tmp_path)["constant_columns"] == [1]


@pytest.mark.parametrize(("array", "what"), [("actions", "the next observation"), ("rewards", "the reward")])
def test_replay_names_the_first_step_that_differs(saved, edit, array, what):
    with edit() as file:
        file[f"episode_2/{array}"][11] += 0.01
    found = eairl.inspect_demos(saved, replay=True)
    assert found["faults"] == [f"Episode 2, step 11: {what} differs from the replay in Pendulum-v1."]


def test_replay_of_episodes_that_end_early(falls, tmp_path):
    assert inspected(falls, tmp_path, replay=True)["replay"]["matches"]


@pytest.mark.parametrize("env", ["Pendulum-v1", "CartPole-v1", "InvertedPendulum-v5", "HalfCheetah-v5"])
def test_outside_data_gets_one_step_errors(env, tmp_path):
    ref = eairl.env_ref(env, {"max_episode_steps": 8})
    action = 1 if env == "CartPole-v1" else np.full(eairl.make_env(ref).action_space.shape, 0.1)
    demos = changed(eairl.record(lambda _: action, ref, 2, threads=1))
    assert inspected(demos, tmp_path, replay=True)["replay"]["error_max"] < 1e-4
    demos.episodes[1].observations[-1, 0] += 0.25
    replay = inspected(demos, tmp_path, replay=True)["replay"]
    assert replay["error_max"] == pytest.approx(0.25, abs=1e-4)
    assert replay["worst"] == {"episode": 1, "step": len(demos.episodes[1]) - 1}


def test_replay_says_when_the_state_cannot_be_restored(tmp_path):
    demos = changed(eairl.record(lambda _: 0, eairl.env_ref("Acrobot-v1", {"max_episode_steps": 5}), 1))
    assert inspected(demos, tmp_path, replay=True)["replay"]["mode"] == "unavailable"
