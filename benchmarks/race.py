"""Wall time from process start until a method, from random weights, scores 0.80 on HalfCheetah.

Every learner gets the same demonstrations and saves a checkpoint at the same steps. Checkpoints are scored here, by
`eairl.evaluate` on HalfCheetah-v5, with the learner and its clock stopped; no learner sees a score. A run ends at its
first checkpoint that reaches the goal, or once it can no longer change the median of the quicker method.
"""

import tempfile
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import eairl
from benchmarks import experts, peers
from benchmarks.learners import OURS, Job, Round, learning
from benchmarks.measuring import Row, note, row
from benchmarks.peers.settings import RACE
from benchmarks.throughput import best_use_of_the_cores
from eairl.evaluation import score

_GOAL, _SEEDS = 0.8, (11, 12, 13)  # no tuning used these
_AIM, _LEAST = 10, 5
_SAVE_EVERY = 16_384
# Scoring is dear, so far from the goal only the last of every few checkpoints is scored.
_FEW, _NEAR = 4, 0.7


class Finish(NamedTuple):
    seconds: float
    reached: bool  # otherwise it needs more than `seconds`
    scores: list[tuple[float, int, float]]  # seconds, steps, score

    def __str__(self) -> str:
        best = max((value for *_, value in self.scores), default=0.0)
        return f"{self.seconds:.1f} s" if self.reached else f"more than {self.seconds:.0f} s (at best {best:.2f})"


def measure(cap: float = 180.0) -> list[Row]:
    """No run gets more than `cap` seconds, and no peer more than it takes to show the aim."""
    env, dataset = experts.CHEETAH, experts.demos(experts.CHEETAH)
    demos, random = eairl.load_demos(dataset), eairl.evaluate(None, env).return_mean
    reference = eairl.evaluate(eairl.Policy.load(experts.expert(env)), env).return_mean

    def scorer(load: Callable[[str], Any]) -> Callable[[str], float]:
        return lambda path: score(eairl.evaluate(load(path), env).return_mean, random, reference)

    our_job = {"method": "eairl", "env": env, "demos": dataset, "settings": {}}
    finishes = {"eairl": _seeds(OURS, our_job, scorer(eairl.Policy.load), cap, stop_early=False)}
    cap = min(cap, _AIM * _median(finishes["eairl"]).seconds)
    with tempfile.TemporaryDirectory() as scratch:
        inputs = {"env": peers.env_id(env), "demos": peers.export_demos(demos, Path(scratch, "demos.npz"))}
        jobs: list[Job] = [settings | inputs for settings in RACE]
        use, _ = best_use_of_the_cores(jobs[0], [jobs[0]["envs"]])
        for job in jobs:
            finishes[job["method"]] = _seeds(peers.program(), job | use, scorer(peers.PeerPolicy), cap, stop_early=True)
            cap = min(cap, _median(finishes[job["method"]]).seconds)

    rows = [
        row(
            f"Time to {_GOAL:.2f} on HalfCheetah (expert {reference:,.0f}), by seed: "
            + ("`eairl`" if name == "eairl" else f"`imitation`'s {name.upper()} ({peers.in_words(use)})"),
            "; ".join(map(str, runs)),
            finishes=[run._asdict() for run in runs],
        )
        for name, runs in finishes.items()
    ]
    ours, *theirs = map(_median, finishes.values())
    return [*rows, _verdict(ours, min(theirs, key=_rank))]


def _seeds(
    program: Sequence[str], job: Job, score_of: Callable[[str], float], cap: float, stop_early: bool
) -> list[Finish]:
    finishes: list[Finish] = []
    for seed in _SEEDS:
        if stop_early and len(finishes) == 2:
            if not any(finish.reached for finish in finishes):
                break
            cap = max(finish.seconds for finish in finishes)
        finishes.append(_run(program, job | {"seed": seed, "save_every": _SAVE_EVERY}, score_of, cap))
        note(f"{job['method']}, seed {seed}: {finishes[-1]}")
    return finishes


def _run(program: Sequence[str], job: Job, score_of: Callable[[str], float], cap: float) -> Finish:
    scores: dict[Round, float] = {}
    waiting: list[Round] = []

    def score_the_waiting() -> bool:
        """Whether any has reached the goal."""
        for each in reversed(waiting):
            scores[each] = score_of(str(each.saved))
            if scores[each] < _NEAR:
                break
        waiting.clear()
        return any(value >= _GOAL for value in scores.values())

    with learning(program, [job]) as learner:
        for latest in learner.rounds():
            waiting += [latest] if latest.saved else []
            if len(waiting) == _FEW or latest.seconds >= cap:
                with learner.paused():
                    if score_the_waiting() or latest.seconds >= cap:
                        break
        else:
            score_the_waiting()
    curve = sorted((each.seconds, each.steps, value) for each, value in scores.items())
    first = next((seconds for seconds, _, value in curve if value >= _GOAL), None)
    return Finish(latest.seconds if first is None else first, first is not None, curve)


def _rank(finish: Finish) -> tuple[bool, float]:
    return not finish.reached, finish.seconds


def _median(finishes: list[Finish]) -> Finish:
    """Of three seeds. Where two fell short and the third was not run, the lower of their bounds."""
    return sorted(finishes, key=_rank)[(len(finishes) - 1) // 2]


def _verdict(ours: Finish, theirs: Finish) -> Row:
    name, target = "How much sooner than the quicker peer, median of 3 seeds", f"{_AIM}×; at least {_LEAST}×"
    if not ours.reached:
        return row(name, f"eairl needs {ours}", target, False)
    ratio = theirs.seconds / ours.seconds
    value = f"{'' if theirs.reached else 'more than '}{ratio:.1f}× ({ours} against {theirs})"
    return row(name, value, target, ratio >= _LEAST or (False if theirs.reached else None), ratio=ratio)
