import copy

import numpy as np
import pytest
import torch

from eairl.rl.adam import Adam
from eairl.rl.networks import MLP, as_tensor


@pytest.mark.parametrize("max_norm", [None, 0.5])
def test_takes_the_steps_of_torchs_adam(max_norm):
    rng = np.random.default_rng(0)
    ours = MLP(3, [8], 2, rng)
    theirs, start = copy.deepcopy(ours), copy.deepcopy(ours)
    our_adam, their_adam = Adam(ours.parameters(), max_norm), torch.optim.Adam(theirs.parameters())
    for step, rows in enumerate(as_tensor(rng.standard_normal((30, 16, 3)))):
        their_adam.param_groups[0]["lr"] = learning_rate = 0.02 * (1 - step / 30)
        our_adam.minimise((ours(rows) - rows[:, :2]).square().mean(), learning_rate)
        their_adam.zero_grad()
        (theirs(rows) - rows[:, :2]).square().mean().backward()
        if max_norm:
            torch.nn.utils.clip_grad_norm_(theirs.parameters(), max_norm)
        their_adam.step()
    torch.testing.assert_close(ours.state_dict(), theirs.state_dict())
    assert (ours.weights[0] - start.weights[0]).abs().max() > 0.1
