"""The program in process, and one tiny chain of its outputs."""

import shutil
from types import SimpleNamespace

import pytest

from stages.app import main

TINY = ["--steps", "512", "--threads", "1", "--set", "ppo.envs=8", "--set", "ppo.rollout=32"]
ONE_START = ["--set", "search={restarts: 1, scouts: 0}"]
RETRAINING = ["--set", "retraining={steps: 512, ppo: {envs: 8, rollout: 32}, search: {restarts: 1, scouts: 0}}"]
BUDGETS = dict.fromkeys(("expert", "check", "transfer"), TINY + ONE_START) | {"train": TINY + RETRAINING}


@pytest.fixture(scope="session")
def _chain(tmp_path_factory):
    root = tmp_path_factory.mktemp("chain")
    for arguments in (
        ["expert", "Pendulum-v1", "--out", f"{root}/expert", *BUDGETS["expert"]],
        ["record", f"{root}/expert", "--out", f"{root}/demos", "--episodes", "3"],
        ["train", f"{root}/demos", "--method", "eairl", "--out", f"{root}/learned", *BUDGETS["train"]],
        ["train", f"{root}/demos", "--out", f"{root}/formula", *BUDGETS["train"]],
    ):
        assert main(arguments) == 0
    return root


@pytest.fixture
def chain(_chain, tmp_path, monkeypatch):
    """A working folder that holds `expert`, `demos`, `learned` (a network) and `formula`, all on Pendulum."""
    shutil.copytree(_chain, tmp_path / "work")
    monkeypatch.chdir(tmp_path / "work")
    return tmp_path / "work"


@pytest.fixture
def program(capsys):
    """Runs a command line, split at spaces. A command that learns gets a tiny budget, which the line can override."""

    def run(line):
        command, *rest = line.split()
        capsys.readouterr()
        code = main([command, *BUDGETS.get(command, []), *rest])
        printed = capsys.readouterr()
        return SimpleNamespace(code=code, out=printed.out, err=printed.err)

    return run
