"""A stock id on the batched path is Gymnasium's own environment, step for step."""

import gymnasium
import numpy as np
import pytest

import eairl
from eairl.envs import make_batch
from eairl.envs.quiet import quiet_loading
from eairl.envs.registry import TASKS

STOCK = ["Pendulum-v1", "HalfCheetah-v5", "Swimmer-v5", "Hopper-v5", "Walker2d-v5", "Ant-v5"]


def test_every_stock_id_is_compared():
    assert {name for name in TASKS if gymnasium.spec(name).entry_point != "eairl.envs.single:TaskEnv"} == set(STOCK)


@pytest.mark.parametrize("name", STOCK)
def test_agrees_with_gymnasium(name):
    with quiet_loading():
        theirs = [gymnasium.make(name) for _ in range(3)]
    ours, rng = make_batch(name, 3, threads=2), np.random.default_rng(0)
    assert ours.horizon == theirs[0].spec.max_episode_steps
    assert ours.simulator.observation_space == theirs[0].observation_space
    assert ours.simulator.action_space == theirs[0].action_space

    simulator, space, ends = ours.simulator, theirs[0].action_space, 0
    np.testing.assert_array_equal(ours.reset([0, 1, 2]), [env.reset(seed=i)[0] for i, env in enumerate(theirs)])
    for time in range(150):
        actions = rng.uniform(1.2 * space.low, 1.2 * space.high, (3, *space.shape)).astype(np.float32)
        rewards, terminated, _ = simulator.step(actions)
        expected = list(zip(*(env.step(action) for env, action in zip(theirs, actions, strict=True)), strict=True))
        np.testing.assert_allclose(simulator.observe(), expected[0], rtol=0, atol=1e-6 if name == STOCK[0] else 0)
        np.testing.assert_allclose(rewards, expected[1], atol=1e-6)
        np.testing.assert_array_equal(terminated, expected[2])
        for copy in np.flatnonzero(terminated):
            ends += 1
            simulator.reset(np.array([copy]), [time])
            np.testing.assert_array_equal(simulator.observe()[copy], theirs[copy].reset(seed=time)[0])
    assert bool(ends) == (name in ("Hopper-v5", "Walker2d-v5", "Ant-v5"))


def test_a_keyword_argument_reaches_gymnasiums_own_class():
    (episode,) = eairl.record(lambda _: [0.0], eairl.env_ref("Pendulum-v1", {"g": 0.0}), 1).episodes
    assert np.ptp(episode.observations[:, 2]) == 0
