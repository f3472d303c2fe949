"""Episodes come back the same from every container, layout and convention, with any mix of ends."""

import functools
import itertools
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

import eairl

TASKS = {
    "CartPole-v1": (40, lambda seen, rng: int(seen[2] + rng.normal(0, 0.03) > 0)),
    "Pendulum-v1": (30, lambda seen, rng: [rng.uniform(-2, 2)]),
    "tests/Passage-v0": (25, lambda seen, rng: [rng.uniform(0.2, 1)]),
    "tests/DarkPassage-v0": (25, lambda seen, rng: [rng.uniform(0.2, 1)]),
    "FrozenLake-v1": (6, lambda seen, rng: rng.integers(4)),
}
MARKS = [
    "terminated truncated",
    "terminals timeouts",
    "done",
    "terminated",
    "episode terminated",
    "step terminated truncated",
    "episode step done",
    "is_first terminated",
]
FINALS = ["missing", "next", "last row", "first row", "reset row", "one more"]
LAYOUTS = ["flat", "days", "files", "folders", "groups", "padded", "interleaved"]
SUFFIXES = [".csv", ".parquet", ".npz", ".h5", ".pt"]


@functools.cache
def recorded(task):
    (limit, act), rng = TASKS[task], np.random.default_rng(0)
    return eairl.record(lambda seen: act(seen, rng), eairl.env_ref(task, {"max_episode_steps": limit}), 20, threads=1)


def rows_of(episode, number, limit, marks, final):
    steps = np.arange(len(episode))
    last = steps == steps[-1]
    ended, timed_out = last & episode.terminated, last & (len(episode) == limit)
    flags = {"terminated": ended, "terminals": ended, "truncated": timed_out, "timeouts": timed_out, "done": last}
    rows = {"action": episode.actions, "reward": episode.rewards} | {n: flags[n] for n in marks.split() if n in flags}
    if final.endswith("row"):
        blank = {"action": rows["action"][:1] if final == "reset row" else rows["action"][:1] * np.nan}
        blank["reward"] = [0.0 if final == "reset row" else np.nan]
        order = -1 if final == "first row" else 1
        rows = {name: np.concatenate([values, blank.get(name, [False])][::order]) for name, values in rows.items()}
        steps = np.arange(len(episode) + 1)
    counters = {"episode": np.full(len(steps), number), "step": steps, "is_first": steps == 0}
    rows |= {name: counters[name] for name in marks.split() if name in counters}
    rows["obs"] = episode.observations[: -1 if final in ("missing", "next") else None]
    return rows | ({"next_obs": episode.observations[1:]} if final == "next" else {})


def joined(episodes):
    return {name: np.concatenate([rows[name] for rows in episodes]) for name in episodes[0]}


def laid_out(episodes, layout):
    """The arrays of each file, by its name."""
    if layout == "days":
        return {f"day_{first}": joined(episodes[first : first + 3]) for first in range(0, len(episodes), 3)}
    if layout in ("files", "folders"):
        return {f"run_{n}" + "/log" * (layout == "folders"): rows for n, rows in enumerate(episodes)}
    if layout == "groups":
        return {"all": {f"demo_{n}/{name}": values for n, rows in enumerate(episodes) for name, values in rows.items()}}
    if layout == "padded":
        lengths = np.array([len(rows["action"]) for rows in episodes])
        spare = [[(0, lengths.max() - length), (0, 0)] for length in lengths]
        pairs = list(zip(episodes, spare, strict=True))
        stacked = {name: np.array([np.pad(r[name], pad[: r[name].ndim]) for r, pad in pairs]) for name in episodes[0]}
        return {"all": stacked | {"lengths": lengths}}
    arrays = joined(episodes)
    if layout == "interleaved":
        split = sum(len(rows["action"]) for rows in episodes[: len(episodes) // 2])
        index = np.arange(len(arrays["action"]))
        order = np.argsort(np.where(index < split, index, index - split), kind="stable")
        arrays = {name: values[order] for name, values in (arrays | {"env_index": index // split > 0}).items()}
    return {"all": arrays}


def can_be_written(marks, final, layout, suffix):
    ragged = final == "one more" or layout in ("groups", "padded")
    return not (ragged and suffix in (".csv", ".parquet")) and (final, layout) != ("one more", "interleaved")


def round_trip(folder, write, task, chosen, marks, final, layout, suffix, named):
    whole, limit = recorded(task), TASKS[task][0]
    # A true end on the last allowed step, flagged as any time-out is, is known only to a simulator.
    decided = "truncated" in marks or (named and task in ("CartPole-v1", "tests/Passage-v0"))
    episodes = [whole.episodes[n] for n in chosen]
    episodes = [e for e in episodes if decided or not (e.terminated and len(e) == limit)]
    assume(len(episodes) > 1)
    rows = [rows_of(episode, number, limit, marks, final) for number, episode in enumerate(episodes)]
    paths = [write(folder / (name + suffix), arrays) for name, arrays in laid_out(rows, layout).items()]
    options = {"env": whole.env} if named else {"episode_length": limit}
    return eairl.ingest(paths[0] if len(paths) == 1 else folder, **options), replace(whole, episodes=episodes)


@settings(derandomize=True, deadline=None, max_examples=200, database=None)
@given(
    st.sampled_from(list(TASKS)),
    st.lists(st.integers(0, 19), min_size=4, max_size=9, unique=True),
    st.sampled_from([way for way in itertools.product(MARKS, FINALS, LAYOUTS, SUFFIXES) if can_be_written(*way)]),
    st.booleans(),
)
def test_episodes_come_back_the_same(tmp_path_factory, write, assert_same, task, chosen, way, named):
    assert_same(*round_trip(tmp_path_factory.mktemp("log"), write, task, chosen, *way, named))


@pytest.mark.parametrize("task", ["tests/Passage-v0", "tests/DarkPassage-v0", "CartPole-v1"])
def test_the_usual_logging_loop_keeps_every_goal(task, tmp_path, write, assert_same):
    found, expected = round_trip(tmp_path, write, task, range(20), MARKS[0], "missing", "flat", ".csv", named=True)
    assert_same(found, expected)
    assert found.return_mean == expected.return_mean
    assert 0 < sum(episode.terminated for episode in found.episodes) < 20
    eairl.save_demos(found, tmp_path / "demos")
    for ours, theirs in zip(eairl.load_demos(tmp_path / "demos").episodes, expected.episodes, strict=True):
        assert (ours.terminated, ours.final_estimated) == (theirs.terminated, "Dark" in task)
        np.testing.assert_allclose(ours.observations[-1], theirs.observations[-1], atol=1e-5)
