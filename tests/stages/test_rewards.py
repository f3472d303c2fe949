"""Reading, checking, editing and transferring a reward from the command line."""

import json
import re
import shutil
from pathlib import Path

import pytest

import eairl
from eairl.envs.registry import SUCCESS, TASKS
from pipeline import commands
from pipeline.artifacts.runs import read_run
from pipeline.commands.references import clone, reference

pytestmark = pytest.mark.usefixtures("chain")

STILL = "terms:\n  - {weight: -2, of: speed, at: 0}\n"
SLIDER = """
import gymnasium, numpy as np

class Slider(gymnasium.Env):
    observation_space, action_space = gymnasium.spaces.Box(-9, 9, (1,)), gymnasium.spaces.Box(-1, 1, (1,))

    def __init__(self, gain=0.3):
        self.gain = gain

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.x = self.np_random.uniform(-1, 0, 1).astype("f")
        return self.x, {}

    def step(self, action):
        self.x = self.x + self.gain * action
        return self.x, -float(abs(self.x[0] - 1)), False, False, {}

def to_one(seen):
    return np.clip(3 * (1 - seen), -1, 1)

gymnasium.register("Slider-v0", Slider, max_episode_steps=20)
"""


@pytest.fixture
def slider(chain, users_folder, program):
    """Demonstrations in `slides` that go to 1 and stay there."""
    Path("slider.py").write_text(SLIDER)
    assert program("record slider:to_one --env slider:Slider-v0 --episodes 8 --out slides").code == 0


def test_check_passes_the_right_reward_and_fails_a_wrong_one(slider, program):
    def check(place, options=""):
        Path("mine.yaml").write_text(f"terms: [{{weight: -1, of: obs_0, at: {place}}}]")
        return program(f"check mine.yaml --demos slides --steps 16000 --set ppo.gamma=0.8 {options}")

    right, wrong = check(1, "--json"), check(-1)
    found = json.loads(right.out)
    assert (right.code, found["verdict"], found["formula"]) == (0, "pass", "−|obs_0 − 1|")
    assert found["terms"]["demonstrations"]["total"] > found["terms"]["aimless"]["total"]
    assert wrong.code == 1 and re.search(r"verdict +fail", wrong.out) and re.search(r"`obs_0` at .*\(lost\)", wrong.out)
    assert set(re.findall(r"return=(\S+)", right.err)) == {"?"} and "phase=check" in right.err


def test_a_run_holds_its_formula_and_verdict_and_is_checked_without_its_demonstrations(program):
    assert [path.name for path in Path("formula").glob("reward.*")] == ["reward.yaml"]
    shown, text = json.loads(program("inspect formula --json").out), program("inspect formula").out
    assert shown["formula"] == str(eairl.Reward.load("formula")) and shown["formula"] in text
    assert shown["verdict"] in ("pass", "fail", "unclear") and f"{shown['verdict']}: {shown['reason']}" in " ".join(
        text.split()
    )
    assert f"{shown['demos_left_out']} of 3 demonstrations" in text
    shutil.rmtree("demos")
    for run in ("formula", "learned"):
        done = program(f"check {run} --json")
        found = json.loads(done.out)
        assert done.code == (found["verdict"] != "pass")
        assert found["terms"]["demonstrations"] == read_run(run).assessment.terms["demonstrations"]


def test_train_shows_its_phases_and_ends_with_the_formula(program):
    done = program("train demos --out again")
    assert re.search(r"^formula +(.*)\nverdict +(pass|fail|unclear)", done.out, re.M)[1] == str(
        read_run("again").reward()
    )
    assert {"mend", "check"} <= set(re.findall(r"phase=(\S+)", done.err))


@pytest.mark.parametrize("run", ["formula", "learned"])
def test_a_formula_edited_or_put_in_a_run_is_never_passed_over(program, run):
    Path(run, "reward.yaml").write_text(STILL)
    shown = json.loads(program(f"inspect {run} --json").out)
    assert (shown["formula"], shown["verdict"], shown["terms"]) == ("−2·|speed|", None, {})
    refused = program(f"check {run}")
    assert refused.code == 2 and "edited" in refused.err and "--demos" in refused.err
    assert "has been edited" in program(f"transfer {run} --out moved").err
    moved = read_run("moved")
    assert str(moved.reward()) == "−2·|speed|"
    assert moved.assessment.verdict is None and moved.assessment.terms.keys() == {"old", "new"}
    assert program(f"train demos --method eairl --out {run}").code == 2
    assert Path(run, "reward.yaml").read_text() == STILL


def test_a_transfer_repeats_a_failed_verdict_first_and_ends_with_the_terms(program):
    stored = json.loads(Path("formula/assessment.json").read_text())
    stored["verdict"] |= {"verdict": "fail", "reason": "It lost `cos`."}
    Path("formula/assessment.json").write_text(json.dumps(stored))
    done = program("transfer formula --set world.mass=2 --out moved")
    assert done.err.startswith("Warning: this reward's verdict is fail: It lost `cos`.")
    terms = read_run("moved").assessment.terms
    assert terms["demonstrations"] == stored["terms"]["demonstrations"]
    totals = [f"{terms[who]['total']:z.3f}".replace("-", "−") for who in ("demonstrations", "old", "new")]
    assert done.out.splitlines()[-1].split() == ["total", *totals]
    assert json.loads(program("check moved --json").out)["env"] == "Pendulum-v1"


def test_a_transfer_keeps_a_good_old_policy_unless_it_must_be_fresh(slider, program):
    program("train slides --method bc --steps 32768 --out cloned")
    Path("mine.yaml").write_text("terms: [{weight: -1, of: obs_0, at: 1}]")
    assert "--env" in program("transfer mine.yaml --out new").err
    assert program("transfer mine.yaml --start cloned --demos slides --out kept").code == 0
    program("transfer mine.yaml --start cloned --set search.fresh=true --out fresh")
    kept, fresh = read_run("kept"), read_run("fresh")
    assert kept.metrics.return_mean > kept.metrics.unchanged_return_mean - 0.5 > fresh.metrics.return_mean
    shown = kept.assessment.terms["demonstrations"]["−|obs_0 − 1|"]
    assert 20 * shown == pytest.approx(eairl.load_demos("slides").return_mean, rel=1e-4)


def test_a_reference_starts_from_a_clone_and_measures_the_demonstrator(slider):
    env, options = eairl.env_ref("Slider-v0"), {"seed": 0, "threads": 1, "on_progress": None}
    clone(env, "clone", {"steps": 32768}, experts=["slider:to_one"], episodes=8, **options)

    def made(env):
        settings = eairl.rl.settings.rl_settings(env, {"steps": 128, "ppo.envs": 4, "search.scouts": 0})
        return reference(
            env, "made", settings, "clone", ["slider:to_one"], resuming=commands.Resuming(), **options
        ).metrics

    slower = made(eairl.env_ref(env, {"gain": 0.2}))
    assert slower.return_mean > -8 > slower.random_return_mean
    assert -8 < slower.demonstrator_return_mean < read_run("clone").metrics.demos_return_mean
    unlike = made(eairl.env_ref("CartPole-v1"))
    assert unlike.demonstrator_return_mean is unlike.unchanged_return_mean is None


def test_a_copied_file_is_used_where_it_was_learned(program):
    shutil.copy("formula/reward.yaml", "mine.yaml")
    assert program("transfer mine.yaml --out moved").code == 0
    moved = read_run("moved")
    assert moved.description.env == read_run("formula").description.env
    assert moved.metrics.unchanged_return_mean is None and moved.assessment.terms.keys() == {"new"}


def test_a_learned_term_is_drawn(program):
    corner = "[[0, 0], [0.5, 0], [1, 0], [0, 4]]"
    Path("formula/reward.yaml").write_text(
        f"terms: [{{weight: -1, region: [cos, speed], scale: [1, 4], within: 0.2, points: {corner}}}]"
    )
    text = program("inspect formula").out
    rows = [row for row in re.findall(r"[#·]{48}", text) if "#" in row]
    assert "stray(cos, speed)" in text
    assert rows[0].rindex("#") < 24 < rows[-1].rindex("#")  # only the top left and the bottom are in it


def test_success_is_stored_and_shown_where_there_is_no_true_reward(program, monkeypatch):
    monkeypatch.setitem(SUCCESS, "Pendulum-v1", lambda episode: len(episode) / 800)
    monkeypatch.setattr(type(TASKS["Pendulum-v1"]), "has_reward", False)
    assert "Success: 0.25" in program("transfer learned --steps 2048 --out moved").out
    moved = read_run("moved")
    assert (moved.metrics.success, moved.metrics.unchanged_success) == (0.25, 0.25)
    assert {value for key, value in moved.metrics.model_dump().items() if "return" in key} == {None}
    assert {row["return_mean"] for row in moved.curve()} == {None}
    assert "Success: 0.25" in program("evaluate moved").out
