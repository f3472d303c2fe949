"""How close `record` and `train` come to bare `mujoco.batch` stepping.

`record` and `train` are timed as whole calls of their Python functions, with building the model but without imports or
files. The bare figure replays a sample of that same call's steps, from the same states with the same actions, on the
same model, copies and threads, and times nothing but `Batch.step`. For `record`, only the steps that end up in
the dataset count.

Off the batched path, a batch of copies is timed from its making to its closing, on one thread and on two. The slow
environment spends 1 ms of processor time in Python on each step. `--set physics.only=gymnasium` times only these.
"""

import itertools
import statistics
import time
from collections.abc import Callable
from contextlib import closing
from functools import partial
from typing import NamedTuple
from unittest import mock

import gymnasium
import mujoco.batch
import numpy as np
from gymnasium.envs.classic_control import CartPoleEnv

import eairl
from benchmarks import experts
from benchmarks.measuring import Row, row, seconds
from eairl.envs import make_batch
from eairl.envs.mujoco_simulator import MujocoSimulator
from eairl.threads import thread_count

_RECORDED = (experts.CHEETAH, experts.ANT, "Swimmer-v5", "Hopper-v5", "Ant-v5")
_RECORD_SHARE, _TRAIN_SHARE = 0.8, 0.6
_SAMPLE_EVERY = 7
_COPIES, _SPEED_UP = 32, 1.8


class _Sample(NamedTuple):
    simulator: MujocoSimulator
    state: np.ndarray
    actions: np.ndarray
    next_positions: np.ndarray


def measure(train_steps: int = 400_000, only: str = "") -> list[Row]:
    rows = _gymnasium_rows()
    if only == "gymnasium":
        return rows
    for env in _RECORDED:
        record = partial(_record, eairl.Policy.load(experts.expert(env)), env)
        rows.append(_against_bare(f"`record` of 20 episodes on {env}", record, _RECORD_SHARE, repeats=3))
    train = partial(_train, eairl.load_demos(experts.demos(experts.ANT)), train_steps)
    name = f"`train --method eairl` for {train_steps:,} steps on {experts.ANT}"
    return [*rows, _against_bare(name, train, _TRAIN_SHARE, repeats=1)]


class _SlowCartPole(CartPoleEnv):
    def step(self, action: int) -> tuple:
        until = time.thread_time() + 1e-3
        while time.thread_time() < until:
            pass
        return super().step(action)


def _gymnasium_rows() -> list[Row]:
    gymnasium.register("SlowCartPole-v0", _SlowCartPole, max_episode_steps=500)
    rows = []
    for env, rounds, target in (("SlowCartPole-v0", 200, _SPEED_UP), ("CartPole-v1", 4000, 0.95)):
        paces = [[rounds * _COPIES / seconds(partial(_wander, env, rounds, t)) for t in (1, 2)] for _ in range(3)]
        one, two = map(statistics.median, zip(*paces, strict=True))
        value = f"{two / one:.2f}× ({two:,.0f} against {one:,.0f} steps a second)"
        met = two >= target * one if thread_count() > 1 else None
        rows.append(row(f"{env} on two threads, against one", value, f"{target}×", met, one=one, two=two))
    return rows


def _wander(env: str, rounds: int, threads: int) -> None:
    with closing(make_batch(env, _COPIES, threads=threads)) as batch:
        batch.reset()
        for actions in np.random.default_rng(0).integers(2, size=(rounds, _COPIES)):
            batch.step(actions)


def _record(policy: eairl.Policy, env: str) -> int:
    return eairl.record(policy, env).steps


def _train(demos: eairl.Demos, steps: int) -> int:
    return eairl.train(demos, "eairl", settings={"steps": steps}).env_steps


def _against_bare(name: str, job: Callable[[], int], target: float, repeats: int) -> Row:
    """`job` returns its number of steps."""
    ours, bare = map(statistics.median, zip(*(_paces(job) for _ in range(repeats)), strict=True))
    value = f"{ours / bare:.0%} ({ours:,.0f} against {bare:,.0f} steps a second)"
    return row(f"{name}, against bare stepping", value, f"{target:.0%}", ours >= target * bare, ours=ours, bare=bare)


def _paces(job: Callable[[], int]) -> tuple[float, float]:
    samples: list[_Sample] = []
    step, calls, steps = MujocoSimulator.step, itertools.count(), []

    def sampling(simulator: MujocoSimulator, actions: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        if next(calls) % _SAMPLE_EVERY:
            return step(simulator, actions)
        state, outcome = simulator.state.copy(), step(simulator, actions)
        samples.append(_Sample(simulator, state, actions.copy(), simulator.qpos.copy()))
        return outcome

    with mock.patch.object(MujocoSimulator, "step", sampling):
        taken = seconds(lambda: steps.append(job()))
    return steps[0] / taken, _bare_pace(samples)


def _bare_pace(samples: list[_Sample]) -> float:
    like = samples[0].simulator
    batch = mujoco.batch.Batch(like.model, like.count, min(thread_count(), like.count))
    controls, positions, step = batch.bind("ctrl"), batch.bind("qpos"), partial(batch.step, nstep=like.task.frame_skip)
    taken = 0.0
    for sample in samples:
        batch.state[:] = sample.state
        controls[:] = sample.actions
        taken += seconds(step)
        np.testing.assert_allclose(positions, sample.next_positions, atol=1e-6, err_msg="The replay went elsewhere")
    return len(samples) * like.count / taken
