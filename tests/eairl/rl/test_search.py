import numpy as np
import pytest

import eairl
from eairl.envs import describe_env
from eairl.rl.race import Judgement, Lane, Race
from eairl.rl.settings import rl_settings
from eairl.rl.styles import styled, styles_for


class Candidate:
    """Its policy is its value after so many steps."""

    total_steps = 36

    def __init__(self, curve):
        self.curve, self.steps = curve, 0

    @property
    def policy(self):
        return self.curve(self.steps)

    def advance(self):
        self.steps += 1
        return {"return_mean": -self.policy}


def raced(*curves, judge=Judgement, watch=None, lanes=()):
    race = Race([Candidate(curve) for curve in curves], judge, 4, watch, lanes)
    while race.steps < race.total_steps:
        race.advance()
    return race.policy, [candidate.steps for candidate in race.candidates]


@pytest.mark.parametrize("values", [(3, 1, 2), (-2, -1, -3), (1, 2, 3)])
def test_the_budget_goes_to_the_candidate_that_is_ahead(values):
    policy, steps = raced(*(lambda _, value=value: value for value in values))
    assert (policy, steps) == (max(values), [36 if value == max(values) else 4 for value in values])


def test_one_that_is_behind_stays_while_it_could_catch_up():
    assert raced(lambda _: 5, lambda steps: steps, lambda _: 1, lambda _: 2) == (36, [12, 36, 4, 4])


def test_the_early_lead_of_a_scout_or_an_old_policy_does_not_end_the_race():
    def late_starter(steps):
        return max(steps - 6, 0)

    assert raced(late_starter, lambda _: 5) == (5, [4, 36])
    assert raced(late_starter, lambda _: 5, lanes=[Lane([0], 0.25)]) == (30, [36, 12])
    assert raced(lambda _: 1, lambda _: 5, lanes=[Lane([0], 0.5)]) == (5, [24, 36])


def test_a_judge_can_end_the_race():
    assert raced(lambda steps: steps, judge=lambda value: Judgement(value, value >= 9), watch=5) == (10, [10])


def test_every_candidate_gets_its_trial_and_the_winner_the_whole_budget(learn, pendulum_reward):
    policies = []
    settings = {"search.restarts": 2, "search.scouts": 1, "search.trial": 0.5}
    result = learn(pendulum_reward, settings=settings, on_progress=lambda now: policies.append(now.policy))
    assert result.env_steps == result.curve[-1]["steps"] >= 512 + 2 * 256
    assert len(set(policies)) == 3
    assert result.policy.standardiser.count == 512


def test_by_the_reward_a_transfer_is_never_worse_than_the_old_policy(learn):
    old = eairl.Policy(describe_env("Pendulum-v1").layout, [])
    old.network.biases[0].data[:] = 0.5

    def torque_of_1(observations, actions):
        return -abs(actions[:, 0] - 1)

    wrecking = {"ppo.learning_rate": 1.0}
    kept = learn(torque_of_1, settings=wrecking, start=old)
    assert kept.terms["new"]["total"] >= kept.terms["old"]["total"] > -0.2
    assert learn(torque_of_1, settings=wrecking | {"search.fresh": True}, start=old).terms["new"]["total"] < -0.2


def test_what_the_user_fixes_holds_in_every_style_and_ends_call_for_a_long_horizon():
    def discounts(name, settings=None):
        env = eairl.env_ref(name)
        styles, fixed = styles_for(env, np.random.default_rng(0), 1), rl_settings(env, settings).ppo
        return {styled(style, fixed, False).gamma for style in (*styles.restarts, styles.scout, styles.shaken)}

    assert min(discounts("eairl/Ring-v0")) < 0.98 < min(discounts("Walker2d-v5"))
    assert discounts("eairl/Ring-v0", {"ppo.gamma": 0.99}) == {0.99}
