"""MuJoCo tasks stepped through `mujoco.batch`."""

from collections.abc import Sequence
from dataclasses import replace

import mujoco
import mujoco.batch
import numpy as np
from gymnasium import spaces

from eairl.envs.layout import Layout
from eairl.envs.mujoco_columns import control_limits, control_names, holding_controls, state_names
from eairl.envs.mujoco_fields import own_sensor_columns, request_fields, stage_for
from eairl.envs.mujoco_model import changed_model
from eairl.envs.mujoco_profiler import stop_profiler
from eairl.envs.mujoco_task import MujocoTask
from eairl.envs.task import Simulator
from eairl.envs.world import World
from eairl.errors import DivergedError, EairlError, unknown

_NO_STAGE = mujoco.mjtStage.mjSTAGE_NONE.value
_GOAL_COLOUR = np.array([0.1, 0.6, 0.3, 0.8], np.float32)
_BAD_STATE_WARNINGS = slice(mujoco.mjtWarning.mjWARN_BADQPOS.value, mujoco.mjtWarning.mjWARN_BADQACC.value + 1)


class MujocoSimulator(Simulator):
    """What a `MujocoTask`'s methods read: `qpos`, `qvel`, `velocity`, `goal`, `data[field]`, parts by name."""

    saved = ("state", "data", "contact_forces", "goal")
    action_space: spaces.Box

    def __init__(self, task: MujocoTask, count: int, threads: int, world: World) -> None:
        if world.walls is not None and not task.has_walls:
            raise EairlError("world.walls applies only to the mazes. Leave it out.")
        self.task, self.count = task, count
        fields = task.fields_read()

        def edit(spec: mujoco.MjSpec) -> None:
            task.edit(spec, world)
            request_fields(spec, fields)
            # Sleep only saves time, and no checkpoint holds what is asleep.
            spec.option.enableflags &= ~mujoco.mjtEnableBit.mjENBL_SLEEP.value

        self.model = model = changed_model(task.xml, task.world, world, edit)
        if not model.nu:
            raise EairlError(f"The model {task.xml} has no actuator, so there is nothing to control. Add one.")
        self._key = task.keyframe_in(model)
        self._stage = _NO_STAGE if task.lags_like_gymnasium else stage_for(model, fields)
        self._measures_forces = task.sees_contact_forces and task.lags_like_gymnasium
        persistent = self._measures_forces or bool(model.flex_ipc.any())
        stop_profiler()
        self.batch = mujoco.batch.Batch(model, count, min(threads, count), persistent)
        self.state = self.batch.state
        self.qpos, self.qvel, self._ctrl = (self.batch.bind(field) for field in ("qpos", "qvel", "ctrl"))
        self._outputs = {field: self.batch.bind(field) for field in fields}
        if "sensordata" in fields:
            self._outputs["sensordata"] = self._outputs["sensordata"][:, : own_sensor_columns(model)]
        # Copies, because the batch's own outputs are read-only and so could not be restored from a checkpoint.
        self.data = {field: values.copy() for field, values in self._outputs.items()}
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
        self.position_names, self.velocity_names = state_names(model)
        low, high = control_limits(model)
        self._holding = holding_controls(model, self._key) if self._key >= 0 else np.zeros(model.nu).clip(low, high)
        if (reach := self.task.action_range) is not None:
            low, high = np.maximum(low, self._holding - reach), np.minimum(high, self._holding + reach)
        self.action_space = spaces.Box(low.astype(np.float32), high.astype(np.float32))
        size = self.observe().shape[1]
        self.observation_space = spaces.Box(-np.inf, np.inf, (size,), np.float64)
        names, motors = self.task.observation_names(self), control_names(model)
        self.layout = replace(
            Layout.of(self.observation_space, self.action_space, names if len(names) == size else (), motors),
            action_centre=tuple(self._holding.tolist()) if self._key >= 0 else (),
        )

    def site(self, name: str) -> np.ndarray:
        """Where that site is in the world, (count, 3)."""
        return self._field("site_xpos")[:, self._id("site", name)]

    def body(self, name: str) -> np.ndarray:
        """Where that body's origin is in the world, (count, 3)."""
        return self._field("xpos")[:, self._id("body", name)]

    def sensor(self, name: str) -> np.ndarray:
        """What that sensor reads, (count, its size)."""
        sensor = self._id("sensor", name)
        return self._field("sensordata")[:, self.model.sensor_adr[sensor] :][:, : self.model.sensor_dim[sensor]]

    def _field(self, field: str) -> np.ndarray:
        if field not in self.data:
            raise EairlError(f"{type(self.task).__name__} reads {field}. Add {field!r} to its fields.")
        return self.data[field]

    def _id(self, kind: str, name: str) -> int:
        part = getattr(self.model, kind)
        try:
            return part(name).id
        except KeyError:
            names = (part(index).name for index in range(getattr(self.model, f"n{kind}")))
            raise unknown(kind, name, filter(None, names)) from None

    def reset(self, copies: np.ndarray, seeds: Sequence[int]) -> None:
        self._clear(copies)
        for copy, rng in zip(copies, map(np.random.default_rng, seeds), strict=True):
            self.qpos[copy], self.qvel[copy] = self.task.start(self.model, rng)
            goal = np.asarray(self.task.draw_goal(rng))
            if goal.size != self.goal.shape[1]:
                name = f"{type(self.task).__name__}.draw_goal"
                raise EairlError(f"{name} must give {self.goal.shape[1]} values, as goal_names has, not {goal.size}.")
            self.goal[copy] = goal
        self._refresh(copies)

    def _clear(self, copies: np.ndarray) -> None:
        self.batch.reset(copies, self._key, _NO_STAGE)
        self.contact_forces[copies] = self.velocity[copies] = 0
        if self._key >= 0:
            self._ctrl[copies] = self._holding

    def _refresh(self, copies: np.ndarray) -> None:
        if self.data:
            self.batch.forward(copies)
            self._copy_fields(copies)

    def step(self, actions: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        before = self.task.tracked(self).copy()
        self._ctrl[:] = (
            actions if self.task.action_range is None else actions.clip(self.action_space.low, self.action_space.high)
        )
        try:
            self.batch.step(nstep=self.task.frame_skip, stage=self._stage)
        except mujoco.batch.SimulationError as error:
            raise DivergedError(f"The simulation failed: {error}") from error
        if self._unstable.any():  # MuJoCo has put that copy back at its start, which would pass for a step
            raise DivergedError(
                "The simulation became unstable. Change the world less, or shorten the model's timestep."
            )
        self._copy_fields(slice(None))
        if self._measures_forces:
            self._measure_contact_forces()
        elif self.task.sees_contact_forces:
            self.contact_forces[:] = self.data["cfrc_ext"]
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
            values[copies] = self._outputs[field][copies]

    def _measure_contact_forces(self) -> None:
        # Gymnasium computes these after the step, from the integrator's last stage; the batch has no call for that.
        forces = self._scratch.cfrc_ext
        for copy in range(self.count):
            mujoco.mj_rnePostConstraint(self.model, self.batch.get_data(copy, self._scratch))
            self.contact_forces[copy] = forces

    def observe(self) -> np.ndarray:
        return np.array(self.task.observe(self), np.float64)

    def restore(self, observations: np.ndarray) -> bool:
        columns = dict(zip(self.layout.observation_names, observations.T, strict=True))
        for joint in (name.removesuffix("_cos") for name in self.layout.observation_names if name.endswith("_cos")):
            if f"{joint}_sin" in columns:
                columns.setdefault(f"{joint}_pos", np.arctan2(columns[f"{joint}_sin"], columns[f"{joint}_cos"]))
        hidden = self.task.hidden_positions
        parts = [
            (self.qpos[:, hidden:], self.position_names[hidden:]),
            (self.qvel, self.velocity_names),
            (self.goal, self.task.goal_names),
        ]
        has_memory = self.model.na or self.model.nhistory  # activations and delayed controls are not observed
        if has_memory or any(name not in columns for _, names in parts for name in names):
            return False
        self._clear(np.arange(self.count))
        for values, names in parts:
            for index, name in enumerate(names):
                values[:, index] = columns[name]
        self._refresh(np.arange(self.count))
        return True

    def render(self, width: int, height: int) -> np.ndarray:
        if self._renderer is None:
            self.model.vis.global_.offwidth, self.model.vis.global_.offheight = width, height
            self._renderer = mujoco.Renderer(self.model, height, width)
        data = self.batch.get_data(0)
        mujoco.mj_forward(self.model, data)
        self._renderer.update_scene(data, camera=0 if self.model.ncam else -1)
        self._mark_goal(self._renderer.scene)
        return self._renderer.render()

    def _mark_goal(self, scene: mujoco.MjvScene) -> None:
        goal = dict(zip(self.task.goal_names, self.goal[0], strict=True))
        if {"goal_x", "goal_y"} <= goal.keys() and scene.ngeom < scene.maxgeom:
            place = np.array([goal["goal_x"], goal["goal_y"], goal.get("goal_z", 0.0)])
            size, sphere = np.full(3, 0.025 * self.model.stat.extent), mujoco.mjtGeom.mjGEOM_SPHERE
            mujoco.mjv_initGeom(scene.geoms[scene.ngeom], sphere, size, place, np.eye(3).ravel(), _GOAL_COLOUR)
            scene.ngeom += 1

    def close(self) -> None:
        if self._renderer is not None:
            self._renderer.close()
            self._renderer = None
