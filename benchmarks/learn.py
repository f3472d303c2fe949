"""eairl's side of a timed run. It takes a JSON list of jobs and reports its rounds as `benchmarks.learners` expects."""

import json
import sys
from pathlib import Path
from typing import Any

import eairl
from eairl.job import Progress


def learn(number: int, job: dict[str, Any]) -> None:
    before = 0

    def report(progress: Progress) -> None:
        nonlocal before
        saved, every = None, job["save_every"]
        if every and progress.steps // every != before // every:
            saved = Path(job["scratch"], f"{progress.phase} {progress.steps}.safetensors")
            progress.policy.save(saved)
        before = progress.steps
        print(json.dumps({"job": number, "steps": progress.steps, "saved": saved and str(saved)}), flush=True)

    options = {"settings": job["settings"], "seed": job["seed"], "on_progress": report}
    if job["method"] == "ppo":
        one_policy = {"search": {"restarts": 1, "scouts": 0}, **job["settings"]}  # as the peer trains
        eairl.train_expert(job["env"], **options | {"settings": one_policy})
    else:
        eairl.train(eairl.load_demos(job["demos"]), job["method"], job["env"], **options)


if __name__ == "__main__":
    for numbered in enumerate(json.loads(sys.argv[1])):
        learn(*numbered)
