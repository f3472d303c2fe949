"""What sets the demonstrations apart from aimless behaviour, term by term. The formula and the check rest on it."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from eairl.envs import EnvRef, Layout
from eairl.job import Context
from eairl.rewards.endings import find_goal, reached_goal
from eairl.rewards.formula import Ends
from eairl.rewards.mechanics import Mechanics, probe
from eairl.rewards.offers import find_angles, offered_terms
from eairl.rewards.quantities import Quantities, Readings
from eairl.rewards.regions import find_pattern
from eairl.rewards.rivals import aimless
from eairl.rewards.terms import AnyTerm, Gap, Term, paid_by
from eairl.rl.trajectories import Trajectories

_SNIPPET = 16  # steps, over which a gait's own swings average out
_BLUR = 0.2  # of a gap's spread. Within it all are equally near, so that mere precision earns a term no place
_FAILED = 0.5  # a demonstration with less than this share of the others' lead is left out
_PLAIN = 0.1  # if more of aimless behaviour than this matches every simple term, none of them says the task
_LOOSE = 0.25  # nor does a term that the demonstrations hold less tightly than this, relative to aimless behaviour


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
    shown: float  # what it pays a step, late in the demonstrations
    aimless: float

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
        # Where goals differ, a few episodes can share a value by chance.
        by_chance = 0.5 / len(self.shown) ** 2 * (self.goals_differ and offer.is_fitted)
        return offer.matched * (1 + 4 * max(self.directness(offer.term) - least, 0)) + by_chance

    def directness(self, term: AnyTerm) -> float:
        return max(self.mechanics.directness[name] for name in term.inputs)

    def is_rest(self, term: AnyTerm) -> bool:
        """Whether it only says to keep still, which whoever holds a position also does."""
        return isinstance(term, Term) and term.at == 0 and self.mechanics.rates.issuperset(term.inputs)


def gather_evidence(shown: Trajectories, env: EnvRef, layout: Layout, steps: int, context: Context) -> Evidence:
    rng, length = context.stream("evidence"), int(np.median(shown.lengths))
    wandered, influenced = aimless(env, int(np.clip(length // 4, 128, 256)), steps, rng, context.threads)
    quantities = Quantities(layout, find_angles(layout.observation_names, wandered.steps.next_observations))
    in_angles = {
        column for name in quantities.of_states if quantities.is_angle(name) for column in quantities.sources(name)
    }
    names = [name for name in quantities.of_states if name not in in_angles]
    movable = {name for name in names if any(influenced[quantities.observed[c]] for c in quantities.sources(name))}
    mechanics = probe(env, quantities, quantities.of_states, rng, context.threads)
    snippet = int(np.clip(length // 8, 1, _SNIPPET))

    def terms_for(shown: Trajectories) -> list[Term]:
        late = Readings(quantities, shown.steps.take(shown.settled(has_goal)))
        return offered_terms(names, movable, late, Readings(quantities, wandered.steps))

    ended = shown.steps.take(shown.last_rows[shown.terminated] if shown.terminated.any() else shown.last_rows)
    at_ends = offered_terms(names, movable, Readings(quantities, ended), Readings(quantities, wandered.steps))
    gaps = [Gap(of=term.of, minus=term.minus) for term in sorted(at_ends, key=lambda term: term.minus is None)]
    ends = find_goal(shown, wandered, list(dict.fromkeys(gaps)), quantities)
    has_goal = ends.goal is not None
    # Aimless behaviour starts where the demonstrations do, which may be in line with their goal.
    theirs = Snippets(wandered, quantities, snippet, wandered.late if has_goal else slice(None))

    def weigh(terms: list[AnyTerm], shown: Trajectories) -> list[Offer]:
        ours = Snippets(shown, quantities, snippet, shown.settled(has_goal))
        return sorted((_weighed(term, ours, theirs) for term in terms), key=lambda offer: offer.matched)

    ended_well = reached_goal(ends, shown, quantities) if has_goal else ~shown.terminated
    kept = ended_well if ended_well.mean() >= 0.5 else shown.lengths >= _FAILED * np.median(shown.lengths)
    offers = weigh([*terms_for(shown.only(kept))], shown.only(kept))
    if not has_goal and not (succeeded := _successes(offers, shown.only(kept), quantities)).all():
        kept[kept] = succeeded
        offers = weigh([*terms_for(shown.only(kept))], shown.only(kept))
    simple = [offer for offer in offers if offer.is_straight or offer.looseness < _LOOSE]
    ends_say_it = has_goal or wandered.terminated.mean() > 0.5
    if not ends_say_it and all(offer.matched > _PLAIN for offer in simple):
        free = [name for name in quantities.of_states if name in movable | in_angles and not quantities.is_angle(name)]
        shortlist = sorted(free, key=lambda name: round(mechanics.directness[name], 1))[:10]
        if found := find_pattern([name for name in free if name in shortlist], shown, wandered, quantities):
            pattern, kept = found
            offers = weigh([pattern], shown.only(kept))
    # A flag, such as a foot's contact, pays nothing for coming closer.
    flags = {name for name in names if len(np.unique(theirs.readings[name][::7])) <= 2}
    offers = [offer for offer in offers if offer.lead > 0]
    smooth = [offer for offer in offers if flags.isdisjoint(offer.term.inputs)]
    offers = smooth if smooth and smooth[0].matched < _PLAIN else offers
    goals_differ = bool(np.ptp(wandered.steps.next_observations[:, ~influenced], axis=0).any())
    return Evidence(env, quantities, shown.only(kept), kept, wandered, ends, mechanics, offers, snippet, goals_differ)


def _weighed(term: AnyTerm, ours: Snippets, theirs: Snippets) -> Offer:
    blur = 0.0
    if isinstance(term, Term) and not term.is_straight:
        blur = _BLUR * float(np.sqrt(np.mean([np.square(term.size(each.readings)).mean() for each in (ours, theirs)])))
    shown, rivals = ours.means(term, blur), np.sort(theirs.means(term, blur))
    beaten = (np.searchsorted(rivals, shown) + np.searchsorted(rivals, shown, "right")) / (2 * len(rivals))
    # A learned term is a distance in several inputs at once, whose mean is mostly that of the far-flung.
    idle = paid_by(term, theirs.readings).mean() if isinstance(term, Term) else np.quantile(rivals, 0.9)
    return Offer(term, blur, 1 - float(beaten.mean()), float(paid_by(term, ours.readings).mean()), float(idle))


def _successes(offers: list[Offer], shown: Trajectories, quantities: Quantities) -> np.ndarray:
    """Which demonstrations keep most of the lead that the typical one has, in the terms that set them apart best."""
    readings, shares = Readings(quantities, shown.steps), []
    for offer in offers[:6]:
        leads = shown.means(paid_by(offer.term, readings), shown.late) - offer.aimless
        if np.median(leads) > 0 and offer.matched < offers[0].matched + 0.05:
            shares.append(leads / np.median(leads))
    succeeded = np.min(shares, axis=0) > _FAILED if shares else np.ones(len(shown), bool)
    return succeeded if succeeded.mean() >= 0.5 else np.ones(len(shown), bool)
