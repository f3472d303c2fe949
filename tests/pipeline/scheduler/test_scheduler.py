import os
import shutil
import signal
import subprocess
import sys
from contextlib import chdir

import pytest
from dvc.repo import Repo

from eairl.errors import EairlError
from pipeline.scheduler import workers
from pipeline.scheduler.scheduling import run_stages
from stages.app import main


def run(study, **options):
    return {status.name: status.state for status in run_stages(study.folder, **options)}


def until(file):
    """Shell that waits for a file, and fails after a while."""
    return f"n=0; until [ -e {file} ]; do n=$((n+1)); [ $n -lt 3000 ] || exit 9; sleep 0.02; done"


def files_of(study):
    paths = (path for path in study.folder.rglob("*") if path.is_file() and ".dvc" not in path.parts)
    return {str(path.relative_to(study.folder)): path.read_bytes() for path in paths}


def test_outputs_and_lock_are_those_of_dvc_repro_through_a_series_of_edits(toy, stage):
    long = "a-long-word " * 12
    stages = {
        "last": stage("cat slow/x fast > last", "last", "slow", "fast"),
        "slow": stage(["sleep 0.3", f"mkdir slow && echo {long} | cat - source > slow/x"], "slow"),
        "fast": stage("grep rate params.yaml > fast", "fast", params=["rate", "group"]),
        "each": {"foreach": "${seeds}", "do": stage("echo ${item} | cat - fast > s${item}", "s${item}", "fast")},
        "score": {"cmd": "echo '{\"a\": 1}' > m.json", "deps": ["last"], "metrics": [{"m.json": {"cache": False}}]},
        "page": stage("cp last page", {"page": {"cache": False}}, "last"),
    }
    ours, theirs = toy(stages, "ours"), toy(stages, "theirs")
    group = "group: {text: 'é: 1', list: [1, null], none: {}}\n"
    for params in ("rate: 1e-5\nseeds: [1, 2]\n", "rate: 0.5\nseeds: [0, 2]\n", "rate: 1e-5\nseeds: [1, 2]\n"):
        for study in (ours, theirs):
            study.write("params.yaml", params + group)
        run(ours, jobs=3)
        with chdir(theirs.folder), Repo() as repo:
            repo.reproduce()
        assert files_of(ours) == files_of(theirs)
    with chdir(ours.folder), Repo() as repo:
        assert repo.status() == {}


def test_only_what_is_stale_runs(toy, stage):
    study = toy(
        {
            "a": stage("wc -c < source > a", "a"),
            "b": stage("cp a b", "b", "a"),
            "other": stage("cp more other", "other", "more"),
        }
    )
    study.write("more", "x")
    assert set(run(study).values()) == {"ran"}
    assert set(run(study).values()) == {"up to date"}
    study.write("source", "2")  # `a` comes out the same
    assert run(study) == {"a": "ran", "b": "up to date", "other": "up to date"}
    study.write("source", "22")
    assert run(study) == {"a": "ran", "b": "ran", "other": "up to date"}
    study.write("source", "1")
    study.write("other", "tampered")
    assert set(run(study).values()) == {"restored"}
    assert (study.read("b").strip(), study.read("other")) == ("1", "x")


def test_added_data_and_frozen_stages_are_treated_as_by_dvc(toy, stage):
    study = toy({"a": stage("cp source a", "a"), "b": stage("cp source b", "b")})
    with chdir(study.folder), Repo() as repo:
        repo.add("source")
        repo.reproduce()
        repo.freeze("b")
    study.write("source", "22")
    run(study)
    assert (study.read("a"), study.read("b")) == ("22", "1")
    assert "size: 2" in study.read("source.dvc")


def test_stages_share_the_cores_and_one_alone_gets_them_all(toy, stage, monkeypatch):
    monkeypatch.setattr(workers, "thread_count", lambda: 8)
    study = toy(
        {
            "a": stage(f"echo $EAIRL_THREADS > a; {until('b')}", "a"),
            "b": stage(f"echo $EAIRL_THREADS > b; {until('a')}", "b"),
            "c": stage("echo $EAIRL_THREADS > c", "c", "a", "b"),
        }
    )
    assert set(run(study, jobs=2).values()) == {"ran"}
    assert [int(study.read(name)) for name in "abc"] == [4, 4, 8]


def test_no_more_than_the_given_jobs_run_and_long_chains_start_first(toy, stage):
    def counted(name):
        return f"echo +{name} >> trace; sleep 0.1; echo $EAIRL_THREADS > {name}; echo -{name} >> trace"

    study = toy({"a": stage(counted("a"), "a"), "b": stage(counted("b"), "b"), "c": stage(counted("c"), "c", "b")})
    run(study, jobs=1, threads=3)
    assert study.read("trace").split() == ["+b", "-b", "+a", "-a", "+c", "-c"]
    assert int(study.read("c")) == 3


def test_a_failure_stops_only_its_dependants_and_is_named_with_its_log(toy, stage, monkeypatch, capsys):
    study = toy(
        {
            "bad": stage(["echo early; printf '\\033[2J[red]why\\n' >&2; exit 3", "touch bad"], "bad"),
            "after": stage("touch after", "after", "bad"),
            "lazy": stage("true", "never_made"),
            "needy": stage("touch needy", "needy", "absent"),
            "good": stage("cp source good", "good"),
        }
    )
    monkeypatch.chdir(study.folder)
    assert main(["run", "-j", "1"]) == 2
    printed = capsys.readouterr()
    assert "5 stages: 1 ran, 3 failed, 1 skipped" in printed.out
    assert "Failed: bad: exit code 3: \\x1b[2J[red]why\n  Log: .dvc/tmp/logs/bad.log" in printed.err
    assert "never_made" in printed.err and "absent" in printed.err and "because of that: after" in printed.err
    assert "early" in study.read(".dvc/tmp/logs/bad.log")
    assert not {"bad", "after"} & set(files_of(study))
    assert "good" in study.read("dvc.lock") and "bad" not in study.read("dvc.lock")


def test_a_result_is_not_recorded_against_inputs_that_changed_under_it(toy, stage):
    study = toy({"a": stage("cp source a; printf 22 > source", "a")})
    (status,) = run_stages(study.folder)
    assert "source changed while the stage ran" in status.problem
    assert run(study) == {"a": "ran"}
    assert study.read("a") == "22"


def test_stages_find_this_eairl_without_help_from_path_or_git(toy, stage, monkeypatch):
    monkeypatch.setenv("PATH", os.defpath)
    study = toy({"a": stage("command -v eairl > a", "a")})
    study.write(".dvc/config", "")
    run(study)
    assert os.path.dirname(study.read("a")) == os.path.dirname(sys.executable)


def test_the_live_view_shows_what_each_stage_last_printed(toy, stage, monkeypatch, capsys):
    study = toy({"a": stage("echo return $((6*7)); sleep 1.2; touch a", "a")})
    monkeypatch.chdir(study.folder)
    for name, value in {"TTY_COMPATIBLE": "1", "TTY_INTERACTIVE": "1", "TERM": "xterm"}.items():
        monkeypatch.setenv(name, value)
    assert main(["run"]) == 0
    shown = capsys.readouterr().out
    assert "return 42" in shown and "0 of 1 stages" in shown


@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGKILL], ids=lambda ending: ending.name)
def test_an_ended_run_leaves_no_process_and_keeps_what_had_finished(toy, stage, ending):
    stubborn = f"trap '' INT TERM; sleep 60 & echo yes > started; {until('go')}; touch b"
    study = toy({"a": stage("cp source a", "a"), "b": stage(stubborn, "b", "a")})
    with subprocess.Popen(study.eairl_run, cwd=study.folder, stderr=subprocess.PIPE) as runner:
        try:
            study.wait_for("started")
            assert study.processes()
            if ending is signal.SIGINT:
                with pytest.raises(EairlError, match="Another `eairl run`"):
                    run(study)
        finally:
            runner.send_signal(ending)
        assert b"Traceback" not in runner.communicate()[1]
    assert runner.returncode == (130 if ending is signal.SIGINT else -ending)
    study.wait_until(lambda: not study.processes(), seconds=10)
    study.write("go", "")
    study.write(".dvc/tmp/rwlock", "")  # as if the end had come while DVC was writing it
    assert run(study) == {"a": "up to date", "b": "ran"}
    study.wait_until(lambda: not study.processes(), seconds=10)


@pytest.mark.parametrize(
    ("spoil", "options", "message"),
    [
        (lambda study: (study.folder / "dvc.yaml").unlink(), {}, "no dvc.yaml"),
        (lambda study: shutil.rmtree(study.folder / ".dvc"), {}, "no .dvc folder"),
        (lambda study: study.write("dvc.yaml", "stages: {a: {cmd: '${nothing}'}}"), {}, "nothing"),
        (lambda study: study.write("dvc.lock", "schema: '2.0'\nstages:\n  a: [\n"), {}, "dvc.lock"),
        (lambda study: None, {"jobs": 0}, "jobs must be at least 1"),
        (lambda study: None, {"threads": 0}, "threads must be between"),
        (lambda study: None, {"ray_address": "not an address"}, "HOST:PORT"),
    ],
)
def test_bad_input_is_refused_before_anything_runs(toy, stage, spoil, options, message):
    study = toy({"a": stage("touch a", "a")})
    spoil(study)
    with pytest.raises(EairlError, match=message):
        run(study, **options)
    assert "a" not in files_of(study)


def test_a_command_is_read_by_the_shell_that_dvc_would_use(toy, stage, monkeypatch):
    monkeypatch.setenv("SHELL", shutil.which("bash"))
    ours, theirs = (toy({"a": stage("echo s{1..3} > a", "a")}, name) for name in ("ours", "theirs"))
    run(ours)
    with chdir(theirs.folder), Repo() as repo:
        repo.reproduce()
    assert ours.read("a") == theirs.read("a") == "s1 s2 s3\n"


def test_an_output_that_persists_is_kept_unless_the_stage_is_ours_and_cached(toy, stage):
    kept = {"persist": True}
    manifest = '{"kind": "toy", "files": ["x"]}'
    ours = f"eairl stage --help && mkdir b && cp source b/x && echo '{manifest}' > b/.eairl.json"
    study = toy({"a": stage("cat source >> a", {"a": kept}), "b": stage(ours, {"b": kept})})
    for text in ("1", "22"):
        study.write("source", text)
        assert set(run(study).values()) == {"ran"}
    study.write("source", "1")
    assert run(study) == {"a": "ran", "b": "restored"}
    assert (study.read("a"), study.read("b/x")) == ("1221", "1")
