"""Checking demonstrations against the simulator."""

import itertools
from collections.abc import Iterator
from contextlib import closing
from typing import Any

import numpy as np

from eairl.demos.data import Demos, Episode
from eairl.demos.fit import require_spaces_fit, simulator_fault
from eairl.demos.nested import columns
from eairl.demos.one_step import Physics
from eairl.demos.reading import Dataset
from eairl.envs import BatchEnv, EnvRef, describe_env, make_batch
from eairl.envs.spaces import flatten_rows

_TOLERANCE = 1e-6  # another processor may round the last digits otherwise
_EPISODES_AT_ONCE = 20
_CHECKED_STEPS = 20_000
_BROKEN = 1e30  # the error of a step at which the simulation broke down


def replay_dataset(dataset: Dataset, env: EnvRef) -> dict[str, Any]:
    """Our own recordings must repeat from their seeds. Other data gets one-step errors, since simulators drift."""
    require_spaces_fit(dataset.header, describe_env(env), env.id)
    recorded = dataset.header.provenance.get("source") == "record" and dataset.header.actions_known
    if recorded and all(episode.seed() is not None for episode in dataset.episodes()):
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
    if not dataset.header.actions_known:
        return {"mode": "unavailable", "reason": "The actions are unknown."}
    stride = -(-sum(dataset.lengths) // _CHECKED_STEPS)
    places, blocks, passed = [], [], 0
    for stored in dataset.episodes():
        steps = np.arange(-passed % stride, len(stored), stride)
        passed += len(stored)
        if len(steps):
            episode = stored.read()
            steps = steps[steps < len(episode) - episode.final_estimated]
            states = columns(episode.observations).astype(float)
            blocks.append((states[steps], episode.actions[steps], states[steps + 1]))
            places += [(stored.index, int(step)) for step in steps]
    states, actions, successors = map(np.concatenate, zip(*blocks, strict=True))
    physics = Physics(env)
    outcome = physics.step(states, actions) if places and states.shape[1] == physics.starts.shape[1] else None
    if outcome is None or not physics.trusted.any():
        return {"mode": "unavailable", "reason": f"The state of {env.id} cannot be restored from an observation."}
    errors = np.nan_to_num(abs(outcome.successors - successors)[:, physics.trusted].max(axis=1), nan=_BROKEN)
    episode_index, step = places[int(errors.argmax())]
    return {
        "mode": "one_step",
        "steps": len(errors),
        "error_median": float(np.median(errors)),
        "error_p99": float(np.quantile(errors, 0.99)),
        "error_max": float(errors.max()),
        "worst": {"episode": episode_index, "step": step},
    }


def training_fault(dataset: Dataset, env: EnvRef) -> str | None:
    """What `train` would say on comparing the first episodes with the simulator."""
    header, count = dataset.header, int(np.searchsorted(np.cumsum(dataset.lengths), _CHECKED_STEPS)) + 1
    episodes = [stored.read() for stored in itertools.islice(dataset.episodes(), count)]
    both = header.observation_space, header.action_space
    fault = simulator_fault(Demos(episodes, *both, header.env, header.provenance, header.actions_known), Physics(env))
    return fault and fault.replace("\n", " ")
