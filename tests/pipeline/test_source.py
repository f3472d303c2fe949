"""Each step depends on the source that it runs, and not on what cannot affect it."""

import shutil
import sys
from pathlib import Path

import pytest

from eairl import env_ref
from eairl.rl.settings import rl_settings
from pipeline import commands
from pipeline.artifacts import fingerprints
from pipeline.artifacts.fingerprints import PACKAGES, code_hash, source_files
from pipeline.commands import references

TINY = {"steps": 256, "ppo.envs": 8, "ppo.rollout": 32}
RETRAINING = {"retraining": TINY | {"search.restarts": 1, "search.scouts": 0}}
RUNS = {"expert", "clone", "record", "ingest", "train", "reference", "transfer"}
PILOT = "eairl.envs.suite.pilots:car"


def files_called_by(command):
    called = set()

    def note(frame, event, _):
        if frame.f_code.co_name != "<module>":
            called.add(frame.f_code.co_filename)

    command()  # so that what runs on import is not counted
    earlier = sys.gettrace()
    sys.settrace(note)
    try:
        command()
    finally:
        sys.settrace(earlier)
    return {path for path in map(Path, called) if path.is_relative_to(PACKAGES / "eairl")}


def test_a_step_calls_only_into_source_that_it_depends_on(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    env = "Pendulum-v1"
    short = {"env.max_episode_steps": 40}
    ref, options = env_ref(env, {"max_episode_steps": 40}), {"seed": 0, "threads": 1, "on_progress": None}
    steps = {
        "expert": lambda: commands.expert(env, "expert", TINY | short, threads=1),
        "record": lambda: commands.record("expert", "demos", 4, threads=1),
        "ingest": lambda: commands.ingest("demos", "ingested", env, short),
        "train": lambda: commands.train("demos", "learned", settings=TINY | RETRAINING, threads=1),
        "transfer": lambda: commands.transfer("learned", "moved", settings=TINY, threads=1),
        "clone": lambda: references.clone(ref, "clone", TINY, experts=[PILOT], episodes=2, **options),
        "reference": lambda: references.reference(
            ref,
            "reference",
            rl_settings(ref, TINY),
            "clone",
            [PILOT, "expert"],
            resuming=commands.Resuming(),
            **options,
        ),
    }
    for step, command in steps.items():
        called = files_called_by(command)
        assert PACKAGES / "eairl/files.py" in called
        # A stage is handed its settings resolved.
        assert called - {*source_files(step), PACKAGES / "eairl/envs/budgets.py"} == set(), step


@pytest.mark.parametrize(
    ("name", "stale"),
    [
        ("stages/app.py", set()),
        ("pipeline/scheduler/scheduling.py", set()),
        ("pipeline/report/statistics.py", {"report"}),
        ("eairl/rendering.py", {"report"}),
        ("pipeline/study/params.py", {"plan", "report"}),
        ("eairl/envs/budgets.py", {"plan", "clone", "train", "report"}),
        ("eairl/irl/eairl.py", {"plan", "clone", "train", "report"}),
        ("eairl/rewards/fitting.py", {"plan", "clone", "train", "transfer", "report"}),
        ("eairl/demos/ingestion.py", {"plan", "clone", "ingest", "report"}),
        ("eairl/rl/ppo.py", {"plan", *RUNS, "report"} - {"ingest"}),
        ("eairl/envs/maze.xml", {"plan", *RUNS, "report"}),
        ("pipeline/artifacts/runs.py", {"plan", *RUNS, "report"}),
    ],
)
def test_an_edit_reaches_the_steps_that_use_it(tmp_path, monkeypatch, name, stale):
    for package in ("eairl", "pipeline", "stages"):
        shutil.copytree(PACKAGES / package, tmp_path / package, ignore=shutil.ignore_patterns("__pycache__"))
    monkeypatch.setattr(fingerprints, "PACKAGES", tmp_path)
    before = {step: code_hash(step) for step in {"plan", *RUNS, "report"}}
    (tmp_path / name).write_text((tmp_path / name).read_text() + "\n")
    assert {step for step in before if code_hash(step) != before[step]} == stale
