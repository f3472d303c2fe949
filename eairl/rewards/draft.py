"""A formula in the making."""

from dataclasses import replace
from itertools import compress

import numpy as np

from eairl.rewards.evidence import Evidence
from eairl.rewards.formula import Ends, Formula
from eairl.rewards.offers import rounded
from eairl.rewards.terms import AnyTerm, Term, weighted
from eairl.rewards.traits import Trait

LEAST_EFFORT = 0.05  # the cost of full effort, in units of the demonstrations' lead over aimless behaviour
_GOAL_MARGIN, _FAILURE_MARGIN = 1.0, 0.4  # likewise: how far a goal pays above any step, and a failure below idling
_ALIKE_AXES = 8.0  # leads that differ by a greater factor are not in the same unit


class Draft:
    """Each of `aims` is weighted by its share of the demonstrations' lead."""

    saved = ("shifts", "effort", "in_use")

    def __init__(self, aims: list[Trait], in_use: int, postures: list[Trait], evidence: Evidence) -> None:
        """The first `in_use` of `aims` begin in the formula. The rest wait, as do `postures`."""
        self.aims, self.evidence = aims + postures, evidence
        self.with_effort = not evidence.quantities.layout.discrete
        self.in_use, self.is_posture = np.arange(len(self.aims)) < in_use, np.arange(len(self.aims)) >= len(aims)
        self.shifts, self.effort = np.zeros(len(self.aims)), LEAST_EFFORT

    def take_up(self, lost: list[AnyTerm]) -> bool:
        """Add the first waiting aim that is among the `lost` traits and says something new, if there is one."""
        aimed = {name for aim in compress(self.aims, self.in_use) for name in aim.term.inputs}
        for index, aim in enumerate(self.aims):
            is_new = aim.bend or not aimed.issuperset(aim.term.inputs)
            if is_new and aim.term in lost and not self.in_use[index]:
                self.shifts[index] = self.shifts[self.in_use].mean() if self.in_use.any() else 0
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
            detours = shares @ [bool(aim.bend) for aim in compress(self.aims, self.in_use)]  # which earn nothing
            parts.append((Term(weight=-1, of="effort"), self.effort * lead * (1 - detours)))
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
        return self.evidence.same_vector(one.term, other.term) and 1 / _ALIKE_AXES < one.lead / other.lead < _ALIKE_AXES

    def _ends(self, formula: Formula, lead: float) -> Ends:
        shown, ends = self.evidence.shown, self.evidence.ends
        failure = rounded(np.median(formula.pay(self.evidence.aimless.steps)) - _FAILURE_MARGIN * lead, lead)
        if ends.goal is None:
            return Ends(failure=failure)
        paid = formula.pay(shown.steps)
        best = max(np.quantile(paid, 0.95), np.median(paid[shown.last_rows]))
        return Ends(failure=failure, goal=rounded(best + _GOAL_MARGIN * lead, lead), goal_when=ends.goal_when)
