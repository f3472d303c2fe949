"""Whole episodes from given seeds, for recording and evaluation."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import closing
from typing import Any

import numpy as np

from eairl.demos.data import Episode
from eairl.envs import BatchEnv, EnvRef, make_batch
from eairl.envs.making import batched_task

Actor = Callable[[np.ndarray], np.ndarray]
"""Flat observations (rows, columns) to the environment's actions (rows, ...)."""

_STEPS_IN_A_BATCH = 256_000  # bounds memory


def run_episodes(actor: Actor, env: EnvRef, seeds: Sequence[int], threads: int = 1) -> Iterator[Episode]:
    """An episode for each seed, with flat observations."""
    size = max(1, _STEPS_IN_A_BATCH // env.horizon()) if batched_task(env) else 20
    for first in range(0, len(seeds), size):
        some = seeds[first : first + size]
        with closing(make_batch(env, len(some), threads=threads)) as batch:
            yield from _run_batch(actor, batch, some)


def _run_batch(actor: Actor, batch: BatchEnv, seeds: Sequence[int]) -> Iterator[Episode]:
    first_observations = batch.reset(seeds)
    history: list[tuple[Any, ...]] = []
    finished = np.zeros(batch.count, bool)
    while not finished.all():
        actions = actor(batch.observations)
        step = batch.step(actions)
        history.append((actions, *step))
        finished |= step.ended
    actions, successors, rewards, terminated, ended = (np.array(column) for column in zip(*history, strict=True))
    for copy, seed in enumerate(seeds):
        length = int(ended[:, copy].argmax()) + 1
        observations = np.concatenate([first_observations[copy, None], successors[:length, copy]])
        taken, paid = actions[:length, copy].copy(), rewards[:length, copy].astype(np.float64)
        yield Episode(observations, taken, paid, bool(terminated[length - 1, copy]), seed)
