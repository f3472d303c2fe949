"""The base class of MuJoCo tasks on the batched path. Defining a task does not import MuJoCo."""

from __future__ import annotations

from abc import abstractmethod
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from eairl.envs.task import Simulator, Task
from eairl.envs.world import World

if TYPE_CHECKING:
    import mujoco
    from numpy.typing import ArrayLike

    from eairl.envs.mujoco_simulator import MujocoSimulator


class MujocoTask(Task):
    """Give `xml` and `reward`; override the rest as needed. Every array has a row for each copy."""

    xml: str | Path  # an MJCF file
    frame_skip: int = 5
    hidden_positions: int = 0  # leading qpos values that the policy does not see, such as x and y
    position_noise: float = 0.1
    velocity_noise: float = 0.1
    normal_velocity_noise: bool = False  # else uniform
    fields: tuple[str, ...] = ()  # MjData fields read from `sim.data`, beyond qpos and qvel
    sees_contact_forces: bool = False  # fills `sim.contact_forces`
    has_walls: bool = False
    goal_names: tuple[str, ...] = ()  # the columns of `sim.goal`, which `draw_goal` fills for each episode

    def simulator(self, count: int, threads: int, world: World) -> Simulator:
        from eairl.envs.mujoco_simulator import MujocoSimulator

        return MujocoSimulator(self, count, threads, world)

    def edit(self, spec: mujoco.MjSpec, world: World) -> None:
        """Change the model before it is compiled."""

    def start(self, model: mujoco.MjModel, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
        """The qpos and qvel of one new episode."""
        qpos = model.qpos0 + rng.uniform(-self.position_noise, self.position_noise, model.nq)
        if self.normal_velocity_noise:
            return qpos, self.velocity_noise * rng.standard_normal(model.nv)
        return qpos, rng.uniform(-self.velocity_noise, self.velocity_noise, model.nv)

    def draw_goal(self, rng: np.random.Generator) -> ArrayLike:
        """The goal or command of one new episode: a value for each of `goal_names`."""
        return ()

    def observe(self, sim: MujocoSimulator) -> np.ndarray:
        return np.concatenate([sim.qpos[:, self.hidden_positions :], sim.qvel, sim.goal], axis=1)

    def observation_names(self, sim: MujocoSimulator) -> list[str]:
        """Columns are numbered instead if these are not as many as `observe` gives."""
        return sim.position_names[self.hidden_positions :] + sim.velocity_names + list(self.goal_names)

    def tracked(self, sim: MujocoSimulator) -> np.ndarray:
        """The coordinates whose mean velocity over the last step is `sim.velocity`."""
        return sim.qpos[:, :2]

    @abstractmethod
    def reward(self, sim: MujocoSimulator, actions: np.ndarray) -> np.ndarray:
        """The true reward of the step just taken."""

    def terminated(self, sim: MujocoSimulator) -> np.ndarray:
        return np.zeros(sim.count, bool)


def effort(actions: np.ndarray) -> np.ndarray:
    """‖a‖² of each row."""
    return np.square(actions).sum(axis=1)
