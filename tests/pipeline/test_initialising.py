import os
import shutil
import subprocess
import sys
import sysconfig
import venv
from contextlib import chdir
from pathlib import Path

import pytest
import yaml
from dvc.repo import Repo

from eairl.errors import EairlError
from pipeline.commands.initialising import init_study
from pipeline.study.template import STUDY_FILES
from stages.app import main

CHECKOUT = Path(__file__).parents[2]
TINY = {
    "settings": {"steps": 8192},
    "methods": {"eairl": {}},
    "tasks": {"pendulum": {"env": "Pendulum-v1", "episodes": 4}},
    "targets": {},
}


def call(*command, cwd):
    """With nothing on PATH or PYTHONPATH that leads back to the checkout."""
    variables = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
    variables["PATH"] = os.pathsep.join([os.path.dirname(shutil.which("git")), os.defpath])
    done = subprocess.run(command, cwd=cwd, env=variables, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def commit_all(folder):
    call("git", "add", "--all", cwd=folder)
    call("git", "-c", "user.name=test", "-c", "user.email=test@example.com", "commit", "-m", "All", cwd=folder)


def stale_stages(study):
    with chdir(study), Repo() as repo:
        return set(repo.status())


@pytest.fixture
def source(tmp_path):
    """The project as it stands, in a git repository of its own."""
    folder = tmp_path / "source"
    for package in ("eairl", "pipeline", "stages"):
        shutil.copytree(CHECKOUT / package, folder / package, ignore=shutil.ignore_patterns("__pycache__", "paper"))
    for name in ("pyproject.toml", "README.md", "LICENSE", *STUDY_FILES):
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(CHECKOUT / name, folder / name)
    call("git", "init", cwd=folder)
    commit_all(folder)
    return folder


@pytest.fixture
def install(tmp_path):
    """Installs into a new environment, which borrows the dependencies of this one but not its eairl."""
    home = tmp_path / "environment"
    venv.create(home, symlinks=True)
    (next(home.glob("lib/*/site-packages")) / "borrowed.pth").write_text(sysconfig.get_path("purelib"))

    def install(requirement):
        offline = ("--no-index", "--no-deps", "--no-build-isolation", "--no-compile", "--ignore-installed")
        call(home / "bin/python", "-m", "pip", "install", *offline, requirement, cwd=tmp_path)
        return home / "bin/eairl"

    return install


def test_an_installed_copy_runs_a_study_that_follows_its_version(source, install, tmp_path):
    call(sys.executable, "-m", "hatchling", "build", "--target", "wheel", cwd=source)
    eairl = install(next(source.glob("dist/*.whl")))
    study = tmp_path / "my study"
    call(eairl, "init", study, cwd=tmp_path)
    for name in ("dvc.yaml", "params.yaml"):
        assert (study / name).read_bytes() == (CHECKOUT / name).read_bytes()
    assert str(tmp_path / "environment") in (study / ".dvc/config.local").read_text()

    (study / "params.yaml").write_text(yaml.safe_dump(yaml.safe_load((study / "params.yaml").read_bytes()) | TINY))
    (study / "pipeline.py").write_text("raise SystemExit('a module of the user, not ours')")
    call(eairl, "run", cwd=study)
    assert "pendulum" in next(study.glob("report/*.md")).read_text()
    assert str(tmp_path) not in (study / "dvc.lock").read_text()
    assert stale_stages(study) == set()

    commit_all(study)
    clone = tmp_path / "clone"
    call("git", "clone", study, clone, cwd=tmp_path)
    shutil.copytree(study / ".dvc/cache", clone / ".dvc/cache")
    with chdir(clone), Repo() as repo:
        repo.checkout()
    assert stale_stages(clone) == set()

    (source / "eairl/version.py").write_text('__version__ = "99.0"\n')
    commit_all(source)
    eairl = install(f"git+{source.as_uri()}")
    assert stale_stages(study) == {"plan", "report"}
    call(eairl, "init", "newer", cwd=tmp_path)
    assert (tmp_path / "newer/dvc.yaml").read_bytes() == (CHECKOUT / "dvc.yaml").read_bytes()
    assert "99.0" in (tmp_path / "newer/plan/installed/version.py").read_text()


def test_init_keeps_the_users_files_and_refuses_to_replace_a_study(tmp_path):
    (tmp_path / ".gitignore").write_text("secret")
    (tmp_path / "walks.npz").write_text("mine")
    init_study(tmp_path)
    assert {"secret", "/runs/"} <= set((tmp_path / ".gitignore").read_text().splitlines())
    (tmp_path / "params.yaml").write_text("edited")
    with pytest.raises(EairlError, match=r"already has .*params\.yaml"):
        init_study(tmp_path)
    with pytest.raises(EairlError, match="is a file"):
        init_study(tmp_path / "walks.npz")
    assert [(tmp_path / name).read_text() for name in ("params.yaml", "walks.npz")] == ["edited", "mine"]


@pytest.mark.parametrize(("name", "own_repository"), [("tracked", False), ("ignored", True)])
def test_init_inside_a_repository_joins_it_unless_ignored(tmp_path, name, own_repository):
    call("git", "init", cwd=tmp_path)
    (tmp_path / ".gitignore").write_text("ignored/\n")
    study = init_study(tmp_path / name)
    assert (study / ".git").exists() == own_repository
    assert "plan" in stale_stages(study)


def test_run_explains_a_fault_in_params_before_dvc_reads_it(tmp_path, monkeypatch, capsys):
    assert main(["init", str(tmp_path)]) == 0
    params = tmp_path / "params.yaml"
    params.write_text(params.read_text().replace("\nseeds:", "\nseed:"))
    monkeypatch.chdir(tmp_path)
    assert main(["run"]) == 2
    assert "Did you mean 'seeds'" in capsys.readouterr().err
