"""An edit to any kind of input makes exactly the right stages stale, and no result outlives its inputs."""

import json
import os
import random
import shutil
import sys
from pathlib import Path

import pytest
from dvc.repo import Repo

from eairl import EairlError
from pipeline.artifacts import fingerprints
from pipeline.artifacts.runs import read_run
from pipeline.commands.initialising import init_study
from pipeline.report.outcomes import read_results
from pipeline.study import executing, load_study, stamps
from pipeline.study.executing import run_stage
from pipeline.study.plan import PLAN, write_plan
from pipeline.study.template import STUDY_FILES, refresh_template

ROOT = Path(__file__).parents[3]
FILES = {
    "lines.py": """import gymnasium
gymnasium.register("Line-v0", entry_point="line_env:Line", max_episode_steps=20)
""",
    "line_env.py": """import gymnasium, numpy as np
import parts.pay
class Line(gymnasium.Env):
    observation_space, action_space = gymnasium.spaces.Box(-9, 9, (1,)), gymnasium.spaces.Box(-1, 1, (1,))
    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.x = self.np_random.uniform(-1, 1, 1).astype("f")
        return self.x, {}
    def step(self, action):
        self.x = self.x + 0.1 * action
        return self.x, -parts.pay.RATE * abs(float(self.x[0])), False, False, {}
""",
    "parts/pay.py": "RATE = float(open('rate.txt').read())\n",
    "rate.txt": "1\n",
    "pilot.py": "def act(seen): return [-seen[0]]\n",
    "rover.py": """import eairl
class Rover(eairl.MujocoTask):
    xml, horizon = "robot/scene.xml", 20
    def reward(self, sim, actions): return sim.velocity[:, 0]
eairl.register_task("Rover-v0", Rover())
""",
    "robot/scene.xml": '<mujoco><compiler meshdir="meshes"/><include file="body.xml"/></mujoco>',
    "robot/body.xml": """<mujoco><asset><mesh file="hull.obj"/></asset>
<worldbody><body><joint name="j" type="slide"/><geom type="mesh" mesh="hull"/></body></worldbody>
<actuator><motor joint="j" ctrlrange="-1 1"/></actuator></mujoco>""",
    "robot/meshes/hull.obj": "v 0 0 0\nv 1 0 0\nv 0 1 0\nv 0 0 1\nf 1 3 2\nf 1 2 4\nf 1 4 3\nf 2 3 4\n",
    "robot/walk.csv": "episode,obs_0,obs_1,action\n0,0,0,0.1\n0,0.1,0.1,0.2\n",
    "notes.txt": "",
}
LINE = {"env": "lines:Line-v0", "expert": "pilot:act", "episodes": 2}
LINE_FILES = ["lines.py", "line_env.py", "parts", "pilot.py", "rate.txt"]
ROVER = {"env": "rover:Rover-v0", "demos": "robot/walk.csv"}
BASE = {
    "seeds": [0],
    "expert_seeds": [0],
    "reference_seeds": [0],
    "demonstrations": ["all"],
    "settings": {"steps": 512},
    "methods": {"bc": {}},
    "targets": {},
}
DEMOS, TRAIN = {"task": "line", "count": "all"}, {"task": "line", "method": "bc", "count": "all", "seed": 0}


@pytest.fixture(autouse=True)
def _own_files(users_folder, monkeypatch):
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    for name, text in FILES.items():
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_text(text)
    yield
    for name in ("parts", "parts.pay"):
        sys.modules.pop(name, None)


def plan(**params):
    Path("params.yaml").write_text(json.dumps(BASE | params))
    write_plan(load_study())
    return {str(path.relative_to(PLAN))[:-5]: path.read_bytes() for path in PLAN.rglob("[!.]*.json")}


def append_to(name):
    with open(name, "a") as file:
        file.write("\n")


def test_random_edits_make_exactly_the_right_stages_stale(tmp_path_factory, monkeypatch):
    """DVC reruns a run when its plan file changes, and then whatever reads that run."""
    source = tmp_path_factory.mktemp("source")
    for package in ("eairl", "pipeline"):
        shutil.copytree(ROOT / package, source / package, ignore=shutil.ignore_patterns("__pycache__"))
    monkeypatch.setattr(fingerprints, "PACKAGES", source)
    versions = dict(fingerprints.library_versions())
    monkeypatch.setattr(fingerprints, "library_versions", lambda: versions)
    world = {"mass": 2}
    params = {
        "methods": {"bc": {"steps": 100}},
        "tasks": {"line": LINE, "rover": ROVER, "swing": "Pendulum-v1"},
        "targets": {"swing/heavy": {"world": world}},
        "files": [*LINE_FILES, "rover.py", "robot"],
    }
    line, rover = ({f"{task}/demos/all", f"{task}/train/bc/all-seed0"} for task in ("line", "rover"))
    trains = {f"{task}/train/bc/all-seed0" for task in params["tasks"]}
    heavy = {"swing/heavy/reference/seed0", "swing/heavy/transfer/bc/all-seed0"}
    reaches = {
        "lines.py": line,
        "line_env.py": line,
        "parts/pay.py": line,
        "pilot.py": {"line/demos/all"},
        "rate.txt": line | rover,  # listed data counts wherever the user's code runs
        "rover.py": rover,
        "robot/scene.xml": rover,
        "robot/body.xml": rover,
        "robot/meshes/hull.obj": rover,
        "robot/walk.csv": {"rover/demos/all"},
        "notes.txt": set(),
        str(source / "pipeline/report/tables.py"): set(),
        str(source / "eairl/irl/bc.py"): trains,
        str(source / "eairl/rewards/terms.py"): trains | {"swing/heavy/transfer/bc/all-seed0"},
    }
    edits = [(lambda name=name: append_to(name), stale) for name, stale in reaches.items()] + [
        (lambda: params["methods"]["bc"].update(steps=rng.randrange(10**6)), trains),
        (lambda: world.update(mass=1 + rng.random()), heavy),
        (
            lambda: versions.update(mujoco=str(rng.random())),
            line | rover | trains | heavy | {"swing/expert/seed0", "swing/demos/all"},
        ),
    ]
    rng = random.Random(0)
    rounds = [[edit] for edit in rng.sample(edits, len(edits))] + [rng.sample(edits, 3) for _ in range(2)]
    before = plan(**params)
    for chosen in rounds:
        for edit, _ in chosen:
            edit()
        after = plan(**params)
        assert {name for name in after if after[name] != before[name]} == set().union(*(stale for _, stale in chosen))
        before = after


@pytest.mark.parametrize(
    ("task", "listed", "unlisted"),
    [
        (LINE, ["lines.py", "pilot.py"], "line_env.py, parts/pay.py, rate.txt"),
        (ROVER, ["rover.py", "robot/scene.xml", "robot/walk.csv"], "robot/body.xml, robot/meshes/hull.obj"),
        ({"env": "Reacher-v5", "kwargs": {"xml_file": "./arm.xml"}}, ["arm.xml"], "reacher.xml"),
    ],
)
def test_whatever_an_environment_loads_must_be_listed(task, listed, unlisted):
    from gymnasium.envs.mujoco import mujoco_env

    shutil.copyfile(Path(mujoco_env.__file__).with_name("assets") / "reacher.xml", "reacher.xml")
    Path("arm.xml").write_text('<mujoco><include file="reacher.xml"/></mujoco>')
    with pytest.raises(EairlError, match=f"Add to `files`: {unlisted}$"):
        plan(tasks={"own": task}, files=listed)


def test_an_installed_package_that_an_environment_imports_counts(tmp_path_factory, monkeypatch):
    installed = tmp_path_factory.mktemp("pip_target")
    (installed / "installed_robots-1.dist-info").mkdir()
    (installed / "installed_robots.py").write_text("")
    monkeypatch.syspath_prepend(installed)
    monkeypatch.setenv("PYTHONPATH", os.pathsep.join([str(installed), str(ROOT)]))
    params = {"tasks": {"own": "installed_robots:Pendulum-v1", "swing": "Pendulum-v1"}, "files": []}
    before = plan(**params)
    append_to(installed / "installed_robots.py")
    assert {name.partition("/")[0] for name, text in plan(**params).items() if text != before[name]} == {"own"}


@pytest.fixture
def recorded():
    plan(tasks={"line": LINE}, files=LINE_FILES)
    run_stage("demos", DEMOS, 1)


def test_a_stage_fails_if_its_inputs_move_and_the_report_then_says_so(recorded, monkeypatch):
    def edit_and_restore(_):
        for text in ("100\n", FILES["rate.txt"]):
            Path("rate.txt").write_text(text)

    def nothing_is_kept():
        return not [path for path in Path("runs/line/train").rglob("*") if path.is_file()]

    Path("rate.txt").write_text("100\n")
    with pytest.raises(EairlError, match=r"rate\.txt has changed since the study was planned"):
        run_stage("train", TRAIN, 1)
    Path("rate.txt").write_text(FILES["rate.txt"])
    with pytest.raises(EairlError, match=r"rate\.txt changed while the stage ran"):
        run_stage("train", TRAIN, 1, edit_and_restore)
    assert nothing_is_kept()
    with pytest.raises(EairlError, match=r"Add to `files`: notes\.txt"):
        run_stage("train", TRAIN, 1, lambda _: Path("notes.txt").read_text())
    assert nothing_is_kept()
    with monkeypatch.context() as patch, pytest.raises(EairlError, match="eairl or a library has changed"):
        run_stage("train", TRAIN, 1, lambda _: patch.setattr(executing, "code_hash", lambda command: "edited"))
    assert nothing_is_kept()

    run = run_stage("train", TRAIN, 1)
    assert read_run("runs/line/train/bc/all-seed0").metrics == run.metrics

    def status():
        (outcome,) = read_results(load_study()).outcomes
        return outcome.status

    assert status() == "done"
    for name in ("line_env.py", "pilot.py", "params.yaml"):
        text = Path(name).read_text()
        Path(name).write_text(text.replace("512", "600") + "\n")
        assert status() == "out of date"
        Path(name).write_text(text)
    assert status() == "done"


@pytest.mark.parametrize("in_checkout", [True, False], ids=["checkout", "installed"])
def test_dvc_sees_another_library_or_an_edit_to_our_source(tmp_path_factory, monkeypatch, in_checkout):
    study = init_study(tmp_path_factory.mktemp("study"))
    source = study if in_checkout else tmp_path_factory.mktemp("source")
    for package in ("eairl", "pipeline"):
        shutil.copytree(ROOT / package, source / package, ignore=shutil.ignore_patterns("__pycache__"))
    for name in STUDY_FILES * in_checkout:
        shutil.copyfile(ROOT / name, study / name)
    monkeypatch.chdir(study)
    monkeypatch.setattr(fingerprints, "PACKAGES", source)
    (study / "params.yaml").write_text(json.dumps(BASE | {"tasks": {"swing": "Pendulum-v1"}, "files": []}))
    for folder in ("runs", "plan/runs"):
        Path(folder).mkdir()

    def stale_after(edit):
        with Repo() as repo:
            stages = [stage for stage in repo.index.stages if stage.name in ("plan", "results", "report")]
            for stage in stages:
                stage.save_deps()
            edit()
            refresh_template(study)
            return {stage.name for stage in stages if any(dependency.status() for dependency in stage.deps)}

    assert stale_after(lambda: None) == set()
    assert stale_after(lambda: append_to(source / "pipeline/report/tables.py")) == {"report"}
    assert stale_after(lambda: append_to(source / "pipeline/artifacts/runs.py")) == {"plan", "results", "report"}
    upgraded = fingerprints.library_versions() | {"mujoco": "99"}
    assert stale_after(lambda: monkeypatch.setattr(stamps, "library_versions", lambda: upgraded)) >= {"plan", "report"}
