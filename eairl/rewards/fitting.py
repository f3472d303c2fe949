"""From demonstrations and any imitator of them to a formula, its verdict, and a better imitator."""

import math
from collections.abc import Iterable
from dataclasses import replace
from itertools import compress, count

import numpy as np

from eairl.job import Context, Job, Metrics, Result, run_job
from eairl.rewards.challenge import COMPETENT, Challenge
from eairl.rewards.checking import Yardstick, retrain_and_judge
from eairl.rewards.draft import Draft
from eairl.rewards.practice import practice
from eairl.rewards.traits import Standard
from eairl.rl.auditions import Audition
from eairl.rl.policy import Policy
from eairl.rl.settings import RLSettings
from eairl.rl.trajectories import Trajectories

_REPAIRS = 2  # how often a formula that fails its check takes up what was lost and tries again
# Shares of the demonstrations' lead: enough after one bout, enough after more, and too little gain to go on for.
_AS_SHOWN, _NEARLY, _GAIN = 0.98, 0.95, 0.02
_MORE_AUDITIONS, _CLOSE = 3, 0.12  # about the merit that one fall costs


class Fitting:
    challenger: Policy  # the last policy to chase the draft

    def __init__(
        self, draft: Draft, standard: Standard, bout: RLSettings, steps: int, mends: bool, context: Context
    ) -> None:
        """A policy chases the draft for one `bout` after another, and for at most `steps` in a row."""
        self.draft, self.evidence, self.standard, self.context = draft, draft.evidence, standard, context
        self.bout, self.most_steps, self.mends, self.bouts = bout, steps, mends, 0
        self.audition = Audition(draft.evidence.env, context.stream("choice"), context.threads, standard.limit)
        self.played: dict[Policy, Trajectories] = {}
        self.curve: list[Metrics] = []
        self.env_steps = 0

    def log(self, curve: list[Metrics], steps: int) -> None:
        self.curve += [row | {"steps": self.env_steps + (row["steps"] or 0)} for row in curve]
        self.env_steps += steps

    def least(self, policy: Policy) -> float:
        """Its share of the trait that it has least of. From now on it is among the policies to choose from."""
        if policy not in self.played:
            self.played[policy] = self.audition(policy)
        return self.standard.least(self.played[policy], policy.layout)

    def _merits(self, played: Iterable[Trajectories]) -> np.ndarray:
        """The traits come first, since the formula may miss some. Among policies that have them, it decides."""
        formula = self.draft.formula()
        yardstick, least = Yardstick.of(formula, self.evidence, self.standard), self.standard.least
        return np.array(
            [min(least(each, formula.layout), 0.9) + min(yardstick.earned(formula, each), 2) / 2 for each in played]
        )

    @property
    def best(self) -> Policy:
        return list(self.played)[self._merits(self.played.values()).argmax()]

    def _best_after_more_auditions(self) -> Policy:
        """A runner that falls once in ten often gets through one audition, so those that are close have more."""
        policies, merits = list(self.played), self._merits(self.played.values())
        for number in range(_MORE_AUDITIONS):
            close = merits >= merits.max() - _CLOSE
            policies, merits = list(compress(policies, close)), merits[close]
            if len(policies) > 1:
                rng = self.context.stream(f"choice {number + 2}")
                audition = Audition(self.evidence.env, rng, self.context.threads, self.standard.limit)
                merits += self._merits(map(audition, policies))
        return policies[merits.argmax()]

    def mend(self, policy: Policy) -> None:
        """Until the challenger does as well as the demonstrations, or gains nothing."""
        left, reviewed, before = self.most_steps, self.mends, -math.inf
        self.least(policy)
        for number in count():
            steps = min(left, self.bout.steps * (2 if number == 1 else 1))  # the second does most of the polishing
            policy = self.challenger = self._bout(policy, steps, reviewed)
            least, left = self.least(policy), left - steps
            if least >= (_NEARLY if number else _AS_SHOWN) or least < before + _GAIN or left < self.bout.steps:
                return
            before = least
            reviewed &= least < COMPETENT or sum(self.draft.in_use) > 1  # a lone aim has little to be weighed against

    def _bout(self, start: Policy, steps: int, reviewed: bool) -> Policy:
        self.bouts += 1
        env, context = self.evidence.env, self.context.in_phase(f"mend {self.bouts}".removesuffix(" 1"))
        with practice(self.draft.formula(), env, start, self.bout.lasting(steps), context) as learner:
            audition = Audition(env, context.stream("reviews"), context.threads, self.standard.limit)
            job: Job = Challenge(learner, self.draft, self.standard, audition) if reviewed else learner
            self.log(run_job(job, context), learner.steps)
        return learner.policy

    def finish(self, checking: RLSettings | None) -> Result:
        """With no `checking`, there is no verdict."""
        env, checked = self.evidence.env, None
        for attempt in range(1 + _REPAIRS):
            formula = self.draft.formula()
            yardstick = Yardstick.of(formula, self.evidence, self.standard)
            if checking is None:
                break
            context = replace(self.context, phase=f" {attempt + 1}" * bool(attempt))
            checked = retrain_and_judge(formula, yardstick, env, checking, context, lambda: self.challenger)
            self.env_steps += checked.env_steps
            self.least(checked.policy)
            assert checked.verdict is not None
            missed = {finding.trait for finding in checked.verdict.findings if not finding.came_back}
            lost = [trait.term for trait in self.standard.traits if trait.words in missed]
            may_repair = self.mends and attempt < _REPAIRS and checked.verdict.verdict == "fail"
            if not (may_repair and self.draft.take_up(lost)):
                break
            self.mend(self.best)
        policy = self._best_after_more_auditions()
        result = Result(policy, formula, env, self.bout, self.curve, self.env_steps, yardstick=yardstick)
        return replace(result, verdict=checked.verdict, terms=checked.terms) if checked else result
