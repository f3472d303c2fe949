"""SIGKILL `expert`, `train` and `transfer` at seeded random moments, and check what is left each time.

It is a script, so that it can fork from a process that has imported torch and has no threads.
"""

import itertools
import json
import os
import random
import signal
import time
from functools import partial
from pathlib import Path

import eairl.irl.training
import eairl.rewards.transfer
import eairl.rl.expert  # noqa: F401
from pipeline import commands

ROUND, ROUNDS, KILLS = 128, 12, 20
SETTINGS = {"steps": ROUND * ROUNDS, "ppo.envs": 8, "ppo.rollout": 16}
JOBS = {
    "expert": partial(commands.expert, "eairl/PointMazeRight-v0"),
    "train": partial(commands.train, "demos", method="eairl"),
    "transfer": partial(commands.transfer, "whole-train", env="eairl/PointMazeLeft-v0"),
}


def attempt(job, out, kill_at=None, delay=0.0):
    """Run `job` in a child, killed `delay` after it reports step `kill_at`. Returns its reports, and if it was."""
    reading, writing = os.pipe()
    child = os.fork()
    if child == 0:
        job(
            out=out,
            settings=SETTINGS,
            threads=1,
            on_progress=lambda progress: os.write(writing, b"%d\n" % progress.steps),
            resuming=commands.Resuming(every_seconds=0),
        )
        if out == "whole-expert":
            commands.record(out, "demos", 3, threads=1)
        os._exit(0)
    os.close(writing)
    steps = []
    with open(reading) as reports:
        for report in reports:
            steps.append(int(report))
            if kill_at is not None and steps[-1] >= kill_at:
                time.sleep(delay)
                os.kill(child, signal.SIGKILL)
    code = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
    assert code in (0, -signal.SIGKILL)
    return steps, code != 0


def files(folder):
    return {path.name: path.read_bytes() for path in Path(folder).iterdir()}


rng, kills, resumed = random.Random(0), 0, 0
for name, job in JOBS.items():
    attempt(job, f"whole-{name}")
for name, job in itertools.cycle(JOBS.items()):
    if kills == KILLS:
        break
    reached = 0  # the second time round, an earlier result is in the way
    # The last kill of each falls after training, while the run is evaluated and published.
    moments = [*sorted(rng.sample(range(1, ROUNDS), 2)), ROUNDS][: KILLS - kills]
    for moment in [*moments, None]:
        steps, killed = attempt(job, name, moment and moment * ROUND, rng.uniform(0, 0.04))
        assert not steps or steps[0] >= reached, f"{name} fell back from step {reached} to {steps[0]}"
        assert not Path(name).exists() or files(name) == files(f"whole-{name}"), f"{name} is half written"
        kills, resumed = kills + killed, resumed + (steps[:1] != [ROUND])
        published = not any(Path(f".{name}.partial").glob("*.checkpoint"))
        reached = 0 if published and reached + len(steps) * ROUND >= ROUND * ROUNDS else max(steps, default=reached)
    assert files(name) == files(f"whole-{name}"), f"{name} differs from an unbroken run"
assert not list(Path().glob(".*"))
print(json.dumps({"kills": kills, "resumed": resumed}))
