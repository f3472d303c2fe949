"""Several learners share a budget, which goes to those that are ahead."""

import math
from collections.abc import Callable, Collection, Sequence
from typing import NamedTuple

from eairl.job import Metrics
from eairl.rl.policy import Policy
from eairl.rl.ppo import PPO


class Judgement(NamedTuple):
    value: float
    final: bool = False  # this policy is good enough: keep it and stop


Judge = Callable[[Policy], Judgement]


class Lane(NamedTuple):
    """An early lead is often a trap: an old habit, a safe trick such as standing still, or the first gait that works.
    So the best of these `candidates` stays until it has had more than this `share` of its steps."""

    candidates: Collection[int]
    share: float


class Race:
    """Successive halving. All train for a trial, and at most half stay after it and after each third of the steps.

    A candidate's promise is its value, plus what it gained since it was last judged: one that is behind stays only
    while it could catch up. With `watch`, each is also judged that often, so that a judge can end the race early.
    """

    saved = ("candidates", "values", "running", "rung", "finished")

    def __init__(
        self,
        candidates: Sequence[PPO],
        judge: Judge,
        trial: int,
        watch: int | None = None,
        lanes: Sequence[Lane] = (),
    ) -> None:
        self.lanes = lanes
        self.candidates, self.judge, self.watch = tuple(candidates), judge, watch
        self.length = max(candidate.total_steps for candidate in candidates)
        self.trial = self.rung = min(trial, self.length)
        self.values: list[list[float]] = [[] for _ in candidates]  # at half the trial, at the trial, and so on
        self.running = list(range(len(candidates)))
        self.finished = False

    @property
    def steps(self) -> int:
        return sum(candidate.steps for candidate in self.candidates)

    @property
    def total_steps(self) -> int:
        """If no more than one stays after this rung."""
        if self.finished:
            return self.steps
        left = [max(self.rung - self.candidates[index].steps, 0) for index in self.running]
        return self.steps + max(sum(left) + self.length - self.rung, 1)

    @property
    def policy(self) -> Policy:
        return self.candidates[self._current()].policy

    def _current(self) -> int:
        return next((index for index in self.running if not self._has_reached(index)), self.running[0])

    def _has_reached(self, index: int) -> bool:
        candidate = self.candidates[index]
        return candidate.steps >= min(self.rung, candidate.total_steps)

    def advance(self) -> Metrics:
        index = self._current()
        candidate, contested = self.candidates[index], len(self.running) > 1
        before = candidate.steps
        metrics = candidate.advance()
        at_mark = contested and (self._has_reached(index) or before < self.trial / 2 <= candidate.steps)
        if at_mark or (self.watch and before // self.watch < candidate.steps // self.watch):
            judgement = self.judge(candidate.policy)
            if judgement.final:
                self.running, self.finished = [index], True
                return metrics
            if at_mark:
                self.values[index].append(judgement.value if math.isfinite(judgement.value) else -1e30)
        while not self.finished and all(map(self._has_reached, self.running)):
            self._thin_out()
        return metrics

    def _thin_out(self) -> None:
        done, after_trial = self.rung / self.length, self.rung == self.trial
        self.finished = done >= 1
        thirds = (self.length // 3, 2 * self.length // 3)
        self.rung = next((rung for rung in thirds if rung >= 1.4 * self.rung), self.length)
        if len(self.running) == 1:
            return
        promise = {index: 2 * values[-1] - min(values[-2:]) for index in self.running if (values := self.values[index])}
        leader, *others = ranked = sorted(self.running, key=lambda index: -self.values[index][-1])
        rivals = [index for index in others if 2 * promise[index] > self.values[leader][-1] + promise[leader]]
        places = 0 if self.rung == self.length else (len(self.running) - after_trial) // 2
        staying = {leader, *rivals[:places]}
        for lane in self.lanes:
            if done <= lane.share:
                staying.update([index for index in ranked if index in lane.candidates][:1])
        self.running = [index for index in ranked if index in staying]

    def settle(self) -> None:
        for candidate in self.candidates:
            candidate.settle()
