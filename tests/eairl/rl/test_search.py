import pytest

from eairl.rl.search import Search


def test_restarts_spend_their_trials_and_keep_a_policy_that_had_the_whole_budget(learn, pendulum_reward):
    policies = []
    settings = {"search.restarts": 2, "search.scouts": 1, "search.trial": 0.5}
    result = learn(pendulum_reward, settings=settings, on_progress=lambda now: policies.append(now.policy))
    assert result.env_steps == result.curve[-1]["steps"] == 512 + 2 * 256
    assert len(set(policies)) == 3
    assert result.policy.standardiser.count == 512


class Candidate:
    """Its policy is what it earns a round, and that is no guide in its first half."""

    round_steps, total_steps = 1, 16

    def __init__(self, earning):
        self.policy, self.steps = earning, 0

    def advance(self):
        self.steps += 1
        self.earning = self.policy if self.steps > 4 else -100 * self.policy
        return {"return_mean": -self.policy}


@pytest.mark.parametrize("earnings", [(3, 1, 2), (-2, -1, -3), (1, 2, 3)])
def test_the_candidate_that_earns_most_late_in_its_trial_goes_on(earnings):
    search = Search(tuple(map(Candidate, earnings)), trial=0.5)
    while search.steps < search.total_steps:
        search.advance()
    assert search.policy == max(earnings)
    assert [candidate.steps for candidate in search.candidates] == [16 if e == max(earnings) else 8 for e in earnings]
