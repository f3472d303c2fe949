import pytest

from eairl import EairlError, env_ref
from eairl.envs.budgets import BUDGETS
from eairl.irl.methods import METHODS
from eairl.irl.settings import train_settings
from eairl.rl.settings import rl_settings
from eairl.settings import merge

SWIMMER = env_ref("Swimmer-v5")


def test_dotted_and_nested_keys_merge_and_later_layers_win():
    first = {"a": {"b": 1, "c": 2}, "d": 3}
    assert merge(first, {"a.b": 4}, {"a": {"e.f": 5}}) == {"a": {"b": 4, "c": 2, "e": {"f": 5}}, "d": 3}
    assert first == {"a": {"b": 1, "c": 2}, "d": 3}


def test_overrides_win_over_the_method_and_the_task_and_keep_the_rest():
    task = env_ref("Pendulum-v1")
    usual = train_settings(task, "eairl_plus")
    changed = train_settings(task, "eairl_plus", {"steps": "2e3", "ppo.envs": 3, "formula.enabled": False})
    assert (changed.steps, changed.ppo.envs, changed.formula.enabled, usual.formula.enabled) == (2000, 3, False, True)
    assert changed.ppo.gamma == usual.ppo.gamma != train_settings(env_ref("Acrobot-v1"), "eairl_plus").ppo.gamma


@pytest.mark.parametrize("name", BUDGETS)
def test_a_tasks_defaults_set_only_budgets_and_the_optimiser(name):
    env, other = env_ref(name), env_ref("Acrobot-v1")
    assert rl_settings(env).steps > 0
    for method in METHODS:
        ours, theirs = (
            train_settings(each, method).model_dump(exclude={"steps", "ppo", "retraining"}) for each in (env, other)
        )
        assert ours == theirs


@pytest.mark.parametrize(
    ("overrides", "message"),
    [
        ({"ppo.gama": 0.9}, "Unknown setting 'ppo.gama'. Did you mean 'ppo.gamma'?"),
        ({"gamma": 0.9}, "Unknown setting 'gamma'. Did you mean 'ppo.gamma'?"),
        ({"PPO.gamma": 0.9}, "Unknown setting 'PPO.gamma'. Did you mean 'ppo.gamma'?"),
        ({"ppo.learning-rate": 0.1}, "Unknown setting 'ppo.learning-rate'. Did you mean 'ppo.learning_rate'?"),
        ({"ppo.gamma": 1}, "Bad setting ppo.gamma=1: input should be less than 1."),
        ({"ppo.clip": float("nan")}, "Bad setting ppo.clip=nan: input should be a finite number."),
        ({"ppo.hidden": 64}, "Bad setting ppo.hidden=64: input should be a list, in square brackets."),
        ({"ppo.hidden": [64, 0]}, "Bad setting ppo.hidden.1=0: input should be greater than or equal to 1."),
        ({"steps": 0}, "Bad setting steps=0: input should be greater than or equal to 1."),
        ({"steps": "many"}, "Bad setting steps='many': input should be a valid integer"),
        ({"empowerment.shaping": "next"}, "shaping='next': input should be 'potential' or 'next_state'."),
    ],
)
def test_a_bad_setting_is_named_in_one_line(overrides, message):
    with pytest.raises(EairlError) as raised:
        train_settings(SWIMMER, "eairl", overrides)
    assert message in str(raised.value) and "\n" not in str(raised.value)
