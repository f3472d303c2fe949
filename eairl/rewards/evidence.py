"""What sets the demonstrations apart from aimless behaviour, term by term. The formula and the check rest on it."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from eairl.envs import EnvRef
from eairl.rewards.formula import Ends
from eairl.rewards.mechanics import Mechanics
from eairl.rewards.quantities import Quantities, Readings
from eairl.rewards.terms import AnyTerm, Term
from eairl.rl.trajectories import Trajectories

_AXIS = re.compile(r"(?:^|(?<=_)|(?<=^v)|(?<=_v))[xyz](?=_|$)|\d+$")
LOOSE = 0.25  # a place is not really held by demonstrations that are further from it, relative to aimless behaviour


class Snippets:
    """Runs of consecutive steps."""

    def __init__(self, played: Trajectories, quantities: Quantities, length: int, rows: np.ndarray | slice) -> None:
        self.readings = Readings(quantities, played.steps.take(rows))
        episodes, times = played.episodes[rows], played.times[rows]
        self.starts = np.flatnonzero((np.diff(episodes, prepend=-1) > 0) | (times % length == 0))
        self.episodes, self.lengths = episodes[self.starts], np.diff(self.starts, append=len(times))

    def means(self, term: AnyTerm, blur: float = 0.0) -> np.ndarray:
        sizes = term.size(self.readings)
        return term.weight * np.add.reduceat(np.hypot(sizes, blur) if blur else sizes, self.starts) / self.lengths


class Offer(NamedTuple):
    term: AnyTerm  # with a weight of ±1
    blur: float
    matched: float  # the chance that an aimless snippet does as well as one of the demonstrations'
    usually: float  # the same, for the better three quarters of the demonstrations
    shown: float  # what it pays a step, late in the demonstrations
    aimless: float
    tracks: bool = False  # whether the demonstrations follow a goal that differs among them

    @property
    def lead(self) -> float:
        return self.shown - self.aimless

    @property
    def looseness(self) -> float:
        """For a term that names a place: how far the demonstrations are from it, where aimless behaviour is at 1."""
        return self.shown / self.aimless if self.aimless else np.inf

    @property
    def is_fitted(self) -> bool:
        """Whether it has a number in it that was taken from the demonstrations."""
        return isinstance(self.term, Term) and bool(self.term.at)

    @property
    def is_straight(self) -> bool:
        return isinstance(self.term, Term) and self.term.is_straight


def as_difference(offer: Offer, offers: Sequence[Offer]) -> Offer:
    """The same quantity measured from another, such as its goal, where that fits about as well with no constant."""
    term = offer.term
    if not isinstance(term, Term) or term.minus:
        return offer
    pairs = (each for each in offers if each.term.inputs[0] == term.of and len(each.term.inputs) == 2)
    return next((each for each in pairs if not each.is_fitted and each.usually < offer.usually + 0.03), offer)


@dataclass(frozen=True)
class Evidence:
    env: EnvRef
    quantities: Quantities
    shown: Trajectories  # the demonstrations that did not fail
    kept: np.ndarray  # which of all the demonstrations those are
    aimless: Trajectories
    ends: Ends  # its conditions alone
    mechanics: Mechanics
    offers: list[Offer]  # the least matched first
    snippet: int
    goals_differ: bool  # whether something that no action moves differs from episode to episode

    def snippets(self, played: Trajectories) -> Snippets:
        return Snippets(played, self.quantities, self.snippet, slice(None))

    @property
    def has_goal(self) -> bool:
        return self.ends.goal is not None

    def doubt(self, offer: Offer) -> float:
        """How easily it is matched, counted several times over for what a motor drives directly, which is gait."""
        least = min(self.directness(each.term) for each in self.offers[:8])
        gait = sum(max(self.mechanics.directness[name] - least - 0.1, 0) for name in offer.term.inputs)
        # Where goals differ, a few episodes can share a value by chance.
        names_a_place = offer.is_fitted or (offer.is_straight and offer.term.inputs[0] in self.mechanics.positions)
        by_chance = 0.5 / len(self.shown) ** 2 * (self.goals_differ and names_a_place)
        return offer.matched + gait * (4 * offer.matched + 0.03) + by_chance

    def directness(self, term: AnyTerm) -> float:
        return max(self.mechanics.directness[name] for name in term.inputs)

    def same_vector(self, one: AnyTerm, other: AnyTerm) -> bool:
        """Whether they read neighbouring columns whose names differ only by axis or number."""
        if not (isinstance(one, Term) and isinstance(other, Term)) or len(one.inputs) != len(other.inputs):
            return one == other
        columns, rates = self.quantities.observed, self.mechanics.rates
        pairs = list(zip(one.inputs, other.inputs, strict=True))
        named_alike = all(_AXIS.sub("", a) == _AXIS.sub("", b) and (a in rates) == (b in rates) for a, b in pairs)
        gap, *others = {columns.get(a, -9) - columns.get(b, 9) for a, b in pairs}
        return one == other or (named_alike and not others and abs(gap) <= 2)

    def is_rest(self, term: AnyTerm) -> bool:
        """Whether it only says to keep still, which whoever holds a position also does."""
        return isinstance(term, Term) and term.at == 0 and self.mechanics.rates.issuperset(term.inputs)
