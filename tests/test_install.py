"""An untouched clone of the last commit, installed in each way outside the checkout, runs a study to its report."""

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

pytestmark = pytest.mark.install

CHECKOUT = Path(__file__).parent.parent
TINY = {
    "settings": {"steps": 512, "ppo.envs": 8, "ppo.rollout": 32},
    "methods": {"eairl": {}},
    "tasks": {"maze": {"env": "eairl/PointMazeRight-v0", "episodes": 2}},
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
def clone(tmp_path):
    call("git", "clone", CHECKOUT, "source", cwd=tmp_path)
    return tmp_path / "source"


@pytest.fixture
def home(tmp_path):
    """A new environment that borrows this one's packages. Their .pth files, and so the checkout, stay out of reach."""
    home = tmp_path / "environment"
    venv.create(home, symlinks=True)
    (next(home.glob("lib/*/site-packages")) / "borrowed.pth").write_text(sysconfig.get_path("purelib"))
    for module in ("eairl", "pipeline.commands", "stages"):
        with pytest.raises(AssertionError, match="ModuleNotFoundError"):
            call(home / "bin/python", "-c", f"import {module}", cwd=tmp_path)
    return home


def install(requirement, home):
    offline = ("--no-index", "--no-deps", "--no-build-isolation", "--no-compile", "--ignore-installed")
    call(home / "bin/python", "-m", "pip", "install", *offline, requirement, cwd=home)
    return home / "bin/eairl"


def run_a_study(eairl, study):
    call(eairl, "init", study, cwd=study.parent)
    (study / "params.yaml").write_text(yaml.safe_dump(yaml.safe_load((study / "params.yaml").read_bytes()) | TINY))
    (study / "pipeline.py").write_text("raise SystemExit('a module of the user, not ours')")
    call(eairl, "run", cwd=study)
    report = (study / "report/report.md").read_text()
    assert "### maze" in report and "Missing runs" not in report
    assert stale_stages(study) == set()


def assert_every_file_is_installed(clone, home):
    packages = next(home.glob("lib/*/site-packages"))
    tracked = call("git", "ls-files", "eairl", "pipeline", "stages", cwd=clone).splitlines()
    assert "eairl/envs/suite/arm.xml" in tracked
    assert [name for name in tracked if not (packages / name).is_file()] == []


@pytest.mark.parametrize("target", ["wheel", "sdist"])
def test_a_built_package(clone, home, tmp_path, target):
    call(sys.executable, "-m", "hatchling", "build", "--target", target, cwd=clone)
    (package,) = clone.glob("dist/*")
    eairl = install(package, home)
    assert_every_file_is_installed(clone, home)
    shutil.rmtree(clone)
    run_a_study(eairl, tmp_path / "my study")


def test_a_git_address_and_a_study_that_follows_its_version(clone, home, tmp_path):
    study = tmp_path / "study"
    run_a_study(install(f"git+{clone.as_uri()}", home), study)
    assert_every_file_is_installed(clone, home)
    assert (study / "dvc.yaml").read_bytes() == (clone / "dvc.yaml").read_bytes()
    assert str(tmp_path) not in (study / "dvc.lock").read_text()

    commit_all(study)
    shared = tmp_path / "shared"
    call("git", "clone", study, shared, cwd=tmp_path)
    shutil.copytree(study / ".dvc/cache", shared / ".dvc/cache")
    with chdir(shared), Repo() as repo:
        repo.checkout()
    assert stale_stages(shared) == set()

    (clone / "eairl/version.py").write_text('__version__ = "99.0"\n')
    commit_all(clone)
    install(f"git+{clone.as_uri()}", home)
    assert stale_stages(study) == {"plan", "report"}
