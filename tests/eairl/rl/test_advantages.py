import numpy as np
import pytest

from eairl.rl.advantages import advantages, centred_rewards


def test_advantages_bootstrap_through_a_time_limit_and_not_through_a_true_end():
    """Three copies with the same numbers. In step 1 the second meets a time limit, and the third a true end."""
    rewards, values, next_values = (np.tile(row, (3, 1)).T for row in ([1.0, 2, 3], [4.0, 2, 6], [2.0, 8, 10]))
    ended, terminated = np.zeros((2, 3, 3), bool)
    ended[1, 1:] = terminated[1, 2] = True
    # The surprises are -2, 4 (or 0 at the true end) and 2; each carries back at γλ = 0.25.
    found = advantages(rewards, values, next_values, terminated, ended, gamma=0.5, gae_lambda=0.5)
    assert found.T.tolist() == [[-0.875, 4.5, 2], [-1, 4, 2], [-2, 0, 2]]


@pytest.mark.parametrize(("absorbing", "at_the_end"), [(0, 1 - 2 * 3), (2, 1), (5, 1 + 3 * 3)])
def test_a_true_end_is_paid_the_centred_absorbing_steps_after_it(absorbing, at_the_end):
    rewards, terminated = np.array([1.0, 2, 3]), np.array([False, False, True])
    assert centred_rewards(rewards, terminated, absorbing, gamma=0.75).tolist() == [-1, 0, at_the_end]
