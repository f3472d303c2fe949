"""Practice: a policy that is nearly right goes on training on a reward, where the demonstrations were made."""

from collections.abc import Iterator
from contextlib import closing, contextmanager

from eairl.envs import EnvRef, make_batch
from eairl.job import Context
from eairl.rewards.reward import Reward
from eairl.rewards.transfer import FrozenReward
from eairl.rl.policy import Policy
from eairl.rl.ppo import PPO
from eairl.rl.rollout import Collector
from eairl.rl.settings import RLSettings
from eairl.rl.styles import styled, styles_for

_SHORT_EPISODE = 250


@contextmanager
def practice(reward: Reward, env: EnvRef, start: Policy, settings: RLSettings, context: Context) -> Iterator[PPO]:
    rng, threads = context.stream("practice"), context.threads
    styles = styles_for(env, rng, threads)
    ppo = styled(styles.continued, settings.ppo, start.layout.discrete)
    with closing(make_batch(env, ppo.envs, rng, threads)) as batch:
        if not styles.for_ends:  # a runner that has tipped over would lie there until its time is up
            batch.shorten_most(_SHORT_EPISODE)
        yield PPO(Collector(batch, rng), FrozenReward(reward), ppo, settings.steps, rng, threads, start)
