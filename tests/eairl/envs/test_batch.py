import numpy as np

import eairl
from eairl.envs import make_batch


def test_a_time_limit_is_not_a_true_end_and_both_keep_the_true_successor():
    batch = make_batch(eairl.env_ref("tests/Clock-v0", {"can_end": True}), 3)
    tags = batch.reset()[:, 0].copy()
    for _ in range(4):
        assert not batch.step(np.array([0, 0, 0])).ended.any()
    step = batch.step(np.array([0, 1, 0]))
    assert step.terminated.tolist() == [False, True, False] and step.ended.all()
    np.testing.assert_array_equal(step.next_observations, np.column_stack([tags, [5, 5, 5]]))
    assert (batch.observations[:, 1] == 0).all() and (batch.observations[:, 0] != tags).all()
    batch.step(np.array([1, 0, 0]))
    assert step.rewards.tolist() == [0, 1, 0]


def test_only_first_episodes_are_staggered():
    batch = make_batch(eairl.env_ref("Pendulum-v1", {"max_episode_steps": 8}), 4)
    batch.reset_staggered()
    ended = np.array([batch.step(np.zeros((4, 1))).ended for _ in range(16)])
    assert [(np.flatnonzero(column) + 1).tolist() for column in ended.T] == [[8, 16], [6, 14], [4, 12], [2, 10]]
