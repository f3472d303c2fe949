"""The same seed gives the same bytes, however many cores are used."""

import numpy as np
import pytest
import torch

import eairl
from eairl.irl.methods import METHODS
from eairl.threads import thread_count

MAZE = "eairl/PointMazeRight-v0"


@pytest.mark.parametrize("learner", ["expert", "transfer", *METHODS])
def test_learning_gives_the_same_bytes_at_1_2_and_4_threads(learn, saved_bytes, learner):
    settings = {"search.scouts": 1} if learner == "transfer" else {}
    learner = learn("airl_s", MAZE).reward if learner == "transfer" else learner
    one, two, four = (learn(learner, MAZE, settings, threads=threads) for threads in (1, 2, 4))
    assert saved_bytes(one) == saved_bytes(two) == saved_bytes(four)
    assert one.curve == two.curve == four.curve


def test_the_seed_matters_and_torchs_own_thread_count_and_seed_do_not(learn, saved_bytes):
    wide = {"steps": 2048, "ppo": {"envs": 64, "minibatch": 1024, "hidden": [64, 64]}}
    before, found = torch.get_num_threads(), []
    try:
        for torch_threads, seed in [(1, 0), (4, 0), (1, 1)]:
            torch.set_num_threads(torch_threads)
            torch.manual_seed(torch_threads)
            found.append(saved_bytes(learn("expert", settings=wide, seed=seed)))
            assert torch.get_num_threads() == torch_threads
    finally:
        torch.set_num_threads(before)
    assert found[0] == found[1] != found[2]


def test_physics_with_contacts_is_the_same_at_1_2_and_4_threads():
    env = eairl.env_ref("Ant-v5", {"max_episode_steps": 20})
    one, two, four = (
        np.concatenate([e.observations for e in eairl.record(lambda seen: seen[5:13], env, 5, threads=n).episodes])
        for n in (1, 2, 4)
    )
    assert one.tobytes() == two.tobytes() == four.tobytes()


def test_the_default_is_the_cores_that_the_process_is_allowed(monkeypatch):
    monkeypatch.setattr("os.process_cpu_count", lambda: 3)
    assert thread_count() == 3
    with pytest.raises(eairl.EairlError, match="between 1 and 1024"):
        thread_count(0)
