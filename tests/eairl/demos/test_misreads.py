"""Logs that could pass for something else: they are read rightly, or refused with the cause."""

from dataclasses import replace

import gymnasium
import numpy as np
import pytest

import eairl
from eairl import EairlError
from eairl.demos.fit import require_usable
from eairl.envs import describe_env

STEPS = {"obs": "now", "action": "action", "reward": "reward"}


@pytest.fixture
def read(tmp_path, write):
    return lambda arrays, *env, **options: eairl.ingest(write(tmp_path / "log.npz", arrays), *env, **options)


def lengths(demos):
    return [len(episode) for episode in demos.episodes]


def vector_log(env, copies, steps, act):
    envs = gymnasium.make_vec(env, copies, vectorization_mode="sync")
    seen, rows = envs.reset(seed=0)[0], []
    for _ in range(steps):
        rows.append((seen, action := act(seen), *envs.step(action)[:4]))
        seen = rows[-1][2]
    names = ("obs", "actions", "next_obs", "rewards", "terminations", "truncations")
    return dict(zip(names, map(np.array, zip(*rows, strict=True)), strict=True))


@pytest.mark.parametrize("left_out", ["", "next_obs", "rewards"])
def test_a_vector_environments_log_loses_its_reset_rows_and_nothing_else(left_out, read):
    log = vector_log("CartPole-v1", 3, 120, lambda seen: (seen[:, 2] > 0).astype(int))
    found = read({name: values for name, values in log.items() if name != left_out})
    assert sum(episode.terminated for episode in found.episodes) == log["terminations"].sum() > 5
    assert found.steps == log["rewards"].sum()
    assert all(abs(e.observations[-1, 2]) > 0.2 > abs(e.observations[0, 2]) for e in found.episodes if e.terminated)


def test_reset_rows_show_in_the_rewards_where_the_states_move_too_wildly(read):
    log = vector_log("Acrobot-v1", 1, 400, lambda seen: 2 * (seen[:, 5] > 0))
    ends = log["terminations"].sum()
    assert ends > 2
    assert read(log).steps == 400 - ends


def test_time_first_arrays_without_marks(read):
    log = vector_log("Pendulum-v1", 4, 60, lambda seen: -seen[:, 2:] / 4)
    found = read({name: log[name] for name in ("obs", "actions", "rewards")})
    assert (lengths(found), found.return_mean) == ([60] * 4, pytest.approx(log["rewards"].sum() / 4))


@pytest.mark.parametrize("more", [{}, {"next_obs": "next"}, {"episode": "episode"}, {"step": "step"}])
@pytest.mark.parametrize("row", [48, 50])
def test_a_misplaced_flag_is_named(row, more, swings, flat, read):
    arrays = flat(swings, **STEPS, terminals="last", **more)
    arrays["terminals"][[49, row]] = False, True
    with pytest.raises(EairlError, match=f"log.npz, row {row}: an end flag"):
        read(arrays)


def test_a_flag_that_stays_up_after_success_is_one_end(falls, flat, read, assert_same):
    for more in ({}, {"episode": "episode"}):
        arrays = flat(falls, **STEPS, done="last", **more)
        arrays["done"] |= np.roll(arrays["done"], -1)
        assert_same(read(arrays), falls)


def test_a_missing_flag_is_found_by_the_simulator(swings, flat, read):
    arrays = flat(swings, **STEPS, done="last")
    arrays["done"][99] = False
    with pytest.raises(EairlError, match="row 99: the state then jumps to a start"):
        read(arrays, "Pendulum-v1")


def test_rlds_ends_on_a_row_without_a_step(falls, read, assert_same):
    last = np.concatenate([np.arange(len(e) + 1) == len(e) for e in falls.episodes])
    padded = {
        name: np.concatenate([np.append(getattr(e, name), 0) for e in falls.episodes])
        for name in ("actions", "rewards")
    }
    states = np.concatenate([episode.observations for episode in falls.episodes])
    assert_same(read(padded | {"observation": states, "is_last": last, "is_terminal": last}), falls)


def test_gymnasiums_terminations_stand_where_lengths_pile_up(read):
    last = np.isin(np.arange(381), np.cumsum([100, 93, 100, 88]) - 1)
    arrays = {"obs": np.arange(381) % 7, "action": np.ones(381)}
    assert [e.terminated for e in read(arrays | {"terminated": last}).episodes] == [True] * 4
    assert [e.terminated for e in read(arrays | {"done": last}).episodes] == [False, True, False, True]


@pytest.mark.parametrize("column", ["step", "time"])
def test_a_gap_cuts_the_episode(column, swings, flat, read):
    arrays = flat(swings, **STEPS, episode="episode", step="step")
    arrays[column] = arrays.pop("step") * (0.05 if column == "time" else 1)
    found = read({name: np.delete(values, range(10, 20), axis=0) for name, values in arrays.items()}, "Pendulum-v1")
    assert lengths(found) == [10, 30] + [50] * 5
    np.testing.assert_allclose(found.episodes[0].observations, swings.episodes[0].observations[:11], atol=1e-5)


def test_rows_that_repeat_or_run_backwards_are_refused(swings, flat, read):
    arrays = flat(swings, **STEPS, step="step")
    with pytest.raises(EairlError, match="row 8: the step is that of the row before"):
        read({name: np.insert(values, 7, values[7], axis=0) for name, values in arrays.items()})
    with pytest.raises(EairlError, match="the step runs backwards"):
        read({name: values[::-1] for name, values in arrays.items()})


def faster(demos, factor):
    """As a log with `factor` rows to a step, and a last row for the final observation."""
    logs = []
    for number, episode in enumerate(demos.episodes):
        times = np.arange(int(len(episode) * factor) + 1) / factor
        step = times[:-1].astype(int)
        states = [np.interp(times, np.arange(len(episode) + 1), column) for column in episode.observations.T]
        action, reward = (np.append(values[step], np.nan) for values in (episode.actions, episode.rewards / factor))
        logs.append(
            {
                "obs": np.transpose(states),
                "action": action,
                "reward": reward,
                "time": times * 0.05,
                "episode": 0 * times + number,
            }
        )
    return {name: np.concatenate([log[name] for log in logs]) for name in logs[0]}


@pytest.mark.parametrize(("name", "unit"), [("time", 1), ("timestamp", 1e3), ("Time (µs)", 1e6), ("t", 1), ("", 0)])
def test_a_faster_log_is_resampled(name, unit, swings, read, assert_same):
    arrays = faster(swings, 5)
    times = arrays.pop("time") * unit
    assert_same(read(arrays | {name: times}, "Pendulum-v1") if name else read(arrays, "Pendulum-v1", rate=100), swings)


def test_states_are_interpolated_but_actions_are_not(swings, read):
    with pytest.raises(EairlError, match=r"30 Hz, and Pendulum-v1 steps at 20 Hz.*do not line up"):
        read(faster(swings, 1.5), "Pendulum-v1")
    found = read(faster(swings, 1.5), "Pendulum-v1", actions=False)
    assert (lengths(found), found.return_mean) == ([50] * 6, pytest.approx(swings.return_mean, rel=0.02))
    assert abs(found.episodes[0].observations - swings.episodes[0].observations).mean() < 0.01
    jittery = faster(swings, 2)
    jittery["action"][::2] *= -1
    with pytest.raises(EairlError, match="actions change within a step"):
        read(jittery, "Pendulum-v1")


def test_a_slower_log_is_refused(swings, flat, read):
    arrays = {name: values[::2] for name, values in flat(swings, **STEPS, episode="episode", time="step").items()}
    times = arrays.pop("time") * 0.05
    with pytest.raises(EairlError, match=r"10 Hz, and Pendulum-v1 steps at 20 Hz.*steps between its rows are missing"):
        read(arrays | {"time": times}, "Pendulum-v1")
    with pytest.raises(EairlError, match="logged at a rate of 10 Hz"):
        require_usable(read(arrays | {"time": times}), describe_env("Pendulum-v1"), "Pendulum-v1")
    with pytest.raises(EairlError, match="as if logged at another rate"):
        read(arrays, "Pendulum-v1")


def test_the_wall_clock_of_a_simulation_is_no_rate(swings, flat, read, assert_same):
    times = 1.7e9 + np.random.default_rng(0).exponential(1e-4, 300).cumsum()
    assert_same(read(flat(swings, **STEPS, episode="episode") | {"timestamp": times}, "Pendulum-v1"), swings)


def test_a_stated_rate_that_the_steps_contradict_is_refused(swings, flat, read, assert_same):
    arrays = flat(swings, **STEPS, episode="episode") | {"time": np.arange(300) * 0.1}
    with pytest.raises(EairlError, match=r"states a rate of 10 Hz.*--rate 20"):
        read(arrays, "Pendulum-v1")
    assert_same(read(arrays, "Pendulum-v1", rate=20), swings)
    arrays["time"][3] = np.inf
    with pytest.raises(EairlError, match="row 3: the time is infinite"):
        read(arrays)


def test_unmarked_files_that_hold_several_episodes_are_refused(falls, flat, write, tmp_path, assert_same):
    for day in range(2):
        write(tmp_path / f"day_{day}.csv", flat(replace(falls, episodes=falls.episodes[4 * day :][:4]), **STEPS))
    with pytest.raises(EairlError, match=r"Nothing marks where episodes end in .*day_0"):
        eairl.ingest(tmp_path)
    assert_same(eairl.ingest(tmp_path, "CartPole-v1", episode_length=500), falls)


def test_shuffled_rows_stop_training(swings, flat, read):
    order = np.random.default_rng(0).permutation(300)
    demos = read(
        {name: values[order] for name, values in flat(swings, **STEPS).items()} | flat(swings, episode="episode"),
        "Pendulum-v1",
    )
    assert "do not follow one another" in demos.provenance["notes"][0]
    with pytest.raises(EairlError, match="do not follow one another"):
        eairl.train(demos, "bc")


@pytest.fixture(scope="module")
def kicks():
    rng = np.random.default_rng(0)
    return eairl.record(
        lambda _: rng.uniform(-1, 1, 6), eairl.env_ref("HalfCheetah-v5", {"max_episode_steps": 60}), 4, threads=1
    )


@pytest.mark.parametrize(
    ("name", "change", "cause"),
    [
        ("action", lambda actions: actions / 2, "multiplied by 2"),
        ("action", lambda actions: -actions, "multiplied by -1"),
        ("action", lambda actions: (actions + 1) / 2, "from 0 to 1"),
        ("action", lambda actions: np.roll(actions, 1, axis=0), "row before"),
        ("obs", lambda states: np.where(np.isin(np.arange(17), range(1, 8)), np.degrees(states), states), "degrees"),
    ],
)
def test_a_gross_mismatch_stops_training(name, change, cause, kicks, flat, read, tmp_path):
    arrays = flat(kicks, **STEPS, episode="episode")
    arrays[name] = change(arrays[name])
    with pytest.raises(EairlError, match=cause):
        read(arrays, "HalfCheetah-v5")
    with pytest.raises(EairlError, match=cause):
        eairl.train(read(arrays), "bc", "HalfCheetah-v5")
    eairl.save_demos(read(arrays), tmp_path / "demos")
    assert cause in eairl.inspect_demos(tmp_path / "demos", replay=True, env="HalfCheetah-v5")["faults"][0]
    require_usable(read(arrays, "HalfCheetah-v5", other_physics=True), describe_env("HalfCheetah-v5"), "HalfCheetah-v5")


def test_degrees_are_found_without_actions_too(kicks, flat, read):
    arrays = flat(kicks, obs="now", episode="episode")
    assert not read(arrays, "HalfCheetah-v5").actions_known
    arrays["obs"][:, 2:8] = np.degrees(arrays["obs"][:, 2:8])
    with pytest.raises(EairlError, match="degrees"):
        read(arrays, "HalfCheetah-v5")


def test_noise_a_slightly_other_simulator_and_a_changed_world_pass(kicks, swings, flat, read):
    for demos, world in ((kicks, {"mass": 1.1}), (swings, {"gravity": 0.9})):
        arrays = flat(demos, **STEPS, episode="episode")
        assert read(arrays, eairl.env_ref(demos.env, world=world)).steps == demos.steps
        arrays["obs"] += np.random.default_rng(0).normal(0, 0.1 * arrays["obs"].std(axis=0), arrays["obs"].shape)
        assert read(arrays, demos.env).steps == demos.steps
    heavy = eairl.env_ref("Pendulum-v1", world={"mass": 3})
    require_usable(read(flat(swings, **STEPS, episode="episode")), describe_env(heavy), heavy)


def test_steps_that_the_simulator_explains_are_no_joins(tmp_path):
    demos = eairl.record(lambda seen: [-8 * seen[1] - 1.5 * seen[2]], "Pendulum-v1", threads=1)
    for provenance in ({"source": "record"}, {}):
        eairl.save_demos(replace(demos, provenance=provenance), tmp_path)
        assert eairl.inspect_demos(tmp_path)["warnings"] == []
    eairl.save_demos(replace(demos, env=None, provenance={}), tmp_path)
    assert "probably joins" in eairl.inspect_demos(tmp_path)["warnings"][0]
