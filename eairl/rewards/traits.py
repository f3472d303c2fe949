"""The traits in which the demonstrations clearly beat aimless behaviour, and how much of each a policy has."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from eairl.envs import Layout
from eairl.rewards.choosing import alike, choose_terms, held, overlap, postures, price
from eairl.rewards.endings import reached_goal
from eairl.rewards.evidence import LOOSE, Evidence, Offer
from eairl.rewards.formula import Ends
from eairl.rewards.quantities import Quantities, Readings
from eairl.rewards.regions import bends, find_detour
from eairl.rewards.terms import Region, Term, number, paid_by
from eairl.rl.trajectories import Trajectories
from eairl.settings import Settings

_CLEAR = 0.01  # the most doubt that a trait may be in
_DOUBT_AT_A_GOAL = 0.2  # on the way to a goal, a spare term does little harm
_WEAK = 0.2  # even the best of terms is no trait if more of aimless behaviour than this matches it
_TIGHT_ROUND = 0.65  # of the demonstrations' bend. A wall that is hugged more closely is still gone round
_SAME_BODY = 0.3  # coordinates of one moving thing are driven about as directly as each other
_MOST_TRAITS = 12


class Trait(Settings):
    term: Term | Region  # with a weight of ±1
    shown: float  # what it pays the demonstrations
    aimless: float
    bend: float | None = None  # of a detour: how far the demonstrations leave the straight line

    @classmethod
    def of(cls, offer: Offer) -> Trait:
        return cls(term=offer.term, shown=offer.shown, aimless=offer.aimless)

    @property
    def lead(self) -> float:
        return self.shown - self.aimless

    @property
    def words(self) -> str:
        """It follows "the demonstrations"."""
        term = self.term
        if isinstance(term, Region):
            inputs = ", ".join(f"`{name}`" for name in term.region)
            return f"go round something in {inputs}" if self.bend else f"keep to one pattern in {inputs}"
        if term.at is None:
            side = "high" if term.weight > 0 else "low"
            return f"keep `{term.of}` {side}, at about {number(term.weight * self.shown, digits=3)}"
        if term.minus is None:
            return f"keep `{term.of}` at {number(term.at)}"
        return f"keep `{term.of}` at `{term.minus}`" + (
            f" {'+' if term.at > 0 else '−'} {number(abs(term.at))}" * bool(term.at)
        )


class Kept(NamedTuple):
    words: str
    share: float  # 0 is as aimless behaviour has it, and 1 as the demonstrations do


class Standard(Settings):
    """All that is needed to judge behaviour against the demonstrations, without them."""

    traits: tuple[Trait, ...]
    angles: dict[str, tuple[str, str]]
    ends: Ends
    limit: int  # how many steps of an episode are judged
    lengths: tuple[float, float] | None = None  # of the demonstrations and of aimless episodes, if those fail early

    def kept(self, played: Trajectories, layout: Layout) -> list[Kept]:
        quantities, has_goal = Quantities(layout, self.angles), self.ends.goal is not None
        readings, kept = Readings(quantities, played.steps), []
        for trait in self.traits:
            if trait.bend and isinstance(trait.term, Region):
                share = min(bends(trait.term, played, readings).mean() / trait.bend / _TIGHT_ROUND, 1)
            else:
                paid = played.means(paid_by(trait.term, readings), played.settled(has_goal))
                share = (paid.mean() - trait.aimless) / trait.lead
            kept.append(Kept(trait.words, float(share)))
        if has_goal:
            where = " and ".join(f"`{condition}`" for condition in self.ends.goal_when)
            kept.append(
                Kept(
                    f"end with {where}" if where else "bring the episode to its end",
                    float(reached_goal(self.ends, played, quantities).mean()),
                )
            )
        elif self.lengths:
            shown, aimless = self.lengths
            share = (np.where(played.terminated, played.lengths, shown).clip(max=shown).mean() - aimless) / (
                shown - aimless
            )
            kept.append(Kept(f"go on for {shown:.0f} steps without failing", float(share)))
        return kept

    def least(self, played: Trajectories, layout: Layout) -> float:
        return min((each.share for each in self.kept(played, layout)), default=0.0)


def distinct_offers(evidence: Evidence, chosen: list[Offer], offers: list[Offer], doubt: float = _CLEAR) -> list[Offer]:
    """`chosen`, and then each of `offers` that is beyond doubt and says something new."""
    found = list(chosen)

    def add(more: Iterable[Offer]) -> None:
        for offer in sorted(more, key=lambda offer: price(offer, evidence)):
            if len(found) < _MOST_TRAITS and not any(
                overlap(offer, each) or alike(offer, each, evidence) for each in found
            ):
                found.append(offer)

    # What is merely high, and not held anywhere, comes with the gait, as a runner's height does.
    clear = filter(None, (held(each, evidence) for each in offers if evidence.doubt(each) <= doubt))
    add(each for each in clear if evidence.has_goal or (evidence.doubt(each) <= 2.5 * doubt))
    # One axis of a goal is often met by chance, but it is no less part of that goal.
    axes = (each for each in offers if len(each.term.inputs) == 2 and each.looseness < LOOSE and not each.is_fitted)
    add(each for each in axes if any(evidence.same_vector(each.term, other.term) for other in found))
    return found


def clearest(offers: list[Offer], evidence: Evidence) -> list[Offer]:
    bar = 1.5 * max(_CLEAR, min(map(evidence.doubt, offers), default=0))
    return [each for each in offers if evidence.doubt(each) <= bar]


def towards_the_goal(evidence: Evidence, offers: list[Offer]) -> list[Offer]:
    """The end is paid by itself. These lead to where the demonstrations end, and to rest if they rest there."""
    rates = evidence.mechanics.rates
    centred = [each for each in offers if not each.is_straight]
    places = [each for each in centred if evidence.is_rest(each.term) or rates.isdisjoint(each.term.inputs)]
    found = distinct_offers(evidence, [], places, _DOUBT_AT_A_GOAL)
    axes = (each for each in places if any(evidence.same_vector(each.term, other.term) for other in found))
    return found + [each for each in axes if not any(overlap(each, other) for other in found)]


def _detour(evidence: Evidence, offers: list[Offer]) -> list[Trait]:
    """On the way to the places that `offers` name."""
    shown, quantities = evidence.shown, evidence.quantities
    terms = [
        each.term for each in offers if isinstance(each.term, Term) and each.term.of not in evidence.mechanics.rates
    ]
    least = min(map(evidence.directness, terms), default=0)
    aimed = [term.of for term in terms if evidence.directness(term) < least + _SAME_BODY]
    places = [name for name in dict.fromkeys(aimed) if not quantities.is_angle(name)]
    if not (found := find_detour(places, shown, evidence.aimless, quantities)):
        return []
    region, straight = found
    bend = float(bends(region, shown, Readings(quantities, shown.steps)).mean())
    return [Trait(term=region, shown=0.0, aimless=-straight, bend=bend)]


def set_standard(evidence: Evidence) -> Standard:
    shown, aimless, offers = evidence.shown, evidence.aimless, evidence.offers
    if evidence.has_goal:  # all that counts is to get there, and not straight through something
        traits = _detour(evidence, towards_the_goal(evidence, offers))
    else:
        telling = [each for each in clearest(offers, evidence) if each.matched < _WEAK]
        chosen = choose_terms(telling, evidence)
        distinct = distinct_offers(evidence, chosen, [each for each in offers if not evidence.is_rest(each.term)])
        distinct = [each for each in distinct if each not in postures(distinct, evidence)]
        traits = [*map(Trait.of, distinct), *_detour(evidence, distinct)]
    limit = int(3 * np.quantile(shown.lengths, 0.75) if evidence.has_goal else shown.lengths.max())
    lengths = float(shown.lengths.mean()), float(aimless.lengths.sum() / max(aimless.terminated.sum(), 1))
    outlasts = not evidence.has_goal and lengths[0] > 1.5 * lengths[1]
    return Standard(
        traits=tuple(traits),
        angles=evidence.quantities.angles,
        ends=evidence.ends,
        limit=limit,
        lengths=lengths if outlasts else None,
    )
