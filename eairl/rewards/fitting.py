"""From demonstrations and any imitator of them to a formula: choose its terms, then challenge them."""

from collections.abc import Sequence
from contextlib import closing
from dataclasses import replace

from eairl.envs import make_batch
from eairl.job import Context, Metrics, Result, run_job
from eairl.rewards.challenge import Challenge
from eairl.rewards.checking import Yardstick, retrain_and_judge
from eairl.rewards.choosing import choose_terms, held
from eairl.rewards.draft import Draft
from eairl.rewards.evidence import Evidence, Offer
from eairl.rewards.quantities import Quantities
from eairl.rewards.rivals import spoiled
from eairl.rewards.traits import Standard, Trait, distinct_offers, towards_the_goal
from eairl.rewards.transfer import FrozenReward
from eairl.rl.auditions import Audition
from eairl.rl.policy import Policy
from eairl.rl.ppo import PPO
from eairl.rl.rollout import Collector
from eairl.rl.settings import RLSettings
from eairl.rl.styles import styled, styles_for

_REPAIRS = 2  # how often a formula that fails its check takes up what was lost and tries again
_GAIT = 0.4  # a trait driven this much more directly than the chosen terms waits until a challenger has lost it


def allowed_inputs(quantities: Quantities, patterns: Sequence[str] | None) -> set[str]:
    """The quantities that match `patterns`, and those derived from columns that do."""
    named = set(quantities.names if patterns is None else quantities.matching(patterns, quantities.names))
    return {name for name in quantities.of_states if name in named or quantities.sources(name) <= named}


def learn_formula(
    imitation: Result,
    evidence: Evidence,
    standard: Standard,
    allowed: set[str],
    mending: RLSettings,
    checking: RLSettings | None,
    context: Context,
) -> Result:
    """`imitation` with a formula, its verdict, and the policy that has most of the demonstrations' traits."""
    draft, result = draft_formula(evidence, standard, imitation.policy, allowed, context), imitation
    policies = [imitation.policy]
    for attempt in range(1 + _REPAIRS):
        again = f" {attempt + 1}" * bool(attempt)
        challenger, curve, steps = challenge(
            draft, standard, imitation.policy, mending, context.in_phase("mend" + again)
        )
        curve = [row | {"steps": result.env_steps + (row["steps"] or 0)} for row in curve]
        formula, policies = draft.formula(), [*policies, challenger]
        yardstick = Yardstick.of(formula, evidence, standard)
        result = replace(
            result, reward=formula, yardstick=yardstick, curve=result.curve + curve, env_steps=result.env_steps + steps
        )
        if checking is None:
            break
        checked = retrain_and_judge(formula, yardstick, evidence.env, checking, replace(context, phase=again))
        result = replace(
            result, verdict=checked.verdict, terms=checked.terms, env_steps=result.env_steps + checked.env_steps
        )
        policies.append(checked.policy)
        assert checked.verdict is not None
        lost = [finding.trait for finding in checked.verdict.findings if not finding.came_back]
        if checked.verdict.verdict != "fail" or not draft.take_up(lost):
            break
    audition, layout = Audition(evidence.env, context.stream("choice"), context.threads, standard.limit), formula.layout
    lead = max(yardstick.shown["total"] - yardstick.idle, 1e-9)

    def likeness(policy: Policy) -> float:
        """The traits come first, since the formula may miss some. Among policies that have them, it decides."""
        played = audition(policy)
        return (
            min(standard.least(played, layout), 0.9) + float(formula.earnings(played, standard.limit).mean()) / lead / 2
        )

    return replace(result, policy=max(policies, key=likeness))


def draft_formula(
    evidence: Evidence, standard: Standard, imitator: Policy, allowed: set[str], context: Context
) -> Draft:
    offers = [offer for offer in evidence.offers if allowed.issuperset(offer.term.inputs)]
    chosen = (
        towards_the_goal(evidence, offers)
        if evidence.has_goal
        else _against_rivals(offers, evidence, imitator, context)
    )

    # Two terms that both ask for ever more are traded on a knife's edge, which another body tips. So one is enough.
    chosen.sort(key=lambda offer: (not offer.is_straight, offer.matched))
    twins = [held(offer, evidence) for offer in chosen]
    chosen[1:] = filter(None, twins[1:])
    aims = [Trait.of(offer) for offer in (*chosen, *twins[:1]) if offer]
    aims += [trait for trait in standard.traits if allowed.issuperset(trait.term.inputs)]
    return Draft(
        list({aim.term: aim for aim in aims}.values()), len(chosen), evidence, not evidence.quantities.layout.discrete
    )


def _against_rivals(offers: list[Offer], evidence: Evidence, imitator: Policy, context: Context) -> list[Offer]:
    rivals = [evidence.aimless, spoiled(imitator, evidence.env, 128, context.stream("spoiled"), context.threads)]
    chosen = choose_terms(offers, evidence, rivals)
    most_direct = max((evidence.directness(offer.term) for offer in chosen), default=0) + _GAIT
    others = [
        each for each in offers if evidence.directness(each.term) <= most_direct and not evidence.is_rest(each.term)
    ]
    return distinct_offers(evidence, chosen, others)


def challenge(
    draft: Draft, standard: Standard, imitator: Policy, settings: RLSettings, context: Context
) -> tuple[Policy, list[Metrics], int]:
    """Mends `draft` in place. Returns the challenger, its curve and its steps."""
    env, rng, threads = draft.evidence.env, context.stream("challenger"), context.threads
    ppo = styled(styles_for(env, rng, threads).continued, settings.ppo, imitator.layout.discrete)
    with closing(make_batch(env, ppo.envs, rng, threads)) as batch:
        learner = PPO(Collector(batch, rng), FrozenReward(draft.formula()), ppo, settings.steps, rng, threads, imitator)
        curve = run_job(Challenge(learner, draft, standard, Audition(env, rng, threads, standard.limit)), context)
    return learner.policy, curve, learner.steps
