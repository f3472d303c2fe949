"""A formula's values, its words and its file."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import eairl
from eairl.envs import describe_env, make_batch
from eairl.rewards.formula import Ends, Formula
from eairl.rewards.terms import Condition, Region, Term
from eairl.rl.rollout import Collector
from eairl.rl.trajectories import StepRows

PENDULUM = describe_env("Pendulum-v1").layout
SEEN, TORQUE = np.array([[np.cos(3), np.sin(3), 4.0]]), np.array([[1.0]])


def formula(*terms, **rest):
    return Formula(terms, PENDULUM, angles={"angle": ("cos", "sin")}, **rest)


@pytest.mark.parametrize(
    ("term", "words", "value"),
    [
        (Term(weight=1, of="speed"), "speed", 4),
        (Term(weight=-0.5, of="speed", at=-1), "−0.5·|speed + 1|", -2.5),
        (Term(weight=-1, of="speed", minus="torque", at=5), "−|speed − torque − 5|", -1.5),
        (Term(weight=-2, of="speed", at_most=3), "−2·max(0, speed − 3)", -2),
        (Term(weight=-2, of="speed", at_least=4.5, at_most=6), "−2·max(0, −(speed − 4.5), speed − 6)", -1),
        (Term(weight=-1, of="angle", at=-3), "−|angle + 3|", 6 - 2 * np.pi),
        (Term(weight=-4, of="effort"), "−4·effort", -1),
        (Term(weight=-1, of="action_change"), "−action_change", -1),
        (Region(weight=-2, region=("speed",), scale=(2,), within=0.5, points=((0,), (9,))), "−2·stray(speed)", -3),
    ],
)
def test_each_term_by_hand(term, words, value):
    assert str(formula(term)) == words
    assert formula(term).values(SEEN, TORQUE, previous_actions=-TORQUE) == pytest.approx([value], abs=1e-5)


def test_it_reads_the_state_reached_and_tells_a_goal_from_a_failure():
    ends = Ends(failure=-3, goal=2, goal_when=(Condition(of="speed", at_least=1), Condition(of="cos", at_most=0)))
    reached, actions = np.array([[-1, 0, 2], [1, 0, 2], [-1, 0, 0.5]]), np.zeros((3, 1))
    reward, steps = formula(Term(weight=1, of="speed"), ends=ends), StepRows(0 * reached, actions, reached, actions)
    assert reward.pay(steps).tolist() == [2, 2, 0.5]
    assert reward.after_end(steps).tolist() == [2, -3, -3]


def test_a_rollouts_previous_actions_never_come_from_another_episode():
    rng = np.random.default_rng(0)
    collector = Collector(make_batch(eairl.env_ref("Pendulum-v1", {"max_episode_steps": 3}), 1, rng), rng)
    rollouts = [collector.collect(eairl.Policy(PENDULUM, []), 4).step_rows for _ in range(2)]
    _, actions, _, previous = (np.concatenate(column) for column in zip(*rollouts, strict=True))
    np.testing.assert_array_equal(previous, actions[[0, 0, 1, 3, 3, 4, 6, 6]])


numbers = st.floats(-1e6, 1e6)
names = st.sampled_from(["cos", "speed", "angle", "torque", "effort"])
terms = st.builds(Term, weight=numbers, of=names, minus=st.none() | names, at=st.none() | numbers)


@settings(max_examples=25, derandomize=True, deadline=None)
@given(st.lists(terms, max_size=4), numbers, st.sampled_from(["reward.yaml", "reward.safetensors"]))
def test_a_saved_formula_is_the_same_formula(tmp_path_factory, some, failure, name):
    folder = tmp_path_factory.mktemp("run")
    saved = formula(*some, ends=Ends(failure=failure), env=eairl.env_ref("Pendulum-v1", world={"mass": 2}))
    saved.save(folder / name)
    assert eairl.Reward.load(folder) == saved


def written(tmp_path, text):
    (tmp_path / "mine.yaml").write_text(text)
    return eairl.Reward.load(tmp_path / "mine.yaml").moved_to(PENDULUM, "Pendulum-v1")


def test_a_formula_written_by_hand_needs_only_its_terms(tmp_path):
    assert written(tmp_path, "terms:\n- {weight: −1e-1, of: speed, at: 1}").values(SEEN, TORQUE) == pytest.approx(
        [-0.3]
    )


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("terms: [{weight: 1, of: sped}]", "Did you mean 'speed'"),
        ("terms: [{weight: 1, of: \"__import__('os')\"}]", "which Pendulum-v1 lacks"),
        ("terms: [!!python/object/apply:os.getcwd []]", "line 1: could not determine a constructor"),
        ("terms: [{wieght: 1, of: speed}]", "terms: item 1: Unknown key 'wieght'. Did you mean 'weight'"),
        ("terms: [{weight: -1,5, of: speed}]", "decimals with a point"),
        ("terms: [{of: speed}]", "`weight` is missing"),
        ("terms: [{weight: .nan, of: speed}]", "weight: input should be a finite number"),
        ("terms: [{weight: 1, of: speed, at: 1, at_most: 2}]", "not both kinds"),
        ("terms: []\nends: {goal_when: [{of: speed, at_most: 1}]}", "needs `goal`"),
        ("terms: []\nformat: 2", "newer eairl"),
        ("speed - 1", "not a formula"),
    ],
)
def test_a_bad_formula_is_refused_by_name(tmp_path, text, message):
    with pytest.raises(eairl.EairlError, match=message):
        written(tmp_path, text)


def test_numbered_columns_are_matched_by_position_in_every_part():
    numbered = replace(PENDULUM, observation_names=("obs_0", "obs_1", "obs_2"))
    original = formula(
        Term(weight=-1, of="angle", at=1), ends=Ends(goal=1, goal_when=(Condition(of="speed", at_least=1),))
    )
    moved = original.moved_to(numbered, "it")
    assert moved.inputs == ("angle", "obs_2") and moved.values(SEEN, TORQUE) == original.values(SEEN, TORQUE)


def test_a_reward_that_reads_no_action_moves_to_other_actions():
    more = replace(PENDULUM, action_names=("a", "b"), action_shape=(2,), action_low=(-1, -1), action_high=(1, 1))
    assert formula(Term(weight=1, of="speed")).moved_to(more, "it").values(SEEN, np.zeros((1, 2))) == [4]


def test_a_function_must_pay_each_row(learn):
    with pytest.raises(eairl.EairlError, match="returns a number for each"):
        learn(lambda seen, _: seen[0])
