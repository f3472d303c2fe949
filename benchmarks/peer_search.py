"""A search of the peer's settings for the race, made on first use.

Settings are drawn at random, and the best go on to longer runs. Each is judged by its true score, which no user has.
Half of the trials vary the early leaders. Runs are cut by steps, so the cores can be shared.
"""

import json
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from statistics import fmean

import numpy as np

from benchmarks import experts, peers
from benchmarks.arrival import Arrival, Scorer, arrival
from benchmarks.learners import Job
from benchmarks.measuring import OUT, note
from benchmarks.peers.settings import CHOICES, Choice, job_with
from eairl.threads import thread_count

_SEEDS = (1, 2)  # the race has others, and other demonstrations
_SHORT, _LONG, _LEADERS = 250_000, 1_000_000, 3
_ONE_CORE = {"subprocesses": False, "torch_threads": 1}


def best_job(trials: int) -> Job:
    kept = OUT / f"peer-settings-of-{trials}.json"
    if not kept.exists():
        kept.write_text(json.dumps(_search(trials), indent=2))
    return job_with(json.loads(kept.read_bytes()))


def _search(trials: int) -> Choice:
    env, rng = experts.CHEETAH, np.random.default_rng(0)
    program, score_of = peers.program(), Scorer(env).of_saved(peers.PeerPolicy)
    with tempfile.TemporaryDirectory() as scratch, ThreadPoolExecutor(thread_count()) as pool:
        inputs = {seed: peers.inputs(env, experts.demos(env, 1, seed), Path(scratch, f"{seed}.npz")) for seed in _SEEDS}

        def ranked(choices: list[Choice], steps: int, seeds: tuple[int, ...]) -> list[tuple[float, Choice]]:
            def merit(choice: Choice) -> float:
                jobs = (job_with(choice) | inputs[seed] | _ONE_CORE | {"steps": steps, "seed": seed} for seed in seeds)
                runs = [arrival(program, job, score_of, spacing=1.3) for job in jobs]
                note(f"{[round(run.best_by(), 2) for run in runs]} in {steps:,} steps: {json.dumps(choice)}")
                return fmean(_merit(run, steps) for run in runs)

            return sorted(zip(pool.map(merit, choices), choices, strict=True), key=_best_first)

        tried = ranked([_drawn(rng) for _ in range(trials // 2)], _SHORT, _SEEDS[:1])
        varied = [_varied(tried[number % _LEADERS][1], rng) for number in range(trials - trials // 2)]
        tried = sorted(tried + ranked(varied, _SHORT, _SEEDS[:1]), key=_best_first)
        return ranked([choice for _, choice in tried[: _LEADERS + 1]], _LONG, _SEEDS)[0][1]


def _merit(run: Arrival, steps: int) -> float:
    """The mean of its best and its last score, or more than 1 for arriving, and the sooner the better."""
    return 2 - run.curve[-1].steps / steps if run.reached else (run.best_by() + run.curve[-1].score) / 2


def _best_first(entry: tuple[float, Choice]) -> float:
    return -entry[0]


def _drawn(rng: np.random.Generator) -> Choice:
    return {name: values[rng.integers(len(values))] for name, values in CHOICES.items()}


def _varied(choice: Choice, rng: np.random.Generator) -> Choice:
    return choice | {name: value for name, value in _drawn(rng).items() if rng.random() < 0.3}
