"""An episode's length must not stand in for the reward."""

import numpy as np
import pytest
import torch

import eairl
from eairl.envs import describe_env
from eairl.rewards.network import NetworkReward

CARTPOLE = eairl.EnvRef(id="CartPole-v1", kwargs={"max_episode_steps": 200})
BUDGET = {"steps": 16_384, "ppo": {"envs": 16, "rollout": 32, "minibatch": 256, "epochs": 4, "hidden": [32]}}
BUDGET["ppo"] |= {"learning_rate": 0.01, "gamma": 0.95, "gae_lambda": 0.9, "entropy": 0}


def balances_for(result):
    return eairl.evaluate(result.policy, CARTPOLE, 5).length_mean


@pytest.mark.parametrize(("absorbing", "balances"), [(0, True), (1.5, False)])
def test_a_constant_reward_teaches_balance_unless_absorbing_steps_earn_more(learn, tmp_path, absorbing, balances):
    reward = NetworkReward(describe_env(CARTPOLE).layout, [], ["cart_pos"])
    torch.nn.init.zeros_(reward.network.weights[0])
    torch.nn.init.ones_(reward.network.biases[0])
    reward.absorbing.fill_(absorbing)
    reward.save(tmp_path / "reward.safetensors")
    length = balances_for(learn(eairl.Reward.load(tmp_path), CARTPOLE, BUDGET))
    assert length > 150 if balances else length < 75


@pytest.mark.parametrize(("absorbing", "balances"), [(False, True), (True, False)])
def test_a_discriminator_that_learns_nothing_teaches_balance_only_with_absorbing_states_off(learn, absorbing, balances):
    """GAIL then pays about log 2 a step. The demonstrations fall at once."""
    settings = BUDGET | {"discriminator.learning_rate": 1e-12, "reward.absorbing": absorbing}
    length = balances_for(learn("gail", CARTPOLE, settings, demos=eairl.record(lambda _: 0, CARTPOLE, 4)))
    assert length > 150 if balances else length < 75


@pytest.mark.parametrize("method", ["eairl", "airl_s"])
def test_the_saved_absorbing_reward_says_whether_the_expert_ends_its_episodes(learn, tmp_path, method):
    env = eairl.env_ref("tests/Clock-v0", {"can_end": True})

    def saved(action, absorbing=True):
        demos = eairl.record(lambda _: action, env, 8)
        learn(method, env, {"reward.absorbing": absorbing}, demos).reward.save(tmp_path / "reward.safetensors")
        return eairl.Reward.load(tmp_path).absorbing.item()

    assert saved(action=0) < -2 and saved(action=1) > 0
    assert saved(action=0, absorbing=False) == 0


def test_where_nothing_ended_an_end_pays_no_more_than_the_demonstrations(pendulum_reward, demos_of):
    episode = demos_of("Pendulum-v1").episodes[0]
    values = pendulum_reward.values(episode.observations[:-1], episode.actions)
    assert pendulum_reward.absorbing.item() <= np.quantile(values, 0.02)
