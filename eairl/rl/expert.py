"""Training on the true reward."""

from eairl.checkpoint import Checkpoint
from eairl.envs import EnvRef, env_ref
from eairl.job import OnProgress, Result
from eairl.rl.policy import Policy
from eairl.rl.reward_source import Payout, RewardSource
from eairl.rl.rollout import Collector, Rollout
from eairl.rl.search import optimise
from eairl.rl.settings import RLSettings, rl_settings
from eairl.settings import Overrides


class TrueReward(RewardSource):
    def __init__(self, collector: Collector) -> None:
        self.monitor = collector.monitor

    def pay(self, rollout: Rollout, policy: Policy) -> Payout:
        return Payout(self.monitor.rewards.ravel())


def train_expert(
    env: str | EnvRef,
    settings: Overrides | RLSettings | None = None,
    *,
    seed: int = 0,
    threads: int | None = None,
    on_progress: OnProgress | None = None,
    checkpoint: Checkpoint | None = None,
) -> Result:
    """Train a policy on `env`'s own reward. `settings` override the task's tuned defaults."""
    ref = env_ref(env)
    return optimise(ref, TrueReward, rl_settings(ref, settings), seed, threads, on_progress, checkpoint)
