import json
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import eairl
from pipeline.artifacts.runs import read_run

pytestmark = pytest.mark.usefixtures("chain")

OWN_ENV = """
import gymnasium, numpy as np
from gymnasium import spaces

class Corridor(gymnasium.Env):
    observation_space = spaces.Dict({"place": spaces.Box(-99, 99, (1,), np.float32), "lit": spaces.Discrete(2)})
    action_space = spaces.Discrete(2)

    def __init__(self, pay=1.0):
        self.pay = pay

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.place = 0.0
        return {"place": np.float32([0]), "lit": 0}, {}

    def step(self, action):
        self.place += 2 * action - 1
        return {"place": np.float32([self.place]), "lit": int(action)}, self.pay * action, False, False, {}

def rightwards(observation):
    return 1

gymnasium.register("Corridor-v0", Corridor, max_episode_steps=10)
"""


def files(folder):
    return {path.relative_to(folder): path.read_bytes() for path in Path(folder).rglob("*") if path.is_file()}


def in_new_process(code):
    return subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)


def test_evaluate_agrees_with_the_run_and_follows_a_changed_world(program):
    stored = json.loads(Path("expert/metrics.json").read_text())
    printed = json.loads(program("evaluate expert --json").out)
    assert all(printed[key] == stored[key] for key in ("return_mean", "return_std", "episodes"))
    assert stored["env_steps"] == 512
    by_id = json.loads(program("evaluate expert --json --env eairl/HeavyPendulum-v0 --episodes 9").out)
    mass = eairl.envs.registry.TASKS["eairl/HeavyPendulum-v0"].world.mass
    by_world = json.loads(program(f"evaluate expert --json --set world.mass={mass} --episodes 9").out)
    usual = json.loads(program("evaluate expert --json --episodes 9").out)
    assert by_id["return_mean"] == by_world["return_mean"] != usual["return_mean"]


def test_the_same_inputs_give_the_same_bytes_anywhere_and_at_any_thread_count(program):
    assert program("train demos --method eairl --out deep/er/again --threads 2").code == 0
    assert files("deep/er/again") == files("learned")
    assert program("train demos --method eairl --out learned --seed 1").code == 0
    assert files("deep/er/again")[Path("reward.safetensors")] != files("learned")[Path("reward.safetensors")]


def test_a_transfer_notes_its_baselines(program):
    assert program("transfer learned --env eairl/HeavyPendulum-v0 --set search.fresh=true --out moved").code == 0
    moved = read_run("moved")
    unchanged = json.loads(program("evaluate learned --env eairl/HeavyPendulum-v0 --json").out)["return_mean"]
    assert moved.metrics.unchanged_return_mean == unchanged != moved.metrics.return_mean
    assert moved.metrics.random_return_mean == eairl.evaluate(None, "eairl/HeavyPendulum-v0").return_mean
    assert moved.description.reward_inputs == read_run("learned").description.reward_inputs


def test_a_method_without_a_reward_moves_its_policy(program):
    program("train demos --method gail --out gail")
    assert "unchanged" in program("transfer gail --set world.mass=2 --out moved").out
    assert Path("moved/policy.safetensors").read_bytes() == Path("gail/policy.safetensors").read_bytes()
    metrics = read_run("moved").metrics
    assert (metrics.env_steps, metrics.return_mean) == (0, metrics.unchanged_return_mean)


def test_inspect_ranks_the_inputs_of_a_reward(program):
    ranked = eairl.Reward.load("learned").ranked_inputs()
    assert json.loads(program("inspect learned --json").out)["reward_inputs"] == [list(pair) for pair in ranked]
    assert re.findall(r"%  (\w+)", program("inspect learned").out) == [name for name, _ in ranked]


def test_record_shares_episodes_between_runs(program):
    program("record expert learned --episodes 4 --out both")
    episodes = eairl.load_demos("both").episodes
    for run, some in (("expert", episodes[:2]), ("learned", episodes[2:])):
        for episode in some:
            np.testing.assert_allclose(
                eairl.Policy.load(run).act(episode.observations[:-1]), episode.actions, atol=1e-5
            )


def test_without_a_true_reward_no_return_is_shown_anywhere(program):
    trained = program("train demos/data/main_data.hdf5 --no-true-reward --steps 2048 --out blind")
    program("transfer blind --steps 2048 --out moved")
    assert set(re.findall(r"return=(\S+)", trained.err)) == {"?"}
    for run in map(read_run, ["blind", "moved"]):
        assert {value for key, value in run.metrics.model_dump().items() if "return" in key} == {None}
        assert {row["return_mean"] for row in run.curve()} == {None}
    assert read_run("blind").metrics.state_distance > 0
    assert json.loads(program("evaluate moved --json").out)["return_mean"] is None


def test_piped_progress_has_a_fixed_shape(program):
    lines = program("expert Pendulum-v1 --steps 2048 --out more").err.splitlines()
    assert all(re.fullmatch(r"progress \d+/\d+ return=(\?|-?\d+\.\d\d) left=(\?|\d+s)", line) for line in lines)
    assert re.fullmatch(r"progress 2048/2048 return=-\d+\.\d\d left=0s", lines[-1])


def test_a_terminal_gets_a_bar(program, monkeypatch):
    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.setattr(sys.stderr, "isatty", lambda: True)
    assert re.search(
        r"100%.*return -\d+\.\d\d  0:00:00 left", program("expert Pendulum-v1 --steps 2048 --out more").err
    )


def test_threads_default_to_the_variable(program, monkeypatch):
    monkeypatch.setenv("EAIRL_THREADS", "0")
    assert "threads must be" in program("evaluate expert").err
    assert program("evaluate expert --threads 1").code == 0


def test_a_users_module_serves_every_command_even_when_called_pipeline():
    Path("pipeline.py").write_text(OWN_ENV)
    own, tiny = "--env pipeline:Corridor-v0", "--steps 256 --set ppo.envs=4 --threads 1"
    lines = [
        f"record pipeline:rightwards {own} --set env.pay=3 --episodes 2 --out walks",
        f"train walks {own} --out walker {tiny} --set formula.check=false",
        f"transfer walker {own} --set env.pay=5 --out richer {tiny}",
        f"evaluate richer {own}",
        f"inspect walks {own} --replay",
    ]
    start = f"import sys; sys.path.remove(''); from stages.app import main; lines = {lines!r}\n"
    done = in_new_process(start + "sys.exit(any(main(line.split()) for line in lines))")
    assert done.returncode == 0, done.stderr
    assert read_run("walker").metrics.demos_return_mean == 30
    assert [read_run(run).description.env.kwargs for run in ("walker", "richer")] == [{"pay": 3}, {"pay": 5}]
    unnamed = in_new_process(start + "sys.exit(main(['evaluate', 'richer']))")
    assert unnamed.returncode == 2
    assert "module:EnvId" in unnamed.stderr


@pytest.mark.parametrize(
    ("line", "unwanted"),
    [
        ("--help", {"torch", "eairl", "numpy"}),
        ("inspect learned", {"torch"}),
        ("inspect formula", {"torch"}),
        ("inspect demos", {"torch"}),
    ],
)
def test_quick_commands_import_nothing_heavy(line, unwanted):
    done = in_new_process(f"import sys, stages.app; assert not stages.app.main({line.split()}); print(*sys.modules)")
    imported = set(done.stdout.splitlines()[-1].split())
    assert "stages.app" in imported
    assert not unwanted & imported
