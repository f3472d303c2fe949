"""How often the check is right. After `make suite`, run this with `studies/suite` and the names of tasks.

For each task it judges the study's formulas, the first with each term dropped and with a sign flipped, and the rewards
of `eairl` and `airl_s`. Beside each verdict it prints the true score of a fresh policy from the whole search on that
reward. A score is 0 for random actions and 1 for the demonstrations.
"""

import json
import sys
from dataclasses import replace
from pathlib import Path

import eairl
from eairl.rewards.terms import weighted

SEED = 301


def rewards(runs, demos):
    formulas = {
        path.parent.name: eairl.Reward.load(path) for path in sorted(runs.glob("train/eairl_plus/*/reward.yaml"))
    }
    yield from ((name, formula) for name, formula in formulas.items() if not name.endswith(("202", "203")))
    whole = formulas["twenty-seed201"]
    aims = [term for term in whole.terms if term.inputs != ("effort",)]
    for aim in aims:
        yield f"without {aim.label}", replace(whole, terms=tuple(term for term in whole.terms if term != aim))
    yield "flipped", replace(whole, terms=(weighted(aims[0], -aims[0].weight), *whole.terms[1:]))
    for method in ("eairl", "airl_s"):
        yield method, eairl.train(demos, method, seed=SEED, threads=1).reward


def measure(runs):
    demos = eairl.load_demos(runs / "demos" / "twenty")
    random = eairl.evaluate(None, demos.env, threads=1).return_mean
    for name, reward in rewards(runs, demos):
        checked = eairl.check(reward, demos, seed=SEED, threads=1)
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
