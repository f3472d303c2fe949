"""A dataset, a run of each method and a study that commit c707fe2 made still open, with the same values."""

import json
import runpy
import tarfile
from pathlib import Path

import pytest

from eairl import EairlError
from pipeline import commands
from pipeline.scheduler.dvc_project import open_project
from pipeline.study.template import refresh_template
from stages.app import main

HERE = Path(__file__).parent
RECORDED = json.loads((HERE / "values.json").read_bytes())
READ = runpy.run_path(str(HERE / "values.py"))


@pytest.fixture(autouse=True)
def _in_the_study(tmp_path, monkeypatch):
    with tarfile.open(HERE / "study.tar.xz") as archive:
        archive.extractall(tmp_path, filter="data")
    monkeypatch.chdir(tmp_path)


def leaves(value, path=""):
    if not isinstance(value, dict | list) or not value:
        return {path: value}
    items = value.items() if isinstance(value, dict) else enumerate(value)
    return {name: leaf for key, item in items for name, leaf in leaves(item, f"{path}/{key}").items()}


def assert_holds(found, recorded):
    """Keys may have been added since."""
    found, recorded = leaves(found), leaves(recorded)
    close = {name: pytest.approx(leaf, 1e-4, 1e-5) for name, leaf in recorded.items() if isinstance(leaf, float)}
    assert {name: found.get(name, "absent") for name in recorded} == recorded | close


def test_the_dataset():
    assert_holds(READ["dataset_values"](), RECORDED["dataset"])
    assert main(["inspect", READ["DEMOS"]]) == 0


@pytest.mark.parametrize("run", RECORDED["runs"])
def test_a_run(run):
    assert_holds(READ["run_values"](Path(run)), RECORDED["runs"][run])
    stored = json.loads(Path(run, "metrics.json").read_bytes())
    assert commands.inspect_run(run)["return_mean"] == stored["return_mean"]
    assert commands.evaluate(run, threads=1)["return_mean"] == pytest.approx(stored["return_mean"], rel=1e-4)
    assert main(["inspect", run]) == 0


@pytest.mark.parametrize("method", ["eairl_plus", "airl_sa"])
def test_a_reward_still_transfers(method):
    settings = {"steps": 256, "ppo.envs": 8, "ppo.rollout": 32, "world.mass": 2}
    moved = commands.transfer(f"runs/swing/train/{method}/2-seed0", "moved", settings=settings, threads=1)
    assert_holds(
        READ["run_values"](moved.folder)["rewards"], RECORDED["runs"][f"runs/swing/train/{method}/2-seed0"]["rewards"]
    )


def test_a_reward_is_checked_against_its_demonstrations():
    run, settings = "runs/swing/train/eairl_plus/2-seed0", {"steps": 256, "ppo.envs": 8, "search.scouts": 0}
    with pytest.raises(EairlError, match=r"earlier eairl.*--demos"):
        commands.check(run)
    found = commands.check(run, READ["DEMOS"], settings=settings, threads=1)
    assert found["formula"] is None and found["env_steps"] >= 128


def test_the_study_gives_the_same_report():
    assert main(["report"]) == 0
    assert_holds(json.loads(Path("report/report.json").read_bytes()), RECORDED["report"])


def test_its_report_notices_an_edit_to_params():
    params = Path("params.yaml")
    params.write_text(params.read_text().replace("  bc: {}", "  bc: {steps: 99}"))
    assert main(["report"]) == 0
    assert (
        json.loads(Path("report/report.json").read_bytes())["missing"]["runs/swing/train/bc/2-seed0"] == "out of date"
    )


def test_its_stages_are_brought_up_to_date_unless_the_user_has_edited_them():
    first = Path("dvc.yaml").read_text()
    refresh_template(Path())
    assert Path("dvc.yaml").read_bytes() == (HERE.parents[1] / "dvc.yaml").read_bytes()
    Path("dvc.yaml").write_text(first + "# mine")
    refresh_template(Path())
    assert Path("dvc.yaml").read_text() == first + "# mine"


@pytest.mark.parametrize(
    "folder",
    ["plan/runs", "runs/swing/expert/seed0", "runs/swing/demos/2", "results/metrics", "results/curves", "report"],
)
def test_run_clears_what_eairl_wrote_and_nothing_else(folder):
    """Its dvc.yaml does not mark outputs `persist`, so DVC's way would be to delete the folder."""
    note = Path(folder, "thesis.tex")
    note.write_text("my only copy")
    before = set(Path(folder).rglob("*"))
    with open_project(Path.cwd()) as project:
        (stage,) = (stage for stage in project.stages if folder in [out.def_path for out in stage.outs])
        with pytest.raises(EairlError, match=r"holds thesis\.tex, which eairl did not write"):
            project.prepare(stage)
        assert set(Path(folder).rglob("*")) == before and note.read_text() == "my only copy"
        note.unlink()
        project.prepare(stage)
        assert not Path(folder).exists()
