"""Gymnasium's MuJoCo tasks on the batched path, with its physics, starts and rewards exactly."""

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

import gymnasium
import numpy as np

from eairl.envs.mujoco_task import MujocoTask, effort
from eairl.envs.world import World

if TYPE_CHECKING:
    from eairl.envs.mujoco_simulator import MujocoSimulator

ASSETS = Path(gymnasium.__file__).parent / "envs" / "mujoco" / "assets"


@dataclass(frozen=True)
class HalfCheetah(MujocoTask):
    world: World = World()  # noqa: RUF009
    xml = ASSETS / "half_cheetah.xml"
    hidden_positions = 1
    normal_velocity_noise = True

    def reward(self, sim: MujocoSimulator, actions: np.ndarray) -> np.ndarray:
        return sim.velocity[:, 0] - 0.1 * effort(actions)


class Swimmer(MujocoTask):
    xml = ASSETS / "swimmer.xml"
    frame_skip = 4
    hidden_positions = 2

    def reward(self, sim: MujocoSimulator, actions: np.ndarray) -> np.ndarray:
        return sim.velocity[:, 0] - 1e-4 * effort(actions)


class _Upright(MujocoTask):
    """A planar robot that is paid for speed and for not falling."""

    frame_skip = 4
    hidden_positions = 1
    position_noise = velocity_noise = 0.005

    def observe(self, sim: MujocoSimulator) -> np.ndarray:
        return np.concatenate([sim.qpos[:, 1:], sim.qvel.clip(-10, 10)], axis=1)

    def reward(self, sim: MujocoSimulator, actions: np.ndarray) -> np.ndarray:
        return sim.velocity[:, 0] + ~self.terminated(sim) - 1e-3 * effort(actions)


class Hopper(_Upright):
    xml = ASSETS / "hopper.xml"

    def terminated(self, sim: MujocoSimulator) -> np.ndarray:
        in_range = (abs(sim.qpos[:, 2:]) < 100).all(axis=1) & (abs(sim.qvel) < 100).all(axis=1)
        return ~(in_range & (sim.qpos[:, 1] > 0.7) & (abs(sim.qpos[:, 2]) < 0.2))


class Walker2d(_Upright):
    xml = ASSETS / "walker2d_v5.xml"

    def terminated(self, sim: MujocoSimulator) -> np.ndarray:
        height, angle = sim.qpos[:, 1], sim.qpos[:, 2]
        return ~((height > 0.8) & (height < 2) & (abs(angle) < 1))


class StockAnt(MujocoTask):
    xml = ASSETS / "ant.xml"
    hidden_positions = 2
    normal_velocity_noise = True
    fields = ("xpos",)
    sees_contact_forces = lags_like_gymnasium = True

    def tracked(self, sim: MujocoSimulator) -> np.ndarray:
        return sim.data["xpos"][:, 1, :2]

    def observe(self, sim: MujocoSimulator) -> np.ndarray:
        forces = sim.contact_forces[:, 1:].clip(-1, 1).reshape(sim.count, -1)
        return np.concatenate([super().observe(sim), forces], axis=1)

    def observation_names(self, sim: MujocoSimulator) -> list[str]:
        return super().observation_names(sim) + [f"contact_{i}" for i in range(sim.contact_forces[0, 1:].size)]

    def reward(self, sim: MujocoSimulator, actions: np.ndarray) -> np.ndarray:
        contact_cost = 5e-4 * np.square(sim.contact_forces.clip(-1, 1)).sum(axis=(1, 2))
        return sim.velocity[:, 0] + ~self.terminated(sim) - (0.5 * effort(actions) + contact_cost)

    def terminated(self, sim: MujocoSimulator) -> np.ndarray:
        finite = np.isfinite(sim.qpos).all(axis=1) & np.isfinite(sim.qvel).all(axis=1)
        return ~(finite & (sim.qpos[:, 2] >= 0.2) & (sim.qpos[:, 2] <= 1))
