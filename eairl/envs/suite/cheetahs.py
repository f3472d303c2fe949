"""Half cheetahs that are asked for something other than top speed."""

from typing import TYPE_CHECKING

import numpy as np

from eairl.envs.mujoco_task import effort
from eairl.envs.stock import HalfCheetah

if TYPE_CHECKING:
    from eairl.envs.mujoco_simulator import MujocoSimulator


class Crouch(HalfCheetah):
    """Hold 2 m/s, low to the ground."""

    horizon = 300

    def reward(self, sim: MujocoSimulator, actions: np.ndarray) -> np.ndarray:
        return -abs(sim.velocity[:, 0] - 2) - 6 * abs(sim.qpos[:, 1] + 0.25) - 0.05 * effort(actions)


class Command(HalfCheetah):
    """Run at a speed that is drawn for each episode, forwards or backwards."""

    horizon, evaluation_episodes = 200, 50
    goal_names = ("command",)

    def draw_goal(self, rng: np.random.Generator) -> float:
        return rng.uniform(-1.5, 2.5)

    def reward(self, sim: MujocoSimulator, actions: np.ndarray) -> np.ndarray:
        return -abs(sim.velocity[:, 0] - sim.goal[:, 0]) - 0.05 * effort(actions)
