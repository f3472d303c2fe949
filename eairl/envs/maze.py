"""A ball in a box, which must go round a wall to reach its goal."""

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from eairl.envs.mujoco_task import MujocoTask, effort
from eairl.envs.world import Wall, World

if TYPE_CHECKING:
    import mujoco

    from eairl.envs.mujoco_simulator import MujocoSimulator

START, GOAL = (0.3, 0.0), (0.3, 0.5)
LOW, HIGH, WALL_RADIUS = -0.1, 0.6, 0.02
BOX: tuple[Wall, ...] = ((LOW, LOW, HIGH, LOW), (HIGH, LOW, HIGH, HIGH), (HIGH, HIGH, LOW, HIGH), (LOW, HIGH, LOW, LOW))


@dataclass(frozen=True)
class PointMaze(MujocoTask):
    world: World = World()  # noqa: RUF009
    xml = Path(__file__).with_name("maze.xml")
    horizon = 100
    has_walls = True

    def walls(self, world: World) -> tuple[Wall, ...]:
        """The box and the inner walls, which `world` may replace."""
        return BOX + ((self.world.walls or ()) if world.walls is None else world.walls)

    def edit(self, spec: mujoco.MjSpec, world: World) -> None:
        import mujoco

        for x1, y1, x2, y2 in self.walls(world):
            capsule = mujoco.mjtGeom.mjGEOM_CAPSULE
            spec.worldbody.add_geom(type=capsule, fromto=[x1, y1, 0, x2, y2, 0], size=[WALL_RADIUS, 0, 0])

    def start(self, model: mujoco.MjModel, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
        return np.array(START), rng.uniform(-0.01, 0.01, 2)

    def observe(self, sim: MujocoSimulator) -> np.ndarray:
        return sim.qpos

    def observation_names(self, sim: MujocoSimulator) -> list[str]:
        return ["x", "y"]

    def reward(self, sim: MujocoSimulator, actions: np.ndarray) -> np.ndarray:
        return -np.hypot(*(sim.qpos - GOAL).T) - 0.001 * effort(actions)
