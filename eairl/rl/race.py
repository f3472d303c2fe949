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


class Race:
    """Successive halving. All train for a trial, and at most half stay after it and after each doubling of it.

    A candidate's promise is its value, plus what it gained since half its steps: one that is behind stays only while it
    could catch up, and the first candidate has first claim to a place. With `watch`, each is also judged that often, so
    that a judge can end the race early.
    """

    saved = ("candidates", "values", "running", "rung", "finished")

    def __init__(
        self, candidates: Sequence[PPO], judge: Judge, trial: int, watch: int | None = None, plain: Collection[int] = ()
    ) -> None:
        """`plain` are the candidates that start from random weights and are no scouts."""
        self.plain = plain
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
        self.finished = self.rung >= self.length
        self.rung = min(2 * self.rung, self.length)
        if len(self.running) == 1:
            return
        promise = {index: 2 * values[-1] - min(values[-2:]) for index in self.running if (values := self.values[index])}
        leader = max(promise, key=lambda index: self.values[index][-1])
        rivals = [index for index in promise if index != leader and promise[index] > self.values[leader][-1]]
        places = 0 if self.finished else (len(self.running) - 1) // 2
        self.running = [leader, *sorted(rivals, key=lambda index: (index > 0, -self.values[index][-1]))[:places]]
        self.running += self._plain_rival(list(promise))

    def _plain_rival(self, among: list[int]) -> list[int]:
        """An old habit or a scout's safe trick, such as standing still, often leads early and is a trap. So the best
        plain start stays for a while."""
        plain = [index for index in among if index in self.plain]
        if not set(plain).isdisjoint(self.running) or self.rung > 0.75 * self.length:
            return []
        return sorted(plain, key=lambda index: -self.values[index][-1])[:1]

    def settle(self) -> None:
        for candidate in self.candidates:
            candidate.settle()
