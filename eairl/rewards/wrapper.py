"""A saved reward under any trainer."""

from pathlib import Path
from typing import Any

import gymnasium
import numpy as np
from gymnasium import spaces
from gymnasium.vector import AutoresetMode, VectorEnv, VectorWrapper

from eairl.envs.naming import layout_of
from eairl.envs.spaces import flatten_rows
from eairl.errors import EairlError
from eairl.rewards.reward import Reward, reward_in
from eairl.rl.trajectories import StepRows


class _Payer:
    """What each copy's episode has come to, and so what its next step is paid."""

    def __init__(self, env: gymnasium.Env | VectorEnv, count: int, reward: Reward | str | Path, gamma: float) -> None:
        spec = env.spec
        if spec is None and isinstance(env, VectorEnv) and hasattr(env.unwrapped, "get_attr"):
            spec = env.unwrapped.get_attr("spec")[0]
        name = spec.id if spec else type(env.unwrapped).__name__
        self.reward, self.gamma = reward_in(reward, layout_of(env, name), name), gamma
        self._horizon = (spec and spec.max_episode_steps) or 0
        if not 0 <= gamma <= 1:
            raise EairlError(f"gamma must be from 0 to 1, not {gamma}.")
        if gamma == 1 and not self._horizon:
            raise EairlError(
                f"With gamma=1, the steps after a true end have no finite worth in {name}, which has no time limit.\n"
                "Give a gamma below 1, or make the environment with max_episode_steps."
            )
        layout = self.reward.layout
        self._seen = np.zeros((count, layout.observation_size), np.float32)
        self._acted = np.zeros((count, layout.action_size), np.float32)
        self._elapsed = np.zeros(count, np.int64)

    def begin(self, copies: np.ndarray | slice, observations: np.ndarray) -> None:
        self._seen[copies], self._elapsed[copies] = observations[copies], 0

    def pay(self, actions: np.ndarray, reached: np.ndarray, terminated: np.ndarray) -> np.ndarray:
        units, reached = self.reward.layout.encode(actions), np.array(reached, np.float32)
        steps = StepRows(self._seen, units, reached, np.where(self._elapsed[:, None], self._acted, units))
        paid = np.array(self.reward.pay(steps), np.float64)
        self._seen, self._acted, self._elapsed = reached, units, self._elapsed + 1
        if terminated.any():
            later = self.gamma / (1 - self.gamma) if self.gamma < 1 else np.maximum(self._horizon - self._elapsed, 0)
            paid += terminated * later * np.asarray(self.reward.after_end(steps), np.float64)
        return paid


class LearnedReward(gymnasium.Wrapper):
    """Pays the learned reward in place of the environment's own, which moves to `info["true_reward"]`.

    A true end is also paid the steps that follow it, so give the trainer's own discount as `gamma`.
    A vector environment gets a `VectorLearnedReward`.
    """

    def __new__(cls, env: Any = None, *arguments: Any, **options: Any) -> Any:
        return VectorLearnedReward(env, *arguments, **options) if isinstance(env, VectorEnv) else super().__new__(cls)

    def __init__(self, env: gymnasium.Env, reward: Reward | str | Path, gamma: float = 0.99) -> None:
        if not isinstance(env, gymnasium.Env):
            raise EairlError(
                f"LearnedReward wraps a Gymnasium environment or vector environment, not a {type(env).__name__}.\n"
                "In Stable-Baselines3, give it to make_vec_env as wrapper_class."
            )
        super().__init__(env)
        self._payer = _Payer(env, 1, reward, gamma)
        self.reward, self.gamma = self._payer.reward, gamma

    def reset(self, **kwargs: Any) -> tuple[Any, dict[str, Any]]:
        observation, info = self.env.reset(**kwargs)
        self._payer.begin(slice(None), self._row(observation))
        return observation, info

    def step(self, action: Any) -> tuple[Any, float, bool, bool, dict[str, Any]]:
        taken = np.array([action])  # an environment may clip it in place
        observation, true_reward, terminated, truncated, info = self.env.step(action)
        paid = float(self._payer.pay(taken, self._row(observation), np.array([terminated]))[0])
        return observation, paid, terminated, truncated, {**info, "true_reward": true_reward}

    def _row(self, observation: Any) -> np.ndarray:
        return np.array([spaces.flatten(self.observation_space, observation)])


class VectorLearnedReward(VectorWrapper):
    """`LearnedReward` for all copies in one call, in each of Gymnasium's autoreset modes."""

    def __init__(self, env: VectorEnv, reward: Reward | str | Path, gamma: float = 0.99) -> None:
        super().__init__(env)
        self._payer = _Payer(env, env.num_envs, reward, gamma)
        self.reward, self.gamma = self._payer.reward, gamma
        self._mode = AutoresetMode(env.metadata.get("autoreset_mode", AutoresetMode.NEXT_STEP))
        self._restarting = np.zeros(env.num_envs, bool)  # their next step is a reset, which earns nothing

    def reset(self, *, seed: Any = None, options: dict[str, Any] | None = None) -> tuple[Any, dict[str, Any]]:
        copies = (options or {}).get("reset_mask", slice(None))
        observations, info = self.env.reset(seed=seed, options=options)
        self._payer.begin(copies, flatten_rows(self.single_observation_space, observations))
        self._restarting[copies] = False
        return observations, info

    def step(self, actions: Any) -> tuple[Any, np.ndarray, np.ndarray, np.ndarray, dict[str, Any]]:
        taken, space = np.array(actions), self.single_observation_space
        observations, true_rewards, terminated, truncated, info = self.env.step(actions)
        rows, ended = flatten_rows(space, observations), terminated | truncated
        reached, restarted = rows.astype(np.float32), self._restarting
        if self._mode == AutoresetMode.SAME_STEP:
            restarted = ended
            for copy in np.flatnonzero(ended):
                reached[copy] = np.asarray(spaces.flatten(space, info["final_obs"][copy]))
        paid = np.where(self._restarting, 0, self._payer.pay(taken, reached, terminated))
        self._payer.begin(restarted, rows)
        self._restarting = ended & (self._mode == AutoresetMode.NEXT_STEP)
        told = {"true_reward": true_rewards, "_true_reward": np.ones(self.num_envs, bool)}
        return observations, paid, terminated, truncated, info | told
