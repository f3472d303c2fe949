"""A user's own measure of success, budgets, and tasks that have no reward."""

import numpy as np
import pytest

import eairl
from eairl.envs import require_true_reward
from eairl.envs.budgets import task_settings
from eairl.envs.stock import ASSETS
from eairl.rl.settings import RLSettings

CORRIDOR = "tests/Corridor-v0"


def test_success_is_the_mean_over_the_episodes_and_sees_raw_observations(users_folder):
    assert eairl.evaluate(None, CORRIDOR, 4).success is None
    ends = []

    def ends_right(episode):
        ends.append(episode.observations["place"][-1, 0])
        return ends[-1] > 0

    eairl.register_task(CORRIDOR, success=ends_right)
    assert 0 < eairl.evaluate(None, CORRIDOR, 10).success == np.mean(np.array(ends) > 0) < 1
    assert eairl.evaluate(None, CORRIDOR, 2, success=len).success == 10


def test_no_learner_sees_success(users_folder, learn):
    eairl.register_task(CORRIDOR, success=lambda episode: pytest.fail("A learner asked."))
    assert learn(learn("airl_s", CORRIDOR).reward, CORRIDOR).env_steps


@pytest.mark.parametrize("value", [None, "yes", np.nan, [True, False]])
def test_a_success_that_is_no_number_is_refused(value):
    with pytest.raises(eairl.EairlError, match="success must give"):
        eairl.evaluate(None, CORRIDOR, 1, success=lambda episode: value)


class Unpaid(eairl.MujocoTask):
    xml, horizon = ASSETS / "inverted_pendulum.xml", 5


def test_a_task_without_a_reward_has_unknown_returns(users_folder):
    eairl.register_task("Unpaid-v0", Unpaid(), success=len)
    result = eairl.evaluate(None, "Unpaid-v0", 2)
    assert (result.return_mean, result.return_std, result.success) == (None, None, 5)
    assert eairl.record(lambda _: [0.0], "Unpaid-v0", 2).return_mean is None
    require_true_reward(eairl.env_ref("Hopper-v5"))
    with pytest.raises(eairl.EairlError, match="Unpaid-v0 has no reward"):
        require_true_reward(eairl.env_ref("Unpaid-v0"))


@pytest.mark.parametrize(("name", "task"), [(CORRIDOR, None), ("Unpaid-v0", Unpaid())])
def test_any_environment_can_have_budgets(users_folder, name, task):
    eairl.register_task(name, task, budgets=eairl.Budgets(rl={"steps": 12_345}))
    assert task_settings(RLSettings, name, "rl").steps == 12_345


@pytest.mark.parametrize(
    ("name", "options", "message"),
    [
        ("Absent-v0", {}, "not registered"),
        ("Unpaid-v0", {"task": Unpaid}, "takes an instance"),
        (CORRIDOR, {"budgets": {"steps": 5}}, "must be an eairl.Budgets"),
        ("Hopper-v5", {"observation_names": ["a"]}, "names its own columns"),
    ],
)
def test_a_wrong_registration_is_refused(users_folder, name, options, message):
    with pytest.raises(eairl.EairlError, match=message):
        eairl.register_task(name, **options)
