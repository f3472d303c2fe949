"""Any other Gymnasium environment. Once its steps prove slow, its copies are shared out among processes."""

import itertools
import pickle
import random
import statistics
import threading
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Any

import gymnasium
import numpy as np
from gymnasium.wrappers import OrderEnforcing, TimeLimit

from eairl.envs.gymnasium_copies import Copies
from eairl.envs.naming import layout_of
from eairl.envs.reference import EnvRef
from eairl.envs.task import Simulator
from eairl.envs.worker import Worker, can_fork

_SECONDS_BEFORE_FORKING = 0.1  # a fork takes about a tenth of this, so a short-lived batch does without
_LEAST_SECONDS_A_SHARE = 5e-4  # several times what it costs to send a worker its actions and hear back


class GymnasiumSimulator(Simulator):
    """A copy moves to a worker with its whole state, so results do not depend on whether or when it does."""

    def __init__(self, make: Callable[[], gymnasium.Env], ref: EnvRef, count: int, threads: int = 1) -> None:
        running, self._randomness = set(threading.enumerate()), _global_randomness()
        self.envs = [_without_checks(make()) for _ in range(count)]  # out of date where a worker has taken over
        first = self.envs[0]
        self.count, self.observation_space, self.action_space = count, first.observation_space, first.action_space
        self.layout = layout_of(first, ref.id)
        self._observations = np.zeros((count, self.layout.observation_size))
        self._own = Copies(self.envs, ref)
        self._workers: list[tuple[slice, Worker]] = []
        stays_here = not first.metadata.get("fork_safe", True) or not running.issuperset(threading.enumerate())
        self._most_shares = 1 if stays_here else min(threads, count)
        self._step_times: list[float] = []
        self._time_taken = 0.0

    def reset(self, copies: np.ndarray, seeds: Sequence[int]) -> None:
        def of_share(share: slice) -> tuple[list[int], list[int]]:
            places = np.flatnonzero((share.start <= copies) & (copies < share.stop))
            return (copies[places] - share.start).tolist(), [seeds[place] for place in places.tolist()]

        asked = [(share, worker, of_share(share)) for share, worker in self._workers]
        for _, worker, (theirs, their_seeds) in asked:
            if theirs:
                worker.call("reset", theirs, their_seeds)
        own, own_seeds = of_share(slice(0, len(self._own.envs)))
        if own:
            self._observations[own] = self._own.reset(own, own_seeds)
        for share, worker, (theirs, _) in asked:
            if theirs:
                self._observations[share][theirs] = worker.result()

    def step(self, actions: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        typed, started = actions.astype(self.action_space.dtype), time.perf_counter()
        for share, worker in self._workers:
            worker.call("step", typed[share])
        results: Any = self._own.step(typed[: len(self._own.envs)])
        if self._workers:
            results = map(np.concatenate, zip(results, *(worker.result() for _, worker in self._workers), strict=True))
        elif self._most_shares > 1:
            self._consider_workers(time.perf_counter() - started)
        self._observations[:], rewards, terminated, truncated = results
        return rewards, terminated, truncated

    def _consider_workers(self, seconds: float) -> None:
        self._step_times.append(seconds)
        self._time_taken += seconds
        if self._time_taken < _SECONDS_BEFORE_FORKING or len(self._step_times) < 3:
            return
        shares = min(self._most_shares, int(statistics.median(self._step_times) / _LEAST_SECONDS_A_SHARE))
        self._step_times, self._time_taken = [], 0.0
        # Each worker would repeat the others' draws from a global generator.
        if shares > 1 and _global_randomness() == self._randomness and can_fork():
            self._share_out(shares)

    def _share_out(self, shares: int) -> None:
        ref, edges = self._own.ref, [self.count * share // shares for share in range(shares, 0, -1)]
        with suppress(OSError):  # no more processes to be had: the rest stay here
            for stop, start in itertools.pairwise(edges):
                self._workers.insert(0, (slice(start, stop), Worker(Copies(self.envs[start:stop], ref), ref.id)))
                self._own = Copies(self.envs[:start], ref)
        self._most_shares = 1

    def observe(self) -> np.ndarray:
        return self._observations.copy()

    def close(self) -> None:
        for _, worker in self._workers:
            worker.close()
        self._own.close()


def _without_checks(env: gymnasium.Env) -> gymnasium.Env:
    """The batch resets before it steps, and keeps the same time limit itself."""
    while isinstance(env, gymnasium.Wrapper) and type(env) in (TimeLimit, OrderEnforcing):
        env = env.env
    return env


def _global_randomness() -> bytes:
    return pickle.dumps((np.random.get_state(legacy=False), random.getstate()))
