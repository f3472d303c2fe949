"""Arms that reach a goal which is drawn for each episode."""

from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
from numpy.linalg import norm

from eairl.envs.mujoco_task import MujocoTask, effort
from eairl.envs.stock import ASSETS
from eairl.envs.world import World

if TYPE_CHECKING:
    import mujoco

    from eairl.envs.mujoco_simulator import MujocoSimulator


class Reach(MujocoTask):
    """Gymnasium's two-link arm, where effort matters as much as distance."""

    xml = ASSETS / "reacher.xml"
    frame_skip, horizon, evaluation_episodes = 2, 50, 100
    velocity_noise = 0.0
    fields, goal_names = ("xpos",), ("goal_x", "goal_y")

    def edit(self, spec: mujoco.MjSpec, world: World) -> None:
        import mujoco

        spec.option.integrator = mujoco.mjtIntegrator.mjINT_IMPLICITFAST
        spec.delete(spec.body("target"))

    def draw_goal(self, rng: np.random.Generator) -> np.ndarray:
        radius, angle = 0.2 * rng.random() ** 0.5, rng.uniform(0, 2 * np.pi)
        return radius * np.array([np.cos(angle), np.sin(angle)])

    def offset(self, sim: MujocoSimulator) -> np.ndarray:
        return sim.body("fingertip")[:, :2] - sim.goal

    def observe(self, sim: MujocoSimulator) -> np.ndarray:
        return np.concatenate([np.cos(sim.qpos), np.sin(sim.qpos), sim.goal, sim.qvel, self.offset(sim)], axis=1)

    def observation_names(self, sim: MujocoSimulator) -> list[str]:
        angles = [f"joint{joint}_{part}" for part in ("cos", "sin") for joint in (0, 1)]
        return [*angles, *self.goal_names, *sim.velocity_names, "offset_x", "offset_y"]

    def reward(self, sim: MujocoSimulator, actions: np.ndarray) -> np.ndarray:
        return -norm(self.offset(sim), axis=1) - 0.3 * effort(actions)


class Arm(MujocoTask):
    """Three position servos. It sees the hand and the goal, but not their difference."""

    xml = Path(__file__).with_name("arm.xml")
    frame_skip, horizon, evaluation_episodes = 4, 50, 100
    observed_sites, goal_names = ("hand",), ("goal_x", "goal_y", "goal_z")

    def start(self, model: mujoco.MjModel, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
        return rng.uniform(-0.2, 0.2, 3) + np.array([0, -0.8, 1.6]), np.zeros(3)

    def draw_goal(self, rng: np.random.Generator) -> np.ndarray:
        return rng.uniform([0.25, -0.2, 0.15], [0.5, 0.2, 0.45])

    def reward(self, sim: MujocoSimulator, actions: np.ndarray) -> np.ndarray:
        return -norm(sim.site("hand") - sim.goal, axis=1)
