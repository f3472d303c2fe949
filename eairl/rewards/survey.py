"""Gathering the evidence: which demonstrations to believe, and how each term sets them apart."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import compress

import numpy as np

from eairl.envs import EnvRef, Layout
from eairl.job import Context
from eairl.rewards.endings import find_goal, reached_goal
from eairl.rewards.evidence import LOOSE, Evidence, Offer, Snippets, as_difference
from eairl.rewards.formula import Ends
from eairl.rewards.mechanics import probe
from eairl.rewards.offers import find_angles, offered_terms
from eairl.rewards.quantities import Quantities, Readings
from eairl.rewards.regions import find_pattern
from eairl.rewards.rivals import aimless
from eairl.rewards.terms import AnyTerm, Gap, Region, Term, paid_by
from eairl.rl.trajectories import Trajectories

_SNIPPET = 16  # steps, over which a gait's own swings average out
_BLUR = 0.2  # of a gap's spread. Within it all are equally near, so that mere precision earns a term no place
_PATTERN_INPUTS = 10  # the most that a learned term chooses among
_HEAVY_TAIL = 1.3  # times the median
_TRACKING = 0.4  # of the miss from the best constant
_FAILED = 0.5  # a demonstration with less than this share of the others' lead is left out
_MANY = 8  # with this many demonstrations, so is one that lies far outside their scatter
_PLAIN = 0.1  # if more of aimless behaviour than this matches every simple term, none of them says the task


class _Survey:
    """One environment's quantities and aimless behaviour, against which any demonstrations can be weighed."""

    def __init__(self, env: EnvRef, layout: Layout, length: int, steps: int, context: Context) -> None:
        rng = context.stream("evidence")
        self.aimless, influenced = aimless(env, int(np.clip(length // 4, 128, 256)), steps, rng, context.threads)
        seen, self.snippet = self.aimless.steps.next_observations, int(np.clip(length // 8, 1, _SNIPPET))
        self.quantities = quantities = Quantities(layout, find_angles(layout.observation_names, seen))
        self.readings = Readings(quantities, self.aimless.steps)
        self.mechanics = probe(env, quantities, quantities.of_states, rng, context.threads)
        self.goals_differ = bool(np.ptp(seen[:, ~influenced], axis=0).any())
        moved = set(compress(layout.observation_names, influenced))
        self.movable = {name for name in quantities.of_states if quantities.sources(name) & moved}
        in_angles = set().union(*map(quantities.sources, filter(quantities.is_angle, quantities.of_states)))
        self.names = [name for name in quantities.of_states if name not in in_angles]
        # A flag, such as a foot's contact, pays nothing for coming closer.
        self.flags = {name for name in self.names if len(np.unique(self.readings[name][::7])) <= 2}

    def terms(self, shown: Trajectories, rows: np.ndarray) -> list[Term]:
        readings = Readings(self.quantities, shown.steps.take(rows))
        return offered_terms(self.names, self.movable, readings, shown.episodes[rows], self.readings)

    def goal(self, shown: Trajectories, guessed: bool) -> Ends:
        terms = self.terms(shown, shown.last_rows[shown.terminated]) if shown.terminated.any() else []
        gaps = [Gap(of=term.of, minus=term.minus) for term in sorted(terms, key=lambda term: term.minus is None)]
        return find_goal(shown, self.aimless, list(dict.fromkeys(gaps)), self.quantities, guessed)

    def offers(self, shown: Trajectories, has_goal: bool, terms: Sequence[AnyTerm] = ()) -> list[Offer]:
        """The least matched first. Aimless behaviour may start in line with a goal, so then only late steps count."""
        ours = Snippets(shown, self.quantities, self.snippet, shown.settled(has_goal))
        theirs = Snippets(self.aimless, self.quantities, self.snippet, self.aimless.late if has_goal else slice(None))
        offers = [_weighed(term, ours, theirs) for term in terms or self.terms(shown, shown.settled(has_goal))]
        offers = self._with_tracking([offer for offer in offers if offer.lead > 0], len(shown))
        offers.sort(key=lambda offer: offer.matched)
        smooth = [offer for offer in offers if self.flags.isdisjoint(offer.term.inputs)]
        return smooth if smooth and smooth[0].matched < _PLAIN else offers

    def _with_tracking(self, offers: list[Offer], episodes: int) -> list[Offer]:
        """What follows a goal far more closely than it keeps to any constant is aimed at that goal, and nowhere else.

        That is no chance, even if idling meets the easy goals, or most of the goals happened to be alike.
        """
        misses = {each.term.inputs: -each.shown for each in offers if not each.is_straight}
        tracking = [
            each
            for each in offers
            if len(inputs := each.term.inputs) == 2 and not (inputs[1] in self.movable or each.is_fitted)
            if episodes > 2 and -each.shown < _TRACKING * misses.get(inputs[:1], 0)
        ]
        tracked = {each.term.inputs[:1] for each in tracking}
        others = [each for each in offers if each not in tracking and each.term.inputs not in tracked]
        return [each._replace(matched=min(each.matched, 0.5**episodes), tracks=True) for each in tracking] + others

    def pattern(self, shown: Trajectories, drop_failures: bool) -> tuple[Region, np.ndarray] | None:
        free = [
            name for name in self.quantities.of_states if name in self.movable and not self.quantities.is_angle(name)
        ]
        shortlist = sorted(free, key=lambda name: round(self.mechanics.directness[name], 1))[:_PATTERN_INPUTS]
        names = [name for name in free if name in shortlist]
        return find_pattern(names, shown, self.aimless, self.quantities, drop_failures)


def gather_evidence(
    shown: Trajectories,
    env: EnvRef,
    layout: Layout,
    steps: int,
    context: Context,
    *,
    learned_terms: bool = True,
    drop_failures: bool = True,
) -> Evidence:
    """`steps` bounds how much aimless behaviour is played."""
    survey = _Survey(env, layout, int(np.median(shown.lengths)), steps, context)
    # A log may just stop at the goal, with no flag. Taken for a failure, that end would be shunned.
    guessed = not shown.terminated.any()
    ended = replace(shown, terminated=shown.lengths < env.horizon()) if guessed else shown
    quantities, ends = survey.quantities, survey.goal(ended, guessed)
    has_goal = ends.goal is not None
    shown = ended if has_goal else shown
    ended_well = reached_goal(ends, shown, quantities) if has_goal else ~shown.terminated
    kept = ended_well if ended_well.mean() >= 0.5 else shown.lengths >= _FAILED * np.median(shown.lengths)
    kept |= not drop_failures
    offers = survey.offers(shown.only(kept), has_goal)
    if drop_failures and not has_goal and not (succeeded := _successes(offers, shown.only(kept), quantities)).all():
        kept[kept] = succeeded
        offers = survey.offers(shown.only(kept), has_goal)
    ends_say_it = has_goal or survey.aimless.terminated.mean() > 0.5
    terms_say_it = any(each.matched <= _PLAIN and (each.is_straight or each.looseness < LOOSE) for each in offers)
    if learned_terms and not (ends_say_it or terms_say_it) and (found := survey.pattern(shown, drop_failures)):
        pattern, kept = found
        offers = survey.offers(shown.only(kept), has_goal, [pattern])
    facts = survey.mechanics, offers, survey.snippet, survey.goals_differ
    return Evidence(env, quantities, shown.only(kept), kept, survey.aimless, ends, *facts)


def _weighed(term: AnyTerm, ours: Snippets, theirs: Snippets) -> Offer:
    blur, idle = 0.0, float(paid_by(term, theirs.readings).mean())
    if isinstance(term, Term) and not term.is_straight:
        # Where aimless behaviour can run off without bound, its mean is that of the far-flung, and flatters anything.
        usual = float(np.median(term.size(theirs.readings))) or np.inf
        spread = float(np.sqrt(np.mean([np.square(term.size(each.readings)).mean() for each in (ours, theirs)])))
        blur, idle = _BLUR * min(spread, _HEAVY_TAIL * usual), max(idle, -_HEAVY_TAIL * usual)
    shown, rivals = ours.means(term, blur), np.sort(theirs.means(term, blur))
    beaten = (np.searchsorted(rivals, shown) + np.searchsorted(rivals, shown, "right")) / (2 * len(rivals))
    if isinstance(term, Region):  # the more so for a distance in several inputs at once
        idle = float(np.quantile(rivals, 0.9))
    by_episode = np.sort(np.bincount(ours.episodes, beaten) / np.bincount(ours.episodes))
    usually = 1 - float(by_episode[(len(by_episode) + 1) // 4 :].mean())
    return Offer(term, blur, 1 - float(beaten.mean()), usually, float(paid_by(term, ours.readings).mean()), idle)


def _successes(offers: list[Offer], shown: Trajectories, quantities: Quantities) -> np.ndarray:
    """Which demonstrations keep most of the lead that the typical one has, in the terms that set them apart best."""
    readings, succeeded = Readings(quantities, shown.steps), np.ones(len(shown), bool)
    if len(shown) < _MANY and offers and offers[0].matched < _PLAIN / 2:
        return succeeded  # among so few, one differs from the rest in something by chance
    offers = [offer for offer in offers if offer.tracks] or offers  # another goal may call for another gait
    best = [as_difference(offer, offers) for offer in sorted(offers, key=lambda offer: offer.usually)[:8]]
    for offer in best:
        leads = shown.means(paid_by(offer.term, readings), shown.late) - offer.aimless
        if np.median(leads) > 0 and offer.usually < best[0].usually + 0.03:
            shares = leads / np.median(leads)
            outlying = 1 - 10 * np.median(np.abs(shares - 1)) if len(shown) >= _MANY else 0
            left = succeeded & (shares > np.clip(outlying, _FAILED, 0.85))
            succeeded = left if left.mean() > 0.6 else succeeded
    return succeeded
