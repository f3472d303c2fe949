"""A saved reward under any trainer."""

from pathlib import Path
from typing import Any

import gymnasium
import numpy as np

from eairl.envs import EnvRef, Layout, describe_env
from eairl.envs.registry import TASKS
from eairl.rewards.network import Reward


class LearnedReward(gymnasium.Wrapper):
    """Pays r(s, a) in place of the environment's reward, which moves to `info["true_reward"]`.

    A true end is also paid the absorbing steps that follow it, so give the trainer's own discount as `gamma`.
    """

    def __init__(self, env: gymnasium.Env, reward: Reward | str | Path, gamma: float = 0.99) -> None:
        super().__init__(env)
        name = env.spec.id if env.spec else type(env.unwrapped).__name__
        layout = Layout.of(env.observation_space, env.action_space)
        if name in TASKS and (info := describe_env(EnvRef(id=name))).observation_space == env.observation_space:
            layout = Layout.of(
                env.observation_space, env.action_space, info.layout.observation_names, info.layout.action_names
            )
        self.reward = (reward if isinstance(reward, Reward) else Reward.load(reward)).moved_to(layout, name)
        self.gamma = gamma

    def reset(self, **kwargs: Any) -> tuple[Any, dict[str, Any]]:
        observation, info = self.env.reset(**kwargs)
        self._remember(observation)
        return observation, info

    def step(self, action: Any) -> tuple[Any, float, bool, bool, dict[str, Any]]:
        paid = float(self.reward.values(self._row, np.asarray(action)[None])[0])
        observation, true_reward, terminated, truncated, info = self.env.step(action)
        if terminated:
            paid += self.reward.absorbing.item() * self.gamma / (1 - self.gamma)
        self._remember(observation)
        return observation, paid, terminated, truncated, {**info, "true_reward": true_reward}

    def _remember(self, observation: Any) -> None:
        self._row = np.array(gymnasium.spaces.flatten(self.observation_space, observation))[None]
