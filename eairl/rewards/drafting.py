"""The first draft of a formula: the terms that it begins with, and those that wait to be asked for."""

from collections.abc import Sequence

from eairl.rewards.choosing import choose_terms, held, overlap, postures
from eairl.rewards.draft import Draft
from eairl.rewards.evidence import Evidence, Offer
from eairl.rewards.quantities import Quantities
from eairl.rewards.traits import Standard, Trait, clearest, distinct_offers, towards_the_goal

_GAIT = 0.4  # a trait driven this much more directly than the chosen terms waits until a challenger has lost it


def allowed_inputs(quantities: Quantities, patterns: Sequence[str] | None) -> set[str]:
    """The quantities that match `patterns`, and those derived from columns that do."""
    named = set(quantities.names if patterns is None else quantities.matching(patterns, quantities.names))
    return {name for name in quantities.of_states if name in named or quantities.sources(name) <= named}


def draft_formula(evidence: Evidence, standard: Standard, allowed: set[str], learned_terms: bool) -> Draft:
    offers = [offer for offer in evidence.offers if allowed.issuperset(offer.term.inputs)]
    chosen, doubtful = (
        (towards_the_goal(evidence, offers), []) if evidence.has_goal else _against_rivals(offers, evidence)
    )
    gait = [] if evidence.has_goal else postures(chosen, evidence)
    chosen = [each for each in chosen if each not in gait]

    # Two terms that both ask for ever more are traded on a knife's edge, which another body tips. So one is enough.
    chosen.sort(key=lambda offer: (not offer.is_straight, offer.matched))
    twins = [held(offer, evidence) for offer in chosen]
    chosen[1:] = filter(None, twins[1:])
    aims = [Trait.of(offer) for offer in (*chosen, *twins[:1], *doubtful) if offer]
    traits = (trait for trait in standard.traits if learned_terms or not trait.bend)
    aims += [trait for trait in traits if allowed.issuperset(trait.term.inputs)]
    spare = [Trait.of(twin) for each in gait if (twin := held(each, evidence))]
    return Draft(list({aim.term: aim for aim in aims}.values()), len(chosen), spare, evidence)


def _against_rivals(offers: list[Offer], evidence: Evidence) -> tuple[list[Offer], list[Offer]]:
    """The terms to begin with, and those that would help too but may be a matter of style."""
    chosen = choose_terms(clearest(offers, evidence), evidence)
    most_direct = max((evidence.directness(offer.term) for offer in chosen), default=0) + _GAIT
    others = [
        each for each in offers if evidence.directness(each.term) <= most_direct and not evidence.is_rest(each.term)
    ]
    chosen = distinct_offers(evidence, chosen, others)
    helpful = filter(None, (held(each, evidence) for each in choose_terms(offers, evidence)))
    return chosen, [each for each in helpful if not any(overlap(each, other) for other in chosen)]
