"""Small environments, demonstrations and learners that the library's tests share."""

import functools

import gymnasium
import numpy as np
import pytest
from gymnasium import spaces

import eairl
from eairl.settings import merge


class Clock(gymnasium.Env):
    """It shows its episode's random tag and the time. Action 1 is paid 1, and ends the episode if `can_end`."""

    observation_space = spaces.Box(0, 1000, (2,))
    action_space = spaces.Discrete(2)

    def __init__(self, can_end=False, breaks_at=None):
        self.can_end, self.breaks_at = can_end, breaks_at

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.shown = np.array([self.np_random.random(), 0], np.float32)
        return self.shown, {}

    def step(self, action):
        self.shown[1] += np.nan if self.shown[1] == self.breaks_at else 1  # in place, as careless environments do
        return self.shown, float(action), self.can_end and action == 1, False, {}


class Corridor(gymnasium.Env):
    """Dict observations, and choices that start at -1. `clutter` adds columns in front of the others."""

    action_space = spaces.Discrete(3, start=-1)

    def __init__(self, clutter=0):
        self.clutter = {"clutter": np.zeros(clutter, np.float32)} if clutter else {}
        parts = {key: spaces.Box(-1, 1, value.shape) for key, value in self.clutter.items()}
        self.observation_space = spaces.Dict(parts | {"place": spaces.Box(-9, 9, (1,)), "side": spaces.Discrete(2)})

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.place = self.np_random.uniform(-1, 1)
        return self.step(0)[0], {}

    def step(self, action):
        assert self.action_space.contains(action)
        self.place += 0.25 * action
        seen = {"place": np.array([self.place], np.float32), "side": int(self.place > 0)}
        return self.clutter | seen, -abs(self.place), False, False, {}


gymnasium.register("tests/Clock-v0", Clock, max_episode_steps=5)
gymnasium.register("tests/Corridor-v0", Corridor, max_episode_steps=10)

EXPERTS = {
    "Pendulum-v1": lambda seen: [np.sin(3 * seen[2])],
    "eairl/PointMazeRight-v0": lambda seen: [-0.3, 0.5 - seen[1]],
    "CartPole-v1": lambda seen: int(seen[2] > 0),  # it falls within a hundred steps
    "tests/Clock-v0": lambda seen: 1,
    "tests/Corridor-v0": lambda seen: -1 if seen["side"] else 1,
}
TINY = {"steps": 512, "ppo": {"envs": 8, "rollout": 16, "minibatch": 64, "epochs": 1, "hidden": [16]}}
TINY_OPTIMISER = {"search": {"restarts": 1, "scouts": 0, "trial": 0.5}}
TINY_TRAIN = {
    "discriminator": {"updates": 1, "batch": 32, "hidden": [16]},
    "empowerment": {"updates": 1, "batch": 32, "hidden": [16], "refresh": 3},
    "retraining": TINY | TINY_OPTIMISER,
    "bc": {"batch": 2},
}


@pytest.fixture(scope="session")
def demos_of():
    return functools.cache(lambda env: eairl.record(EXPERTS[env], env, 4, threads=1))


@pytest.fixture(scope="session")
def learn(demos_of):
    """Four rounds of `expert`, of a method, or of a transfer of the `Reward` given."""

    def run(learner, env="Pendulum-v1", settings=None, demos=None, threads=1, **options):
        if isinstance(learner, str) and learner != "expert":
            demos = demos or demos_of(eairl.env_ref(env).id)
            return eairl.train(demos, learner, env, merge(TINY, TINY_TRAIN, settings or {}), threads=threads, **options)
        optimise = eairl.train_expert if learner == "expert" else functools.partial(eairl.transfer, learner)
        return optimise(env, merge(TINY, TINY_OPTIMISER, settings or {}), threads=threads, **options)

    return run


@pytest.fixture(scope="session")
def pendulum_reward(learn):
    return learn("airl_sa").reward


@pytest.fixture
def saved_bytes(tmp_path):
    """The files of a result's policy and reward."""

    def read(result):
        models = [model for model in (result.policy, result.reward) if model is not None]
        for index, model in enumerate(models):
            model.save(tmp_path / f"model{index}")
        return [(tmp_path / f"model{index}").read_bytes() for index in range(len(models))]

    return read
