"""One copy of a batched task, as a Gymnasium environment."""

from typing import Any

import gymnasium
import numpy as np

from eairl.envs.registry import TASKS
from eairl.envs.world import World
from eairl.seeds import episode_seeds
from eairl.settings import Overrides, resolve


class TaskEnv(gymnasium.Env):
    metadata = {"render_modes": ["rgb_array"], "render_fps": 20}  # noqa: RUF012

    def __init__(
        self,
        task: str,
        world: World | Overrides | None = None,
        render_mode: str | None = None,
        width: int = 480,
        height: int = 480,
    ) -> None:
        self.simulator = TASKS[task].simulator(1, 1, resolve(World, world))
        self.observation_space, self.action_space = self.simulator.observation_space, self.simulator.action_space
        self.render_mode, self.width, self.height = render_mode, width, height
        self.metadata = self.metadata | {"render_fps": round(1 / self.simulator.dt)}

    def reset(self, *, seed: int | None = None, options: dict | None = None) -> tuple[np.ndarray, dict]:
        super().reset(seed=seed)
        self.simulator.reset(np.arange(1), episode_seeds(self.np_random, 1) if seed is None else [seed])
        return self.simulator.observe()[0], {}

    def step(self, action: np.ndarray) -> tuple[np.ndarray, float, bool, bool, dict]:
        rewards, terminated, truncated = self.simulator.step(np.asarray(action)[None])
        return self.simulator.observe()[0], float(rewards[0]), bool(terminated[0]), bool(truncated[0]), {}

    def render(self) -> Any:
        return self.simulator.render(self.width, self.height) if self.render_mode else None

    def close(self) -> None:
        self.simulator.close()
