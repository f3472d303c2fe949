"""Recording and evaluating."""

import gymnasium
import numpy as np
import pytest

import eairl
from eairl.evaluation import evaluation_episodes, score

ENDING = eairl.EnvRef(id="tests/Clock-v0", kwargs={"can_end": True})


def test_experts_share_the_episodes_and_each_episode_stops_at_its_own_end():
    demos = eairl.record([lambda seen: int(seen[1] == 1), lambda seen: 0], ENDING, 5)
    assert [(len(episode), episode.terminated) for episode in demos.episodes] == [(2, True)] * 3 + [(5, False)] * 2
    assert len({episode.seed for episode in demos.episodes}) == 5
    for episode in demos.episodes:
        assert episode.observations.tolist() == [[episode.observations[0, 0], t] for t in range(len(episode) + 1)]
    assert demos.return_mean == 3 / 5
    assert eairl.record(lambda seen: 0, ENDING, 1, true_reward=False).return_mean is None


def test_actions_are_stored_as_applied():
    demos = eairl.record([lambda seen: 9.0, lambda seen: 2.0], "Pendulum-v1", 3)
    assert (demos.episodes[0].actions == 2).all()
    assert demos.provenance["notes"][0].startswith("400 of the expert's 600 actions lay beyond the bounds")


def test_failures_are_spread_and_lose_their_aim_in_the_first_third():
    sound, mixed = (eairl.record(lambda seen: 0.5, "Pendulum-v1", 9, failures=count) for count in (0, 3))
    failed = [number for number, episode in enumerate(mixed.episodes) if (episode.actions != 0.5).any()]
    assert [number // 3 for number in failed] == [0, 1, 2]
    for number, (ours, theirs) in enumerate(zip(mixed.episodes, sound.episodes, strict=True)):
        aimed = int((ours.actions == 0.5).sum())
        np.testing.assert_array_equal(ours.observations[: aimed + 1], theirs.observations[: aimed + 1])
        assert number not in failed or (aimed < 67 and 5 < len(np.unique(ours.actions)) < 50)
    with pytest.raises(eairl.EairlError, match="Cannot make 3 of 2 episodes fail"):
        eairl.record(abs, "Pendulum-v1", 2, failures=3)


def test_more_than_a_dataset_can_hold_is_refused_before_recording():
    with pytest.raises(eairl.EairlError, match="Record at most 250,000"):
        eairl.record(abs, "Pendulum-v1", 250_005)


@pytest.mark.parametrize(
    ("expert", "env", "message"),
    [
        (lambda seen: seen["angle"], "Pendulum-v1", "The expert failed: IndexError"),
        (lambda seen: [0, 0], "Pendulum-v1", "one action in Box"),
        (lambda seen: [np.nan], "Pendulum-v1", "Episode 0 has NaN"),
        (lambda seen: 2, "CartPole-v1", r"outside Discrete\(2\)"),
        ([abs] * 3, "Pendulum-v1", "Cannot share 2 episodes between 3 experts"),
    ],
)
def test_a_faulty_expert_is_named(expert, env, message):
    with pytest.raises(eairl.EairlError, match=message):
        eairl.record(expert, env, 2)


def test_evaluation_is_the_true_return_of_mean_actions_from_seeds_that_recording_never_uses(learn):
    policy, env, returns = learn("expert").policy, gymnasium.make("Pendulum-v1"), []
    seeds = [episode.seed for episode in evaluation_episodes(policy, "Pendulum-v1", 3)]
    for seed in seeds:
        observation, total = env.reset(seed=seed)[0], 0
        for _ in range(200):
            observation, reward, *_ = env.step(policy.act(observation[None])[0])
            total += reward
        returns.append(total)
    found = eairl.evaluate(policy, "Pendulum-v1", 3)
    assert (found.return_mean, found.return_std) == pytest.approx((np.mean(returns), np.std(returns)), rel=1e-3)
    assert min(seeds) >= 2**31 > max(episode.seed for episode in eairl.record(policy, "Pendulum-v1").episodes)
    with pytest.raises(eairl.EairlError, match="CartPole-v1 does not fit this policy"):
        eairl.evaluate(policy, "CartPole-v1")


def test_random_returns_are_repeatable_and_score_zero():
    random = eairl.evaluate(None, "Pendulum-v1")
    assert random == eairl.evaluate(None, "Pendulum-v1") and -1300 < random.return_mean < -1150
    assert (random.episodes, eairl.evaluate(None, "CartPole-v1").episodes) == (1000, 20)
    assert [score(value, random=-10, reference=30) for value in (-10, 0, 30)] == [0, 0.25, 1]
