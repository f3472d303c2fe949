"""Any other Gymnasium environment, through Gymnasium's vector API."""

from collections.abc import Callable, Sequence

import gymnasium
import numpy as np
from gymnasium.vector import AutoresetMode, SyncVectorEnv

from eairl.envs.naming import layout_of
from eairl.envs.spaces import flatten_rows
from eairl.envs.task import Simulator


class GymnasiumSimulator(Simulator):
    def __init__(self, make: Callable[[], gymnasium.Env], env_id: str, count: int) -> None:
        self.count = count
        self.envs = SyncVectorEnv([lambda: _WithoutInfo(make())] * count, False, autoreset_mode=AutoresetMode.DISABLED)
        self.observation_space, self.action_space = self.envs.single_observation_space, self.envs.single_action_space
        self.layout = layout_of(self.envs.envs[0], env_id)

    def reset(self, copies: np.ndarray, seeds: Sequence[int]) -> None:
        by_copy = dict(zip(copies.tolist(), seeds, strict=True))
        every_seed = [by_copy.get(copy) for copy in range(self.count)]
        mask = np.array([seed is not None for seed in every_seed])
        self._observations, _ = self.envs.reset(seed=every_seed, options={"reset_mask": mask})

    def step(self, actions: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        typed = actions.astype(self.action_space.dtype)
        self._observations, rewards, terminated, truncated, _ = self.envs.step(typed)
        return rewards, terminated, truncated

    def observe(self) -> np.ndarray:
        return flatten_rows(self.observation_space, self._observations).astype(np.float64)

    def close(self) -> None:
        self.envs.close()


class _WithoutInfo(gymnasium.Wrapper):
    """Merging the copies' infos, which nothing reads, can cost more than their physics."""

    def step(self, action: np.ndarray) -> tuple:
        return *self.env.step(action)[:4], {}
