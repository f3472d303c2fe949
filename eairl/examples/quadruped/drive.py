"""The robot's old controller, a trot written by hand. Run this file to write logs of it, as a real robot would."""

import csv
from pathlib import Path

import numpy as np
import quadruped  # noqa: F401

import eairl

JOINTS = [f"{leg}_{joint}" for leg in ("FL", "FR", "RL", "RR") for joint in ("hip", "knee")]
TRUNK_POSE, TRUNK_VELOCITY = ("z", "qw", "qx", "qy", "qz"), ("vx", "vy", "vz", "wx", "wy", "wz")
SENSORS = [
    *(f"trunk_{part}" for part in TRUNK_POSE),
    *(f"{joint}_pos" for joint in JOINTS),
    *(f"trunk_{part}" for part in TRUNK_VELOCITY),
    *(f"{joint}_vel" for joint in JOINTS),
    "command",
]
SENSOR_NOISE = np.repeat([0.001, 0.002, 0.01, 0.05, 0], [5, 8, 6, 8, 1])
DIAGONAL = np.array([1, -1, -1, 1])  # which pair each leg steps with
RUNS, SECONDS_A_STEP = 20, 0.04


def trot(seen: np.ndarray) -> np.ndarray:
    """The eight servo targets. It has no clock: the knees tell how far the stride has come."""
    knees, knee_speeds, command = seen[6:13:2], seen[20:27:2], seen[27]
    phase = np.arctan2(-20 * knees @ DIAGONAL, -knee_speeds @ DIAGONAL) + 1.55
    lift = 0.54 * np.maximum(DIAGONAL * np.sin(phase), 0)
    swing = (0.01 + 0.34 * command) * DIAGONAL * np.cos(phase + 0.45)
    return np.column_stack([0.76 + lift / 2 + swing, -1.4 - lift]).ravel().clip([0.1, -2] * 4, [1.3, -0.8] * 4)


def write_log(path: Path, seed: int) -> None:
    robot, rng = eairl.make_env("Quadruped-v0"), np.random.default_rng([seed, 1])
    with path.open("x", newline="") as file:
        log = csv.writer(file)
        log.writerow(["time", *SENSORS, *(f"{joint}_motor" for joint in JOINTS)])
        (state, _), step, ended = robot.reset(seed=seed), 0, False
        while not ended:
            seen = state + rng.normal(0, SENSOR_NOISE)
            targets = trot(seen)
            log.writerow(np.round([step * SECONDS_A_STEP, *seen, *targets], 4))
            state, _, fell, timed_out, _ = robot.step(targets)
            step, ended = step + 1, fell or timed_out


if __name__ == "__main__":
    logs = Path("logs")
    if logs.exists():
        raise SystemExit("The folder logs exists already. Move it away first.")
    logs.mkdir()
    for run in range(1, RUNS + 1):
        write_log(logs / f"run_{run:02}.csv", run)
    print(f"Wrote {RUNS} runs to {logs}")
