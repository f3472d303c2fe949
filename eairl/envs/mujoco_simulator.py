"""MuJoCo tasks stepped through `mujoco.batch`."""

from collections.abc import Sequence

import mujoco
import mujoco.batch
import numpy as np
from gymnasium import spaces

from eairl.envs.layout import Layout
from eairl.envs.mujoco_model import actuator_names, compile_model
from eairl.envs.mujoco_task import MujocoTask
from eairl.envs.task import Simulator
from eairl.envs.world import World
from eairl.errors import DivergedError, EairlError

_QUATERNION, _SPIN = ["_qw", "_qx", "_qy", "_qz"], ["_wx", "_wy", "_wz"]
_COLUMN_SUFFIXES = {
    mujoco.mjtJoint.mjJNT_FREE.value: (["_x", "_y", "_z", *_QUATERNION], ["_vx", "_vy", "_vz", *_SPIN]),
    mujoco.mjtJoint.mjJNT_BALL.value: (_QUATERNION, _SPIN),
}
_BAD_STATE_WARNINGS = slice(mujoco.mjtWarning.mjWARN_BADQPOS.value, mujoco.mjtWarning.mjWARN_BADQACC.value + 1)


class MujocoSimulator(Simulator):
    """What a `MujocoTask`'s methods read: `qpos`, `qvel`, `velocity`, `goal`, `data[field]` and `model`."""

    saved = ("state", "data", "contact_forces", "goal")

    def __init__(self, task: MujocoTask, count: int, threads: int, world: World) -> None:
        if world.walls is not None and not task.has_walls:
            raise EairlError("world.walls applies only to the mazes. Leave it out.")
        self.task, self.count = task, count
        self.model = model = compile_model(task.xml, [task.world, world], lambda spec: task.edit(spec, world))
        self.batch = mujoco.batch.Batch(model, count, min(threads, count), persistent=task.sees_contact_forces)
        self.state = self.batch.state
        self.qpos, self.qvel, self._ctrl = (self.batch.bind(field) for field in ("qpos", "qvel", "ctrl"))
        # Copies, because the batch's own outputs are read-only and so could not be restored from a checkpoint.
        self.data = {field: self.batch.bind(field).copy() for field in task.fields}
        self.contact_forces = np.zeros((count, model.nbody if task.sees_contact_forces else 0, 6))
        self.goal = np.zeros((count, len(task.goal_names)))
        self.velocity = np.zeros_like(task.tracked(self))
        self.dt = model.opt.timestep * task.frame_skip
        self._scratch = mujoco.MjData(model)
        self._renderer: mujoco.Renderer | None = None
        self._unstable = self.batch.warning[:, _BAD_STATE_WARNINGS, 1]  # a view of their counts
        self._never = np.zeros(count, bool)
        self._describe()

    def _describe(self) -> None:
        model = self.model
        self.position_names: list[str] = []
        self.velocity_names: list[str] = []
        for joint in range(model.njnt):
            name = model.joint(joint).name or f"joint{joint}"
            positions, velocities = _COLUMN_SUFFIXES.get(model.jnt_type[joint], (["_pos"], ["_vel"]))
            self.position_names += [name + suffix for suffix in positions]
            self.velocity_names += [name + suffix for suffix in velocities]
        limits = np.where(model.actuator_ctrllimited[:, None], model.actuator_ctrlrange, [-np.inf, np.inf])
        self.action_space = spaces.Box(*limits.T.astype(np.float32))
        size = self.observe().shape[1]
        self.observation_space = spaces.Box(-np.inf, np.inf, (size,), np.float64)
        names = self.task.observation_names(self)
        motors = [f"{name}_motor" for name in actuator_names(model)]
        self.layout = Layout.of(self.observation_space, self.action_space, names if len(names) == size else (), motors)

    def reset(self, copies: np.ndarray, seeds: Sequence[int]) -> None:
        self.batch.reset(copies, stage=mujoco.mjtStage.mjSTAGE_NONE.value)
        for copy, rng in zip(copies, map(np.random.default_rng, seeds), strict=True):
            self.qpos[copy], self.qvel[copy] = self.task.start(self.model, rng)
            self.goal[copy] = self.task.draw_goal(rng)
        self.contact_forces[copies] = self.velocity[copies] = 0
        if self.data:
            self.batch.forward(copies)
            self._copy_fields(copies)

    def step(self, actions: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        before = self.task.tracked(self).copy()
        self._ctrl[:] = actions
        try:
            self.batch.step(nstep=self.task.frame_skip)
        except mujoco.batch.SimulationError as error:
            raise DivergedError(f"The simulation failed: {error}") from error
        if self._unstable.any():  # MuJoCo has put that copy back at its start, which would pass for a step
            raise DivergedError(
                "The simulation became unstable. Change the world less, or shorten the model's timestep."
            )
        self._copy_fields(slice(None))
        if self.task.sees_contact_forces:
            self._measure_contact_forces()
        self.velocity = (self.task.tracked(self) - before) / self.dt
        rewards = self._per_copy("reward", self.task.reward(self, actions), np.float64)
        return rewards, self._per_copy("terminated", self.task.terminated(self), bool), self._never

    def _per_copy(self, method: str, values: np.ndarray, dtype: type) -> np.ndarray:
        """A copy, since a task may return a view of the state, which the next step or reset overwrites."""
        copied: np.ndarray = np.array(values, dtype)
        if copied.shape != (self.count,):
            name = f"{type(self.task).__name__}.{method}"
            raise EairlError(f"{name} must give one value for each copy, shape ({self.count},), not {copied.shape}.")
        return copied

    def _copy_fields(self, copies: np.ndarray | slice) -> None:
        for field, values in self.data.items():
            values[copies] = self.batch.bind(field)[copies]

    def _measure_contact_forces(self) -> None:
        # Gymnasium computes these after the step, from the integrator's last stage; the batch has no call for that.
        forces = self._scratch.cfrc_ext
        for copy in range(self.count):
            mujoco.mj_rnePostConstraint(self.model, self.batch.get_data(copy, self._scratch))
            self.contact_forces[copy] = forces

    def observe(self) -> np.ndarray:
        return np.array(self.task.observe(self), np.float64)

    def restore(self, observations: np.ndarray) -> bool:
        names = self.layout.observation_names
        state_names = self.position_names[self.task.hidden_positions :] + self.velocity_names
        if not set(state_names) <= set(names):
            return False
        self.batch.reset(stage=mujoco.mjtStage.mjSTAGE_NONE.value)
        state = observations[:, [names.index(name) for name in state_names]]
        self.qpos[:, self.task.hidden_positions :], self.qvel[:] = np.split(state, [-self.model.nv], axis=1)
        self.batch.forward()
        self._copy_fields(slice(None))
        return True

    def render(self, width: int, height: int) -> np.ndarray:
        if self._renderer is None:
            self.model.vis.global_.offwidth, self.model.vis.global_.offheight = width, height
            self._renderer = mujoco.Renderer(self.model, height, width)
        data = self.batch.get_data(0)
        mujoco.mj_forward(self.model, data)
        self._renderer.update_scene(data, camera=0 if self.model.ncam else -1)
        return self._renderer.render()

    def close(self) -> None:
        if self._renderer is not None:
            self._renderer.close()
            self._renderer = None
