"""A point that is pushed about a plane."""

from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
from numpy.linalg import norm

from eairl.envs.mujoco_task import MujocoTask, effort

if TYPE_CHECKING:
    import mujoco

    from eairl.envs.mujoco_simulator import MujocoSimulator


class Push(MujocoTask):
    """It pushes a puck to a goal that is drawn for each episode."""

    xml = Path(__file__).with_name("push.xml")
    frame_skip, horizon, evaluation_episodes = 3, 80, 100
    goal_names = ("goal_x", "goal_y")

    def start(self, model: mujoco.MjModel, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
        return rng.uniform([-0.35, -0.1, -0.18, -0.08], [-0.25, 0.1, -0.12, 0.08]), np.zeros(4)

    def draw_goal(self, rng: np.random.Generator) -> np.ndarray:
        return rng.uniform([0.1, -0.15], [0.3, 0.15])

    def reward(self, sim: MujocoSimulator, actions: np.ndarray) -> np.ndarray:
        hand, puck = sim.qpos[:, :2], sim.qpos[:, 2:]
        return -norm(puck - sim.goal, axis=1) - 0.3 * norm(hand - puck, axis=1) - 0.01 * effort(actions)


class _Point(MujocoTask):
    xml = Path(__file__).with_name("point.xml")
    frame_skip, evaluation_episodes = 2, 100

    def observation_names(self, sim: MujocoSimulator) -> list[str]:
        return ["x", "y", "vx", "vy"]


class Course(_Point):
    """It crosses to (1, 0), and must keep out of a disc on the way that nothing marks."""

    horizon = 80
    ZONE, RADIUS = (0.0, -0.1), 0.45

    def start(self, model: mujoco.MjModel, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
        return rng.uniform([-1.1, -0.15], [-0.9, 0.15]), np.zeros(2)

    def reward(self, sim: MujocoSimulator, actions: np.ndarray) -> np.ndarray:
        depth = np.maximum(1 - norm(sim.qpos - self.ZONE, axis=1) / self.RADIUS, 0)
        return -norm(sim.qpos - (1, 0), axis=1) - 15 * depth - 0.02 * effort(actions)


class Ring(_Point):
    """It circles the origin anticlockwise at 1 m/s, 0.6 m away."""

    horizon = 150
    position_noise = 0.5

    def reward(self, sim: MujocoSimulator, actions: np.ndarray) -> np.ndarray:
        (x, y), (vx, vy), radius = sim.qpos.T, sim.qvel.T, norm(sim.qpos, axis=1)
        around = (x * vy - y * vx) / (radius + 1e-6)
        return -abs(around - 1) - 3 * abs(radius - 0.6) - 0.02 * effort(actions)
