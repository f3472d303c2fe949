import json
import subprocess
import sys
from pathlib import Path

import pytest

from eairl import EairlError
from pipeline import commands
from pipeline.commands import jobs

SMALL = {"steps": 1024, "ppo.envs": 8, "ppo.rollout": 16}
EVERY_ROUND = commands.Resuming(every_seconds=0)


def test_twenty_kills_lose_nothing_and_leave_nothing_half_written(tmp_path):
    script = Path(__file__).with_name("kill_at_random.py")
    done = subprocess.run([sys.executable, script], cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    summary = json.loads(done.stdout)
    assert summary["kills"] == 20
    assert summary["resumed"] >= 5


def first_step(stop_at=None, settings=SMALL, env="Pendulum-v1", **options):
    """Train an expert, perhaps interrupted, and return the steps done after this attempt's first round."""
    seen = []

    def watch(progress):
        seen.append(progress.steps)
        if progress.steps == stop_at:
            raise KeyboardInterrupt

    try:
        commands.expert(env, "out", settings, **{"resuming": EVERY_ROUND, **options}, threads=1, on_progress=watch)
    except KeyboardInterrupt:
        assert not Path("out").exists()
    return seen[0] if seen else None


@pytest.fixture
def interrupted(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert first_step(stop_at=512) == 128


def test_other_settings_seeds_inputs_or_code_start_afresh(interrupted, monkeypatch):
    assert first_step(640, SMALL | {"ppo.gamma": 0.5}) == 128
    assert first_step(640, seed=1) == 128
    assert first_step(640, resuming=commands.Resuming(0, depends_on="another file")) == 128
    with monkeypatch.context() as patch:
        patch.setattr(jobs, "code_hash", lambda command: "edited")
        assert first_step(640) == 128
    assert first_step() == 512
    assert [path.name for path in Path().iterdir()] == ["out"]


def test_an_edited_user_module_starts_afresh(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    Path("resumed_module.py").write_text("import resumed_helper")
    Path("resumed_helper.py").write_text("open('table.txt').close()")
    Path("table.txt").write_text("1")
    assert [first_step(stop, env="resumed_module:Pendulum-v1") for stop in (384, 512)] == [128, 384]
    Path("resumed_helper.py").write_text("MASS = 2")
    assert first_step(512, env="resumed_module:Pendulum-v1") == 128
    Path("table.txt").write_text("2")
    assert first_step(env="resumed_module:Pendulum-v1") == 128


def test_a_damaged_checkpoint_is_named(interrupted):
    (checkpoint,) = Path(".out.partial").glob("*.checkpoint")
    checkpoint.write_bytes(checkpoint.read_bytes()[:-40])
    with pytest.raises(EairlError, match=f"{checkpoint.name} is damaged"):
        first_step()
    checkpoint.unlink()
    assert first_step() == 128


def test_a_kept_checkpoint_outlives_the_output(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    keeping = commands.Resuming(0, keep=True)
    first_step(resuming=keeping)
    Path("out").rename("deleted")
    assert first_step(resuming=keeping) is None
    assert Path("out/policy.safetensors").read_bytes() == Path("deleted/policy.safetensors").read_bytes()
