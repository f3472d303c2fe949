"""On small tasks, the formula names the true inputs, and policies trained on it succeed in changed worlds too."""

import functools
from dataclasses import replace

import gymnasium
import numpy as np
import pytest
from gymnasium import spaces

import eairl
from eairl.envs import Layout
from eairl.envs.task import Simulator, Task
from eairl.rewards import checking
from eairl.rewards.fitting import Fitting
from eairl.rewards.terms import Term
from eairl.rewards.traits import Kept

QUICK = {"steps": 60_000, "search": {"restarts": 1, "scouts": 0}}
TRAIN = {"steps": 60_000, "retraining": QUICK}


class Plane(Simulator):
    """A point whose action is its step. `world.motor` scales that, and may reverse it."""

    def __init__(self, task, count, world):
        self.task, self.count, self.motor = task, count, world.motor
        self.state = np.zeros((count, 4))  # where it is, and its goal
        self.observation_space = spaces.Box(-np.inf, np.inf, (4,), np.float64)
        self.action_space = spaces.Discrete(4) if task.discrete else spaces.Box(-1, 1, (2,))
        self.layout = Layout.of(self.observation_space, self.action_space, task.names)

    def reset(self, copies, seeds):
        for copy, seed in zip(copies, seeds, strict=True):
            self.state[copy] = self.task.start(np.random.default_rng(seed))

    def step(self, actions):
        pushes = np.array([[1, 0], [-1, 0], [0, 1], [0, -1]])[actions] if self.task.discrete else actions
        self.state[:, :2] += self.task.stride * self.motor * pushes
        return *self.task.outcome(self.state), np.zeros(self.count, bool)

    def observe(self):
        return self.state.copy()


class Seek(Task):
    """Go to a goal that differs by episode."""

    horizon, stride, discrete, names = 20, 0.25, False, ("x", "y", "goal_x", "goal_y")
    evaluation_episodes = 50

    def simulator(self, count, threads, world):
        return Plane(self, count, world)

    def start(self, rng):
        return rng.uniform(-1, 1, 4)

    def outcome(self, state):
        return -np.linalg.norm(state[:, :2] - state[:, 2:], axis=1), np.zeros(len(state), bool)

    def pilot(self, seen):
        return (seen[2:] - seen[:2]) / self.stride


class Hop(Seek):
    """The same in three steps, with columns that have no names."""

    horizon, stride, names = 3, 1.0, ()


class Chase(Seek):
    """The goal moves round the origin."""

    horizon = 40

    def outcome(self, state):
        state[:, 2:] = state[:, 2:] @ [[np.cos(0.1), np.sin(0.1)], [-np.sin(0.1), np.cos(0.1)]]
        return super().outcome(state)


class Ledge(Seek):
    """Discrete steps along a ledge. Its far end is the goal, and falling off either side also ends the episode."""

    horizon, stride, discrete = 60, 0.1, True

    def start(self, rng):
        return [*rng.uniform(-0.1, 0.1, 2), 0, 0]

    def outcome(self, state):
        arrived, fell = state[:, 0] > 1.5, abs(state[:, 1]) > 0.35
        return arrived.astype(float), arrived | fell

    def pilot(self, seen):
        return 0


class Cross(Seek):
    """Cross to (1, 0), keeping out of a disc that nothing marks."""

    horizon, stride = 40, 0.15

    def start(self, rng):
        return [-1, rng.uniform(-0.1, 0.1), 1, 0]

    def outcome(self, state):
        rewards, ended = super().outcome(state)
        return rewards - 10 * (np.linalg.norm(state[:, :2], axis=1) < 0.35), ended

    def pilot(self, seen):
        return (([0.3, 0.9] if seen[0] < -0.1 else seen[2:]) - seen[:2]) / self.stride / 4


TASKS = {kind.__name__: kind() for kind in (Seek, Hop, Chase, Ledge, Cross)}
for name, task in TASKS.items():
    eairl.register_task(f"tests/{name}-v0", task)


@functools.cache
def demos_of(name, episodes=10, failures=0):
    return eairl.record(TASKS[name].pilot, f"tests/{name}-v0", episodes, failures=failures, threads=1)


@functools.cache
def learned(name):
    return eairl.train(demos_of(name), settings=TRAIN, threads=1)


def formula_from(demos, **settings):
    return eairl.train(demos, settings=TRAIN | {"steps": 20_000, "formula.check": False} | settings, threads=1)


def aims(formula):
    return {term.inputs for term in formula.terms} - {("effort",)}


def score(policy, name, env=None):
    """Where the demonstrator, in its own world, is 1."""
    source = f"tests/{name}-v0"
    found, random = (eairl.evaluate(each, env or source, threads=1).return_mean for each in (policy, None))
    return (found - random) / (demos_of(name, 200).return_mean - random)


@pytest.mark.parametrize(
    ("name", "inputs"),
    [
        ("Seek", {("x", "goal_x"), ("y", "goal_y")}),
        ("Chase", {("x", "goal_x"), ("y", "goal_y")}),
        ("Hop", {("obs_0", "obs_2"), ("obs_1", "obs_3")}),
        ("Ledge", {("x",), ("y",)}),
    ],
)
def test_the_formula_says_the_task_and_works_with_the_motors_reversed(name, inputs):
    result, reversed_motors = learned(name), eairl.env_ref(f"tests/{name}-v0", world={"motor": -1})
    assert aims(result.reward) <= inputs if name == "Ledge" else aims(result.reward) == inputs
    assert result.verdict.verdict == "pass"
    assert score(result.policy, name) > 0.9
    assert score(result.policy, name, reversed_motors) < 0.2
    fresh = eairl.transfer(result.reward, reversed_motors, QUICK, threads=1).policy
    assert score(fresh, name, reversed_motors) > 0.85


def test_an_end_at_the_goal_is_paid_above_any_step_and_a_fall_below_idling():
    formula = learned("Ledge").reward
    (condition,) = formula.ends.goal_when
    assert (condition.of, condition.at_most) == ("x", None) and 1.3 < condition.at_least <= 1.5
    paid = formula.values(np.array([[0, 0, 0, 0], [1.5, 0, 0, 0]]), np.zeros(2, int))
    assert formula.ends.failure < paid[0] < paid[1] < formula.ends.goal


def test_logs_that_stop_at_the_goal_with_no_flag_still_make_it_a_goal():
    def unflagged(demos, steps=None):
        cut = [
            replace(
                e,
                observations=e.observations[: steps and steps + 1],
                actions=e.actions[:steps],
                rewards=e.rewards[:steps],
                terminated=False,
            )
            for e in demos.episodes
        ]
        return formula_from(replace(demos, episodes=cut)).reward

    assert unflagged(demos_of("Ledge")).ends.goal is not None
    assert unflagged(demos_of("Ledge"), steps=8).ends.goal is None


def test_demonstrations_that_last_and_then_fall_do_not_make_falling_a_goal():
    demos = eairl.record(lambda seen: int(seen[3] > 0), "CartPole-v1", 10)
    assert sum(episode.terminated for episode in demos.episodes) > 5
    assert formula_from(demos, steps=4096).reward.ends.goal is None


def test_a_place_to_keep_out_of_becomes_a_learned_term():
    result = eairl.train(demos_of("Cross"), settings=TRAIN | {"steps": 150_000}, threads=1)
    assert "stray(" in str(result.reward) and score(result.policy, "Cross") > 0.9
    inside, beside = result.reward.values(np.array([[0, 0, 1, 0], [-0.2, 0.55, 1, 0]]), np.zeros((2, 2)))
    assert inside < beside


@pytest.mark.parametrize("episodes", [1, 3])
def test_few_demonstrations_tie_the_aim_to_the_goal_and_not_to_where_it_happened_to_be(episodes):
    assert aims(formula_from(demos_of("Seek", episodes)).reward) == {("x", "goal_x"), ("y", "goal_y")}


def test_unmarked_failures_are_left_out():
    result = formula_from(demos_of("Seek", 20, failures=4))
    assert result.yardstick.left_out == (4, 20)
    assert aims(result.reward) == {("x", "goal_x"), ("y", "goal_y")}


def test_states_alone_are_enough_for_the_default_method_only():
    demos = demos_of("Seek")
    blank = [replace(episode, actions=np.zeros_like(episode.actions)) for episode in demos.episodes]
    states = replace(demos, episodes=blank, actions_known=False)
    result = formula_from(states, steps=60_000)
    assert aims(result.reward) == {("x", "goal_x"), ("y", "goal_y")} and score(result.policy, "Seek") > 0.9
    with pytest.raises(eairl.EairlError, match="no actions, which gail needs"):
        eairl.train(states, "gail")


def test_a_gap_that_aimless_behaviour_lets_run_away_is_the_aim_and_not_just_its_rate():
    class Follow(gymnasium.Env):
        observation_space, action_space = spaces.Box(-np.inf, np.inf, (3,), np.float64), spaces.Box(-1, 1, (1,))

        def reset(self, *, seed=None, options=None):
            super().reset(seed=seed)
            self.gap, self.speed = self.np_random.uniform([15, 15], [50, 25])
            self.leader = self.speed
            return self.step([0])[0], {}

        def step(self, action):
            self.speed, self.leader = self.speed + 0.5 * action[0], self.leader + self.np_random.normal(0, 0.1)
            self.gap += 0.25 * (self.leader - self.speed)
            return np.array([self.gap, self.speed, self.leader]), 0, False, False, {}

    gymnasium.register("tests/Follow-v0", Follow, max_episode_steps=120)
    demos = eairl.record(lambda seen: [0.1 * (seen[0] - 25) + 0.5 * (seen[2] - seen[1])], "tests/Follow-v0", 10)
    assert ("obs_0",) in aims(formula_from(demos).reward)


def test_reward_inputs_limit_what_is_on_offer():
    assert aims(formula_from(demos_of("Seek"), **{"reward.inputs": ["*x"]}).reward) == {("x", "goal_x")}


def test_the_aim_is_found_among_many_columns():
    class Cluttered(gymnasium.Env):
        observation_space, action_space = spaces.Box(-np.inf, np.inf, (200,)), spaces.Box(-1, 1, (1,))

        def reset(self, *, seed=None, options=None):
            super().reset(seed=seed)
            self.place = self.np_random.uniform(-1, 1)
            return self.step([0])[0], {}

        def step(self, action):
            self.place += 0.3 * action[0]
            return np.insert(self.np_random.normal(size=199), 77, self.place).astype(np.float32), 0, False, False, {}

    gymnasium.register("tests/Cluttered-v0", Cluttered, max_episode_steps=20)
    demos = eairl.record(lambda seen: [3 * (2 - seen[77])], "tests/Cluttered-v0", 3)
    assert aims(formula_from(demos, steps=4096).reward) == {("obs_77",)}


def checked(reward, name="Seek", **settings):
    return eairl.check(reward, demos_of(name), settings=QUICK | settings, seed=1, threads=1).verdict


def test_a_right_reward_passes_and_only_a_formula_of_costs_does_so_before_the_search_has_ended():
    formula = learned("Seek").reward
    with_a_prize = replace(formula, terms=(*formula.terms, Term(weight=0.01, of="x")))
    costs, *others = map(checked, (formula, formula.values, with_a_prize))
    assert {each.verdict for each in (costs, *others)} == {"pass"}
    assert costs.env_steps < QUICK["steps"] < min(each.env_steps for each in others)


@pytest.mark.parametrize(("kept", "earned", "word"), [(0.78, 0.8, "pass"), (0.78, 1.05, "fail"), (0.87, 1.5, "pass")])
def test_a_trait_must_keep_step_with_the_earnings(kept, earned, word):
    assert checking._verdict([Kept("stay", 1.0), Kept("go", kept)], earned, 0).verdict == word


def test_the_check_says_what_a_wrong_reward_lost():
    formula = learned("Seek").reward
    verdict = checked(replace(formula, terms=tuple(term for term in formula.terms if "y" not in term.inputs)))
    assert verdict.verdict == "fail"
    assert "The demonstrations keep `y` at `goal_y`; a policy trained on this reward does not" in verdict.reason
    assert [finding.trait for finding in verdict.findings if finding.came_back] == ["keep `x` at `goal_x`"]


def test_the_check_fails_a_reward_that_prefers_aimless_behaviour():
    assert checked(lambda seen, _: np.abs(seen[:, :2] - seen[:, 2:]).sum(axis=1)).verdict == "fail"


def test_the_check_does_not_blame_a_reward_that_ppo_could_not_optimise():
    assert checked(learned("Seek").reward, steps=4096, **{"ppo.learning_rate": 1e-7}).verdict == "unclear"


def test_an_edited_formula_does_what_it_says():
    formula = learned("Seek").reward
    kept = tuple(term for term in formula.terms if "x" not in term.inputs)
    edited = replace(formula, terms=(*kept, Term(weight=-1, of="x", minus="goal_x", at=0.5)))
    policy = eairl.transfer(edited, "tests/Seek-v0", QUICK, start=learned("Seek").policy, threads=1).policy
    ends = np.array([episode.observations[-1] for episode in eairl.record(policy, "tests/Seek-v0").episodes])
    assert (ends[:, :2] - ends[:, 2:]).mean(axis=0) == pytest.approx([0.5, 0], abs=0.07)


def test_an_imitator_stands_in_for_a_new_policy_that_is_on_its_way_but_only_if_the_reward_holds_it(monkeypatch):
    monkeypatch.setattr(checking, "_PATIENCE", 0)
    monkeypatch.setattr(checking, "PRACTICE_STEPS", 30_000)
    result = learned("Seek")

    def verdict(reward, start):
        slow = QUICK | {"steps": 40_000, "ppo.learning_rate": 1.2e-3}
        return eairl.check(reward, demos_of("Seek"), settings=slow, start=start, seed=1, threads=1).verdict

    assert "when the check stopped" not in verdict(result.reward, None).reason
    handed_over = verdict(result.reward, result.policy)
    assert handed_over.verdict == "pass" and "when the check stopped" in handed_over.reason

    beside_the_goal = tuple(Term(weight=-1, of=axis, minus=f"goal_{axis}", at=0.2) for axis in "xy")
    assert verdict(replace(result.reward, terms=beside_the_goal), result.policy).verdict != "pass"


def test_the_posture_of_a_runner_that_goes_flat_out_is_no_aim_unless_it_is_held_tightly():
    class Runner(gymnasium.Env):
        observation_space, action_space = spaces.Box(-np.inf, np.inf, (3,), np.float64), spaces.Box(-1, 1, (4,))

        def reset(self, *, seed=None, options=None):
            super().reset(seed=seed)
            self.state = np.zeros(3)  # speed, height and its rate
            return self.state.copy(), {}

        def step(self, action):
            speed, height, rate = self.state
            rate += 0.2 * (action[1:].mean() - height - rate)
            speed += 0.1 * (action[0] ** 3 - speed) + self.np_random.normal(0, 0.04)
            self.state = np.array([speed, height + 0.2 * rate, rate])
            return self.state.copy(), 0, False, False, {}

    gymnasium.register("tests/Runner-v0", Runner, max_episode_steps=100)
    rng = np.random.default_rng(0)

    def aims_with(wobble):
        demos = eairl.record(lambda _: [1, *[0.6 + wobble * rng.uniform(-1, 1)] * 3], "tests/Runner-v0", 5, threads=1)
        return aims(formula_from(demos, steps=4096).reward)

    assert aims_with(0) == {("obs_0",), ("obs_1",)}
    assert aims_with(0.4) == {("obs_0",)}


def test_parts_of_the_recipe_can_be_left_out():
    assert formula_from(demos_of("Seek", 20, failures=4), **{"formula.drop_failures": False}).yardstick.left_out[0] == 0
    for part in ("learned_terms", "mend"):
        assert "stray(" not in str(formula_from(demos_of("Cross"), steps=60_000, **{f"formula.{part}": False}).reward)


def test_a_goal_is_followed_even_if_most_of_those_shown_were_alike():
    recorded = demos_of("Seek", 200)
    goals = np.array([episode.observations[0, 2:] for episode in recorded.episodes])
    nearest = np.argsort(np.linalg.norm(goals - 0.8, axis=1))
    result = formula_from(replace(recorded, episodes=[recorded.episodes[n] for n in [*nearest[:16], *nearest[-4:]]]))
    assert aims(result.reward) == {("x", "goal_x"), ("y", "goal_y")} and result.yardstick.left_out == (0, 20)


def test_one_failure_among_three_does_not_hide_the_goal():
    falls = eairl.record(lambda _: 2, "tests/Ledge-v0", 1, threads=1).episodes
    demos = demos_of("Ledge", 2)
    result = formula_from(replace(demos, episodes=[*demos.episodes, *falls]))
    assert result.reward.ends.goal is not None and result.yardstick.left_out == (1, 3)


def test_one_lucky_audition_does_not_decide_which_imitator_is_kept(monkeypatch):
    finish, good = Fitting.finish, learned("Seek").policy
    lucky = eairl.Policy(good.layout, (8,))

    def finish_after_luck(fitting, checking):
        fitting.played = dict.fromkeys((lucky, good), fitting.audition(good))
        assert fitting.best is lucky
        return finish(fitting, checking)

    monkeypatch.setattr(Fitting, "finish", finish_after_luck)
    assert formula_from(demos_of("Seek"), steps=4096).policy is good
