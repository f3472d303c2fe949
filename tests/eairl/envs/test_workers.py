"""Gymnasium environments off the batched path: slow ones in several processes, and their mistakes named."""

import os
import signal
import subprocess
import sys
from contextlib import closing

import gymnasium
import numpy as np
import psutil
import pytest
from gymnasium import spaces

import eairl
from eairl.envs import gymnasium_simulator, make_batch

linux_only = pytest.mark.skipif(sys.platform != "linux", reason="workers are forked only on Linux")


class Walk(gymnasium.Env):
    """A noisy walk that pays the id of the process that steps it. `fault` is called at the tenth step."""

    observation_space = spaces.Dict(place=spaces.Box(-99, 99, (1,)), side=spaces.Discrete(2))
    action_space = spaces.Box(-1, 1, (1,))

    def __init__(self, fault=None, global_noise=False, fork_safe=True, folder=None):
        self.fault, self.global_noise, self.folder, self.steps = fault, global_noise, folder, 0
        self.metadata = {"render_modes": [], "fork_safe": fork_safe}

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.place = self.np_random.normal(size=1)
        return {"place": self.place, "side": 0}, {}

    def step(self, action):
        self.steps += 1
        self.place = self.place + action + (np.random if self.global_noise else self.np_random).normal()
        result = {"place": self.place, "side": self.steps % 2}, os.getpid(), abs(self.place[0]) > 2, False, {}
        return self.fault(result) if self.fault and self.steps == 10 else result

    def close(self):
        if self.folder:
            (self.folder / f"{os.getpid()}-{id(self)}").touch(exist_ok=False)


@pytest.fixture
def walk(users_folder, monkeypatch):
    """Every environment counts as slow."""
    monkeypatch.setattr(gymnasium_simulator, "_SECONDS_BEFORE_FORKING", 0)
    monkeypatch.setattr(gymnasium_simulator, "_LEAST_SECONDS_A_SHARE", 1e-9)

    def play(threads, **options):
        gymnasium.registry.pop("Walk-v0", None)
        gymnasium.register("Walk-v0", lambda: Walk(**options), max_episode_steps=7)
        with closing(make_batch("Walk-v0", 5, threads=threads)) as batch:
            batch.reset()
            steps = [(*batch.step(np.linspace(-1, 1, 5)[:, None]), batch.observations) for _ in range(30)]
        successors, processes, *rest = map(np.array, zip(*steps, strict=True))
        return [successors, *rest], set(processes[-1].astype(int).tolist())

    return play


@linux_only
@pytest.mark.parametrize("threads", [2, 3, 8])
def test_workers_give_the_same_bytes_close_their_copies_and_end(walk, threads, tmp_path):
    (alone, _), (shared, processes) = walk(1), walk(threads, folder=tmp_path)
    np.testing.assert_equal(shared, alone)
    assert len(processes) == min(threads, 5) and alone[1].any()
    assert [process for process in processes if psutil.pid_exists(process)] == [os.getpid()]
    assert len(list(tmp_path.iterdir())) == 5


@pytest.mark.parametrize("options", [{"global_noise": True}, {"fork_safe": False}])
def test_what_a_fork_would_spoil_stays_in_one_process(walk, options):
    assert walk(2, **options)[1] == {os.getpid()}


def test_a_quick_environment_stays_in_one_process(walk, monkeypatch):
    monkeypatch.setattr(gymnasium_simulator, "_LEAST_SECONDS_A_SHARE", 60)
    assert walk(2)[1] == {os.getpid()}


@pytest.mark.parametrize("threads", [1, pytest.param(2, marks=linux_only)])
@pytest.mark.parametrize(
    ("fault", "message"),
    [
        (lambda result: 1 / 0, "Walk-v0 failed in step: ZeroDivisionError"),
        (lambda result: result[:4], "must return five values"),
        (lambda result: (result[0], None, *result[2:]), "gave None as its reward"),
        (lambda result: (result[0], np.ones(2), *result[2:]), r"gave array\(.*\) as its reward"),
        (lambda result: ({}, *result[1:]), "does not fit its observation_space"),
    ],
)
def test_a_mistake_is_named_wherever_it_is_made(walk, threads, fault, message):
    here = os.getpid()
    with pytest.raises(eairl.EairlError, match=message):
        walk(threads, fault=lambda result: result if threads > 1 and os.getpid() == here else fault(result))


@linux_only
def test_a_workers_death_is_told(walk):
    here = os.getpid()
    with pytest.raises(eairl.EairlError, match="stepping Walk-v0 died"):
        walk(2, fault=lambda result: result if os.getpid() == here else os._exit(1))


@linux_only
def test_workers_end_when_their_parent_is_killed():
    script = "from eairl.envs.worker import Worker; kept = [Worker(0, ''), Worker(0, '')]; print(flush=True); input()"
    with subprocess.Popen([sys.executable, "-c", script], stdin=subprocess.PIPE, stdout=subprocess.PIPE) as parent:
        parent.stdout.readline()
        assert len(psutil.Process(parent.pid).children()) == 2
        parent.send_signal(signal.SIGKILL)
        parent.communicate(timeout=20)  # the workers hold its output open for as long as they live
