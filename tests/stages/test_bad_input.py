"""Bad input gives exit code 2 and one or two lines, before any training, and changes nothing on disk."""

import json
from pathlib import Path

import h5py
import numpy as np
import pytest


@pytest.fixture
def refused(program, chain):
    def contents():
        return {path: path.is_file() and path.read_bytes() for path in chain.rglob("*")}

    def check(line, *words):
        before = contents()
        done = program(line)
        assert (done.code, done.out) == (2, "")
        assert done.err.startswith("Error: ")
        assert len(done.err.splitlines()) <= 2
        assert all(word in done.err for word in words), done.err
        assert contents() == before

    return check


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("expert Pendulm-v1 --out new", "Did you mean 'Pendulum-v1'"),
        ("expert nowhere:Thing-v0 --out new", "Cannot import 'nowhere'"),
        ("expert Pendulum-v1 --out new --set ppo.gama=0.9", "Did you mean 'ppo.gamma'"),
        ("expert Pendulum-v1 --out new --set ppo.gamma=2", "ppo.gamma=2"),
        ("expert Pendulum-v1 --out new --set ppo.gamma", "KEY=VALUE"),
        ("expert Pendulum-v1 --out new --set ppo.hidden=[8,", "Write a list"),
        ("expert Pendulum-v1 --out new --set world.mas=2", "world.mass"),
        ("expert Pendulum-v1 --out new --set env=CartPole-v1", "--env"),
        ("expert Pendulum-v1 --out a/b/new --set env.gee=2", "gee"),
        ("expert Pendulum-v1 --out new --steps 0", "steps"),
        ("expert Pendulum-v1 --out new --seed -1", "--seed"),
        ("expert Pendulum-v1 --out new --threads 0", "threads"),
        ("expert Pendulum-v1", "--out"),
        ("expert Pendulum-v1 --out .", "working folder"),
        ("expert Pendulum-v1 --out learned", "another kind"),
        ("expert Pendulum-v1 --out learned/run.json", "is a file"),
        ("expert Pendulum-v1 --out learned/run.json/new", "Cannot write"),
        ("trian demos", "train"),
        ("train demos --method gale --out new", "Did you mean 'gail'"),
        ("train absent --out new", "absent"),
        ("train learned --out new", "learned"),
        ("train learned/curve.csv --out new", "curve.csv"),
        ("train demos --env CartPole-v1 --out new", "3 observation columns against 4"),
        ("train demos --set reward.inputs=[sped] --out new", "Did you mean 'speed'"),
        ("train demos --out demos", "replace the input"),
        ("transfer expert --out new", "no learned reward"),
        ("transfer demos --out new", "not a run folder"),
        ("transfer learned --env CartPole-v1 --out new", "does not fit"),
        ("transfer learned --out learned", "replace the input"),
        ("transfer absent.yaml --out new", "no reward file at absent.yaml"),
        ("transfer formula/curve.csv --out new", "neither a run folder nor a reward file"),
        ("transfer formula --start absent --out new", "no run at absent"),
        ("transfer formula/reward.yaml --out formula", "replace the input"),
        ("transfer learned/reward.safetensors --out new", "--env"),
        ("check expert", "no learned reward"),
        ("check formula/reward.yaml", "--demos"),
        ("check formula --demos absent", "absent"),
        ("check formula --env CartPole-v1", "eairl transfer"),
        ("check formula --set serch.scouts=1", "search.scouts"),
        ("record absent --out new", "no run at absent"),
        ("record math:sine --env Pendulum-v1 --out new", "Did you mean 'sin"),
        ("record math:sin --out new", "--env"),
        ("record expert learned --episodes 1 --out new", "at least one"),
        ("evaluate expert --set ppo.gamma=0.9", "Only env.* and world.*"),
        ("evaluate expert --env CartPole-v1", "does not fit"),
        ("inspect absent", "absent"),
        ("inspect learned --replay", "is a run"),
    ],
)
def test_a_wrong_command_line(refused, line, words):
    refused(line, words)


@pytest.mark.parametrize(
    ("file", "line"),
    [
        ("learned/reward.safetensors", "transfer learned --out new"),
        ("learned/reward.safetensors", "inspect learned"),
        ("learned/policy.safetensors", "record learned --out new"),
        ("learned/run.json", "evaluate learned"),
        ("formula/assessment.json", "check formula"),
        ("learned/metrics.json", "inspect learned"),
        ("demos/data/main_data.hdf5", "train demos --out new"),
    ],
)
def test_a_truncated_file(refused, file, line):
    content = Path(file).read_bytes()
    Path(file).write_bytes(content[: len(content) // 2])
    refused(line, Path(file).parts[0], "damaged")


def test_nan_in_the_demonstrations(refused):
    with h5py.File("demos/data/main_data.hdf5", "r+") as file:
        file["episode_1/observations"][7, 0] = np.nan
    refused("train demos --out new", "NaN", "pisode 1", "step 7")


def rewrite_description(**changes):
    path = Path("learned/run.json")
    path.write_text(json.dumps(json.loads(path.read_text()) | changes))


def test_a_run_cannot_import_a_module(refused):
    Path("planted.py").write_text("open('imported', 'w').close()")
    rewrite_description(env={"id": "planted:Pendulum-v1"})
    refused("evaluate learned", "Unknown environment")


def test_a_run_cannot_choose_a_file_to_open(refused):
    rewrite_description(env={"id": "Hopper-v5", "kwargs": {"xml_file": "./planted.xml"}})
    refused("evaluate learned", "--set env.xml_file=")


@pytest.mark.parametrize("line", ["transfer mine.yaml --out new", "transfer mine.yaml --start formula --out new"])
def test_nor_can_a_reward_file(refused, line):
    Path("planted.py").write_text("open('imported', 'w').close()")
    Path("mine.yaml").write_text("terms: []\nenv: {id: 'planted:Pendulum-v1'}")
    refused(line, "Unknown environment")
    Path("mine.yaml").write_text("terms: []\nenv: {id: Hopper-v5, kwargs: {xml_file: ./planted.xml}}")
    refused(line, "--set env.xml_file=")


def test_a_run_from_a_newer_version(refused):
    rewrite_description(format=99, command="something new")
    refused("inspect learned", "newer eairl")


def test_a_runs_text_stays_text(program, chain):
    rewrite_description(method="\x1b[2J[bold]x")
    assert "\\x1b[2J[bold]x" in program("inspect learned").out


def test_a_diverged_run_publishes_nothing(program, chain):
    before = sorted(chain.iterdir())
    done = program("expert Pendulum-v1 --out new --steps 4096 --set ppo.learning_rate=1e30")
    assert done.code == 2
    assert "diverged" in done.err
    assert sorted(chain.iterdir()) == before


ODD = """import gymnasium, numpy as np
class Odd(gymnasium.Env):
    observation_space = action_space = gymnasium.spaces.Box(-1, 1, (1,))
    def __init__(self, mode):
        self.mode = mode
    def reset(self, *, seed=None, options=None):
        return np.zeros(1, "f"), {}
    def step(self, action):
        if self.mode == "raise":
            raise RuntimeError("motor fault")
        return (action, 0.0, False, {}) if self.mode == "old" else (action, np.zeros(2), False, False, {})
gymnasium.register("Odd-v0", Odd, max_episode_steps=5)
"""


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ("odd:Odd-v0 --set env.mode=raise", ['odd.py", line 10, in step', "motor fault"]),
        ("odd:Odd-v0 --set env.mode=old", ["truncated"]),
        ("odd:Odd-v0 --set env.mode=array", ["reward"]),
        ("broken:Odd-v0", ['broken.py", line 1', "ZeroDivisionError"]),
        ("Pendulum-v1 --set env.g=9,81", ["9,81 is not a number", "9.81"]),
    ],
)
def test_a_fault_in_the_users_environment_is_shown_without_our_frames(users_folder, program, arguments, words):
    (users_folder / "odd.py").write_text(ODD)
    (users_folder / "broken.py").write_text("1 / 0")
    done = program(f"expert {arguments} --out new")
    assert done.code == 2 and all(word in done.err for word in words), done.err
    assert done.err.count('File "') == (".py" in words[0])
