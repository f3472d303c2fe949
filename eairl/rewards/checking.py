"""Judging any reward without a true reward: retrain on it, and see which of the demonstrations' traits come back."""

import math
from collections.abc import Callable
from dataclasses import replace
from functools import cache, partial
from pathlib import Path
from typing import Literal

import numpy as np

from eairl.demos.data import Demos
from eairl.envs import EnvRef, describe_env, env_ref
from eairl.errors import EairlError
from eairl.job import Context, OnProgress, Result, run_job
from eairl.rewards.demonstrations import enough_of, env_of, plain_episodes
from eairl.rewards.evidence import Evidence
from eairl.rewards.formula import Formula
from eairl.rewards.practice import practice
from eairl.rewards.reward import Reward, RewardFunction, reward_in
from eairl.rewards.survey import gather_evidence
from eairl.rewards.terms import AnyTerm, Term
from eairl.rewards.traits import Kept, Standard, set_standard
from eairl.rewards.transfer import FrozenReward, term_means
from eairl.rewards.verdict import Finding, Verdict
from eairl.rl.auditions import Audition
from eairl.rl.networks import one_torch_thread
from eairl.rl.policy import Policy
from eairl.rl.race import Judgement
from eairl.rl.search import search
from eairl.rl.settings import PRACTICE_STEPS, RLSettings, SearchSettings, rl_settings
from eairl.rl.trajectories import Trajectories
from eairl.settings import Overrides, Settings
from eairl.threads import thread_count

_CAME_BACK = 0.75  # the least share of a trait that a pass may have
_OPTIMISED = 0.99  # a policy that earns this share of the demonstrations' lead has done as the reward asks
_PACE = 0.15  # in a pass, no trait lags the earnings by more
_ON_ITS_WAY, _PATIENCE = 0.4, 250_000  # the share of every trait, and the steps, after which a head start may stand in
_LOOKS = 24  # at most, in one search
_NEVER_NEGATIVE = ("effort", "action_change")


class Yardstick(Settings):
    """What one reward is judged by: the demonstrations' traits, and what it pays them and aimless behaviour."""

    standard: Standard
    shown: dict[str, float]  # see `term_means`
    aimless: dict[str, float]
    idle: float  # what the better aimless episodes earn. The mean would be flattered by any one heavy penalty
    left_out: tuple[int, int]  # how many of the demonstrations that were looked at seem to be failures, out of how many

    @classmethod
    def of(cls, reward: Reward, evidence: Evidence, standard: Standard) -> Yardstick:
        shown, aimless = (term_means(reward, each, standard.limit) for each in (evidence.shown, evidence.aimless))
        played = evidence.aimless
        whole = played.terminated | (played.lengths == played.lengths.max())
        idle = float(np.quantile(reward.earnings(played, standard.limit)[whole], 0.75))
        left_out = int((~evidence.kept).sum()), len(evidence.kept)
        return cls(standard=standard, shown=shown, aimless=aimless, idle=idle, left_out=left_out)

    def earned(self, reward: Reward, played: Trajectories) -> float:
        """The share of the demonstrations' lead. Where they have none, any policy has done as the reward asks."""
        lead = self.shown["total"] - self.idle
        return (float(reward.earnings(played, self.standard.limit).mean()) - self.idle) / lead if lead > 0 else math.inf


@one_torch_thread()
def check(
    reward: Reward | RewardFunction | str | Path,
    demos: Demos | Yardstick,
    env: str | EnvRef | None = None,
    settings: Overrides | RLSettings | None = None,
    *,
    start: Policy | None = None,
    seed: int = 0,
    threads: int | None = None,
    on_progress: OnProgress | None = None,
) -> Result:
    """Retrain on `reward` in `env`, by default the demonstrations' own. The result has the `verdict` and that policy.

    In place of the demonstrations, a reward that `train` learned can be given with the `yardstick` of its result.
    `start` is a policy that imitates them, such as the one that `train` learned. It can shorten the check of a formula.
    """
    context = Context(seed, thread_count(threads), on_progress)
    if isinstance(demos, Yardstick):
        if env is None:
            raise EairlError("A yardstick does not name its environment. Give it, as env=.")
        ref, yardstick = env_ref(env), demos
        resolved, moved = rl_settings(ref, settings), reward_in(reward, describe_env(ref).layout, ref.id)
    else:
        ref = env_of(demos, env)
        resolved, (episodes, layout) = rl_settings(ref, settings), plain_episodes(demos, ref)
        moved, few = reward_in(reward, layout, ref.id), enough_of(episodes, context.stream("demonstrations"))
        evidence = gather_evidence(Trajectories.of(few), ref, layout, resolved.steps, context)
        yardstick = Yardstick.of(moved, evidence, set_standard(evidence))

    def practised(start: Policy) -> Policy:
        bout, phase = resolved.lasting(PRACTICE_STEPS), context.in_phase("head start")
        with practice(moved, ref, start, bout, phase) as learner:
            run_job(learner, phase)
        return learner.policy

    head_start = start and partial(practised, start.moved_to(moved.layout, ref.id))
    return retrain_and_judge(moved, yardstick, ref, resolved, context, head_start)


def retrain_and_judge(
    reward: Reward,
    yardstick: Yardstick,
    env: EnvRef,
    settings: RLSettings,
    context: Context,
    head_start: Callable[[], Policy] | None,
) -> Result:
    """One quick policy settles most cases. The whole search runs only if that one neither passes nor earns enough.

    A gait takes long to perfect. So once the quick policy shows that the reward leads towards every trait, it is enough
    that the reward also holds them: in `head_start`, an imitator that has gone on to train on it.

    A reward that may hide a prize passes only after the whole search, since a policy can look right on its way there.
    """
    standard, source = yardstick.standard, FrozenReward(reward)
    may_pass_early = not _may_hide_a_prize(reward, standard)
    audition = Audition(env, context.stream("audition"), context.threads, standard.limit)

    def has(played: Trajectories, bar: float, most_earned: float = 1) -> bool:
        """Every trait up to `bar`, and in step with the earnings."""
        share, least = yardstick.earned(reward, played), standard.least(played, reward.layout)
        return least >= max(bar + 0.05, min(share, most_earned) - _PACE) and bar <= share < math.inf

    @cache
    def held() -> tuple[Policy, Trajectories] | None:
        """One that has begun to earn more than the demonstrations by giving up a trait would go on doing so."""
        policy = head_start() if head_start and may_pass_early else None
        return (policy, played) if policy and has(played := audition(policy), _CAME_BACK, math.inf) else None

    def is_on_its_way(policy: Policy, played: Trajectories) -> bool:
        return bool(policy.standardiser.count >= _PATIENCE and has(played, _ON_ITS_WAY) and held())

    def judge(policy: Policy, is_quick: bool) -> Judgement:
        played = audition(policy)
        share, least = yardstick.earned(reward, played), standard.least(played, reward.layout)
        # A trait may come after the earnings do, so a reward fails early only where they are well beyond doubt.
        fails = share >= _OPTIMISED and least < (0.3 if share < 1.1 else _CAME_BACK)
        passes = (is_quick or may_pass_early) and has(played, _CAME_BACK)
        return Judgement(share, fails or passes or (is_quick and is_on_its_way(policy, played)))

    quick = settings.model_copy(
        update={"steps": max(settings.steps // 2, 1), "search": SearchSettings(restarts=1, scouts=0)}
    )
    steps = 0
    for name, attempt in (("check", quick), ("check again", settings)):
        watch = max(attempt.steps // _LOOKS, 4 * audition.limit * len(audition.seeds))
        judging, phase = partial(judge, is_quick=attempt is quick), context.in_phase(name + context.phase)
        result = search(env, lambda _: source, judging, attempt, phase, watch=watch)
        policy, played, steps = result.policy, audition(result.policy), steps + result.env_steps
        verdict = _verdict(standard.kept(played, reward.layout), yardstick.earned(reward, played), steps)
        if verdict.verdict == "unclear" and attempt is quick and is_on_its_way(policy, played) and (found := held()):
            so_far, (policy, played) = verdict.findings[0].kept, found
            verdict = _verdict(standard.kept(played, reward.layout), yardstick.earned(reward, played), steps, so_far)
        if verdict.verdict == "fail" or (verdict.verdict == "pass" and may_pass_early) or not verdict.findings:
            break
    terms = {"new": term_means(reward, played, standard.limit)}
    result = replace(result, policy=policy, reward=reward, env_steps=steps)
    return replace(result, terms=terms, verdict=verdict, yardstick=yardstick)


def _may_hide_a_prize(reward: Reward, standard: Standard) -> bool:
    """Far from the demonstrations. A cost cannot, nor can paying for more of what they do themselves."""
    if not isinstance(reward, Formula):
        return True

    def direction(term: AnyTerm) -> tuple[tuple[str, ...], bool] | None:
        is_signed = isinstance(term, Term) and term.is_straight and term.subject not in _NEVER_NEGATIVE
        return (term.inputs, term.weight > 0) if is_signed else None

    shown = {direction(trait.term) for trait in standard.traits}
    return any(direction(term) not in shown if direction(term) else term.weight > 0 for term in reward.terms)


def _verdict(kept: list[Kept], earned: float, steps: int, so_far: float | None = None) -> Verdict:
    """`so_far` is how far the new policy had come, where the rest is of one with a head start."""
    bar = max(_CAME_BACK, min(earned, 1) - _PACE)
    findings = tuple(
        Finding(trait=each.words, kept=round(each.share, 3), came_back=each.share >= bar)
        for each in sorted(kept, key=lambda each: each.share)
    )
    lost = " and ".join([each.trait for each in findings if not each.came_back][:3])
    word: Literal["pass", "fail", "unclear"]
    if not findings:
        word, reason = "unclear", "Nothing sets the demonstrations clearly apart from aimless behaviour."
    elif earned == math.inf:
        word, reason = "fail", "This reward pays aimless behaviour no less than it pays the demonstrations."
        reason += f" They {lost}; a policy trained on it does not." * bool(lost)
    elif not lost:
        traits = " and ".join(each.trait for each in findings[:4])
        word, reason = "pass", f"The demonstrations {traits}; so does a new policy trained on this reward alone."
        if so_far is not None:
            reason = (
                f"The demonstrations {traits}; so does an imitator that goes on to train on this reward, "
                f"and a new policy was {so_far:.0%} of the way there when the check stopped."
            )
    elif earned >= _OPTIMISED:
        word = "fail"
        reason = f"The demonstrations {lost}; a policy trained on this reward does not, and earns as much as they do."
    else:
        word = "unclear"
        reason = (
            f"The demonstrations {lost}; a policy trained on this reward does not, but it earns only "
            f"{max(earned, 0):.0%} of what they gain. The reward may be right and too hard for PPO; try more steps."
        )
    share = None if earned == math.inf else round(earned, 3)
    return Verdict(verdict=word, reason=reason, findings=findings, earned=share, env_steps=steps)
