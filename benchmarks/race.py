"""Wall time from process start until a learner scores 0.90 on HalfCheetah, from one demonstration.

Ours is the default method with default settings. The peer has the best settings that `peer_search` finds.
"""

import tempfile
from pathlib import Path
from statistics import median

import eairl
from benchmarks import experts, peers
from benchmarks.arrival import GOAL, Arrival, Scorer, arrival
from benchmarks.learners import OURS
from benchmarks.measuring import Row, note, row
from benchmarks.peer_search import best_job
from benchmarks.throughput import best_use_of_the_cores

_SEEDS = (411, 412, 413)  # no tuning used these, and each has a demonstration of its own
_AIM, _LEAST = 10, 5
_MARKS = (5, 10, 20, 60, 180, 900)  # seconds at which the curves are given


def measure(cap: float = 900.0, trials: int = 48) -> list[Row]:
    """No run gets more than `cap` seconds. The peer gets the best of `trials` settings."""
    env, peer = experts.CHEETAH, best_job(trials)
    scorer = Scorer(env)
    ours: list[Arrival] = []
    theirs: list[Arrival] = []
    use = None
    for seed in _SEEDS:
        dataset = experts.demos(env, 1, seed)
        job = {"method": "eairl_plus", "env": env, "demos": dataset, "settings": {}, "seed": seed}
        ours.append(arrival(OURS, job, scorer.of_saved(eairl.Policy.load), cap))
        with tempfile.TemporaryDirectory() as scratch:
            job = peer | peers.inputs(env, dataset, Path(scratch, "demos.npz")) | {"seed": seed}
            use = use or best_use_of_the_cores(job, [job["envs"]])[0]
            theirs.append(arrival(peers.program(), job | use, scorer.of_saved(peers.PeerPolicy), cap))
        note(f"Seed {seed}: ours {ours[-1]}; the peer's {theirs[-1]}")
    assert use
    named = {"`eairl_plus`": ours, f"`imitation`'s {peer['method'].upper()} ({peers.in_words(use)})": theirs}
    return [*(each for name, runs in named.items() for each in _rows(name, runs)), _ratio(ours, theirs)]


def _rows(name: str, runs: list[Arrival]) -> list[Row]:
    curve = (f"{median(run.best_by(mark) for run in runs):.2f} at {mark} s" for mark in _MARKS)
    return [
        row(f"Time to {GOAL:.2f}, by seed: {name}", "; ".join(map(str, runs)), runs=[run._asdict() for run in runs]),
        row("Its best score so far, as the median seed has it", ", ".join(curve)),
    ]


def _ratio(ours: list[Arrival], theirs: list[Arrival]) -> Row:
    """There is none on a seed on which either fell short."""
    pairs = zip(ours, theirs, strict=True)
    ratios = [peer.seconds / own.seconds if own.reached and peer.reached else None for own, peer in pairs]
    known = [ratio for ratio in ratios if ratio]
    met = all(run.reached for run in ours) and (min(known) >= _LEAST if known else None)
    value = "; ".join(f"{ratio:.1f}×" if ratio else "none" for ratio in ratios)
    return row("How much sooner, by seed", value, f"{_AIM}×; at least {_LEAST}×", met, ratios=ratios)
