"""A saved reward under any trainer."""

from pathlib import Path
from typing import Any

import gymnasium
import numpy as np

from eairl.envs import EnvRef, Layout, describe_env
from eairl.envs.registry import TASKS
from eairl.rewards.reward import Reward, reward_in
from eairl.rl.trajectories import StepRows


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
        self.reward = reward_in(reward, layout, name)
        self.gamma = gamma
        self._last_action: np.ndarray | None = None

    def reset(self, **kwargs: Any) -> tuple[Any, dict[str, Any]]:
        observation, info = self.env.reset(**kwargs)
        self._row, self._last_action = self._flat(observation), None
        return observation, info

    def step(self, action: Any) -> tuple[Any, float, bool, bool, dict[str, Any]]:
        observation, true_reward, terminated, truncated, info = self.env.step(action)
        units, reached = self.reward.layout.encode(np.asarray(action)[None]), self._flat(observation)
        step = StepRows(self._row, units, reached, units if self._last_action is None else self._last_action)
        paid = self.reward.pay(step) + terminated * self.reward.after_end(step) * self.gamma / (1 - self.gamma)
        self._row, self._last_action = reached, units
        return observation, float(paid[0]), terminated, truncated, {**info, "true_reward": true_reward}

    def _flat(self, observation: Any) -> np.ndarray:
        return np.array(gymnasium.spaces.flatten(self.observation_space, observation), np.float32)[None]
