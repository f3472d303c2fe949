import numpy as np
import pytest
import torch

import eairl
from eairl.envs import make_batch
from eairl.rewards.reward import reward_in
from eairl.rewards.transfer import FrozenReward
from eairl.rl import ppo
from eairl.rl.expert import TrueReward
from eairl.rl.networks import one_torch_thread
from eairl.rl.rollout import Collector
from eairl.rl.settings import PPOSettings

CLOCK = eairl.EnvRef(id="tests/Clock-v0", kwargs={"can_end": True, "max_episode_steps": 3})


def collector_in(env, count):
    rng = np.random.default_rng(0)
    return Collector(make_batch(env, count, rng), rng)


def test_the_clipped_loss_and_which_rows_it_still_pushes():
    log_probs = torch.tensor([1.5, 1.5, 0.5, 0.5]).log().requires_grad_()
    loss = ppo.clipped_policy_loss(log_probs, torch.zeros(4), torch.tensor([2.0, -2, 2, -2]), clip=0.2)
    assert loss.item() == pytest.approx(-(2.4 - 3 + 1 - 1.6) / 4)
    assert torch.autograd.grad(loss, log_probs)[0].tolist() == pytest.approx([0, 0.75, -0.25, 0])


def test_a_rollout_never_pairs_observations_of_two_episodes():
    collector = collector_in(CLOCK, 4)
    rollout = collector.collect(eairl.Policy(collector.env.layout, []), 30)
    rows = rollout.transitions
    torch.testing.assert_close(rows.next_observations, rows.observations + torch.tensor([0, 1]))
    torch.testing.assert_close(rows.terminated, rows.actions[:, 1])
    assert 0 < rows.terminated.sum() < rollout.ended.sum()
    np.testing.assert_array_equal(rows.observations[4:, 1] == 0, rollout.ended[:-1].ravel())


@one_torch_thread()
def test_the_critic_bootstraps_from_true_successors(monkeypatch):
    collector, seen = collector_in(CLOCK, 4), {}
    learner = ppo.PPO(collector, TrueReward(collector), PPOSettings(envs=4, rollout=30), 120, collector.rng, 1)
    collect, advantages = collector.collect, ppo.advantages

    def check(rewards, values, next_values, terminated, ended, *discounts):
        rows = seen["rollout"].transitions
        expected = learner.critic(learner.policy.standardiser(rows.next_observations))
        np.testing.assert_allclose(next_values.ravel(), expected.ravel(), atol=1e-6)
        np.testing.assert_array_equal(terminated.ravel(), rows.terminated)
        seen["time_limits"] = (ended & ~terminated).sum()
        return advantages(rewards, values, next_values, terminated, ended, *discounts)

    monkeypatch.setattr(collector, "collect", lambda *args: seen.setdefault("rollout", collect(*args)))
    monkeypatch.setattr(ppo, "advantages", check)
    learner.advance()
    assert seen["time_limits"] > 0


@pytest.mark.parametrize("memory", [0.0, 0.9])
def test_noise_keeps_its_spread_whatever_its_memory_and_is_clipped_only_where_applied(memory):
    collector = collector_in("Pendulum-v1", 256)
    rollout = collector.collect(eairl.Policy(collector.env.layout, [], initial_std=0.5), 64, memory)
    noise = (rollout.samples - rollout.outputs).view(64, 256)
    assert noise.std().item() == pytest.approx(0.5, rel=0.05)
    assert (noise[1:] * noise[:-1]).mean().item() / noise.var().item() == pytest.approx(memory, abs=0.03)
    assert rollout.samples.abs().max() > 1
    torch.testing.assert_close(rollout.transitions.actions, rollout.samples.clamp(-1, 1))


@one_torch_thread()
def test_the_probability_ratio_starts_each_update_at_1(monkeypatch):
    collector, ratios = collector_in("Pendulum-v1", 8), []
    learner = ppo.PPO(collector, TrueReward(collector), PPOSettings(envs=8, epochs=1), 2048, collector.rng, 1)
    learner.policy.network.weights[-1].data *= 100  # so that its actions depend on how states are normalised
    loss = ppo.clipped_policy_loss
    monkeypatch.setattr(
        ppo, "clipped_policy_loss", lambda new, old, *rest: ratios.append((new - old).exp()) or loss(new, old, *rest)
    )
    for _ in range(5):
        learner.advance()
    assert len(ratios) == 4
    torch.testing.assert_close(torch.stack(ratios), torch.ones(4, 256), atol=1e-4, rtol=0)


def test_an_expert_learns_and_its_curve_counts_only_whole_episodes(learn):
    result = learn("expert", "tests/Clock-v0", {"steps": 2048, "ppo.learning_rate": 0.05, "ppo.gamma": 0.5})
    assert result.curve[0]["return_mean"] < 4 and result.curve[-1]["return_mean"] > 4.8
    assert eairl.evaluate(result.policy, result.env).return_mean == 5

    collector = collector_in("tests/Clock-v0", 5)
    returns = [collector.collect(result.policy, 1) and collector.monitor.return_mean() for _ in range(6)]
    assert returns == [None, None, None, None, 5, 5]


def trained(rounds, start=None, reward=None, **settings):
    """A learner on the pendulum, and the metrics of its rounds."""
    collector = collector_in("Pendulum-v1", 16)
    source = TrueReward(collector) if reward is None else FrozenReward(reward_in(reward, collector.env.layout, ""))
    settings = PPOSettings(envs=16, minibatch=128, hidden=[16], **settings)
    with one_torch_thread():
        learner = ppo.PPO(collector, source, settings, rounds * 512, collector.rng, 1, start)
        return learner, [learner.advance() for _ in range(rounds)]


def test_noise_with_a_final_size_falls_evenly_to_it():
    _, rounds = trained(5, initial_std=0.9, final_std=0.4)
    sizes = np.exp([each["policy_entropy"] for each in rounds]) / np.sqrt(2 * np.pi * np.e)
    assert sizes == pytest.approx([0.9, 0.8, 0.7, 0.6, 0.5], abs=1e-4)


def test_a_learning_rate_that_is_too_high_is_cut_until_the_policy_moves_as_asked():
    def later_change(**settings):
        return np.median([each["policy_change"] for each in trained(24, learning_rate=0.1, **settings)[1][12:18]])

    assert later_change(policy_change=0.002) < 0.004 < later_change()


def test_the_bound_penalty_keeps_the_means_near_the_bounds():
    def mean_action(penalty):
        learner, _ = trained(30, reward=lambda _, actions: actions[:, 0], learning_rate=0.02, bound_penalty=penalty)
        return learner.policy.outputs(learner.collector.env.observations).mean()

    assert 0.9 < mean_action(1) < 1.3 < mean_action(0)


def test_an_old_policy_keeps_its_units_except_in_a_column_that_has_left_them():
    old = eairl.Policy(collector_in("Pendulum-v1", 1).env.layout, [16])
    old.standardiser.update(torch.tensor([[-1.0, -2, 0], [1, 2, 0]]))
    variance = trained(3, start=old)[0].policy.standardiser.variance
    assert variance[:2].tolist() == [1, 4] and variance[2] > 1
