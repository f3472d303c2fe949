"""The base class of MuJoCo tasks on the batched path. Defining a task does not import MuJoCo."""

from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from eairl.envs.task import Simulator, Task
from eairl.envs.world import World
from eairl.errors import unknown

if TYPE_CHECKING:
    import mujoco
    from numpy.typing import ArrayLike

    from eairl.envs.mujoco_simulator import MujocoSimulator


class MujocoTask(Task):
    """Give `xml`, and override the rest as needed. Every array has a row for each copy."""

    xml: str | Path  # an MJCF file
    frame_skip: int = 5
    hidden_positions: int = 0  # leading qpos values that the policy does not see, such as x and y
    position_noise: float = 0.1
    velocity_noise: float = 0.1
    normal_velocity_noise: bool = False  # else uniform
    fields: tuple[str, ...] = ()  # MjData fields read from `sim.data`, beyond qpos and qvel
    sees_contact_forces: bool = False  # fills `sim.contact_forces`
    lags_like_gymnasium: bool = False  # `fields` are then a substep behind qpos and qvel, as after mj_step
    has_walls: bool = False
    goal_names: tuple[str, ...] = ()  # the columns of `sim.goal`, which `draw_goal` fills for each episode
    observed_sites: tuple[str, ...] = ()  # their positions become the columns NAME_x, NAME_y and NAME_z
    observed_bodies: tuple[str, ...] = ()  # likewise
    observed_sensors: tuple[str, ...] = ()
    keyframe: str | bool = True  # where episodes start: a name; True for `home` or else the first; False for none
    action_range: float | None = None  # keeps each action this near to the keyframe's control

    @property
    def has_reward(self) -> bool:
        return getattr(self.reward, "__func__", None) is not MujocoTask.reward

    def fields_read(self) -> list[str]:
        needs = {
            "site_xpos": self.observed_sites,
            "xpos": self.observed_bodies,
            "sensordata": self.observed_sensors,
            "cfrc_ext": self.sees_contact_forces and not self.lags_like_gymnasium,
        }
        return list(dict.fromkeys([*self.fields, *(field for field, needed in needs.items() if needed)]))

    def keyframe_in(self, model: mujoco.MjModel) -> int:
        """The number of the keyframe, or -1."""
        names = [model.key(key).name for key in range(model.nkey)]
        if isinstance(self.keyframe, str):
            if self.keyframe not in names:
                raise unknown("keyframe", self.keyframe, filter(None, names))
            return names.index(self.keyframe)
        if not (self.keyframe and names):
            return -1
        return names.index("home") if "home" in names else 0

    def simulator(self, count: int, threads: int, world: World) -> Simulator:
        from eairl.envs.mujoco_simulator import MujocoSimulator

        return MujocoSimulator(self, count, threads, world)

    def edit(self, spec: mujoco.MjSpec, world: World) -> None:
        """Change the model before it is compiled."""

    def start(self, model: mujoco.MjModel, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
        """The qpos and qvel of one new episode."""
        key, nudge = self.keyframe_in(model), rng.uniform(-self.position_noise, self.position_noise, model.nq)
        if self.normal_velocity_noise:
            push = self.velocity_noise * rng.standard_normal(model.nv)
        else:
            push = rng.uniform(-self.velocity_noise, self.velocity_noise, model.nv)
        if key < 0:
            return model.qpos0 + nudge, push
        return _nudged_joints(model, model.key_qpos[key], nudge), model.key_qvel[key] + push

    def draw_goal(self, rng: np.random.Generator) -> ArrayLike:
        """The goal or command of one new episode: a value for each of `goal_names`."""
        return ()

    def observe(self, sim: MujocoSimulator) -> np.ndarray:
        named = [
            *map(sim.site, self.observed_sites),
            *map(sim.body, self.observed_bodies),
            *map(sim.sensor, self.observed_sensors),
        ]
        return np.concatenate([sim.qpos[:, self.hidden_positions :], sim.qvel, *named, sim.goal], axis=1)

    def observation_names(self, sim: MujocoSimulator) -> list[str]:
        """Columns are numbered instead if these are not as many as `observe` gives."""
        named = [f"{name}_{axis}" for name in (*self.observed_sites, *self.observed_bodies) for axis in "xyz"]
        for name in self.observed_sensors:
            size = sim.sensor(name).shape[1]
            named += [name] if size == 1 else [f"{name}_{part}" for part in ("xyz" if size == 3 else range(size))]
        return [*sim.position_names[self.hidden_positions :], *sim.velocity_names, *named, *self.goal_names]

    def tracked(self, sim: MujocoSimulator) -> np.ndarray:
        """The coordinates whose mean velocity over the last step is `sim.velocity`."""
        return sim.qpos[:, :2]

    def reward(self, sim: MujocoSimulator, actions: np.ndarray) -> np.ndarray:
        """The true reward of the step just taken. Without one, returns are unknown."""
        return np.full(sim.count, np.nan)

    def terminated(self, sim: MujocoSimulator) -> np.ndarray:
        return np.zeros(sim.count, bool)


def _nudged_joints(model: mujoco.MjModel, qpos: np.ndarray, nudge: np.ndarray) -> np.ndarray:
    """Hinges and slides move within their ranges. A free body stays, so that a robot starts on its feet."""
    import mujoco

    scalar = model.jnt_type >= mujoco.mjtJoint.mjJNT_SLIDE.value
    places, limits = model.jnt_qposadr[scalar], np.where(model.jnt_limited[:, None], model.jnt_range, [-np.inf, np.inf])
    nudged = qpos.copy()
    nudged[places] = (qpos + nudge)[places].clip(*limits[scalar].T)
    return nudged


def effort(actions: np.ndarray) -> np.ndarray:
    """‖a‖² of each row."""
    return np.square(actions).sum(axis=1)
