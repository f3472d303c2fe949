"""Training on the true reward."""

import numpy as np

from eairl.checkpoint import Checkpoint
from eairl.envs import EnvRef, describe_env, env_ref, require_true_reward
from eairl.episodes import run_episodes
from eairl.job import Context, OnProgress, Result
from eairl.rl.auditions import Audition
from eairl.rl.policy import Policy
from eairl.rl.race import Judgement
from eairl.rl.reward_source import Payout, RewardSource
from eairl.rl.rollout import Collector, Rollout
from eairl.rl.search import search
from eairl.rl.settings import RLSettings, rl_settings
from eairl.settings import Overrides
from eairl.threads import thread_count


class TrueReward(RewardSource):
    def __init__(self, collector: Collector) -> None:
        self.monitor = collector.monitor

    def pay(self, rollout: Rollout, policy: Policy) -> Payout:
        return Payout(self.monitor.rewards.ravel())


def train_expert(
    env: str | EnvRef,
    settings: Overrides | RLSettings | None = None,
    *,
    start: Policy | None = None,
    seed: int = 0,
    threads: int | None = None,
    on_progress: OnProgress | None = None,
    checkpoint: Checkpoint | None = None,
) -> Result:
    """Train a policy on `env`'s own reward. `start` is an old policy that joins the search, as in a transfer."""
    ref, context = env_ref(env), Context(seed, thread_count(threads), on_progress, checkpoint)
    require_true_reward(ref)
    seeds = Audition(ref, context.stream("audition"), context.threads).seeds

    def judge(policy: Policy) -> Judgement:
        episodes = run_episodes(policy.act, ref, seeds, context.threads)
        return Judgement(float(np.mean([episode.rewards.sum() for episode in episodes])))

    start = start and start.moved_to(describe_env(ref).layout, ref.id)
    return search(ref, TrueReward, judge, rl_settings(ref, settings), context, start)
