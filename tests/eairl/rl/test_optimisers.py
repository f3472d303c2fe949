import copy

import numpy as np
import pytest
import torch

from eairl.rl.networks import MLP, as_tensor
from eairl.rl.optimisers import Adam, Soap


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


def test_soap_crosses_a_narrow_valley_in_which_adam_is_slow():
    def loss_after(kind):
        rng = np.random.default_rng(0)
        rows = as_tensor(rng.standard_normal((256, 8)) * np.geomspace(1, 0.01, 8) @ np.linalg.qr(rng.random((8, 8)))[0])
        targets, model = rows @ as_tensor(rng.standard_normal((8, 2))), MLP(8, [], 2, rng)
        optimiser = kind(model.parameters())
        for step in range(200):
            optimiser.minimise(loss := (model(rows) - targets).square().mean(), 0.1 * (1 - step / 200))
        return loss.item()

    assert loss_after(Soap) < 0.01 * loss_after(Adam)
