"""The ant of the AIRL and EAIRL papers, and one that runs in circles."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from eairl.envs.mujoco_task import MujocoTask, effort
from eairl.envs.stock import ASSETS
from eairl.envs.world import World

if TYPE_CHECKING:
    import mujoco

    from eairl.envs.mujoco_simulator import MujocoSimulator

GEAR = 30
DISABLED_LEGS = World(length={"*_[34]": 0.5}, motor={"*_[34]": 1 / GEAR})


@dataclass(frozen=True)
class Ant(MujocoTask):
    world: World = World()  # noqa: RUF009
    xml = ASSETS / "ant.xml"
    horizon = 500
    hidden_positions = 2
    normal_velocity_noise = True

    def edit(self, spec: mujoco.MjSpec, world: World) -> None:
        import mujoco

        spec.option.integrator = mujoco.mjtIntegrator.mjINT_IMPLICITFAST  # four times as fast as RK4
        for actuator in spec.actuators:
            actuator.gear[0] = GEAR
        for geom in spec.geoms:
            geom.friction = [1.5, 0.5, 0.5]

    def progress(self, sim: MujocoSimulator) -> np.ndarray:
        return sim.velocity[:, 0]

    def reward(self, sim: MujocoSimulator, actions: np.ndarray) -> np.ndarray:
        return self.progress(sim) - 0.01 * effort(actions) - (sim.qpos[:, 2] < 0.2)


class CirclingAnt(Ant):
    horizon = 300

    def progress(self, sim: MujocoSimulator) -> np.ndarray:
        w, x, y, z = sim.qpos[:, 3:7].T
        heading = np.arctan2(2 * (w * z + x * y), 1 - 2 * (y * y + z * z))
        speed = sim.velocity[:, 0] * np.cos(heading) + sim.velocity[:, 1] * np.sin(heading)
        return speed - abs(sim.qvel[:, 5] - 1.2)
