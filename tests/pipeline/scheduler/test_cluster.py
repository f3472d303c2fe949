import os
import secrets
import signal
import socket
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest

from eairl.errors import EairlError
from pipeline.scheduler.remote import Submitter, installed_version
from pipeline.scheduler.scheduling import run_stages


class Cluster:
    def __init__(self, process, variables):
        self.process, self.variables = process, variables
        self.address = process.stdout.readline().strip()
        assert self.address.startswith("127.0.0.1:")

    def order(self, line):
        print(line, file=self.process.stdin, flush=True)
        assert self.process.stdout.readline() == "done\n"

    def submit(self, study, **variables):
        command = [*study.eairl_run, "--ray", self.address]
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
        return subprocess.Popen(command, cwd=study.folder, env=self.variables | variables, **pipes)


@pytest.fixture
def cluster():
    # Not under tmp_path: Ray's socket paths must be short.
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
        variables = {name: value for name, value in os.environ.items() if not name.startswith("RAY_")} | {
            "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",
            "RAY_USAGE_STATS_ENABLED": "0",
            "RAY_AUTH_MODE": "token",
            "RAY_AUTH_TOKEN": secrets.token_hex(32),
            "HOME": scratch,
            "RAY_TMPDIR": scratch,
        }
        command = [sys.executable, "-P", Path(__file__).with_name("loopback_cluster.py")]
        with subprocess.Popen(command, env=variables, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as ray:
            yield Cluster(ray, variables)


def test_a_study_on_ray_survives_a_killed_worker_and_refuses_a_stranger(cluster, toy, stage, tmp_path):
    def held(name):
        return f"echo $TEST_WORKER >> {name}.workers; until [ -e go ]; do sleep 0.05; done; cp source {name}"

    stages = {"a": stage(held("a"), "a"), "b": stage(held("b"), "b"), "c": stage("cat a b > c", "c", "a", "b")}
    study, local = toy(stages), toy(stages, "local")
    study.write("pipeline.py", "raise SystemExit('a module of the user, not ours')")
    for token in ("", secrets.token_hex(32)):
        with cluster.submit(study, RAY_AUTH_TOKEN=token) as runner:
            printed = runner.communicate()[0]
        assert runner.returncode == 2 and "RAY_AUTH_TOKEN" in printed and "Traceback" not in printed, printed
    with cluster.submit(study) as runner:
        try:
            study.wait_for("a.workers")
            study.wait_for("b.workers")
            doomed, survivor = study.read("a.workers").strip(), study.read("b.workers").strip()
            assert {doomed, survivor} == {"0", "1"}
            cluster.order(f"kill {doomed}")
            study.wait_until(lambda: not study.processes(TEST_WORKER=doomed))
        finally:
            study.write("go", "")
        printed = runner.communicate()[0]
    assert runner.returncode == 0, printed
    assert study.read("a.workers").split() == [doomed, survivor]
    local.write("go", "")
    run_stages(local.folder)
    assert (study.read("c"), study.read("dvc.lock")) == (local.read("c"), local.read("dvc.lock"))

    (study.folder / "go").unlink()
    study.write("source", "2")
    with cluster.submit(study) as runner:
        study.wait_until(study.processes)
        runner.send_signal(signal.SIGINT)
        runner.communicate()
    assert runner.returncode == 130
    study.wait_until(lambda: not study.processes())

    older = tmp_path / "older/eairl-0.0.1.dist-info"
    older.mkdir(parents=True)
    (older / "METADATA").write_text("Metadata-Version: 2.1\nName: eairl\nVersion: 0.0.1\n")
    cluster.order(f"add {older.parent}")
    with cluster.submit(study) as runner:
        printed = runner.communicate()[0]
    assert runner.returncode == 2
    assert "was refused: it has eairl 0.0.1" in printed
    assert study.read("c") == "11"


def test_a_worker_must_see_this_very_folder_and_have_the_same_source(tmp_path, monkeypatch):
    submitter = Submitter(tmp_path, tmp_path / "marker", installed_version())
    assert f"cannot see the study folder {tmp_path}" in submitter.objection()
    submitter.marker.touch()
    assert submitter.objection() is None
    (tmp_path / "stages").mkdir()
    (tmp_path / "stages/__init__.py").write_text("# edited")
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    assert "Install the same one" in submitter.objection()


def test_a_dead_address_is_reported_at_once(toy, stage):
    with socket.socket() as silent:
        silent.bind(("127.0.0.1", 0))
        with pytest.raises(EairlError, match="No Ray head answers"):
            run_stages(toy({"a": stage("touch a", "a")}).folder, ray_address=f"127.0.0.1:{silent.getsockname()[1]}")
