"""A small study under the real `dvc`: what runs when, and sharing its outputs."""

import json
import os
import re
import shutil
import subprocess
import sys
from contextlib import chdir
from pathlib import Path

import numpy as np
import pytest
from dvc.repo import Repo

import eairl
from pipeline.artifacts.runs import read_run
from pipeline.commands import init_study, run_study
from pipeline.study import load_study

PARAMS = """
seeds: [0]
expert_seeds: [0]
reference_seeds: [0]
demonstrations: [3]
settings: {steps: 512, ppo.envs: 8, ppo.rollout: 32, search: {restarts: 1, scouts: 0}}
methods:
  eairl: {}
  bc: {bc.batch: 8}
tasks:
  swing: Pendulum-v1
targets:
  swing/heavy: {world: {mass: 2}}
files: []
"""
DEMOS = "runs/swing/demos/3"


def shell(folder, *command):
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    variables = {"PATH": path, "EAIRL_THREADS": "1", "DVC_NO_ANALYTICS": "1"}
    done = subprocess.run(command, cwd=folder, env=os.environ | variables, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def repro(folder):
    return set(re.findall(r"Running stage '(.*)'", shell(folder, "dvc", "repro")))


def commit_all(folder):
    shell(folder, "git", "add", ".")
    shell(folder, "git", "-c", "user.name=test", "-c", "user.email=test@example.com", "commit", "-m", "Study")


def test_a_study_runs_once_reruns_what_changed_and_can_be_shared(tmp_path, monkeypatch):
    """One test, because each step needs the costly one before it."""
    study = init_study(tmp_path / "study")
    monkeypatch.chdir(study)
    Path("params.yaml").write_text(PARAMS)
    assert len(repro(study)) == 10
    runs = load_study(study).runs
    assert [run.read().description.env for run in runs] == [run.env for run in runs]
    expert, reference = read_run("runs/swing/expert/seed0"), read_run("runs/swing/heavy/reference/seed0")
    moved = eairl.evaluate(expert.policy(), reference.description.env).return_mean
    assert reference.metrics.demonstrator_return_mean == pytest.approx(moved)
    assert "threads" not in Path("dvc.lock").read_text().lower()
    assert list(Path("report").glob("*.html"))
    assert not list(Path("runs").rglob("*.partial"))
    assert repro(study) == set()

    Path("params.yaml").write_text(PARAMS.replace("batch: 8", "batch: 4"))
    assert repro(study) == {"plan", "train@swing-bc-3-0", "transfer@swing/heavy-bc-3-0", "results", "report"}

    with Repo() as repo:
        shown = repo.metrics.show()[""]["data"]["results/metrics/swing/expert/seed0.json"]["data"]
    assert shown["return_mean"] == read_run("runs/swing/expert/seed0").metrics.return_mean
    plots = json.loads(shell(study, "dvc", "plots", "show", "--json"))
    assert "results/curves/swing/train/eairl/3-seed0.csv" in plots["data"]
    assert not plots.get("errors")

    share(study, tmp_path)
    keep_the_users_files(study)


def keep_the_users_files(study):
    """Plain `dvc repro` clears a stage's outputs by itself, unless they persist."""
    with Repo(str(study)) as repo:
        assert all(out.persist for stage in repo.index.stages for out in stage.outs)
    for stage, name in {
        "train@swing-bc-3-0": "runs/swing/train/bc/3-seed0/notes.txt",
        "results": "results/metrics/old.csv",
    }.items():
        (study / name).write_text("my only copy")
        with pytest.raises(AssertionError, match=f"holds {Path(name).name}"):
            shell(study, "dvc", "repro", "--single-item", stage)
        assert (study / name).read_text() == "my only copy"


def share(study, tmp_path):
    original = (study / DEMOS / "data/main_data.hdf5").read_bytes()
    shell(study, "dvc", "remote", "add", "--default", "store", str(tmp_path / "store"))
    commit_all(study)
    with Repo(str(study)) as repo:
        assert repo.push()

    shell(tmp_path, "git", "clone", "study", "clone")
    clone = tmp_path / "clone"
    shell(clone, "dvc", "pull")
    with chdir(clone), Repo() as repo:
        assert repo.status() == {}
    assert read_run(clone / "runs/swing/train/eairl/3-seed0").reward().is_finite()

    Repo.get(str(clone), DEMOS, str(tmp_path / "fetched"))
    other = init_study(tmp_path / "other")
    with chdir(other), Repo() as repo:
        repo.imp(str(study), DEMOS, "imported")
    for copy in (clone / DEMOS, tmp_path / "fetched", other / "imported"):
        assert (copy / "data/main_data.hdf5").read_bytes() == original

    sent = shutil.copy(study / DEMOS / "data/main_data.hdf5", tmp_path / "sent.hdf5")
    sent.chmod(0o444)
    assert len(eairl.load_demos(sent).episodes) == 3


def test_a_users_file_with_no_true_reward_runs_through_to_the_report(tmp_path, monkeypatch):
    monkeypatch.chdir(init_study(tmp_path / "study"))
    name = "my walks; $(touch oops).npz"
    episodes = eairl.record(lambda _: [0.5], "Pendulum-v1", 4).episodes

    def save(torque):
        observations = np.concatenate([episode.observations[:-1] for episode in episodes])
        np.savez(name, seen=observations, actions=np.full((len(observations), 1), torque))

    save(0.5)
    task = {"env": "Pendulum-v1", "demos": name, "keys": {"observations": "seen"}, "episode_length": 200}
    params = PARAMS.replace("swing: Pendulum-v1", f"swing: {json.dumps(task | {'true_reward': False})}")
    Path("params.yaml").write_text(params.replace("[]", json.dumps([name])).replace("  bc: {bc.batch: 8}\n", ""))
    with Path("params.yaml").open("a") as file:
        file.write("extra_transfers: {fresh: {settings: {search.fresh: true}}}")
    stages = {stage.name: stage for stage in run_study(jobs=1, threads=1)}
    assert {name for name, stage in stages.items() if stage.state != "ran"} == {
        "expert@swing-0",
        "reference@swing/heavy-0",
    }
    assert (stages["expert@swing-0"].state, stages["expert@swing-0"].log) == ("left out", None)
    assert not list(Path().rglob("oops*"))
    assert len(eairl.load_demos(DEMOS).episodes) == 3
    assert [run.read().metrics.return_mean for run in load_study().runs] == [None] * 3
    assert list(Path("report").glob("*.html"))
    with Repo() as repo:
        assert repo.status() == {}
        save(0.25)
        assert list(repo.status()) == [f"watch@{name}"]


@pytest.mark.parametrize("name", ["a; touch oops", "$(touch oops)", "it's"])
def test_a_name_reaches_a_command_as_one_word(tmp_path, name):
    study = init_study(tmp_path / "study")
    (study / "params.yaml").write_text(PARAMS.replace("  bc:", f"  {json.dumps(name)}:"))
    with Repo(str(study)) as repo:
        (command,) = (stage.cmd for stage in repo.index.stages if stage.name == f"train@swing-{name}-3-0")
    assert name in shell(study, "sh", "-c", f"printf '%s\\n' {command}").splitlines()
