"""Choosing the few terms under which the demonstrations beat the best of their rivals."""

from collections.abc import Sequence

import numpy as np

from eairl.rewards.evidence import Evidence, Offer, Snippets, as_difference
from eairl.rewards.quantities import Readings

_SHORTLIST, _MOST_TERMS, _MOST_SNIPPETS = 32, 6, 1000
_TELLING = 0.06  # a term that is in more doubt is not offered, unless there is no better
_DRAWS = 30  # each snippet of the demonstrations must beat the best of this many aimless ones
_SHRINK, _PRICE = 0.03, 0.08  # the cost of a term's weight, and of its place
_ALIKE = 0.8  # the correlation at which two terms say the same
_UNHELD = 0.6  # demonstrations that are this far from a place, relative to aimless behaviour, do not hold it at all
_TIGHT = 0.05  # held more tightly than this, a value is the aim itself and not merely the most that could be had


def price(offer: Offer, evidence: Evidence) -> float:
    """What a motor drives directly is likely a means, not an end. A fitted number is suspect if episodes are few."""
    term = offer.term
    derived = any(name in evidence.quantities.derived for name in term.inputs)
    fitted = offer.is_fitted * (0.2 + (1 + 3 * evidence.goals_differ) / len(evidence.shown))
    suspect = 2 * evidence.directness(term) + 2 * evidence.is_rest(term) + fitted + 0.2 * derived
    return _PRICE * (1 + suspect) + offer.matched


def overlap(one: Offer, other: Offer) -> bool:
    """Whether they aim the same quantity, or either reads nothing that the other does not."""
    ours, theirs = one.term.inputs, other.term.inputs
    return ours[0] == theirs[0] or set(ours) <= set(theirs) or set(theirs) <= set(ours)


def alike(one: Offer, other: Offer, evidence: Evidence) -> bool:
    """Whether they are two views of one column, which rise and fall together in aimless behaviour."""
    ours, theirs = (set().union(*map(evidence.quantities.sources, each.term.inputs)) for each in (one, other))
    if ours.isdisjoint(theirs):
        return False
    readings = Readings(evidence.quantities, evidence.aimless.steps)
    return abs(np.corrcoef(one.term.size(readings), other.term.size(readings))[0, 1]) > _ALIKE


def in_its_likeliest_form(offer: Offer, evidence: Evidence) -> Offer:
    """The environment's own column, where it tells as much as a derived one. And where "more x" fits as well as "x at
    c", the former, unless the demonstrations hold c tightly."""
    offer, derived = as_difference(offer, evidence.offers), evidence.quantities.derived.keys()
    if not derived.isdisjoint(offer.term.inputs):
        as_good = (each for each in evidence.offers if each.matched < offer.matched + 0.01)
        own = (each for each in as_good if derived.isdisjoint(each.term.inputs) and alike(offer, each, evidence))
        offer = next(own, offer)
    twins = [other for other in evidence.offers if other.term.inputs == offer.term.inputs]
    straight = next((other for other in twins if other.is_straight and other.matched < offer.matched + 0.02), None)
    held = next((other for other in twins if not other.is_straight), None)
    return held if held and (not straight or held.looseness < _TIGHT) else straight or offer


def held(offer: Offer, evidence: Evidence) -> Offer | None:
    """As "x at c", if the demonstrations hold any c at all."""
    twins = (each for each in evidence.offers if each.term.inputs == offer.term.inputs and not each.is_straight)
    return next((each for each in twins if each.looseness < _UNHELD), None) if offer.is_straight else offer


def postures(offers: Sequence[Offer], evidence: Evidence) -> list[Offer]:
    """Whoever goes flat out has no choice of posture. So beside an aim of ever more speed, a position that is only
    loosely held is taken for part of the gait."""
    placed = [each for each in offers if evidence.mechanics.positions.issuperset(each.term.inputs)]
    flat_out = any(each.is_straight and each not in placed for each in offers)
    return [each for each in placed if flat_out and (each.is_straight or each.looseness > _TIGHT)]


def choose_terms(offers: Sequence[Offer], evidence: Evidence) -> list[Offer]:
    """Add, drop and swap terms while that pays. For a given set of terms, the best weights are a convex problem."""
    if not offers:
        return []
    bar = max(_TELLING, 1.5 * min(map(evidence.doubt, offers)))
    offers = [offer for offer in offers if evidence.doubt(offer) <= bar][:_SHORTLIST]
    shown = evidence.shown
    groups = [Snippets(shown, evidence.quantities, evidence.snippet, shown.late), evidence.snippets(evidence.aimless)]
    tables = [np.stack([group.means(offer.term, offer.blur) for offer in offers], axis=1) for group in groups]
    tables = [table[:: len(table) // _MOST_SNIPPETS + 1] for table in tables]
    pooled = np.concatenate(tables)
    ours, theirs = (
        ((table - pooled.mean(axis=0)) / (pooled.std(axis=0) + 1e-9)).astype(np.float32) for table in tables
    )
    prices = np.array([price(offer, evidence) for offer in offers])

    def cheapest(sets: list[list[int]]) -> tuple[float, list[int]]:
        if not sets or not sets[0]:
            return np.inf, []
        costs = _ranking_costs(np.array(sets), ours, theirs) + prices[sets].sum(axis=1)
        return float(costs.min()), sets[int(costs.argmin())]

    def wider(chosen: list[int]) -> list[list[int]]:
        fresh = (not any(overlap(offer, offers[index]) for index in chosen) for offer in offers)
        return [[*chosen, index] for index, is_fresh in enumerate(fresh) if is_fresh]

    cost, chosen = cheapest(wider([]))
    for _ in range(2 * _MOST_TERMS):
        best = cheapest(wider(chosen) if len(chosen) < _MOST_TERMS else [])
        if best[0] > cost - 0.005:
            fewer = [[index for index in chosen if index != dropped] for dropped in chosen]
            best = min(cheapest(fewer), cheapest([swapped for rest in fewer for swapped in wider(rest)]))
        if best[0] > cost - 0.005:
            break
        cost, chosen = best
    return list(dict.fromkeys(in_its_likeliest_form(offers[index], evidence) for index in chosen))


def _ranking_costs(sets: np.ndarray, ours: np.ndarray, theirs: np.ndarray) -> np.ndarray:
    """For each set of columns, the logistic loss of our rows against their best, at the best weights."""
    ours, theirs = (np.ascontiguousarray(table[:, sets].transpose(1, 0, 2)) for table in (ours, theirs))
    weights = np.full((len(sets), sets.shape[1], 1), 1.5, np.float32)
    step, last = np.full_like(weights, 0.4), np.zeros_like(weights)
    for _ in range(25):
        paid = theirs @ weights
        top = paid.max(axis=1, keepdims=True)
        chances = np.exp(paid - top)
        total = chances.sum(axis=1, keepdims=True)
        behind = top + np.log(total * _DRAWS / theirs.shape[1]) - ours @ weights
        losing = (1 + np.tanh(behind / 2)) / 2 / ours.shape[1]
        best = theirs.transpose(0, 2, 1) @ chances / total
        cost = _SHRINK * weights.sum(axis=(1, 2)) + np.logaddexp(0, behind).mean(axis=(1, 2))
        gradient = _SHRINK + best * losing.sum(axis=1, keepdims=True) - ours.transpose(0, 2, 1) @ losing
        # Each weight has its own step, which grows while the slope keeps its sign (Rprop).
        step, last = np.minimum(step * np.where(gradient * last < 0, 0.5, 1.2), 1).astype(np.float32), gradient
        weights = weights * np.exp(-step * np.sign(gradient))
    return cost
