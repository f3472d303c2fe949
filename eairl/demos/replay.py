"""Checking demonstrations against the simulator."""

import itertools
from collections.abc import Iterator
from contextlib import closing
from typing import Any

import numpy as np

from eairl.demos.data import Episode
from eairl.demos.fit import require_spaces_fit
from eairl.demos.reading import Dataset
from eairl.envs import BatchEnv, EnvRef, describe_env, make_batch, make_env
from eairl.envs.making import batched_task
from eairl.envs.spaces import flatten_rows

_TOLERANCE = 1e-6  # another processor may round the last digits otherwise
_EPISODES_AT_ONCE = 20
_CHECKED_STEPS, _STEPS_AT_ONCE = 20_000, 250


def replay_dataset(dataset: Dataset, env: EnvRef) -> dict[str, Any]:
    """Our own recordings must repeat from their seeds. Other data gets one-step errors, since simulators drift."""
    require_spaces_fit(dataset.header, describe_env(env), env.id)
    if dataset.header.provenance.get("source") == "record" and all(e.seed() is not None for e in dataset.episodes()):
        difference = next(_differences(dataset, env), None)
        return {"mode": "exact", "matches": difference is None, "first_difference": difference}
    return _one_step_errors(dataset, env)


def _differences(dataset: Dataset, env: EnvRef) -> Iterator[dict[str, Any]]:
    stored = dataset.episodes()
    while some := {episode.index: episode.read() for episode in itertools.islice(stored, _EPISODES_AT_ONCE)}:
        with closing(make_batch(env, len(some))) as batch:
            replayed = _play(batch, list(some.values()))
        for (index, episode), (observations, rewards, terminated) in zip(some.items(), replayed, strict=True):
            recorded = flatten_rows(dataset.header.observation_space, episode.observations)
            wrong = ~np.isclose(recorded, observations, _TOLERANCE, _TOLERANCE).all(axis=1)
            ended = np.arange(len(episode)) == (len(episode) - 1 if episode.terminated else -1)
            checks = {
                "the first observation": wrong[:1],
                "the next observation": wrong[1:],
                "the reward": ~(
                    np.isclose(episode.rewards, rewards, _TOLERANCE, _TOLERANCE) | np.isnan(episode.rewards)
                ),
                "whether the episode ends": (ended != terminated)[: batch.horizon - 1],
            }
            found = [(int(flags.argmax()), what) for what, flags in checks.items() if flags.any()]
            if found:
                step, what = min(found, key=lambda pair: pair[0])
                message = f"Episode {index}, step {step}: {what} differs from the replay in {env.id}."
                yield {"episode": index, "step": step, "message": message}


def _play(batch: BatchEnv, episodes: list[Episode]) -> Iterator[tuple[np.ndarray, np.ndarray, np.ndarray]]:
    """The observations, rewards and terminations that each episode's seed and actions give."""
    first = batch.reset([episode.seed or 0 for episode in episodes])
    steps = [
        batch.step(np.array([episode.actions[min(step, len(episode) - 1)] for episode in episodes]))
        for step in range(max(map(len, episodes)))
    ]
    successors, rewards, terminated, _ = map(np.array, zip(*steps, strict=True))
    return (
        (np.vstack([first[copy], successors[: len(e), copy]]), rewards[: len(e), copy], terminated[: len(e), copy])
        for copy, e in enumerate(episodes)
    )


def _one_step_errors(dataset: Dataset, env: EnvRef) -> dict[str, Any]:
    """Over evenly spaced steps. A step's error is the largest over its observation's columns."""
    stride = -(-sum(dataset.lengths) // _CHECKED_STEPS)
    places, blocks, passed = [], [], 0
    for stored in dataset.episodes():
        steps = np.arange(-passed % stride, len(stored), stride)
        passed += len(stored)
        if len(steps):
            episode = stored.read()
            states = flatten_rows(dataset.header.observation_space, episode.observations)
            blocks.append((states[steps], episode.actions[steps], states[steps + 1]))
            places += [(stored.index, int(step)) for step in steps]
    states, actions, successors = map(np.concatenate, zip(*blocks, strict=True))
    layout = describe_env(env).layout
    applied = layout.decode(layout.encode(actions))
    predicted = (_batched_successors if batched_task(env) else _gymnasium_successors)(env, states, applied)
    if predicted is None:
        return {"mode": "unavailable", "reason": f"The state of {env.id} cannot be restored from an observation."}
    errors = np.nan_to_num(abs(predicted - successors).max(axis=1))
    episode_index, step = places[int(errors.argmax())]
    return {
        "mode": "one_step",
        "steps": len(errors),
        "error_median": float(np.median(errors)),
        "error_p99": float(np.quantile(errors, 0.99)),
        "error_max": float(errors.max()),
        "worst": {"episode": episode_index, "step": step},
    }


def _batched_successors(env: EnvRef, states: np.ndarray, actions: np.ndarray) -> np.ndarray | None:
    with closing(make_batch(env, _STEPS_AT_ONCE)) as batch:
        batch.reset()
        successors = []
        for first in range(0, len(states), batch.count):
            rows = np.arange(first, first + batch.count) % len(states)
            if not batch.simulator.restore(states[rows]):
                return None
            batch.simulator.step(actions[rows])
            successors.append(batch.simulator.observe())
    return np.concatenate(successors)[: len(states)]


def _gymnasium_successors(env: EnvRef, states: np.ndarray, actions: np.ndarray) -> np.ndarray | None:
    """For the classes whose observation is their state: classic control's `state`, or MuJoCo's qpos and qvel."""
    with closing(make_env(env)) as made:
        inner: Any = made.unwrapped
        start = np.ravel(made.reset(seed=0)[0])
        if hasattr(inner, "set_state") and hasattr(inner, "data"):
            state = np.concatenate([inner.data.qpos, inner.data.qvel])
        else:
            state = np.ravel(getattr(inner, "state", []))
        hidden = len(state) - len(start)  # leading positions that the task leaves out, such as x
        if hidden not in (0, 1, 2) or start.dtype.kind != "f" or not np.allclose(state[hidden:], start, atol=1e-6):
            return None
        successors = []
        for observation, action in zip(states, actions, strict=True):
            made.reset()
            state[hidden:] = observation
            if hasattr(inner, "set_state"):
                inner.set_state(*np.split(state, [inner.model.nq]))
            else:
                inner.state = state.copy()
            successors.append(np.ravel(made.step(action)[0]))
    return np.array(successors)
