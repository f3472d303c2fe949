"""How often the check is right. After `make suite`, run this with `studies/suite` and the names of tasks.

For each task it judges the first seed's distinct formulas, the main one with each term dropped and with a sign flipped,
and the rewards of `eairl` and `airl_s`. The check gets each run's imitator, as it does in `train`. Beside each verdict
it prints the true score of a fresh policy from the whole search on that reward. A score is 0 for random actions and 1
for the demonstrations.
"""

import json
import sys
from dataclasses import replace
from pathlib import Path

import eairl
from eairl.rewards.terms import weighted

SEED = 471


def rewards(runs, demos):
    main = min(runs.glob("train/eairl_plus/twenty-*"))
    distinct = {str(eairl.Reward.load(run)): run for run in sorted(main.parent.glob(f"*-{main.name.split('-')[1]}"))}
    yield from ((run.name, eairl.Reward.load(run), eairl.Policy.load(run)) for run in distinct.values())
    whole, imitator = eairl.Reward.load(main), eairl.Policy.load(main)
    aims = [term for term in whole.terms if term.inputs != ("effort",)]
    for aim in aims:
        others = tuple(term for term in whole.terms if term != aim)
        yield f"without {aim.label}", replace(whole, terms=others), imitator
    yield "flipped", replace(whole, terms=(weighted(aims[0], -aims[0].weight), *whole.terms[1:])), imitator
    for method in ("eairl", "airl_s"):
        learned = eairl.train(demos, method, seed=SEED, threads=1)
        yield method, learned.reward, learned.policy


def measure(runs):
    demos = eairl.load_demos(runs / "demos" / "twenty")
    random = eairl.evaluate(None, demos.env, threads=1).return_mean
    for name, reward, imitator in rewards(runs, demos):
        checked = eairl.check(reward, demos, start=imitator, seed=SEED, threads=1)
        verdict, fresh = checked.verdict, checked.policy
        if verdict.verdict != "unclear":  # only then has the check stopped short of the whole search
            fresh = eairl.transfer(reward, demos.env, seed=SEED + 1, threads=1).policy
        found = eairl.evaluate(fresh, demos.env, threads=1).return_mean
        yield {
            "task": runs.name,
            "reward": name,
            "score": round((found - random) / (demos.return_mean - random), 3),
            "verdict": verdict.verdict,
            "earned": verdict.earned,
            "least_kept": min((finding.kept for finding in verdict.findings), default=None),
        }


if __name__ == "__main__":
    study, *tasks = sys.argv[1:]
    for task in tasks:
        for row in measure(Path(study, "runs", task)):
            print(json.dumps(row, ensure_ascii=False), flush=True)
