"""The example of docs/quadruped.md, up to where learning begins."""

import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import eairl
from eairl.envs import describe_env
from eairl.user_modules import import_user_module

ROBOT = "Quadruped-v0"


@pytest.fixture
def drive(users_folder):
    command = [sys.executable, "-m", "eairl.examples", "quadruped"]
    subprocess.run(command, check=True)
    assert "File exists" in subprocess.run(command, capture_output=True, text=True).stderr
    for path in Path("quadruped").iterdir():
        path.rename(path.name)
    return import_user_module("drive")


def test_it_stands_untrained_trots_as_told_and_stumbles_on_a_weak_leg(drive):
    untrained = eairl.Policy(describe_env(ROBOT).layout, (8,))
    assert eairl.evaluate(untrained, ROBOT, 4, threads=1).length_mean == 150
    weak = eairl.env_ref(ROBOT, world={"motor": {"RR_*": 0.4}})
    whole, stumbling = (eairl.record(drive.trot, env, 6, threads=1).return_mean for env in (ROBOT, weak))
    assert whole > 130 and stumbling < 0.3 * whole

    drive.write_log(Path("run.csv"), 1)
    (episode,) = eairl.ingest("run.csv", ROBOT, episode_length=150).episodes
    assert len(episode) == 150
    np.testing.assert_allclose(list(map(drive.trot, episode.observations[:-1])), episode.actions, atol=0.01)
