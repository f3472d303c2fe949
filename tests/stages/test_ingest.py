import json
from dataclasses import replace
from pathlib import Path

import h5py
import pytest

import eairl
from stages.app import main

LOG = "trial,x,y,v,tau,reward\n1,1,0,0,2,-1\n1,1,0.01,0.3,2,-2\n1,1,0.04,0.6,3,-4\n"
COMMAND = ["ingest", "log.csv", "--env", "Pendulum-v1", "--key", "observations=x..v", "--key", "actions=tau"]


@pytest.fixture(autouse=True)
def in_a_folder_with_a_log(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("log.csv").write_text(LOG)


def test_ingest_then_inspect(capsys):
    assert main([*COMMAND, "--set", "world.mass=2", "--out", "demos"]) == 0
    assert "observations: x, y, v" in capsys.readouterr().out
    assert main(["inspect", "demos", "--json"]) == 0
    found = json.loads(capsys.readouterr().out)
    expected = {"steps": 3, "return_mean": -7, "source_steps": 3, "source_return_mean": -7, "world": {"mass": 2}}
    assert {key: found[key] for key in expected} == expected
    assert main(["inspect", "demos", "--replay"]) == 0
    assert "one-step error over 2 steps" in capsys.readouterr().out


@pytest.mark.parametrize("rest", [["--key", "rewards=pay"], ["--key", "rewards"], ["--env", "CartPole-v1"]])
def test_a_failed_ingest_leaves_nothing(rest, capsys):
    assert main([*COMMAND, *rest, "--out", "new/demos"]) == 2
    assert 1 <= len(capsys.readouterr().err.splitlines()) <= 2
    assert [path.name for path in Path().iterdir()] == ["log.csv"]
    assert Path("log.csv").read_text() == LOG


def test_several_inputs_a_selection_and_no_actions(capsys):
    Path("more.csv").write_text(LOG + "2,1,0,0,1,-8\n2,1,0.01,0.15,1,-8\n")
    assert main([*COMMAND, "more.csv", "--drop", "0", "--keep", "return>-10", "--no-actions", "--out", "demos"]) == 2
    assert (
        main([*COMMAND[:-2], "more.csv", "--drop", "0", "--keep", "return>-10", "--no-actions", "--out", "demos"]) == 0
    )
    capsys.readouterr()
    assert main(["inspect", "demos", "--json"]) == 0
    found = json.loads(capsys.readouterr().out)
    assert (found["episodes"], found["actions_known"], found["final_estimated"]) == (1, False, 1)
    assert found["provenance"]["sources"] == [{"file": "more.csv", "episodes": "0", "source_episodes": "0"}]


def test_a_poor_expert_is_reported(capsys):
    Path("strong.py").write_text("def act(seen):\n    return [2.5]\n")
    assert main(["record", "strong:act", "--env", "Pendulum-v1", "--episodes", "3", "--out", "demos"]) == 0
    clipped, poor = eairl.inspect_demos("demos")["warnings"]
    assert clipped.startswith("600 of the expert's 600 actions") and "no better than that of random" in poor
    assert poor in capsys.readouterr().out


def test_the_source_is_never_replaced(capsys):
    main([*COMMAND, "--out", "demos"])
    assert main(["ingest", "demos/data/main_data.hdf5", "--out", "demos"]) == 2
    assert "would replace the input" in capsys.readouterr().err


def test_inspect_fails_on_a_fault_and_prints_a_files_words_as_text(capsys):
    demos = eairl.record(lambda _: [0], "Pendulum-v1", 1)
    eairl.save_demos(replace(demos, provenance={"\x1b[2J": "[bold]\x07", "notes": ["\x1b]0;title"]}), "demos")
    with h5py.File("demos/data/main_data.hdf5", "r+") as file:
        file["episode_0/actions"][5] = float("nan")
    assert main(["inspect", "demos"]) == 2
    printed = capsys.readouterr().out
    assert "Fault: Episode 0, step 5: the action is NaN" in printed
    assert "[bold]\\x07" in printed
    assert "\x1b" not in printed
