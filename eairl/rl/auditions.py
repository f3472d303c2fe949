"""Playing policies from the same starts, so that they can be compared."""

from contextlib import closing

import numpy as np

from eairl.envs import EnvRef, make_batch
from eairl.rl.policy import Policy
from eairl.rl.trajectories import Trajectories, play
from eairl.seeds import episode_seeds

_STEPS, _FEWEST_EPISODES, _MOST_EPISODES = 8192, 12, 64


class Audition:
    """A policy's mean actions, in as many episodes as fit in a few thousand steps."""

    def __init__(self, env: EnvRef, rng: np.random.Generator, threads: int, limit: int | None = None) -> None:
        self.env, self.threads = env, threads
        self.limit = min(limit or env.horizon(), env.horizon())
        self.seeds = episode_seeds(rng, min(max(_STEPS // self.limit, _FEWEST_EPISODES), _MOST_EPISODES))

    def __call__(self, policy: Policy) -> Trajectories:
        with closing(make_batch(self.env, len(self.seeds), threads=self.threads)) as batch:
            return Trajectories.of(play(policy.outputs, batch, self.seeds, self.limit))
