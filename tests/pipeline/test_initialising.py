import subprocess
from contextlib import chdir

import pytest
from dvc.repo import Repo

from eairl.errors import EairlError
from pipeline.commands.initialising import init_study
from stages.app import main


def stale_stages(study):
    with chdir(study), Repo() as repo:
        return set(repo.status())


@pytest.mark.parametrize("name", ["report/thesis.tex", "results/metrics/old.csv", "runs/mine/notes.txt"])
def test_init_refuses_a_folder_with_files_where_a_study_writes(tmp_path, name):
    (tmp_path / name).parent.mkdir(parents=True)
    (tmp_path / name).write_text("my only copy")
    with pytest.raises(EairlError, match=f"already has {name.partition('/')[0]}"):
        init_study(tmp_path)
    assert [path for path in tmp_path.rglob("*") if path.is_file()] == [tmp_path / name]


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
    subprocess.run(["git", "init", "--quiet"], cwd=tmp_path, check=True)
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
