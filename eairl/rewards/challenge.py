"""The challenge: a policy chases the formula, which is mended until that policy does as the demonstrations do.

What it gives up is added as a term. Weight moves to the terms in which it falls behind, and effort costs more for as
long as it outspends the demonstrations at no loss.
"""

import re
from dataclasses import replace
from itertools import compress

import numpy as np

from eairl.job import Metrics
from eairl.rewards.evidence import Evidence
from eairl.rewards.formula import Ends, Formula
from eairl.rewards.offers import rounded
from eairl.rewards.quantities import Readings, effort
from eairl.rewards.terms import AnyTerm, Term, paid_by, weighted
from eairl.rewards.traits import Standard, Trait
from eairl.rewards.transfer import FrozenReward
from eairl.rl.auditions import Audition
from eairl.rl.policy import Policy
from eairl.rl.ppo import PPO
from eairl.rl.trajectories import Trajectories

REVIEWS = 12
_AXIS, _ALIKE_AXES = re.compile(r"(?:^|(?<=_)|(?<=^v)|(?<=_v))[xyz](?=_|$)|\d+$"), 8.0
_LEAST_EFFORT, _MOST_EFFORT = 0.05, 30.0  # the cost of full effort, in units of the demonstrations' lead
_MOST_SHIFT = 1.8  # of a weight's logarithm
_LOST, _COMPETENT, _OVERSHOT, _CORNER_CUT = 0.6, 0.8, 1.3, 0.1  # shares of the demonstrations' lead
_GOAL_MARGIN, _FAILURE_MARGIN = 1.0, 0.4  # likewise: how far a goal pays above any step, and a failure below idling


class Draft:
    """A formula in the making. Each of `aims` is weighted by its share of the demonstrations' lead."""

    saved = ("shifts", "effort", "in_use")

    def __init__(self, aims: list[Trait], in_use: int, evidence: Evidence, with_effort: bool) -> None:
        """The first `in_use` of `aims` begin in the formula, and the rest wait."""
        self.aims, self.evidence, self.with_effort = aims, evidence, with_effort
        self.in_use = np.arange(len(aims)) < in_use
        self.shifts, self.effort = np.zeros(len(aims)), _LEAST_EFFORT

    def take_up(self, lost: list[str]) -> bool:
        """Add the first waiting aim that is among the `lost` traits and says something new, if there is one."""
        aimed = {name for aim in compress(self.aims, self.in_use) for name in aim.term.inputs}
        for index, aim in enumerate(self.aims):
            is_new = aim.bend or not aimed.issuperset(aim.term.inputs)
            if is_new and aim.words in lost and not self.in_use[index]:
                self.in_use[index] = True
                return True
        return False

    def formula(self) -> Formula:
        evidence, used = self.evidence, np.flatnonzero(self.in_use)
        leads = np.array([aim.lead for aim in compress(self.aims, self.in_use)])
        weights = np.exp(self.shifts[used]) / self.along_vectors(leads)
        weights /= weights @ leads
        shares = weights * leads
        lead = 1 / weights[0] if len(used) else 1.0  # so that the first term's weight is 1
        parts = [(self.aims[index].term, weight * lead) for index, weight in zip(used, weights, strict=True)]
        if self.with_effort:
            parts.append((Term(weight=-1, of="effort"), self.effort * lead))
        terms = tuple(weighted(term, term.weight * float(f"{size:.2g}")) for term, size in parts)
        inputs: dict[str, float] = {}
        for index, share in zip(used, shares, strict=True):
            for name in (names := self.aims[index].term.inputs):
                inputs[name] = round(inputs.get(name, 0) + float(share) / len(names), 3)
        reads = {name for part in (*terms, *evidence.ends.goal_when) for name in part.inputs}
        angles = {name: pair for name, pair in evidence.quantities.angles.items() if name in reads}
        formula = Formula(terms, evidence.quantities.layout, evidence.ends, angles, evidence.env, inputs)
        return replace(formula, ends=self._ends(formula, lead))

    def along_vectors(self, values: np.ndarray) -> np.ndarray:
        """`values`, one for each aim in use, averaged over the axes of a vector, so that a metre is a metre in each."""
        aims = list(compress(self.aims, self.in_use))
        return np.array([values[[self._same_vector(aim, other) for other in aims]].mean() for aim in aims])

    def _same_vector(self, one: Trait, other: Trait) -> bool:
        """Whether their names differ only by axis or number."""
        stems = (
            [(_AXIS.sub("", name), name in self.evidence.mechanics.rates) for name in each.term.inputs]
            for each in (one, other)
        )
        return next(stems) == next(stems) and 1 / _ALIKE_AXES < one.lead / other.lead < _ALIKE_AXES

    def _ends(self, formula: Formula, lead: float) -> Ends:
        shown, ends = self.evidence.shown, self.evidence.ends
        failure = rounded(np.median(formula.pay(self.evidence.aimless.steps)) - _FAILURE_MARGIN * lead, lead)
        if ends.goal is None:
            return Ends(failure=failure)
        paid = formula.pay(shown.steps)
        best = max(np.quantile(paid, 0.95), np.median(paid[shown.last_rows]))
        return Ends(failure=failure, goal=rounded(best + _GOAL_MARGIN * lead, lead), goal_when=ends.goal_when)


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
        if before * REVIEWS // self.total_steps != self.steps * REVIEWS // self.total_steps and self.policy.is_finite():
            self._review(self.audition(self.policy))
            if self.steps >= self.total_steps:  # each review overshoots a little, so the last few are averaged
                *self.draft.shifts[:], log_effort = np.mean(self.trail[-REVIEWS // 3 :], axis=0)
                self.draft.effort = float(np.exp(log_effort))
            self.source.reward = self.draft.formula()
        return metrics

    def _review(self, played: Trajectories) -> None:
        draft, evidence = self.draft, self.draft.evidence
        kept = np.array([each.share for each in self.standard.kept(played, evidence.quantities.layout)])
        traits, ends = kept[: len(draft.aims)], kept[len(draft.aims) :]
        if not evidence.has_goal and (ends > _COMPETENT).all() and draft.in_use.any():
            self._balance(played)
        self._hold_what_is_overshot(traits)
        if (traits[draft.in_use] > _COMPETENT).all() and (ends > _COMPETENT).all():
            draft.take_up([aim.words for aim, share in zip(draft.aims, traits, strict=True) if share < _LOST])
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
        draft.shifts[used] = (shifted - shifted.mean()).clip(-_MOST_SHIFT, _MOST_SHIFT)
        if draft.with_effort:
            spent = float(effort(shown.steps.actions).mean()) + 1e-4
            excess = np.log(max(1 + self._shortfall(Term(weight=-1, of="effort"), played) / spent, 0.1) / 1.2)
            step = -0.5 if behind.mean() > 0.03 else np.clip(1.5 * excess, -0.5, 1)
            draft.effort = float(np.clip(draft.effort * np.exp(step), _LEAST_EFFORT, _MOST_EFFORT))

    def _behind(self, aim: Trait, played: Trajectories) -> float:
        if not aim.bend:
            return self._shortfall(aim.term, played) / aim.lead
        strays = aim.term.size(Readings(self.draft.evidence.quantities, played.steps))
        return played.peaks(strays).mean() / aim.lead - _CORNER_CUT  # it is brief, so a mean would hide it

    def _shortfall(self, term: AnyTerm, played: Trajectories) -> float:
        """How much less `term` pays it than it pays the demonstrations, beyond what their starts could explain."""
        evidence = self.draft.evidence
        ours, theirs = (
            each.means(paid_by(term, Readings(evidence.quantities, each.steps))) for each in (evidence.shown, played)
        )
        gap = ours.mean() - theirs.mean()
        error = 1.5 * theirs.std() * np.sqrt(1 / len(ours) + 1 / len(theirs))
        return float(np.sign(gap) * max(abs(gap) - error, 0))
