"""Training a policy on a frozen reward."""

from dataclasses import replace
from pathlib import Path

from eairl.checkpoint import Checkpoint
from eairl.envs import EnvRef, describe_env, env_ref
from eairl.job import Context, OnProgress, Result
from eairl.rewards.reward import Reward, RewardFunction, reward_in
from eairl.rl.auditions import Audition
from eairl.rl.policy import Policy
from eairl.rl.race import Judgement
from eairl.rl.reward_source import Payout, RewardSource
from eairl.rl.rollout import Rollout
from eairl.rl.search import search
from eairl.rl.settings import RLSettings, rl_settings
from eairl.rl.trajectories import Trajectories
from eairl.settings import Overrides
from eairl.threads import thread_count


class FrozenReward(RewardSource):
    def __init__(self, reward: Reward) -> None:
        self.reward = reward

    def pay(self, rollout: Rollout, policy: Policy) -> Payout:
        steps = rollout.step_rows
        return Payout(self.reward.pay(steps), self.reward.after_end(steps))


def term_means(reward: Reward, played: Trajectories, horizon: int) -> dict[str, float]:
    """What each term pays a step, then what true ends add to that, and the `total`."""
    means = {label: float(played.means(paid).mean()) for label, paid in reward.parts(played.steps).items()}
    total = float(reward.earnings(played, horizon).mean())
    return means | {"ends": total - sum(means.values()) if played.terminated.any() else 0.0, "total": total}


def transfer(
    reward: Reward | RewardFunction | str | Path,
    env: str | EnvRef,
    settings: Overrides | RLSettings | None = None,
    *,
    start: Policy | None = None,
    seed: int = 0,
    threads: int | None = None,
    on_progress: OnProgress | None = None,
    checkpoint: Checkpoint | None = None,
) -> Result:
    """Train a policy in `env` on `reward` alone, with the search and defaults that experts get.

    `start` is the old policy, such as the one that `train` learned beside the reward. It is tried both continued and
    as it is, so that by the reward a transfer is never worse than doing nothing.
    """
    ref, context = env_ref(env), Context(seed, thread_count(threads), on_progress, checkpoint)
    layout = describe_env(ref).layout
    source = FrozenReward(reward_in(reward, layout, ref.id))
    old = start and start.moved_to(layout, ref.id)
    audition = Audition(ref, context.stream("audition"), context.threads)

    def measure(policy: Policy) -> dict[str, float]:
        return term_means(source.reward, audition(policy), ref.horizon())

    resolved = rl_settings(ref, settings)
    result = search(ref, lambda _: source, lambda policy: Judgement(measure(policy)["total"]), resolved, context, old)
    terms = ({"old": measure(old)} if old else {}) | {"new": measure(result.policy)}
    return replace(result, reward=source.reward, terms=terms)
