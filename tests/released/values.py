"""What the public API reads from the stored study in the working folder. It runs unchanged on commit c707fe2.

study.tar.xz is the params.yaml inside it after that commit's `eairl init` and `eairl run`, less .git and DVC's cache.
values.json is what this script printed there.
"""

import json
from pathlib import Path

import numpy as np

import eairl

DEMOS = "runs/swing/demos/2"
OBSERVATIONS = np.array([[1.0, 0.0, 0.0], [0.6, -0.8, 3.0], [-1.0, 0.0, -7.0]])
ACTIONS = np.array([[0.0], [1.5], [-2.0]])


def dataset_values():
    demos = eairl.load_demos(DEMOS)
    arrays = ("observations", "actions", "rewards")
    return {
        "env": [demos.env.id, demos.env.kwargs],
        "lengths": [len(episode) for episode in demos.episodes],
        "sums": [float(getattr(episode, name).sum()) for episode in demos.episodes for name in arrays],
    }


def run_values(folder):
    reward = folder / "reward.safetensors"
    return {
        "actions": eairl.Policy.load(folder / "policy.safetensors").act(OBSERVATIONS).ravel().tolist(),
        "rewards": eairl.Reward.load(reward).values(OBSERVATIONS, ACTIONS).tolist() if reward.exists() else None,
    }


if __name__ == "__main__":
    runs = {path.parent.as_posix(): run_values(path.parent) for path in sorted(Path("runs").rglob("run.json"))}
    report = json.loads(Path("report/report.json").read_bytes())
    print(json.dumps({"dataset": dataset_values(), "runs": runs, "report": report}))
