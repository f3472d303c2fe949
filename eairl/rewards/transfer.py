"""Training a new policy on a frozen learned reward."""

from dataclasses import replace

from eairl.checkpoint import Checkpoint
from eairl.envs import EnvRef, describe_env, env_ref
from eairl.job import OnProgress, Result
from eairl.rewards.network import Reward
from eairl.rl.policy import Policy
from eairl.rl.reward_source import Payout, RewardSource
from eairl.rl.rollout import Rollout
from eairl.rl.search import optimise
from eairl.rl.settings import RLSettings, rl_settings
from eairl.settings import Overrides


class FrozenReward(RewardSource):
    def __init__(self, reward: Reward) -> None:
        self.reward = reward

    def pay(self, rollout: Rollout, policy: Policy) -> Payout:
        rows = rollout.transitions
        return Payout(self.reward(rows.observations, rows.actions).numpy(), self.reward.absorbing.item())


def transfer(
    reward: Reward,
    env: str | EnvRef,
    settings: Overrides | RLSettings | None = None,
    *,
    seed: int = 0,
    threads: int | None = None,
    on_progress: OnProgress | None = None,
    checkpoint: Checkpoint | None = None,
) -> Result:
    """Train a policy from scratch in `env` on `reward` alone, with the optimiser and defaults that experts get."""
    ref = env_ref(env)
    source = FrozenReward(reward.moved_to(describe_env(ref).layout, ref.id))
    result = optimise(ref, lambda _: source, rl_settings(ref, settings), seed, threads, on_progress, checkpoint)
    return replace(result, reward=source.reward)
