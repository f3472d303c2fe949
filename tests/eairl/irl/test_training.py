import math
from dataclasses import replace

import numpy as np
import pytest
import torch

import eairl
from eairl.irl.expert_rows import ExpertRows
from eairl.irl.methods import METHODS
from eairl.rewards.demonstrations import plain_episodes
from eairl.rewards.formula import Formula

CORRIDOR = "tests/Corridor-v0"
BRISK = {
    "steps": 4096,
    "ppo": {"envs": 16, "learning_rate": 0.01, "epochs": 2, "gamma": 0.8, "gae_lambda": 0.9, "entropy": 0},
    "discriminator": {"learning_rate": 0.005, "updates": 4, "replay": 0.5, "log_policy_weight": 0.03},
    "bc.learning_rate": 0.02,
}


@pytest.mark.parametrize("method", METHODS)
def test_every_method_imitates_with_discrete_actions_and_dict_observations(learn, method):
    demos = eairl.record(lambda seen: -1 if seen["side"] else 1, CORRIDOR, 100)
    budget = BRISK | ({"steps": 12_288} if method == "airl_s" else {})  # blind to actions, it needs longer
    *_, result = results = [learn(method, CORRIDOR, budget, demos, seed=seed) for seed in range(3)]
    random = eairl.evaluate(None, CORRIDOR).return_mean
    found = np.median([eairl.evaluate(each.policy, CORRIDOR).return_mean for each in results])
    assert (result.reward is not None) == METHODS[method].learns_reward
    assert all(math.isfinite(result.curve[-1][figure]) for figure in ("policy_entropy", "state_distance"))
    assert ("discriminator_accuracy" in result.curve[-1]) == (method not in ("bc", "eairl_plus"))
    assert (found - random) / (demos.return_mean - random) > 0.7


def test_state_only_airl_does_not_see_actions(learn):
    assert learn("airl_s").reward.inputs == ("cos", "sin", "speed")
    assert learn("airl_sa").reward.inputs == ("cos", "sin", "speed", "torque")


@pytest.mark.parametrize("method", ["eairl", "airl_s"])
def test_any_imitator_can_be_given_a_formula(learn, method):
    plain, formula = (learn(method, settings={"formula.enabled": on}).reward for on in (False, True))
    assert isinstance(formula, Formula) and not isinstance(plain, Formula)


@pytest.mark.parametrize("method", ["gail", "airl_sa"])
def test_a_setting_starts_a_published_method_at_the_clone(learn, method):
    demos = eairl.record(lambda seen: -1 if seen["side"] else 1, CORRIDOR, 100)
    frozen = {"ppo.learning_rate": 1e-9, "bc.learning_rate": 0.05}
    random, cloned = (learn(method, CORRIDOR, frozen | {"start": start}, demos) for start in ("random", "clone"))
    returns = [eairl.evaluate(each.policy, CORRIDOR).return_mean for each in (random, cloned)]
    assert returns[0] < 2 * demos.return_mean and returns[1] > 1.3 * demos.return_mean


def test_expert_rows_pair_steps_within_episodes_and_mark_true_ends_alone():
    env = eairl.env_ref("tests/Clock-v0", {"can_end": True})
    demos = eairl.record([lambda seen: int(seen[1] == 2), lambda seen: 0], env, 4)
    rng = np.random.default_rng(0)
    expert = ExpertRows(plain_episodes(demos, env)[0], rng)
    assert expert.terminated_share == 2 / 16
    rows = expert.sample(200, rng)
    torch.testing.assert_close(rows.next_observations, rows.observations + torch.tensor([0, 1]))
    torch.testing.assert_close(rows.terminated, rows.actions[:, 1])


def test_bad_input_is_refused_before_training(demos_of):
    demos = demos_of("Pendulum-v1")
    holed = replace(demos.episodes[1], actions=np.where(np.arange(200)[:, None] == 7, np.nan, 0))
    for arguments, message in [
        ((demos, "airl"), "Unknown method 'airl'. Did you mean"),
        ((demos, "gail", "CartPole-v1"), "3 observation columns against 4"),
        ((replace(demos, env=None),), "do not name their environment"),
        ((replace(demos, episodes=[demos.episodes[0], holed]),), "(?i)episode 1.*step 7"),
        ((demos, "eairl", None, {"reward.inputs": ["sped"]}), "Did you mean 'speed'"),
        ((demos, "airl_s", None, {"reward.inputs": ["torque"]}), "column in reward.inputs 'torque'"),
    ]:
        with pytest.raises(eairl.EairlError, match=message):
            eairl.train(*arguments, on_progress=lambda _: pytest.fail("Training began."))
