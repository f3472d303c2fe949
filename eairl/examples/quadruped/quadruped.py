"""A 2 kg quadruped with eight position servos, which is told how fast to walk."""

from pathlib import Path
from typing import Any

import numpy as np

import eairl


class Quadruped(eairl.MujocoTask):
    xml = Path(__file__).with_name("scene.xml")
    frame_skip, horizon, evaluation_episodes = 4, 150, 50  # six seconds at 25 Hz
    hidden_positions = 2  # it does not know where it is
    action_range = 0.6  # radians to either side of the home pose
    goal_names = ("command",)

    def draw_goal(self, rng: np.random.Generator) -> float:
        return rng.uniform(0.2, 0.8)  # metres a second

    def terminated(self, sim: Any) -> np.ndarray:
        _, _, height, _, x, y, _ = sim.qpos[:, :7].T
        uprightness = 1 - 2 * (x * x + y * y)
        return (height < 0.1) | (uprightness < 0.7)

    def reward(self, sim: Any, actions: np.ndarray) -> np.ndarray:
        """Only the scores read this. A task of your own can leave it out."""
        w, x, y, z = sim.qpos[:, 3:7].T
        heading = np.arctan2(2 * (w * z + x * y), 1 - 2 * (y * y + z * z))
        forward = sim.velocity[:, 0] * np.cos(heading) + sim.velocity[:, 1] * np.sin(heading)
        return np.exp(-(((forward - sim.goal[:, 0]) / 0.3) ** 2)) - 0.1 * abs(sim.qvel[:, 5])


eairl.register_task("Quadruped-v0", Quadruped())
