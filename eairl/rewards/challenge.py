"""The challenge: a policy chases the formula, which is mended until that policy does as the demonstrations do.

What it gives up is added as a term. Weight moves to the terms in which it falls behind, and effort costs more for as
long as it outspends the demonstrations at no loss.
"""

from itertools import compress

import numpy as np

from eairl.job import Metrics
from eairl.rewards.draft import LEAST_EFFORT, Draft
from eairl.rewards.quantities import Readings, effort
from eairl.rewards.terms import AnyTerm, Term, paid_by
from eairl.rewards.traits import Standard, Trait
from eairl.rewards.transfer import FrozenReward
from eairl.rl.auditions import Audition
from eairl.rl.policy import Policy
from eairl.rl.ppo import PPO
from eairl.rl.trajectories import Trajectories

_REVIEWS = 12
_MOST_RATIO = 6.0  # between two terms' weights, as shares of the lead. A policy answers slowly, so they would overshoot
LOST, COMPETENT, _OUTDONE, _OVERSHOT, _CORNER_CUT = 0.6, 0.8, 1.15, 1.3, 0.15  # shares of the demonstrations' lead


class Challenge:
    """A job: PPO on the draft, which is reviewed a dozen times."""

    saved = ("ppo", "draft", "trail")

    def __init__(self, ppo: PPO, draft: Draft, standard: Standard, audition: Audition) -> None:
        assert isinstance(ppo.source, FrozenReward)
        self.ppo, self.source, self.draft, self.audition = ppo, ppo.source, draft, audition
        self.standard = standard.model_copy(update={"traits": tuple(draft.aims)})
        self.trail: list[list[float]] = []  # the logarithms of the weights and of effort's cost, after each review
        self.total_steps = ppo.total_steps

    @property
    def steps(self) -> int:
        return self.ppo.steps

    @property
    def policy(self) -> Policy:
        return self.ppo.policy

    def after_restore(self) -> None:
        self.source.reward = self.draft.formula()

    def settle(self) -> None:
        self.ppo.settle()

    def advance(self) -> Metrics:
        before, metrics = self.steps, self.ppo.advance()
        if (
            before * _REVIEWS // self.total_steps != self.steps * _REVIEWS // self.total_steps
            and self.policy.is_finite()
        ):
            self._review(self.audition(self.policy))
            if self.steps >= self.total_steps:  # each review overshoots a little, so the last few are averaged
                *self.draft.shifts[:], log_effort = np.mean(self.trail[-_REVIEWS // 3 :], axis=0)
                self.draft.effort = float(np.exp(log_effort))
            self.source.reward = self.draft.formula()
        return metrics

    def _review(self, played: Trajectories) -> None:
        draft, evidence = self.draft, self.draft.evidence
        kept = np.array([each.share for each in self.standard.kept(played, evidence.quantities.layout)])
        traits, ends = kept[: len(draft.aims)], kept[len(draft.aims) :]
        if not evidence.has_goal and (ends > COMPETENT).all() and draft.in_use.any():
            self._balance(played)
        # A way round wears down slowly, so it counts as lost once it is tighter than a trait allows.
        bars = [1 if aim.bend else LOST for aim in draft.aims]
        # A posture is an aim only if it cost the demonstrations something.
        lost = (traits < bars) & (~draft.is_posture | (traits[draft.in_use] > _OUTDONE).any())
        self._hold_what_is_overshot(traits)
        if (traits[draft.in_use] > COMPETENT).all() and (ends > COMPETENT).all():
            draft.take_up([aim.term for aim in compress(draft.aims, lost)])
        self.trail.append([*draft.shifts.tolist(), float(np.log(draft.effort))])

    def _hold_what_is_overshot(self, kept: np.ndarray) -> None:
        """If far more of something was to be had, the demonstrations wanted just as much as they took."""
        draft = self.draft
        for index in np.flatnonzero(draft.in_use & (kept > _OVERSHOT)):
            term = draft.aims[index].term
            twins = [n for n, aim in enumerate(draft.aims) if n != index and aim.term.inputs == term.inputs]
            if twins and isinstance(term, Term) and term.is_straight:
                draft.in_use[index], draft.in_use[twins[0]] = False, True
                draft.shifts[twins[0]] = draft.shifts[index]

    def _balance(self, played: Trajectories) -> None:
        draft, shown = self.draft, self.draft.evidence.shown
        used = np.flatnonzero(draft.in_use)
        behind = np.array([self._behind(draft.aims[index], played) for index in used])
        behind = draft.along_vectors(behind)
        shifted = draft.shifts[used] + (3 * (behind - behind.mean())).clip(-0.7, 0.7)
        draft.shifts[used] = np.maximum(shifted - shifted.max(), -np.log(_MOST_RATIO))
        if draft.with_effort:
            spent = float(effort(shown.steps.actions).mean()) + 1e-4
            excess = np.log(max(1 + self._shortfall(Term(weight=-1, of="effort"), played) / spent, 0.1) / 1.2)
            step = -0.5 if behind.mean() > 0.03 else np.clip(1.5 * excess, -0.5, 1)
            # Whoever saves effort by going slowly spends no more on it than is lost on the way.
            most = self._lost_on_the_way() / spent
            draft.effort = float(max(min(draft.effort * np.exp(step), most), LEAST_EFFORT))

    def _lost_on_the_way(self) -> float:
        """The share of their lead that the demonstrations lack over a whole episode, since they take time to settle."""
        shown, aims = self.draft.evidence.shown, compress(self.draft.aims, self.draft.in_use)
        readings = Readings(self.draft.evidence.quantities, shown.steps)
        return float(np.mean([(aim.shown - paid_by(aim.term, readings).mean()) / aim.lead for aim in aims]))

    def _behind(self, aim: Trait, played: Trajectories) -> float:
        if not aim.bend:
            return self._shortfall(aim.term, played) / aim.lead
        strays = aim.term.size(Readings(self.draft.evidence.quantities, played.steps))
        # A cut corner is brief, so a mean would hide it. Too heavy a weight scares a new policy from moving at all.
        return 0.25 * float(np.log(played.peaks(strays).mean() / aim.lead / _CORNER_CUT + 0.1))

    def _shortfall(self, term: AnyTerm, played: Trajectories) -> float:
        """How much less `term` pays it than it pays the demonstrations, beyond what their starts could explain."""
        evidence = self.draft.evidence
        ours, theirs = (
            each.means(paid_by(term, Readings(evidence.quantities, each.steps))) for each in (evidence.shown, played)
        )
        gap = ours.mean() - theirs.mean()
        error = 1.5 * theirs.std() * np.sqrt(1 / len(ours) + 1 / len(theirs))
        return float(np.sign(gap) * max(abs(gap) - error, 0))
