"""When a learner first imitates well. Its checkpoints are scored here, with it and its clock stopped, so that no
learner sees a score."""

import math
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import eairl
from benchmarks import experts
from benchmarks.learners import Job, learning
from eairl.evaluation import score

GOAL = 0.9
_SAVE_EVERY = 16_384


class Scorer:
    def __init__(self, env: str, episodes: int | None = None) -> None:
        self.env, self.episodes = env, episodes
        self.random, self.expert = (self._return(each) for each in (None, eairl.Policy.load(experts.expert(env))))

    def __call__(self, policy: Any) -> float:
        return score(self._return(policy), self.random, self.expert)

    def of_saved(self, load: Callable[[str], Any]) -> Callable[[str], float]:
        return lambda path: self(load(path))

    def _return(self, policy: Any) -> float:
        return eairl.evaluate(policy, self.env, self.episodes).return_mean


class Point(NamedTuple):
    seconds: float
    steps: int
    score: float


class Arrival(NamedTuple):
    seconds: float
    reached: bool  # otherwise it was stopped after `seconds`
    curve: list[Point]

    def best_by(self, seconds: float = math.inf) -> float:
        return max((point.score for point in self.curve if point.seconds <= seconds), default=0.0)

    def __str__(self) -> str:
        if self.reached:
            return f"{self.seconds:.1f} s"
        return f"not in {self.seconds:.0f} s (at best {self.best_by():.2f})"


def arrival(
    program: Sequence[str], job: Job, score_of: Callable[[str], float], cap: float = math.inf, spacing: float = 1.03
) -> Arrival:
    """Scoring is dear, so each scored checkpoint comes at least `spacing` times as late as the one before."""
    curve: list[Point] = []
    with learning(program, [job | {"save_every": _SAVE_EVERY}]) as learner:
        for latest in learner.rounds():
            if latest.saved and (not curve or latest.seconds >= spacing * curve[-1].seconds):
                with learner.paused():
                    curve.append(Point(latest.seconds, latest.steps, score_of(latest.saved)))
                if curve[-1].score >= GOAL:
                    return Arrival(latest.seconds, True, curve)
            if latest.seconds >= cap:
                break
    return Arrival(latest.seconds, False, curve)
